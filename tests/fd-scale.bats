#!/usr/bin/env bats
load helpers
load curves

# The median and the scale of a column, by sorting.
sorted_statistics() {
    sed 1d "$1" | cut -f "$2" | grep -v NA | sort -g | awk '
        function quantile(p,  at) { at = p * (NR - 1); return x[int(at)] + (at - int(at)) * (x[int(at) + 1] - x[int(at)]) }
        { x[NR - 1] = $1 }
        END { printf "%.17g\t%.17g\n", quantile(0.5), (quantile(0.75) - quantile(0.25)) / 1.3489795003921634 }'
}

# saved FILE COLUMN: the centre and the scale.
saved() {
    grep -E '^(centre|scale)' "$1" | cut -f "$2" | paste - -
}

@test "centres and scales are those that sorting gives, with ties, gaps and wild values" {
    for rows in 7 10 1001 5002; do
        curves $rows 20 'j == 0 ? int(3 * noise()) : j == 1 && r % 3 == 0 ? "NA" : j == 2 ? r : 1 / noise()' >in.tsv
        fd-scale --save scaling in.tsv >got
        for column in 2 3 4 21; do
            close_to 1e-9 <(saved scaling $column) <(sorted_statistics in.tsv $column)
            close_to 1e-9 <(sorted_statistics got $column) <(table '0 1')
        done
    done
}

@test "each step can be had alone, and constant, tied and empty columns stay finite" {
    table 'who a:0 b:0 c:0 d:0' 'p 1 7 NA 0' 'q 2 7 NA 0' 'r 3 NA NA 0' 's 4 7 NA 0' 't 99 7 NA 2' >in.tsv
    fd-scale --center in.tsv | sed -n '2p;6p' >got
    same got '1 p -2 0 NA 0' '1 t 96 0 NA 2'
    fd-scale --scale in.tsv | sed -n 6p | close_to 1e-6 - <(table '1 t 66.774485 7 NA 4.601398')
    fd-scale --clip 1 in.tsv | sed -n '2p;6p' >got
    same got '1 p -1 0 NA 0' '1 t 1 0 NA 1'
}

@test "--each gives a sequence what it would get alone, in memory or on disk" {
    curves 9000 12 'int((r - 1) / 3000) * 50 + noise()' >in.tsv
    fd-scale --each --seq-length 3000 -j 1 in.tsv >got
    sed -n '1p;3002,6001p' in.tsv | fd-scale | sed 1d | cut -f 2- | cmp - <(sed -n 3002,6001p got | cut -f 2-)
    fd-grid -b in.tsv | fd-scale --each --seq-length 3000 --memory 1K -j 2 -b | fd-grid | cmp - got
}

@test "--each writes a sequence when the next begins" {
    go_live fd-scale --each --center
    send 'seq x:0' 'a 1' 'a 3' 'b 10'
    await_lines 3
    hang_up
    same live.out 'seq x:0' 'a -1' 'a 1' 'b 0'
}

@test "beyond the sample's size, all the rows still have a say" {
    two_curves >truth.model
    hmm-sim -m truth.model -n 1500000 --noise 1 -b >zero.bin
    model 'columns x:0 x:0.5 x:1' 'centre -100 -100 -100' 'scale 1 1 1' 'clip 0' | sed 1s/model/scaling/ >plus
    fd-scale --scaling plus -b zero.bin >hundred.bin
    fd-scale --save scaling -b --memory 1M zero.bin hundred.bin >/dev/null
    saved scaling 2 | awk '{ good = $2 > 73 && $2 < 75 } END { exit !good }'
}

@test "a saved scaling repeats the result, on live input too" {
    curves 50 5 'noise() * (j + 1)' >in.tsv
    fd-scale --clip 1 --save scaling in.tsv >wanted
    answers_at_once in.tsv fd-scale --scaling scaling
    cmp answer wanted
}

@test "a scaling of version 1 opens, and finds its columns by name" {
    table 'x:1 x:0' '-2 10' 'NA 1000' '0.9652044 4.0695911' | fd-scale --scaling "$FIXTURES/signals-1/scaling" >got
    close_to 1e-6 got <(table 'seq x:0 x:1' '1 0 0' '1 1.2 NA' '1 -1 1')
}

@test "a damaged scaling, an overflow and options that conflict are refused" {
    table 'x:0 x:1' '1 2' >in.tsv
    sed 's/^scale./&-/' "$FIXTURES/signals-1/scaling" >negative
    fails_with 1 'scales must be positive' fd-scale --scaling negative in.tsv
    sed '$d' "$FIXTURES/signals-1/scaling" >short
    fails_with 1 'cut short' fd-scale --scaling short in.tsv
    table x:0 0 1e-300 2e-300 3e-300 1e300 >wide.tsv
    fails_with 1 'row 5: column x:0: the scaled value is too large' fd-scale wide.tsv
    fails_with 2 'save.*each|each.*save' fd-scale --each --save scaling in.tsv
}
