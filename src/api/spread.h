/* A queue over several devices. */
#ifndef DAGR_API_SPREAD_H
#define DAGR_API_SPREAD_H

#include "api/queue.h"
#include "device/catalog.h"

dagr_status spread_create(const struct selection *selection, struct spread **spread);
void spread_destroy(struct spread *spread);

const struct selection *spread_devices(const struct spread *spread);

/* Where the next task will probably go: where the last did, or at first a GPU. */
const struct device_entry *spread_favourite(struct spread *spread);

/* Submits a kernel to the device where it should finish soonest, or failing that the next. */
dagr_status spread_submit(dagr_queue *queue, const dagr_task *desc, dagr_event **event);

#endif
