/* Tasks and chunks that accumulate with an operator. */
#include "support/support.h"

#include <math.h>
#include <sched.h>

#define WORD_SUM dagr_builtin_reducer(DAGR_SUM, DAGR_UINT32)

typedef union number {
    float f32;
    double f64;
    int32_t i32;
    int64_t i64;
    uint32_t u32;
    uint64_t u64;
} number;

#define FOR_EACH_TYPE(X)                                                                           \
    X(DAGR_FLOAT, float, f32)                                                                      \
    X(DAGR_DOUBLE, double, f64)                                                                    \
    X(DAGR_INT32, int32_t, i32)                                                                    \
    X(DAGR_INT64, int64_t, i64) X(DAGR_UINT32, uint32_t, u32) X(DAGR_UINT64, uint64_t, u64)

static number as_number(dagr_type type, int value)
{
#define CONVERT(constant, c_type, member)                                                          \
    case constant:                                                                                 \
        return (number){.member = (c_type)value};
    switch (type) {
        FOR_EACH_TYPE(CONVERT)
    }
    abort();
}

#define APPLY(op, a, b)                                                                            \
    ((op) == DAGR_SUM                    ? (a) + (b)                                               \
     : (op) == DAGR_PRODUCT              ? (a) * (b)                                               \
     : ((a) < (b)) == ((op) == DAGR_MIN) ? (a)                                                     \
                                         : (b))

static number apply(dagr_operator op, dagr_type type, number a, number b)
{
#define APPLY_TO(constant, c_type, member)                                                         \
    case constant:                                                                                 \
        return (number){.member = APPLY(op, a.member, b.member)};
    switch (type) {
        FOR_EACH_TYPE(APPLY_TO)
    }
    abort();
}

typedef struct term {
    dagr_operator op;
    dagr_type type;
    number value;
} term;

static int accumulate_term(const dagr_chunk *chunk)
{
    const term *self = chunk->arg[0];
    const size_t size = dagr_builtin_reducer(self->op, self->type)->element_size;
    number total = {0};
    memcpy(&total, chunk->arg[1], size);
    total = apply(self->op, self->type, total, self->value);
    memcpy(chunk->arg[1], &total, size);
    return 0;
}

/* The first value is the buffer's, and each of the others a task's. */
static void check_builtin(dagr_operator op, dagr_type type, const int values[4])
{
    const dagr_reducer *reducer = dagr_builtin_reducer(op, type);
    const bool is_narrow = type == DAGR_FLOAT || type == DAGR_INT32 || type == DAGR_UINT32;
    assert_int_equal(reducer->element_size, is_narrow ? 4 : 8);
    number actual = as_number(type, values[0]), expected = actual;
    dagr_buffer *x =
        BUFFER(.host = &actual, .element_size = reducer->element_size, .shape = DAGR_SHAPE(1));
    dagr_kernel *kernel = KERNEL(.cpu = accumulate_term);
    for (size_t i = 1; i < 4; i++) {
        const term next = {op, type, as_number(type, values[i])};
        POST(test.cpu, .kernel = kernel,
             DAGR_ARGS(dagr_value(&next, sizeof next), dagr_reduce(x, reducer)));
        expected = apply(op, type, expected, next.value);
    }
    assert_ok(dagr_buffer_destroy(x));
    if (memcmp((char *)&actual, (char *)&expected, reducer->element_size) != 0)
        fail_at(HERE, "operator %d is wrong for type %d, from %d", op, type, values[0]);
}

