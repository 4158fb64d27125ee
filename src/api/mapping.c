/* A mapping is a task that is granted when its turn comes, and finishes when it is unmapped. */
#include "api/arguments.h"
#include "api/enqueue.h"
#include "api/wait.h"
#include "graph/validity.h"

enum { MAPPING_RUNTIME, MAPPING_HOLD }; /* in dagr_mapping's `internal` */

static void grant_mapping(struct executor *executor, struct task *task)
{
    (void)executor;
    task_grant(task);
}

static struct executor granter = {grant_mapping};

static dagr_status acquire(struct access access, struct hold *hold)
{
    dagr_runtime *runtime = access.buffer->runtime;
    struct request request = {
        .desc = &no_arguments, .executor = &granter, .access = &access, .options = REQUEST_AWAITED};
    TRY(enqueue(runtime->own_queue, &request, NULL));
    struct goal granted = {.task = request.task, .stage = STATE_ISSUED, .deadline = NEVER};
    pool_wait(&runtime->pool, &granted, true);
    *hold = (struct hold){.task = request.task.task, .buffer_name = access.buffer->name};
    holds_add(&runtime->holds, hold);

    struct contents *contents = &access.buffer->contents;
    dagr_status status = DAGR_OK;
    if (access.mode & ACCESS_READ)
        status = contents_check(&runtime->graph, contents);
    else if (access.mode & ACCESS_WRITE)
        contents_set_failure(&runtime->graph, contents, NULL);
    if (status)
        holds_end(&runtime->holds, hold, &runtime->graph);
    return status;
}

dagr_status dagr_map(dagr_arg access, dagr_mapping *mapping)
{
    REQUIRE(mapping);
    struct access checked;
    dagr_status status = argument_access(&access, &checked);
    if (status)
        return FAIL(status, "the argument of dagr_map %s", dagr_last_error());
    dagr_buffer *buffer = checked.buffer;
    TRY(wait_is_allowed(buffer->generation));
    struct hold *hold = malloc(sizeof *hold);
    status = hold ? acquire(checked, hold) : OUT_OF_MEMORY();
    if (status) {
        free(hold);
        return status;
    }
    *mapping =
        (dagr_mapping){.data = buffer->host,
                       .shape = buffer->shape,
                       .id = task_ref(hold->task).id,
                       .internal = {[MAPPING_RUNTIME] = buffer->runtime, [MAPPING_HOLD] = hold}};
    memcpy(mapping->pitch, buffer->contents.pitch, sizeof buffer->contents.pitch);
    return DAGR_OK;
}

static dagr_status check_mapping(const dagr_mapping *mapping)
{
    const dagr_runtime *runtime = mapping->internal[MAPPING_RUNTIME];
    if (!runtime)
        return FAIL(DAGR_ERROR_INVALID, "the mapping is not mapped");
    return process_check_owner(runtime->generation);
}

dagr_status dagr_unmap(dagr_mapping *mapping)
{
    REQUIRE(mapping);
    TRY(check_mapping(mapping));
    dagr_runtime *runtime = mapping->internal[MAPPING_RUNTIME];
    struct hold *hold = mapping->internal[MAPPING_HOLD];
    *mapping = (dagr_mapping){0};
    holds_end(&runtime->holds, hold, &runtime->graph);
    free(hold);
    return DAGR_OK;
}

dagr_status dagr_mapping_detach(dagr_mapping *mapping)
{
    REQUIRE(mapping);
    TRY(check_mapping(mapping));
    dagr_runtime *runtime = mapping->internal[MAPPING_RUNTIME];
    holds_detach(&runtime->holds, mapping->internal[MAPPING_HOLD]);
    return DAGR_OK;
}
