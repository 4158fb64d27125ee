/* Calling a kernel's C function, and the services that it can ask for through its chunk. */
#ifndef DAGR_GRAPH_CALL_H
#define DAGR_GRAPH_CALL_H

#include "graph/task.h"
#include "trace/tags.h"

/* One thread's scratch memory, kept from call to call. Zero is empty. */
struct scratch {
    struct scratch_block *blocks; /* the newest, which is the largest, first */
    size_t used;                  /* of the newest */
};

void scratch_reset(struct scratch *scratch);
void scratch_free(struct scratch *scratch);

struct call {
    dagr_chunk chunk;
    struct graph *graph;
    struct task *task;
    struct scratch *scratch;
    size_t (*pitches)[DAGR_MAX_RANK]; /* of each argument on a device; NULL on the host */
};

/* The chunk starts as the task's whole range. */
static inline void call_init(struct call *call, struct graph *graph, struct task *task,
                             struct scratch *scratch, int worker)
{
    call->chunk.arg = task->args;
    call->chunk.arg_count = task->arg_count;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        call->chunk.begin[d] = 0;
        call->chunk.end[d] = task->grid ? task->grid->extent[d] : 1;
    }
    call->chunk.user_data = task->kernel->user_data;
    call->chunk.stream = NULL;
    call->chunk.worker = worker;
    call->graph = graph;
    call->task = task;
    call->scratch = scratch;
    call->pitches = NULL;
}

/* Fails the task if the function does. */
static inline void call_run(struct call *call, dagr_function *function)
{
    unsigned tags_open = this_scope.depth;
    int result = function(&call->chunk);
    if (UNLIKELY(result)) {
        dagr_fail(&call->chunk, "its function returned %d", result);
        tags_end_down_to(tags_open);
    }
    if (UNLIKELY(call->scratch->used))
        scratch_reset(call->scratch);
}

#endif
