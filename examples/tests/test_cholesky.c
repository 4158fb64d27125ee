/* The factorisation on each device, against determinants known in closed form, and the options. */
#include "harness.h"

#include <dagr/dagr.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define ON(device, test) {#test " on " device, test, .initial_state = (device)}
/* clang-format on */
#define ON_EACH_DEVICE(test) ON("cpu", test), ON("cuda", test)

static const char *device_of(void **state)
{
    require_device(*state);
    if (strcmp(*state, "cuda") == 0 && !BUILT_WITH_CUDA) {
        print_message("skipped: the example was built without the CUDA toolkit\n");
        skip();
    }
    return *state;
}

static double lehmer_log_determinant(int order)
{
    double sum = 0;
    for (int k = 1; k <= order; k++)
        sum += log((2.0 * k - 1) / k / k);
    return sum;
}

static const struct outcome *assert_factors_lehmer(const char *device, int order, int tile)
{
    const struct outcome *outcome =
        run("cholesky", "--device %s --size %d --tile %d", device, order, tile);
    assert_factored(outcome, lehmer_log_determinant(order));
    assert_true(printed(outcome, "order") == order);
    assert_true(printed(outcome, "tile") == (tile < order ? tile : order));
    return outcome;
}

/* The matrix with 2 on its diagonal and -1 beside it has determinant order + 1, and the pivot of
 * row k is (k + 1) / k. Taking 2 from the diagonal in bad_row makes that pivot negative. */
static void write_second_difference(int order, double scale, int bad_row)
{
    FILE *file = create_fixture();
    fprintf(file, "%%%%MatrixMarket matrix coordinate real symmetric\n");
    fprintf(file, "%d %d %d\n", order, order, 2 * order - 1);
    for (int row = 1; row <= order; row++) {
        fprintf(file, "%d %d %.17g\n", row, row, row == bad_row ? 0 : 2 * scale);
        if (row > 1)
            fprintf(file, "%d %d %.17g\n", row, row - 1, -scale);
    }
    assert_int_equal(fclose(file), 0);
}

static void factors_whole_tiles_and_times_each_kernel(void **state)
{
    const struct outcome *outcome = assert_factors_lehmer(device_of(state), 320, 64);
    assert_true(printed(outcome, "potrf_tasks") == 5);
    assert_true(printed(outcome, "trsm_tasks") == 10);
    assert_true(printed(outcome, "syrk_tasks") == 10);
    assert_true(printed(outcome, "gemm_tasks") == 10);
    const char *positive[] = {"residual",     "seconds",      "gflops",      "potrf_seconds",
                              "trsm_seconds", "syrk_seconds", "gemm_seconds"};
    for (size_t i = 0; i < sizeof positive / sizeof *positive; i++)
        assert_true(printed(outcome, positive[i]) > 0);
}

static void factors_a_last_tile_of_one_row(void **state)
{
    assert_factors_lehmer(device_of(state), 3 * 277 + 1, 277);
}

static void factors_a_matrix_smaller_than_its_tile(void **state)
{
    assert_factors_lehmer(device_of(state), 37, 1000);
}

static void factors_order_one(void **state)
{
    assert_factors_lehmer(device_of(state), 1, 1);
}

static void counts_more_tasks_than_it_holds_events(void **state)
{
    const struct outcome *outcome = assert_factors_lehmer(device_of(state), 40, 1);
    assert_true(printed(outcome, "gemm_tasks") == 40.0 * 39 * 38 / 6);
}

static void factors_a_sparse_file(void **state)
{
    const char *device = device_of(state);
    write_second_difference(203, 1, 0);
    const struct outcome *outcome = run("cholesky", "--device %s --tile 48 " FIXTURE, device);
    assert_factored(outcome, log(204));

    /* The CPU works in place. A GPU is sent the entries, and returns less than the matrix. */
    double up = printed(outcome, "bytes_uploaded"), down = printed(outcome, "bytes_downloaded");
    if (strcmp(device, "cpu") == 0)
        assert_true(up == 0 && down == 0);
    else
        assert_true(up > 0 && down > 0 && down < 203 * 203 * sizeof(double) / 2.0);
}

static void measures_a_residual_whose_squares_are_out_of_range(void **state)
{
    const char *device = device_of(state);
    const double scales[] = {1e250, 1e-250};
    for (size_t i = 0; i < sizeof scales / sizeof *scales; i++) {
        write_second_difference(50, scales[i], 0);
        const struct outcome *outcome = run("cholesky", "--device %s --tile 16 " FIXTURE, device);
        assert_factored(outcome, log(51) + 50 * log(scales[i]));
        assert_true(printed(outcome, "residual") > 0);
    }
}

static void names_the_first_bad_pivot(void **state)
{
    const char *device = device_of(state);
    const int bad_rows[] = {1, 150, 203};
    for (size_t i = 0; i < sizeof bad_rows / sizeof *bad_rows; i++) {
        char row[32];
        snprintf(row, sizeof row, "row %d ", bad_rows[i]);
        write_second_difference(203, 1, bad_rows[i]);
        const struct outcome *outcome = run("cholesky", "--device %s --tile 96 " FIXTURE, device);
        assert_refused(outcome, 1, "not positive definite");
        assert_contains(outcome->err, row);
    }
}

static void refuses_a_factor_that_overflows(void **state)
{
    const char *device = device_of(state);
    write_fixture("%%MatrixMarket matrix coordinate real symmetric\n"
                  "3 3 4\n1 1 1e-300\n3 1 1e300\n2 2 1\n3 3 1\n");
    assert_refused(run("cholesky", "--device %s " FIXTURE, device), 1, "not positive definite");
}

