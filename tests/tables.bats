# Finding the table in a publisher's file, and refusing values and orders that would mislead.
load helpers
load text

rows='a,1,5\nb,4,2\n'
clean='seq|id|x:0|x:1\n1|a|1|5\n1|b|4|2\n'

# has_two_days TIME VALUE FILE: hours 1 to 3 hold 13, 26, 39 and then 14, 28, 42, plus a fraction.
has_two_days() {
    fd-grid --period day --time "$1" --value "$2" "$FIXTURES/$3" >days
    [ "$(tail -n +2 days | cut -f 3- | sed 's/\.[0-9]//g' | xargs)" = '13 26 39 14 28 42' ]
    dd if="$FIXTURES/$3" bs=1 2>/dev/null | fd-grid --period day --time "$1" --value "$2" | cmp - days
}

# answers TEXT LINE [option ...]: the first row comes out as LINE while the pipe is open.
answers() {
    rm -f in out && mkfifo in out
    fd-grid "${@:3}" <in >out 3>&- &
    exec 7>in 8<out
    local line
    # shellcheck disable=SC2059
    printf -- "$1" >&7
    read -r -t 20 line <&8 && read -r -t 20 line <&8
    exec 7>&- && cat <&8 && exec 8<&-
    wait $!
    [ "${line//$'\t'/|}" = "$2" ]
}

@test "the table is found below titles, comments, units and other tables" {
    has_two_days Date,Time GHI station-line.csv
    has_two_days 1,2 3 station-line.csv
    has_two_days 1,2,3,4,5 6 two-titles.dat
    has_two_days 1,2,3,4,5 WSPD buoy.txt
    has_two_days Date,Time Activity two-tables.csv
    has_two_days TIMESTAMP T logger.dat
    has_two_days 1 3 logger.dat
    has_two_days datetime flow gauge.rdb
}

@test "markers around bare rows, and a timestamp, make no header" {
    fd-grid --long --id seq --time 1 --value 2 "$FIXTURES/spectrum.txt" >curve
    [ "$(tail -n +2 curve | xargs | grep -o '10.1 .*')" = '10.1 9.3 12.8 11' ]
    fd-grid --period hour --time 1 --value 2 "$FIXTURES/stamp-first.csv" >curve
    [ "$(tail -n +2 curve | cut -f 3- | xargs)" = '21 33 8 12 90' ]
}

@test "one column of timestamps is not split at their spaces" {
    fd-grid --events "$FIXTURES/pandas-event-times.csv" --before 3600 --after 3600 --time t \
        --value v "$FIXTURES/signal-hourly.csv" >curves
    [ "$(cut -f 4 curves | xargs)" = 'v:0 10 36 62' ]
}

@test "the header is the line with the names, wherever it stands" {
    local expected='seq|id|temp\n1|a|1\n1|b|4\n'
    reads_as 'Hourly temp\nid,temp\na,1\nb,4\n' "$expected" -c temp
    reads_as 'Sensor,temp\nid,temp\na,1\nb,4\n' 'seq|id|temp\n1|a|1\n1|b|4\n' -c temp --seq-length 9
    reads_as 'Site\nSensor,temp,3\nRate,10,1\n\nid;temp\na;1\nb;4\n' "$expected" -c temp
    refused 'Sensor,temp,3\nRate,10,1\nData\nid;temp\na;1\nb;4\n' 'input:4: .*--skip 3' -c temp
    reads_as 'id,temp\na,1\nb,4\n\nTotals by kind\nkind,n,sd\nx,1,2\ny,3,4\n' "$expected" -c temp
    { echo k,n && seq 20000 | sed 's/$/,7/' && printf '\nid,temp\na,1\nb,4\n'; } >long.csv
    fd-grid -c temp long.csv | diff expected -
    hmm-bw -q -k 1 -c temp long.csv >model
    [ "$(hmm-decode -m model long.csv | cut -f 2 | xargs)" = 'id a b' ]
}

@test "columns picked by number are those of the table below any settings" {
    local expected='seq|t|v\n1|1|5\n1|2|3\n'
    reads_as 'lat,lon,height\n52.5,13.4,38\n\nt,v\n1,5\n2,3\n' "$expected" -c 2
    reads_as 'site,city,lat,lon\nA,-,52.5,13.4\ns,t,u,v\n7,1,0,5\n7,2,0,3\n' \
        'seq|s|t|u|v\n1|7|1|0|5\n1|7|2|0|3\n' -c 4
}

