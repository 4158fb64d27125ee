/* Sizes and offsets that do not fit in 32 bits. */
#include "support/support.h"

#include <sys/mman.h>

#define FOUR_GIB MIB(4096)

/* An element whose size is no power of two, so that it straddles the 4 GiB mark. */
typedef struct triple {
    uint32_t word[3];
} triple;

#define TRIPLES (FOUR_GIB / sizeof(triple) + 1000)
static const size_t bytes = TRIPLES * sizeof(triple);

static bool repeats_an_earlier_device(void)
{
    dagr_device_info earlier;
    for (size_t i = 0; dagr_device_get(i, &earlier) == DAGR_OK; i++)
        if (earlier.backend == test.device.backend && strcmp(earlier.name, test.device.name) == 0)
            break;
    return strcmp(earlier.id, test.device.id) != 0;
}

static void require_room(void)
{
    const bool device_takes_host_memory =
        test.device.backend != DAGR_BACKEND_CPU && !test.device.is_gpu;
    if (UNDER_TSAN)
        skip_because("ThreadSanitizer's shadow of 4 GiB is too large");
    if (test.device.largest_buffer_bytes < bytes || test.device.memory_bytes < 2 * bytes)
        skip_because("the device cannot hold two buffers of over 4 GiB");
    if (proc_bytes("/proc/meminfo", "MemAvailable:") < (device_takes_host_memory ? 4 : 2) * bytes)
        skip_because("the host has too little free memory");
    if (repeats_an_earlier_device())
        skip_because("an identical device has been tested");
}

/* Pages that are only read cost no memory, and huge ones are much quicker to touch. */
static uint32_t *map_zeros(void)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

/* The indices of the words on each side of every boundary where arithmetic could wrap. */
static size_t probe(size_t index)
{
    const size_t boundaries[] = {sizeof(triple), FOUR_GIB / 2, FOUR_GIB, bytes - sizeof(uint32_t)};
    return boundaries[index / 2] / sizeof(uint32_t) - index % 2;
}

enum { PROBES = 8 };

static void copies_and_fills_reach_beyond_4_gib(void)
{
    require_room();
    set_watchdog(240); /* a virtual machine can take seconds to touch each GiB */
    uint32_t *source = map_zeros(), *target = map_zeros();
    for (size_t i = 0; i < PROBES; i++)
        source[probe(i)] = 100 + i;
    dagr_buffer *from = BUFFER(.name = "from", .constant = source, .shape = DAGR_SHAPE(bytes));
    dagr_buffer *to = BUFFER(.name = "to", .host = target, .element_size = sizeof(triple),
                             .shape = DAGR_SHAPE(TRIPLES));

    COPY(test.queue, .from = from, .to = to);
    assert_ok(dagr_buffer_destroy(from));
    assert_ok(status_of_reading(to));
    for (size_t i = 0; i < PROBES; i++)
        assert_int_equal(target[probe(i)], 100 + i);
    const size_t moved = test.device.backend == DAGR_BACKEND_CPU ? 0 : bytes;
    assert_int_equal(stats_now().bytes_uploaded, moved);
    assert_int_equal(stats_now().bytes_downloaded, moved);

    const triple pattern = {{1, 2, 3}};
    FILL(test.queue, .to = to, .value = dagr_value(&pattern, sizeof pattern));
    assert_ok(dagr_buffer_destroy(to));
    for (size_t i = 0; i < PROBES; i++)
        assert_int_equal(target[probe(i)], pattern.word[probe(i) % 3]);

    dagr_buffer *single_bytes = BUFFER(.host = target, .shape = DAGR_SHAPE(bytes));
    FILL(test.queue, .to = single_bytes, .value = DAGR_VALUE((uint8_t)0x5a));
    assert_ok(dagr_buffer_destroy(single_bytes));
    for (size_t i = 0; i < PROBES; i++)
        assert_int_equal(target[probe(i)], 0x5a5a5a5a);
    munmap(source, bytes);
    munmap(target, bytes);
}

static int count_points(const dagr_chunk *chunk)
{
    size_t points = 1;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        points *= chunk->end[d] - chunk->begin[d];
    *(atomic_size_t *)chunk->user_data += points;
    return 0;
}

static void a_range_may_have_more_than_2_to_the_32_points(void)
{
    const dagr_shape ranges[] = {DAGR_SHAPE(3 * FOUR_GIB + 5), DAGR_SHAPE(FOUR_GIB + 1, 3),
                                 DAGR_SHAPE(70001, 70001, 3)};
    const size_t expected[] = {3 * FOUR_GIB + 5, 3 * FOUR_GIB + 3, (size_t)70001 * 70001 * 3};
    for (size_t i = 0; i < LENGTH(ranges); i++) {
        atomic_size_t points = 0;
        POST(test.cpu, .kernel = KERNEL(.cpu = count_points, .user_data = &points),
             .range = ranges[i]);
        assert_ok(dagr_queue_wait(test.cpu));
        assert_int_equal(points, expected[i]);
    }
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(ALL, copies_and_fills_reach_beyond_4_gib),
        TEST(CPU, a_range_may_have_more_than_2_to_the_32_points),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
