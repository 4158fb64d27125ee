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
    DAGR_MAX_PRIORITY = 63,      /* .priority of a task */
    DAGR_MAX_THREADS = 4096,     /* .threads of a runtime */
    DAGR_MAX_TAG_DEPTH = 64,     /* tags open on a thread */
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

/* Part of a buffer, in elements. It has the buffer's rank, and must lie inside it. */
typedef struct dagr_box {
    size_t offset[DAGR_MAX_RANK + 1]; /* the last is reserved */
    dagr_shape shape;
} dagr_box;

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
    uint64_t bytes_uploaded;     /* host to device */
    uint64_t bytes_downloaded;   /* device to host */
    uint64_t device_commands;    /* tasks, markers and waits put on compute streams */
    uint64_t device_allocations; /* requests for memory that the pool passed on to a driver */
    uint64_t largest_nudge_ns;   /* the furthest that a device's time was moved to keep order */
    /* Directly, as between CUDA devices. Between others, data is downloaded and then uploaded. */
    uint64_t bytes_between_devices;
    uint64_t bytes_within_devices; /* between two regions that a device holds separately */
    uint64_t evictions;            /* regions put out of a device to make room */
    uint64_t coarsenings;          /* times that a buffer's regions stopped being told apart */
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
 * is first asked for.
 *
 * For a queue, an entry may also be several devices: those joined by "+", such as "cuda:0+cuda:1"
 * or "gpu+cpu", all of which must exist, or "all". Other calls take the first of them. */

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

/* Limits the bytes of buffers that the runtime keeps on a CUDA or OpenCL device, from its next
 * allocation on. The default, which 0 restores, is DAGR_MEMORY_BUDGET, or else most of what is free
 * when the device is opened. When it is full, the least recently used regions go back to the host.
 * A task whose own regions exceed it is refused with DAGR_ERROR_LIMIT. */
DAGR_API dagr_status dagr_device_set_budget(dagr_runtime *runtime, const char *device,
                                            uint64_t bytes);

/* ---- Queues ---------------------------------------------------------------------------------- */

/* A queue over several devices puts each task where it should finish soonest, going by where its
 * data is, how long its kernel has taken on each device, and the work already sent there. It passes
 * over a device that lacks the kernel or the memory, cannot reach a dagr_pointer, or is lost. A
 * pointer that is not from dagr_alloc is taken to be for the first device. */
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

/* The queue's device, or the first of several. */
DAGR_API dagr_status dagr_queue_device_sized(const dagr_queue *queue, dagr_device_info *info,
                                             size_t info_size);

/* ---- Buffers --------------------------------------------------------------------------------- */

/* With no memory to wrap, the runtime owns the memory, which starts as zeros. A buffer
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

    /* Of wrapped memory: how many elements apart the neighbours along each dimension lie, such as
     * {1, lda}. 0 means no gap. The gaps are not part of the buffer, and are never touched. */
    size_t pitch[DAGR_MAX_RANK + 1]; /* the last is reserved */

    /* Or memory to wrap on a device: a CUDA device pointer, or on OpenCL one that dagr_alloc
     * returned. It is never evicted and counts against no budget. Tasks there use it in place,
     * except that on OpenCL a part which does not start at its first element is a copy. It holds
     * the current contents after dagr_barrier_before_stream and after the buffer is destroyed. */
    void *device_memory;
    const char *device; /* a device string for where that is */
} dagr_buffer_desc;

/* A NULL desc makes a token. */
DAGR_API dagr_status dagr_buffer_create_sized(dagr_runtime *runtime, const dagr_buffer_desc *desc,
                                              size_t desc_size, dagr_buffer **buffer);

/* A view is a box of a buffer or of another view, and can be used wherever a buffer can. Views may
 * overlap. Only tasks that share an element conflict, and only missing elements move, so an empty
 * view orders nothing. Destroying a view never waits, writes nothing back, and leaves views made
 * from it usable. Once its buffer is destroyed, a view can only be destroyed. */
DAGR_API dagr_status dagr_buffer_view(dagr_buffer *parent, const dagr_box *box, dagr_buffer **view);

