#include "console.h"

#include "read/chunks.h"

#include <errno.h>
#include <unistd.h>

enum { QUIET_MICROSECONDS = 300000, MICROSECONDS_PER_UPDATE = 100000, STEPS_PER_LOOK = 500 };

static int failure_status = EXIT_FAILURE;
static bool shows_progress;

static void say(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);

static void say(const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *safe = printable(message);
    progress_clear();
    fprintf(stderr, "dagr: %s\n", safe);
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void choose_failure_status(int status)
{
    failure_status = status;
}

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    _exit(failure_status);
}

/* ---- Progress ---- */

void progress_show(const char *activity, size_t done, size_t total)
{
    static size_t looked_at;
    static gint64 due;
    if (done - looked_at < total / STEPS_PER_LOOK)
        return;
    looked_at = done;
    gint64 now = g_get_monotonic_time();
    due = due ? due : now + QUIET_MICROSECONDS;
    if (now < due)
        return;
    due = now + MICROSECONDS_PER_UPDATE;
    if (isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r\033[K%s: %zu%%", activity, 100 * done / MAX(total, 1));
        shows_progress = true;
    }
}

void progress_clear(void)
{
    if (shows_progress)
        fputs("\r\033[K", stderr);
    shows_progress = false;
}

/* ---- Output ---- */

FILE *output_open(const char *path)
{
    if (g_str_equal(path, "-"))
        return stdout;
    if (is_trace(path))
        die("will not overwrite '%s', which is a trace", path);
    FILE *file = fopen(path, "we");
    if (!file)
        die("cannot write '%s': %s", path, g_strerror(errno));
    return file;
}

void output_close(FILE *file, const char *path)
{
    progress_clear();
    if (ferror(file) | fclose(file))
        die("cannot write '%s': %s", path, g_strerror(errno));
}

/* ---- Text ---- */

static bool is_obeyed(gunichar character)
{
    bool reorders = (character >= 0x202a && character <= 0x202e) ||
                    (character >= 0x2066 && character <= 0x2069);
    return reorders || g_unichar_iscntrl(character);
}

char *printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *result = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (is_obeyed(character))
            g_string_append_printf(result, "\\u%04x", character);
        else
            g_string_append_unichar(result, character);
    }
    return g_string_free(result, false);
}

char *format_duration(double ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        ns /= 1000;
    return g_strdup_printf("%.*f %s", unit ? (ns < 99.95) + (ns < 9.995) : 0, ns, units[unit]);
}

char *format_count(guint64 count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GUINT64_FORMAT, count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, false);
}
