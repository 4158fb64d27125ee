/* Settings from the environment. An empty variable counts as unset. */
#ifndef DAGR_BASE_SETTINGS_H
#define DAGR_BASE_SETTINGS_H

#include <dagr/dagr.h>

/* NULL if unset. */
const char *setting_text(const char *name);

/* Leaves *value alone if unset. */
dagr_status setting_number(const char *name, size_t least, size_t most, size_t *value);

/* A positive number with an optional K, M or G. Leaves *value alone if unset. */
dagr_status setting_bytes(const char *name, uint64_t *value);

#endif
