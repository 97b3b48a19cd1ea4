# The binary stream and .npy arrays. NumPy wrote the arrays in tests/data.

load helpers

# bytes N ...: each number as one byte.
bytes() {
    local byte
    for byte; do printf '%b' "\\0$(printf %o "$byte")"; done
}

# integer SIZE N: little-endian.
integer() {
    local i
    for ((i = 0; i < $1; i++)); do bytes $(($2 >> 8 * i & 255)); done
}

zeros() {
    head -c "$1" /dev/zero
}

# header VERSION LABELS VALUES NAME_BYTES
header() {
    local field
    printf '\211FDHMM\r\n'
    for field; do integer 4 "$field"; done
}

# mark TAG LABEL_BYTES ROWS
mark() {
    printf %s "$1" && integer 4 "$2" && integer 8 "$3"
}

small_header() {
    header 1 1 2 12 && printf '%s\0' seq x:0 x:1 && zeros 28
}

# The table of small_text, laid out as fdhmm-binary(5) says.
small_binary() {
    small_header
    mark ROWS 6 3 && bytes 2 97 0 3 98 99 && zeros 42
    local top
    for top in 0x3ff0 0x4000 0x3fe0 0x7ff8 0xbff0 0; do zeros 6 && integer 2 "$top"; done
    zeros 16
    mark DONE 0 3 && zeros 48
}

small_text() {
    printf 'seq\tx:0\tx:1\na\t1\t2\na\t0.5\tNA\nbc\t-1\t0\n'
}

# Several blocks' worth.
large_text() {
    awk 'BEGIN {
        srand(1); print "seq\tnote\tx:0\tx:1"
        for (i = 0; i < 50000; i++)
            printf "s%d\tn%d\t%.17g\t%.6g\n", i / 70, i % 3, rand() / 3, rand() * 1e-9
    }'
}

# array DICTIONARY: a .npy header.
array() {
    printf '\223NUMPY\1\0\166\0%-117s\n' "$1"
}

# From a file and from a pipe, with little memory.
refuses() {
    local limit=unlimited
    [[ -n ${FDHMM_INSTRUMENTED:-} ]] || limit=60000
    fails_with 1 "$1" sh -c "ulimit -v $limit; fd-grid -j 1 $2"
    fails_with 1 "$1" sh -c "ulimit -v $limit; cat $2 | fd-grid -j 1"
}

every_cut_fails() {
    local size cut status
    size=$(wc -c <"$1")
    for ((cut = 0; cut < size; cut++)); do
        status=0
        head -c "$cut" "$1" | tee part | fd-grid >out 2>piped || status=$?
        fd-grid part >out 2>mapped || status=$status$?
        [[ $status == 11 && -s piped && -s mapped ]] || {
            echo "cut at $cut: $status"
            return 1
        }
    done
}

@test "numbers are read and printed as the C library does" {
    number "$([[ -n ${FDHMM_INSTRUMENTED:-} ]] && echo 100000 || echo 10000000)"
}

@test "keyed files survive a round trip, and say what is wrong with them" {
    keys
}

@test "every encoding returns what was written, whatever the blocks and threads" {
    writer
}

@test "binary is written and read as the manual lays it out" {
    small_binary >wanted
    small_text | fd-grid -b | fd-grid | cmp - <(small_text)
    small_text | fd-grid -b >got
    cmp got wanted
    cmp wanted "$FIXTURES/version-1.bin"
    fd-grid wanted | cmp - <(small_text)
}

@test "text to binary to text is the identity, through files and pipes" {
    large_text >raw
    fd-grid raw >text
    close_to 0 raw text
    fd-grid -b text >binary
    fd-grid binary | cmp - text
    fd-grid -b raw | fd-grid -b | fd-grid | cmp - text
}

@test "a binary file's bytes do not depend on pauses in the input" {
    small_binary >wanted
    { small_text | sed -n 1,2p && sleep 0.2 && small_text | tail -n +3; } | fd-grid -b >got
    cmp got wanted
}

@test "a live row passes through binary pipes before the next is sent" {
    mkfifo in out
    fd-grid -b <in 3>&- | fd-grid -b 3>&- | fd-grid >out 3>&- &
    exec 5>in 6<out
    printf 'seq\tx:0\tx:1\na\t1\t2\n' >&5
    read -rt 20 line <&6
    read -rt 20 line <&6
    [[ $line == $'a\t1\t2' ]]
    printf 'a\t3\t4\n' >&5
    read -rt 20 line <&6
    [[ $line == $'a\t3\t4' ]]
    exec 5>&-
    wait $!
}

@test "streams joined with cat read as several files" {
    small_binary >one
    cat one one >two
    fd-grid one one >wanted
    [[ $(cut -f 1 wanted | xargs) == 'seq a a bc 2:a 2:a 2:bc' ]]
    fd-grid two | cmp - wanted
    cat one one | fd-grid | cmp - wanted
}

