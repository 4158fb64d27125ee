/* A mapping is a task that is granted when its turn comes, and finishes when it is unmapped. */
#include "api/access.h"
#include "api/enqueue.h"
#include "api/wait.h"
#include "graph/invalid.h"
#include "graph/observe.h"

enum { MAPPING_RUNTIME, MAPPING_HOLD }; /* in dagr_mapping's `internal` */

static void grant_mapping(struct executor *executor, struct task *task)
{
    (void)executor;
    task_grant(task);
}

static struct executor granter = {grant_mapping};

static dagr_status acquire(struct array *array, const struct access *access, struct hold *hold)
{
    dagr_runtime *runtime = array->runtime;
    struct request request = {.desc = &no_arguments,
                              .executor = &granter,
                              .access = access->array ? access : NULL,
                              .options = REQUEST_AWAITED};
    TRY(enqueue(runtime->own_queue, &request, NULL));
    wait_for_own_task(runtime, request.task, STATE_ISSUED, true);
    *hold = (struct hold){.task = request.task.task, .buffer_name = array->name};
    if (task_is_observed(hold->task)) {
        hold->granted_at = clock_now();
        observation_of(hold->task)->place = RAN_NOWHERE;
    }
    holds_add(&runtime->holds, hold);
    if (!(access->mode & ACCESS_DATA))
        return DAGR_OK;

    struct region region = {.contents = &array->contents, .box = *access_box(access)};
    dagr_status status = DAGR_OK;
    if (access->mode & ACCESS_READ)
        status = region_check(&runtime->graph, &region);
    else
        region_set_failure(&runtime->graph, &region, NULL);
    if (status)
        holds_end(&runtime->holds, hold, &runtime->graph);
    return status;
}

static dagr_shape shape_mapped(const dagr_arg *arg)
{
    const dagr_buffer *buffer = arg->object;
    dagr_shape shape = arg->box ? arg->box->shape : buffer->array->shape;
    for (size_t d = 0; d < shape.rank && !arg->box && (buffer->is_part || buffer->is_empty_part);
         d++)
        shape.extent[d] = box_extent(&buffer->box, d);
    return shape;
}

dagr_status dagr_map(dagr_arg access, dagr_mapping *mapping)
{
    REQUIRE(mapping);
    struct access parsed;
    struct box storage;
    TRY(access_parse_for(__func__, &access, &parsed, &storage));
    struct array *array = ((const dagr_buffer *)access.object)->array;
    TRY(wait_is_allowed(array->whole.generation));
    struct hold *hold = malloc(sizeof *hold);
    dagr_status status = hold ? acquire(array, &parsed, hold) : OUT_OF_MEMORY();
    if (status) {
        free(hold);
        return status;
    }
    *mapping =
        (dagr_mapping){.data = parsed.array ? access_host_pointer(&parsed) : NULL,
                       .shape = shape_mapped(&access),
                       .id = task_ref(hold->task).id,
                       .internal = {[MAPPING_RUNTIME] = array->runtime, [MAPPING_HOLD] = hold}};
    memcpy(mapping->pitch, array->contents.pitch, sizeof array->contents.pitch);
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