@test "rows above a ragged one are never taken for titles" {
    refused 'id,x:0,x:1\na,1,5\nb,4\nc,3,1\nd,2,7\ne,9,1\n' 'input:3: the row has 2 cells'
    refused 'id,x:0,x:1\nb,oops\nc,3,1\nd,2,7\ne,9,1\n' 'input:2: '
    refused '3,1\n7,2,5\n4,9,1\n8,1,3\n' 'input:1: the row has 2 cells.*--skip'
}

@test "--skip passes over lines that look like the table" {
    reads_as "x:0,x:1\n7,7\nid,x:0,x:1\n$rows" "$clean" --skip 2
    refused "#fdhmm-error\nid,x:0,x:1\n$rows" 'failed upstream' --skip 1
    refused "id,x:0,x:1\n$rows" 'empty' --skip 9
    refused 'title\nid,x:0\na,b\nc,1\nd,e\n' 'input:5: ' --skip 1
}

@test "rows of units are passed over, and a first row of bad values is not" {
    reads_as "id,x:0,x:1\n,kW,%%\n,Avg,Max\n$rows" "$clean"
    grep 'input:3: passing over a row of units' remarks
    reads_as "id,x:0,x:1\n,-,-\n$rows" "$clean"
    reads_as "id,x:0,x:1\nUTC,degC,1\n$rows" "$clean"
    reads_as ' id x:0 x:1\n    kW kW\n a 1 5\n b 4 2\n' "$clean"
    reads_as ' id | x:0 | x:1\n----+-----+----\n a | 1 | 5\n b | 4 | 2\n(2 rows)\n' "$clean"
    reads_as 'nm,400,402,404\nunit,au,au,au\ns,0.1,0.3,0.2\n' 'seq|nm|400|402|404\n1|s|0.1|0.3|0.2\n'
    refused 'id,kind\na,up\nb,down\n' 'input:2: column kind: "up" is not a number' -c kind
    refused "id,x:0,x:1\nz,n/a,n/a\n$rows" 'input:2: .*--na'
    refused "id,x:0,x:1\nz,3,kW\n$rows" 'input:2: .*not a number'
    refused "id,x:0,x:1\n2024-01-01,off,off\n$rows" 'input:2: .*not a number'
}

@test "totals and notes below the table are left out, with a message" {
    local word
    for word in Total Totals 'Grand Total' Average '"TOTAL:"'; do
        reads_as "id,x:0,x:1\n$rows$word,5,7\n\n" "$clean"
        grep 'input:4: leaving out 1 line of totals' remarks
    done
    reads_as "id,x:0,x:1\n${rows}Sum,5,7\nMean,2.5,3.5\nMax,4,5\nSource: ours\n" "$clean"
    reads_as "id,x:0,x:1\n$rows\nEnd of report\n" "$clean"
    grep 'leaving out 1 line of totals or notes' remarks
    [ "$(cat input input | fd-grid -q | cut -f 1,2 | xargs)" = 'seq id 1 a 1 b 2 a 2 b' ]
}

@test "pandas' margins, totals with a remark and a spreadsheet's padded notes are left out" {
    for last in 'All,4,6' 'Avg,2,3' 'Total (kWh),4,6' 'Source: the utility,,' 'Notes:,,'; do
        printf 'id,x:0,x:1\na,1,2\nb,3,4\n%s\n' "$last" | fd-grid >out 2>remarks
        [ "$(tail -n 1 out)" = $'1\tb\t3\t4' ]
        grep -q 'leaving out 1 line' remarks
    done
    for class in Allen ALL source; do
        [[ $(printf 'id,x:0,x:1\na,1,2\n%s,3,4\n' $class | fd-grid) == *$class* ]]
    done
    printf 'Row Labels,0,1\nmon,1,2\nGrand Total,1,2\n' | fd-grid -q >out
    [ "$(tail -n 1 out)" = $'1\tmon\t1\t2' ]
}

@test "settings with a date on their second line are no table" {
    for top in '"Source","Survey",\n\n"Updated","2024-01-01",\n' 'Report\n2024-01-01' \
        'Start,End\n2024-01-01,2024-01-31'; do
        printf '%b\n' "$top" Name,Code,1960,1961 a,A,7.5,1.5 b,B,2,1 >in.csv
        [ "$(fd-grid in.csv | head -n 2)" = $'seq\tName\tCode\t1960\t1961\n1\ta\tA\t7.5\t1.5' ]
    done
}

@test "a last row with a slip in its date is no total" {
    printf 't,v\n01/13/2024,1\n01/14/2024,2\nO1/15/2024,3\n' >in.csv
    fails_with 1 'in.csv:4.*O1/15/2024' fd-grid --period year --time t --value v in.csv
}

