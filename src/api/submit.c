/* The public call that submits kernels. */
#include "api/enqueue.h"
#include "api/kernels.h"
#include "api/shape.h"
#include "base/sized.h"

static bool has_shape(const dagr_task *desc)
{
    return desc->range.rank | desc->range.extent[0] | desc->group.rank | desc->group.extent[0];
}

/* An empty range leaves a task that only orders. */
static void hollow_out(struct request *request)
{
    request->executor = NULL;
    request->options = REQUEST_ORDERS_ONLY;
}

OUT_OF_LINE static dagr_status submit_to_device(dagr_queue *queue, struct request *request,
                                                dagr_event **event)
{
    dagr_kernel *kernel = request->desc->kernel;
    struct launch launch;
    struct grid grid;
    TRY(shape_grid(request->desc, kernel->core.name, &grid));
    TRY(kernel_prepare_launch(kernel, queue->device, &launch));
    if (!grid.items) {
        hollow_out(request);
        return enqueue(queue, request, event);
    }
    if (launch.program)
        TRY(program_fit_grid(launch.program, kernel->core.name, &grid));
    request->executor = &queue->device->issuer.executor;
    request->place = queue->device;
    request->grid = &grid;
    request->launch = &launch;
    request->task_flags = TASK_DROPS_KERNEL;
    return enqueue(queue, request, event);
}

static dagr_status submit(dagr_queue *queue, const dagr_task *desc, dagr_event **event)
{
    dagr_runtime *runtime = queue->runtime;
    dagr_kernel *kernel = desc->kernel;
    if (UNLIKELY(!kernel))
        return FAIL(DAGR_ERROR_INVALID, "a task for queue '%s' has no kernel", queue->name);
    TRY(queue_check_owns(queue, kernel->runtime, "kernel", kernel->core.name));

    struct request request = {.desc = desc, .kernel = &kernel->core};
    if (kernel->desc.destroy_user_data)
        request.task_flags = TASK_DROPS_KERNEL;
    bool blocks = kernel->desc.host;
    if (queue->device && !blocks)
        return submit_to_device(queue, &request, event);
    if (UNLIKELY(!kernel->core.on_host))
        return kernel_refuse_cpu(kernel);

    struct grid grid;
    size_t items = 1;
    if (has_shape(desc)) {
        TRY(shape_grid(desc, kernel->core.name, &grid));
        request.grid = &grid;
        items = grid.items;
    }
    request.executor = blocks ? &runtime->host.lane.executor : &runtime->pool.executor;
    if (UNLIKELY(!items))
        hollow_out(&request);
    else if (pool_prefers_in_place(&runtime->pool, &kernel->core, items))
        request.options = REQUEST_MAY_RUN_HERE;
    return enqueue(queue, &request, event);
}

FLATTEN dagr_status dagr_submit_sized(dagr_queue *queue, const dagr_task *task, size_t task_size,
                                      dagr_event **event)
{
    REQUIRE(queue);
    REQUIRE(task);
    TRY(process_check_owner(queue->generation));
    dagr_task resized;
    if (UNLIKELY(task_size != sizeof *task)) {
        TRY(sized_read(&resized, sizeof resized, task, task_size));
        task = &resized;
    }
    return submit(queue, task, event);
}
