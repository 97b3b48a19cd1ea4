#!/usr/bin/env bats
load helpers
load curves

# The rows come in pairs that move by opposite amounts, from -1 to 1.
amount='((r % 2 * 2 - 1) * (int((r + 1) / 2) % 10 + 1) / 10)'

# bumps TIME: a formula with two peaks.
bumps() {
    echo "(exp(-((($1) - 0.35) / 0.06) ^ 2) + 0.6 * exp(-((($1) - 0.65) / 0.09) ^ 2))"
}

without_label() {
    cut -f 1,3-
}

@test "known shifts are undone to a fraction of a step, whatever a curve's level and size" {
    curves 40 101 "r + r * $(bumps "t - 0.123 * $amount")" | fd-align --shift 0.15 >got
    cut -f 1,2 got | close_to 5e-4 - <(curves 40 2 "0.123 * $amount" | cut -f 1,2 | sed '1s/x:0/shift/')
    curves 40 101 "$(bumps "t - 0.123 * $amount")" | fd-align --shift 0.15 | without_label >got
    rms_below 0.002 got <(curves 40 101 "$(bumps t)")
}

@test "no shift passes its limit, and 0 changes nothing" {
    curves 40 101 "$(bumps "t - 0.1 * $amount")" >in.tsv
    fd-align --shift 0.025 --forms 1 in.tsv | sed 1d | cut -f 2 | sort -g | sed -n '1p;$p' >got
    same got -0.025 0.025
    fd-align --shift 0 in.tsv | without_label | close_to 0 - in.tsv
}

@test "known smooth warps are recovered, in noise and on coarse and fine grids" {
    # The curve at t has the template's value at w(t) = t + a t (1 - t). u is the inverse of w, less t.
    a="(0.4 * $amount)"
    inverse="((1 + $a - sqrt((1 + $a) ^ 2 - 4 * $a * t)) / (2 * $a))"
    for points in 41 128 900; do
        curves 20 $points "$(bumps "t + $a * t * (1 - t)") + noise() / 30" >in.tsv
        curves 20 $points "$inverse - t" >wanted
        fd-align --warp --displacements in.tsv | without_label >got
        rms_below 0.008 got wanted
        run ! rms_below 0.04 <(curves 20 $points 0) wanted
    done
    fd-align --warp in.tsv | without_label >got
    rms_below 0.04 got <(curves 20 900 "$(bumps t)")
}

@test "a warp keeps its ends, its order and its band, and the label is its root mean square" {
    curves 30 50 'noise()' | fd-align --warp --band 0.05 --penalty 0.001 --displacements | awk '
        NR > 1 {
            for (sum = 0 * (i = 3); i <= NF; i++) {
                sum += $i ^ 2
                bad += $i ^ 2 > 0.05001 ^ 2 || (i > 3 && $i - $(i - 1) <= -1 / 49)
            }
            bad += $3 ^ 2 + $NF ^ 2 > 1e-20 || (sqrt(sum / 50) - $2) ^ 2 > 1e-12 || $2 < 0.005
        }
        END { exit bad || NR != 31 }'
}

@test "a shift and a warp together move the ends too" {
    curves 20 101 "$(bumps "t - 0.15 * $amount")" | fd-align --shift 0.2 --warp --band 0.02 --displacements | without_label >got
    rms_below 0.001 got <(curves 20 101 "0.15 * $amount")
}

@test "a rare form that fits the usual template in two places gets its own" {
    late="(t - 0.06 * $amount)"
    curves 132 81 "(r > 110 ? exp(-(($late - 0.45) / 0.03) ^ 2) + exp(-(($late - 0.55) / 0.03) ^ 2) : exp(-(($late - 0.5) / 0.03) ^ 2)) + noise() / 50" >in.tsv
    curves 132 81 "0.06 * $amount" >wanted
    fd-align --shift 0.07 --displacements in.tsv | without_label >got
    rms_below 0.002 got wanted
    fd-align --shift 0.07 --forms 1 --displacements in.tsv | without_label >got
    run ! rms_below 0.01 got wanted
}

