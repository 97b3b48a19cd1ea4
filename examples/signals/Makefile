# Score ./states on a folder of series. The programs must be on PATH.

DATA = $(FDHMM_DATA)/signals
NAMES := $(shell awk 'NR > 1 { print $$1 }' '$(DATA)/index.tsv')

all: scores.tsv
	@awk 'NR > 1 { for (i = 2; i <= 4; i++) sum[i] += $$i; n++ } \
	    END { printf "given\t%.3f\nchosen\t%.3f\nclap\t%.3f\n", sum[2] / n, sum[3] / n, sum[4] / n }' scores.tsv

scores.tsv: $(NAMES:=.score)
	{ printf 'name\tgiven\tchosen\tclap\n'; cat $^; } >$@.part
	mv $@.part $@

%.score: states score
	./score '$(DATA)' $* >$@.part
	mv $@.part $@

clean:
	rm -f scores.tsv *.score *.part

.PHONY: all clean
