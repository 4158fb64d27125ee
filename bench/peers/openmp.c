/* OpenMP tasks with depend clauses. The submitter is one of the THREADS. */
#include "bench.h"

#define CELL(k) cells[task->access[k].cell]

/* OpenMP orders `out` and `inout` alike, so the written cell is always `inout`. */
static void submit(const struct task *task, struct cell *cells, uint32_t iters)
{
    switch (task->count) {
    case 1:
#pragma omp task depend(inout : CELL(0))
        task_run(task, cells, iters);
        break;
    case 2:
#pragma omp task depend(inout : CELL(0)) depend(in : CELL(1))
        task_run(task, cells, iters);
        break;
    case 3:
#pragma omp task depend(inout : CELL(0)) depend(in : CELL(1), CELL(2))
        task_run(task, cells, iters);
        break;
    case 4:
#pragma omp task depend(inout : CELL(0)) depend(in : CELL(1), CELL(2), CELL(3))
        task_run(task, cells, iters);
        break;
    }
}

int main(int argc, char **argv)
{
    struct bench bench = bench_init(argc, argv);
    const struct workload workload = bench.workload;

    while (bench_next_round(&bench)) {
#pragma omp parallel num_threads(bench.threads)
#pragma omp master
        {
            bench_start(&bench);
            for (uint32_t i = 0; i < workload.ntasks; i++) {
                submit(&workload.tasks[i], workload.cells, workload.iters);
                if (workload.wait_each) {
#pragma omp taskwait
                }
            }
#pragma omp taskwait
            bench_stop(&bench);
        }
    }
    bench_finish(&bench);
}
