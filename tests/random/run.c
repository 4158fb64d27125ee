#include "random/program.h"

typedef struct runner {
    const struct program *program;
    struct record *record;
    size_t current; /* the step being taken */
    dagr_queue *queues[QUEUES];
    dagr_queue *callers; /* runs the tasks that make calls on the driver's behalf */
    dagr_buffer *buffers[BUFFERS];
    dagr_kernel *host_mix, *gate, *call_from_host, *call_from_kernel;
    dagr_event *events[STEPS];
    dagr_mapping mapping;
    latch gates_opened;
    size_t gates_shut;
} runner;

static int block_until_released(const dagr_chunk *chunk)
{
    runner *self = chunk->user_data;
    latch_await(&self->gates_opened, *(const size_t *)chunk->arg[0]);
    return 0;
}

static dagr_arg arg_for(const runner *self, const struct step *step, size_t index)
{
    const buffer_access access = step->accesses[index];
    return dagr_make_arg(access.mode, self->buffers[access.buffer], 0);
}

static dagr_status submit_kernel(runner *self, const struct step *step, dagr_task task,
                                 dagr_event **event)
{
    const uint32_t keep = step->accesses[2].mode == DAGR_ARG_UPDATE;
    const uint32_t span = step->form == FORM_SINGLE ? WORDS : 1;
    dagr_arg args[3 + MOST_ACCESSES] = {WORD(step->salt), WORD(keep), WORD(span)};
    task.args = args;
    task.arg_count = step->kind == STEP_MIX ? 3 : 1;
    if (step->form != FORM_SINGLE)
        task.range = DAGR_SHAPE(step->form == FORM_EMPTY ? 0 : WORDS);

    if (step->kind == STEP_GATE) {
        self->gates_shut++;
        args[0] = dagr_value(&self->gates_shut, sizeof self->gates_shut);
    }
    for (size_t i = 0; i < step->access_count; i++)
        args[task.arg_count++] = arg_for(self, step, i);
    dagr_kernel *const by_kind[] = {
        [STEP_MIX] = step->form == FORM_HOST ? self->host_mix : kernels.mix,
        [STEP_IOTA] = kernels.iota,
        [STEP_FAIL] = kernels.faulty,
        [STEP_GATE] = self->gate,
    };
    task.kernel = by_kind[step->kind];
    return dagr_submit(self->queues[step->queue], &task, event);
}

static dagr_status submit_step(runner *self, const struct step *step)
{
    dagr_queue *queue = self->queues[step->queue];
    dagr_event **event = step->has_event ? &self->events[self->current] : NULL;
    dagr_event *after[MOST_AFTER] = {0};
    for (size_t i = 0; i < step->after_count; i++)
        after[i] = self->events[step->after[i]];
    dagr_buffer *first = self->buffers[step->accesses[0].buffer];
    dagr_buffer *second = self->buffers[step->accesses[1].buffer];

#define COMMON_FIELDS .profiling = step->profiling, .after = after, .after_count = step->after_count
    switch (step->kind) {
    case STEP_COPY:
        return dagr_copy(queue, &(dagr_copy_desc){.from = first, .to = second, COMMON_FIELDS},
                         event);
    case STEP_FILL:
        return dagr_fill(
            queue, &(dagr_fill_desc){.to = first, .value = WORD(step->salt), COMMON_FIELDS}, event);
    case STEP_PREFETCH:
        return dagr_prefetch(queue, dagr_read(first), event);
    case STEP_UPDATE_HOST:
        return dagr_update_host(queue, dagr_read(first), event);
    case STEP_BARRIER:
        return dagr_barrier(queue, event);
    case STEP_BARRIER_AFTER:
        return dagr_barrier_after(queue, after, step->after_count, event);
    default:
        return submit_kernel(self, step, (dagr_task){COMMON_FIELDS}, event);
    }
#undef COMMON_FIELDS
}

static dagr_status map(runner *self, const struct step *step)
{
    const dagr_status status = dagr_map(arg_for(self, step, 0), &self->mapping);
    if (status != DAGR_OK)
        return status;
    self->record->steps[self->current].id = self->mapping.id;
    /* The driver waits for the tasks that make its calls, and another thread may unmap. */
    return dagr_mapping_detach(&self->mapping);
}

/* A mapping is used at the last moment, to catch a conflicting task that has run too soon. */
static dagr_status release(runner *self, size_t hold)
{
    const struct step *step = &self->program->steps[hold];
    observation *seen = &self->record->steps[hold];
    if (step->kind == STEP_GATE) {
        latch_raise(&self->gates_opened);
        return DAGR_OK;
    }
    if (seen->status != DAGR_OK)
        return DAGR_OK;
    uint32_t *words = self->mapping.data;
    memcpy(seen->mapped, words, WORDS_BYTES);
    if (step->accesses[0].mode != DAGR_ARG_READ)
        for (size_t i = 0; i < WORDS; i++)
            words[i] = written_by_mapping(step, words[i]);
    return dagr_unmap(&self->mapping);
}

