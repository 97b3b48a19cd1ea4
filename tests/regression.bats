#!/usr/bin/env bats
# Lags, covariates and transforms: in fits, forecasts and simulations.

load helpers
load models

# typed KEY ...: a Gaussian model of the column y, with spaces for tabs.
typed() {
    printf '%s\n' 'fdhmm-model 1' 'emission gauss' 'columns y' "$@" end | tr ' ' '\t'
}

# y = 1 + 0.8 y[-1] + noise of sd 2, whose stationary mean is 5 and variance 4 / 0.36.
autoregression() {
    typed 'states 1' 'lags 1' 'start 1' 'trans 1 1' 'mean 1 5' 'cov 1 4' 'slopes 1 0' \
        'feature-mean 5' 'feature-cov 11.11111111111111' 'pooled 0.8' 'residual-cov 4'
}

# switching MEAN SLOPE MEAN SLOPE: two lasting states.
switching() {
    typed 'states 2' 'lags 1' 'start 0.5 0.5' 'trans 1 0.97 0.03' 'trans 2 0.04 0.96' \
        "mean 1 $1" "mean 2 $3" 'cov 1 1' 'cov 2 1' "slopes 1 $2" "slopes 2 $4"
}

# curves ROWS POINTS: a lasting state bends a curve that follows the last, a word and a temperature.
curves() {
    awk -v rows="$1" -v points="$2" 'function noise() { return (seed = seed * 16807 % 2147483647) / 2147483647 - 0.5 }
    BEGIN {
        seed = 77
        printf "seq\tid\ttruth\tday\theat"
        for (j = 0; j < points; j++) printf "\tx:%d", j
        for (t = 0; t < rows; t++) {
            if (noise() > 0.46) state = !state
            heat = 6 * noise(); level = 2 * noise()
            printf "\n%d\t%d\t%d\t%s\t%.3f", 1 + (t >= rows / 2), t, state + 1, t % 7 < 2 ? "off" : "on", heat
            for (j = 0; j < points; j++) {
                x[j] = 0.6 * x[j] + state * sin(6 * j / points) + (t % 7 < 2) * j / points + heat ^ 2 / 3 + level + noise()
                printf "\t%s", (t % 50 == 9 || noise() > 0.49 ? "NA" : sprintf("%.3f", 20 + x[j]))
            }
        }
        print ""
    }'
}

# scored NAME DATA <forecasts
scored() {
    hmm-eval -q --against "$2" | awk -v name="$1" '$1 == name { print $2 }'
}

@test "quantiles invert the mixture, and forecasts agree with every path, in each instruction set" {
    for isa in $(instruction_sets); do
        FDHMM_ISA=$isa forecast
    done
}

@test "the likelihood is the autoregression's, with a stationary row where the lag is missing" {
    autoregression >m
    printf 'y\n7\n4\nNA\n9\n8\n' >in
    hmm-fb -m m --score in | column logp >got
    awk 'function density(e, v) { printf "%.12f\n", -(log(6.283185307179586 * v) + e * e / v) / 2 }
        BEGIN { density(2, 4 / 0.36); density(4 - 6.6, 4); print 0; density(4, 4 / 0.36); density(8 - 8.2, 4) }' >wanted
    close_to 1e-9 got wanted
    hmm-fb -m m --score in | column rms >got
    close_to 1e-9 got <(printf '%s\n' 0.6 1.3 NA 1.2 0.1)
    [[ $(hmm-fb -m m --score in | sed -n 1p) == *$'logp\trms\ttail' ]]
}

