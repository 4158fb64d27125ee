/* The tables of how busy each device was, and of the data that moved. */
#ifndef DAGR_TOOL_TRAFFIC_H
#define DAGR_TOOL_TRAFFIC_H

#include "read/recording.h"
#include "report/rows.h"

json_t *describe_devices(const struct process *process);

/* Only the buffers that moved between memories. */
json_t *describe_buffers(const struct process *process);

#endif
