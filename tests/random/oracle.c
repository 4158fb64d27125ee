/* Runs a program one step at a time, and derives from the contract alone what Dagr may report. */
#include "random/program.h"

#include <inttypes.h>

enum { NO_STEP = STEPS, READERS_ALWAYS_LISTED = 8 };

/* Where several failures meet, any of them may be the one reported. Empty means success. */
typedef unsigned status_set;

#define ONLY(status) (1U << (status))

typedef enum relation {
    UNRELATED,
    FOLLOWS,          /* and may be listed as a direct dependency */
    FOLLOWS_DIRECTLY, /* and must be listed */
} relation;

typedef struct buffer_model {
    uint32_t words[WORDS];
    status_set invalid; /* the original failures */
    size_t writer, readers[STEPS], reader_count;
} buffer_model;

typedef struct queue_model {
    size_t last, barrier;
    status_set unreported;
} queue_model;

typedef struct step_model {
    dagr_status status;
    status_set origins; /* the original failures behind that status */
    relation to[STEPS];
    uint64_t not_before_ns; /* the latest end among the timed tasks that it follows, however far */
} step_model;

typedef struct oracle {
    const struct program *program;
    const struct record *record;
    size_t current;
    buffer_model buffers[BUFFERS];
    queue_model queues[QUEUES];
    step_model steps[STEPS];
} oracle;

#define require(self, condition, format, ...)                                                      \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_at(HERE, "seed %" PRIu64 ", step %zu: " format, (self)->program->seed,            \
                    (self)->current, __VA_ARGS__);                                                 \
    } while (0)

static void require_status(const oracle *self, const char *what, dagr_status seen,
                           status_set allowed)
{
    require(self, allowed ? allowed & ONLY(seen) : seen == DAGR_OK, "%s gave %s, not one of %#x",
            what, dagr_status_name(seen), allowed);
}

static status_set as_set(dagr_status status)
{
    return status == DAGR_OK ? 0 : ONLY(status);
}

/* ---- Order ---- */

static void relate(oracle *self, size_t earlier, relation how)
{
    if (earlier == NO_STEP)
        return;
    step_model *model = &self->steps[self->current];
    if (model->to[earlier] < how)
        model->to[earlier] = how;
    const observation *seen = &self->record->steps[earlier];
    const uint64_t end_ns = seen->timed ? seen->end_ns : self->steps[earlier].not_before_ns;
    if (model->not_before_ns < end_ns)
        model->not_before_ns = end_ns;
}

static void order_by_buffer(oracle *self, buffer_model *buffer, bool writes)
{
    const bool readers_intervene = writes && buffer->reader_count > 0;
    relate(self, buffer->writer, readers_intervene ? FOLLOWS : FOLLOWS_DIRECTLY);
    if (!writes) {
        buffer->readers[buffer->reader_count++] = self->current;
        return;
    }
    for (size_t i = 0; i < buffer->reader_count; i++)
        relate(self, buffer->readers[i],
               buffer->reader_count <= READERS_ALWAYS_LISTED ? FOLLOWS_DIRECTLY : FOLLOWS);
    buffer->writer = self->current;
    buffer->reader_count = 0;
}

static void order_by_accesses(oracle *self, const struct step *step)
{
    bool named[BUFFERS] = {0}, written[BUFFERS] = {0};
    for (size_t i = 0; i < step->access_count; i++) {
        named[step->accesses[i].buffer] = true;
        written[step->accesses[i].buffer] |= step->accesses[i].mode != DAGR_ARG_READ;
    }
    for (size_t b = 0; b < BUFFERS; b++)
        if (named[b])
            order_by_buffer(self, &self->buffers[b], written[b]);
}

static void order_by_queue(oracle *self, const struct step *step)
{
    queue_model *queue = &self->queues[step->queue];
    if (self->program->queues[step->queue].in_order) {
        if (step->kind == STEP_BARRIER && !step->has_event)
            return; /* it orders nothing more, and nobody can name it */
        relate(self, queue->last, FOLLOWS_DIRECTLY);
    } else if (step->kind != STEP_BARRIER) {
        relate(self, queue->barrier, FOLLOWS_DIRECTLY);
    } else {
        for (size_t s = 0; s < self->current; s++)
            if (is_task(&self->program->steps[s]) && self->program->steps[s].queue == step->queue)
                relate(self, s, FOLLOWS);
    }
    queue->last = self->current;
    if (step->kind == STEP_BARRIER || step->kind == STEP_BARRIER_AFTER)
        queue->barrier = self->current;
}

