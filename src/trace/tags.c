#include "trace/tags.h"

#include "base/error.h"
#include "trace/profilers.h"
#include "trace/records.h"

THREAD_LOCAL struct scope this_scope;

dagr_status tag_begin(const char *name)
{
    struct scope *scope = &this_scope;
    if (scope->depth == DAGR_MAX_TAG_DEPTH)
        return FAIL(DAGR_ERROR_LIMIT, "tag '%s' would be inside %d others, which is the limit",
                    name, DAGR_MAX_TAG_DEPTH);
    /* Inherited tags are known only to observers, who must not change what a call returns. */
    unsigned watching = label_depth(scope->tag) < DAGR_MAX_TAG_DEPTH ? LOAD_RELAXED(&observers) : 0;
    struct label *tag = watching ? label_intern(scope->tag, name) : scope->tag;
    if (watching && !tag)
        return OUT_OF_MEMORY();
    scope->tag = tag;
    scope->depth++;
    scope->traced = scope->traced << 1 | (watching & OBSERVER_TRACE ? 1 : 0);
    scope->profiled = scope->profiled << 1 | (watching & OBSERVER_PROFILER ? 1 : 0);
    if (scope->traced & 1)
        record_begin(SPAN_TAG, tag, 0);
    if (scope->profiled & 1)
        profilers_begin(DOMAIN_EXECUTE, tag, 0);
    return DAGR_OK;
}

dagr_status tag_end(void)
{
    struct scope *scope = &this_scope;
    if (!scope->depth)
        return FAIL(DAGR_ERROR_INVALID, "dagr_tag_end: this thread has no tag to end");
    if (scope->profiled & 1)
        profilers_end(DOMAIN_EXECUTE);
    span_end(scope->traced & 1, false);
    if ((scope->traced | scope->profiled) & 1)
        scope->tag = scope->tag->parent;
    scope->depth--;
    scope->traced >>= 1;
    scope->profiled >>= 1;
    return DAGR_OK;
}

OUT_OF_LINE void tags_end_down_to(unsigned depth)
{
    while (this_scope.depth > depth)
        tag_end();
}

unsigned tag_reopen(struct label *tag)
{
    struct label *missing[DAGR_MAX_TAG_DEPTH];
    unsigned count = 0;
    for (; tag && tag != this_scope.tag; tag = tag->parent)
        missing[count++] = tag;
    for (unsigned i = count; i--;)
        profilers_begin(DOMAIN_EXECUTE, missing[i], 0);
    return count;
}
