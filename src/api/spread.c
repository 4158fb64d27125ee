/* Tasks are placed at submission, far ahead of when they run. So this keeps a model of the future:
 * when each device should run out of work, and when the last writer of each box should end. */
#include "api/spread.h"

#include "api/access.h"
#include "api/forecast.h"
#include "api/kernels.h"
#include "api/pointers.h"
#include "api/submit.h"
#include "memory/replicas.h"

#include <float.h>

enum { FORECASTS = 512, WRITES = 4096, MOST_SAMPLES = 256 };

struct member {
    struct task_ref last_task;
    double busy_until; /* were its tasks all ready */
    double last_end;
};

/* A task whose time is awaited. */
struct sample {
    dagr_event *event;
    uint64_t key;
    size_t device;
    double work;
};

struct expected_write {
    uint64_t key;
    double end;
};

struct spread {
    struct selection devices;

    pthread_mutex_t lock; /* for all below; not held while submitting */
    size_t favourite;
    struct member members[MAX_SELECTED];
    struct forecast *forecasts[FORECASTS]; /* by hash; a newcomer displaces another */
    struct expected_write writes[WRITES];  /* likewise */
    struct sample samples[MOST_SAMPLES];
    size_t sample_count, next_to_check;
};

/* One task, and what is expected of it on each device. */
struct prospect {
    const dagr_task *desc;
    uint64_t key;
    double work;
    size_t box_count;
    struct {
        uint64_t key;
        bool written;
    } boxes[DAGR_MAX_ARGS];
    double fetch_time[MAX_SELECTED];
    struct outlook outlooks[MAX_SELECTED];
};

dagr_status spread_create(const struct selection *selection, struct spread **spread)
{
    *spread = calloc(1, sizeof **spread);
    if (!*spread)
        return OUT_OF_MEMORY();
    (*spread)->devices = *selection;
    for (size_t i = selection->count; i--;)
        if (selection->entries[i]->info.is_gpu)
            (*spread)->favourite = i;
    pthread_mutex_init(&(*spread)->lock, NULL);
    return DAGR_OK;
}

void spread_destroy(struct spread *spread)
{
    if (!spread)
        return;
    for (size_t i = 0; i < spread->sample_count; i++)
        dagr_event_release(spread->samples[i].event);
    for (size_t i = 0; i < FORECASTS; i++)
        free(spread->forecasts[i]);
    pthread_mutex_destroy(&spread->lock);
    free(spread);
}

const struct selection *spread_devices(const struct spread *spread)
{
    return &spread->devices;
}

const struct device_entry *spread_favourite(struct spread *spread)
{
    pthread_mutex_lock(&spread->lock);
    const struct device_entry *entry = spread->devices.entries[spread->favourite];
    pthread_mutex_unlock(&spread->lock);
    return entry;
}

/* ---- Learning ---- */

static uint64_t stir(uint64_t key)
{
    key *= 0x9e3779b97f4a7c15;
    return key ^ key >> 32;
}

static struct forecast **forecast_slot(struct spread *spread, uint64_t key)
{
    return &spread->forecasts[stir(key) % FORECASTS];
}

/* NULL if out of memory. */
static struct forecast *find_forecast(struct spread *spread, uint64_t key)
{
    struct forecast **slot = forecast_slot(spread, key);
    if (*slot && (*slot)->key == key)
        return *slot;
    free(*slot);
    *slot = calloc(1, sizeof **slot + spread->devices.count * sizeof *(*slot)->on);
    if (*slot)
        (*slot)->key = key;
    return *slot;
}

/* Stops after a few that are not ready, and goes on from there the next time. */
static void collect_samples(struct spread *spread)
{
    for (int misses = 0; misses < 4 && spread->sample_count;) {
        spread->next_to_check %= spread->sample_count;
        struct sample *sample = &spread->samples[spread->next_to_check];
        if (!event_is_complete(sample->event)) {
            spread->next_to_check++;
            misses++;
            continue;
        }
        struct forecast *forecast = *forecast_slot(spread, sample->key);
        struct interval ran = sample->event->ran;
        if (forecast && forecast->key == sample->key && sample->event->failure)
            forecast_forget_try(forecast, sample->device);
        else if (forecast && forecast->key == sample->key)
            forecast_learn(forecast, sample->device, sample->work, ran.end - ran.start);
        dagr_event_release(sample->event);
        *sample = spread->samples[--spread->sample_count];
    }
}

/* ---- Choosing ---- */

