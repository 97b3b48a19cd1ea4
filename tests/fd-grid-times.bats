# Dates and times as exports spell them, and the order of rows.
load helpers
load fd-grid

daily=(fd-grid --period day --time t --value x)

@test "a pattern is applied whole" {
    for case in '%d.%m.%Y %H.%M|31.01.2024 17.30' '%Y %j %H%M|2024 31 1730' '%d%m%Y %I:%M %p|31012024 05:30 pm' \
        '%G-W%V-%u %R|2024-W05-3 17:30' '%Y-W%V-%u %R|2024-W05-3 17:30' '%Y %U %a %R|2024 04 Wed 17:30' \
        '%Y %W %w %R|2024 05 3 17:30' '%c|Wed Jan 31 17:30:00 2024' '%FT%T.%f%z|2024-01-31T17:30:00.000+01:00' \
        '%d/%b/%Y:%T %z|31/Jan/2024:17:30:00 -0500' '%F %H|2024-01-31 17.5' '%F %Hh%M|2024-01-31 17h30' \
        '%F %T.%f|2024-01-31 17:30:00' '%F %R %Z|2024-01-31 17:30 America/New_York' '%F %H.%M|2024-01-31 17.30-17.45' \
        '%y%m%d%H%M|2401311730' '%F %M:%H|2024-01-31 30:17' '%-m/%-d/%y %T|1/31/24 17:30:00.0'; do
        series "${case#*|}"
        [[ $("${daily[@]}" --date-format "${case%|*}" in.csv | xargs) == 'seq id x:17.5 1 2024-01-31 1' ]]
    done
    series '2024-01-31 17:30'
    for pattern in '%F %H.%M' '%F %T' '%F %H' '%d-%m-%Y %R'; do
        fails_with 1 'in.csv:2: .*--date-format' "${daily[@]}" --date-format "$pattern" in.csv
    done
    fails_with 2 'cannot have %Q' "${daily[@]}" --date-format '%F %Q' in.csv
    series 2024-01-31 '2024-01-31 12.00'
    [[ $("${daily[@]}" --date-format '%F %H.%M' in.csv | xargs) == 'seq id x:0 x:12 1 2024-01-31 1 2' ]]
    series '2024 31' '2024 31.5'
    [[ $("${daily[@]}" --date-format '%Y %j' in.csv | xargs) == 'seq id x:0 x:12 1 2024-01-31 1 2' ]]
}

@test "ISO weeks belong to the year of their Thursday" {
    series 2020-W53-7 2021-W01-1
    [[ $("${daily[@]}" --date-format %G-W%V-%u in.csv | cut -f 2 | xargs) == 'id 2021-01-03 2021-01-04' ]]
    series 2025-W01-1
    [[ $("${daily[@]}" --date-format %G-W%V-%u in.csv | cut -f 2 | xargs) == 'id 2024-12-30' ]]
    series 2024-W53-1
    fails_with 1 'does not fit' "${daily[@]}" --date-format %G-W%V-%u in.csv
}

@test "a time that was stored as one number has lost its leading zeros" {
    printf '%s\n' year,doy,hhmm,x 2024,13,0,1 2024,13,30,2 2024,13,100,3 2024,13,1000,4 2024,13,2400,5 >in.csv
    gives fd-grid --period day --time year,doy,hhmm --date-format '%Y %j %H%M' --value x in.csv <<'END'
seq id         x:0 x:0.5 x:1 x:10 x:24
1   2024-01-13 1   2     3   4    5
END
}

@test "05.15 in a column of its own is not taken for a number of hours" {
    printf '%s\n' 'date;time;x' '31.01.2024;05.00;1' '31.01.2024;05.15;2' >in.csv
    for shape in '--period day --time date,time' '--long --id date --time time'; do
        read -ra cut <<<"fd-grid $shape --value x"
        fails_with 1 'in.csv:3: .*%H.%M' "${cut[@]}" in.csv
        [[ $("${cut[@]}" --date-format '%d.%m.%Y %H.%M' in.csv | head -n 1 | cut -f 3- | xargs) == 'x:5 x:5.25' ]]
    done
    printf '%s\n' date,hour,x 2024-01-31,5.25,1 2024-01-31,5.5,2 2024-01-31,5.75,3 >in.csv
    [[ $(fd-grid --period day --time date,hour --value x in.csv | head -n 1 | cut -f 3- | xargs) == 'x:5.25 x:5.5 x:5.75' ]]
}

@test "an offset counts wherever the pattern has it" {
    series 'Tue Jan 30 '{10,11,12,13}':00:00 +0100 2024'
    printf 't\tn\nTue Jan 30 11:00:00 +0000 2024\t1\n' >events.tsv
    fd-grid --events events.tsv --before 3600 --after 3600 --time t --value x \
        --date-format '%a %b %d %H:%M:%S %z %Y' in.csv >out.tsv
    [[ $(tail -n 1 out.tsv | cut -f 4- | xargs) == '2 3 4' ]]
    series '2024-01-30 '{10,11,12,13}':00 CET'
    printf 't\n2024-01-30T11:00Z\n' >events.csv
    fails_with 1 'only one has offsets' fd-grid --events events.csv --after 3600 --time t --value x in.csv
    series '2024-01-30T'{10,11,12,13}':00+01:00[Europe/Paris]'
    [[ $(fd-grid --events events.csv --after 3600 --time t --value x in.csv | tail -n 1 | cut -f 3-) == $'3\t4' ]]
}

