// What hand-written CUDA pays for a tiny kernel: the floor for a runtime built on it.
#include <vector>

#include "common.cuh"
#include "kernels.cuh"

constexpr int CELLS = 1024, GRAPH_NODES = 200;

// GRAPH_NODES kernels, as `chains` independent chains.
class Graph
{
public:
    Graph(unsigned *cells, int chains) : nodes(GRAPH_NODES)
    {
        check(cudaGraphCreate(&graph, 0));
        for (int i = 0; i < GRAPH_NODES; i++) {
            unsigned *cell = cells + i % chains * CELL_WORDS;
            int rounds = 0;
            void *args[] = {&cell, &rounds};
            const cudaKernelNodeParams params = {(void *)bump, 1, 1, 0, args, nullptr};
            const bool first = i < chains;
            check(cudaGraphAddKernelNode(&nodes[i], graph, first ? nullptr : &nodes[i - chains],
                                         first ? 0 : 1, &params));
        }
        check(cudaGraphInstantiate(&executable, graph));
    }

    Graph(const Graph &) = delete;

    ~Graph()
    {
        check(cudaGraphExecDestroy(executable));
        check(cudaGraphDestroy(graph));
    }

    void point_every_node_at(unsigned *cell)
    {
        int rounds = 0;
        void *args[] = {&cell, &rounds};
        const cudaKernelNodeParams params = {(void *)bump, 1, 1, 0, args, nullptr};
        for (cudaGraphNode_t node : nodes)
            check(cudaGraphExecKernelNodeSetParams(executable, node, &params));
    }

    void launch(cudaStream_t stream)
    {
        check(cudaGraphLaunch(executable, stream));
    }

private:
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    std::vector<cudaGraphNode_t> nodes;
};

static void measure_chains(unsigned *cell, const cudaStream_t *streams)
{
    const cudaStream_t stream = streams[0];
    cudaEvent_t untimed, start, end;
    check(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));

    measure("chain, one stream", CHAIN_TASKS, [&] {
        for (int i = 0; i < CHAIN_TASKS; i++)
            bump<<<1, 1, 0, stream>>>(cell, 0);
    });
    measure("chain, untimed event after each", CHAIN_TASKS, [&] {
        for (int i = 0; i < CHAIN_TASKS; i++) {
            bump<<<1, 1, 0, stream>>>(cell, 0);
            check(cudaEventRecord(untimed, stream));
        }
    });
    measure("chain, two timed events around each", CHAIN_TASKS, [&] {
        for (int i = 0; i < CHAIN_TASKS; i++) {
            check(cudaEventRecord(start, stream));
            bump<<<1, 1, 0, stream>>>(cell, 0);
            check(cudaEventRecord(end, stream));
        }
    });
    measure("chain, hopping between streams", CHAIN_TASKS, [&] {
        for (int i = 0; i < CHAIN_TASKS; i++) {
            check(cudaStreamWaitEvent(streams[i % 2], untimed));
            bump<<<1, 1, 0, streams[i % 2]>>>(cell, 0);
            check(cudaEventRecord(untimed, streams[i % 2]));
        }
    });
    constexpr int callbacks = 2000;
    const cudaHostFn_t do_nothing = [](void *) {};
    measure("chain, host callback after each", callbacks, [&] {
        for (int i = 0; i < callbacks; i++) {
            bump<<<1, 1, 0, stream>>>(cell, 0);
            check(cudaLaunchHostFunc(stream, do_nothing, nullptr));
        }
    });
    measure("launch and wait", WAITED_TASKS, [&] {
        for (int i = 0; i < WAITED_TASKS; i++) {
            bump<<<1, 1, 0, stream>>>(cell, 0);
            check(cudaStreamSynchronize(stream));
        }
    });
}

static void measure_graphs(unsigned *cells, cudaStream_t stream)
{
    constexpr int replays = CHAIN_TASKS / GRAPH_NODES, rebuilds = 20;
    for (int chains : {1, 8}) {
        Graph graph(cells, chains);
        measure(chains == 1 ? "graph replay, 1 chain" : "graph replay, 8 chains", CHAIN_TASKS, [&] {
            for (int i = 0; i < replays; i++)
                graph.launch(stream);
        });
    }
    Graph pair[] = {{cells, 1}, {cells, 1}};
    measure("graph replay, every node's arguments updated", CHAIN_TASKS, [&] {
        for (int i = 0; i < replays; i++) {
            pair[i % 2].point_every_node_at(cells + i % CELLS * CELL_WORDS);
            pair[i % 2].launch(stream);
        }
    });
    measure("graph built anew for each launch", rebuilds * GRAPH_NODES, [&] {
        for (int i = 0; i < rebuilds; i++)
            Graph(cells, 1).launch(stream);
    });
}

static void measure_long_kernels(unsigned *cells, const cudaStream_t *streams)
{
    for (int used : {1, STREAMS}) {
        const char *name = used == 1 ? "8 chains of long kernels, 1 stream"
                                     : "8 chains of long kernels, 8 streams";
        measure(name, LONG_TASKS, [&] {
            for (int i = 0; i < LONG_TASKS; i++)
                bump<<<1, 1, 0, streams[i % used]>>>(cells + i % STREAMS * CELL_WORDS, LONG_ROUNDS);
        });
    }
}

int main()
{
    require_gpu();
    unsigned *cells;
    check(cudaMalloc(&cells, CELLS * CELL_WORDS * sizeof *cells));
    cudaStream_t streams[STREAMS];
    for (cudaStream_t &stream : streams)
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

    measure_chains(cells, streams);
    measure_graphs(cells, streams[0]);
    measure_long_kernels(cells, streams);
}
