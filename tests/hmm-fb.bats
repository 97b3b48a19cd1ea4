load helpers
load chains

@test "every answer, and when it comes, agrees with the enumeration of all paths" {
    for isa in $(instruction_sets); do FDHMM_ISA=$isa paths; done
}

@test "the posterior of the small reference is hmmhdd's" {
    matches_reference hmm-fb "$FIXTURES/small/curves.tsv" "$FIXTURES/small" posterior
}

@test "the posterior of simulatedFD is hmmhdd's" {
    need_data
    matches_reference hmm-fb "$FDHMM_DATA/simulatedFD.tsv" "$REFERENCE/simulatedFD" posterior
}

@test "extreme emissions with a zero transition give the log-space answer" {
    one_way_chain >m
    table "logb:1 logb:2" "0 0" "-800 0" "0 -500" "0 -500" >in
    hmm-fb -m m --loglik in >got
    same got "seq loglik" "1 -800.3160815469735"
    hmm-fb -m m --filter in >got
    same got "seq p:1 p:2" "1 1 0" "1 0 1" "1 0 1" "1 1 0"
    hmm-fb -m m in >got
    same got "seq p:1 p:2" "1 1 0" "1 1 0" "1 1 0" "1 1 0"
}

@test "an impossible row is named" {
    one_way_chain >m
    table "logb:1 logb:2" "0 0" "-Inf 0" "0 -Inf" "0 0" >in
    for options in "" --filter --lag=2 --loglik --score --sample=2; do
        fails_with 1 'in:4: .*impossible' hmm-fb -m m ${options:+"$options"} in
    done
}

@test "a missing row only moves the chain, and --labels holds a row" {
    two_curves >m
    table "kind x:0 x:0.5 x:1" "2 NA NA NA" "NA NA NA NA" >in
    hmm-fb -m m --filter --score in >got
    same got "seq kind p:1 p:2 logp" "1 2 0.5 0.5 0" "1 NA 0.55 0.45 0"
    hmm-fb -m m --labels kind in >got
    same got "seq kind p:1 p:2" "1 2 0 1" "1 NA 0.2 0.8"
}

@test "a long lag smooths, whether or not it outlasts the sequence" {
    two_curves >m
    hmm-sim -m m -n 5000 --seq-length 2000 --noise 0.7 >in
    hmm-fb -m m in >wanted
    for lag in 150 1000000000000; do
        hmm-fb -m m --lag $lag in >got
        close_to 1e-12 got wanted
    done
}

@test "more input never changes what --filter wrote" {
    two_curves >m
    hmm-sim -m m -n 20000 --noise 0.7 >in
    hmm-fb -m m --filter --score in | sed -n 1,778p >wanted
    head -n 778 in | hmm-fb -m m --filter --score | cmp - wanted
}

@test "logp sums to each sequence's loglik, and those to the fit's" {
    two_curves >truth.model
    hmm-sim -m truth.model -n 500 --seq-length 100 --noise 0.5 >in
    hmm-bw -q -k 2 -e student in >m
    hmm-fb -m m --loglik in >wanted
    hmm-fb -m m --score in | awk 'NR > 1 { sum[$1] += $(NF - 1) }
        END { print "seq\tloglik"; for (s = 1; s <= 5; s++) printf "%d\t%.17g\n", s, sum[s] }' >got
    close_to 1e-12 got wanted
    awk 'NR > 1 { sum += $2 } END { printf "loglik\t%.17g\n", sum }' wanted >got
    grep '^loglik' m >wanted
    close_to 1e-10 got wanted
}

@test "tail is uniform on data from the model, though states overlap and points are missing" {
    for emission in gauss student; do
        fitted $emission >m
        # The bound is the Kolmogorov-Smirnov test's at the 0.1% level.
        hmm-sim -m m -n 20000 | awk -v OFS='\t' 'NR % 5 == 0 { $4 = "NA" } 1' |
            hmm-fb -m m --filter --score | awk 'NR > 1 { count[int($NF * 100)]++ }
            END { for (i = 0; i < 100; i++) {
                      below += count[i] / 20000
                      if ((below - (i + 1) / 100) ^ 2 > 1.95 ^ 2 / 20000) exit 1 } }'
    done
}

@test "tail notices a spike at one point of a heartbeat" {
    need_data
    hmm-bw -q -e student -k 2 "$FDHMM_DATA/ecg106.tsv" >m
    hmm-sim -m m -n 40 | awk -v OFS='\t' '1; NR > 1 { $100 += 2; print }' |
        hmm-fb -m m --filter --score >out
    awk 'NR > 1 { sum[NR % 2] += $NF } END { exit !(sum[0] / 40 > 0.3 && sum[1] / 40 < 0.03) }' out
}

