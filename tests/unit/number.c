/* usage: number [count]. Parsing and printing against the C library, on `count` seeded values. */
#include "check.h"

#include "fd/num/base.h"
#include "fd/num/random.h"
#include "fd/stream/number.h"

#include <float.h>
#include <string.h>

enum { TEXT_SIZE = 1200 };

static bool same_bits(double a, double b)
{
    return a == b && signbit(a) == signbit(b);
}

static void expect(bool holds, const char *what, const char *text)
{
    if (!holds)
        fprintf(stderr, "%s: %s\n", what, text);
    CHECK(holds);
}

/* Alone, in the middle of a row, and with a decimal comma at the end of a row. */
static void check_parsing(const char *text)
{
    char *after, row[TEXT_SIZE + 64];
    double wanted = strtod(text, &after), got;
    size_t size = strlen(text);
    bool valid = size && after == text + size;
    expect(fd_parse_number(text, size, &got) == valid, "accepted or refused wrongly", text);
    expect(!valid || same_bits(got, wanted), "misread", text);
    for (int comma = 0; comma < 2; comma++) {
        memset(row, '7', size + 64);
        for (size_t i = 0; i < size; i++)
            row[i] = (char)(comma && text[i] == '.' ? ',' : text[i]);
        row[size] = comma ? '\n' : '\t';
        const char *at = row;
        size_t count =
            fd_scan_numbers(&at, row + size + 64, comma ? ',' : '.', comma ? ';' : '\t', &got, 1);
        expect(count == (valid && isfinite(wanted)), "accepted or refused wrongly in a row", text);
        expect(count ? at == row + size && same_bits(got, wanted) : at == row, "misread in a row",
               text);
    }
}

static const char *print(double value, int digits, char text[FD_NUMBER_SIZE + 1])
{
    char of_many[FD_NUMBER_SIZE + 1], row[3 * FD_NUMBER_SIZE];
    fd_format_numbers(&value, 1, digits, of_many)[-1] = '\0';
    text[fd_format_number(value, digits, text)] = '\0';
    CHECK(strcmp(of_many, text) == 0);
    fd_format_numbers((double[]){M_PI, M_E, value}, 3, digits, row)[-1] = '\0';
    CHECK(strcmp(strrchr(row, '\t') + 1, text) == 0);
    return text;
}

static int significant_digits(const char *text)
{
    int count = 0, zeros = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        count += *text != '.';
        zeros = *text == '0' ? zeros + 1 : *text == '.' ? zeros : 0;
    }
    return count - zeros;
}

static double through_printf(double value, int digits, char text[TEXT_SIZE])
{
    snprintf(text, TEXT_SIZE, "%.*e", digits - 1, value);
    return strtod(text, NULL);
}

static void check_printing(double value, int digits)
{
    char ours[FD_NUMBER_SIZE + 1], theirs[TEXT_SIZE];
    expect(same_bits(strtod(print(value, 0, ours), NULL), value), "does not read back", ours);
    check_parsing(ours);
    int count = significant_digits(ours);
    expect(count < 2 || through_printf(value, count - 1, theirs) != value, "not shortest", ours);
    if (count && through_printf(value, count, theirs) == value)
        expect(strtold(theirs, NULL) == strtold(ours, NULL), "not nearest", ours);

    double rounded = through_printf(value, digits, theirs);
    expect(strtod(print(value, digits, ours), NULL) == rounded, "rounded wrongly", theirs);
    expect(significant_digits(ours) <= digits, "too many digits", ours);
}

static void check_hard_cases(void)
{
    char cases[] =
        "0 -0 +1 1. .5 -.5 007 1e23 8.41e21 9007199254740993 9007199254740995 "
        "9007199254740992.9999999999999999999 9007199254740993.00000000000000000001 "
        "2.2250738585072011e-308 2.2250738585072012e-308 2.2250738585072014e-308 "
        "4.9e-324 2.4703282292062327e-324 2.4703282292062328e-324 1e-400 -1e400 "
        "1.7976931348623157e308 1.7976931348623158e308 1.7976931348623159e308 "
        "1.00000000000000011102230246251565404236316680908203125 "
        "1.00000000000000011102230246251565404236316680908203126 "
        "18446744073709551615 18446744073709551616 9999999999999999999 "
        "0.000000000000000000000000000001 1e99999999999999999999 0e99999999999999999999 "
        "1e-99999999999999999999 1234567890123456. 123456789012345.6 7.3177701707893310e+15 "
        "inf -Inf +INFINITY . - + e5 1e 1e+ 1..2 1.2.3 --1 1-2 1e5.0 in 1_000 -. "
        "0.1234567890123456.7 12345678901234567x";
    for (char *text = strtok(cases, " "); text; text = strtok(NULL, " "))
        check_parsing(text);
    double value;
    const char *foreign[] = {"", " 1", "1 ", "nan", "0x10", "1,5"};
    for (size_t i = 0; i < FD_COUNT(foreign); i++)
        CHECK(!fd_parse_number(foreign[i], strlen(foreign[i]), &value));
}

