/* Chooses a program's queues and steps. */
#include "random/regions.h"

typedef struct generator {
    struct program *program;
    dice *dice;
    unsigned failure_percent, accumulate_percent;
    size_t with_events[STEPS]; /* the steps so far that have one */
    size_t event_count;
} generator;

static size_t recent_event(generator *self)
{
    const size_t reach = least(self->event_count, 10);
    return self->with_events[self->event_count - 1 - below(self->dice, reach)];
}

static dagr_arg_kind any_mode(generator *self)
{
    return (dagr_arg_kind)(DAGR_ARG_READ + below(self->dice, 3));
}

static void add_access(generator *self, struct step *step, dagr_arg_kind mode)
{
    choose_access(self->program, self->dice, mode, NULL, &step->accesses[step->access_count++]);
}

static bool clashes_with_first(const struct step *step, const buffer_access *access)
{
    const buffer_access *first = &step->accesses[0];
    return accesses_overlap(first, access) && !same_box(&first->in_buffer, &access->in_buffer);
}

/* Goes element for element with the first access. One that overlapped it otherwise would race. */
static void add_input(generator *self, struct step *step)
{
    buffer_access *input = &step->accesses[step->access_count++];
    do
        choose_access(self->program, self->dice, DAGR_ARG_READ, &step->accesses[0].in_buffer.shape,
                      input);
    while (clashes_with_first(step, input));
}

/* A buffer mostly keeps to one way of accumulating, so that long runs of like tasks form. */
static void add_blended_output(generator *self, struct step *step)
{
    add_access(self, step, chance(self->dice, 50) ? DAGR_ARG_UPDATE : DAGR_ARG_OVERWRITE);
    if (!chance(self->dice, self->accumulate_percent))
        return;
    buffer_access *output = &step->accesses[0];
    const size_t way = chance(self->dice, 75) ? output->buffer % 3 : below(self->dice, 3);
    output->mode = way == 0 ? DAGR_ARG_COMMUTE : DAGR_ARG_REDUCE;
    output->reduction = way == 2 ? DAGR_MAX : DAGR_SUM;
}

static void add_accesses_of_a_failure(generator *self, struct step *step)
{
    add_access(self, step, any_mode(self));
    add_access(self, step, any_mode(self));
    /* OpenCL refuses a task that writes an element through two such arguments. */
    if (clashes_with_first(step, &step->accesses[1]))
        step->accesses[below(self->dice, 2)].mode = DAGR_ARG_READ;
}

static void maybe_add_token(generator *self, struct step *step)
{
    if (!chance(self->dice, 25))
        return;
    const size_t token = DATA_BUFFERS + below(self->dice, TOKENS);
    step->accesses[step->access_count++] = (buffer_access){
        .buffer = token, .handle = token, .mode = any_mode(self), .element_count = 1};
}

