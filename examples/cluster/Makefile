# Fits one model to the files in the folder SHARDS. The programs must be on PATH.

SHARDS = simulated
INIT = -k 2 --margins wait=gamma,load=gaussian
ENGINE = parallel
# Recipes take these from the environment, where odd characters in a name stay text.
export SHARDS INIT ENGINE

all: fitted.model
	hmm-show -m fitted.model

SIMULATED = $(foreach seed,1 2 3 4 5 6 7 8,simulated/$(seed).bin)
simulated/%.bin: true.model
	@mkdir -p simulated
	hmm-sim -m true.model -n 5000 --seq-length 100 --seed $* -b -o $@

# make cannot list names that hold spaces, so one file stands for the shards. It is renewed when
# the settings change, or a shard is added, removed or written to.
shards.stamp: always $(if $(filter simulated,$(SHARDS)),$(SIMULATED))
	@printf '%s\n' "$$SHARDS" "$$INIT" | cmp -s - $@ && \
	    test -z "$$(find -L "$$SHARDS" -newer $@)" || printf '%s\n' "$$SHARDS" "$$INIT" >$@

start.model: shards.stamp
	set -- "$$SHARDS"/* && hmm-init $(INIT) -o $@ -- "$$1"

# fit-shards advances this file in place, so that an interrupted fit carries on.
running.model: start.model
	cp start.model $@.part && mv $@.part $@

fitted.model: running.model
	./fit-shards running.model "$$SHARDS"/*
	cp running.model $@.part && mv $@.part $@

clean:
	rm -rf simulated shards.stamp start.model running.model running.model.stats fitted.model *.part

.PHONY: all always clean
