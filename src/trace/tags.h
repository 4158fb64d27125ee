/* Users' tags. A tag is an interned label whose parent is the tag around it, so a task need only
 * point to it. */
#ifndef DAGR_TRACE_TAGS_H
#define DAGR_TRACE_TAGS_H

#include "base/compiler.h"
#include "trace/label.h"

#include <dagr/dagr.h>

/* What a thread is in the middle of. Each task that is observed begins a scope of its own. */
struct scope {
    struct label *tag;         /* the innermost, or NULL */
    uint64_t task;             /* its id, or 0 */
    unsigned depth;            /* of the tags begun in this scope */
    uint64_t traced, profiled; /* a bit for each of those, the innermost lowest */
};

extern THREAD_LOCAL struct scope this_scope;

dagr_status tag_begin(const char *name);
dagr_status tag_end(void);

/* For those that a task leaves open. */
void tags_end_down_to(unsigned depth);

/* Shows profilers the tag and those around it, as far as this thread is not inside them already.
 * Returns how many spans that began. */
unsigned tag_reopen(struct label *tag);

#endif
