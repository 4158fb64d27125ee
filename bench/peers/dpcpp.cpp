// DPC++ on the CPU device. The name of the executable picks the variant:
//   dpcpp-kernel  one buffer per cell, accessors, single_task
//   dpcpp-host    one buffer per cell, accessors, host_task
//   dpcpp-usm     in-order queue, USM, single_task (serializes every pattern)
// The submitter is an extra thread. The runner passes THREADS on through the environment.
#include <string_view>
#include <vector>

#include <sycl/sycl.hpp>

#include "bench.h"

using Buffers = std::vector<sycl::buffer<uint64_t>>;

template <bool OnHost, class Out, class... In>
static void launch(sycl::handler &handler, struct task task, uint32_t iters, Out out, In... in)
{
    auto body = [=] {
        const uint64_t values[MAX_ACCESSES] = {out[0], in[0]...};
        out[0] = task_value(&task, values, iters);
    };
    if constexpr (OnHost)
        handler.host_task(body);
    else
        handler.single_task(body);
}

template <bool OnHost>
static void submit(sycl::queue &queue, Buffers &buffers, const struct task &task, uint32_t iters)
{
    queue.submit([&](sycl::handler &handler) {
        auto in = [&](int k) {
            return sycl::accessor(buffers[task.access[k].cell], handler, sycl::read_only);
        };
        sycl::accessor out(buffers[task.access[0].cell], handler, sycl::read_write);
        switch (task.count) {
        case 1:
            return launch<OnHost>(handler, task, iters, out);
        case 2:
            return launch<OnHost>(handler, task, iters, out, in(1));
        case 3:
            return launch<OnHost>(handler, task, iters, out, in(1), in(2));
        case 4:
            return launch<OnHost>(handler, task, iters, out, in(1), in(2), in(3));
        }
    });
}

template <bool OnHost> static void run_buffers(struct bench &bench)
{
    const struct workload workload = bench.workload;
    sycl::queue queue(sycl::cpu_selector_v);

    while (bench_next_round(&bench)) {
        Buffers buffers; // written back to the cells on destruction
        for (uint32_t c = 0; c < workload.ncells; c++) {
            buffers.emplace_back(&workload.cells[c].value, 1,
                                 sycl::property::buffer::use_host_ptr());
            // Buffers are set up on first use: do that before the clock starts.
            queue.submit([&](sycl::handler &handler) {
                sycl::accessor touch(buffers[c], handler, sycl::read_write);
                if constexpr (OnHost)
                    handler.host_task([=] { (void)touch; });
                else
                    handler.single_task([=] { (void)touch; });
            });
        }
        queue.wait();

        bench_start(&bench);
        for (uint32_t i = 0; i < workload.ntasks; i++) {
            submit<OnHost>(queue, buffers, workload.tasks[i], workload.iters);
            if (workload.wait_each)
                queue.wait();
        }
        queue.wait_and_throw();
        bench_stop(&bench);
    }
    bench_finish(&bench);
}

static void run_usm(struct bench &bench)
{
    const struct workload workload = bench.workload;
    sycl::queue queue(sycl::cpu_selector_v, sycl::property::queue::in_order());
    cell *cells = sycl::malloc_device<cell>(workload.ncells, queue);

    while (bench_next_round(&bench)) {
        queue.copy(workload.cells, cells, workload.ncells).wait();
        bench_start(&bench);
        for (uint32_t i = 0; i < workload.ntasks; i++) {
            // Unlike queue::single_task, this form does not create an event.
            sycl::ext::oneapi::experimental::single_task(
                queue, [task = workload.tasks[i], cells, iters = workload.iters] {
                    task_run(&task, cells, iters);
                });
            if (workload.wait_each)
                queue.wait();
        }
        queue.wait_and_throw();
        bench_stop(&bench);
        queue.copy(cells, workload.cells, workload.ncells).wait();
    }
    bench_finish(&bench);
    sycl::free(cells, queue);
}

int main(int argc, char **argv)
{
    struct bench bench = bench_init(argc, argv);
    const std::string_view variant = bench.driver;
    if (variant == "dpcpp-usm")
        run_usm(bench);
    else if (variant == "dpcpp-host")
        run_buffers<true>(bench);
    else
        run_buffers<false>(bench);
}
