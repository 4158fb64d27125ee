/* What the command says to its user. */
#ifndef DAGR_TOOL_CONSOLE_H
#define DAGR_TOOL_CONSOLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

enum { EXIT_USAGE = 2 };

void complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Complains and exits with the status that was last chosen: at first, EXIT_FAILURE. */
G_GNUC_NORETURN void die(const char *format, ...) G_GNUC_PRINTF(1, 2);
void choose_failure_status(int status);

/* Shows how far some work has got, once that has taken a while and if stderr is a terminal. It is
 * cheap enough to call for every item. */
void progress_show(const char *activity, size_t done, size_t total);
void progress_clear(void);

/* "-" is the standard output. Both die if they fail, and neither ever overwrites a trace. */
FILE *output_open(const char *path);
void output_close(FILE *file, const char *path);

/* Each of these returns a string to free. */

/* With characters that a terminal would obey, or that reorder a line, spelled out. */
char *printable(const char *text);
char *format_duration(double ns);
char *format_count(guint64 count);

#endif
