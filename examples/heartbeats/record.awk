# A made-up electrocardiogram at 180 samples a second. Give -v beats=N -v seed=N, and
# -v part=signal for the voltages or -v part=events for each beat's sample and kind.

# A generator of our own, since each awk has a different rand().
function uniform() {
    seed = seed * 16807 % 2147483647
    return seed / 2147483647
}

function wave(t, peak, width) {
    return (t - peak) ^ 2 > 100 * width ^ 2 ? 0 : exp(-((t - peak) / width) ^ 2)
}

# A ventricular beat has no P wave, a wide QRS complex and an inverted T wave.
function beat(t, kind) {
    if (kind == "V")
        return 1.2 * wave(t, 0, 8) - 0.5 * wave(t, 14, 7) - 0.4 * wave(t, 46, 13)
    return 0.15 * wave(t, -28, 6) + wave(t, 0, 2.5) - 0.2 * wave(t, 6, 3) + 0.3 * wave(t, 48, 11)
}

BEGIN {
    seed = 7919 * seed + 104729
    for (i = 1; i <= beats; i++) {
        kind[i] = uniform() < (kind[i - 1] == "V" ? 0.45 : 0.12) ? "V" : "N"
        at[i] = at[i - 1] + (kind[i] == "V" ? 115 : 145) + int(20 * uniform())
        size[i] = 0.8 + 0.4 * uniform()
    }
    print (part == "events" ? "sample,kind" : "mv")
    for (i = 1; part == "events" && i <= beats; i++)
        print at[i] "," kind[i]
    i = 1
    for (t = 0; part == "signal" && t < at[beats] + 150; t++) {
        i += i < beats && t > at[i + 1] - 45
        drift = 0.15 * sin(t / 130) + 0.08 * sin(t / 47)
        printf "%.3f\n", size[i] * beat(t - at[i], kind[i]) + drift + 0.2 * (uniform() - 0.5)
    }
}
