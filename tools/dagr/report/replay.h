/* The run, replayed on an ideal machine: one with a core for every task, and no overhead.
 *
 * A task takes as long as it really did, and starts once it has been submitted and what it follows
 * has ended. A submitting thread takes as long as it really did in its own code, and waits only as
 * long as the replay needs. Until the first work is submitted, the replay is the run itself. */
#ifndef DAGR_TOOL_REPLAY_H
#define DAGR_TOOL_REPLAY_H

#include "read/recording.h"

/* A time in the replay, and the task whose end led up to it. */
struct moment {
    uint64_t time;
    uint32_t via;
};

struct replay {
    const struct process *process;

    /* The result. */
    uint64_t *ends; /* by task; 0 until it is replayed */
    uint32_t *vias; /* by task: what led up to its start */
    struct moment latest_work;
    uint64_t *submitting_ns; /* by type: what submitting its tasks is thought to have cost */

    /* The work in progress. */
    bool spreads_tasks;
    uint64_t *spread_durations;    /* by task, plus one; 0 if unknown */
    GArray *waits;                 /* spans, by their ends */
    struct pace *threads, *nested; /* by track: outside tasks, and inside one */
    struct pace *last_active;
    struct moment *queues; /* by name: the latest end there so far */
    struct moment latest;
};

/* The process must have a task. */
void replay_begin(struct replay *replay, const struct process *process);
void replay_end(struct replay *replay);

/* Returns the length. It can then be run again with `spreads_tasks`, in which a range has a core
 * for each item, and a host task waits only as long as the replay needs. */
uint64_t replay_run(struct replay *replay);

/* Whether that would make any difference. */
bool replay_can_spread(const struct replay *replay);

uint64_t replay_start_of(const struct replay *replay, uint32_t task);

#endif
