/* dagr record */
#include "commands.h"
#include "console.h"
#include "read/chunks.h"
#include "report/document.h"
#include "report/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* As env and the shells have them. */
enum { EXIT_OWN_FAULT = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL = 128 };

static bool is_lack_of_room(int error)
{
    return error == ENOSPC || error == EDQUOT;
}

/* An old trace is unlinked, not emptied, since a process may still have it mapped. */
static void make_empty_trace(const char *path)
{
    struct stat status;
    bool exists = !stat(path, &status);
    if (exists && (!S_ISREG(status.st_mode) || (status.st_size && !is_trace(path))))
        die("will not replace '%s', which is not a trace", path);
    if (exists && unlink(path))
        die("cannot replace '%s': %s", path, g_strerror(errno));
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        close(descriptor);
    else if (!is_lack_of_room(errno))
        die("cannot write '%s': %s", path, g_strerror(errno));
}

static char **environment_for(const char *path)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(command ? command : "");
    g_autofree char *collector = g_canonicalize_filename(COLLECTOR_PATH, folder);
    if (access(collector, R_OK))
        die("cannot find the ITT collector '%s': %s", collector, g_strerror(errno));
    g_autofree char *here = g_get_current_dir();
    g_autofree char *trace =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);
    char **environment = g_environ_setenv(g_get_environ(), "DAGR_TRACE", trace, true);
    return g_environ_setenv(environment, "INTEL_LIBITTNOTIFY64", collector, true);
}

/* Signals stop the program, and leave this process to report on it. One from the terminal has
 * reached the program already. */
static int await_exit(pid_t child, const sigset_t *awaited)
{
    int status;
    while (!waitpid(child, &status, WNOHANG)) {
        siginfo_t received;
        if (sigwaitinfo(awaited, &received) > 0 && received.si_signo != SIGCHLD &&
            received.si_code != SI_KERNEL)
            kill(child, received.si_signo);
    }
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    complain("the program ended with signal %d (%s)", WTERMSIG(status),
             g_strsignal(WTERMSIG(status)));
    return EXIT_SIGNAL + WTERMSIG(status);
}

static int run_to_end(char **command, char **environment)
{
    static const int signals[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t awaited, before;
    sigemptyset(&awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaddset(&awaited, signals[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &before);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int error = posix_spawnp(&child, command[0], NULL, &attributes, command, environment);
    posix_spawnattr_destroy(&attributes);
    if (error) {
        choose_failure_status(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
        die("cannot run '%s': %s", command[0], g_strerror(error));
    }
    int status = await_exit(child, &awaited);
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0}) > 0) /* meant for the program */
        continue;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

static void print_summary(const char *path, gint64 microseconds)
{
    struct recording *recording = recording_load(path, 0);
    json_t *report = summarise(recording);
    recording_free(recording);
    GPtrArray *document = document_from_report(report, DETAIL_BRIEF);
    progress_clear();
    fputc('\n', stderr);
    document_print(document, stderr);
    g_autofree char *safe = printable(path), *quoted = g_shell_quote(safe);
    g_autofree char *took = format_duration(1e3 * (double)microseconds);
    if (json_array_size(json_object_get(report, "processes")))
        fprintf(stderr,
                "\nThe whole command took %s. For more: dagr report %s [--html report.html]\n",
                took, quoted);
    g_ptr_array_unref(document);
    json_decref(report);
}

int run_record(int count, char **arguments)
{
    g_autofree char *output = NULL;
    const GOptionEntry options[] = {{"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
                                     "The trace to write (default: " DEFAULT_TRACE ")", "FILE"},
                                    {0}};
    char **command = parse_arguments(
        count, arguments,
        &(struct usage){.operands = "-- COMMAND [ARGUMENT...]",
                        .summary =
                            "Runs a command with tracing on, prints a summary to stderr, and "
                            "exits with the command's status.",
                        .options = options,
                        .fewest = 1,
                        .most = G_MAXINT,
                        .takes_a_command = true});
    const char *path = output ? output : DEFAULT_TRACE;
    g_autofree char *program = g_find_program_in_path(command[0]);
    if (!program) { /* so that a slip does not cost the last trace */
        bool exists = strchr(command[0], '/') && !access(command[0], F_OK);
        complain("cannot run '%s': %s", command[0], g_strerror(exists ? EACCES : ENOENT));
        return exists ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND;
    }

    choose_failure_status(EXIT_OWN_FAULT);
    g_auto(GStrv) environment = environment_for(path);
    make_empty_trace(path);
    gint64 began = g_get_monotonic_time();
    int status = run_to_end(command, environment);
    choose_failure_status(status);
    print_summary(path, g_get_monotonic_time() - began);
    return status;
}
