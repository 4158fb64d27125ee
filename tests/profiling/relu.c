#include "relu.h"

#include <dnnl.h>
#include <stdlib.h>

static void must(dnnl_status_t status)
{
    if (status != dnnl_success)
        abort();
}

static const dnnl_dims_t shape = {1 << 20};

/* oneDNN 3 dropped the descriptors of operations, and made those of memory opaque. */
static void describe(dnnl_engine_t engine, dnnl_memory_t *memory, dnnl_primitive_desc_t *relu)
{
#if DNNL_VERSION_MAJOR >= 3
    dnnl_memory_desc_t layout;
    must(dnnl_memory_desc_create_with_tag(&layout, 1, shape, dnnl_f32, dnnl_a));
    must(dnnl_memory_create(memory, layout, engine, DNNL_MEMORY_ALLOCATE));
    must(dnnl_eltwise_forward_primitive_desc_create(relu, engine, dnnl_forward_inference,
                                                    dnnl_eltwise_relu, layout, layout, 0, 0, NULL));
    dnnl_memory_desc_destroy(layout);
#else
    dnnl_memory_desc_t layout;
    dnnl_eltwise_desc_t operation;
    must(dnnl_memory_desc_init_by_tag(&layout, 1, shape, dnnl_f32, dnnl_a));
    must(dnnl_memory_create(memory, &layout, engine, DNNL_MEMORY_ALLOCATE));
    must(dnnl_eltwise_forward_desc_init(&operation, dnnl_forward_inference, dnnl_eltwise_relu,
                                        &layout, 0, 0));
    must(dnnl_primitive_desc_create(relu, &operation, NULL, engine, NULL));
#endif
}

void run_relu(int times)
{
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_memory_t memory;
    dnnl_primitive_desc_t described;
    dnnl_primitive_t relu;
    must(dnnl_engine_create(&engine, dnnl_cpu, 0));
    must(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
    describe(engine, &memory, &described);
    must(dnnl_primitive_create(&relu, described));
    const dnnl_exec_arg_t args[] = {{DNNL_ARG_SRC, memory}, {DNNL_ARG_DST, memory}};
    for (int i = 0; i < times; i++)
        must(dnnl_primitive_execute(relu, stream, 2, args));
    must(dnnl_stream_wait(stream));
    dnnl_primitive_destroy(relu);
    dnnl_primitive_desc_destroy(described);
    dnnl_memory_destroy(memory);
    dnnl_stream_destroy(stream);
    dnnl_engine_destroy(engine);
}
