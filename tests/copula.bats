load helpers

@test "special functions meet known values within 1e-12, far tails included" {
    special <"$FIXTURES/special.tsv"
    FDHMM_ISA=portable special <"$FIXTURES/special.tsv"
}

# write_model FILE COLUMNS MARGINS LINE ...: one state, unless the lines say otherwise.
write_model() {
    local file=$1 columns=$2 margins=$3
    shift 3
    [[ $1 == states* ]] || set -- 'states 1' 'start 1' 'trans 1 1' "$@"
    printf '%s\n' 'fdhmm-model 1' 'emission copula' "columns $columns" "margins $margins" "$@" end |
        tr ' ' '\t' >"$file"
}

reference_model() {
    write_model abc.model 'a b c' 'exp gamma gaussian' 'marginal 1 0.8 2.5 1.5 1 2' \
        'correlation 1 0.5 -0.3 0.2'
}

MARGINS=a=exp,b=gamma,c=gaussian,d=lognormal,e=weibull

# Two states and all five families, in true.model and rows.tsv.
simulate() {
    write_model true.model 'a b c d e' 'exp gamma gaussian lognormal weibull' 'states 2' \
        'start 0.5 0.5' 'trans 1 0.9 0.1' 'trans 2 0.2 0.8' \
        'marginal 1 2 3 2 0 1 0 0.5 1.5 2' 'marginal 2 0.5 0.7 1 3 2 1 0.3 4 5' \
        'correlation 1 0.6 0.3 0 0 0.4 0 0 0 0 -0.5' 'correlation 2 -0.4 0 0 0.3 0 0 0 0.7 0 0'
    hmm-sim -m true.model -n "$1" --seq-length 50 >rows.tsv
}

# Blanks a fifth of the values of hmm-sim's output, in no regular pattern.
punch_holes() {
    awk -F '\t' -v OFS='\t' 'NR > 1 {
        for (i = 3; i <= NF; i++) if ((seed = (seed * 75 + 74) % 65537) % 5 == 0) $i = "NA" } 1' "$@"
}

key() { awk -F '\t' -v key="$1" '$1 == key' "$2" | cut -f 2-; }
last_column() { awk -F '\t' 'NR > 1 { print $NF }' "$@"; }
estimates() { grep -E '^(trans|marginal|correlation)' "$@"; }

never_falls() {
    last_column "$1" | awk '!/^-?[0-9]/ || (NR > 1 && $1 < last - 1e-8) { bad = 1 } { last = $1 }
        END { exit bad || NR < 2 }'
}

@test "scores' derivatives match finite differences, and no parameter can improve on a fit" {
    for isa in $(instruction_sets); do FDHMM_ISA=$isa copula; done
}

@test "the density is hmmhdd's, and fd-dist writes only logb" {
    reference_model
    cut -f 1-3 "$FIXTURES/copula-density.tsv" >rows.tsv
    for isa in $(instruction_sets); do
        FDHMM_ISA=$isa fd-dist -m abc.model rows.tsv >got.tsv
        [ "$(head -n 1 got.tsv)" = $'seq\tlogb:1' ]
        close_to 1e-11 <(last_column got.tsv) <(last_column "$FIXTURES/copula-density.tsv")
    done
}

@test "each margin has its textbook density, far into both tails" {
    printf '%s\n' x 1e-300 1e-9 0.7 30 1e5 1e40 >x.tsv
    while IFS=: read -r family parameters formula; do
        write_model one.model x "$family" "marginal 1 $parameters"
        close_to 1e-12 <(fd-dist -m one.model x.tsv | last_column) \
            <(awk "NR > 1 { x = \$1; printf \"%.17g\\n\", $formula }" x.tsv)
    done <<'END'
gaussian:1 2:-((x - 1) / 2) ^ 2 / 2 - log(2) - 0.918938533204673
lognormal:1 2:-((log(x) - 1) / 2) ^ 2 / 2 - log(2 * x) - 0.918938533204673
exp:3:log(3) - 3 * x
gamma:4 3:4 * log(3) + 3 * log(x) - 3 * x - log(6)
weibull:2 5:log(2 / 5) + log(x / 5) - (x / 5) ^ 2
END
}

@test "the most extreme values keep a finite density" {
    simulate 1
    printf '%s\n' 'a b c d e' '1e308 1e308 -1e308 1e308 1e308' '5e-324 5e-324 1e308 5e-324 5e-324' \
        '1e308 NA NA 5e-324 NA' | fd-dist -m true.model | cut -f 2- >got.tsv
    [ "$(grep -cE $'^-[0-9][0-9.e+]*\t-[0-9][0-9.e+]*$' got.tsv)" = 3 ]
}

