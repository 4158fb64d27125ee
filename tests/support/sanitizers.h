/* What the tests need to know about the sanitizer that they run under. */
#ifndef TESTS_SANITIZERS_H
#define TESTS_SANITIZERS_H

#include <stddef.h>

#ifdef __has_feature
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif

#if defined __SANITIZE_THREAD__ || HAS_FEATURE(thread_sanitizer)
#define UNDER_TSAN 1
#else
#define UNDER_TSAN 0
#endif

#if UNDER_TSAN || defined __SANITIZE_ADDRESS__ || HAS_FEATURE(address_sanitizer)
#define SANITIZED 1
#else
#define SANITIZED 0
#endif

/* What ThreadSanitizer's own thread-local state takes from each thread's stack. */
#define STACK_TAKEN_BY_SANITIZER ((size_t)UNDER_TSAN << 20)

/* A number of repetitions, cut down where a sanitizer makes each one slow. */
#define SCALED(count) ((count) / (SANITIZED ? 20 : 1))

#endif
