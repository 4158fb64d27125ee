#include "report/findings.h"

#include "console.h"
#include "report/rows.h"

/* Each is set so that fixing what it finds would be worth the trouble. Shares are of the run. */
static const double SHORTEST_RUN_NS = 1e6;
static const double UNDERUSED = 0.7;
static const double FINE_ON_CPU_NS = 1e3, FINE_ELSEWHERE_NS = 1e4, LAUNCH_NS = 4e3;
static const double FEWEST_FINE_TASKS = 1000, FINE_SHARE = 0.25;
static const double FEWEST_ROUND_TRIPS = 3, BOUNCING_SHARE = 0.1;
static const double FEWEST_IN_CHAIN = 3, CHAIN_SHARE = 0.5;
static const double FEWEST_SUBMITS = 8, SUBMITTER_SHARE = 0.5;

struct inquiry {
    const json_t *summary, *path;
    double wall;
    json_t *findings;
};

static void add_finding(struct inquiry *inquiry, const char *kind, const char *subject,
                        const char *format, ...) G_GNUC_PRINTF(4, 5);

static void add_finding(struct inquiry *inquiry, const char *kind, const char *subject,
                        const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *text = json_vsprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(inquiry->findings,
                          json_pack("{ssssso}", "kind", kind, "subject", subject, "text", text));
}

static double percent_of_run(const struct inquiry *inquiry, double ns)
{
    return 100 * MIN(ns / inquiry->wall, 1);
}

/* What handing out the kernel's tasks cost, if they are too small to be worth that; or 0. */
static double overhead_if_fine(const json_t *kernel)
{
    bool on_cpu = g_str_equal(text_in(kernel, "device"), "cpu");
    double count = number_in(kernel, "count");
    if (count < FEWEST_FINE_TASKS ||
        number_in(kernel, "median_ns") >= (on_cpu ? FINE_ON_CPU_NS : FINE_ELSEWHERE_NS))
        return 0;
    return MAX(number_in(kernel, "submitting_ns"), on_cpu ? 0 : count * LAUNCH_NS);
}

static bool find_fine_tasks(struct inquiry *inquiry)
{
    const json_t *kernel, *worst = NULL;
    double overhead = 0;
    FOR_EACH_ROW (kernel, inquiry->summary, "kernels") {
        overhead += overhead_if_fine(kernel);
        worst = overhead_if_fine(kernel) > overhead_if_fine(worst) ? kernel : worst;
    }
    if (overhead < FINE_SHARE * inquiry->wall)
        return false;
    g_autofree char *count = format_count((guint64)number_in(worst, "count"));
    g_autofree char *median = format_duration(number_in(worst, "median_ns"));
    add_finding(
        inquiry, "too_fine", text_in(worst, "name"),
        "Tasks are too fine: '%s' ran %s times on %s, for %s in the median, and handing out "
        "such tasks took %.0f%% of the run. Give each task more work, or use one range.",
        text_in(worst, "name"), count, text_in(worst, "device"), median,
        percent_of_run(inquiry, overhead));
    return true;
}

static bool find_bouncing(struct inquiry *inquiry)
{
    const json_t *buffer, *worst = NULL;
    double total = 0;
    size_t count = 0;
    FOR_EACH_ROW (buffer, inquiry->summary, "buffers") {
        /* By bytes too, or else a buffer that goes once in tiles would seem to bounce. */
        double peer = number_in(buffer, "peer_copies");
        double trips = MIN(number_in(buffer, "uploads"), number_in(buffer, "downloads")) + peer / 2;
        double by_bytes =
            number_in(buffer, "bytes_moved") / (2 * MAX(number_in(buffer, "bytes"), 1));
        if (MIN(trips, by_bytes) >= FEWEST_ROUND_TRIPS) {
            worst = worst ? worst : buffer;
            total += number_in(buffer, "total_ns");
            count++;
        }
    }
    /* Transfers that other work hides cost nothing. */
    if (MIN(total, number_in(inquiry->path, "transfers_ns")) < BOUNCING_SHARE * inquiry->wall)
        return false;
    g_autofree char *bytes = g_format_size((guint64)number_in(worst, "bytes_moved"));
    g_autofree char *others =
        count > 1 ? g_strdup_printf(", with %zu more like it,", count - 1) : NULL;
    add_finding(
        inquiry, "bouncing", text_in(worst, "name"),
        "Buffer '%s' bounces between memories: it moved %.0f times, %s in all, which%s took "
        "%.0f%% of the run. Run the tasks that use it on one device, name only the part that "
        "each needs, or raise the device's budget.",
        text_in(worst, "name"),
        number_in(worst, "uploads") + number_in(worst, "downloads") +
            number_in(worst, "peer_copies"),
        bytes, others ? others : "", percent_of_run(inquiry, total));
    return true;
}

static void find_slow_submitter(struct inquiry *inquiry)
{
    double own =
        number_in(inquiry->path, "program_ns") - number_in(inquiry->summary, "building_ns");
    if (own >= SUBMITTER_SHARE * inquiry->wall &&
        number_in(inquiry->summary, "tasks") >= FEWEST_SUBMITS)
        add_finding(
            inquiry, "submitter", "",
            "The submitting thread is the bottleneck: its own code takes %.0f%% of the run, "
            "while the devices wait for work. Move that code into tasks, or submit from "
            "several threads.",
            percent_of_run(inquiry, own));
}

static void find_chain(struct inquiry *inquiry)
{
    const json_t *link = json_array_get(json_object_get(inquiry->path, "links"), 0);
    const char *cause = text_in(link, "cause"), *name = text_in(link, "name");
    double count = number_in(link, "count"),
           percent = percent_of_run(inquiry, number_in(link, "total_ns"));
    if (count < FEWEST_IN_CHAIN || percent < 100 * CHAIN_SHARE)
        return;
    if (g_str_equal(cause, "buffer"))
        add_finding(
            inquiry, "serial_buffer", name,
            "Buffer '%s' serialises a chain of %.0f tasks, which takes %.0f%% of the run while "
            "cores are idle. If they use different parts of it, give them views; if their "
            "order does not matter, use dagr_reduce or dagr_commute.",
            name, count + 1, percent);
    else if (g_str_equal(cause, "queue"))
        add_finding(
            inquiry, "serial_queue", "",
            "An in-order queue or its barriers serialise %.0f tasks, which take %.0f%% of the "
            "run while cores are idle. On an out-of-order queue, only conflicts order tasks.",
            count + 1, percent);
    else if (g_str_equal(cause, "wait"))
        add_finding(inquiry, "serial_waits", "",
                    "The program's waits serialise %.0f tasks, which take %.0f%% of the run while "
                    "cores are idle. Submit more before waiting: Dagr keeps the order.",
                    count + 1, percent);
}

static bool devices_are_underused(const json_t *summary)
{
    const json_t *device;
    FOR_EACH_ROW (device, summary, "devices")
        if (number_in(device, "utilisation") >= UNDERUSED)
            return false;
    return true;
}

json_t *find_bottlenecks(const json_t *summary)
{
    struct inquiry inquiry = {summary, json_object_get(summary, "critical_path"),
                              number_in(summary, "wall_ns"), json_array()};
    if (inquiry.wall < SHORTEST_RUN_NS)
        return inquiry.findings;
    /* Either of the first two also makes the submitter or a chain look slow. */
    bool is_explained = find_fine_tasks(&inquiry);
    is_explained |= find_bouncing(&inquiry);
    if (!is_explained && devices_are_underused(summary)) {
        find_slow_submitter(&inquiry);
        find_chain(&inquiry);
    }
    return inquiry.findings;
}
