# Text as people and programs save it. Plain fd-grid shows what the shared reader made of it.
load helpers
load text

# is_clean TEXT [option ...]: the same as the clean table, with nothing to remark.
is_clean() {
    reads_as "$1" 'seq|id|0|0.5|1\n1|a|1.5|2|NA\n1|b|4|-0.25|3\n' "${@:2}"
    diff /dev/null remarks
}

# names_are HEADER EXPECTED [option ...]: the header written for a comma-separated one.
names_are() {
    awk -v header="$1" 'BEGIN {
        print header
        count = split(header, names, ",")
        for (row = 1; row <= 2; row++)
            for (i = 1; i <= count; i++) printf "%s%s", (7 * i * row) % 5 + 0.25, i < count ? "," : "\n"
    }' >input
    fd-grid "${@:3}" input >output 2>remarks
    [ "$(head -n 1 output | tr '\t' ' ')" = "seq $2" ] || { cat output; false; }
}

@test "tabs, commas, semicolons, bars and runs of spaces separate cells" {
    is_clean 'id\t0\t0.5\t1\na\t1.5\t2\tNA\nb\t4\t-0.25\t3\n'
    is_clean 'id,0,0.5,1\na,1.5,2,\nb,4,-0.25,3\n'
    is_clean 'id;0;0,5;1\na;1,5;2;\nb;4;-0,25;3\n'
    is_clean 'id;0;0.5;1\na;1.5;2;\nb;4;-0.25;3\n'
    is_clean 'id|0|0.5|1\na|1.5|2|\nb|4|-0.25|3\n'
    is_clean '  id   0   0.5  1\n  a  1.5     2 NA \n  b    4 -0.25  3\n'
    is_clean 'id\t0\t0,5\t1\na\t1,5\t2\t\nb\t4\t-0,25\t3\n'
    is_clean 'id 0 0,5 1\na 1,5 2 NA\nb 4 -0,25 3\n'
    is_clean 'id,0,"0,5",1\na,"1,5",2,\nb,4,"-0,25",3\n'
}

@test "another separator inside labels does not mislead" {
    reads_as 'id\tx:0\tx:1\n1,2,3,4,5\t1\t2\n6,7,8,9,1\t4\t3\n' 'seq|id|x:0|x:1\n1|1,2,3,4,5|1|2\n1|6,7,8,9,1|4|3\n'
    reads_as 'id,x:0,x:1\na;b c,1,2\nd;e f,4,3\n' 'seq|id|x:0|x:1\n1|a;b c|1|2\n1|d;e f|4|3\n'
    reads_as 'id x:0\na 12,6\nb 7,8\n' 'seq|id|x:0\n1|a|12.6\n1|b|7.8\n'
    reads_as 'id,x:0\nroom 12,6\nroom 7,8\n' 'seq|id|x:0\n1|room 12|6\n1|room 7|8\n'
    reads_as 'heart rate\n60\n61.5\n' 'seq|heart rate\n1|60\n1|61.5\n' -c 'heart rate'
}

@test "line endings, a byte order mark and a missing last newline change nothing" {
    is_clean 'id,0,0.5,1\r\na,1.5,2,\r\nb,4,-0.25,3\r\n'
    is_clean 'id,0,0.5,1\ra,1.5,2,\rb,4,-0.25,3\r'
    is_clean 'id,0,0.5,1\r\r\na,1.5,2,\r\r\nb,4,-0.25,3\r\r\n'
    is_clean '\357\273\277"id",0,0.5,1\na,1.5,2,\nb,4,-0.25,3'
}

@test "padding, quotes, blank rows and trailing separators change nothing" {
    is_clean 'id, 0, 0.5, 1\n a , 1.5 , 2 , \nb,\t4, -0.25, 3 \n'
    is_clean '"id"," 0","0.5","1"\n"a","1.5"," 2",""\n"b", "4" ,"-0.25","3"\n'
    is_clean '\n,,,\nid,0,0.5,1\n\na,1.5,2,\n,,,\n  \nb,4,-0.25,3\n\n'
    is_clean 'id,0,0.5,1,\na,1.5,2,,\nb,4,-0.25,3,\n'
    is_clean 'id,0,0.5,1\na,1.5,2,,\nb,4,-0.25,3,\n'
    is_clean 'id,0,0.5,1,,\na,1.5,2,\nb,4,-0.25,3\n'
    is_clean 'id,0,0.5,1\na,+1.5,2e0,\nb,4.,\342\210\222.25,3\n'
}

