// Taskflow: build the whole graph, then run it on THREADS workers while the
// submitter sleeps. Finding the edges and destroying the graph are not timed.
#include <taskflow/taskflow.hpp>

#include "bench.h"
#include "edges.hpp"

static void run_rounds(struct bench &bench)
{
    const struct workload workload = bench.workload;
    const Edges edges(workload);
    tf::Executor executor(bench.threads);
    std::vector<tf::Task> nodes(workload.ntasks);

    while (bench_next_round(&bench)) {
        tf::Taskflow graph;

        bench_start(&bench);
        for (uint32_t i = 0; i < workload.ntasks; i++) {
            auto body = [&workload, i] {
                task_run(&workload.tasks[i], workload.cells, workload.iters);
            };
            if (workload.wait_each) {
                executor.async(body).wait();
            } else {
                nodes[i] = graph.emplace(body);
                for (uint32_t p : edges.predecessors(i))
                    nodes[p].precede(nodes[i]);
            }
        }
        executor.run(graph).wait();
        bench_stop(&bench);
    }
}

int main(int argc, char **argv)
{
    struct bench bench = bench_init(argc, argv);
    try {
        run_rounds(bench);
    } catch (const std::exception &error) {
        fail(bench.driver, error.what());
    }
    bench_finish(&bench);
}
