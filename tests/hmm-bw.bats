#!/usr/bin/env bats
# Baum-Welch with hmmhdd's method: its numbers, and where we differ from it.

load helpers
load models

matches_reference() {
    local folder=$1 curves=$2 iterations=$3 input isa threads name
    fd-grid -b "$curves" >curves.bin
    for input in "$curves" curves.bin; do
        for isa in $(instruction_sets); do
            for threads in 1 2; do
                FDHMM_ISA=$isa hmm-bw -j $threads --skip-last -m "$folder/start.model" \
                    --trace trace.tsv "$input" >fit.model
                close_to 1e-10 trace.tsv "$folder/trace.tsv"
                [ "$(key iterations fit.model)" = "$iterations" ]
                for name in start trans mean; do
                    close_to 1e-8 <(key $name fit.model) <(key $name "$folder/fitted.model")
                done
            done
        done
    done
}

@test "the small reference fit is hmmhdd's, in each encoding, instruction set and thread count" {
    matches_reference "$FIXTURES/small" "$FIXTURES/small/curves.tsv" 42
}

@test "so is the fit of simulatedFD" {
    need_data
    matches_reference "$REFERENCE/simulatedFD" "$FDHMM_DATA/simulatedFD.tsv" 90
}

@test "the main job runs on the publisher's file" {
    need_data
    fd-grid --long --id dteday --time hr --value cnt --keep workingday "$FDHMM_DATA/bike-hour.csv" >days.tsv
    hmm-bw -e inverse -k 2 days.tsv >days.model
    fd-dist -m days.model days.tsv | hmm-fb -m days.model | column p:1 >piped
    hmm-fb -m days.model days.tsv | column p:1 | close_to 1e-12 - piped
    [ "$(hmm-decode -m days.model days.tsv | column state | sort -u | tr -d '\n')" = 12 ]
    [ "$(key observations days.model)" = 731 ]
}

@test "states come back, numbered by falling occupancy, and the record is of the written model" {
    three_states 3000 --seq-length 100 >sim.tsv
    hmm-bw -e inverse -k 3 sim.tsv >fit.model
    hmm-decode -m fit.model sim.tsv >states.tsv
    holds 'wrong < 30' "wrong=$(paste <(column truth sim.tsv) <(column state states.tsv) | awk '$1 != $2' | wc -l)"
    holds '(a - b) ^ 2 < 1e-14 && p == 8 && (bic + 2 * a - 8 * log(3000)) ^ 2 < 1e-14 && (aic + 2 * a - 16) ^ 2 < 1e-14' \
        "a=$(key loglik fit.model)" "p=$(key parameters fit.model)" "bic=$(key bic fit.model)" "aic=$(key aic fit.model)" \
        "b=$(hmm-fb -m fit.model --loglik sim.tsv | column loglik | awk '{ sum += $1 } END { printf "%.17g", sum }')"
}

@test "one state's mean is the mean of each point's observed values, last row included" {
    printf 'x:0\tx:1\n1\t10\n2\tNA\nNA\tNA\n6\t20\n' >few.tsv
    hmm-bw -e inverse -k 1 few.tsv >fit.model
    [ "$(key mean fit.model)" = $'1\t3\t15' ]
    # d^2 is 14.5, 1 (scaled up from one point), none, and 17.
    holds '(got + log(14.5 * 17)) ^ 2 < 1e-24' "got=$(key loglik fit.model)"
}

@test "threads, encodings and pipes give the same bytes, and a seed can give others" {
    three_states 40000 >sim.tsv
    fd-grid -b sim.tsv >sim.bin
    hmm-bw -e inverse -k 4 -j 1 sim.tsv >one.model
    hmm-bw -e inverse -k 4 -j 3 sim.bin | cmp - one.model
    fd-grid -b sim.tsv | hmm-bw -e inverse -k 4 | cmp - one.model
    run -1 cmp -s one.model <(hmm-bw -e inverse -k 4 --seed 2 sim.bin)
}

@test "a single sequence leaves start as it was" {
    three_states 500 | hmm-bw -e inverse -k 2 >fit.model
    [ "$(key start fit.model)" = $'0.5\t0.5' ]
    three_states 20000 | hmm-bw -e inverse -k 2 >fit.model
    [ "$(key start fit.model)" = $'0.5\t0.5' ]
}

@test "units and offsets change no decoded state" {
    three_states 600 --seq-length 200 >sim.tsv
    hmm-bw -k 3 sim.tsv | hmm-decode -m - sim.tsv >plain
    for change in '* 1e-100' '* 1e100' '+ 1e6'; do
        awk -v OFS='\t' -v CONVFMT=%.17g -v OFMT=%.17g \
            "NR > 1 { for (i = 3; i <= NF; i++) \$i = \$i $change } 1" sim.tsv >changed.tsv
        hmm-bw -k 3 changed.tsv | hmm-decode -m - changed.tsv | cmp - plain
    done
}

@test "curves that equal their means give a finite model" {
    printf 'x:0\tx:1\n0\t0\n0\t0\n1\t2\n1\t2\n0\t0\n' >exact.tsv
    hmm-bw -e inverse -k 2 exact.tsv >fit.model
    close_to 1e-9 <(key mean fit.model) <(printf '1\t0\t0\n2\t1\t2\n')
    holds 'loglik > 0' "loglik=$(key loglik fit.model)"
}