@test "a row of empty cells is a missing curve where no label shows that it is none" {
    reads_as 'x:0,x:1\n1,2\n,\n\n4,3\n' 'seq|x:0|x:1\n1|1|2\n1|NA|NA\n1|4|3\n'
    reads_as 'x:0\n1\n""\n\n4\n\n\n' 'seq|x:0\n1|1\n1|NA\n1|NA\n1|4\n'
    reads_as 'x:0\r\n1\r\n\r\n4\r\n\r\n' 'seq|x:0\n1|1\n1|NA\n1|4\n'
}

@test "comments and titles are skipped" {
    local rows='a,1.5,2,\nb,4,-0.25,3\n'
    is_clean "# made by a logger, v2\n#\nid,0,0.5,1\n$rows"
    is_clean "Readings of 2024\n\nid,0,0.5,1\n$rows"
    is_clean "Readings,,,\nSite:,North,,\n,,,\nid,0,0.5,1\n$rows"
    is_clean "Readings from one, two, three, four, five and six\nid,0,0.5,1\n$rows"
    is_clean 'sep=;\nid;0;0,5;1\na;1,5;2;\nb;4;-0,25;3\n'
    is_clean 'Readings of the year 2024 in the north\nid 0 0.5 1\na 1.5 2 NA\nb 4 -0.25 3\n'
    is_clean 'id,0,0.5,1\na,1.5,2,\n# restarted, again, at, noon\nb,4,-0.25,3\n#end\n'
    is_clean "# id,0,0.5,1\n$rows"
    reads_as 'Report\nday,x:0\nmon,1\n' 'seq|day|x:0\n1|mon|1\n'
    reads_as 'id,x:0,x:1\n#12,1,2\n' 'seq|id|x:0|x:1\n1|"#12"|1|2\n'
}

@test "missing values have several spellings, and a numeric --na matches by value" {
    local word
    for word in NA NaN nan null NULL '#N/A' '""'; do
        is_clean "id,0,0.5,1\na,1.5,2,$word\nb,4,-0.25,3\n"
    done
    is_clean 'id,0,0.5,1\na,1.5,2,?\nb,4,-0.25,3\n' --na '?'
    is_clean 'id,0,0.5,1\na,1.5,2,-999.00\nb,4,-0.25,3\n' --na -999
    is_clean 'id;0;0,5;1\na;1,5;2;-99,90\nb;4;-0,25;3\n' --na -99.9
    reads_as 'x:0,x:1\n#N/A,#N/A\n1,2\n' 'seq|x:0|x:1\n1|NA|NA\n1|1|2\n'
    refused 'id,x:0\na,n/a\n' 'not a number.*--na'
}

@test "the headers of R and pandas are understood" {
    local expected='seq|row|0|0.5|1\n1|1|1.5|2|NA\n1|2|4|-0.25|3\n'
    reads_as '"","X0","X0.5","X1"\n"1",1.5,2,NA\n"2",4,-0.25,3\n' "$expected"
    reads_as '"X0" "X0.5" "X1"\n"1" 1.5 2 NA\n"2" 4 -0.25 3\n' "$expected"
    reads_as '"0" "0.5" "1"\n"1" 1.5 2 NA\n"2" 4 -0.25 3\n' "$expected"
    reads_as 'X0\tX0.5\tX1\n1\t1.5\t2\tNA\n2\t4\t-0.25\t3\n' "$expected"
    reads_as '"";"0";"0.5";"1"\n"1";1,5;2;NA\n"2";4;-0,25;3\n' "$expected"
    reads_as ',0,0.5,1\n1,1.5,2.0,\n2,4.0,-0.25,3.0\n' "$expected"
    reads_as 'Unnamed: 0,0,0.5,1\n1,1.5,2.0,\n2,4.0,-0.25,3.0\n' "$expected"
    reads_as '"seq" "x:0" "x:1"\n"1" "a" 1 2\n' 'seq|row|x:0|x:1\na|1|1|2\n'
    refused 'seq\tx:0\tx:1\n1\ta\t1\t2\n2\ta\t4\t3\n' 'input:2: '
}

