/* OpenCL kernels from OpenCL C or SPIR-V. */
#ifndef DAGR_OPENCL_BUILD_H
#define DAGR_OPENCL_BUILD_H

#include "device/backend.h"

dagr_status opencl_build(const struct device_entry *entry, void *context,
                         const dagr_kernel_desc *desc, struct device_code *code);
void opencl_unload(void *program, void *kernel);

#endif
