/* Usage: THREADS CPU... Prints the CPU of each thread, then the spare one. Topology files are read from `.`. */
#include <stdio.h>
#include <stdlib.h>

#define fopen(path, mode) fopen(path + 1, mode)
#include "harness/pinning.c"

int main(int count, char **words)
{
    struct cpus cpus = {.chosen = {atoi(words[count - 1])}, .count = 1};
    for (int i = 2; i < count; i++)
        CPU_SET(atoi(words[i]), &cpus.allowed);
    pinning_choose(&cpus, atoi(words[1]));
    for (int i = 0; i < cpus.count; i++)
        printf("%d ", cpus.chosen[i]);
    printf("%d\n", pinning_spare(&cpus));
}
