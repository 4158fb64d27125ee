#include "report/findings.h"

#include "console.h"
#include "report/rows.h"

/* Each is set so that fixing what it finds would be worth the trouble. Shares are of the run. */
static const double SHORTEST_RUN_NS = 1e6;
static const double UNDERUSED = 0.7;
static const double FINE_ON_CPU_NS = 1e3, FINE_ELSEWHERE_NS = 1e4, LAUNCH_NS = 4e3;
static const double FEWEST_FINE_TASKS = 1000, FINE_SHARE = 0.25;
static const double FEWEST_ROUND_TRIPS = 3, BOUNCING_SHARE = 0.1;
static const double FEWEST_IN_CHAIN = 3, FEWEST_SUBMITS = 8, MAJOR_SHARE = 0.5, PATH_SHARE = 0.75;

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
        "such tasks took about %.0f%% of the run. Give each task more work, or use one range.",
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
        if (number_in(buffer, "round_trips") >= FEWEST_ROUND_TRIPS) {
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

static bool is_major(const struct inquiry *inquiry, double ns)
{
    return ns >= MAJOR_SHARE * inquiry->wall;
}

static const json_t *first_row(const json_t *object, const char *table)
{
    return json_array_get(json_object_get(object, table), 0);
}

/* The longest of the critical path's steps that is, or is not, a mapping. */
static const json_t *longest_step(const struct inquiry *inquiry, bool is_mapping)
{
    const json_t *step;
    FOR_EACH_ROW (step, inquiry->path, "steps")
        if (!*text_in(step, "device") == is_mapping)
            return step;
    return NULL;
}

static void find_slow_host(struct inquiry *inquiry)
{
    double building = number_in(inquiry->summary, "building_ns"),
           mapped = number_in(inquiry->path, "mappings_ns");
    double own = number_in(inquiry->path, "program_ns") - building;
    const char *mapping = text_in(longest_step(inquiry, true), "name");
    if (is_major(inquiry, building))
        add_finding(inquiry, "builds", "",
                    "Building kernels takes %.0f%% of the run. Build them beforehand with "
                    "dagr_kernel_build, or load PTX, cubin or SPIR-V.",
                    percent_of_run(inquiry, building));
    else if (is_major(inquiry, mapped))
        add_finding(
            inquiry, "mapping", mapping,
            "Mappings hold tasks back for %.0f%% of the run, '%s' the longest. Unmap sooner, map "
            "only the part that you need, or do that work in a task.",
            percent_of_run(inquiry, mapped), mapping);
    else if (is_major(inquiry, own + mapped) &&
             number_in(inquiry->summary, "tasks") >= FEWEST_SUBMITS)
        add_finding(
            inquiry, "submitter", "",
            "The submitting thread is the bottleneck: it spends %.0f%% of the run in its own code, "
            "or in waits that Dagr cannot see, while the devices lack work. Move that code into tasks.",
            percent_of_run(inquiry, own + mapped));
}

static void find_commuting(struct inquiry *inquiry)
{
    const json_t *set = json_object_get(inquiry->summary, "commuting");
    if (number_in(set, "count") >= FEWEST_IN_CHAIN && is_major(inquiry, number_in(set, "total_ns")))
        add_finding(
            inquiry, "serial_buffer", text_in(set, "name"),
            "Buffer '%s' serialises %.0f tasks that commute on it, which take %.0f%% of the run "
            "while cores are idle. They run one at a time; with dagr_reduce they could run together.",
            text_in(set, "name"), number_in(set, "count"),
            percent_of_run(inquiry, number_in(set, "total_ns")));
}

static void find_chain(struct inquiry *inquiry)
{
    const json_t *link = first_row(inquiry->path, "links");
    const char *cause = text_in(link, "cause"), *name = text_in(link, "name");
    double tasks = number_in(link, "count") + 1, ns = number_in(link, "total_ns");
    if (tasks <= FEWEST_IN_CHAIN || !is_major(inquiry, ns))
        return;
    if (g_str_equal(cause, "buffer"))
        add_finding(
            inquiry, "serial_buffer", name,
            "Buffer '%s' serialises a chain of %.0f tasks, which takes %.0f%% of the run while "
            "cores are idle. If they add into it, use dagr_reduce; if they use different parts, "
            "name only those; if it is scratch space, have several.",
            name, tasks, percent_of_run(inquiry, ns));
    else if (g_str_equal(cause, "queue"))
        add_finding(
            inquiry, "serial_queue", name,
            "Queue '%s' serialises %.0f tasks, which take %.0f%% of the run while cores are idle. "
            "Without .in_order and barriers, only conflicts would order them.",
            name, tasks, percent_of_run(inquiry, ns));
    else if (g_str_equal(cause, "wait"))
        add_finding(
            inquiry, "serial_waits", text_in(first_row(inquiry->summary, "waits"), "name"),
            "The program's waits, '%s' above all, serialise %.0f tasks, which take %.0f%% of the run "
            "while cores are idle. Submit more before waiting: Dagr keeps the order.",
            text_in(first_row(inquiry->summary, "waits"), "name"), tasks,
            percent_of_run(inquiry, ns));
}

/* For when no one cause explains it. */
static void find_long_path(struct inquiry *inquiry)
{
    double moving = number_in(inquiry->path, "transfers_ns"),
           all = moving + number_in(inquiry->path, "tasks_ns");
    const char *step = text_in(longest_step(inquiry, false), "name");
    /* A host task may be blocked, or may use any number of cores of its own. */
    bool is_on_host = g_str_equal(text_in(longest_step(inquiry, false), "device"), "host");
    if (is_major(inquiry, moving))
        add_finding(
            inquiry, "transfers", step,
            "Transfers that no work hides take %.0f%% of the run, '%s' the longest. Move only the part "
            "that is needed, or split the data so that one part moves while another is in use.",
            percent_of_run(inquiry, moving), step);
    else if (all >= PATH_SHARE * inquiry->wall && !is_on_host)
        add_finding(
            inquiry, "long_path", step,
            "There is too little to do at once: the tasks of the critical path take %.0f%% of the run "
            "while cores are idle, '%s' the longest. Split them, or remove dependencies between them.",
            percent_of_run(inquiry, all), step);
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
    /* Each of these would also set off those below it. */
    bool is_explained = find_fine_tasks(&inquiry);
    is_explained |= find_bouncing(&inquiry);
    if (is_explained || !devices_are_underused(summary))
        return inquiry.findings;
    static void (*const searches[])(struct inquiry *) = {find_slow_host, find_commuting, find_chain,
                                                         find_long_path};
    for (size_t i = 0; i < G_N_ELEMENTS(searches) && !json_array_size(inquiry.findings); i++)
        searches[i](&inquiry);
    return inquiry.findings;
}
