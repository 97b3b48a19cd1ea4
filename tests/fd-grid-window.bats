# Windows and events.
load helpers
load fd-grid

# Writes signal.csv, of so many rows: x is the row's number, and t is that over the rate.
signal() {
    awk -v rows="$1" -v rate="${2:-1}" 'BEGIN { print "t,x,tag"
        for (i = 0; i < rows; i++) printf "%.6f,%d,%s\n", i / rate, i, i % 4 == 3 ? "at" i : "" }' >signal.csv
}

@test "windows follow each other, and a message counts the rows left over" {
    signal 8
    gives fd-grid --window 3 --value x --keep tag signal.csv <<'END'
seq id tag x:0 x:1 x:2
1   0  NA  0   1   2
1   3  NA  3   4   5
END
    fails_with 0 'left out 2 last rows' fd-grid --window 3 --value x signal.csv
    fails_with 1 'the 9 rows of one window' fd-grid --window 9 --value x signal.csv
}

@test "windows overlap or skip rows, all through a long signal" {
    signal 9000
    for shape in '4 1' '5 3000' '2500 700'; do
        read -r size step <<<"$shape"
        fd-grid --window "$size" --step "$step" --value x --keep tag signal.csv |
            awk -v size="$size" -v step="$step" 'NR > 1 {
                start = (NR - 2) * step
                if ($2 != start || $3 != "NA" || NF != size + 3) exit 1
                for (i = 0; i < size; i++) if ($(i + 4) != start + i) exit 1
                rows++ }
                END { exit rows != int((9000 - size) / step) + 1 }'
    done
}

@test "no window spans two subjects" {
    printf 'who,x\na,1\na,2\na,3\nb,4\nb,5\n' >in.csv
    gives fd-grid --window 2 --value x --seq who -n 3 in.csv <<'END'
seq id x:0 x:0.5 x:1
a   0  1   1.5   2
b   0  4   4.5   5
END
    echo a,6 >>in.csv
    fails_with 1 'comes back' fd-grid --window 2 --value x --seq who in.csv
}

@test "a window is written at its last row" {
    printf 'x\n5\n6\n7\n' | answers_live $'5\t6\t7' fd-grid --window 3 --value x
}

@test "a stream of any shape needs little memory" {
    need_native
    awk 'BEGIN { print "t,id,x"; for (i = 0; i < 2000000; i++) print i "," int(i / 50) ",1" }' >in.csv
    printf 'sample\n5\n1999990\n' >events.csv
    for shape in '--window 50' '--period 50 --time t -n 5' '--long --id id --grid 0:10:40' \
        '--events events.csv --after 5'; do
        # The samples alone would take 48 MB.
        piped in.csv bash -c "ulimit -v 40000; fd-grid -j 1 --value x $shape" >out.tsv
        [[ $(tail -n 1 out.tsv) == *$'\t1\t1' ]]
    done
}

@test "events in any order carry their labels, and the signal's ends are NA" {
    signal 10
    printf 'kind,sample\nV,9\nN,0\nN,4\nF,5\n' >events.csv
    gives fd-grid --events events.csv --before 1 --after 2 --value x --keep tag signal.csv <<'END'
seq id kind tag x:-1 x:0 x:1 x:2
1   0  N    NA  NA   0   1   2
1   4  N    at3 3    4   5   6
1   5  F    at7 4    5   6   7
1   9  V    NA  8    9   NA  NA
END
}

@test "on a clock, an event moves to the nearest sample, or the signal is resampled around it" {
    signal 4000 4
    printf 'when\n1\n900.3125\n' >events.csv
    cut=(fd-grid --events events.csv --before 0.25 --after 0.5 --time t --value x signal.csv)
    gives "${cut[@]}" <<'END'
seq id       x:-0.25 x:0  x:0.25 x:0.5
1   1        3       4    5      6
1   900.3125 3600    3601 3602   3603
END
    [[ $("${cut[@]}" -n 2 --bin pick | tail -n 1) == $'1\t900.3125\t3600.25\t3603.25' ]]
}

@test "times that were rounded for printing still give whole samples" {
    signal 3600 360
    printf 't\n2.5\n7.002778\n' >events.csv
    fd-grid --events events.csv --before 0.25 --after 0.45 --time t --value x signal.csv >out.tsv
    [[ $(sed -n 2p out.tsv | cut -f 3- | xargs) == $(seq 810 1062 | xargs) ]]
    [[ $(sed -n 3p out.tsv | cut -f 3- | xargs) == $(seq 2431 2683 | xargs) ]]
}

@test "timestamps count in seconds, and an absent sample is NA" {
    printf 't,x\n2024-01-01 23:59:58,1\n2024-01-01 23:59:59,2\n2024-01-02 00:00:00,3\n2024-01-02 00:00:02,5\n' >in.csv
    printf 't\n2024-01-02T00:00:00\n' >events.csv
    gives fd-grid --events events.csv --before 1 --after 2 --time t --value x in.csv <<'END'
seq id                  x:-1 x:0 x:1 x:2
1   2024-01-02T00:00:00 2    3   NA  5
END
}

@test "each subject has its own events" {
    printf 'who,x\na,1\na,2\nb,3\nb,4\n' >in.csv
    printf 'who,at\nb,1\na,1\nb,0\n' >events.csv
    gives fd-grid --events events.csv --after 1 --seq who --value x in.csv <<'END'
seq id x:0 x:1
a   1  2   NA
b   0  3   4
b   1  4   NA
END
    echo c,0 >>events.csv
    fails_with 1 'sequences that the signal lacks' fd-grid --events events.csv --after 1 --seq who --value x in.csv
}

