/* Host tasks. */
#ifndef DAGR_CPU_HOST_H
#define DAGR_CPU_HOST_H

#include "cpu/lane.h"
#include "graph/holds.h"

struct host_lane {
    struct lane lane;
    struct holds *holds;
};

void host_lane_init(struct host_lane *host, struct graph *graph, struct holds *holds);

#endif
