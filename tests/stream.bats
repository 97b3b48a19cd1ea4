# Columns, sequences, joined files, pipes and limits, as the shared reader sees them.
load helpers

# table FILE ROW ...: writes rows whose cells are separated by spaces.
table() {
    local file=$1
    shift
    printf '%s\n' "$@" | tr ' ' '\t' >"$file"
}

# is ROW ...: standard input holds these rows.
is() {
    table expected "$@"
    diff expected -
}

seqs() {
    tail -n +2 | cut -f 1 | tr '\n' ' '
}

# Rows enough for many batches, with all that could upset a cut between chunks.
awkward_rows() {
    awk 'BEGIN {
        srand(7)
        print "seq\tnote\tx:0\tx:1"
        for (row = 1; row <= 60000; row++) {
            note = row % 7 ? "n" row : row % 2 ? "\"one\n1\ttwo\t3\t4\n\"" : "\"a \"\"b\"\"\""
            printf "s%d\t%s\t%d\t%s\n", row / 50, note, row, row % 11 ? int(rand() * 999) ".5" : "NA"
        }
    }'
}

model() {
    table model 'fdhmm-model 1' 'emission inverse' 'metric l2' 'states 2' 'columns x:0 x:0.5 x:1' \
        'start 0.5 0.5' 'trans 1 0.5 0.5' 'trans 2 0.5 0.5' 'mean 1 0 1 0' 'mean 2 1 0 0' end
}

@test "labels go in front of values, and seq in front of all" {
    table a 'x:0 day Seq x:1 kind' '1 mon a 2 k'
    fd-grid a | is 'seq day kind x:0 x:1' 'a mon k 1 2'
}

@test "-c takes names, numbers, ranges and components" {
    table a 'id w v:-1 v:0 v:1 t:0 t:1' 'a 9 1 2 3 4 5'
    fd-grid -c W a | is 'seq id w' '1 a 9'
    fd-grid -c 6- a | is 'seq id w t:0 t:1' '1 a 9 4 5'
    fd-grid -c v:-1-v:0,2 a | is 'seq id v:-1 v:0 w' '1 a 1 2 9'
    fd-grid -c t -c v:1.0 a | is 'seq id w t:0 t:1 v:1' '1 a 9 4 5 3'
    fails_with 1 'no column "u"; the columns are id, w, v:-1' fd-grid -c u a
    fails_with 1 'no column "8"' fd-grid -c 8 a
    fails_with 2 'twice' fd-grid -c w,2 a
    fails_with 2 'backwards' fd-grid -c 5-3 a
}

@test "whole numbers in -c count columns unless they cannot" {
    table a 'id 0 1 2 3' 'a 5 6 7 8'
    fd-grid -c 2- a | is 'seq id 0 1 2 3' '1 a 5 6 7 8'
    fd-grid -c 0-2 a | is 'seq id 0 1 2' '1 a 5 6 7'
    fd-grid -c :2-:3 a | is 'seq id 2 3' '1 a 7 8'
    fd-grid -c 2-3 a 2>remarks | is 'seq id 0 1' '1 a 5 6'
    grep 'counts columns from 1' remarks
}

@test "binary input offers the same choice of columns as text" {
    table a 'id n w x:0 x:1' 'a 3 9 1 2' 'b 4 8.5 NA -9'
    fd-grid -b -c w,x a >a.fd
    local options
    for options in '-c n,x:1' '-c x --seq w' '-c w,x --na -9'; do
        # shellcheck disable=SC2086
        diff <(fd-grid $options a) <(fd-grid $options a.fd)
    done
    fails_with 1 'a.fd: row 1: column id: "a" is not a number' fd-grid -c id a.fd
}

@test "a model finds its columns in any order and case, to within rounding" {
    model
    table a 'x:0 x:0.5 x:1' '0 0.75 0' '2 0 0.5'
    table b 'X:1.0 y:0 x:0.5000001 x:0' '0 7 0.75 0' '0.5 7 0 2'
    diff <(fd-dist -m model a) <(fd-dist -m model b)
    table c 'x:0 x:0.50001 x:1' '0 1 0'
    fails_with 1 'no column x:0.5: the model has x:0, x:0.5, x:1, but .* x:0, x:0.50001, x:1' \
        fd-dist -m model c
    table d 'x:0 x:0.5 x:1 x:0.50' '0 1 0 1'
    fails_with 1 'more than one column' fd-dist -m model d
    fails_with 1 'x:0.50 twice' fd-grid d
}

