#include "memory/holders.h"

#include "graph/chores.h"

/* ---- The state of a cell ---- */

struct holder *holders_find(const struct holders *holders, const struct piece *piece)
{
    for (size_t i = 0; i < holders->count; i++)
        if (holders->items[i].piece == piece)
            return &holders->items[i];
    return NULL;
}

static dagr_status holders_reserve(struct holders *holders, size_t needed)
{
    if (needed <= holders->capacity)
        return DAGR_OK;
    struct holder *items = array_grow(holders->items, &holders->capacity, needed, sizeof *items);
    if (!items)
        return OUT_OF_MEMORY();
    holders->items = items;
    return DAGR_OK;
}

dagr_status holders_add(struct holders *holders, struct holder holder)
{
    TRY(holders_reserve(holders, holders->count + 1));
    holders->items[holders->count++] = holder;
    return DAGR_OK;
}

void holders_remove(struct holders *holders, const struct piece *piece)
{
    struct holder *holder = holders_find(holders, piece);
    if (holder)
        *holder = holders->items[--holders->count];
}

static bool copy_holders(void *to_cell, const void *from_cell)
{
    struct holders *to = to_cell;
    const struct holders *from = from_cell;
    to->zeros = from->zeros;
    for (size_t i = 0; i < from->count; i++)
        if (holders_add(to, from->items[i]))
            return false;
    return true;
}

static void destroy_holders(void *cell)
{
    free(((struct holders *)cell)->items);
}

static bool same_or_finished(struct task_ref a, struct task_ref b)
{
    return a.id == b.id || (!task_is_pending(a) && !task_is_pending(b));
}

static bool holders_equal(const void *a_cell, const void *b_cell)
{
    const struct holders *a = a_cell, *b = b_cell;
    if (a->count != b->count || a->zeros != b->zeros)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        const struct holder *ours = &a->items[i], *theirs = holders_find(b, ours->piece);
        if (!theirs || !same_or_finished(ours->arrival, theirs->arrival) ||
            !same_or_finished(ours->producer, theirs->producer))
            return false;
    }
    return true;
}

const struct cell_type holders_cell = {sizeof(struct holders), copy_holders, destroy_holders,
                                       holders_equal};

/* ---- Transfers ---- */

/* Neighbouring cells that can come in one transfer. */
struct shipment {
    struct box box;
    struct holder from;
    bool zeros;
};

static struct site site_in(const struct array *array, const struct piece *piece,
                           const struct box *box)
{
    const struct contents *contents = &array->contents;
    const size_t *pitch = piece ? piece->pitch : contents->pitch;
    size_t offset = box_offset(piece ? &piece->box : &contents->whole.box, box, pitch);
    struct site site = site_at(piece ? NULL : array->host, offset, pitch, contents->element_size);
    site.on_host = !piece;
    return site;
}

static struct transfer describe_transfer(struct array *array, const struct shipment *shipment,
                                         const struct piece *to)
{
    const struct box *box = &shipment->box;
    const struct piece *from = shipment->zeros ? NULL : shipment->from.piece;
    return (struct transfer){
        .region = {.contents = &array->contents, .box = *box},
        .movement = {.to = site_in(array, to, box),
                     .from = site_in(array, from, box),
                     .extent = {box_extent(box, 0) * array->contents.element_size,
                                box_extent(box, 1), box_extent(box, 2)}},
        .to = to ? to->block : NULL,
        .from = from ? from->block : NULL,
        .source = from ? &from->device->context : NULL,
        .zeros = shipment->zeros,
        .pinning = &array->pinning,
    };
}

/* The destination is stale, so whoever used it came before the last writer: a transfer need follow
 * only its source's producer, and the last users of the memory. */
static dagr_status start_transfer(const struct plan *plan, struct array *array,
                                  const struct shipment *shipment, struct piece *to,
                                  struct task_ref *arrival)
{
    const struct piece *from = shipment->from.piece;
    bool within = to && (shipment->zeros || (from && from->device == to->device));
    struct device *device = to ? to->device : from->device;
    struct task *task;
    TRY(chore_create(plan->ledger, &device->transfers[to ? INWARD : OUTWARD].lane.executor,
                     sizeof(struct transfer), &task));
    struct transfer *transfer = task->chore;
    *transfer = describe_transfer(array, shipment, to);
    if (within && launch_attach(task, &device->issuer.executor, NULL))
        return chore_drop(plan->ledger, task);
    if (!within && !(to && from))
        array->pinning.bytes_due += movement_bytes(&transfer->movement);
    struct task_ref follows[] = {shipment->from.producer,
                                 to ? to->block->idle_after : (struct task_ref){0}};
    struct portrait portrait = {.kind = within ? KIND_LOCAL_COPY
                                        : !to  ? KIND_DOWNLOAD
                                        : from ? KIND_PEER_COPY
                                               : KIND_UPLOAD,
                                .name = &array->contents.label,
                                .device = &device->context.label,
                                .source_device =
                                    to && from && !within ? &from->device->context.label : NULL,
                                .amount = movement_bytes(&transfer->movement)};
    return chore_start(plan->ledger, task, portrait, follows, COUNT_OF(follows), arrival);
}