static void survey_buffer(dagr_queue *queue, const struct access *access, struct prospect *prospect)
{
    const struct selection *devices = &queue->spread->devices;
    const struct box *box = access_box(access);
    uint64_t key = (uintptr_t)access->array;
    for (size_t d = 0; d < DAGR_MAX_RANK; d++)
        key = stir(stir(key ^ box->begin[d]) ^ box->end[d]);
    prospect->boxes[prospect->box_count].key = key;
    prospect->boxes[prospect->box_count++].written = access->mode & ACCESS_WRITE;
    prospect->work += (double)(box_items(box) * access->array->contents.element_size);

    for (size_t d = 0; d < devices->count; d++) {
        size_t missing =
            prospect->outlooks[d].usable
                ? replicas_missing(&queue->runtime->memory, access, devices->entries[d])
                : 0;
        prospect->fetch_time[d] += missing ? TRANSFER_DELAY + (double)missing / BYTES_PER_NS : 0;
    }
}

/* A pointer that is not from dagr_alloc is taken to be for the first device. */
static void survey_pointer(dagr_queue *queue, const void *pointer, struct prospect *prospect)
{
    const struct selection *devices = &queue->spread->devices;
    struct origin origin;
    if (!pointers_find(queue->runtime, pointer, &origin))
        origin = (struct origin){.device = queue->device, .kind = DAGR_MEMORY_DEVICE};
    for (size_t d = 0; d < devices->count; d++) {
        const struct device_entry *entry = devices->entries[d];
        prospect->outlooks[d].usable &= entry->backend
                                            ? origin.device && origin.device->context.entry == entry
                                            : !origin.device || origin.kind != DAGR_MEMORY_DEVICE;
    }
}

/* Arguments that make no sense are passed over: submitting will refuse them. */
static void survey_arguments(dagr_queue *queue, struct prospect *prospect)
{
    const dagr_task *desc = prospect->desc;
    for (size_t i = 0; desc->args && i < MIN(desc->arg_count, DAGR_MAX_ARGS); i++) {
        const dagr_arg *arg = &desc->args[i];
        struct access access;
        struct box storage;
        if (arg->kind == DAGR_ARG_POINTER && arg->object)
            survey_pointer(queue, arg->object, prospect);
        else if (arg->kind <= DAGR_ARG_REDUCE && !access_parse(arg, &access, &storage) &&
                 access.mode & ACCESS_DATA && access.array->runtime == queue->runtime)
            survey_buffer(queue, &access, prospect);
    }
}

static void survey_task(dagr_queue *queue, const dagr_task *desc, struct prospect *prospect)
{
    const struct selection *devices = &queue->spread->devices;
    prospect->desc = desc;
    prospect->work = 1;
    prospect->box_count = 0;
    for (size_t d = 0; d < MIN(desc->range.rank, DAGR_MAX_RANK); d++)
        prospect->work *= (double)MAX(desc->range.extent[d], 1);
    for (size_t d = 0; d < devices->count; d++) {
        prospect->outlooks[d].usable = kernel_has_code(desc->kernel, devices->entries[d]);
        prospect->fetch_time[d] = 0;
    }
    survey_arguments(queue, prospect);
    /* Time is taken to be proportional to work only within a factor of two. */
    uint64_t work = (uint64_t)MIN(prospect->work, 1e18);
    prospect->key = desc->kernel->serial << 6 | (unsigned)__builtin_clzll(work);
}

/* Brings the model back to the present wherever the work is known to be over. Returns when all the
 * rest should be. */
static double catch_up(struct spread *spread, double now)
{
    double horizon = now;
    for (size_t d = 0; d < spread->devices.count; d++) {
        struct member *member = &spread->members[d];
        if (!task_is_pending(member->last_task))
            member->busy_until = member->last_end = now;
        member->busy_until = MAX(member->busy_until, now);
        horizon = MAX(horizon, member->last_end);
    }
    return horizon;
}

static double inputs_ready_at(const struct spread *spread, const struct prospect *prospect)
{
    double ready = 0;
    for (size_t i = 0; i < prospect->box_count; i++) {
        const struct expected_write *write = &spread->writes[prospect->boxes[i].key % WRITES];
        ready = write->key == prospect->boxes[i].key ? MAX(ready, write->end) : ready;
    }
    return ready;
}

