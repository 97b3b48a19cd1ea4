#!/usr/bin/env bats
# The checks that the other tests rely on can fail.

load helpers

@test "close_to refuses empty, short, long, distant and NaN results" {
    printf 'a\t1\nb\t2\n' >wanted
    close_to 1e-3 <(printf 'a\t1.0001\nb\t2\n') wanted
    for got in '' 'a\t1\n' 'a\t1\nb\t2\nc\t3\n' 'a\t1\nb\t2.01\n' 'a\t1\nb\tnan\n' 'a\t1\nb\n'; do
        run -1 close_to 1e-3 <(printf %b "$got") wanted
        run -1 close_to 1e-3 wanted <(printf %b "$got")
    done
    run -1 close_to 1e-3 /dev/null /dev/null
}

@test "cmp refuses an empty result, whether it should agree or differ" {
    echo a >a
    echo a | cmp - a
    run -1 cmp -s a <(echo b)
    run -2 cmp -s a <(true)
    run -2 cmp /dev/null /dev/null
}

@test "a failure anywhere in a pipeline counts" {
    fails_first() { false | true; }
    run -1 fails_first
}