@test "forecasts ahead have the closed form, however they are asked for" {
    autoregression >m
    printf 'y\n1\n3\n15\n' >in
    awk -v OFS='\t' 'BEGIN { OFMT = "%.12f"; for (h = 1; h <= 4; h++) {
        mean = 5 + 10 * 0.8 ^ h; sd = 2 * sqrt((1 - 0.64 ^ h) / 0.36)
        print mean, mean - 1.644853626951 * sd, mean + 1.644853626951 * sd, mean } }' >wanted
    hmm-predict -m m --ahead 4 --level 0.9 --quantiles 0.5 in >got
    [[ $(sed -n 1p got) == $'seq\tahead\tp:1\ty\ty_lower\ty_upper\ty_q0.5' ]]
    close_to 1e-9 <(sed 1d got | cut -f 4-) wanted
    printf 'NA\nNA\nNA\nNA\n' >>in
    close_to 1e-9 <(hmm-predict -m m --level 0.9 --quantiles 0.5 in | sed 1d | cut -f 4-) wanted
    close_to 1e-9 <(hmm-predict -m m --rolling --level 0.9 --quantiles 0.5 in | sed 1,4d | cut -f 3-) wanted
    printf 'y\n1\n3\n15\n-40\n99\n7\n' | hmm-predict -m m --rolling --ahead 3 --level 0.9 --quantiles 0.5 >got
    close_to 1e-9 <(sed -n '$p' got | cut -f 4-) <(sed -n 3p wanted)
}

@test "--rolling --ahead is --ahead from each row's past, whatever the threads and the pace" {
    curves 1500 30 >in
    hmm-bw -q -k 2 -c x --lags 1,3 --given day --by day --restarts 2 in >m
    hmm-predict -m m --rolling --ahead 4 --level 0.8 -j 3 in >all
    cmp all <(awk '{ print; fflush() }' in | hmm-predict -m m --rolling --ahead 4 --level 0.8 -j 1)
    for row in 2 30 63 64 700; do # row 59 is empty
        awk -F '\t' -v OFS='\t' -v last=$((row + 2)) 'NR > last { exit }
            NR > 1 && NR > last - 4 { for (i = 6; i <= NF; i++) $i = "NA" } 1' in >past
        close_to 1e-9 <(hmm-predict -m m --level 0.8 past | sed -n '$p' | cut -f 7-) \
            <(sed -n "$((row + 2))p" all | cut -f 7-)
    done
}

@test "--known is --fill of a row whose rest is hidden" {
    curves 300 40 >in
    for options in '' '--lags 1 --given day --transform log'; do
        # shellcheck disable=SC2086 # several words
        hmm-bw -q -k 2 -c x --restarts 2 $options in >m
        sed 41q in >past
        hmm-predict -m m --rolling --known 24.5 --level 0.9 past >got
        [[ $(column known got | sort -u) == 24.5 ]]
        awk -F '\t' -v OFS='\t' 'NR == 41 { for (i = 31; i <= NF; i++) $i = "NA" } 1' past |
            hmm-predict -m m --fill --level 0.9 | sed -n '$p' | cut -f 6- >wanted
        close_to 1e-9 <(sed -n '$p' got | cut -f 9-) wanted
    done
    fails_with 2 'must be a position' hmm-predict -m m --rolling --known 39 in
    fails_with 2 'known.*rolling' hmm-predict -m m --known 3 in
}

@test "without the prior, one state is least squares" {
    awk 'BEGIN { print "y\tx\tkind"; for (t = 0; t < 60; t++) print 3 + 2 * (t % 10) + 5 * (t % 3 == 0) + (t < 30 ? 1 : -1) "\t" t % 10 "\t" (t % 3 ? "b" : "a") }' >in
    hmm-bw -e gauss --no-prior -k 1 -c y --given x,kind in >m
    close_to 1e-7 <(key loglik m) <(awk 'BEGIN { printf "%.9f\n", -30 * (log(6.283185307179586) + 1) }')
    [[ $(key parameters m) == 4 ]]
    printf 'y\tx\tkind\n0\t0\ta\nNA\t100\ta\nNA\t-1\tb\n' | hmm-predict -m m | column y >got
    close_to 1e-7 got <(printf '208\n1\n')
    hmm-show m | grep -E 'y = \+2 x ' >/dev/null
}

@test "states are found whether they differ in level or in slope alone" {
    for parameters in '0 0.7 3 0.7' '0 0.9 0 -0.6'; do
        # shellcheck disable=SC2086 # four words
        switching $parameters >true.model
        hmm-sim -m true.model -n 3000 >in
        hmm-bw -q -k 2 -c y --lags 1 in >m
        hmm-decode -m true.model in >best
        hmm-decode -m m in >got
        holds 'got < best + 30 && got < 300' got="$(misplaced got)" best="$(misplaced best)"
    done
}

