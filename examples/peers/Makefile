# Times fdhmm against hmmlearn, NumPy, polars and statsmodels. Each target is one table.

BUILD = ../..
PYTHON = python3
SECTIONS = iteration neighbours avx2 decode text gauss meters switching

# Left to itself, OpenBLAS picks the best kernels for the processor.
unexport OPENBLAS_CORETYPE OPENBLAS_L2_SIZE

all: $(SECTIONS)

avx2: HELD = FDHMM_ISA=avx2 OPENBLAS_CORETYPE=Haswell NPY_ENABLE_CPU_FEATURES=X86_V3

$(SECTIONS): tools
	@PATH="$(abspath $(BUILD))/bin:$(abspath $(BUILD))/bench:$$PATH" $(HELD) $(PYTHON) peers.py $@

tools:
	@$(MAKE) -s -C $(BUILD) bench-tools

.PHONY: all tools $(SECTIONS)
.NOTPARALLEL:
