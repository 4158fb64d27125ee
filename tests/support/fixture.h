/* The runtime that each test is given, and makers of objects that last until the test ends. */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include <dagr/dagr.h>

enum {
    TEST_THREADS = 4,
    WORDS = 256, /* the length of a buffer from make_words or wrap_words */
    WORDS_BYTES = WORDS * sizeof(uint32_t),
};

extern struct fixture {
    const char *device_id; /* the device under test */
    dagr_device_info device;
    dagr_runtime *runtime;
    dagr_queue *queue; /* out of order, on that device, named "main" */
    dagr_queue *cpu;   /* out of order, on the CPU, named "side" */
} test;

void fixture_open(size_t threads);

/* Asserts that the runtime, unless the test has destroyed it, has no failure left to report. */
void fixture_close(void);

/* Starts again with a new runtime. in_place is a value for DAGR_IN_PLACE, or NULL. */
void fixture_reopen(size_t threads, const char *in_place);

/* Destroys the runtime early. Events and memory last until the test ends. */
dagr_status destroy_runtime(void);

_Noreturn void skip_because(const char *reason);

dagr_stats stats_now(void);

/* Zeroed memory that outlives the runtime. */
void *allocate(size_t bytes);

/* Somewhere to receive an event, which is released when the test ends. */
dagr_event **kept_event(void);

/* The queue's device is by default the one under test. */
dagr_queue *make_queue(dagr_queue_desc desc);
dagr_queue *make_queue_over(const char *first_device, const char *second_device);
dagr_kernel *make_kernel(dagr_kernel_desc desc);
dagr_buffer *make_buffer(dagr_buffer_desc desc);
dagr_buffer *make_token(void);
dagr_buffer *make_words(const char *name);
dagr_buffer *wrap_words(const char *name, uint32_t *words);

dagr_buffer *make_view(dagr_buffer *parent, const dagr_box *box);

/* WORDS words of the memory of the device under test. */
dagr_buffer *wrap_device_words(const char *name, uint32_t *words);

/* From dagr_alloc. Skips the test if the device has no memory of that kind. */
void *allocate_raw(dagr_memory_kind kind, size_t bytes);

/* Of the device under test. */
void set_budget(uint64_t bytes);

/* WORDS words of host memory that count up from first. */
uint32_t *counting_words(uint32_t first);

/* A queue on a device that is neither the CPU nor the one under test. */
dagr_queue *make_queue_elsewhere(void);
const char *device_elsewhere(void);

dagr_event *submit_task(dagr_queue *queue, dagr_task task);
dagr_event *submit_copy(dagr_queue *queue, dagr_copy_desc desc);
dagr_event *submit_fill(dagr_queue *queue, dagr_fill_desc desc);
dagr_event *submit_memcpy(dagr_queue *queue, dagr_memcpy_desc desc);
dagr_event *submit_barrier(dagr_queue *queue);
dagr_event *submit_barrier_after(dagr_queue *queue, dagr_event *event);

/* Each takes the fields of a descriptor. */
#define QUEUE(...) make_queue((dagr_queue_desc){__VA_ARGS__})
#define KERNEL(...) make_kernel((dagr_kernel_desc){__VA_ARGS__})
#define BUFFER(...) make_buffer((dagr_buffer_desc){__VA_ARGS__})
#define COPY(queue, ...) submit_copy(queue, (dagr_copy_desc){__VA_ARGS__})
#define FILL(queue, ...) submit_fill(queue, (dagr_fill_desc){__VA_ARGS__})
#define MEMCPY(queue, ...) submit_memcpy(queue, (dagr_memcpy_desc){__VA_ARGS__})

/* SUBMIT gives an event, POST asks for none, and TRY gives the status instead of asserting. */
#define SUBMIT(queue, ...) submit_task(queue, (dagr_task){__VA_ARGS__})
#define TRY(queue, ...) dagr_submit(queue, &(dagr_task){__VA_ARGS__}, NULL)
#define POST(queue, ...) assert_ok(TRY(queue, __VA_ARGS__))

#endif
