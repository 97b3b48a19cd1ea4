load helpers

@test "exp, log, products and distances match libm and plain loops in each instruction set" {
    for isa in $(instruction_sets); do
        FDHMM_ISA=$isa kernels
    done
}

@test "cut, packed and underflowing sequences match the textbook recursions" {
    for isa in $(instruction_sets); do
        FDHMM_ISA=$isa pass
    done
}

@test "the robust scale of a column ignores wild values and survives ties" {
    robust
}

@test "the C interface gives parameters and filters row by row, as closed forms say" {
    interface
}
