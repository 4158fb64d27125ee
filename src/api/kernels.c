#include "api/kernels.h"

#include "api/spread.h"
#include "base/sized.h"
#include "trace/profilers.h"

/* ---- Creating ---- */

static dagr_status check_kernel_desc(const dagr_kernel_desc *desc)
{
    int cuda_kinds =
        !!desc->cuda_source + !!desc->cuda_ptx + !!desc->cuda_cubin + !!desc->cuda_native;
    int opencl_kinds = !!desc->opencl_source + !!desc->opencl_spirv + !!desc->opencl_native;
    bool computes = desc->cpu || cuda_kinds || opencl_kinds;
    const char *fault = NULL;
    if (!computes && !desc->host)
        fault = "has no code";
    else if (computes && desc->host)
        fault = "has .host, so it can have no other code";
    else if (cuda_kinds > 1)
        fault = "has more than one kind of CUDA code";
    else if (opencl_kinds > 1)
        fault = "has more than one kind of OpenCL code";
    else if (!desc->cuda_cubin != !desc->cuda_cubin_size)
        fault = "needs .cuda_cubin and .cuda_cubin_size together";
    else if (!desc->opencl_spirv != !desc->opencl_spirv_size)
        fault = "needs .opencl_spirv and .opencl_spirv_size together";
    else if (desc->cuda_cubin_size > SIZE_MAX / 4 || desc->opencl_spirv_size > SIZE_MAX / 4)
        fault = "has code of an impossible size";
    return fault ? FAIL(DAGR_ERROR_INVALID, "kernel '%s' %s", desc->name, fault) : DAGR_OK;
}

/* Copies go one after another into `memory`. While that is NULL they are only measured. */
struct copier {
    char *memory;
    size_t size;
};

static const void *copy_bytes(struct copier *copier, const void *bytes, size_t size)
{
    if (bytes && copier->memory)
        bytes = memcpy(copier->memory + copier->size, bytes, size);
    copier->size += align_up(size, alignof(max_align_t));
    return bytes;
}

static void copy_pointees(struct copier *copier, dagr_kernel_desc *desc)
{
    const char **texts[] = {&desc->name,          &desc->entry,         &desc->cuda_source,
                            &desc->cuda_ptx,      &desc->opencl_source, &desc->cuda_options,
                            &desc->opencl_options};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i])
            *texts[i] = copy_bytes(copier, *texts[i], strlen(*texts[i]) + 1);
    desc->cuda_cubin = copy_bytes(copier, desc->cuda_cubin, desc->cuda_cubin_size);
    desc->opencl_spirv = copy_bytes(copier, desc->opencl_spirv, desc->opencl_spirv_size);
}

static void run_destructor(dagr_kernel *kernel)
{
    void (*destroy)(void *user_data) = kernel->desc.destroy_user_data;
    kernel->desc.destroy_user_data = NULL;
    if (destroy)
        destroy(kernel->desc.user_data);
}

static void dispose_kernel(struct kernel *core)
{
    dagr_kernel *kernel = CONTAINER_OF(core, dagr_kernel, core);
    run_destructor(kernel);
    while (kernel->programs) {
        struct program *program = kernel->programs;
        kernel->programs = program->next;
        program_destroy(program);
    }
    pthread_mutex_destroy(&kernel->build_lock);
    free(kernel);
}

dagr_status kernel_create(dagr_runtime *runtime, const dagr_kernel_desc *desc, dagr_kernel **kernel)
{
    dagr_kernel_desc ours = *desc;
    struct copier measured = {0};
    copy_pointees(&measured, &ours);
    dagr_kernel *created = alloc_lines(sizeof *created + measured.size);
    if (!created)
        return OUT_OF_MEMORY();
    copy_pointees(&(struct copier){.memory = created->copies}, &ours);

    created->core = (struct kernel){.name = ours.name,
                                    .on_host = ours.host ? ours.host : ours.cpu,
                                    .user_data = ours.user_data,
                                    .min_chunk = ours.min_chunk,
                                    .dispose = dispose_kernel,
                                    .label.text = ours.name,
                                    .references = 1};
    created->runtime = runtime;
    created->generation = runtime->generation;
    static _Atomic uint64_t last_serial;
    created->serial = ++last_serial;
    created->task_flags = ours.destroy_user_data ? TASK_DROPS_KERNEL : 0;
    created->desc = ours;
    pthread_mutex_init(&created->build_lock, NULL);
    *kernel = created;
    return DAGR_OK;
}

dagr_status dagr_kernel_create_sized(dagr_runtime *runtime, const dagr_kernel_desc *desc,
                                     size_t desc_size, dagr_kernel **kernel)
{
    REQUIRE(runtime);
    REQUIRE(desc);
    REQUIRE(kernel);
    TRY(process_check_owner(runtime->generation));
    dagr_kernel_desc ours;
    TRY(sized_read(&ours, sizeof ours, desc, desc_size));
    ours.name = ours.name ? ours.name : ours.entry ? ours.entry : "unnamed";
    ours.entry = ours.entry ? ours.entry : ours.name;
    TRY(check_kernel_desc(&ours));
    if (ours.host)
        TRY(lane_prepare(&runtime->host.lane));
    TRY(kernel_create(runtime, &ours, kernel));

    spinlock_lock(&runtime->objects_lock);
    list_append(&runtime->kernels, &(*kernel)->link);
    spinlock_unlock(&runtime->objects_lock);
    return DAGR_OK;
}

/* ---- Building ---- */

static struct program *find_program(const dagr_kernel *kernel, const struct device *device)
{
    struct program *program = kernel->programs;
    while (program && program->context != &device->context)
        program = program->next;
    return program;
}

