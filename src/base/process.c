#include "base/process.h"

#include "base/sync.h"
#include "base/thread.h"

#include <stdlib.h>

unsigned process_generation;

static atomic_bool exiting;
static atomic_uint threads_in_drivers;
static THREAD_LOCAL unsigned driver_depth;

static void start_child_afresh(void)
{
    process_generation++;
    threads_in_drivers = driver_depth;
    this_thread.role = ROLE_CALLER;
    this_thread.seat = NULL;
    this_thread.host_task = NULL;
}

__attribute__((constructor)) static void watch_for_fork(void)
{
    pthread_atfork(NULL, NULL, start_child_afresh);
}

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
    if (atomic_exchange(&exiting, true))
        return;
    uint64_t deadline = clock_after(EXIT_PATIENCE);
    unsigned attempts = 0;
    while (atomic_load(&threads_in_drivers) > driver_depth && clock_now() < deadline)
        back_off(&attempts);
}

void process_guard_exit(void)
{
    atexit(shut_drivers);
}

bool process_is_exiting(void)
{
    return atomic_load(&exiting);
}
