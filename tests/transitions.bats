#!/usr/bin/env bats
# Stays, logits, several --by labels and the kinds of start, on bare chains where that will do.

load helpers
load models

# chain FILE LINE ...
chain() {
    local file=$1
    shift
    printf '%s\n' 'fdhmm-model 1' "$@" end | tr ' ' '\t' >"$file"
}

# Seven rows of evidence for three states, with a number and a word.
evidence() {
    awk 'BEGIN {
        print "x\tkind\tlogb:1\tlogb:2\tlogb:3"
        for (t = 1; t <= 7; t++)
            print (t == 4 ? "NA" : cos(t)) "\t" (t % 3 ? "u" : "v") "\t" sin(t) "\t" sin(5 * t) "\t" cos(3 * t)
    }' >rows
}

# enumerate FUNCTION: the loglik, posteriors and best path of `rows`, from all 3^7 paths. The awk
# function chance(t) gives that of moving into row t along s[], where the stay so far is `age`.
enumerate() {
    awk -F '\t' "$1"'
        NR > 1 { n++; x[n] = $1; kind[n] = $2; for (k = 1; k <= 3; k++) b[n, k] = exp($(2 + k)) }
        END {
            split("0.5 0.3 0.2", start, " ")
            split("0.6 0.3 0.1 0.2 0.5 0.3 0 0.4 0.6", a, " ")
            for (code = 0; code < 3 ^ n; code++) {
                for (t = 1; t <= n; t++) s[t] = 1 + int(code / 3 ^ (t - 1)) % 3
                p = start[s[1]] * b[1, s[1]]; age = 1
                for (t = 2; t <= n; t++) {
                    p *= chance(t) * b[t, s[t]]
                    age = s[t] == s[t - 1] ? age + 1 : 1
                }
                total += p
                for (t = 1; t <= n; t++) post[t, s[t]] += p
                if (p > most) { most = p; for (t = 1; t <= n; t++) best[t] = s[t] }
            }
            printf "%.13f\n", log(total)
            for (t = 1; t <= n; t++)
                printf "%.13f\t%.13f\t%.13f\n", post[t, 1] / total, post[t, 2] / total, post[t, 3] / total
            for (t = 1; t <= n; t++) print best[t]
        }' rows >wanted
    {
        hmm-fb -m model --loglik rows | awk 'NR > 1 { print $NF }'
        hmm-fb -m model rows | awk -v OFS='\t' 'NR > 1 { print $(NF - 2), $(NF - 1), $NF }'
        hmm-decode -m model rows | awk 'NR > 1 { print $NF }'
    } >got
    close_to 1e-11 got wanted
}

THREE=('states 3' 'start 0.5 0.3 0.2' 'trans 1 0.6 0.3 0.1' 'trans 2 0.2 0.5 0.3' 'trans 3 0 0.4 0.6')

@test "stays agree with the enumeration of all paths" {
    evidence
    chain model "${THREE[@]}" 'ages 3' 'hazard 1 0 0.7 0.2' 'hazard 2 0.5 1 0.4' 'hazard 3 0.1 0.3 0.9'
    enumerate 'function chance(t,    i, h, ends) {
        split("0 0.7 0.2 0.5 1 0.4 0.1 0.3 0.9", h, " ")
        i = s[t - 1]; ends = h[3 * (i - 1) + (age < 3 ? age : 3)]
        return s[t] == i ? 1 - ends : ends * a[3 * (i - 1) + s[t]] / (1 - a[4 * i - 3])
    }'
}

@test "a logit in a number and a word agrees with the enumeration of all paths" {
    evidence
    local slopes=()
    for move in 1 2 3 4 5 6 7 8 9; do slopes+=("trans-slope $move $((move % 4 - 1)) 0.$move -1.$((9 - move))"); done
    chain model "${THREE[@]}" 'trans-given x kind' 'trans-given-levels-2 u v' 'trans-centre 0.25 0' \
        'trans-scale 2 1' "${slopes[@]}"
    enumerate 'function chance(t,    j, m, w, sum, own) {
        for (j = 1; j <= 3; j++) {
            m = 3 * (s[t - 1] - 1) + j
            w = (x[t] == "NA" ? 0 : (m % 4 - 1) * (x[t] - 0.25) / 2) + (kind[t] == "u" ? m / 10 : -1 - (9 - m) / 10)
            sum += w = a[m] * exp(w)
            if (j == s[t]) own = w
        }
        return own / sum
    }'
}