/* Waits for the buffer's tasks and writes it back. If it is invalid, returns the failure that made
 * it so. Unless the result is DAGR_ERROR_DEADLOCK, DAGR_ERROR_NO_MEMORY or DAGR_ERROR_FORKED, the
 * buffer is gone. NULL is ignored. */
DAGR_API dagr_status dagr_buffer_destroy(dagr_buffer *buffer);

/* Receives what dagr_buffer_destroy would have returned, with its message in dagr_last_error(). */
typedef void dagr_release_callback(dagr_status status, void *user_data);

/* Destroys the buffer without waiting. The callback, which may be NULL, then runs as a host task
 * does, and may free the wrapped memory. For a view it runs before this call returns. */
DAGR_API dagr_status dagr_buffer_release(dagr_buffer *buffer, dagr_release_callback *callback,
                                         void *user_data);

/* ---- Raw pointers ----------------------------------------------------------------------------
 *
 * Memory that Dagr neither tracks nor moves. Pass it to tasks with dagr_pointer, and order them
 * with events, tokens or an in-order queue; or wrap it as a buffer. On the CPU all kinds are the
 * same. OpenCL needs shared virtual memory, fine-grained for the kinds that the host can use, or
 * gives DAGR_ERROR_UNSUPPORTED. */

typedef enum dagr_memory_kind {
    DAGR_MEMORY_DEVICE, /* for the device alone */
    DAGR_MEMORY_HOST,   /* on the host, pinned, and reachable from the device */
    DAGR_MEMORY_SHARED, /* usable from both, and moved by the driver */
} dagr_memory_kind;

/* Memory for the queue's device, aligned to at least 64 bytes. A size of 0 gives NULL. */
DAGR_API dagr_status dagr_alloc(dagr_queue *queue, dagr_memory_kind kind, size_t size,
                                void **pointer);

/* No task may still be using it. NULL is ignored. Destroying the runtime frees what is left. */
DAGR_API dagr_status dagr_free(dagr_runtime *runtime, void *pointer);

/* ---- Kernels --------------------------------------------------------------------------------- */

