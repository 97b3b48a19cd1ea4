load helpers
load chains

@test "a bare chain gives seq and named states, and never makes a forbidden move" {
    one_way_chain "names well ill" >m
    hmm-sim -m m -n 2000 --seq-length 20 >out
    awk -F '\t' 'NR == 1 { if ($0 != "seq\ttruth") exit 1; next }
        $1 != int((NR - 2) / 20) + 1 { exit 1 }
        (NR - 2) % 20 == 0 ? $2 != "well" : last == "ill" && $2 != "ill" { exit 1 }
        { last = $2; ill += $2 == "ill" }
        END { if (NR != 2001 || ill < 500) exit 1 }' out
}

@test "moves are as frequent as the matrix says" {
    sticky_chain >m
    hmm-sim -m m -n 60000 | awk 'NR > 2 { from[last]++; stay[last] += $2 == last } { last = $2 }
        END { print stay[1] / from[1] "\t" stay[2] / from[2] }' >got
    table "0.9 0.8" >wanted
    close_to 0.01 got wanted
}

@test "--noise 0 gives the means, and --noise sets the standard deviation" {
    two_curves >m
    hmm-sim -m m --noise 0 | cut -f 2- | sort -u >got
    same got "1 0 1 0" "2 1 0 1" "truth x:0 x:0.5 x:1"
    for noise in 0.3 ""; do
        hmm-sim -m m -n 20000 ${noise:+--noise $noise} |
            awk 'NR > 1 { sum += ($3 - ($2 == 2)) ^ 2 } END { print sqrt(sum / (NR - 1)) }' >got
        echo "${noise:-0.125}" >wanted
        close_to 0.01 got wanted
    done
}

@test "the seed alone decides the rows: not threads, the encoding or the length" {
    two_curves >m
    hmm-sim -m m -n 30000 -j 1 >one
    hmm-sim -m m -n 30000 -j 2 -b | fd-grid | cmp - one
    head -n 1001 one >first
    hmm-sim -m m -n 1000 | cmp - first
    hmm-sim -m m -n 1000 --seed 2 >other
    run ! cmp -s first other
    [ "$(cut -f 3 one | sort -u | wc -l)" -eq 30001 ]
}

@test "contexts are taken in turn and pick each row's matrix" {
    context_chain >m
    hmm-sim -m m -n 4 >got
    same got "seq truth day" "1 1 stay" "1 2 swap" "1 2 stay" "1 1 swap"
    hmm-sim -m m -n 3 --contexts swap >got
    same got "seq truth day" "1 1 swap" "1 2 swap" "1 1 swap"
    fails_with 0 'not seen day "other"' hmm-sim -m m --contexts other
}

@test "memory is flat" {
    need_native
    two_curves >m
    within_flat_memory hmm-sim -m m -n 1500000 -b >/dev/null
}

@test "options that the model has no use for are misuse" {
    sticky_chain >m
    fails_with 2 'no emission' hmm-sim -m m --noise 1
    fails_with 2 'fitted with --by' hmm-sim -m m --contexts a
    fitted gauss >m
    fails_with 2 'spread of its own' hmm-sim -m m --noise 1
}

@test "normal draws follow their distribution into the far tails" {
    random
}
