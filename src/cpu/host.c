#include "cpu/host.h"

#include "base/thread.h"
#include "graph/reduce.h"

static void run_host_task(struct lane *lane, struct task *task)
{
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

void host_lane_init(struct host_lane *host, struct graph *graph, struct holds *holds)
{
    lane_init(&host->lane, graph, "dagr-host", run_host_task, MAX_HOST_THREADS);
    host->holds = holds;
}
