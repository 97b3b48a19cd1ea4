# Wide and long tables.
load helpers
load fd-grid

long=(fd-grid --long --id id --time t --value x)

@test "text to binary to text is the identity" {
    printf 'seq\tday\tx:0\tx:0.5\na\tmon\t0.1\tNA\nb\ttue\t-1e-300\t0.30000000000000004\n' >in.tsv
    fd-grid in.tsv | cmp - in.tsv
    fd-grid -b in.tsv | fd-grid | cmp - in.tsv
}

@test "values survive a NumPy array of either precision" {
    printf 'x:0,x:1,x:2\n1.5,NA,0.1\n4,5,6\n' >in.csv
    [[ $(fd-grid --npy in.csv | fd-grid | cut -f 2- | sed -n 2p) == $'1.5\tNA\t0.1' ]]
    [[ $(fd-grid --npy --float32 in.csv | fd-grid | cut -f 4 | sed -n 2p) == 0.100000001* ]]
}

@test "-n resamples each component over its own range, and passes the rest" {
    printf 'day,a:0,a:1,a:4,b:10,b:20,w:1\nmon,0,2,8,5,7,9\n' >in.csv
    gives fd-grid -n 3 in.csv <<'END'
seq day a:0 a:2 a:4 b:10 b:15 b:20 w:1
1   mon 0   4   8   5    6    7    9
END
}

@test "--grid never extrapolates, and names its points as they were typed" {
    printf 'x:0.1,x:0.3\n1,3\n' >in.csv
    fd-grid --grid 0:0.1:0.4 in.csv >out.tsv
    printf 'seq\tx:0\tx:0.1\tx:0.2\tx:0.3\tx:0.4\n1\tNA\t1\t2\t3\tNA\n' | close_to 1e-14 out.tsv /dev/stdin
    fails_with 1 'no curve has a value on the grid' fd-grid --grid 5:1:9 in.csv
}

@test "missing values stay missing without --fill, which leaves the ends and long gaps" {
    printf 'x:0,x:1,x:2,x:3,x:4,x:5,x:6,x:7\nNA,1,NA,3,NA,NA,6,NA\n' >in.csv
    [[ $(fd-grid --grid 1:1:3 in.csv | tail -n 1) == $'1\t1\tNA\t3' ]]
    [[ $(fd-grid --fill in.csv | tail -n 1) == $'1\tNA\t1\t2\t3\t4\t5\t6\tNA' ]]
    [[ $(fd-grid --fill --max-gap 1 in.csv | tail -n 1) == $'1\tNA\t1\t2\t3\tNA\tNA\t6\tNA' ]]
}

@test "a long table: several ids and values, absent points, the first label that is there" {
    printf 'site,run,t,x,y,note\na,1,0,1,10,\na,1,2,3,30,wet\na,2,1,5,NA,\na,1,1,2,20,dry\n' >in.csv
    gives fd-grid --long --id site,run --time t --value x,y --keep note in.csv <<'END'
seq site run note x:0 x:1 x:2 y:0 y:1 y:2
1   a    1   dry  1   2   3   10  20  30
1   a    2   NA   NA  5   NA  NA  NA  NA
END
}

@test "columns go by number too, and a label never gets a grid point's name" {
    printf 'a,0,1\na,1,2\n' >in.csv
    gives fd-grid --long --id 1 --time 2 --value 3 --no-header in.csv <<'END'
seq 1_label 3:0 3:1
1   a       1   2
END
    printf 'x,id,t\n5,a,0\n' >in.csv
    [[ $(fd-grid --long --id 2 --time 3 --value 1 in.csv | xargs) == 'seq id x:0 1 a 5' ]]
}

@test "without --time a curve's rows are its points" {
    printf 'id,x\na,5\na,6\nb,7\n' >in.csv
    gives fd-grid --long --id id --value x in.csv <<'END'
seq id x:0 x:1
1   a  5   6
1   b  7   NA
END
}

