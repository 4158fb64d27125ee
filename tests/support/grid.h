/* A buffer of words, and what it would hold had its tasks run one by one. */
#ifndef TESTS_GRID_H
#define TESTS_GRID_H

#include "support/boxes.h"
#include "support/check.h"

typedef struct grid {
    dagr_buffer *buffer;
    layout layout;
    uint32_t *words, *expected; /* both with the gaps; each word starts as its offset */
} grid;

/* A grid with no buffer yet. */
grid *plan_grid(dagr_shape shape, size_t gap);

/* A grid whose buffer, named "grid", wraps its words. */
grid *make_grid(dagr_shape shape, size_t gap);

/* Expects what kernels.scramble does to a box, or to all of the grid if that is NULL. */
void expect_scrambled(grid *self, const dagr_box *box, uint32_t factor, uint32_t salt);

/* Each submits a task on a box, or on all of the grid, and expects its result. */
void update_box(grid *self, dagr_queue *queue, const dagr_box *box);
void overwrite_box(grid *self, dagr_queue *queue, const dagr_box *box);

/* Likewise through a view, which is that box of the grid. */
void update_view(grid *self, dagr_queue *queue, dagr_buffer *view, const dagr_box *box);

void check_box(place at, const grid *self, const dagr_box *box);
void check_memory(place at, const grid *self);

/* Maps a box, or all of the grid, to see. */
#define assert_box(self, box) check_box(HERE, self, box)

/* Looks straight at the words, and at the gaps between them. */
#define assert_grid_memory(self) check_memory(HERE, self)

#define assert_written_back(self)                                                                  \
    do {                                                                                           \
        assert_ok(dagr_buffer_destroy((self)->buffer));                                            \
        assert_grid_memory(self);                                                                  \
    } while (0)

#endif
