#!/usr/bin/env bats
# How a fit is started, hastened and chosen.

load helpers
load models

# rows COUNT COLUMNS SEED CODE: normal vectors. For each row, CODE sets its kind, level and size,
# and may set a shift for the odd columns and the opposite for the even ones.
rows() {
    awk -v rows="$1" -v columns="$2" -v seed="$3" '
        function uniform() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
        function normal() { return sqrt(-2 * log(uniform())) * cos(6.283185307 * uniform()) }
        BEGIN {
            size = 1; seed = 1000003 * seed % 2147483647
            printf "truth"
            for (j = 0; j < columns; j++) printf "\tx%d", j
            for (row = 0; row < rows; row++) {
                '"$4"'
                printf "\nk%d", kind
                for (j = 0; j < columns; j++)
                    printf "\t%.5f", level + (j % 2 ? shift : -shift) + size * normal()
            }
            print ""
        }'
}

error() {
    hmm-decode -m "$1" "$2" | hmm-eval | key error -
}

@test "volatility regimes are not lost to a start whose means lie apart" {
    cut -f 2 "$FIXTURES/volatility.tsv" | sed 1s/r/x0/ >0.tsv
    for seed in $(seq 20); do
        rows 400 1 "$seed" 'if (uniform() < 0.05) kind = !kind; size = kind ? 0.03 : 0.008' >"$seed.tsv"
    done
    for data in *.tsv; do
        hmm-bw -q -k 2 -c x0 "$data" >chosen
        hmm-bw -q -k 2 -c x0 --cov full "$data" >likeliest
        holds 'a > b - 1' a="$(key loglik chosen)" b="$(key loglik likeliest)"
    done
}

@test "a repeated value does not earn a state" {
    hmm-bw -q -e gauss -k 1-4 -c y "$FIXTURES/ties.csv" >model
    [ "$(key states model)" = 2 ]
}

@test "lasting states are found under a louder difference between rows" {
    # The level alternates at random; what lasts is a shift that no single row shows.
    rows 1200 8 1 'kind = int(row / 200) % 2; shift = 0.3 * kind; level = 4 * uniform()' >data
    hmm-bw -q -k 2 -e gauss --cov tied -c x0-x7 --restarts 3 data >by-rows
    hmm-bw -q -k 2 -e gauss --cov tied -c x0-x7 --restarts 8 data >by-segments
    holds 'a > 0.3 && b < 0.05' a="$(error by-rows data)" b="$(error by-segments data)"
}

@test "far episodes that the sample misses get their states, on any threads and memory" {
    rows 40000 2 1 'kind = int(row / 50) % 2; level = 3 * kind; shift = 0
        if (row >= 20300 && row < 20360) { kind = 2; level = 0; shift = 17 }
        if (row >= 31000 && row < 31060) { kind = 3; level = 0; shift = -17 }' >data
    for seed in 1 2 3; do
        hmm-bw -v -k 4 -c x0,x1 --seed "$seed" data >model 2>>log
        holds 'error < 0.001' error="$(error model data)"
    done
    grep 'fit far worse' log
    hmm-bw -q -k 4 -c x0,x1 --seed 3 -j 3 --memory 200K data | cmp - model
    hmm-bw -q -k 2-5 -c x0,x1 data >model
    [ "$(key states model)" = 4 ]
}

@test "a few far rows do not take a state that the rest need" {
    rows 40000 2 1 'kind = int(row / 50) % 2; level = 3 * kind
        shift = row >= 20300 && row < 20330 ? 17 : 0' >data
    hmm-bw -v -k 2 -c x0,x1 data >model 2>log
    grep 'fit far worse' log
    holds 'error < 0.002' error="$(error model data)"
}

@test "a range on large data writes the fit that its number of states gets alone" {
    rows 20000 2 1 'if (uniform() < 0.1) kind = int(4 * uniform())
        level = 2 * (kind % 2); shift = 2 * (kind > 1)' >data
    hmm-bw -k 2-7 -c x0,x1 data >chosen 2>table
    hmm-bw -q -k 4 -c x0,x1 data >alone
    [ "$(key states chosen) $(key converged chosen)" = "4 yes" ]
    [ "$(column states table | xargs)" = "2 3 4 5 6 7" ]
    [ "$(column converged table | sed -n '1p; 3p' | xargs)" = "no yes" ]
    holds '(a - b) ^ 2 < 0.01 && (a - c) ^ 2 < 1e-4' a="$(key loglik chosen)" \
        b="$(key loglik alone)" c="$(column loglik table | sed -n 3p)"
}

@test "extrapolation reaches the fixed point of plain updates in far fewer" {
    rows 2000 2 1 'if (uniform() < 0.4) kind = !kind; level = 1.2 * kind' >data
    for form in '-e gauss --cov diag' '-e student --df 8 --cov full' '-e inverse'; do
        read -ra options <<<"$form"
        hmm-init -q -k 2 --restarts 1 -c x0,x1 "${options[@]}" data >start
        hmm-bw -q -m start --no-prior --tol 0 --max-iter 1500 --trace plain data >limit
        hmm-bw -q -m start --no-prior --tol 1e-7 --trace fast data >model
        close_to 1e-3 <(key mean model) <(key mean limit)
        plain=$(awk 'NR > 2 && ($2 - last) ^ 2 < 1e-14 { print $1; exit } { last = $2 }' plain)
        holds 'fast < plain / 2' fast="$(key iterations model)" plain="$plain"
        [ "$form" = '-e inverse' ] || awk 'NR > 2 && $2 < last - 1e-8 { exit 1 } { last = $2 }' fast
    done
}

@test "a failed allocation in a fit is an error, and never another model" {
    allocation
}

@test "extrapolation stays in the basin of plain updates, where there are several" {
    need_data
    for case in '4 traffic' '6 bike'; do
        read -r states name <<<"$case"
        for seed in 1 2; do
            data=$FDHMM_DATA/$name.tsv
            hmm-init -q -e inverse -k "$states" --restarts 1 --seed $seed "$data" >start
            hmm-bw -q -m start --tol 0 --max-iter 500 "$data" >plain
            hmm-bw -q -m start --tol 1e-7 "$data" >fast
            holds '(a - b) ^ 2 < 1e-4' a="$(key loglik plain)" b="$(key loglik fast)"
        done
    done
}
