# Curves from formulas, for the tests of fd-dist, fd-pca, fd-smooth and hmm-plot.

load chains

# curves ROWS POINTS FORMULA: an awk formula in the row r, from 1, and the position t in [0, 1].
# It may use pi, the point j from 0, and noise(), which is seeded, with mean 0 and variance 1.
curves() {
    awk -v rows="$1" -v points="$2" '
        function noise() {
            state = (state * 16807) % 2147483647
            return (state / 2147483647 - 0.5) * sqrt(12)
        }
        BEGIN {
            pi = atan2(0, -1)
            state = 20270104
            printf "seq"
            for (j = 0; j < points; j++) printf "\tx:%.12g", j / (points - 1)
            for (r = 1; r <= rows; r++) {
                printf "\n1"
                for (j = 0; j < points; j++) {
                    t = j / (points - 1)
                    value = ('"$3"')
                    if (value "" == "NA") printf "\tNA"; else printf "\t%.17g", value
                }
            }
            print ""
        }'
}

# rms_below LIMIT FILE FILE: two tables of curves differ by less, in root mean square.
rms_below() {
    paste "$2" "$3" | awk -F '\t' -v limit="$1" '
        /NA/ { missing = 1 }
        NR > 1 { for (i = 2; i <= NF / 2; i++) { sum += ($i - $(i + NF / 2)) ^ 2; count++ } }
        END { print "rms " sqrt(sum / count); exit missing || !(sqrt(sum / count) < limit) }'
}

# answers_at_once FILE command ...: the file's rows come out while the input is still open.
answers_at_once() {
    local file=$1
    shift
    go_live "$@"
    cat "$file" >&8
    await_lines "$(wc -l <"$file")"
    hang_up
    mv live.out answer
}
