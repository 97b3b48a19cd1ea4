# A left-to-right copula model of simulated patients, with bootstrap intervals. The programs must
# be on PATH. Every file appears whole or not at all, so make can be stopped and run again.

PATIENTS = 200
VISITS = 12
REPLICATES = 200

SIMULATE = hmm-sim -n $$(($(PATIENTS) * $(VISITS))) --seq-length $(VISITS)
MODELS := $(shell awk 'BEGIN { for (i = 1; i <= $(REPLICATES); i++) print "replicates/" i ".model" }')

all: intervals.tsv stages.tsv
	@cat intervals.tsv
	hmm-eval --truth truth stages.tsv

# These change only when a setting does, and then what depends on them is made again.
study.setting: VALUE = $(PATIENTS) $(VISITS)
bootstrap.setting: VALUE = $(REPLICATES)
study.setting bootstrap.setting: always
	@echo '$(VALUE)' | cmp -s - $@ || echo '$(VALUE)' >$@

# Seed 0 is the study's, and seed N that of replicate N.
patients.tsv: true.model study.setting
	$(SIMULATE) -m true.model --seed 0 --digits 4 -o $@

fitted.model: patients.tsv
	hmm-bw -k 3 --left-right --margins function=gaussian,marker=gamma,pain=weibull -o $@ patients.tsv

stages.tsv: fitted.model patients.tsv
	hmm-decode -m fitted.model -o $@ patients.tsv

# In binary, hmm-bw notices a simulation that was cut short. -m keeps the stages in their order.
replicates/%.model: fitted.model
	@mkdir -p replicates
	$(SIMULATE) -m fitted.model --seed $* -b | hmm-bw -j 1 -m fitted.model -o $@

intervals.tsv: intervals.awk true.model fitted.model $(MODELS) bootstrap.setting
	@awk -f intervals.awk true.model fitted.model $(MODELS) >$@.part
	mv $@.part $@

clean:
	rm -rf replicates patients.tsv fitted.model stages.tsv intervals.tsv *.setting *.part

.PHONY: all always clean
