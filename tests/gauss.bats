#!/usr/bin/env bats
# The gauss and student emissions.

load helpers
load models

# vectors EMISSION [LINE]: three states of a model as a person would write it.
vectors() {
    tr ' ' '\t' <<END
fdhmm-model 1
emission $1
states 3
columns a b
start 0.5 0.3 0.2
trans 1 0.9 0.05 0.05
trans 2 0.1 0.8 0.1
trans 3 0.1 0.1 0.8
mean 1 0 0
mean 2 4 1
mean 3 0 6
cov 1 1 0.6 0.6 1
cov 2 2 -0.5 -0.5 0.5
cov 3 0.3 0 0 3${2:+
$2}
end
END
}

# curves ROWS POINTS [SHARE MISSING]: two shapes at wandering levels, with smooth and white noise.
curves() {
    awk -v rows="$1" -v points="$2" -v share="${3:-0}" '
        function noise() { seed = seed * 16807 % 2147483647; return seed / 2147483647 - 0.5 }
        BEGIN {
            seed = 77
            printf "truth"
            for (j = 0; j < points; j++) printf "\tx:%d", j
            for (row = 0; row < rows; row++) {
                kind = row % 7 < 5; level = 0.9 * level + 3 * noise(); drift = 0
                printf "\n%d", kind
                for (j = 0; j < points; j++) {
                    drift += 0.3 * noise()
                    value = level + sin((2 + kind) * 3 * j / points) * 2 + drift + 0.2 * noise()
                    printf "\t%s", noise() + 0.5 < share ? "NA" : sprintf("%.4f", value)
                }
            }
            print ""
        }'
}

# error MODEL DATA [hmm-eval option ...]
error() {
    hmm-decode -m "$1" "$2" | hmm-eval "${@:3}" | key error -
}

# never_falls TRACE [ROUNDING]
never_falls() {
    awk -v rounding="${2:-1e-7}" 'NR > 2 && $NF < last - rounding { print "fell at " $0; exit 1 }
        { last = $NF } END { if (NR < 3) exit 1 }' "$1"
}

@test "densities, gaps, forecasts, draws and updates agree with the textbook" {
    for isa in $(instruction_sets); do
        FDHMM_ISA=$isa gauss
    done
}

@test "a model written by hand has the density that it says" {
    vectors gauss >model
    printf 'a\tb\n1\t2\n1\tNA\n' | fd-dist -m model | cut -f 2,5 >got
    awk 'BEGIN { OFS = "\t"; OFMT = "%.15g"; d = (1 - 2 * 0.6 * 2 + 4) / 0.64; l = log(8 * atan2(1, 1))
        print "dist:1", "logb:1"; print sqrt(d), -l - log(0.8) - d / 2; print 1, -(l + 1) / 2 }' >wanted
    close_to 1e-12 got wanted
}

@test "without the prior the likelihood never falls, in any structure, with gaps, narrow or wide" {
    curves 150 6 0.15 >narrow
    curves 150 40 0.05 >wide
    for data in narrow wide; do
        for emission in gauss student; do
            for cov in spherical diag tied full rank:2; do
                hmm-bw -q -k 3 -e $emission --cov $cov --restarts 1 --tol 0 --max-iter 15 --no-prior \
                    --no-prior --trace trace $data >model
                never_falls trace
                [ "$(key covariance model)" = $cov ]
            done
        done
    done
}

@test "starts race on guessed gaps, but the model is fitted to the rows as they are" {
    for shape in '300 40 0.1' '200 40 0.7' '60 520 0.01'; do
        read -ra size <<<"$shape"
        curves "${size[@]}" >gappy
        hmm-bw -q -k 2 -e student --restarts 3 --max-iter 30 gappy >model
        holds 'error < 0.02' "error=$(error model gappy --truth truth)"
        holds '(a - b) ^ 2 < 1e-10' "a=$(key loglik model)" \
            "b=$(hmm-fb -m model --loglik gappy | awk 'END { print $2 }')"
        hmm-fb -m model --score gappy >plain
        sed $'/^noise/i\\\nusual-gaps\t2' model >older
        grep -q usual-gaps older
        hmm-fb -m older --score gappy | cmp - plain
    done
}

