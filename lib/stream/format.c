/* A double to decimal text, by Giulietti's Schubfach method. */
#include "stream/number.h"

#include "stream/tens.h"

#include <string.h>

enum { MOST_DIGITS = 17 };

/* digits x 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

/*
 * A double, and the least and greatest numbers that read back as it, in quarters of 10^exponent.
 * The exponent is such that they span at least one multiple of 10^exponent and at most one of
 * 10^(exponent + 1).
 */
typedef struct {
    uint64_t least, middle, most;
    int exponent;
} interval;

/* The last bit is set if anything was cut off, which keeps comparisons with even numbers exact. */
static inline uint64_t scale(fd_ten ten, uint64_t number)
{
    fd_wide product =
        (fd_wide)number * ten.high + (uint64_t)((fd_wide)number * (ten.low + 1) >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

static inline interval find_interval(uint64_t fraction, int biased)
{
    uint64_t quarters = 4 * (biased ? fraction | UINT64_C(1) << 52 : fraction);
    int twos = (biased ? biased : 1) - 1075;
    bool lopsided = !fraction && biased > 1; /* doubles are twice as dense below a power of two */
    int exponent = (twos * 1262611 - (lopsided ? 524031 : 0)) >> 22; /* log10 of the span */
    int shift = twos + fd_log2_of_ten(-exponent) + 1;
    fd_ten ten = fd_power_of_ten(-exponent);
    uint64_t odd = fraction & 1; /* ties read back as the even neighbour */
    return (interval){scale(ten, (quarters - 2 + lopsided) << shift) + odd,
                      scale(ten, quarters << shift), scale(ten, (quarters + 2) << shift) - odd,
                      exponent};
}

static inline decimal shortest(interval span)
{
    uint64_t below = span.middle / 4, round = span.most / 40 * 10;
    uint64_t nearest = (span.middle + 1 + (below & 1)) / 4;
    nearest += 4 * nearest < span.least;
    return (decimal){4 * round >= span.least ? round : nearest, span.exponent};
}

static inline int count_digits(uint64_t number)
{
    int guess = (64 - __builtin_clzll(number)) * 1233 >> 12;
    return guess + (number >= fd_whole_tens[guess]);
}

/* Ties go to the even digit, as in printf. */
static inline decimal rounded(interval span, int digits)
{
    int extra = count_digits(span.middle / 4) - digits;
    if (extra < 0)
        return shortest(span);
    uint64_t unit = 4 * fd_whole_tens[extra], kept = span.middle / unit;
    kept += span.middle % unit + (kept & 1) > unit / 2;
    return (decimal){kept, span.exponent + extra};
}

/* Eight digits, one a byte, the first in the lowest: three divisions, each in every lane. */
static inline uint64_t spread_digits(uint64_t number)
{
    uint64_t upper = number * 109951163 >> 40;
    uint64_t word = (number << 32) - upper * ((UINT64_C(10000) << 32) - 1);
    upper = word * 10486 >> 20 & 0x0000007f0000007f;
    word = (word << 16) - upper * ((100 << 16) - 1);
    upper = word * 103 >> 10 & 0x000f000f000f000f;
    return (word << 8) - upper * ((10 << 8) - 1);
}

/* Writes MOST_DIGITS digits, and returns how many there are before the trailing zeros. */
static inline int put_digits(uint64_t number, char *out)
{
    uint32_t upper = (uint32_t)(number / 100000000);
    uint64_t middle = spread_digits(upper % 100000000), last = spread_digits(number % 100000000);
    uint64_t words[] = {middle + FD_EACH_BYTE('0'), last + FD_EACH_BYTE('0')};
    out[0] = (char)('0' + upper / 100000000);
    memcpy(out + 1, &words[0], 8);
    memcpy(out + 9, &words[1], 8);
    if (last)
        return 17 - __builtin_clzll(last) / 8;
    return middle ? 9 - __builtin_clzll(middle) / 8 : 1;
}

static inline char *put_exponent(int exponent, char *out)
{
    unsigned size = (unsigned)(exponent < 0 ? -exponent : exponent);
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    *out = (char)('0' + size / 100);
    out += size >= 100;
    *out++ = (char)('0' + size / 10 % 10);
    *out++ = (char)('0' + size % 10);
    return out;
}

/* Plain from 0.0001 up to 1e16. Moves of a fixed size cost less than exact ones. */
static inline char *put_decimal(decimal number, char *out)
{
    int count = count_digits(number.digits), exponent = number.exponent + count - 1;
    uint64_t digits = number.digits * fd_whole_tens[MOST_DIGITS - count];
    if (exponent < -4 || exponent > 15) {
        count = put_digits(digits, out + 1);
        out[0] = out[1];
        out[1] = '.';
        return put_exponent(exponent, out + count + (count > 1));
    }
    if (exponent < 0) {
        memset(out, '0', 8);
        out[1] = '.';
        out += 1 - exponent;
        return out + put_digits(digits, out);
    }
    int whole = exponent + 1;
    count = put_digits(digits, out);
    memmove(out + whole + 1, out + whole, MOST_DIGITS - 1);
    out[whole] = '.';
    return out + (count > whole ? count + 1 : whole);
}

static char *put_word(const char *word, char *out)
{
    while (*word)
        *out++ = *word++;
    return out;
}

size_t fd_format_number(double value, int digits, char *out)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t fraction = bits & ((UINT64_C(1) << 52) - 1);
    int biased = (int)(bits >> 52 & 2047);
    if (biased == 2047 && fraction)
        return (size_t)(put_word("NA", out) - out);
    *out = '-';
    char *at = out + (bits >> 63);
    if (biased == 2047 || !(bits << 1))
        return (size_t)(put_word(biased ? "Inf" : "0", at) - out);
    interval span = find_interval(fraction, biased);
    decimal number = digits > 0 && digits < MOST_DIGITS ? rounded(span, digits) : shortest(span);
    return (size_t)(put_decimal(number, at) - out);
}
