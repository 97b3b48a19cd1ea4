#!/usr/bin/env bats
# Fits of awkward data: stepped and constant columns, glitches, few rows and few labels.

load helpers
load models

# sensors LEVELS [GLITCH]: three regimes in a, b and c; d is a random whole number below LEVELS.
sensors() {
    awk -v levels="$1" -v glitch="${2:-}" '
        function uniform() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
        function normal() { return sqrt(-2 * log(uniform())) * cos(6.283185 * uniform()) }
        BEGIN {
            seed = 4242
            print "truth,a,b,c,d"
            for (row = 0; row < 600; row++) {
                k = int(row / 20) % 3
                a = 20 * k + 3 * normal()
                printf "s%d,%s,%.4f,%.4f,%d\n", k, row == 300 && glitch ? glitch : a,
                    8 * (k == 1) + normal(), 5 * k + normal(), levels * uniform()
            }
        }'
}

error() {
    hmm-decode -m "$1" "$2" | hmm-eval --truth truth | key error -
}

@test "a column of a few whole numbers does not take over the states" {
    for levels in 2 4; do
        sensors $levels >data.csv
        for emission in gauss student copula; do
            hmm-bw -q -e $emission -k 2-5 -c a-d data.csv >model
            holds 'states == 3 && error < 0.01' states="$(key states model)" \
                error="$(error model data.csv)"
        done
    done
}

@test "nor does a flag beside a wide curve" {
    sensors 2 | awk -F , '{
        printf "%s,%s", $1, $5
        for (j = 1; j <= 40; j++)
            printf ",%s", NR == 1 ? "x:" j : $2 * sin(j / 9) + $3 * cos(j / 5) + sin(NR * j * j)
        print ""
    }' >data.csv
    hmm-bw -q -e student -k 3 -c 2-42 data.csv >model
    holds 'error < 0.01' error="$(error model data.csv)"
}

@test "a constant column leaves the tails uniform" {
    sensors 1 >data.csv
    for options in "-e student" "-e student --cov diag" "-e gauss"; do
        # shellcheck disable=SC2086
        hmm-bw -q $options -k 3 -c a-d data.csv | hmm-fb -m - --score data.csv |
            awk 'NR > 1 { fifths[int(5 * $NF)]++ }
                END { for (i = 0; i < 5; i++) if (fifths[i] < 90 || fifths[i] > 150) exit 1 }'
    done
}

@test "a glitch does not take a state, or else a notice says so" {
    sensors 1 10000 >data.csv
    for emission in gauss copula; do
        hmm-bw -e $emission -k 3 -c a-c data.csv >model 2>messages
        holds 'error < 0.01' error="$(error model data.csv)"
        [ ! -s messages ]
    done
    sensors 1 1e9 | hmm-bw -e inverse -k 3 -c a-c 2>&1 >model | grep 'too few distinct rows'
}

@test "a few rows cannot win by flattening the shared covariance" {
    need_data
    hmm-bw -q -e student -k 1-4 -c JAN-DEC "$FDHMM_DATA/elnino.csv" >model
    [ "$(key states model)" = 1 ]
}

@test "a copula state with fewer rows than columns keeps its correlations" {
    awk 'BEGIN { srand(1); for (i = 1; i <= 20 * 24; i++) printf "%f%s", rand(), i % 24 ? "\t" : "\n" }' >data
    hmm-bw -e copula -k 2 -c 1-24 data 2>&1 >model | grep 'too few distinct rows'
    awk '$1 == "correlation" { for (i = 3; i <= NF; i++) zeros += $i == 0 }
        END { exit zeros != 24 * 23 }' model
}

# stages PATTERN: short courses through three stages, labelled where the stage matches. Most courses
# end as the middle stage begins, which puts its rows later on average than the last stage's.
stages() {
    awk -v pattern="$1" 'BEGIN {
        split("early middle late", names)
        print "seq,truth,stage,x"
        for (course = 0; course < 40; course++) {
            path = course % 8 ? "1111111112" : "2333333333"
            for (i = 1; i <= 10; i++) {
                name = names[k = substr(path, i, 1)]
                printf "%d,%s,%s,%f\n", course, name, name ~ pattern ? name : "NA", 9 * k + sin(++row)
            }
        }
    }'
}

@test "left-right states follow the order of their labels within sequences" {
    stages . >data.csv
    for emission in inverse gauss copula; do
        hmm-bw -q -e $emission -c x --labels stage --left-right data.csv >model
        grep -x $'names\tearly\tmiddle\tlate' model
    done
}

@test "an unnamed left-right state can come first" {
    stages 'middle|late' >data.csv
    hmm-bw -q -e student -k 3 -c x --labels stage --left-right data.csv >model
    grep -x $'names\t1\tmiddle\tlate' model
    holds 'error == 0' error="$(error model data.csv)"
}

@test "a given model takes the options that agree with it" {
    sensors 1 >data.csv
    hmm-bw -q -k 3 -c a-c -e student --cov diag data.csv >heavy
    hmm-bw -q -m heavy --cov diag --df 7 data.csv >model
    [ "$(key df model) $(grep -c learn-df model)" = "7 0" ]
    fails_with 2 'covariance is diag, not full' hmm-bw -m heavy --cov full data.csv
    fails_with 2 'does not apply' hmm-bw -m heavy --metric l2 data.csv
    hmm-bw -q --emission=inverse -k 3 -c a-c data.csv >inverse
    hmm-bw -q -m inverse --metric l2 data.csv | cmp - <(hmm-bw -q -m inverse data.csv)
    fails_with 2 'metric is l2, not h1' hmm-bw -m inverse --metric h1 data.csv
    hmm-bw -q -k 3 --margins a=gaussian,b=gaussian data.csv >copula
    hmm-bw -q -m copula --margins a=gaussian,b=gaussian data.csv >model
    fails_with 2 'b is gaussian, not exp' hmm-bw -m copula --margins a=gaussian,b=exp data.csv
}
