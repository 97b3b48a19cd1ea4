# Day-ahead forecasts, from a raw export to a scored back-test and a picture. The programs must be
# on PATH. Every file appears whole or not at all, so make can be stopped and run again.

DATA = hour.csv
URL = https://archive.ics.uci.edu/static/public/275/bike+sharing+dataset.zip
# How to read the export, what to forecast from, and how many days to fit to.
READ = --time dteday,hr --value cnt --keep workingday
GIVEN = --given weekday,workingday
DAYS = 487

RECIPE = -k 2 --lags 1,7 --transform sqrt

all: scores.tsv forecast.svg
	@cat scores.tsv

hour.csv:
	curl -fsSL -o rentals.zip '$(URL)'
	unzip -p rentals.zip hour.csv >$@.part
	mv $@.part $@

# This changes only when a setting does, and then everything is made again.
SETTINGS = $(DATA) $(READ) $(GIVEN) $(DAYS) $(RECIPE)
all.setting: always
	@echo '$(SETTINGS)' | cmp -s - $@ || echo '$(SETTINGS)' >$@

days.tsv: $(DATA) all.setting
	fd-grid --period day --calendar $(READ) -o $@ '$(DATA)'

past.tsv: days.tsv
	head -n $$(($(DAYS) + 1)) days.tsv >$@.part
	mv $@.part $@

held-out.tsv: days.tsv
	sed 2,$$(($(DAYS) + 1))d days.tsv >$@.part
	mv $@.part $@

past.model: past.tsv
	hmm-bw $(RECIPE) $(GIVEN) -o $@ past.tsv

forecasts.tsv: past.model
	hmm-predict -m past.model --rolling --level 0.9 --digits 6 -o $@ days.tsv

scores.tsv: forecasts.tsv held-out.tsv
	hmm-eval --against held-out.tsv -o $@ forecasts.tsv

forecast.svg: forecasts.tsv held-out.tsv
	hmm-plot --against held-out.tsv --title 'Forecasts made the day before' -o $@ forecasts.tsv

clean:
	rm -f *.tsv *.model *.svg *.setting *.part

.PHONY: all always clean