# Rows whose state is certain, from lines of "seq a b state".
certain() {
    awk -v OFS='\t' 'BEGIN { print "seq", "a", "b", "logb:1", "logb:2" }
        { print $1, $2, $3, $4 == 1 ? 0 : -200, $4 == 2 ? 0 : -200 }' >rows
    chain plain 'states 2' 'start 0.5 0.5' 'trans 1 0.5 0.5' 'trans 2 0.5 0.5'
}

@test "--by with two labels is --by with one that joins them" {
    awk 'BEGIN { for (t = 0; t < 400; t++) print 1, "a" t % 3, "b" int(t / 5) % 2, 1 + (sin(t * t) > t % 3 / 3) }' | certain
    hmm-bw -m plain --by a,b rows >two
    awk -v OFS='\t' '{ $2 = $2 (NR > 1 ? "," $3 : ""); print }' rows >joined
    hmm-bw -m plain --by a joined >one
    close_to 1e-10 <(hmm-show --table trans two | sed 1d | sort) <(hmm-show --table trans one | sed 1d | sort)
    [ "$(hmm-show --table trans two | wc -l)" -eq 15 ]
    close_to 1e-10 <(hmm-fb -m two --loglik rows) <(hmm-fb -m one --loglik joined)
    hmm-bw -m two rows >again
    close_to 1e-9 <(key loglik again) <(key loglik two)
}

@test "a logit in one word learns the shares of each word's moves" {
    awk 'BEGIN { for (t = 0; t < 600; t++) print 1, "a" t % 3, 0, 1 + (sin(t * t) > t % 3 / 3) }' | certain
    hmm-bw -m plain --no-prior --tol 1e-10 --trans-given a rows >logit
    hmm-bw -m plain --no-prior --by a rows >by
    close_to 1e-9 <(key loglik logit) <(key loglik by)
    [ "$(key parameters logit)" = 6 ]
}

@test "a logit does not depend on its covariate's units, and no update loses" {
    for units in '0 1' '2000000000 1000'; do
        awk -v units="$units" 'BEGIN {
            split(units, u, " ")
            for (t = 0; t < 500; t++) printf "1 %.4f 0 %d\n", u[1] + u[2] * (t % 17), 1 + (8 * sin(t * t) > t % 17 - 8)
        }' | certain
        hmm-bw -m plain --no-prior --tol 1e-9 --trans-given a --trace trace rows >"fit${units% *}"
        awk 'NR > 2 && !($2 >= last - 1e-9) { fell = 1 } { last = $2 } END { exit fell || NR < 4 }' trace
    done
    close_to 1e-9 <(key loglik fit0) <(key loglik fit2000000000)
}

@test "the stays that are learnt are those that were seen" {
    # State 1 stays 2, 2, 2 and 3 rows in turn, and state 2 always 1.
    awk 'BEGIN {
        for (i = 0; i < 40; i++) { for (t = 0; t < 2 + (i % 4 == 3); t++) print 1, 0, 0, 1; print 1, 0, 0, 2 }
    }' | certain
    hmm-bw -m plain --no-prior --stays 3 rows >model
    hmm-show --table stays model | sed 1d | cut -f 3- >got
    printf '0\t0.75\t0.25\t0\n1\t0\t0\t0\n' >wanted
    close_to 1e-9 got wanted
    close_to 1e-9 <(hmm-show --table start model | sed 1d | cut -f 5) <(printf '2.25\n1\n')
    hmm-show model | grep -E '^  2 +0\.7500' >/dev/null
    hmm-plot -m model rows | grep '>Stays<' >/dev/null
}

@test "no stay that is decoded or drawn is shorter than --min-stay" {
    awk 'BEGIN { print "y"; for (t = 0; t < 600; t++) print 2 * (int(t / 30) % 2) + (t % 7 ? sin(t * t) : 2) }' >rows
    hmm-bw -k 2 -e gauss -c y --min-stay 5 rows >model
    for command in 'hmm-decode -m model rows' 'hmm-sim -m model -n 3000'; do
        $command | awk '
            NR == 1 { for (i = 1; i <= NF; i++) if ($i == "state" || $i == "truth") at = i; next }
            NR > 2 && $at != last { if (age < 5) exit 1; stays++; age = 0 }
            { last = $at; age++ }
            END { if (stays < 10) exit 1 }'
    done
}

