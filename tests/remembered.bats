#!/usr/bin/env bats
# What a fit takes from its input and options, and what its model remembers of that.

load helpers

# Six units that each step from 0 to 5, with -999 for a missing value.
setup() {
    enter_fresh_folder
    awk 'BEGIN {
        print "unit,half,y"
        for (row = 0; row < 240; row++)
            print "u" int(row / 40) ",h" int(row / 120) "," \
                (row % 17 == 3 ? -999 : 5 * (row % 40 >= 20) + sin(row * row))
    }' >units.csv
}

@test "every command that takes a model reads as its fit did" {
    for sequences in '--seq unit' '--seq-length 40'; do
        read -ra reading <<<"$sequences --na -999"
        hmm-bw -k 2 --left-right -c y "${reading[@]}" units.csv >model
        for command in hmm-decode hmm-fb hmm-predict hmm-plot hmm-stats hmm-bw fd-dist; do
            "$command" -m model "${reading[@]}" units.csv >told
            [ -s told ]
            "$command" -m model units.csv | cmp - told
        done
        hmm-decode -m model --segments units.csv >stays
        [ "$(wc -l <stays)" -eq 13 ]
    done
}

@test "starts, checkpoints and updates keep the record, with the column by name" {
    hmm-init -k 2 -c y --seq 1 --na -999 units.csv >start
    hmm-stats -m start units.csv | hmm-update -m start >updated
    hmm-bw -k 2 -c y --seq 1 --na -999 --checkpoint saved units.csv >fitted
    for model in start updated saved fitted; do
        [ "$(grep -E '^(seq|seq-length|na)\s' $model | xargs)" = "seq unit na -999" ]
    done
}

@test "an option overrides the record, and a stream keeps its own seq" {
    sequences() { hmm-decode -m model "$@" | cut -f 1 | uniq | xargs; }
    for sequences in '--seq unit' '--seq-length 40'; do
        # shellcheck disable=SC2086 # two words
        hmm-bw -k 2 -c y $sequences --na -999 units.csv >model
        [ "$(sequences --seq half units.csv)" = "seq h0 h1" ]
        [ "$(sequences --seq-length 80 units.csv)" = "seq 1 2 3" ]
        [ "$(sed 1s/half/seq/ units.csv | sequences)" = "seq h0 h1" ]
    done
    sed s/-999/gone/ units.csv | hmm-bw -m model --seq half --na gone >refitted
    [ "$(grep -E '^(seq|seq-length|na)\s' refitted | xargs)" = "seq half na gone" ]
}

@test "input without the recorded column is refused" {
    hmm-bw -k 2 -c y --seq unit --na -999 units.csv >model
    cut -d , -f 2- units.csv >bare.csv
    fails_with 1 'no column "unit".*--seq' hmm-decode -m model bare.csv
}

@test "the emission is student unless an option belongs to another" {
    emission() { hmm-init -k 2 --na -999 "$@" units.csv | awk '$1 == "emission" { print $2 }'; }
    [ "$(emission -c y)" = student ]
    [ "$(emission -c y --cov diag)" = student ]
    [ "$(emission -c y --metric l2)" = inverse ]
    [ "$(emission -c y --skip-last)" = inverse ]
    [ "$(emission --margins y=gaussian)" = copula ]
}

@test "hmm-bw names the numeric columns that it leaves out, unless they were chosen or have a use" {
    awk 'BEGIN {
        print "unit,kind,note,temp,wind,x:0,x:1"
        for (i = 0; i < 60; i++) print int(i / 30) "," i % 2 ",n" i "," (i ? i / 7 : "NA") ",3," sin(i) "," cos(i * i)
    }' >mixed.csv
    run -0 --separate-stderr hmm-bw -e inverse -k 1 --seq unit --by kind mixed.csv
    [[ $stderr == *"left out of the fit: temp, wind;"* ]]
    run -0 --separate-stderr hmm-bw -e inverse -k 1 -c x mixed.csv
    [[ $output == fdhmm-model* && -z $stderr ]]
    fd-grid --window 2 --value temp mixed.csv >windows.tsv
    run -0 --separate-stderr hmm-bw -e inverse -k 1 windows.tsv
    [[ $output == fdhmm-model* && -z $stderr ]]
}
