/* Seeded random programs must do what running their steps one by one would.
 *
 * TEST_SEED=N runs the one program that a failure named, and TEST_ROUNDS=N runs N times as many. */
#include "random/blend.h"

typedef struct campaign {
    machine machine;
    bool has_boxes;
    size_t programs; /* for each driver */
    size_t drivers;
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
    program->machine = &self->machine;
    program->has_boxes = self->has_boxes;
    program->is_alone = self->drivers == 1;
    for (size_t i = 0; i < self->programs * setting("TEST_ROUNDS", 1); i++) {
        seeds_running[index] = program->seed = setting("TEST_SEED", self->next_seed++);
        generate_program(program);
        run_program(program, record);
        check_against_oracle(program, record);
        restart_watchdog();
    }
    seeds_running[index] = 0;
}

/* A kernel may not wait, so one that submits must not be the first to need a build. */
static void build_kernels(const machine *devices)
{
    blend_create();
    for (size_t d = 0; d < devices->device_count; d++) {
        dagr_queue *queue = QUEUE(.device = devices->devices[d].id);
        assert_ok(dagr_kernel_build(blend_kernel, queue));
        assert_ok(dagr_kernel_build(kernels.scramble, queue));
    }
}

static void run_campaign(campaign *self)
{
    /* A program that is alone sets its own budget. */
    static const struct {
        size_t threads, drivers;
        const char *in_place;
        uint64_t shared_budget;
    } setups[] = {{1, 1, "1", 0}, {2, 3, "0", 0}, {4, 1, "0", 0}, {7, 3, "1", 3 * WORDS_BYTES}};
    for (size_t i = 0; i < LENGTH(setups); i++) {
        fixture_reopen(setups[i].threads, setups[i].in_place);
        build_kernels(&self->machine);
        set_budgets(&self->machine, setups[i].shared_budget);
        self->drivers = setups[i].drivers;
        run_threads(self->drivers, drive, self);
    }
}

static void run_on_one_device(bool has_boxes)
{
    const bool on_cpu = test.device.backend == DAGR_BACKEND_CPU;
    run_campaign(&(campaign){.machine = {{test.device}, 1},
                             .has_boxes = has_boxes,
                             .programs = on_cpu ? (SANITIZED ? 10 : 60) : 4,
                             .next_seed = 1});
}

static void run_across_all_devices(bool has_boxes)
{
    campaign self = {.has_boxes = has_boxes, .programs = SANITIZED ? 5 : 20, .next_seed = 1000000};
    self.machine.device_count = least(dagr_device_count(), MOST_DEVICES);
    assert_at_most(3, self.machine.device_count);
    for (size_t d = 0; d < self.machine.device_count; d++)
        assert_ok(dagr_device_get(d, &self.machine.devices[d]));
    run_campaign(&self);
}

static void whole_buffers_on_one_device_match_the_oracle(void)
{
    run_on_one_device(false);
}

static void whole_buffers_across_all_devices_match_the_oracle(void)
{
    run_across_all_devices(false);
}

static void boxes_on_one_device_match_the_oracle(void)
{
    run_on_one_device(true);
}

static void boxes_across_all_devices_match_the_oracle(void)
{
    run_across_all_devices(true);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, whole_buffers_on_one_device_match_the_oracle),
        TEST(CPU, whole_buffers_across_all_devices_match_the_oracle),
        TEST(ALL, boxes_on_one_device_match_the_oracle),
        TEST(CPU, boxes_across_all_devices_match_the_oracle),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
