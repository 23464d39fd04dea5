/* One trial: parse, pin, run a benchmark from the table, prove, write. */
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "harness/benchmark.h"
#include "harness/fail.h"
#include "harness/json.h"
#include "harness/timer.h"
#include "runtime/runtime.h"

enum { MAX_SAMPLES = 100000000 };

static const struct option common_options[] = {
    {"--out", OPTION_PATH, .help = "file for the samples; required"},
    {"--encoding", OPTION_CHOICE, "cycles per operation, or per batch in 32 bits (64 if one needs them)", "float64",
     .choices = "float64|integers"},
    {"--samples", OPTION_COUNT, "samples to keep", "10000", .min = 1, .max = MAX_SAMPLES},
    {"--warmup", OPTION_COUNT, "samples to take first and drop", "1000", .max = MAX_SAMPLES},
    {"--cpu", OPTION_COUNT, "CPU to pin to (default: the last one allowed)", .max = CPU_SETSIZE - 1},
    {"--seed", OPTION_COUNT, "seed of all random data", "1", .max = UINT64_MAX},
    {"--bundle", OPTION_PATH, .help = "folder that holds enclaves/ (default: this program's bundle)"},
    {0},
};

static const struct benchmark *benchmark_named(const char *name)
{
    for (const struct benchmark *const *row = benchmarks; *row; row++)
        if (!strcmp((*row)->name, name))
            return *row;
    return NULL;
}

static const char *why_unavailable(const struct benchmark *benchmark)
{
    return benchmark->unavailable ? benchmark->unavailable() : NULL;
}

/* For one benchmark, or with NULL for all. */
static void print_help(const struct benchmark *wanted)
{
    printf("usage: bench-%s BENCHMARK --out PATH [OPTION VALUE]...\n\n", runtime_name);
    options_print_help(common_options);
    for (const struct benchmark *const *row = benchmarks; *row; row++) {
        if (wanted && *row != wanted)
            continue;
        printf("\n%s: %s\n", (*row)->name, (*row)->summary);
        options_print_help((*row)->options);
        if (why_unavailable(*row))
            printf("  unavailable: %s\n", why_unavailable(*row));
    }
}

static bool asks_for_help(char *const *words)
{
    for (; *words; words++)
        if (!strcmp(*words, "--help") || !strcmp(*words, "-h"))
            return true;
    return false;
}

/* The running file is the program in bin/ or the loader in lib/; either way, two levels down. */
static const char *own_bundle(void)
{
    static char path[PATH_MAX];
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        fail(BAD_ARGUMENTS, "give --bundle", "cannot find this program's bundle without /proc");
    return dirname(dirname(path));
}

static void measure(const struct benchmark *benchmark, struct trial *trial, FILE *file, const char *path)
{
    struct clock_reading start = timer_read_clocks();
    benchmark->run(trial);
    uint64_t timer_cycles = timer_cost(), hertz = timer_hertz(start);
    pinning_prove(trial->cpus.chosen[0]);
    for (int i = 0; i < trial->series_count; i++)
        samples_prove(&trial->series[i]);

    bool as_integers = option_number(&trial->options, "--encoding");
    samples_write_and_close(trial->series, trial->series_count, as_integers, file, path);
    json_print_result(benchmark->name, trial, timer_cycles, hertz);
    for (int i = 0; i < trial->series_count; i++)
        samples_destroy(&trial->series[i]);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        fail(BAD_ARGUMENTS, "name one of those that --help lists", "no benchmark is named");
    const struct benchmark *benchmark = benchmark_named(argv[1]);
    if (asks_for_help(argv + 1)) {
        print_help(benchmark);
        return 0;
    }
    if (!benchmark)
        fail(BAD_ARGUMENTS, "name one of those that --help lists", "there is no benchmark '%s'", argv[1]);
    struct trial trial = {0};
    struct options *options = &trial.options;
    options_declare(options, common_options);
    options_declare(options, benchmark->options);
    options_parse(options, argv + 2);
    const char *path = option_text(options, "--out");
    if (!path)
        fail(BAD_ARGUMENTS, "name a file for the samples", "--out is missing");
    FILE *file = samples_open_file(path);

    timer_require();
    if (why_unavailable(benchmark))
        fail(FAILED_MEASUREMENT, why_unavailable(benchmark), "%s is unavailable on this machine", benchmark->name);

    /* Pinned before any memory is touched, so that it comes from this CPU's NUMA node. */
    trial.cpus = pinning_start(option_given(options, "--cpu") ? (int)option_number(options, "--cpu") : -1);
    trial.bundle = option_given(options, "--bundle") ? option_text(options, "--bundle") : own_bundle();
    trial.seed = option_number(options, "--seed");
    measure(benchmark, &trial, file, path);
    return 0;
}