@test "in a long table --date-format may be for the id" {
    printf '%s\n' date,time,x 01/03/2024,01:00,2 01/02/2024,01:00,1 >in.csv
    long=(fd-grid --long --id date --time time --value x)
    for format in mdy %m/%d/%Y; do
        [[ $("${long[@]}" --date-format $format in.csv | xargs) == 'seq date x:1 1 01/02/2024 1 1 01/03/2024 2' ]]
    done
    fails_with 1 'in.csv:2: .*--date-format' "${long[@]}" --date-format %Y-%m-%d in.csv
    fails_with 1 'in.csv:2: .*dmy or mdy' "${long[@]}" --calendar in.csv
}

@test "an interval stands for its start" {
    for stamp in 2024-01-13T17:30:00/2024-01-13T18:00:00 2024-01-13T17:30+01:00/2024-01-13T18:00+01:00 \
        '13.01.2024 17:30 - 13.01.2024 18:00' 2024-01-13T17:30Z/PT30M '2024-01-13 17:30-18:00' \
        '13.01.2024 17:30 - 13.01.2024 18:00 (CET/CEST)'; do
        series "$stamp"
        [[ $("${daily[@]}" in.csv | xargs) == 'seq id x:17.5 1 2024-01-13 1' ]]
    done
    printf '%s\n' id,t,x a,00:00-01:00,1 a,23:00-24:00,2 >in.csv
    [[ $(fd-grid --long --id id --time t --value x in.csv | xargs) == 'seq id x:0 x:23 1 a 1 2' ]]
}

@test "a leap second is read, and shares the place of the next" {
    series 2016-12-31T23:59:{59,60}Z
    [[ $("${daily[@]}" in.csv | tail -n 1) == $'1\t2016-12-31\t1\t2' ]]
    series 2017-01-01T00:59:60+01:00 2017-01-01T01:00:00+01:00
    [[ $("${daily[@]}" in.csv | xargs) == 'seq id x:1 1 2017-01-01 1.5' ]]
}

@test "times since 1970 in any unit and notation" {
    for stamp in 1706400000 1.7064e+12 1706400000000000 1706400000000000000 1.7064e18; do
        series "$stamp"
        [[ $("${daily[@]}" in.csv | xargs) == 'seq id x:0 1 2024-01-28 1' ]]
    done
    series 1706400900000000000
    [[ $("${daily[@]}" in.csv | xargs) == 'seq id x:0.25 1 2024-01-28 1' ]]
}

@test "a row that is spelt like the last is still checked" {
    series '2024-01-13 01:00:00.25+01:00' '2024-01-13 02:30:00.00+01:00' '2024-01-13 02:30:00.00+02:00'
    [[ $("${daily[@]}" in.csv | tail -n 1) == $'1\t2024-01-13\t1\t2.5' ]]
    series '2024-01-13 01:00 AM' '2024-01-13 12:00 AM' '2024-01-13 01:00 PM'
    [[ $("${daily[@]}" in.csv | xargs) == 'seq id x:0 x:1 x:13 1 2024-01-13 2 1 3' ]]
    series '2024-01-13 01:00' '2024-01-13 0x:00'
    fails_with 1 'in.csv:3: ' "${daily[@]}" in.csv
}

@test "a pipe settles the order of day and month as a file does, however late" {
    awk 'BEGIN { print "t,x"; for (d = 1; d < 14; d++) for (i = 0; i < 1440; i++)
        printf "%02d/02/2024 %02d:%02d,%d\n", d, i / 60, i % 60, d }' >in.csv
    "${daily[@]}" -n 2 in.csv >file.tsv
    [[ $(sed -n 3p file.tsv) == $'1\t2024-02-02\t2\t2' ]]
    { head -n 3 in.csv; sleep 0.2; sed 1,3d in.csv; } | "${daily[@]}" -n 2 | cmp - file.tsv
}

@test "rows with no time are left out and counted, unless they are the data" {
    printf '%s\n' t,kind,x ,name, ,alert,180 2024-01-13,egv,1 ,alert,70 2024-01-14,egv,2 >in.csv
    fails_with 0 'left out 3 rows with no time' "${daily[@]}" in.csv
    [[ $(xargs <<<"$output") == 'seq id x:0 1 2024-01-13 1 1 2024-01-14 2' ]]
    printf '%s\n' t,x 2024-01-13,1 ,2 ,3 >in.csv
    fails_with 1 'in.csv:3: the time \(t\) is missing' "${daily[@]}" in.csv
    printf '%s\n' d,h,x 2024-01-13,0,1 ,1,2 2024-01-14,0,3 2024-01-14,1,4 >in.csv
    fails_with 1 'in.csv:3: the time \(d,h\) is missing' fd-grid --period day --time d,h --value x in.csv
}

