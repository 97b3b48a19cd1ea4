load helpers
load fd-grid

daily=(fd-grid --period day --time t --value x)

@test "days have their ISO date and a grid in hours, and an absent day keeps its row" {
    series '2024-02-28 00:00' '2024-02-28 12:30' '2024-03-01 12:30'
    gives "${daily[@]}" in.csv <<'END'
seq id         x:0 x:12.5
1   2024-02-28 1   2
1   2024-02-29 NA  NA
1   2024-03-01 NA  3
END
}

@test "hours, weeks and years" {
    series '2023-12-31 23:15' '2024-01-01 00:15:30'
    gives fd-grid --period hour --time t --value x in.csv <<'END'
seq id               x:15 x:15.5
1   2023-12-31T23:00 1    NA
1   2024-01-01T00:00 NA   2
END
    series 1969-12-28 1969-12-29 '1970-01-04 06:00'
    gives fd-grid --period week --time t --value x in.csv <<'END'
seq id         x:0 x:144 x:150
1   1969-12-22 NA  1     NA
1   1969-12-29 2   NA    3
END
    series 2023-01 2023-03 2024-01 2024-03
    gives fd-grid --period year --time t --value x in.csv <<'END'
seq id   x:0 x:60
1   2023 1   2
1   2024 3   4
END
}

@test "every day of three centuries has its own row" {
    awk 'BEGIN { print "y,m,d,x"; split("31 28 31 30 31 30 31 31 30 31 30 31", days)
        for (y = 1850; y < 2150; y++) for (m = 1; m <= 12; m++)
            for (d = 1; d <= days[m] + (m == 2 && y % 4 == 0 && (y % 100 || y % 400 == 0)); d++) {
                print y "," m "," d ",1"; printf "%d-%02d-%02d\n", y, m, d >"expected" } }' >in.csv
    fd-grid --period day --time y,m,d --value x --grid 0:1:0 in.csv | sed 1d | cut -f 2 | cmp - expected
}

@test "decimal times fall into the right numeric period and onto one grid" {
    awk 'BEGIN { print "t,x"; for (i = -3; i < 3000; i++) printf "%.1f,%d\n", i / 10, (i + 3) % 3 }' >in.csv
    fd-grid --period 0.3 --time t --value x in.csv >out.tsv
    [[ $(head -n 1 out.tsv) == $'seq\tid\tx:0\tx:0.1\tx:0.2' ]]
    [[ $(sed -n '2p; 3p; 6p; $p' out.tsv | cut -f 2 | xargs) == '-0.3 0 0.9 299.7' ]]
    [[ $(sed 1d out.tsv | cut -f 3- | sort -u) == $'0\t1\t2' ]]
}

@test "one moment in many spellings" {
    for stamp in '2024-01-31 17:30' 2024-01-31T17:30:00Z '2024/1/31 17:30:00.000 +0100' \
        '31/01/2024 17:30' '1/31/24 5:30 PM' '31.01.2024 17.30' '31-Jan-24 17:30 CET' \
        'Wed, January 31st, 2024, 5:30 p.m.' 20240131T173000 202401311730 1706722200 \
        1706722200000 '2024-01-31 17:30-05:00'; do
        series "$stamp"
        [[ $(TZ=XYZ-9 "${daily[@]}" in.csv | xargs) == 'seq id x:17.5 1 2024-01-31 1' ]]
    done
    series '2024-01-31 00:00' '1/31/2024 12:30 AM' '1/31/2024 12:30 PM'
    [[ $("${daily[@]}" in.csv | xargs) == 'seq id x:0 x:0.5 x:12.5 1 2024-01-31 1 2 3' ]]
}

@test "a time in several columns" {
    printf 'date,clock,year,month,day,hour,minute,x\n2024-01-02,17:30,2024,1,2,17,30,1\n' >in.csv
    for time in date,clock date,hour,minute year,month,day,hour,minute day,month,year,clock; do
        [[ $(fd-grid --period day --time $time --value x in.csv | xargs) == 'seq id x:17.5 1 2024-01-02 1' ]]
    done
}

@test "--date-format takes a pattern" {
    for case in '%Y %j|2024 031 17:30' '%d%m%Y %H:%M|31012024 17:30' '%H:%M %d/%m/%Y|17:30 31/01/2024' \
        '%s|1706722200' 'ymd|24/01/31 17:30'; do
        series "${case#*|}"
        [[ $("${daily[@]}" --date-format "${case%|*}" in.csv | xargs) == 'seq id x:17.5 1 2024-01-31 1' ]]
    done
    fails_with 2 'pattern with a year' "${daily[@]}" --date-format DD/MM/YYYY in.csv
}

