/* A name, with what each observer has come to know it by. Nothing is looked up or formatted for it
 * more than once. */
#ifndef DAGR_TRACE_LABEL_H
#define DAGR_TRACE_LABEL_H

#include <stdatomic.h>
#include <stdint.h>

struct label {
    _Atomic uint64_t key; /* under the serial of the trace that it is in */
    const char *text;
    struct label *parent; /* a tag's outer tag, a stream's device, an ITT task's domain */
    uint64_t number;      /* a buffer's bytes, a stream's index, the CPU's threads */
    _Atomic(void *) itt_string, nvtx_string;
};

/* The one label with this text and parent, which lasts as long as the process; or NULL if out of
 * memory. Its number is its depth. */
struct label *label_intern(struct label *parent, const char *text);

static inline uint64_t label_depth(const struct label *interned)
{
    return interned ? interned->number : 0;
}

#endif
