// Dagr's uploads and downloads beside cudaMemcpy, in GB/s: the first time that ordinary memory
// moves, beside a pageable copy, and when it moves again, beside a pinned one.
#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "check.h"
#include "common.cuh"

// What moves is a box of this many words, in an array whose rows may be longer.
constexpr size_t WIDTH = 4096, HEIGHT = 8192;
constexpr size_t ROW_BYTES = WIDTH * sizeof(unsigned), BYTES = ROW_BYTES * HEIGHT;

struct Layout {
    const char *name;
    size_t pitch, margin; // words in a row of the array, and before the box in each

    size_t words() const
    {
        return pitch * HEIGHT;
    }

    dagr_box box() const
    {
        return {.offset = {margin, 0}, .shape = DAGR_SHAPE(WIDTH, HEIGHT)};
    }
};

// Data comes back in a second array, since Dagr would not download what the host still has.
template <class Array> struct Pair {
    Array sent, received;
};

struct RoundTrip {
    double upload_ns, download_ns;
};

struct Device {
    unsigned *words; // for cudaMemcpy
    dagr_runtime *runtime;
    dagr_queue *queue;
};

// Each side writes its memory before timing a transfer, so that both start with the same caches.
static void write_box(const Layout &layout, unsigned *array, unsigned first)
{
    for (size_t y = 0; y < HEIGHT; y++) {
        unsigned *row = array + layout.margin + y * layout.pitch;
        std::iota(row, row + WIDTH, first + y * WIDTH);
    }
}

static void expect_box(const Layout &layout, const unsigned *array, unsigned first)
{
    for (size_t y = 0; y < HEIGHT; y++) {
        const unsigned *row = array + layout.margin + y * layout.pitch;
        if (!std::all_of(row, row + WIDTH, [&](unsigned word) { return word == first++; }))
            fail("transfers", "the data did not come back as it was sent");
    }
}

// Every trip sends different words, so that none can pass on what an earlier one left.
static unsigned next_first_word()
{
    static unsigned first;
    return ++first;
}

static double time_memcpy(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                          cudaMemcpyKind direction)
{
    return elapsed_ns([&] {
        check(to_pitch == from_pitch
                  ? cudaMemcpy(to, from, BYTES, direction)
                  : cudaMemcpy2D(to, to_pitch, from, from_pitch, ROW_BYTES, HEIGHT, direction));
        check(cudaDeviceSynchronize()); // a pageable upload returns once it is staged
    });
}

static RoundTrip time_cuda(const Device &device, const Layout &layout, Pair<unsigned *> host)
{
    const size_t pitch = layout.pitch * sizeof(unsigned);
    const unsigned first = next_first_word();
    write_box(layout, host.sent, first);
    const RoundTrip trip = {time_memcpy(device.words, ROW_BYTES, host.sent + layout.margin, pitch,
                                        cudaMemcpyHostToDevice),
                            time_memcpy(host.received + layout.margin, pitch, device.words,
                                        ROW_BYTES, cudaMemcpyDeviceToHost)};
    expect_box(layout, host.received, first);
    return trip;
}

static RoundTrip time_dagr(const Device &device, const Layout &layout, Pair<dagr_buffer *> buffers)
{
    const dagr_box box = layout.box();
    const auto time_task = [&](auto move, dagr_buffer *buffer) {
        return elapsed_ns([&] {
            check(move(device.queue, dagr_boxed(dagr_read(buffer), &box), nullptr));
            check(dagr_queue_wait(device.queue));
        });
    };
    const unsigned first = next_first_word();
    dagr_mapping mapping;
    check(dagr_map(dagr_update(buffers.sent), &mapping));
    write_box(layout, static_cast<unsigned *>(mapping.data), first);
    check(dagr_unmap(&mapping));

    const double upload_ns = time_task(dagr_prefetch, buffers.sent);
    check(dagr_copy(
        device.queue,
        {.from = buffers.sent, .to = buffers.received, .from_box = &box, .to_box = &box}));
    check(dagr_queue_wait(device.queue));
    const double download_ns = time_task(dagr_update_host, buffers.received);

    check(dagr_map(dagr_read(buffers.received), &mapping));
    expect_box(layout, static_cast<const unsigned *>(mapping.data), first);
    check(dagr_unmap(&mapping));
    return {upload_ns, download_ns};
}

