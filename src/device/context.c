#include "device/context.h"

#include "base/process.h"

dagr_status context_open(struct context *context, const struct device_entry *entry,
                         struct graph *graph)
{
    context->entry = entry;
    context->backend = entry->backend;
    context->graph = graph;
    context->label.text = entry->id;
    TRY(process_enter_driver());
    dagr_status status = context->backend->open(entry, &context->handle);
    process_leave_driver();
    return status;
}

void context_close(struct context *context)
{
    if (context->handle && !process_enter_driver()) {
        context->backend->close(context->entry, context->handle);
        process_leave_driver();
    }
    failure_release(context->fault);
    failure_release(context->verdict);
}

dagr_status context_enter(struct context *context)
{
    TRY(process_enter_driver());
    if (context->backend->enter)
        context->backend->enter(context->handle);
    return DAGR_OK;
}

void context_leave(struct context *context)
{
    if (context->backend->leave)
        context->backend->leave();
    process_leave_driver();
}

void context_lose(struct context *context)
{
    if (context->fault)
        return;
    struct failure *fault = failure_create(DAGR_ERROR_DEVICE_LOST, NULL, "device %s was lost: %s",
                                           context->entry->id, dagr_last_error());
    struct failure *none = NULL;
    if (!atomic_compare_exchange_strong(&context->fault, &none, fault))
        failure_release(fault);
}
