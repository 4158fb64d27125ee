/* The few compiler extensions that the library uses. */
#ifndef DAGR_BASE_COMPILER_H
#define DAGR_BASE_COMPILER_H

#include <stddef.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Keeps a slow path out of the fast path that calls it. */
#define OUT_OF_LINE __attribute__((noinline))

/* Inlines all that a fast path calls, but for what is OUT_OF_LINE. */
#define FLATTEN __attribute__((flatten))

/* Reached without a call, even from a shared library. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