@test "irregular times of a straight line resample onto it, and are refused without a grid" {
    awk 'BEGIN { srand(1); print "id,t,x"
        for (c = 0; c < 40; c++) for (t = -rand(); t < 11; t += rand()) printf "c%d,%.17g,%.17g\n", c, t, c + 3 * t }' >in.csv
    awk 'BEGIN { print "seq\tid\tx:0\tx:5\tx:10"
        for (c = 0; c < 40; c++) print 1 "\tc" c "\t" c "\t" c + 15 "\t" c + 30 }' >expected.tsv
    "${long[@]}" --grid 0:5:10 --bin pick in.csv >file.tsv
    close_to 1e-12 file.tsv expected.tsv
    piped in.csv "${long[@]}" --grid 0:5:10 --bin pick | cmp - file.tsv
    fails_with 1 'irregular.*--grid' "${long[@]}" in.csv
}

@test "-n spans the times of all the curves, and --max-gap limits it" {
    printf 'id,t,x\na,0,0\na,2,2\nb,1,1\nb,4,4\n' >in.csv
    gives "${long[@]}" -n 5 --max-gap 1 in.csv <<'END'
seq id x:0 x:1 x:2 x:3 x:4
1   a  0   1   2   NA  NA
1   b  NA  1   NA  NA  4
END
}

@test "times of day and timestamps are hours" {
    printf 'id,t,x\na,05:30,1\na,6:00 PM,2\n' >in.csv
    [[ $("${long[@]}" in.csv | sed -n 1p) == $'seq\tid\tx:5.5\tx:18' ]]
    printf 'id,t,x\na,2024-01-02 01:00,2\na,2024-01-01 23:00,1\nb,2024-03-05 23:00,3\n' >in.csv
    gives "${long[@]}" in.csv <<'END'
seq id x:23 x:25
1   a  1    2
1   b  3    NA
END
}

@test "equal repeats count once, and different ones need --repeats" {
    printf 'id,t,x\na,0,1\na,0,1\na,1,NA\na,1,2\n' >in.csv
    [[ $("${long[@]}" in.csv | tail -n 1) == $'1\ta\t1\t2' ]]
    echo a,0,4 >>in.csv
    fails_with 1 'in.csv:6: column x: 4 here, but 1 .* line 2.*--seq.*--repeats' "${long[@]}" in.csv
    [[ $("${long[@]}" --repeats mean in.csv | tail -n 1) == $'1\ta\t2\t2' ]]
    [[ $("${long[@]}" --repeats sum in.csv | tail -n 1) == $'1\ta\t6\t2' ]]
}

@test "interleaved subjects become sequences, and a second file's are prefixed" {
    printf 'who,id,t,x\nann,1,0,1\nbob,1,0,2\nann,2,0,3\nbob,1,1,4\n' >in.csv
    gives "${long[@]}" --seq who in.csv in.csv <<'END'
seq   id x:0 x:1
ann   1  1   NA
ann   2  3   NA
bob   1  2   4
2:ann 1  1   NA
2:ann 2  3   NA
2:bob 1  2   4
END
}

@test "--seq-length counts curves" {
    printf 'id,t,x\na,0,1\na,1,1\nb,0,1\nc,0,1\n' >in.csv
    [[ $("${long[@]}" --seq-length 2 in.csv | cut -f 1 | xargs) == 'seq 1 1 2' ]]
}

@test "a table with the newest row first gives the same curves" {
    for id in 'd + 8' '"run" (d + 8)' 'sprintf("%02d/03/2024", d + 12)'; do
        awk "BEGIN { print \"id,t,x\"; for (d = 0; d < 4; d++) for (t = 0; t < 3; t++) print $id \",\" t \",\" d * t }" >in.csv
        backward in.csv >back.csv
        "${long[@]}" back.csv | cmp - <("${long[@]}" in.csv)
        "${long[@]}" --grid 0:1:2 back.csv | cmp - <("${long[@]}" in.csv)
        fails_with 1 'out of order; --sort' piped back.csv "${long[@]}" --grid 0:1:2
    done
}

@test "falling times alone do not turn the curves around" {
    printf 'id,t,x\na,9,1\na,5,2\nb,9,3\nb,5,4\n' >in.csv
    [[ $("${long[@]}" in.csv | xargs) == 'seq id x:5 x:9 1 a 2 1 1 b 4 3' ]]
}

