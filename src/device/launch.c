#include "device/launch.h"

OUT_OF_LINE dagr_status launch_attach(struct task *task, struct executor *streams,
                                      const struct launch *code)
{
    if (code && code->program)
        TRY(program_check_args(code->program, task));
    struct launch *launch;
    size_t count = code ? task->arg_count : 0;
    size_t lists = count * (sizeof *launch->placements + sizeof *launch->pitches);
    launch = task_store(task, sizeof *launch + lists, alignof(struct launch));
    if (!launch)
        return OUT_OF_MEMORY();
    *launch = (struct launch){.fence.unfinished = 1,
                              .program = code ? code->program : NULL,
                              .native = code ? code->native : NULL,
                              .placements = memset(launch + 1, 0, lists)};
    launch->pitches = (void *)(launch->placements + count);
    task->fence = &launch->fence;
    task->flags |= TASK_INHERITS_TIME; /* even if untimed, to pass on to a successor that is */
    task->executor = streams;
    return DAGR_OK;
}

static struct block *shared_block(const struct task *task, size_t arg)
{
    return task_bindings(task)[arg].mode & ACCESS_SHARED ? launch_of(task)->placements[arg].block
                                                         : NULL;
}

void launch_await_turn(struct task *task)
{
    for (size_t i = 0; i < task->arg_count; i++) {
        const struct block *block = shared_block(task, i);
        if (block)
            atomic_raise(&task->fence->position[block->turn_stream], block->turn_position);
    }
}

void launch_take_turn(struct task *task, size_t stream, uint64_t position)
{
    for (size_t i = 0; i < task->arg_count; i++) {
        struct block *block = shared_block(task, i);
        if (block) {
            block->turn_stream = stream;
            block->turn_position = position;
        }
    }
}

bool launch_resolve(struct task *task)
{
    const struct launch *launch = launch_of(task);
    for (size_t i = 0; i < task->arg_count; i++) {
        const struct placement *placement = &launch->placements[i];
        if (!placement->block)
            continue;
        if (!placement->block->memory)
            return false;
        /* Where memory is a handle, the offset is 0. */
        task->args[i] = (char *)placement->block->memory + placement->offset;
    }
    return true;
}
