/* A process laid out as slices that nest properly, which is what every viewer needs. */
#ifndef DAGR_TOOL_TIMELINE_H
#define DAGR_TOOL_TIMELINE_H

#include "read/recording.h"

#define NO_SPAN UINT32_MAX

struct slice {
    uint64_t start, end;
    uint32_t task; /* that it is, or is a share of; or NO_TASK */
    uint32_t span; /* or NO_SPAN */
    uint32_t depth;
    bool has_arrows; /* it stands for its task in dependencies */
};

/* A track has one of these, and more only where its slices overlap without nesting. */
struct lane {
    const struct track *track;
    bool is_first;
    GArray *slices; /* by start, and outer before inner */
};

/* Returns the lanes: threads, then streams, then queues. A task's slice starts later than those of
 * the tasks that it follows, if only by a nanosecond, so that viewers draw arrows the right way. */
GPtrArray *timeline_lay_out(const struct process *process);

const char *slice_title(const struct process *process, const struct slice *slice);
const char *slice_kind_word(const struct process *process, const struct slice *slice);

#endif
