#!/usr/bin/env bats
# Data past --memory, and fits that are interrupted.

load helpers
load models

peak_kilobytes() {
    env time -f %M -o peak "$@" >out && [ -s out ] && cat peak
}

@test "a fit past its memory is the same, in every emission, from a file, a pipe and text" {
    for length in 70 20000; do
        three_states 20000 --seq-length $length >sim.tsv
        fd-grid -b sim.tsv >sim.bin
        for shape in '-e inverse' '--metric h1 --by truth' '-e student' '--margins x:0=gaussian,x:2=gaussian'; do
            read -ra options <<<"-q -k 2 --restarts 1 --max-iter 4 $shape"
            hmm-bw "${options[@]}" sim.bin >roomy.model
            hmm-bw "${options[@]}" --memory 64K sim.bin | cmp - roomy.model
            hmm-bw "${options[@]}" --memory 64K sim.tsv | cmp - roomy.model
            fd-grid -b sim.bin | hmm-bw "${options[@]}" --memory 1 | cmp - roomy.model
        done
    done
}

@test "smoothing past its memory is the same" {
    three_states 50000 --seq-length 30000 >sim.tsv
    hmm-bw -e inverse -k 3 sim.tsv >fit.model
    hmm-fb -m fit.model sim.tsv >roomy.tsv
    hmm-fb -m fit.model --memory 16K -j 1 sim.tsv | cmp - roomy.tsv
}

@test "--score past its memory joins the smoothed chances to the filter's scores" {
    three_states 50000 --seq-length 30000 >sim.tsv
    hmm-bw -k 3 -e student sim.tsv >fit.model
    hmm-fb -m fit.model sim.tsv >smoothed.tsv
    hmm-fb -m fit.model --filter --score sim.tsv >filtered.tsv
    paste <(cut -f 1-3 filtered.tsv) <(cut -f 3- smoothed.tsv) <(cut -f 7,8 filtered.tsv) >wanted.tsv
    head -n 1 wanted.tsv | grep 'worst.p:1.p:2.p:3.logp.tail$' >/dev/null
    hmm-fb -m fit.model --score sim.tsv | cmp - wanted.tsv
    hmm-fb -m fit.model --score --memory 16K -j 1 sim.tsv | cmp - wanted.tsv
}

@test "--fill past its memory, and across seams, is what a lag as long as the sequence gives" {
    three_states 90000 | awk -v OFS='\t' 'NR > 1 && NR % 3 == 0 { $(3 + NR % 2) = "NA" } 1' >sim.tsv
    hmm-bw -k 3 -e gauss --restarts 1 sim.tsv >fit.model
    hmm-predict -m fit.model --fill sim.tsv >roomy.tsv
    hmm-predict -m fit.model --fill --memory 16K -j 1 sim.tsv | cmp - roomy.tsv
    hmm-predict -m fit.model --fill --lag 90000 sim.tsv | paste - roomy.tsv | awk '
        NR > 1 { for (i = 3; i <= NF / 2; i++) bad += ($i - $(NF / 2 + i)) ^ 2 > 1e-16 || $i == "NA" }
        END { exit bad || NR != 90001 || NF != 14 }'
}

@test "160 MB as one sequence stay under 40 MB with --memory 16M" {
    need_native
    env time -f %M true 2>/dev/null || skip "GNU time is not installed"
    three_states 4000000 -b >sim.bin
    fit=(hmm-bw -q -j 2 -e inverse -k 3 --max-iter 1 --memory 16M)
    holds 'peak < 40000' "peak=$(peak_kilobytes "${fit[@]}" sim.bin)"
    holds 'peak < 40000' "peak=$(fd-grid -b sim.bin | peak_kilobytes "${fit[@]}")"
    cp out fit.model
    holds 'peak < 40000' "peak=$(peak_kilobytes hmm-fb -j 2 -b -m fit.model --memory 16M sim.bin)"
    # A chain that never moves never forgets, so all of the sequence has to be held.
    awk -v OFS='\t' '$1 == "trans" { for (i = 3; i <= NF; i++) $i = (i - 2 == $2) } 1' fit.model >still.model
    holds 'peak < 40000' "peak=$(peak_kilobytes hmm-fb -j 2 -b -m still.model --memory 16M --score sim.bin)"
    holds 'peak < 40000' "peak=$(peak_kilobytes hmm-predict -j 2 -b -m still.model --memory 16M --fill sim.bin)"
}

