/* dagr report */
#include "commands.h"
#include "console.h"
#include "page/page.h"
#include "report/compare.h"
#include "report/document.h"
#include "report/summary.h"

struct choices {
    gboolean json;
    char *html;
    int process;
};

static void print_report(const json_t *report, GPtrArray *document, const struct choices *choices)
{
    progress_clear();
    if (choices->json) {
        json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
        putchar('\n');
    } else {
        document_print(document, stdout);
    }
    output_close(stdout, "-");
}

static json_t *report_on(const char *path, int process, struct recording **kept)
{
    struct recording *recording = recording_load(path, process);
    json_t *report = summarise(recording);
    if (kept)
        *kept = recording;
    else
        recording_free(recording);
    return report;
}

int run_report(int count, char **arguments)
{
    struct choices choices = {0};
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &choices.json, "Print JSON, with every row", NULL},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &choices.html, "Write a page with a timeline", "OUT"},
        {"process", 0, 0, G_OPTION_ARG_INT, &choices.process, "Only the Nth process, from 1", "N"},
        {0}};
    char **paths = parse_arguments(
        count, arguments,
        &(struct usage){.operands = "[TRACE [LATER_TRACE]]",
                        .summary = "Says where the time went in a trace (default: " DEFAULT_TRACE
                                   "), or compares two.",
                        .options = options,
                        .most = 2});
    bool compares = paths[0] && paths[1];
    struct recording *recording = NULL;
    json_t *report = report_on(paths[0] ? paths[0] : DEFAULT_TRACE, choices.process,
                               choices.html && !compares ? &recording : NULL);
    if (compares)
        report = compare_reports(report, report_on(paths[1], choices.process, NULL));

    enum detail detail = choices.html ? DETAIL_PAGE : DETAIL_FULL;
    GPtrArray *document =
        compares ? document_from_comparison(report, detail) : document_from_report(report, detail);
    if (choices.html)
        page_write(choices.html, document, recording);
    if (choices.json || !choices.html)
        print_report(report, document, &choices);
    g_ptr_array_unref(document);
    json_decref(report);
    if (recording)
        recording_free(recording);
    g_free(choices.html);
    return EXIT_SUCCESS;
}
