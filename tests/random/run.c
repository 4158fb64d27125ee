#include "random/blend.h"

typedef struct runner {
    const struct program *program;
    struct record *record;
    size_t current; /* the step being taken */
    dagr_queue *queues[QUEUES];
    dagr_queue *callers; /* runs the tasks that make calls on the driver's behalf */
    dagr_buffer *handles[HANDLES];
    dagr_kernel *gate, *call_from_host, *call_from_kernel;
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

static dagr_event **place_for_event(runner *self, const struct step *step)
{
    return step->has_event ? &self->events[self->current] : NULL;
}

static const dagr_box *box_for(const buffer_access *access)
{
    return access->boxed ? &access->in_handle : NULL;
}

static dagr_arg arg_for(const runner *self, const struct step *step, size_t index)
{
    const buffer_access *access = &step->accesses[index];
    dagr_buffer *handle = self->handles[access->handle];
    const dagr_arg arg =
        access->mode == DAGR_ARG_REDUCE
            ? dagr_reduce(handle, dagr_builtin_reducer(access->reduction, DAGR_UINT32))
            : dagr_make_arg(access->mode, handle, 0);
    return dagr_boxed(arg, box_for(access));
}

/* Submits the task with the step's accesses from `first` on added to its arguments. */
static dagr_status submit_with_accesses(runner *self, const struct step *step, dagr_task task,
                                        size_t first)
{
    dagr_arg args[BLEND_ARGS + MOST_ACCESSES];
    for (size_t i = 0; i < task.arg_count; i++)
        args[i] = task.args[i];
    for (size_t i = first; i < step->access_count; i++)
        args[task.arg_count++] = arg_for(self, step, i);
    task.args = args;
    task.priority = step->priority;
    if (step->form == FORM_EMPTY)
        task.range = DAGR_SHAPE(0);
    return dagr_submit(self->queues[step->queue], &task, place_for_event(self, step));
}

#define COMMON_FIELDS .profiling = step->profiling, .after = after, .after_count = step->after_count

static dagr_status submit_kernel(runner *self, const struct step *step, dagr_event *const *after)
{
    const dagr_arg first = arg_for(self, step, 0);
    const dagr_shape shape = step->accesses[0].in_buffer.shape;
    switch (step->kind) {
    case STEP_BLEND: {
        const dagr_arg a = arg_for(self, step, 1), b = arg_for(self, step, 2);
        return submit_with_accesses(self, step,
                                    (dagr_task){BLEND(step, first, a, b), COMMON_FIELDS}, 3);
    }
    case STEP_IOTA:
        return submit_with_accesses(
            self, step, (dagr_task){SCRAMBLE(first, shape, 0, step->salt), COMMON_FIELDS}, 1);
    case STEP_GATE:
        self->gates_shut++;
        return submit_with_accesses(self, step,
                                    (dagr_task){.kernel = self->gate,
                                                DAGR_ARGS(DAGR_VALUE(self->gates_shut)),
                                                COMMON_FIELDS},
                                    0);
    default:
        return submit_with_accesses(self, step, (dagr_task){FAULTY, COMMON_FIELDS}, 0);
    }
}

static dagr_status submit_step(runner *self, const struct step *step)
{
    dagr_queue *queue = self->queues[step->queue];
    dagr_event **event = place_for_event(self, step);
    dagr_event *after[MOST_AFTER] = {0};
    for (size_t i = 0; i < step->after_count; i++)
        after[i] = self->events[step->after[i]];
    const buffer_access *to = &step->accesses[0], *from = &step->accesses[1];

    switch (step->kind) {
    case STEP_COPY:
        return dagr_copy(queue,
                         &(dagr_copy_desc){.from = self->handles[from->handle],
                                           .from_box = box_for(from),
                                           .to = self->handles[to->handle],
                                           .to_box = box_for(to),
                                           COMMON_FIELDS},
                         event);
    case STEP_FILL:
        return dagr_fill(queue,
                         &(dagr_fill_desc){.to = self->handles[to->handle],
                                           .box = box_for(to),
                                           .value = WORD(step->salt),
                                           COMMON_FIELDS},
                         event);
    case STEP_PREFETCH:
        return dagr_prefetch(queue, arg_for(self, step, 0), event);
    case STEP_UPDATE_HOST:
        return dagr_update_host(queue, arg_for(self, step, 0), event);
    case STEP_BARRIER:
        return dagr_barrier(queue, event);
    case STEP_BARRIER_AFTER:
        return dagr_barrier_after(queue, after, step->after_count, event);
    default:
        return submit_kernel(self, step, after);
    }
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
    const layout mapped = layout_of_mapping(&self->mapping);
    assert_memory_equal(&mapped.shape, &step->accesses[0].in_buffer.shape, sizeof mapped.shape);
    for (size_t n = 0; n < step->accesses[0].element_count; n++) {
        uint32_t *word = (uint32_t *)self->mapping.data + offset_in(&mapped, NULL, n);
        seen->mapped[n] = *word;
        if (step->accesses[0].mode != DAGR_ARG_READ)
            *word = written_by_mapping(step, *word);
    }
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
    case STEP_WONT_NEED:
        return dagr_wont_need(self->queues[step->queue], arg_for(self, step, 0));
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
    if (is_task(step) || step->kind == STEP_RELEASE || step->kind == STEP_WONT_NEED)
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

static void create_queues(runner *self)
{
    const dagr_device_info *devices = self->program->machine->devices;
    for (size_t q = 0; q < QUEUES; q++) {
        const queue_plan plan = self->program->queues[q];
        char both[64];
        snprintf(both, sizeof both, "%s+%s", devices[plan.device].id,
                 devices[plan.other_device].id);
        self->queues[q] =
            QUEUE(.device = plan.device == plan.other_device ? devices[plan.device].id : both,
                  .in_order = plan.in_order, .profiling = plan.profiling);
    }
}

static void create_handles(runner *self)
{
    for (size_t b = 0; b < DATA_BUFFERS; b++) {
        uint32_t *words = self->record->memory[b];
        for (size_t i = 0; i < MOST_SPAN; i++)
            words[i] = initial_word(b, i);
        dagr_buffer_desc desc = describe_words("data", &self->program->layouts[b]);
        if (b == CONSTANT_BUFFER)
            desc.constant = words;
        else if (is_wrapped(b))
            desc.host = words;
        self->handles[b] = make_buffer(desc);
    }
    for (size_t b = DATA_BUFFERS; b < BUFFERS; b++)
        self->handles[b] = make_token();
    for (size_t h = BUFFERS; h < HANDLES && self->program->has_boxes; h++) {
        const handle_plan *plan = &self->program->handles[h];
        self->handles[h] = make_view(self->handles[plan->parent], &plan->in_parent);
    }
}

/* The box is all of the buffer, which has no gaps, or one element of it. */
static dagr_status copy_out(dagr_buffer *buffer, const dagr_box *box, uint32_t *words)
{
    dagr_mapping mapping;
    const dagr_status status = dagr_map(dagr_boxed(dagr_read(buffer), box), &mapping);
    if (status != DAGR_OK)
        return status;
    memcpy(words, mapping.data, volume_of(mapping.shape) * sizeof *words);
    return dagr_unmap(&mapping);
}

static void collect_owned_memory(runner *self, size_t buffer)
{
    uint32_t *words = self->record->memory[buffer];
    if (copy_out(self->handles[buffer], NULL, words) == DAGR_OK)
        return;
    const dagr_shape shape = self->program->layouts[buffer].shape;
    for (size_t n = 0; n < volume_of(shape); n++) {
        dagr_box element = {.shape.rank = shape.rank};
        for (size_t d = 0, rest = n; d < shape.rank; rest /= shape.extent[d++]) {
            element.offset[d] = rest % shape.extent[d];
            element.shape.extent[d] = 1;
        }
        self->record->element_status[buffer][n] =
            copy_out(self->handles[buffer], &element, &words[n]);
    }
}

/* Half of the views go with work pending, and the others outlive their buffers. */
static void destroy_handles(runner *self)
{
    for (size_t h = BUFFERS; h < HANDLES; h += 2)
        assert_ok(dagr_buffer_destroy(self->handles[h]));
    for (size_t b = 0; b < DATA_BUFFERS; b++) {
        if (!is_wrapped(b))
            collect_owned_memory(self, b);
        self->record->buffer_status[b] = dagr_buffer_destroy(self->handles[b]);
    }
    for (size_t b = DATA_BUFFERS; b < BUFFERS; b++)
        assert_ok(dagr_buffer_destroy(self->handles[b]));
    for (size_t h = BUFFERS + 1; h < HANDLES; h += 2)
        assert_ok(dagr_buffer_destroy(self->handles[h]));
}

void set_budgets(const machine *devices, uint64_t bytes)
{
    for (size_t d = 0; d < devices->device_count; d++)
        if (devices->devices[d].backend != DAGR_BACKEND_CPU)
            assert_ok(dagr_device_set_budget(test.runtime, devices->devices[d].id, bytes));
}

void run_program(const struct program *program, struct record *record)
{
    memset(record, 0, sizeof *record);
    runner self = {
        .program = program,
        .record = record,
        .callers = QUEUE(.device = "cpu"),
        .gate = KERNEL(.name = "gate", .host = block_until_released, .user_data = &self),
        .call_from_host = KERNEL(.name = "caller", .host = take_step_in_task, .user_data = &self),
        .call_from_kernel = KERNEL(.name = "caller", .cpu = take_step_in_task, .user_data = &self),
        .gates_opened = LATCH_INIT,
    };
    create_queues(&self);
    create_handles(&self);
    if (program->is_alone)
        set_budgets(program->machine, program->budget);
    record->stats_before = stats_now();

    for (; self.current < program->step_count; self.current++)
        have_step_taken(&self);

    destroy_handles(&self);
    for (size_t s = 0; s < program->step_count; s++)
        if (self.events[s]) {
            observe_event(self.events[s], &record->steps[s]);
            dagr_event_release(self.events[s]);
        }
    for (size_t q = 0; q < QUEUES; q++) {
        record->queue_status[q] = dagr_queue_wait(self.queues[q]);
        assert_ok(dagr_queue_destroy(self.queues[q]));
    }
    record->stats_after = stats_now();
}
