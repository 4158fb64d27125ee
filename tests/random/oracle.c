/* Runs a program one step at a time, and derives from the contract alone what Dagr may report. */
#include "random/oracle.h"

#include "random/blend.h"

#define ONLY(status) (1U << (status))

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

static status_set failures_upstream(oracle *self, const struct step *step)
{
    status_set origins = 0;
    for (size_t i = 0; i < step->after_count; i++)
        origins |= self->steps[step->after[i]].origins;
    for (size_t i = 0; i < step->access_count; i++) {
        const buffer_access *access = &step->accesses[i];
        if (access->mode != DAGR_ARG_OVERWRITE && step->form != FORM_EMPTY)
            for (size_t n = 0; n < access->element_count; n++)
                origins |= element_of(self, access, n)->invalid;
    }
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

/* What the step leaves in the nth element of its first access. */
static uint32_t computed(oracle *self, const struct step *step, size_t n)
{
    const uint32_t old = element_of(self, &step->accesses[0], n)->word;
    const uint32_t a = element_of(self, &step->accesses[1], n)->word;
    const uint32_t b = element_of(self, &step->accesses[2], n)->word;
    switch (step->kind) {
    case STEP_BLEND:
        return blended(recipe_of(step), old, a, b);
    case STEP_COPY:
        return a;
    case STEP_IOTA:
        return step->salt + (uint32_t)n;
    case STEP_FILL:
        return step->salt;
    case STEP_MAP:
        return written_by_mapping(step, old);
    default:
        return old;
    }
}

static void apply_writes(oracle *self, const struct step *step)
{
    const status_set origins = self->steps[self->current].origins;
    for (size_t i = 0; i < step->access_count && step->form != FORM_EMPTY; i++) {
        const buffer_access *access = &step->accesses[i];
        if (access->mode == DAGR_ARG_READ || access->buffer >= DATA_BUFFERS)
            continue;
        for (size_t n = 0; n < access->element_count; n++) {
            element_model *element = element_of(self, access, n);
            element->invalid = origins ? element->invalid | origins : 0;
            if (!origins)
                element->word = computed(self, step, n);
        }
    }
}

/* ---- Steps ---- */

static void check_task(oracle *self, const struct step *step, const observation *seen)
{
    model_order(self, step);
    decide_status(self, step);
    apply_writes(self, step);
    const status_set outcome = as_set(self->steps[self->current].status);
    self->queues[step->queue].unreported |= outcome;
    if (step->has_event) {
        require_status(self, "the event", seen->status, outcome);
        check_order(self, step, seen);
    }
}

static void check_mapping(oracle *self, const struct step *step, const observation *seen)
{
    model_order(self, step); /* one that fails has still had its turn */
    require_status(self, "mapping", seen->status, failures_upstream(self, step));
    if (seen->status != DAGR_OK)
        return;
    const buffer_access *access = &step->accesses[0];
    for (size_t n = 0; n < access->element_count && access->mode != DAGR_ARG_OVERWRITE; n++)
        require(self, seen->mapped[n] == element_of(self, access, n)->word,
                "element %d of buffer %zu was mapped with the wrong contents", access->elements[n],
                access->buffer);
    apply_writes(self, step);
}

static void check_queue_wait(oracle *self, size_t queue, dagr_status seen)
{
    require_status(self, "a queue wait", seen, self->queues[queue].unreported);
    self->queues[queue].unreported = 0;
}

static void check_step(oracle *self, const struct step *step, const observation *seen)
{
    model_traffic(self, step, seen);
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

static void check_final_buffer(const oracle *self, size_t buffer)
{
    const layout *stored = &self->program->layouts[buffer];
    const uint32_t *memory = self->record->memory[buffer];
    uint32_t expected[MOST_SPAN];
    for (size_t i = 0; i < MOST_SPAN; i++)
        expected[i] = initial_word(buffer, i);

    status_set invalid = 0;
    for (size_t n = 0; n < volume_of(stored->shape); n++) {
        const element_model *element = &self->elements[buffer][n];
        const size_t offset = offset_in(stored, NULL, n);
        expected[offset] = element->invalid ? memory[offset] : element->word;
        invalid |= element->invalid;
        if (!is_wrapped(buffer))
            require_status(self, "mapping an element", self->record->element_status[buffer][n],
                           element->invalid);
    }
    require_status(self, "destroying a buffer", self->record->buffer_status[buffer], invalid);
    for (size_t i = 0; i < MOST_SPAN; i++)
        require(self, memory[i] == expected[i], "buffer %zu ends with the wrong word at offset %zu",
                buffer, i);
}

static void model_start(oracle *self)
{
    for (size_t q = 0; q < QUEUES; q++)
        self->queues[q] = (queue_model){.last = NO_STEP, .barrier = NO_STEP};
    for (size_t b = 0; b < DATA_BUFFERS; b++) {
        const layout *stored = &self->program->layouts[b];
        for (size_t n = 0; n < volume_of(stored->shape); n++)
            self->elements[b][n].word = initial_word(b, offset_in(stored, NULL, n));
    }
    model_initial_traffic(self);
}

void check_against_oracle(const struct program *program, const struct record *record)
{
    oracle *self = calloc(1, sizeof *self);
    if (!self)
        fail_at(HERE, "no memory for the oracle");
    self->program = program;
    self->record = record;
    model_start(self);
    for (; self->current < program->step_count; self->current++)
        check_step(self, &program->steps[self->current], &record->steps[self->current]);

    for (size_t q = 0; q < QUEUES; q++)
        check_queue_wait(self, q, record->queue_status[q]);
    for (size_t b = 0; b < DATA_BUFFERS; b++)
        check_final_buffer(self, b);
    model_final_traffic(self);
    check_traffic(self);
    free(self);
}
