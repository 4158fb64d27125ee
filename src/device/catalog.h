/* The machine's devices, and device strings. */
#ifndef DAGR_DEVICE_CATALOG_H
#define DAGR_DEVICE_CATALOG_H

#include "device/backend.h"

enum { MAX_SELECTED = 64 };

/* Entries last as long as the process. */
struct selection {
    size_t count;
    const struct device_entry *entries[MAX_SELECTED];
};

/* `selector` is a device string, or NULL for the default. It selects at least one device. */
dagr_status catalog_find(const char *selector, struct selection *selection);

/* Refuses a DAGR_DEVICE that is no device string, without loading any driver. */
dagr_status catalog_check_setting(void);

/* Call once a device is open, when its driver has registered its exit handlers. */
void catalog_guard_exit(const struct device_entry *entry);

#endif
