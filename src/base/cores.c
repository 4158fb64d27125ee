#include "base/cores.h"

#include "base/compiler.h"

#include <dagr/dagr.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reads up to two numbers from the start of a file. Missing ones, and "max", give 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2])
{
    char path[2 * PATH_MAX], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        fclose(file);
    }
    char *rest;
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

static size_t quota_of_folder(const char *folder, bool version_2)
{
    long long limit[2];
    read_numbers(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", limit);
    long long quota = limit[0], period = limit[1];
    if (!version_2) {
        read_numbers(folder, "cpu.cfs_period_us", limit);
        period = limit[0];
    }
    return quota > 0 && period > 0 ? (size_t)((quota + period - 1) / period) : SIZE_MAX;
}

/* In a container only the top of the path may be mounted, so folders that are missing are passed.
 */
static size_t quota_of_group(const char *mount, const char *group, bool version_2)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s%s", mount, version_2 ? "" : "/cpu", group);
    size_t cores = SIZE_MAX;
    for (;;) {
        size_t quota = quota_of_folder(folder, version_2);
        cores = MIN(cores, quota);
        char *slash = strrchr(folder, '/');
        if (!slash || slash < folder + strlen(mount))
            return cores;
        *slash = '\0';
    }
}

static bool names_cpu_controller(char *controllers)
{
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return true;
    return false;
}

size_t cores_in_quota(const char *membership, const char *mount)
{
    size_t cores = SIZE_MAX;
    FILE *file = fopen(membership, "re");
    if (!file)
        return cores;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        /* "4:cpu,cpuacct:/group" in version 1, "0::/group" in version 2. */
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (!group)
            continue;
        bool version_2 = !*controllers;
        if (version_2 || names_cpu_controller(controllers)) {
            size_t quota = quota_of_group(mount, group, version_2);
            cores = MIN(cores, quota);
        }
    }
    fclose(file);
    return cores;
}

size_t cores_available(void)
{
    cpu_set_t mask[8]; /* 8,192 CPUs, the most that Linux supports */
    size_t cores = sched_getaffinity(0, sizeof mask, mask) ? 1 : CPU_COUNT_S(sizeof mask, mask);
    size_t quota = cores_in_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    return MIN(MIN(cores, quota), DAGR_MAX_THREADS);
}
