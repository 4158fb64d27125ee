#include "support/support.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t spawn_self(const char *name, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    char *argv[] = {"/proc/self/exe", CHILD_OPTION, (char *)name, (char *)test.device_id, NULL};
    pid_t child;
    const int error = posix_spawn(&child, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    assert_int_equal(error, 0);
    return child;
}

const char *run_child(place at, const char *name, void (*body)(void))
{
    (void)body; /* passed so that the compiler checks the name */
    const int output = memfd_create("output", MFD_CLOEXEC);
    assert_true(output >= 0);
    const pid_t child = spawn_self(name, output);

    set_watchdog(
        0); /* the child has its own watchdog, whose report would be lost if ours fired first */
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    restart_watchdog();

    char *text = allocate(KIB(16));
    assert_true(pread(output, text, KIB(16) - 1, 0) >= 0);
    close(output);
    if (WIFSIGNALED(status))
        fail_at(at, "%s was killed by signal %d:\n%s", name, WTERMSIG(status), text);
    if (WEXITSTATUS(status) != 0)
        fail_at(at, "%s exited with status %d:\n%s", name, WEXITSTATUS(status), text);
    return text;
}
