#include "harness/interrupts.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The heading names only the CPUs that are online. Returns the number of columns. */
static int mark_columns(char *heading, const struct cpus *cpus, cpu_set_t *ours)
{
    int columns = 0;
    CPU_ZERO(ours);
    for (char *name = strstr(heading, "CPU"); name; name = strstr(name + 1, "CPU"), columns++)
        if (pinning_holds(cpus, atoi(name + strlen("CPU"))))
            CPU_SET(columns, ours);
    return columns;
}

static uint32_t sum_of_row(char *row, int columns, const cpu_set_t *ours)
{
    char *cell = strchr(row, ':');
    uint32_t sum = 0;
    /* These rows count errors of the whole machine, or events that another row counts already. */
    if (!cell || strstr(row, "ERR:") || strstr(row, "MIS:") || strstr(row, "MCP:") || strstr(row, "TLB:") ||
        strstr(row, "PMI:") || strstr(row, "RTR:"))
        return 0;
    cell++;
    for (int column = 0; column < columns; column++) {
        uint32_t count = (uint32_t)strtoul(cell, &cell, 10);
        sum += CPU_ISSET(column, ours) ? count : 0;
    }
    return sum;
}

static bool read_total(const struct cpus *cpus, uint32_t *total)
{
    FILE *table = fopen("/proc/interrupts", "r");
    if (!table)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    cpu_set_t ours;
    int columns = getline(&line, &capacity, table) > 0 ? mark_columns(line, cpus, &ours) : 0;
    for (*total = 0; columns > 0 && getline(&line, &capacity, table) > 0;)
        *total += sum_of_row(line, columns, &ours);
    free(line);
    fclose(table);
    return columns > 0 && CPU_COUNT(&ours) == cpus->count;
}

void interrupts_begin(struct interrupts *interrupts, const struct cpus *cpus)
{
    interrupts->known = read_total(cpus, &interrupts->before);
}

void interrupts_end(struct interrupts *interrupts, const struct cpus *cpus)
{
    uint32_t after = 0;
    interrupts->known &= read_total(cpus, &after);
    interrupts->taken = after - interrupts->before;
}
