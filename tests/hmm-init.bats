#!/usr/bin/env bats

load helpers
load models

@test "the start is an even chain and k-means centres" {
    printf 'x:0\tx:1\n0\t0\n0\t2\n10\t10\n2\t1\n12\t10\n' | hmm-init -e inverse -k 2 >start.model
    [ "$(key start start.model)" = $'0.5\t0.5' ]
    [ "$(key trans start.model)" = $'1\t0.5\t0.5\n2\t0.5\t0.5' ]
    close_to 1e-15 <(key mean start.model) <(printf '1\t0.6666666666666666\t1\n2\t11\t10\n')
    run -1 key loglik start.model
}

@test "hmm-bw reaches its own fit from it, in each emission and metric" {
    three_states 500 --seq-length 50 >sim.tsv
    for shape in '' '--metric h1' '--metric trunc:2' '-e gauss' '-e student' '--margins x:0=gaussian,x:2=gaussian'; do
        read -ra options <<<"-k 3 $shape"
        hmm-init "${options[@]}" sim.tsv | hmm-bw --tol 1e-9 -m - sim.tsv >continued.model
        hmm-bw --tol 1e-9 "${options[@]}" sim.tsv >direct.model
        close_to 1e-6 <(key loglik continued.model) <(key loglik direct.model)
    done
}

@test "it needs a number of states that the data can bear" {
    fails_with 2 '-k' hmm-init /dev/null
    fails_with 1 'only 1; lower -k' hmm-init -e inverse -k 2 <(printf 'x:0\tx:1\n1\t1\n1\t1\n')
}
