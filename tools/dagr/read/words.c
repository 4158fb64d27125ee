#include "read/words.h"

const char *kind_word(const struct task_type *type)
{
    static const char *const words[] = {
        [KIND_KERNEL] = "kernel",       [KIND_HOST] = "host task",
        [KIND_COPY] = "copy",           [KIND_EMPTY] = "empty",
        [KIND_MAPPING] = "map",         [KIND_DESTROY] = "destroy",
        [KIND_UPLOAD] = "upload",       [KIND_DOWNLOAD] = "download",
        [KIND_PEER_COPY] = "peer copy", [KIND_LOCAL_COPY] = "local copy",
        [KIND_BARRIER] = "barrier",     [KIND_RIDING_BARRIER] = "barrier",
        [KIND_JOIN] = "join",           [KIND_ALLOCATION] = "allocation",
        [TASK_KINDS] = "task",
    };
    return words[type->kind];
}

const char *cause_word(enum cause cause)
{
    static const char *const words[CAUSES] = {
        [CAUSE_READ] = "read",       [CAUSE_OVERWRITE] = "overwrite", [CAUSE_UPDATE] = "update",
        [CAUSE_COMMUTE] = "commute", [CAUSE_REDUCE] = "reduce",       [CAUSE_TRANSFER] = "transfer",
        [CAUSE_MEMORY] = "memory",   [CAUSE_EVENT] = "event",         [CAUSE_QUEUE] = "queue",
        [CAUSE_JOIN] = "join",       [CAUSE_PARENT] = "submitted",    [CAUSE_TURN] = "turn",
    };
    return words[cause];
}

const char *outcome_word(const struct task *task)
{
    static const char *const words[OUTCOMES] = {[OUTCOME_DONE] = "done",
                                                [OUTCOME_FAILED] = "failed",
                                                [OUTCOME_SKIPPED] = "skipped",
                                                [OUTCOME_CANCELLED] = "cancelled"};
    return task->end ? words[task->outcome] : "unfinished";
}

const char *span_kind_word(const struct span *span)
{
    static const char *const words[SPAN_SHARE + 1] = {[SPAN_TAG] = "tag",
                                                      [SPAN_ITT_TASK] = "itt",
                                                      [SPAN_BUILD] = "build",
                                                      [SPAN_SHARE] = "share"};
    return is_wait(span) ? "wait" : words[span->kind];
}

static const char *joined(const char *first, const char *second)
{
    return intern_and_free(g_strconcat(first, " ", second, NULL));
}

static const char *title_with(const struct task_type *type, const char *name)
{
    if (type->kind <= KIND_EMPTY)
        return name;
    return type->name ? joined(kind_word(type), name) : kind_word(type);
}

const char *type_title(const struct process *process, const struct task_type *type)
{
    return title_with(type, NAME(process, type->name)->text);
}

const char *span_title(const struct process *process, const struct span *span)
{
    switch (span->kind) {
    case SPAN_TAG:
    case SPAN_ITT_TASK:
        return NAME(process, span->subject)->text;
    case SPAN_BUILD:
        return joined("build", NAME(process, span->subject)->text);
    case SPAN_QUEUE_WAIT:
        return joined("wait for queue", NAME(process, span->subject)->text);
    case SPAN_ROOM_WAIT:
        return joined("wait for room in", NAME(process, span->subject)->text);
    case SPAN_RUNTIME_WAIT:
        return "wait for everything";
    default:
        break;
    }
    const struct task_type *type = TYPE(process, TASK(process, span->subject)->type);
    if (span->kind == SPAN_SHARE)
        return type_title(process, type);
    /* Waits for a million buffers of one name are one kind of wait. */
    return joined("wait for", title_with(type, NAME(process, type->name)->path));
}

const char *domain_of(const struct process *process, const struct span *span)
{
    return NAME(process, NAME(process, span->subject)->parent)->text;
}

uint64_t bytes_of(const struct task_type *type)
{
    return type->kind == KIND_COPY || is_transfer(type) ? type->amount : 0;
}

void append_cause(GString *text, const struct process *process, const struct edge *edge)
{
    g_string_append(text, cause_word(edge->cause));
    if (edge->buffer)
        g_string_append_printf(text, " %s", NAME(process, edge->buffer)->text);
}
