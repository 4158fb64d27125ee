#include "cpu/host.h"

#include "base/thread.h"
#include "graph/reduce.h"
#include "graph/validity.h"

static struct interval run_host_task(struct lane *lane, struct task *task)
{
    bool timed = task->flags & TASK_TIMED;
    uint64_t start = timed ? clock_now() : 0;
    if (task_admit(lane->graph, task)) {
        struct scratch scratch = {0};
        struct call call;
        call_init(&call, lane->graph, task, &scratch, -1);

        this_thread.role = ROLE_HOST;
        this_thread.host_task = task;
        this_thread.holds = CONTAINER_OF(lane, struct host_lane, lane)->holds;
        if (reduce_begin(&call)) {
            call_run(&call, task->kernel->on_host);
            reduce_end(&call);
        }
        this_thread.role = ROLE_KERNEL;
        this_thread.host_task = NULL;
        scratch_free(&scratch);
    }
    return (struct interval){start, timed ? clock_now() : 0};
}

void host_lane_init(struct host_lane *host, struct graph *graph, struct holds *holds)
{
    lane_init(&host->lane, graph, "dagr-host", run_host_task, MAX_HOST_THREADS);
    host->holds = holds;
}
