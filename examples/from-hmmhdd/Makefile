# An analysis with hmmhdd, as commands. The programs must be on PATH. Every file appears whole or not
# at all, so make can be stopped and run again. `make r` needs R, and `make python` Python 3.10.

RSCRIPT = Rscript
PYTHON = python3

all: posterior.tsv states.tsv fitted.svg
	hmm-show -m fitted.model
	hmm-eval --truth truth states.tsv

curves.tsv: true.model
	hmm-sim -m true.model -n 600 --seq-length 20 --noise 0.1 -o $@

start.model: curves.tsv
	hmm-init -e inverse -k 3 -o $@ curves.tsv

fitted.model: start.model
	hmm-bw -m start.model --skip-last -o $@ curves.tsv

posterior.tsv: fitted.model
	hmm-fb -m fitted.model -o $@ curves.tsv

states.tsv: fitted.model
	hmm-decode -m fitted.model -o $@ curves.tsv

fitted.svg: fitted.model
	hmm-plot -m fitted.model -o $@ curves.tsv

r:
	$(RSCRIPT) exchange.R

python:
	$(PYTHON) exchange.py

clean:
	rm -f *.tsv *.svg start.model fitted.model r.model py.model

.PHONY: all r python clean
