# For tests of the text reader. TEXT is a printf format, and | stands for a tab in EXPECTED.

# reads_as TEXT EXPECTED [option ...]: from a file and from a pipe. Remarks are left in `remarks`.
reads_as() {
    # shellcheck disable=SC2059
    printf -- "$1" >input && printf -- "$2" | tr '|' '\t' >expected
    shift 2
    fd-grid "$@" input >output 2>remarks || { cat remarks; false; }
    diff expected output
    fd-grid -q "$@" < <(dd if=input bs=1 2>/dev/null) | diff expected -
}

# refused TEXT PATTERN [option ...]
refused() {
    # shellcheck disable=SC2059
    printf -- "$1" >input
    fails_with 1 "$2" fd-grid "${@:3}" input
    fails_with 1 "${2#input}" fd-grid "${@:3}" < <(dd if=input bs=1 2>/dev/null)
}
