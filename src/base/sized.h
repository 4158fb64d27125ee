/* Structures passed by programs compiled against an older or newer header. */
#ifndef DAGR_BASE_SIZED_H
#define DAGR_BASE_SIZED_H

#include <dagr/dagr.h>

/* Copies the user's descriptor, which may be NULL. Fields that it lacks are zero. Fields that this
 * library lacks must be zero. */
dagr_status sized_read(void *ours, size_t our_size, const void *theirs, size_t their_size);

/* Fills the user's structure. Fields that this library lacks become zero. */
void sized_write(void *theirs, size_t their_size, const void *ours, size_t our_size);

#endif
