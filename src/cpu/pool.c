#include "cpu/pool.h"

#include "base/process.h"
#include "cpu/execute.h"

/* ---- Waking ----
 *
 * No work is left with every worker asleep. Whoever adds work does so and then reads `searching`
 * and `parked`; whoever stops searching, or parks, changes those and then looks for work. All of it
 * is sequentially consistent, so one of the two sees the other. */

static bool pool_has_work(const struct pool *pool)
{
    if (pool->inbox.has_tasks || pool->has_ranges || pool->has_urgent)
        return true;
    for (size_t i = 0; i < pool->seat_count; i++)
        if (pool->seats[i].deque.has_tasks)
            return true;
    return false;
}

/* The worker counts as searching from now on, so that a burst of tasks wakes only one. */
static bool unpark(struct seat *seat)
{
    unsigned parked = WORKER_PARKED;
    if (seat->worker_state != WORKER_PARKED ||
        !atomic_compare_exchange_strong(&seat->worker_state, &parked, WORKER_AWAKE))
        return false;
    seat->pool->parked--;
    seat->pool->searching++;
    return true;
}

OUT_OF_LINE void pool_wake_worker(struct pool *pool)
{
    /* From the top, since callers borrow seats from the bottom. */
    for (size_t i = pool->seat_count; i--;) {
        if (unpark(&pool->seats[i])) {
            futex_wake_all(&pool->seats[i].worker_state);
            return;
        }
    }
}

void pool_notify(struct pool *pool)
{
    if (pool->parked > 0 && pool->searching <= 0)
        pool_wake_worker(pool);
}

/* Others may have left work to this thread, seeing it search. */
static void stop_searching(struct pool *pool)
{
    if (--pool->searching <= 0 && pool->parked > 0 && pool_has_work(pool))
        pool_wake_worker(pool);
}

void seat_stop_searching(struct seat *seat)
{
    if (seat->searching) {
        seat->searching = false;
        stop_searching(seat->pool);
    }
}

static void pool_post(struct executor *executor, struct task *task)
{
    struct pool *pool = CONTAINER_OF(executor, struct pool, executor);
    struct seat *seat = this_thread.seat;
    if (UNLIKELY(task->priority)) {
        spinlock_lock(&pool->urgent_lock);
        levels_push(&pool->urgent, task);
        pool->has_urgent = true;
        spinlock_unlock(&pool->urgent_lock);
    } else {
        deque_push(seat && seat->pool == pool ? &seat->deque : &pool->inbox, &task, 1);
    }
    pool_notify(pool);
}

/* ---- Sitting ---- */

static bool seat_is_free(const struct seat *seat)
{
    /* Pairs with the release in seat_leave. */
    return !atomic_load_explicit(&seat->occupied, memory_order_acquire);
}

/* The seat's territory is locked. */
static bool seat_occupy(struct seat *seat)
{
    if (!seat_is_free(seat))
        return false;
    STORE_RELAXED(&seat->occupied, true);
    this_thread.seat = seat;
    this_thread.role = ROLE_KERNEL;
    return true;
}

static bool seat_take(struct seat *seat)
{
    if (!seat_is_free(seat))
        return false;
    struct territory *territory = territory_lock_around(&seat->location);
    bool taken = seat_occupy(seat);
    spinlock_unlock(&territory->lock);
    return taken;
}

static void seat_leave(struct seat *seat)
{
    this_thread.seat = NULL;
    this_thread.role = ROLE_CALLER;
    atomic_store_explicit(&seat->occupied, false, memory_order_release);
}

static struct seat *borrow_seat(struct pool *pool)
{
    for (size_t i = 0; i < pool->seat_count; i++)
        if (seat_take(&pool->seats[i]))
            return &pool->seats[i];
    return NULL;
}

static bool goal_is_reached(const struct goal *goal)
{
    return task_has_reached(goal->task, goal->stage);
}

/* `goal` is NULL for the seat's own worker. */
static bool should_leave(const struct seat *seat, const struct goal *goal)
{
    if (goal)
        return goal_is_reached(goal) ||
               (goal->deadline != NEVER && clock_coarse() > goal->deadline);
    return LOAD_RELAXED(&seat->pool->stopping) ||
           (seat->index == 0 && LOAD_RELAXED(&seat->pool->caller_activity) >= BUSY_CALLER);
}

/* Runs tasks until it is time to leave or there have been none for a while, and leaves the seat. */
static void serve(struct seat *seat, const struct goal *goal)
{
    struct pool *pool = seat->pool;
    struct task *next = NULL;
    struct spin spin = {0};
    while (!should_leave(seat, goal)) {
        if (execute_next(seat, &next)) {
            spin = (struct spin){0};
            continue;
        }
        if (!seat->searching) {
            seat->searching = true;
            pool->searching++;
        }
        if (!spin_again(&spin))
            break;
    }
    if (next)
        pool_post(&pool->executor, next);
    bool searching = seat->searching;
    seat->searching = false;
    seat_leave(seat);
    if (searching)
        stop_searching(pool);
}

/* ---- Workers ---- */

static void park(struct seat *seat)
{
    struct pool *pool = seat->pool;
    pool->parked++;
    seat->worker_state = WORKER_PARKED;
    if (pool->stopping || pool_has_work(pool))
        unpark(seat);
    while (seat->worker_state == WORKER_PARKED)
        futex_wait(&seat->worker_state, WORKER_PARKED, NEVER);
}

