/* The cgroup quota, read from a made-up /sys/fs/cgroup. */
#include "base/cores.h"
#include "unit.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[32];

static int enter_empty_folder(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/dagr-cgroup-XXXXXX");
    return !mkdtemp(folder) || chdir(folder);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_folder(void **state)
{
    (void)state;
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void write_file(const char *path, const char *text)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char parent[PATH_MAX];
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static size_t quota(void)
{
    return cores_in_quota("membership", "mount");
}

static void a_quota_of_two_cpus_gives_two(void **state)
{
    (void)state;
    write_file("membership", "0::/job\n");
    write_file("mount/job/cpu.max", "200000 100000\n");
    assert_int_equal(quota(), 2);
}

static void a_fraction_of_a_cpu_rounds_up(void **state)
{
    (void)state;
    write_file("membership", "0::/\n");
    write_file("mount/cpu.max", "10000 100000\n");
    assert_int_equal(quota(), 1);
    write_file("mount/cpu.max", "250000 100000\n");
    assert_int_equal(quota(), 3);
}

static void the_tightest_ancestor_counts(void **state)
{
    (void)state;
    write_file("membership", "0::/slice/job/step\n");
    write_file("mount/slice/cpu.max", "300000 100000\n");
    write_file("mount/slice/job/cpu.max", "800000 100000\n");
    write_file("mount/slice/job/step/cpu.max", "max 100000\n");
    assert_int_equal(quota(), 3);
}

static void version_1_is_read_where_only_the_containers_group_is_mounted(void **state)
{
    (void)state;
    write_file("membership", "5:cpuset:/other\n4:cpuacct,cpu:/docker/abc\n0::/\n");
    write_file("mount/cpu/cpu.cfs_quota_us", "100000\n");
    write_file("mount/cpu/cpu.cfs_period_us", "50000\n");
    write_file("mount/cpu/other/cpu.cfs_quota_us", "1\n");
    write_file("mount/cpu/other/cpu.cfs_period_us", "50000\n");
    assert_int_equal(quota(), 2);
}

static void without_a_quota_there_is_no_limit(void **state)
{
    (void)state;
    assert_int_equal(quota(), SIZE_MAX);
    write_file("membership", "1:cpu:/\n0::/\nnonsense\n");
    write_file("mount/cpu.max", "max 100000\n");
    write_file("mount/cpu/cpu.cfs_quota_us", "-1\n");
    write_file("mount/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(quota(), SIZE_MAX);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_empty_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_quota_of_two_cpus_gives_two),
        IN_FOLDER(a_fraction_of_a_cpu_rounds_up),
        IN_FOLDER(the_tightest_ancestor_counts),
        IN_FOLDER(version_1_is_read_where_only_the_containers_group_is_mounted),
        IN_FOLDER(without_a_quota_there_is_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