@test "the name of pandas' index is no sample below a second level of names" {
    printf 'Price,Close,Open\nTicker,AB,AB\nDate,,\n2024-01-02,1.5,2\n2024-01-03,2.5,3\n' >in.csv
    [ "$(fd-grid -q --window 2 --value Close in.csv | tail -n +2)" = $'1\t0\t1.5\t2.5' ]
}

@test "a short word among numbers is refused with the option that makes it missing" {
    printf 'id,x:0,x:1\na,1,2\nb,3,***\n' >in.csv
    fails_with 1 'give it to --na' fd-grid in.csv
}

@test "a table may have both a column and a row of totals" {
    reads_as 'id,0,1,2,Total\na,1,5,2,8\nTotal,1,5,2,8\n' 'seq|id|Total|0|1|2\n1|a|8|1|5|2\n'
}

@test "below dates, last rows with any word are totals or notes" {
    reads_as 'day,x:0,x:1\n1.2.2024,1,5\nSumme,1,5\n,,\nQuelle: wir,,\n' 'seq|day|x:0|x:1\n1|1.2.2024|1|5\n'
    grep 'input:3: leaving out 2 lines' remarks
}

@test "what has rows below it is no total or note, and a cut row is none either" {
    reads_as 'id,x:0\ngood,1\naverage,2\npoor,3\naverage,4\n' \
        'seq|id|x:0\n1|good|1\n1|average|2\n1|poor|3\n1|average|4\n'
    refused "id,x:0,x:1\n${rows}Paused\nc,1,1\n" 'input:4: the row has 1 cell'
    refused "id,x:0,x:1\n${rows}c" 'input:4: the row has 1 cell'
    refused "id,x:0,x:1\n${rows}End\n#fdhmm-error\n" 'input:5: .*failed upstream'
}

@test "--na may be repeated" {
    reads_as 'id,x:0,x:1\na,-999,?\nb,-7999.0,10\n' 'seq|id|x:0|x:1\n1|a|NA|NA\n1|b|NA|10\n' \
        --na -999 --na '?' --na -7999
    fd-grid -b --na '?' --na none input | fd-grid --na -999 --na -7999 | diff expected -
}

@test "a run of nines far from its column is refused until --na says what it is" {
    fails_with 1 'sentinel.csv:3: .*--na -9999.9 if it is, or --na none' \
        hmm-bw -k 2 "$FIXTURES/sentinel.csv"
    [ "$(fd-grid --na none "$FIXTURES/sentinel.csv" | fd-grid | grep -c -- -9999.9)" = 1 ]
    refused 'x:0\n1013\n-999\n1009\n' 'input:3: .*-999 looks like a code'
    refused 'x:0\n-999\n12\n9999\n' 'input:4: .*9999 looks like a code' --na -999
    reads_as 'x:0\n850\n999\n1200\n' 'seq|x:0\n1|850\n1|999\n1|1200\n'
    reads_as 'x:0\n-999\n700\n-400\n' 'seq|x:0\n1|-999\n1|700\n1|-400\n'
    { echo x:0 && seq 20000; } >ramp
    [ "$(fd-grid ramp | wc -l)" -eq 20001 ]
    echo -99.99 >>ramp
    fails_with 1 'ramp:20002: .*-99.99 looks like a code' fd-grid -o out ramp
}

@test "other conventional codes are refused far from their column, and outliers are not" {
    for code in -6999 -7777 -7999 -8888 -32768 -32767 32767 65535 9.97e36 9.96921e36; do
        refused "x:0\\n12\\n$code\\n-3\\n" 'input:3: .*looks like a code.*--na'
        reads_as "x:0\\n12\\n$code\\n-3\\n" 'seq|x:0\n1|12\n1|NA\n1|-3\n' --na "$code"
    done
    reads_as 'x:0\n-9000\n32767\n-32768\n' 'seq|x:0\n1|-9000\n1|32767\n1|-32768\n'
    reads_as 'x:0\n12\n32766\n0\n' 'seq|x:0\n1|12\n1|32766\n1|0\n'
}

@test "a first row of failed readings is not taken for units" {
    refused 'day,x:0,x:1\nmon,n/a,ND\ntue,1,2\nwed,3,4\n' 'input:2: .*--na'
}

