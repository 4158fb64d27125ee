/* What the things in a trace are called, in every output. The strings are never freed. */
#ifndef DAGR_TOOL_WORDS_H
#define DAGR_TOOL_WORDS_H

#include "read/recording.h"

const char *kind_word(const struct task_type *type);
const char *cause_word(enum cause cause);
const char *outcome_word(const struct task *task);
const char *span_kind_word(const struct span *span);

/* Such as "gemm", "upload A" or "barrier". */
const char *type_title(const struct process *process, const struct task_type *type);
const char *span_title(const struct process *process, const struct span *span);

/* Of an ITT task. */
const char *domain_of(const struct process *process, const struct span *span);

/* The bytes that it moves, or 0. */
uint64_t bytes_of(const struct task_type *type);

/* Appends such as "read x" or "queue". */
void append_cause(GString *text, const struct process *process, const struct edge *edge);

#endif
