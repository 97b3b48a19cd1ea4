# Resampling invents nothing and drops nothing.
load helpers
load fd-grid

daily=(fd-grid --period day --time t --value x)

@test "a coarse grid takes the mean of each cell, which begins at a period's point" {
    printf 't,x\n' >in.csv
    printf '2024-01-13 00:%s\n' 00,1 15,5 30,1 45,5 >>in.csv
    hourly=(fd-grid --period hour --time t --value x -n 2 in.csv)
    [[ $("${hourly[@]}" | tail -n 1 | cut -f 3-) == $'3\t3' ]]
    [[ $("${hourly[@]}" --bin sum | tail -n 1 | cut -f 3-) == $'6\t6' ]]
    [[ $("${hourly[@]}" --bin pick | tail -n 1 | cut -f 3-) == $'1\t1' ]]
}

@test "sums keep the total, whatever the shape and the times" {
    awk 'BEGIN { srand(3); print "t,id,x"
        for (i = 0; i < 6000; i++) if (i < 2000 || i > 2300) print i + (i % 100 && i % 100 < 99 ? rand() / 2 : 0) "," int(i / 100) "," int(9 * rand()) }' >in.csv
    total() { awk -F '\t' 'NR == 1 { for (i = 1; i <= NF; i++) value[i] = $i ~ /^x:/; next }
        { for (i = 1; i <= NF; i++) if (value[i]) sum += $i } END { print sum }'; }
    expected=$(awk -F , '{ sum += $3 } END { print sum }' in.csv)
    for shape in '--period 100 --time t -n 7' '--period 100 --time t -n 400' '--long --id id -n 12' '--window 41 -n 9'; do
        read -ra cut <<<"fd-grid --value x --bin sum $shape"
        [[ $("${cut[@]}" in.csv | total) == "$expected" ]]
        [[ $(piped in.csv "${cut[@]}" | total) == "$expected" ]]
    done
    [[ $(fd-grid --long --id id --value x in.csv | fd-grid -n 12 --bin sum | total) == "$expected" ]]
    series '2024-01-30 '{06,12,18,24}:00 '2024-01-31 '{06,12,18,24}:00
    [[ $("${daily[@]}" -n 2 --bin sum in.csv | sed 1d | cut -f 3- | xargs) == '1 5 9 21' ]]
}

@test "other shapes have their cells around the points" {
    printf 'x:0,x:1,x:2,x:3,x:4,x:5,x:6\n3,6,0,8,4,NA,NA\n' >in.csv
    [[ $(fd-grid -n 4 --digits 5 in.csv | tail -n 1) == $'1\t4\t3.5\t5.3333\tNA' ]]
    [[ $(fd-grid -n 4 --bin pick in.csv | tail -n 1) == $'1\t3\t0\t4\tNA' ]]
    [[ $(fd-grid -n 5 in.csv | tail -n 1) == $'1\t3\t3\t8\tNA\tNA' ]]
    awk 'BEGIN { print "x"; for (i = 0; i < 100; i++) print i % 2 }' >in.csv
    printf 'sample\n50\n' >events.csv
    [[ $(fd-grid --events events.csv --before 20 --after 20 --value x -n 5 in.csv | tail -n 1 | cut -f 4-6 | xargs) == '0.5 0.5 0.5' ]]
}

@test "no line crosses an outage, unless that is asked for" {
    series 2024-01-01T{00,01,02,04,05,22,23}:00
    fails_with 0 'outages of 1 curve.*--max-gap' "${daily[@]}" -n 24 in.csv
    [[ $(tail -n 1 <<<"$output" | cut -f 3- | xargs) == "1 2 3 3.5 4 5$(printf ' NA%.0s' {6..21}) 6 7" ]]
    for option in --fill --max-gap=16; do
        "${daily[@]}" -n 24 $option in.csv | awk 'NR == 2 { exit $11 < 5.17 || $11 > 5.18 || /NA/ } END { if (NR < 2) exit 1 }'
    done
    [[ $("${daily[@]}" -n 24 --max-gap 15 in.csv | tail -n 1 | cut -f 11) == NA ]]
    [[ $("${daily[@]}" -n 6 in.csv | tail -n 1 | cut -f 3- | xargs) == '2 4.5 NA NA NA 6.5' ]]
    series 2024-01-01T{00,01,02,12,23}:00
    [[ $("${daily[@]}" -n 24 in.csv | grep -o NA | wc -l) -eq 19 ]]
    series 2024-01-01T{00,06,12,18}:00
    [[ $("${daily[@]}" -n 8 in.csv | tail -n 1 | cut -f 3- | xargs) == '1 1.5 2 2.5 3 3.5 4 NA' ]]
}

@test "a day with few samples is judged by the days before it" {
    series 2024-01-01T{00..23}:00 2024-01-02T{00,08,16,23}:00
    [[ $("${daily[@]}" -n 24 in.csv | tail -n 1 | grep -o NA | wc -l) -eq 20 ]]
    [[ $("${daily[@]}" -n 2 in.csv | tail -n 1 | cut -f 3- | xargs) == '25.5 27.5' ]]
}

@test "long tables and events have outages too" {
    awk 'BEGIN { print "id,t,x"; for (t = 0; t <= 40; t++) if (t <= 10 || t >= 30) print "a," t "," t }' >in.csv
    [[ $(fd-grid --long --id id --time t --value x -n 81 in.csv | grep -o NA | wc -l) -eq 39 ]]
    printf 't\n20\n' >events.csv
    [[ $(fd-grid --events events.csv --before 20 --after 20 --time t --value x -n 81 in.csv | grep -o NA | wc -l) -eq 39 ]]
}

@test "another column's row is no missing value, but a lost sample is" {
    printf '%s\n' t,x,scan 2,100, 17,110, 20,,111 32,120, 47,130, 55,,9 62,140, 77,NA, 92,160, 107,170, >in.csv
    fd-grid --period 60 --time t --value x -n 4 --digits 5 in.csv >out.tsv
    [[ $(sed 1d out.tsv | cut -f 3- | xargs) == 'NA 108.67 118.67 128.67 138.67 NA NA 168.67' ]]
}
