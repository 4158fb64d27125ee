/* A device's compute streams, each seen as a timeline. Only the device's thread uses them.
 *
 * The tasks sent to a stream take positions 1, 2, 3 and so on. A task's fence says how far each
 * stream must have got before it starts: it goes behind a predecessor where it can, and waits for a
 * marker on another stream only where that is not already implied. Markers are also how the host
 * learns that tasks have *landed*: ended on the device. */
#ifndef DAGR_DEVICE_STREAMS_H
#define DAGR_DEVICE_STREAMS_H

#include "device/launch.h"
#include "device/native.h"

struct marker {
    void *handle;
    bool timed;
    uint64_t implies[STREAM_COUNT]; /* how far each stream has got once this marker is passed */
    struct marker *next_spare;
};

/* A task between being sent and landing. */
struct flight {
    struct task *task;
    uint64_t sent_at;
    struct marker *start; /* if it is timed or sampled */
    struct marker *end;   /* NULL if a later flight's marker covers it */
    bool may_compile;     /* see process_begin_compiling */
};

struct stream {
    void *handle;
    uint64_t sent, marked, landed;  /* positions */
    uint64_t implies[STREAM_COUNT]; /* how far each other stream has got before the next starts */
    uint64_t last_sent_at;
    struct native_store store;
    struct flight *flights; /* by position, in a ring */
    struct label label;
};

struct streams {
    struct context *context;
    size_t in_flight, compiling;
    struct marker *spare_markers[2]; /* untimed, timed */
    struct marker *anchor;           /* see timebase.h */
    uint64_t anchor_time;
    uint64_t last_sent_at;
    struct stream streams[STREAM_COUNT];
    struct flight flights[STREAM_COUNT][MAX_IN_FLIGHT];
};

/* The streams must be zeroed. Destroy them even if this fails. */
dagr_status streams_create(struct streams *streams, struct context *context);
void streams_destroy(struct streams *streams, bool has_driver);

static inline bool streams_have_room(const struct streams *streams)
{
    return streams->in_flight < MAX_IN_FLIGHT && streams->compiling < MAX_COMPILING;
}

/* The next three are called inside the context, and an error from one means that it is lost. */

/* Sends an admitted task, and sets its fence to its own position. The task is in flight afterwards
 * even if this fails. If it is only the task that is at fault, it alone fails. */
dagr_status streams_send(struct streams *streams, struct task *task);

/* Puts a marker behind everything sent. */
dagr_status streams_mark_all(struct streams *streams);

/* Adds the tasks that have landed to the list. */
dagr_status streams_poll(struct streams *streams, struct task_list *landed);

/* After a loss: moves every task in flight to the list. */
void streams_abandon(struct streams *streams, struct task_list *unconfirmed);

#endif