@test "--memory 20M works on 169 MB in an address space of 150 MB" {
    need_native
    three_states 4225000 -b >sim.bin
    three_states 2000 | hmm-bw -q -e inverse -k 3 >start.model
    limited() { (ulimit -v 150000 && "$@" -q -j 4 --memory 20M sim.bin); }
    for command in 'hmm-bw -e inverse -k 3 --max-iter 1' 'hmm-stats -m start.model' 'fd-pca --table mean'; do
        # shellcheck disable=SC2086 # several words
        limited $command >got
        [ -s got ]
        # shellcheck disable=SC2086
        $command -q sim.bin | cmp - got
    done
}

@test "the least limit of a control group and its ancestors counts, in either version" {
    mkdir -p proc/self sys/fs/cgroup/{a/b,memory/c,cpu/c}
    (cd sys/fs/cgroup && echo max | tee a/b/memory.high >a/memory.max && echo 'max 100000' >a/b/cpu.max)
    echo 0::/a/b >proc/self/cgroup
    [ "$(limits . | xargs)" = "none none" ]
    (cd sys/fs/cgroup && echo 9000 >a/b/memory.max && echo '125000 50000' >a/cpu.max)
    [ "$(limits . | xargs)" = "9000 3" ]
    echo 7000 >sys/fs/cgroup/a/memory.high
    [ "$(limits . | xargs)" = "7000 3" ]
    printf '5:cpuset:/a\n4:memory:/c\n3:cpu,cpuacct:/c\n' >proc/self/cgroup
    (cd sys/fs/cgroup && echo 5000 >memory/c/memory.limit_in_bytes &&
        echo 100000 | tee cpu/cpu.cfs_period_us >cpu/c/cpu.cfs_period_us &&
        echo -1 >cpu/cpu.cfs_quota_us && echo 50000 >cpu/c/cpu.cfs_quota_us)
    [ "$(limits . | xargs)" = "5000 1" ]
}

@test "the temporary file leaves nothing behind, and a bad TMPDIR is named" {
    three_states 2000 >sim.tsv
    mkdir spool
    TMPDIR=spool hmm-bw -e inverse -k 2 --memory 1K sim.tsv >fit.model
    rmdir spool
    TMPDIR=spool fails_with 1 'in spool: .*TMPDIR' hmm-bw -e inverse -k 2 --memory 1K sim.tsv
}

@test "a killed fit carries on from its checkpoint to the same model" {
    three_states 300 >sim.tsv
    hmm-init -e inverse -k 4 sim.tsv >start.model
    hmm-bw -m start.model --tol 0 --max-iter 100000000 --checkpoint saved.model sim.tsv >killed.model 3>&- &
    for ((tries = 0; tries < 600; tries++)); do
        [ -e saved.model ] && break
        sleep 0.05
    done
    kill -9 $!
    hmm-bw -q -m saved.model --tol 0 --max-iter 5 --checkpoint last.model sim.tsv >resumed.model
    hmm-bw -q -m start.model --tol 0 --max-iter $(($(key iterations saved.model) + 5)) sim.tsv | cmp - resumed.model
    cmp last.model resumed.model
}

@test "a checkpoint of a fit from scratch numbers the states as the finished fit does" {
    three_states 300 >sim.tsv
    for seed in 1 2 3; do
        hmm-bw -e inverse -k 3 --seed $seed --tol 0 --max-iter 100000000 --checkpoint $seed.model sim.tsv 3>&- &
        for ((tries = 0; tries < 600; tries++)); do
            [ -e $seed.model ] && break
            sleep 0.05
        done
        kill -9 $!
        hmm-bw -e inverse -k 3 --seed $seed sim.tsv >finished.model
        close_to 0.01 <(parameters $seed.model) <(parameters finished.model)
    done
}
