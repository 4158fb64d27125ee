#include "device/pinning.h"

#include <pthread.h>
#include <unistd.h>

/* One buffer's memory can lie in another's gaps, so no copy may be under way while any range is
 * being pinned or unpinned. */
static pthread_rwlock_t pins_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static size_t pinned_bytes;

static bool is_worth_pinning(const struct pinning *pinning, const struct context *context)
{
    return context->backend->pin && pinning->size >= LEAST_WORTH_PINNING / 16 && !pinning->tried &&
           pinning->bytes_due > MAX(pinning->size, LEAST_WORTH_PINNING);
}

/* Memory that the driver will not pin, or that is pinned already, is copied as it is. */
static void pin(struct pinning *pinning, struct context *context)
{
    size_t most = (size_t)sysconf(_SC_PHYS_PAGES) / 2 * (size_t)sysconf(_SC_PAGESIZE);
    if (!atomic_exchange(&pinning->tried, true) && pinned_bytes + pinning->size <= most &&
        !context->backend->pin(pinning->memory, pinning->size)) {
        pinning->context = context;
        pinned_bytes += pinning->size;
    }
}

void pinning_begin_copy(struct pinning *pinning, struct context *context)
{
    if (is_worth_pinning(pinning, context)) {
        pthread_rwlock_wrlock(&pins_lock);
        pin(pinning, context);
        pthread_rwlock_unlock(&pins_lock);
    }
    pthread_rwlock_rdlock(&pins_lock);
}

void pinning_end_copy(void)
{
    pthread_rwlock_unlock(&pins_lock);
}

void pinning_undo(struct pinning *pinning)
{
    struct context *context = pinning->context;
    if (!context || context_enter(context))
        return;
    pthread_rwlock_wrlock(&pins_lock);
    context->backend->unpin(pinning->memory);
    pinned_bytes -= pinning->size;
    pthread_rwlock_unlock(&pins_lock);
    context_leave(context);
}