@test "missing entries are integrated out" {
    reference_model
    write_model ac.model 'a c' 'exp gaussian' 'marginal 1 0.8 1 2' 'correlation 1 -0.3'
    write_model b.model b gamma 'marginal 1 2.5 1.5'
    printf '%s\n' 'a b c' '2 NA 0.5' '0.1 NA 4' 'NA 3 NA' 'NA NA NA' | fd-dist -m abc.model >got.tsv
    {
        printf '%s\n' 'a c' '2 0.5' '0.1 4' | fd-dist -m ac.model | last_column
        printf '%s\n' b 3 | fd-dist -m b.model | last_column
        echo 0
    } >wanted
    close_to 1e-13 <(last_column got.tsv) wanted
}

@test "hmmhdd's data gets its maximum likelihood" {
    need_data
    hmm-bw -e copula --margins a=exp,b=gaussian -k 2 --trace trace.tsv \
        "$FDHMM_DATA/copulahmmdata.tsv" >fit.model
    never_falls trace.tsv
    key loglik fit.model | awk '{ exit !($1 >= -14617.45 && $1 < -14617.44) }'
    printf '%s\n' 'trans 1 0.9010 0.0990' 'trans 2 0.2983 0.7017' 'marginal 1 0.5004 -1.9970 1.0077' \
        'marginal 2 2.0436 3.9781 1.0173' 'correlation 1 0.1570' 'correlation 2 0.6906' |
        tr ' ' '\t' >wanted
    close_to 2e-4 <(estimates fit.model) wanted
}

@test "a fit recovers all five families through gaps, and never falls" {
    simulate 20000
    punch_holes rows.tsv >gappy.tsv
    hmm-bw -k 2 --restarts 2 --margins "$MARGINS" --trace trace.tsv gappy.tsv >fit.model
    never_falls trace.tsv
    close_to 0.05 <(estimates fit.model) <(estimates true.model)
    [ "$(key parameters fit.model)" = $((1 + 2 + 2 * (9 + 10))) ]
}

@test "the fit is the same for any -j, and a range of -k finds the number of states" {
    simulate 1500
    hmm-bw -q -j 1 -k 1-3 --margins "$MARGINS" rows.tsv >one.model
    hmm-bw -q -j 3 -k 1-3 --margins "$MARGINS" rows.tsv | cmp - one.model
    [ "$(key states one.model)" = 2 ]
}

@test "without --margins the margins are Gaussian, and one state has the sample's moments" {
    printf '%s\n' 'x y' '1 2' '2 1' '3 5' '6 4' | hmm-bw -e copula -c x,y -k 1 >fit.model
    [ "$(key margins fit.model)" = $'gaussian\tgaussian' ]
    awk 'BEGIN { printf "1\t3\t%.12f\t3\t%.12f\n1\t%.12f\n", sqrt(3.5), sqrt(2.5), 1.75 / sqrt(8.75) }' >wanted
    close_to 1e-6 <(key marginal fit.model && key correlation fit.model) wanted
}

@test "units change no decoded state" {
    simulate 1000
    for unit in 1 1e-100 1e100; do
        awk -F '\t' -v OFS='\t' -v CONVFMT=%.17g -v OFMT=%.17g -v unit=$unit \
            'NR > 1 { for (i = 3; i <= NF; i++) $i *= unit } 1' rows.tsv >scaled.tsv
        hmm-bw -k 2 --margins "$MARGINS" scaled.tsv >fit.model
        hmm-decode -m fit.model scaled.tsv >"$unit.states"
        cmp 1.states "$unit.states"
    done
}

@test "--fix mean holds the margins, and --fix cov the correlations" {
    simulate 500
    hmm-bw -m true.model --fix mean rows.tsv >mean.model
    hmm-bw -m true.model --fix cov rows.tsv >cov.model
    [ "$(key marginal mean.model)" = "$(key marginal true.model)" ]
    [ "$(key correlation mean.model)" != "$(key correlation true.model)" ]
    [ "$(key marginal cov.model)" != "$(key marginal true.model)" ]
    [ "$(key correlation cov.model)" = "$(key correlation true.model)" ]
    [ "$(key parameters mean.model) $(key parameters cov.model)" = '23 21' ]
}