static void every_builtin_operator_works_on_every_type(void)
{
    /* One sign throughout shows a wrong identity, and mixed signs a wrong comparison. */
    static const int values[][4] = {{7, 3, 9, 5}, {-7, -3, -9, -5}, {2, -3, 9, -5}, {0, 0, 0, 0}};
    for (dagr_operator op = DAGR_SUM; op <= DAGR_MAX; op++)
        for (dagr_type type = DAGR_FLOAT; type <= DAGR_UINT64; type++)
            for (size_t i = 0; i < LENGTH(values); i++)
                check_builtin(op, type, values[i]);
    assert_null(dagr_builtin_reducer((dagr_operator)(DAGR_MAX + 1), DAGR_FLOAT));
    assert_null(dagr_builtin_reducer(DAGR_SUM, (dagr_type)(DAGR_UINT64 + 1)));
    assert_null(dagr_builtin_reducer((dagr_operator)-1, (dagr_type)-1));
}

static void integers_wrap_round_and_infinities_are_kept(void)
{
    int32_t narrow[] = {INT32_MAX, INT32_MIN};
    dagr_builtin_reducer(DAGR_SUM, DAGR_INT32)->combine(narrow, (int32_t[]){1, -1}, 2);
    assert_true(narrow[0] == INT32_MIN && narrow[1] == INT32_MAX);
    int64_t wide = INT64_MAX;
    dagr_builtin_reducer(DAGR_PRODUCT, DAGR_INT64)->combine(&wide, &(int64_t){2}, 1);
    assert_true(wide == -2);
    assert_true(*(const float *)dagr_builtin_reducer(DAGR_MIN, DAGR_FLOAT)->identity == INFINITY);
    assert_true(*(const double *)dagr_builtin_reducer(DAGR_MAX, DAGR_DOUBLE)->identity ==
                -INFINITY);
}

typedef struct summary {
    uint32_t lowest, highest, count;
} summary;

static void combine_summaries(void *into, const void *from, size_t count)
{
    summary *total = into;
    const summary *part = from;
    for (size_t i = 0; i < count; i++) {
        total[i].lowest = APPLY(DAGR_MIN, total[i].lowest, part[i].lowest);
        total[i].highest = APPLY(DAGR_MAX, total[i].highest, part[i].highest);
        total[i].count += part[i].count;
    }
}

static const summary no_values = {UINT32_MAX, 0, 0};
static const dagr_reducer summarizer = {
    .element_size = sizeof(summary), .identity = &no_values, .combine = combine_summaries};

enum { CLASSES = 3 };

static int summarize_and_count(const dagr_chunk *chunk)
{
    summary *classes = chunk->arg[0];
    uint32_t *points = chunk->arg[1];
    for (uint32_t i = (uint32_t)chunk->begin[0]; i < chunk->end[0]; i++) {
        combine_summaries(&classes[i % CLASSES], &(summary){10 + i, 10 + i, 1}, 1);
        ++*points;
    }
    return 0;
}

static void a_range_reduces_with_a_users_operator_beside_a_builtin_one(void)
{
    enum { EACH = 50000, TASKS = 4 };
    summary classes[CLASSES] = {no_values, no_values, {1, 2, 3}};
    dagr_buffer *x =
        BUFFER(.host = classes, .element_size = sizeof *classes, .shape = DAGR_SHAPE(CLASSES));
    dagr_buffer *points = make_view(make_words("points"), BOX1(9, 1));
    dagr_kernel *const kinds[] = {KERNEL(.cpu = summarize_and_count),
                                  KERNEL(.host = summarize_and_count)};
    for (size_t i = 0; i < TASKS; i++)
        POST(test.cpu, .kernel = kinds[i % 2], .range = DAGR_SHAPE(CLASSES * EACH),
             DAGR_ARGS(dagr_reduce(x, &summarizer), dagr_reduce(points, WORD_SUM)));
    assert_int_equal(first_word(points), TASKS * CLASSES * EACH);
    assert_ok(dagr_buffer_destroy(x));
    const uint32_t last = 10 + CLASSES * (EACH - 1), count = TASKS * EACH;
    const summary expected[] = {{10, last, count}, {11, last + 1, count}, {1, last + 2, count + 3}};
    assert_memory_equal(classes, expected, sizeof expected);
}