@test "a stationary start is the matrix's own, and is as likely as any nearby" {
    awk 'BEGIN { for (t = 0; t < 200; t++) print int(t / 4), 0, 0, t % 4 ? 1 + (sin(t * t) > 0) : 2 }' | certain
    hmm-bw -m plain --no-prior --tol 1e-10 --start stationary rows >model
    close_to 1e-12 <(hmm-show --table start model | sed 1d | cut -f 3) <(hmm-show --table start model | sed 1d | cut -f 4)
    for nudge in '1 0.002' '1 -0.002' '2 0.002' '2 -0.002'; do
        awk -v OFS='\t' -v row="${nudge% *}" -v by="${nudge#* }" '$1 == "trans" && $2 == row { $3 += by; $4 = 1 - $3 } 1' model >near
        hmm-fb -m near --loglik rows | awk -v top="$(key loglik model)" 'NR > 1 { sum += $NF } END { exit !(NR == 51 && sum < top) }'
    done
}

@test "a free start is learnt from one sequence, where the default is not" {
    printf '1 0 0 %s\n' 2 2 1 1 2 | certain
    close_to 1e-9 <(hmm-bw -m plain --no-prior --start free rows | grep ^start) <(printf 'start\t0\t1\n')
    close_to 1e-9 <(hmm-bw -m plain --no-prior rows | grep ^start) <(printf 'start\t0.5\t0.5\n')
}

@test "shards take the same steps under each kind" {
    awk 'BEGIN { for (t = 0; t < 300; t++) print int(t / 50), t % 5, "b" t % 2, 1 + (sin(t * t) > t % 5 / 6) }' | certain
    awk 'NR == 1 || $1 < 2' rows >first
    awk 'NR == 1 || $1 >= 2' rows >second
    for options in '--stays 4' '--trans-given a,b' '--by a,b' '--start stationary'; do
        # shellcheck disable=SC2086 # options
        hmm-bw -q -m plain $options --tol 0 --max-iter 1 rows >model
        hmm-stats -m model -o 1.stats first
        hmm-stats -m model -o 2.stats second
        hmm-update -m model 1.stats 2.stats | grep -E 'trans|hazard|^start' >got
        hmm-bw -q -m model --tol 0 --max-iter 1 rows | grep -E 'trans|hazard|^start' >wanted
        close_to 1e-9 got wanted
    done
}

@test "kinds of transition that do not combine are refused" {
    printf '1 %s 0 %s\n' 1 2 1 2 2 1 2 1 1 2 1 1 | certain
    fails_with 2 'does not go with' hmm-bw -m plain --stays 3 --trans-given a rows
    fails_with 2 'does not go with' hmm-bw -m plain --start stationary --min-stay 2 rows
    fails_with 2 'left for good' hmm-bw -m plain --start stationary --left-right rows
    fails_with 2 'stationary or free' hmm-bw -m plain --start even rows
    fails_with 2 'stays' hmm-bw -m plain --stays 0 rows
}

@test "the published fits of earthquake counts and of response times are reached" {
    need_data
    hmm-bw -k 3 --no-prior --start stationary --margins quakes=poisson "$FDHMM_DATA/published/earthquakes.tsv" >model
    close_to 3e-5 <(key loglik model) <(echo -329.4603)
    hmm-bw -k 2 --no-prior --start free --margins rt=gaussian,corr=categorical --trans-given payoff \
        "$FDHMM_DATA/published/speed.tsv" >model
    close_to 4e-5 <(key loglik model) <(echo -248.9722)
}

@test "a refit with fewer lengths than the least stay can still leave each state" {
    hmm-sim -m "$ROOT/examples/demo/true.model" -n 300 --noise 0.3 >days.tsv
    hmm-bw -q -k 3 --min-stay 6 days.tsv >long
    hmm-bw -q -m long --stays 2 days.tsv >short
    [[ $(awk '$1 == "hazard" && $NF > 0.01' short | wc -l) -eq 3 ]]
}
