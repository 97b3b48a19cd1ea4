#!/usr/bin/env bats
# hmm-bw with labels, left-right chains, fixed parts and contexts.

load helpers
load models

# Rows of one value: name and value pairs become labelled rows.
labelled() {
    printf 'kind\tx:0\n'
    printf '%s\t%s\n' "$@"
}

@test "fully labelled rows give the counted chain and the labels' means" {
    labelled 7 1 7 3 7 2 0 10 0 12 7 2 >rows.tsv
    hmm-bw -e inverse --labels kind -c x:0 rows.tsv >fit.model
    [ "$(key names fit.model)" = $'7\t0' ]
    close_to 1e-12 <(key mean fit.model) <(printf '1\t2\n2\t11\n')
    close_to 1e-12 <(key trans fit.model) <(printf '1\t%s\t%s\n2\t0.5\t0.5\n' 0.6666666666666667 0.3333333333333333)
}

@test "a few labels name their states, extra states have numbers, and only --labels holds rows" {
    three_states 900 | awk -v OFS='\t' 'NR == 1 { print "kind", $0; next }
        { print $2 == 2 && two++ < 3 ? "two" : $2 == 3 && three++ < 3 ? "1" : "NA", $0 }' >sim.tsv
    hmm-bw -e inverse -k 3 --labels kind sim.tsv >fit.model
    [ "$(key names fit.model)" = $'1_2\ttwo\t1' ]
    sed 's/^NA/two/' sim.tsv | hmm-decode -m fit.model >states.tsv
    holds 'right > 880' "right=$(paste <(column truth states.tsv) <(column state states.tsv) | grep -cxE '1.1_2|2.two|3.1')"
    fails_with 1 'more than the 1 states' hmm-bw -e inverse -k 1 --labels kind sim.tsv
    fails_with 1 ':[0-9]+: label "dos" names no state' hmm-bw -m fit.model --labels kind <(sed 's/^two/dos/' sim.tsv)
}

@test "a rare label is found in large data" {
    three_states 30000 | awk -v OFS='\t' '{ print (NR == 1 ? "kind" : NR > 29000 && $2 == 3 && !seen++ ? "rare" : "NA"), $0 }' >sim.tsv
    hmm-bw -e inverse -k 3 --labels kind sim.tsv >fit.model
    [ "$(key names fit.model)" = $'1\t2\trare' ]
}

@test "left-right states keep the order of the sequences, whatever their occupancy" {
    awk 'BEGIN { print "seq\tx:0\tx:1"; for (s = 1; s <= 20; s++) for (t = 0; t < 30; t++)
        print s "\t" (t < 4 ? 5 : t < 24 ? 0 : 9) + sin(s * 31 + t) / 4 "\t" cos(s + t * 17) / 4 }' >stages.tsv
    hmm-bw -e inverse -k 3 --left-right stages.tsv >fit.model
    close_to 0.1 <(key mean fit.model) <(printf '1\t5\t0\n2\t0\t0\n3\t9\t0\n')
    [ "$(key trans fit.model | awk '{ for (i = 2; i <= $1; i++) printf "%s ", $i }')" = "0 0 0 " ]
    [ "$(key parameters fit.model)" = 5 ]
}

@test "labels against a left-right chain are an impossible row" {
    labelled a 1 a 2 b 8 b 9 b 7 a 1 b 8 >rows.tsv
    fails_with 1 'rows.tsv:7: this row is impossible' hmm-bw -e inverse --labels kind --left-right -c x:0 rows.tsv
}

@test "--fix holds each part, zeros stay zero, and only free parameters count" {
    three_states 400 --seq-length 40 >sim.tsv
    hmm-init -e inverse -k 3 sim.tsv | sed 's/^trans	1.*/trans	1	0.5	0.5	0/' >start.model
    for part in start:5 trans:2 mean:7; do
        hmm-bw -m start.model --fix ${part%:*} sim.tsv >fit.model
        for name in start trans mean; do
            run cmp -s <(key $name fit.model) <(key $name start.model)
            [ "$status" = "$([ $name = ${part%:*} ] && echo 0 || echo 1)" ]
        done
        [ "$(key trans fit.model | awk 'NR == 1 { print $4 }')" = 0 ]
        [ "$(key parameters fit.model)" = ${part#*:} ]
    done
}

@test "--by shrinks each value's counts toward the pooled matrix by four moves" {
    awk 'BEGIN { print "day\tkind\tx:0"; for (t = 0; t <= 60; t++)
        print t % 3 ? "week" : "end", t % 3 ? "a" : "b", t % 3 ? t % 3 : 9 + t % 2 }' | tr ' ' '\t' >rows.tsv
    hmm-bw -e inverse --labels kind --by day -c x:0 rows.tsv >fit.model
    [ "$(key by-values fit.model)" = $'end\tweek' ]
    close_to 1e-12 <(key trans fit.model) <(printf '1\t0.5\t0.5\n2\t1\t0\n')
    close_to 1e-12 <(key by-trans fit.model) <(awk -v OFS='\t' -v OFMT=%.17g \
        'BEGIN { print 1, 2 / 24, 22 / 24; print 2, 1, 0; print 3, 22 / 24, 2 / 24; print 4, 1, 0 }')
    fails_with 1 'day' hmm-bw -m fit.model <(cut -f 2- rows.tsv)
    hmm-bw -m fit.model --by kind rows.tsv >other.model
    [ "$(key by-values other.model)" = $'b\ta' ]
}
