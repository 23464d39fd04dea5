/* Compressing text outside the enclave, interrupted by an empty ecall at a fixed interval. */
#include "benchmarks/lz77.h"
#include "benchmarks/region.h"
#include "harness/benchmark.h"
#include "harness/fail.h"
#include "harness/loop.h"

enum { VOCABULARY = 4096 };

static const struct option options[] = {
    {"--size", OPTION_BYTES, "of the text", "1MiB", .min = 4096, .max = 1 << 30},
    {"--interval", OPTION_BYTES, "bytes of text from one ecall to the next, or 0 for none", "1KiB", .max = 1 << 30},
    {0},
};

struct compressor {
    sgx_enclave_id_t enclave;
    size_t bytes, interval;
    struct mapping text, packed;
    struct lz77 *lz77;
    uint64_t packed_in_all;
};

/* Made-up words, of which a few are frequent and most are rare. */
static void write_text(uint8_t *text, size_t size, uint64_t seed)
{
    uint64_t state = ~seed;
    for (size_t at = 0; at < size;) {
        uint64_t letters = random_at(seed, random_below(&state, 1 + random_below(&state, VOCABULARY)));
        for (uint64_t length = 2 + letters % 8; length > 0 && at < size; length--)
            text[at++] = (uint8_t)('a' + (letters /= 26) % 26);
        if (at < size)
            text[at++] = ' ';
    }
}

static void begin(void *state)
{
    struct compressor *own = state;
    lz77_begin(own->lz77, own->text.start, own->bytes, own->packed.start);
}

ALWAYS_INLINE void compress(void *state)
{
    struct compressor *own = state;
    for (size_t next = own->interval; next && next <= own->bytes; next += own->interval) {
        lz77_advance(own->lz77, next);
        require_success(ecall_none(own->enclave), "ecall_none");
    }
    lz77_advance(own->lz77, own->bytes);
    own->packed_in_all += own->lz77->written;
}

static void prove(const struct compressor *own, uint64_t compressions, struct checks *checks)
{
    struct receiver receiver = {0};
    require_success(ecall_swap_receiver(own->enclave, &receiver), "ecall_swap_receiver");
    checks_require(checks, "ecalls", receiver.calls, own->interval ? compressions * (own->bytes / own->interval) : 0);
    if (own->packed_in_all != compressions * own->lz77->written ||
        !lz77_expands_to(own->packed.start, own->lz77->written, own->text.start, own->bytes))
        fail(FAILED_MEASUREMENT, FIX_BROKEN_PROOF, "the compressed text does not expand to the original");
    checks_record(checks, "packed_bytes", own->lz77->written);
}

static void run(struct trial *trial)
{
    struct compressor own = {.bytes = region_size(trial, 1), .interval = option_number(&trial->options, "--interval")};
    if (own.interval > own.bytes)
        fail(BAD_ARGUMENTS, "give 0 for no ecalls, or a larger --size", "--interval is longer than the text");
    own.enclave = enclave_open_smallest(trial);
    own.text = memory_map(own.bytes, PAGES_SMALL);
    own.packed = memory_map(lz77_largest_output(own.bytes), PAGES_SMALL);
    struct mapping tables = memory_map(sizeof *own.lz77, PAGES_SMALL);
    own.lz77 = tables.start;
    write_text(own.text.start, own.bytes, trial->seed);

    struct samples *samples = trial_add_series(trial, "latency", 1);
    timing_loop(trial, samples, 1, begin, compress, &own);

    prove(&own, samples_total(samples), &trial->checks);
    memory_unmap(&tables);
    memory_unmap(&own.packed);
    memory_unmap(&own.text);
    enclave_close(own.enclave);
}

const struct benchmark compression_benchmark = {
    "compression", "cycles to compress a text, with ecalls in between", options, NULL, run};
