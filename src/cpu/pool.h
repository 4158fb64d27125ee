/* The CPU back end.
 *
 * Kernels run only on *seats*, and there are .threads of those. Each has a worker thread, but while
 * that is parked a caller may borrow the seat: to run a quick kernel in place, or to help while it
 * waits. Seat 0 is the callers' first choice, and its worker stands aside while they are
 * submitting, so that a submitter and the workers together keep .threads cores busy and no more.
 *
 *   pool.c     the seats and their threads: who sits, sleeps and wakes
 *   execute.c  what a seated thread does: find a task, run it, pass its successors on
 */
#ifndef DAGR_CPU_POOL_H
#define DAGR_CPU_POOL_H

#include "base/list.h"
#include "base/thread.h"
#include "cpu/deque.h"
#include "graph/call.h"
#include "graph/levels.h"
#include "graph/territory.h"

enum worker_state { WORKER_AWAKE, WORKER_PARKED, WORKER_NAPPING };

struct seat {
    struct deque deque;

    struct territory home; /* where it lies until a queue annexes it */

    location location;
    atomic_bool occupied; /* set under the lock of the territory that it lies in */
    /* The occupant's. */
    struct pool *pool;
    int index;
    bool searching; /* counted in the pool's `searching` */
    unsigned runs_until_sample, runs_until_fair_turn;
    uint32_t random;
    struct scratch scratch;

    /* Its worker's. */
    alignas(CACHE_LINE) atomic_uint worker_state;
    pthread_t worker;
};

struct pool {
    /* Constant. */
    struct executor executor;
    struct graph *graph;
    struct seat *seats;
    size_t seat_count, worker_count;
    bool runs_in_place;

    /* Read often, written seldom. */
    atomic_bool stopping;
    alignas(CACHE_LINE)
        atomic_uint caller_activity; /* submits since worker 0 last looked, up to BUSY_CALLER */
    alignas(CACHE_LINE) atomic_int parked;

    alignas(CACHE_LINE) atomic_int searching; /* threads that will find a new task unprompted */

    alignas(CACHE_LINE) struct spinlock ranges_lock;
    atomic_bool has_ranges;
    struct link ranges; /* open for joining */

    alignas(CACHE_LINE) struct spinlock urgent_lock;
    atomic_bool has_urgent;
    struct levels urgent; /* the tasks that have a priority */

    struct deque inbox; /* from threads that have no seat */
};

/* What a caller is waiting for: task_has_reached(task, stage), or the deadline. */
struct goal {
    struct task_ref task;
    uint64_t stage;
    uint64_t deadline;
};

/* The pool must be zeroed. Stop and destroy it even if this fails. */
dagr_status pool_start(struct pool *pool, struct graph *graph, size_t threads, bool runs_in_place);
void pool_stop(struct pool *pool);
void pool_destroy(struct pool *pool);

/* Whether a ready task of this kernel is better run by this thread than handed over. */
static inline bool pool_prefers_in_place(const struct pool *pool, const struct kernel *kernel,
                                         size_t items)
{
    return cost_is_quick(&kernel->cost, items) && pool->runs_in_place &&
           this_thread.role == ROLE_CALLER && thread_has_stack(KERNEL_STACK);
}

/* Seats the calling thread, which has the territory locked. Returns false if no seat is free. */
bool pool_sit(struct pool *pool, struct territory *territory);

/* Runs a ready task on that seat, and leaves it. */
void pool_run_in_place(struct task *task);

/* Says that a caller has handed a task over. */
static inline void pool_note_caller(struct pool *pool)
{
    unsigned activity = LOAD_RELAXED(&pool->caller_activity);
    if (activity < BUSY_CALLER)
        STORE_RELAXED(&pool->caller_activity, activity + 1);
}

/* Waits for the goal, running kernels meanwhile if `helps`. Returns false at the deadline. */
bool pool_wait(struct pool *pool, const struct goal *goal, bool helps);

/* Whether any kernel is running or ready. */
bool pool_is_busy(const struct pool *pool);

/* ---- For execute.c ---- */

/* Call after making work visible. */
void pool_notify(struct pool *pool);

/* Wakes a parked worker, if there is one. */
void pool_wake_worker(struct pool *pool);

/* Call on finding work, before running it. */
void seat_stop_searching(struct seat *seat);

#endif
