/* Dagr: a task-graph runtime. This header is the reference manual.
 *
 * A program submits kernels to queues and says which buffers each one reads and writes. The result
 * is that of running the tasks one by one in submission order; Dagr runs them in parallel wherever
 * that cannot change it, and moves the data to the devices that need it.
 *
 * Conventions
 *   - A call that can fail returns a dagr_status and leaves a message for dagr_last_error().
 *     A call refused for bad input changes nothing.
 *   - A zero field in a descriptor means the default. Descriptors, and the strings, code and values
 *     that they point to, are copied before the call returns.
 *   - Any thread may call anything, except on a handle that another thread is destroying.
 *   - Functions that end in _sized take the size of a structure, so that it can grow without
 *     breaking compiled programs. C and C++ call them through the inline function of the shorter
 *     name; other languages call them directly.
 *   - A field that this library does not know, or a reserved one, gives DAGR_ERROR_UNSUPPORTED
 *     unless it is zero.
 *   - A call marked "Waits" returns DAGR_ERROR_DEADLOCK inside a kernel, and wherever the wait
 *     could never end because of a mapping that this thread holds or the host task that it runs.
 *   - In a forked child, inherited handles give DAGR_ERROR_FORKED and a new CPU runtime works.
 */
#ifndef DAGR_DAGR_H
#define DAGR_DAGR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DAGR_VERSION_MAJOR 0
#define DAGR_VERSION_MINOR 1
#define DAGR_VERSION_PATCH 0

#ifdef __GNUC__
#define DAGR_API __attribute__((visibility("default")))
#define DAGR_PRINTF(string, first) __attribute__((format(printf, string, first)))
#else
#define DAGR_API
#define DAGR_PRINTF(string, first)
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct dagr_runtime dagr_runtime;
typedef struct dagr_queue dagr_queue;
typedef struct dagr_kernel dagr_kernel;
typedef struct dagr_buffer dagr_buffer;
typedef struct dagr_event dagr_event;

/* Input past a limit is refused with DAGR_ERROR_LIMIT. */
enum {
    DAGR_MAX_RANK = 3,           /* dimensions of a range or buffer */
    DAGR_MAX_ARGS = 256,         /* arguments of a task */
    DAGR_MAX_VALUE_SIZE = 65536, /* bytes of one by-value argument */
    DAGR_MAX_AFTER = 1 << 24,    /* events that a task or barrier follows */
    DAGR_MAX_THREADS = 4096,     /* .threads of a runtime */
};

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum dagr_status {
    DAGR_OK = 0,
    DAGR_ERROR_INVALID,     /* bad input, or a DAGR_ setting that makes no sense */
    DAGR_ERROR_LIMIT,       /* past a limit of Dagr or of the device */
    DAGR_ERROR_NO_MEMORY,   /* the host or a device is out of memory, or of threads */
    DAGR_ERROR_NO_DEVICE,   /* the device string names nothing on this machine */
    DAGR_ERROR_UNSUPPORTED, /* the kernel has no code that this device can run */
    DAGR_ERROR_BUILD,       /* device code did not build; the message holds the compiler's log */
    DAGR_ERROR_FAILED,      /* a task's code failed, or the driver would not launch it */
    DAGR_ERROR_CANCELLED,   /* a task was cancelled */
    DAGR_ERROR_SKIPPED,     /* a task read an invalid buffer or named a failed event */
    DAGR_ERROR_DEVICE_LOST, /* a fault, or the exit of the process, ended the device's context */
    DAGR_ERROR_DEADLOCK,    /* the wait could never end */
    DAGR_ERROR_TIMEOUT,     /* the time limit passed first */
    DAGR_ERROR_TOO_LATE,    /* the task to cancel has started */
    DAGR_ERROR_NOT_TIMED,   /* the task was submitted without profiling */
    DAGR_ERROR_FORKED,      /* the handle belongs to the parent process */
} dagr_status;

/* The message of this thread's last failed call, or "". It lasts until the next one fails. */
DAGR_API const char *dagr_last_error(void);

/* The constant's name, such as "DAGR_ERROR_LIMIT". */
DAGR_API const char *dagr_status_name(dagr_status status);

/* The version of the library that is running, such as "0.1.0". */
DAGR_API const char *dagr_version(void);

/* ---- Shapes ---------------------------------------------------------------------------------- */

/* Write DAGR_SHAPE(n), DAGR_SHAPE(n0, n1) or DAGR_SHAPE(n0, n1, n2). Dimension 0 is contiguous.
 * Rank 0 means absent, so DAGR_SHAPE(0) is empty, not absent. */
