#include "api/submit.h"

#include "api/kernels.h"
#include "api/shape.h"
#include "api/shortcut.h"
#include "api/spread.h"
#include "base/sized.h"

static bool has_shape(const dagr_task *desc)
{
    return desc->range.rank | desc->range.extent[0] | desc->group.rank | desc->group.extent[0];
}

/* An empty range leaves a task that only orders. */
static void hollow_out(struct request *request)
{
    request->executor = NULL;
    request->options |= REQUEST_ORDERS_ONLY;
}

OUT_OF_LINE static dagr_status submit_to_device(dagr_queue *queue, struct device *device,
                                                struct request *request, dagr_event **event)
{
    dagr_kernel *kernel = request->desc->kernel;
    struct launch launch;
    struct grid grid;
    TRY(shape_grid(request->desc, kernel->core.name, &grid));
    TRY(kernel_prepare_launch(kernel, device, &launch));
    if (!grid.items) {
        hollow_out(request);
        return enqueue(queue, request, event);
    }
    if (launch.program)
        TRY(program_fit_grid(launch.program, kernel->core.name, &grid));
    request->executor = &device->issuer.executor;
    request->place = device;
    request->grid = &grid;
    request->launch = &launch;
    request->task_flags |= TASK_DROPS_KERNEL;
    return enqueue(queue, request, event);
}

OUT_OF_LINE FLATTEN dagr_status submit_to(dagr_queue *queue, struct device *device,
                                          struct request *request, dagr_event **event)
{
    dagr_runtime *runtime = queue->runtime;
    const dagr_task *desc = request->desc;
    dagr_kernel *kernel = desc->kernel;
    request->kernel = &kernel->core;
    request->task_flags |= kernel->task_flags;
    bool blocks = kernel->desc.host;
    if (device && !blocks)
        return submit_to_device(queue, device, request, event);
    if (UNLIKELY(!kernel->core.on_host))
        return kernel_check_code(kernel, queue->entry);

    struct grid grid;
    size_t items = 1;
    if (has_shape(desc)) {
        TRY(shape_grid(desc, kernel->core.name, &grid));
        request->grid = &grid;
        items = grid.items;
    }
    request->executor = blocks ? &runtime->host.lane.executor : &runtime->pool.executor;
    if (UNLIKELY(!items))
        hollow_out(request);
    else if (pool_prefers_in_place(&runtime->pool, &kernel->core, items))
        request->options |= REQUEST_MAY_RUN_HERE;
    return enqueue(queue, request, event);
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
    dagr_kernel *kernel = task->kernel;
    if (UNLIKELY(!kernel))
        return FAIL(DAGR_ERROR_INVALID, "a task for queue '%s' has no kernel", queue->name);
    TRY(queue_check_owns(queue, kernel->runtime, "kernel", kernel->core.name));
    if (UNLIKELY(queue->spread) && !kernel->desc.host)
        return spread_submit(queue, task, event);
    if (!event && !queue->device && !has_shape(task) && shortcut_run(queue, task))
        return DAGR_OK;
    return submit_to(queue, queue->device, &(struct request){.desc = task}, event);
}
