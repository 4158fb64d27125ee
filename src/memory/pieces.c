#include "memory/pieces.h"

#include "graph/chores.h"

/* ---- Finding ---- */

/* Few pieces share a stretch of the axis along which they are thin, be they rows or columns. */
static void index_piece(struct piece *piece)
{
    const struct box *box = &piece->box, *whole = &piece->array->contents.whole.box;
    double thinnest = 1;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++) {
        double share = (double)box_extent(box, d) / (double)box_extent(whole, d);
        piece->axis = share < thinnest ? d : piece->axis;
        thinnest = MIN(share, thinnest);
    }
    piece->span = (struct span){.begin = box->begin[piece->axis], .end = box->end[piece->axis]};
    spans_insert(&piece->array->replicas->pieces[piece->axis], &piece->span);
}

/* NULL if there is none. */
static struct piece *any_piece(const struct replicas *replicas)
{
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        if (replicas->pieces[d])
            return CONTAINER_OF(replicas->pieces[d], struct piece, span);
    return NULL;
}

struct search {
    const struct device *device; /* NULL for any */
    const struct box *box;
    struct piece *found;
};

static bool collect_piece(struct span *span, void *context)
{
    struct search *search = context;
    struct piece *piece = CONTAINER_OF(span, struct piece, span);
    if ((!search->device || piece->device == search->device) &&
        box_overlaps(&piece->box, search->box)) {
        piece->next_found = search->found;
        search->found = piece;
    }
    return false;
}

/* A list through `next_found`, which lasts until the next search. It leaves out the home. */
static struct piece *overlapping_pieces(const struct array *array, const struct box *box,
                                        const struct device *device)
{
    struct search search = {.device = device, .box = box};
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        spans_search(array->replicas->pieces[d], box->begin[d], box->end[d], collect_piece,
                     &search);
    return search.found;
}

/* Whether a kernel can be given `wanted` as part of `held`. Without addresses it must start there.
 */
static bool serves(const struct device *device, const struct box *held, const struct box *wanted)
{
    return box_contains(held, wanted) &&
           (device->context.backend->has_addresses || box_shares_origin(held, wanted));
}

/* ---- Evicting ---- */

static void free_piece(struct replicas *replicas, struct piece *piece, struct task_ref idle_after)
{
    spans_remove(&replicas->pieces[piece->axis], &piece->span);
    list_remove(&piece->by_age);
    heap_free(&piece->device->heap, piece->block, idle_after);
    free(piece->users.items);
    free(piece);
}

static dagr_status evict(const struct plan *plan, struct piece *piece)
{
    TRY(holders_write_back(plan, piece, true));
    struct task_ref idle_after;
    TRY(ref_array_append(&piece->users, piece->block->idle_after));
    TRY(chore_join(plan->ledger, piece->users.items, piece->users.count, &idle_after));

    struct regions *regions = piece->array->replicas->holders;
    struct walk walk;
    REGIONS_FOR_EACH (struct holders, holders, &walk, regions, &piece->box)
        holders_remove(holders, piece);
    regions_tidy(regions, &piece->box);
    free_piece(piece->array->replicas, piece, idle_after);
    return DAGR_OK;
}

static bool is_in_use(struct piece *piece)
{
    struct ref_array *users = &piece->users;
    while (users->count && !task_is_pending(users->items[users->count - 1]))
        users->count--;
    return users->count;
}

struct victims {
    struct piece *oldest;
    size_t considered, most;
};

static struct piece *find_idle(const struct plan *plan, struct link *pieces,
                               struct victims *victims)
{
    for (struct link *at = pieces->next; at != pieces && victims->considered < victims->most;
         at = at->next) {
        struct piece *piece = CONTAINER_OF(at, struct piece, by_age);
        if (piece->needed_by == plan->serial)
            continue;
        if (!is_in_use(piece))
            return piece;
        victims->oldest = victims->oldest ? victims->oldest : piece;
        victims->considered++;
    }
    return NULL;
}

/* One that is idle is preferred, since a task may be held up for any time. A search of them all
 * that finds none is not repeated until it has been paid for. NULL if there is no victim. */
