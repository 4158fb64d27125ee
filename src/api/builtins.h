/* The tasks that Dagr supplies: copies, fills and hints. */
#ifndef DAGR_API_BUILTINS_H
#define DAGR_API_BUILTINS_H

#include "api/runtime.h"

dagr_status builtins_create(dagr_runtime *runtime);
void builtins_destroy(dagr_runtime *runtime);

#endif
