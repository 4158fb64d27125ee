/* What a kernel's C code is given: arguments, pitches, scratch memory, stack and user data. */
#include "support/support.h"

/* Runs the function as a kernel and as a host task. The task's own kernel is ignored. */
static void assert_passes(dagr_function *function, dagr_task task)
{
    task.kernel = make_caller("kernel", function, NULL);
    assert_ok(dagr_event_wait(submit_task(test.queue, task)));
    task.kernel = KERNEL(.name = "host task", .host = function);
    assert_ok(dagr_event_wait(submit_task(test.queue, task)));
}

static int check_mixed_arguments(const dagr_chunk *chunk)
{
    EXPECT(*(const char *)chunk->arg[0] == 'c');
    EXPECT((uintptr_t)chunk->arg[1] % _Alignof(long double) == 0);
    EXPECT(*(const long double *)chunk->arg[1] == 2.5L);
    EXPECT(chunk->arg[2] == NULL);
    EXPECT(memcmp(chunk->arg[3], "odd", 3) == 0);
    EXPECT((uintptr_t)chunk->arg[4] % _Alignof(double) == 0);
    EXPECT(*(const double *)chunk->arg[4] == 0.25);
    return 0;
}

static void values_arrive_aligned_and_a_token_arrives_as_null(void)
{
    assert_passes(
        check_mixed_arguments,
        (dagr_task){DAGR_ARGS(DAGR_VALUE((char)'c'), DAGR_VALUE(2.5L), dagr_read(make_token()),
                              dagr_value("odd", 3), DAGR_VALUE(0.25))});
}

static int check_most_arguments(const dagr_chunk *chunk)
{
    EXPECT(chunk->arg_count == DAGR_MAX_ARGS);
    for (size_t i = 0; i < DAGR_MAX_ARGS; i++)
        EXPECT(*(const uint32_t *)chunk->arg[i] == i);
    return 0;
}

static void a_task_may_have_the_most_arguments(void)
{
    dagr_arg values[DAGR_MAX_ARGS], buffers[DAGR_MAX_ARGS];
    for (uint32_t i = 0; i < DAGR_MAX_ARGS; i++) {
        uint32_t *words = counting_words(i);
        values[i] = dagr_value(words, sizeof *words);
        buffers[i] = dagr_update(wrap_words("one of many", words));
    }
    assert_passes(check_most_arguments, (dagr_task){.args = values, .arg_count = DAGR_MAX_ARGS});
    assert_passes(check_most_arguments, (dagr_task){.args = buffers, .arg_count = DAGR_MAX_ARGS});
}

enum { LARGEST_WORDS = DAGR_MAX_VALUE_SIZE / sizeof(uint32_t) };

static int check_largest_values(const dagr_chunk *chunk)
{
    for (size_t i = 0; i < chunk->arg_count; i++)
        for (uint32_t w = 0; w < LARGEST_WORDS; w++)
            EXPECT(((const uint32_t *)chunk->arg[i])[w] == w);
    return 0;
}

static void values_may_have_the_largest_size(void)
{
    uint32_t *words = allocate(DAGR_MAX_VALUE_SIZE);
    for (uint32_t i = 0; i < LARGEST_WORDS; i++)
        words[i] = i;
    const dagr_arg largest = dagr_value(words, DAGR_MAX_VALUE_SIZE);
    assert_passes(check_largest_values, (dagr_task){DAGR_ARGS(largest, largest, largest)});
}

static int check_pitches(const dagr_chunk *chunk)
{
    EXPECT(dagr_chunk_pitch(chunk, 0, 0) == 1);
    EXPECT(dagr_chunk_pitch(chunk, 0, 1) == 5);
    EXPECT(dagr_chunk_pitch(chunk, 0, 2) == 15);
    EXPECT(dagr_chunk_pitch(chunk, 0, DAGR_MAX_RANK) == 0);
    EXPECT(dagr_chunk_pitch(chunk, 1, 0) == 1);
    EXPECT(dagr_chunk_pitch(chunk, 1, 1) == 0);
    EXPECT(*(const uint64_t *)chunk->arg[2] == 15);
    EXPECT(dagr_chunk_pitch(chunk, 2, 0) == 0);
    EXPECT(dagr_chunk_pitch(chunk, 3, 0) == 0);
    return 0;
}

static void pitches_count_elements_and_are_0_where_there_is_none(void)
{
    dagr_buffer *cube = BUFFER(.element_size = 8, .shape = DAGR_SHAPE(5, 3, 2));
    assert_passes(
        check_pitches,
        (dagr_task){DAGR_ARGS(dagr_read(cube), dagr_read(make_words("row")), dagr_pitch(cube, 2))});
}

static int check_scratch(const dagr_chunk *chunk)
{
    static const size_t sizes[] = {1, 100, 5000, 3, 300000, 64};
    unsigned char *blocks[LENGTH(sizes)];
    const unsigned char mark = (unsigned char)chunk->begin[0];
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        blocks[i] = dagr_scratch(chunk, sizes[i]);
        if (!blocks[i] || (uintptr_t)blocks[i] % 64 != 0)
            return dagr_fail(chunk, "scratch at %p", (void *)blocks[i]);
        memset(blocks[i], (unsigned char)(mark + i), sizes[i]);
    }
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        EXPECT(blocks[i][0] == (unsigned char)(mark + i));
        EXPECT(blocks[i][sizes[i] - 1] == (unsigned char)(mark + i));
    }
    EXPECT(dagr_scratch(chunk, SIZE_MAX - 1) == NULL);
    return 0;
}