/* Every power of two has a lopsided interval; the midpoints beside it need up to 768 digits. */
static void check_every_exponent(void)
{
    char text[TEXT_SIZE];
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        double power = ldexp(1, exponent), above = nextafter(power, INFINITY);
        check_printing(power, 1 + (exponent + 1074) % 16);
        check_printing(above, 6);
        check_printing(nextafter(power, 0), 15);
        snprintf(text, sizeof text, "%.900Le", ((long double)power + above) / 2);
        check_parsing(text);
        text[890] = '1';
        check_parsing(text);
    }
    check_printing(DBL_MAX, 16);
}

static void check_spelling(void)
{
    const struct {
        double value;
        int digits;
        const char *text;
    } cases[] = {
        {0, 0, "0"},         {-0.0, 0, "-0"},        {100, 0, "100"},    {0.1, 17, "0.1"},
        {1e-4, 0, "0.0001"}, {1e-5, 0, "1e-05"},     {1e16, 0, "1e+16"}, {5e-324, 0, "5e-324"},
        {NAN, 0, "NA"},      {-INFINITY, 3, "-Inf"}, {2.5, 1, "2"},      {0.375, 2, "0.38"},
        {9.996, 3, "10"},    {12345, 2, "12000"},    {1e23, 0, "1e+23"}, {-1.5e300, 0, "-1.5e+300"},
    };
    char text[FD_NUMBER_SIZE + 1];
    for (size_t i = 0; i < FD_COUNT(cases); i++)
        expect(!strcmp(print(cases[i].value, cases[i].digits, text), cases[i].text), "misspelt",
               text);
}

static void check_row(void)
{
    const char row[] = "1\t-2.5\t3e2\tNA\t4\r\n5\t6", *at = row, *end = row + sizeof row - 1;
    double values[8];
    CHECK(fd_scan_numbers(&at, end, '.', '\t', values, 8) == 3 && at == row + 10);
    CHECK(values[0] == 1 && values[1] == -2.5 && values[2] == 300);
    at += 4;
    CHECK(fd_scan_numbers(&at, end, '.', '\t', values, 8) == 1 && *at == '\r');
    at += 2;
    CHECK(fd_scan_numbers(&at, end, '.', '\t', values, 8) == 1 && values[0] == 5);
}

/* Any bit pattern, a number of a usual size, or one that was rounded to a few digits. */
static double random_value(fd_random *random, size_t kind)
{
    uint64_t bits = fd_random_bits(random);
    double value;
    memcpy(&value, &bits, sizeof value);
    if (kind == 0 && isfinite(value))
        return value;
    double scale = pow(10, (double)fd_random_below(random, 12));
    value = (fd_random_uniform(random) - 0.5) * scale;
    return kind == 1 ? value / 1e5 : round(value) / 1000;
}

/* Mostly digits, so that it is often a number and often nearly one. */
static void random_text(fd_random *random, char text[TEXT_SIZE])
{
    size_t size = 1 + fd_random_below(random, 28);
    for (size_t i = 0; i < size; i++)
        text[i] = "01234567890009"[fd_random_below(random, 14)];
    for (size_t marks = fd_random_below(random, 3); marks; marks--)
        text[fd_random_below(random, size)] = "......e-+:/\260"[fd_random_below(random, 12)];
    if (fd_random_below(random, 4) == 0)
        text[0] = '-';
    text[size] = '\0';
}

int main(int argc, char **argv)
{
    size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 10000000;
    check_hard_cases();
    check_every_exponent();
    check_spelling();
    check_row();
    fd_random random = fd_random_new(1, 0);
    char text[TEXT_SIZE];
    for (size_t i = 0; i < count; i++) {
        double value = random_value(&random, i % 3);
        /* printf is slow, so most values only make the trip through our printer and strtod. */
        if (i % 16) {
            expect(same_bits(strtod(print(value, 0, text), NULL), value), "changed", text);
            double got;
            expect(fd_parse_number(text, strlen(text), &got) && same_bits(got, value), "misread",
                   text);
            continue;
        }
        check_printing(value, 1 + (int)fd_random_below(&random, 16));
        random_text(&random, text);
        check_parsing(text);
    }
    return 0;
}
