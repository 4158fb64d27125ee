/* Spans for profilers that have attached themselves: VTune through ITT, and Nsight through NVTX.
 * A build without DAGR_TAGGING never finds one. */
#ifndef DAGR_TRACE_PROFILERS_H
#define DAGR_TRACE_PROFILERS_H

#include "trace/label.h"
#include "trace/writer.h"

enum profiler_domain { DOMAIN_EXECUTE, DOMAIN_CREATE, PROFILER_DOMAINS };

/* Reads DAGR_ITT_TASK_LEVEL, and sets or clears OBSERVER_PROFILER. */
dagr_status profilers_attach(void);

static inline bool profilers_are_on(void)
{
    return UNLIKELY(LOAD_RELAXED(&observers) & OBSERVER_PROFILER);
}

/* Whether every thread's share of a range gets a span, or only the first's. */
bool profilers_want_shares(void);

/* Spans nest on their thread. `id` is a task's, or 0. */
void profilers_begin(enum profiler_domain domain, struct label *label, uint64_t id);
void profilers_end(enum profiler_domain domain);

/* ITT wants to be told when an id comes into use, and when it goes out. */
void profilers_create_id(uint64_t id);
void profilers_destroy_id(uint64_t id);

#endif
