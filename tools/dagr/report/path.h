/* The critical path.
 *
 * The run is replayed on an ideal machine, with a core for every task and no overhead. A task takes
 * as long as it really did, and starts once it has been submitted and what it follows has ended. A
 * submitting thread takes as long as it really did in its own code, and waits only as long as the
 * replay needs. The path is what makes the replay last as long as it does. */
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
    uint64_t least_ns;   /* its length if every range were also spread over a core for each item */
    uint64_t program_ns; /* of the length, in submitting threads' own code and in mappings */
    struct tally *types; /* the tasks on it, by type */

    /* The tasks that run code, by why each follows the one before: its buffer, or else its cause.
     */
    struct tally *buffers;
    struct tally causes[CAUSE_WAIT + 1];

    uint64_t *submitting_ns; /* by type, for all tasks: the short gaps before their submits */
};

/* Also sets `is_critical` in its tasks. */
struct path *path_find(struct process *process);
void path_free(struct path *path);

#endif
