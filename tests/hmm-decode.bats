load helpers
load chains

@test "the path of the small reference is hmmhdd's" {
    matches_reference hmm-decode "$FIXTURES/small/curves.tsv" "$FIXTURES/small" viterbi
}

@test "the path of simulatedFD is hmmhdd's" {
    need_data
    matches_reference hmm-decode "$FDHMM_DATA/simulatedFD.tsv" "$REFERENCE/simulatedFD" viterbi
}

@test "ties go to the lower state" {
    awk -v OFS='\t' 'BEGIN { print "fdhmm-model", 1; print "states", 16
        for (k = 1; k <= 16; k++) even = even "\t0.0625"
        print "start" even; for (k = 1; k <= 16; k++) print "trans", k even; print "end" }' >m
    awk 'BEGIN { for (row = 0; row < 4; row++) for (k = 1; k <= 16; k++)
        printf "%s%s", row ? (k > 4 * row ? 0 : -1) : "logb:" k, k < 16 ? "\t" : "\n" }' >in
    for isa in $(instruction_sets); do
        for options in "" --lag=0 --posterior; do
            FDHMM_ISA=$isa hmm-decode -m m ${options:+"$options"} in >got
            same got "seq state" "1 5" "1 9" "1 13"
        done
    done
}

@test "units and offsets change no state" {
    two_curves >m
    hmm-sim -m m -n 3000 --noise 0.7 >in
    hmm-decode -m m in >wanted
    for change in '* 1e-100' '* 1e100' '+ 1e6'; do
        program="{ for (i = 3; i <= NF; i++) \$i = sprintf(\"%.17g\", \$i $change) } 1"
        awk -v OFS='\t' "/^mean/ $program" m >changed.model
        awk -v OFS='\t' "NR > 1 $program" in | hmm-decode -m changed.model | cmp - wanted
    done
}

@test "a path that looks hopeless for a while can still win" {
    one_way_chain >m
    table "logb:1 logb:2" "0 0" "-800 0" "0 -500" "0 -500" | hmm-decode -m m >got
    same got "seq state" "1 1" "1 1" "1 1" "1 1"
}

@test "paths that never meet are decided by the last row" {
    model "states 2" "start 0.5 0.5" "trans 1 1 0" "trans 2 0 1" >m
    awk 'BEGIN { print "id\tlogb:1\tlogb:2"
        for (i = 1; i <= 300000; i++) print "r" i "\t0\t" (i < 300000 ? -1 : 300000) }' |
        hmm-decode -m m | awk 'NR > 1 && $0 != "1\tr" NR - 1 "\t2" { exit 1 }
            END { if (NR != 300001) exit 1 }'
}

@test "an impossible row is named" {
    one_way_chain >m
    table "logb:1 logb:2" "0 0" "-Inf 0" "0 -Inf" "0 0" >in
    for options in "" --lag=1 --posterior; do
        fails_with 1 'in:4: .*impossible' hmm-decode -m m ${options:+"$options"} in
    done
}

@test "--labels holds rows, and states are printed by name" {
    sticky_chain "names calm wild" >m
    table "kind logb:1 logb:2" "NA 0 -9" "wild 0 -9" "NA 0 -9" >in
    hmm-decode -m m --labels kind in >got
    same got "seq kind state" "1 NA calm" "1 wild wild" "1 NA calm"
    hmm-decode -m m in >got
    same got "seq kind state" "1 NA calm" "1 wild calm" "1 NA calm"
}

@test "--segments writes each stay, and a sequence ends one" {
    sticky_chain >m
    table "seq day logb:1 logb:2" "a mon 0 -9" "a tue 0 -9" "a wed -9 0" "b thu -9 0" >in
    for options in "" --lag=1 --posterior; do
        hmm-decode -m m --segments ${options:+"$options"} in >got
        same got "seq day state start end length" "a mon 1 1 2 2" "a wed 2 3 3 1" "b thu 2 1 1 1"
    done
}

@test "live rows are written once the paths agree" {
    sticky_chain >m
    go_live hmm-decode -m m
    send "logb:1 logb:2" "0 -9" "0 0"
    await_lines 2
    send "0 0" "-9 0" "-9 0"
    await_lines 5
    hang_up
    await_lines 6
}

@test "memory is flat where paths meet, and with --lag where they do not" {
    need_native
    two_curves >m
    hmm-sim -m m -n 1500000 -b | within_flat_memory hmm-decode -m m -b >/dev/null
    sed 's/0.9.0.1$/1 0/; s/0.2.0.8$/0 1/' m | tr ' ' '\t' >apart
    hmm-sim -m m -n 1500000 -b | within_flat_memory hmm-decode -m apart --lag 5 -b >/dev/null
}

@test "--examples lists the rows nearest each state's mean, whole ones before those with gaps" {
    two_curves >m
    table 'id x:0 x:0.5 x:1' 'a 0 1.3 0' 'b 0 1.1 0' 'gap 0 1 NA' 'c 0 1.2 0' 'd 0 1.4 0' \
        'e 0 1.05 0' 'f 1 0.2 1' 'none NA NA NA' 'part 1 NA 1' >in.tsv
    hmm-decode -m m --examples 2 in.tsv >got
    same got 'seq id state row' '1 e 1 6' '1 b 1 2' '1 f 2 7' '1 part 2 9'
    hmm-decode -m m --examples 9 in.tsv | cut -f 2 >got
    same got id e b c a d gap f part
    fails_with 2 'examples' hmm-decode -m m --examples 2 --segments in.tsv
}
