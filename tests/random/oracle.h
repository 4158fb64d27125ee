/* The oracle's model of a program, element by element. */
#ifndef TESTS_RANDOM_ORACLE_H
#define TESTS_RANDOM_ORACLE_H

#include "random/program.h"

#include <inttypes.h>

enum { NO_STEP = STEPS };

/* Where several failures meet, any of them may be the one reported. Empty means success. */
typedef unsigned status_set;

typedef enum relation {
    UNRELATED,
    MAY_FOLLOW,       /* they commute, so Dagr may choose the order of submission */
    FOLLOWS,          /* and may be listed as a direct dependency */
    FOLLOWS_DIRECTLY, /* and must be listed */
} relation;

/* Consecutive uses of an element that are of one kind need no order, unless they are writes. */
typedef enum use { USE_NONE, USE_READ, USE_COMMUTE, USE_SUM, USE_MAX, USE_WRITE } use;

typedef struct use_run {
    use kind;
    uint8_t steps[STEPS], count;
} use_run;

typedef struct element_model {
    uint32_t word;
    status_set invalid; /* the original failures */

    use_run latest, previous;

    unsigned missing_from; /* a set of memories */
    bool may_be_on_host;   /* though missing, since a hint may have written it back */
    bool moves_are_optional;
} element_model;

typedef struct queue_model {
    size_t last, barrier;
    status_set unreported;
} queue_model;

typedef struct step_model {
    dagr_status status;
    status_set origins; /* the original failures behind that status */
    relation to[STEPS];
    uint64_t not_before_ns; /* the latest end among the timed tasks that it follows, however far */
} step_model;

typedef struct byte_bounds {
    uint64_t least, most;
} byte_bounds;

typedef struct oracle {
    const struct program *program;
    const struct record *record;
    size_t current;
    element_model elements[BUFFERS][WORDS];
    queue_model queues[QUEUES];
    step_model steps[STEPS];
    byte_bounds to_devices, to_host;
} oracle;

static inline element_model *element_of(oracle *self, const buffer_access *access, size_t n)
{
    return &self->elements[access->buffer][access->elements[n]];
}

#define require(self, condition, format, ...)                                                      \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_at(HERE, "seed %" PRIu64 ", step %zu: " format, (self)->program->seed,            \
                    (self)->current, __VA_ARGS__);                                                 \
    } while (0)

/* order.c */
void model_order(oracle *self, const struct step *step);
void check_order(const oracle *self, const struct step *step, const observation *seen);

/* traffic.c. A step's traffic is modelled before its writes are. */
void model_initial_traffic(oracle *self);
void model_traffic(oracle *self, const struct step *step, const observation *seen);
void model_final_traffic(oracle *self);
void check_traffic(const oracle *self);

#endif
