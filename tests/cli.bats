#!/usr/bin/env bats
# What every command shares: options, messages, signals and atomic output.

load helpers

curves() {
    awk -v rows="$1" 'BEGIN { print "seq\tx:0\tx:1"; while (rows--) print "a\t" rows "\t0.5" }'
}

# Starts a command whose input stays open on descriptor 8, and returns once it is reading.
start_on_open_input() {
    mkfifo ../input
    set -m # so that it does not ignore SIGINT
    "$@" <../input 3>&- &
    pid=$!
    set +m
    exec 8>../input
    curves 200000 >&8 # more than a pipe holds
}

@test "options of every kind are read" {
    [ "$(options -q)" = "0 default 0 0 0 0 1" ]
    [ "$(options -qfn1e3 --list a,b --list=c --number -0.5 --bytes 1.5K)" = "1 a,b,c 1000 -0.5 1536 0 1" ]
    [ "$(options -q --choice sum --bytes 2GiB --seed 18446744073709551615)" = \
        "0 default 0 0 2147483648 1 18446744073709551615" ]
}

@test "a bad argument is misuse, and the message says what was expected" {
    for count in 0 5001 -1 2.5 3x '' ' 3' nan; do
        fails_with 2 "^options: -n: \"$count\" is not a whole number from 1 to 5000$" options -n "$count"
    done
    for number in 1.5 nan inf '' 0,5; do
        fails_with 2 'is not a number from -1 to 1' options --number "$number"
    done
    fails_with 2 'is not a whole number' options --seed 18446744073709551616
    fails_with 2 'is not a size such as' options --bytes 12Q
    fails_with 2 'is not a number of bytes' options --bytes 1e30T
    fails_with 2 'is not one of mean\|sum' options --choice me
    fails_with 2 'is not a file name' options -o ''
}

@test "a bad command line is misuse" {
    fails_with 2 'unknown option --nothing; see options --help' options --nothing
    fails_with 2 'unknown option -z' options -fz
    fails_with 2 '-n needs an argument' options -n
    fails_with 2 '--list needs an argument' options --list
    fails_with 2 'takes no argument' options --flag=1
    fails_with 2 'unexpected operand "file"' options file
    fails_with 2 '-f and --choice cannot be used together' options -f --choice sum
    fails_with 2 '--copy needs -f or -n' options --copy file
    fails_with 2 'FDHMM_ISA is "abacus".*portable' env FDHMM_ISA=abacus options
}

