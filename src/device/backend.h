/* What Dagr needs from a driver. A back end is this table of calls and no policy, so that all the
 * logic is shared, and tested wherever any one driver runs. */
#ifndef DAGR_DEVICE_BACKEND_H
#define DAGR_DEVICE_BACKEND_H

#include "base/strided.h"
#include "graph/task.h"

/* A device that exists, whether or not a runtime has opened it. */
struct device_entry {
    dagr_device_info info;
    const struct backend *backend; /* NULL for the CPU */
    union {
        int number;
        void *pointer;
    } native;                        /* the driver's handle */
    size_t max_group[DAGR_MAX_RANK]; /* work-items in a group */
    size_t max_grid[DAGR_MAX_RANK];  /* groups in a range */
    bool has_pointers,
        shares_with_host; /* dagr_alloc can give device memory; the other kinds too */
    char id[32], name[256];
};

struct parameter {
    enum { PARAMETER_UNKNOWN, PARAMETER_BUFFER, PARAMETER_VALUE, PARAMETER_LOCAL } kind;
    size_t size; /* 0 if the driver cannot tell */
};

/* A kernel's code, built for one device. */
struct device_code {
    void *module, *function;
    size_t max_group_items;
    size_t required_group[DAGR_MAX_RANK]; /* all 0 if the code demands none */
    size_t parameter_count;
    struct parameter parameters[DAGR_MAX_ARGS];
};

struct launch_args {
    size_t count;
    void *values[DAGR_MAX_ARGS];
    size_t sizes[DAGR_MAX_ARGS]; /* 0 for a raw pointer, which is its own value */
};

/* Calls that fail set the thread's error message. All but `list`, `open` and `close` are made
 * between `enter` and `leave`. Work put on a stream runs in order, and the call does not wait. */
struct backend {
    dagr_backend kind;
    const char *name;
    bool picks_groups;  /* `launch` takes a group of all 0 */
    bool has_addresses; /* memory is a pointer that can be offset, and copied between devices */
    size_t largest_fill_pattern; /* `fill` takes powers of two up to this */
    size_t fill_reach;           /* and only the bytes of an allocation before this */

    /* Loads the driver, and returns an array from malloc. */
    dagr_status (*list)(struct device_entry **entries, size_t *count);

    dagr_status (*open)(const struct device_entry *entry, void **context);
    void (*close)(const struct device_entry *entry, void *context);
    void (*enter)(void *context); /* NULL, with `leave`, if threads have no current context */
    void (*leave)(void);

    dagr_status (*allocate)(void *context, size_t size, void **memory);
    void (*free)(void *memory);
    uint64_t (*free_bytes)(void); /* NULL if the driver cannot tell */

    /* Raw pointers. `adopt` makes memory of one, to be given to `free`; it is NULL with addresses.
     */
    dagr_status (*allocate_pointer)(void *context, dagr_memory_kind kind, size_t size,
                                    void **pointer);
    void (*free_pointer)(void *context, dagr_memory_kind kind, void *pointer);
    dagr_status (*adopt)(void *context, void *pointer, size_t size, void **memory);

    dagr_status (*pin)(void *host, size_t size); /* all three may be NULL */
    void (*unpin)(void *host);
    bool (*is_pinned)(void *host);

    /* `unload` is called whether or not `build` succeeds. */
    dagr_status (*build)(const struct device_entry *entry, void *context,
                         const dagr_kernel_desc *desc, struct device_code *code);
    void (*unload)(void *module, void *function);

    dagr_status (*create_stream)(const struct device_entry *entry, void *context, void **stream);
    void (*destroy_stream)(void *stream);
    dagr_status (*drain)(void *stream); /* waits */

    dagr_status (*launch)(void *stream, void *function, const struct grid *grid,
                          struct launch_args *args);
    dagr_status (*copy)(void *stream, const struct movement *plane);
    dagr_status (*copy_pointers)(void *stream, void *to, const void *from, size_t size);
    dagr_status (*fill)(void *stream, const struct site *to, size_t size, const void *pattern,
                        size_t pattern_size);

    /* Markers. `mark` replaces *marker, which is NULL or was made with the same `timed`. */
    dagr_status (*mark)(void *stream, bool timed, void **marker);
    dagr_status (*wait)(void *stream, void *marker);
    dagr_status (*query)(void *marker, bool *passed);
    dagr_status (*elapsed)(void *from, void *to, int64_t *ns);
    void (*destroy_marker)(void *marker);
};

extern const struct backend cuda_backend, opencl_backend;

#endif
