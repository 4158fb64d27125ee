/* CUDA kernels from CUDA C, PTX or a cubin. */
#ifndef DAGR_CUDA_BUILD_H
#define DAGR_CUDA_BUILD_H

#include "device/backend.h"

dagr_status cuda_build(const struct device_entry *entry, void *context,
                       const dagr_kernel_desc *desc, struct device_code *code);
void cuda_unload(void *module, void *function);

#endif