@test "impossible and unknown dates are named" {
    for stamp in 2023-02-29 2024-13-01 '2024-01-01 25:00' '2024-01-01 10:61' '2024-01-01 13:00 PM' 45322.5 noon; do
        series 2023-02-01 "$stamp" 2023-02-02
        fails_with 1 "in.csv:3: column t: \"$stamp\"" "${daily[@]}" in.csv
    done
    series 13/01/2024 01/14/2024
    fails_with 1 'in.csv:3: .*day first' "${daily[@]}" in.csv
}

@test "day or month first is settled by a date far ahead, or asked for" {
    awk 'BEGIN { print "t,x"; for (i = 0; i < 300000; i++) print "12/01/2024,1"; print "13/01/2024,2" }' >in.csv
    [[ $("${daily[@]}" in.csv | cut -f 2 | xargs) == 'id 2024-01-12 2024-01-13' ]]
    series 01/02/2024 01/03/2024
    fails_with 1 'in.csv:2: .*--date-format dmy or mdy' "${daily[@]}" in.csv
    fails_with 1 'date-format' piped in.csv "${daily[@]}"
    [[ $("${daily[@]}" --date-format mdy in.csv | cut -f 2 | xargs) == 'id 2024-01-02 2024-01-03' ]]
}

@test "the hour that comes twice is averaged, with offsets or without" {
    series 2021-06-09T01:00+02:00 2021-06-09T02:00+02:00 2021-06-09T02:00+01:00 2021-06-09T03:00+01:00
    [[ $("${daily[@]}" in.csv | tail -n 1) == $'1\t2021-06-09\t1\t2.5\t4' ]]
    series '2023-11-05 01:00' '2023-11-05 01:30' '2023-11-05 01:00' '2023-11-05 01:30'
    [[ $("${daily[@]}" in.csv | tail -n 1) == $'1\t2023-11-05\t2\t3' ]]
    series '2023-10-29 02:00' '2023-10-29 02:00'
    [[ $("${daily[@]}" in.csv | tail -n 1) == $'1\t2023-10-29\t1.5' ]]
}

@test "no other repeat passes for daylight saving" {
    for stamp in '2023-11-06 01:00' '2023-11-05 09:00' '2023-06-04 02:00' 2023-11-05T01:00Z; do
        series "$stamp" "$stamp"
        fails_with 1 'same time' "${daily[@]}" in.csv
    done
    series '2023-11-05 01:00' '2023-11-05 01:00' '2023-11-05 01:00'
    fails_with 1 'same time' "${daily[@]}" in.csv
}

@test "--split-gap begins a sequence after so many absent periods" {
    printf 'who,t,x\na,0,1\na,2,2\na,5,3\nb,1,4\n' >in.csv
    gives fd-grid --period 1 --time t --value x --seq who --split-gap 2 in.csv <<'END'
seq id x:0
a   0  1
a   1  NA
a   2  2
a/2 5  3
b   1  4
END
    [[ $(fd-grid --period 1 --time t --value x --split-gap 1 in.csv | cut -f 1 | xargs) == 'seq 1 1 1 2' ]]
}

@test "a mistyped year is refused or reported" {
    series 2024-01-01 2204-01-02 2024-01-03
    fails_with 1 'in.csv:3: 65[0-9]+ periods are absent between 2024-01-03 and 2204-01-02' "${daily[@]}" in.csv
    series 0 5000 10000 15000 20000
    fails_with 1 'in their unit' fd-grid --period 1 --time t --value x in.csv
    series 2024-01-01 2025-01-02
    fails_with 0 'absent periods: 366 .* before 2025-01-02' "${daily[@]}" in.csv
}

@test "resampling reaches across midnight, but not across a pause" {
    awk 'BEGIN { print "t,x"; for (t = 0.5; t < 16; t++) if (t < 7 || t > 9) print t "," t }' >in.csv
    cat >expected <<'END'
seq id x:0 x:1 x:2 x:3
1   0  NA  1   2   3
1   4  4   5   6   NA
1   8  NA  NA  10  11
1   12 12  13  14  15
END
    gives fd-grid --period 4 --time t --value x -n 4 in.csv <expected
    gives piped in.csv fd-grid --period 4 --time t --value x -n 4 <expected
    series 0 1 2 3
    [[ $(piped in.csv fd-grid --period 2 --time t --value x -n 4 | sed -n 2p) == $'1\t0\t1\t1.5\t2\t2.5' ]]
}

