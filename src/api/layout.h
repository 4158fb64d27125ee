/* Where a new buffer's elements are, and whether another buffer has them. */
#ifndef DAGR_API_LAYOUT_H
#define DAGR_API_LAYOUT_H

#include "api/runtime.h"

/* Sets the array's shape and memory. The message of an error lacks the buffer's name. */
dagr_status layout_set(struct array *array, const dagr_buffer_desc *desc);

/* Refuses wrapped memory that another buffer has. The lock on objects is held. */
dagr_status layout_claim(struct array *array);
void layout_give_up(struct array *array);

#endif
