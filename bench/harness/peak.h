/* Peak memory. */
#ifndef BENCH_PEAK_H
#define BENCH_PEAK_H

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program.h"

static inline double peak_resident_mb(void)
{
    struct rusage resources;
    getrusage(RUSAGE_SELF, &resources);
    return (double)resources.ru_maxrss * 1024 / 1e6;
}

/* The peak outlives exec, so the launcher's would hide ours. A fork starts it afresh. */
static inline void continue_in_child(void)
{
    const pid_t child = fork();
    if (child == 0)
        return;
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child || !WIFEXITED(status))
        fail("peak memory", "the child process did not finish");
    exit(WEXITSTATUS(status));
}

#endif
