#include "cpu/execute.h"

#include "cpu/range.h"
#include "graph/claims.h"
#include "graph/observe.h"
#include "graph/reduce.h"
#include "graph/validity.h"
#include "trace/profilers.h"
#include "trace/stopwatch.h"

static uint32_t seat_random(struct seat *seat)
{
    seat->random = seat->random * 1664525 + 1013904223;
    return seat->random >> 8;
}

/* Finishes the task. Returns one successor for this seat to run, and dispatches the others. */
static struct task *finish_on_seat(struct seat *seat, struct task *task, struct interval ran)
{
    struct task_list ready = {0};
    task_finish(task, ran, &ready);
    if (!ready.first)
        return NULL;
    bool ours = ready.first->executor == &seat->pool->executor && !ready.first->priority;
    struct task *next = ours ? task_list_pop(&ready) : NULL;
    task_dispatch(seat->pool->graph, &ready);
    return next;
}

/* ---- Tasks on one thread ---- */

static inline void call_whole_task(struct seat *seat, struct task *task)
{
    struct call call;
    call_init(&call, seat->pool->graph, task, &seat->scratch, seat->index);
    if (!reduce_begin(&call))
        return;
    if (UNLIKELY(task->grid && task->grid->group[0]))
        range_run_groups(&call);
    else
        call_run(&call, task->kernel->on_host);
    reduce_end(&call);
}

static void note_cost(struct seat *seat, struct task *task, struct interval ran)
{
    cost_record(&task->kernel->cost, task_items(task), MAX(ran.end, ran.start) - ran.start);
    /* A fixed period could fall in step with the program. */
    seat->runs_until_sample = seat_random(seat) % (2 * RUNS_PER_SAMPLE);
}

/* `start` is a reading of the clock taken just now, or 0. */
OUT_OF_LINE static struct interval call_timed(struct seat *seat, struct task *task, uint64_t start)
{
    struct interval ran = {start ? start : clock_now(), 0};
    call_whole_task(seat, task);
    ran.end = clock_now();
    note_cost(seat, task, ran);
    return ran;
}

static bool is_due_for_timing(struct seat *seat, const struct task *task)
{
    return task->flags & TASK_TIMED || !seat->runs_until_sample-- ||
           cost_is_in_doubt(&task->kernel->cost);
}

/* Its submit time, which saves a reading of the clock, unless a rival had its claims. */
static uint64_t start_in_place(const struct task *task)
{
    return task->claims ? 0 : LOAD_RELAXED(&task->not_before);
}

OUT_OF_LINE FLATTEN static struct interval call_observed(struct seat *seat, struct task *task,
                                                         bool in_place)
{
    uint64_t start = in_place ? start_in_place(task) : 0;
    if (in_place)
        observation_of(task)->place = RAN_IN_SUBMIT;
    struct visit visit;
    observe_enter(task, true, &visit);
    struct interval ran;
    if (task->flags & TASK_TIMED) {
        ran = call_timed(seat, task, start);
    } else {
        ran.start = start ? start : stopwatch_now();
        call_whole_task(seat, task);
        ran.end = stopwatch_now();
        if (is_due_for_timing(seat, task) || ran.end > ran.start + LONGEST_NAP)
            note_cost(seat, task, ran);
    }
    observe_leave(&visit);
    return ran;
}

static struct interval skipped_now(const struct task *task)
{
    uint64_t now = task->flags & TASK_TIMED ? clock_now() : 0;
    return (struct interval){now, now};
}

/* Between samples the coarse clock catches a kernel that has turned long, before it holds the
 * submitter up a second time. */
static inline void call_watchfully(struct seat *seat, struct task *task)
{
    uint64_t before = clock_coarse();
    call_whole_task(seat, task);
    uint64_t took = clock_coarse() - before;
    if (UNLIKELY(took)) {
        seat->runs_until_sample = 0;
        if (took > LONGEST_TICK)
            cost_record(&task->kernel->cost, task_items(task), took);
    }
}

void execute_in_place(struct seat *seat, struct task *task)
{
    if (!claims_acquire(task))
        return;
    struct interval ran = {0};
    if (UNLIKELY(!task_admit(seat->pool->graph, task)))
        ran = skipped_now(task);
    else if (task_is_observed(task))
        ran = call_observed(seat, task, true);
    else if (is_due_for_timing(seat, task))
        ran = call_timed(seat, task, start_in_place(task));
    else
        call_watchfully(seat, task);

    struct task_list ready = {0};
    task_finish(task, ran, &ready);
    if (UNLIKELY(ready.first))
        task_dispatch(seat->pool->graph, &ready);
}

/* ---- Ranges on many threads ---- */

/* Each member brings two more, so that waking a large pool takes logarithmic time. */
static void recruit(struct pool *pool, const struct range *range)
{
    for (int i = 0; i < 2 && pool->parked > 0; i++)
        if ((long)LOAD_RELAXED(&range->joined) + pool->searching < (long)range->share_count)
            pool_wake_worker(pool);
}

static void list_range(struct pool *pool, struct range *range)
{
    spinlock_lock(&pool->ranges_lock);
    list_append(&pool->ranges, &range->link);
    pool->has_ranges = true;
    spinlock_unlock(&pool->ranges_lock);
}

static struct range *join_range(struct pool *pool)
{
    if (!LOAD_RELAXED(&pool->has_ranges))
        return NULL;
    spinlock_lock(&pool->ranges_lock);
    struct range *range = NULL;
    if (!list_is_empty(&pool->ranges)) {
        range = CONTAINER_OF(pool->ranges.next, struct range, link);
        range->members++;
        range->joined++;
    }
    spinlock_unlock(&pool->ranges_lock);
    return range;
}

