#include "device/program.h"

#include "base/error.h"

static struct program *program_from_code(struct context *context, const struct device_code *code)
{
    size_t parameter_bytes = code->parameter_count * sizeof *code->parameters;
    struct program *program = malloc(sizeof *program + parameter_bytes);
    if (!program)
        return NULL;
    *program = (struct program){.context = context,
                                .module = code->module,
                                .function = code->function,
                                .max_group_items = code->max_group_items,
                                .parameter_count = code->parameter_count};
    memcpy(program->required_group, code->required_group, sizeof code->required_group);
    memcpy(program->parameters, code->parameters, parameter_bytes);
    return program;
}

dagr_status program_build(struct context *context, const dagr_kernel_desc *desc,
                          struct program **program)
{
    TRY(context_enter(context));
    struct device_code code = {0};
    dagr_status status = context->backend->build(context->entry, context->handle, desc, &code);
    if (!status) {
        *program = program_from_code(context, &code);
        status = *program ? DAGR_OK : OUT_OF_MEMORY();
    }
    if (status) {
        error_format("kernel '%s' did not build for %s: %s", desc->name, context->entry->id,
                     dagr_last_error());
        context->backend->unload(code.module, code.function);
    }
    context_leave(context);
    return status;
}

void program_destroy(struct program *program)
{
    if (!context_enter(program->context)) {
        program->context->backend->unload(program->module, program->function);
        context_leave(program->context);
    }
    free(program);
}

/* ---- Groups ---- */

static size_t group_items(const struct grid *grid)
{
    return grid->group[0] * grid->group[1] * grid->group[2];
}

/* A group that divides the range, so that kernels need no bounds check. */
static void pick_group(const struct program *program, struct grid *grid)
{
    const struct device_entry *entry = program->context->entry;

    /* First the least that keeps the number of groups legal. */
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        size_t size = (grid->extent[d] - 1) / entry->max_grid[d] + 1;
        while (size <= entry->max_group[d] && grid->extent[d] % size)
            size++;
        grid->group[d] = size <= entry->max_group[d] ? size : 1;
    }
    size_t budget = MIN(program->max_group_items, PREFERRED_GROUP_ITEMS);
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        size_t others = group_items(grid) / grid->group[d];
        size_t size = MIN(MIN(budget / others, entry->max_group[d]), grid->extent[d]);
        while (size > grid->group[d] && grid->extent[d] % size)
            size--;
        grid->group[d] = MAX(size, grid->group[d]);
    }
}

static dagr_status check_group(const struct program *program, const char *name,
                               const struct grid *grid)
{
    const struct device_entry *entry = program->context->entry;
    const size_t *required = program->required_group;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        if (required[0] && (grid->group[d] != required[d] || grid->extent[d] % required[d]))
            return FAIL(DAGR_ERROR_INVALID,
                        "kernel '%s' requires whole groups of %zu x %zu x %zu work-items", name,
                        required[0], required[1], required[2]);
        if (grid->group[d] > entry->max_group[d])
            return FAIL(DAGR_ERROR_LIMIT,
                        "kernel '%s': dimension %zu of the group is %zu, and %s allows %zu", name,
                        d, grid->group[d], entry->id, entry->max_group[d]);
        if (grid->extent[d] / grid->group[d] > entry->max_grid[d])
            return FAIL(
                DAGR_ERROR_LIMIT,
                "kernel '%s': dimension %zu of the range makes %zu groups, and %s allows %zu", name,
                d, grid->extent[d] / grid->group[d], entry->id, entry->max_grid[d]);
    }
    if (group_items(grid) > program->max_group_items)
        return FAIL(DAGR_ERROR_LIMIT,
                    "kernel '%s': the group has %zu work-items, and %s allows %zu", name,
                    group_items(grid), entry->id, program->max_group_items);
    return DAGR_OK;
}

dagr_status program_fit_grid(const struct program *program, const char *name, struct grid *grid)
{
    if (!grid->group[0])
        memcpy(grid->group, program->required_group, sizeof grid->group);
    if (!grid->group[0] && !program->context->backend->picks_groups)
        pick_group(program, grid);
    return grid->group[0] ? check_group(program, name, grid) : DAGR_OK;
}

/* ---- Arguments ---- */

static dagr_status check_parameter(const struct device_entry *entry, const struct task *task,
                                   size_t index, const struct parameter *parameter)
{
    const struct binding *binding = &task_bindings(task)[index];
    bool is_memory = binding->kind == BINDING_BUFFER || binding->kind == BINDING_POINTER;
    const char *name = task_name(task);
    const char *given = !is_memory ? "a value" : binding->region ? "a buffer" : "a pointer";
    if (binding->kind == BINDING_POINTER && !entry->has_pointers)
        return FAIL(DAGR_ERROR_UNSUPPORTED,
                    "kernel '%s': argument %zu is a pointer, and %s has none", name, index,
                    entry->id);
    static const char *const wanted[] = {[PARAMETER_BUFFER] = "a buffer",
                                         [PARAMETER_VALUE] = "a value",
                                         [PARAMETER_LOCAL] = "local memory"};
    if (parameter->kind != PARAMETER_UNKNOWN &&
        parameter->kind != (is_memory ? PARAMETER_BUFFER : PARAMETER_VALUE))
        return FAIL(DAGR_ERROR_INVALID, "kernel '%s': argument %zu is %s, but the code takes %s",
                    name, index, given, wanted[parameter->kind]);
    if (parameter->size && parameter->size != binding->size)
        return FAIL(DAGR_ERROR_INVALID,
                    "kernel '%s': argument %zu is %s passed as %u bytes, but the code takes %zu",
                    name, index, given, binding->size, parameter->size);
    return DAGR_OK;
}

dagr_status program_check_args(const struct program *program, const struct task *task)
{
    size_t count = 0;
    for (size_t i = 0; i < task->arg_count; i++)
        count += task_bindings(task)[i].size != 0;
    if (count != program->parameter_count)
        return FAIL(DAGR_ERROR_INVALID, "kernel '%s' takes %zu arguments on %s, but was given %zu",
                    task_name(task), program->parameter_count, program->context->entry->id, count);
    const struct parameter *parameter = program->parameters;
    for (size_t i = 0; i < task->arg_count; i++)
        if (task_bindings(task)[i].size)
            TRY(check_parameter(program->context->entry, task, i, parameter++));
    return DAGR_OK;
}

/* ---- Launching ---- */

static uint64_t hash_shape(const struct grid *grid)
{
    uint64_t hash = 1;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        hash =
            ((hash ^ grid->extent[d]) * 0x9e3779b97f4a7c15 ^ grid->group[d]) * 0x9e3779b97f4a7c15;
    return hash;
}

bool program_is_new_shape(struct program *program, const struct grid *grid)
{
    uint64_t hash = hash_shape(grid);
    uint64_t *seen = &program->shapes_run[(hash >> 32) % COUNT_OF(program->shapes_run)];
    bool is_new = *seen != hash;
    *seen = hash;
    return is_new;
}

dagr_status program_launch(const struct program *program, void *stream, const struct task *task)
{
    struct launch_args args;
    args.count = 0;
    for (size_t i = 0; i < task->arg_count; i++) {
        const struct binding *binding = &task_bindings(task)[i];
        if (binding->size) {
            args.values[args.count] =
                binding->kind == BINDING_BUFFER ? &task->args[i] : task->args[i];
            args.sizes[args.count++] = binding->kind == BINDING_POINTER ? 0 : binding->size;
        }
    }
    return program->context->backend->launch(stream, program->function, task->grid, &args);
}