@test "a template of version 1 moves curves and their gaps, and leaves flat ones" {
    table 'who x:0 x:1 x:2 x:3 x:4 x:5 x:6' 'a 5 5 5 5 6 9 6' 'b 0 1 4 1 0 NA 0' 'c 2 2 2 NA 2 2 2' \
        'd NA NA NA NA NA NA NA' >in.tsv
    fd-align --template "$FIXTURES/signals-1/template" in.tsv | sed -n 3,5p >got
    same got '1 b -1 0 0 1 4 1 0 NA' '1 c NA 2 2 2 NA 2 2 2' '1 d NA NA NA NA NA NA NA NA'
    fd-align --template "$FIXTURES/signals-1/template" --shift 1.5 in.tsv | sed -n 2p >got
    same got '1 a 1.5 5 5 5.5 7.5 7.5 6 6'
}

@test "the curves of a row move together, in any order and unit, and other values stay" {
    table 'b:4 b:3 b:2 b:1 b:0 age:0 a:0 a:1 a:2 a:3 a:4' '0 0 0 1e-200 0 30 0 9 0 0 0' '0 0 1e-200 0 0 40 0 0 0 0 0' \
        '0 0 0 0 0 50 0 0 9 0 0' '0 1e-200 0 0 0 60 0 0 0 9 0' '0 0 1e-200 0 0 70 0 0 9 0 0' | fd-align --shift 1 | sed 1d >got
    same got '1 -1 0 0 1e-200 0 0 30 0 0 9 0 0' '1 0 0 0 1e-200 0 0 40 0 0 0 0 0' '1 0 0 0 0 0 0 50 0 0 9 0 0' \
        '1 1 0 0 1e-200 0 0 60 0 0 9 0 0' '1 0 0 0 1e-200 0 0 70 0 0 9 0 0'
}

@test "saved templates, live input, binary, disk and threads all give the same" {
    curves 600 21 "$(bumps "t - 0.1 * $amount") + noise() / 9" >in.tsv
    for how in --shift=0.1 --warp; do
        fd-align $how -j 1 --save template in.tsv >wanted
        [[ $(wc -l <wanted) -eq 601 ]]
        fd-grid -b in.tsv | fd-align $how -j 2 --memory 1K -b | fd-grid | cmp - wanted
        answers_at_once in.tsv fd-align --template template
        cmp answer wanted
        rm live.in
    done
}

@test "what cannot be aligned is refused" {
    table 'x:0 x:1 x:2 y:0 y:1 z:0 z:1 z:5' '1 1 1 2 3 4 5 6' >in.tsv
    fails_with 2 'give --shift' fd-align in.tsv
    fails_with 1 '"x" and "y" move together' fd-align --warp in.tsv
    fails_with 1 'not evenly spaced' fd-align --warp -c z in.tsv
    fails_with 1 'not constant' fd-align --warp -c x in.tsv
    fails_with 2 'at most 1, half of its length' fd-align --shift 40 -c x in.tsv
    sed 's/^scale./&-/' "$FIXTURES/signals-1/template" >negative
    fails_with 1 'scales must be positive' fd-align --template negative in.tsv
}

@test "real beats that were cut with 40 ms of jitter are classed as well as without it" {
    need_data
    # 14 points are cut from each lead's 127: 7 from each end, or else from 0 to 14 from the start.
    cut_beats() {
        awk -F '\t' -v jitter="$1" 'BEGIN { state = 1 } {
            state = state * 16807 % 2147483647
            first = NF - 253 + (NR > 1 && jitter ? state % 15 : 7)
            printf "%s", $2
            for (j = 0; j < 226; j++) printf "\t%s", $(first + j + 14 * (j >= 113))
            print ""
        }' "$FDHMM_DATA/ecg106.tsv"
    }
    error_of() {
        hmm-bw -q -k 2 "$1" | hmm-decode -m - "$1" | hmm-eval --truth label | awk '$1 == "error" { print $2 }'
    }
    cut_beats 0 >steady.tsv
    cut_beats 1 | fd-align --shift 40 >aligned.tsv
    steady=$(error_of steady.tsv) aligned=$(error_of aligned.tsv)
    [[ -n $steady && -n $aligned ]]
    awk -v steady="$steady" -v aligned="$aligned" 'BEGIN { exit !(aligned < steady + 0.02) }'
}