static void choose_accesses(generator *self, struct step *step)
{
    switch (step->kind) {
    case STEP_BLEND:
        add_blended_output(self, step);
        add_input(self, step);
        add_input(self, step);
        break;
    case STEP_FAIL:
        add_accesses_of_a_failure(self, step);
        break;
    case STEP_COPY:
        add_access(self, step, DAGR_ARG_OVERWRITE);
        add_input(self, step);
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
        add_access(self, step, chance(self->dice, 70) ? DAGR_ARG_UPDATE : DAGR_ARG_READ);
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
    *step = (struct step){.kind = kind, .queue = below(self->dice, QUEUES)};
    step->salt = (uint32_t)below(self->dice, UINT32_MAX);
    return step;
}

static size_t add_task(generator *self, step_kind kind)
{
    static const step_form blend_forms[] = {FORM_RANGE,  FORM_RANGE,  FORM_RANGE, FORM_SINGLE,
                                            FORM_SINGLE, FORM_SINGLE, FORM_HOST,  FORM_EMPTY};
    const size_t index = self->program->step_count;
    struct step *step = add_step(self, kind);
    if (kind == STEP_BLEND)
        step->form = blend_forms[below(self->dice, LENGTH(blend_forms))];
    if (kind == STEP_IOTA && chance(self->dice, 15))
        step->form = FORM_EMPTY;
    if (chance(self->dice, 15))
        step->caller = (step_caller)(BY_NEW_THREAD + below(self->dice, 3));
    if (chance(self->dice, 25))
        step->priority = (unsigned)below(self->dice, DAGR_MAX_PRIORITY + 1);
    choose_accesses(self, step);

    const bool has_descriptor = kind <= STEP_FILL || kind == STEP_GATE;
    step->profiling = has_descriptor && chance(self->dice, 25);
    if (self->event_count > 0 &&
        (kind == STEP_BARRIER_AFTER || (has_descriptor && chance(self->dice, 20))))
        for (size_t count = below(self->dice, MOST_AFTER + 1); step->after_count < count;)
            step->after[step->after_count++] = recent_event(self);

    step->has_event = chance(self->dice, 75);
    if (step->has_event)
        self->with_events[self->event_count++] = index;
    return index;
}

static void add_step_that_never_blocks(generator *self)
{
    static const step_kind kinds[] = {
        STEP_BLEND, STEP_BLEND, STEP_BLEND,    STEP_BLEND,       STEP_BLEND,   STEP_BLEND,
        STEP_BLEND, STEP_BLEND, STEP_BLEND,    STEP_BLEND,       STEP_IOTA,    STEP_IOTA,
        STEP_COPY,  STEP_FILL,  STEP_PREFETCH, STEP_UPDATE_HOST, STEP_BARRIER, STEP_BARRIER_AFTER};
    if (chance(self->dice, 2))
        add_access(self, add_step(self, STEP_WONT_NEED), DAGR_ARG_READ);
    else if (!chance(self->dice, self->failure_percent))
        add_task(self, kinds[below(self->dice, LENGTH(kinds))]);
    else if (self->event_count == 0 || chance(self->dice, 50))
        add_task(self, STEP_FAIL);
    else
        add_step(self, STEP_CANCEL)->target = recent_event(self);
}

enum { LONGEST_HOLD = 30 };

/* Lets a graph build up behind a gate or a mapping. Nothing may wait until it is released. */
static void add_hold(generator *self)
{
    const size_t hold = self->program->step_count;
    if (chance(self->dice, 50)) {
        add_task(self, STEP_GATE);
    } else {
        struct step *map = add_step(self, STEP_MAP);
        add_access(self, map, any_mode(self));
    }
    for (size_t length = chance(self->dice, 40) ? 0 : below(self->dice, LONGEST_HOLD); length > 0;
         length--)
        add_step_that_never_blocks(self);
    struct step *release = add_step(self, STEP_RELEASE);
    release->target = hold;
    release->caller = chance(self->dice, 30) ? BY_NEW_THREAD : BY_DRIVER;
}

static void choose_queues(generator *self)
{
    const size_t device_count = self->program->machine->device_count;
    const unsigned pair_percent = chance(self->dice, 25) ? 60 : 0;
    for (size_t i = 0; i < QUEUES; i++) {
        queue_plan *plan = &self->program->queues[i];
        plan->device = below(self->dice, device_count);
        plan->other_device =
            chance(self->dice, pair_percent) ? below(self->dice, device_count) : plan->device;
        plan->in_order = chance(self->dice, 40);
        plan->profiling = chance(self->dice, 50);
    }
}

void generate_program(struct program *program)
{
    static const unsigned failure_percents[] = {0, 2, 8};
    dice random = seeded_dice(program->seed);
    generator self = {.program = program, .dice = &random};
    /* Never both: which of the tasks that commute with a failed one are skipped is a race. */
    if (chance(&random, 25))
        self.accumulate_percent = 70;
    else
        self.failure_percent = failure_percents[below(&random, LENGTH(failure_percents))];
    choose_queues(&self);
    choose_buffers_and_views(program, &random);

    program->step_count = 0;
    while (program->step_count + LONGEST_HOLD + 2 <= STEPS) {
        if (chance(&random, 8))
            add_hold(&self);
        else if (chance(&random, 3))
            add_step(&self, STEP_WAIT_QUEUE);
        else if (self.event_count > 0 && chance(&random, 4))
            add_step(&self, STEP_WAIT_EVENT)->target = recent_event(&self);
        else
            add_step_that_never_blocks(&self);
    }
    program->budget = chance(&random, 30) ? smallest_budget(program) : 0;
}
