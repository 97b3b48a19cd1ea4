# Simulates days of three kinds, then finds the kinds again. The programs must be on PATH.

SEED = 1

all: states.tsv demo.svg
	hmm-show -m fitted.model
	hmm-eval --truth truth states.tsv
	@echo 'The picture is $(CURDIR)/demo.svg'

days.tsv: true.model
	hmm-sim -m true.model -n 600 --seq-length 100 --noise 0.7 --digits 4 --seed $(SEED) -o $@

fitted.model: days.tsv
	hmm-bw -e inverse -k 3 -o $@ days.tsv

states.tsv: fitted.model days.tsv
	hmm-decode -m fitted.model -o $@ days.tsv

demo.svg: fitted.model days.tsv
	hmm-plot -m fitted.model -o $@ days.tsv

clean:
	rm -f days.tsv fitted.model states.tsv demo.svg

.PHONY: all clean
