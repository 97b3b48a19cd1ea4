# Shared by the tests of fd-grid's shapes.

# gives COMMAND ... <<table: it succeeds and writes the table, in which spaces stand for tabs.
gives() {
    tr -s ' ' '\t' >expected.tsv
    "$@" >actual.tsv </dev/null
    diff expected.tsv actual.tsv
}

# piped FILE COMMAND ...: the command reads the file through a pipe.
piped() {
    local file=$1
    shift
    # shellcheck disable=SC2002 # a pipe is the point
    cat "$file" | "$@"
}

# Prints a file's header, then its rows from last to first.
backward() {
    awk 'NR == 1 { print; next } { row[NR] = $0 } END { for (i = NR; i > 1; i--) print row[i] }' "$1"
}

# answers_live PATTERN COMMAND ... <input: it writes a matching line while its input is still open.
answers_live() {
    local pattern=$1 line
    shift
    mkfifo in out
    "$@" <in >out 3>&- &
    exec 7>in 8<out
    cat >&7
    while read -r -t 20 line <&8 && [[ ! $line =~ $pattern ]]; do :; done
    exec 7>&-
    cat <&8 >/dev/null
    exec 8<&-
    wait $!
    [[ $line =~ $pattern ]]
}

# Writes in.csv with these times, and the values 1, 2, 3 ...
series() {
    printf '%s\n' "$@" | awk 'BEGIN { print "t,x" } { print "\"" $0 "\"," NR }' >in.csv
}