static dagr_buffer *wrap(const Device &device, const Layout &layout, unsigned *array)
{
    dagr_buffer *buffer;
    check(dagr_buffer_create(
        device.runtime,
        {.host = array, .element_size = sizeof *array, .shape = DAGR_SHAPE(layout.pitch, HEIGHT)},
        &buffer));
    return buffer;
}

// Wrapping and destroying count too, since they may pin and unpin the memory.
static RoundTrip time_dagr_once(const Device &device, const Layout &layout, Pair<unsigned *> host)
{
    Pair<dagr_buffer *> buffers;
    const RoundTrip wrapping = {
        elapsed_ns([&] { buffers.sent = wrap(device, layout, host.sent); }),
        elapsed_ns([&] { buffers.received = wrap(device, layout, host.received); })};
    RoundTrip trip = time_dagr(device, layout, buffers);
    trip.upload_ns +=
        wrapping.upload_ns + elapsed_ns([&] { check(dagr_buffer_destroy(buffers.sent)); });
    trip.download_ns +=
        wrapping.download_ns + elapsed_ns([&] { check(dagr_buffer_destroy(buffers.received)); });
    return trip;
}

static void print_round(int round, const std::string &row, RoundTrip cuda, RoundTrip dagr)
{
    if (round == 0)
        return;
    for (const auto &[contender, trip] : {std::pair{"CUDA", cuda}, std::pair{"Dagr", dagr}}) {
        print_sample(("upload " + row).c_str(), contender, BYTES / trip.upload_ns);
        print_sample(("download " + row).c_str(), contender, BYTES / trip.download_ns);
    }
}

// A pageable cudaMemcpy leaves nothing behind, so both sides can start on the same new arrays.
static void compare_first_time(const Device &device, const Layout &layout)
{
    for (int round = 0; round <= ROUNDS; round++) {
        std::vector<unsigned> sent(layout.words()), received(layout.words());
        const RoundTrip cuda = time_cuda(device, layout, {sent.data(), received.data()});
        const RoundTrip dagr = time_dagr_once(device, layout, {sent.data(), received.data()});
        print_round(round, layout.name + std::string(", first time (CUDA: pageable)"), cuda, dagr);
    }
}

static void compare_repeated(const Device &device, const Layout &layout, const char *memory,
                             Pair<unsigned *> for_cuda, Pair<unsigned *> for_dagr)
{
    const Pair<dagr_buffer *> buffers = {wrap(device, layout, for_dagr.sent),
                                         wrap(device, layout, for_dagr.received)};
    for (int round = 0; round <= ROUNDS; round++) {
        const RoundTrip cuda = time_cuda(device, layout, for_cuda);
        const RoundTrip dagr = time_dagr(device, layout, buffers);
        print_round(round, layout.name + std::string(", repeated ") + memory, cuda, dagr);
    }
    check(dagr_buffer_destroy(buffers.sent));
    check(dagr_buffer_destroy(buffers.received));
}

static void compare(const Device &device, const Layout &layout)
{
    compare_first_time(device, layout);

    const size_t words = layout.words();
    std::vector<unsigned> sent(words), received(words);
    unsigned *pinned;
    check(cudaMallocHost(&pinned, 4 * words * sizeof *pinned));
    const Pair<unsigned *> for_cuda = {pinned, pinned + words};
    compare_repeated(device, layout, "(CUDA: pinned)", for_cuda, {sent.data(), received.data()});
    compare_repeated(device, layout, "(both pinned)", for_cuda,
                     {pinned + 2 * words, pinned + 3 * words});
    check(cudaFreeHost(pinned));
}

int main()
{
    require_gpu();
    Device device;
    check(cudaMalloc(&device.words, BYTES));
    check(dagr_runtime_create(nullptr, &device.runtime));
    check(dagr_queue_create(device.runtime, {.device = "cuda"}, &device.queue));
    compare(device, {.name = "an array", .pitch = WIDTH, .margin = 0});
    compare(device, {.name = "a box", .pitch = WIDTH * 5 / 2, .margin = WIDTH / 2});
    check(dagr_runtime_destroy(device.runtime));
    check(cudaFree(device.words));
}
