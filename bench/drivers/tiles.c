/* Nanoseconds for a tiny task on one tile of a matrix, when the tile is a buffer of its own, a view
 * or a boxed argument. */
#include "check.h"
#include "timing.h"
#include "workload.h"

enum { TILE_ROWS = 8, TILE_COLUMNS = 2, TILE_WORDS = TILE_ROWS * TILE_COLUMNS };
enum { STEADY_TASKS = 200000 };

enum naming { OWN_BUFFER, VIEW, BOX, NAMING_COUNT };
static const char *const naming_names[] = {"buffer", "view", "box"};

struct contest {
    dagr_runtime *runtime;
    dagr_queue *queue;
    dagr_kernel *kernel;
    size_t down, across, count; /* tiles */
    size_t *visits;             /* the tile of each task of a pass */
    const char *visit_order;
};

struct matrix {
    enum naming naming;
    uint64_t *words;
    dagr_buffer *whole; /* unless each tile is a buffer, in which case they lie end to end */
    dagr_buffer **tiles;
};

static int increment(const dagr_chunk *chunk)
{
    ++*(uint64_t *)chunk->arg[0];
    return 0;
}

static dagr_box box_of(const struct contest *contest, size_t tile)
{
    return (dagr_box){
        .offset = {tile % contest->down * TILE_ROWS, tile / contest->down * TILE_COLUMNS},
        .shape = DAGR_SHAPE(TILE_ROWS, TILE_COLUMNS),
    };
}

static uint64_t *corner_of(const struct contest *contest, const struct matrix *matrix, size_t tile)
{
    if (matrix->naming == OWN_BUFFER)
        return &matrix->words[tile * TILE_WORDS];
    const dagr_box box = box_of(contest, tile);
    return &matrix->words[box.offset[0] + box.offset[1] * contest->down * TILE_ROWS];
}

static dagr_buffer *wrap(const struct contest *contest, uint64_t *words, size_t down, size_t across)
{
    const dagr_buffer_desc desc = {.host = words,
                                   .element_size = sizeof *words,
                                   .shape = DAGR_SHAPE(down * TILE_ROWS, across * TILE_COLUMNS)};
    dagr_buffer *buffer;
    check(dagr_buffer_create(contest->runtime, &desc, &buffer));
    return buffer;
}

static void name_tiles(const struct contest *contest, struct matrix *matrix)
{
    if (matrix->naming != OWN_BUFFER)
        matrix->whole = wrap(contest, matrix->words, contest->down, contest->across);
    for (size_t tile = 0; tile < contest->count; tile++) {
        const dagr_box box = box_of(contest, tile);
        if (matrix->naming == OWN_BUFFER)
            matrix->tiles[tile] = wrap(contest, corner_of(contest, matrix, tile), 1, 1);
        else if (matrix->naming == VIEW)
            check(dagr_buffer_view(matrix->whole, &box, &matrix->tiles[tile]));
    }
}

static void submit(const struct contest *contest, dagr_arg tile)
{
    check(dagr_submit(contest->queue, &(dagr_task){.kernel = contest->kernel, DAGR_ARGS(tile)},
                      NULL));
}

/* Returns the nanoseconds a task. */
static double time_passes(const struct contest *contest, const struct matrix *matrix, size_t passes)
{
    const double start = now_ns();
    for (size_t pass = 0; pass < passes; pass++) {
        for (size_t i = 0; i < contest->count; i++) {
            if (matrix->naming == BOX) {
                const dagr_box box = box_of(contest, contest->visits[i]);
                submit(contest, dagr_boxed(dagr_update(matrix->whole), &box));
            } else {
                submit(contest, dagr_update(matrix->tiles[contest->visits[i]]));
            }
        }
    }
    check(dagr_queue_wait(contest->queue));
    return (now_ns() - start) / (double)(passes * contest->count);
}

static void print_stage(const struct contest *contest, enum naming naming, const char *stage,
                        double ns)
{
    char row[80];
    snprintf(row, sizeof row, "%zu tiles %s, %s", contest->count, contest->visit_order, stage);
    print_sample(row, naming_names[naming], ns);
}

/* Each round has a new matrix, so that its first pass meets regions that were never used. */
static void run_round(const struct contest *contest, enum naming naming, bool counted)
{
    const size_t passes = STEADY_TASKS / contest->count;
    struct matrix matrix = {
        .naming = naming,
        .words = allocated(aligned_alloc(64, contest->count * TILE_WORDS * sizeof(uint64_t))),
        .tiles = allocated(calloc(contest->count, sizeof *matrix.tiles)),
    };
    for (size_t tile = 0; tile < contest->count; tile++)
        *corner_of(contest, &matrix, tile) = tile;

    const double start = now_ns();
    name_tiles(contest, &matrix);
    const double creation = (now_ns() - start) / (double)contest->count;
    const double first = time_passes(contest, &matrix, 1);
    const double steady = time_passes(contest, &matrix, passes);

    for (size_t tile = 0; tile < contest->count; tile++)
        check(dagr_buffer_destroy(matrix.tiles[tile]));
    check(dagr_buffer_destroy(matrix.whole));
    for (size_t tile = 0; tile < contest->count; tile++)
        if (*corner_of(contest, &matrix, tile) != tile + 1 + passes)
            fail(naming_names[naming], "a tile was not updated once in each pass");
    free(matrix.tiles);
    free(matrix.words);

    if (counted) {
        print_stage(contest, naming, "steady", steady);
        print_stage(contest, naming, "first pass", first);
        print_stage(contest, naming, "creation and first pass", creation + first);
    }
}

static void run_rounds(struct contest *contest, const char *visit_order)
{
    contest->visit_order = visit_order;
    for (int round = 0; round <= ROUNDS; round++)
        for (enum naming naming = OWN_BUFFER; naming < NAMING_COUNT; naming++)
            run_round(contest, naming, round > 0);
}

static void shuffle(size_t *items, size_t count)
{
    uint64_t random = 0;
    for (size_t left = count; left > 1; left--) {
        const size_t chosen = random_below(&random, left), last = items[left - 1];
        items[left - 1] = items[chosen];
        items[chosen] = last;
    }
}

static void measure(int threads, size_t down, size_t across)
{
    const dagr_kernel_desc kernel = {.name = "increment", .cpu = increment};
    struct contest contest = {.down = down, .across = across, .count = down * across};
    check(dagr_runtime_create(&(dagr_runtime_desc){.threads = threads}, &contest.runtime));
    check(dagr_queue_create(contest.runtime, &(dagr_queue_desc){.device = "cpu"}, &contest.queue));
    check(dagr_kernel_create(contest.runtime, &kernel, &contest.kernel));
    contest.visits = allocated(calloc(contest.count, sizeof *contest.visits));
    for (size_t i = 0; i < contest.count; i++)
        contest.visits[i] = i;

    run_rounds(&contest, "in order");
    shuffle(contest.visits, contest.count);
    run_rounds(&contest, "shuffled");
    free(contest.visits);
    check(dagr_runtime_destroy(contest.runtime));
}

int main(int argc, char **argv)
{
    const int threads = parse_threads(argc, argv);
    measure(threads, 10, 10);
    measure(threads, 400, 250);
}