static int expect_a_packed_identity(const dagr_chunk *chunk)
{
    EXPECT(dagr_chunk_pitch(chunk, 0, 1) == 3 && dagr_chunk_pitch(chunk, 0, 2) == 6);
    for (size_t i = 0; i < 12; i++)
        EXPECT(((const uint32_t *)chunk->arg[0])[i] == 1);
    return 0;
}

static void the_host_is_given_a_copy_that_starts_as_the_identity_and_has_no_gaps(void)
{
    grid *x = make_grid(DAGR_SHAPE(7, 6, 5), 2);
    const dagr_arg box =
        dagr_boxed(dagr_reduce(x->buffer, dagr_builtin_reducer(DAGR_PRODUCT, DAGR_UINT32)),
                   BOX3(1, 2, 3, 3, 2, 2));
    POST(test.cpu, .kernel = KERNEL(.cpu = expect_a_packed_identity), DAGR_ARGS(box));
    POST(test.cpu, .kernel = KERNEL(.host = expect_a_packed_identity), DAGR_ARGS(box));
    assert_written_back(x);
}

static void boxes_that_overlap_all_count_on_any_mix_of_devices(void)
{
    const dagr_shape shape = DAGR_SHAPE(12, 9, 4);
    grid *x = make_grid(shape, 2);
    dagr_queue *queues[] = {test.queue, test.cpu, make_queue_elsewhere()};
    dice random = seeded_dice(1);
    for (uint32_t i = 0; i < 120; i++) {
        const dagr_box box = random_box(&random, random_shape(&random, shape), shape);
        const dagr_arg access = dagr_boxed(dagr_reduce(x->buffer, WORD_SUM), &box);
        POST(queues[i < 60 ? 0 : below(&random, LENGTH(queues))],
             SCRAMBLE(access, box.shape, 1, i));
        expect_scrambled(x, &box, 1, i);
    }
    assert_written_back(x);
}

#define REDUCING_ADD(words, amount)                                                                \
    .kernel = kernels.add, .range = DAGR_SHAPE(WORDS),                                             \
    DAGR_ARGS(WORD(amount), dagr_reduce(words, WORD_SUM))

static void tasks_on_the_host_run_together_but_not_with_another_operator_or_a_reader(void)
{
    dagr_buffer *x = wrap_words("x", counting_words(0));
    struct gate *gate = shut_gate_on(test.cpu, dagr_reduce(x, WORD_SUM));
    POST(test.cpu, .kernel = gate->kernel, DAGR_ARGS(dagr_reduce(x, WORD_SUM)));
    latch_await(&gate->entered, 2);
    assert_ok(dagr_event_wait(SUBMIT(test.cpu, REDUCING_ADD(x, 5))));

    const dagr_reducer *product = dagr_builtin_reducer(DAGR_PRODUCT, DAGR_UINT32);
    /* Adding 1 to the identity doubles. */
    assert_held(SUBMIT(test.cpu, .kernel = kernels.add, .range = DAGR_SHAPE(WORDS),
                       DAGR_ARGS(WORD(1), dagr_reduce(x, product))));
    assert_held(SUBMIT(test.cpu, NOTHING, DAGR_ARGS(dagr_read(x))));
    open_gate(gate);
    assert_words(x, 10, 2);
}

/* The first two chunks can end only by running at once. */
static int meet_another_chunk(const dagr_chunk *chunk)
{
    atomic_size_t *arrivals = chunk->user_data;
    uint32_t *total = chunk->arg[0];
    const uint32_t before = *total;
    for (++*arrivals; *arrivals < 2;)
        sched_yield();
    *total = before + (uint32_t)(chunk->end[0] - chunk->begin[0]);
    return 0;
}

static void the_chunks_of_a_range_run_together(void)
{
    atomic_size_t arrivals = 0;
    dagr_buffer *total = make_words("total");
    POST(test.cpu, .kernel = KERNEL(.cpu = meet_another_chunk, .user_data = &arrivals),
         .range = DAGR_SHAPE(1000), DAGR_ARGS(dagr_reduce(total, WORD_SUM)));
    assert_int_equal(first_word(total), 1000);
}