static struct piece *choose_victim(const struct plan *plan, struct device *device)
{
    struct victims victims = {.most = device->short_searches ? VICTIMS_CONSIDERED : SIZE_MAX};
    struct piece *idle = find_idle(plan, &device->unwanted_pieces, &victims);
    idle = idle ? idle : find_idle(plan, &device->pieces, &victims);
    if (device->short_searches)
        device->short_searches--;
    else if (!idle)
        device->short_searches = victims.considered / VICTIMS_CONSIDERED;
    return idle ? idle : victims.oldest;
}

static bool is_sole_holder(const struct piece *piece)
{
    struct walk walk;
    REGIONS_FOR_EACH (struct holders, holders, &walk, piece->array->replicas->holders, &piece->box)
        if (holders->count == 1 && holders->items->piece == piece)
            return true;
    return false;
}

void pieces_absorb(const struct plan *plan, const struct piece *piece)
{
    if (piece->made_by != plan->serial)
        return;
    struct piece *other = overlapping_pieces(piece->array, &piece->box, piece->device);
    for (struct piece *next; other; other = next) {
        next = other->next_found;
        if (other->needed_by != plan->serial && serves(piece->device, &piece->box, &other->box) &&
            !is_sole_holder(other) && evict(plan, other))
            return;
    }
}

dagr_status pieces_demote(const struct plan *plan, struct array *array, const struct box *box,
                          struct device *device)
{
    for (struct piece *piece = overlapping_pieces(array, box, device); piece;
         piece = piece->next_found) {
        if (!box_contains(box, &piece->box))
            continue;
        TRY(holders_write_back(plan, piece, false));
        list_remove(&piece->by_age);
        list_append(&piece->device->unwanted_pieces, &piece->by_age);
    }
    return DAGR_OK;
}

dagr_status pieces_evict_all(const struct plan *plan, struct array *array)
{
    for (struct piece *piece; (piece = any_piece(array->replicas));)
        TRY(evict(plan, piece));
    return DAGR_OK;
}

/* ---- Making ---- */

/* Leaves *block NULL if the plan's own pieces are in the way. */
static dagr_status make_room(const struct plan *plan, struct device *device, size_t size,
                             struct block **block)
{
    uint64_t ceiling = device->heap.budget;
    for (;;) {
        TRY(heap_allocate(&device->heap, size, &ceiling, plan->ledger, block));
        struct piece *victim = *block ? NULL : choose_victim(plan, device);
        if (!victim)
            return DAGR_OK;
        TRY(evict(plan, victim));
        plan->memory->evictions++;
    }
}

static bool cuts_across(const struct plan *plan, const struct piece *piece, const struct box *box)
{
    return piece->needed_by != plan->serial && !box_contains(box, &piece->box);
}

static dagr_status thin_out(const struct plan *plan, struct piece *overlapping,
                            const struct box *box)
{
    size_t count = 0;
    for (const struct piece *piece = overlapping; piece; piece = piece->next_found)
        count += cuts_across(plan, piece, box);
    for (struct piece *next; overlapping && count > MAX_OVERLAPS; overlapping = next) {
        next = overlapping->next_found;
        if (cuts_across(plan, overlapping, box)) {
            overlapping->array->replicas->is_scattered = true;
            TRY(evict(plan, overlapping));
            plan->memory->evictions++;
        }
    }
    return DAGR_OK;
}

static dagr_status create_piece(const struct plan *plan, struct device *device, struct array *array,
                                const struct box *box, struct piece **created)
{
    struct piece *piece = malloc(sizeof *piece);
    if (!piece)
        return OUT_OF_MEMORY();
    *piece = (struct piece){.array = array,
                            .device = device,
                            .box = *box,

                            .made_by = plan->serial};
    dagr_status status =
        make_room(plan, device, box_items(box) * array->contents.element_size, &piece->block);
    if (status || !piece->block) {
        free(piece);
        return status;
    }
    box_pack(box, array->contents.rank, piece->pitch);
    index_piece(piece);
    list_init(&piece->by_age);
    *created = piece;
    return DAGR_OK;
}

/* With `snug`, a larger piece than the box will not do. */
struct wish {
    struct device *device;
    const struct box *box;
    bool snug;
};

static struct piece *better_piece(const struct wish *wish, struct piece *best, struct piece *piece)
{
    bool suits = piece && piece->device == wish->device && !piece->block->failed &&
                 (wish->snug ? box_equals(&piece->box, wish->box)
                             : serves(wish->device, &piece->box, wish->box));
    return suits && (!best || piece->block->charge > best->block->charge) ? piece : best;
}

