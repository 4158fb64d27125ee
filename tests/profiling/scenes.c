/* Programs for the tests to trace: scenes NAME [ARGUMENT] */
#include "stage.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 4096 };

static dagr_queue *cpu;

static void run_chain(const char *name, long length)
{
    dagr_kernel *kernel = make_portable(name, do_nothing);
    dagr_buffer *link = make_buffer("link", 8);
    for (long i = 0; i < length; i++)
        SUBMIT(cpu, .kernel = kernel, DAGR_ARGS(dagr_update(link)));
    check(dagr_queue_wait(cpu));
}

/* ---- One of everything ---- */

static void print_times(const char *name, dagr_event *event)
{
    printf("%s %" PRIu64, name, dagr_event_id(event));
    for (dagr_time which = DAGR_TIME_SUBMIT; which <= DAGR_TIME_END; which++) {
        uint64_t ns;
        check(dagr_event_time(event, which, &ns));
        printf(" %" PRIu64, ns);
    }
    printf("\n");
    dagr_event_release(event);
}

static int submit_a_child(const dagr_chunk *chunk)
{
    (void)chunk;
    check(dagr_tag_begin("deeper"));
    SUBMIT(cpu, .kernel = make_portable("child", do_nothing));
    check(dagr_tag_end());
    return 0;
}

static int fail_inside_a_tag(const dagr_chunk *chunk)
{
    check(dagr_tag_begin("abandoned"));
    return dagr_fail(chunk, "on purpose");
}

static atomic_int meeting;

static int meet(const dagr_chunk *chunk)
{
    (void)chunk;
    for (meeting++; meeting < 2;)
        sched_yield();
    return 0;
}

static void tour_data(dagr_queue *queue)
{
    dagr_buffer *a = make_buffer("a", BYTES), *b = make_buffer("b", BYTES);
    dagr_event *produced, *consumed;
    dagr_mapping mapping;
    check(dagr_map(dagr_overwrite(a), &mapping));
    memset(mapping.data, 1, BYTES);
    check(dagr_unmap(&mapping));

    check(dagr_tag_begin("outer"));
    const dagr_task produce = {.kernel = make_portable("produce", do_nothing),
                               .profiling = true,
                               DAGR_ARGS(dagr_read(a), dagr_overwrite(b))};
    check(dagr_submit(queue, &produce, &produced));
    check(dagr_event_wait(produced)); /* so that no later task is ever linked to it */
    check(dagr_tag_begin("inner"));
    const dagr_task consume = {.kernel = make_portable("consume", do_nothing),
                               .profiling = true,
                               DAGR_ARGS(dagr_update(b))};
    check(dagr_submit(queue, &consume, &consumed));
    check(dagr_tag_end());
    SUBMIT(queue,
           .kernel = make_kernel((dagr_kernel_desc){.name = "parent", .host = submit_a_child}),
           DAGR_ARGS(dagr_read(b)), DAGR_AFTER(produced));
    check(dagr_tag_end());

    check(dagr_fill(queue, &(dagr_fill_desc){.to = a, .value = DAGR_VALUE((char)2)}, NULL));
    check(dagr_copy(queue, &(dagr_copy_desc){.from = a, .to = b}, NULL));
    check(dagr_queue_wait(queue));
    print_times("produce", produced);
    print_times("consume", consumed);
}

static void tour_order(const char *device)
{
    dagr_queue *loose = make_queue((dagr_queue_desc){.name = "loose", .device = device});
    SUBMIT(loose, .kernel = make_portable("early", do_nothing));
    check(dagr_queue_wait(loose));
    SUBMIT(loose,
           .kernel = make_kernel((dagr_kernel_desc){.name = "built",
                                                    .cpu = do_nothing,
                                                    .cuda_source = "__global__ void built() {}",
                                                    .opencl_source = "kernel void built() {}"}));
    check(dagr_barrier(loose, NULL));
    SUBMIT(loose, .kernel = make_portable("late", do_nothing));

    dagr_queue *strict =
        make_queue((dagr_queue_desc){.name = "strict", .device = device, .in_order = true});
    SUBMIT(strict, .kernel = make_portable("first", do_nothing));
    check(dagr_barrier(strict, NULL));
    SUBMIT(strict, .kernel = make_portable("second", do_nothing));
    SUBMIT(cpu, .kernel = make_portable("range", meet), .range = DAGR_SHAPE(1000));
}

static void tour_failure(dagr_queue *queue)
{
    dagr_buffer *spoiled = make_buffer("spoiled", 0);
    dagr_event *failed, *cancelled;
    dagr_mapping gate;
    check(dagr_map(dagr_update(spoiled), &gate));
    check(dagr_submit(
        queue,
        &(dagr_task){.kernel = make_portable("doomed", do_nothing), DAGR_ARGS(dagr_read(spoiled))},
        &cancelled));
    check(dagr_event_cancel(cancelled));
    check(dagr_unmap(&gate));
    check(dagr_submit(queue, &(dagr_task){.kernel = make_portable("faulty", fail_inside_a_tag)},
                      &failed));
    SUBMIT(queue, .kernel = make_portable("victim", do_nothing), DAGR_AFTER(failed));
    if (dagr_queue_wait(queue) == DAGR_OK)
        abort();
    dagr_event_release(failed);
    dagr_event_release(cancelled);
}

