/* Tags and traces as a program sees them. tests/profiling checks what observers see. */
#include "support/support.h"

#include <unistd.h>

#if !SANITIZED
static atomic_size_t allocations;

void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
    allocations++;
    return __libc_malloc(size);
}
#endif

static void tags_nest_up_to_the_limit_and_each_is_ended_once(void)
{
    for (int i = 0; i < DAGR_MAX_TAG_DEPTH; i++)
        assert_ok(dagr_tag_begin("level"));
    assert_error(dagr_tag_begin("one too many"), DAGR_ERROR_LIMIT, "one too many");
    for (int i = 0; i < DAGR_MAX_TAG_DEPTH; i++)
        assert_ok(dagr_tag_end());
    assert_error(dagr_tag_end(), DAGR_ERROR_INVALID, "no tag");
    assert_error(dagr_tag_begin(NULL), DAGR_ERROR_INVALID, "name is NULL");
}

static int fail_inside_a_tag(const dagr_chunk *chunk)
{
    return dagr_fail(chunk, "%s", dagr_status_name(dagr_tag_begin("abandoned")));
}

static void a_task_that_fails_leaves_no_tag_open(void)
{
    dagr_kernel *kernel = make_caller("quitter", fail_inside_a_tag, NULL);
    for (int i = 0; i < 10 * DAGR_MAX_TAG_DEPTH; i++)
        assert_error(dagr_event_wait(SUBMIT(test.queue, .kernel = kernel)), DAGR_ERROR_FAILED,
                     "DAGR_OK");
    assert_invalid(dagr_tag_end(), "no tag");
}

/* Scenario 30. */
static void with_nobody_watching_tags_and_tasks_allocate_nothing(void)
{
#if SANITIZED
    skip_because("a sanitizer has replaced malloc");
#else
    const dagr_task task = {NOTHING};
    warm_up(test.cpu, task);
    const size_t before = allocations;
    for (int i = 0; i < 100; i++) {
        assert_ok(dagr_tag_begin((char[]){'t', (char)('0' + i / 10), (char)('0' + i % 10), 0}));
        assert_ok(dagr_submit(test.cpu, &task, NULL));
        assert_ok(dagr_tag_end());
    }
    assert_ok(dagr_queue_wait(test.cpu));
    assert_int_equal(allocations, before);
#endif
}

static void bad_settings_and_paths_are_refused(void)
{
    dagr_runtime *runtime;
    setenv("DAGR_ITT_TASK_LEVEL", "3", 1);
    assert_error(dagr_runtime_create(NULL, &runtime), DAGR_ERROR_INVALID, "DAGR_ITT_TASK_LEVEL");
    unsetenv("DAGR_ITT_TASK_LEVEL");
    setenv("DAGR_TRACE", "/no/such/folder/trace", 1);
    assert_error(dagr_runtime_create(NULL, &runtime), DAGR_ERROR_INVALID, "DAGR_TRACE");
    assert_error(dagr_runtime_create(NULL, &runtime), DAGR_ERROR_INVALID, "/no/such/folder");
    unsetenv("DAGR_TRACE");
    assert_error(dagr_trace_start("/dev/null"), DAGR_ERROR_INVALID, "not a regular file");
    assert_error(dagr_trace_start(NULL), DAGR_ERROR_INVALID, "path is NULL");
    dagr_trace_stop();
}

typedef struct toggling {
    char path[32];
    atomic_size_t finished;
} toggling;

static void toggle_or_submit(size_t index, void *data)
{
    toggling *self = data;
    for (int round = 0; index == 0 && round < 200 && self->finished < 2; round++) {
        assert_ok(dagr_trace_start(self->path));
        sleep_ns(100000);
        if (round % 2)
            dagr_trace_stop();
    }
    if (index == 0)
        return;
    dagr_queue *queue = QUEUE(.in_order = index == 1);
    dagr_buffer *words = make_words("words");
    for (uint32_t i = 0; i < 2000; i++) {
        assert_ok(dagr_tag_begin("step"));
        POST(i % 50 ? queue : test.cpu, ADD(words, 1));
        assert_ok(dagr_tag_end());
    }
    assert_words(words, 2000, 0);
    self->finished++;
}

static void a_trace_can_start_and_stop_while_other_threads_submit(void)
{
    toggling self = {.path = "/tmp/dagr-trace-XXXXXX"};
    close(mkstemp(self.path));
    run_threads(3, toggle_or_submit, &self);
    dagr_trace_stop();
    assert_int_equal(unlink(self.path), 0);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(CPU, tags_nest_up_to_the_limit_and_each_is_ended_once),
        TEST(ALL, a_task_that_fails_leaves_no_tag_open),
        TEST(CPU, with_nobody_watching_tags_and_tasks_allocate_nothing),
        TEST(CPU, bad_settings_and_paths_are_refused),
        TEST(ALL, a_trace_can_start_and_stop_while_other_threads_submit),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
