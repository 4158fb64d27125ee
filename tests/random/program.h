/* A random program: generate.c writes one, run.c runs it on Dagr and notes what it sees, and
 * oracle.c checks those notes against running the steps one by one. */
#ifndef TESTS_RANDOM_PROGRAM_H
#define TESTS_RANDOM_PROGRAM_H

#include "support/support.h"

enum {
    STEPS = 160,
    QUEUES = 5,
    DATA_BUFFERS = 6, /* even ones wrap host memory; the first of those is constant */
    TOKENS = 2,
    BUFFERS = DATA_BUFFERS + TOKENS,
    CONSTANT_BUFFER = 0,
    VIEWS = 18,
    HANDLES = BUFFERS + VIEWS,
    MOST_DEVICES = 16,
    MOST_SPAN = 2 * WORDS, /* a buffer has at most WORDS elements, and then gaps */
    MOST_ACCESSES = 4,
    MOST_AFTER = 3,
};

typedef enum step_kind {
    /* Tasks, which have a queue and may have an event. */
    STEP_BLEND, /* writes access 0, and reads accesses 1 and 2 */
    STEP_IOTA,  /* overwrites access 0 */
    STEP_FAIL,
    STEP_COPY, /* to access 0 from access 1 */
    STEP_FILL,
    STEP_PREFETCH,
    STEP_UPDATE_HOST,
    STEP_GATE, /* blocks until a STEP_RELEASE */
    STEP_BARRIER,
    STEP_BARRIER_AFTER,
    /* What the host does in between. */
    STEP_MAP,     /* lasts until a STEP_RELEASE, which reads and writes through it */
    STEP_RELEASE, /* of the gate or mapping at .target */
    STEP_CANCEL,  /* the task at .target */
    STEP_WAIT_EVENT,
    STEP_WAIT_QUEUE,
    STEP_WONT_NEED,
} step_kind;

typedef enum step_form { FORM_RANGE, FORM_SINGLE, FORM_HOST, FORM_EMPTY } step_form;

/* Who makes the step's call. They take turns, so the order of submission is the program's. */
typedef enum step_caller { BY_DRIVER, BY_NEW_THREAD, BY_HOST_TASK, BY_KERNEL } step_caller;

/* A buffer, or a view. The buffers come first, and a view comes after its parent. */
typedef struct handle_plan {
    size_t buffer, parent;
    dagr_box in_buffer, in_parent;
} handle_plan;

typedef struct buffer_access {
    size_t buffer, handle;
    dagr_arg_kind mode;
    dagr_operator reduction; /* DAGR_SUM or DAGR_MAX */
    bool boxed;
    dagr_box in_buffer, in_handle;
    uint16_t elements[WORDS]; /* counted through the buffer; a token is given one */
    size_t element_count;
} buffer_access;

struct step {
    step_kind kind;
    step_form form;
    step_caller caller;
    size_t queue;
    uint32_t salt;
    bool has_event, profiling;
    unsigned priority;
    buffer_access accesses[MOST_ACCESSES];
    size_t access_count;
    size_t after[MOST_AFTER]; /* earlier steps */
    size_t after_count;
    size_t target;
};

/* The devices that programs may use. */
typedef struct machine {
    dagr_device_info devices[MOST_DEVICES];
    size_t device_count;
} machine;

typedef struct queue_plan {
    size_t device;
    size_t other_device; /* the same, unless the queue is over two */
    bool in_order, profiling;
} queue_plan;

struct program {
    uint64_t seed;
    const machine *machine;
    bool has_boxes;
    bool is_alone;                /* so it may set the budgets, and the statistics are its own */
    uint64_t budget;              /* for every device; 0 for the default */
    layout layouts[DATA_BUFFERS]; /* all have one shape */
    handle_plan handles[HANDLES];
    queue_plan queues[QUEUES];
    struct step steps[STEPS];
    size_t step_count;
};

/* What one step was seen to do. */
typedef struct observation {
    dagr_status status; /* of its event, or of its call */
    uint64_t id;        /* of its event or mapping; 0 if it has none */
    uint64_t dependencies[STEPS];
    size_t dependency_count;
    uint64_t called_ns, returned_ns; /* around its call */
    bool timed;
    uint64_t submit_ns, start_ns, end_ns;
    uint64_t confirmed_ns; /* when it was known to have ended */
    uint32_t mapped[WORDS];
} observation;

struct record {
    observation steps[STEPS];
    dagr_status queue_status[QUEUES]; /* of a last wait */
    dagr_status buffer_status[DATA_BUFFERS];
    uint32_t memory[DATA_BUFFERS][MOST_SPAN];        /* wrapped, or copied out at the end */
    dagr_status element_status[DATA_BUFFERS][WORDS]; /* of that copying */
    dagr_stats stats_before, stats_after;
};

static inline bool is_task(const struct step *step)
{
    return step->kind <= STEP_BARRIER_AFTER;
}

static inline bool is_wrapped(size_t buffer)
{
    return buffer % 2 == 0;
}

static inline uint32_t initial_word(size_t buffer, size_t offset)
{
    return is_wrapped(buffer) ? (uint32_t)(1000 * buffer + offset) : 0;
}

/* What a mapping for writing leaves in a word. */
static inline uint32_t written_by_mapping(const struct step *map, uint32_t old)
{
    return map->salt + (map->accesses[0].mode == DAGR_ARG_UPDATE ? 31 * old : 0);
}

static inline bool accumulates(const buffer_access *access)
{
    return access->mode == DAGR_ARG_COMMUTE || access->mode == DAGR_ARG_REDUCE;
}

static inline bool accesses_overlap(const buffer_access *a, const buffer_access *b)
{
    return a->buffer == b->buffer && boxes_overlap(&a->in_buffer, &b->in_buffer);
}

/* Fills in the rest of a program that has its seed, machine, .has_boxes and .is_alone. */
void generate_program(struct program *program);

void set_budgets(const machine *devices, uint64_t bytes);

/* Runs on the fixture's runtime, alongside any other programs. */
void run_program(const struct program *program, struct record *record);

void check_against_oracle(const struct program *program, const struct record *record);

#endif
