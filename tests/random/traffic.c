/* How many bytes a program must move between the host and its devices. */
#include "random/oracle.h"

/* A set of memories has a bit for each device, and this one for the host. */
enum { HOST = 1U << MOST_DEVICES, EVERYWHERE = 2 * HOST - 1 };

static unsigned memories_of(const oracle *self, dagr_backend backend)
{
    unsigned memories = 0;
    for (size_t d = 0; d < self->program->machine->device_count; d++)
        if (self->program->machine->devices[d].backend == backend)
            memories |= 1U << d;
    return memories;
}

static unsigned memory_for(const oracle *self, const struct step *step)
{
    const unsigned memory = 1U << self->program->queues[step->queue].device;
    const bool is_for_host = step->kind == STEP_MAP || step->kind == STEP_UPDATE_HOST ||
                             step->kind == STEP_GATE || step->form == FORM_HOST;
    return is_for_host || memory & memories_of(self, DAGR_BACKEND_CPU) ? HOST : memory;
}

static void count_move(byte_bounds *bytes, const element_model *element)
{
    bytes->most += sizeof element->word;
    if (!element->invalid && !element->moves_are_optional)
        bytes->least += sizeof element->word;
}

static void bring_to_host(oracle *self, element_model *element)
{
    if (!(element->missing_from & HOST))
        return;
    count_move(&self->to_host, element);
    if (element->may_be_on_host)
        self->to_host.most -= sizeof element->word; /* the hint has been charged for it */
    element->missing_from &= ~HOST;
}

static void bring(oracle *self, element_model *element, unsigned memory)
{
    if (!(element->missing_from & memory))
        return;
    const unsigned cuda = memories_of(self, DAGR_BACKEND_CUDA);
    const bool goes_directly = memory & cuda && cuda & ~element->missing_from;
    if (!goes_directly)
        bring_to_host(self, element);
    if (memory != HOST)
        count_move(&self->to_devices, element);
    element->missing_from &= ~memory;
}

/* Only whole regions are written back, and the model does not know which of them a box holds. */
static void model_wont_need(oracle *self, const buffer_access *access, unsigned memory)
{
    const bool is_whole = access->element_count == volume_of(self->program->layouts[0].shape);
    for (size_t n = 0; n < access->element_count; n++) {
        element_model *element = element_of(self, access, n);
        if (element->missing_from & memory || !(element->missing_from & HOST))
            continue;
        if (is_whole) {
            bring_to_host(self, element);
        } else if (!element->may_be_on_host) {
            element->may_be_on_host = true;
            self->to_host.most += sizeof element->word;
        }
    }
}

static void model_reads(oracle *self, const buffer_access *access, unsigned memory)
{
    if (access->mode != DAGR_ARG_OVERWRITE && access->buffer < DATA_BUFFERS)
        for (size_t n = 0; n < access->element_count; n++)
            bring(self, element_of(self, access, n), memory);
}

/* A mapping that fails writes nothing, but may already have given up the other copies. */
static void model_writes(oracle *self, const buffer_access *access, unsigned memory,
                         bool is_refused)
{
    for (size_t n = 0; n < access->element_count && access->mode != DAGR_ARG_READ; n++) {
        element_model *element = element_of(self, access, n);
        element->missing_from = EVERYWHERE & ~memory;
        element->may_be_on_host = false;
        element->moves_are_optional = is_refused;
    }
}

void model_traffic(oracle *self, const struct step *step, const observation *seen)
{
    const unsigned memory = memory_for(self, step);
    if (step->kind == STEP_WONT_NEED) {
        model_wont_need(self, &step->accesses[0], memory);
    } else if (step->form != FORM_EMPTY) {
        const bool is_refused = step->kind == STEP_MAP && seen->status != DAGR_OK;
        for (size_t i = 0; i < step->access_count; i++)
            model_reads(self, &step->accesses[i], memory);
        for (size_t i = 0; i < step->access_count; i++)
            model_writes(self, &step->accesses[i], memory, is_refused);
    }
}

/* Memory that the runtime owns starts as zeros, which any device can make for itself. */
void model_initial_traffic(oracle *self)
{
    for (size_t b = 0; b < DATA_BUFFERS; b++)
        for (size_t n = 0; n < volume_of(self->program->layouts[b].shape); n++)
            self->elements[b][n].missing_from = is_wrapped(b) ? EVERYWHERE & ~HOST : 0;
}

/* Every buffer ends up written back or mapped. */
void model_final_traffic(oracle *self)
{
    for (size_t b = 0; b < DATA_BUFFERS; b++)
        for (size_t n = 0; n < WORDS; n++)
            bring_to_host(self, &self->elements[b][n]);
}

#define GROWTH(self, field) ((self)->record->stats_after.field - (self)->record->stats_before.field)

static void require_bytes(const oracle *self, const char *where, uint64_t seen, byte_bounds bounds)
{
    const bool is_exact = GROWTH(self, evictions) == 0 && GROWTH(self, coarsenings) == 0;
    require(self, bounds.least <= seen && (seen <= bounds.most || !is_exact),
            "%" PRIu64 " bytes went to %s, not %" PRIu64 " to %" PRIu64, seen, where, bounds.least,
            bounds.most);
}

static bool places_every_task_itself(const struct program *program)
{
    for (size_t q = 0; q < QUEUES; q++)
        if (program->queues[q].device != program->queues[q].other_device)
            return false;
    return true;
}

void check_traffic(const oracle *self)
{
    if (!self->program->is_alone || !places_every_task_itself(self->program))
        return;
    require(self, self->program->budget || GROWTH(self, evictions) == 0,
            "%" PRIu64 " regions were evicted with room to spare", GROWTH(self, evictions));
    require_bytes(self, "devices",
                  GROWTH(self, bytes_uploaded) + GROWTH(self, bytes_between_devices),
                  self->to_devices);
    require_bytes(self, "the host", GROWTH(self, bytes_downloaded), self->to_host);
}
