/* Joining Dagr to a stream that the program made itself. */
#include "support/stream.h"
#include "support/support.h"

/* The program's side: its stream, and two arrays on the device, of which Dagr wraps one. */
typedef struct program {
    void *stream;
    uint32_t *wrapped, *private;
    dagr_buffer *buffer;
} program;

/* The wrapped words count from 0, and the private ones from 1000. Everything has been used once,
 * since a driver may drain the device to load code or find memory, and so wait for a stall. */
static program start_program(void)
{
    program self = {.wrapped = allocate_raw(DAGR_MEMORY_DEVICE, WORDS_BYTES),
                    .private = allocate_raw(DAGR_MEMORY_DEVICE, WORDS_BYTES)};
    self.stream = make_own_stream();
    self.buffer = wrap_device_words("joint", self.wrapped);
    assert_ok(dagr_event_wait(
        MEMCPY(test.queue, .from = counting_words(1000), .to = self.private, .size = WORDS_BYTES)));
    stream_copy(self.stream, self.wrapped, self.private, WORDS_BYTES);
    stream_finish(self.stream);
    POST(test.queue, NOTHING);
    POST(test.queue, ADD(self.buffer, -1000));
    assert_words(self.buffer, 0, 1);
    assert_ok(dagr_queue_wait(test.queue));
    return self;
}

static void assert_private_words(const program *self, uint32_t first)
{
    uint32_t *words = allocate(WORDS_BYTES);
    stream_finish(self->stream);
    assert_ok(dagr_event_wait(
        MEMCPY(test.queue, .from = self->private, .to = words, .size = WORDS_BYTES)));
    assert_sequence(words, WORDS, first, 1);
}

static void later_tasks_of_the_queue_and_conflicting_ones_follow_the_stream(void)
{
    const program self = start_program();
    struct stall *stall = make_stall();
    stream_stall(self.stream, stall);
    stream_copy(self.stream, self.wrapped, self.private, WORDS_BYTES);
    assert_ok(dagr_barrier_after_stream(test.queue, self.stream,
                                        (dagr_arg[]){dagr_overwrite(self.buffer)}, 1));

    dagr_buffer *seen = make_words("seen");
    dagr_event *same_queue = SUBMIT(test.queue, NOTHING);
    dagr_event *conflicting = SUBMIT(test.cpu, ACCUMULATE(self.buffer, seen));
    assert_ok(dagr_event_wait(SUBMIT(test.cpu, NOTHING)));
    assert_error(dagr_event_wait_for(same_queue, GRACE_NS), DAGR_ERROR_TIMEOUT, NULL);
    assert_held(conflicting);
    end_stall(stall);
    assert_words(seen, 1000, 1);
    assert_ok(dagr_queue_wait(test.queue));
    destroy_own_stream(self.stream);
}

static void a_barrier_with_no_accesses_follows_only_the_work_already_on_the_stream(void)
{
    const program self = start_program();
    struct stall *earlier = make_stall(), *later = make_stall();
    struct gate *gate = shut_gate(test.queue, NULL);
    stream_stall(self.stream, earlier);
    assert_ok(dagr_barrier_after_stream(test.queue, self.stream, NULL, 0));
    stream_stall(self.stream, later);

    dagr_event *on_host = SUBMIT(test.queue, .kernel = gate->kernel);
    open_gate(gate);
    assert_held(on_host);
    end_stall(earlier);
    assert_ok(dagr_event_wait(on_host));
    end_stall(later);
    destroy_own_stream(self.stream);
}

static void the_stream_follows_earlier_tasks_that_have_been_sent_but_have_not_run(void)
{
    const program self = start_program();
    for (size_t named = 0; named < 2; named++) {
        /* The tasks are found by their queue, or else by their accesses. */
        dagr_queue *queue = named ? QUEUE(.name = "other") : test.queue;
        struct stall *stall = make_stall();
        struct gate *gate = shut_gate(queue, NULL);
        POST(queue, .kernel = make_staller("staller", stall), DAGR_ARGS(dagr_update(self.buffer)),
             DAGR_AFTER(gate->event));
        POST(queue, ADD(self.buffer, 1));
        open_gate_soon(gate);
        assert_ok(dagr_barrier_before_stream(test.queue, self.stream,
                                             (dagr_arg[]){dagr_read(self.buffer)}, named));
        stream_copy(self.stream, self.private, self.wrapped, WORDS_BYTES);
        sleep_ns(GRACE_NS);
        end_stall(stall);
        assert_private_words(&self, 1 + named);
    }
    destroy_own_stream(self.stream);
}

static void wrapped_memory_is_brought_up_to_date_for_the_stream_unless_it_is_invalid(void)
{
    const program self = start_program();
    const dagr_arg read = dagr_read(self.buffer);
    POST(make_queue_elsewhere(), ADD(self.buffer, 5));
    assert_ok(dagr_barrier_before_stream(test.queue, self.stream, &read, 1));
    stream_copy(self.stream, self.private, self.wrapped, WORDS_BYTES);
    assert_private_words(&self, 5);

    POST(test.cpu, FAULTY, DAGR_ARGS(dagr_update(self.buffer)));
    assert_error(dagr_barrier_before_stream(test.queue, self.stream, &read, 1), DAGR_ERROR_FAILED,
                 "out of cheese");
    assert_error(dagr_queue_wait(test.cpu), DAGR_ERROR_FAILED, "out of cheese");

    const dagr_arg overwrite = dagr_overwrite(self.buffer);
    assert_ok(dagr_barrier_before_stream(test.queue, self.stream, &overwrite, 1));
    stream_copy(self.stream, self.wrapped, self.private, WORDS_BYTES);
    assert_ok(dagr_barrier_after_stream(test.queue, self.stream, &overwrite, 1));
    assert_words(self.buffer, 5, 1);
    destroy_own_stream(self.stream);
}

typedef dagr_status stream_barrier(dagr_queue *, void *, const dagr_arg *, size_t);

static void a_stream_barrier_needs_a_device_and_buffers_that_wrap_its_memory(void)
{
    static stream_barrier *const barriers[] = {dagr_barrier_after_stream,
                                               dagr_barrier_before_stream};
    void *stream = make_own_stream();
    const dagr_arg ordinary = dagr_read(make_words("ordinary")), value = WORD(1);
    for (size_t i = 0; i < LENGTH(barriers); i++) {
        assert_invalid(barriers[i](NULL, stream, NULL, 0), "queue");
        assert_invalid(barriers[i](test.cpu, stream, NULL, 0), "side");
        assert_invalid(barriers[i](test.queue, stream, &ordinary, 1), "ordinary");
        assert_invalid(barriers[i](test.queue, stream, &value, 1), NULL);
        assert_invalid(barriers[i](test.queue, stream, NULL, 1), NULL);
    }
    destroy_own_stream(stream);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(DEVICES, later_tasks_of_the_queue_and_conflicting_ones_follow_the_stream),
        TEST(DEVICES, a_barrier_with_no_accesses_follows_only_the_work_already_on_the_stream),
        TEST(DEVICES, the_stream_follows_earlier_tasks_that_have_been_sent_but_have_not_run),
        TEST(DEVICES, wrapped_memory_is_brought_up_to_date_for_the_stream_unless_it_is_invalid),
        TEST(DEVICES, a_stream_barrier_needs_a_device_and_buffers_that_wrap_its_memory),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
