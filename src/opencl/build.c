#include "opencl/build.h"

#include "base/error.h"
#include "opencl/driver.h"

#include <stdio.h>

struct opencl_job {
    void *device, *context;
    const dagr_kernel_desc *desc;
};

static dagr_status fail_with_log(const struct opencl_job *job, void *program, int result)
{
    size_t size = 0;
    opencl.clGetProgramBuildInfo(program, job->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log)
        return OUT_OF_MEMORY();
    opencl.clGetProgramBuildInfo(program, job->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    error_format("OpenCL error %d\n%s", result, log);
    free(log);
    return DAGR_ERROR_BUILD;
}

/* `appendix` goes after the source. */
static dagr_status build_program(const struct opencl_job *job, const char *appendix, void **program)
{
    const dagr_kernel_desc *desc = job->desc;
    const char *sources[] = {desc->opencl_source, appendix};
    int result;
    *program = desc->opencl_source
                   ? opencl.clCreateProgramWithSource(job->context, 2, sources, NULL, &result)
                   : opencl.clCreateProgramWithIL(job->context, desc->opencl_spirv,
                                                  desc->opencl_spirv_size, &result);
    if (result)
        return FAIL(DAGR_ERROR_BUILD, "the driver refused the code: OpenCL error %d", result);

    const char *own = desc->opencl_options ? desc->opencl_options : "";
    char *options;
    if (asprintf(&options, "-cl-kernel-arg-info %s", own) < 0)
        return OUT_OF_MEMORY();
    result = opencl.clBuildProgram(*program, 1, &job->device, options, NULL, NULL);
    free(options);
    /* NVIDIA's compiler fails with that option if any kernel has no parameters. */
    if (result)
        result = opencl.clBuildProgram(*program, 1, &job->device, own, NULL, NULL);
    return result ? fail_with_log(job, *program, result) : DAGR_OK;
}

void opencl_unload(void *program, void *kernel)
{
    if (kernel)
        opencl.clReleaseKernel(kernel);
    if (program)
        opencl.clReleaseProgram(program);
}

/* ---- Parameters ----
 *
 * OpenCL has no query for a parameter's size. Drivers are meant to refuse a wrong one, but PoCL
 * takes any size for a struct or typedef, and three quarters of the size for a scalar. */

/* The largest size that the driver takes, or 0 if it does not check. */
static size_t size_accepted(void *kernel, unsigned index)
{
    enum { LARGEST_TRIED = 4096 };
    char zeros[LARGEST_TRIED + 1] = {0};
    for (size_t size = sizeof zeros; size; size--)
        if (!opencl.clSetKernelArg(kernel, index, size, zeros))
            return size <= LARGEST_TRIED ? size : 0;
    return 0;
}

static struct parameter describe_parameter(void *kernel, unsigned index)
{
    unsigned space = 0;
    opencl.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, INTO(space));
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return (struct parameter){PARAMETER_LOCAL, 0};
    /* That information may be missing, but only a buffer can be NULL. */
    if (opencl.clSetKernelArg(kernel, index, sizeof(void *), NULL))
        return (struct parameter){PARAMETER_VALUE, size_accepted(kernel, index)};
    return (struct parameter){PARAMETER_BUFFER, sizeof(void *)};
}

/* Source for one kernel for each value of unknown size, whose required group size is that size. */
static char *write_probes(const struct device_code *code)
{
    char *text = NULL, type[256];
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    for (unsigned i = 0; i < code->parameter_count; i++)
        if (code->parameters[i].kind == PARAMETER_VALUE && !code->parameters[i].size &&
            !opencl.clGetKernelArgInfo(code->function, i, CL_KERNEL_ARG_TYPE_NAME, INTO(type)))
            fprintf(stream,
                    "\n\n__kernel __attribute__((reqd_work_group_size(sizeof(%s), 1, 1)))"
                    " void dagr_probe_%u(int unused) {}",
                    type, i);
    fclose(stream);
    return text;
}

/* Asks the compiler for the sizes that the driver would not give. */
static void probe_sizes(const struct opencl_job *job, struct device_code *code)
{
    char *probes = write_probes(code);
    void *program = NULL;
    bool built = probes && *probes && !build_program(job, probes, &program);
    for (unsigned i = 0; built && i < code->parameter_count; i++) {
        char name[32];
        snprintf(name, sizeof name, "dagr_probe_%u", i);
        void *kernel = opencl.clCreateKernel(program, name, NULL);
        size_t group[3];
        if (kernel && !opencl.clGetKernelWorkGroupInfo(
                          kernel, job->device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, INTO(group)))
            code->parameters[i].size = group[0];
        opencl_unload(NULL, kernel);
    }
    opencl_unload(program, NULL);
    free(probes);
}

static dagr_status describe_kernel(const struct opencl_job *job, struct device_code *code)
{
    void *kernel = code->function;
    unsigned count;
    TRY(OPENCL(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS, INTO(count)));
    if (count > DAGR_MAX_ARGS)
        return FAIL(DAGR_ERROR_LIMIT, "it has more than %d parameters", DAGR_MAX_ARGS);
    TRY(OPENCL(clGetKernelWorkGroupInfo, kernel, job->device, CL_KERNEL_WORK_GROUP_SIZE,
               INTO(code->max_group_items)));
    TRY(OPENCL(clGetKernelWorkGroupInfo, kernel, job->device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
               INTO(code->required_group)));
    code->parameter_count = count;
    for (unsigned i = 0; i < count; i++)
        code->parameters[i] = describe_parameter(kernel, i);
    if (job->desc->opencl_source)
        probe_sizes(job, code);
    return DAGR_OK;
}

dagr_status opencl_build(const struct device_entry *entry, void *context,
                         const dagr_kernel_desc *desc, struct device_code *code)
{
    if (!desc->opencl_source && !entry->info.takes_spirv)
        return FAIL(DAGR_ERROR_UNSUPPORTED, "the device does not take SPIR-V");
    struct opencl_job job = {entry->native.pointer, context, desc};
    TRY(build_program(&job, "\n", &code->module));
    int result;
    code->function = opencl.clCreateKernel(code->module, desc->entry, &result);
    if (result)
        return FAIL(DAGR_ERROR_BUILD, "the code has no kernel named '%s': OpenCL error %d",
                    desc->entry, result);
    return describe_kernel(&job, code);
}