@test "shape is found under a wandering level, in any units" {
    curves 200 40 0.01 >data
    hmm-bw -q -k 2 -e student data >model
    holds 'error == 0' error="$(error model data)"
    for power in 100 -100; do
        sed -E "2,\$s/(\.[0-9]+)/\1e$power/g" data >scaled
        hmm-bw -q -k 2 -e student scaled >other
        holds 'error == 0' error="$(error other scaled)"
        holds '(b + n * p * log(10) - a) ^ 2 < 0.01' a="$(key loglik model)" p=$power \
            b="$(key loglik other)" n="$(grep -o '\.[0-9]*' data | wc -l | tr -d ' ')"
    done
}

@test "a small class keeps its state, though a state for noisy rows is likelier" {
    curves 560 40 | awk -v OFS='\t' '
        function noise() { seed = seed * 16807 % 2147483647; return seed / 2147483647 - 0.5 }
        NR == 1 { seed = 5 }
        NR > 1 && $1 == 0 && ++rare % 3 { next }
        NR > 1 && $1 == 1 && NR % 100 < 25 {
            a = 2 * noise(); b = 2 * noise()
            for (j = 2; j <= NF; j++) $j += a * sin(j) + b * cos(j / 2)
        } 1' >data
    hmm-bw -q -k 2 -e student data >model
    holds 'error == 0' error="$(error model data)"
    hmm-bw -q -k 2 -e student --cov rank:3 data >likeliest
    holds 'error > 0.1 && a > b' error="$(error likeliest data)" a="$(key loglik likeliest)" \
        b="$(key loglik model)"
}

@test "separation is what joining the states would lose, and nothing where they overlap" {
    # 100 rows at 0 and 300 at the distance, each even over 100 values: the variance is 833.25.
    for distance in 0 1000; do
        awk -v far=$distance 'BEGIN { print "x"
            for (i = 0; i < 400; i++) print (i >= 100) * far + i * 37 % 100 }' >data
        hmm-bw -v -k 2 -e gauss -c x --restarts 1 data 2>&1 >/dev/null |
            sed -n 's/.*, separation //p' >$distance
    done
    [ ! -s 0 ]
    holds '((200 * log(1 + 3 / 16 * 1e6 / 833.25) - 100 * log(4) - 300 * log(4 / 3)) / 10 - x) ^ 2 < 0.01' \
        x="$(cat 1000)"
}

# same_mean ROWS POINTS CODE: for each row, CODE sets kind, and the size, level and lag-one
# correlation of its points.
same_mean() {
    awk -v rows="$1" -v points="$2" '
        function noise() { seed = seed * 16807 % 2147483647; return seed / 2147483647 - 0.5 }
        function normal() { return 2 * (noise() + noise() + noise()) }
        BEGIN {
            seed = 77; size = 1
            printf "truth"
            for (j = 0; j < points; j++) printf "\tx:%d", j
            for (row = 0; row < rows; row++) {
                '"$3"'
                printf "\n%d", kind; x = normal()
                for (j = 0; j < points; j++) {
                    x = link * x + sqrt(1 - link * link) * normal()
                    printf "\t%.4f", level + size * x
                }
            }
            print ""
        }'
}

@test "a rare, quiet state is found at the mean of another" {
    same_mean 1500 4 'kind = row % 500 < 10 ? 2 : int(row / 25) % 2
        level = 2 * (kind == 1); size = kind == 2 ? 0.2 : 1' >data
    hmm-bw -q -k 3 -e gauss data >model
    holds 'error < 0.01' error="$(error model data)"
}

@test "states are found that differ only in correlation, in narrow rows and in wide ones" {
    same_mean 1500 2 'kind = int(row / 20) % 3; link = 0.7 * (kind - 1)' >narrow
    same_mean 450 36 'kind = int(row / 10) % 3; link = 1 - 0.4 / 4 ^ kind' >wide
    for data in narrow wide; do
        hmm-bw -q -k 3 -e gauss $data >model
        hmm-bw -q -e gauss --cov full --labels truth $data >told
        holds 'error < least + 0.03' error="$(error model $data)" least="$(error told $data)"
    done
}

@test "the likeliest of several heats of starts wins, and hmm-init gives its start" {
    curves 120 6 >data
    options=(-k 4 -e gauss --cov diag --restarts 40)
    hmm-bw -v -j 1 --tol 1e-9 "${options[@]}" data >model 2>log
    hmm-bw -q -j 3 --tol 1e-9 "${options[@]}" data | cmp - model
    [ "$(grep -c ', start' log)" = 40 ]
    best=$(awk '/, start/ && !/collapsed/ { print $7 }' log | sort -n | tail -n 1)
    holds 'loglik > best - 1e-6' loglik="$(key loglik model)" best="$best"
    hmm-init "${options[@]}" data | hmm-bw -q --tol 1e-9 -m - data >again
    holds '(a - b) ^ 2 < 1e-8' a="$(key loglik model)" b="$(key loglik again)"
}

