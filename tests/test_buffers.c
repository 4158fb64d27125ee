/* The life of a buffer, and the copies and fills that act on one. */
#include "support/support.h"

#include <sys/mman.h>

static void owned_memory_starts_as_zeros_even_when_it_is_reused(void)
{
    for (int round = 0; round < 3; round++) {
        dagr_buffer *read_first = make_words("read first"), *sum = make_words("sum");
        assert_words(read_first, 0, 0);
        POST(test.queue, ADD(sum, 7));
        POST(test.queue, ACCUMULATE(read_first, sum));
        POST(test.queue, IOTA(read_first, 1));
        assert_words(sum, 7, 0);
        assert_ok(dagr_buffer_destroy(read_first));
        assert_ok(dagr_buffer_destroy(sum));
    }
}

static int expect_wrapped_memory(const dagr_chunk *chunk)
{
    return chunk->arg[0] == chunk->user_data ? 0 : dagr_fail(chunk, "got a copy");
}

static void the_cpu_uses_wrapped_memory_in_place(void)
{
    uint32_t *words = counting_words(0);
    POST(test.cpu, .kernel = KERNEL(.cpu = expect_wrapped_memory, .user_data = words),
         DAGR_ARGS(dagr_update(wrap_words("x", words))));
    assert_ok(dagr_queue_wait(test.cpu));
}

/* Leaves an addition of 1 pending on the words, behind a gate. */
static dagr_buffer *wrap_with_pending_work(uint32_t *words, struct gate **gate)
{
    dagr_buffer *x = wrap_words("x", words);
    *gate = shut_gate(test.cpu, x);
    POST(test.queue, ADD(x, 1));
    return x;
}

static void destroying_a_buffer_waits_and_writes_back(void)
{
    uint32_t *words = counting_words(0);
    struct gate *gate;
    dagr_buffer *x = wrap_with_pending_work(words, &gate);
    open_gate_soon(gate);
    assert_ok(dagr_buffer_destroy(x));
    assert_sequence(words, WORDS, 1, 1);
}

static void destroying_the_runtime_finishes_work_and_writes_back(void)
{
    uint32_t *words = counting_words(0);
    struct gate *gate;
    wrap_with_pending_work(words, &gate);
    open_gate_soon(gate);
    assert_ok(destroy_runtime());
    assert_sequence(words, WORDS, 1, 1);
}

static void destroying_a_buffer_waits_for_its_readers(void)
{
    uint32_t *words = counting_words(0);
    dagr_buffer *x = wrap_words("x", words), *sum = make_words("sum");
    struct gate *gate = shut_gate(test.cpu, sum);
    POST(test.queue, ACCUMULATE(x, sum));
    open_gate_soon(gate);
    assert_ok(dagr_buffer_destroy(x));
    memset(words, 0, WORDS_BYTES);
    assert_words(sum, 0, 1);
}

struct receipt {
    latch arrived;
    dagr_status status;
    char message[256];
    pthread_t thread;
};

static void sign_receipt(dagr_status status, void *user_data)
{
    struct receipt *self = user_data;
    self->status = status;
    self->thread = pthread_self();
    snprintf(self->message, sizeof self->message, "%s", dagr_last_error());
    latch_raise(&self->arrived);
}

static struct receipt *release(dagr_buffer *buffer)
{
    struct receipt *self = allocate(sizeof *self);
    self->arrived = LATCH_INIT;
    assert_ok(dagr_buffer_release(buffer, sign_receipt, self));
    return self;
}

static void releasing_a_buffer_returns_at_once_and_calls_back_after_writing_back(void)
{
    uint32_t *words = counting_words(0);
    struct gate *gate;
    struct receipt *receipt = release(wrap_with_pending_work(words, &gate));
    sleep_ns(GRACE_NS);
    assert_int_equal(latch_count(&receipt->arrived), 0);
    open_gate(gate);
    latch_await(&receipt->arrived, 1);
    assert_ok(receipt->status);
    assert_sequence(words, WORDS, 1, 1);
    wrap_words("again", words);
}