@test "every command has --help and --version, and refuses an unknown option" {
    for source in "$ROOT"/cmd/*; do
        name=$(basename "$source" .c)
        [[ $("$name" -h) == "usage: $name "* ]]
        [[ $("$name" --version) == "$name (fdhmm) "[0-9]* ]]
        fails_with 2 "^$name: unknown option" "$name" --no-such-option
        [ -z "$output" ]
    done
}

@test "-q and -v choose the remarks, and progress stays out of logs" {
    [ "$(options 2>&1 >/dev/null)" = "options: a notice" ]
    [ "$(options -v 2>&1 >/dev/null)" = $'options: a notice\noptions: a detail' ]
    [ -z "$(options -q 2>&1 >/dev/null)" ]
}

@test "control characters in a message do not reach the terminal" {
    fails_with 2 '"\\x1b\[2J"' options -n $'\e[2J'
}

@test "completions offer options and choices" {
    eval "$(options --bash-completion)"
    _fdhmm_options options --co options
    [ "${COMPREPLY[*]}" = "--count --copy" ]
    _fdhmm_options options s --choice
    [ "${COMPREPLY[*]}" = sum ]
    eval "$(hmm-bw --bash-completion)"
    _fdhmm_hmm-bw hmm-bw st -e
    [ "${COMPREPLY[*]}" = student ]
    _fdhmm_hmm-bw hmm-bw r --cov
    [ "${COMPREPLY[*]}" = rank: ]
}

@test "-o keeps a file's permissions, and gives a new file the usual ones" {
    echo old >private
    chmod 600 private
    umask 022
    options -q -o private
    options -qf -o new --copy copy
    [ "$(cat private)" = "0 default 0 0 0 0 1" ]
    cmp new copy
    [ "$(find . -type f -perm 600)" = ./private ]
    [ "$(find . -type f -perm 644 | sort | xargs)" = "./copy ./new" ]
}

@test "-o follows symbolic links, even to a file that does not exist yet" {
    mkdir folder
    ln -s target folder/inner
    ln -s folder/inner link
    options -q -o link
    options -qf -o link
    [ -L link ]
    [ -L folder/inner ]
    [ "$(cat folder/target)" = "1 default 0 0 0 0 1" ]
    ln -s loop loop
    fails_with 1 'loop: cannot write' options -o loop
}

@test "-o writes through pipes and descriptors" {
    mkfifo pipe
    options -q -o pipe 3>&- &
    [ "$(cat pipe)" = "0 default 0 0 0 0 1" ]
    wait $!
    [ -p pipe ]
    { echo before && options -q -o /dev/stdout && options -q -o - && echo after; } >log
    [ "$(cut -d ' ' -f 1 log | xargs)" = "before 0 0 after" ]
}

@test "no output replaces an input, by whatever path" {
    curves 50 >rows
    hmm-bw -q -e inverse -k 2 rows >model
    mkdir folder ../before
    ln -s ../rows folder/link
    ln rows twin
    cp rows model ../before
    for path in rows ./rows folder/../rows "$PWD/rows" folder/link twin; do
        fails_with 2 'both an output and an input' fd-grid -o "$path" rows
        fails_with 2 'both an output and an input' hmm-bw -k 2 --trace "$path" rows
    done
    fails_with 2 'an input \(standard input\)' fd-grid -o twin <rows
    fails_with 2 'standard output is both' sh -c 'fd-grid rows >>rows'
    fails_with 2 'both an output' fd-pca --save rows rows
    fails_with 2 'both an output' fd-dist --to rows -o rows </dev/null
    fails_with 2 'both an output' hmm-bw -k 2 --checkpoint rows rows
    fails_with 2 'both an output' hmm-decode -m model -o model rows
    fails_with 2 'both an output' hmm-bw -m model --trace model rows
    fails_with 2 'both an output' hmm-stats -m model -o model rows
    cmp rows ../before/rows
    cmp model ../before/model
}

@test "no output replaces another, though neither exists yet" {
    curves 50 >../rows
    ln -s new link
    for path in new ./new ../work/new link; do
        fails_with 2 'two different outputs' hmm-bw -k 2 -o new --trace "$path" ../rows
        fails_with 2 'two different outputs' hmm-bw -k 2 -o new --checkpoint "$path" ../rows
        fails_with 2 'two different outputs' fd-pca -o new --save "$path" ../rows
    done
    [ "$(ls -A)" = link ]
    fails_with 2 'two different outputs' sh -c 'hmm-bw -k 2 --trace new ../rows >new'
}

@test "a model replaces a model, even its own source, and nothing else" {
    curves 50 | tee a1.tsv >a2.tsv
    fails_with 2 'a1.tsv holds something other than an fdhmm-model' hmm-bw -k 2 -o a*.tsv
    fails_with 2 'holds something other' hmm-init -k 2 -o a*.tsv
    fails_with 2 'holds something other' hmm-bw -k 2 --checkpoint a*.tsv
    fails_with 2 'holds something other' fd-pca --save a*.tsv
    cmp a1.tsv a2.tsv
    : >model
    hmm-init -e inverse -k 2 -o model a1.tsv
    { echo '# edited' && cat model; } >edited
    hmm-bw -m edited -o edited a1.tsv
    hmm-bw -m model -o model a1.tsv
    hmm-bw -m model --checkpoint model a1.tsv >final
    cmp final model
    grep -q '^converged' model
    fd-pca --save basis a1.tsv >scores
    fd-pca --basis basis --save basis a1.tsv | cmp - scores
}

@test "an output that cannot be written is refused before the work" {
    fails_with 1 '^options: nowhere/file: cannot write: No such file[^:]*$' options -o nowhere/file
    fails_with 1 'Is a directory' options -o .
}

@test "a failed run leaves the old file, or none" {
    echo old >kept
    { curves 50000 && printf 'a\t1\tbad\n'; } >../bad.tsv
    fails_with 1 'not a number' fd-grid -o kept ../bad.tsv
    fails_with 1 'not a number' fd-grid -o new ../bad.tsv
    [ "$(cat kept)" = old ]
    [ "$(ls -A)" = kept ]
}

@test "a signal leaves the old file and no other" {
    echo old >kept
    for signal in INT TERM HUP; do
        start_on_open_input fd-grid -o kept
        kill -s "$signal" "$pid"
        exec 8>&-
        status=0
        wait "$pid" || status=$?
        [ "$(kill -l "$status")" = "$signal" ]
        [ "$(cat kept)" = old ]
        [ "$(ls -A)" = kept ]
        rm ../input
    done
}

@test "text that a signal cuts short ends with the error mark, though the pipe was full" {
    mkfifo pipe
    ulimit -c 0
    for signal in TERM HUP ALRM USR1 XCPU; do
        hmm-sim -j 3 -m "$ROOT/examples/demo/true.model" --noise 1 -n 1e12 >pipe 3>&- &
        # Twice, as timeout sends it.
        { head -n 5000 && kill -s "$signal" $! $! && cat; } <pipe >text
        status=0
        wait $! || status=$?
        [ "$(kill -l "$status")" = "$signal" ]
        [ "$(tail -n 1 text)" = '#fdhmm-error' ]
        [ "$(tail -n 3 text | sed '$d' | awk '{ print NF }' | uniq | wc -l)" -eq 1 ] # whole rows
    done
}

@test "a later signal ends a command whose reader has stalled" {
    mkfifo pipe
    hmm-sim -m "$ROOT/examples/demo/true.model" --noise 1 -n 1e12 >pipe 3>&- &
    exec 8<pipe
    read -r _ <&8
    for ((tries = 0; tries < 100; tries++)); do
        kill $! 2>/dev/null || break
        sleep 0.3
    done
    ((tries < 100))
}

@test "a failure travels down a pipe, in text and in binary" {
    { curves 200000 && printf 'a\t1\tbad\n'; } >bad.tsv
    run -1 sh -c 'fd-grid <bad.tsv >text'
    [ "$(tail -n 1 text)" = '#fdhmm-error' ]
    run -1 sh -c 'fd-grid -b <bad.tsv >binary'
    fails_with 1 '^fd-grid: text' fd-grid -o /dev/null text
    fails_with 1 '^fd-grid: binary' fd-grid -o /dev/null binary
}

@test "a full disk is an error" {
    [ -c /dev/full ] || skip "there is no /dev/full"
    curves 3 >few.tsv
    fails_with 1 'No space left' sh -c 'fd-grid few.tsv >/dev/full'
    fails_with 1 '/dev/full.*No space left' fd-grid -b -o /dev/full few.tsv
    fails_with 1 'No space left' sh -c 'fd-grid --help >/dev/full'
}

@test "a limit on file size is an error that leaves nothing behind" {
    curves 50000 >../many.tsv
    fails_with 1 'File too large' sh -c 'ulimit -f 8 && exec fd-grid -o cut ../many.tsv'
    [ -z "$(ls -A)" ]
}

@test "a closed pipe ends a command quietly, even where SIGPIPE is ignored" {
    curves 300000 >many.tsv
    for action in - ''; do
        run bash -c "trap '$action' PIPE; fd-grid many.tsv | head -n 1"
        [ "$output" = $'seq\tx:0\tx:1' ]
    done
}

@test "binary is not written to a terminal" {
    script -qec true /dev/null >/dev/null 2>&1 || skip "util-linux's script is needed"
    curves 3 >few.tsv
    run -2 script -qec 'fd-grid -b few.tsv' /dev/null
    [[ $output == *"not written to a terminal"* ]]
    run -0 script -qec 'fd-grid -b -o file few.tsv' /dev/null
}

@test "an input that shrinks under a command is an error, not a crash" {
    curves 1000000 | fd-grid -b >shrinking
    mkfifo pipe
    fd-grid shrinking >pipe 2>errors 3>&- &
    # The command has begun to write, and cannot get far before the pipe is read again.
    { read -r _ && : >shrinking && tail -n 1 >last; } <pipe
    status=0
    wait $! || status=$?
    [ "$status" = 1 ]
    grep -q '^fd-grid: ' errors
    [ "$(cat last)" = '#fdhmm-error' ]
}
