#!/usr/bin/env bats
load helpers
load chains

# signal SAMPLES FORMULA: in the sample t. bump(at, width) is 1 at its top; noise() has variance 1.
signal() {
    awk -v samples="$1" '
        function uniform() { return (state = state * 16807 % 2147483647) / 2147483647 }
        function noise() { return sqrt(-2 * log(uniform())) * cos(6.2831853 * uniform()) }
        function bump(at, width) { return at * at > width * width / 4 ? 0 : cos(3.14159265 * at / width) ^ 2 }
        BEGIN {
            state = 20270104
            print "x"
            for (t = 0; t < samples; t++) {
                value = ('"$2"')
                if (value "" == "NA") print "NA"; else printf "%.17g\n", value
            }
        }'
}

# found_at TOLERANCE FIRST STEP LAST: the peaks on standard input are these, and no others.
found_at() {
    sed 1d | cut -f 2 | paste - <(seq "$2" "$3" "$4") |
        awk -v limit="$1" 'NF != 2 || ($1 - $2) ^ 2 > limit ^ 2 { print; bad = 1 } END { exit bad }'
}

@test "clean peaks of either sign have their exact place, height and interval" {
    signal 900 '7 + 2 * bump(t - 100, 20) - 3 * bump(t - 350, 20) + bump(t - 800, 20)' >in.tsv
    fd-peaks --value x --width 20 in.tsv >got
    same got 'seq sample height interval' '1 100 2 NA' '1 350 -3 250' '1 800 1 450'
}

@test "the threshold follows a signal that fades and drifts, in any unit, at half and twice the width" {
    for shape in '1 30' '1e-60 15' '1e60 60'; do
        read -r unit width <<<"$shape"
        signal 60000 "$unit * exp(-t / 9000) * (bump(t % 200 - 100, $width) + sin(t / 300) + noise() / 20)" |
            fd-peaks --value x --width 30 --apart 72 | found_at 4 100 200 59900
    done
}

@test "rare peaks are found in white noise, and nothing in noise, a slope or a constant" {
    signal 100000 '4 * bump(t % 20000 - 9000, 30) + noise()' | fd-peaks --value x --width 30 |
        found_at 4 9000 20000 89000
    for formula in 'noise()' 't / 7' 0.1; do
        [[ $(signal 20000 "$formula" | fd-peaks --value x --width 12) == "$(table 'seq sample height interval')" ]]
    done
}

@test "single samples and fast waves are not taken for noise" {
    signal 800 't % 8 == 4' | fd-peaks --value x --width 1 --apart 4 | found_at 0 4 8 796
    signal 800 'sin(t * 3.14159265 / 4)' | fd-peaks --value x --width 4 --apart 6 --sign positive | found_at 0 2 8 794
}

@test "a wave has its crests, its troughs, or both" {
    signal 1000 'sin(t * 3.14159265 / 50)' >in.tsv
    fd-peaks --value x --width 50 --apart 60 --sign positive in.tsv | found_at 3 25 100 925
    fd-peaks --value x --width 50 --apart 60 --sign negative in.tsv | found_at 3 75 100 975
    fd-peaks --value x --width 50 --apart 40 in.tsv | found_at 3 25 50 975
}

@test "every breath is found, however their depths differ" {
    signal 8000 '(1 + int(t / 100) ^ 2 % 7 / 4) * bump(t % 100 - 50, 100) + noise() / 20' |
        fd-peaks --value x --width 70 --apart 60 --sign positive | found_at 10 50 100 7950
}

@test "--apart and --threshold decide on a lesser peak" {
    signal 2000 'bump(t % 400 - 100, 10) + 0.8 * bump(t % 400 - 300, 10)' >in.tsv
    fd-peaks --value x --width 10 --apart 200 in.tsv | found_at 0 100 200 1900
    fd-peaks --value x --width 10 --apart 201 in.tsv | found_at 0 100 400 1700
    signal 2000 'bump(t % 400 - 100, 10) + 0.15 * bump(t % 400 - 180, 10)' >in.tsv
    fd-peaks --value x --width 10 --apart 50 in.tsv | found_at 0 100 400 1700
    fd-peaks --value x --width 10 --apart 50 --threshold 0.1 in.tsv | cut -f 2 | grep -c '80$' | grep -x 5
}

@test "a tall afterwave is no peak, but a small peak among large ones is" {
    signal 6000 'bump(t % 300 - 100, 20) + 0.9 * bump(t % 300 - 200, 50)' |
        fd-peaks --value x --width 30 --apart 72 | found_at 1 100 300 5800
    signal 6000 '(int(t / 250) % 3 == 1 ? 0.45 : 1) * bump(t % 250 - 100, 20) + noise() / 50' |
        fd-peaks --value x --width 30 --apart 72 | found_at 1 100 250 5850
}

@test "noise as smooth as the peaks is not taken for them" {
    signal 60000 'bump(t % 280 - 100, 24) + (slow = 0.8 * slow + (fast = 0.8 * fast + noise())) / 50' |
        fd-peaks --value x --width 30 --apart 72 >peaks
    awk 'NR > 1 { if (($2 % 280 - 100) ^ 2 <= 25) right++; else wrong++ }
        END { print right, wrong + 0; exit !(right >= 212 && wrong <= 10) }' peaks
}