typedef struct dagr_shape {
    size_t rank;
    size_t extent[DAGR_MAX_RANK + 1]; /* the last is reserved */
} dagr_shape;

/* ---- Runtime --------------------------------------------------------------------------------- */

typedef struct dagr_runtime_desc {
    /* The most kernels that run at once on the CPU, callers who join in included. The default is
     * DAGR_THREADS, or else the cores that the affinity mask and the cgroup quota allow. */
    size_t threads;
} dagr_runtime_desc;

/* desc may be NULL. */
DAGR_API dagr_status dagr_runtime_create_sized(const dagr_runtime_desc *desc, size_t desc_size,
                                               dagr_runtime **runtime);

/* Waits for all work, writes wrapped buffers back, and frees every queue, kernel and buffer.
 * Returns a failure that no other call has returned, if there is one. Unless the result is
 * DAGR_ERROR_DEADLOCK or DAGR_ERROR_FORKED, the runtime is gone. NULL is ignored. */
DAGR_API dagr_status dagr_runtime_destroy(dagr_runtime *runtime);

/* The thread count in force: a chunk's .worker is below it. 0 for NULL. */
DAGR_API size_t dagr_runtime_threads(const dagr_runtime *runtime);

/* Totals over all devices since the runtime was created. Work counts once it has been done. */
typedef struct dagr_stats {
    uint64_t bytes_uploaded;     /* host to device; data between two devices counts both ways */
    uint64_t bytes_downloaded;   /* device to host */
    uint64_t device_commands;    /* tasks, markers and waits put on compute streams */
    uint64_t device_allocations; /* requests for memory that the pool passed on to a driver */
    uint64_t largest_nudge_ns;   /* the furthest that a device's time was moved to keep order */
} dagr_stats;

DAGR_API dagr_status dagr_runtime_stats_sized(dagr_runtime *runtime, dagr_stats *stats,
                                              size_t stats_size);

/* ---- Devices ----------------------------------------------------------------------------------
 *
 * A device string is a comma-separated list, of which the first that exists is taken:
 *
 *   cpu                Dagr's own threads
 *   cuda, cuda:N       the first, or the Nth from 0, CUDA device
 *   opencl, opencl:N   likewise, counting through all OpenCL platforms
 *   gpu, gpu:N         a CUDA device or, where there is none, an OpenCL device that is a GPU
 *
 * Letter case and spaces around an entry do not matter. A driver is loaded when one of its devices
 * is first asked for. */

typedef enum dagr_backend { DAGR_BACKEND_CPU, DAGR_BACKEND_CUDA, DAGR_BACKEND_OPENCL } dagr_backend;

/* The strings last as long as the process. */
typedef struct dagr_device_info {
    const char *id;   /* the device string for this device alone, such as "cuda:0" */
    const char *name; /* the maker's name for it */
    dagr_backend backend;
    bool is_gpu;
    bool takes_spirv;
    uint64_t compute_units;
    uint64_t memory_bytes;
    uint64_t largest_buffer_bytes;
} dagr_device_info;

/* The number of devices: the CPU, then CUDA's, then OpenCL's. Loads every driver. */
DAGR_API size_t dagr_device_count(void);

DAGR_API dagr_status dagr_device_get_sized(size_t index, dagr_device_info *info, size_t info_size);

/* The device that a string selects; NULL is the default device. When there is none, the message of
 * DAGR_ERROR_NO_DEVICE says why. */
DAGR_API dagr_status dagr_device_find_sized(const char *device, dagr_device_info *info,
                                            size_t info_size);

/* ---- Queues ---------------------------------------------------------------------------------- */

typedef struct dagr_queue_desc {
    const char *device; /* a device string; the default is DAGR_DEVICE, or else "cpu" */
    bool in_order;      /* each task follows the one before */
    bool profiling;     /* events have times */
    const char *name;   /* for messages; the default is the device's id */
} dagr_queue_desc;

/* desc may be NULL. */
DAGR_API dagr_status dagr_queue_create_sized(dagr_runtime *runtime, const dagr_queue_desc *desc,
                                             size_t desc_size, dagr_queue **queue);

/* Returns at once; pending tasks still run. NULL is ignored. */
DAGR_API dagr_status dagr_queue_destroy(dagr_queue *queue);

/* Waits for the tasks submitted so far and for those that tasks submit to this queue meanwhile.
 * Returns the first failure on the queue since the last wait, and counts the rest in the message.
 */
DAGR_API dagr_status dagr_queue_wait(dagr_queue *queue);