static dagr_status build_in_view(dagr_kernel *kernel, struct device *device,
                                 struct program **program)
{
    bool profiled = profilers_are_on(), traced = span_begin(SPAN_BUILD, &kernel->core.label, 0);
    if (profiled)
        profilers_begin(DOMAIN_CREATE, &kernel->core.label, 0);
    dagr_status status = program_build(&device->context, &kernel->desc, program);
    if (profiled)
        profilers_end(DOMAIN_CREATE);
    span_end(traced, false);
    return status;
}

static dagr_status build_once(dagr_kernel *kernel, struct device *device, struct program **program)
{
    pthread_mutex_lock(&kernel->build_lock);
    dagr_status status = DAGR_OK;
    *program = find_program(kernel, device);
    if (!*program) {
        status = build_in_view(kernel, device, program);
        if (!status) {
            (*program)->next = kernel->programs;
            kernel->programs = *program;
        }
    }
    pthread_mutex_unlock(&kernel->build_lock);
    return status;
}

bool kernel_has_code(const dagr_kernel *kernel, const struct device_entry *entry)
{
    const dagr_kernel_desc *desc = &kernel->desc;
    if (entry->info.backend == DAGR_BACKEND_CUDA)
        return desc->cuda_source || desc->cuda_ptx || desc->cuda_cubin || desc->cuda_native;
    if (entry->info.backend == DAGR_BACKEND_OPENCL)
        return desc->opencl_source || desc->opencl_spirv || desc->opencl_native;
    return desc->cpu;
}

OUT_OF_LINE dagr_status kernel_check_code(const dagr_kernel *kernel,
                                          const struct device_entry *entry)
{
    static const char *const fields[] = {
        [DAGR_BACKEND_CPU] = ".cpu or .host",
        [DAGR_BACKEND_CUDA] = ".cuda_source, .cuda_ptx, .cuda_cubin or .cuda_native",
        [DAGR_BACKEND_OPENCL] = ".opencl_source, .opencl_spirv or .opencl_native",
    };
    if (kernel_has_code(kernel, entry))
        return DAGR_OK;
    return FAIL(DAGR_ERROR_UNSUPPORTED, "kernel '%s' has no code for %s: it needs %s",
                kernel->core.name, entry->info.id, fields[entry->info.backend]);
}

dagr_status kernel_prepare_launch(dagr_kernel *kernel, struct device *device, struct launch *launch)
{
    struct failure *loss = context_loss(&device->context);
    if (loss)
        return failure_report(loss);
    const struct device_entry *entry = device->context.entry;
    bool on_cuda = entry->info.backend == DAGR_BACKEND_CUDA;
    launch->native = on_cuda ? kernel->desc.cuda_native : kernel->desc.opencl_native;
    launch->program = find_program(kernel, device);
    if (launch->native || launch->program)
        return DAGR_OK;
    TRY(kernel_check_code(kernel, entry));
    return build_once(kernel, device, &launch->program);
}

static dagr_status build_for(dagr_kernel *kernel, const struct device_entry *entry)
{
    struct device *device;
    struct launch launch;
    TRY(kernel_check_code(kernel, entry));
    TRY(runtime_device(kernel->runtime, entry, &device));
    return device ? kernel_prepare_launch(kernel, device, &launch) : DAGR_OK;
}

dagr_status dagr_kernel_build(dagr_kernel *kernel, dagr_queue *queue)
{
    REQUIRE(kernel);
    REQUIRE(queue);
    TRY(process_check_owner(queue->generation));
    TRY(queue_check_owns(queue, kernel->runtime, "kernel", kernel->core.name));
    if (kernel->desc.host)
        return DAGR_OK;
    if (!queue->spread)
        return build_for(kernel, queue->entry);

    const struct selection *selection = spread_devices(queue->spread);
    bool built = false;
    for (size_t i = 0; i < selection->count; i++) {
        dagr_status status = build_for(kernel, selection->entries[i]);
        if (status != DAGR_ERROR_UNSUPPORTED)
            TRY(status);
        built |= !status;
    }
    return built ? DAGR_OK : DAGR_ERROR_UNSUPPORTED;
}

/* ---- Destroying ---- */

dagr_status dagr_kernel_destroy(dagr_kernel *kernel)
{
    if (!kernel)
        return DAGR_OK;
    TRY(process_check_owner(kernel->generation));
    spinlock_lock(&kernel->runtime->objects_lock);
    list_remove(&kernel->link);
    spinlock_unlock(&kernel->runtime->objects_lock);
    kernel_release(&kernel->core);
    return DAGR_OK;
}

static dagr_kernel *move_first_kernel(dagr_runtime *runtime, struct link *from, struct link *to)
{
    spinlock_lock(&runtime->objects_lock);
    struct link *link = list_pop(from);
    if (link)
        list_append(to, link);
    spinlock_unlock(&runtime->objects_lock);
    return link ? CONTAINER_OF(link, dagr_kernel, link) : NULL;
}

void kernels_run_destructors(dagr_runtime *runtime)
{
    struct link done;
    list_init(&done);
    for (dagr_kernel *kernel; (kernel = move_first_kernel(runtime, &runtime->kernels, &done));)
        run_destructor(kernel);
    while (move_first_kernel(runtime, &done, &runtime->kernels))
        continue;
}

void kernels_free_all(dagr_runtime *runtime)
{
    for (struct link *link; (link = list_pop(&runtime->kernels));)
        kernel_release(&CONTAINER_OF(link, dagr_kernel, link)->core);
}