@test "a fit to less than two weeks does not forecast wildly" {
    for seed in 1 2 3 4 5 6 7 8; do
        awk -v seed="$seed" 'function noise() { return (seed = seed * 16807 % 2147483647) / 2147483647 - 0.5 }
            BEGIN { print "id\tday\ty"
                for (t = -9; t < 60; t++) { level = 0.7 * level + noise()
                    if (t >= 0) printf "%d\td%d\t%.4f\n", t, t % 7, 10 + level - (t % 7 > 4) } }' >in
        sed 2,10d in >later
        sed 10q in | hmm-bw -q -k 1 -c y --lags 1,7 --given day >m
        holds 'error > 0 && error < 1' error="$(hmm-predict -m m --rolling in | scored rmse later)"
    done
}

@test "one autoregression gets one state" {
    autoregression >true.model
    for rows in 300 3000; do
        hmm-sim -m true.model -n $rows | hmm-bw -q -k 1-5 -c y --lags 1 >m
        [[ $(key states m) == 1 ]]
    done
}

@test "states do not fit the few rows of a short series exactly" {
    curves 80 16 | sed -n 1,41p >in
    hmm-bw -q -k 1 -c x --lags 1 in >one
    hmm-bw -q -k 4 -c x --lags 1 in >four
    holds 'four < one + 40 * 16' one="$(key loglik one)" four="$(key loglik four)"
}

@test "wide curves with gaps: states are found, bands cover, and a spline beats a line" {
    curves 1200 40 >in
    sed 601q in >first
    sed 2,601d in >second
    hmm-bw -q -k 2 -c x --lags 1 --given day --given-smooth heat first >smooth
    hmm-bw -q -k 2 -c x --lags 1 --given day,heat first >line
    hmm-decode -m smooth second >decoded
    hmm-predict -m smooth --rolling --level 0.9 second >forecasts
    # The noise alone has an RMSE of 0.645, and the switches and gaps add some.
    holds 'wrong < 12 && smooth < 0.76 && line > 1.4 * smooth && covered > 0.87 && covered < 0.95' \
        wrong="$(misplaced decoded)" smooth="$(scored rmse second <forecasts)" \
        covered="$(scored coverage second <forecasts)" \
        line="$(hmm-predict -m line --rolling second | scored rmse second)"
}

@test "one wild value and one wild covariate do not bend the forecasts of other rows" {
    for points in 3 40; do
        curves 400 $points >in
        for wild in 1e5 1e12; do
            awk -F '\t' -v OFS='\t' -v wild=$wild 'NR == 30 { $7 = wild } NR == 50 { $5 = wild } 1' in >spoilt
            for data in in spoilt; do
                hmm-bw -q -k 2 -c x --lags 1 --given day --given-smooth heat --na none --restarts 4 $data >m
                hmm-predict -m m --rolling in | scored rmse in >$data.error
            done
            holds 'spoilt < 1.05 * clean' spoilt="$(<spoilt.error)" clean="$(<in.error)"
        done
    done
}

@test "threads, a pipe, little memory and shards give the same fit" {
    curves 1000 40 >in
    fit=(-k 2 -c x --lags "1,7" --given day --given-smooth heat --transform sqrt --restarts 3)
    hmm-bw -q "${fit[@]}" -j 1 in >one
    cmp one <(hmm-bw -q "${fit[@]}" -j 3 <in)
    close_to 1e-9 one <(hmm-bw -q "${fit[@]}" --memory 100K in)
    hmm-init "${fit[@]}" in >start
    hmm-bw -q -m start --max-iter 1 --tol 0 in >whole
    sed 501q in | hmm-stats -m start >a
    sed 2,501d in | hmm-stats -m start >b
    hmm-update -q -m start a b >merged
    close_to 1e-9 <(grep -E '^(mean|slopes|cov|trans)' merged) <(grep -E '^(mean|slopes|cov|trans)' whole)
}

