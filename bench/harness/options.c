#include "harness/options.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/epc.h"
#include "harness/fail.h"

#define FIX_HELP "see --help for each benchmark's options"

/* K, KB and KiB all mean 1024, as in experiment files. Returns 0 for an unknown unit. */
static uint64_t unit_bytes(const char *unit)
{
    static const char prefixes[] = "KMG";
    if (!*unit || !strcmp(unit, "B"))
        return 1;
    const char *prefix = strchr(prefixes, *unit++);
    if (!prefix || (*unit && strcmp(unit, "B") && strcmp(unit, "iB")))
        return 0;
    return UINT64_C(1024) << 10 * (prefix - prefixes);
}

static uint64_t parse_number(const struct option *option, const char *text)
{
    char *rest;
    errno = 0;
    uint64_t number = strtoull(text, &rest, 10);
    uint64_t unit = option->kind == OPTION_COUNT ? *rest == '\0' : unit_bytes(rest);
    if (*text >= '0' && *text <= '9' && !errno && unit && !__builtin_mul_overflow(number, unit, &number) &&
        number >= option->min && number <= option->max)
        return number;

    char fix[160];
    snprintf(fix, sizeof fix, "give a whole number from %" PRIu64 " to %" PRIu64 "%s", option->min,
             option->max, option->kind == OPTION_COUNT ? "" : " bytes, which may end in KiB, MiB or GiB");
    fail(BAD_ARGUMENTS, fix, "%s cannot be '%s'", option->name, text);
}

/* Whole pages, rounded down. */
static uint64_t parse_share_of_epc(const struct option *option, const char *text)
{
    char *rest;
    double share = strtod(text, &rest);
    if (rest != text + strspn(text, "0123456789.") || strcmp(rest, "xEPC") || share <= 0)
        fail(BAD_ARGUMENTS, "write it like 0.5xEPC or 2xEPC", "%s cannot be '%s'", option->name, text);
    uint64_t epc = epc_bytes();
    if (!epc)
        fail(SKIPPED, "give the size in bytes", "%s %s needs an EPC, and this machine has none", option->name,
             text);
    double pages = share * (double)epc / EPC_PAGE;
    if (pages < 1 || pages * EPC_PAGE < (double)option->min || pages * EPC_PAGE > (double)option->max)
        fail(BAD_ARGUMENTS, "choose another share, or shrink the EPC with `epc` under `host` or `guest`",
             "%s %s of a %" PRIu64 "-byte EPC is not between one page and %" PRIu64 " bytes", option->name, text,
             epc, option->max);
    return (uint64_t)pages * EPC_PAGE;
}

static uint64_t parse_choice(const struct option *option, const char *text)
{
    const char *choice = option->choices;
    for (uint64_t position = 0; *choice; position++) {
        size_t length = strcspn(choice, "|");
        if (length == strlen(text) && !strncmp(choice, text, length))
            return position;
        choice += length + (choice[length] == '|');
    }
    char fix[160];
    snprintf(fix, sizeof fix, "give one of %s", option->choices);
    fail(BAD_ARGUMENTS, fix, "%s cannot be '%s'", option->name, text);
}

static void assign(struct option_value *value, const char *text)
{
    value->text = text;
    if (value->option->kind == OPTION_CHOICE)
        value->number = parse_choice(value->option, text);
    else if (value->option->kind == OPTION_WORKING_SET && strstr(text, "EPC"))
        value->number = parse_share_of_epc(value->option, text);
    else if (value->option->kind != OPTION_PATH)
        value->number = parse_number(value->option, text);
}

static int position_of(const struct options *options, const char *name)
{
    for (int i = 0; i < options->count; i++)
        if (!strcmp(options->values[i].option->name, name))
            return i;
    fail(BAD_ARGUMENTS, FIX_HELP, "this benchmark has no option '%s'", name);
}

void options_declare(struct options *options, const struct option *table)
{
    for (; table->name; table++) {
        if (options->count == MAX_OPTIONS)
            fail(FAILED_MEASUREMENT, "raise MAX_OPTIONS", "no room for the option %s", table->name);
        options->values[options->count++] = (struct option_value){.option = table};
    }
}

void options_parse(struct options *options, char *const *words)
{
    for (; *words; words += 2) {
        struct option_value *value = &options->values[position_of(options, words[0])];
        if (!words[1])
            fail(BAD_ARGUMENTS, FIX_HELP, "%s needs a value", words[0]);
        if (value->given)
            fail(BAD_ARGUMENTS, "give it once", "%s is given twice", words[0]);
        value->given = true;
        assign(value, words[1]);
    }
    for (struct option_value *value = options->values; value < options->values + options->count; value++)
        if (!value->given && value->option->fallback)
            assign(value, value->option->fallback);
}

void options_print_help(const struct option *table)
{
    static const char *const placeholders[] = {
        [OPTION_COUNT] = "N", [OPTION_BYTES] = "BYTES", [OPTION_WORKING_SET] = "BYTES|NxEPC", [OPTION_PATH] = "PATH"};
    for (; table->name; table++) {
        printf("  %s %s\n        %s", table->name, table->choices ? table->choices : placeholders[table->kind],
               table->help);
        if (table->fallback)
            printf(" (default %s)", table->fallback);
        putchar('\n');
    }
}

const char *option_text(const struct options *options, const char *name)
{
    return options->values[position_of(options, name)].text;
}

bool option_given(const struct options *options, const char *name)
{
    return options->values[position_of(options, name)].given;
}

uint64_t option_number(const struct options *options, const char *name)
{
    return options->values[position_of(options, name)].number;
}