@test "a header of the wrong width is an error, not a title or row names" {
    refused 'x:0,x:1\n1.5,2,3\n4.5,5,6\n' 'input:2: the row has 3 cells, but the header has 2'
    refused 'x:0,x:1\n1,2,3\n4,5\n' 'input:2: the row has 3 cells'
    refused 'x:0,x:1\n7,2,3,4\n4,9,6,7\n' 'input:2: the row has 4 cells'
    refused 'id,x:0,x:1,x:2\na,2,1\nb,5,6\n' 'input:2: the row has 3 cells'
    refused 'id,x:0,x:1,\na,2,1,\nb,5,\nc,1,2,\n' 'input:3: the row has 3 cells'
    refused 'x\n1,5\n2,5\n' 'input:2: the row has 2 cells' -c x
}

@test "grid columns are found under the names that other programs give them" {
    names_are id,X0,X0.5,X1 'id 0 0.5 1'
    names_are X.250,X1e.04,X10 '-250 0.0001 10'
    names_are V1,V2,V3,V10 '1 2 3 10'
    names_are day,h00,h01,h23 'day 0 1 23'
    names_are day,00:00,00:30,1:00,13:45:00 'day 0 0.5 1 13.75'
    names_are '12:00 AM,6:30 AM,12:00 PM,6:00 PM' '0 6.5 12 18'
    names_are 8:00,16:00,0:00 '8 16 24'
    names_are X00.00,X00.30,X01.00 '0 0.5 1'
    names_are YEAR,JAN,Feb,march,Sept,ANNUAL 'YEAR ANNUAL 1 2 3 9'
    names_are Nov,Dec,Jan,Feb '11 12 13 14'
    diff /dev/null remarks
    names_are load.0,load.0.5,load.1,v..2,v.0,v.2 'load:0 load:0.5 load:1 v:-2 v:0 v:2'
    names_are X0,X50000,X1e.05,X150000,X2e.05 '0 50000 100000 150000 200000'
    names_are X1e.05,X2e.05,X250000 '100000 200000 250000'
    names_are X0,X1e.04,X2e.04,X0.00025 '0 0.0001 0.0002 0.00025'
}

@test "a label with a number in its name stays a label" {
    names_are pm2.5,sensor1,V1,V2,V3 'pm2.5 sensor1 1 2 3'
    names_are pm1,pm2.5,pm10,may,V1,V2,V3,V4,V5,V6 'pm1 pm2.5 pm10 may 1 2 3 4 5 6'
    names_are V1,V2,x:0,x:1 'V1 V2 x:0 x:1'
    names_are x1,x2,x3 'x3 x1 x2' -c x1,x2
    names_are 1:0,1:10,1:20 '1:0 1:10 1:20'
    refused 'pm2.5,sensor1\n1,2\n' 'no column is named for a grid point.*-c'
}

@test "columns named in --margins keep their names" {
    awk 'BEGIN { print "V1,V2"; for (i = 1; i <= 40; i++) print 1 + i % 7 "," i % 5 }' >input
    hmm-bw -k 1 --margins V1=exp,V2=gaussian input >model
    grep -x $'columns\tV1\tV2' model
}

@test "a stray name among grid points is refused, unless the values are picked" {
    printf 'id,0,1,2x,3\na,1,2,3,4\n' >stray.csv
    fails_with 1 '"2x" stands among grid points.* -c$' fd-grid stray.csv
    [ "$(fd-grid -c :0,:1,:3 stray.csv | sed -n 1p | tr '\t' ' ')" = 'seq id 2x 0 1 3' ]
}

@test "with no header the grid is even on [0, 1]" {
    is_clean 'a,1.5,2,\nb,4,-0.25,3\n'
    is_clean 'A title\na,1.5,2,\nb,4,-0.25,3\n' --no-header
    reads_as '3.1 5.2 0.4\n1 2 3\n' 'seq|0|0.5|1\n1|3.1|5.2|0.4\n1|1|2|3\n'
    reads_as '1950,7,2\n1951,4,6\n' 'seq|id|0|1\n1|1950|7|2\n1|1951|4|6\n' -c 2- --no-header
    reads_as '0.3,1.7\n0.9,0.2\n' 'seq|0|1\n1|0.3|1.7\n1|0.9|0.2\n'
    reads_as '5\n3\n' 'seq|0\n1|5\n1|3\n'
}

