/* The macros and inline functions of <dagr/dagr.h>, which documents them. */
#ifndef DAGR_SUGAR_H
#define DAGR_SUGAR_H

#include <dagr/dagr.h>

static inline dagr_arg dagr_make_arg(dagr_arg_kind kind, const void *object, size_t size)
{
    dagr_arg arg = {kind, object, size, NULL, NULL, NULL};
    return arg;
}

static inline dagr_arg dagr_read(dagr_buffer *buffer)
{
    return dagr_make_arg(DAGR_ARG_READ, buffer, 0);
}

static inline dagr_arg dagr_overwrite(dagr_buffer *buffer)
{
    return dagr_make_arg(DAGR_ARG_OVERWRITE, buffer, 0);
}

static inline dagr_arg dagr_update(dagr_buffer *buffer)
{
    return dagr_make_arg(DAGR_ARG_UPDATE, buffer, 0);
}

static inline dagr_arg dagr_commute(dagr_buffer *buffer)
{
    return dagr_make_arg(DAGR_ARG_COMMUTE, buffer, 0);
}

static inline dagr_arg dagr_reduce(dagr_buffer *buffer, const dagr_reducer *reducer)
{
    dagr_arg arg = dagr_make_arg(DAGR_ARG_REDUCE, buffer, 0);
    arg.reducer = reducer;
    return arg;
}

static inline dagr_arg dagr_boxed(dagr_arg arg, const dagr_box *box)
{
    arg.box = box;
    return arg;
}

static inline dagr_arg dagr_pointer(const void *pointer)
{
    return dagr_make_arg(DAGR_ARG_POINTER, pointer, 0);
}

static inline dagr_arg dagr_value(const void *bytes, size_t size)
{
    return dagr_make_arg(DAGR_ARG_VALUE, bytes, size);
}

static inline dagr_arg dagr_pitch(dagr_buffer *buffer, size_t dimension)
{
    return dagr_make_arg(DAGR_ARG_PITCH, buffer, dimension);
}

static inline dagr_status dagr_runtime_create(const dagr_runtime_desc *desc, dagr_runtime **runtime)
{
    return dagr_runtime_create_sized(desc, sizeof *desc, runtime);
}

static inline dagr_status dagr_runtime_stats(dagr_runtime *runtime, dagr_stats *stats)
{
    return dagr_runtime_stats_sized(runtime, stats, sizeof *stats);
}

static inline dagr_status dagr_device_get(size_t index, dagr_device_info *info)
{
    return dagr_device_get_sized(index, info, sizeof *info);
}

static inline dagr_status dagr_device_find(const char *device, dagr_device_info *info)
{
    return dagr_device_find_sized(device, info, sizeof *info);
}

static inline dagr_status dagr_queue_create(dagr_runtime *runtime, const dagr_queue_desc *desc,
                                            dagr_queue **queue)
{
    return dagr_queue_create_sized(runtime, desc, sizeof *desc, queue);
}

static inline dagr_status dagr_queue_device(const dagr_queue *queue, dagr_device_info *info)
{
    return dagr_queue_device_sized(queue, info, sizeof *info);
}

static inline dagr_status dagr_buffer_create(dagr_runtime *runtime, const dagr_buffer_desc *desc,
                                             dagr_buffer **buffer)
{
    return dagr_buffer_create_sized(runtime, desc, sizeof *desc, buffer);
}

static inline dagr_status dagr_kernel_create(dagr_runtime *runtime, const dagr_kernel_desc *desc,
                                             dagr_kernel **kernel)
{
    return dagr_kernel_create_sized(runtime, desc, sizeof *desc, kernel);
}

static inline dagr_status dagr_submit(dagr_queue *queue, const dagr_task *task, dagr_event **event)
{
    return dagr_submit_sized(queue, task, sizeof *task, event);
}

static inline dagr_status dagr_copy(dagr_queue *queue, const dagr_copy_desc *desc,
                                    dagr_event **event)
{
    return dagr_copy_sized(queue, desc, sizeof *desc, event);
}

static inline dagr_status dagr_fill(dagr_queue *queue, const dagr_fill_desc *desc,
                                    dagr_event **event)
{
    return dagr_fill_sized(queue, desc, sizeof *desc, event);
}

static inline dagr_status dagr_memcpy(dagr_queue *queue, const dagr_memcpy_desc *desc,
                                      dagr_event **event)
{
    return dagr_memcpy_sized(queue, desc, sizeof *desc, event);
}

#ifndef __cplusplus

