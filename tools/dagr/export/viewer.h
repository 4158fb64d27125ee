/* What the formats of trace viewers have in common: each slice has arguments and arrows. */
#ifndef DAGR_TOOL_VIEWER_H
#define DAGR_TOOL_VIEWER_H

#include "read/timeline.h"

enum { MOST_ARGUMENTS = 8 };

struct argument {
    const char *name;
    const char *text; /* or NULL for a number */
    uint64_t number;
};

struct annotated_slice {
    const struct slice *slice;
    const char *title, *category;
    struct argument arguments[MOST_ARGUMENTS];
    size_t argument_count;
    GArray *arrows_in, *arrows_out; /* uint64_t: one id for each pair of tasks */
};

struct viewer {
    void (*begin_process)(void *state, const struct process *process);
    void (*begin_lane)(void *state, const struct process *process, const struct lane *lane);
    void (*add_slice)(void *state, const struct process *process,
                      const struct annotated_slice *slice);
    void (*end_lane)(void *state); /* or NULL */
};

void show_to_viewer(const struct recording *recording, const struct viewer *viewer, void *state);

#endif
