# Made-up counts of errors in each minute: Poisson, at a rate of 2 in state 1 and 6 in state 2.

# A generator of our own, since each awk has a different rand().
function uniform() {
    seed = seed * 16807 % 2147483647
    return seed / 2147483647
}

function poisson(rate,    count, product) {
    for (product = uniform(); product > exp(-rate); product *= uniform())
        count++
    return count + 0
}

BEGIN {
    OFS = "\t"
    seed = 20240131
    state = 1
    print "minute", "truth", "errors"
    for (minute = 1; minute <= 2000; minute++) {
        print minute, state, poisson(state == 1 ? 2 : 6)
        if (uniform() < (state == 1 ? 0.03 : 0.08))
            state = 3 - state
    }
}
