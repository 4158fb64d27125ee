// What enable_profiling and barriers cost on an in-order DPC++ CPU queue: nanoseconds a command,
// from the first submit until the queue is empty.
#include <sycl/sycl.hpp>

#include "program.h"
#include "timing.h"

template <class Submit> static void measure(const char *name, Submit submit)
{
    constexpr int count = 5000;
    namespace property = sycl::property::queue;
    sycl::queue queues[] = {
        sycl::queue(sycl::cpu_selector_v, {property::in_order()}),
        sycl::queue(sycl::cpu_selector_v, {property::in_order(), property::enable_profiling()})};

    // Alternate between the queues, so that drift affects both.
    for (int round = 0; round <= ROUNDS; round++)
        for (bool profiling : {false, true}) {
            const double start = now_ns();
            for (int i = 0; i < count; i++)
                submit(queues[profiling]);
            queues[profiling].wait();
            if (round > 0)
                print_sample(name, profiling ? "on" : "off", (now_ns() - start) / count);
        }
}

int main()
{
    auto kernel = [](sycl::queue &queue) { return queue.single_task([] {}); };
    auto barrier = [](sycl::queue &queue) { queue.ext_oneapi_submit_barrier(); };

    measure("kernel", kernel);
    measure("barrier", barrier);
    measure("kernel+barrier", [&](sycl::queue &queue) {
        kernel(queue);
        barrier(queue);
    });
    measure("kernel+wait", [&](sycl::queue &queue) { kernel(queue).wait(); });
}
