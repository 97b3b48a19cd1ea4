load helpers

setup() {
    enter_fresh_folder
    cp "$ROOT"/examples/cluster/{Makefile,true.model,fit-shards,slurm-task} .
    unset MAKEFLAGS PARALLEL
    export PARALLEL_HOME=$PWD
    mkdir 'odd shards' faulty
    local name seed=0
    # shellcheck disable=SC2016 # these must stay text
    for name in '-a b' '$(touch ran);`touch ran`' $'it\'s "two"\nlines' '{} {= die =} *'; do
        hmm-sim -m true.model -n 300 --seq-length 50 --seed $((++seed)) -b >"odd shards/$name"
    done
}

need_parallel() {
    parallel --version 2>/dev/null | grep GNU >/dev/null || skip "GNU parallel is not installed"
}

# From now on, hmm-stats is killed on the calls whose number passes this test.
kill_workers() {
    cat >faulty/hmm-stats <<END
#!/bin/sh
call=0
for _ in faulty/[0-9]*; do call=\$((call + 1)); done
until mkdir "faulty/\$call" 2>/dev/null; do call=\$((call + 1)); done
if [ "\$call" $1 ]; then touch killed && kill -9 \$\$; fi
exec '$(command -v hmm-stats)' "\$@"
END
    chmod +x faulty/hmm-stats
    PATH=$PWD/faulty:$PATH
}

equals_one_machine() {
    local keys='^(start|trans|marginal|correlation|iterations|converged|observations)'
    hmm-bw -m start.model "$1"/* >whole.model
    close_to 1e-10 <(grep -E "$keys" fitted.model) <(grep -E "$keys" whole.model)
    [ ! -e ran ]
}

@test "local workers fit oddly named shards as hmm-bw does, though one is killed" {
    need_parallel
    kill_workers '-eq 6'
    make -s -j 2 SHARDS='odd shards' ENGINE='parallel --sshlogin 2/:' fitted.model
    [ -e killed ]
    equals_one_machine 'odd shards'
}

@test "a fit that stopped carries on from its last round" {
    need_parallel
    kill_workers '-gt 16'
    fails_with 2 'failed three times' make -s -j 2 fitted.model
    [ ! -e fitted.model ]
    rm faulty/hmm-stats
    run -0 make -s -j 2 fitted.model
    [[ ${lines[0]} == 'iteration 3:'* ]]
    equals_one_machine simulated
}

@test "Slurm's tasks share the shards, a failed step is tried again, and a lost shard is noticed" {
    cat >faulty/srun <<'END'
#!/bin/sh
for task in 0 1 2; do SLURM_NTASKS=3 SLURM_PROCID=$task "$@" || status=1; done
exit "${status:-0}"
END
    chmod +x faulty/srun
    kill_workers '-eq 6'
    make -s SHARDS='odd shards' ENGINE=srun fitted.model
    [ -e killed ]
    equals_one_machine 'odd shards'
    run -0 make -s SHARDS='odd shards' ENGINE=false fitted.model
    touch -t 200001010000 shards.stamp start.model running.model fitted.model 'odd shards'/*
    rm 'odd shards/-a b'
    make -s SHARDS='odd shards' ENGINE=srun fitted.model
    grep -qx $'observations\t900' fitted.model
}

@test "a step with fewer tasks than SLURM_NTASKS takes every shard, or stops" {
    cat >faulty/srun <<'END'
#!/bin/sh
for task in 0 1; do SLURM_NTASKS=8 SLURM_PROCID=$task "$@" || exit; done
END
    chmod +x faulty/srun
    PATH=$PWD/faulty:$PATH
    fails_with 2 'left no statistics of' make -s SHARDS='odd shards' ENGINE=srun fitted.model
    cmp start.model running.model
    SLURM_STEP_NUM_TASKS=2 make -s SHARDS='odd shards' ENGINE=srun fitted.model
    equals_one_machine 'odd shards'
}
