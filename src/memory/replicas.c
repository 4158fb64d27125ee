#include "memory/replicas.h"

#include "graph/chores.h"
#include "memory/pieces.h"

void plan_begin(struct plan *plan)
{
    pthread_mutex_lock(&plan->memory->lock);
    plan->serial = ++plan->memory->last_plan;
}

void plan_end(struct plan *plan)
{
    pthread_mutex_unlock(&plan->memory->lock);
}

static void destroy_replicas(struct replicas *replicas)
{
    pieces_free_all(replicas);
    regions_destroy(replicas->holders);
    free(replicas->transfers.items);
    free(replicas);
}

/* ---- An array's first use on a device ---- */

static dagr_status adopt_history(const struct plan *plan, struct regions *regions,
                                 const struct history *history, const struct box *box)
{
    struct ref_array writers = {0};
    struct task_ref producer;
    dagr_status status = history_add_writers(history, &writers);
    status = status ? status : chore_join(plan->ledger, writers.items, writers.count, &producer);
    free(writers.items);
    TRY(status);
    if (!producer.id && history->written)
        return DAGR_OK;
    if (!regions_cut(regions, box))
        return OUT_OF_MEMORY();
    struct walk walk;
    REGIONS_FOR_EACH (struct holders, holders, &walk, regions, box) {
        holders->items->producer = producer;
        holders->zeros = !history->written;
    }
    return DAGR_OK;
}

static dagr_status fill_replicas(const struct plan *plan, struct array *array,
                                 struct replicas *replicas)
{
    const struct box *whole = &array->contents.whole.box;
    replicas->holders = regions_create(&holders_cell, array->contents.rank, whole);
    if (!replicas->holders)
        return OUT_OF_MEMORY();
    if (array->home)
        TRY(pieces_create_home(array, &replicas->home));
    TRY(holders_add(regions_collapse(replicas->holders), (struct holder){.piece = replicas->home}));
    if (array->undivided)
        return adopt_history(plan, replicas->holders, array->undivided, whole);
    struct walk walk;
    REGIONS_FOR_EACH (struct history, history, &walk, array->histories, whole)
        TRY(adopt_history(plan, replicas->holders, history, &walk.box));
    return DAGR_OK;
}

dagr_status replicas_create(const struct plan *plan, struct array *array)
{
    struct replicas *replicas = calloc(1, sizeof *replicas);
    if (!replicas)
        return OUT_OF_MEMORY();
    dagr_status status = fill_replicas(plan, array, replicas);
    if (status)
        destroy_replicas(replicas);
    else
        array->replicas = replicas;
    return status;
}

/* ---- Keeping the cells few ---- */

/* Brings everything to the host, and forgets the rest. */
static dagr_status coarsen_replicas(const struct plan *plan, struct array *array)
{
    struct replicas *replicas = array->replicas;
    struct regions *regions = replicas->holders;
    TRY(holders_bring(plan, array, &regions->bounds, NULL));
    TRY(pieces_evict_all(plan, array));

    struct ref_array producers = {0};
    dagr_status status = ref_array_extend(&producers, &replicas->transfers);
    struct walk walk;
    REGIONS_FOR_EACH (struct holders, holders, &walk, regions, &regions->bounds)
        status =
            status ? status : ref_array_append(&producers, holders_find(holders, NULL)->producer);
    struct task_ref join;
    status = status ? status : chore_join(plan->ledger, producers.items, producers.count, &join);
    free(producers.items);
    TRY(status);

    struct holders *holders = regions_collapse(regions);
    holders->items[0] = (struct holder){.arrival = join, .producer = join};
    holders->count = 1;
    holders->zeros = false;
    replicas->is_scattered = true;
    plan->memory->coarsenings++;
    return DAGR_OK;
}

static dagr_status relieve_replicas(const struct plan *plan, struct array *array)
{
    struct regions *regions = array->replicas->holders;
    size_t allowance = CELLS_PER_VIEW * LOAD_RELAXED(&array->handles);
    if (!regions_are_overworked(regions, allowance))
        return DAGR_OK;
    dagr_status status =
        regions_recover(regions, allowance) ? DAGR_OK : coarsen_replicas(plan, array);
    regions_forgive(regions);
    return status;
}

/* ---- Planning a task ---- */

/* A writer follows every transfer of its elements, which may be reading what it writes or writing
 * where a later one will. *joins counts the cells that replicas_record may need a join for. */
static dagr_status follow_arrivals(const struct access *access, struct ref_array *arrivals,
                                   size_t *joins)
{
    struct walk walk;
    REGIONS_FOR_EACH (struct holders, holders, &walk, access->array->replicas->holders,
                      access_box(access)) {
        for (size_t i = 0; i < holders->count; i++)
            if (access->mode & ACCESS_WRITE || holders->items[i].piece == access->piece)
                TRY(ref_array_append(arrivals, holders->items[i].arrival));
        *joins += (access->mode & ACCESS_SHARED) != 0;
    }
    if (!access->piece)
        return DAGR_OK;
    TRY(ref_array_make_room(&access->piece->users));
    return ref_array_append(arrivals, access->piece->block->idle_after);
}

