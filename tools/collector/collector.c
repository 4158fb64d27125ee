/* An ITT collector: it adds any library's ITT tasks to the trace that DAGR_TRACE names. */
#include "itt.h"
#include "trace/records.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Domains and strings ----
 *
 * ITT gives one handle for one name. Each kind has a root among the interned labels, and a name's
 * label there holds its handle. */

static struct label domain_handles, string_handles;

static void *keep_first_handle(struct label *label, void *handle)
{
    void *first = NULL;
    if (atomic_compare_exchange_strong(&label->itt_string, &first, handle))
        return handle;
    free(handle);
    return first;
}

/* Dagr's own tasks are in the trace already. */
static bool is_wanted(const char *domain)
{
    return strncmp(domain, "dagr::", strlen("dagr::")) != 0;
}

static struct itt_domain *create_domain(const char *name)
{
    struct label *label = name ? label_intern(&domain_handles, name) : NULL;
    struct itt_domain *domain = label ? malloc(sizeof *domain) : NULL;
    if (!domain)
        return NULL;
    *domain = (struct itt_domain){.enabled = is_wanted(name), .name = label->text};
    return keep_first_handle(label, domain);
}

static struct itt_string *create_string(const char *text)
{
    struct label *label = text ? label_intern(&string_handles, text) : NULL;
    struct itt_string *string = label ? malloc(sizeof *string) : NULL;
    if (!string)
        return NULL;
    *string = (struct itt_string){.text = label->text};
    return keep_first_handle(label, string);
}

/* ---- Tasks ---- */

static struct label *label_of_task(struct itt_domain *domain, struct itt_string *name)
{
    if (!domain->attachment)
        domain->attachment = label_intern(NULL, domain->name);
    struct label *parent = domain->attachment, *label = name ? name->attachment : NULL;
    if (LIKELY(label && label->parent == parent))
        return label;
    label = label_intern(parent, name && name->text ? name->text : "unnamed");
    if (name)
        name->attachment = label;
    return label;
}

static void begin_task(struct itt_domain *domain, struct itt_id id, struct itt_id parent,
                       struct itt_string *name)
{
    (void)id, (void)parent;
    if (domain && domain->enabled)
        record_begin(SPAN_ITT_TASK, label_of_task(domain, name), 0);
}

static void begin_nameless_task(struct itt_domain *domain, struct itt_id id, struct itt_id parent,
                                void *function)
{
    (void)function;
    begin_task(domain, id, parent, NULL);
}

static void end_task(const struct itt_domain *domain)
{
    if (domain && domain->enabled)
        record_end(false);
}

void __itt_api_init(struct itt_library *library, int groups)
{
    (void)groups;
    static const struct itt_offer offers[] = {
        {"__itt_domain_create", (itt_function *)create_domain},
        {"__itt_string_handle_create", (itt_function *)create_string},
        {"__itt_task_begin", (itt_function *)begin_task},
        {"__itt_task_begin_fn", (itt_function *)begin_nameless_task},
        {"__itt_task_end", (itt_function *)end_task},
    };
    if (trace_start_from_setting())
        fprintf(stderr, "dagr: ITT tasks will not be recorded: %s\n", dagr_last_error());
    itt_fill_table(library, offers, COUNT_OF(offers));
    for (struct itt_domain *domain = library->domains; domain; domain = domain->next)
        domain->enabled = is_wanted(domain->name);
}
