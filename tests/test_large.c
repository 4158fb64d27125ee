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

/* Far enough along a dimension of words that no byte offset fits in 32 bits. */
#define FAR (FOUR_GIB / sizeof(uint32_t) + 5)

/* Both boxes have BOX_WORDS words. The device has no room for more than them. */
enum { BOX_WORDS = 12 };

static void use_far_boxes(dagr_buffer_desc desc, const dagr_box *first, const dagr_box *second)
{
    desc.element_size = sizeof(uint32_t);
    dagr_buffer *x = make_buffer(desc);
    dagr_buffer *packed = BUFFER(.element_size = sizeof(uint32_t), .shape = DAGR_SHAPE(BOX_WORDS));
    dagr_buffer *view = make_view(x, first);
    FILL(test.cpu, .to = x, .box = first, .value = WORD(3));
    POST(test.queue, SCRAMBLE(dagr_update(view), first->shape, 2, 1));
    COPY(test.queue, .from = view, .to = x, .to_box = second);
    COPY(test.cpu, .from = x, .from_box = second, .to = packed);
    assert_words(packed, 7, 1);
    assert_ok(dagr_buffer_destroy(packed));
    assert_ok(dagr_buffer_destroy(x));
}

static void boxes_and_pitches_reach_beyond_4_gib(void)
{
    if (UNDER_TSAN)
        skip_because("ThreadSanitizer's shadow of 4 GiB is too large");
    if (test.device.backend != DAGR_BACKEND_CPU)
        set_budget(sizeof(uint32_t) * 2 * BOX_WORDS);
    uint32_t *words = map_zeros();
    const size_t row = 1 << 15, plane = FAR / 2;

    use_far_boxes((dagr_buffer_desc){.host = words, .shape = DAGR_SHAPE(FAR + 100)},
                  BOX1(FAR - 11, BOX_WORDS), BOX1(FAR + 50, BOX_WORDS));
    assert_sequence(words + FAR - 11, BOX_WORDS, 7, 1);
    assert_sequence(words + FAR + 50, BOX_WORDS, 7, 1);

    use_far_boxes((dagr_buffer_desc){.host = words, .shape = DAGR_SHAPE(400, 2), .pitch = {1, FAR}},
                  BOX2(100, 0, 6, 2), BOX2(200, 0, 6, 2));
    assert_sequence(words + FAR + 200, 6, 13, 1);

    use_far_boxes(
        (dagr_buffer_desc){.host = words, .shape = DAGR_SHAPE(400, 2, 3), .pitch = {1, 500, plane}},
        BOX3(300, 0, 0, 2, 2, 3), BOX3(310, 0, 0, 2, 2, 3));
    assert_sequence(words + 2 * plane + 500 + 310, 2, 17, 1);
    assert_sequence(words, 100, 0, 0);
    munmap(words, bytes);

    use_far_boxes((dagr_buffer_desc){.shape = DAGR_SHAPE(row, row + 10)}, BOX2(9, row - 1, 4, 3),
                  BOX2(row - 4, row + 7, 4, 3));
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
        TEST(ALL, boxes_and_pitches_reach_beyond_4_gib),
        TEST(CPU, a_range_may_have_more_than_2_to_the_32_points),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
