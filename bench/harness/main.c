/* One trial: parse, pin, run a benchmark from the table, prove, write. */
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "harness/benchmark.h"
#include "harness/fail.h"
#include "harness/json.h"
#include "harness/pinning.h"
#include "harness/timer.h"

enum { MAX_SAMPLES = 100000000 };

static const struct option common_options[] = {
    {"--out", OPTION_PATH, .help = "file for the samples, as little-endian float64; required"},
    {"--samples", OPTION_COUNT, "samples to keep", "10000", .min = 1, .max = MAX_SAMPLES},
    {"--warmup", OPTION_COUNT, "samples to take first and drop", "1000", .max = MAX_SAMPLES},
    {"--cpu", OPTION_COUNT, "CPU to pin to (default: the last one allowed)", .max = CPU_SETSIZE - 1},
    {"--seed", OPTION_COUNT, "seed of all random data", "1", .max = UINT64_MAX},
    {"--bundle", OPTION_PATH, .help = "folder that holds enclaves/ (default: this program's bundle)"},
    {0},
};

static void print_help(void)
{
    printf("usage: bench-%s BENCHMARK --out PATH [OPTION VALUE]...\n\n", runtime_name);
    options_print_help(common_options);
    for (const struct benchmark *benchmark = benchmarks; benchmark->name; benchmark++) {
        printf("\n%s: %s\n", benchmark->name, benchmark->summary);
        options_print_help(benchmark->options);
        const char *reason = benchmark->unavailable();
        if (reason)
            printf("  unavailable: %s\n", reason);
    }
}

static bool asks_for_help(char *const *words)
{
    for (; *words; words++)
        if (!strcmp(*words, "--help") || !strcmp(*words, "-h"))
            return true;
    return false;
}

static const struct benchmark *find_benchmark(const char *name)
{
    if (!name)
        fail(BAD_ARGUMENTS, "name one of those that --help lists", "no benchmark is named");
    for (const struct benchmark *benchmark = benchmarks; benchmark->name; benchmark++)
        if (!strcmp(benchmark->name, name))
            return benchmark;
    fail(BAD_ARGUMENTS, "name one of those that --help lists", "there is no benchmark '%s'", name);
}

/* The running file is the program in bin/ or the loader in lib/; either way, two levels down. */
static const char *own_bundle(void)
{
    static char path[PATH_MAX];
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        fail(BAD_ARGUMENTS, "give --bundle", "cannot find this program's bundle without /proc");
    return dirname(dirname(path));
}

int main(int argc, char **argv)
{
    (void)argc;
    if (asks_for_help(argv + 1)) {
        print_help();
        return 0;
    }
    const struct benchmark *benchmark = find_benchmark(argv[1]);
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
    const char *reason = benchmark->unavailable();
    if (reason)
        fail(FAILED_MEASUREMENT, reason, "%s is unavailable on this machine", benchmark->name);

    /* Pinned before any memory is touched, so that it comes from this CPU's NUMA node. */
    trial.cpu =
        option_text(options, "--cpu") ? (int)option_number(options, "--cpu") : pinning_last_allowed_cpu();
    pinning_apply(trial.cpu);
    trial.bundle = option_text(options, "--bundle") ? option_text(options, "--bundle") : own_bundle();
    trial.seed = option_number(options, "--seed");
    trial.samples = samples_create(option_number(options, "--warmup"), option_number(options, "--samples"));

    benchmark->run(&trial);
    uint64_t timer_cycles = timer_cost();
    pinning_prove(trial.cpu);
    samples_prove(&trial.samples);

    samples_write_and_close(&trial.samples, file, path);
    json_print_result(benchmark->name, &trial, timer_cycles);
    samples_destroy(&trial.samples);
    return 0;
}
