# Decode counts with an emission that is written in awk. The programs must be on PATH. Every file
# appears whole or not at all, so make can be stopped and run again.

all: states.tsv posterior.tsv
	hmm-eval --truth truth states.tsv

counts.tsv: counts.awk
	awk -f counts.awk >$@.part
	mv $@.part $@

logb.tsv: poisson.awk counts.tsv
	awk -v rates='2 6' -f poisson.awk counts.tsv >$@.part
	mv $@.part $@

states.tsv: chain.model logb.tsv
	hmm-decode -m chain.model -o $@ logb.tsv

posterior.tsv: chain.model logb.tsv
	hmm-fb -m chain.model --digits 4 -o $@ logb.tsv

clean:
	rm -f counts.tsv logb.tsv states.tsv posterior.tsv *.part

.PHONY: all clean