static void scratch_memory_is_aligned_private_and_lasts_for_the_call(void)
{
    assert_passes(check_scratch, (dagr_task){.range = DAGR_SHAPE(200)});
}

/* Touches that many bytes of stack from the top down, so that an overflow hits the guard page. */
static int use_stack(const dagr_chunk *chunk)
{
    const size_t bytes = *(const size_t *)chunk->arg[0];
    if (bytes == 0)
        return 0;
    volatile char frame[bytes];
    for (size_t used = 1; used <= bytes; used += KIB(1))
        frame[bytes - used] = 0;
    return frame[bytes - 1];
}

/* The frames around the kernel's own take a little of what is promised. */
#define MOST_OF(bytes) DAGR_VALUE((bytes)-KIB(32))

static void *submit_deep_kernels(void *kernel)
{
    warm_up(test.cpu, (dagr_task){.kernel = kernel, DAGR_ARGS(DAGR_VALUE((size_t)0))});
    for (int i = 0; i < 50; i++)
        POST(test.cpu, .kernel = kernel, DAGR_ARGS(MOST_OF(MIB(1))));
    assert_ok(dagr_queue_wait(test.cpu));
    return NULL;
}

static void a_kernel_has_1_mib_of_stack_even_if_its_submitter_has_less(void)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, KIB(256));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, &small, submit_deep_kernels, KERNEL(.cpu = use_stack)),
                     0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&small);
}

static void a_host_task_has_8_mib_of_stack(void)
{
    POST(test.cpu, .kernel = KERNEL(.host = use_stack),
         DAGR_ARGS(MOST_OF(MIB(8) - STACK_TAKEN_BY_SANITIZER)));
    assert_ok(dagr_queue_wait(test.cpu));
}

typedef struct owned {
    atomic_size_t calls;
    size_t calls_at_destruction;
    latch destroyed;
} owned;

static void note_destruction(void *user_data)
{
    owned *self = user_data;
    self->calls_at_destruction = self->calls;
    latch_raise(&self->destroyed);
}

static dagr_kernel *make_owner(owned *self)
{
    *self = (owned){.destroyed = LATCH_INIT};
    return KERNEL(.cpu = count_call, .cuda_native = count_call, .opencl_native = count_call,
                  .user_data = self, .destroy_user_data = note_destruction);
}

static void user_data_is_destroyed_once_after_the_kernel_and_its_last_task(void)
{
    owned self;
    dagr_kernel *kernel = make_owner(&self);
    struct gate *gate = shut_gate(test.cpu, NULL);
    for (int i = 0; i < 10; i++)
        POST(test.queue, .kernel = kernel, DAGR_AFTER(gate->event));
    assert_ok(dagr_kernel_destroy(kernel));
    assert_int_equal(latch_count(&self.destroyed), 0);
    open_gate(gate);
    latch_await(&self.destroyed, 1);
    assert_ok(destroy_runtime());
    assert_int_equal(self.calls_at_destruction, 10);
    assert_int_equal(latch_count(&self.destroyed), 1);
}

static void user_data_goes_with_an_idle_kernel_or_with_the_runtime(void)
{
    owned idle, kept;
    dagr_kernel *kernel = make_owner(&idle);
    POST(test.queue, .kernel = kernel);
    POST(test.queue, .kernel = make_owner(&kept));
    assert_ok(dagr_queue_wait(test.queue));
    assert_ok(dagr_kernel_destroy(kernel));
    latch_await(&idle.destroyed, 1);
    assert_int_equal(latch_count(&kept.destroyed), 0);
    assert_ok(destroy_runtime());
    assert_int_equal(latch_count(&kept.destroyed), 1);
}

static void destroy_kernel(void *kernel)
{
    dagr_kernel_destroy(kernel);
}

static void count_destruction_of_inner(void *count)
{
    ++*(atomic_size_t *)count;
}

static void a_destructor_may_destroy_another_kernel_at_the_runtimes_end(void)
{
    atomic_size_t destroyed = 0;
    dagr_kernel *inner = KERNEL(.cpu = count_call, .user_data = &destroyed,
                                .destroy_user_data = count_destruction_of_inner);
    KERNEL(.cpu = count_call, .user_data = inner, .destroy_user_data = destroy_kernel);
    assert_ok(destroy_runtime());
    assert_int_equal(destroyed, 1);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, values_arrive_aligned_and_a_token_arrives_as_null),
        TEST(CPU, a_task_may_have_the_most_arguments),
        TEST(ALL, values_may_have_the_largest_size),
        TEST(ALL, pitches_count_elements_and_are_0_where_there_is_none),
        TEST(ALL, scratch_memory_is_aligned_private_and_lasts_for_the_call),
        TEST(CPU, a_kernel_has_1_mib_of_stack_even_if_its_submitter_has_less),
        TEST(CPU, a_host_task_has_8_mib_of_stack),
        TEST(ALL, user_data_is_destroyed_once_after_the_kernel_and_its_last_task),
        TEST(ALL, user_data_goes_with_an_idle_kernel_or_with_the_runtime),
        TEST(CPU, a_destructor_may_destroy_another_kernel_at_the_runtimes_end),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