static void tour(const char *device)
{
    dagr_queue *queue = make_queue((dagr_queue_desc){.name = "main", .device = device});
    tour_data(queue);
    tour_order(device);
    tour_failure(queue);
}

/* ---- The rest ---- */

/* Everything that can have a name has this one. */
static void named(const char *name)
{
    dagr_queue *queue = make_queue((dagr_queue_desc){.name = name, .device = "cpu"});
    dagr_buffer *buffer = make_buffer(name, 8);
    dagr_kernel *kernel = make_portable(name, spin);
    check(dagr_tag_begin(name));
    for (int i = 0; i < 10; i++)
        SUBMIT(queue, .kernel = kernel, DAGR_ARGS(NS(MILLISECOND), dagr_update(buffer)));
    check(dagr_tag_end());
}

static void chain(const char *length)
{
    run_chain("link", strtol(length, NULL, 10));
    puts("finished");
}

static void many_readers(const char *count)
{
    dagr_buffer *table = make_buffer("table", 8);
    dagr_kernel *reader = make_portable("reader", do_nothing);
    for (long i = strtol(count, NULL, 10); i > 0; i--)
        SUBMIT(cpu, .kernel = reader, DAGR_ARGS(dagr_read(table)));
    check(dagr_queue_wait(cpu));
    SUBMIT(cpu, .kernel = make_portable("writer", do_nothing), DAGR_ARGS(dagr_overwrite(table)));
}

static int block_for_ever(const dagr_chunk *chunk)
{
    (void)chunk;
    return pause();
}

static void dies(const char *signal_number)
{
    dagr_queue *other = make_queue((dagr_queue_desc){.device = "cpu"});
    SUBMIT(other,
           .kernel = make_kernel((dagr_kernel_desc){.name = "stuck", .host = block_for_ever}));
    run_chain("link", 20000);
    const int number = (int)strtol(signal_number, NULL, 10);
    signal(number, SIG_DFL);
    raise(number);
}

static void forks(const char *unused)
{
    (void)unused;
    run_chain("before", 100);
    for (int i = 0; i < 3; i++) {
        if (fork() == 0) {
            check(dagr_runtime_create(NULL, &runtime));
            cpu = make_queue((dagr_queue_desc){.device = "cpu"});
            run_chain("child", 20000);
            _exit(EXIT_SUCCESS);
        }
    }
    run_chain("after", 20000);
    while (wait(NULL) > 0)
        continue;
}

static void *run_short_chain(void *unused)
{
    run_chain("brief", 10);
    return unused;
}

static void threads(const char *count)
{
    for (long i = strtol(count, NULL, 10); i > 0; i--) {
        pthread_t thread;
        pthread_create(&thread, NULL, run_short_chain, NULL);
        pthread_join(thread, NULL);
    }
}

static void traces_itself(const char *path)
{
    run_chain("unseen", 10);
    check(dagr_tag_begin("begun before"));
    for (int i = 0; i < 2; i++) {
        check(dagr_trace_start(path));
        run_chain("seen", 10);
        dagr_trace_stop();
        run_chain("unseen", 10);
    }
    check(dagr_tag_end());
}

static void *cancel_self_and_submit(void *kernel)
{
    pthread_cancel(pthread_self());
    for (int i = 0; i < 50000; i++)
        SUBMIT(cpu, .kernel = kernel);
    return NULL;
}

static void cancels(const char *unused)
{
    (void)unused;
    pthread_t thread;
    pthread_create(&thread, NULL, cancel_self_and_submit, make_portable("tick", do_nothing));
    pthread_join(thread, NULL);
}

/* As a daemon does. Its own file then has the number that the trace had. */
static void closes_everything(const char *path)
{
    run_chain("before", 10);
    closefrom(3);
    for (int i = 0; i < 16; i++)
        open(path, O_WRONLY | O_CREAT, 0666);
    run_chain("after", 50000);
}

int main(int argc, char **argv)
{
#define SCENE(function)                                                                            \
    {                                                                                              \
#function, function                                                                        \
    }
    static const struct {
        const char *name;
        void (*play)(const char *argument);
    } scenes[] = {SCENE(tour),          SCENE(named),
                  SCENE(chain),         SCENE(many_readers),
                  SCENE(dies),          SCENE(cancels),
                  SCENE(forks),         SCENE(threads),
                  SCENE(traces_itself), SCENE(closes_everything)};
    const char *name = argc > 1 ? argv[1] : "", *argument = argc > 2 ? argv[2] : "cpu";
    check(dagr_runtime_create(&(dagr_runtime_desc){.threads = 2}, &runtime));
    cpu = make_queue((dagr_queue_desc){.device = "cpu"});
    bool found = play_planted(name, argument);
    for (size_t i = 0; !found && i < sizeof scenes / sizeof *scenes; i++)
        if ((found = strcmp(name, scenes[i].name) == 0))
            scenes[i].play(argument);
    check(dagr_runtime_destroy(runtime));
    return found ? EXIT_SUCCESS : EXIT_FAILURE;
}
