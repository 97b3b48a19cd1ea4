#!/usr/bin/env bats
# The main job through every command and emission, on several threads. It is short enough for
# valgrind and ThreadSanitizer, and its data is long enough to be shared out among the threads.

load helpers

setup() {
    enter_fresh_folder
    cp "$BATS_FILE_TMPDIR"/days.* .
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    hmm-sim -j 3 -m "$ROOT/examples/demo/true.model" -n 6000 --seq-length 1500 --noise 0.4 |
        awk -F '\t' -v OFS='\t' 'NR % 50 == 0 { $7 = "NA" } 1' >days.tsv
    fd-grid -j 3 -b days.tsv >days.bin
}

lines() {
    awk 'END { print NR }' "$1"
}

# tour OPTION-OF-hmm-bw ...: fits a model, then puts it to every use.
tour() {
    hmm-bw -j 3 -k 3 --restarts 2 --max-iter 8 "$@" -o model days.bin
    hmm-decode -j 3 -m model days.tsv >states
    [ "$(misplaced states)" -lt 120 ]

    hmm-fb -j 3 -m model days.bin >direct
    fd-dist -j 3 -b -m model days.tsv | hmm-fb -j 3 -m model >piped
    for file in direct piped; do
        awk -F '\t' -v OFS='\t' '{ print $(NF - 2), $(NF - 1), $NF }' $file >$file.p
    done
    close_to 1e-9 direct.p piped.p

    hmm-fb -j 3 --filter --score -m model days.bin >scores
    [ "$(lines scores)" = 6001 ]
    hmm-predict -j 3 --ahead 2 -m model days.bin >forecasts
    [ "$(lines forecasts)" = 9 ]

    hmm-stats -j 3 -m model days.bin | hmm-update -m model >next
    hmm-show -m next --table trans >transitions
    [ "$(lines transitions)" -gt 3 ]
    hmm-plot -j 3 -m model days.bin >picture
    grep -q '</svg>' picture
}

@test "the main job with the inverse emission" {
    tour -e inverse
    hmm-eval --truth truth states >agreement
    grep -qx "wrong"$'\t'"$(misplaced states)" agreement
}

@test "the main job with the gauss emission" {
    tour -e gauss --cov diag
}

@test "the main job with the student emission" {
    tour -e student
}

@test "the main job with the copula emission" {
    tour --margins load:8=gaussian,load:14=gaussian,load:18=gaussian
}

@test "one sequence past the memory limit gives the model that it gives in memory" {
    hmm-init -j 3 -e inverse -k 3 -o start days.bin
    hmm-bw -q -j 1 -m start --seq-length 6000 --max-iter 3 days.bin >inside
    hmm-bw -q -j 3 -m start --seq-length 6000 --max-iter 3 --memory 256K <days.tsv >outside
    close_to 1e-10 inside outside
}

@test "the curve filters give the same bytes on one thread and on three" {
    for command in 'fd-grid -n 9' fd-smooth 'fd-pca -n 3'; do
        $command -j 1 days.bin >one
        $command -j 3 days.tsv >three
        [ "$(lines one)" = 6001 ]
        cmp one three
    done
}