@test "ids that are mostly consecutive days keep time as periods do" {
    long=(fd-grid --long --id date --time h --value x)
    printf '%s\n' date,h,x 2024-01-01,0,1 2024-01-02,0,2 2024-11-05,0,3 >in.csv
    fd-grid --period day --time date,h --value x --calendar in.csv | sed 1d >periods.tsv
    [[ $(wc -l <periods.tsv) -eq 310 ]]
    "${long[@]}" --calendar in.csv | sed 1d | cmp - periods.tsv
    piped in.csv "${long[@]}" --calendar --grid 0:1:0 | sed 1d | cmp - periods.tsv
    [[ $("${long[@]}" --split-gap 1 in.csv | cut -f 1 | xargs) == 'seq 1 1 2' ]]
    printf '%s\n' date,h,x 2024-01-01,0,1 2024-01-08,0,2 2024-01-15,0,3 2024-01-16,0,4 >in.csv
    [[ $("${long[@]}" in.csv | cut -f 3 | xargs) == 'x:0 1 2 3 4' ]]
    printf '%s\n' year,month,day,x 2024,2,27,1 2024,2,28,2 2024,3,1,3 >in.csv
    [[ $(fd-grid --long --id year,month,day --value x in.csv | sed -n 4p) == $'1\t2024\t02\t29\tNA' ]]
}

@test "ids that name subjects beside a date are not made one chain" {
    printf '%s\n' meter,date,x 1,2024-01-01,1 2,2024-01-01,2 1,2024-01-02,3 2,2024-01-02,4 >in.csv
    for ids in meter,date date,meter; do
        cut=(fd-grid --long --id "$ids" --value x in.csv)
        fails_with 1 'in.csv:3: .*--seq' "${cut[@]}"
        [[ $("${cut[@]}" --seq meter | cut -f 1,4 | xargs) == 'seq x:0 1 1 1 3 2 2 2 4' ]]
        [[ $("${cut[@]}" --seq-length 9 | cut -f 1,4 | xargs) == 'seq x:0 1 1 1 2 1 3 1 4' ]]
    done
    sed s/2024-01-0// in.csv >days.csv
    fails_with 1 'days.csv:4: column meter: 1 comes back.*--seq' fd-grid --long --id meter,date --value x days.csv
    sed 1s/meter/hour/ in.csv >hours.csv
    [[ $(fd-grid --long --id date,hour --value x hours.csv | cut -f 4 | xargs) == 'x:0 1 2 3 4' ]]
}

@test "a wide table with the newest row first is turned around" {
    for date in 'sprintf("2024-%02d-%02d", 1 + d / 28, 1 + d % 28)' 'sprintf("%d/%d/24", 1 + d / 28, 1 + d % 28)' \
        'sprintf("%02d.%02d.2024", 1 + d % 28, 1 + d / 28)'; do
        awk "BEGIN { print \"kind,day,x:0,x:1\"; for (d = 0; d < 300; d++) print \"a,\" $date \",\" d \",1\" }" >in.csv
        backward in.csv >back.csv
        fd-grid in.csv >expected.tsv
        [[ $(sed 1d expected.tsv | cut -f 4 | xargs) == $(seq 0 299 | xargs) ]]
        fd-grid back.csv | cmp - expected.tsv
        piped back.csv fd-grid -n 2 | cmp - expected.tsv
    done
    printf '%s\n' who,year,x:0 a,2002,2 a,2001,1 b,2003,4 b,2001,3 >in.csv
    [[ $(fd-grid --seq who in.csv | cut -f 1,4 | xargs) == 'seq x:0 a 1 a 2 b 3 b 4' ]]
    printf '%s\n' who,day,x:0 {a,b},2024-01-{19..11},1 >in.csv
    fails_with 1 'in.csv:11: .*--seq' fd-grid in.csv
    [[ $(fd-grid --seq who in.csv | sed -n 11p) == $'b\tb\t2024-01-11\t1' ]]
    printf '%s\n' day,x:0 2024-01-03,3 2024-01-01,1 2024-01-02,2 >in.csv
    [[ $(fd-grid in.csv | cut -f 3 | xargs) == 'x:0 3 1 2' ]]
}

@test "the publishers' days come out the same from either end" {
    need_data
    for name in bike traffic; do
        backward "$FDHMM_DATA/$name.tsv" >back.tsv
        fd-grid "$FDHMM_DATA/$name.tsv" >expected.tsv
        [[ -s expected.tsv ]]
        fd-grid back.tsv | cmp - expected.tsv
    done
}

@test "--calendar labels a wide table by its dates" {
    printf '%s\n' day,x:0,x:1 12/01/2024,1,2 13/01/2024,3,4 >in.csv
    gives piped in.csv fd-grid --calendar <<'END'
seq day        weekday month x:0 x:1
1   12/01/2024 Fri     Jan   1   2
1   13/01/2024 Sat     Jan   3   4
END
    printf '%s\n' day,x:0 a,1 >in.csv
    fails_with 1 'needs a label that holds dates' fd-grid --calendar in.csv
}