/* What one call of a kernel's C function works on. */
typedef struct dagr_chunk {
    /* One pointer for each argument: to a copy of a value, which is not to be written, or to a
     * buffer's, view's or box's first element (NULL if it has none); or a dagr_pointer itself. In a
     * native task a buffer is a device pointer (CUDA) or a cl_mem that starts there (OpenCL). */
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
 * dimension 0, the leading dimension along 1. That can differ from device to device and from task
 * to task, except that a whole buffer made with no .pitch has no gaps anywhere. 0 if there is no
 * such buffer or dimension. */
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

/* An associative and commutative operator. Tasks keep its address, so make yours static. */
typedef struct dagr_reducer {
    size_t element_size;
    const void *identity;                                        /* one element */
    void (*combine)(void *into, const void *from, size_t count); /* element by element */
    const void *reserved[2];                                     /* NULL */
} dagr_reducer;

typedef enum dagr_operator { DAGR_SUM, DAGR_PRODUCT, DAGR_MIN, DAGR_MAX } dagr_operator;

typedef enum dagr_type {
    DAGR_FLOAT,
    DAGR_DOUBLE,
    DAGR_INT32,
    DAGR_INT64,
    DAGR_UINT32,
    DAGR_UINT64,
} dagr_type;

/* NULL if there is no such operator or type. Integers wrap round. */
DAGR_API const dagr_reducer *dagr_builtin_reducer(dagr_operator op, dagr_type type);

typedef enum dagr_arg_kind {
    DAGR_ARG_READ = 1,  /* dagr_read(buffer) */
    DAGR_ARG_OVERWRITE, /* dagr_overwrite(buffer): writes it all, and needs no old contents */
    DAGR_ARG_UPDATE,    /* dagr_update(buffer): reads and writes */

    /* dagr_commute(buffer): an update that may change places with the ones like it just before and
     * after. Those that share an element run one at a time. */
    DAGR_ARG_COMMUTE,

    /* dagr_reduce(buffer, reducer): the code only accumulates into it with that operator. On the
     * host, tasks and chunks do so in parallel, each thread into a copy of its own that starts as
     * the identity and has no gaps. Device code accumulates into the buffer itself, with atomics if
     * it has several work-items, and its tasks commute. */
    DAGR_ARG_REDUCE,

    DAGR_ARG_VALUE,   /* DAGR_VALUE(expression) or dagr_value(pointer, size): copied at submit */
    DAGR_ARG_POINTER, /* dagr_pointer(pointer): passed as it is, and not tracked */

    /* dagr_pitch(buffer, dimension): as a uint64_t value, the dagr_chunk_pitch of the argument that
     * names that buffer or view. If several do with different boxes, give this the same box. */
    DAGR_ARG_PITCH,
} dagr_arg_kind;

/* dagr_boxed(arg, &box) limits a buffer argument to a box, with no view to create.
 *
 * Arguments of one task may overlap. But on OpenCL those that start at different elements are
 * separate copies: a kernel does not see through one what it writes through the other, and a task
 * that writes an element through both is refused with DAGR_ERROR_UNSUPPORTED. Where a commuting or
 * reducing argument overlaps another, the task is ordered as an update. */
typedef struct dagr_arg {
    dagr_arg_kind kind;
    const void *object;          /* the buffer, the value's bytes, or the pointer */
    size_t size;                 /* the value's size, or the pitch's dimension */
    const dagr_box *box;         /* or NULL for all of the buffer */
    const dagr_reducer *reducer; /* for DAGR_ARG_REDUCE */
    const void *reserved;        /* NULL */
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
    bool profiling; /* time this task even if the queue does not */
    /* Among ready kernels, higher goes first. One turn in 16 goes to the lower priorities in turn,
     * so none starves. 0 is the lowest. */
    unsigned priority;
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

/* Copies one buffer to another, on the queue's device. They must have the same shape and element
 * size, unless one is a whole buffer made with no .pitch: then the same size in bytes is enough.
 * They must not overlap, unless they are the same elements. */
typedef struct dagr_copy_desc {
    dagr_buffer *from;
    dagr_buffer *to;
    const dagr_box *from_box, *to_box; /* NULL for all of it */
    bool profiling;
    dagr_event *const *after;
    size_t after_count;
} dagr_copy_desc;

DAGR_API dagr_status dagr_copy_sized(dagr_queue *queue, const dagr_copy_desc *desc,
                                     size_t desc_size, dagr_event **event);

/* Sets every element of a buffer, on the queue's device. */
typedef struct dagr_fill_desc {
    dagr_buffer *to;
    const dagr_box *box; /* NULL for all of it */
    dagr_arg value;      /* DAGR_VALUE of one element; the default is zeros */
    bool profiling;
    dagr_event *const *after;
    size_t after_count;
} dagr_fill_desc;

DAGR_API dagr_status dagr_fill_sized(dagr_queue *queue, const dagr_fill_desc *desc,
                                     size_t desc_size, dagr_event **event);

/* A task that copies between raw pointers that the queue's device can reach, or ordinary memory. */
typedef struct dagr_memcpy_desc {
    const void *from;
    void *to;
    size_t size; /* in bytes */
    bool profiling;
    dagr_event *const *after;
    size_t after_count;
} dagr_memcpy_desc;

DAGR_API dagr_status dagr_memcpy_sized(dagr_queue *queue, const dagr_memcpy_desc *desc,
                                       size_t desc_size, dagr_event **event);

/* Tasks that only bring dagr_read(buffer), boxed or not, to the queue's device, or to the host. Of
 * several devices, it is the one where the queue's last task went. */
DAGR_API dagr_status dagr_prefetch(dagr_queue *queue, dagr_arg read, dagr_event **event);
DAGR_API dagr_status dagr_update_host(dagr_queue *queue, dagr_arg read, dagr_event **event);

/* A hint that the queue's device will not need dagr_read(buffer) again soon. The regions that it
 * holds within that are written back now, and are the first to be evicted. */
DAGR_API dagr_status dagr_wont_need(dagr_queue *queue, dagr_arg read);

/* Puts all later tasks of the queue after all earlier ones. A barrier does not block the caller and
 * sends nothing to the device. Its start and end are both the later of its submit time and the end
 * of what it follows. On an in-order queue it cannot be cancelled, and without an event it is
 * nothing at all. */
DAGR_API dagr_status dagr_barrier(dagr_queue *queue, dagr_event **event);

/* Puts all later tasks of the queue after these events. If one of them fails so does the barrier,
 * but the tasks behind it run. */
DAGR_API dagr_status dagr_barrier_after(dagr_queue *queue, dagr_event *const *events, size_t count,
                                        dagr_event **event);

/* These two join Dagr to a stream of your own on the queue's device: a CUstream or cudaStream_t, or
 * a cl_command_queue in the context of those that native tasks get. `args` are the accesses that
 * your work makes to buffers that wrap .device_memory there, and may be none. */

/* Puts all later tasks of the queue, and those of any queue that conflict with `args`, after the
 * work now on the stream. Does not block. */
DAGR_API dagr_status dagr_barrier_after_stream(dagr_queue *queue, void *stream,
                                               const dagr_arg *args, size_t arg_count);

/* Puts later work on the stream after all earlier tasks of the queue, and after those of any queue
 * that conflict with `args`, whose wrapped memory it brings up to date. Waits until those tasks
 * have been sent to the device, but not for them to run there. If one of the buffers read is
 * invalid, returns the failure that made it so. */
DAGR_API dagr_status dagr_barrier_before_stream(dagr_queue *queue, void *stream,
                                                const dagr_arg *args, size_t arg_count);

/* ---- Mappings -------------------------------------------------------------------------------- */

typedef struct dagr_mapping {
    void *data; /* the first element */
    dagr_shape shape;
    size_t pitch[DAGR_MAX_RANK + 1]; /* as dagr_chunk_pitch; the last is reserved */
    uint64_t id;                     /* its id among the dependencies of later tasks */
    void *internal[3];
} dagr_mapping;

/* Waits, as a task with that access would, until the host may use the buffer, and holds conflicting
 * tasks back until dagr_unmap. The access is a read, overwrite or update, boxed or not. Reading an
 * invalid buffer returns the failure that made it so. */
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

/* Unique within the process, and the same in traces and profilers. 0 for NULL. */
DAGR_API uint64_t dagr_event_id(const dagr_event *event);

/* The ids, ascending, of the tasks and mappings that this one directly follows, finished or not.
 * Some that had finished by its submission may be missing: the tasks before a barrier on an
 * out-of-order queue, those of a run of more than 8 readers or commuters, and any on a buffer whose
 * tracking has reached its limit. There, and around more than 32 commuters, one id of Dagr's own
 * may stand for many. The array lasts as long as the event. */
DAGR_API dagr_status dagr_event_dependencies(const dagr_event *event, const uint64_t **ids,
                                             size_t *count);

/* Keeps a task from starting, or returns DAGR_ERROR_TOO_LATE. The task holds its place in the order
 * and ends as DAGR_ERROR_CANCELLED when its turn comes. */
DAGR_API dagr_status dagr_event_cancel(dagr_event *event);

/* Events are counted references, and can outlive their runtime. NULL is ignored. */
DAGR_API dagr_event *dagr_event_retain(dagr_event *event);
DAGR_API void dagr_event_release(dagr_event *event);

/* ---- Tags and traces ----------------------------------------------------------------------------
 *
 * Both belong to the process, not to one runtime. docs/profiling.md shows them in use. */

/* Begins a named stretch of this thread's work, inside any that it has begun already. The tasks
 * submitted meanwhile carry the tag wherever they run, and so do the tasks that those submit. It
 * shows in traces, in VTune and in Nsight, and costs a few nanoseconds while none is watching. */
DAGR_API dagr_status dagr_tag_begin(const char *name);

/* Ends the innermost tag. A task must end those that it begins, unless it fails, and no others. */
DAGR_API dagr_status dagr_tag_end(void);

/* Records every task submitted from now on, as DAGR_TRACE does, in place of any trace under way. A
 * trace that is already in the file is added to, and any other file is refused. A disk that is full
 * now gives DAGR_ERROR_LIMIT; one that fills later only ends the trace. Tags begun earlier are not
 * in it. */
DAGR_API dagr_status dagr_trace_start(const char *path);

/* Tasks that are still pending stay unfinished in the trace. There is no need to call this at exit.
 */
DAGR_API void dagr_trace_stop(void);

#ifdef __cplusplus
}
#endif

#include <dagr/sugar.h>

#endif
