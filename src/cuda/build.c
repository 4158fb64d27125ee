#include "cuda/build.h"

#include "base/error.h"
#include "base/library.h"
#include "cuda/driver.h"

#include <pthread.h>
#include <stdio.h>

/* ---- Loading machine code or PTX ---- */

static dagr_status load_image(const void *image, const char *symbol, struct device_code *code)
{
    char log[8192] = "";
    int options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    uintptr_t values[] = {(uintptr_t)log, sizeof log};
    if (CUDA(cuModuleLoadDataEx, &code->module, image, COUNT_OF(options), options, values))
        return FAIL(DAGR_ERROR_BUILD, "%s%s%s", dagr_last_error(), *log ? "\n" : "", log);
    if (CUDA(cuModuleGetFunction, &code->function, code->module, symbol))
        return FAIL(DAGR_ERROR_BUILD, "the code has no kernel named '%s': %s", symbol,
                    dagr_last_error());

    int threads;
    TRY(CUDA(cuFuncGetAttribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
             code->function));
    code->max_group_items = (size_t)threads;

    /* The only way to count the parameters is to ask for one too many. */
    size_t offset, size;
    while (!cuda.cuFuncGetParamInfo(code->function, code->parameter_count, &offset, &size)) {
        if (code->parameter_count == DAGR_MAX_ARGS)
            return FAIL(DAGR_ERROR_LIMIT, "it has more than %d parameters", DAGR_MAX_ARGS);
        code->parameters[code->parameter_count++].size = size;
    }
    return DAGR_OK;
}

void cuda_unload(void *module, void *function)
{
    (void)function;
    if (module)
        cuda.cuModuleUnload(module);
}

/* ---- Compiling CUDA C ---- */

#define NVRTC_FUNCTIONS(X)                                                                         \
    X(nvrtcCreateProgram, "", void **, const char *, const char *, int, void *, void *)            \
    X(nvrtcDestroyProgram, "", void **)                                                            \
    X(nvrtcAddNameExpression, "", void *, const char *)                                            \
    X(nvrtcGetLoweredName, "", void *, const char *, const char **)                                \
    X(nvrtcCompileProgram, "", void *, int, char **)                                               \
    X(nvrtcGetProgramLogSize, "", void *, size_t *)                                                \
    X(nvrtcGetProgramLog, "", void *, char *)                                                      \
    X(nvrtcGetCUBINSize, "", void *, size_t *)                                                     \
    X(nvrtcGetCUBIN, "", void *, char *)

static struct {
    NVRTC_FUNCTIONS(CUDA_MEMBER)
} nvrtc;

static char why_no_nvrtc[256];

static void load_nvrtc(void)
{
#define NVRTC_SYMBOL(name, suffix, ...) {#name, &nvrtc.name, false},
    static const struct library_symbol symbols[] = {NVRTC_FUNCTIONS(NVRTC_SYMBOL)};
    static const char *const files[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so",
                                        "/usr/local/cuda/lib64/libnvrtc.so", NULL};
    if (library_load(files, symbols, COUNT_OF(symbols)))
        snprintf(why_no_nvrtc, sizeof why_no_nvrtc, "%s", dagr_last_error());
}

/* One of the program's outputs, on the heap, or NULL. */
static char *fetch_output(void *program, int (*get_size)(void *, size_t *),
                          int (*get)(void *, char *))
{
    size_t size = 0;
    char *output = get_size(program, &size) || !size ? NULL : malloc(size);
    if (output && get(program, output)) {
        free(output);
        return NULL;
    }
    return output;
}

static dagr_status run_compiler(void *program, const struct device_entry *entry,
                                const char *user_options)
{
    char *line;
    int length = asprintf(&line, "--gpu-architecture=sm_%zu%zu %s",
                          cuda_attribute(entry, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                          cuda_attribute(entry, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                          user_options ? user_options : "");
    if (length < 0)
        return OUT_OF_MEMORY();
    char **options = calloc((size_t)length, sizeof *options), *rest;
    int count = 0;
    while (options && (options[count] = strtok_r(count ? NULL : line, " \t\r\n", &rest)))
        count++;

    dagr_status status = options ? DAGR_OK : OUT_OF_MEMORY();
    if (!status && nvrtc.nvrtcCompileProgram(program, count, options)) {
        char *log = fetch_output(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog);
        status = FAIL(DAGR_ERROR_BUILD, "%s", log ? log : "NVRTC gave no log");
        free(log);
    }
    free(options);
    free(line);
    return status;
}

static dagr_status compile_and_load(void *program, const struct device_entry *entry,
                                    const dagr_kernel_desc *desc, struct device_code *code)
{
    /* NVRTC mangles the name, so the kernel need not be extern "C" and can be a template's. */
    nvrtc.nvrtcAddNameExpression(program, desc->entry);
    TRY(run_compiler(program, entry, desc->cuda_options));
    const char *symbol = desc->entry;
    nvrtc.nvrtcGetLoweredName(program, desc->entry, &symbol);

    char *cubin = fetch_output(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN);
    dagr_status status = cubin ? load_image(cubin, symbol, code)
                               : FAIL(DAGR_ERROR_BUILD, "NVRTC produced no machine code");
    free(cubin);
    return status;
}

dagr_status cuda_build(const struct device_entry *entry, void *context,
                       const dagr_kernel_desc *desc, struct device_code *code)
{
    (void)context;
    if (!desc->cuda_source)
        return load_image(desc->cuda_ptx ? desc->cuda_ptx : desc->cuda_cubin, desc->entry, code);

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_nvrtc);
    if (*why_no_nvrtc)
        return FAIL(DAGR_ERROR_UNSUPPORTED, "CUDA C needs NVRTC: %s", why_no_nvrtc);
    void *program;
    if (nvrtc.nvrtcCreateProgram(&program, desc->cuda_source, desc->name, 0, NULL, NULL))
        return OUT_OF_MEMORY();
    dagr_status status = compile_and_load(program, entry, desc, code);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}
