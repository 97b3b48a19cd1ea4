#!/usr/bin/env bats

load helpers
load models

@test "statistics stay small, and are the same from text, binary and any threads" {
    three_states 30000 --seq-length 9000 >sim.tsv
    hmm-init -e inverse -k 3 sim.tsv >start.model
    hmm-stats -j 1 -m start.model sim.tsv >text.stats
    fd-grid -b sim.tsv | hmm-stats -j 2 -m start.model | cmp - text.stats
    holds 'size < 2000' "size=$(wc -c <text.stats)"
    hmm-bw -m start.model --max-iter 0 sim.tsv | key loglik - | close_to 1e-12 - <(key loglik text.stats)
}

@test "it needs a model, and that model's columns" {
    three_states 30 >sim.tsv
    hmm-init -e inverse -k 2 sim.tsv >start.model
    fails_with 2 '-m' hmm-stats sim.tsv
    fails_with 1 'x:5' hmm-stats -m start.model <(cut -f 1-6 sim.tsv)
    grep -E '^(fdhmm-model|states|start|trans|end)' start.model >chain.model
    fails_with 1 'no column logb:1' hmm-stats -m chain.model sim.tsv
}
