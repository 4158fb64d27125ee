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
    MOST_ACCESSES = 4,
    MOST_AFTER = 3,
};

typedef enum step_kind {
    /* Tasks, which have a queue and may have an event. */
    STEP_MIX,  /* reads accesses 0 and 1, and writes access 2 */
    STEP_IOTA, /* overwrites access 0 */
    STEP_FAIL,
    STEP_COPY, /* from access 0 to access 1 */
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
} step_kind;

typedef enum step_form { FORM_RANGE, FORM_SINGLE, FORM_HOST, FORM_EMPTY } step_form;

/* Who makes the step's call. They take turns, so the order of submission is the program's. */
typedef enum step_caller { BY_DRIVER, BY_NEW_THREAD, BY_HOST_TASK, BY_KERNEL } step_caller;

typedef struct buffer_access {
    size_t buffer;
    dagr_arg_kind mode;
} buffer_access;

struct step {
    step_kind kind;
    step_form form;
    step_caller caller;
    size_t queue;
    uint32_t salt;
    bool has_event, profiling;
    buffer_access accesses[MOST_ACCESSES];
    size_t access_count;
    size_t after[MOST_AFTER]; /* earlier steps */
    size_t after_count;
    size_t target;
};

typedef struct queue_plan {
    size_t device;
    bool in_order, profiling;
} queue_plan;

struct program {
    uint64_t seed;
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
    uint32_t contents[DATA_BUFFERS][WORDS];
};

static inline bool is_task(const struct step *step)
{
    return step->kind <= STEP_BARRIER_AFTER;
}

static inline bool is_wrapped(size_t buffer)
{
    return buffer % 2 == 0;
}

static inline uint32_t initial_word(size_t buffer, size_t index)
{
    return is_wrapped(buffer) ? (uint32_t)(1000 * buffer + index) : 0;
}

/* What a mapping for writing leaves in a word. */
static inline uint32_t written_by_mapping(const struct step *map, uint32_t old)
{
    return mixed(map->salt, map->accesses[0].mode == DAGR_ARG_UPDATE ? old : 0, 0, 0);
}

void generate_program(struct program *program, uint64_t seed, size_t device_count);

/* Runs on the fixture's runtime, alongside any other programs. */
void run_program(const struct program *program, const char *const *devices, struct record *record);

void check_against_oracle(const struct program *program, const struct record *record);

#endif
