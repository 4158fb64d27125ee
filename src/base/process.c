#include "base/process.h"

#include "base/sync.h"
#include "base/thread.h"

#include <stdlib.h>
#include <unistd.h>

unsigned process_generation;

static atomic_bool exiting, compiling_paused;
static atomic_uint threads_in_drivers, compilations;
static THREAD_LOCAL unsigned driver_depth;

static void start_child_afresh(void)
{
    process_generation++;
    threads_in_drivers = driver_depth;
    compilations = 0;
    this_thread.role = ROLE_CALLER;
    this_thread.seat = NULL;
    this_thread.host_task = NULL;
}

static void wait_for_count(const atomic_uint *count, unsigned at_most)
{
    uint64_t deadline = clock_after(EXIT_PATIENCE);
    for (unsigned attempts = 0; *count > at_most && clock_now() < deadline;)
        back_off(&attempts);
}

/* ---- Compiling ---- */

bool process_begin_compiling(void)
{
    compilations++;
    if (!compiling_paused)
        return true;
    compilations--;
    return false;
}

void process_end_compiling(void)
{
    compilations--;
}

void process_resume_compiling(void)
{
    if (UNLIKELY(LOAD_RELAXED(&compiling_paused)))
        compiling_paused = false;
}

static void pause_compiling(void *unused)
{
    (void)unused;
    compiling_paused = true;
    wait_for_count(&compilations, 0);
}

/* How C++ registers the destructors of thread-local objects, which exit runs before all else. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *in_library);

__attribute__((constructor)) static void watch_the_process(void)
{
    pthread_atfork(NULL, NULL, start_child_afresh);
    if (gettid() == getpid())
        __cxa_thread_atexit_impl(pause_compiling, NULL, &process_generation);
}

/* ---- Drivers ---- */

dagr_status process_enter_driver(void)
{
    driver_depth++;
    atomic_fetch_add(&threads_in_drivers, 1);
    if (!process_is_exiting())
        return DAGR_OK;
    process_leave_driver();
    return FAIL(DAGR_ERROR_DEVICE_LOST, "the process is exiting and the driver has shut down");
}

void process_leave_driver(void)
{
    atomic_fetch_sub(&threads_in_drivers, 1);
    driver_depth--;
}

static void shut_drivers(void)
{
    if (!atomic_exchange(&exiting, true))
        wait_for_count(&threads_in_drivers, driver_depth);
}

void process_guard_exit(void)
{
    atexit(shut_drivers);
}

bool process_is_exiting(void)
{
    return atomic_load(&exiting);
}
