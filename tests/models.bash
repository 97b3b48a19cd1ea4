# For tests that fit: small models to simulate from, and ways to read a model.

# key NAME FILE: the cells after that key, a line for each of its lines.
key() {
    awk -F '\t' -v key="$1" '$1 == key { sub(/^[^\t]*\t/, ""); print; found = 1 }
        END { exit !found }' "$2"
}

# The parameters alone, without the record of a fit.
parameters() {
    grep -vE '^(previous-loglik|previous-prior|loglik|iterations|converged|observations|parameters|aic|bic)	' "$1"
}

# holds EXPRESSION [NAME=VALUE ...]: an awk condition on numbers.
holds() {
    local condition=$1 setting settings=()
    shift
    for setting; do
        [[ ${setting#*=} =~ ^-?[0-9] ]] || { echo "$setting is no number" >&2 && return 1; }
        settings+=(-v "$setting")
    done
    awk "${settings[@]}" "BEGIN { exit !($condition) }" || { echo "not ($condition): $*" >&2 && false; }
}

# three_states ROWS [hmm-sim option ...]: sticky, well separated curves of five points.
three_states() {
    tr ' ' '\t' <<END | hmm-sim -m - --noise 0.3 -n "$@"
fdhmm-model 1
emission inverse
metric l2
states 3
columns x:0 x:1 x:2 x:4 x:5
start 0.5 0.3 0.2
trans 1 0.95 0.03 0.02
trans 2 0.06 0.9 0.04
trans 3 0.1 0.1 0.8
mean 1 1 2 3 2 1
mean 2 3 2 1 2 3
mean 3 4 5 4 5 4
end
END
}

# column NAME [FILE]: that column's cells, without the header.
column() {
    awk -F '\t' -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) at = i }
        NR > 1 && at { print $at } END { exit !at }' "${2:--}"
}
