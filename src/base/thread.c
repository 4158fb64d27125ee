#include "base/thread.h"

#include "base/error.h"
#include "base/tuning.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>

THREAD_LOCAL struct this_thread this_thread;

dagr_status thread_start(pthread_t *thread, const char *name, void *(*main)(void *), void *argument)
{
    static const int faults[] = {SIGSEGV, SIGBUS,  SIGFPE, SIGILL,
                                 SIGTRAP, SIGABRT, SIGSYS, SIGPROF};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    sigset_t before;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(thread, &attributes, main, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (error)
        return FAIL(DAGR_ERROR_NO_MEMORY, "cannot start a %s thread: %s", name, strerror(error));
    pthread_setname_np(*thread, name);
    return DAGR_OK;
}

uint64_t thread_serial(void)
{
    static _Atomic uint64_t last_serial;
    if (!this_thread.serial)
        this_thread.serial = atomic_fetch_add(&last_serial, 1) + 1;
    return this_thread.serial;
}

OUT_OF_LINE void thread_find_stack(void)
{
    void *low = NULL;
    size_t size = 1;
    pthread_attr_t attributes;
    if (!pthread_getattr_np(pthread_self(), &attributes)) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    this_thread.stack_low = (uintptr_t)low;
    this_thread.stack_high = (uintptr_t)low + size;
}