@test "--sample names its paths and follows the seed" {
    one_way_chain "names well ill" >m
    table "logb:1 logb:2" "0 0" "-Inf 0" "0 0" | hmm-fb -m m --sample 2 >got
    same got "seq sample_1 sample_2" "1 well well" "1 ill ill" "1 ill ill"
    two_curves >m
    hmm-sim -m m --noise 1 >in
    hmm-fb -m m --sample 3 in >first
    hmm-fb -m m --sample 3 in | cmp - first
    hmm-fb -m m --sample 3 --seed 2 in >other
    run ! cmp -s first other
}

@test "a live pipeline answers each curve at once, in text and in binary" {
    two_curves >m
    pipeline() { fd-dist -m m "$@" | hmm-fb -m m --filter "$@" | fd-grid; }
    for encoding in -q -b; do
        rm -f live.in
        go_live pipeline $encoding
        send "x:0 x:0.5 x:1" "0 1 0.5"
        await_lines 2
        send "1 0 0.5"
        await_lines 3
        hang_up
    done
}

@test "a finished sequence is written though the input pauses deep in the next" {
    one_way_chain >m # it never forgets, so no row of the second can be answered
    awk -v OFS='\t' 'BEGIN { print "seq", "logb:1", "logb:2"
        for (i = 0; i < 400000; i++) print i < 100 ? "a" : "b", -1, -2 }' >in
    go_live hmm-fb -m m
    cat in >&8
    await_lines 101
    hang_up
}

@test "a long sequence is answered in parts, except where the chain does not forget" {
    model "states 2" "start 1 0" "trans 1 0.9 0.1" "trans 2 0.2 0.8" "by day" "by-values swap" \
        "by-trans 1 0 1" "by-trans 2 1 0" >m
    # Swaps carry the state unchanged past the first place where a part could end.
    awk -v OFS='\t' 'BEGIN { print "seq", "row", "day", "logb:1", "logb:2"
        for (i = 0; i < 200000; i++) {
            blind = i > 59000 && i < 64000
            print i < 199990 ? "a" : "b", i, blind || i % 7 == 3 ? "swap" : "other", 0,
                blind ? 0 : sin(i * i) } }' >in
    hmm-fb -m m --score --lag 200000 in >wanted
    hmm-fb -m m --score in >got
    close_to 1e-10 got wanted
    fd-grid -b in | hmm-fb -m m --score -j 1 --memory 16K | cmp - got
    go_live hmm-fb -m m --score
    head -n 150000 in >&8
    for ((tries = 0; tries < 1500 && $(wc -l <live.out) < 100000; tries++)); do sleep 0.02; done
    (($(wc -l <live.out) >= 100000))
    tail -n +150001 in >&8
    hang_up
    cmp live.out got
}

@test "a chain that is slow to forget gives the same bytes on any number of threads" {
    model "states 2" "start 0.5 0.5" "trans 1 0.999 0.001" "trans 2 0.001 0.999" >m
    awk -v OFS='\t' 'BEGIN { print "logb:1", "logb:2"
        for (i = 0; i < 60000; i++) print 0, sin(i * i) / 100 }' | fd-grid -b >in
    hmm-fb -m m -b -j 1 in >wanted
    for threads in 2 3 4; do hmm-fb -m m -b -j $threads in | cmp - wanted; done
}

@test "log emissions for more states than the model has are refused" {
    table "logb:1 logb:2 logb:3" "-1 -2 -3" >in
    sticky_chain >m
    fails_with 1 'the model takes 2, but .* 3 logb: columns' hmm-fb -m m in
    two_curves >m
    fails_with 1 'the model takes 2, but .* 3 logb: columns' hmm-decode -m m in
}

@test "memory is flat with --filter, --lag and --loglik, and where the chain forgets" {
    need_native
    two_curves >m
    for option in --filter --lag=20 --loglik --score; do
        hmm-sim -m m -n 1000000 -b | within_flat_memory hmm-fb -m m $option -b >/dev/null
    done
}

@test "options that contradict each other are misuse" {
    fails_with 2 'filter.*lag' hmm-fb -m m --filter --lag 1
    fails_with 2 'score.*loglik' hmm-fb -m m --score --loglik
    fails_with 2 'lag.*sample' hmm-fb -m m --lag 3 --sample 1
    fails_with 2 'sample.*memory' hmm-fb -m m --sample 1 --memory 1G
}
