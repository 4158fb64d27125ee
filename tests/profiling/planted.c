/* Programs with one known bottleneck each, or none. Their margins are wide enough for a busy
 * machine. */
#include "stage.h"

#include <string.h>

enum { STEPS = 100 };

static dagr_queue *cpu, *device;
static dagr_kernel *work;

static void healthy(void)
{
    dagr_buffer *shared = make_buffer("shared", 8);
    for (int i = 0; i < 4 * STEPS; i++)
        SUBMIT(cpu, .kernel = work, DAGR_ARGS(NS(MILLISECOND), dagr_read(shared)));
}

/* A chain, but one whose every task uses all the cores. */
static void healthy_ranges(void)
{
    dagr_buffer *state = make_buffer("state", 8);
    for (int i = 0; i < 4; i++)
        SUBMIT(cpu, .kernel = work, .range = DAGR_SHAPE(STEPS),
               DAGR_ARGS(NS(MILLISECOND), dagr_update(state)));
}

static void too_fine(void)
{
    dagr_kernel *speck = make_portable("speck", do_nothing);
    for (int i = 0; i < 500000; i++)
        SUBMIT(cpu, .kernel = speck);
}

static void serial_buffer(void)
{
    dagr_buffer *total = make_buffer("total", 8), *input = make_buffer("input", 8);
    for (int i = 0; i < STEPS; i++)
        SUBMIT(cpu, .kernel = work,
               DAGR_ARGS(NS(2 * MILLISECOND), dagr_read(input), dagr_update(total)));
}

static void serial_commuting(void)
{
    dagr_buffer *total = make_buffer("total", 8);
    for (int i = 0; i < 15 * STEPS; i++)
        SUBMIT(cpu, .kernel = work, DAGR_ARGS(NS(MILLISECOND / 10), dagr_commute(total)));
}

static void serial_queue(void)
{
    for (int i = 0; i < STEPS; i++) {
        SUBMIT(cpu, .kernel = work, DAGR_ARGS(NS(2 * MILLISECOND)));
        check(dagr_barrier(cpu, NULL));
    }
}

static void serial_waits(void)
{
    for (int i = 0; i < STEPS / 4; i++) {
        SUBMIT(cpu, .kernel = work, DAGR_ARGS(NS(10 * MILLISECOND)));
        check(dagr_queue_wait(cpu));
    }
}

static void submitter(void)
{
    for (int i = 0; i < STEPS; i++) {
        spin_for(2 * MILLISECOND);
        SUBMIT(cpu, .kernel = work, DAGR_ARGS(NS(MILLISECOND / 10)));
    }
}

static void bouncing(void)
{
    dagr_buffer *ball = make_buffer("ball", 32 << 20);
    dagr_kernel *hit = make_portable("hit", do_nothing);
    for (int i = 0; i < 20; i++)
        SUBMIT(i % 2 ? device : cpu, .kernel = hit, DAGR_ARGS(dagr_update(ball)));
}

/* The path is split, slow, merge. */
static void diamond(void)
{
    dagr_buffer *top = make_buffer("top", 8), *left = make_buffer("left", 8),
                *right = make_buffer("right", 8);
    SUBMIT(cpu, .kernel = make_portable("split", spin),
           DAGR_ARGS(NS(100 * MILLISECOND), dagr_overwrite(top)));
    SUBMIT(cpu, .kernel = make_portable("quick", spin),
           DAGR_ARGS(NS(MILLISECOND), dagr_read(top), dagr_overwrite(left)));
    SUBMIT(cpu, .kernel = make_portable("slow", spin),
           DAGR_ARGS(NS(200 * MILLISECOND), dagr_read(top), dagr_overwrite(right)));
    SUBMIT(cpu, .kernel = make_portable("merge", spin),
           DAGR_ARGS(NS(MILLISECOND), dagr_read(left), dagr_read(right)));
}

bool play_planted(const char *name, const char *device_id)
{
#define PROGRAM(function)                                                                          \
    {                                                                                              \
#function, function                                                                        \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } programs[] = {PROGRAM(healthy),       PROGRAM(healthy_ranges),   PROGRAM(too_fine),
                    PROGRAM(serial_buffer), PROGRAM(serial_commuting), PROGRAM(serial_queue),
                    PROGRAM(serial_waits),  PROGRAM(submitter),        PROGRAM(bouncing),
                    PROGRAM(diamond)};
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        if (strcmp(name, programs[i].name) == 0) {
            cpu = make_queue((dagr_queue_desc){.device = "cpu"});
            device = make_queue((dagr_queue_desc){.device = device_id});
            work = make_portable("work", spin);
            programs[i].play();
            return true;
        }
    }
    return false;
}
