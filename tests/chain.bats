#!/usr/bin/env bats
# Fitting the chain itself: bare chains, the prior on transitions, substates and --by.

load helpers
load chains
load models

# certain STATE ...: log emissions of three states that leave no doubt of the path.
certain() {
    table 'logb:1 logb:2 logb:3'
    for state; do
        case $state in
        1) table '0 -Inf -Inf' ;;
        2) table '-Inf 0 -Inf' ;;
        3) table '-Inf -Inf 0' ;;
        esac
    done
}

@test "a bare chain fitted to a certain path has its counts, and with the prior one move more" {
    certain 1 1 1 2 2 1 3 3 3 3 >logs.tsv
    hmm-bw -k 3 --no-prior logs.tsv >plain.model
    key trans plain.model >got
    same got '1 0.5 0.25 0.25' '2 0.5 0.5 0' '3 0 0 1'
    run -1 grep -q '^emission' plain.model
    hmm-bw -k 3 logs.tsv >prior.model
    awk 'BEGIN { OFS = "\t"; OFMT = "%.17g"; print 1, 7 / 15, 4 / 15, 4 / 15
        print 2, 4 / 9, 4 / 9, 1 / 9; print 3, 1 / 12, 1 / 12, 10 / 12 }' >wanted
    close_to 1e-12 <(key trans prior.model) wanted
    awk 'BEGIN { printf "%.17g\n", log(1 / 3 * (7 / 15 * 4 / 15 * 4 / 9) ^ 2 * (10 / 12) ^ 3) }' >wanted
    close_to 1e-12 <(key loglik prior.model) wanted
}

@test "the prior leaves a given zero, and shares its move among the others" {
    model 'states 3' 'start 1 0 0' 'trans 1 0.5 0.5 0' 'trans 2 0 0.5 0.5' 'trans 3 0 0 1' >given
    certain 1 1 1 1 2 2 | hmm-bw -q -m given >fit.model
    key trans fit.model >got
    same got '1 0.7 0.3 0' '2 0 0.75 0.25' '3 0 0 1'
}

@test "a bare chain from shards is that from all the rows, and from the model that made them" {
    three_states 300 --seq-length 50 --seed 1 >1.tsv
    three_states 200 --seq-length 50 --seed 2 >2.tsv
    hmm-init -k 3 -e gauss 1.tsv >curves.model
    for shard in 1 2; do fd-dist -m curves.model $shard.tsv >$shard.logs; done
    hmm-init -k 3 -c logb 1.logs >fit.model
    { grep -vE '^(start|trans|end)' curves.model && grep -E '^(start|trans|end)' fit.model; } >full.model
    hmm-bw -q -m full.model --fix mean,cov --tol 0 --max-iter 2 1.tsv 2.tsv >whole.model
    for _ in 1 2; do
        for shard in 1 2; do hmm-stats -m fit.model -o $shard.stats $shard.logs; done
        hmm-update -m fit.model -o fit.model 1.stats 2.stats
    done
    close_to 1e-10 <(grep -E '^(start|trans)' fit.model) <(grep -E '^(start|trans)' whole.model)
    fails_with 1 'give -c logb' hmm-bw -k 3 1.logs
    fails_with 2 'give -k 3' hmm-bw -k 2 -c logb 1.logs
}

@test "no update lowers the likelihood times the prior" {
    three_states 60 --seq-length 6 >in.tsv
    hmm-init -k 4 -e gauss in.tsv >fit.model
    for _ in $(seq 12); do
        hmm-stats -m fit.model in.tsv | hmm-update -q -m fit.model -o fit.model
        echo "$(key previous-loglik fit.model) $(key previous-prior fit.model)"
    done >trace
    awk '{ sum = $1 + $2 } NF != 2 || (NR > 1 && !(sum >= last - 1e-9)) { exit 1 } { last = sum }
        END { if (NR != 12) exit 1 }' trace
}

@test "substates are reported as one state, and a label allows any of them" {
    model 'states 3' 'substates yes' 'names A B A' 'start 0.3 0.4 0.3' 'trans 1 0.3 0.4 0.3' \
        'trans 2 0.3 0.4 0.3' 'trans 3 0.3 0.4 0.3' >m
    table 'known logb:1 logb:2 logb:3' 'NA 0 0 0' 'A -Inf 0 0' 'NA 0 -Inf -Inf' 'B 0 0 0' >in.tsv
    for how in '' --filter '--lag 1'; do
        # shellcheck disable=SC2086
        hmm-fb -m m --labels known $how in.tsv | cut -f 3- >got
        same got 'p:1 p:2' '0.6 0.4' '1 0' '1 0' '0 1'
    done
    [[ $(hmm-decode -m m --labels known in.tsv | column state | xargs) == 'B A A B' ]]
    [[ $(hmm-decode -m m --labels known --posterior in.tsv | column state | xargs) == 'A A A B' ]]
    [[ $(hmm-decode -m m --labels known --segments in.tsv | column length | xargs) == '1 2 1' ]]
    [[ $(hmm-show m | awk '$1 == "from\\to" { print $2, $3, $4 }') == 'A/1 B A/2' ]]
    grep -v '^substates' m >repeated
    fails_with 1 '"A" stands twice' hmm-fb -m repeated in.tsv
}

@test "--by refuses a column of nearly a value a row, and input with none of the model's values" {
    three_states 60 | awk -v OFS='\t' '{ print NR == 1 ? "id" : "day" NR, $0 }' >in.tsv
    fails_with 1 'column id has 60 values in 60 rows' hmm-bw -k 2 --by id in.tsv
    context_chain >m
    table 'day logb:1 logb:2' 'Stay 0 0' 'Swap 0 0' >spelt.tsv
    for command in hmm-fb hmm-decode hmm-predict hmm-stats hmm-bw; do
        fails_with 1 'column day has none of the values that the model knows, such as "stay"' \
            $command -m m spelt.tsv
    done
}

@test "inverse says so when two states' means have merged, and only then" {
    fails_with 0 'means of states 1 and 2 have merged' hmm-bw -k 2 -e inverse "$FIXTURES/noisy.csv"
    three_states 300 | hmm-bw -k 3 -e inverse 2>messages >fit.model
    [[ $(key states fit.model) == 3 ]]
    run -1 grep merged messages
}
