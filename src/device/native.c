#include "device/native.h"

#include "device/launch.h"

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
    native.call.pitches = launch_of(task)->pitches;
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

const struct backend *native_backend(const dagr_chunk *chunk)
{
    return native_call_of(chunk)->backend;
}

int native_result(const dagr_chunk *chunk, dagr_status status)
{
    return status ? dagr_fail(chunk, "%s", dagr_last_error()) : 0;
}
