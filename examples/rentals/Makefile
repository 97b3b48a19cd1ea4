# Kinds of day in two years of hourly bicycle rentals. The programs must be on PATH. Every file
# appears whole or not at all, so make can be stopped and run again.

DATA = hour.csv
URL = https://archive.ics.uci.edu/static/public/275/bike+sharing+dataset.zip
STATES = 2 3 4 5 6

MODELS = $(STATES:%=%.model)

all: sweep.tsv states.tsv days.svg odd.tsv forecast.tsv
	@cut -f 4,7- sweep.tsv
	@cat odd.tsv

hour.csv:
	curl -fsSL -o rentals.zip '$(URL)'
	unzip -p rentals.zip hour.csv >$@.part
	mv $@.part $@

# These change only when a setting does, and then what depends on them is made again.
data.setting: VALUE = $(DATA)
states.setting: VALUE = $(STATES)
data.setting states.setting: always
	@echo '$(VALUE)' | cmp -s - $@ || echo '$(VALUE)' >$@

days.tsv: $(DATA) data.setting
	fd-grid --period day --time dteday,hr --value cnt --keep weekday,workingday -o $@ '$(DATA)'

$(MODELS): %.model: days.tsv
	hmm-bw -e student -k $* -o $@ days.tsv

sweep.tsv: $(MODELS) states.setting
	hmm-show --table fit --digits 7 -o $@ $(MODELS)

best.model: sweep.tsv
	cp $$(awk 'NR == 1 { for (i = 1; i <= NF; i++) at[$$i] = i; next } \
	    NR == 2 || $$at["bic"] < least { least = $$at["bic"]; states = $$at["states"] } \
	    END { print states }' sweep.tsv).model $@.part
	mv $@.part $@

states.tsv: best.model
	hmm-decode -m best.model -o $@ days.tsv

days.svg: best.model
	hmm-plot -m best.model --title 'Bicycle rentals by the hour' -o $@ days.tsv

scores.tsv: best.model
	hmm-fb -m best.model --score --digits 4 -o $@ days.tsv

# The last column is `tail`: the chance of a day at least this far from the model's.
odd.tsv: scores.tsv
	awk -v OFS='\t' '{ print $$2, $$3, $$4, $$NF }' scores.tsv >$@.all
	LC_ALL=C sort -g -k 4,4 -o $@.all $@.all
	head -n 11 $@.all >$@.part && rm $@.all
	mv $@.part $@

forecast.tsv: best.model
	hmm-predict -m best.model --ahead 7 --level 0.9 --digits 4 -o $@ days.tsv

clean:
	rm -f *.tsv *.model *.svg *.setting *.part *.all

.PHONY: all always clean
