/* The example's Cholesky on a queue over all devices, against each single device that it has
 * kernels for. Each has a runtime of its own, and makes its own matrix. No GPU is needed. */
#include "cholesky.h"
#include "timing.h"

/* Past this order the CPU would take most of the run, only to lose to the GPU. */
enum { LARGEST_ORDER_FOR_BOTH = 8192 };

/* Small orders get more rounds. */
enum { LEAST_TOTAL_NS = 1000000000, MOST_ROUNDS = 51 };

struct contender {
    struct engine engine;
    struct tiled_matrix a;
};

static void enter(struct contender *contender, const char *devices, struct problem problem)
{
    require(
        engine_start(&contender->engine, devices) &&
        tiled_matrix_create(&contender->a, &contender->engine, "A", problem.order, problem.tile) &&
        factor_warm_up(&contender->a));
}

static void run_round(struct contender *contenders, size_t count, const char *remark)
{
    /* The first two change places each round: a GPU that has been idle starts slower. */
    static size_t swapped;
    swapped ^= 1;
    for (size_t i = 0; i < count; i++) {
        struct contender *contender = &contenders[i < 2 ? i ^ swapped : i];
        struct tiled_matrix *a = &contender->a;
        char row[64];
        snprintf(row, sizeof row, "order %zu%s", a->order, remark);
        require(tiled_matrix_set_lehmer(a));
        print_rate(row, contender->engine.devices, a->order, factor_and_check(a, WHERE_COMPUTED));
    }
}

int main(int argc, char **argv)
{
    const struct problem problem = parse_problem(argc, argv);
    struct contender contenders[3];
    size_t count = 0;
    enter(&contenders[count++], "all", problem);
    const bool has_gpu = contenders[0].engine.device.backend == DAGR_BACKEND_CUDA;
    if (has_gpu)
        enter(&contenders[count++], "cuda", problem);
    if (!has_gpu || problem.order <= LARGEST_ORDER_FOR_BOTH)
        enter(&contenders[count++], "cpu", problem);

    /* The example makes only this run, in which the queue may still be learning the kernels' times.
     */
    run_round(contenders, count, ", first run");
    const double deadline = now_ns() + LEAST_TOTAL_NS;
    for (int round = 0; round < ROUNDS || (round < MOST_ROUNDS && now_ns() < deadline); round++)
        run_round(contenders, count, "");

    for (size_t i = 0; i < count; i++) {
        tiled_matrix_destroy(&contenders[i].a);
        require(engine_stop(&contenders[i].engine));
    }
}