@test "sequences begin with each file, and later files' values carry its number" {
    table a 'seq x:0' 'a 1' 'a 2' 'b 3'
    table plain 'x:0' 1 2 3
    [ "$(fd-grid a a | seqs)" = 'a a b 2:a 2:a 2:b ' ]
    [ "$(cat a a | fd-grid | seqs)" = 'a a b 2:a 2:a 2:b ' ]
    [ "$(fd-grid plain - < <(cat plain) | seqs)" = '1 1 1 2 2 2 ' ]
    [ "$(fd-grid a plain | seqs)" = 'a a b 2:1 2:1 2:1 ' ]
    [ "$(fd-grid a a | fd-grid - a | seqs)" = 'a a b 2:a 2:a 2:b 3:a 3:a 3:b ' ]
    [ "$({ cat a && fd-grid -b a && cat a; } | fd-grid | seqs)" = 'a a b 2:a 2:a 2:b 3:a 3:a 3:b ' ]
}

@test "--seq and --seq-length override the seq column" {
    table a 'seq who x:0' 'a p 1' 'a q 2' 'a q 3'
    fd-grid --seq WHO a | is 'seq who x:0' 'p p 1' 'q q 2' 'q q 3'
    [ "$(fd-grid --seq-length 2 a a | seqs)" = '1 1 2 3 3 4 ' ]
    fails_with 1 'no column "whom"' fd-grid --seq whom a
}

@test "later files may order their columns otherwise, but must have the same grid" {
    table a 'id kind 0 1 2' 'a k 5 7 6'
    table b '2 id 1 0' '3 b 9 8'
    table c 'id kind 0 2 4' 'c k 5 7 6'
    table d 'id kind 0 1 2 3' 'd k 5 7 6 1'
    table e 'kind id 2 1 0' 'j e 3 9 8'
    fd-grid a b | is 'seq id kind 0 1 2' '1 a k 5 7 6' '2 b NA 8 9 3'
    cat a e | fd-grid | is 'seq id kind 0 1 2' '1 a k 5 7 6' '2 e j 8 9 3'
    fails_with 1 'the first file has 0, 1, 2, but this input has 0, 2, 4' fd-grid a c
    fails_with 1 'the first file has 0, 1, 2, but this input has 0, 2, 4' fd-grid < <(cat a c)
    fails_with 1 'the first file has 0, 1, 2, but this input has 0, 1, 2, 3' fd-grid a d
}

@test "joined files may each have a title and a byte order mark" {
    printf '\357\273\277Readings\r\nid,x:0,x:1\r\na,1,2\r\n' >a
    cat a a | fd-grid | is 'seq id x:0 x:1' '1 a 1 2' '2 a 1 2'
    tail -c +4 a >b
    cat b b | fd-grid | is 'seq id x:0 x:1' '1 a 1 2' '2 a 1 2'
}

@test "a seq that comes back within 65,536 sequences means unsorted input" {
    returning() {
        awk -v n="$1" 'BEGIN { print "seq\tx:0"; for (i = 0; i <= n; i++) print i % n "\t1" }'
    }
    returning 2 >a
    fails_with 1 'a:4: seq "0" comes back.*unsorted' fd-grid a
    returning 65536 >a
    fails_with 1 'a:65538: .*unsorted' fd-grid -o out a
    returning 65537 | fd-grid -o out
}

@test "bad input is named by file, line and column" {
    table a 'id x:0 x:0.5' 'a 1 2' '' 'b 3 abc'
    fails_with 1 '^fd-grid: a:4: column x:0.5: "abc" is not a number; if it means missing, give it to --na$' fd-grid a
    table a 'id x:0 x:1' 'a 1 2' 'b 3'
    fails_with 1 'a:3: the row has 2 cells, but the header has 3' fd-grid a
    table a 'id x:0 x:1' 'a 1 2' 'b 3 4 5'
    fails_with 1 'a:3: the row has 4 cells' fd-grid a
    fails_with 1 'empty' fd-grid /dev/null
    fails_with 1 'absent: No such file' fd-grid absent
    fails_with 1 'directory' fd-grid .
}

