/* Seeded random programs must do what running their steps one by one would.
 *
 * TEST_SEED=N runs the one program that a failure named, and TEST_ROUNDS=N runs N times as many. */
#include "random/program.h"

enum { MOST_DEVICES = 16 };

typedef struct campaign {
    const char *devices[MOST_DEVICES];
    size_t device_count;
    size_t programs; /* for each driver */
    atomic_size_t next_seed;
} campaign;

static size_t setting(const char *name, size_t fallback)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : fallback;
}

static void drive(size_t index, void *data)
{
    campaign *self = data;
    struct program *program = allocate(sizeof *program);
    struct record *record = allocate(sizeof *record);
    for (size_t i = 0; i < self->programs * setting("TEST_ROUNDS", 1); i++) {
        generate_program(program, setting("TEST_SEED", self->next_seed++), self->device_count);
        seeds_running[index] = program->seed;
        run_program(program, self->devices, record);
        check_against_oracle(program, record);
        restart_watchdog();
    }
    seeds_running[index] = 0;
}

static void run_campaign(campaign *self)
{
    static const struct {
        size_t threads, drivers;
        const char *in_place;
    } setups[] = {{1, 1, "1"}, {2, 3, "0"}, {4, 1, "0"}, {7, 3, "1"}};
    for (size_t i = 0; i < LENGTH(setups); i++) {
        fixture_reopen(setups[i].threads, setups[i].in_place);
        /* A kernel may not wait, so one that submits must not be the first to need a build. */
        for (size_t d = 0; d < self->device_count; d++) {
            dagr_queue *queue = QUEUE(.device = self->devices[d]);
            assert_ok(dagr_kernel_build(kernels.mix, queue));
            assert_ok(dagr_kernel_build(kernels.iota, queue));
        }
        run_threads(setups[i].drivers, drive, self);
    }
}

static void programs_on_one_device_match_the_oracle(void)
{
    const bool on_cpu = test.device.backend == DAGR_BACKEND_CPU;
    run_campaign(&(campaign){.devices = {test.device_id},
                             .device_count = 1,
                             .programs = on_cpu ? (SANITIZED ? 10 : 60) : 4,
                             .next_seed = 1});
}

static void programs_across_all_devices_match_the_oracle(void)
{
    campaign self = {.programs = SANITIZED ? 5 : 20, .next_seed = 1000000};
    dagr_device_info device;
    while (self.device_count < MOST_DEVICES &&
           dagr_device_get(self.device_count, &device) == DAGR_OK)
        self.devices[self.device_count++] = device.id;
    assert_at_most(3, self.device_count);
    run_campaign(&self);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, programs_on_one_device_match_the_oracle),
        TEST(CPU, programs_across_all_devices_match_the_oracle),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