static dagr_status call(runner *self, const struct step *step)
{
    switch (step->kind) {
    case STEP_MAP:
        return map(self, step);
    case STEP_RELEASE:
        return release(self, step->target);
    case STEP_CANCEL:
        return dagr_event_cancel(self->events[step->target]);
    case STEP_WAIT_EVENT:
        return dagr_event_wait(self->events[step->target]);
    case STEP_WAIT_QUEUE:
        return dagr_queue_wait(self->queues[step->queue]);
    default:
        return submit_step(self, step);
    }
}

static void take_step(runner *self)
{
    const struct step *step = &self->program->steps[self->current];
    observation *seen = &self->record->steps[self->current];
    seen->called_ns = now_ns();
    seen->status = call(self, step);
    seen->returned_ns = now_ns();
    if (is_task(step) || step->kind == STEP_RELEASE)
        assert_ok(seen->status);
}

static void take_step_on_thread(size_t index, void *self)
{
    (void)index;
    take_step(self);
}

static int take_step_in_task(const dagr_chunk *chunk)
{
    take_step(chunk->user_data);
    return 0;
}

static void have_step_taken(runner *self)
{
    const step_caller caller = self->program->steps[self->current].caller;
    if (caller == BY_DRIVER) {
        take_step(self);
    } else if (caller == BY_NEW_THREAD) {
        run_threads(1, take_step_on_thread, self);
    } else {
        POST(self->callers,
             .kernel = caller == BY_KERNEL ? self->call_from_kernel : self->call_from_host);
        assert_ok(dagr_queue_wait(self->callers));
    }
}

static void observe_event(dagr_event *event, observation *seen)
{
    seen->status = dagr_event_wait(event);
    seen->confirmed_ns = now_ns();
    assert_int_equal(state_of(event), seen->status ? DAGR_EVENT_FAILED : DAGR_EVENT_DONE);
    seen->id = dagr_event_id(event);

    const uint64_t *ids;
    assert_ok(dagr_event_dependencies(event, &ids, &seen->dependency_count));
    assert_at_most(seen->dependency_count, STEPS);
    for (size_t i = 0; i < seen->dependency_count; i++)
        seen->dependencies[i] = ids[i];

    seen->timed = dagr_event_time(event, DAGR_TIME_SUBMIT, &seen->submit_ns) == DAGR_OK;
    if (seen->timed) {
        seen->start_ns = time_of(event, DAGR_TIME_START);
        seen->end_ns = time_of(event, DAGR_TIME_END);
    }
}

static void create_buffers(runner *self)
{
    for (size_t b = 0; b < DATA_BUFFERS; b++) {
        uint32_t *words = self->record->contents[b];
        for (size_t i = 0; i < WORDS; i++)
            words[i] = initial_word(b, i);
        self->buffers[b] = b == CONSTANT_BUFFER
                               ? BUFFER(.constant = words, .element_size = sizeof *words,
                                        .shape = DAGR_SHAPE(WORDS))
                               : wrap_words("data", is_wrapped(b) ? words : NULL);
    }
    for (size_t b = DATA_BUFFERS; b < BUFFERS; b++)
        self->buffers[b] = make_token();
}

static void collect_buffers(runner *self)
{
    for (size_t b = 0; b < DATA_BUFFERS; b++) {
        dagr_mapping mapping;
        if (!is_wrapped(b) && dagr_map(dagr_read(self->buffers[b]), &mapping) == DAGR_OK) {
            memcpy(self->record->contents[b], mapping.data, WORDS_BYTES);
            assert_ok(dagr_unmap(&mapping));
        }
        self->record->buffer_status[b] = dagr_buffer_destroy(self->buffers[b]);
    }
    for (size_t b = DATA_BUFFERS; b < BUFFERS; b++)
        assert_ok(dagr_buffer_destroy(self->buffers[b]));
}

void run_program(const struct program *program, const char *const *devices, struct record *record)
{
    memset(record, 0, sizeof *record);
    runner self = {
        .program = program,
        .record = record,
        .callers = QUEUE(.device = "cpu"),
        .host_mix = KERNEL(.name = "host mix", .host = mix_on_host),
        .gate = KERNEL(.name = "gate", .host = block_until_released, .user_data = &self),
        .call_from_host = KERNEL(.name = "caller", .host = take_step_in_task, .user_data = &self),
        .call_from_kernel = KERNEL(.name = "caller", .cpu = take_step_in_task, .user_data = &self),
        .gates_opened = LATCH_INIT,
    };
    for (size_t q = 0; q < QUEUES; q++) {
        const queue_plan plan = program->queues[q];
        self.queues[q] = QUEUE(.device = devices[plan.device], .in_order = plan.in_order,
                               .profiling = plan.profiling);
    }
    create_buffers(&self);

    for (; self.current < program->step_count; self.current++)
        have_step_taken(&self);

    collect_buffers(&self);
    for (size_t s = 0; s < program->step_count; s++)
        if (self.events[s]) {
            observe_event(self.events[s], &record->steps[s]);
            dagr_event_release(self.events[s]);
        }
    for (size_t q = 0; q < QUEUES; q++) {
        record->queue_status[q] = dagr_queue_wait(self.queues[q]);
        assert_ok(dagr_queue_destroy(self.queues[q]));
    }
}