#define FOR_EACH_MOVING(access, accesses, place)                                                   \
    for (size_t i_ = 0; i_ < (accesses)->count; i_++)                                              \
        if (replicas_matter((access) = &(accesses)->items[i_], place))

dagr_status replicas_prepare(struct plan *plan, struct device *place, struct accesses *accesses,
                             struct ref_array *arrivals)
{
    /* In passes, since each changes what the next looks at, for every access to the array. */
    struct access *access;
    FOR_EACH_MOVING (access, accesses, place) {
        struct array *array = access->array;
        access->piece = NULL;
        TRY(array->replicas ? relieve_replicas(plan, array) : replicas_create(plan, array));
    }
    if (place)
        TRY(pieces_assign(plan, place, accesses));
    FOR_EACH_MOVING (access, accesses, place) {
        if (access->box && !regions_cut(access->array->replicas->holders, access->box))
            return OUT_OF_MEMORY();
        if (access->mode & ACCESS_READ)
            TRY(holders_bring(plan, access->array, access_box(access), access->piece));
    }
    plan->joins = 0;
    FOR_EACH_MOVING (access, accesses, place)
        TRY(follow_arrivals(access, arrivals, &plan->joins));
    return DAGR_OK;
}

void replicas_place_arguments(const struct accesses *accesses, struct task *task)
{
    struct launch *launch = launch_of(task);
    const struct binding *bindings = task_bindings(task);
    for (size_t i = 0; i < task->arg_count; i++) {
        if (!(bindings[i].mode & ACCESS_DATA))
            continue;
        const struct region *region = bindings[i].region;
        const struct piece *piece = accesses->items[bindings[i].index].piece;
        size_t offset = box_offset(&piece->box, &region->box, piece->pitch);
        launch->placements[i] =
            (struct placement){piece->block, offset * region->contents->element_size};
        memcpy(launch->pitches[i], piece->pitch, sizeof piece->pitch);
    }
}

/* Tasks that commute finish in any order, so a transfer must follow them all. */
static void record_write(const struct plan *plan, const struct access *access, struct task_ref task)
{
    struct task_ref previous = {0}, joined = task;
    struct walk walk;
    REGIONS_FOR_EACH (struct holders, holders, &walk, access->array->replicas->holders,
                      access_box(access)) {
        struct holder holder = {.piece = access->piece, .producer = task};
        if (access->mode & ACCESS_SHARED) {
            holder = *holders_find(holders, access->piece);
            if (holder.producer.id != previous.id)
                chore_join(plan->ledger, (struct task_ref[]){holder.producer, task}, 2, &joined);
            previous = holder.producer;
            holder.producer = joined;
        }
        holders->items[0] = holder;
        holders->count = 1;
        holders->zeros = false;
    }
}

void replicas_record(const struct plan *plan, struct device *place, const struct accesses *accesses,
                     struct task_ref task)
{
    const struct access *access;
    FOR_EACH_MOVING (access, accesses, place) {
        if (access->piece)
            ref_array_add(&access->piece->users, task);
        if (access->mode & ACCESS_WRITE)
            record_write(plan, access, task);
    }
    FOR_EACH_MOVING (access, accesses, place) {
        regions_tidy(access->array->replicas->holders, access_box(access));
        if (access->piece)
            pieces_absorb(plan, access->piece);
    }
}

/* ---- Outside any task ---- */

dagr_status replicas_demote(const struct plan *plan, const struct access *access,
                            struct device *device)
{
    if (!replicas_matter(access, NULL))
        return DAGR_OK;
    return pieces_demote(plan, access->array, access_box(access), device);
}

static bool is_held_at(const struct holders *holders, const struct device_entry *entry)
{
    for (size_t i = 0; i < holders->count; i++) {
        const struct piece *piece = holders->items[i].piece;
        if (piece ? piece->device->context.entry == entry : !entry->backend)
            return true;
    }
    return holders->zeros;
}

size_t replicas_missing(struct memory *memory, const struct access *access,
                        const struct device_entry *entry)
{
    const struct array *array = access->array;
    if (!(access->mode & ACCESS_READ))
        return 0;
    if (!array->replicas)
        return entry->backend ? box_items(access_box(access)) * array->contents.element_size : 0;
    size_t items = 0;
    struct walk walk;
    pthread_mutex_lock(&memory->lock);
    REGIONS_FOR_EACH (struct holders, holders, &walk, array->replicas->holders, access_box(access))
        items += is_held_at(holders, entry) ? 0 : box_items(&walk.box);
    pthread_mutex_unlock(&memory->lock);
    return items * array->contents.element_size;
}

struct task_ref replicas_free(struct memory *memory, struct array *array)
{
    struct replicas *replicas = array->replicas;
    struct task_ref pending = {0};
    if (!replicas)
        return pending;
    pthread_mutex_lock(&memory->lock);
    ref_array_drop_finished(&replicas->transfers);
    if (replicas->transfers.count) {
        pending = replicas->transfers.items[replicas->transfers.count - 1];
    } else {
        destroy_replicas(replicas);
        array->replicas = NULL;
    }
    pthread_mutex_unlock(&memory->lock);
    return pending;
}
