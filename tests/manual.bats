#!/usr/bin/env bats
# The manual says what the programs do, and its examples run.

load helpers

# The files that examples may assume: 20 weeks of hourly load, in two sequences.
setup_file() {
    mkdir "$BATS_FILE_TMPDIR/files" && cd "$BATS_FILE_TMPDIR/files" || return
    awk 'function noise() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
    function bump(hour, peak, width) { return exp(-((hour - peak) / width) ^ 2) }
    BEGIN {
        seed = 2024
        split("31 29 31 30 31", month_length)
        print "date,hour,load,kind" >"hourly.csv"
        printf "seq\tdate\tkind"
        for (hour = 0; hour < 24; hour++) printf "\tload:%d", hour
        for (month = day = 1; days < 140; days++) {
            date = sprintf("2024-%02d-%02d", month, day)
            kind = days % 7 < 5 ? "work" : "rest"
            level = 80 + 40 * noise()
            printf "\n%s\t%s\t%s", days < 70 ? "winter" : "spring", date, kind
            for (hour = 0; hour < 24; hour++) {
                shape = kind == "work" ? bump(hour, 8, 2) + bump(hour, 18, 2) : bump(hour, 14, 5)
                load = sprintf("%.1f", 10 + level * shape + 10 * noise())
                printf "\t%s", load
                print date "," hour "," load "," kind >"hourly.csv"
            }
            if (++day > month_length[month]) { day = 1; month++ }
        }
        print ""
    }' >days.tsv
    hmm-bw -q -k 2 -e student days.tsv >days.model
    sed '1s/.*/dteday,hr,cnt,workingday/' hourly.csv >hour.csv
}

# The lines that a page's literal displays under EXAMPLES show to the reader.
page_examples() {
    awk '/^\.Sh/ { wanted = $2 == "EXAMPLES" } /^\.Ed/ { inside = 0 } inside
        wanted && /^\.Bd -literal/ { inside = 1 }' "$1" |
        sed -e 's/\\&//g; s/\\-/-/g; s/\\(dq/"/g; s/\\(ha/^/g; s/\\(ti/~/g' \
            -e "s/\\\\(aq/'/g" -e 's/\\e/\\/g'
}

readme_examples() {
    awk '/^```/ { inside = $0 == "```sh"; next }
        inside && !/^(\.\/configure|(sudo |[A-Z_]+=[^ ]* )*make)( |$)/' "$ROOT/README.md"
}

# run_examples NAME <script. A failure in the middle of a pipeline shows only as its message.
run_examples() {
    cp -R "$BATS_FILE_TMPDIR/files" "$1"
    cat >"$1.sh"
    (cd "$1" && sh -e "../$1.sh" </dev/null >../output 2>../errors) &&
        ! grep -E '^#fdhmm-error$|not found$|; see [a-z-]* --help$' output errors && return
    echo "an example in $1 failed:"
    cat errors
    return 1
}

help_options() {
    "$1" --help | sed -nE 's/^  (-[[:alnum:]]), (--[^ ]+).*/\1 \2/p; s/^      (--[^ ]+).*/\1/p' |
        tr ' ' '\n' | sort -u
}

# The options that a page describes, with both spellings of each.
described_options() {
    sed -e 's/\\-/-/g; s/Fl Fl /Fl -/g' "$1" |
        awk '/^\.It Fl/ { for (i = 2; i < NF; i++) if ($i == "Fl") print "-" $(i + 1) }'
}

# Those, and the shared options that it lists, as fdhmm(7) spells them. One that is not described
# there comes out as "undescribed".
page_options() {
    {
        described_options "$1"
        awk 'NR == FNR && /^\.It Fl/ {
                for (i = 2; i < NF; i++) if ($i == "Fl") spelt[$(i + 1)] = "-" $(i + 1)
                for (i = 3; i < NF; i++) if ($i ~ /^[a-z]$/ && $(i + 2) == "Fl") spelt[$i] = "-" $i "\n-" $(i + 3)
            }
            NR == FNR { next }
            /^The shared options/ { listing = 1 }
            listing && /^\.Fl/ {
                for (i = 2; i < NF; i += 2) print $i in spelt ? spelt[$i] : "undescribed"
                listing = $NF != "."
            }' "$ROOT/man/fdhmm.7" "$1"
    } | sort -u
}

@test "each command's page lists the options that --help lists" {
    for source in "$ROOT"/cmd/*; do
        name=$(basename "$source" .c)
        help_options "$name" >"$name.help"
        grep -qx -- --version "$name.help"
        page_options "$ROOT/man/$name.1" | diff -U0 "$name.help" - || failed=1
    done
    [ -z "${failed:-}" ]
}

@test "each command's page has its exit status, examples and references" {
    for source in "$ROOT"/cmd/*; do
        page=$ROOT/man/$(basename "$source" .c).1
        echo "$page"
        [ "$(grep -cEx '\.Sh (SYNOPSIS|EXIT STATUS|EXAMPLES|SEE ALSO)' "$page")" = 4 ]
        [ -n "$(page_examples "$page")" ]
    done
}

@test "the pages refer only to those of ours that exist" {
    awk '$1 == ".Xr" && $2 ~ /^(fd|hmm-|libfd)/ { print $2 "." $3 }' "$ROOT"/man/* | sort -u >named
    [ -s named ]
    (cd "$ROOT/man" && xargs ls) <named >/dev/null
}

@test "the pages' examples run" {
    for page in "$ROOT"/man/*.[1-9]; do
        page_examples "$page" | run_examples "${page##*/}" || failed=1
    done
    [ -z "${failed:-}" ]
}

@test "the README's examples run" {
    [ -n "$(readme_examples)" ]
    readme_examples | run_examples README
    grep -q ^error output
}

@test "the README's errors are those on the publisher's file" {
    need_data
    cp "$FDHMM_DATA/bike-hour.csv" hour.csv
    readme_examples | sh -e | awk '$1 == "error" { printf "# %.2g%% wrong\n", 100 * $2 }' >measured
    [ "$(wc -l <measured)" -eq 2 ]
    grep -o '# .*% wrong' "$ROOT/README.md" | diff - measured
}
