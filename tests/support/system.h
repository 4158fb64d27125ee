/* Clocks, threads and counters that threads can wait on. */
#ifndef TESTS_SYSTEM_H
#define TESTS_SYSTEM_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define MILLISECONDS(n) (UINT64_C(1000000) * (n))
#define KIB(n) ((size_t)(n) << 10)
#define MIB(n) ((size_t)(n) << 20)

static inline uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

uint64_t clock_ns(clockid_t clock);
uint64_t now_ns(void);
void sleep_ns(uint64_t ns);

/* Keeps the core busy, as a kernel may. */
void compute_for_ns(uint64_t ns);

/* Calls body(index, data) on each of count new threads, and joins them. */
typedef void thread_body(size_t index, void *data);
void run_threads(size_t count, thread_body *body, void *data);

/* A figure in bytes from a file laid out as /proc/meminfo is. */
size_t proc_bytes(const char *path, const char *label);

/* The process's resident bytes or, since a sanitizer's own swamp those, its live heap. */
size_t memory_in_use(void);

/* A count that only rises. */
typedef struct latch {
    pthread_mutex_t lock;
    pthread_cond_t raised;
    size_t count;
} latch;

#define LATCH_INIT ((latch){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0})

void latch_raise(latch *self);
void latch_await(latch *self, size_t count);
size_t latch_count(latch *self);

#endif
