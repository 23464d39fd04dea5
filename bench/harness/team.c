#include "harness/team.h"

#include <sched.h>

struct seat {
    struct member member;
    void (*work)(struct member *);
    pthread_t thread;
};

int team_size(struct trial *trial)
{
    int size = (int)option_number(&trial->options, "--threads");
    pinning_choose(&trial->cpus, size);
    return size;
}

static void *take_seat(void *argument)
{
    struct seat *seat = argument;
    seat->work(&seat->member);
    pinning_prove(seat->member.team->trial->cpus.chosen[seat->member.index]);
    return NULL;
}

uint64_t team_run(struct trial *trial, uint64_t batch, void (*work)(struct member *), void *shared)
{
    struct team team = {.trial = trial, .size = team_size(trial), .shared = shared};
    struct seat seats[MAX_WORKERS];
    for (int i = 0; i < team.size; i++)
        seats[i] = (struct seat){{&team, i, trial_add_series(trial, "latency", batch), 0}, .work = work};
    for (int i = 1; i < team.size; i++)
        seats[i].thread = pinning_start_thread(trial->cpus.chosen[i], take_seat, &seats[i]);
    take_seat(&seats[0]);

    uint64_t operations = seats[0].member.operations;
    for (int i = 1; i < team.size; i++) {
        pthread_join(seats[i].thread, NULL);
        operations += seats[i].member.operations;
    }
    return operations;
}

void team_await_preparations(const struct member *member)
{
    struct team *team = member->team;
    team->prepared++;
    if (member->index == 0) {
        while (team->prepared < team->size)
            sched_yield();
        trial_begin_timing(team->trial);
        team->released = 1;
    }
    while (!team->released)
        sched_yield();
}
