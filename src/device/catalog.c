#include "device/catalog.h"

#include "base/cores.h"
#include "base/process.h"
#include "base/settings.h"
#include "base/sized.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

/* The devices of one back end. */
struct shelf {
    pthread_once_t once;
    void (*stock)(void);
    struct device_entry *entries;
    size_t count;
    char why_empty[256];
    unsigned generation; /* of the process that loaded the driver */
    atomic_bool guards_exit;
};

static void stock_cpu(void);
static void stock_cuda(void);
static void stock_opencl(void);

static struct shelf shelves[] = {
    [DAGR_BACKEND_CPU] = {.once = PTHREAD_ONCE_INIT, .stock = stock_cpu},
    [DAGR_BACKEND_CUDA] = {.once = PTHREAD_ONCE_INIT, .stock = stock_cuda},
    [DAGR_BACKEND_OPENCL] = {.once = PTHREAD_ONCE_INIT, .stock = stock_opencl},
};

static void stock_cpu(void)
{
    static struct device_entry cpu = {.info = {.id = "cpu", .name = "CPU threads"}};
    cpu.info.compute_units = cores_available();
    cpu.info.memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    cpu.info.largest_buffer_bytes = cpu.info.memory_bytes;
    shelves[DAGR_BACKEND_CPU].entries = &cpu;
    shelves[DAGR_BACKEND_CPU].count = 1;
}

static void stock_from_driver(const struct backend *backend)
{
    struct shelf *shelf = &shelves[backend->kind];
    shelf->generation = process_generation;
    dagr_status status = process_enter_driver();
    if (!status) {
        status = backend->list(&shelf->entries, &shelf->count);
        process_leave_driver();
    }
    if (status)
        shelf->count = 0;
    snprintf(shelf->why_empty, sizeof shelf->why_empty, "%s",
             status ? dagr_last_error() : "the driver lists no device");
    for (size_t i = 0; i < shelf->count; i++) {
        struct device_entry *entry = &shelf->entries[i];
        snprintf(entry->id, sizeof entry->id, "%s:%zu", backend->name, i);
        entry->backend = backend;
        entry->info.backend = backend->kind;
        entry->info.id = entry->id;
        entry->info.name = entry->name;
    }
}

static void stock_cuda(void)
{
    stock_from_driver(&cuda_backend);
}

static void stock_opencl(void)
{
    stock_from_driver(&opencl_backend);
}

static const struct shelf *shelf_of(dagr_backend kind)
{
    pthread_once(&shelves[kind].once, shelves[kind].stock);
    return &shelves[kind];
}

/* A driver's threads and contexts do not survive a fork. */
static size_t usable_count(dagr_backend kind)
{
    const struct shelf *shelf = shelf_of(kind);
    return kind == DAGR_BACKEND_CPU || shelf->generation == process_generation ? shelf->count : 0;
}

void catalog_guard_exit(const struct device_entry *entry)
{
    if (!atomic_exchange(&shelves[entry->info.backend].guards_exit, true))
        process_guard_exit();
}

/* ---- Device strings ---- */

enum { ANY_GPU = COUNT_OF(shelves), ALL_DEVICES };

static const char *const kind_names[] = {
    [DAGR_BACKEND_CPU] = "cpu", [DAGR_BACKEND_CUDA] = "cuda", [DAGR_BACKEND_OPENCL] = "opencl",
    [ANY_GPU] = "gpu",          [ALL_DEVICES] = "all",
};

struct choice {
    size_t kind, index;
    bool joins_next; /* a plus sign follows */
};

/* Reads one name and the comma or plus sign after it. At the end of the string, *text becomes NULL.
 */
static bool parse_choice(const char **text, struct choice *choice)
{
    static const char spaces[] = " \t\r\n";
    const char *at = *text + strspn(*text, spaces);
    size_t length = strcspn(at, ":,+ \t\r\n");
    *choice = (struct choice){0};
    while (strlen(kind_names[choice->kind]) != length ||
           strncasecmp(at, kind_names[choice->kind], length) != 0)
        if (++choice->kind == COUNT_OF(kind_names))
            return false;
    at += length;
    if (*at == ':' && choice->kind != ALL_DEVICES && isdigit((unsigned char)at[1])) {
        char *end;
        choice->index = strtoul(at + 1, &end, 10);
        at = end;
    }
    at += strspn(at, spaces);
    choice->joins_next = *at == '+';
    *text = *at == ',' || *at == '+' ? at + 1 : NULL;
    return *text || !*at;
}

static dagr_status check_selector(const char *selector, const char *source)
{
    struct choice choice;
    for (const char *rest = selector; rest;)
        if (!parse_choice(&rest, &choice))
            return FAIL(DAGR_ERROR_INVALID,
                        "%s '%s' makes no sense: use cpu, gpu, cuda or opencl, each with an "
                        "optional :N, or all; separated by commas, or joined by plus signs",
                        source, selector);
    return DAGR_OK;
}