@test "a counter in front of bare rows could be a label or a value" {
    local rows='1001,1.5,2.5,1.2\n1002,1.1,2.9,1\n1003,1.3,2.2,1.4\n'
    refused "$rows" 'input:1: .*counts upwards.*-c 2-'
    refused "$rows" 'counts upwards' --no-header
    reads_as "$rows" 'seq|id|0|0.5|1\n1|1001|1.5|2.5|1.2\n1|1002|1.1|2.9|1\n1|1003|1.3|2.2|1.4\n' -c 2-
    refused '@data\n0.5,0.1,0.9,0.3:1\n0.7,0.2,0.4,0.8:2\n' 'input:2: column 4: "0.3:1"' --no-header
}

@test "many title lines are skipped" {
    { seq 30 | sed 's/^/Setting,/' && echo id,h0,h1,h2,h3 && seq 40 | sed 's/.*/a,&,7,2,5/'; } >input
    fd-grid input >output
    [ "$(head -n 2 output | tr '\t\n' '  ')" = 'seq id 0 1 2 3 1 a 1 7 2 5 ' ]
}

@test "a label that equals its column's name does not make a header" {
    reads_as 'day,0,1,2\nnight,5,1,2\nday,3,9,4\n' 'seq|day|0|1|2\n1|night|5|1|2\n1|day|3|9|4\n'
}

@test "a first row of numbers is a grid where the rows below show it" {
    reads_as '0,0.5,1\n3.5,7.25,1.5\n' 'seq|0|0.5|1\n1|3.5|7.25|1.5\n'
    reads_as '0,1,10,11,2,3,4,5,6,7,8,9\n5,3,8,1,9,2,7,7,4,6,1,3\n' \
        'seq|0|1|10|11|2|3|4|5|6|7|8|9\n1|5|3|8|1|9|2|7|7|4|6|1|3\n'
    reads_as '1,2,3,4,5\n76.2,88.1,96.3,103.8,110.1\n' 'seq|1|2|3|4|5\n1|76.2|88.1|96.3|103.8|110.1\n'
    reads_as 'name,1,1.5,3\nann,76.2,88.1,96.3\n' 'seq|name|1|1.5|3\n1|ann|76.2|88.1|96.3\n'
    reads_as '0,1,10,11,2\n5.5,3.1,8.2,1.5,9.9\n' 'seq|0|1|10|11|2\n1|5.5|3.1|8.2|1.5|9.9\n'
}

@test "a first row that could be a grid or a curve needs an option" {
    local growth='76.2,88.1,96.3,103.8,110.1\n74.6,86,95.4,101.9,109\n78,90.4,97.7,106,112.5\n'
    refused "$growth" 'input:1: .*--header or --no-header'
    refused 'ann,76,88,96,103\nbob,74,86,95,101\n' '--header or --no-header'
    refused 'child,1,1.25,2,4,8\nann,70.1,80.2,90.3,100.4,120.5\n' '--header or --no-header'
    refused 'id,0,1,,3\na,5,2,7,1\n' '--header or --no-header'
    refused ',1,2,4\n,1.5,2.5,1\n,3,1,2\n' '--header or --no-header'
    refused '1,2,3\n4,5,6\n' '--header or --no-header'
    refused '1.5,abc,3.5,2\n4,5,6,1\n' '--header or --no-header'
    reads_as '1,2,3\n4,5,6\n' 'seq|1|2|3\n1|4|5|6\n' --header
    reads_as '1,2,3\n4,5,6\n' 'seq|0|0.5|1\n1|1|2|3\n1|4|5|6\n' --no-header
}

