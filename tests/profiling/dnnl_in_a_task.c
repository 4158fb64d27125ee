#include "relu.h"
#include "stage.h"

static int infer(const dagr_chunk *chunk)
{
    (void)chunk;
    run_relu(5);
    return 0;
}

int main(void)
{
    check(dagr_runtime_create(NULL, &runtime));
    SUBMIT(make_queue((dagr_queue_desc){.device = "cpu"}),
           .kernel = make_kernel((dagr_kernel_desc){.name = "infer", .host = infer}));
    check(dagr_runtime_destroy(runtime));
}
