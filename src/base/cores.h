/* How many cores this process may keep busy. */
#ifndef DAGR_BASE_CORES_H
#define DAGR_BASE_CORES_H

#include <stddef.h>

/* The affinity mask, capped by the cgroup quota. */
size_t cores_available(void);

/* The tightest CPU quota, rounded up, on the cgroups listed in `membership` (/proc/self/cgroup) and
 * their ancestors under `mount` (/sys/fs/cgroup). SIZE_MAX if there is none. */
size_t cores_in_quota(const char *membership, const char *mount);

#endif
