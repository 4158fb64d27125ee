#include "graph.h"

#include "errors.h"

#include <sys/param.h>

/* The nearer a task is to the chain of diagonal tiles, the more of the graph waits for it. */
enum priority { LATER_COLUMN, NEXT_COLUMN, THIS_COLUMN, DIAGONAL };

/* Tasks read their operands from `in` and write to `out`. A factorisation has one matrix as both.
 */
struct graph {
    const struct tiled_matrix *in;
    struct tiled_matrix *out;
    struct profile *profile; /* or NULL */
    bool ok;                 /* nothing is submitted after a refusal, so the loops need not ask */
};

static void submit(struct graph *graph, enum kernel kernel, enum priority priority, dagr_task task)
{
    const struct engine *engine = graph->out->engine;
    if (!graph->ok)
        return;
    task.kernel = engine->kernel[kernel];
    task.priority = priority;
    graph->ok = graph->profile ? profile_submit(graph->profile, engine->queue, kernel, task)
                               : succeeded(dagr_submit(engine->queue, &task, NULL));
}

static struct blas_sizes sizes(const struct graph *graph, size_t i, size_t j, size_t k)
{
    const struct tiled_matrix *matrix = graph->out;
    return (struct blas_sizes){tile_extent(matrix, i), tile_extent(matrix, j),
                               tile_extent(matrix, k)};
}

static enum priority priority_of_update(size_t j, size_t k)
{
    return j == k + 1 ? NEXT_COLUMN : LATER_COLUMN;
}

/* L_kk = cholesky(A_kk) */
static void potrf(struct graph *graph, size_t k, dagr_buffer *infos)
{
    struct blas_sizes size = sizes(graph, k, k, k);
    dagr_buffer *a_kk = tile_at(graph->out, k, k);
    dagr_box box = {.offset = {k}, .shape = DAGR_SHAPE(1)};
    dagr_arg info = dagr_boxed(dagr_overwrite(infos), &box);
    submit(graph, POTRF, DIAGONAL,
           (dagr_task){DAGR_ARGS(DAGR_VALUE(size), dagr_update(a_kk), info)});
}

/* L_ik = A_ik L_kk^-T */
static void trsm(struct graph *graph, size_t i, size_t k)
{
    struct blas_sizes size = sizes(graph, i, k, k);
    dagr_buffer *l_kk = tile_at(graph->in, k, k), *a_ik = tile_at(graph->out, i, k);
    submit(graph, TRSM, THIS_COLUMN,
           (dagr_task){DAGR_ARGS(DAGR_VALUE(size), dagr_read(l_kk), dagr_update(a_ik))});
}

/* A_jj -= L_jk L_jk^T */
static void syrk(struct graph *graph, size_t j, size_t k)
{
    struct blas_sizes size = sizes(graph, j, j, k);
    dagr_buffer *l_jk = tile_at(graph->in, j, k), *a_jj = tile_at(graph->out, j, j);
    submit(graph, SYRK, priority_of_update(j, k),
           (dagr_task){DAGR_ARGS(DAGR_VALUE(size), dagr_read(l_jk), dagr_update(a_jj))});
}

/* A_ij -= L_ik L_jk^T */
static void gemm(struct graph *graph, size_t i, size_t j, size_t k)
{
    struct blas_sizes size = sizes(graph, i, j, k);
    dagr_buffer *l_ik = tile_at(graph->in, i, k), *l_jk = tile_at(graph->in, j, k);
    dagr_buffer *a_ij = tile_at(graph->out, i, j);
    submit(graph, GEMM, priority_of_update(j, k),
           (dagr_task){
               DAGR_ARGS(DAGR_VALUE(size), dagr_read(l_ik), dagr_read(l_jk), dagr_update(a_ij))});
}

/* A sweep over more tiles than a device holds would move each of them both ways at every step. So
 * the columns go in panels, each of which stays on the device until it is final while the earlier
 * columns stream past it. With ample room the whole matrix is a single panel. */
static size_t end_of_panel(const struct tiled_matrix *a, size_t first)
{
    enum { STREAMING_COLUMNS = 2 }; /* one in use, and one arriving */
    const size_t column_bytes = (a->per_side - first) * a->tile * a->tile * sizeof(double);
    const size_t columns = a->engine->room / column_bytes;
    return MIN(first + MAX(columns, STREAMING_COLUMNS + 1) - STREAMING_COLUMNS, a->per_side);
}

bool submit_cholesky(struct tiled_matrix *a, dagr_buffer *infos, struct profile *profile)
{
    struct graph graph = {.in = a, .out = a, .profile = profile, .ok = true};
    const size_t n = a->per_side;

    potrf(&graph, 0, infos);
    for (size_t first = 0, end; first < n; first = end) {
        end = end_of_panel(a, first);
        for (size_t k = 0; k < end; k++) {
            if (k >= first)
                for (size_t i = k + 1; i < n; i++)
                    trsm(&graph, i, k);
            for (size_t j = MAX(k + 1, first); j < end; j++) {
                syrk(&graph, j, k);
                /* The whole next step waits for this task, and a GPU's stream runs in the order
                 * given, so it goes in ahead of the updates that it can overlap. */
                if (j == k + 1)
                    potrf(&graph, j, infos);
                for (size_t i = j + 1; i < n; i++)
                    gemm(&graph, i, j, k);
            }
        }
    }
    return graph.ok;
}

bool submit_subtract_product(struct tiled_matrix *a, const struct tiled_matrix *l)
{
    struct graph graph = {.in = l, .out = a, .ok = true};
    const size_t n = a->per_side;

    for (size_t first = 0, end; first < n; first = end) {
        end = end_of_panel(a, first);
        for (size_t k = 0; k < end; k++) {
            for (size_t j = MAX(k, first); j < end; j++) {
                syrk(&graph, j, k);
                for (size_t i = j + 1; i < n; i++)
                    gemm(&graph, i, j, k);
            }
        }
    }
    return graph.ok;
}
