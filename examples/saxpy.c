/* y += a x, on any device: saxpy [cpu | cuda | opencl | gpu,cpu | ...] */
#include <dagr/dagr.h>

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 20 };

static int saxpy(const dagr_chunk *chunk)
{
    const float a = *(const float *)chunk->arg[0];
    const float *x = chunk->arg[1];
    float *y = chunk->arg[2];
    for (size_t i = chunk->begin[0]; i < chunk->end[0]; i++)
        y[i] += a * x[i];
    return 0;
}

/* Device code runs once for each point of the range, so it needs no bounds check. */
static const dagr_kernel_desc saxpy_desc = {
    .name = "saxpy",
    .cpu = saxpy,
    .cuda_source = "extern \"C\" __global__ void saxpy(float a, const float *x, float *y)\n"
                   "{\n"
                   "    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;\n"
                   "    y[i] += a * x[i];\n"
                   "}\n",
    .opencl_source = "kernel void saxpy(float a, global const float *x, global float *y)\n"
                     "{\n"
                     "    size_t i = get_global_id(0);\n"
                     "    y[i] += a * x[i];\n"
                     "}\n",
};

static void check(dagr_status status)
{
    if (status != DAGR_OK) {
        fprintf(stderr, "saxpy: %s\n", dagr_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    static float xs[COUNT], ys[COUNT];
    const float a = 2;
    for (size_t i = 0; i < COUNT; i++) {
        xs[i] = (float)i;
        ys[i] = 1;
    }

    dagr_runtime *runtime;
    dagr_queue *queue;
    dagr_device_info device;
    dagr_kernel *kernel;
    check(dagr_runtime_create(NULL, &runtime));
    check(dagr_queue_create(runtime, &(dagr_queue_desc){.device = argc > 1 ? argv[1] : NULL},
                            &queue));
    check(dagr_queue_device(queue, &device));
    check(dagr_kernel_create(runtime, &saxpy_desc, &kernel));

    const dagr_shape shape = DAGR_SHAPE(COUNT);
    dagr_buffer_desc x_desc = {
        .name = "x", .constant = xs, .element_size = sizeof *xs, .shape = shape};
    dagr_buffer_desc y_desc = {.name = "y", .host = ys, .element_size = sizeof *ys, .shape = shape};
    dagr_buffer *x, *y;
    check(dagr_buffer_create(runtime, &x_desc, &x));
    check(dagr_buffer_create(runtime, &y_desc, &y));

    /* The access modes are all that Dagr needs to order the task and to move its data. */
    dagr_task task = {
        .kernel = kernel,
        .range = shape,
        DAGR_ARGS(DAGR_VALUE(a), dagr_read(x), dagr_update(y)),
    };
    check(dagr_submit(queue, &task, NULL));

    /* Finishes the work, brings y back into ys, and frees everything. */
    check(dagr_runtime_destroy(runtime));

    size_t wrong = 0;
    for (size_t i = 0; i < COUNT; i++)
        wrong += ys[i] != a * xs[i] + 1; /* exact: these are small whole numbers */
    printf("device: %s (%s)\nelements: %d\nwrong: %zu\n", device.id, device.name, COUNT, wrong);
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
