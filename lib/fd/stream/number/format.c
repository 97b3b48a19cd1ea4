/* A double to decimal text, by Giulietti's Schubfach method. */
#include "fd/stream/number.h"

#include "fd/stream/number/tens.h"

#include <math.h>
#include <string.h>

enum { MOST_DIGITS = 17, SHORT_DIGITS = 8, BATCH = 64 };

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

/* For conditions that are as good as random, where a branch would cost more. */
FD_INLINE uint64_t choose(bool condition, uint64_t yes, uint64_t no)
{
    return no ^ ((yes ^ no) & -(uint64_t)condition);
}

typedef struct {
    uint64_t high, low;
} halves;

/* The leading 128 bits of the product. */
FD_INLINE halves multiply(fd_ten ten, uint64_t number)
{
    fd_wide product = (fd_wide)number * ten.high;
    uint64_t carried = (uint64_t)((fd_wide)number * (ten.low + 1) >> 64);
    uint64_t low = (uint64_t)product + carried; /* gcc would take a wide sum through memory */
    return (halves){(uint64_t)(product >> 64) + (low < carried), low};
}

/* The last bit is set if anything was cut off, which keeps comparisons with even numbers exact. */
FD_INLINE uint64_t scale(fd_ten ten, uint64_t number)
{
    halves product = multiply(ten, number);
    return product.high | (product.low > 1);
}

/* floor(log10(2^twos)), or of three quarters of that power. */
FD_INLINE int log10_of_span(int twos, bool lopsided)
{
    return (twos * 1262611 - (lopsided ? 524031 : 0)) >> 22;
}

FD_INLINE interval find_interval(uint64_t fraction, int biased)
{
    uint64_t quarters = 4 * (biased ? fraction | UINT64_C(1) << 52 : fraction);
    int twos = (biased ? biased : 1) - 1075;
    bool lopsided = !fraction && biased > 1; /* doubles are twice as dense below a power of two */
    int exponent = log10_of_span(twos, lopsided);
    int shift = twos + fd_log2_of_ten(-exponent) + 1;
    fd_ten ten = fd_power_of_ten(-exponent);
    uint64_t odd = fraction & 1; /* ties read back as the even neighbour */
    return (interval){scale(ten, (quarters - 2 + lopsided) << shift) + odd,
                      scale(ten, quarters << shift), scale(ten, (quarters + 2) << shift) - odd,
                      exponent};
}

FD_INLINE decimal shortest(interval span)
{
    uint64_t below = span.middle / 4, round = span.most / 40 * 10;
    uint64_t nearest = (span.middle + 1 + (below & 1)) / 4;
    nearest += 4 * nearest < span.least;
    return (decimal){choose(4 * round >= span.least, round, nearest), span.exponent};
}

/*
 * The same for a normal double that is no power of two, from one product in place of three. In
 * units of 10^(exponent + 1) it is `whole` and `part` / 2^64, and its interval reaches `half` /
 * 2^64 each way. Gives no digits where that is too coarse to decide.
 */
FD_INLINE decimal shortest_if_clear(uint64_t fraction, int biased)
{
    const uint64_t slack = 64, middle = UINT64_C(1) << 63;
    int twos = biased - 1075, exponent = log10_of_span(twos, false);
    int shift = twos + fd_log2_of_ten(-exponent - 1) + 5;
    fd_ten ten = fd_power_of_ten(-exponent - 1);
    uint64_t number = (fraction | UINT64_C(1) << 52) << shift, half = ten.high >> (5 - shift);
    halves sixteenths = multiply(ten, number);
    uint64_t whole = sixteenths.high >> 4, part = sixteenths.high << 60 | sixteenths.low >> 4;
    fd_wide tenths = (fd_wide)part * 10;
    uint64_t rest = (uint64_t)tenths, digit = (uint64_t)(tenths >> 64) + (rest >> 63);
    if (part - half + slack < 2 * slack || part + half + slack < 2 * slack ||
        rest - middle + slack < 2 * slack)
        return (decimal){0};
    digit = choose(part + half < part, 10, digit) & -(uint64_t)(part > half);
    return (decimal){10 * whole + digit, exponent};
}

/* Pads to MOST_DIGITS digits. Only subnormal doubles begin with fewer than 16. */
FD_INLINE decimal pad(decimal number, bool subnormal)
{
    while (subnormal && number.digits < (uint64_t)1e15)
        number = (decimal){number.digits * 10, number.exponent - 1};
    uint64_t lacking = (number.digits - (uint64_t)1e16) >> 63;
    return (decimal){number.digits * fd_whole_tens[lacking], number.exponent - (int)lacking};
}

