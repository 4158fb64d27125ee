/* Dagr on the patterns. The submitter is one of the THREADS. */
#include "bench.h"
#include "check.h"
#include "player.h"

int main(int argc, char **argv)
{
    struct bench bench = bench_init(argc, argv);
    struct player player = player_create(&bench.workload, bench.threads);

    while (bench_next_round(&bench)) {
        player_wrap_cells(&player);
        bench_start(&bench);
        player_submit(&player);
        check(dagr_queue_wait(player.queue));
        bench_stop(&bench);
        player_unwrap_cells(&player);
    }
    player_destroy(&player);
    bench_finish(&bench);
}
