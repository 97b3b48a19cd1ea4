load helpers

# Works in a copy of the example's folder.
enter() {
    unset MAKEFLAGS
    cp -R "$ROOT/examples/$1" example && cd example && make -s clean
}

# error_below LIMIT COLUMN FILE: the states match the column in all but this share of the rows.
error_below() {
    hmm-eval --truth "$2" "$3" | awk -v limit="$1" '$1 == "error" { good = $2 < limit } END { exit !good }'
}

# resumes PROGRAM FILE [SETTING ...]: after a run in which the program was killed halfway through
# its work, another makes the same file as an undisturbed run did.
resumes() {
    local program=$1 file=$2
    shift 2
    mv "$file" ../wanted
    make -s clean
    mkdir ../faulty
    printf '#!/bin/sh\necho half\nkill -9 $$\n' >"../faulty/$program"
    chmod +x "../faulty/$program"
    PATH=$PWD/../faulty:$PATH run ! make -s -k -j 3 "$@"
    make -s -j 3 "$@" >/dev/null
    cmp "$file" ../wanted
}

@test "rentals: working days, the Fourth of July and a week's forecast" {
    need_data
    enter rentals
    make -s -j 3 DATA="$FDHMM_DATA/bike-hour.csv" STATES='2 3' >/dev/null
    hmm-decode -m 2.model -o two.tsv days.tsv
    error_below 0.02 workingday two.tsv
    [[ $(grep '^bic' best.model) == $(grep -h '^bic' 2.model 3.model | sort -k 2,2n | sed -n 1p) ]]
    grep -q '^2012-07-04' odd.tsv
    [[ $(head -n 1 odd.tsv) == id* && $(wc -l <odd.tsv) -eq 11 && $(wc -l <forecast.tsv) -eq 8 ]]
    grep -q '</svg>' days.svg
    resumes awk odd.tsv DATA="$FDHMM_DATA/bike-hour.csv" STATES='2 3'
}

@test "forecast: one recipe beats ridge regression on rentals and on demand, and its bands cover" {
    need_data
    enter forecast
    # beats LIMIT: ridge regression's mean absolute error.
    beats() {
        awk -v limit="$1" '{ print; got[$1] = $2 } END { exit !(got["mae"] > 0 && got["mae"] < limit &&
            got["coverage"] > 0.87 && got["coverage"] < 0.93) }' scores.tsv
    }
    make -s -j 3 DATA="$FDHMM_DATA/bike-hour.csv" >/dev/null
    beats 50.3
    grep -q '</svg>' forecast.svg
    resumes hmm-predict scores.tsv DATA="$FDHMM_DATA/bike-hour.csv"
    xz -dc "$FDHMM_DATA/victoria.csv.xz" >victoria.csv
    make -s DATA=victoria.csv DAYS=730 READ='--time Time --value Demand,Temperature --keep Holiday' \
        GIVEN='--given weekday,Holiday --given-smooth Temperature' >/dev/null
    beats 113
}

@test "rentals: the publisher's archive is unpacked, and a failed download leaves no data" {
    enter rentals
    mkdir ../mock
    printf '#!/bin/sh\n: >rentals.zip\n' >../mock/curl
    # shellcheck disable=SC2016 # the mock expands it
    printf '#!/bin/sh\nprintf "dteday,hr,cnt,weekday,workingday\\n2011-01-01,0,16,6,0\\n"\nexit $STATUS\n' >../mock/unzip
    chmod +x ../mock/*
    STATUS=1 PATH=$PWD/../mock:$PATH run ! make -s days.tsv
    [[ ! -e hour.csv ]]
    STATUS=0 PATH=$PWD/../mock:$PATH make -s days.tsv
    [[ $(tail -n 1 days.tsv) == $'1\t2011-01-01\t6\t0\t16' ]]
}

@test "heartbeats: one raw signal labels the beats of another" {
    enter heartbeats
    make -s -j 3 >/dev/null
    [[ ! -e first-events.csv && ! -e second-events.csv ]]
    make -s score >/dev/null
    awk 'NR > 1 { wrong += $NF != ($(NF - 1) == 1 ? "N" : "V"); odd += $NF == "V" }
        END { exit NR != 201 || wrong > 2 || odd < 20 }' scored.tsv
    resumes fd-align live.tsv
}

@test "own emissions: Poisson counts are decoded better than by a threshold" {
    enter own-emissions
    make -s -j 3 >/dev/null
    awk 'NR > 1 { wrong += $3 != $5; naive += $3 != 1 + ($4 > 4) }
        END { exit NR != 2001 || wrong > naive / 2 }' states.tsv
    # The chances of the counts from 0 to 40 add up to 1 in each state.
    { echo n; seq 0 40; } | awk -v rates='2 6' -f poisson.awk |
        awk 'NR > 1 { a += exp($2); b += exp($3) } END { exit (a - 1) ^ 2 + (b - 1) ^ 2 > 1e-18 }'
    resumes awk states.tsv
}

@test "from hmmhdd: the analysis finds the simulated states" {
    enter from-hmmhdd
    make -s -j 3 >/dev/null
    error_below 0.02 truth states.tsv
    resumes hmm-bw posterior.tsv
}

@test "from hmmhdd: R writes and reads streams" {
    command -v Rscript >/dev/null || skip "R is not installed"
    enter from-hmmhdd
    [[ $(make -s r) == 'wrong: 0 of 60'* ]]
}

@test "from hmmhdd: Python writes and reads streams" {
    command -v python3 >/dev/null || skip "Python is not installed"
    enter from-hmmhdd
    [[ $(make -s python) == 'wrong: 0 of 60' ]]
}
