#include "report/path.h"

#include "read/sort.h"
#include "report/replay.h"

static struct tally *reason_for(struct path *path, const struct process *process,
                                const struct task *task, uint32_t via)
{
    FOR_EACH_EDGE (edge, process, task) {
        uint32_t name =
            edge->cause == CAUSE_QUEUE ? TYPE(process, task->type)->queue : edge->buffer;
        if (edge->from == via)
            return name ? &path->names[name] : &path->causes[edge->cause];
    }
    return &path->causes[CAUSE_WAIT];
}

static void count_in(struct tally *tally, uint64_t ns)
{
    tally->count++;
    tally->ns += ns;
}

static void trace_back(const struct replay *replay, struct path *path)
{
    const struct process *process = replay->process;
    uint64_t reached = replay->latest_work.time, in_tasks = 0;
    for (uint32_t index = replay->latest_work.via; index != NO_TASK; index = replay->vias[index]) {
        struct task *task = TASK(process, index);
        if (task->is_critical || replay->ends[index] <= process->begin)
            break;
        /* A task that submitted the next one counts only up to then. */
        uint64_t start = replay_start_of(replay, index);
        uint64_t ns = time_between(start, MIN(replay->ends[index], reached));
        reached = MIN(start, reached);
        task->is_critical = true;
        count_in(&path->types[task->type], ns);
        in_tasks += ns;
        if (replay->vias[index] != NO_TASK && runs_code(TYPE(process, task->type)))
            count_in(reason_for(path, process, task, replay->vias[index]), ns);
    }
    path->program_ns = time_between(in_tasks, path->length_ns);
}

static void find_commuting(const struct process *process, struct path *path)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < process->turns->len; i++)
        g_array_append_val(order, i);
    sort_indices(order, process->turns, offsetof(struct turn, submit));

    /* By task: its turn, plus one. A task that commutes on several buffers counts for the first. */
    g_autofree uint32_t *turn_of = g_new0(uint32_t, process->tasks->len);
    g_autofree struct tally *so_far = g_new0(struct tally, order->len);
    for (size_t i = 0; i < order->len; i++) {
        uint32_t index = INDEX_AT(order, i);
        const struct turn *turn = &g_array_index(process->turns, struct turn, index);
        uint32_t earlier = turn_of[turn->other];
        if (earlier &&
            g_array_index(process->turns, struct turn, earlier - 1).buffer == turn->buffer)
            so_far[index] = so_far[earlier - 1];
        else
            so_far[index] = (struct tally){1, duration_of(TASK(process, turn->other))};
        count_in(&so_far[index], duration_of(TASK(process, turn->task)));
        turn_of[turn->task] = turn_of[turn->task] ? turn_of[turn->task] : index + 1;
        if (so_far[index].ns > path->commuting.ns) {
            path->commuting = so_far[index];
            path->commuted_buffer = turn->buffer;
        }
    }
}

struct path *path_find(struct process *process)
{
    struct path *path = g_new(struct path, 1);
    *path = (struct path){.types = g_new0(struct tally, process->types->len),
                          .names = g_new0(struct tally, process->names->len)};
    if (!process->order->len) {
        path->submitting_ns = g_new0(uint64_t, process->types->len);
        return path;
    }
    struct replay replay;
    replay_begin(&replay, process);
    path->least_ns = path->length_ns = replay_run(&replay);
    trace_back(&replay, path);
    replay.spreads_tasks = replay_can_spread(&replay);
    if (replay.spreads_tasks)
        path->least_ns = replay_run(&replay);
    path->submitting_ns = g_steal_pointer(&replay.submitting_ns);
    replay_end(&replay);
    find_commuting(process, path);
    return path;
}

void path_free(struct path *path)
{
    g_free(path->types);
    g_free(path->names);
    g_free(path->submitting_ns);
    g_free(path);
}