/* ---- Contents and failure ---- */

/* Whether a cancel came in time is a race, so the oracle takes Dagr's word for it. */
static bool was_cancelled(const oracle *self)
{
    for (size_t s = self->current; s < self->program->step_count; s++)
        if (self->program->steps[s].kind == STEP_CANCEL &&
            self->program->steps[s].target == self->current &&
            self->record->steps[s].status == DAGR_OK)
            return true;
    return false;
}

static status_set failures_upstream(const oracle *self, const struct step *step)
{
    status_set origins = 0;
    for (size_t i = 0; i < step->after_count; i++)
        origins |= self->steps[step->after[i]].origins;
    for (size_t i = 0; i < step->access_count; i++)
        if (step->accesses[i].mode != DAGR_ARG_OVERWRITE && step->form != FORM_EMPTY)
            origins |= self->buffers[step->accesses[i].buffer].invalid;
    return origins;
}

static void decide_status(oracle *self, const struct step *step)
{
    step_model *model = &self->steps[self->current];
    const status_set upstream = failures_upstream(self, step);
    if (was_cancelled(self))
        model->status = DAGR_ERROR_CANCELLED;
    else if (upstream)
        model->status = DAGR_ERROR_SKIPPED;
    else if (step->kind == STEP_FAIL)
        model->status = DAGR_ERROR_FAILED;
    model->origins = model->status == DAGR_ERROR_SKIPPED ? upstream : as_set(model->status);
}

static void compute(oracle *self, const struct step *step)
{
    uint32_t *first = self->buffers[step->accesses[0].buffer].words;
    uint32_t *second = self->buffers[step->accesses[1].buffer].words;
    uint32_t *third = self->buffers[step->accesses[2].buffer].words;
    const bool keep = step->accesses[2].mode == DAGR_ARG_UPDATE;
    for (uint32_t i = 0; i < WORDS; i++)
        if (step->kind == STEP_MIX)
            third[i] = mixed(step->salt, keep ? third[i] : 0, first[i], second[i]);
        else if (step->kind == STEP_COPY)
            second[i] = first[i];
        else if (step->kind == STEP_IOTA)
            first[i] = step->salt + i;
        else if (step->kind == STEP_FILL)
            first[i] = step->salt;
        else if (step->kind == STEP_MAP && step->accesses[0].mode != DAGR_ARG_READ)
            first[i] = written_by_mapping(step, first[i]);
}

static void apply_writes(oracle *self, const struct step *step)
{
    if (step->form == FORM_EMPTY)
        return;
    compute(self, step);
    const status_set origins = self->steps[self->current].origins;
    for (size_t i = 0; i < step->access_count; i++) {
        const buffer_access access = step->accesses[i];
        status_set *invalid = &self->buffers[access.buffer].invalid;
        if (access.mode != DAGR_ARG_READ && access.buffer < DATA_BUFFERS)
            *invalid = origins ? *invalid | origins : 0;
    }
}

/* ---- Events ---- */

static bool lists(const observation *seen, uint64_t id)
{
    for (size_t i = 0; i < seen->dependency_count; i++)
        if (seen->dependencies[i] == id)
            return true;
    return false;
}

/* The ids of tasks that have no event are unknown, so those can only be counted. */
static void check_dependencies(const oracle *self, const observation *seen)
{
    for (size_t i = 1; i < seen->dependency_count; i++)
        require(self, seen->dependencies[i - 1] < seen->dependencies[i], "id %zu is out of order",
                i);

    size_t fewest = 0, most = 0;
    for (size_t s = 0; s < self->current; s++) {
        const relation how = self->steps[self->current].to[s];
        const uint64_t id = self->record->steps[s].id;
        const bool listed = lists(seen, id);
        require(self, id != seen->id, "it has the id of step %zu", s);
        require(self, !listed || how != UNRELATED, "it lists step %zu", s);
        require(self, listed || !id || how != FOLLOWS_DIRECTLY, "it does not list step %zu", s);
        fewest += id ? listed : how == FOLLOWS_DIRECTLY;
        most += id ? listed : how != UNRELATED;
    }
    require(self, fewest <= seen->dependency_count && seen->dependency_count <= most,
            "it has %zu dependencies, not %zu to %zu", seen->dependency_count, fewest, most);
}

static void require_order(const oracle *self, const char *what, uint64_t earlier, uint64_t later)
{
    require(self, earlier <= later, "%s, by %" PRIu64 " ns", what, earlier - later);
}