/* The usual case needs no search: a piece that has the box's first element. */
static struct piece *piece_in_use(const struct array *array, const struct wish *wish)
{
    struct walk walk;
    const struct holders *holders = regions_first(array->replicas->holders, wish->box, &walk);
    struct piece *best = NULL;
    for (size_t i = 0; i < holders->count; i++)
        if (holders->items[i].piece != array->replicas->home)
            best = better_piece(wish, best, holders->items[i].piece);
    return best;
}

static dagr_status find_or_create_piece(const struct plan *plan, struct array *array,
                                        const struct wish *wish, struct piece **best)
{
    struct piece *overlapping = overlapping_pieces(array, wish->box, wish->device);
    for (struct piece *piece = overlapping; piece; piece = piece->next_found)
        *best = better_piece(wish, *best, piece);
    if (*best)
        return DAGR_OK;
    TRY(thin_out(plan, overlapping, wish->box));

    /* Scattered boxes are better off sharing one piece, if it leaves ample room. */
    const struct box *whole = &array->contents.whole.box;
    bool all = array->replicas->is_scattered && !wish->snug &&
               serves(wish->device, whole, wish->box) &&
               box_items(whole) * array->contents.element_size <= wish->device->heap.budget / 4;
    return create_piece(plan, wish->device, array, all ? whole : wish->box, best);
}

/* Leaves the access's piece NULL if there is no room. */
static dagr_status assign_piece(const struct plan *plan, struct access *access,
                                const struct wish *wish)
{
    struct piece *best = piece_in_use(access->array, wish);
    if (!best)
        TRY(find_or_create_piece(plan, access->array, wish, &best));
    if (best) {
        best->needed_by = plan->serial;
        list_remove(&best->by_age);
        list_append(&wish->device->pieces, &best->by_age);
    }
    access->piece = best;
    return DAGR_OK;
}

/* ---- All of one task's ---- */

/* Accesses that must, or can, be in one piece have the same leader, whose box covers them. */
struct need {
    struct box box;
    size_t leader;
};

static struct piece *home_for(const struct access *access, const struct device *device)
{
    struct piece *home = access->array->replicas->home;
    bool usable = home && home->device == device &&
                  (access->mode & ACCESS_AT_HOME || serves(device, &home->box, access_box(access)));
    return usable ? home : NULL;
}

static dagr_status relate_needs(const struct device *device, const struct access *a,
                                const struct access *b, bool *together)
{
    const struct box *a_box = access_box(a), *b_box = access_box(b);
    *together = false;
    if (a->array != b->array || !(a->mode & ACCESS_DATA) || !(b->mode & ACCESS_DATA) ||
        !box_overlaps(a_box, b_box))
        return DAGR_OK;
    if (device->context.backend->has_addresses || box_shares_origin(a_box, b_box))
        *together = (a->mode | b->mode) & ACCESS_WRITE || box_contains(a_box, b_box) ||
                    box_contains(b_box, a_box);
    else if (a->mode & b->mode & ACCESS_WRITE && !(a->mode & ACCESS_AT_HOME))
        return FAIL(DAGR_ERROR_UNSUPPORTED,
                    "%s cannot write buffer '%s' through two arguments that overlap and start at "
                    "different elements",
                    device->context.entry->id, a->array->name);
    return DAGR_OK;
}

static dagr_status find_needs(const struct device *device, const struct accesses *accesses,
                              struct need *needs)
{
    for (size_t i = 0; i < accesses->count; i++) {
        needs[i] = (struct need){*access_box(&accesses->items[i]), i};
        for (size_t j = 0; j < i; j++) {
            bool together;
            TRY(relate_needs(device, &accesses->items[i], &accesses->items[j], &together));
            size_t kept = MIN(needs[i].leader, needs[j].leader);
            size_t merged = MAX(needs[i].leader, needs[j].leader);
            if (!together || kept == merged)
                continue;
            needs[kept].box = box_hull(&needs[kept].box, &needs[merged].box);
            for (size_t k = 0; k <= i; k++)
                needs[k].leader = needs[k].leader == merged ? kept : needs[k].leader;
        }
    }
    return DAGR_OK;
}

