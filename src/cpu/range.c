#include "cpu/range.h"

enum { BITES_PER_SHARE = 4 }; /* a thread takes this fraction of what is left in a share */

/* Where part `index` begins, when `length` is cut into `parts` that differ by at most one. */
static size_t cut_point(size_t length, size_t parts, size_t index)
{
    return length / parts * index + MIN(index, length % parts);
}

static struct tiling tile_by_group(const struct grid *grid)
{
    struct tiling tiling = {.grid = grid, .tiles = 1};
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        tiling.parts[d] = grid->extent[d] / grid->group[d];
        tiling.tiles *= tiling.parts[d];
    }
    return tiling;
}

/* Tiles of at least `least` items, as long along the lower dimensions as they can be. */
static struct tiling tile_by_size(const struct grid *grid, size_t least)
{
    struct tiling tiling = {.grid = grid, .tiles = 1};
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        size_t extent = grid->extent[d];
        tiling.parts[d] = MAX(extent / least, 1);
        tiling.tiles *= tiling.parts[d];
        least = (least - 1) / extent + 1;
    }
    return tiling;
}

/* Sets the chunk to tile `first` and as many of those up to `end` as make a box with it.
 * Returns the number of the next tile. */
static size_t select_tiles(const struct tiling *tiling, size_t first, size_t end, dagr_chunk *chunk)
{
    size_t rest = first, run = 0;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        size_t parts = tiling->parts[d], index = rest % parts, count = 1;
        rest /= parts;
        if (!run && parts > 1 && !tiling->grid->group[0])
            run = count = MIN(end - first, parts - index);
        chunk->begin[d] = cut_point(tiling->grid->extent[d], parts, index);
        chunk->end[d] = cut_point(tiling->grid->extent[d], parts, index + count);
    }
    return first + MAX(run, 1);
}

/* Returns false once the task has failed, since the rest would be wasted. */
static bool run_tiles(const struct tiling *tiling, size_t first, size_t end, struct call *call)
{
    while (first < end) {
        if (LOAD_RELAXED(&call->task->failure))
            return false;
        first = select_tiles(tiling, first, end, &call->chunk);
        call_run(call, call->task->kernel->on_host);
    }
    return true;
}

OUT_OF_LINE void range_run_groups(struct call *call)
{
    struct tiling tiling = tile_by_group(call->task->grid);
    run_tiles(&tiling, 0, tiling.tiles, call);
}

struct range *range_create(struct task *task, size_t threads)
{
    const struct grid *grid = task->grid;
    size_t least = MAX(task->kernel->min_chunk, grid->items / (threads * TILES_PER_THREAD));
    struct tiling tiling = grid->group[0] ? tile_by_group(grid) : tile_by_size(grid, MAX(least, 1));
    size_t count = MIN(threads, tiling.tiles);
    if (count < 2 || task->flags & TASK_UNSPLIT)
        return NULL;
    struct range *range =
        task_store(task, sizeof *range + count * sizeof *range->shares, alignof(struct range));
    if (!range)
        return NULL;
    *range = (struct range){
        .members = 1, .joined = 1, .task = task, .tiling = tiling, .share_count = count};
    for (size_t i = 0; i < count; i++) {
        atomic_init(&range->shares[i].next, cut_point(tiling.tiles, count, i));
        range->shares[i].end = cut_point(tiling.tiles, count, i + 1);
    }
    return range;
}

static bool work_share(const struct tiling *tiling, struct share *share, struct call *call)
{
    size_t first = LOAD_RELAXED(&share->next);
    while (first < share->end) {
        size_t end = first + MAX((share->end - first) / BITES_PER_SHARE, 1);
        if (atomic_compare_exchange_weak(&share->next, &first, end)) {
            if (!run_tiles(tiling, first, end, call))
                return false;
            first = end;
        }
    }
    return true;
}

void range_work(struct range *range, struct call *call)
{
    for (size_t i = 0; i < range->share_count; i++) {
        size_t index = ((size_t)call->chunk.worker + i) % range->share_count;
        if (!work_share(&range->tiling, &range->shares[index], call))
            return;
    }
}
