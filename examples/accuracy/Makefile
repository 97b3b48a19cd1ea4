# The accuracy table of fdhmm-gauss(7). The programs must be on PATH, and DATA is the folder of
# public data. Every file appears whole or not at all, so make can be stopped and run again.

DATA = $(FDHMM_DATA)
CASES = bike traffic ecg106 ecg208 ecg106-lead2 ecg208-lead2 ecg106-rare ecg208-rare \
    ecg208-coarse ecg106-bursts
METHODS = inverse gauss diag full student

inverse = -e inverse
gauss = -e gauss
diag = -e student --cov diag
full = -e student --cov full
student = -e student

ERRORS = $(foreach method,$(METHODS),$(CASES:=.$(method).error))
STATES = $$(awk -F '\t' 'NR == 1 { while ($$(++at) != "label"); next } \
    $$at != "NA" && !seen[$$at]++ { count++ } END { print count }' $<)

RECORDS = 102 106 107 116 201 207 208 212 215 223
PARTS = cooler valve leak accumulator
SEEDS = 1 2 3 4 5
PERCENT = awk '$$1 == "error" { sum += $$2; n++ } END { if (!n) exit 1; printf "%.2f\n", 100 * sum / n }'

all: $(ERRORS)
	@echo data states $(METHODS) | tr ' ' '\t'
	@for case in $(CASES); do \
	    printf '%s\t%s' $$case "$$(cut -f 1 $$case.$(firstword $(METHODS)).error)"; \
	    for method in $(METHODS); do printf '\t%s' "$$(cut -f 2 $$case.$$method.error)"; done; \
	    echo; \
	done

# The default fit on ten records and a hydraulic rig. The baselines are scikit-learn's; see README.md.
wider: $(RECORDS:=.free) $(RECORDS:=.few) $(PARTS:=.split) $(PARTS:=.sparse)
	@printf 'data\tlabels\tstudent\tlda\tlogistic\n'
	@printf 'beats\tnone\t%s\tNA\tNA\n' "$$(cat $(RECORDS:=.free) | $(PERCENT))"
	@printf 'beats\tfive a class\t%s\t1.9\t1.6\n' "$$(cat $(RECORDS:=.few) | $(PERCENT))"
	@row() { printf '%s\t%s\t%s\t%s\t%s\n' $$1 "$$3" "$$($(PERCENT) $$1.$$2)" $$4 $$5; }; \
	row cooler split 'training runs' 2.2 1.6; row valve split 'training runs' 0 50; \
	row leak split 'training runs' 0.1 48; row accumulator split 'training runs' 11 75; \
	row cooler sparse 5% 0.3 42; row valve sparse 5% 0.4 64; \
	row leak sparse 5% 0.7 58; row accumulator sparse 5% 34 68

%.beats: $(DATA)/beats/%.tsv.xz
	xz -dc $< >$@.part
	mv $@.part $@

rig.cycles: $(DATA)/hydraulic.tsv.xz
	xz -dc $< >$@.part
	mv $@.part $@

%.free: %.beats
	for seed in $(SEEDS); do \
	    hmm-bw -q -k $(STATES) --seed $$seed $< | hmm-decode -m - $< | hmm-eval --truth label || exit; \
	done >$@.part
	mv $@.part $@

# few(label): adds `known`, the label where `few` is 1. The other rows are the ones that are scored.
few = awk -F '\t' -v OFS='\t' 'NR == 1 { for (i = 1; i <= NF; i++) at[$$i] = i; print "known", "hidden", $$0; next } \
    { label = $$at["$1"]; print ($$at["few"] ? label OFS "NA" : "NA" OFS label), $$0 }'

%.few: %.beats
	$(call few,label) $< >$@.rows
	hmm-bw -q --labels known $@.rows | hmm-decode -m - $@.rows | hmm-eval --truth hidden -o $@

%.sparse: rig.cycles
	$(call few,$*) $< >$@.rows
	hmm-bw -q --labels known $@.rows | hmm-decode -m - $@.rows | hmm-eval --truth hidden -o $@

%.split: rig.cycles
	awk 'NR == 1 || $$5 == "test"' $< >$@.rows
	awk '$$5 != "test"' $< | hmm-bw -q --labels $* | hmm-decode -m - $@.rows | hmm-eval --truth $* -o $@

%.curves: $(DATA)/%.tsv
	fd-grid -o $@ $<

%-lead2.curves: $(DATA)/%.tsv
	cut -f 1,2,130- $< | fd-grid -o $@

# Every ninth point: narrow enough to be modelled without principal components.
%-coarse.curves: $(DATA)/%.tsv
	awk '{ line = $$1 "\t" $$2; for (i = 3; i <= NF; i += 9) line = line "\t" $$i; print line }' $< | \
	    fd-grid -o $@

# The normal beats, and one in sixteen of the ventricular ones.
%-rare.curves: $(DATA)/%.tsv
	awk 'NR == 1 || $$2 == "N" || ($$2 == "V" && ++seen % 16 == 0)' $< | fd-grid -o $@

# The rare ones, with waves of up to a millivolt added to a fifth of the beats, in runs of 40.
%-bursts.curves: %-rare.curves
	awk -v OFS='\t' 'NR > 1 && NR % 200 < 40 { for (i = 4; i <= NF; i++) \
	    $$i += sin(NR * NR) * sin(NR + i / (4 + NR % 7)) } 1' $< | fd-grid -o $@

define method_rule
%.$1.model: %.curves
	hmm-bw -q $$($1) -k $$(STATES) -o $$@ $$<

%.$1.report: %.$1.model %.curves
	hmm-decode -m $$^ | hmm-eval --truth label -o $$@
endef
$(foreach method,$(METHODS),$(eval $(call method_rule,$(method))))

%.error: %.report
	awk '$$1 == "error" { error = 100 * $$2 } $$1 == "truth" { printf "%d\t%.1f\n", NF - 2, error }' \
	    $< >$@.part
	mv $@.part $@

clean:
	rm -f *.curves *.model *.report *.error *.part *.beats *.cycles *.rows *.free *.few *.sparse *.split

.PHONY: all wider clean
.SECONDARY:
