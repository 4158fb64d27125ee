/* Ready tasks by priority. The highest goes first, but every FAIR_TURN_PERIOD the lower levels get
 * a turn, one after another, so that none starves. The owner locks it. */
#ifndef DAGR_GRAPH_LEVELS_H
#define DAGR_GRAPH_LEVELS_H

#include "graph/task.h"

/* Zero is empty. */
struct levels {
    uint64_t occupied; /* a bit for each priority */
    unsigned turns, last_favoured;
    struct task_list tasks[DAGR_MAX_PRIORITY + 1];
};

static inline void levels_push(struct levels *levels, struct task *task)
{
    task_list_append(&levels->tasks[task->priority], task);
    levels->occupied |= UINT64_C(1) << task->priority;
}

static inline unsigned highest_bit(uint64_t bits)
{
    return 63 - (unsigned)__builtin_clzll(bits);
}

/* NULL if it is empty. An owner that keeps priority 0 elsewhere sets `leaves_out_lowest`, and then
 * gets NULL when that has its turn too. */
static inline struct task *levels_pop(struct levels *levels, bool leaves_out_lowest)
{
    if (!levels->occupied)
        return NULL;
    unsigned level = highest_bit(levels->occupied);
    uint64_t lower = (levels->occupied | leaves_out_lowest) & ~(UINT64_C(1) << level);
    if (lower && ++levels->turns % FAIR_TURN_PERIOD == 0) {
        uint64_t not_yet_favoured = lower & ((UINT64_C(1) << levels->last_favoured) - 1);
        level = levels->last_favoured = highest_bit(not_yet_favoured ? not_yet_favoured : lower);
    }
    struct task *task = task_list_pop(&levels->tasks[level]);
    if (!levels->tasks[level].first)
        levels->occupied &= ~(UINT64_C(1) << level);
    return task;
}

#endif