@test "thousands separators are read where the file shows what they are" {
    local expected='seq|x:0|x:1\n1|1234.5|987\n1|2500|1234567\n'
    reads_as 'x:0,x:1\n"1,234.5",987\n"2,500","1,234,567"\n' "$expected"
    reads_as 'x:0;x:1\n1.234,5;987\n2.500;1.234.567\n' "$expected"
    reads_as 'x:0;x:1\n1 234,5;987\n2\302\240500;1 234 567\n' "$expected"
    reads_as "x:0;x:1\n1'234.5;987\n2'500;1'234'567\n" "$expected"
}

@test "a mark that could set off thousands or decimals is refused until --decimal says which" {
    refused 'x:0,x:1\n"1,234",987\n' 'input:2: column x:0: "1,234".*--decimal'
    refused 'x:0;x:1\n1.234;987\n' '"1.234".*--decimal'
    refused 'x:0\tx:1\n4.770\t1\n987\t2\n' '"4.770".*--decimal'
    refused 'x:0;x:1\n1,5;2,5\n1.234;3\n' 'input:3: .*"1.234".*--decimal'
    refused 'x:0\tx:1\n1.5\t2.5\n1,5\t3\n' 'input:3: .*"1,5" is not a number'
    refused 'x:0\tx:1\n1.5\t12,34.5\n' 'not a number'
    reads_as 'x:0,x:1\n"1,234",987\n' 'seq|x:0|x:1\n1|1234|987\n' --decimal point
    reads_as 'x:0,x:1\n"1,234",987\n' 'seq|x:0|x:1\n1|1.234|987\n' --decimal comma
    reads_as 'x:0;x:1\n1.234;987\n' 'seq|x:0|x:1\n1|1234|987\n' --decimal comma
    reads_as 'x:0;x:1\n23,110;24,200\n' 'seq|x:0|x:1\n1|23.11|24.2\n'
    reads_as 'x:0\tx:1\n23.110\t24.200\n' 'seq|x:0|x:1\n1|23.11|24.2\n'
    reads_as 'x:0\tx:1\n1.230\t2\n987\t0.5\n' 'seq|x:0|x:1\n1|1.23|2\n1|987|0.5\n'
    refused 'x:0;x:1\n4.770;5.120\n3.100;6.250\n' 'input:2: .*"4.770".*--decimal'
    refused 'x:0\tx:1\n987\t1\n4.770\t2\n' '"4.770".*--decimal'
    refused 'time;x\n17.30;4.770\n17.45;5.120\n' '--decimal' --window 2 --value x
    awk 'BEGIN { print "x:0\tx:1"; for (i = 0; i < 9000; i++) print "4.770\t1.230"; print "987\t1.230" }' >input
    fails_with 1 'input:9002: column x:0: 987 has no decimal mark.*--decimal' fd-grid -o output input
}

@test "the decimal mark may first show after any number of whole values" {
    awk 'BEGIN { print "x:0\tx:1"; for (i = 0; i < 90000; i++) print "0\t" i % 7; print "1,5\t2" }' >input
    [ "$(fd-grid input | tail -n 1)" = $'1\t1.5\t2' ]
}

@test "other formats are named, with the command that converts them" {
    refused '\377\376i\0d\0\n\0' 'UTF-16.*iconv'
    refused 'i\0d\0\n\0' 'UTF-16.*iconv'
    refused '\037\213\010\0' 'gzip -dc'
    refused 'PK\003\004\024\0' 'xlsx.*in2csv'
    refused 'fdhmm-model\t1\n' 'a model.*-m'
}

@test "labels are bytes, and tabs, quotes and newlines in them survive" {
    reads_as 'id,x:0\n"a\tb",1\n"say ""hi""",2\n"two\nlines",3\n5" pipe,4\n" \351 ",5\n' \
        'seq|id|x:0\n1|"a|b"|1\n1|"say ""hi"""|2\n1|"two\nlines"|3\n1|"5"" pipe"|4\n1|" \351 "|5\n'
    fd-grid -b output | fd-grid | cmp - output
    refused 'id,x:0\na,1\n"b,2\nc,3\n' 'input:3: .*never closed'
    refused 'id,x:0\na,1\n"b,2\n"c",3\n' 'input:3: .*closing quote'
}