@test "interleaved curves in a stream are refused, and --sort takes them" {
    printf 'id,t,x\na,0,1\nb,0,2\na,1,3\nb,1,4\n' >in.csv
    fails_with 1 'stdin:4: the curve a comes back.*--sort' piped in.csv "${long[@]}" --grid 0:1:1
    gives piped in.csv "${long[@]}" --grid 0:1:1 --sort <<'END'
seq id x:0 x:1
1   a  1   3
1   b  2   4
END
}

@test "a curve that comes back after 150,000 others is still noticed" {
    awk 'BEGIN { print "id,t,x"; for (t = 0; t < 2; t++) for (c = 0; c < 150000; c++) print "c" c "," t ",1" }' >in.csv
    fails_with 1 'the curve c0 comes back' "${long[@]}" --grid 0:1:1 -o out.tsv in.csv
    [[ ! -e out.tsv ]]
}

@test "bad rows are named" {
    printf 'id,t,x\na,0,1\n,1,2\n' >in.csv
    fails_with 1 'in.csv:3: column id is empty' "${long[@]}" in.csv
    printf 'id,t,x\na,0,1\nb,,2\n' >in.csv
    fails_with 1 'in.csv:3: the time \(t\) is missing' "${long[@]}" in.csv
    printf 'id,t,x\na,0,1\na,soon,2\n' >in.csv
    fails_with 1 'in.csv:3: column t: "soon" is not a number' "${long[@]}" in.csv
    fails_with 1 '"day".*id, t' fd-grid --long --id day --time t --value x in.csv
    echo id,t,x >in.csv
    fails_with 1 'no rows' "${long[@]}" in.csv
}

@test "options that do not fit together are misuse" {
    printf 'x:0,x:1\n1,2\n' >in.csv
    fails_with 2 'needs --id' fd-grid --long --value x in.csv
    fails_with 2 'needs --window' fd-grid --step 2 in.csv
    fails_with 2 'grid' fd-grid -n 5 --grid 0:1:2 in.csv
    for grid in 0:1 0:0:1 2:1:1 0:1:2:3 a:b:c; do
        fails_with 2 'FROM:STEP:TO' fd-grid --grid "$grid" in.csv
    done
    fails_with 2 'limit' fd-grid --grid 0:1e-9:1000 in.csv
}

@test "the publisher's hourly rentals give the daily curves" {
    need_data
    fd-grid --long --id dteday --time hr --value cnt --keep workingday "$FDHMM_DATA/bike-hour.csv" |
        sed 1d | cut -f 2- >out.tsv
    sed '1d; s/nonworking/0/; s/working/1/' "$FDHMM_DATA/bike.tsv" | cmp - out.tsv
    fd-grid --period day --time dteday,hr --value cnt --keep workingday "$FDHMM_DATA/bike-hour.csv" |
        sed 1d | cut -f 2- | cmp - out.tsv
}

@test "times of day go on counting past midnight" {
    night=(fd-grid --long --id id --time t --value x)
    printf '%s\n' id,t,x a,22:00,1 a,23:00,2 a,00:00,3 a,01:00,4 b,23:00,5 b,01:00,6 c,00:00,7 >in.csv
    expected='seq id x:22 x:23 x:24 x:25 1 a 1 2 3 4 1 b NA 5 NA 6 1 c NA NA 7 NA'
    [[ $("${night[@]}" in.csv | xargs) == "$expected" ]]
    [[ $(backward in.csv | "${night[@]}" | xargs) == "$expected" ]]
    [[ $(piped in.csv "${night[@]}" --grid 22:1:25 --max-gap 0 | xargs) == "$expected" ]]
    [[ $("${night[@]}" --keep t in.csv | cut -f 3 | xargs) == 't 22:00 23:00 00:00' ]]
    printf '%s\n' id,t,x a,12:00,2 a,13:00,3 a,11:00,1 >in.csv
    [[ $("${night[@]}" in.csv | xargs) == 'seq id x:11 x:12 x:13 1 a 1 2 3' ]]
}
