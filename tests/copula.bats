load helpers

@test "special functions meet known values within 1e-12, far tails included" {
    special <"$FIXTURES/special.tsv"
    FDHMM_ISA=portable special <"$FIXTURES/special.tsv"
}
