/* dagr export */
#include "commands.h"
#include "console.h"
#include "export/formats.h"
#include "report/path.h"

#include <unistd.h>

static const struct format {
    const char *name, *suffix;
    void (*write)(const struct recording *recording, FILE *file);
} formats[] = {
    {"perfetto", ".pftrace", write_perfetto},
    {"chrome", ".json", write_chrome},
    {"dot", ".dot", write_dot},
    {"csv", ".csv", write_csv},
};

static const struct format *choose_format(const char *name, const char *path)
{
    g_autofree char *lower_path = g_ascii_strdown(path, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (name ? !g_ascii_strcasecmp(name, formats[i].name)
                 : g_str_has_suffix(lower_path, formats[i].suffix))
            return &formats[i];
    choose_failure_status(EXIT_USAGE);
    die("--format must be perfetto, chrome, dot or csv");
}

int run_export(int count, char **arguments)
{
    g_autofree char *format_name = NULL, *output = NULL;
    int process = 0;
    const GOptionEntry options[] = {
        {"format", 'f', 0, G_OPTION_ARG_STRING, &format_name,
         "perfetto, chrome, dot or csv (default: by OUT's .pftrace, .json, .dot or .csv)",
         "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The file to write (default: stdout)",
         "OUT"},
        {"process", 0, 0, G_OPTION_ARG_INT, &process, "Only the Nth process, from 1", "N"},
        {0}};
    char **paths =
        parse_arguments(count, arguments,
                        &(struct usage){.operands = "[TRACE]",
                                        .summary = "Converts a trace (default: " DEFAULT_TRACE ").",
                                        .options = options,
                                        .most = 1});
    const char *path = output ? output : "-";
    const struct format *format = choose_format(format_name, path);
    if (format->write == write_perfetto && g_str_equal(path, "-") && isatty(STDOUT_FILENO))
        die("Perfetto's format is not text: name a file with -o");

    struct recording *recording = recording_load(paths[0] ? paths[0] : DEFAULT_TRACE, process);
    for (size_t i = 0; i < recording->processes->len; i++)
        path_free(path_find(recording->processes->pdata[i]));
    FILE *file = output_open(path);
    format->write(recording, file);
    output_close(file, path);
    recording_free(recording);
    return EXIT_SUCCESS;
}
