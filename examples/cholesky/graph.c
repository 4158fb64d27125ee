#include "graph.h"

#include "errors.h"

/* Tasks read their operands from `in` and write to `out`. A factorisation has one matrix as both.
 */
struct graph {
    const struct tiled_matrix *in;
    struct tiled_matrix *out;
    struct profile *profile; /* or NULL */
    bool ok;                 /* nothing is submitted after a refusal, so the loops need not ask */
};

static void submit(struct graph *graph, enum kernel kernel, dagr_task task)
{
    const struct engine *engine = graph->out->engine;
    if (!graph->ok)
        return;
    task.kernel = engine->kernel[kernel];
    graph->ok = graph->profile ? profile_submit(graph->profile, engine->queue, kernel, task)
                               : succeeded(dagr_submit(engine->queue, &task, NULL));
}

static struct blas_sizes sizes(const struct graph *graph, size_t i, size_t j, size_t k)
{
    const struct tiled_matrix *matrix = graph->out;
    return (struct blas_sizes){tile_extent(matrix, i), tile_extent(matrix, j),
                               tile_extent(matrix, k)};
}

/* L_kk = cholesky(A_kk) */
static void potrf(struct graph *graph, size_t k, dagr_buffer *infos)
{
    struct blas_sizes size = sizes(graph, k, k, k);
    dagr_buffer *a_kk = tile_at(graph->out, k, k);
    submit(graph, POTRF,
           (dagr_task){
               DAGR_ARGS(DAGR_VALUE(size), dagr_update(a_kk), dagr_update(infos), DAGR_VALUE(k))});
}

/* L_ik = A_ik L_kk^-T */
static void trsm(struct graph *graph, size_t i, size_t k)
{
    struct blas_sizes size = sizes(graph, i, k, k);
    dagr_buffer *l_kk = tile_at(graph->in, k, k), *a_ik = tile_at(graph->out, i, k);
    submit(graph, TRSM,
           (dagr_task){DAGR_ARGS(DAGR_VALUE(size), dagr_read(l_kk), dagr_update(a_ik))});
}

/* A_jj -= L_jk L_jk^T */
static void syrk(struct graph *graph, size_t j, size_t k)
{
    struct blas_sizes size = sizes(graph, j, j, k);
    dagr_buffer *l_jk = tile_at(graph->in, j, k), *a_jj = tile_at(graph->out, j, j);
    submit(graph, SYRK,
           (dagr_task){DAGR_ARGS(DAGR_VALUE(size), dagr_read(l_jk), dagr_update(a_jj))});
}

/* A_ij -= L_ik L_jk^T */
static void gemm(struct graph *graph, size_t i, size_t j, size_t k)
{
    struct blas_sizes size = sizes(graph, i, j, k);
    dagr_buffer *l_ik = tile_at(graph->in, i, k), *l_jk = tile_at(graph->in, j, k);
    dagr_buffer *a_ij = tile_at(graph->out, i, j);
    submit(graph, GEMM,
           (dagr_task){
               DAGR_ARGS(DAGR_VALUE(size), dagr_read(l_ik), dagr_read(l_jk), dagr_update(a_ij))});
}

bool submit_cholesky(struct tiled_matrix *a, dagr_buffer *infos, struct profile *profile)
{
    struct graph graph = {.in = a, .out = a, .profile = profile, .ok = true};
    const size_t n = a->tiling.per_side;

    potrf(&graph, 0, infos);
    for (size_t k = 0; k < n; k++) {
        for (size_t i = k + 1; i < n; i++)
            trsm(&graph, i, k);
        for (size_t j = k + 1; j < n; j++) {
            syrk(&graph, j, k);
            /* The whole next step waits for this task, and a GPU's stream runs in the order given,
             * so it goes in ahead of the updates that it can overlap. */
            if (j == k + 1)
                potrf(&graph, j, infos);
            for (size_t i = j + 1; i < n; i++)
                gemm(&graph, i, j, k);
        }
    }
    return graph.ok;
}

bool submit_subtract_product(struct tiled_matrix *a, struct tiled_matrix *l)
{
    struct graph graph = {.in = l, .out = a, .ok = true};
    const size_t n = a->tiling.per_side;

    for (size_t k = 0; k < n; k++) {
        /* The products take L_kk as a full tile, and potrf promises nothing about its upper part.
         */
        graph.ok = graph.ok && submit_on_rows(l, k, k, CLEAR_UPPER, dagr_update, NULL, 0);
        for (size_t j = k; j < n; j++) {
            syrk(&graph, j, k);
            for (size_t i = j + 1; i < n; i++)
                gemm(&graph, i, j, k);
        }
    }
    return graph.ok;
}