@test "a fit over shards forecasts the mean of skewed values, as one of the whole does" {
    awk 'function uniform() { return (seed = seed * 16807 % 2147483647) / 2147483647 }
        BEGIN { seed = 3; print "seq\tid\tx:0\tx:1"
            for (t = 0; t < 2000; t++) print 1 + (t >= 1000) "\t" t "\t" 0.1 + uniform() ^ 6 "\t" 0.1 + uniform() ^ 6 }' >in
    for options in "" "--lags 1 --transform log"; do
        # shellcheck disable=SC2086 # they are several words
        hmm-init -q -e student -k 1 $options in >m
        for _ in {1..25}; do
            sed -n 1,1001p in | hmm-stats -m m >a
            sed 2,1001d in | hmm-stats -m m >b
            printf 'seq\tid\tx:0\tx:1\n3\t0\tNA\tNA\n' | hmm-stats -m m >empty
            hmm-update -q -m m -o m a b empty
        done
        holds 'bias > -0.01 && bias < 0.01' bias="$(hmm-predict -m m --rolling in | scored bias in)"
    done
}

@test "without the prior no iteration lowers the likelihood, in any structure" {
    curves 300 6 >in
    for structure in diag tied full; do
        hmm-init --no-prior -k 2 -c x --lags 1 --given day,heat --cov $structure --restarts 1 in >start
        hmm-bw -q --no-prior -m start --max-iter 15 --tol 0 --trace trace in >m
        column loglik trace | awk 'NR > 1 && $1 < last - 1e-7 { exit 1 } { last = $1 } END { exit NR != 15 }'
    done
}

@test "a log model has the likelihood of the logs less their sum, and forecasts their mean" {
    autoregression | hmm-sim -m - -n 4000 | awk -v OFS='\t' 'NR == 1 { print "y" } NR > 1 { print $3 / 4 }' >logs
    awk 'NR == 1 { print } NR > 1 { printf "%.17g\n", exp($1) }' logs >in
    hmm-bw -q -e gauss -k 1 -c y --lags 1 logs >plain
    hmm-bw -q -e gauss -k 1 -c y --lags 1 --transform log in >m
    close_to 1e-8 <(key loglik m) <(awk -v loglik="$(key loglik plain)" 'NR > 1 { loglik -= $1 } END { printf "%.9f\n", loglik }' logs)
    hmm-predict -m m --quantiles 0.5 in >got
    holds '(log(median) - plain) ^ 2 < 1e-14 && (log(mean / median) - 0.125) ^ 2 < 1e-4' \
        median="$(column y_q0.5 got)" mean="$(column y got)" plain="$(hmm-predict -m plain logs | column y)"
}

@test "zeros are modelled, nothing comes out negative, and a negative value is refused" {
    curves 300 8 | awk -F '\t' -v OFS='\t' 'NR > 1 { for (i = 6; i <= NF; i++) if ($i != "NA") $i = $i < 22 ? 0 : $i - 22 } 1' >in
    for transform in log sqrt; do
        hmm-bw -q -k 2 -c x --lags 1 --transform $transform in >m
        for task in --rolling --fill --ahead=20; do
            hmm-predict -m m $task --level 0.99 in | column x_lower:3
        done >got
        hmm-sim -m m -n 300 | column x:3 >>got
        awk '!/^[0-9]/ { exit 1 } $1 == 0 { zeros++ } END { exit NR != 940 || !zeros }' got
    done
    sed '5s/[^\t]*$/-1/' in >bad
    fails_with 1 'bad:5: column x:7: -1 is negative' hmm-fb -m m bad
    fails_with 1 'bad:5: column x:7: -1 is negative' hmm-bw -k 2 -c x --transform log bad
    fails_with 2 'log or sqrt' hmm-bw -k 2 -c x --transform cube in
    fails_with 2 'transform is sqrt, not log' hmm-bw -m m --transform log in
    hmm-bw -q -k 1 -c x in >plain
    fails_with 2 'has no transform' hmm-bw -m plain --transform log in
    fails_with 2 'does not apply' hmm-bw -k 2 -e inverse -c x --lags 1 in
}

@test "the forecast of skewed values is their mean, and one wild value does not move it" {
    awk 'BEGIN { seed = 5; print "y"; for (t = 0; t < 3000; t++) print log((seed = seed * 16807 % 2147483647) / 2147483647) ^ 2 }' >in
    hmm-bw -q -k 1 -c y in >m
    hmm-predict -m m --quantiles 0.5 in >got
    holds '(got / mean - 1) ^ 2 < 1e-4 && median < mean / 3' got="$(column y got)" \
        median="$(column y_q0.5 got)" mean="$(awk 'NR > 1 { sum += $1 } END { print sum / (NR - 1) }' in)"
    echo 1e7 >>in
    hmm-bw -q -k 1 -c y --na none in >m
    holds 'got < 3' got="$(hmm-predict -m m in | column y)"
}

