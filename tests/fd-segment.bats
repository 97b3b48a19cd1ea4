#!/usr/bin/env bats
load helpers
load curves

# The state and the length of each run, as in "1x30 2x70".
runs() {
    sed 1d | cut -f 2 | uniq -c | awk '{ printf "%s%dx%d", (NR > 1 ? " " : ""), $2, $1 }'
}

@test "two states are the cut that trying every cut finds" {
    for cut in 60 111 170; do
        curves 240 2 "j ? 0 : 2 * (r > $cut) + noise()" >in.tsv
        wanted=$(awk 'NR > 1 { n++; sum[n] = sum[n - 1] + $2 }
            END {
                for (i = 8; i <= n - 8; i++)
                    if ((gain = sum[i] ^ 2 / i + (sum[n] - sum[i]) ^ 2 / (n - i)) > best) { best = gain; at = i }
                print "1x" at " 2x" n - at
            }' in.tsv)
        [[ $(fd-segment -k 2 in.tsv | runs) == "$wanted" ]]
    done
}

@test "states that recur are counted and joined, whatever the columns' units" {
    for unit in 1 1e-300 1e300; do
        curves 400 4 "(j == 0 ? $unit * (9 * (r > 80 && r <= 150 || r > 330) + noise()) : j == 1 ? 9 * (r > 230 && r <= 330) + noise() : 50 * noise())" >in.tsv
        [[ $(fd-segment in.tsv | runs) == '1x80 2x70 1x80 3x100 2x70' ]]
    done
    [[ $(fd-segment --penalty 1000 in.tsv | runs) == 1x400 ]]
}

@test "two states that take turns ten times are found in overlapping windows" {
    curves 7000 2 'j ? 0 : (last = noise() + (int((r - 1) / 700) % 2 ? 0 : 0.8) * last)' |
        fd-grid -q --window 126 --step 18 --value x:0 | fd-spectrum --shape | fd-scale --clip 2 >in.tsv
    for states in 2 2-8; do
        [[ $(fd-segment -k $states in.tsv | sed 1d | cut -f 3 | uniq | tr -d '\n') == 1212121212 ]]
    done
}

@test "noise is one state, also as overlapping windows" {
    curves 300 8 'noise()' | fd-segment | runs | grep -x 1x300
    curves 6000 2 'noise()' | fd-grid -q --window 100 --step 20 --value x:0 | fd-spectrum | fd-segment |
        cut -f 1,3 | runs | grep -x 1x296
}

@test "rows without noise, and constants, get no state that they do not need" {
    [[ $(curves 100 3 'r > 37 ? 0.1 : 0.7' | fd-segment | runs) == '1x37 2x63' ]]
    curves 1000 3 0.1 >flat.tsv
    [[ $(fd-segment flat.tsv | runs) == 1x1000 ]]
    [[ $(curves 1 3 j | fd-segment | runs) == 1x1 ]]
    fails_with 1 'too few rows differ to make 2 states' fd-segment -k 2 flat.tsv
    fails_with 2 'from 1 to 32' fd-segment -k 2-33 flat.tsv
}

@test "gaps make no state, and all the values are written as they came" {
    curves 300 3 'r <= 5 || r > 150 && r <= 220 || (r + j) % 7 == 0 ? "NA" : 20 * (r > 220) + noise()' >in.tsv
    fd-segment in.tsv >got
    [[ $(runs <got) == '1x220 2x80' ]]
    cut -f 1,3- got | close_to 0 - in.tsv
    curves 3 2 '"NA"' >empty.tsv
    fails_with 1 'no row with a value' fd-segment empty.tsv
}

@test "many rows are cut between blocks, the same on disk, in binary and on any threads" {
    curves 51200 2 '(r > 12300) + noise()' >in.tsv
    fd-segment -j 1 in.tsv >got
    [[ $(runs <got) == '1x12300 2x38900' ]]
    fd-grid -b in.tsv | fd-segment --memory 1K -j 2 -b | fd-grid | cmp - got
}
