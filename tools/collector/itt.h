/* What a collector sees of Intel's ittnotify library. Its packages leave these declarations out. */
#ifndef DAGR_COLLECTOR_ITT_H
#define DAGR_COLLECTOR_ITT_H

#include <pthread.h>
#include <stdint.h>

/* In these two, `attachment` is reserved for the collector. */
struct itt_domain {
    volatile int enabled;
    const char *name;
    void *wide_name;
    int reserved;
    _Atomic(void *) attachment;
    struct itt_domain *next;
};

struct itt_string {
    const char *text;
    void *wide_text;
    int reserved;
    _Atomic(void *) attachment;
    struct itt_string *next;
};

struct itt_id {
    uint64_t parts[3];
};

typedef void itt_function(void);

struct itt_entry {
    const char *name; /* NULL ends the table */
    itt_function **function;
    itt_function *loader, *absent;
    int group;
};

/* The start of the state of one copy of the library. */
struct itt_library {
    unsigned char magic[8];
    unsigned long version[3];
    long flags[3];
    pthread_mutex_t lock;
    void *collector, *error_handler, *paths;
    struct itt_entry *entries;
    struct itt_library *next;
    void *threads;
    struct itt_domain *domains; /* made before the collector was loaded */
};

struct itt_offer {
    const char *name;
    itt_function *function;
};

/* Gives the library the functions that are offered, and none of the rest. */
void itt_fill_table(struct itt_library *library, const struct itt_offer *offers, size_t count);

/* Each copy of the library calls this once. */
void __itt_api_init(struct itt_library *library, int groups);

#endif