/* Whether this is worker 0, and a caller has been busy in the time since it last asked. */
static bool must_stand_aside(struct seat *seat, uint64_t elapsed)
{
    return seat->index == 0 && atomic_exchange(&seat->pool->caller_activity, 0) >
                                   (BUSY_CALLER - 1) * elapsed / LONGEST_NAP;
}

/* Polls for the seat while a caller has the use of it, which spares callers from announcing that
 * they have left. Returns false if the need passes first. */
static bool wait_for_seat(struct seat *seat)
{
    struct pool *pool = seat->pool;
    for (uint64_t nap = SHORTEST_NAP; !pool->stopping; nap = MIN(2 * nap, LONGEST_NAP)) {
        seat->worker_state = WORKER_NAPPING;
        futex_wait(&seat->worker_state, WORKER_NAPPING, clock_after(nap));
        seat->worker_state = WORKER_AWAKE;
        if (must_stand_aside(seat, nap))
            continue;
        if (!pool_has_work(pool))
            break;
        if (seat_take(seat))
            return true;
    }
    return false;
}

static void *worker_main(void *argument)
{
    struct seat *seat = argument;
    struct pool *pool = seat->pool;
    while (!pool->stopping) {
        park(seat);
        if (must_stand_aside(seat, 0) || !seat_take(seat)) {
            stop_searching(pool);
            if (!wait_for_seat(seat))
                continue;
            pool->searching++;
        }
        seat->searching = true;
        serve(seat, NULL);
    }
    return NULL;
}

/* ---- Callers ---- */

bool pool_sit(struct pool *pool, struct territory *territory)
{
    for (struct seat *seat = pool->seats; seat < pool->seats + pool->seat_count; seat++)
        if (seat_is_free(seat) && territory_annex(territory, &seat->location) && seat_occupy(seat))
            return true;
    return false;
}

void pool_run_in_place(struct task *task)
{
    struct seat *seat = this_thread.seat;
    execute_in_place(seat, task);
    seat_leave(seat);
}

/* The caller is about to sleep, so its core is free for a worker. */
static void stand_down(struct pool *pool)
{
    STORE_RELAXED(&pool->caller_activity, 0);
    for (size_t i = 0; i < pool->seat_count; i++) {
        unsigned napping = WORKER_NAPPING;
        atomic_uint *state = &pool->seats[i].worker_state;
        if (*state == WORKER_NAPPING &&
            atomic_compare_exchange_strong(state, &napping, WORKER_AWAKE))
            futex_wake_all(state);
    }
}

bool pool_wait(struct pool *pool, const struct goal *goal, bool helps)
{
    process_resume_compiling();
    helps = helps && this_thread.role == ROLE_CALLER && thread_has_stack(KERNEL_STACK);
    if (helps)
        STORE_RELAXED(&pool->caller_activity, BUSY_CALLER);
    else
        stand_down(pool);

    for (struct spin spin = {0}; !goal_is_reached(goal);) {
        struct seat *seat = helps ? borrow_seat(pool) : NULL;
        if (seat)
            serve(seat, goal);
        if (seat || !spin_again(&spin))
            break;
    }
    if (goal_is_reached(goal))
        return true;
    if (helps)
        stand_down(pool);
    return task_sleep(goal->task, goal->stage, goal->deadline);
}

bool pool_is_busy(const struct pool *pool)
{
    for (size_t i = 0; i < pool->seat_count; i++)
        if (!seat_is_free(&pool->seats[i]))
            return true;
    return pool_has_work(pool);
}

/* ---- The pool ---- */

dagr_status pool_start(struct pool *pool, struct graph *graph, size_t threads, bool runs_in_place)
{
    pool->executor.post = pool_post;
    pool->graph = graph;
    pool->runs_in_place = runs_in_place;
    list_init(&pool->ranges);
    pool->seats = alloc_lines(threads * sizeof *pool->seats);
    if (!pool->seats)
        return OUT_OF_MEMORY();
    pool->seat_count = threads;
    for (size_t i = 0; i < threads; i++) {
        pool->seats[i].location = &pool->seats[i].home;
        pool->seats[i].pool = pool;
        pool->seats[i].index = (int)i;
        pool->seats[i].runs_until_fair_turn = RUNS_PER_FAIR_TURN;
        pool->seats[i].random = (uint32_t)i + 1;
    }
    for (; pool->worker_count < threads; pool->worker_count++) {
        struct seat *seat = &pool->seats[pool->worker_count];
        TRY(thread_start(&seat->worker, "dagr-worker", worker_main, seat));
    }
    return DAGR_OK;
}

void pool_stop(struct pool *pool)
{
    pool->stopping = true;
    for (size_t i = 0; i < pool->worker_count; i++) {
        pool->seats[i].worker_state = WORKER_AWAKE;
        futex_wake_all(&pool->seats[i].worker_state);
    }
    for (size_t i = 0; i < pool->worker_count; i++)
        pthread_join(pool->seats[i].worker, NULL);
}

void pool_destroy(struct pool *pool)
{
    for (size_t i = 0; i < pool->seat_count; i++)
        scratch_free(&pool->seats[i].scratch);
    free(pool->seats);
}
