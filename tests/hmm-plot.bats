load helpers
load curves

# ripples STATES COMPONENTS POINTS: state k's mean is k, with a ripple.
ripples() {
    awk -v states="$1" -v components="$2" -v points="$3" 'BEGIN {
        printf "fdhmm-model\t1\nemission\tinverse\nstates\t%d\ncolumns", states
        for (c = 1; c <= components; c++) for (j = 0; j < points; j++) printf "\tlead%d:%d", c, j
        printf "\nstart"
        for (k = 1; k <= states; k++) printf "\t%.9f", 1 / states
        for (i = 1; i <= states; i++) {
            printf "\ntrans\t%d", i
            for (k = 1; k <= states; k++) printf "\t%.9f", 0.9 * (i == k) + 0.1 / states
        }
        for (k = 1; k <= states; k++) {
            printf "\nmean\t%d", k
            for (j = 0; j < components * points; j++) printf "\t%.3f", k + sin(j) / 3
        }
        print "\nend"
    }'
}

is_picture() {
    [[ $(tail -n 1 "$1") == '</svg>' && $(wc -c <"$1") -lt 1000000 ]] || return
    if grep -Eq "[-' ML>](nan|inf)" "$1"; then return 1; fi
    if command -v xmllint >/dev/null; then xmllint --noout "$1"; fi
}

@test "the picture has each component, the decoded path, the matrix and round ticks" {
    ripples 2 2 2 >m
    table 'lead1:0 lead1:1 lead2:0 lead2:1' '1 1.3 1.3 1' '1 1.3 1.3 1' '1 NA 1.3 1' '2 2.3 2.3 2' >in.tsv
    hmm-plot -m m in.tsv >got
    is_picture got
    for text in '>lead1<' '>lead2<' '4 rows' 'Decoded states' '(75%)' '(25%)' '>0.95<' '>1.4<'; do
        grep -qF "$text" got
    done
    fd-grid -b in.tsv | hmm-plot -m m -j 1 | cmp - got
}

@test "data is optional" {
    ripples 3 1 5 >m
    hmm-plot -m m </dev/null >got
    is_picture got
    grep -q 'Stationary shares' got
    true | hmm-plot -m m | cmp - got
    echo unread | hmm-plot -m m --no-data | cmp - got
    hmm-plot -m - <m | cmp - got
}

@test "it stays under 1 MB, and says what it leaves out" {
    for shape in '1 1 2 1' '2 1 3 200000' '12 8 100 3000' '24 12 60 3000' '70 20 9 3000'; do
        read -r states components points rows <<<"$shape"
        ripples "$states" "$components" "$points" >m
        hmm-sim -m m -n "$rows" --noise 0.1 -b | hmm-plot -m m >got
        is_picture got
        grep -q ", $rows row" got
    done
    grep -q 'first 24 states are shown. 12 of 20 components' got
}

@test "vector models give a scatter" {
    curves 80 2 '3 + (r % 20 < 10) * 2 + noise() / 3' | sed '1s/.*/seq,a,b/' | tr , '\t' >in.tsv
    for options in '-e inverse -c a,b' '-e student -c a,b' '--margins a=gamma,b=gaussian' '-e gauss -c b'; do
        # shellcheck disable=SC2086 # several words
        hmm-bw -q -k 2 $options in.tsv >m
        hmm-plot -m m in.tsv >got
        is_picture got
        grep -q '>b<.* against ' got
        [ "$(grep -o 'h\.1' got | wc -l)" -eq 80 ]
    done
}

@test "extreme units and flat curves still give axes" {
    for formula in '1e-100 * (r % 2 + t)' '1e100 * (r % 2 + t)' '1e12 + r % 2 * t' 'r % 2'; do
        curves 20 4 "$formula + 0 * noise()" >in.tsv
        hmm-init -q -e inverse -k 2 in.tsv >m
        hmm-plot -m m in.tsv >got
        is_picture got
    done
}

@test "labels stay text, whatever their bytes, in a bare chain with contexts" {
    table 'fdhmm-model 1' 'states 3' $'names <b>&\' \377\001 caf\303\251' 'start 1 0 0' \
        'trans 1 0 1 0' 'trans 2 0 0 1' 'trans 3 1 0 0' 'by day' $'by-values ]]>\357\277\276' \
        'by-trans 1 0 1 0' 'by-trans 2 0 0 1' 'by-trans 3 1 0 0' end >m
    table 'day logb:1 logb:2 logb:3' 'x 0 0 0' $']]>\357\277\276 0 0 0' | hmm-plot -m m --title '"<script>' >got
    is_picture got
    for text in '&lt;b&gt;&amp;&apos;' '\xff\x01' café ']]&gt;\xef' '&quot;&lt;script&gt;'; do
        grep -qF "$text" got
    done
}

@test "bad data leaves no picture" {
    ripples 2 1 2 >m
    table 'lead1:0 lead1:1' '1 2' '1 abc' >in.tsv
    fails_with 1 'in.tsv:3' hmm-plot -m m -o got in.tsv
    [ ! -e got ]
    fails_with 2 'model' hmm-plot in.tsv
}

@test "the timeline is labelled with the first label that names each row" {
    ripples 2 1 2 >m
    awk 'BEGIN {
        print "kind\tday\tlead1:0\tlead1:1"
        for (i = 0; i < 2000; i++) print "work\t<d" i ">\t1\t" 1 + i % 2
    }' | hmm-plot -m m >got
    is_picture got
    grep -qF '>&lt;d0&gt;<' got
    [ "$(grep -c '>&lt;d[0-9]*&gt;<' got)" -ge 5 ]
    run -1 grep -F '>work<' got
}

@test "a forecast is drawn with its band over the last rows that happened" {
    awk 'BEGIN { print "day\tx:0\tx:1"; for (i = 1; i <= 20; i++) print "d" i "\t" i "\tNA" }' >data
    awk 'BEGIN {
        print "day\tp:1\tx:0\tx:1\tx_lower:0\tx_lower:1\tx_upper:0\tx_upper:1"
        for (i = 1; i <= 25; i++) print "d" i "\t1\t" i "\t" i "\t0\t0\t30\t30"
    }' >forecasts
    hmm-plot --against data --title 'a<b' forecasts >got
    is_picture got
    for text in 'last 14 of 20 rows' '>d7<' '>d20<' 'a&lt;b'; do
        grep -qF "$text" got
    done
    run -1 grep -E '>d(6|21)<' got
    [ "$(grep "fill-opacity='0.2'" got | tr -cd L | wc -c)" -eq 55 ]
    fails_with 2 against hmm-plot --against data -m data forecasts
}
