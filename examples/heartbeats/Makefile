# Learn kinds of heartbeat from one raw signal, then label the beats of another.
# The programs must be on PATH. Every file appears whole or not at all, so make can be stopped and
# run again.

TRAIN = first
LIVE = second
VALUE = mv
STATES = 2
# In samples: 250 ms before a beat, 450 ms after it, and the beat's own scales.
BEFORE = 45
AFTER = 81
WIDTH = $(shell expr $(BEFORE) / 3)
APART = $(shell expr $(BEFORE) \* 4 / 5)
SHIFT = $(shell expr $(BEFORE) / 6)

comma = ,
LEAD = $(firstword $(subst $(comma), ,$(VALUE)))
CUT = fd-grid --events $1-peaks.tsv --before $(BEFORE) --after $(AFTER) --value $(VALUE) -b $1-signal.csv
SETTINGS = $(TRAIN) $(LIVE) $(VALUE) $(STATES) $(BEFORE) $(AFTER) $(WIDTH) $(APART) $(SHIFT)

all: live.tsv
	hmm-show beats.model

first-signal.csv first-events.csv: first-%.csv: record.awk
	awk -v beats=400 -v seed=1 -v part=$* -f record.awk >$@.part
	mv $@.part $@

second-signal.csv second-events.csv: second-%.csv: record.awk
	awk -v beats=200 -v seed=2 -v part=$* -f record.awk >$@.part
	mv $@.part $@

# This changes only when a setting does, and then what depends on it is made again.
settings: always
	@echo '$(SETTINGS)' | cmp -s - $@ || echo '$(SETTINGS)' >$@

$(sort $(TRAIN)-peaks.tsv $(LIVE)-peaks.tsv): %-peaks.tsv: %-signal.csv settings
	fd-peaks --value $(LEAD) --width $(WIDTH) --apart $(APART) --digits 4 -o $@ $<

# In binary, each command notices a stream that was cut short.
beats.bin: $(TRAIN)-peaks.tsv
	$(call CUT,$(TRAIN)) | fd-align --shift $(SHIFT) --save beats.template -b -o $@

beats.model: beats.bin
	hmm-bw -q -k $(STATES) -o $@ beats.bin

live.tsv: beats.model $(LIVE)-peaks.tsv
	$(call CUT,$(LIVE)) | fd-align --template beats.template -b | hmm-decode -m beats.model --lag 1 -o $@

# Only this needs annotations. A beat that lies over 50 ms from all of them has the kind NA.
scored.tsv: live.tsv $(LIVE)-events.csv annotate.awk
	awk -v reach=$$(($(BEFORE) / 5)) -f annotate.awk $(LIVE)-events.csv live.tsv >$@.part
	mv $@.part $@

score: scored.tsv
	hmm-eval --truth kind scored.tsv

clean:
	rm -f first-*.csv second-*.csv *-peaks.tsv beats.bin beats.template beats.model live.tsv scored.tsv \
	    settings *.part

.PHONY: all always score clean
