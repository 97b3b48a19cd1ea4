/* A utility's export: half-hourly readings whose days move among four regimes, with random-walk
 * noise. */
#include "cli/cli.h"
#include "fd/num/random.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { REGIMES = 4, POINTS = 48, DAY_SECONDS = 86400, NEW_YEAR_2022 = 1640995200 };

static size_t meters = 200, days = 730;
static double missing;
static bool truth;

static const cli_option options[] = {
    {.name = "meters",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &meters,
     .help = "meters",
     .least = 1},
    {.name = "days",
     .argument = "N",
     .kind = CLI_COUNT,
     .target = &days,
     .help = "days of each",
     .least = 1},
    {.name = "missing",
     .argument = "SHARE",
     .kind = CLI_NUMBER,
     .target = &missing,
     .help = "the share of rows left out",
     .most = 1},
    {.name = "truth", .kind = CLI_FLAG, .target = &truth, .help = "add each day's regime"},
    {0},
};

/* A base load, and a peak at an hour of the regime's own. */
static double mean_load(size_t regime, size_t point)
{
    static const double peak_hours[REGIMES] = {7.5, 12, 16, 20};
    double distance = ((double)point / 2 - peak_hours[regime]) / 2.5;
    return 4 + 0.2 * (double)regime + 1.5 * exp(-distance * distance / 2);
}

static void write_day(fd_buffer *text, fd_random *random, size_t meter, size_t day, size_t regime)
{
    char date[sizeof "2022-01-01"];
    time_t midnight = NEW_YEAR_2022 + (time_t)day * DAY_SECONDS;
    strftime(date, sizeof date, "%Y-%m-%d", gmtime(&midnight));
    double walk = 0;
    for (size_t point = 0; point < POINTS; point++) {
        walk += 0.15 * fd_random_normal(random);
        if (fd_random_uniform(random) < missing)
            continue;
        fd_appendf(text, "m%03zu,%s %02zu:%02zu:00,%.4f", meter + 1, date, point / 2,
                   point % 2 * 30, mean_load(regime, point) + walk);
        fd_appendf(text, truth ? ",%zu\n" : "\n", regime + 1);
    }
}

int main(int argc, char **argv)
{
    static const cli_command command = {.name = "meters",
                                        .summary = "a seeded table of meter readings",
                                        .usage = "[option ...]",
                                        .shared = CLI_SEED,
                                        .options = options};
    cli_parse(&command, argc, argv);
    fd_buffer text = {0};
    fd_appendf(&text, "meter,timestamp,value%s\n", truth ? ",truth" : "");
    for (size_t meter = 0; meter < meters; meter++) {
        fd_random random = fd_random_new(cli.seed, meter);
        for (size_t day = 0, regime = 0; day < days; day++) {
            if (day == 0 || fd_random_uniform(&random) < 0.2)
                regime = fd_random_below(&random, REGIMES);
            write_day(&text, &random, meter, day, regime);
        }
        cli_write(&text);
        text.size = 0;
    }
    free(text.bytes);
    return cli_finish();
}