/* The same, or DAGR_ERROR_TIMEOUT. */
DAGR_API dagr_status dagr_queue_wait_for(dagr_queue *queue, uint64_t timeout_ns);

DAGR_API dagr_status dagr_queue_device_sized(const dagr_queue *queue, dagr_device_info *info,
                                             size_t info_size);

/* ---- Buffers --------------------------------------------------------------------------------- */

/* With neither .host nor .constant, the runtime owns the memory, which starts as zeros. A buffer
 * with no elements is a token: it orders tasks, moves nothing and never becomes invalid.
 *
 * Wrapped memory must outlive the buffer. The CPU uses it in place; it holds the current contents
 * while it is mapped and after the buffer is destroyed. Two live buffers may share a byte only if
 * both are constant. */
typedef struct dagr_buffer_desc {
    const char *name;     /* for messages */
    void *host;           /* memory to wrap */
    const void *constant; /* or memory to wrap that no task may write */
    size_t element_size;  /* in bytes; the default is 1 */
    dagr_shape shape;     /* in elements; absent for a token */
} dagr_buffer_desc;

/* A NULL desc makes a token. */
DAGR_API dagr_status dagr_buffer_create_sized(dagr_runtime *runtime, const dagr_buffer_desc *desc,
                                              size_t desc_size, dagr_buffer **buffer);

/* Waits for the buffer's tasks and writes it back. If it is invalid, returns the failure that made
 * it so. Unless the result is DAGR_ERROR_DEADLOCK, DAGR_ERROR_NO_MEMORY or DAGR_ERROR_FORKED, the
 * buffer is gone. NULL is ignored. */
DAGR_API dagr_status dagr_buffer_destroy(dagr_buffer *buffer);

/* Receives what dagr_buffer_destroy would have returned, with its message in dagr_last_error(). */
typedef void dagr_release_callback(dagr_status status, void *user_data);

/* Destroys the buffer without waiting. The callback, which may be NULL, then runs as a host task
 * does, and may free the wrapped memory. */
DAGR_API dagr_status dagr_buffer_release(dagr_buffer *buffer, dagr_release_callback *callback,
                                         void *user_data);

/* ---- Kernels --------------------------------------------------------------------------------- */

/* What one call of a kernel's C function works on. */
typedef struct dagr_chunk {
    /* One pointer for each argument: to a copy of a value, which is not to be written, or to a
     * buffer's first element (NULL for a token). In a native task a buffer is a device pointer
     * (CUDA) or a cl_mem (OpenCL). */
    void *const *arg;
    size_t arg_count;
    /* The part of the range to do: [begin, end) in each dimension, [0, 1) in those it lacks. */
    size_t begin[DAGR_MAX_RANK];
    size_t end[DAGR_MAX_RANK];
    void *user_data; /* the kernel's */
    void *stream;    /* in a native task, the CUstream (or cudaStream_t) or cl_command_queue */
    int worker; /* in .cpu code, below the thread count and unique among running calls; or -1 */
} dagr_chunk;

/* Returns 0 for success. Anything else fails the task. */
typedef int dagr_function(const dagr_chunk *chunk);

/* A kernel has .host alone, or at most one kind of code for each back end. */
typedef struct dagr_kernel_desc {
    const char *name;

    /* Computes: takes no lock and waits for nothing. Any thread may run it, a submitter or a waiter
     * included, with at least 1 MiB of stack. A range is cut into chunks that run in parallel; with
     * a group shape each chunk is one group. */
    dagr_function *cpu;
    size_t min_chunk; /* the fewest items in a chunk, unless the whole range has fewer */

    /* A host task: may block, and can be submitted to any queue. It is called once, with the whole
     * range, never inside submit, on a thread with about 8 MiB of stack. Up to 1,024 can block at
     * once.
     */
    dagr_function *host;

    /* Device code takes one parameter for each argument, except buffers made with no shape. */
    const char *entry; /* its function's name; the default is .name */

    const char *cuda_source;  /* CUDA C, compiled by NVRTC */
    const char *cuda_options; /* for NVRTC, separated by spaces */
    const char *cuda_ptx;
    const void *cuda_cubin;
    size_t cuda_cubin_size;

    const char *opencl_source;
    const char *opencl_options;
    const void *opencl_spirv;
    size_t opencl_spirv_size;

    /* A native task puts work on chunk->stream and returns without waiting for it; the task ends
     * when that work does. It is called once, with the whole range and the device's context
     * current, and one at a time on each device. */
    dagr_function *cuda_native;
    dagr_function *opencl_native;

    void *user_data;
    /* Called once the kernel is destroyed and its last task has run. It must not wait. */
    void (*destroy_user_data)(void *user_data);
} dagr_kernel_desc;

