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
    # The AMI is scikit-learn's.
    rows 10:b:2 1:a:2 2:a:1 2:b:1 1:NA:3 | hmm-eval >report
    tr ' ' '\t' >wanted <<END
rows 6
skipped 3
wrong 2
error 0.333333333333
ari 0.242424242424
ami 0.298792458171
match 1 a
match 2 NA
match 10 b
recall a 0.666666666667
recall b 0.666666666667
precision a 1
precision b 1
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

@test "named states are scored by name, so swapping two is wrong" {
    rows N:V:6 V:N:3 V:V:1 >table
    hmm-eval table >report
    [ "$(key wrong report)" = 9 ]
    grep -qx "$(printf 'recall\tN\t0')" report
    grep -qx "$(printf 'precision\tV\t0.25')" report
    hmm-eval --match best table >report
    [ "$(key wrong report)" = 1 ]
}

@test "numbers are names only where they cannot be the numbers of states" {
    for case in '6 0:1:4 1:0:2' '6 3:20:4 20:3:2' '0 1:2:4 2:1:2' '0 2:3:4 3:2:2 4:1:1' \
        '0 work:1:4 rest:0:2' '3 N:N:4 F:Q:3 3:V:2'; do
        # shellcheck disable=SC2086 # a list
        rows ${case#* } | hmm-eval >report
        [ "$(key wrong report)" = "${case%% *}" ]
    done
    rows 1:2:4 2:1:2 | hmm-eval --match name >report
    [ "$(key wrong report)" = 6 ]
}

@test "with --many, each state takes its commonest class" {
    rows 1:a:5 2:a:4 2:b:1 3:b:3 >table
    hmm-eval table >report
    [ "$(key wrong report)" = 5 ]
    hmm-eval --many table >report
    [ "$(key wrong report)" = 1 ]
    grep -qx "$(printf 'precision\ta\t0.9')" report
}

@test "the scores of a few forecasts, worked out by hand" {
    tr ' ' '\t' >data <<END
day x:0 x:1
b 1 2
c 3 NA
d 5 8
END
    tr ' ' '\t' >forecasts <<END
seq day p:1 x:0 x:1 x_lower:0 x_lower:1 x_upper:0 x_upper:1
1 a 1 9 9 8 8 10 10
1 d 1 4 4 2 2 6 6
1 c 1 5 7 3 6 7 8
END
    # Errors -1, -4 and 2. The last values seen are 3, 2 (across the gap) and 1.
    tr ' ' '\t' >wanted <<END
rows 2
skipped 1
actual 5.333333333333
method forecast last
points 3 3
mae 2.333333333333 3.333333333333
rmse 2.645751311065 3.829708431025
bias -1 -3.333333333333
coverage 0.666666666667
width 4
END
    hmm-eval --against data forecasts >report
    close_to 1e-9 report wanted
}

@test "a back-test of plain columns is scored alike from text and binary" {
    awk 'BEGIN { print "year\trate"; for (i = 0; i < 60; i++) print i "\t" (i % 20 < 9) * 5 + sin(i) }' >data
    hmm-bw -k 2 -e gauss -c rate data >model
    hmm-predict -m model --rolling --level 0.9 data >forecasts
    hmm-eval --against data forecasts >report
    paste data forecasts | awk -F '\t' '
        NR == 1 { for (i = 3; i <= NF; i++) if ($i == "rate") at = i; next }
        { sum += $at > $2 ? $at - $2 : $2 - $at }
        END { printf "%.12f\n", sum / 60 }' >wanted
    awk '$1 == "mae" { print $2 }' report >got
    close_to 1e-9 got wanted
    hmm-predict -b -m model --rolling --level 0.9 data | hmm-eval --against data | cmp - report
}

@test "the horizon moves the last row back, and known points are not scored" {
    printf 'day\t0\t1\na\t0\t1\nb\t0\t2\nc\t0\t7\n' >data
    printf 'day\tahead\tknown\tp:1\t0\t1\nc\t2\t0\t1\t0\t4\n' | hmm-eval --against data >report
    grep -qx "$(printf 'mae\t3\t6')" report
}

@test "forecasts that cannot be paired with rows are refused" {
    printf 'x:0\tx:1\n1\t2\n3\t4\n' >data
    printf 'p:1\tx:0\tx:1\n1\t1\t2\n' >forecasts
    fails_with 1 '2 rows and 1 forecast have the same labels' hmm-eval --against data forecasts
    printf 'day\tx:0\tx:1\na\t1\t2\n' >data
    printf 'day\tp:1\tx:0\tx:1\nb\t1\t1\t2\n' >forecasts
    fails_with 1 'no row has the labels' hmm-eval --against data forecasts
    fails_with 2 'against' hmm-eval --against data --many forecasts
}