@test "one wild value does not mislead the t" {
    for points in 12 40; do
        curves 200 $points | awk -v OFS='\t' 'NR == 50 { $9 = 1e12 } 1' >data
        hmm-bw -q -k 2 -e student data >model
        holds 'error <= 0.005' error="$(error model data)"
    done
}

@test "one wild value, even beside a gap, neither stops a Gaussian fit nor makes it fall" {
    for points in 12 40; do
        curves 200 $points | awk -v OFS='\t' 'NR == 50 { $8 = "NA"; $9 = 1e12 } 1' >data
        for cov in tied rank:2; do
            hmm-bw -q -k 2 -e gauss --cov $cov --no-prior --restarts 3 --no-prior --trace trace data >model
            never_falls trace
        done
        hmm-bw -q -k 2 -e gauss data >model
        holds 'error <= 0.005' error="$(error model data)"
    done
}

@test "constant and repeated columns, and more points than curves, are fine" {
    curves 140 8 | awk '{ print $0 "\t" (NR == 1 ? "x:8\tx:9" : 5 "\t" $2) }' >flat
    curves 42 300 >wide
    for data in flat wide; do
        for emission in gauss student; do
            hmm-bw -q -k 2 -e $emission --no-prior --trace trace $data >model
            holds 'error < 0.03' error="$(error model $data)"
            never_falls trace
        done
    done
}

@test "BIC finds the number of states, and the fit the degrees of freedom" {
    vectors gauss | hmm-sim -m - -n 1500 >data
    hmm-bw -q -c a,b -e gauss -k 1-5 data >model
    [ "$(key states model) $(key covariance model)" = "3 full" ]
    vectors student 'df 5' | hmm-sim -m - -n 3000 >data
    hmm-bw -q -c a,b -e student -k 2-4 data >model
    [ "$(key states model)" = 3 ]
    holds 'df > 4 && df < 6.5' df="$(key df model)"
}

@test "BIC finds the number of states in wide curves drawn from a fitted model" {
    curves 300 40 >data
    for case in gauss=rank:3 student=rank:3 gauss=full; do
        hmm-bw -q -k 2 -e "${case%=*}" --cov "${case#*=}" data | hmm-sim -m - -n 1500 |
            hmm-bw -q -e "${case%=*}" -k 1-4 >model
        [ "$(key states model)" = 2 ]
    done
}

@test "free parameters are counted, and fixed ones stay" {
    curves 100 6 >data
    # Two for the chain of a single sequence and twelve for the means, then the covariances.
    for case in spherical=2 diag=12 tied=21 full=42 rank:1=33; do
        hmm-bw -q -k 2 -e gauss --cov "${case%=*}" --restarts 1 data >model
        holds 'count == 14 + more' count="$(key parameters model)" more="${case#*=}"
    done
    hmm-init -k 2 -e student --cov full --df 7 data >start
    hmm-bw -q -m start --fix mean data >model
    [ "$(key mean model) $(key df model) $(key parameters model)" = "$(key mean start) 7 44" ]
    [ "$(key cov model)" != "$(key cov start)" ]
    hmm-bw -q -m start --fix cov data >model
    [ "$(key cov model) $(key parameters model)" = "$(key cov start) 14" ]
    [ "$(key mean model)" != "$(key mean start)" ]
}

@test "distances piped into hmm-fb equal the curves, and threads change nothing" {
    curves 200 40 0.05 >data
    hmm-bw -q -j 1 -k 2 -e student --restarts 3 data >model
    hmm-bw -q -j 3 -k 2 -e student --restarts 3 data | cmp - model
    hmm-fb -m model data | awk '{ print $NF }' >direct
    fd-dist -m model data | hmm-fb -m model | awk '{ print $NF }' >piped
    close_to 1e-12 piped direct
}

@test "a spike outside the kept components has a tiny tail" {
    curves 400 60 >data
    hmm-bw -q -k 2 -e gauss data >model
    awk -v OFS='\t' 'NR == 11 { $30 += 2 } NR <= 11' data | hmm-fb -m model --score >scores
    awk 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "tail") at = i; next }
        (NR == 11) != ($at < 1e-6) { exit 1 } END { if (!at) exit 1 }' scores
}

