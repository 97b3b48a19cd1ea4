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

all: $(ERRORS)
	@echo data states $(METHODS) | tr ' ' '\t'
	@for case in $(CASES); do \
	    printf '%s\t%s' $$case "$$(cut -f 1 $$case.$(firstword $(METHODS)).error)"; \
	    for method in $(METHODS); do printf '\t%s' "$$(cut -f 2 $$case.$$method.error)"; done; \
	    echo; \
	done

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
	rm -f *.curves *.model *.report *.error *.part

.PHONY: all clean
.SECONDARY:
