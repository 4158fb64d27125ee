/* StarPU with one variable handle per cell and implicit dependencies.
 * THREADS is the number of workers; the submitter is an extra thread.
 * Uses starpu_task_submit, or starpu_task_insert with -DUSE_TASK_INSERT.
 */
#include <starpu.h>

#include "bench.h"

static uint32_t iters;
static starpu_data_handle_t *handles;

static uint64_t *cell_in(void *buffer)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU hands addresses over as integers. */
    return (uint64_t *)STARPU_VARIABLE_GET_PTR(buffer);
}

static void body(void *buffers[], void *arg)
{
    const struct task *task = arg;
    uint64_t in[MAX_ACCESSES] = {0};
    for (uint32_t k = 0; k < task->count; k++)
        in[k] = *cell_in(buffers[k]);
    *cell_in(buffers[0]) = task_value(task, in, iters);
}

static struct starpu_codelet codelet = {.cpu_funcs = {body}, .nbuffers = STARPU_VARIABLE_NBUFFERS};

static const enum starpu_data_access_mode modes[] = {
    [MODE_R] = STARPU_R, [MODE_W] = STARPU_W, [MODE_RW] = STARPU_RW};

static int submit(struct task *task)
{
#ifdef USE_TASK_INSERT
    struct starpu_data_descr data[MAX_ACCESSES];
    for (uint32_t k = 0; k < task->count; k++)
        data[k] =
            (struct starpu_data_descr){handles[task->access[k].cell], modes[task->access[k].mode]};
    return starpu_task_insert(&codelet, STARPU_DATA_MODE_ARRAY, data, (int)task->count,
                              STARPU_CL_ARGS_NFREE, task, sizeof *task, 0);
#else
    struct starpu_task *submission = starpu_task_create();
    submission->cl = &codelet;
    submission->cl_arg = task;
    submission->nbuffers = (int)task->count;
    for (uint32_t k = 0; k < task->count; k++) {
        submission->handles[k] = handles[task->access[k].cell];
        submission->modes[k] = modes[task->access[k].mode];
    }
    return starpu_task_submit(submission);
#endif
}

int main(int argc, char **argv)
{
    struct bench bench = bench_init(argc, argv);
    const struct workload workload = bench.workload;
    iters = workload.iters;
    handles = allocated(calloc(workload.ncells, sizeof *handles));

    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncpus = bench.threads;
    conf.ncuda = conf.nopencl = 0;
    int error = starpu_init(&conf);
    STARPU_CHECK_RETURN_VALUE(error, "starpu_init");

    while (bench_next_round(&bench)) {
        for (uint32_t c = 0; c < workload.ncells; c++)
            starpu_variable_data_register(&handles[c], STARPU_MAIN_RAM,
                                          (uintptr_t)&workload.cells[c].value, sizeof(uint64_t));
        bench_start(&bench);
        for (uint32_t i = 0; i < workload.ntasks; i++) {
            error = submit(&workload.tasks[i]);
            STARPU_CHECK_RETURN_VALUE(error, "submit");
            if (workload.wait_each)
                starpu_task_wait_for_all();
        }
        starpu_task_wait_for_all();
        bench_stop(&bench);
        for (uint32_t c = 0; c < workload.ncells; c++)
            starpu_data_unregister(handles[c]);
    }
    bench_finish(&bench);
    starpu_shutdown();
    free(handles);
}
