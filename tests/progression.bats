load helpers

setup() {
    enter_fresh_folder
    cp "$ROOT"/examples/progression/{Makefile,true.model,intervals.awk} .
    unset MAKEFLAGS
}

@test "the stages come back, and most intervals hold the truth" {
    make -s -j 2 REPLICATES=40 >/dev/null
    awk -F '\t' 'NR > 1 { wrong += $2 != $NF } END { exit NR != 2401 || wrong > 0.05 * NR }' stages.tsv
    awk -F '\t' '$2 ~ /mean|sd|shape|rate|scale|with/ {
        count++; held += $5 <= $3 && $3 <= $6; bad += !($5 < $4 && $4 < $6) }
        END { exit count != 27 || held < 22 || bad }' intervals.tsv
    [ "$(grep -h '^loglik' replicates/*.model | sort -u | wc -l)" -eq 40 ]
}

@test "a run that lost a simulation halfway carries on to the same intervals" {
    make -s REPLICATES=6 PATIENTS=50 intervals.tsv
    mv intervals.tsv wanted
    make -s clean
    mkdir faulty
    cat >faulty/hmm-sim <<END
#!/bin/sh
case "\$*" in
*'--seed 4'*) '$(command -v hmm-sim)' "\$@" | dd bs=1 count=9000 2>/dev/null ;;
*) exec '$(command -v hmm-sim)' "\$@" ;;
esac
END
    chmod +x faulty/hmm-sim
    PATH=$PWD/faulty:$PATH run ! make -s -j 3 REPLICATES=6 PATIENTS=50 intervals.tsv
    [ ! -e replicates/4.model ]
    make -s -j 3 REPLICATES=6 PATIENTS=50 intervals.tsv
    cmp intervals.tsv wanted
}

@test "a changed setting is noticed" {
    make -s REPLICATES=3 PATIENTS=50 intervals.tsv
    make -s REPLICATES=1 PATIENTS=50 intervals.tsv
    awk -F '\t' 'NR > 1 && $5 != $6 { exit 1 }' intervals.tsv
    make -s REPLICATES=1 PATIENTS=60 intervals.tsv
    grep -qx $'observations\t720' replicates/1.model
}
