/* What Dagr holds and burns: the growth of peak resident memory, from before the runtime exists to
 * the end of ten million tasks submitted with no wait, and then the CPU time that it uses idle. */
#include "check.h"
#include "peak.h"
#include "player.h"
#include "timing.h"

/* A short stream is played many times, so that the stream itself takes little memory. */
enum { STREAM_TASKS = 20000, PLAYS = 500 };
enum { IDLE_NS = 500000000 };

static double idle_percent_of_a_core(void)
{
    const double wall = now_ns(), cpu = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    nanosleep(&(struct timespec){.tv_nsec = IDLE_NS}, NULL);
    return 100 * (clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu) / (now_ns() - wall);
}

static uint64_t serial_checksum(const struct workload *workload)
{
    workload_reset(workload);
    for (int play = 0; play < PLAYS; play++)
        workload_run_serial(workload);
    return workload_checksum(workload);
}

static void measure(const char *pattern, struct workload *workload, int threads)
{
    const uint64_t expected = serial_checksum(workload);
    workload_reset(workload);

    const double before = peak_resident_mb();
    struct player player = player_create(workload, threads);
    player_wrap_cells(&player);
    for (int play = 0; play < PLAYS; play++)
        player_submit(&player);
    check(dagr_queue_wait(player.queue));
    const double growth = peak_resident_mb() - before;
    const double idle = idle_percent_of_a_core();
    player_destroy(&player);

    if (workload_checksum(workload) != expected)
        fail(pattern, "the result differs from that of serial code");
    print_sample(pattern, "MB", growth);
    print_sample(pattern, "idle %", idle);
}

int main(int argc, char **argv)
{
    const char *const arguments = "PATTERN THREADS\nPATTERN: " PATTERN_NAMES;
    if (argc != 3)
        usage(argv[0], arguments);
    const int threads = parse_number(argv[2], 1, MAX_THREADS);

    continue_in_child();
    struct workload workload;
    if (!workload_init(&workload, argv[1], STREAM_TASKS, 0, 2 * threads))
        usage(argv[0], arguments);
    measure(argv[1], &workload, threads);
    workload_free(&workload);
}