static dagr_status check_needs(const struct device *device, const struct accesses *accesses,
                               const struct need *needs)
{
    const dagr_device_info *info = &device->context.entry->info;
    const struct array *largest = NULL;
    unsigned long long total = 0, most = 0;
    for (size_t i = 0; i < accesses->count; i++) {
        const struct access *access = &accesses->items[i];
        if (needs[i].leader != i || !(access->mode & ACCESS_DATA) || home_for(access, device))
            continue;
        size_t size = box_items(&needs[i].box) * access->array->contents.element_size;
        total += MIN(size, UINT64_MAX - total);
        largest = size > most ? access->array : largest;
        most = MAX(most, size);
    }
    if (largest && total > device->heap.budget)
        return FAIL(
            DAGR_ERROR_LIMIT,
            "it needs %llu bytes on %s, %llu of them for buffer '%s', and the budget is %llu",
            total, info->id, most, largest->name, (unsigned long long)device->heap.budget);
    if (largest && most > info->largest_buffer_bytes)
        return FAIL(
            DAGR_ERROR_LIMIT,
            "it needs %llu bytes of buffer '%s' on %s, which allocates at most %llu at once", most,
            largest->name, info->id, (unsigned long long)info->largest_buffer_bytes);
    return DAGR_OK;
}

/* Sets *crowded to an access that found no room, or NULL. */
static dagr_status assign_all(const struct plan *plan, struct device *device,
                              struct accesses *accesses, const struct need *needs, bool snug,
                              const struct access **crowded)
{
    *crowded = NULL;
    for (size_t i = 0; i < accesses->count && !*crowded; i++) {
        struct access *access = &accesses->items[i];
        if (!(access->mode & ACCESS_DATA))
            continue;
        access->piece = needs[i].leader != i ? accesses->items[needs[i].leader].piece
                                             : home_for(access, device);
        if (!access->piece)
            TRY(assign_piece(plan, access, &(struct wish){device, &needs[i].box, snug}));
        *crowded = access->piece ? NULL : access;
    }
    return DAGR_OK;
}

dagr_status pieces_assign(struct plan *plan, struct device *device, struct accesses *accesses)
{
    struct need needs[COUNT_OF(accesses->items)];
    TRY(find_needs(device, accesses, needs));
    TRY(check_needs(device, accesses, needs));
    const struct access *crowded;
    TRY(assign_all(plan, device, accesses, needs, false, &crowded));
    if (crowded) {
        /* The pieces that it found were larger than it needs. With a new serial they can go. */
        plan->serial = ++plan->memory->last_plan;
        TRY(assign_all(plan, device, accesses, needs, true, &crowded));
    }
    if (crowded)
        return FAIL(DAGR_ERROR_NO_MEMORY, "%s has no memory for %zu bytes of buffer '%s'",
                    device->context.entry->id,
                    box_items(access_box(crowded)) * crowded->array->contents.element_size,
                    crowded->array->name);
    return DAGR_OK;
}

/* ---- The home, and the end ---- */

dagr_status pieces_create_home(struct array *array, struct piece **home)
{
    struct {
        struct piece piece;
        struct block block;
    } *both = calloc(1, sizeof *both);
    if (!both)
        return OUT_OF_MEMORY();
    both->piece = (struct piece){.array = array,
                                 .device = array->home,
                                 .box = array->contents.whole.box,
                                 .block = &both->block};
    for (size_t d = 0; d < array->contents.rank; d++)
        both->piece.pitch[d] = d ? array->wrapped.pitch[d] / array->contents.element_size : 1;
    both->block.memory = array->wrapped.memory;

    struct context *context = &array->home->context;
    dagr_status status = context->backend->adopt ? context_enter(context) : DAGR_OK;
    if (context->backend->adopt && !status) {
        status = context->backend->adopt(context->handle, array->wrapped.memory,
                                         array->span.end - array->span.begin, &both->block.memory);
        context_leave(context);
    }
    if (status)
        free(both);
    else
        *home = &both->piece;
    return status;
}

void pieces_free_all(struct replicas *replicas)
{
    for (struct piece *piece; (piece = any_piece(replicas));)
        free_piece(replicas, piece, piece->block->idle_after);
    struct piece *home = replicas->home;
    if (!home)
        return;
    struct context *context = &home->device->context;
    if (context->backend->adopt && !context_enter(context)) {
        context->backend->free(home->block->memory);
        context_leave(context);
    }
    free(home->users.items);
    free(home);
}
