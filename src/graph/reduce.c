#include "graph/reduce.h"

#include "base/strided.h"
#include "graph/validity.h"

#include <math.h>

/* 0 unless the argument reduces. */
static size_t private_size(const struct binding *binding)
{
    if (!(binding->mode & ACCESS_REDUCES))
        return 0;
    return box_items(&binding->region->box) * binding->region->contents->element_size;
}

OUT_OF_LINE bool reduce_begin_slowly(struct call *call)
{
    struct task *task = call->task;
    const struct binding *bindings = task_bindings(task);
    size_t pointers = task->arg_count * sizeof(void *), size = pointers;
    for (size_t i = 0; i < task->arg_count; i++)
        size += private_size(&bindings[i]) ? private_size(&bindings[i]) + CACHE_LINE : 0;
    void **args = size ? malloc(size) : NULL;
    if (!args) {
        task_fail(call->graph, task, DAGR_ERROR_NO_MEMORY, NULL,
                  "has no memory for its copy of what it reduces");
        return false;
    }
    char *next = (char *)args + pointers;
    for (size_t i = 0; i < task->arg_count; i++) {
        size_t bytes = private_size(&bindings[i]);
        args[i] = bytes ? align_pointer(next, CACHE_LINE) : task->args[i];
        if (bytes) {
            const dagr_reducer *reducer = bindings[i].region->reducer;
            repeat_pattern(args[i], bytes, reducer->identity, reducer->element_size);
            next = (char *)args[i] + bytes;
        }
    }
    call->chunk.arg = args;
    return true;
}

static void fold(const struct region *region, char *into, const char *from)
{
    struct contents *contents = region->contents;
    size_t row = box_extent(&region->box, 0);
    spinlock_lock(&contents->fold_lock);
    for (size_t k = 0; k < box_extent(&region->box, 2); k++) {
        for (size_t j = 0; j < box_extent(&region->box, 1); j++) {
            size_t offset = j * contents->pitch[1] + k * contents->pitch[2];
            region->reducer->combine(into + offset * contents->element_size, from, row);
            from += row * contents->element_size;
        }
    }
    spinlock_unlock(&contents->fold_lock);
}

OUT_OF_LINE void reduce_end_slowly(struct call *call)
{
    const struct task *task = call->task;
    for (size_t i = 0; i < task->arg_count; i++)
        if (private_size(&task_bindings(task)[i]))
            fold(task_bindings(task)[i].region, task->args[i], call->chunk.arg[i]);
    free((void *)call->chunk.arg);
}

/* ---- The built-in operators ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define OPERATOR(name, type, identity, expression)                                                 \
    static void combine_##name##_##type(void *into, const void *from, size_t count)                \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            type a = ((type *)into)[i], b = ((const type *)from)[i];                               \
            ((type *)into)[i] = (type)(expression);                                                \
        }                                                                                          \
    }                                                                                              \
    static const dagr_reducer name##_##type = {                                                    \
        sizeof(type), &(const type){identity}, combine_##name##_##type, {NULL}};

/* Signed integers are added and multiplied as unsigned ones, which wrap round. */
#define OPERATORS(type, arithmetic, lowest, highest)                                               \
    OPERATOR(sum, type, 0, (arithmetic)a + (arithmetic)b)                                          \
    OPERATOR(product, type, 1, (arithmetic)a *(arithmetic)b)                                       \
    OPERATOR(min, type, highest, MIN(b, a))                                                        \
    OPERATOR(max, type, lowest, MAX(b, a))
/* NOLINTEND(bugprone-macro-parentheses) */

OPERATORS(float, float, -INFINITY, INFINITY)
OPERATORS(double, double, -INFINITY, INFINITY)
OPERATORS(int32_t, uint32_t, INT32_MIN, INT32_MAX)
OPERATORS(int64_t, uint64_t, INT64_MIN, INT64_MAX)
OPERATORS(uint32_t, uint32_t, 0, UINT32_MAX)
OPERATORS(uint64_t, uint64_t, 0, UINT64_MAX)

const dagr_reducer *dagr_builtin_reducer(dagr_operator op, dagr_type type)
{
#define ROW(type)                                                                                  \
    {                                                                                              \
        &sum_##type, &product_##type, &min_##type, &max_##type                                     \
    }
    static const dagr_reducer *const reducers[][DAGR_MAX + 1] = {
        [DAGR_FLOAT] = ROW(float),   [DAGR_DOUBLE] = ROW(double),   [DAGR_INT32] = ROW(int32_t),
        [DAGR_INT64] = ROW(int64_t), [DAGR_UINT32] = ROW(uint32_t), [DAGR_UINT64] = ROW(uint64_t),
    };
#undef ROW
    return (size_t)type < COUNT_OF(reducers) && (size_t)op <= DAGR_MAX ? reducers[type][op] : NULL;
}
