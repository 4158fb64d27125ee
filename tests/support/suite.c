#include "support/support.h"

#include <signal.h>
#include <unistd.h>

enum { HANG_SECONDS = SANITIZED ? 120 : 40, MOST_RUNS = 1024 };

/* One test on one device. */
typedef struct run {
    char name[160];
    const test_case *test_case;
    const char *device_id; /* NULL stands for the CUDA device that the machine lacks */
} run;

static run runs[MOST_RUNS];
static size_t run_count;
static const char *running;
static char in_place_at_start[16];

static void report_hang(int signal_number)
{
    (void)signal_number;
    print_safely("[  HUNG    ] ");
    print_safely(running);
    print_safely("\n");
    print_seeds();
    _exit(EXIT_FAILURE);
}

void set_watchdog(unsigned seconds)
{
    alarm(seconds);
}

void restart_watchdog(void)
{
    set_watchdog(HANG_SECONDS);
}

static void start_watchdog(const char *name)
{
    running = name;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = report_hang}, NULL);
    restart_watchdog();
}

/* DAGR_IN_PLACE is kept, so that the whole suite can be run either way. */
static void reset_settings(void)
{
    unsetenv("DAGR_THREADS");
    unsetenv("DAGR_DEVICE");
    unsetenv("DAGR_MEMORY_BUDGET");
    if (*in_place_at_start)
        setenv("DAGR_IN_PLACE", in_place_at_start, 1);
    else
        unsetenv("DAGR_IN_PLACE");
}

static void prepare_environment(void)
{
    const char *in_place = getenv("DAGR_IN_PLACE");
    snprintf(in_place_at_start, sizeof in_place_at_start, "%s", in_place ? in_place : "");
    /* With two devices, each with its own memory, a missed copy shows. */
    setenv("POCL_DEVICES", "pthread pthread", 0);
    /* Otherwise PoCL compiles a kernel again for each group shape. */
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
}

static void execute(void **state)
{
    const run *self = *state;
    start_watchdog(self->name);
    reset_settings();
    test.device_id = self->device_id ? self->device_id : "cpu";
    fixture_open(TEST_THREADS);
    if (!self->device_id)
        skip_because("this machine has no CUDA device");
    self->test_case->body();
    fixture_close();
}

static void plan_run(const test_case *source, const char *device_id, const char *filter)
{
    assert_at_most(run_count, MOST_RUNS - 1);
    run *self = &runs[run_count];
    *self = (run){.test_case = source, .device_id = device_id};
    snprintf(self->name, sizeof self->name, "%s on %s", source->name,
             device_id ? device_id : "cuda");
    if (strstr(self->name, filter))
        run_count++;
}

static void plan_case(const test_case *source, const char *filter)
{
    if (source->backends & CPU)
        plan_run(source, "cpu", filter);
    if (!(source->backends & DEVICES))
        return;

    unsigned found = 0;
    for (size_t i = 0; i < dagr_device_count(); i++) {
        dagr_device_info device;
        assert_ok(dagr_device_get(i, &device));
        found |= 1U << device.backend;
        if (source->backends & DEVICES & 1U << device.backend)
            plan_run(source, device.id, filter);
    }
    if (!(found & OPENCL))
        fail_at(HERE, "the tests need an OpenCL device: install PoCL");
    if (source->backends & CUDA & ~found)
        plan_run(source, NULL, filter);
}

static int run_as_child(const char *name, const char *device_id, const test_case *cases,
                        size_t count)
{
    test.device_id = device_id;
    for (size_t i = 0; i < count; i++)
        if (strcmp(cases[i].name, name) == 0) {
            start_watchdog(name);
            cases[i].body();
            return EXIT_SUCCESS;
        }
    fail_at(HERE, "the suite does not list CHILD(%s)", name);
}

int run_suite(int argc, char **argv, const test_case *cases, size_t count)
{
    if (argc == 4 && strcmp(argv[1], CHILD_OPTION) == 0)
        return run_as_child(argv[2], argv[3], cases, count);

    prepare_environment();
    start_watchdog("listing the devices");
    /* Khronos's loader cuts this list at its first colon, in place, and children need all of it. */
    const char *listed = getenv("OCL_ICD_FILENAMES");
    char *drivers = listed ? strdup(listed) : NULL;
    dagr_device_count();
    if (drivers)
        setenv("OCL_ICD_FILENAMES", drivers, 1);
    free(drivers);
    for (size_t i = 0; i < count; i++)
        plan_case(&cases[i], argc > 1 ? argv[1] : "");

    static struct CMUnitTest tests[MOST_RUNS];
    for (size_t i = 0; i < run_count; i++)
        tests[i] = (struct CMUnitTest){
            .name = runs[i].name, .test_func = execute, .initial_state = &runs[i]};
    const int failures = _cmocka_run_group_tests(argv[0], tests, run_count, NULL, NULL);
    start_watchdog("exit");
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
