#!/usr/bin/env bats
# Files that version 1 of the formats wrote open in every release. Never make them anew.

load helpers
load models

# same_likelihoods FOLDER DATA
same_likelihoods() {
    cd "$FIXTURES/$1" || return
    for model in *.model; do
        hmm-fb -m "$model" --loglik "$2" | column loglik |
            awk -v name="${model%.model}" '{ sum += $1 } END { printf "%s\t%.17g\n", name, sum }'
    done | sort | close_to 1e-10 - <(sort logliks.tsv)
}

# read_whole FOLDER DATA TOLERANCE
read_whole() {
    for model in "$FIXTURES/$1"/*.model; do
        hmm-bw -m "$model" --max-iter 0 "$FIXTURES/$1/$2" >same.model
        close_to "$3" <(parameters same.model) <(parameters "$model" | grep -vE '^(previous-|retreats)')
        hmm-bw -q -m "$model" --max-iter 2 "$FIXTURES/$1/$2" | grep '^end$' >/dev/null
    done
}

@test "each kept model gives the kept binary stream the likelihood that it did" {
    same_likelihoods format-1 curves.bin
}

@test "each kept model is read whole, and a fit carries on from it" {
    read_whole format-1 curves.bin 0
}

@test "a kept model of each later kind gives its rows the likelihood that it did" {
    same_likelihoods kinds-1 rows.tsv
}

# What a fit measures of its result, such as the means of forecasts, it measures again.
@test "a kept model of each later kind is read whole, and a fit carries on from it" {
    read_whole kinds-1 rows.tsv 1e-9
}
