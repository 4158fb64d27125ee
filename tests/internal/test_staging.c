/* Staged copies, which only CUDA's transfers choose, run on an OpenCL device. */
#include "device/catalog.h"
#include "device/staging.h"
#include "unit.h"

enum { GAP = 0xEE };

/* Sends a block with gaps to packed device memory and back, and compares it and its gaps. */
static void check_round_trip(struct context *context, const size_t extent[3], size_t threads)
{
    struct movement up = {.extent = {extent[0], extent[1], extent[2]}};
    size_t row = extent[0] + 3, plane = row * extent[1] + 5, size = plane * extent[2];
    unsigned char *sent = malloc(size), *received = malloc(size);
    memset(sent, GAP, size);
    memset(received, GAP, size);
    for (size_t at = 0; at < size; at++)
        if (at % plane < row * extent[1] && at % plane % row < extent[0])
            sent[at] = (unsigned char)(at % 233);

    void *memory;
    assert_int_equal(context->backend->allocate(context->handle, movement_bytes(&up), &memory),
                     DAGR_OK);
    up.from = (struct site){.memory = sent, .pitch = {1, row, plane}, .on_host = true};
    up.to = site_packed(memory, extent);
    up.to.on_host = false;
    struct movement down = up;
    down.from = up.to;
    down.to = up.from;
    down.to.memory = received;

    struct staging staging = {.context = context};
    assert_int_equal(staging_copy(&staging, &up, threads), DAGR_OK);
    assert_int_equal(staging_copy(&staging, &down, threads), DAGR_OK);
    assert_int_equal(memcmp(sent, received, size), 0);
    staging_destroy(&staging, true);
    context->backend->free(memory);
    free(sent);
    free(received);
}

static void blocks_of_any_shape_arrive_whole_on_any_number_of_threads(void **state)
{
    (void)state;
    static const size_t extents[][3] = {
        {1, 1, 1}, {2 * STAGING_BUFFER + 7, 2, 1}, {1000, 2500, 2}, {100, 300, 150}};
    struct selection selection;
    struct context context = {0};
    assert_int_equal(catalog_find("opencl", &selection), DAGR_OK);
    assert_int_equal(context_open(&context, selection.entries[0], NULL), DAGR_OK);
    for (size_t i = 0; i < COUNT_OF(extents); i++) {
        check_round_trip(&context, extents[i], 1);
        check_round_trip(&context, extents[i], STAGING_THREADS + 1);
    }
    context_close(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_of_any_shape_arrive_whole_on_any_number_of_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
