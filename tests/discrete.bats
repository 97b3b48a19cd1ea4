#!/usr/bin/env bats
# The copula's poisson and categorical margins.

load helpers
load models

mixed_model() {
    tr ' ' '\t' >true.model <<END
fdhmm-model 1
emission copula
states 2
columns n x y kind
words yes
column-levels-4 a b c
start 0.5 0.5
trans 1 0.9 0.1
trans 2 0.2 0.8
margins poisson gaussian lognormal categorical
marginal 1 2 0 1 0 1 0.7 0.2 0.1
marginal 2 400 1 2 1 0.5 0.1 0.3 0.6
correlation 1 0.5
correlation 2 -0.5
end
END
}

@test "a row's density is the copula's times each discrete chance, gaps left out" {
    mixed_model
    printf 'n\tx\ty\tkind\n3\tNA\tNA\tb\n0\t1\tNA\tNA\nNA\tNA\tNA\tNA\n1\t0\t1\tc\n' >rows
    fd-dist -m true.model rows | awk -F '\t' 'NR == 1 { while ($++at != "logb:1"); next } { print $at }' >got
    awk 'BEGIN {
        root = log(2 * atan2(0, -1)) / 2
        printf "%.12f\n%.12f\n0\n", 3 * log(2) - 2 - log(6) + log(0.2), -2 - root - 0.5
        printf "%.12f\n", log(2) - 2 + log(0.1) - 2 * root - log(0.75) / 2
    }' >wanted
    close_to 1e-10 got wanted
}

@test "one state gets the column's mean and the levels' shares" {
    printf 'n\tkind\n1\tu\n4\tv\nNA\tv\n7\tv\n0\tNA\n' |
        hmm-bw -k 1 --margins n=poisson,kind=categorical >model
    grep '^marginal' model >got
    printf 'marginal\t1\t3\t0.25\t0.75\n' >wanted
    close_to 1e-12 got wanted
    [ "$(key parameters model)" = 2 ]
}

@test "a fit recovers the model that the rows were drawn from" {
    mixed_model
    hmm-sim -m true.model -n 20000 >rows
    hmm-bw -m true.model rows >model
    grep -E '^(marginal|correlation|trans)' model >got
    grep -E '^(marginal|correlation|trans)' true.model >wanted
    close_to 0.04 got wanted
    hmm-bw -k 2 --margins n=poisson,x=gaussian,y=lognormal,kind=categorical rows >fresh
    close_to 1e-6 <(key loglik fresh) <(key loglik model)
}

@test "there may be more states than levels" {
    awk 'BEGIN { print "kind"; for (i = 0; i < 300; i++) print i % 3 ? "b" : "a" }' >rows
    hmm-bw -k 3 --margins kind=categorical rows >model
    [ "$(key states model)" = 3 ]
}

@test "a count's band ends on the whole numbers that its distribution gives" {
    printf 'n\n2\n6\n' >rows
    hmm-bw -k 1 --margins n=poisson rows >model
    # At rate 4, P(0) = 0.018, P(<= 1) = 0.092, P(<= 7) = 0.949 and P(<= 8) = 0.979.
    hmm-predict -m model --level 0.9 rows | sed 1d | cut -f 4- >got
    printf '4\t1\t8\n' >wanted
    close_to 1e-9 got wanted
}

@test "a value that is not a count is refused where it stands" {
    for value in 1.5 -1 2e9; do
        printf 'n\n1\n%s\n3\n' $value >rows
        fails_with 1 'rows:3: column n: .* is not a whole number' hmm-bw -k 1 --margins n=poisson rows
    done
}