static dagr_status ship(const struct plan *plan, struct array *array,
                        const struct shipment *shipment, struct piece *to)
{
    struct replicas *replicas = array->replicas;
    struct piece *from = shipment->from.piece;
    struct ref_array *lists[] = {&replicas->transfers, to ? &to->users : NULL,
                                 from ? &from->users : NULL};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        TRY(lists[i] ? ref_array_make_room(lists[i]) : DAGR_OK);
    struct walk walk;
    REGIONS_FOR_EACH (struct holders, holders, &walk, replicas->holders, &shipment->box)
        TRY(holders_reserve(holders, holders->count + 1));

    struct task_ref arrival;
    TRY(start_transfer(plan, array, shipment, to, &arrival));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (lists[i])
            ref_array_add(lists[i], arrival);
    REGIONS_FOR_EACH (struct holders, holders, &walk, replicas->holders, &shipment->box)
        holders_add(holders, (struct holder){to, arrival, arrival});
    return DAGR_OK;
}

/* Cells whose producers differ go separately, so that neither waits for the other's. */
static bool join_shipment(struct shipment *shipment, const struct shipment *more)
{
    struct box hull = box_hull(&shipment->box, &more->box);
    if (shipment->from.piece != more->from.piece || shipment->zeros != more->zeros ||
        !same_or_finished(shipment->from.producer, more->from.producer) ||
        box_items(&hull) != box_items(&shipment->box) + box_items(&more->box))
        return false;
    shipment->box = hull;
    return true;
}

/* Where a cell's elements are to come from, or NULL if they are not to move. */
typedef const struct holder *source_rule(const struct holders *holders,
                                         const struct piece *subject);

static dagr_status fetch(const struct plan *plan, struct array *array, const struct box *box,
                         struct piece *to, source_rule *rule, const struct piece *subject)
{
    struct shipment shipment;
    bool has_shipment = false;
    struct walk walk;
    REGIONS_FOR_EACH (struct holders, holders, &walk, array->replicas->holders, box) {
        const struct holder *source = rule(holders, subject);
        if (!source)
            continue;
        struct shipment next = {walk.box, *source, to && holders->zeros};
        if (has_shipment && join_shipment(&shipment, &next))
            continue;
        if (has_shipment)
            TRY(ship(plan, array, &shipment, to));
        shipment = next;
        has_shipment = true;
    }
    return has_shipment ? ship(plan, array, &shipment, to) : DAGR_OK;
}

/* ---- Choosing a source ---- */

enum route { ROUTE_WITHIN, ROUTE_DIRECT, ROUTE_PEER, ROUTE_THROUGH_HOST, ROUTE_BROKEN };

static enum route route_between(const struct piece *from, const struct piece *to)
{
    if (from && (from->block->failed || from->device->context.fault))
        return ROUTE_BROKEN;
    if (!from || !to)
        return ROUTE_DIRECT;
    if (from->device == to->device)
        return ROUTE_WITHIN;
    const struct backend *backend = from->device->context.backend;
    return backend == to->device->context.backend && backend->has_addresses ? ROUTE_PEER
                                                                            : ROUTE_THROUGH_HOST;
}

static const struct holder *nearest_if_missing(const struct holders *holders,
                                               const struct piece *to)
{
    if (holders_find(holders, to))
        return NULL;
    const struct holder *nearest = holders->items;
    for (const struct holder *other = nearest + 1; other < holders->items + holders->count; other++)
        if (route_between(other->piece, to) < route_between(nearest->piece, to))
            nearest = other;
    return nearest;
}

static const struct holder *nearest_if_out_of_reach(const struct holders *holders,
                                                    const struct piece *to)
{
    const struct holder *nearest = nearest_if_missing(holders, to);
    return nearest && route_between(nearest->piece, to) >= ROUTE_THROUGH_HOST ? nearest : NULL;
}

static const struct holder *piece_if_not_on_host(const struct holders *holders,
                                                 const struct piece *piece)
{
    return holders_find(holders, NULL) ? NULL : holders_find(holders, piece);
}

static const struct holder *piece_if_sole(const struct holders *holders, const struct piece *piece)
{
    for (size_t i = 0; i < holders->count; i++)
        if (holders->items[i].piece != piece &&
            route_between(holders->items[i].piece, NULL) != ROUTE_BROKEN)
            return NULL;
    return holders_find(holders, piece);
}

dagr_status holders_bring(const struct plan *plan, struct array *array, const struct box *box,
                          struct piece *to)
{
    if (to)
        TRY(fetch(plan, array, box, NULL, nearest_if_out_of_reach, to));
    return fetch(plan, array, box, to, nearest_if_missing, to);
}

dagr_status holders_write_back(const struct plan *plan, struct piece *piece, bool only_if_sole)
{
    return fetch(plan, piece->array, &piece->box, NULL,
                 only_if_sole ? piece_if_sole : piece_if_not_on_host, piece);
}
