#include "harness/trial.h"

#include "harness/fail.h"

enum { LARGEST_BATCH = 100, BYTES_THAT_HIDE_THE_TIMER = 256 << 10 };

uint64_t trial_batch(const struct trial *trial, uint64_t usual)
{
    return option_given(&trial->options, "--batch") ? option_number(&trial->options, "--batch") : usual;
}

uint64_t batch_against_timer(uint64_t bytes)
{
    if (bytes * LARGEST_BATCH <= BYTES_THAT_HIDE_THE_TIMER)
        return LARGEST_BATCH;
    return (BYTES_THAT_HIDE_THE_TIMER + bytes - 1) / bytes;
}

struct samples *trial_add_series(struct trial *trial, const char *metric, uint64_t batch)
{
    if (trial->series_count == MAX_THREADS)
        fail(FAILED_MEASUREMENT, "raise MAX_THREADS", "no room for another series of %s", metric);
    struct samples *samples = &trial->series[trial->series_count++];
    *samples = samples_create(metric, option_number(&trial->options, "--warmup"),
                              option_number(&trial->options, "--samples"), batch);
    return samples;
}

void trial_begin_timing(struct trial *trial)
{
    interrupts_begin(&trial->interrupts, &trial->cpus);
}

void trial_end_timing(struct trial *trial)
{
    interrupts_end(&trial->interrupts, &trial->cpus);
}