@test "the public tables read as they stand" {
    need_data
    fd-grid "$FDHMM_DATA/elnino.csv" >output
    [ "$(head -n 1 output | tr '\t' ' ')" = 'seq YEAR 1 2 3 4 5 6 7 8 9 10 11 12' ]
    tail -n +2 "$FDHMM_DATA/elnino.csv" | tr , '\t' >expected
    tail -n +2 output | cut -f 2- >got
    close_to 0 expected got
    fd-grid "$FDHMM_DATA/traffic.tsv" | cmp - "$FDHMM_DATA/traffic.tsv"
    fd-grid "$FDHMM_DATA/bike.tsv" | cut -f 2- | cmp - "$FDHMM_DATA/bike.tsv"
}

@test "times with a word, an end or a date are one curve in hours" {
    names_are 'kWh 00:00,kWh 00:30,kWh 01:00' 'kWh:0 kWh:0.5 kWh:1'
    names_are 'kWh 00:00,kWh 00:30,kWh 01:00' 'kWh:0.5 kWh:1' -c 2-
    names_are a_22:00,a_23:00,a_00:00,b_22:00,b_23:00,b_00:00 'a:22 a:23 a:24 b:22 b:23 b:24'
    names_are '23:00-23:30,23:30 - 00:00,00:00-00:30' '23 23.5 24'
    names_are '2024-01-31 23:00,2024-02-01T00:30:00Z,2024-02-03 00:00' '23 24.5 72'
    names_are 'lead 1:10,lead 1:20,lead 2:10,lead 2:20' 'lead 1:10 lead 1:20 lead 2:10 lead 2:20'
    names_are '00:00 00:30,00:30 01:00' '0 0.5'
    names_are x1:00,x1:05,x2:00,x2:05 'x1:00 x1:05 x2:00 x2:05'
    names_are c1:00,c1:01,c2:00,c2:01 'c1:00 c1:01 c2:00 c2:01'
}

@test "numbered names are times where only that makes them even, and keep a minus" {
    names_are X0.00,X0.30,X1.00,X1.30 '0 0.5 1 1.5'
    refused 'X0.00,X0.30,X1.00,X1.30,X3.00\n5,1,4,2,3\n' '0.30 could be.*--decimal point'
    names_are X0.00,X0.30,X1.00,X1.30 '0 0.3 1 1.3' --decimal point
    names_are X0.00,X0.15,X0.30,X0.45,X1.00,X1.15,X1.30,X2.00 '0 0.25 0.5 0.75 1 1.25 1.5 2'
    names_are X0.00,X0.25,X0.50 '0 0.25 0.5'
    names_are X0.00,X0.50,X1.00 '0 0.5 1'
    diff /dev/null remarks
    names_are h0000,h0030,h0100,h0130 '0 0.5 1 1.5'
    names_are h2200,h2300,h0000 '22 23 24'
    names_are X1000,X1100,X1200 '1000 1100 1200'
    names_are t-2,t-1,t0,t+1 't:-2 t:-1 t:0 t:1'
    names_are t-3,t-2,t-1 't:-3 t:-2 t:-1'
    names_are x-1,x-2,x-3 'x:1 x:2 x:3'
}

@test "the name of pandas' index is no curve, and its levels are components" {
    reads_as ',a,a,b,b\nhour,0,1,0,1\nday,,,,\nmon,4,2,3,1\n' 'seq|day|a:0|a:1|b:0|b:1\n1|mon|4|2|3|1\n'
    reads_as ',a,a,b,b\n,0,1,0,1\n7,4,2,3,1\n' 'seq|row|b:0|b:1\n1|7|3|1\n' -c b
    reads_as 'id,x:0,x:1\n# unit,kW,kW\na,1,3\n' 'seq|id|x:0|x:1\n1|a|1|3\n'
    reads_as 'hour,00:00,01:00\ndate,,\n2024-01-01,1,2\n' 'seq|date|0|1\n1|2024-01-01|1|2\n'
    reads_as 'id,x:0,x:1\na,,\nb,1,2\n' 'seq|id|x:0|x:1\n1|a|NA|NA\n1|b|1|2\n'
}

@test "a line with a malformed quote is not read for names" {
    local long
    long=$(printf '%020000d' 0)
    printf '"a,%s"b\n1.5\n2.5\n3.5\n' "$long" >input
    fails_with 1 'input:1: .*closing quote' fd-grid input
}