DAGR_API dagr_status dagr_kernel_create_sized(dagr_runtime *runtime, const dagr_kernel_desc *desc,
                                              size_t desc_size, dagr_kernel **kernel);

/* Builds the kernel for the queue's device now. Otherwise the first submit there does. */
DAGR_API dagr_status dagr_kernel_build(dagr_kernel *kernel, dagr_queue *queue);

/* Returns at once; pending tasks still run. NULL is ignored. */
DAGR_API dagr_status dagr_kernel_destroy(dagr_kernel *kernel);

/* Fails the chunk's task with a message, and returns nonzero: `return dagr_fail(chunk, ...)`. */
DAGR_API int dagr_fail(const dagr_chunk *chunk, const char *format, ...) DAGR_PRINTF(2, 3);

/* Host memory, aligned to 64 bytes, that lasts until the function returns. NULL if there is none.
 */
DAGR_API void *dagr_scratch(const dagr_chunk *chunk, size_t size);

/* How many elements apart the neighbours along a dimension of a buffer argument lie: 1 along
 * dimension 0, the leading dimension along 1. 0 if there is no such buffer or dimension. */
DAGR_API size_t dagr_chunk_pitch(const dagr_chunk *chunk, size_t arg, size_t dimension);

/* Something that native tasks keep for each stream, such as a cuBLAS handle. */
typedef struct dagr_state_type {
    void *(*create)(void *stream); /* NULL means failure */
    void (*destroy)(void *state);  /* called when the runtime is destroyed; may be NULL */
} dagr_state_type;

/* The state of that type for the chunk's stream, created on first use. Types are told apart by
 * address, so make yours static. NULL if creation fails or the task is not native. */
DAGR_API void *dagr_stream_state(const dagr_chunk *chunk, const dagr_state_type *type);

/* ---- Tasks ----------------------------------------------------------------------------------- */

typedef enum dagr_arg_kind {
    DAGR_ARG_READ = 1,  /* dagr_read(buffer) */
    DAGR_ARG_OVERWRITE, /* dagr_overwrite(buffer): writes it all, and needs no old contents */
    DAGR_ARG_UPDATE,    /* dagr_update(buffer): reads and writes */
    DAGR_ARG_VALUE,     /* DAGR_VALUE(expression) or dagr_value(pointer, size): copied at submit */
    DAGR_ARG_PITCH,     /* dagr_pitch(buffer, dimension): dagr_chunk_pitch as a uint64_t value */
} dagr_arg_kind;

typedef struct dagr_arg {
    dagr_arg_kind kind;
    const void *object;      /* the buffer, or the value's bytes */
    size_t size;             /* the value's size, or the pitch's dimension */
    const void *reserved[2]; /* NULL */
} dagr_arg;

typedef struct dagr_task {
    dagr_kernel *kernel;
    /* Absent for a single call. Device code runs exactly one work-item for each point. An empty
     * range still orders, but runs no code, and neither needs nor changes any contents. */
    dagr_shape range;
    /* The shape of a work-group or CUDA block, which must divide the range. By default Dagr or the
     * driver picks one that does, so ranges with small factors run best on devices. */
    dagr_shape group;
    const dagr_arg *args; /* DAGR_ARGS(...) sets this and the count */
    size_t arg_count;
    bool profiling;           /* time this task even if the queue does not */
    dagr_event *const *after; /* DAGR_AFTER(...) sets this and the count */
    size_t after_count;
} dagr_task;

/* Adds a task to the queue. In this call and those below, event is NULL or receives an event that
 * the caller must release.
 *
 * Submit never waits for the task's dependencies. With 4,096 tasks pending on the queue it waits
 * for room, and that window doubles whenever no kernel can run and none of them has finished for
 * 100 ms. From inside a task it neither waits nor runs anything. */
DAGR_API dagr_status dagr_submit_sized(dagr_queue *queue, const dagr_task *task, size_t task_size,
                                       dagr_event **event);

/* Copies one buffer to another of the same size in bytes, on the queue's device. */
typedef struct dagr_copy_desc {
    dagr_buffer *from;
    dagr_buffer *to;
    bool profiling;
    dagr_event *const *after;
    size_t after_count;
} dagr_copy_desc;

DAGR_API dagr_status dagr_copy_sized(dagr_queue *queue, const dagr_copy_desc *desc,
                                     size_t desc_size, dagr_event **event);