static void check_times(const oracle *self, const struct step *step, const observation *seen)
{
    require_order(self, "submitted before the call", seen->called_ns, seen->submit_ns);
    require_order(self, "submitted after the call", seen->submit_ns, seen->returned_ns);
    require_order(self, "started before it was submitted", seen->submit_ns, seen->start_ns);
    require_order(self, "ended before it started", seen->start_ns, seen->end_ns);
    require_order(self, "ended after its wait", seen->end_ns, seen->confirmed_ns);
    if (step->kind == STEP_BARRIER || step->kind == STEP_BARRIER_AFTER)
        require_order(self, "a barrier took time", seen->end_ns, seen->start_ns);
    for (size_t s = 0; s < self->current; s++)
        if (self->steps[self->current].to[s] != UNRELATED)
            require_order(self, "started before a dependency ended", self->record->steps[s].end_ns,
                          seen->start_ns);
    require_order(self, "started before the end of a task that it follows through untimed ones",
                  self->steps[self->current].not_before_ns, seen->start_ns);
}

/* ---- Steps ---- */

static void check_task(oracle *self, const struct step *step, const observation *seen)
{
    order_by_accesses(self, step);
    order_by_queue(self, step);
    for (size_t i = 0; i < step->after_count; i++)
        relate(self, step->after[i], FOLLOWS_DIRECTLY);
    decide_status(self, step);
    apply_writes(self, step);
    const status_set outcome = as_set(self->steps[self->current].status);
    self->queues[step->queue].unreported |= outcome;
    if (!step->has_event)
        return;

    require_status(self, "the event", seen->status, outcome);
    check_dependencies(self, seen);
    const bool profiling = step->profiling || self->program->queues[step->queue].profiling;
    require(self, seen->timed == profiling, "timed is %d", seen->timed);
    if (seen->timed)
        check_times(self, step, seen);
}

static void check_mapping(oracle *self, const struct step *step, const observation *seen)
{
    order_by_accesses(self, step); /* one that fails has still had its turn */
    require_status(self, "mapping", seen->status, failures_upstream(self, step));
    if (seen->status != DAGR_OK)
        return;
    const buffer_access access = step->accesses[0];
    if (access.mode != DAGR_ARG_OVERWRITE)
        require(self, memcmp(seen->mapped, self->buffers[access.buffer].words, WORDS_BYTES) == 0,
                "buffer %zu was mapped with the wrong contents", access.buffer);
    apply_writes(self, step);
}

static void check_queue_wait(oracle *self, size_t queue, dagr_status seen)
{
    require_status(self, "a queue wait", seen, self->queues[queue].unreported);
    self->queues[queue].unreported = 0;
}

static void check_step(oracle *self, const struct step *step, const observation *seen)
{
    if (is_task(step))
        check_task(self, step, seen);
    else if (step->kind == STEP_MAP)
        check_mapping(self, step, seen);
    else if (step->kind == STEP_WAIT_QUEUE)
        check_queue_wait(self, step->queue, seen->status);
    else if (step->kind == STEP_WAIT_EVENT)
        require_status(self, "a wait", seen->status, as_set(self->steps[step->target].status));
    else if (step->kind == STEP_CANCEL)
        require_status(self, "a cancel", seen->status, ONLY(DAGR_OK) | ONLY(DAGR_ERROR_TOO_LATE));
}

static void check_final_state(oracle *self)
{
    for (size_t q = 0; q < QUEUES; q++)
        check_queue_wait(self, q, self->record->queue_status[q]);
    for (size_t b = 0; b < DATA_BUFFERS; b++) {
        const buffer_model *buffer = &self->buffers[b];
        require_status(self, "destroying a buffer", self->record->buffer_status[b],
                       buffer->invalid);
        require(self,
                buffer->invalid ||
                    memcmp(self->record->contents[b], buffer->words, WORDS_BYTES) == 0,
                "buffer %zu ends with the wrong contents", b);
    }
}

void check_against_oracle(const struct program *program, const struct record *record)
{
    oracle self = {.program = program, .record = record};
    for (size_t q = 0; q < QUEUES; q++)
        self.queues[q] = (queue_model){.last = NO_STEP, .barrier = NO_STEP};
    for (size_t b = 0; b < BUFFERS; b++) {
        self.buffers[b].writer = NO_STEP;
        for (size_t i = 0; i < WORDS; i++)
            self.buffers[b].words[i] = initial_word(b, i);
    }
    for (; self.current < program->step_count; self.current++)
        check_step(&self, &program->steps[self.current], &record->steps[self.current]);
    check_final_state(&self);
}
