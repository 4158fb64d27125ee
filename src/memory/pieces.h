/* Which parts of arrays a device has room for. A device gets exactly the boxes that its tasks name,
 * and when it is full the least recently used go back to the host. The lock on memory is held. */
#ifndef DAGR_MEMORY_PIECES_H
#define DAGR_MEMORY_PIECES_H

#include "memory/holders.h"

/* Sets the piece of each access that has data, making room if need be. */
dagr_status pieces_assign(struct plan *plan, struct device *device, struct accesses *accesses);

/* Frees the pieces that one which this plan made has left with no purpose. */
void pieces_absorb(const struct plan *plan, const struct piece *piece);

/* Writes back the pieces within the box on a device, or on all, and puts them first in line for
 * eviction. */
dagr_status pieces_demote(const struct plan *plan, struct array *array, const struct box *box,
                          struct device *device);

dagr_status pieces_evict_all(const struct plan *plan, struct array *array);

/* The piece for the device memory that the array wraps. */
dagr_status pieces_create_home(struct array *array, struct piece **home);

/* Every task on the array must have finished. */
void pieces_free_all(struct replicas *replicas);

#endif
