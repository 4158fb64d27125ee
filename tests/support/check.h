/* Assertions about Dagr's results, and getters that assert their own success.
 * A failure on a thread other than the test's ends the process. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <dagr/dagr.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Long enough that work which nothing holds back would almost always have started. */
enum { GRACE_NS = 10 * 1000 * 1000 };

typedef struct place {
    const char *file;
    int line;
} place;

#define HERE ((place){__FILE__, __LINE__})

/* The seeds in use, 0 for none, which are printed with any failure or hang. */
extern _Atomic uint64_t seeds_running[4];

/* Safe in a signal handler. */
void print_seeds(void);
void print_safely(const char *text);

_Noreturn void fail_at(place at, const char *format, ...) DAGR_PRINTF(2, 3);

void check_status(place at, dagr_status actual, dagr_status expected, const char *message_part);
void check_contains(place at, const char *text, const char *part);
void check_at_most(place at, const char *claim, uint64_t lesser, uint64_t greater);
void check_held(place at, dagr_event *event);
void check_sequence(place at, const uint32_t *words, size_t count, uint32_t first, uint32_t step);
void check_words(place at, dagr_buffer *buffer, uint32_t first, uint32_t step);
void check_words_moved(place at, dagr_queue *queue, uint64_t uploaded, uint64_t downloaded);

#define assert_ok(call) check_status(HERE, call, DAGR_OK, NULL)
#define assert_error(call, status, message_part) check_status(HERE, call, status, message_part)
#define assert_invalid(call, message_part) assert_error(call, DAGR_ERROR_INVALID, message_part)
#define assert_contains(text, part) check_contains(HERE, text, part)
#define assert_at_most(lesser, greater)                                                            \
    check_at_most(HERE, #lesser " <= " #greater, lesser, greater)

/* The task does not start, even when it is waited for. */
#define assert_held(event) check_held(HERE, event)

/* Word i is first + i * step: in host memory, or throughout a buffer, which is mapped to see. */
#define assert_sequence(words, count, first, step) check_sequence(HERE, words, count, first, step)
#define assert_words(buffer, first, step) check_words(HERE, buffer, first, step)

/* Waits for the queue, then compares the totals since the runtime was created. */
#define assert_words_moved(queue, uploaded, downloaded)                                            \
    check_words_moved(HERE, queue, uploaded, downloaded)

#define assert_ends_before(earlier, later)                                                         \
    assert_at_most(time_of(earlier, DAGR_TIME_END), time_of(later, DAGR_TIME_START))

/* For code in a task, out of which an assertion must not jump. Fails the task of `chunk`. */
#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return dagr_fail(chunk, "%s:%d: not %s", __FILE__, __LINE__, #condition);              \
    } while (0)

dagr_event_state state_of(const dagr_event *event);
uint64_t time_of(dagr_event *event, dagr_time which);
uint32_t first_word(dagr_buffer *buffer);

/* What mapping the buffer for reading returns. */
dagr_status status_of_reading(dagr_buffer *buffer);

#endif
