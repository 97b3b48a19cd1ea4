load helpers
load curves

setup() {
    enter_fresh_folder
    table 'fdhmm-model 1' 'emission inverse' 'metric l2' 'states 2' 'columns x:0 x:0.5 x:1' \
        'start 0.5 0.5' 'trans 1 0.9 0.1' 'trans 2 0.4 0.6' 'mean 1 0 1 0' 'mean 2 1 0 0.5' end >model
}

# shares START ROW ...: the stationary shares of a bare chain.
shares() {
    local start=$1 row k=0
    shift
    {
        table 'fdhmm-model 1' "states $#" "start $start"
        for row in "$@"; do table "trans $((++k)) $row"; done
        echo end
    } | hmm-show --table start | sed 1d | cut -f 4
}

@test "the summary has shares, stays and sparklines, however the model is named" {
    hmm-show -m model >got
    grep -Eq '^  1 +0.5000 +0.8000 +10.00$' got
    grep -Eq '^  2 +0.4000 +0.6000$' got
    grep -Eq '^  2 +█▁▅  0 to 1$' got
    grep -q 'not fitted' got
    hmm-show model | cmp - got
    hmm-show <model | sed 1d | cmp - <(sed 1d got)
}

@test "tables are streams" {
    close_to 1e-12 <(hmm-show --table start model) <(table 'seq state start stationary stay' '1 1 0.5 0.8 10' '1 2 0.5 0.2 2.5')
    hmm-show --table trans model | cmp - <(table 'seq state to:1 to:2' '1 1 0.9 0.1' '1 2 0.4 0.6')
    hmm-show --table mean -b model | fd-grid | cmp - <(table 'seq state x:0 x:0.5 x:1' '1 1 0 1 0' '1 2 1 0 0.5')
}

@test "stationary shares hold for periodic, absorbing, split and nearly split chains" {
    close_to 1e-12 <(shares '1 0 0' '0 1 0' '0.5 0 0.5' '0 1 0') <(table 0.25 0.5 0.25)
    close_to 1e-12 <(shares '1 0 0' '0.5 0.5 0' '0 0.9 0.1' '0 0 1') <(table 0 0 1)
    close_to 1e-12 <(shares '0 1 0 0' '0 0 0 1' '0.1 0.6 0.3 0' '0 0 1 0' '1 0 0 0') <(table 0.125 0 0.75 0.125)
    close_to 1e-12 <(shares '1 0' '1 3e-300' '1e-300 1') <(table 0.25 0.75)
}

@test "each emission shows its fit and its parameters" {
    curves 80 3 '3 + (r % 20 < 10) * 2 + noise() / 3' >in.tsv
    for case in 'metric|-e inverse' 'covariance|-e gauss' 'freedom|-e student' 'gamma, shape|--margins x:0=gamma,x:1=gaussian'; do
        # shellcheck disable=SC2086 # several words
        hmm-bw -k 2 ${case#*|} in.tsv >fitted
        hmm-show fitted >got
        grep -q "${case%|*}" got
        grep -q '^  converged after' got
        grep -q "BIC $(awk '$1 == "bic" { printf "%.2f", $2 }' fitted)" got
    done
    hmm-show --table fit fitted model | cut -f 1-4,7 >got
    cmp got <(table 'seq emission converged states loglik' \
        "1 copula yes 2 $(grep '^loglik' fitted | cut -f 2)" '2 inverse NA 2 NA')
}

@test "names and contexts are shown, and control bytes are spelt out" {
    table 'fdhmm-model 1' 'states 2' $'names calm \033[2J' 'start 1 0' 'trans 1 0.9 0.1' 'trans 2 0 1' \
        'by day' 'by-values sun' 'by-trans 1 0.25 0.75' 'by-trans 2 0 1' end >chain
    hmm-show chain >got
    grep -A 2 'where day is sun' got | grep -E 'calm +0.2500 +0.7500' >/dev/null
    grep -Eq '^  \\x1b\[2J +0 +1.0000 +forever$' got
    hmm-show --table trans chain | grep -x "$(table '1 calm sun 0.25 0.75')" >/dev/null
    fails_with 1 'no means' hmm-show --table mean chain
    fails_with 1 'other columns' hmm-show --table trans model chain
}

@test "misuse is refused" {
    fails_with 2 'table' hmm-show --table cov model
    fails_with 2 'table' hmm-show -b model
    fails_with 2 'not both' hmm-show -m model model
}

@test "criteria that a model lacks are unknown, not 0" {
    printf 'fdhmm-model\t1\nstates\t1\nstart\t1\ntrans\t1\t1\nloglik\t-5\nend\n' >m
    hmm-show m | grep 'loglik -5.00$' >/dev/null
    hmm-show --table fit m | tail -n 1 | grep 'NA.NA$' >/dev/null
}
