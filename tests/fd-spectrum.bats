#!/usr/bin/env bats
load helpers
load curves

# The mean and each log power, by the sums in the manual.
plain_spectra() {
    awk -F '\t' 'NR > 1 {
        n = NF - 1; pi = atan2(0, -1); mean = energy = 0
        for (j = 0; j < n; j++) {
            mean += $(j + 2) / n
            taper[j] = sin(pi * (j + 0.5) / n) ^ 2
            energy += taper[j] ^ 2
        }
        printf "1\t%.17g", mean
        for (k = 1; k <= n / 2; k++) {
            for (a = b = j = 0; j < n; j++) {
                a += taper[j] * ($(j + 2) - mean) * cos(2 * pi * j * k / n)
                b += taper[j] * ($(j + 2) - mean) * sin(2 * pi * j * k / n)
            }
            printf "\t%.17g", log(2 * (a * a + b * b) / energy / (n - 1))
        }
        print ""
    }' "$1"
}

# pick NAME ...: those columns of standard input, without the header.
pick() {
    awk -F '\t' -v names="$*" 'NR == 1 { count = split(names, name, " "); for (i = 1; i <= NF; i++) at[$i] = i; next }
        { for (i = 1; i <= count; i++) printf "%s%s", $at[name[i]], i < count ? "\t" : "\n" }'
}

# signal FORMULA: one window of 64 samples, in j.
signal() {
    awk 'BEGIN { print "x"; for (j = 0; j < 64; j++) printf "%.17g\n", '"$1"' }' | fd-grid --window 64 --value x
}

@test "power is that of the plain sums, at any length and with each instruction set" {
    for points in 2 3 4 5 8 11 16 22 43 86 97 128 171 300; do
        curves 2 $points '3 + noise()' >in.tsv
        plain_spectra in.tsv >wanted
        for isa in $(instruction_sets); do
            FDHMM_ISA=$isa fd-spectrum --bands 0 in.tsv | sed 1d | close_to 1e-8 - wanted
        done
    done
}

@test "a band is the mean power of its frequencies, and stands at their mean" {
    signal 'sin(j * j)' >in.tsv
    fd-spectrum --bands 1 in.tsv >got
    [[ $(sed -n 1p got) == "$(table 'seq id x.mean:0 x:0.015625 x:0.0390625 x:0.0859375 x:0.1796875 x:0.3671875 x:0.5')" ]]
    fd-spectrum --bands 0 in.tsv | awk 'NR == 2 { for (k = 8; k < 16; k++) sum += exp($(k + 3)); printf "%.17g\n", log(sum / 8) }' |
        close_to 1e-12 - <(pick x:0.1796875 <got)
}

@test "a tone of a prime length in the hundred thousands is found, with its variance" {
    curves 1 100003 '2 * sin(2 * pi * 777 * j / 100003 + 1)' | fd-spectrum --bands 0 |
        awk 'NR == 2 { for (i = best = 3; i <= NF; i++) { sum += exp($i); if ($i > $best) best = i }
            print best - 2 "\t" sum * 100002 / 100003 }' | close_to 1e-5 - <(table '777 2')
}

@test "shape has its closed forms for a sawtooth, a spike, a line and a constant" {
    signal 'j % 8' | fd-spectrum --shape | pick x.skew:0 x.sign:0 x.geary:0 x.sign1:1 x.geary1:1 x.geary1:4 x.geary1:8 |
        close_to 1e-9 - <(awk 'BEGIN { printf "0\t0\t%.12g\t%.12g\t%.12g\t1\t0\n", 2 / sqrt(5.25), 49 / 63, 105 / sqrt(399 * 63) }')
    signal '(j == 32)' | fd-spectrum --shape | pick x.skew:0 x.sign:0 x.sign2:2 x.geary2:2 |
        close_to 1e-9 - <(awk 'BEGIN { printf "%.12g\t-0.96875\t%.12g\t%.12g\n", 62 / sqrt(63), 1 / 60, 4 / sqrt(360) }')
    signal 'j / 10' | fd-spectrum --shape | pick x.sign1:16 x.sign2:1 x.geary2:1 | close_to 0 - <(table '1 0 0')
    for level in 0 0.1; do
        signal $level | fd-spectrum --shape >flat
        pick x.mean:0 x.skew:0 x.geary:0 <flat | close_to 0 - <(table "$level 0 0")
        pick x:0.015625 <flat | awk '{ low = $1 < -60 && $1 > -80 } END { exit !low }'
    done
}

@test "units move the log power and leave the shape, up to the largest numbers" {
    signal 'sin(j * j)' | fd-spectrum --shape | pick x:0.015625 x.skew:0 x.geary2:4 >unit
    for power in -300 300; do
        signal "sin(j * j) * 1e$power" | fd-spectrum --shape | pick x:0.015625 x.skew:0 x.geary2:4 |
            awk -v power=$power '{ printf "%.12g\t%s\t%s\n", $1 - 2 * power * log(10), $2, $3 }' | close_to 1e-9 - unit
    done
}

@test "correlations pair curves of one length, and other values and labels pass through" {
    table 'who a:0 a:1 a:2 b:0 b:1 b:2 c:0 c:1 d:0 d:1 d:2 e:0' 'x 1 2 3 1 3 2 5 6 9 6 3 7' \
        'y 1 2 3 4 4 4 5 6 NA NA NA NA' | fd-spectrum --correlations >got
    pick who e:0 a.b.cor:0 a.d.cor:0 b.d.cor:0 <got | close_to 1e-12 - <(table 'x 7 0.5 -1 -0.5' 'y NA 0 NA NA')
    [[ $(sed -n 1p got | tr '\t' '\n' | grep -c cor) -eq 3 ]]
}

@test "gaps are bridged, and a curve that is mostly missing keeps only its mean" {
    table 'x:0 x:1 x:2 x:3' 'NA 1 NA 5' | fd-spectrum --shape >got
    table 'x:0 x:1 x:2 x:3' '1 1 3 5' | fd-spectrum --shape | cmp - got
    table 'x:0 x:1 x:2 x:3' 'NA NA 2 NA' 'NA NA NA NA' | fd-spectrum >got
    same got 'seq x.mean:0 x:0.25 x:0.5' '1 2 NA NA' '1 NA NA NA'
}

@test "text, binary, threads and live input agree, and every feature is read back as a value" {
    curves 700 30 'noise()' >in.tsv
    fd-spectrum --shape -j 1 in.tsv >wanted
    fd-grid -b in.tsv | fd-spectrum --shape -b -j 2 >got.bin
    fd-grid got.bin | cmp - wanted
    cmp <(fd-scale wanted) <(fd-scale got.bin)
    answers_at_once in.tsv fd-spectrum --shape
    cmp answer wanted
}

@test "an uneven grid, and rows with no curve, are refused" {
    table 'x:0 x:1 x:3' '1 2 3' >uneven.tsv
    fails_with 1 'not evenly spaced, as at 1; resample' fd-spectrum uneven.tsv
    fails_with 1 'no curve' fd-spectrum -c x:0 uneven.tsv
}
