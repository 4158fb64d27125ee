#include "player.h"

#include "check.h"

/* A task's arguments: a pointer to its description, then one buffer for each access. */
enum { ARG_TASK, ARG_CELLS };

static int run_task(const dagr_chunk *chunk)
{
    const struct workload *workload = chunk->user_data;
    const struct task *task = *(const struct task *const *)chunk->arg[ARG_TASK];
    uint64_t in[MAX_ACCESSES] = {0};
    for (uint32_t k = 0; k < task->count; k++)
        in[k] = *(const uint64_t *)chunk->arg[ARG_CELLS + k];
    *(uint64_t *)chunk->arg[ARG_CELLS] = task_value(task, in, workload->iters);
    return 0;
}

struct player player_create(struct workload *workload, int threads)
{
    struct player player = {.workload = workload};
    player.buffers = allocated(calloc(workload->ncells, sizeof *player.buffers));
    check(dagr_runtime_create(&(dagr_runtime_desc){.threads = threads}, &player.runtime));
    check(dagr_queue_create(player.runtime, &(dagr_queue_desc){.device = "cpu"}, &player.queue));
    const dagr_kernel_desc kernel = {.name = "task", .cpu = run_task, .user_data = workload};
    check(dagr_kernel_create(player.runtime, &kernel, &player.kernel));
    return player;
}

void player_destroy(struct player *player)
{
    check(dagr_runtime_destroy(player->runtime));
    free(player->buffers);
}

void player_wrap_cells(const struct player *player)
{
    for (uint32_t c = 0; c < player->workload->ncells; c++) {
        uint64_t *value = &player->workload->cells[c].value;
        const dagr_buffer_desc cell = {
            .host = value, .element_size = sizeof *value, .shape = DAGR_SHAPE(1)};
        check(dagr_buffer_create(player->runtime, &cell, &player->buffers[c]));
    }
}

void player_unwrap_cells(const struct player *player)
{
    for (uint32_t c = 0; c < player->workload->ncells; c++)
        check(dagr_buffer_destroy(player->buffers[c]));
}

static void submit(const struct player *player, const struct task *task)
{
    static const dagr_arg_kind kinds[] = {
        [MODE_R] = DAGR_ARG_READ, [MODE_W] = DAGR_ARG_OVERWRITE, [MODE_RW] = DAGR_ARG_UPDATE};

    dagr_arg args[ARG_CELLS + MAX_ACCESSES];
    args[ARG_TASK] = dagr_value(&task, sizeof task);
    for (uint32_t k = 0; k < task->count; k++) {
        const struct cell_access access = task->access[k];
        args[ARG_CELLS + k] =
            (dagr_arg){.kind = kinds[access.mode], .object = player->buffers[access.cell]};
    }
    const dagr_task submission = {
        .kernel = player->kernel, .args = args, .arg_count = ARG_CELLS + task->count};
    check(dagr_submit(player->queue, &submission, NULL));
}

void player_submit(const struct player *player)
{
    const struct workload workload = *player->workload;
    for (uint32_t i = 0; i < workload.ntasks; i++) {
        submit(player, &workload.tasks[i]);
        if (workload.wait_each)
            check(dagr_queue_wait(player->queue));
    }
}