@test "bands cover curves that are flat but for a few spikes" {
    awk 'function uniform() { return (seed = seed * 16807 % 2147483647) / 2147483647 }
        BEGIN { seed = 9; printf "id"; for (j = 0; j < 20; j++) printf "\tx:%d", j
            for (t = 0; t < 1200; t++) { printf "\n%d", t; size = exp(3 * uniform())
                for (j = 0; j < 20; j++) printf "\t%.4f", uniform() + (uniform() < 0.2) * size * 4 * (t % 2) }
            print "" }' >in
    sed 601q in | hmm-bw -q -k 1 --lags 3 >m
    sed 2,601d in >later
    holds 'covered > 0.87 && covered < 0.93 && stretch > 1' stretch="$(key band-stretch m)" \
        covered="$(hmm-predict -m m --rolling --level 0.9 in | scored coverage later)"
}

@test "bands follow noise that grows or fades, in each sequence anew, and constant points do not count" {
    # noisy SIZE: the noise is so many times as large after row 300.
    noisy() {
        awk -v size="$1" 'function noise() { return (seed = seed * 16807 % 2147483647) / 2147483647 - 0.5 }
            BEGIN { seed = 5; printf "id"; for (j = 0; j < 20; j++) printf "\tx:%d", j
                for (t = 0; t < 900; t++) { printf "\n%d", t
                    for (j = 0; j < 20; j++) printf "\t%.4f", j < 10 ? 0 : (t < 300 ? 1 : size) * (noise() + noise() + noise()) }
                print "" }'
    }
    noisy 1 | sed -n 1,301p | hmm-bw -q -k 1 --lags 1 >m
    for size in 0.5 3; do
        noisy "$size" >in
        awk -v OFS='\t' 'NR > 1 { for (i = 2; i < 12; i++) $i = "NA" } NR == 1 || NR > 301' in >later
        hmm-predict -m m --rolling --level 0.9 in >bands
        holds 'covered > 0.87 && covered < 0.93' covered="$(scored coverage later <bands)"
    done
    cmp <(cut -f 2- bands) <(hmm-predict -m m --rolling --level 0.9 in in | sed 2,901d | cut -f 2-)
    cmp <(cut -f 1-23 bands) <(hmm-predict -m m --rolling in)
    grep -v '^band-rate' m >fixed
    holds 'covered < 0.6' covered="$(hmm-predict -m fixed --rolling --level 0.9 in | scored coverage later)"
}

@test "bands that follow the rows need the rows, where means can do with log emissions" {
    curves 100 8 >in
    hmm-bw -q -k 2 -c x --transform sqrt in >m
    fd-dist -m m in >logb
    close_to 1e-9 <(hmm-predict -m m in) <(hmm-predict -m m logb)
    fails_with 1 x:0 hmm-predict -m m --level 0.9 logb
}

@test "hmm-sim carries on from data, with the covariates of appended rows" {
    typed 'states 1' 'lags 1' 'given x' 'start 1' 'trans 1 1' 'mean 1 0' 'cov 1 1e-20' 'slopes 1 0.5 10' >m
    printf 'seq\tday\tx\ty\na\tmon\t0\t8\na\ttue\t1\tNA\na\twed\t2\tNA\nb\tmon\t0\t-4\nb\ttue\t0\tNA\n' >in
    printf 'seq\tday\ty\na\ttue\t14\na\twed\t27\nb\ttue\t-2\n' >wanted
    hmm-sim -m m in >got
    close_to 1e-8 <(awk -v OFS='\t' '{ print $1, $2, $NF }' got) wanted
    hmm-predict -m m in >got
    close_to 1e-8 <(awk -v OFS='\t' '{ print $1, $2, $NF }' got) wanted
    fails_with 1 'needs x in the rows ahead, and sequence b ends with 1 such row, not 2' hmm-sim -m m -n 2 in
    fails_with 1 'needs x in the rows ahead' hmm-predict -m m --ahead 3 in
    fails_with 2 'needs x in each row' hmm-sim -m m
}