/* Sets every element of a buffer, on the queue's device. */
typedef struct dagr_fill_desc {
    dagr_buffer *to;
    dagr_arg value; /* DAGR_VALUE of one element; the default is zeros */
    bool profiling;
    dagr_event *const *after;
    size_t after_count;
} dagr_fill_desc;

DAGR_API dagr_status dagr_fill_sized(dagr_queue *queue, const dagr_fill_desc *desc,
                                     size_t desc_size, dagr_event **event);

/* Tasks that only bring dagr_read(buffer) to the queue's device, or to the host. */
DAGR_API dagr_status dagr_prefetch(dagr_queue *queue, dagr_arg read, dagr_event **event);
DAGR_API dagr_status dagr_update_host(dagr_queue *queue, dagr_arg read, dagr_event **event);

/* Puts all later tasks of the queue after all earlier ones. A barrier does not block the caller and
 * sends nothing to the device. Its start and end are both the later of its submit time and the end
 * of what it follows. On an in-order queue it cannot be cancelled, and without an event it is
 * nothing at all. */
DAGR_API dagr_status dagr_barrier(dagr_queue *queue, dagr_event **event);

/* Puts all later tasks of the queue after these events. If one of them fails so does the barrier,
 * but the tasks behind it run. */
DAGR_API dagr_status dagr_barrier_after(dagr_queue *queue, dagr_event *const *events, size_t count,
                                        dagr_event **event);

/* ---- Mappings -------------------------------------------------------------------------------- */

typedef struct dagr_mapping {
    void *data; /* the first element */
    dagr_shape shape;
    size_t pitch[DAGR_MAX_RANK + 1]; /* as dagr_chunk_pitch; the last is reserved */
    uint64_t id;                     /* its id among the dependencies of later tasks */
    void *internal[3];
} dagr_mapping;

/* Waits, as a task with that access would, until the host may use the buffer, and holds conflicting
 * tasks back until dagr_unmap. Reading an invalid buffer returns the failure that made it so. */
DAGR_API dagr_status dagr_map(dagr_arg access, dagr_mapping *mapping);

/* Ends the mapping and clears the structure. */
DAGR_API dagr_status dagr_unmap(dagr_mapping *mapping);

/* Says that another thread will unmap, so that this one may wait for work behind the mapping. */
DAGR_API dagr_status dagr_mapping_detach(dagr_mapping *mapping);

/* ---- Events ---------------------------------------------------------------------------------- */

typedef enum dagr_event_state {
    DAGR_EVENT_PENDING,
    DAGR_EVENT_RUNNING, /* started, or sent to its device */
    DAGR_EVENT_DONE,
    DAGR_EVENT_FAILED, /* or cancelled, or skipped: dagr_event_wait says which */
} dagr_event_state;

typedef enum dagr_time { DAGR_TIME_SUBMIT, DAGR_TIME_START, DAGR_TIME_END } dagr_time;

/* Waits for the task, and returns its failure if it has one. */
DAGR_API dagr_status dagr_event_wait(dagr_event *event);

/* The same, or DAGR_ERROR_TIMEOUT. */
DAGR_API dagr_status dagr_event_wait_for(dagr_event *event, uint64_t timeout_ns);

DAGR_API dagr_status dagr_event_status(const dagr_event *event, dagr_event_state *state);

/* Nanoseconds on CLOCK_MONOTONIC, on every device. The submit time never blocks. Waits for the task
 * to give the other two, which a task that failed has too. */
DAGR_API dagr_status dagr_event_time(dagr_event *event, dagr_time which, uint64_t *ns);

/* Unique within the runtime. 0 for NULL. */
DAGR_API uint64_t dagr_event_id(const dagr_event *event);

/* The ids, ascending, of the tasks and mappings that this one directly follows, finished or not.
 * Two kinds that had finished by its submission may be missing: the tasks before a barrier on an
 * out-of-order queue, and readers of a buffer that had more than 8 since it was last written.
 * The array lasts as long as the event. */
DAGR_API dagr_status dagr_event_dependencies(const dagr_event *event, const uint64_t **ids,
                                             size_t *count);

/* Keeps a task from starting, or returns DAGR_ERROR_TOO_LATE. The task holds its place in the order
 * and ends as DAGR_ERROR_CANCELLED when its turn comes. */
DAGR_API dagr_status dagr_event_cancel(dagr_event *event);

/* Events are counted references, and can outlive their runtime. NULL is ignored. */
DAGR_API dagr_event *dagr_event_retain(dagr_event *event);
DAGR_API void dagr_event_release(dagr_event *event);

#ifdef __cplusplus
}
#endif

#include <dagr/sugar.h>

#endif
