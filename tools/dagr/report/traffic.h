/* The tables of how busy each device was, and of the data that moved. */
#ifndef DAGR_TOOL_TRAFFIC_H
#define DAGR_TOOL_TRAFFIC_H

#include "read/recording.h"
#include "report/rows.h"

/* Adds "devices", and "buffers" for those that moved between memories. */
void add_traffic(json_t *summary, const struct process *process);

#endif