@test "an unstable regression is an error, not infinity" {
    typed 'states 1' 'lags 1' 'start 1' 'trans 1 1' 'mean 1 0' 'cov 1 1' 'slopes 1 3' >m
    fails_with 1 'not stable' hmm-sim -m m -n 2000
    fails_with 1 'not stable' hmm-predict -m m --ahead 2000 <(printf 'y\n1\n')
}

@test "the published switching regressions" {
    need_data
    while read -r file wanted options; do
        # shellcheck disable=SC2086 # several words
        hmm-bw -q -k 2 -e gauss --no-prior --start stationary $options "$FDHMM_DATA/published/$file" >m
        holds '(got - wanted) ^ 2 < 1e-4' got="$(key loglik m)" wanted="$wanted"
    done <<END
fedfunds.tsv -264.71069 -c rate --cov tied --given previous
taylor.tsv -229.25614 -c rate --cov tied --given previous,gap,inflation
returns.tsv -745.7977 -c size --given previous
END
}

@test "a residual is what the lag leaves, in units of its standard deviation" {
    printf 'y\n5\n9\n2\nNA\n' >in.tsv
    autoregression >pooled.model
    typed 'states 1' 'lags 1' 'start 1' 'trans 1 1' 'mean 1 1' 'cov 1 4' 'slopes 1 0.8' >own.model
    for model in pooled own; do
        hmm-fb -m $model.model --residuals in.tsv | column y | sed 1d >got
        close_to 1e-12 got <(printf '2\n-3.1\nNA\n')
    done
}

RECIPE=(-k 2 --lags "1,7" --transform sqrt)

@test "one model forecasts ten meters' energy, no worse than each one's last fortnight" {
    need_data
    xz -dc "$FDHMM_DATA/meters.csv.xz" |
        fd-grid -q --period day --calendar --time time --value kwh --seq meter >days
    awk -F '\t' 'NR == FNR { days[$1]++; next }
        FNR == 1 { print >"past"; print >"later"; next }
        { print >(++seen[$1] <= days[$1] * 2 / 3 ? "past" : "later") }' days days
    hmm-bw -q "${RECIPE[@]}" --given weekday past >m
    hmm-predict -m m --rolling days >forecasts
    holds 'rmse < 0.2853 && (bias / actual) ^ 2 < 0.05 ^ 2' rmse="$(scored rmse later <forecasts)" \
        bias="$(scored bias later <forecasts)" actual="$(scored actual later <forecasts)"
}

@test "simulated demand has the real autocorrelations, and a Wednesday like a Sunday stands out" {
    need_data
    xz -dc "$FDHMM_DATA/victoria.csv.xz" |
        fd-grid -q --period day --calendar --time Time --value Demand --keep Holiday >days
    sed 731q days | hmm-bw -q "${RECIPE[@]}" --given weekday,Holiday >m
    awk -F '\t' -v OFS='\t' 'NR > 1 { for (i = 6; i <= NF; i++) $i = "NA" } 1' days | hmm-sim -m m - |
        awk -F '\t' 'NR > 1 { for (i = NF - 47; i <= NF; i++) day[NR] += $i; mean += day[NR] / 1096 }
            END { for (lag = 0; lag <= 7; lag++)
                      for (t = 2 + lag; t <= NR; t++) sum[lag] += (day[t] - mean) * (day[t - lag] - mean)
                  print sum[1] / sum[0], sum[7] / sum[0] }' >got
    read -r one seven <got
    holds '(one - 0.64) ^ 2 < 0.01 && (seven - 0.6) ^ 2 < 0.01' one="$one" seven="$seven"
    # 7 of the 366 held-out days is 2%.
    limit=$(hmm-fb -m m --score days | column rms | sed 1,730d | sort -gr | sed -n 8p)
    awk -F '\t' -v OFS='\t' '{ for (i = 6; i <= NF; i++) if ($4 == "Sun") sunday[i] = $i
        else if (NR > 731 && $4 == "Wed" && NR % 2) $i = sunday[i] } 1' days | hmm-fb -m m --score |
        awk -F '\t' -v limit="$limit" 'NR > 731 && $4 == "Wed" && NR % 2 { days++; caught += $(NF - 1) > limit }
            END { print caught, days; exit !(days > 20 && caught >= 0.9 * days) }'
}
