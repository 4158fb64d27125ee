/* Stands in for VTune and for Nsight, and prints to stderr what each is told, a line for each call:
 * the interface, the call, the thread, the domain, an id and a name, separated by tabs. */
#include "collector/itt.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_NAMES = 256 };

struct name {
    struct itt_domain domain;
    struct itt_string string;
    char text[64];
};

static void report(const char *interface, const char *call, const char *domain, uint64_t id,
                   const char *name)
{
    dprintf(STDERR_FILENO, "%s\t%s\t%d\t%s\t%" PRIu64 "\t%s\n", interface, call, gettid(), domain,
            id, name);
}

static struct name *keep_name(const char *interface, const char *text)
{
    static struct name names[MOST_NAMES];
    static atomic_size_t count;
    size_t index = count++;
    if (index >= MOST_NAMES)
        abort();
    struct name *name = &names[index];
    snprintf(name->text, sizeof name->text, "%s", text);
    name->domain.enabled = 1;
    name->domain.name = name->string.text = name->text;
    report(interface, "name", "", 0, text);
    return name;
}

/* ---- ITT ---- */

static struct itt_domain *create_domain(const char *text)
{
    return &keep_name("itt", text)->domain;
}

static struct itt_string *create_string(const char *text)
{
    return &keep_name("itt", text)->string;
}

static void begin_task(const struct itt_domain *domain, struct itt_id id, struct itt_id parent,
                       const struct itt_string *name)
{
    (void)parent;
    report("itt", "begin", domain->name, id.parts[1], name->text);
}

static void end_task(const struct itt_domain *domain)
{
    report("itt", "end", domain->name, 0, "");
}

static void create_id(const struct itt_domain *domain, struct itt_id id)
{
    report("itt", "create", domain->name, id.parts[1], "");
}

static void destroy_id(const struct itt_domain *domain, struct itt_id id)
{
    report("itt", "destroy", domain->name, id.parts[1], "");
}

void __itt_api_init(struct itt_library *library, int groups)
{
    (void)groups;
    static const struct itt_offer offers[] = {
        {"__itt_domain_create", (itt_function *)create_domain},
        {"__itt_string_handle_create", (itt_function *)create_string},
        {"__itt_task_begin", (itt_function *)begin_task},
        {"__itt_task_end", (itt_function *)end_task},
        {"__itt_id_create", (itt_function *)create_id},
        {"__itt_id_destroy", (itt_function *)destroy_id},
    };
    itt_fill_table(library, offers, sizeof offers / sizeof *offers);
}

/* ---- NVTX, whose handles here are texts ---- */

static const char *create_nvtx_domain(const char *text)
{
    return keep_name("nvtx", text)->text;
}

static const char *register_string(const char *domain, const char *text)
{
    (void)domain;
    return keep_name("nvtx", text)->text;
}

static int push_range(const char *domain, const nvtxEventAttributes_t *range)
{
    report("nvtx", "begin", domain, range->payload.ullValue, range->message.ascii);
    return 0;
}

static int pop_range(const char *domain)
{
    report("nvtx", "end", domain, 0, "");
    return 0;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table;
    unsigned size;
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size);
    *table[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_nvtx_domain;
    *table[NVTX_CBID_CORE2_DomainRegisterStringA] = (NvtxFunctionPointer)register_string;
    *table[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push_range;
    *table[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop_range;
    return 1;
}
