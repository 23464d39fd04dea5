/* Command-line options, described by tables that also produce the help. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum option_kind {
    OPTION_COUNT,
    OPTION_BYTES,
    OPTION_WORKING_SET, /* bytes, or a multiple of the EPC: 1.5xEPC */
    OPTION_CHOICE,
    OPTION_PATH,
};

/* A table of these ends with a row that has no name. */
struct option {
    const char *name;
    enum option_kind kind;
    const char *help;
    const char *fallback; /* the default, as it would be typed */
    const char *choices;  /* "a|b|c"; the value is the position */
    uint64_t min, max;
};

enum { MAX_OPTIONS = 32 };

struct options {
    struct option_value {
        const struct option *option;
        const char *text; /* NULL if neither given nor defaulted */
        uint64_t number;
        bool given;
    } values[MAX_OPTIONS];
    int count;
};

void options_declare(struct options *options, const struct option *table);
void options_parse(struct options *options, char *const *words);
void options_print_help(const struct option *table);

const char *option_text(const struct options *options, const char *name);

bool option_given(const struct options *options, const char *name);

/* 0 where option_text is NULL. */
uint64_t option_number(const struct options *options, const char *name);