@test "a binary stream that is cut at any byte is refused" {
    every_cut_fails "$FIXTURES/version-1.bin"
}

@test "a cut stream is refused when another follows it, and so is one that lost a block" {
    small_binary >whole
    for size in 1 64 100 128 192 255; do
        { head -c "$size" whole && cat whole; } >joined
        refuses . joined
        { cat whole && head -c "$size" whole; } >joined
        refuses . joined
    done
    { head -c 64 whole && tail -c 64 whole; } >short
    refuses 'end mark counts another' short
}

@test "a failure upstream travels down a binary pipe" {
    { large_text && printf 'z\tn\t1\tabc\n'; } >bad
    fails_with 1 'no end mark' sh -c 'fd-grid -b bad 2>/dev/null | fd-grid -b >out'
}

@test "false claims are refused without taking memory" {
    { header 2 1 2 12 && zeros 40; } >newer
    refuses 'version 2 needs a newer' newer
    { header 1 4294967295 4294967295 12 && zeros 40; } >lie
    refuses 'claims 8589934590 columns' lie
    { header 1 1 2 4294967295 && zeros 40; } >lie
    refuses 'claims 4294967295 bytes' lie
    { header 1 1 4000000 67000000 && zeros 40; } >lie
    refuses 'cut short' lie
    { header 1 1 2 12 && zeros 40; } >lie
    refuses 'does not hold 3 names' lie
    { small_header && mark ROWS 6 $((1 << 61)) && zeros 48; } >lie
    refuses 'past the limit' lie
    { small_header && mark ROWS 260000000 4000000 && zeros 48; } >lie
    refuses 'cut short' lie
    { small_header && mark ROWS 1 1 && zeros 112; } >lie
    refuses 'labels are malformed' lie
    { small_header && mark ROWS 1 1 && bytes 100 && zeros 111; } >lie
    refuses 'labels are malformed' lie
}

@test "arrays are read in either type and order" {
    printf '%s\n' 'seq 0 0.5 1' '1 0 0.25 0.5' '1 0.75 1 1.25' '1 1.5 NA 2' '1 2.25 2.5 2.75' |
        tr ' ' '\t' >2d
    printf '%s\n' 'seq x1:0 x1:0.5 x1:1 x2:0 x2:0.5 x2:1' '1 0 0.25 0.5 0.75 1 1.25' \
        '1 1.5 NA 2 2.25 2.5 2.75' | tr ' ' '\t' >3d
    for name in c-float64-2d fortran-float32-2d c-float32-3d fortran-float64-3d; do
        fd-grid "$FIXTURES/$name.npy" | cmp - "${name##*-}"
        head -c 1000 "$FIXTURES/$name.npy" | fd-grid | cmp - "${name##*-}"
    done
}

@test "arrays are written as NumPy writes them, to a file, a pipe or a file's end" {
    wanted=$FIXTURES/c-float64-2d.npy
    fd-grid --npy "$wanted" >got
    cmp got "$wanted"
    fd-grid --npy "$wanted" | cmp - "$wanted"
    fd-grid --npy "$wanted" >>got
    cat "$wanted" "$wanted" | cmp - got
    fd-grid --npy "$FIXTURES/c-float32-3d.npy" | grep -a "'shape': (2, 2, 3)" >/dev/null
}

@test "an array that is cut at any byte is refused" {
    every_cut_fails "$FIXTURES/c-float32-3d.npy"
}

@test "arrays that are too large, unfinished or of another type are refused" {
    start="{'descr': '<f8', 'fortran_order': True, 'shape':"
    array "$start (100000000000, 4000000)}" >lie
    refuses 'cut short' lie
    array "$start (1, 99999999999999999999, 4)}" >lie
    refuses 'limit of 4194304 columns' lie
    array "$start (0, 4000000)}" >lie
    refuses empty lie
    array "$start (1, 1, 1, 1)}" >lie
    refuses '4 dimensions' lie
    array "{'descr': '<c8', 'fortran_order': False, 'shape': (1, 1)}" >complex
    refuses 'holds <c8.*astype' complex
    { large_text && printf 'z\tn\t1\tabc\n'; } >bad
    fails_with 1 'command that wrote this .npy' sh -c 'fd-grid --npy bad 2>/dev/null | fd-grid'
}

@test ".npy has each component whole and in order of position" {
    printf 'id,x:10,y:0,x:2,y:1,x:0,y:2\na,3,4,2,5,1,6\n' >mixed.csv
    expected='seq x1:0 x1:0.5 x1:1 x2:0 x2:0.5 x2:1 1 1 2 3 4 5 6'
    [[ $(fd-grid --npy mixed.csv | fd-grid | xargs) == "$expected" ]]
    [[ $(fd-grid --npy --float32 mixed.csv | fd-grid | xargs) == "$expected" ]]
}