static void a_release_callback_runs_once_on_another_thread_before_the_runtime_is_gone(void)
{
    struct receipt *receipt = release(make_words("idle"));
    assert_ok(dagr_buffer_release(make_words("no callback"), NULL, NULL));
    assert_ok(destroy_runtime());
    assert_int_equal(latch_count(&receipt->arrived), 1);
    assert_false(pthread_equal(receipt->thread, pthread_self()));
}

static void a_release_callback_receives_the_failure_of_an_invalid_buffer(void)
{
    dagr_buffer *x = make_words("x");
    POST(test.queue, FAULTY, DAGR_ARGS(dagr_overwrite(x)));
    struct receipt *receipt = release(x);
    latch_await(&receipt->arrived, 1);
    assert_int_equal(receipt->status, DAGR_ERROR_FAILED);
    assert_contains(receipt->message, "out of cheese");
}

static void constant_memory_is_never_written(void)
{
    /* Read-only pages catch even a write of the same values. */
    uint32_t *words = mmap(NULL, WORDS_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(words, MAP_FAILED);
    memcpy(words, counting_words(3), WORDS_BYTES);
    assert_int_equal(mprotect(words, WORDS_BYTES, PROT_READ), 0);
    dagr_buffer *table = BUFFER(.name = "table", .constant = words, .element_size = sizeof *words,
                                .shape = DAGR_SHAPE(WORDS));
    dagr_buffer *sum = make_words("sum");

    dagr_mapping mapping;
    assert_invalid(TRY(test.queue, ADD(table, 1)), "table");
    assert_invalid(TRY(test.queue, IOTA(table, 1)), "table");
    assert_invalid(dagr_fill(test.queue, &(dagr_fill_desc){.to = table}, NULL), "table");
    assert_invalid(dagr_copy(test.queue, &(dagr_copy_desc){.from = sum, .to = table}, NULL),
                   "table");
    assert_invalid(dagr_map(dagr_update(table), &mapping), "table");

    POST(test.queue, ACCUMULATE(table, sum));
    assert_ok(dagr_update_host(test.queue, dagr_read(table), NULL));
    assert_words(table, 3, 1);
    assert_words(sum, 3, 1);
    assert_ok(dagr_buffer_destroy(table));
    assert_sequence(words, WORDS, 3, 1);
    munmap(words, WORDS_BYTES);
}

static dagr_status try_wrapping(char *bytes, size_t count, bool constant)
{
    dagr_buffer *buffer;
    const dagr_buffer_desc desc = {.name = "second",
                                   .host = constant ? NULL : bytes,
                                   .constant = constant ? bytes : NULL,
                                   .shape = DAGR_SHAPE(count)};
    const dagr_status status = dagr_buffer_create(test.runtime, &desc, &buffer);
    return status == DAGR_OK ? dagr_buffer_destroy(buffer) : status;
}

static void a_buffer_may_not_share_a_byte_with_a_writable_one(void)
{
    char *bytes = allocate(300);
    dagr_buffer *first = BUFFER(.name = "first", .host = bytes + 100, .shape = DAGR_SHAPE(10, 10));
    const size_t overlapping[][2] = {{100, 100}, {0, 101}, {199, 101}, {150, 1}, {0, 300}};
    const size_t apart[][2] = {{0, 100}, {200, 100}, {150, 0}};
    for (int constant = 0; constant < 2; constant++) {
        for (size_t i = 0; i < LENGTH(overlapping); i++) {
            assert_invalid(try_wrapping(bytes + overlapping[i][0], overlapping[i][1], constant),
                           "first");
            assert_contains(dagr_last_error(), "second");
        }
        for (size_t i = 0; i < LENGTH(apart); i++)
            assert_ok(try_wrapping(bytes + apart[i][0], apart[i][1], constant));
    }
    assert_ok(dagr_buffer_destroy(first));
    assert_ok(try_wrapping(bytes, 300, false));
}

static void constant_buffers_may_share_memory_only_with_one_another(void)
{
    char *bytes = allocate(300);
    BUFFER(.name = "outer", .constant = bytes, .shape = DAGR_SHAPE(300));
    BUFFER(.name = "inner", .constant = bytes + 10, .shape = DAGR_SHAPE(10));
    assert_ok(try_wrapping(bytes, 300, true));
    assert_invalid(try_wrapping(bytes + 200, 1, false), "outer");
}

static void a_copy_takes_the_current_contents_whatever_the_shapes(void)
{
    dagr_buffer *x = make_words("x"), *y = make_words("y");
    dagr_buffer *bytes = BUFFER(.name = "bytes", .shape = DAGR_SHAPE(WORDS, sizeof(uint32_t)));
    POST(test.cpu, IOTA(x, 5));
    COPY(test.queue, .from = x, .to = bytes);
    POST(test.queue, ADD(x, 1));
    COPY(test.queue, .from = bytes, .to = y);
    assert_words(y, 5, 1);
    COPY(test.cpu, .from = x, .to = y);
    assert_words(y, 6, 1);
}

static void assert_filled(dagr_buffer *buffer, const unsigned char *element, size_t size)
{
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_read(buffer), &mapping));
    for (size_t i = 0; i < mapping.shape.extent[0]; i++)
        assert_memory_equal((const char *)mapping.data + i * size, element, size);
    assert_ok(dagr_unmap(&mapping));
}

