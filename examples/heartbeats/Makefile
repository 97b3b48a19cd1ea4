# Learn kinds of heartbeat from one recording and a few labels, then decode another as it comes.
# The programs must be on PATH. Every file appears whole or not at all, so make can be stopped and
# run again.

TRAIN = first
LIVE = second
VALUE = mv
BEFORE = 45
AFTER = 81
LABELS = 5

CUT = fd-grid --events $1-events.csv --before $(BEFORE) --after $(AFTER) --value $(VALUE)
SETTINGS = $(TRAIN) $(LIVE) $(VALUE) $(BEFORE) $(AFTER) $(LABELS)

all: live.tsv
	hmm-eval --truth kind live.tsv

first-signal.csv first-events.csv: first-%.csv: record.awk
	awk -v beats=400 -v seed=1 -v part=$* -f record.awk >$@.part
	mv $@.part $@

second-signal.csv second-events.csv: second-%.csv: record.awk
	awk -v beats=200 -v seed=2 -v part=$* -f record.awk >$@.part
	mv $@.part $@

# This changes only when a setting does, and then what depends on it is made again.
settings: always
	@echo '$(SETTINGS)' | cmp -s - $@ || echo '$(SETTINGS)' >$@

beats.tsv: $(TRAIN)-signal.csv $(TRAIN)-events.csv settings
	$(call CUT,$(TRAIN)) -o $@ $(TRAIN)-signal.csv

# Only the first few beats of each kind keep their label.
few.tsv: beats.tsv
	awk -F '\t' -v OFS='\t' 'NR > 1 && ++seen[$$3] > $(LABELS) { $$3 = "NA" } 1' beats.tsv >$@.part
	mv $@.part $@

beats.model: few.tsv
	hmm-bw -e student --labels kind -o $@ few.tsv

# Any program could stand where the file does. In binary, hmm-decode notices a stream cut short.
live.tsv: beats.model $(LIVE)-signal.csv $(LIVE)-events.csv
	$(call CUT,$(LIVE)) -b <$(LIVE)-signal.csv | hmm-decode -m beats.model --lag 1 -o $@

clean:
	rm -f first-*.csv second-*.csv beats.tsv few.tsv live.tsv beats.model settings *.part

.PHONY: all always clean
