#!/usr/bin/env bats
# Files that version 1 of the formats wrote open in every release. Never make them anew.

load helpers
load models

@test "each kept model gives the kept binary stream the likelihood that it did" {
    cd "$FIXTURES/format-1"
    for model in *.model; do
        hmm-fb -m "$model" --loglik curves.bin | column loglik |
            awk -v name="${model%.model}" '{ sum += $1 } END { printf "%s\t%.17g\n", name, sum }'
    done | sort | close_to 1e-10 - <(sort logliks.tsv)
}

@test "each kept model is read whole, and a fit carries on from it" {
    for model in "$FIXTURES"/format-1/*.model; do
        hmm-bw -m "$model" --max-iter 0 "$FIXTURES/format-1/curves.bin" >same.model
        diff <(parameters same.model) <(parameters "$model" | grep -vE '^(previous-|retreats)')
        hmm-bw -q -m "$model" --max-iter 2 "$FIXTURES/format-1/curves.bin" | grep '^end$' >/dev/null
    done
}