@test "bad covariances and options are refused" {
    printf 'a\tb\n1\t2\n3\t1\n0\t0\n' >data
    vectors gauss | sed 's/0\.6/1.5/g' >model
    fails_with 1 'model:12: cov 1: .*not positive definite' hmm-fb -m model data
    vectors gauss | sed 's/0\.6/0.1/' >model
    fails_with 1 'cov 1: .*not symmetric' hmm-fb -m model data
    vectors gauss 'covariance tied' >model
    fails_with 1 'cov 2: .*not tied' hmm-fb -m model data
    vectors student 'df 0' >model
    fails_with 1 'df: .*positive' hmm-fb -m model data
    fails_with 2 'no covariance "rank:x"' hmm-bw -k 1 -c a,b -e gauss --cov rank:x data
}

@test "the public data's regimes are found" {
    need_data
    make -s -f "$ROOT/examples/accuracy/Makefile" DATA="$FDHMM_DATA" \
        CASES='bike traffic ecg106 ecg208' METHODS=student >table
    for limit in bike=2 traffic=3 ecg106=0.5 ecg208=5; do
        holds 'error <= limit' error="$(key "${limit%=*}" table | cut -f 2)" limit="${limit#*=}"
    done
}

@test "BIC picks three states in simulatedFD" {
    need_data
    for emission in gauss student; do
        hmm-bw -q -e $emission -k 2-5 "$FDHMM_DATA/simulatedFD.tsv" >model
        [ "$(key states model)" = 3 ]
    done
}

@test "a constant column is flat despite its gaps, and one with no value gets a wide band" {
    awk -v OFS='\t' 'BEGIN { print "x:0", "x:1", "x:2", "x:3", "x:4"
        for (i = 0; i < 300; i++) print sin(i * i), i % 7 ? 3 : "NA", cos(i * i * i), sin(i), "NA" }' >in
    cut -f 1-4 in | hmm-bw -e student -k 1 >model
    grep -qx $'flat\t1' model
    hmm-bw -e gauss -k 1 in >model 2>messages
    grep -q 'no value in 1 column, beginning with x:4' messages
    # The other columns have a deviation of 0.7, so their 90% bands are 2.3 wide.
    hmm-predict -m model --fill --level 0.9 in |
        awk 'NR > 1 && !($16 - $11 > 2) { narrow++ } END { exit narrow || NR < 2 }'
}

@test "covariances at their floor do not wander with rounding" {
    curves 140 8 | awk '{ print $0 "\t" (NR == 1 ? "x:8\tx:9" : 5 "\t" $2) }' >flat
    for cov in tied rank:1 full; do
        hmm-bw -q -k 2 -e gauss --cov $cov --no-prior --tol 0 --max-iter 40 --trace trace flat >model
        never_falls trace
    done
}

@test "on narrow rows df reaches in a few steps what plain updates reach in hundreds" {
    printf '%s\n' 'fdhmm-model 1' 'emission student' 'states 1' 'columns x:0 x:1' 'start 1' 'trans 1 1' \
        'df 25' 'mean 1 0 0' 'cov 1 1 0.5 0.5 2' end | tr ' ' '\t' >true.model
    hmm-sim -m true.model -n 4000 >data
    hmm-bw -q -k 1 --no-prior --trace trace data >model
    never_falls trace
    hmm-bw -q -k 1 --no-prior --tol 0 --max-iter 1000 data >plain.model
    holds 'steps <= 12 && fast > plain - 0.02' steps="$(key iterations model)" \
        fast="$(key loglik model)" plain="$(key loglik plain.model)"
}

@test "tied states give rows with few gaps and many the densities that they would have alone" {
    { curves 200 40 0.05 && curves 60 40 0.5 | sed 1d; } >data
    hmm-bw -q -k 3 --cov tied data >model
    grep -q '^axes' model
    grep -v '^covariance' model >full.model
    hmm-fb -m model --score data | close_to 1e-9 - <(hmm-fb -m full.model --score data)
}

@test "a few points that were filled among many are filled the same again, with lags too" {
    hide() { awk -F '\t' -v OFS='\t' -v from="$1" 'NR == 9 { for (i = from; i <= NF; i++) $i = "NA" } 1'; }
    curves 300 40 | cut -f 2- >data
    for lags in '' --lags=1; do
        hmm-bw -q -k 1 -e gauss $lags data >model
        sed 9q data | hide 18 | hmm-predict -m model --fill >many
        hide 38 <many | hmm-predict -m model --fill >few
        close_to 1e-9 few many
    done
}
