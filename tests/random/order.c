/* Which steps must follow which, and whether the events agree. */
#include "random/oracle.h"

enum { READERS_ALWAYS_LISTED = 8 };

static void relate(oracle *self, size_t earlier, relation how)
{
    if (earlier == NO_STEP)
        return;
    step_model *model = &self->steps[self->current];
    if (model->to[earlier] < how)
        model->to[earlier] = how;
    if (how == MAY_FOLLOW)
        return;
    const observation *seen = &self->record->steps[earlier];
    const uint64_t end_ns = seen->timed ? seen->end_ns : self->steps[earlier].not_before_ns;
    if (model->not_before_ns < end_ns)
        model->not_before_ns = end_ns;
}

static void relate_to_run(oracle *self, const use_run *run, relation how)
{
    for (size_t i = 0; i < run->count; i++)
        relate(self, run->steps[i], how);
}

static bool commutes(use kind)
{
    return kind == USE_COMMUTE || kind == USE_SUM || kind == USE_MAX;
}

/* Where Dagr has ordered tasks that commute, it need list only the nearest. */
static void follow_run(oracle *self, const use_run *run, use kind)
{
    const bool may_be_implied = commutes(run->kind) || commutes(kind);
    relate_to_run(self, run,
                  may_be_implied || run->count > READERS_ALWAYS_LISTED ? FOLLOWS
                                                                       : FOLLOWS_DIRECTLY);
}

static void order_by_element(oracle *self, element_model *element, use kind)
{
    use_run *latest = &element->latest;
    if (kind != latest->kind || kind == USE_WRITE) {
        if (latest->kind != USE_WRITE)
            relate_to_run(self, &element->previous, FOLLOWS);
        element->previous = *latest;
        latest->kind = kind;
        latest->count = 0;
    }
    follow_run(self, &element->previous, kind);
    if (commutes(kind))
        relate_to_run(self, latest, MAY_FOLLOW);
    latest->steps[latest->count++] = (uint8_t)self->current;
}

static use use_of(const buffer_access *access)
{
    switch (access->mode) {
    case DAGR_ARG_READ:
        return USE_READ;
    case DAGR_ARG_COMMUTE:
        return USE_COMMUTE;
    case DAGR_ARG_REDUCE:
        return access->reduction == DAGR_SUM ? USE_SUM : USE_MAX;
    default:
        return USE_WRITE;
    }
}

static void order_by_accesses(oracle *self, const struct step *step)
{
    use uses[BUFFERS][WORDS] = {0};
    for (size_t i = 0; i < step->access_count; i++) {
        const buffer_access *access = &step->accesses[i];
        const use kind = use_of(access);
        for (size_t n = 0; n < access->element_count; n++) {
            use *merged = &uses[access->buffer][access->elements[n]];
            *merged = *merged == USE_NONE || *merged == kind ? kind : USE_WRITE;
        }
    }
    for (size_t b = 0; b < BUFFERS; b++)
        for (size_t e = 0; e < WORDS; e++)
            if (uses[b][e] != USE_NONE)
                order_by_element(self, &self->elements[b][e], uses[b][e]);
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

void model_order(oracle *self, const struct step *step)
{
    order_by_accesses(self, step);
    if (is_task(step))
        order_by_queue(self, step);
    for (size_t i = 0; i < step->after_count; i++)
        relate(self, step->after[i], FOLLOWS_DIRECTLY);
}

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
        if (self->steps[self->current].to[s] >= FOLLOWS || lists(seen, self->record->steps[s].id))
            require_order(self, "started before a dependency ended", self->record->steps[s].end_ns,
                          seen->start_ns);
    require_order(self, "started before the end of a task that it follows through untimed ones",
                  self->steps[self->current].not_before_ns, seen->start_ns);
}

void check_order(const oracle *self, const struct step *step, const observation *seen)
{
    check_dependencies(self, seen);
    const bool profiling = step->profiling || self->program->queues[step->queue].profiling;
    require(self, seen->timed == profiling, "timed is %d", seen->timed);
    if (seen->timed)
        check_times(self, step, seen);
}