static void unlist_range(struct pool *pool, struct range *range)
{
    spinlock_lock(&pool->ranges_lock);
    list_remove(&range->link);
    STORE_RELAXED(&pool->has_ranges, !list_is_empty(&pool->ranges));
    spinlock_unlock(&pool->ranges_lock);
}

/* Works on the range as one of its members. The last to leave finishes the task. */
static struct task *take_part(struct seat *seat, struct range *range, bool is_first)
{
    struct pool *pool = seat->pool;
    struct task *task = range->task;
    recruit(pool, range);

    struct call call;
    call_init(&call, pool->graph, task, &seat->scratch, seat->index);
    struct visit visit;
    bool observed = task_is_observed(task);
    if (observed)
        observe_enter(task, is_first || profilers_want_shares(), &visit);
    struct interval share = {.start = clock_now()};
    if (reduce_begin(&call)) {
        range_work(range, &call);
        reduce_end(&call);
    }
    share.end = clock_now();
    range->busy_time += share.end - share.start;
    if (observed) {
        observe_leave(&visit);
        observe_share(task, share);
    }

    unlist_range(pool, range);
    if (!count_down(&range->members, 1))
        return NULL;
    cost_record(&task->kernel->cost, task_items(task), range->busy_time);
    struct interval ran = {range->started_at, range->started_at ? clock_now() : 0};
    return finish_on_seat(seat, task, ran);
}

/* ---- Choosing ---- */

static struct task *run_task(struct seat *seat, struct task *task)
{
    struct pool *pool = seat->pool;
    if (!claims_acquire(task))
        return NULL;
    if (UNLIKELY(!task_admit(pool->graph, task)))
        return finish_on_seat(seat, task, skipped_now(task));

    if (task->grid &&
        !(pool->runs_in_place && cost_is_quick(&task->kernel->cost, task_items(task)))) {
        struct range *range = range_create(task, pool->seat_count);
        if (range) {
            range->started_at = task->flags & (TASK_TIMED | TASK_OBSERVED) ? clock_now() : 0;
            if (task_is_observed(task))
                observation_of(task)->place = RAN_IN_SHARES;
            list_range(pool, range);
            return take_part(seat, range, true);
        }
    }
    struct interval ran = {0};
    if (task_is_observed(task))
        ran = call_observed(seat, task, false);
    else if (is_due_for_timing(seat, task))
        ran = call_timed(seat, task, 0);
    else
        call_whole_task(seat, task);
    return finish_on_seat(seat, task, ran);
}

/* Returns the oldest of the tasks stolen, and keeps the rest. */
static struct task *steal_from(struct seat *seat, struct deque *victim, size_t parts)
{
    struct task *tasks[STEAL_BATCH];
    size_t count = deque_steal(victim, parts, tasks, STEAL_BATCH);
    if (!count)
        return NULL;
    if (count > 1) {
        deque_push(&seat->deque, tasks, count - 1);
        pool_notify(seat->pool);
    }
    return tasks[count - 1];
}

static struct task *steal(struct seat *seat)
{
    struct pool *pool = seat->pool;
    struct task *task = steal_from(seat, &pool->inbox, pool->seat_count);
    size_t victim = task ? 0 : seat_random(seat) % pool->seat_count;
    for (size_t i = 0; !task && i < pool->seat_count; i++) {
        task = steal_from(seat, &pool->seats[victim].deque, 2);
        victim = victim + 1 < pool->seat_count ? victim + 1 : 0;
    }
    return task;
}

/* Puts the oldest waiting tasks first, so that a chain which never ends cannot starve them. */
OUT_OF_LINE static void take_fair_turn(struct seat *seat, struct task **next)
{
    struct task *tasks[3] = {*next};
    size_t count = *next != NULL;
    count += deque_steal(&seat->deque, 1, tasks + count, 1);
    count += deque_steal(&seat->pool->inbox, 1, tasks + count, 1);
    *next = count ? tasks[--count] : NULL;
    if (count) {
        deque_push(&seat->deque, tasks, count);
        pool_notify(seat->pool);
    }
    seat->runs_until_fair_turn = RUNS_PER_FAIR_TURN;
}

/* Puts an urgent task first, unless it is the turn of those with no priority. */
OUT_OF_LINE static void take_urgent(struct seat *seat, struct task **next)
{
    struct pool *pool = seat->pool;
    spinlock_lock(&pool->urgent_lock);
    struct task *urgent = levels_pop(&pool->urgent, true);
    STORE_RELAXED(&pool->has_urgent, pool->urgent.occupied != 0);
    spinlock_unlock(&pool->urgent_lock);
    if (urgent && *next)
        pool->executor.post(&pool->executor, *next);
    *next = urgent ? urgent : *next;
}

bool execute_next(struct seat *seat, struct task **next)
{
    if (UNLIKELY(!seat->runs_until_fair_turn))
        take_fair_turn(seat, next);
    else if (UNLIKELY(LOAD_RELAXED(&seat->pool->has_urgent)))
        take_urgent(seat, next);
    struct task *task = *next ? *next : deque_pop(&seat->deque);
    struct range *range = task ? NULL : join_range(seat->pool);
    if (!task && !range)
        task = steal(seat);
    if (!task && !range)
        return false;

    seat_stop_searching(seat);
    seat->runs_until_fair_turn--;
    *next = task ? run_task(seat, task) : take_part(seat, range, false);
    return true;
}
