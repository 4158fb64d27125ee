/* Why a task failed, shared by its event, its queue and the buffers that it left invalid. */
#ifndef DAGR_GRAPH_FAILURE_H
#define DAGR_GRAPH_FAILURE_H

#include "base/sync.h"

#include <dagr/dagr.h>

/* Reference counted. Only `reported` changes. */
struct failure {
    atomic_size_t references;
    dagr_status status;
    struct failure *origin; /* the failure that set off this one, or itself */
    atomic_bool reported;   /* of an origin: some call has returned it or one that it set off */
    bool caused_by_exit;
    char *message;
};

/* `cause` may be NULL. Never returns NULL. */
struct failure *failure_create(dagr_status status, struct failure *cause, const char *format, ...)
    DAGR_PRINTF(3, 4);
struct failure *failure_retain(struct failure *failure);
void failure_release(struct failure *failure);

/* Makes the failure this call's result. */
dagr_status failure_report(struct failure *failure);

/* The failures on one queue since it was last waited for. Zero is empty. */
struct failure_log {
    struct spinlock lock;
    atomic_size_t count;
    struct failure *first;
    struct failure **origins; /* that were unreported when last looked at */
    size_t origin_count, origin_capacity;
    struct failure *overflow; /* stands for those that there was no room for */
};

void failure_log_add(struct failure_log *log, struct failure *failure);

/* Reports and clears the log. DAGR_OK if it was empty. */
dagr_status failure_log_report(struct failure_log *log);

/* A reference to the earliest failure that no call has returned, or NULL. */
struct failure *failure_log_unreported(struct failure_log *log);

/* Hands on what is unreported, and clears the log. */
void failure_log_bequeath(struct failure_log *log, struct failure_log *heir);

void failure_log_clear(struct failure_log *log);

#endif
