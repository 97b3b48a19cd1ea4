# For the tests of the commands that apply a model. In arguments, spaces stand for tabs.

table() {
    printf '%s\n' "$@" | tr ' ' '\t'
}

# model LINE ...
model() {
    table "fdhmm-model 1" "$@" end
}

sticky_chain() {
    model "states 2" "start 0.5 0.5" "trans 1 0.9 0.1" "trans 2 0.2 0.8" "$@"
}

one_way_chain() {
    model "states 2" "start 1 0" "trans 1 0.9 0.1" "trans 2 0 1" "$@"
}

# Context `stay` keeps the state and `swap` changes it.
context_chain() {
    model "states 2" "start 1 0" "trans 1 0.5 0.5" "trans 2 0.5 0.5" "by day" \
        "by-values stay swap" "by-trans 1 1 0" "by-trans 2 0 1" "by-trans 3 0 1" "by-trans 4 1 0"
}

two_curves() {
    sticky_chain "emission inverse" "metric l2" "columns x:0 x:0.5 x:1" "mean 1 0 1 0" \
        "mean 2 1 0 1"
}

# fitted EMISSION [option ...]: two states that overlap, on vectors of three.
fitted() {
    two_curves >truth.model
    hmm-sim -m truth.model -n 600 --noise 0.5 |
        awk -F '\t' -v OFS='\t' 'NR > 1 { for (i = 3; i <= NF; i++) $i += sin(NR * i * i) } 1' |
        hmm-bw -q -k 2 --labels truth -e "$@"
}

# same FILE LINE ...
same() {
    local file=$1
    shift
    table "$@" >wanted.tsv
    close_to 1e-12 "$file" wanted.tsv
}

# matches_reference COMMAND CURVES FOLDER RESULT: in every way that a result can be reached.
matches_reference() {
    local command=$1 curves=$2 model=$3/fitted.model wanted=$3/$4.tsv isa threads
    check() {
        awk -F '\t' -v OFS='\t' 'NR == 1 { drop = $2 == "truth" } drop { sub(/\t[^\t]*/, "") } 1' \
            >got.tsv
        close_to 1e-8 got.tsv "$wanted"
    }
    fd-grid -b "$curves" >curves.bin
    for isa in $(instruction_sets); do
        export FDHMM_ISA=$isa
        for threads in 1 2; do
            "$command" -m "$model" -j "$threads" "$curves" >"text.$threads"
            "$command" -m "$model" -j "$threads" -b curves.bin >"binary.$threads"
        done
        cmp text.1 text.2
        cmp binary.1 binary.2
        check <text.1
        fd-dist -m "$model" "$curves" | "$command" -m "$model" | without_distances | check
        fd-dist -m "$model" -b curves.bin | "$command" -m "$model" | without_distances | check
    done
}

without_distances() {
    awk -F '\t' 'NR == 1 { for (i = 1; i <= NF; i++) drop[i] = $i ~ /^dist:/ }
        { line = $1; for (i = 2; i <= NF; i++) if (!drop[i]) line = line "\t" $i; print line }'
}

# go_live command ...: it reads what `send` writes, until `hang_up`, and writes to live.out.
go_live() {
    mkfifo live.in
    : >live.out
    "$@" <live.in >live.out 3>&- &
    LIVE=$!
    exec 8>live.in
}

send() {
    table "$@" >&8
}

# Waits until live.out has this many lines, and fails if it has more.
await_lines() {
    local tries
    for ((tries = 0; tries < 1500 && $(wc -l <live.out) < $1; tries++)); do sleep 0.02; done
    (($(wc -l <live.out) == $1))
}

hang_up() {
    exec 8>&-
    wait "$LIVE"
}

# The command runs in an address space that a few million held rows would not fit.
within_flat_memory() {
    local out=$BATS_TEST_TMPDIR/flat
    (ulimit -v 49152 && "$@" -j 1) >"$out" && [[ -s $out ]] && cat "$out"
}