@test "constant, repeated and tied columns and a wild value still give a model that reads back" {
    simulate 300
    awk -F '\t' -v OFS='\t' 'NR == 1 { print "a", "twin", "flat", "tied", "wild"; next }
        { print $3, $3, 7, 1 + int($3), NR == 99 ? 1e30 : $4 }' rows.tsv >odd.tsv
    for family in gaussian exp weibull; do
        hmm-bw -q -k 2 --restarts 2 --max-iter 40 --margins "a-wild=$family" --trace trace.tsv odd.tsv >fit.model
        never_falls trace.tsv
        hmm-decode -m fit.model odd.tsv >states.tsv
        [ "$(wc -l <states.tsv)" -eq "$(wc -l <odd.tsv)" ]
    done
}

@test "hmm-predict fills a gap with its conditional mean" {
    write_model pair.model 'x y' 'exp lognormal' 'marginal 1 1 0.5 2' 'correlation 1 0.6'
    # The score of x is 1, so log y has mean 0.5 + 2 * 0.6 and variance 4 * (1 - 0.36).
    printf '%s\n' 'x y' '1.8410216450092636 NA' | hmm-predict -m pair.model --fill >got.tsv
    close_to 1e-12 <(last_column got.tsv) <(awk 'BEGIN { printf "%.17g\n", exp(1.7 + 1.28) }')
}

@test "a value outside its margin's support is an error that names its row and column" {
    reference_model
    printf '%s\n' 'a b c' '1 2 3' '2 1 -1' '3 0 1' '-1 2 2' >bad.tsv
    fails_with 1 'bad.tsv:4: column b: 0 is not positive' hmm-fb -m abc.model bad.tsv
    fails_with 1 'bad.tsv:4: column b: 0 is not positive' hmm-bw -m abc.model bad.tsv
    fails_with 1 'bad.tsv:5: column a: -1 is not positive' hmm-bw -k 2 --margins a=weibull,c=gaussian bad.tsv
}

@test "bad margins and bad models are refused with their cause" {
    printf '%s\n' 'a b' '1 2' '2 1' >rows.tsv
    fails_with 2 'not COLUMN=MARGIN' hmm-bw -k 1 --margins a=exp,b rows.tsv
    fails_with 2 'column b has two margins' hmm-bw -k 1 -c a,b --margins a-b=exp,b=gamma rows.tsv
    fails_with 2 'no margin "beta".*weibull' hmm-bw -k 1 --margins a=beta rows.tsv
    fails_with 2 '"b" is not the name of a value column' hmm-bw -k 1 -c a --margins b=exp rows.tsv
    write_model bad.model 'a b' exp 'marginal 1 1'
    fails_with 1 'bad.model:4: margins: .*2 columns' hmm-sim -m bad.model
    write_model bad.model 'a b' 'exp gamma' 'marginal 1 1 2 -3'
    fails_with 1 'bad.model:8: .*column b.*positive' hmm-sim -m bad.model
    write_model bad.model 'a b c' 'exp exp exp' 'marginal 1 1 1 1' 'correlation 1 0.9 0.9 -0.9'
    fails_with 1 'bad.model:9: .*positive definite' hmm-sim -m bad.model
}

@test "shards take the steps that hmm-bw takes" {
    simulate 1000
    punch_holes rows.tsv >all.tsv
    head -n 301 all.tsv >1.tsv
    sed 2,301d all.tsv >2.tsv
    hmm-init -k 2 --margins "$MARGINS" all.tsv >model
    hmm-bw -q -m model --max-iter 4 --tol 0 all.tsv >whole.model
    for _ in 1 2 3 4; do
        for shard in 1 2; do hmm-stats -m model $shard.tsv >$shard.stats; done
        hmm-update -m model -o model 1.stats 2.stats
    done
    close_to 1e-10 <(estimates model) <(estimates whole.model)
}

@test "a step that loses likelihood is made again, shorter, by hmm-bw and hmm-update alike" {
    # Strongly tied columns in the wrong families, where the surrogate is at its worst.
    cp "$FIXTURES/copula-tied.tsv" rows.tsv
    hmm-init -k 1 --margins x=gaussian,y=weibull rows.tsv >model
    hmm-bw -m model --trace trace.tsv rows.tsv >whole.model
    never_falls trace.tsv
    local rounds=0
    until [ "$(key converged model)" = yes ] || ((++rounds > 60)); do
        hmm-stats -m model rows.tsv | hmm-update -m model -o model
    done
    [ "$rounds" -gt "$(key iterations whole.model)" ]
    [ "$(key iterations model)" = "$(key iterations whole.model)" ]
    close_to 1e-10 <(key previous-loglik model) <(last_column trace.tsv | tail -n 1)
    close_to 1e-6 <(key loglik whole.model) <(echo 106.833691) # by Nelder-Mead in SciPy
}