@test "a gap and its jump make no peak, and a wild value is forgotten" {
    signal 1000 't > 320 && t < 690 || t % 17 == 0 ? "NA" : 50 * (t > 500) + bump(t % 200 - 130, 20)' |
        fd-peaks --value x --width 20 | cut -f 2,4 >got
    same got 'sample interval' '130 NA' '730 NA' '930 200'
    signal 9000 't == 50 ? 1e30 : bump(t % 100 - 50, 10)' | fd-peaks --value x --width 10 |
        awk 'NR == 1 || $2 > 1200' | found_at 0 1250 100 8950
}

@test "fd-grid cuts at the peaks of each subject, counting blank rows alike" {
    awk 'BEGIN { print "who,x"; for (t = 0; t < 200; t++) print (t < 100 ? "a," : "b,") (t % 55 == 20) }' >in.csv
    fd-peaks --value x --width 1 --seq who -b in.csv >peaks.bin
    fd-grid --events peaks.bin --before 1 --after 1 --value x --seq who in.csv | cut -f 1,2,4- >got
    same got 'seq id interval x:-1 x:0 x:1' 'a 20 NA 0 1 0' 'a 75 55 0 1 0' 'b 30 NA 0 1 0' 'b 85 55 0 1 0'
    awk 'BEGIN { print "note,x"; for (t = 0; t < 60; t++) print (t == 9 ? "," : "ok," (t == 30)) }' >blank.csv
    fd-peaks --value x --width 2 blank.csv | fd-grid --events - --after 1 --value x blank.csv | cut -f 2,5 >got
    same got 'id x:0' '30 1'
}

@test "live input gets its peaks before it ends, and the same as a file" {
    signal 1000 'bump(t % 300 - 100, 10) + noise() / 50' >in.tsv
    go_live fd-peaks --value x --width 10
    sed -n 1,500p in.tsv >&8
    await_lines 3
    sed 1,500d in.tsv >&8
    hang_up
    found_at 1 100 300 700 <live.out
    fd-peaks --value x --width 10 in.tsv | cmp - live.out
}

@test "fd-grid cuts at live peaks before they end, and the same as from files" {
    signal 1000 'bump(t % 300 - 100, 10)' >in.tsv
    cut_at_peaks() { fd-peaks --value x --width 10 | fd-grid --events - --after 2 --value x <(cat in.tsv); }
    go_live cut_at_peaks
    sed -n 1,500p in.tsv >&8
    await_lines 3
    sed 1,500d in.tsv >&8
    hang_up
    fd-peaks --value x --width 10 in.tsv | fd-grid --events - --after 2 --value x in.tsv | cmp - live.out
}

@test "piped events that trickle in match a file's for each subject, and need --sort if out of order" {
    awk 'BEGIN { print "who,x"; for (t = 0; t < 90; t++) print substr("abc", int(t / 30) + 1, 1) "," t }' >in.csv
    trickle() { while read -r line; do echo "$line" && sleep 0.02; done <events.csv; }
    for events in 'a,2 a,9 a,20 b,4 c,1 c,8' 'c,1 c,8 a,2 a,9'; do
        tr ' ' '\n' <<<"who,sample $events" >events.csv
        for shape in --after=2 '--until=next -n3'; do
            read -ra options <<<"$shape --seq who --value x"
            fd-grid --events events.csv "${options[@]}" in.csv >wanted
            trickle | fd-grid --events - "${options[@]}" <(cat in.csv) | cmp - wanted
        done
    done
    echo a,5 >>events.csv
    fails_with 1 'out of order.*--sort' fd-grid --events <(cat events.csv) "${options[@]}" <(cat in.csv)
    fd-grid --events events.csv "${options[@]}" in.csv >wanted
    fd-grid --sort --events <(cat events.csv) "${options[@]}" <(cat in.csv) | cmp - wanted
}

@test "several columns, no width, and a value too large are refused" {
    table 'x y' '1 2' '1e200 3' >in.tsv
    fails_with 2 'names 2 columns' fd-peaks --value x,y --width 3 in.tsv
    fails_with 2 'width' fd-peaks --value x in.tsv
    fails_with 1 'in.tsv:3: column x: 1e\+200 is beyond' fd-peaks --value x --width 3 in.tsv
}

@test "99% of real heartbeats are found within 50 ms, and 99% of what is found are beats" {
    need_data
    for record in 106 215 223; do
        xz -dc "$FDHMM_DATA/raw-ecg/$record-signal.tsv.xz" | fd-peaks --value a --width 30 --apart 72 >peaks
        xz -dcf "$FDHMM_DATA/raw-ecg/$record"-beats.tsv* | awk '
            FNR == 1 { next }
            NR == FNR { beats++; for (i = -18; i <= 18; i++) near[$1 + i] = 1; next }
            { found++; right += $2 in near }
            END { print right, beats, found; exit !(beats > 2000 && right > 0.99 * beats && right > 0.99 * found) }' - peaks
    done
}