@test "infinity is an error, except as the log of zero" {
    local value
    for value in Inf -inf 1e999; do
        table a 'x:0 x:1' "1 $value"
        fails_with 1 'a:2: column x:1: .*infinite' fd-grid a
    done
    table a 'logb:1 logb:2' '0 -Inf'
    fd-grid -b a | fd-grid | is 'seq logb:1 logb:2' '1 0 -Inf'
    table a 'logb:1 logb:2' '0 Inf'
    fails_with 1 'infinite' fd-grid a
}

@test "a failure upstream is fatal wherever its mark falls" {
    table a 'seq x:0' 'a 1' '#fdhmm-error'
    fails_with 1 'a:3: .*failed upstream' fd-grid a
    table a '#fdhmm-error'
    fails_with 1 'a:1: .*failed upstream' fd-grid a
    table a '#fdhmm-error' '# a comment' 'seq x:0' 'a 1'
    fails_with 1 'a:1: .*failed upstream' fd-grid a
    table a 'id,x:0' '#fdhmm-error'
    fails_with 1 'a:2: .*failed upstream' fd-grid a
}

@test "rows and messages do not depend on threads or on how the bytes arrive" {
    awkward_rows >a
    fd-grid -j 1 a | cmp - a
    fd-grid -j 3 a | cmp - a
    dd if=a bs=997 2>/dev/null | fd-grid -j 2 | cmp - a
    local line=$(($(wc -l <a) + 1))
    { cat a && printf 'z\tn\t1\tbad\nz\tn\tworse\t1\n' && tail -n +2 a; } >b
    echo '#fdhmm-error' >>a
    fails_with 1 "b:$line: column x:1" sh -c 'fd-grid -j 3 b >out'
    cmp out a
    fails_with 1 "stdin:$line: column x:1" sh -c 'dd if=b bs=4099 2>/dev/null | fd-grid -j 1 >out'
    cmp out a
}

@test "a row is answered while its pipe is still open" {
    mkfifo in out
    fd-grid <in >out 3>&- &
    exec 7>in 8<out
    local line
    printf 'id,x:0,x:1\na,1,2\nb,3' >&7
    read -r -t 20 line <&8 && read -r -t 20 line <&8
    [ "$line" = $'1\ta\t1\t2' ]
    printf '4,5\n' >&7
    read -r -t 20 line <&8
    [ "$line" = $'1\tb\t34\t5' ]
    exec 7>&-
    wait $!
}

@test "a million columns are read" {
    awk 'BEGIN {
        for (row = 0; row < 2; row++) {
            printf "%s", row ? "a" : "seq"
            for (i = 0; i < 1000000; i++) printf row ? "\t%d" : "\tx:%d", row ? i % 7 : i
            print ""
        }
    }' >a
    fd-grid < <(cat a) | cmp - a
}

@test "input past a limit is refused in bounded memory" {
    need_native
    limited() {
        (ulimit -v 400000 && fd-grid -j 1)
    }
    endless() {
        printf '%b' "$1" && yes "$2" | tr -d '\n'
    }
    fails_with 1 'stdin:1: .*limit' limited < <(endless '' xxxxxxxxxxxxxxx)
    fails_with 1 'stdin:3: .*limit' limited < <(endless 'id,x:0\na,1\n' xxxxxxxxxxxxxxx)
    fails_with 1 'stdin:3: .*limit' limited < <(printf 'id,x:0\na,1\n"' && yes)
    fails_with 1 'stdin:1: .*limit' limited < <(head -c 9000000 < <(endless '' a,a,a,a,) && printf '\n1,2\n')
    fails_with 1 'zero byte' limited </dev/zero
}

@test "memory does not grow with a pipe" {
    need_native
    { printf 'id,x:0,x:1\n' && head -n 2000000 < <(yes a-label-that-takes-up-quite-a-lot-of-room,1.5,2.5); } |
        (ulimit -v 40000 && fd-grid -j 1) | wc -l >count
    [ "$(cat count)" -eq 2000001 ]
}