#define DAGR_COUNT(type, ...) (sizeof((type[]){__VA_ARGS__}) / sizeof(type))
#define DAGR_SHAPE(...) ((dagr_shape){DAGR_COUNT(size_t, __VA_ARGS__), {__VA_ARGS__}})
#define DAGR_ARGS(...)                                                                             \
    .args = (const dagr_arg[]){__VA_ARGS__}, .arg_count = DAGR_COUNT(dagr_arg, __VA_ARGS__)
#define DAGR_AFTER(...)                                                                            \
    .after = (dagr_event *const[]){__VA_ARGS__}, .after_count = DAGR_COUNT(void *, __VA_ARGS__)

#ifdef __GNUC__
#define DAGR_VALUE(x) dagr_value((__typeof__(x)[1]){x}, sizeof(__typeof__(x)))
#else /* ISO C11 has no way to copy an expression, so x must be a variable. */
#define DAGR_VALUE(x) dagr_value(&(x), sizeof(x))
#endif

#else

/* C++ has no compound literals. Descriptors are passed by reference instead, as in
 * dagr_submit(queue, {.kernel = k, DAGR_ARGS(...)}), and what the macros make lasts to the end of
 * that statement only. */
#include <array>
#include <type_traits>

namespace dagr_detail
{
template <class... Extent> constexpr dagr_shape shape(Extent... extent)
{
    return {sizeof...(extent), {static_cast<size_t>(extent)...}};
}

template <class T, class... Item> std::array<T, sizeof...(Item)> list(Item... item)
{
    return {{item...}};
}

template <class T> dagr_arg value(const T &x)
{
    static_assert(std::is_trivially_copyable<T>::value, "Dagr copies values as bytes");
    return dagr_value(&x, sizeof(T));
}
} // namespace dagr_detail

#define DAGR_COUNT(type, ...) std::tuple_size<decltype(dagr_detail::list<type>(__VA_ARGS__))>::value
#define DAGR_SHAPE(...) dagr_detail::shape(__VA_ARGS__)
#define DAGR_ARGS(...)                                                                             \
    .args = dagr_detail::list<dagr_arg>(__VA_ARGS__).data(),                                       \
    .arg_count = DAGR_COUNT(dagr_arg, __VA_ARGS__)
#define DAGR_AFTER(...)                                                                            \
    .after = dagr_detail::list<dagr_event *>(__VA_ARGS__).data(),                                  \
    .after_count = DAGR_COUNT(dagr_event *, __VA_ARGS__)
#define DAGR_VALUE(x) dagr_detail::value(x)

inline dagr_status dagr_runtime_create(const dagr_runtime_desc &desc, dagr_runtime **runtime)
{
    return dagr_runtime_create_sized(&desc, sizeof desc, runtime);
}

inline dagr_status dagr_queue_create(dagr_runtime *runtime, const dagr_queue_desc &desc,
                                     dagr_queue **queue)
{
    return dagr_queue_create_sized(runtime, &desc, sizeof desc, queue);
}

inline dagr_status dagr_buffer_create(dagr_runtime *runtime, const dagr_buffer_desc &desc,
                                      dagr_buffer **buffer)
{
    return dagr_buffer_create_sized(runtime, &desc, sizeof desc, buffer);
}

inline dagr_status dagr_kernel_create(dagr_runtime *runtime, const dagr_kernel_desc &desc,
                                      dagr_kernel **kernel)
{
    return dagr_kernel_create_sized(runtime, &desc, sizeof desc, kernel);
}

inline dagr_status dagr_submit(dagr_queue *queue, const dagr_task &task,
                               dagr_event **event = nullptr)
{
    return dagr_submit_sized(queue, &task, sizeof task, event);
}

inline dagr_status dagr_copy(dagr_queue *queue, const dagr_copy_desc &desc,
                             dagr_event **event = nullptr)
{
    return dagr_copy_sized(queue, &desc, sizeof desc, event);
}

inline dagr_arg dagr_boxed(dagr_arg arg, const dagr_box &box)
{
    arg.box = &box;
    return arg;
}

inline dagr_status dagr_memcpy(dagr_queue *queue, const dagr_memcpy_desc &desc,
                               dagr_event **event = nullptr)
{
    return dagr_memcpy_sized(queue, &desc, sizeof desc, event);
}

inline dagr_status dagr_fill(dagr_queue *queue, const dagr_fill_desc &desc,
                             dagr_event **event = nullptr)
{
    return dagr_fill_sized(queue, &desc, sizeof desc, event);
}

#endif
#endif
