/* What profiling and barriers cost on Dagr's CPU device: nanoseconds a command, from the first
 * submit until the queue is empty. The twin of peers/dpcpp_profiling.cpp: queues are in order and
 * every command makes an event, unless its name says otherwise. */
#include "check.h"
#include "timing.h"

/* Commands that are held back must fit in the queue's window, or submit would wait for room. */
enum { COUNT = 5000, HELD_BACK_COUNT = 4000 };

struct fixture {
    dagr_runtime *runtime;
    dagr_kernel *empty;
    dagr_buffer *gate; /* a token: mapping it holds back a task that updates it */
};

struct command {
    const char *name;
    void (*submit)(dagr_queue *queue, dagr_kernel *kernel);
    bool out_of_order;
    bool held_back; /* submitted behind a kernel that cannot start yet */
};

static int do_nothing(const dagr_chunk *chunk)
{
    (void)chunk;
    return 0;
}

static void kernel_with_event(dagr_queue *queue, dagr_kernel *kernel)
{
    dagr_event *event;
    check(dagr_submit(queue, &(dagr_task){.kernel = kernel}, &event));
    dagr_event_release(event);
}

static void kernel_without_event(dagr_queue *queue, dagr_kernel *kernel)
{
    check(dagr_submit(queue, &(dagr_task){.kernel = kernel}, NULL));
}

static void barrier(dagr_queue *queue, dagr_kernel *kernel)
{
    (void)kernel;
    dagr_event *event;
    check(dagr_barrier(queue, &event));
    dagr_event_release(event);
}

static void kernel_and_barrier(dagr_queue *queue, dagr_kernel *kernel)
{
    kernel_with_event(queue, kernel);
    barrier(queue, kernel);
}

static void kernel_and_wait(dagr_queue *queue, dagr_kernel *kernel)
{
    dagr_event *event;
    check(dagr_submit(queue, &(dagr_task){.kernel = kernel}, &event));
    check(dagr_event_wait(event));
    dagr_event_release(event);
}

static const struct command commands[] = {
    {.name = "kernel", .submit = kernel_with_event},
    {.name = "kernel, no event", .submit = kernel_without_event},
    {.name = "kernel, out of order", .submit = kernel_with_event, .out_of_order = true},
    {.name = "barrier", .submit = barrier},
    {.name = "barrier, work pending", .submit = barrier, .held_back = true},
    {.name = "kernel+barrier", .submit = kernel_and_barrier},
    {.name = "kernel+wait", .submit = kernel_and_wait},
};

static double time_round(const struct fixture *fixture, const struct command *command,
                         dagr_queue *queue)
{
    const int count = command->held_back ? HELD_BACK_COUNT : COUNT;
    dagr_mapping closed_gate;
    if (command->held_back) {
        check(dagr_map(dagr_update(fixture->gate), &closed_gate));
        const dagr_task held = {.kernel = fixture->empty, DAGR_ARGS(dagr_update(fixture->gate))};
        check(dagr_submit(queue, &held, NULL));
    }

    const double start = now_ns();
    for (int i = 0; i < count; i++)
        command->submit(queue, fixture->empty);
    if (command->held_back)
        check(dagr_unmap(&closed_gate));
    check(dagr_queue_wait(queue));
    return (now_ns() - start) / count;
}

static void measure(const struct fixture *fixture, const struct command *command)
{
    dagr_queue *plain, *profiled;
    dagr_queue_desc desc = {.device = "cpu", .in_order = !command->out_of_order};
    check(dagr_queue_create(fixture->runtime, &desc, &plain));
    desc.profiling = true;
    check(dagr_queue_create(fixture->runtime, &desc, &profiled));

    /* Alternate between the queues, so that drift affects both. */
    for (int round = 0; round <= ROUNDS; round++) {
        const double off = time_round(fixture, command, plain);
        const double on = time_round(fixture, command, profiled);
        if (round > 0) {
            print_sample(command->name, "off", off);
            print_sample(command->name, "on", on);
        }
    }
    check(dagr_queue_destroy(plain));
    check(dagr_queue_destroy(profiled));
}

int main(int argc, char **argv)
{
    const dagr_runtime_desc runtime = {.threads = parse_threads(argc, argv)};
    const dagr_kernel_desc empty = {.name = "empty", .cpu = do_nothing};
    struct fixture fixture;
    check(dagr_runtime_create(&runtime, &fixture.runtime));
    check(dagr_kernel_create(fixture.runtime, &empty, &fixture.empty));
    check(dagr_buffer_create(fixture.runtime, NULL, &fixture.gate));

    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        measure(&fixture, &commands[i]);
    check(dagr_runtime_destroy(fixture.runtime));
}
