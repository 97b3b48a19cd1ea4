#!/usr/bin/env bats

load helpers
load models

# rows STATE:TRUTH:COUNT ...
rows() {
    printf '%s\n' "$@" |
        awk -F : 'BEGIN { print "state\ttruth" } { for (i = 0; i < $3; i++) print $1 "\t" $2 }'
}

@test "the report of a small table, worked out by hand" {
    # Pairs: 2 in both, 3 in states, 6 in classes, 15 in all; (2 - 1.2) / (4.5 - 1.2) = 8 / 33.
    rows 10:b:2 1:a:2 2:a:1 2:b:1 1:NA:3 | hmm-eval >report
    tr ' ' '\t' >wanted <<END
rows 6
skipped 3
wrong 2
error 0.333333333333
ari 0.242424242424
match 1 a
match 2 NA
match 10 b
truth state a b
confusion 1 2 0
confusion 2 1 1
confusion 10 0 2
END
    close_to 1e-9 report wanted
}

@test "the matching is the best of all permutations" {
    for seed in 1 2 3 4 5 6 7 8 9 10 11 12; do
        awk -v seed="$seed" '
            function best(i,    j, top, sum) {
                for (j = 1; i <= 6 && j <= 6; j++)
                    if (!used[j]) {
                        used[j] = 1; sum = count[i, j] + best(i + 1); used[j] = 0
                        if (sum > top) top = sum
                    }
                return top + 0
            }
            BEGIN {
                states = 3 + seed % 4; classes = 4 + seed % 3
                print "state\ttruth"
                for (row = 0; row < 150; row++) {
                    seed = (seed * 16807 + 11) % 2147483647; i = 1 + int(seed / 7) % states
                    seed = seed * 16807 % 2147483647; j = 1 + int(seed / 7) % classes
                    count[i, j]++
                    print i "\tc" j
                }
                print 150 - best(1) >"wanted"
            }' | hmm-eval >report
        [ "$(key wrong report)" = "$(cat wanted)" ]
    done
}

@test "the same partition scores 1, even of one class or of single rows" {
    for table in '1:x:5 2:y:3' 1:x:4 '1:x:1 2:y:1' 1:x:1; do
        # shellcheck disable=SC2086 # a list
        rows $table | hmm-eval >report
        [ "$(key ari report) $(key error report)" = "1 0" ]
    done
}

@test "a decoded column that had to take a suffix is found" {
    printf 'state\tstate_2\nx\t1\nx\t1\ny\t1\n' | hmm-eval --truth state >report
    [ "$(key wrong report)" = 1 ]
}

@test "binary input gives the same report" {
    three_states 200 >data
    hmm-bw -e inverse -k 3 data >model
    hmm-decode -m model data | hmm-eval >text
    hmm-decode -b -m model data | hmm-eval | cmp - text
}

@test "what cannot be compared is refused" {
    rows 1:a:2 >table
    run ! hmm-eval --truth kind table
    [[ $output == *kind* ]]
    fails_with 2 'with itself' hmm-eval --truth state table
    rows 1:NA:2 >table
    fails_with 1 'no row has both' hmm-eval table
    awk 'BEGIN { print "state\ttruth"; for (i = 0; i < 5000; i++) print "1\tid" i }' >table
    fails_with 1 'table:4098: column truth has over 4096' hmm-eval table
}