/* Returns the number of devices if none is usable. Sets *start to when the task should. */
static size_t choose_device(struct spread *spread, const struct forecast *forecast,
                            const struct prospect *prospect, double *start)
{
    double horizon = catch_up(spread, (double)clock_now());
    double ready = inputs_ready_at(spread, prospect), soonest = DBL_MAX;
    ready = MIN(ready, horizon);
    size_t count = spread->devices.count, best = count;
    for (size_t d = 0; d < count; d++) {
        const struct outlook *outlook = &prospect->outlooks[d];
        if (!outlook->usable)
            continue;
        /* Moving data pays once what staying has cost adds up to it. */
        double fetch = MAX(prospect->fetch_time[d] - forecast->on[d].regret, 0);
        double begin = MAX(ready, spread->members[d].busy_until) + fetch;
        double end = begin + outlook->duration;
        if (!outlook->measured &&
            forecast_should_try(forecast, d, prospect->fetch_time[d] + outlook->duration))
            end = 0;
        if (end < soonest) {
            soonest = end;
            best = d;
            *start = begin;
        }
    }
    return best;
}

/* ---- Submitting ---- */

struct decision {
    size_t device;
    bool sampled;
    double start, duration;
};

static dagr_status place_task(struct spread *spread, struct prospect *prospect,
                              struct decision *choice)
{
    pthread_mutex_lock(&spread->lock);
    collect_samples(spread);
    struct forecast *forecast = find_forecast(spread, prospect->key);
    if (forecast) {
        forecast_predict(forecast, &spread->devices, prospect->work, prospect->outlooks);
        choice->device = choose_device(spread, forecast, prospect, &choice->start);
    }
    if (forecast && choice->device < spread->devices.count) {
        choice->duration = prospect->outlooks[choice->device].duration;
        choice->sampled =
            forecast_choose(forecast, choice->device, prospect->outlooks, spread->devices.count,
                            spread->sample_count < MOST_SAMPLES);
    }
    pthread_mutex_unlock(&spread->lock);
    return forecast ? DAGR_OK : OUT_OF_MEMORY();
}

static void note_placed(dagr_queue *queue, const struct prospect *prospect,
                        const struct decision *choice, struct task_ref task, dagr_event *event)
{
    struct spread *spread = queue->spread;
    const dagr_task *desc = prospect->desc;
    double end = choice->start + choice->duration;

    /* A task with no range takes only one of the CPU's threads. */
    bool shares = !spread->devices.entries[choice->device]->backend && !desc->range.rank;
    pthread_mutex_lock(&spread->lock);
    struct member *member = &spread->members[choice->device];
    for (size_t i = 0; i < prospect->box_count; i++)
        if (prospect->boxes[i].written)
            spread->writes[prospect->boxes[i].key % WRITES] =
                (struct expected_write){prospect->boxes[i].key, end};
    spread->favourite = choice->device;
    member->last_task = task;
    member->last_end = MAX(member->last_end, end);
    member->busy_until += choice->duration / (shares ? (double)queue->runtime->pool.seat_count : 1);
    if (choice->sampled && spread->sample_count < MOST_SAMPLES)
        spread->samples[spread->sample_count++] = (struct sample){
            dagr_event_retain(event), prospect->key, choice->device, prospect->work};
    pthread_mutex_unlock(&spread->lock);
}

static dagr_status submit_choice(dagr_queue *queue, const struct prospect *prospect,
                                 const struct decision *choice, dagr_event **event)
{
    struct device *device;
    TRY(runtime_device(queue->runtime, queue->spread->devices.entries[choice->device], &device));
    struct request request = {.desc = prospect->desc,
                              .options = choice->sampled ? REQUEST_SAMPLED : 0};
    dagr_event *made = NULL;
    TRY(submit_to(queue, device, &request, event || choice->sampled ? &made : NULL));
    note_placed(queue, prospect, choice, request.task, made);
    if (event)
        *event = made;
    else
        dagr_event_release(made);
    return DAGR_OK;
}

static bool is_the_devices_fault(dagr_status status)
{
    return status == DAGR_ERROR_UNSUPPORTED || status == DAGR_ERROR_LIMIT ||
           status == DAGR_ERROR_NO_MEMORY || status == DAGR_ERROR_DEVICE_LOST;
}

OUT_OF_LINE dagr_status spread_submit(dagr_queue *queue, const dagr_task *desc, dagr_event **event)
{
    struct prospect prospect;
    survey_task(queue, desc, &prospect);
    for (dagr_status status = DAGR_OK;;) {
        struct decision choice = {0};
        TRY(place_task(queue->spread, &prospect, &choice));
        if (choice.device == queue->spread->devices.count)
            return status
                       ? status
                       : FAIL(
                             DAGR_ERROR_UNSUPPORTED,
                             "kernel '%s' has no code for any device of queue '%s' that can reach its arguments",
                             desc->kernel->core.name, queue->name);
        status = submit_choice(queue, &prospect, &choice, event);
        if (!is_the_devices_fault(status))
            return status;
        prospect.outlooks[choice.device].usable = false;
    }
}
