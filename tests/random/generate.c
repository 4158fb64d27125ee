#include "random/program.h"

typedef struct generator {
    struct program *program;
    uint64_t state;
    unsigned failure_percent;
    size_t with_events[STEPS]; /* the steps so far that have one */
    size_t event_count;
} generator;

/* A number below the bound, from the high bits of a linear congruential sequence. */
static size_t below(generator *self, size_t bound)
{
    self->state = self->state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(self->state >> 33) % bound;
}

static bool chance(generator *self, unsigned percent)
{
    return below(self, 100) < percent;
}

static size_t recent_event(generator *self)
{
    const size_t reach = least(self->event_count, 10);
    return self->with_events[self->event_count - 1 - below(self, reach)];
}

static dagr_arg_kind any_mode(generator *self)
{
    return (dagr_arg_kind)(DAGR_ARG_READ + below(self, 3));
}

static size_t add_access(generator *self, struct step *step, dagr_arg_kind mode)
{
    const size_t first = mode == DAGR_ARG_READ ? CONSTANT_BUFFER : CONSTANT_BUFFER + 1;
    const size_t buffer = first + below(self, DATA_BUFFERS - first);
    step->accesses[step->access_count++] = (buffer_access){buffer, mode};
    return buffer;
}

static void maybe_add_token(generator *self, struct step *step)
{
    if (!chance(self, 25))
        return;
    const size_t token = DATA_BUFFERS + below(self, TOKENS);
    step->accesses[step->access_count++] = (buffer_access){token, any_mode(self)};
}

static void choose_accesses(generator *self, struct step *step)
{
    switch (step->kind) {
    case STEP_MIX:
        add_access(self, step, DAGR_ARG_READ);
        add_access(self, step, DAGR_ARG_READ);
        add_access(self, step, chance(self, 50) ? DAGR_ARG_UPDATE : DAGR_ARG_OVERWRITE);
        break;
    case STEP_FAIL:
        add_access(self, step, any_mode(self));
        add_access(self, step, any_mode(self));
        break;
    case STEP_COPY:
        add_access(self, step, DAGR_ARG_READ);
        while (add_access(self, step, DAGR_ARG_OVERWRITE) == step->accesses[0].buffer)
            step->access_count--;
        break;
    case STEP_IOTA:
    case STEP_FILL:
        add_access(self, step, DAGR_ARG_OVERWRITE);
        break;
    case STEP_PREFETCH:
    case STEP_UPDATE_HOST:
        add_access(self, step, DAGR_ARG_READ);
        break;
    case STEP_GATE:
        add_access(self, step, chance(self, 70) ? DAGR_ARG_UPDATE : DAGR_ARG_READ);
        break;
    default:
        break;
    }
    if (step->kind <= STEP_FAIL)
        maybe_add_token(self, step);
}

static struct step *add_step(generator *self, step_kind kind)
{
    struct step *step = &self->program->steps[self->program->step_count++];
    *step = (struct step){.kind = kind, .queue = below(self, QUEUES)};
    step->salt = (uint32_t)below(self, UINT32_MAX);
    return step;
}

static size_t add_task(generator *self, step_kind kind)
{
    static const step_form mix_forms[] = {FORM_RANGE,  FORM_RANGE,  FORM_RANGE, FORM_SINGLE,
                                          FORM_SINGLE, FORM_SINGLE, FORM_HOST,  FORM_EMPTY};
    const size_t index = self->program->step_count;
    struct step *step = add_step(self, kind);
    if (kind == STEP_MIX)
        step->form = mix_forms[below(self, LENGTH(mix_forms))];
    if (kind == STEP_IOTA && chance(self, 15))
        step->form = FORM_EMPTY;
    if (chance(self, 15))
        step->caller = (step_caller)(BY_NEW_THREAD + below(self, 3));
    choose_accesses(self, step);

    const bool has_descriptor = kind <= STEP_FILL || kind == STEP_GATE;
    step->profiling = has_descriptor && chance(self, 25);
    if (self->event_count > 0 &&
        (kind == STEP_BARRIER_AFTER || (has_descriptor && chance(self, 20))))
        for (size_t count = below(self, MOST_AFTER + 1); step->after_count < count;)
            step->after[step->after_count++] = recent_event(self);

    step->has_event = chance(self, 75);
    if (step->has_event)
        self->with_events[self->event_count++] = index;
    return index;
}

static void add_step_that_never_blocks(generator *self)
{
    static const step_kind kinds[] = {
        STEP_MIX,  STEP_MIX,  STEP_MIX,      STEP_MIX,         STEP_MIX,     STEP_MIX,
        STEP_MIX,  STEP_MIX,  STEP_MIX,      STEP_MIX,         STEP_IOTA,    STEP_IOTA,
        STEP_COPY, STEP_FILL, STEP_PREFETCH, STEP_UPDATE_HOST, STEP_BARRIER, STEP_BARRIER_AFTER};
    if (!chance(self, self->failure_percent))
        add_task(self, kinds[below(self, LENGTH(kinds))]);
    else if (self->event_count == 0 || chance(self, 50))
        add_task(self, STEP_FAIL);
    else
        add_step(self, STEP_CANCEL)->target = recent_event(self);
}

enum { LONGEST_HOLD = 30 };

/* Lets a graph build up behind a gate or a mapping. Nothing may wait until it is released. */
static void add_hold(generator *self)
{
    const size_t hold = self->program->step_count;
    if (chance(self, 50)) {
        add_task(self, STEP_GATE);
    } else {
        struct step *map = add_step(self, STEP_MAP);
        add_access(self, map, any_mode(self));
    }
    for (size_t length = chance(self, 40) ? 0 : below(self, LONGEST_HOLD); length > 0; length--)
        add_step_that_never_blocks(self);
    struct step *release = add_step(self, STEP_RELEASE);
    release->target = hold;
    release->caller = chance(self, 30) ? BY_NEW_THREAD : BY_DRIVER;
}

void generate_program(struct program *program, uint64_t seed, size_t device_count)
{
    static const unsigned failure_percents[] = {0, 2, 8};
    generator self = {.program = program, .state = seed * 0x9e3779b97f4a7c15U};
    self.failure_percent = failure_percents[below(&self, LENGTH(failure_percents))];
    program->seed = seed;
    program->step_count = 0;
    for (size_t i = 0; i < QUEUES; i++) {
        program->queues[i].device = below(&self, device_count);
        program->queues[i].in_order = chance(&self, 40);
        program->queues[i].profiling = chance(&self, 50);
    }

    while (program->step_count + LONGEST_HOLD + 2 <= STEPS) {
        if (chance(&self, 8))
            add_hold(&self);
        else if (chance(&self, 3))
            add_step(&self, STEP_WAIT_QUEUE);
        else if (self.event_count > 0 && chance(&self, 4))
            add_step(&self, STEP_WAIT_EVENT)->target = recent_event(&self);
        else
            add_step_that_never_blocks(&self);
    }
}
