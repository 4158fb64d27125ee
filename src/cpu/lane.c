#include "cpu/lane.h"

#include "base/error.h"
#include "base/thread.h"
#include "graph/claims.h"
#include "graph/observe.h"
#include "graph/validity.h"

static void *lane_main(void *argument);

static dagr_status add_lane_thread(struct lane *lane)
{
    size_t count = lane->thread_count;
    if (count == lane->thread_capacity) {
        pthread_t *grown =
            array_grow(lane->threads, &lane->thread_capacity, count + 1, sizeof *grown);
        if (!grown)
            return OUT_OF_MEMORY();
        lane->threads = grown;
    }
    TRY(thread_start(&lane->threads[count], lane->name, lane_main, lane));
    lane->thread_count++;
    lane->available++;
    return DAGR_OK;
}

/* Keeps one thread on its way while tasks wait, in case those that are running block. If none can
 * be started, the tasks wait for the threads that there are. */
static void staff_lane(struct lane *lane)
{
    lane->has_tasks = lane->tasks.first != NULL;
    if (!lane->tasks.first || lane->available)
        return;
    if (lane->sleeping) {
        lane->sleeping--;
        lane->wakeups++;
        lane->available++;
        pthread_cond_signal(&lane->woken);
    } else if (lane->thread_count < lane->max_threads) {
        add_lane_thread(lane);
    }
}

static void lane_post(struct executor *executor, struct task *task)
{
    struct lane *lane = CONTAINER_OF(executor, struct lane, executor);
    pthread_mutex_lock(&lane->lock);
    task_list_append(&lane->tasks, task);
    staff_lane(lane);
    pthread_mutex_unlock(&lane->lock);
}

static void sleep_in_lane(struct lane *lane)
{
    lane->available--;
    lane->sleeping++;
    while (!lane->wakeups && !lane->stopping)
        pthread_cond_wait(&lane->woken, &lane->lock);
    if (lane->wakeups)
        lane->wakeups--;
}

/* NULL when the lane stops. */
static struct task *next_in_lane(struct lane *lane)
{
    for (struct spin spin = {0}; !LOAD_RELAXED(&lane->has_tasks) && spin_again(&spin);)
        continue;
    pthread_mutex_lock(&lane->lock);
    while (!lane->tasks.first && !lane->stopping)
        sleep_in_lane(lane);
    struct task *task = task_list_pop(&lane->tasks);
    lane->working++;
    lane->available--;
    staff_lane(lane);
    pthread_mutex_unlock(&lane->lock);
    return task;
}

static struct interval run_in_lane(struct lane *lane, struct task *task)
{
    bool timed = task->flags & (TASK_TIMED | TASK_OBSERVED);
    bool admitted = task_admit(lane->graph, task), observed = admitted && task_is_observed(task);
    struct visit visit;
    if (observed)
        observe_enter(task, true, &visit);
    uint64_t start = timed ? clock_now() : 0;
    if (admitted)
        lane->work(lane, task);
    if (observed)
        observe_leave(&visit);
    return (struct interval){start, timed ? clock_now() : 0};
}

static void *lane_main(void *argument)
{
    struct lane *lane = argument;
    this_thread.role = ROLE_KERNEL;
    for (struct task *task; (task = next_in_lane(lane));) {
        bool runs = claims_acquire(task);
        struct interval ran = runs ? run_in_lane(lane, task) : (struct interval){0};

        /* Available already, so that a successor in this lane wakes nobody. */
        pthread_mutex_lock(&lane->lock);
        lane->working--;
        lane->available++;
        pthread_mutex_unlock(&lane->lock);

        struct task_list ready = {0};
        if (runs)
            task_finish(task, ran, &ready);
        task_dispatch(lane->graph, &ready);
    }
    return NULL;
}

void lane_init(struct lane *lane, struct graph *graph, const char *name, lane_work *work,
               size_t max_threads)
{
    lane->executor.post = lane_post;
    lane->graph = graph;
    lane->name = name;
    lane->work = work;
    lane->max_threads = max_threads;
    pthread_mutex_init(&lane->lock, NULL);
    pthread_cond_init(&lane->woken, NULL);
}

dagr_status lane_prepare(struct lane *lane)
{
    if (lane->thread_count)
        return DAGR_OK;
    pthread_mutex_lock(&lane->lock);
    dagr_status status = lane->thread_count ? DAGR_OK : add_lane_thread(lane);
    pthread_mutex_unlock(&lane->lock);
    return status;
}

void lane_stop(struct lane *lane)
{
    pthread_mutex_lock(&lane->lock);
    lane->stopping = true;
    pthread_cond_broadcast(&lane->woken);
    pthread_mutex_unlock(&lane->lock);
    for (size_t i = 0; i < lane->thread_count; i++)
        pthread_join(lane->threads[i], NULL);
}

void lane_destroy(struct lane *lane)
{
    free(lane->threads);
    pthread_cond_destroy(&lane->woken);
    pthread_mutex_destroy(&lane->lock);
}
