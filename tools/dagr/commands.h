/* The subcommands. Each takes its own name as the first argument, and returns an exit status. */
#ifndef DAGR_TOOL_COMMANDS_H
#define DAGR_TOOL_COMMANDS_H

#include <glib.h>

#define DEFAULT_TRACE "dagr.trace"

int run_devices(int count, char **arguments);
int run_record(int count, char **arguments);
int run_report(int count, char **arguments);
int run_export(int count, char **arguments);

struct usage {
    const char *operands, *summary;
    const GOptionEntry *options;
    int fewest, most;         /* operands */
    gboolean takes_a_command; /* whose own options are left alone */
};

/* Returns the operands, ended by NULL. Exits if the arguments make no sense, or ask for help. */
char **parse_arguments(int count, char **arguments, const struct usage *usage);

#endif
