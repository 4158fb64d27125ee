#include "device/native.h"

#include "base/error.h"

struct stream_state {
    const dagr_state_type *type;
    void (*destroy)(void *state);
    void *state;
    struct stream_state *next;
};

struct native_call {
    struct call call;
    const struct backend *backend;
    struct native_store *store;
};

static const struct native_call *native_call_of(const dagr_chunk *chunk)
{
    return CONTAINER_OF(chunk, struct native_call, call.chunk);
}

void native_run(struct context *context, void *stream, struct native_store *store,
                struct task *task, dagr_function *function)
{
    struct native_call native = {.backend = context->backend, .store = store};
    call_init(&native.call, context->graph, task, &store->scratch, -1);
    native.call.chunk.stream = stream;
    call_run(&native.call, function);
}

void *dagr_stream_state(const dagr_chunk *chunk, const dagr_state_type *type)
{
    if (!chunk || !chunk->stream || !type || !type->create)
        return NULL;
    struct native_store *store = native_call_of(chunk)->store;
    for (struct stream_state *entry = store->states; entry; entry = entry->next)
        if (entry->type == type)
            return entry->state;

    struct stream_state *entry = malloc(sizeof *entry);
    void *state = entry ? type->create(chunk->stream) : NULL;
    if (!state) {
        free(entry);
        return NULL;
    }
    *entry = (struct stream_state){type, type->destroy, state, store->states};
    store->states = entry;
    return state;
}

void native_store_destroy(struct native_store *store, bool has_driver)
{
    while (store->states) {
        struct stream_state *entry = store->states;
        store->states = entry->next;
        if (entry->destroy && has_driver)
            entry->destroy(entry->state);
        free(entry);
    }
    scratch_free(&store->scratch);
}

/* ---- Built-in tasks ---- */

static int native_result(const dagr_chunk *chunk, dagr_status status)
{
    return status ? dagr_fail(chunk, "%s", dagr_last_error()) : 0;
}

int native_copy(const dagr_chunk *chunk)
{
    struct device_address to = {chunk->arg[COPY_TO], 0}, from = {chunk->arg[COPY_FROM], 0};
    if (to.memory == from.memory)
        return 0;
    const struct backend *backend = native_call_of(chunk)->backend;
    return native_result(chunk, backend->copy(chunk->stream, to, from, chunk->end[0]));
}

/* Has the driver fill as much as it can, or else writes one pattern; then doubles what is there. */
dagr_status native_fill_memory(const struct backend *backend, void *stream,
                               struct device_address to, size_t size, const void *pattern,
                               size_t pattern_size)
{
    bool direct = pattern_size <= backend->largest_fill_pattern &&
                  !(pattern_size & (pattern_size - 1)) && to.offset < backend->fill_reach;
    size_t done = direct ? MIN(size, backend->fill_reach - to.offset) : pattern_size;
    TRY(direct ? backend->fill(stream, to, done, pattern, pattern_size)
               : backend->upload(stream, to, pattern, pattern_size));
    for (; done < size; done *= 2) {
        struct device_address rest = {to.memory, to.offset + done};
        TRY(backend->copy(stream, rest, to, MIN(done, size - done)));
    }
    return DAGR_OK;
}

int native_fill(const dagr_chunk *chunk)
{
    struct device_address to = {chunk->arg[FILL_TO], 0};
    size_t pattern_size = *(const size_t *)chunk->arg[FILL_PATTERN_SIZE];
    return native_result(chunk, native_fill_memory(native_call_of(chunk)->backend, chunk->stream,
                                                   to, chunk->end[0] * pattern_size,
                                                   chunk->arg[FILL_PATTERN], pattern_size));
}
