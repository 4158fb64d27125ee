/* The dagr command. */
#include "commands.h"
#include "console.h"

#include <dagr/dagr.h>
#include <locale.h>

static const struct {
    const char *name, *summary;
    int (*run)(int count, char **arguments);
} commands[] = {
    {"devices", "List the devices, and say why a back end has none", run_devices},
    {"record", "Run a program with tracing on, and summarise its trace", run_record},
    {"report", "Say where the time went in a trace, or compare two", run_report},
    {"export", "Convert a trace for Perfetto, Chrome, Graphviz or a spreadsheet", run_export},
};

char **parse_arguments(int count, char **arguments, const struct usage *usage)
{
    g_autofree char *name = g_strconcat("dagr ", arguments[0], NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_strict_posix(context, usage->takes_a_command);
    if (usage->options)
        g_option_context_add_main_entries(context, usage->options, NULL);

    choose_failure_status(EXIT_USAGE);
    GError *error = NULL;
    if (!g_option_context_parse(context, &count, &arguments, &error))
        die("%s; see `%s --help`", error->message, name);
    int skipped = count > 1 && g_str_equal(arguments[1], "--") ? 2 : 1;
    if (count - skipped < usage->fewest || count - skipped > usage->most)
        die("usage: %s [OPTION...] %s", name, usage->operands);
    choose_failure_status(EXIT_FAILURE);
    return arguments + skipped;
}

static void print_commands(FILE *file)
{
    fputs("Usage: dagr COMMAND [--help] ...\n\n", file);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(file, "  %-8s %s\n", commands[i].name, commands[i].summary);
}

int main(int count, char **arguments)
{
    setlocale(LC_CTYPE, ""); /* but not numbers, which other programs will read */
    const char *first = count > 1 ? arguments[1] : "";
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(first, commands[i].name))
            return commands[i].run(count - 1, arguments + 1);
    if (g_str_equal(first, "--version")) {
        printf("dagr %s\n", dagr_version());
        return EXIT_SUCCESS;
    }
    if (g_str_equal(first, "--help") || g_str_equal(first, "-h")) {
        print_commands(stdout);
        return EXIT_SUCCESS;
    }
    if (*first)
        complain("there is no command '%s'", first);
    print_commands(stderr);
    return EXIT_USAGE;
}
