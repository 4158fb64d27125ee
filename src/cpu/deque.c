#include "cpu/deque.h"

static struct task **deque_at(struct deque *deque, size_t index)
{
    return &deque->ring[(deque->oldest + index) % DEQUE_CAPACITY];
}

void deque_push(struct deque *deque, struct task *const *tasks, size_t count)
{
    spinlock_lock(&deque->lock);
    for (size_t i = 0; i < count; i++) {
        if (LIKELY(deque->count < DEQUE_CAPACITY && !deque->overflow.first))
            *deque_at(deque, deque->count++) = tasks[i];
        else
            task_list_append(&deque->overflow, tasks[i]);
    }
    if (!LOAD_RELAXED(&deque->has_tasks))
        atomic_store(&deque->has_tasks, true);
    spinlock_unlock(&deque->lock);
}

static void unlock_after_taking(struct deque *deque, size_t taken)
{
    for (; taken && UNLIKELY(deque->overflow.first); taken--)
        *deque_at(deque, deque->count++) = task_list_pop(&deque->overflow);
    if (!deque->count)
        STORE_RELAXED(&deque->has_tasks, false);
    spinlock_unlock(&deque->lock);
}

struct task *deque_pop(struct deque *deque)
{
    if (!LOAD_RELAXED(&deque->has_tasks))
        return NULL;
    spinlock_lock(&deque->lock);
    struct task *task = deque->count ? *deque_at(deque, --deque->count) : NULL;
    unlock_after_taking(deque, task != NULL);
    return task;
}

size_t deque_steal(struct deque *deque, size_t parts, struct task **tasks, size_t most)
{
    if (!LOAD_RELAXED(&deque->has_tasks) || !spinlock_try(&deque->lock))
        return 0;
    size_t count = MIN((deque->count + parts - 1) / parts, most);
    for (size_t i = 0; i < count; i++)
        tasks[count - 1 - i] = *deque_at(deque, i);
    deque->oldest += count;
    deque->count -= count;
    unlock_after_taking(deque, count);
    return count;
}
