/* The baseline: the tasks in stream order, without a runtime. */
#include "bench.h"

int main(int argc, char **argv)
{
    struct bench bench = bench_init(argc, argv);
    while (bench_next_round(&bench)) {
        bench_start(&bench);
        workload_run_serial(&bench.workload);
        bench_stop(&bench);
    }
    bench_finish(&bench);
}