static void refuses_a_matrix_too_large_for_memory(void **state)
{
    assert_refused(run("cholesky", "--device %s --size 1000000", device_of(state)), 1,
                   "too large: order 1000000 needs");
}

/* The lower triangle is 136 tiles of 32 KiB. */
static void factors_within_a_budget(void **state)
{
    const char *device = device_of(state);
    const char *budgets[] = {"2M", "512k", "131072"};
    for (size_t i = 0; i < sizeof budgets / sizeof *budgets; i++) {
        const struct outcome *outcome =
            run("cholesky", "--device %s --size 1000 --tile 64 --budget %s", device, budgets[i]);
        assert_factored(outcome, lehmer_log_determinant(1000));
        assert_true(printed(outcome, "gemm_tasks") == 16.0 * 15 * 14 / 6);
        assert_true((printed(outcome, "evictions") > 0) == (strcmp(device, "cuda") == 0));
    }
}

static void refuses_a_budget_too_small_for_one_task(void **state)
{
    const struct outcome *outcome =
        run("cholesky", "--device %s --size 1000 --tile 64 --budget 40K", device_of(state));
    assert_refused(outcome, 1, "budget");
}

static void factors_on_all_devices(void **state)
{
    (void)state;
    assert_contains(assert_factors_lehmer("all", 700, 96)->out, "queue: all");
}

static void factors_on_a_list_of_devices(void **state)
{
    char devices[32];
    snprintf(devices, sizeof devices, "%s+cpu", device_of(state));
    assert_factors_lehmer(devices, 700, 96);
}

static void defaults_to_the_best_device(void **state)
{
    (void)state;
    dagr_device_info best;
    assert_int_equal(dagr_device_find(BUILT_WITH_CUDA ? "cuda,cpu" : "cpu", &best), DAGR_OK);
    const struct outcome *outcome = run("cholesky", " ");
    assert_succeeded(outcome);
    assert_factored(outcome, lehmer_log_determinant((int)printed(outcome, "order")));
    assert_contains(outcome->out, best.id);
}

static void takes_the_device_from_the_environment(void **state)
{
    (void)state;
    setenv("DAGR_DEVICE", "abacus", 1);
    const struct outcome *outcome = run("cholesky", "--size 8");
    unsetenv("DAGR_DEVICE");
    assert_refused(outcome, 1, "abacus");
}

static void refuses_a_device_without_kernels(void **state)
{
    (void)state;
    require_device("opencl");
    assert_refused(run("cholesky", "--device opencl"), 1, "no kernels for opencl:0");
}

static void refuses_bad_options(void **state)
{
    (void)state;
    const char *bad_orders[] = {"0", "-3", "12x", "1.5", "", "1000001", "99999999999999999999999"};
    for (size_t i = 0; i < sizeof bad_orders / sizeof *bad_orders; i++) {
        assert_refused(run("cholesky", "--size=%s", bad_orders[i]), 2, "--size takes a whole");
        assert_refused(run("cholesky", "--tile=%s", bad_orders[i]), 2, "--tile takes a whole");
    }
    const char *bad_budgets[] = {"0", "-1", "", "G", "1.5G", "4T", "4GB", "99999999999999G"};
    for (size_t i = 0; i < sizeof bad_budgets / sizeof *bad_budgets; i++)
        assert_refused(run("cholesky", "--budget=%s", bad_budgets[i]), 2,
                       "--budget takes a number");
    assert_refused(run("cholesky", "a.mtx b.mtx"), 2, "one file at a time");
    assert_refused(run("cholesky", "--size 3 a.mtx"), 2, "has its own order");
    assert_refused(run("cholesky", "--device cpu --size 2049 --tile 2"), 1, "use one of 3 or more");

    const struct outcome *outcome = run("cholesky", "--colour");
    assert_int_equal(outcome->status, 2);
    assert_contains(outcome->err, "--colour");
    assert_contains(outcome->err, "--help");
}

static void prints_help(void **state)
{
    (void)state;
    const struct outcome *outcome = run("cholesky", "--help");
    assert_succeeded(outcome);
    assert_contains(outcome->out, "[--device D] [--size N] [--tile T] [--budget B] [FILE.mtx]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(factors_whole_tiles_and_times_each_kernel),
        ON_EACH_DEVICE(factors_a_last_tile_of_one_row),
        ON_EACH_DEVICE(factors_a_matrix_smaller_than_its_tile),
        ON_EACH_DEVICE(factors_order_one),
        ON_EACH_DEVICE(counts_more_tasks_than_it_holds_events),
        ON_EACH_DEVICE(factors_a_sparse_file),
        ON_EACH_DEVICE(measures_a_residual_whose_squares_are_out_of_range),
        ON_EACH_DEVICE(names_the_first_bad_pivot),
        ON_EACH_DEVICE(refuses_a_factor_that_overflows),
        ON_EACH_DEVICE(refuses_a_matrix_too_large_for_memory),
        ON_EACH_DEVICE(factors_within_a_budget),
        ON("cuda", refuses_a_budget_too_small_for_one_task),
        ON("cuda", factors_on_a_list_of_devices),
        ON("opencl", factors_on_a_list_of_devices),
        cmocka_unit_test(factors_on_all_devices),
        cmocka_unit_test(defaults_to_the_best_device),
        cmocka_unit_test(takes_the_device_from_the_environment),
        cmocka_unit_test(refuses_a_device_without_kernels),
        cmocka_unit_test(refuses_bad_options),
        cmocka_unit_test(prints_help),
    };
    return cmocka_run_group_tests(tests, enter_temporary_folder, remove_temporary_folder);
}