@test "shuffled rows of two subjects give the same curves, or in a stream a message" {
    awk 'BEGIN { print "who,t,x,tag"; for (s = 0; s < 2; s++) for (t = 0; t < 200; t++) print "s" s "," t "," t * (s + 1) ",at" t }' >in.csv
    { head -n 2 in.csv; sed 1,2d in.csv | awk 'BEGIN { srand(2) } { print rand() "\t" $0 }' | sort | cut -f 2; } >mixed.csv
    cut=(fd-grid --period 10 --time t --value x --seq who --keep tag)
    "${cut[@]}" in.csv >expected.tsv
    [[ $(sed -n 23p expected.tsv | cut -f 1-5) == $'s1\t10\tat10\t20\t22' ]]
    piped mixed.csv "${cut[@]}" | cmp - expected.tsv
    "${cut[@]}" -n 10 mixed.csv | cmp - expected.tsv
    piped mixed.csv "${cut[@]}" -n 10 --sort | cmp - expected.tsv
    fails_with 1 'out of order; --sort' piped mixed.csv "${cut[@]}" -n 10
    backward in.csv >back.csv
    fails_with 1 'curve 180 comes after a later one' piped back.csv "${cut[@]}" -n 10
}

@test "a period is written when the next one begins" {
    series '2024-01-01 00:00' '2024-01-01 12:00' '2024-01-02 00:00'
    answers_live $'2024-01-01\t1\t2' "${daily[@]}" -n 2 <in.csv
}

@test "the publisher's hourly traffic gives the daily curves and their sequences" {
    need_data
    cut=(fd-grid --period day --time date_time --value traffic_volume "$FDHMM_DATA/traffic-hour.csv")
    sed 1d "$FDHMM_DATA/traffic.tsv" | cut -f 1,2,4- >expected.tsv
    "${cut[@]}" --split-gap 1 | sed 1d | cmp - expected.tsv
    "${cut[@]}" | sed 1d >all.tsv
    [[ $(wc -l <all.tsv) -eq 2190 ]]
    grep -v -E $'(\tNA){24}' all.tsv | cut -f 2- | cmp - <(cut -f 2- expected.tsv)
}

@test "24:00 and hour 24 end the day whose date they have" {
    series '2024-01-30 12:00' '2024-01-30 24:00' '2024-01-31 12:00' '2024-01-31 24:00'
    [[ $("${daily[@]}" in.csv | xargs) == 'seq id x:12 x:24 1 2024-01-30 1 2 1 2024-01-31 3 4' ]]
    [[ $("${daily[@]}" -n 2 in.csv | xargs) == 'seq id x:0 x:12 1 2024-01-30 NA 1 1 2024-01-31 2 3' ]]
    printf 'date,hour,x\n2024-01-30,1,5\n2024-01-30,24,6\n' >in.csv
    [[ $(fd-grid --period day --time date,hour --value x in.csv | xargs) == 'seq id x:1 x:24 1 2024-01-30 5 6' ]]
}

@test "a short year that seems to stand first is not read as a day" {
    series '24/01/13 00:00' '24/01/13 12:00' '24/01/14 00:00'
    fails_with 1 'in.csv:2: .*--date-format ymd' "${daily[@]}" in.csv
    [[ $("${daily[@]}" --date-format ymd in.csv | cut -f 2 | xargs) == 'id 2024-01-13 2024-01-14' ]]
    [[ $("${daily[@]}" --date-format dmy --split-gap 1 in.csv | cut -f 2 | xargs) == 'id 2013-01-24 2014-01-24' ]]
    series '13/01/24 00:00' '14/01/24 00:00'
    [[ $("${daily[@]}" in.csv | cut -f 2 | xargs) == 'id 2024-01-13 2024-01-14' ]]
}