static const struct device_entry *find_choice(struct choice choice)
{
    bool any_gpu = choice.kind == ANY_GPU;
    dagr_backend kind = (dagr_backend)choice.kind;
    if (any_gpu) /* OpenCL would list the same GPUs again */
        kind = usable_count(DAGR_BACKEND_CUDA) ? DAGR_BACKEND_CUDA : DAGR_BACKEND_OPENCL;
    for (size_t i = 0; i < usable_count(kind); i++) {
        const struct device_entry *entry = &shelves[kind].entries[i];
        if ((!any_gpu || entry->info.is_gpu) && choice.index-- == 0)
            return entry;
    }
    return NULL;
}

static void select_entry(struct selection *selection, const struct device_entry *entry)
{
    for (size_t i = 0; i < selection->count; i++)
        if (selection->entries[i] == entry)
            return;
    if (selection->count < MAX_SELECTED)
        selection->entries[selection->count++] = entry;
}

/* Returns false if there is no such device. */
static bool select_choice(struct selection *selection, struct choice choice)
{
    if (choice.kind != ALL_DEVICES) {
        const struct device_entry *entry = find_choice(choice);
        if (entry)
            select_entry(selection, entry);
        return entry;
    }
    for (size_t kind = 0; kind < COUNT_OF(shelves); kind++)
        for (size_t i = 0; i < usable_count((dagr_backend)kind); i++)
            select_entry(selection, &shelves[kind].entries[i]);
    return true;
}

/* Adds to the error message what a back end has. */
static void describe_shelf(dagr_backend kind, bool gpus_only)
{
    const struct shelf *shelf = shelf_of(kind);
    const char *message = dagr_last_error(), *name = kind_names[kind];
    if (!shelf->count)
        error_format("%s; %s: %s", message, name, shelf->why_empty);
    else if (!usable_count(kind))
        error_format("%s; %s: the driver was loaded before fork", message, name);
    else
        error_format("%s; %s has %zu device%s%s", message, name, shelf->count,
                     shelf->count == 1 ? "" : "s", gpus_only ? ", but no such GPU" : "");
}

dagr_status catalog_check_setting(void)
{
    return check_selector(setting_text("DAGR_DEVICE"), "DAGR_DEVICE");
}

dagr_status catalog_find(const char *selector, struct selection *selection)
{
    TRY(selector ? check_selector(selector, "the device string") : catalog_check_setting());
    const char *source = selector ? "" : ", which DAGR_DEVICE asks for";
    selector = selector ? selector : setting_text("DAGR_DEVICE");
    selector = selector ? selector : "cpu";

    bool asked[COUNT_OF(kind_names)] = {0};
    struct choice choice;
    bool complete = true;
    selection->count = 0;
    for (const char *rest = selector; rest && parse_choice(&rest, &choice);) {
        if (!select_choice(selection, choice)) {
            asked[choice.kind] = true;
            complete = false;
        }
        if (choice.joins_next)
            continue;
        if (complete)
            return DAGR_OK;
        complete = true;
        selection->count = 0;
    }
    error_format("there is no device '%s'%s", selector, source);
    for (size_t kind = 0; kind < COUNT_OF(shelves); kind++)
        if (asked[kind] || (asked[ANY_GPU] && kind != DAGR_BACKEND_CPU))
            describe_shelf((dagr_backend)kind, !asked[kind]);
    return DAGR_ERROR_NO_DEVICE;
}

/* ---- Public ---- */

size_t dagr_device_count(void)
{
    size_t count = 0;
    for (size_t kind = 0; kind < COUNT_OF(shelves); kind++)
        count += usable_count((dagr_backend)kind);
    return count;
}

dagr_status dagr_device_get_sized(size_t index, dagr_device_info *info, size_t info_size)
{
    REQUIRE(info);
    size_t before = 0;
    for (size_t kind = 0; kind < COUNT_OF(shelves); kind++) {
        size_t count = usable_count((dagr_backend)kind);
        if (index - before < count) {
            sized_write(info, info_size, &shelves[kind].entries[index - before].info, sizeof *info);
            return DAGR_OK;
        }
        before += count;
    }
    return FAIL(DAGR_ERROR_NO_DEVICE, "there is no device %zu: there are %zu", index, before);
}

dagr_status dagr_device_find_sized(const char *device, dagr_device_info *info, size_t info_size)
{
    REQUIRE(info);
    struct selection selection = {0};
    TRY(catalog_find(device, &selection));
    sized_write(info, info_size, &selection.entries[0]->info, sizeof *info);
    return DAGR_OK;
}
