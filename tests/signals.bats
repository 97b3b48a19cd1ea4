#!/usr/bin/env bats
# From a raw signal to its states: examples/signals, and the public recordings.

load helpers

STATES=$ROOT/examples/signals/states

@test "states: a sawtooth, its mirror image, which has the same spectrum, and the first again" {
    awk 'BEGIN {
        print "x"
        for (seed = t = 1; t <= 6000; t++) {
            seed = seed * 16807 % 2147483647
            print (t > 2000 && t <= 3500 ? -t + 17000 : t) % 17 + seed / 2147483647
        }
    }' >signal.csv
    "$STATES" signal.csv >chosen
    "$STATES" <(cat signal.csv) 2 >given
    for found in chosen given; do
        awk '{ wrong += $0 != 1 + (NR > 2000 && NR <= 3500) } END { exit NR != 6000 || wrong > 120 }' $found
    done
}

@test "states: a failure anywhere in the pipeline prints no state" {
    printf 'y\n1\n2\n' >other.csv
    fails_with 1 '"x"' "$STATES" other.csv
    { echo x; seq 100; } >line.csv
    fails_with 1 'number of states' "$STATES" line.csv none
    [[ -z $output ]]
}

@test "states: the 52 series score what the README says" {
    need_data
    unset MAKEFLAGS
    cp -R "$ROOT/examples/signals" example
    make -s -C example clean
    make -s -C example -j 2 >means
    read -r given chosen clap < <(awk -F ' *[|] *' '$2 == "all 52" { print $3, $4, $5 }' example/README.md)
    close_to 0.01 means <(printf 'given\t%s\nchosen\t%s\nclap\t%s\n' "$given" "$chosen" "$clap")
}