@test "titles as wide as the table are refused with --skip, which then reads it" {
    local table='Site,North\nUnit,A\nOwner,B\nx,y\nz,w\nq,r\n2024-01-01 00:00,1\n2024-01-01 01:00,2\n'
    printf '%b' "$table" >titled
    fails_with 1 'titled:2: .*--skip' fd-grid --period day --time 1 --value 2 titled
    fd-grid --period day -n 24 --time 1 --value 2 --skip 6 titled | grep -q $'\t1\t2\tNA'
}

@test "a pause in a pipe does not change the reading" {
    paused() {
        { printf 'id\tx:0\tx:1\na\t1.230\t2.500\n' && sleep "$1" && printf 'b\t987\t1.100\n'; } | fd-grid
    }
    fails_with 1 'stdin:2: "1.230".*--decimal' paused 0
    fails_with 1 'stdin:2: "1.230".*--decimal' paused 0.3
}

@test "an unambiguous start, or an option, is answered at once" {
    answers 'seq\tx:0\tx:1\n1\t1.230\t999\n' '1|1.23|999'
    answers 'seq\tid\tx:0\nTotal\tTotal\t1\n' 'Total|Total|1'
    answers 'id;x:0\na;1,5\n' '1|a|1.5'
    answers 'id,t,v\na,b,1.230\n' '1|a|b|1.23' -c v
    answers 'id\tx:0\na\t1.230\n' '1|a|1.23' --decimal point
    answers '3 5 8\n' '1|3|5|8' --no-header
    answers '1,2,3\n4,5,6\n' '1|4|5|6' --header
}

@test "dates that run backwards are refused" {
    dates() {
        echo "$1,x:0,x:1"
        # shellcheck disable=SC2059
        for day in $(seq "$3" -1 1); do printf "$2,$((day % 3)),1\n" "$day"; done
    }
    local format
    for format in 2024-01-%02d %d/1/2024 1/%d/2024 '2024-01-01 %02d:00'; do
        dates date "$format" 20 >back.csv
        fails_with 1 'back.csv:9: column date: .*backwards.*fd-grid' hmm-bw -k 2 back.csv
    done
    dates Year 20%02d 4 >back.csv
    fails_with 1 'column Year: .*backwards' fd-smooth back.csv
    dates id 20%02d 20 | hmm-bw -q -k 1 >model
    dates date 2024-01-%02d 20 | hmm-bw -q -k 1 --seq date >model
}

@test "a no-break space does not split a sequence" {
    reads_as 'who,x:0\nann,1\nann\302\240,2\nann,3\n' \
        'seq|who|x:0\nann|ann|1\nann|ann\302\240|2\nann|ann|3\n' --seq who
}

@test "a counter named Seq is refused" {
    { echo Seq,x:0 && seq 30 | sed 's/$/,1/'; } >counted.csv
    fails_with 1 'seq column changes on every row.*--seq-length' fd-grid -o out counted.csv
    [ "$(fd-grid --seq-length 30 counted.csv | cut -f 1 | uniq | xargs)" = 'seq 1' ]
    [ "$(fd-grid --seq Seq counted.csv | fd-grid | cut -f 1 | uniq | wc -l)" -eq 31 ]
}

@test "arrays of integers, booleans and halves are read, in either byte order" {
    # array_is TYPE BYTES VALUES
    array_is() {
        printf '\223NUMPY\1\0\106\0%-69s\n%b' "{'descr': '$1', 'fortran_order': False, 'shape': (2,)}" "$2" >a.npy
        [ "$(fd-grid a.npy | cut -f 2 | xargs)" = "0 $3" ]
    }
    array_is '|b1' '\1\0' '1 0'
    array_is '|i1' '\xff\x7f' '-1 127'
    array_is '|u1' '\xff\x7f' '255 127'
    array_is '<i2' '\x00\x80\x01\x02' '-32768 513'
    array_is '>i2' '\xff\xfe\x01\x02' '-2 258'
    array_is '<u4' '\xff\xff\xff\xff\x01\x00\x00\x00' '4294967295 1'
    array_is '>i8' '\xff\xff\xff\xff\xff\xff\xff\xfd\x00\x00\x00\x01\x00\x00\x00\x00' '-3 4294967296'
    array_is '<f2' '\x00\xbe\x00\x7e' '-1.5 NA'
    array_is '>f2' '\x7b\xff\x02\x00' '65504 3.0517578125e-05'
    array_is '>f4' '\x3f\xc0\x00\x00\xc1\x20\x00\x00' '1.5 -10'
    array_is '>f8' '\x3f\xf8\x00\x00\x00\x00\x00\x00\xc0\x24\x00\x00\x00\x00\x00\x00' '1.5 -10'
}