@test "events that do not fit the signal get a message" {
    signal 20
    cut=(fd-grid --events events.csv --before 1 --after 1 --value x)
    printf 't\n2.5\n' >events.csv
    fails_with 1 'events.csv:2: .*--time' "${cut[@]}" signal.csv
    backward signal.csv >back.csv
    fails_with 1 'back.csv:3: the time goes back' "${cut[@]}" --time t back.csv
    printf 't,x\n0,1\n1,1\n2,1\n3,1\n4,1\n5,1\n6,1\n6.2,1\n7,1\n8,1\n' >uneven.csv
    printf 't\n1\n6\n' >events.csv
    fails_with 1 'uneven.csv:9: .*--grid' "${cut[@]}" --time t uneven.csv
    printf 't\n2500\n' >events.csv
    fails_with 1 'no value at any event' "${cut[@]}" signal.csv
}

@test "row names are not the events, whose column must be named if there is a choice" {
    signal 20
    cut=(fd-grid --events events.csv --after 1 --value x signal.csv)
    for table in ',peak\n0,5\n1,9' '"","peak"\n"3",5\n"7",9' 'side,peak\nL,5\nR,9'; do
        printf '%b\n' "$table" >events.csv
        [[ $("${cut[@]}" 2>remarks | cut -f 2 | xargs) == 'id 5 9' ]]
        [[ ! -s remarks ]]
    done
    printf 'side,stride,peak\nL,1,5\nR,2,9\n' >events.csv
    fails_with 1 '"stride" or "peak"; name it with --event-time' "${cut[@]}"
    [[ $("${cut[@]}" --event-time stride 2>&1 | cut -f 2 | xargs) == 'id 1 2' ]]
    fails_with 1 'nowhere' "${cut[@]}" --event-time nowhere
}

@test "times that are rounded give the signal's true step, wherever the recording begins" {
    printf 't\n5\n' >events.csv
    for first in 0 1 2; do
        awk -v first=$first 'BEGIN { print "t,v"
            for (i = first; i < 3000; i++) printf "%.3f,%d\n", i / 360, i }' >signal.csv
        fd-grid --events events.csv --time t --before 0.25 --after 0.5 --value v signal.csv >$first.tsv
    done
    cmp 0.tsv 1.tsv
    cmp 0.tsv 2.tsv
    [ "$(tail -n 1 0.tsv | cut -f 3-)" = "$(seq 1710 1980 | paste -s)" ]
}

@test "a window has the label that most of its rows have" {
    printf '%s\n' x,act 1,sit 2,walk 3,walk 4,walk 5,run 6,sit 7,sit 8,run 9,fall 10, 11, 12, 13,a 14,a 15,a 16,a >in.csv
    [[ $(fd-grid --window 4 --value x --keep act in.csv | cut -f 3 | xargs) == 'act walk run NA a' ]]
    awk 'BEGIN { print "x,third,act"; for (i = 0; i < 9000; i++) print i "," (i % 3 > 0) "," int(i / 100) }' >in.csv
    fd-grid --window 9 --step 7 --value x --keep third,act in.csv |
        awk 'NR > 1 { wrong += $3 != 1 || $4 != int(($2 + 4) / 100) } END { exit wrong || NR != 1286 }'
}

@test "--until next stretches each cycle onto 0 to 1, with its length" {
    signal 5000
    printf 'sample,foot\n10,L\n12,R\n4012,L\n' >events.csv
    gives fd-grid --events events.csv --until next -n 5 --value x signal.csv <<'END'
seq id foot length x:0 x:0.25 x:0.5 x:0.75 x:1
1   10 L    2      10  10.5   11    11.5   12
1   12 R    4000   12  1012   2012  3012   4012
END
    fails_with 2 'needs -n' fd-grid --events events.csv --until next --value x signal.csv
    echo 12,L >>events.csv
    fails_with 1 'same time' fd-grid --events events.csv --until next -n 5 --value x signal.csv
    printf 'sample\n10\n' >events.csv
    fails_with 1 'two events' fd-grid --events events.csv --until next -n 5 --value x signal.csv
}

@test "--until takes each event's own end, and curves may overlap" {
    signal 4000 10
    printf 'stop,start\n300.1,0.1\n100.3,100.1\n' >events.csv
    fd-grid --events events.csv --until stop -n 3 --time t --value x signal.csv >out.tsv
    tr -s ' ' '\t' <<'END' | close_to 1e-12 out.tsv /dev/stdin
seq id    stop  length x:0  x:0.5 x:1
1   0.1   300.1 300    1    1501  3001
1   100.1 100.3 0.2    1001 1002  1003
END
    [[ $(cut -f 4 out.tsv | xargs) == 'length 300 0.2' ]]
    echo 2,5 >>events.csv
    fails_with 1 'events.csv:4: column stop: .*not a duration' \
        fd-grid --events events.csv --until stop -n 3 --time t --value x signal.csv
}

@test "no cycle runs from one subject into the next" {
    printf 'who,x\na,1\na,2\na,3\nb,4\nb,5\nb,6\n' >in.csv
    printf 'who,sample\na,0\na,2\nb,1\nb,2\n' >events.csv
    gives fd-grid --events events.csv --until next -n 2 --seq who --value x in.csv <<'END'
seq id length x:0 x:1
a   0  2      1   3
b   1  1      5   6
END
}
