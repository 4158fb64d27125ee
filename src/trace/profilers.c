#include "trace/profilers.h"

#include "base/error.h"
#include "base/settings.h"

#include <pthread.h>

enum { LEVEL_OFF, LEVEL_TASKS, LEVEL_SHARES };

static atomic_size_t tagging_level;

bool profilers_want_shares(void)
{
    return LOAD_RELAXED(&tagging_level) == LEVEL_SHARES;
}

#ifdef DAGR_TAGGING

#include <ittnotify.h>
#include <nvtx3/nvToolsExt.h>

/* NULL where nothing is attached. */
static __itt_domain *itt_domains[PROFILER_DOMAINS];
static nvtxDomainHandle_t nvtx_domains[PROFILER_DOMAINS];

static void create_domains(void)
{
    static const char *const names[] = {"dagr::execute", "dagr::create"};
    __itt_get_collection_state(); /* loads the collector, which creating a domain need not */
    for (size_t i = 0; i < PROFILER_DOMAINS; i++) {
        __itt_domain *domain = __itt_domain_create(names[i]);
        itt_domains[i] = __itt_task_begin_ptr ? domain : NULL;
        nvtx_domains[i] = nvtxDomainCreateA(names[i]);
    }
}

static bool find_profilers(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_domains);
    return itt_domains[DOMAIN_EXECUTE] || nvtx_domains[DOMAIN_EXECUTE];
}

/* The address keeps Dagr's ids apart from other libraries'. */
static __itt_id itt_id_of(uint64_t id)
{
    return id ? __itt_id_make(itt_domains, id) : __itt_null;
}

static void begin_itt_task(const __itt_domain *domain, struct label *label, uint64_t id)
{
    if (UNLIKELY(!label->itt_string))
        label->itt_string = __itt_string_handle_create(label->text);
    __itt_task_begin(domain, itt_id_of(id), __itt_null, label->itt_string);
}

/* NVTX registers a string for one domain, and builds are too rare to need it. */
static void begin_nvtx_range(enum profiler_domain domain, struct label *label, uint64_t id)
{
    nvtxEventAttributes_t range = {.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .payloadType = id ? NVTX_PAYLOAD_TYPE_UNSIGNED_INT64 : 0,
                                   .payload.ullValue = id,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = label->text};
    if (domain == DOMAIN_EXECUTE) {
        if (UNLIKELY(!label->nvtx_string))
            label->nvtx_string = nvtxDomainRegisterStringA(nvtx_domains[domain], label->text);
        range.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
        range.message.registered = label->nvtx_string;
    }
    nvtxDomainRangePushEx(nvtx_domains[domain], &range);
}

void profilers_begin(enum profiler_domain domain, struct label *label, uint64_t id)
{
    if (itt_domains[domain])
        begin_itt_task(itt_domains[domain], label, id);
    if (nvtx_domains[domain])
        begin_nvtx_range(domain, label, id);
}

void profilers_end(enum profiler_domain domain)
{
    if (nvtx_domains[domain])
        nvtxDomainRangePop(nvtx_domains[domain]);
    __itt_task_end(itt_domains[domain]);
}

void profilers_create_id(uint64_t id)
{
    __itt_id_create(itt_domains[DOMAIN_EXECUTE], itt_id_of(id));
}

void profilers_destroy_id(uint64_t id)
{
    __itt_id_destroy(itt_domains[DOMAIN_EXECUTE], itt_id_of(id));
}

#else

static bool find_profilers(void)
{
    return false;
}

void profilers_begin(enum profiler_domain domain, struct label *label, uint64_t id)
{
    (void)domain, (void)label, (void)id;
}

void profilers_end(enum profiler_domain domain)
{
    (void)domain;
}

void profilers_create_id(uint64_t id)
{
    (void)id;
}

void profilers_destroy_id(uint64_t id)
{
    (void)id;
}

#endif

dagr_status profilers_attach(void)
{
    size_t level = LEVEL_SHARES;
    TRY(setting_number("DAGR_ITT_TASK_LEVEL", LEVEL_OFF, LEVEL_SHARES, &level));
    tagging_level = level;
    if (level != LEVEL_OFF && find_profilers())
        observers |= OBSERVER_PROFILER;
    else
        observers &= ~(unsigned)OBSERVER_PROFILER;
    return DAGR_OK;
}
