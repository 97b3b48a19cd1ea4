#!/usr/bin/env bats

load helpers
load models

setup() {
    enter_fresh_folder
    for shard in 1 2 3; do
        three_states $((shard * 200)) --seq-length 100 --seed $shard |
            awk -v OFS='\t' 'NR > 1 && NR % 17 == 0 { $4 = "NA" } { print NR == 1 ? "day" : NR % 3, $0 }' >$shard.tsv
    done
}

take_statistics() {
    for shard in 1 2 3; do hmm-stats -m fit.model -o $shard.stats "$@" $shard.tsv; done
}

@test "three rounds over shards are three iterations on the joined data, in every emission" {
    for shape in '' '--metric h1' '--by day' '-e gauss' '-e student' '-e student --cov diag'; do
        read -ra options <<<"-k 3 $shape"
        hmm-init "${options[@]}" [123].tsv >fit.model
        hmm-bw -q -m fit.model --tol 0 --max-iter 3 [123].tsv >whole.model
        for _ in 1 2 3; do
            take_statistics
            hmm-update -m fit.model -o fit.model ./*.stats
        done
        close_to 1e-10 <(parameters fit.model) <(parameters whole.model)
    done
}

@test "it converges in the round in which hmm-bw does, with its options" {
    hmm-init -e inverse -k 3 [123].tsv >fit.model
    hmm-bw -m fit.model --fix start --tol 1e-4 --skip-last [123].tsv >whole.model
    for ((round = 0; round < $(key iterations whole.model); round++)); do
        run -1 grep -q '^converged.yes' fit.model
        take_statistics --skip-last
        hmm-update -m fit.model -o fit.model --fix start --tol 1e-4 ./*.stats
    done
    [ "$(key converged fit.model) $(key iterations fit.model)" = "yes $round" ]
    close_to 1e-10 <(parameters fit.model) <(parameters whole.model)
}

@test "stale, cut, twice-given and unlike statistics are refused" {
    hmm-init -e inverse -k 3 1.tsv >fit.model
    take_statistics
    hmm-update -m fit.model ./*.stats >next.model
    fails_with 1 '1.stats:.*stale' hmm-update -m next.model 1.stats
    head -c 300 2.stats >cut.stats
    fails_with 1 'cut.stats' hmm-update -m fit.model 1.stats cut.stats
    fd-grid -b 2.tsv | hmm-stats -m fit.model >again.stats
    fails_with 1 'again.stats: .*twice: 2.stats' hmm-update -m fit.model [123].stats again.stats
    hmm-stats -m fit.model --skip-last 3.tsv >3.stats
    fails_with 1 'skip-last' hmm-update -m fit.model [123].stats
}

@test "a shard that has gone missing is noticed" {
    hmm-init -e inverse -k 3 1.tsv >fit.model
    take_statistics
    hmm-update -m fit.model -o fit.model ./*.stats
    take_statistics
    hmm-update -m fit.model [12].stats 2>&1 >/dev/null | grep 'had 1200 rows and this one has 600' >/dev/null
}
