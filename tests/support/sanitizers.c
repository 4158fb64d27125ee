/* The sanitizers' options and suppressions, compiled in so that a test needs no environment.
 * Only other projects' code may be suppressed. */
#include "support/sanitizers.h"

const char *__asan_default_options(void)
{
    /* CUDA maps memory in the shadow gap, and LLVM replaces the alternate signal stack. */
    return "allocator_may_return_null=1:protect_shadow_gap=0:use_sigaltstack=0";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}

const char *__lsan_default_suppressions(void)
{
    return "leak:libpocl\n"
           "leak:libLLVM\n"
           "leak:libclang-cpp\n";
}

const char *__ubsan_default_options(void)
{
    return "print_stacktrace=1";
}

const char *__tsan_default_options(void)
{
    return "allocator_may_return_null=1:halt_on_error=1:atexit_sleep_ms=0";
}

const char *__tsan_default_suppressions(void)
{
    /* PoCL locks two events in either order when one of them fails. */
    return "deadlock:libpocl\n";
}
