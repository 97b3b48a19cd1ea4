# Loaded by every bats file. FDHMM_BUILD is the build directory, FDHMM_DATA the public data sets.
# shellcheck disable=SC2034 # the tests use these variables

bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/.." && pwd)
FIXTURES=$ROOT/tests/data
BUILD=${FDHMM_BUILD:-$ROOT}
PATH=${FDHMM_PATH:-$BUILD/bin:$BUILD/unit}:$PATH
export LC_ALL=C
# A command that fails inside a pipeline fails the test. A reader that stops early, as head and
# grep -q do, can kill its writer, so tests use sed -n and grep >/dev/null there.
set -o pipefail

# A file that defines its own setup begins it with this.
enter_fresh_folder() {
    mkdir -p "$BATS_TEST_TMPDIR/work" && cd "$BATS_TEST_TMPDIR/work" || return
}

setup() {
    enter_fresh_folder
}

need_data() {
    [[ -n ${FDHMM_DATA:-} ]] || skip "FDHMM_DATA is not set"
    REFERENCE=$FDHMM_DATA/../reference
}

# For tests of memory use and limits, which sanitizers and emulators upset.
need_native() {
    [[ -z ${FDHMM_INSTRUMENTED:-} ]] || skip "the programs run under a sanitizer or an emulator"
}

# Prints the instruction sets that this build and processor have, for FDHMM_ISA.
instruction_sets() {
    local isa
    echo portable
    for isa in avx2 avx512; do
        if FDHMM_ISA=$isa fd-dist --version >/dev/null 2>&1; then echo "$isa"; fi
    done
}

# cmp [OPTION ...] FILE FILE, but with status 2 if either is empty: two runs that wrote nothing
# neither agree nor differ.
cmp() {
    local file files=()
    for file in "${@: -2}"; do
        if [[ ! -f $file || $file == /dev/* ]]; then
            files+=("$(mktemp "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/compared.XXXXXX")")
            cat -- "$file" >"${files[${#files[@]} - 1]}" || return 2
        else
            files+=("$file")
        fi
        [[ -s ${files[${#files[@]} - 1]} ]] || { echo "cmp: $file is empty" >&2 && return 2; }
    done
    command cmp "${@:1:$#-2}" "${files[@]}"
}

# close_to TOLERANCE FILE FILE: the same tab-separated cells. Numbers may differ by the tolerance,
# which is relative for those above 1. NaN, infinity and an empty file never pass.
close_to() {
    awk -F '\t' -v tolerance="$1" '
        function abs(x) { return x < 0 ? -x : x }
        function number(x) { return x ~ /^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$/ }
        function agree(a, b) {
            if (number(a) && number(b))
                return abs(a - b) <= tolerance * (abs(b) > 1 ? abs(b) : 1)
            return a "" == b "" && tolower(a) !~ /^[-+]?(nan|inf|infinity)$/
        }
        function fail(why) { print "close_to: line " NR ": " why; failed = 1; exit 1 }
        BEGIN { other = ARGV[2]; ARGC = 2 }
        {
            if ((getline line < other) <= 0) fail("the second file has ended")
            count = split(line, cells, "\t")
            if (count != NF) fail(NF " cells against " count)
            for (i = 1; i <= NF; i++)
                if (!agree($i, cells[i])) fail("cell " i ": " $i " against " cells[i])
        }
        END {
            if (!failed && NR == 0) fail("the first file is empty")
            if (!failed && (getline line < other) > 0) fail("the first file has ended")
            exit failed
        }' "$2" "$3" >&2
}

# fails_with STATUS PATTERN command ...: it exits so, and its standard error matches the extended
# regular expression. Leaves standard output in $output and standard error in $stderr.
fails_with() {
    local wanted=$1 pattern=$2
    shift 2
    run --separate-stderr "$@"
    if [[ $status != "$wanted" || ! $stderr =~ $pattern ]]; then
        printf '%s\nwanted status %s and /%s/\ngot status %s and: %s\n' \
            "$*" "$wanted" "$pattern" "$status" "$stderr" >&2
        return 1
    fi
}

# misplaced FILE: how many rows have a `truth` other than the commonest in their `state`.
misplaced() {
    awk -F '\t' '
        NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
        {
            state = $column["state"]
            if (++rows[state, $column["truth"]] > most[state]) { most[state]++; right++ }
        }
        END { if (NR > 1 && column["state"] && column["truth"]) print NR - 1 - right }' "$1"
}
