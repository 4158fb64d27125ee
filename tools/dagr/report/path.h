/* The critical path: what makes the replay (replay.h) last as long as it does. */
#ifndef DAGR_TOOL_PATH_H
#define DAGR_TOOL_PATH_H

#include "read/recording.h"

struct tally {
    uint64_t count, ns;
};

/* Besides `enum cause`: the program had waited for the one task before it submitted the other. */
enum { CAUSE_WAIT = CAUSES };

struct path {
    uint64_t length_ns;
    uint64_t least_ns;   /* its length with the tasks themselves spread over cores too */
    uint64_t program_ns; /* of the length, what is in no task */
    struct tally *types; /* the tasks on it, by type */

    /* Those that run code, by why each follows the one before: the name of a buffer or a queue, or
     * else a cause. */
    struct tally *names;
    struct tally causes[CAUSE_WAIT + 1];

    /* Tasks that commute have no order to make a path of, but cannot overlap: the longest such set.
     */
    struct tally commuting;
    uint32_t commuted_buffer;

    uint64_t *submitting_ns; /* see replay.h */
};

/* Also sets `is_critical` in its tasks. */
struct path *path_find(struct process *process);
void path_free(struct path *path);

#endif
