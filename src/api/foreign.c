/* Ordering tasks against a stream of the user's. Each way is a native task that passes a marker. */
#include "api/access.h"
#include "api/kernels.h"
#include "api/submit.h"
#include "api/wait.h"

/* The user data of a kernel that is used once. */
struct crossing {
    struct context *context;
    void *stream, *marker;
};

static void destroy_crossing(void *user_data)
{
    struct crossing *crossing = user_data;
    if (crossing->marker && !context_enter(crossing->context)) {
        crossing->context->backend->destroy_marker(crossing->marker);
        context_leave(crossing->context);
    }
    free(crossing);
}

static int wait_for_their_marker(const dagr_chunk *chunk)
{
    const struct crossing *crossing = chunk->user_data;
    return native_result(chunk, native_backend(chunk)->wait(chunk->stream, crossing->marker));
}

static int have_them_wait(const dagr_chunk *chunk)
{
    struct crossing *crossing = chunk->user_data;
    const struct backend *backend = native_backend(chunk);
    dagr_status status = backend->mark(chunk->stream, false, &crossing->marker);
    return native_result(chunk,
                         status ? status : backend->wait(crossing->stream, crossing->marker));
}

static dagr_status check_crossing(const char *call, const dagr_queue *queue, const void *stream,
                                  const dagr_task *desc)
{
    TRY(process_check_owner(queue->generation));
    if (!queue->device)
        return FAIL(DAGR_ERROR_INVALID, "%s: queue '%s' is on the cpu, which has no streams", call,
                    queue->name);
    if (!stream &&
        queue->entry->info.backend != DAGR_BACKEND_CUDA) /* where it is the default one */
        return FAIL(DAGR_ERROR_INVALID, "%s: stream is NULL", call);
    for (size_t i = 0; desc->args && i < MIN(desc->arg_count, DAGR_MAX_ARGS); i++) {
        struct access access;
        struct box storage;
        TRY(access_parse_for(call, &desc->args[i], &access, &storage));
        if (access.mode & ACCESS_DATA && access.array->home != queue->device)
            return FAIL(DAGR_ERROR_INVALID, "%s: buffer '%s' does not wrap .device_memory on %s",
                        call, access.array->name, queue->entry->info.id);
    }
    return DAGR_OK;
}

/* Gives the task its kernel, to be released by the caller. */
static dagr_status prepare_crossing(const char *call, dagr_queue *queue, void *stream,
                                    dagr_function *function, dagr_task *desc)
{
    TRY(check_crossing(call, queue, stream, desc));
    struct crossing *crossing = malloc(sizeof *crossing);
    if (!crossing)
        return OUT_OF_MEMORY();
    *crossing = (struct crossing){.context = &queue->device->context, .stream = stream};
    dagr_kernel_desc kernel = {.name = call,
                               .cuda_native = function,
                               .opencl_native = function,
                               .user_data = crossing,
                               .destroy_user_data = destroy_crossing};
    dagr_status status = kernel_create(queue->runtime, &kernel, &desc->kernel);
    if (status)
        free(crossing);
    return status;
}

static dagr_status mark_their_stream(struct crossing *crossing)
{
    TRY(context_enter(crossing->context));
    dagr_status status =
        crossing->context->backend->mark(crossing->stream, false, &crossing->marker);
    context_leave(crossing->context);
    return status;
}

dagr_status dagr_barrier_after_stream(dagr_queue *queue, void *stream, const dagr_arg *args,
                                      size_t arg_count)
{
    REQUIRE(queue);
    dagr_task desc = {.args = args, .arg_count = arg_count};
    TRY(prepare_crossing(__func__, queue, stream, wait_for_their_marker, &desc));
    /* Their work has its inputs already: fetching them now would undo it. */
    struct request request = {.desc = &desc,
                              .options = REQUEST_LEADS | REQUEST_AT_HOME | REQUEST_NO_FETCH};
    dagr_status status = mark_their_stream(desc.kernel->core.user_data);
    status = status ? status : submit_to(queue, queue->device, &request, NULL);
    kernel_release(&desc.kernel->core);
    return status;
}

dagr_status dagr_barrier_before_stream(dagr_queue *queue, void *stream, const dagr_arg *args,
                                       size_t arg_count)
{
    REQUIRE(queue);
    TRY(wait_is_allowed(queue->generation));
    dagr_task desc = {.args = args, .arg_count = arg_count};
    TRY(prepare_crossing(__func__, queue, stream, have_them_wait, &desc));
    struct request request = {.desc = &desc,
                              .task_flags = TASK_ANNOUNCES_ISSUE,
                              .options = REQUEST_FOLLOWS_ALL | REQUEST_AT_HOME | REQUEST_AWAITED};
    dagr_event *event;
    dagr_status status = submit_to(queue, queue->device, &request, &event);
    kernel_release(&desc.kernel->core);
    TRY(status);

    wait_for_own_task(queue->runtime, request.task, STATE_ISSUED, false);
    struct failure *failure = event->failure;
    status = failure ? failure_report(failure->origin) : DAGR_OK;
    dagr_event_release(event);
    return status;
}
