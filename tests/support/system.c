#include "support/system.h"

#include "support/check.h"
#include "support/sanitizers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NS_PER_SECOND = 1000000000, MOST_THREADS = 16 };

uint64_t clock_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

void sleep_ns(uint64_t ns)
{
    struct timespec left = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
    while (nanosleep(&left, &left) != 0)
        ;
}

void compute_for_ns(uint64_t ns)
{
    for (const uint64_t end = now_ns() + ns; now_ns() < end;)
        ;
}

typedef struct thread {
    pthread_t id;
    thread_body *body;
    size_t index;
    void *data;
} thread;

static void *thread_main(void *argument)
{
    const thread *self = argument;
    self->body(self->index, self->data);
    return NULL;
}

void run_threads(size_t count, thread_body *body, void *data)
{
    thread threads[MOST_THREADS];
    assert_at_most(count, LENGTH(threads));
    for (size_t i = 0; i < count; i++) {
        threads[i] = (thread){.body = body, .index = i, .data = data};
        assert_int_equal(pthread_create(&threads[i].id, NULL, thread_main, &threads[i]), 0);
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i].id, NULL);
}

size_t proc_bytes(const char *path, const char *label)
{
    FILE *file = fopen(path, "r");
    if (!file)
        fail_at(HERE, "cannot open %s", path);
    size_t bytes = 0;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            bytes = KIB(strtoull(line + strlen(label), NULL, 10));
    fclose(file);
    assert_int_not_equal(bytes, 0);
    return bytes;
}

size_t __sanitizer_get_current_allocated_bytes(void);

size_t memory_in_use(void)
{
#if SANITIZED
    return __sanitizer_get_current_allocated_bytes();
#else
    return proc_bytes("/proc/self/status", "VmRSS:");
#endif
}

void latch_raise(latch *self)
{
    pthread_mutex_lock(&self->lock);
    self->count++;
    pthread_cond_broadcast(&self->raised);
    pthread_mutex_unlock(&self->lock);
}

void latch_await(latch *self, size_t count)
{
    pthread_mutex_lock(&self->lock);
    while (self->count < count)
        pthread_cond_wait(&self->raised, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

size_t latch_count(latch *self)
{
    pthread_mutex_lock(&self->lock);
    const size_t count = self->count;
    pthread_mutex_unlock(&self->lock);
    return count;
}
