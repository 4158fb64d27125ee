// CUDASTF's cost for a tiny kernel, with dependencies inferred from accesses.
#include <vector>

#include <cuda/experimental/stf.cuh>

#include "common.cuh"
#include "kernels.cuh"

namespace stf = cuda::experimental::stf;

using Cells = std::vector<stf::logical_data<stf::slice<unsigned>>>;

constexpr int TASKS = STENCIL_TASKS, CELLS = 64;

template <class Submit> static void measure_stream(const char *name, Submit submit)
{
    std::vector<unsigned> values(CELLS, 1);
    stf::stream_ctx context;
    Cells cells;
    for (unsigned &value : values)
        cells.push_back(context.logical_data(stf::make_slice(&value, 1)));

    measure(name, TASKS, [&] {
        for (int i = 0; i < TASKS; i++)
            submit(context, cells, i);
    });
    context.finalize();
}

static void submit_chain(stf::stream_ctx &context, Cells &cells, int)
{
    context.task(cells[0].rw())->*[](cudaStream_t stream, auto out) {
        mix<<<1, 1, 0, stream>>>(out.data_handle(), out.data_handle(), out.data_handle());
    };
}

static void submit_stencil(stf::stream_ctx &context, Cells &cells, int i)
{
    const StencilTask task(i);
    auto &to = cells[task.out], &first = cells[task.left], &second = cells[task.right];
    context.task(to.rw(), first.read(), second.read())
            ->*[](cudaStream_t stream, auto out, auto a, auto b) {
                    mix<<<1, 1, 0, stream>>>(out.data_handle(), a.data_handle(), b.data_handle());
                };
}

int main()
{
    require_gpu();
    measure_stream("chain", submit_chain);
    measure_stream("stencil", submit_stencil);
}
