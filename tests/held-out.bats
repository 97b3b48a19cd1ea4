#!/usr/bin/env bats
# Gaussian and t models on rows that they were not fitted to: labels, substates, priors and alarms.

load helpers
load models

# walks SEED ROWS POINTS [CODE]: curves whose neighbouring points go together. For each point, CODE
# may set kind and change value; `known` is the kind, on the first five rows of each.
walks() {
    awk -v seed="$1" -v rows="$2" -v points="$3" '
        function noise() { seed = seed * 16807 % 2147483647; return seed / 2147483647 - 0.5 }
        function normal() { return sqrt(-2 * log(noise() + 0.5)) * cos(6.283185307 * noise()) }
        BEGIN {
            seed *= 7919
            printf "truth\tknown"
            for (j = 0; j < points; j++) printf "\tx:%d", j
            for (row = 0; row < rows; row++) {
                x = normal(); chance = noise() + 0.5; kind = "a"; line = ""
                for (j = 0; j < points; j++) {
                    value = x = 0.95 * x + 0.3 * normal()
                    '"${4:-}"'
                    line = line "\t" value
                }
                printf "\n%s\t%s%s", kind, seen[kind]++ < 5 ? kind : "NA", line
            }
            print ""
        }'
}

wrong() {
    hmm-decode -m "$1" "$2" | hmm-eval --truth truth | key error -
}

# alarms MODEL DATA: the share of rows with a tail under 0.05.
alarms() {
    hmm-fb -m "$1" --score "$2" | column tail | awk '{ count += $1 < 0.05 } END { print count / NR }'
}

@test "labels find a class that differs at one point, which no principal component shows" {
    spike='kind = chance < 0.3 ? "b" : "a"; value += 1.6 * (kind == "b" && j == 70)'
    walks 1 400 120 "$spike" >train
    walks 2 400 120 "$spike" >new
    hmm-bw -q -c x --labels truth train >model
    grep -q '^rotation' model
    holds 'error < 0.01' error="$(wrong model new)"
    walks 2 400 120 "$spike; if (j != 70 && noise() > 0.35) value = \"NA\"" >gappy
    holds 'error < 0.02' error="$(wrong model gappy)"
}

@test "five labels a class outweigh two larger clusters that are not the classes" {
    code='kind = chance < 0.5 ? "b" : "a"
        value += 6 * (row % 2) * (j < 20) + 1.5 * (kind == "b") * (j >= 30 && j % 2)'
    walks 3 600 40 "$code" >train
    walks 4 300 40 "$code" >new
    hmm-bw -q -j 1 -c x --labels known train >model
    holds 'error < 0.02' error="$(wrong model new)"
    hmm-bw -q -j 3 -c x --labels known train | cmp - model
}

@test "a class of two forms gets substates, which are reported as one state" {
    code='kind = chance < 0.5 ? "b" : "a"; value += 12 * (kind == "b") * (row % 2 - 0.5)'
    walks 5 400 2 "$code" >train
    walks 6 400 2 "$code" >new
    hmm-bw -q -c x --cov tied --labels truth --substates 1 train >one
    holds 'error > 0.2' error="$(wrong one new)"
    hmm-bw -q -c x --cov tied --labels truth train >chosen
    holds 'error < 0.02' error="$(wrong chosen new)"
    hmm-bw -q -c x --cov tied --labels known --substates 2 train >two
    holds 'error < 0.02 && count <= 4' error="$(wrong two new)" count="$(key states two)"
    [ "$(hmm-fb -m two new | sed -n 1p | tr '\t' '\n' | grep -c '^p:')" = 2 ]
    hmm-bw -q -c x -k 2 --substates 2 train >unlabelled
    [ "$(key states unlabelled) $(hmm-decode -m unlabelled new | column state | sort -u | xargs)" = "4 1 2" ]
    fails_with 2 'one number of states' hmm-bw -c x -k 2-3 --substates 2 train
    fails_with 2 'neither' hmm-bw -c x -k 2 --substates 2 --left-right train
}

@test "a sensor that was dead in training does not decide the states later" {
    code='kind = row % 7 < 5 ? "a" : "b"; value += 2 * (kind == "b") * (j % 2)'
    for points in 12 40; do
        walks 7 300 $points "$code; if (j == 4) value = 0" >dead
        walks 8 300 $points "$code" >alive
        hmm-bw -q -c x -k 2 dead >model
        holds 'error < 0.01' error="$(wrong model alive)"
    done
}

@test "the prior lets a state of few rows know its new rows, and leaves a quiet state quiet" {
    walks 9 14 12 >few
    walks 10 200 12 >new
    hmm-bw -q -c x -e gauss --cov full -k 1 few >prior
    hmm-bw -q -c x -e gauss --cov full -k 1 --no-prior few >plain
    holds 'a < b && c > d + 1000' a="$(key loglik prior)" b="$(key loglik plain)" \
        c="$(hmm-fb -m prior --loglik new | column loglik)" \
        d="$(hmm-fb -m plain --loglik new | column loglik)"
    walks 11 600 2 'kind = row < 200 ? "b" : "a"; value *= kind == "b" ? 0.1 : 100' >data
    hmm-bw -q -c x -e gauss --cov full --labels truth data >model
    holds 'v > 0.007 && v < 0.013' v="$(awk '$1 == "cov" && $2 == 2 { print $3 }' model)"
}

@test "a value that repeats within a state does not win a state" {
    hmm-bw -q -e gauss -k 1-4 -c y "$FIXTURES/ties.csv" >model
    [ "$(key states model)" = 2 ]
}

@test "tail flags its share of new rows, wide or narrow, with gaps too" {
    for points in 24 200; do
        walks 12 200 $points >train
        walks 13 1000 $points >new
        walks 14 1000 $points 'if (noise() > 0.3) value = "NA"' >gappy
        for emission in gauss student; do
            hmm-bw -q -c x -k 1 -e $emission train >model
            grep -v '^tail' model >uncalibrated
            holds 'a > 0.025 && a < 0.085 && b > 0.025 && b < 0.085 && c > a' \
                a="$(alarms model new)" b="$(alarms model gappy)" c="$(alarms uncalibrated new)"
        done
    done
}

@test "tail flags its share of rows with one long gap" {
    walks 12 400 300 | hmm-bw -q -c x -k 1 -e gauss >model
    walks 14 1000 300 'if (j >= 100 && j < 220) value = "NA"' >gappy
    holds 'a > 0.025 && a < 0.085' a="$(alarms model gappy)"
}

@test "a model of a dozen curves does not find most new ones odd" {
    walks 13 1000 24 >new
    for seed in 21 22 23; do
        walks $seed 12 24 | hmm-bw -q -c x -k 1 >model
        holds 'a > 0 && a < 0.25' a="$(alarms model new)"
    done
}

@test "worst names the point that is off, and residuals have about unit variance" {
    for points in 12 60; do
        walks 15 1000 $points >train
        hmm-bw -q -c x -k 1 train >model
        walks 16 20 $points 'value = j == 2 ? "NA" : value + 2 * (j == 7)' >odd
        [ "$(hmm-fb -m model --score odd | column worst | sort -u)" = x:7 ]
        walks 17 500 $points | hmm-fb -m model --residuals | column x:9 >residuals
        holds 'v > 0.8 && v < 1.25' v="$(awk '{ sum += $1 * $1 } END { print sum / NR }' residuals)"
    done
}

@test "two flat curves, one of each class, are enough" {
    walks 18 2 40 'kind = row ? "b" : "a"; value = row' >data
    hmm-bw -q -c x --labels truth data >model
    holds 'error == 0' error="$(wrong model data)"
}
