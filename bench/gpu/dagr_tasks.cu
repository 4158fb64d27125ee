// Dagr beside hand-written stream code: microseconds a kernel, from the first launch until all are
// done. The two alternate in one process, launch the same kernels, and must get the same results.
#include <filesystem>
#include <fstream>
#include <numeric>
#include <string>
#include <vector>

#include "check.h"
#include "common.cuh"
#include "kernels.cuh"

constexpr int CELLS = 2 * STENCIL_WIDTH;

using Values = std::vector<unsigned>;

static Values initial_values()
{
    Values values(CELLS);
    std::iota(values.begin(), values.end(), 1);
    return values;
}

// The build puts it beside the executable.
static std::string read_ptx()
{
    const auto path =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("kernels.ptx");
    std::string ptx;
    if (!std::getline(std::ifstream(path), ptx, '\0'))
        fail(path.c_str(), "cannot be read");
    return ptx;
}

// Keeps order by giving each cell one stream, so a stencil needs stream_count == 1.
class ByHand
{
public:
    ByHand(int stream_count, bool profiling) : streams(stream_count), profiling(profiling)
    {
        check(cudaMalloc(&cells, CELLS * pitch));
        check(cudaMemcpy2D(cells, pitch, initial_values().data(), word, word, CELLS,
                           cudaMemcpyHostToDevice));
        check(cudaDeviceSynchronize());
        for (cudaStream_t &stream : streams)
            check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        check(cudaEventCreate(&start));
        check(cudaEventCreate(&end));
    }

    ByHand(const ByHand &) = delete;

    ~ByHand()
    {
        check(cudaEventDestroy(start));
        check(cudaEventDestroy(end));
        for (cudaStream_t stream : streams)
            check(cudaStreamDestroy(stream));
        check(cudaFree(cells));
    }

    void launch_bump(int cell, int rounds)
    {
        const cudaStream_t stream = streams[cell % streams.size()];
        if (profiling)
            check(cudaEventRecord(start, stream));
        bump<<<1, 1, 0, stream>>>(address(cell), rounds);
        if (profiling)
            check(cudaEventRecord(end, stream));
    }

    void launch_mix(StencilTask task)
    {
        mix<<<1, 1, 0, streams[0]>>>(address(task.out), address(task.left), address(task.right));
    }

    void wait()
    {
        for (cudaStream_t stream : streams)
            check(cudaStreamSynchronize(stream));
    }

    Values results() const
    {
        Values values(CELLS);
        check(cudaGetLastError());
        check(cudaMemcpy2D(values.data(), word, cells, pitch, word, CELLS, cudaMemcpyDeviceToHost));
        return values;
    }

private:
    static constexpr size_t word = sizeof(unsigned), pitch = CELL_WORDS * word;

    unsigned *address(int cell) const
    {
        return cells + cell * CELL_WORDS;
    }

    unsigned *cells;
    std::vector<cudaStream_t> streams;
    bool profiling;
    cudaEvent_t start, end;
};

// One queue, and one wrapped buffer a cell.
class OnDagr
{
public:
    OnDagr(bool in_order, bool profiling) : profiling(profiling)
    {
        const std::string ptx = read_ptx();
        check(dagr_runtime_create(nullptr, &runtime));
        check(dagr_queue_create(
            runtime, {.device = "cuda", .in_order = in_order, .profiling = profiling}, &queue));
        check(dagr_kernel_create(runtime, {.name = "bump", .cuda_ptx = ptx.c_str()}, &bump_kernel));
        check(dagr_kernel_create(runtime, {.name = "mix", .cuda_ptx = ptx.c_str()}, &mix_kernel));
        for (int c = 0; c < CELLS; c++) {
            const dagr_buffer_desc cell = {.host = &values[c],
                                           .shape = DAGR_SHAPE(sizeof values[c])};
            check(dagr_buffer_create(runtime, cell, &cells[c]));
        }
    }

    OnDagr(const OnDagr &) = delete;

    ~OnDagr()
    {
        check(dagr_runtime_destroy(runtime));
    }

    // With profiling the events are kept until the wait, as by a program that wants their times.
    void launch_bump(int cell, int rounds)
    {
        check(dagr_submit(
            queue, {.kernel = bump_kernel, DAGR_ARGS(dagr_update(cells[cell]), DAGR_VALUE(rounds))},
            profiling ? &events.emplace_back() : nullptr));
    }

    void launch_mix(StencilTask task)
    {
        const dagr_arg out = dagr_update(cells[task.out]);
        const dagr_arg left = dagr_read(cells[task.left]), right = dagr_read(cells[task.right]);
        check(dagr_submit(queue, {.kernel = mix_kernel, DAGR_ARGS(out, left, right)}));
    }

    void wait()
    {
        check(dagr_queue_wait(queue));
        for (dagr_event *event : events)
            dagr_event_release(event);
        events.clear();
    }

    // Ends the use of the cells.
    Values results()
    {
        for (dagr_buffer *cell : cells)
            check(dagr_buffer_destroy(cell));
        return values;
    }

private:
    Values values = initial_values();
    bool profiling;
    dagr_runtime *runtime;
    dagr_queue *queue;
    dagr_kernel *bump_kernel, *mix_kernel;
    dagr_buffer *cells[CELLS];
    std::vector<dagr_event *> events;
};

struct Setup {
    int tasks;
    int streams = 1;       // for the hand-written code; Dagr picks its own
    bool in_order = false; // for Dagr
    bool profiling = false;
};

// launch(contender, i) launches task i on a ByHand or an OnDagr.
template <class Launch> static void compare(const char *name, Setup setup, Launch launch)
{
    ByHand by_hand(setup.streams, setup.profiling);
    OnDagr on_dagr(setup.in_order, setup.profiling);
    const auto us_a_task = [&](auto &contender) {
        const double ns = elapsed_ns([&] {
            for (int i = 0; i < setup.tasks; i++)
                launch(contender, i);
            contender.wait();
        });
        return ns / 1e3 / setup.tasks;
    };

    for (int round = 0; round <= ROUNDS; round++) {
        const double cuda = us_a_task(by_hand), dagr = us_a_task(on_dagr);
        if (round > 0) {
            print_sample(name, "CUDA", cuda);
            print_sample(name, "Dagr", dagr);
        }
    }
    if (on_dagr.results() != by_hand.results())
        fail(name, "Dagr's result differs from that of the hand-written code");
}

int main()
{
    require_gpu();
    const auto chain = [](auto &contender, int) { contender.launch_bump(0, 0); };
    const auto stencil = [](auto &contender, int i) { contender.launch_mix(StencilTask(i)); };
    const auto launch_and_wait = [](auto &contender, int) {
        contender.launch_bump(0, 0);
        contender.wait();
    };
    const auto long_chains = [](auto &contender, int i) {
        contender.launch_bump(i % STREAMS, LONG_ROUNDS);
    };

    compare("chain", {.tasks = CHAIN_TASKS}, chain);
    compare("chain, in-order queue", {.tasks = CHAIN_TASKS, .in_order = true}, chain);
    compare("chain, profiling", {.tasks = CHAIN_TASKS, .profiling = true}, chain);
    compare("launch and wait", {.tasks = WAITED_TASKS}, launch_and_wait);
    compare("stencil", {.tasks = STENCIL_TASKS}, stencil);
    compare("8 long chains, CUDA on 1 stream", {.tasks = LONG_TASKS}, long_chains);
    compare("8 long chains, CUDA on 8 streams", {.tasks = LONG_TASKS, .streams = STREAMS},
            long_chains);
}
