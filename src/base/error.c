#include "base/error.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* Messages are on the heap because a compiler's log can be long. The key frees them. */
static pthread_key_t message_key;
static pthread_once_t message_key_once = PTHREAD_ONCE_INIT;
static THREAD_LOCAL const char *last_message = "";

static void free_message(void *message)
{
    last_message = "";
    free(message);
}

static void create_message_key(void)
{
    pthread_key_create(&message_key, free_message);
}

char *text_format(const char *format, va_list arguments)
{
    char *text;
    return vasprintf(&text, format, arguments) < 0 ? NULL : text;
}

void error_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = text_format(format, arguments);
    va_end(arguments);

    pthread_once(&message_key_once, create_message_key);
    free(pthread_getspecific(message_key));
    pthread_setspecific(message_key, message);
    last_message = message ? message : "out of host memory";
}

const char *dagr_last_error(void)
{
    return last_message;
}

const char *dagr_status_name(dagr_status status)
{
#define NAMED(constant) [constant] = #constant
    static const char *const names[] = {
        NAMED(DAGR_OK),
        NAMED(DAGR_ERROR_INVALID),
        NAMED(DAGR_ERROR_LIMIT),
        NAMED(DAGR_ERROR_NO_MEMORY),
        NAMED(DAGR_ERROR_NO_DEVICE),
        NAMED(DAGR_ERROR_UNSUPPORTED),
        NAMED(DAGR_ERROR_BUILD),
        NAMED(DAGR_ERROR_FAILED),
        NAMED(DAGR_ERROR_CANCELLED),
        NAMED(DAGR_ERROR_SKIPPED),
        NAMED(DAGR_ERROR_DEVICE_LOST),
        NAMED(DAGR_ERROR_DEADLOCK),
        NAMED(DAGR_ERROR_TIMEOUT),
        NAMED(DAGR_ERROR_TOO_LATE),
        NAMED(DAGR_ERROR_NOT_TIMED),
        NAMED(DAGR_ERROR_FORKED),
    };
#undef NAMED
    return (size_t)status < COUNT_OF(names) ? names[status] : "unknown status";
}