#define HISTOGRAM                                                                                  \
    "#ifndef __OPENCL_VERSION__\n"                                                                 \
    "#define atomic_add atomicAdd\n"                                                               \
    "#endif\n"                                                                                     \
    "KERNEL histogram(GLOBAL u32 *bins) { atomic_add(&bins[INDEX(0, x) % 256], 1u); }\n"

static void device_code_accumulates_in_place_and_its_tasks_commute(void)
{
    dagr_buffer *bins = wrap_words("bins", counting_words(0));
    const dagr_task task = {.kernel = KERNEL(.name = "histogram", DEVICE_CODE(HISTOGRAM)),
                            .range = DAGR_SHAPE(100 * WORDS),
                            DAGR_ARGS(dagr_reduce(bins, WORD_SUM))};
    struct gate *gate = shut_gate(test.cpu, NULL);
    POST(test.queue, REDUCING_ADD(bins, 7), DAGR_AFTER(gate->event));
    for (int i = 0; i < 3; i++)
        assert_ok(dagr_event_wait(submit_task(test.queue, task)));
    open_gate(gate);
    assert_words_moved(test.queue, WORDS, 0);
    assert_words(bins, 307, 1);
}

static void a_failure_spoils_the_total_and_a_spoilt_total_skips_the_task(void)
{
    dagr_buffer *x = make_words("x");
    POST(test.queue, REDUCING_ADD(x, 1));
    POST(test.queue, FAULTY, DAGR_ARGS(dagr_reduce(x, WORD_SUM)));
    assert_int_not_equal(dagr_queue_wait(test.queue), DAGR_OK);
    assert_error(status_of_reading(x), DAGR_ERROR_FAILED, "out of cheese");
    POST(test.queue, REDUCING_ADD(x, 1));
    assert_error(dagr_queue_wait(test.queue), DAGR_ERROR_SKIPPED, "out of cheese");
    POST(test.queue, IOTA(x, 0));
    POST(test.queue, REDUCING_ADD(x, 1));
    assert_words(x, 1, 1);
}

static void a_reducer_that_makes_no_sense_is_refused(void)
{
    dagr_buffer *x = make_words("x");
    dagr_reducer no_identity = *WORD_SUM, no_combine = *WORD_SUM, newer = *WORD_SUM;
    no_identity.identity = NULL;
    no_combine.combine = NULL;
    newer.reserved[1] = x;
    const dagr_reducer *const invalid[] = {NULL, &summarizer, &no_identity, &no_combine};
    for (size_t i = 0; i < LENGTH(invalid); i++)
        assert_invalid(TRY(test.cpu, FAULTY, DAGR_ARGS(dagr_reduce(x, invalid[i]))), "faulty");
    assert_error(TRY(test.cpu, FAULTY, DAGR_ARGS(dagr_reduce(x, &newer))), DAGR_ERROR_UNSUPPORTED,
                 "faulty");
    assert_invalid(dagr_map(dagr_reduce(x, WORD_SUM), &(dagr_mapping){0}), "map");
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(CPU, every_builtin_operator_works_on_every_type),
        TEST(CPU, integers_wrap_round_and_infinities_are_kept),
        TEST(CPU, a_range_reduces_with_a_users_operator_beside_a_builtin_one),
        TEST(CPU, the_host_is_given_a_copy_that_starts_as_the_identity_and_has_no_gaps),
        TEST(ALL, boxes_that_overlap_all_count_on_any_mix_of_devices),
        TEST(CPU, tasks_on_the_host_run_together_but_not_with_another_operator_or_a_reader),
        TEST(CPU, the_chunks_of_a_range_run_together),
        TEST(DEVICES, device_code_accumulates_in_place_and_its_tasks_commute),
        TEST(ALL, a_failure_spoils_the_total_and_a_spoilt_total_skips_the_task),
        TEST(CPU, a_reducer_that_makes_no_sense_is_refused),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
