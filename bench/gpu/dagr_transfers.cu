// Dagr's uploads and downloads beside cudaMemcpy, in GB/s, from pageable and from pinned memory.
#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "check.h"
#include "common.cuh"

constexpr size_t WORDS = 32 << 20, BYTES = WORDS * sizeof(unsigned);

struct RoundTrip {
    double upload_ns, download_ns;
};

// Each side writes its memory before timing a transfer, so that both start with the same caches.
static void write_words(unsigned *words, unsigned first)
{
    std::iota(words, words + WORDS, first);
}

static RoundTrip time_cuda(unsigned *host, unsigned *device, unsigned first)
{
    const auto time_copy = [](void *to, const void *from, cudaMemcpyKind direction) {
        return elapsed_ns([&] {
            check(cudaMemcpy(to, from, BYTES, direction));
            check(cudaDeviceSynchronize()); // a pageable upload returns once it is staged
        });
    };
    write_words(host, first);
    return {time_copy(device, host, cudaMemcpyHostToDevice),
            time_copy(host, device, cudaMemcpyDeviceToHost)};
}

static void expect_words(dagr_buffer *buffer, unsigned first)
{
    dagr_mapping mapping;
    check(dagr_map(dagr_read(buffer), &mapping));
    const auto *words = static_cast<const unsigned *>(mapping.data);
    if (!std::all_of(words, words + WORDS, [&](unsigned word) { return word == first++; }))
        fail("transfers", "the data did not come back as it was sent");
    check(dagr_unmap(&mapping));
}

// The data comes back in another buffer, since Dagr would not download what the host still has.
static RoundTrip time_dagr(dagr_queue *queue, dagr_buffer *sent, dagr_buffer *received,
                           unsigned first)
{
    const auto time_task = [&](auto move, dagr_buffer *buffer) {
        return elapsed_ns([&] {
            check(move(queue, dagr_read(buffer), nullptr));
            check(dagr_queue_wait(queue));
        });
    };
    dagr_mapping mapping;
    check(dagr_map(dagr_overwrite(sent), &mapping));
    write_words(static_cast<unsigned *>(mapping.data), first);
    check(dagr_unmap(&mapping));

    const double upload_ns = time_task(dagr_prefetch, sent);
    check(dagr_copy(queue, {.from = sent, .to = received}));
    check(dagr_queue_wait(queue));
    const double download_ns = time_task(dagr_update_host, received);
    expect_words(received, first);
    return {upload_ns, download_ns};
}

static dagr_buffer *wrap(dagr_runtime *runtime, unsigned *words)
{
    dagr_buffer *buffer;
    check(dagr_buffer_create(
        runtime, {.host = words, .element_size = sizeof *words, .shape = DAGR_SHAPE(WORDS)},
        &buffer));
    return buffer;
}

static void print_bandwidths(const std::string &memory, const char *contender, RoundTrip trip)
{
    print_sample(("upload, " + memory).c_str(), contender, BYTES / trip.upload_ns);
    print_sample(("download, " + memory).c_str(), contender, BYTES / trip.download_ns);
}

// host holds three arrays of WORDS: CUDA's, and the two that Dagr wraps.
static void compare(const std::string &memory, unsigned *host)
{
    unsigned *device;
    dagr_runtime *runtime;
    dagr_queue *queue;
    check(cudaMalloc(&device, BYTES));
    check(dagr_runtime_create(nullptr, &runtime));
    check(dagr_queue_create(runtime, {.device = "cuda"}, &queue));
    dagr_buffer *sent = wrap(runtime, host + WORDS), *received = wrap(runtime, host + 2 * WORDS);

    for (int round = 0; round <= ROUNDS; round++) {
        const RoundTrip cuda = time_cuda(host, device, round);
        const RoundTrip dagr = time_dagr(queue, sent, received, round);
        if (round > 0) {
            print_bandwidths(memory, "CUDA", cuda);
            print_bandwidths(memory, "Dagr", dagr);
        }
    }
    check(dagr_runtime_destroy(runtime));
    check(cudaFree(device));
}

int main()
{
    require_gpu();
    compare("pageable", std::vector<unsigned>(3 * WORDS).data());

    unsigned *pinned;
    check(cudaMallocHost(&pinned, 3 * BYTES));
    compare("pinned", pinned);
    check(cudaFreeHost(pinned));
}
