load helpers
load chains

# hide SEED: a stretch of a quarter of each curve, after two labels, becomes NA.
hide() {
    awk -F '\t' -v state="$1" 'NR == 1 { print; next } {
        state = (state * 16807) % 2147483647
        hidden = int((NF - 2) / 4)
        first = 3 + state % (NF - 1 - hidden)
        for (i = 1; i <= NF; i++)
            printf "%s%s", (i >= first && i < first + hidden ? "NA" : $i), (i < NF ? "\t" : "\n") }'
}

# squared_error TRUTH GUESS: over the curves, which come last, where both have a value.
squared_error() {
    paste "$1" "$2" | awk -F '\t' -v own="$(head -n 1 "$1" | wc -w)" 'NR > 1 {
        for (i = 3; i <= own; i++)
            if ($i != "NA" && $(NF - own + i) != "NA") sum += ($i - $(NF - own + i)) ^ 2 }
        END { print sum }'
}

# covers LEVEL TRUTH BANDS COLUMN: within a point, for one column of three.
covers() {
    [ -s "$3" ]
    paste "$2" "$3" | awk -v level="$1" -v j="$4" 'NR > 1 {
            below += $(2 + j) < $(NF - 6 + j); above += $(2 + j) > $(NF - 3 + j) }
        END { outside = (1 - level) / 2; print below / NR, above / NR
              exit (below / NR - outside) ^ 2 > 1e-4 || (above / NR - outside) ^ 2 > 1e-4 }'
}

@test "--ahead carries each sequence's last state forward" {
    two_curves >m
    table "seq kind x:0 x:0.5 x:1" "a 2 0 0 0" "a 1 0 0 0" "b 2 0 0 0" |
        hmm-predict -m m --labels kind --ahead 2 >got
    same got "seq ahead p:1 p:2 x:0 x:0.5 x:1" "a 1 0.9 0.1 0.1 0.9 0.1" \
        "a 2 0.83 0.17 0.17 0.83 0.17" "b 1 0.2 0.8 0.8 0.2 0.8" "b 2 0.34 0.66 0.66 0.34 0.66"
}

@test "--rolling is --ahead 1 from the rows before" {
    fitted student >m
    hmm-sim -m m -n 70 >in
    hmm-predict -m m --rolling --level 0.8 in | sed -n '1p;$p' | cut -f 3- >got
    sed '$d' in | hmm-predict -m m --level 0.8 | cut -f 3- >wanted
    close_to 1e-9 got wanted
}

@test "contexts pick the matrix, and without them the rows ahead get the pooled one" {
    context_chain >m
    table "day logb:1 logb:2" "stay 0 0" "swap 0 0" "stay 0 0" "new 0 -Inf" >in
    hmm-predict -m m --rolling in >got
    same got "seq day p:1 p:2" "1 stay 1 0" "1 swap 0 1" "1 stay 0 1" "1 new 0.5 0.5"
    hmm-predict -m m --ahead 3 --contexts swap,stay in >got
    same got "seq ahead day p:1 p:2" "1 1 swap 0 1" "1 2 stay 0 1" "1 3 swap 1 0"
    fails_with 0 'pooled' hmm-predict -m m in -o got
    same got "seq ahead p:1 p:2" "1 1 0.5 0.5"
}

@test "--fill keeps what was observed and uses the rows on both sides" {
    two_curves >m
    table "kind x:0 x:0.5 x:1" "1 5 6 7" "NA NA NA NA" "2 0.1 NA 0.3" >in
    hmm-predict -m m --fill --labels kind in >got
    same got "seq kind x:0 x:0.5 x:1" "1 1 5 6 7" \
        "1 NA 0.470588235294118 0.529411764705882 0.470588235294118" "1 2 0.1 0 0.3"
    hmm-predict -m m --fill --lag 0 --labels kind in | sed -n 3p >got
    same got "1 NA 0.1 0.9 0.1"
}

@test "one Gaussian state has the textbook band" {
    table "a b" "1 20" "3 20" "1 10" "3 10" >in
    hmm-bw -q -e gauss --cov diag -k 1 -c a,b in >m
    hmm-predict -m m --level 0.95 in >got
    table "seq ahead p:1 a b a_lower b_lower a_upper b_upper" \
        "1 1 1 2 15 0.040036 5.20018 3.959964 24.79982" >wanted
    close_to 1e-4 got wanted
}

@test "bands cover as often as their level says" {
    for emission in gauss student; do
        fitted $emission >m
        hmm-sim -m m -n 10000 >in
        hmm-predict -m m --rolling --level 0.9 in >bands
        covers 0.9 in bands 1
        awk -v OFS='\t' 'NR > 1 { $4 = "NA" } 1' in | hmm-predict -m m --fill --level 0.8 >bands
        covers 0.8 in bands 2
    done
}

@test "bands follow skewed margins" {
    two_curves >truth.model
    hmm-sim -m truth.model -n 600 --noise 0.5 | awk -v OFS='\t' '
        NR == 1 { print "truth", "a", "b", "c"; next }
        { print $2, 1e-9 * exp($3 + sin(NR)), $4 + cos(3 * NR), exp($5) }' |
        hmm-bw -q -k 2 --labels truth --margins a=gamma,b=gaussian,c=exp >m
    hmm-sim -m m -n 10000 >in
    hmm-predict -m m --rolling --level 0.9 in >bands
    covers 0.9 in bands 1
    covers 0.9 in bands 3
    awk -v OFS='\t' 'NR > 1 { $3 = "NA" } 1' in | hmm-predict -m m --fill --level 0.8 >bands
    covers 0.8 in bands 1
}

