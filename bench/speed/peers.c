/*
 * The harness beside the barest code that does the same, in one process: `peers timer` or `peers hot-call`.
 * Each line of output is one pair: the harness's cycles, then each peer's.
 */
#include <stdio.h>
#include <string.h>

/* The shipped code, static functions and all. */
#include "benchmarks/call.c"
#include "benchmarks/ecall.c"

enum { PAIRS = 100, WARMUP = 100, REGIONS = 10000, BATCHES = 200, BATCH = 100 };

/* Of the faster nine tenths. A median would not do where the counter advances in steps of tens of cycles. */
static double trimmed_mean(struct samples *samples)
{
    uint64_t *kept = (uint64_t *)samples->memory.start + samples->warmup, count = samples->count * 9 / 10, sum = 0;
    samples_sort_for_median(samples);
    for (uint64_t i = 0; i < count; i++)
        sum += kept[i];
    double mean = (double)sum / (double)(count * samples->batch);
    samples_destroy(samples);
    return mean;
}

static double bare_timer(void)
{
    struct samples samples = samples_create("", WARMUP, REGIONS, 1);
    for (uint64_t i = 0; i < samples_total(&samples); i++) {
        uint32_t start, stop;
        __asm__ volatile("rdtscp; lfence; mov %%eax, %0; rdtscp; lfence" : "=&r"(start), "=a"(stop) : : "rcx", "rdx");
        ((uint64_t *)samples.memory.start)[i] = stop - start;
    }
    return trimmed_mean(&samples);
}

static void compare_timers(void)
{
    for (int pair = 0; pair < PAIRS; pair++) {
        struct samples samples = samples_create("", WARMUP, REGIONS, 1);
        time_regions(&samples, samples_total(&samples), 1, do_nothing, do_nothing, NULL);
        double ours = trimmed_mean(&samples);
        printf("%f %f\n", ours, bare_timer());
    }
}

/* The ways to hand a word back and forth; which is the fastest depends on the CPU. */
enum style { PLAIN, PAUSING, EXCHANGING, STYLES };

struct bare_line {
    uint32_t *turn;
    enum style style;
};

ALWAYS_INLINE uint32_t bare_hand_over(const struct bare_line *line, uint32_t turn)
{
    if (line->style == EXCHANGING)
        __atomic_exchange_n(line->turn, turn, __ATOMIC_RELEASE);
    else
        __atomic_store_n(line->turn, turn, __ATOMIC_RELEASE);
    uint32_t seen;
    while ((seen = __atomic_load_n(line->turn, __ATOMIC_ACQUIRE)) == turn)
        if (line->style == PAUSING)
            __builtin_ia32_pause();
    return seen;
}

static void *bare_responder(void *shared)
{
    struct bare_line line = *(struct bare_line *)shared;
    while (bare_hand_over(&line, HOT_ANSWERED) != HOT_CLOSED)
        ;
    return NULL;
}

ALWAYS_INLINE void bare_round_trip(void *line)
{
    bare_hand_over(line, HOT_ASKED);
}

static double bare_call(const struct call *call, enum style style)
{
    struct bare_line line = {&call->line->turn, style};
    struct samples samples = samples_create("", WARMUP, BATCHES, BATCH);
    pthread_t responder = pinning_start_thread(call->responder_cpu, bare_responder, &line);
    while (__atomic_load_n(line.turn, __ATOMIC_ACQUIRE) != HOT_ANSWERED)
        ;
    time_regions(&samples, samples_total(&samples), BATCH, do_nothing, bare_round_trip, &line);
    hot_pass_turn(call->line, HOT_CLOSED);
    pthread_join(responder, NULL);
    return trimmed_mean(&samples);
}

static void compare_hot_calls(struct trial *trial)
{
    struct caller caller = {0};
    struct call *call = &caller.call;
    options_declare(&trial->options, call_options);
    options_parse(&trial->options, (char *[]){"--mechanism", "hot", NULL});
    call_open(call, trial, WORKERS_INSIDE, serve_inside);
    for (int pair = 0; pair < PAIRS; pair++) {
        if (pair > 0) {
            hot_pass_turn(call->line, HOT_ANSWERED);
            call->responder = pinning_start_thread(call->responder_cpu, serve_inside, call);
        }
        struct samples samples = samples_create("", WARMUP, BATCHES, BATCH);
        time_regions(&samples, samples_total(&samples), BATCH, cool, make_ecall, &caller);
        hot_pass_turn(call->line, HOT_CLOSED);
        pthread_join(call->responder, NULL);

        printf("%f", trimmed_mean(&samples));
        for (enum style style = 0; style < STYLES; style++)
            printf(" %f", bare_call(call, style));
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    struct trial trial = {.cpus = pinning_start(-1)};
    if (argc == 2 && !strcmp(argv[1], "timer"))
        compare_timers();
    else if (argc == 2 && !strcmp(argv[1], "hot-call"))
        compare_hot_calls(&trial);
    else
        fail(BAD_ARGUMENTS, "give timer or hot-call", "nothing to compare is named");
    return 0;
}
