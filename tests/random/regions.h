/* Chooses a program's buffers and views, and the parts of them that its steps use. */
#ifndef TESTS_RANDOM_REGIONS_H
#define TESTS_RANDOM_REGIONS_H

#include "random/program.h"

void choose_buffers_and_views(struct program *program, dice *random);

/* A NULL shape leaves that to chance as well. */
void choose_access(const struct program *program, dice *random, dagr_arg_kind mode,
                   const dagr_shape *shape, buffer_access *access);

/* Just enough for the program's largest task. */
uint64_t smallest_budget(const struct program *program);

#endif
