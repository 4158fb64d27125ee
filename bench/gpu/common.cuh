// Error checks, timing and the shapes of the workloads, for every CUDA program here.
#ifndef BENCH_GPU_COMMON_CUH
#define BENCH_GPU_COMMON_CUH

#include <cuda_runtime.h>

#include "program.h"
#include "timing.h"

constexpr int CHAIN_TASKS = 20000, WAITED_TASKS = 5000, STENCIL_TASKS = 10000, LONG_TASKS = 4000;
constexpr int STREAMS = 8, STENCIL_WIDTH = 8;
constexpr int LONG_ROUNDS = 100000; // makes bump last about 90 us on an H100
constexpr int CELL_WORDS = 32;      // cells are a cache line apart

// The cells of task i of a double-buffered stencil that wraps around.
struct StencilTask {
    int out, left, right;

    explicit StencilTask(int i)
    {
        const int x = i % STENCIL_WIDTH;
        const int to = i / STENCIL_WIDTH % 2 * STENCIL_WIDTH, from = STENCIL_WIDTH - to;
        out = to + x;
        left = from + x;
        right = from + (x + 1) % STENCIL_WIDTH;
    }
};

inline void check(cudaError_t error)
{
    if (error != cudaSuccess)
        fail(cudaGetErrorName(error), cudaGetErrorString(error));
}

// Names the device in a note, or exits with EXIT_NO_DEVICE.
inline void require_gpu()
{
    cudaDeviceProp device;
    const cudaError_t error = cudaGetDeviceProperties(&device, 0);
    if (error != cudaSuccess) {
        fprintf(stderr, "no usable CUDA device (%s)\n", cudaGetErrorString(error));
        exit(EXIT_NO_DEVICE);
    }
    printf("# CUDA device: %s\n", device.name);
}

template <class Run> double elapsed_ns(Run run)
{
    const double start = now_ns();
    run();
    return now_ns() - start;
}

// Prints the microseconds a task of each round of launch(), up to when the device falls idle.
template <class Launch> void measure(const char *name, int tasks, Launch launch)
{
    for (int round = 0; round <= ROUNDS; round++) {
        const double ns = elapsed_ns([&] {
            launch();
            check(cudaDeviceSynchronize());
        });
        check(cudaGetLastError());
        if (round > 0)
            print_sample(name, "us", ns / 1e3 / tasks);
    }
}

#endif