static void a_fill_sets_every_element_of_any_size(void)
{
    static const size_t sizes[] = {1, 2, 3, 4, 7, 8, 12, 16, 128, 256, 1001},
                        counts[] = {1, 2, 777};
    static const unsigned char zeros[1001];
    unsigned char element[sizeof zeros];
    for (size_t i = 0; i < sizeof element; i++)
        element[i] = (unsigned char)(1 + i % 251);

    for (size_t s = 0; s < LENGTH(sizes); s++)
        for (size_t c = 0; c < LENGTH(counts); c++) {
            dagr_buffer *x = BUFFER(.element_size = sizes[s], .shape = DAGR_SHAPE(counts[c]));
            FILL(test.queue, .to = x, .value = dagr_value(element, sizes[s]));
            assert_filled(x, element, sizes[s]);
            FILL(test.queue, .to = x);
            assert_filled(x, zeros, sizes[s]);
        }
}

static void copies_and_fills_wait_for_the_events_they_name(void)
{
    dagr_buffer *x = make_words("x"), *y = make_words("y");
    struct gate *gate = shut_gate(test.cpu, NULL);
    assert_held(FILL(test.queue, .to = x, .value = WORD(9), DAGR_AFTER(gate->event)));
    assert_held(COPY(test.queue, .from = wrap_words("source", counting_words(2)), .to = y,
                     DAGR_AFTER(gate->event)));
    open_gate(gate);
    assert_words(x, 9, 0);
    assert_words(y, 2, 1);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, owned_memory_starts_as_zeros_even_when_it_is_reused),
        TEST(CPU, the_cpu_uses_wrapped_memory_in_place),
        TEST(ALL, destroying_a_buffer_waits_and_writes_back),
        TEST(ALL, destroying_the_runtime_finishes_work_and_writes_back),
        TEST(ALL, destroying_a_buffer_waits_for_its_readers),
        TEST(ALL, releasing_a_buffer_returns_at_once_and_calls_back_after_writing_back),
        TEST(ALL, a_release_callback_runs_once_on_another_thread_before_the_runtime_is_gone),
        TEST(ALL, a_release_callback_receives_the_failure_of_an_invalid_buffer),
        TEST(ALL, constant_memory_is_never_written),
        TEST(CPU, a_buffer_may_not_share_a_byte_with_a_writable_one),
        TEST(CPU, constant_buffers_may_share_memory_only_with_one_another),
        TEST(ALL, a_copy_takes_the_current_contents_whatever_the_shapes),
        TEST(ALL, a_fill_sets_every_element_of_any_size),
        TEST(ALL, copies_and_fills_wait_for_the_events_they_name),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