@test "the place of a short year is settled by the whole column, or asked for" {
    days() { "${daily[@]}" --split-gap 1 in.csv 2>remarks | sed 1d | cut -f 2 | xargs; }
    series '24/01/30 00:00' '24/01/31 00:00' '24/02/01 00:00'
    [[ $(days) == '2024-01-30 2024-01-31 2024-02-01' && ! -s remarks ]]
    series '13-01-24 00:00' '14-01-24 00:00'
    [[ $(days) == '2024-01-13 2024-01-14' && ! -s remarks ]]
    series '24/01/13 00:00' '24/03/20 00:00' '24/04/02 00:00'
    fails_with 1 'year first or last' "${daily[@]}" --split-gap 1 in.csv
    series '24/01/05 00:00' '24/01/05 12:00'
    fails_with 1 'in.csv:2: .*year first or last: give --date-format' "${daily[@]}" in.csv
    series 01/01/13 01/01/14
    fails_with 1 'date-format' fd-grid --period year --time t --value x in.csv
}

@test "rows whose times are read on several threads land in their own periods" {
    awk 'BEGIN {
        print "t,x"
        for (i = 0; i < 28 * 288; i++) {
            printf "%02d/02/2023 %02d:%02d,%d\n", 1 + i / 288, i % 288 / 12, i % 12 * 5, i
            if (i % 1001 == 0) print "NA,NA"
        }
    }' >in.csv
    "${daily[@]}" -j 3 in.csv | awk -F '\t' '
        NR > 1 && ($2 != sprintf("2023-02-%02d", NR - 1) || NF != 290) { wrong++ }
        NR > 1 { for (i = 3; i <= NF; i++) wrong += $i != (NR - 2) * 288 + i - 3 }
        END { exit wrong || NR != 29 }'
    echo '02/28/2023 00:00,1' >>in.csv
    fails_with 1 'in.csv:8075: .*no date with the day first' "${daily[@]}" -j 3 in.csv
}

@test "a date in doubt does not move the rows after it to its day" {
    awk 'BEGIN {
        print "t,x"
        for (i = 0; i < 40000; i++) printf "01/01/2024 %02d:%02d:%02d,1\n", i / 3600, i / 60 % 60, i % 60
        print "02/01/2024 00:00,2\n01/01/2024 23:00,3\n13/01/2024 00:00,4"
    }' >in.csv
    gives "${daily[@]}" --grid 0:23:23 --sort --split-gap 1 in.csv <<'END'
seq id         x:0 x:23
1   2024-01-01 1   3
1   2024-01-02 2   NA
2   2024-01-13 4   NA
END
}

@test "--repeats sum adds up the hour that comes twice" {
    series '2024-10-27 02:00' '2024-10-27 02:00'
    [[ $("${daily[@]}" in.csv | cut -f 3 | xargs) == 'x:2 1.5' ]]
    [[ $("${daily[@]}" --repeats sum in.csv | cut -f 3 | xargs) == 'x:2 3' ]]
}

@test "--ahead ends each subject with the coming periods, and not each piece of one" {
    printf '%s\n' who,t,x,k a,2024-02-20,1,u a,2024-02-28,2,v b,2024-12-31,3,w >in.csv
    for grid in --sort --grid=0:24:0; do
        gives piped in.csv "${daily[@]}" "$grid" --seq who --keep k --calendar --split-gap 3 --ahead 2 <<'END'
seq id         k  weekday month x:0
a   2024-02-20 u  Tue     Feb   1
a/2 2024-02-28 v  Wed     Feb   2
a/2 2024-02-29 NA Thu     Feb   NA
a/2 2024-03-01 NA Fri     Mar   NA
b   2024-12-31 w  Tue     Dec   3
b   2025-01-01 NA Wed     Jan   NA
b   2025-01-02 NA Thu     Jan   NA
END
    done
    fails_with 2 period fd-grid --ahead 1 in.csv
}

@test "--calendar gives the weekday and month of periods, absent ones too, of ids and of events" {
    series 2024-02-28 2024-03-01
    gives "${daily[@]}" --calendar in.csv <<'END'
seq id         weekday month x:0
1   2024-02-28 Wed     Feb   1
1   2024-02-29 Thu     Feb   NA
1   2024-03-01 Fri     Mar   2
END
    [[ $(fd-grid --long --id t --value x --calendar in.csv | tail -n 1) == $'1\t2024-03-01\tFri\tMar\t2' ]]
    printf 't\n2024-03-01\n' >events.csv
    [[ $(fd-grid --events events.csv --after 0 --time t --value x --calendar in.csv | tail -n 1) == $'1\t2024-03-01\tFri\tMar\t2' ]]
    series 1 2
    fails_with 1 'calendar needs dates' fd-grid --period 1 --time t --value x --calendar in.csv
}
