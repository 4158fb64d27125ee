/* Which of the ready kernels goes first. */
#include "support/support.h"

enum { TURNS_PER_ROUND = 16, TASKS = 64 };

typedef struct start_line {
    struct gate *gate;
    dagr_buffer *token;
} start_line;

/* Readers of the token become ready together, since the only thread is busy releasing them. */
static start_line make_start_line(void)
{
    fixture_reopen(1, NULL);
    dagr_buffer *token = make_token();
    const start_line self = {shut_gate(test.cpu, token), token};
    POST(test.cpu, NOTHING, DAGR_ARGS(dagr_update(token)));
    return self;
}

static void run_from(start_line line)
{
    open_gate(line.gate);
    assert_ok(dagr_queue_wait(test.cpu));
}

typedef struct run_order {
    uint32_t priorities[TASKS];
    size_t count;
} run_order;

static int note_priority(const dagr_chunk *chunk)
{
    run_order *self = chunk->user_data;
    self->priorities[self->count++] = word_arg(chunk, 0);
    return 0;
}

static bool ran_out_of_turn(const run_order *self, size_t index)
{
    for (size_t later = index + 1; later < self->count; later++)
        if (self->priorities[later] > self->priorities[index])
            return true;
    return false;
}

static void higher_goes_first_except_for_one_turn_in_16(void)
{
    const start_line line = make_start_line();
    run_order seen = {0};
    dagr_kernel *kernel = KERNEL(.cpu = note_priority, .user_data = &seen);
    for (unsigned i = 0; i < TASKS; i++) {
        const unsigned priority = i * 37 % (DAGR_MAX_PRIORITY + 1);
        POST(test.cpu, .kernel = kernel, .priority = priority,
             DAGR_ARGS(WORD(priority), dagr_read(line.token)));
    }
    run_from(line);
    assert_int_equal(seen.count, TASKS);
    size_t out_of_turn = 0;
    for (size_t i = 0; i < TASKS; i++)
        out_of_turn += ran_out_of_turn(&seen, i);
    assert_at_most(out_of_turn, TASKS / TURNS_PER_ROUND);
}

/* Tasks that each submit another like themselves, for as long as a humbler one has yet to run. */
typedef struct flood {
    dagr_kernel *kernel;
    atomic_size_t humble_calls;
    size_t calls;
} flood;

static const unsigned humble[] = {0, 0, 1, 20, DAGR_MAX_PRIORITY - 2};

/* Two priorities flood, so the lower of them competes for the spare turns too. */
enum { MOST_FLOOD_CALLS = TURNS_PER_ROUND * 4 * LENGTH(humble) };

static int submit_another(const dagr_chunk *chunk)
{
    flood *self = chunk->user_data;
    if (self->humble_calls == LENGTH(humble))
        return 0;
    if (++self->calls > MOST_FLOOD_CALLS)
        return dagr_fail(chunk, "only %zu humble tasks have run", self->humble_calls);
    const uint32_t priority = word_arg(chunk, 0);
    return TRY(test.cpu, .kernel = self->kernel, .priority = priority, DAGR_ARGS(WORD(priority)));
}

static void an_endless_flood_of_urgent_tasks_starves_none(void)
{
    const start_line line = make_start_line();
    flood self = {.kernel = KERNEL(.cpu = submit_another, .user_data = &self)};
    dagr_kernel *counter = KERNEL(.cpu = count_call, .user_data = &self.humble_calls);
    for (size_t i = 0; i < LENGTH(humble); i++)
        POST(test.cpu, .kernel = counter, .priority = humble[i], DAGR_ARGS(dagr_read(line.token)));
    for (unsigned i = 0; i < 4; i++) {
        const unsigned priority = DAGR_MAX_PRIORITY - i % 2;
        POST(test.cpu, .kernel = self.kernel, .priority = priority,
             DAGR_ARGS(WORD(priority), dagr_read(line.token)));
    }
    run_from(line);
    assert_at_most(TURNS_PER_ROUND, self.calls);
}

static void priority_never_overrides_a_dependency(void)
{
    dagr_buffer *x = make_words("x");
    struct gate *gate = shut_gate(test.cpu, x);
    POST(test.queue, IOTA(x, 0));
    assert_held(SUBMIT(test.queue, ADD(x, 5), .priority = DAGR_MAX_PRIORITY));
    open_gate(gate);
    assert_words(x, 5, 1);
}

static void a_priority_past_the_limit_is_refused(void)
{
    assert_error(TRY(test.queue, FAULTY, .priority = DAGR_MAX_PRIORITY + 1), DAGR_ERROR_LIMIT,
                 "faulty");
    assert_contains(dagr_last_error(), "63");
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(CPU, higher_goes_first_except_for_one_turn_in_16),
        TEST(CPU, an_endless_flood_of_urgent_tasks_starves_none),
        TEST(ALL, priority_never_overrides_a_dependency),
        TEST(CPU, a_priority_past_the_limit_is_refused),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