# fill_error FILE [FITTED]: the squared errors of --fill and of lines, with a quarter hidden.
fill_error() {
    hide 12345 <"$1" >hidden
    hmm-bw -q -e student -k 2 "${2:-$1}" >m
    hmm-predict -m m --fill hidden >filled
    awk -F '\t' 'NR == 1 { print; next } {
        printf "%s\t%s", $1, $2
        for (i = seen = 3; i <= NF; i++) {
            while (seen <= NF && (seen < i || $seen == "NA")) seen++
            if (i == 3) value = $seen
            else if (seen <= NF) value += ($seen - value) / (seen - i + 1)
            printf "\t%s", value }
        print "" }' hidden >lines
    echo "$(squared_error "$1" filled) $(squared_error "$1" lines)" >errors
    cat errors
}

@test "--fill has under 0.08 of the error of straight lines on bike days" {
    need_data
    fill_error "$FDHMM_DATA/bike.tsv"
    awk '{ exit !($1 > 0 && $1 < 0.08 * $2) }' errors
}

# pooled_fill WHOLE HIDDEN: conditions on one Gaussian, learnt from the rows without gaps.
pooled_fill() {
    awk -F '\t' -v OFS='\t' '
        # Gauss-Jordan on rows 1..n of a, whose columns run to `last`; inverts the square part.
        function invert(a, n, last,    i, j, k, f) {
            for (k = 1; k <= n; k++) {
                f = a[k, k]; a[k, k] = 1
                for (j = 1; j <= last; j++) a[k, j] /= f
                for (i = 1; i <= n; i++) if (i != k) {
                    f = a[i, k]; a[i, k] = 0
                    for (j = 1; j <= last; j++) a[i, j] -= f * a[k, j] } } }
        NR == FNR { if (NR == 1 || /\tNA/) next
            rows++; width = NF - 2
            for (i = 1; i <= width; i++) {
                sum[i] += $(i + 2)
                for (j = 1; j <= i; j++) p[i, j] += $(i + 2) * $(j + 2) }
            next }
        FNR == 1 {
            for (i = 1; i <= width; i++)
                for (j = 1; j <= i; j++) p[j, i] = p[i, j] -= sum[i] * sum[j] / rows
            invert(p, width, width); print; next }
        {   n = 0
            for (i = 1; i <= width; i++) if ($(i + 2) == "NA") gap[++n] = i
            for (i = 1; i <= n; i++) {
                for (j = 1; j <= n; j++) m[i, j] = p[gap[i], gap[j]]
                m[i, n + 1] = 0
                for (j = 1; j <= width; j++)
                    if ($(j + 2) != "NA") m[i, n + 1] += p[gap[i], j] * ($(j + 2) - sum[j] / rows) }
            invert(m, n, n + 1)
            for (i = 1; i <= n; i++) $(gap[i] + 2) = sum[gap[i]] / rows - m[i, n + 1]
            print }' "$1" "$2"
}

@test "--fill beats one pooled Gaussian on bike days" {
    need_data
    fill_error "$FDHMM_DATA/bike.tsv"
    pooled_fill "$FDHMM_DATA/bike.tsv" hidden >pooled
    squared_error "$FDHMM_DATA/bike.tsv" pooled | paste errors - |
        awk '{ print; exit !($1 > 0 && $1 < $3 && $3 < 0.1 * $2) }'
}

@test "--fill has under 0.07 of the error of straight lines on heartbeats" {
    need_data
    fill_error "$FDHMM_DATA/ecg106.tsv"
    awk '{ exit !($1 > 0 && $1 < 0.07 * $2) }' errors
}

@test "--fill has under 0.09 of the error of straight lines after a fit to the gappy heartbeats" {
    need_data
    need_native
    fill_error "$FDHMM_DATA/ecg106.tsv" hidden
    awk '{ exit !($1 > 0 && $1 < 0.09 * $2) }' errors
}

@test "--by weekday improves rolling forecasts of bike days that the fit has not seen" {
    need_data
    awk -F '\t' -v OFS='\t' '{ $2 = NR == 1 ? "weekday" : "d" NR % 7
        if (NR == 1 || int(NR / 28) % 2 == 0) print >"fitted"
        if (NR == 1 || int(NR / 28) % 2 == 1) print >"unseen" }' "$FDHMM_DATA/bike.tsv"
    for by in "" --by=weekday; do
        hmm-bw -q -e student -k 2 ${by:+"$by"} fitted >m
        hmm-predict -m m --rolling unseen >forecast
        squared_error unseen forecast
    done >errors
    cat errors
    awk 'NR == 1 { pooled = $1 } END { exit !($1 > 0 && $1 < pooled) }' errors
}

@test "a live row is answered at once" {
    two_curves >m
    go_live hmm-predict -m m --fill --lag 0
    send "x:0 x:0.5 x:1" "0 NA 0.5"
    await_lines 2
    hang_up
}

@test "what a model cannot give is refused" {
    two_curves >m
    hmm-sim -m m >in
    fails_with 2 'needs a model with a spread' hmm-predict -m m --level 0.9 in
    fails_with 2 'between 0 and 1' hmm-predict -m m --level 90 in
    fails_with 2 'rolling.*fill' hmm-predict -m m --rolling --fill in
    sticky_chain >m
    fails_with 1 'only a chain' hmm-predict -m m --fill in
}
