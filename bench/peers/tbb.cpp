// oneTBB flow graph: build the whole graph, then run it. The submitter is one
// of the THREADS. Finding the edges and destroying the graph are not timed.
#include <deque>

#include <oneapi/tbb/flow_graph.h>
#include <oneapi/tbb/global_control.h>

#include "bench.h"
#include "edges.hpp"

namespace flow = tbb::flow;

int main(int argc, char **argv)
{
    struct bench bench = bench_init(argc, argv);
    const struct workload workload = bench.workload;
    const Edges edges(workload);
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, bench.threads);

    while (bench_next_round(&bench)) {
        flow::graph graph;
        std::deque<flow::continue_node<flow::continue_msg>> nodes;

        bench_start(&bench);
        for (uint32_t i = 0; i < workload.ntasks; i++) {
            auto &node = nodes.emplace_back(graph, [&workload, i](flow::continue_msg) {
                task_run(&workload.tasks[i], workload.cells, workload.iters);
            });
            if (workload.wait_each) {
                node.try_put({});
                graph.wait_for_all();
            } else {
                for (uint32_t p : edges.predecessors(i))
                    flow::make_edge(nodes[p], node);
            }
        }
        for (uint32_t i = 0; i < workload.ntasks && !workload.wait_each; i++)
            if (edges.predecessors(i).empty())
                nodes[i].try_put({});
        graph.wait_for_all();
        bench_stop(&bench);
    }
    bench_finish(&bench);
}