@test "a start that collapses onto an outlier does not win" {
    three_states 300 | awk -v OFS='\t' 'NR == 100 { $3 = $4 = $5 = 30 } 1' >sim.tsv
    hmm-bw -e inverse -k 3 -v --restarts 30 sim.tsv >fit.model 2>told
    grep -q collapsed told
    holds 'fewest > 10' "fewest=$(hmm-decode -m fit.model sim.tsv | column state | sort | uniq -c | sort -n | awk 'NR == 1 { print $1 }')"
}

@test "an empty state is kept, with a message" {
    three_states 50 >sim.tsv
    hmm-init -k 2 sim.tsv | awk -v OFS='\t' '$1 == "start" { $2 = 1; $3 = 0 } $1 == "trans" { $3 = 1; $4 = 0 } 1' >start.model
    hmm-bw -m start.model sim.tsv >fit.model 2>told
    grep -q 'state 2 is empty' told
    [ "$(key mean fit.model | tail -n 1)" = "$(key mean start.model | tail -n 1)" ]
}

@test "the iteration limit is reported and recorded, and --tol 0 reaches it" {
    three_states 200 | hmm-bw -e inverse -k 3 --tol 0 --max-iter 130 --trace trace.tsv >fit.model 2>told
    grep -q 'not converged after 130' told
    [ "$(key converged fit.model) $(key iterations fit.model)" = "no 130" ]
    column iteration trace.tsv | cmp - <(seq 130)
}

@test "bad input is refused with its place, and the old output stays" {
    echo fdhmm-model old >fit.model
    fails_with 1 'only 2; lower -k' hmm-bw -e inverse -k 3 -o fit.model <(printf 'x:0\tx:1\n1\t1\n2\t2\n1\t1\n2\t2\n')
    fails_with 1 'empty' hmm-bw -e inverse -k 2 -o fit.model /dev/null
    fails_with 1 'no rows' hmm-bw -e inverse -k 2 -o fit.model <(printf 'x:0\tx:1\n')
    fails_with 1 'missing' hmm-bw -e inverse -k 1 -o fit.model <(printf 'id\tx:0\tx:1\na\tNA\tNA\n')
    fails_with 1 ':3: column x:1: "abc"' hmm-bw -e inverse -k 1 -o fit.model <(printf 'x:0\tx:1\n1\t1\n2\tabc\n')
    fails_with 1 ':3: .*[Ii]nf' hmm-bw -e inverse -k 1 -o fit.model <(printf 'x:0\tx:1\n1\t1\n2\tInf\n')
    fails_with 1 ':3: ' hmm-bw -e inverse -k 1 -o fit.model <(printf 'x:0\tx:1\n1\t1\n2\n')
    fails_with 1 'units' hmm-bw -e inverse -k 1 -o fit.model <(printf 'x:0\tx:1\n1\t1\n2\t1e200\n3\t1\n')
    fails_with 1 'fail' hmm-bw -e inverse -k 1 -o fit.model <(printf 'x:0\tx:1\n1\t1\n#fdhmm-error\n')
    [ "$(cat fit.model)" = "fdhmm-model old" ]
}

@test "a model that is cut anywhere, or that is no model, is refused" {
    three_states 20 >sim.tsv
    hmm-bw -e inverse -k 2 sim.tsv >fit.model
    for ((size = 0; size < $(wc -c <fit.model) - 1; size += 23)); do
        head -c $size fit.model >cut.model
        fails_with 1 'cut.model' hmm-bw -m cut.model sim.tsv
    done
    sed 's/^start.*/start	0.5	0.6/' fit.model >bad.model
    fails_with 1 'bad.model:[0-9]+: .*sum to 1.1' hmm-bw -m bad.model sim.tsv
    sed 's/^start.*/start	-0.5	1.5/' fit.model >bad.model
    fails_with 1 'negative' hmm-bw -m bad.model sim.tsv
}

@test "options that cannot apply are misuse" {
    three_states 20 >sim.tsv
    hmm-bw -e inverse -k 2 sim.tsv >fit.model
    fails_with 2 '-k' hmm-bw sim.tsv
    fails_with 2 '--select .*range' hmm-bw -k 2 --select aic sim.tsv
    fails_with 2 '-e student' hmm-bw -e inverse -k 2-4 sim.tsv
    fails_with 2 'range' hmm-bw -k 4-2 -e gauss sim.tsv
    fails_with 2 '--cov does not apply' hmm-bw -e inverse -k 2 --cov full sim.tsv
    fails_with 2 '--metric does not apply' hmm-bw -k 2 -e student --metric h1 sim.tsv
    fails_with 2 'no emission "normal"' hmm-bw -k 2 -e normal sim.tsv
    fails_with 2 '-m' hmm-bw -e inverse -k 2 --fix mean sim.tsv
    fails_with 2 'parts' hmm-bw -m fit.model --fix means sim.tsv
    fails_with 2 'has 2 states' hmm-bw -m fit.model -k 3 sim.tsv
}
