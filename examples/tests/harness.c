#include "harness.h"

#include <dagr/dagr.h>

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 16 };

#define SUPPRESSIONS "leaks.supp"

static const char out_file[] = "stdout", err_file[] = "stderr";
static char folder[PATH_MAX];

/* PoCL's compiler leaks, CUDA maps memory in the shadow gap, and LLVM replaces the signal stack. */
static int excuse_drivers_from_sanitizers(void)
{
    FILE *file = fopen(SUPPRESSIONS, "w");
    if (!file)
        return -1;
    fputs("leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\n", file);
    setenv("LSAN_OPTIONS", "print_suppressions=0:suppressions=" SUPPRESSIONS, 1);
    setenv("ASAN_OPTIONS", "protect_shadow_gap=0:use_sigaltstack=0", 0);
    return fclose(file);
}

int enter_temporary_folder(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/dagr-example-XXXXXX", parent ? parent : P_tmpdir);
    unsetenv("DAGR_DEVICE");
    return mkdtemp(folder) && chdir(folder) == 0 ? excuse_drivers_from_sanitizers() : -1;
}

int remove_temporary_folder(void **state)
{
    (void)state;
    unlink(FIXTURE);
    unlink(SUPPRESSIONS);
    unlink(out_file);
    unlink(err_file);
    return rmdir(folder);
}

FILE *create_fixture(void)
{
    FILE *file = fopen(FIXTURE, "w");
    assert_non_null(file);
    return file;
}

void write_fixture(const char *text)
{
    FILE *file = create_fixture();
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void read_text(const char *path, char *text, size_t capacity)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    text[fread(text, 1, capacity - 1, file)] = '\0';
    fclose(file);
}

/* The examples are one folder up from this program, wherever the build has been moved to. */
static void find_example(const char *example, char path[PATH_MAX])
{
    char self[PATH_MAX];
    assert_non_null(realpath("/proc/self/exe", self));
    snprintf(path, PATH_MAX, "%s/../%s", dirname(self), example);
}

static int spawn_and_wait(char *const *argv)
{
    const int flags = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out_file, flags, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err_file, flags, 0600);
    pid_t child;
    int error = posix_spawn(&child, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        fail_msg("cannot run %s: %s", argv[0], strerror(error));

    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

const struct outcome *run(const char *example, const char *format, ...)
{
    char path[PATH_MAX], arguments[256];
    find_example(example, path);
    va_list values;
    va_start(values, format);
    vsnprintf(arguments, sizeof arguments, format, values);
    va_end(values);

    char *argv[MAX_ARGUMENTS + 1] = {path, strtok(arguments, " ")};
    for (size_t i = 2; i < MAX_ARGUMENTS && argv[i - 1]; i++)
        argv[i] = strtok(NULL, " ");

    static struct outcome outcome;
    outcome.status = spawn_and_wait(argv);
    read_text(out_file, outcome.out, sizeof outcome.out);
    read_text(err_file, outcome.err, sizeof outcome.err);
    return &outcome;
}

void require_device(const char *device)
{
    dagr_device_info info;
    if (dagr_device_find(device, &info) != DAGR_OK) {
        print_message("skipped for lack of a device: %s\n", dagr_last_error());
        skip();
    }
}

double printed(const struct outcome *outcome, const char *name)
{
    char label[64];
    snprintf(label, sizeof label, "\n%s: ", name);
    const char *line = strstr(outcome->out, label);
    if (line)
        return strtod(line + strlen(label), NULL);
    fail_msg("no '%s' in:\n%s", name, outcome->out);
    return NAN;
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("no \"%s\" in:\n%s", part, text);
}

static void assert_status(const struct outcome *outcome, int status)
{
    if (outcome->status != status)
        fail_msg("exit status %d, not %d:\n%s%s", outcome->status, status, outcome->out,
                 outcome->err);
}

void assert_succeeded(const struct outcome *outcome)
{
    assert_status(outcome, 0);
}

void assert_refused(const struct outcome *outcome, int status, const char *message)
{
    assert_status(outcome, status);
    assert_contains(outcome->err, message);
    assert_string_equal(outcome->out, "");
    /* A sanitizer's report comes with status 1 too. */
    assert_string_equal(outcome->err + strcspn(outcome->err, "\n"), "\n");
}

void assert_factored(const struct outcome *outcome, double log_determinant)
{
    assert_succeeded(outcome);
    double error = fabs(printed(outcome, "logdet") - log_determinant);
    if (!(error <= 1e-10 * fabs(log_determinant) && printed(outcome, "residual") < 1e-14))
        fail_msg("expected logdet %.17g and a small residual:\n%s", log_determinant, outcome->out);
}