/* Ties go to the even digit, as in printf. */
FD_INLINE decimal rounded(interval span, int digits, bool subnormal)
{
    int extra = MOST_DIGITS - digits + pad((decimal){span.middle / 4, 0}, subnormal).exponent;
    if (extra < 0)
        return shortest(span);
    uint64_t unit = 4 * fd_whole_tens[extra], kept = span.middle / unit;
    kept += span.middle % unit + (kept & 1) > unit / 2;
    return (decimal){kept * unit / 4, span.exponent};
}

/* Eight digits, one a byte, the first in the lowest: three divisions, each in every lane. */
FD_INLINE uint64_t spread_digits(uint64_t number)
{
    uint64_t upper = number * 109951163 >> 40;
    uint64_t word = (number << 32) - upper * ((UINT64_C(10000) << 32) - 1);
    upper = word * 10486 >> 20 & 0x0000007f0000007f;
    word = (word << 16) - upper * ((100 << 16) - 1);
    upper = word * 103 >> 10 & 0x000f000f000f000f;
    return (word << 8) - upper * ((10 << 8) - 1);
}

/* MOST_DIGITS digits as characters. */
typedef struct {
    char first;
    uint64_t middle, last;
    size_t count; /* before the trailing zeros */
} numeral;

/* Halves all the numbers' groups of digits at once, in loops that compilers turn into vectors. */
FD_INLINE void spell(const decimal *numbers, size_t count, numeral *spelt)
{
    union {
        uint32_t eights[2 * BATCH];
        uint16_t fours[4 * BATCH];
    } coarse;
    union {
        uint16_t twos[8 * BATCH];
        uint64_t words[2 * BATCH];
    } fine;
    size_t pairs = (count + 1) / 2;
    coarse.eights[4 * pairs - 2] = coarse.eights[4 * pairs - 1] = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t upper = (uint32_t)(numbers[i].digits / 100000000);
        spelt[i].first = (char)('0' + upper / 100000000);
        coarse.eights[2 * i] = upper % 100000000;
        coarse.eights[2 * i + 1] = (uint32_t)(numbers[i].digits % 100000000);
    }
    for (size_t i = 0; i < 4 * pairs; i++)
        coarse.eights[i] = coarse.eights[i] / 10000 | coarse.eights[i] % 10000 << 16;
    for (size_t i = 0; i < 8 * pairs; i++) {
        fine.twos[2 * i] = coarse.fours[i] / 100;
        fine.twos[2 * i + 1] = coarse.fours[i] % 100;
    }
    for (size_t i = 0; i < 16 * pairs; i++)
        fine.twos[i] = (uint16_t)((fine.twos[i] << 8) - fine.twos[i] / 10 * ((10 << 8) - 1));
    for (size_t i = 0; i < count; i++) {
        uint64_t middle = fine.words[2 * i], last = fine.words[2 * i + 1];
        /* The added bit is below every digit, and stands for the first. */
        unsigned top = 63 ^ (unsigned)__builtin_clzll(choose(last, last, middle) << 1 | 1);
        spelt[i].middle = middle + FD_EACH_BYTE('0');
        spelt[i].last = last + FD_EACH_BYTE('0');
        spelt[i].count = (last ? 9 : 1) + (top + 7) / 8;
    }
}

FD_INLINE void put_words(uint64_t low, uint64_t high, char *out)
{
    memcpy(out, &low, 8);
    memcpy(out + 8, &high, 8);
}

FD_INLINE char *put_exponent(int exponent, char *out)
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

/* Plain from 0.0001 up to 1e16. Stores of a fixed size cost less than exact ones. */
FD_INLINE char *put_numeral(numeral digits, int exponent, char *out)
{
    if (exponent < -4 || exponent > 15) {
        out[0] = digits.first;
        out[1] = '.';
        put_words(digits.middle, digits.last, out + 2);
        return put_exponent(exponent, out + digits.count + (digits.count > 1));
    }
    /* All the digits, after any zeros; then those of the fraction again, one place further on. */
    size_t zeros = choose(exponent < 0, (size_t)-exponent, 0), whole = (size_t)exponent + zeros + 1;
    char *first = out + zeros + (exponent < 0);
    memset(out, '0', 8);
    *first = digits.first;
    put_words(digits.middle, digits.last, first + 1);
    fd_wide fraction = (digits.last * ((fd_wide)UINT64_MAX + 1) | digits.middle) >> 8 * (whole - 1);
    put_words((uint64_t)fraction, (uint64_t)(fraction >> 64), first + whole + (exponent >= 0));
    out[whole] = '.';
    return out + choose(zeros + digits.count > whole, zeros + digits.count + 1, whole);
}

static char *put_text(const char *word, char *out)
{
    while (*word)
        *out++ = *word++;
    return out;
}

FD_INLINE decimal decimal_of(uint64_t fraction, int biased, int digits)
{
    interval span = find_interval(fraction, biased);
    bool rounds = digits > 0 && digits < MOST_DIGITS;
    return pad(rounds ? rounded(span, digits, !biased) : shortest(span), !biased);
}

FD_INLINE char *put_decimal(decimal number, char *out)
{
    numeral spelt;
    spell(&number, 1, &spelt);
    return put_numeral(spelt, number.exponent + MOST_DIGITS - 1, out);
}

typedef struct {
    uint64_t fraction;
    int biased;
    bool negative;
} parts;

FD_INLINE parts parts_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (parts){bits & ((UINT64_C(1) << 52) - 1), (int)(bits >> 52 & 2047), bits >> 63};
}

size_t fd_format_number(double value, int digits, char *out)
{
    parts x = parts_of(value);
    *out = '-';
    char *at = out + x.negative;
    if (x.biased == 2047)
        at = x.fraction ? put_text("NA", out) : put_text("Inf", at);
    else
        at = value == 0 ? put_text("0", at)
                        : put_decimal(decimal_of(x.fraction, x.biased, digits), at);
    return (size_t)(at - out);
}

/*
 * Measurements mostly have a few digits, which one multiplication finds. They are right if they
 * read back as the value or, when rounding, if the product was nowhere near a tie. Else NULL.
 */
FD_INLINE char *put_short(double value, int digits, char *out)
{
    static const double tens[] = {1e-4, 1e-3, 1e-2, 1e-1, 1e0, 1e1, 1e2,  1e3,
                                  1e4,  1e5,  1e6,  1e7,  1e8, 1e9, 1e10, 1e11};
    double size = fabs(value);
    int wanted = digits ? digits : SHORT_DIGITS;
    if (!(size >= 1e-4 && size < tens[4 + wanted]))
        return NULL;
    int exponent = (parts_of(value).biased - 1023) * 1233 >> 12;
    exponent += size >= tens[4 + exponent + 1];
    double ten = tens[4 + wanted - 1 - exponent], scaled = size * ten;
    int64_t whole = (int64_t)(scaled + 0.5);
    uint64_t eight = (uint64_t)whole * fd_whole_tens[SHORT_DIGITS - wanted];
    if (eight - 10000000 >= 90000000 ||
        (digits ? fabs((double)whole - scaled) > 0.499999 : (double)whole / ten != size))
        return NULL;
    uint64_t word = spread_digits(eight);
    numeral spelt = {(char)('0' + (word & 0xff)), (word >> 8) + FD_EACH_BYTE('0'),
                     FD_EACH_BYTE('0'), SHORT_DIGITS - (size_t)__builtin_clzll(word) / 8};
    *out = '-';
    return put_numeral(spelt, exponent, out + (value < 0));
}

/* In short loops, one after another, the processor overlaps many numbers. Rare ones go singly. */
static char *put_batch(const double *values, size_t count, int digits, char *out)
{
    decimal numbers[BATCH];
    numeral spelt[BATCH];
    for (size_t i = 0; i < count; i++) {
        parts x = parts_of(values[i]);
        bool usual = x.fraction && x.biased && x.biased < 2047;
        numbers[i] = (decimal){0};
        if (usual)
            numbers[i] = digits ? decimal_of(x.fraction, x.biased, digits)
                                : pad(shortest_if_clear(x.fraction, x.biased), false);
    }
    spell(numbers, count, spelt);
    for (size_t i = 0; i < count; i++) {
        *out = '-';
        if (numbers[i].digits)
            out =
                put_numeral(spelt[i], numbers[i].exponent + MOST_DIGITS - 1, out + (values[i] < 0));
        else
            out += fd_format_number(values[i], digits, out);
        *out++ = '\t';
    }
    return out;
}

char *fd_format_numbers(const double *values, size_t count, int digits, char *out)
{
    size_t done = 0;
    for (size_t misses = 0; done < count && misses < 2 && digits >= 0 && digits <= SHORT_DIGITS;
         done++) {
        char *end = put_short(values[done], digits, out);
        misses = end || !(fabs(values[done]) > 0) ? 0 : misses + 1;
        out = end ? end : out + fd_format_number(values[done], digits, out);
        *out++ = '\t';
    }
    for (; done < count; done += BATCH)
        out = put_batch(values + done, count - done < BATCH ? count - done : BATCH, digits, out);
    return out;
}
