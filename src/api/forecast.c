#include "api/forecast.h"

/* A first run may include compiling the kernel, so it takes this many to be believed. */
enum { SAMPLES_NEEDED = 2 };

static bool is_measured(const struct experience *experience)
{
    return experience->samples >= SAMPLES_NEEDED;
}

void forecast_predict(const struct forecast *forecast, const struct selection *devices, double work,
                      struct outlook *outlooks)
{
    double best = 0;
    bool best_is_gpu = false, has_gpu = false;
    for (size_t i = 0; i < devices->count; i++) {
        const dagr_device_info *info = &devices->entries[i]->info;
        struct outlook *outlook = &outlooks[i];
        outlook->measured = outlook->usable && is_measured(&forecast->on[i]);
        outlook->duration = forecast->on[i].ns_per_work * work;
        if (info->backend != DAGR_BACKEND_CPU)
            outlook->duration = MAX(outlook->duration, QUICK_LAUNCH / 2.0);
        has_gpu |= outlook->usable && info->is_gpu;
        if (outlook->measured && (best == 0 || outlook->duration < best)) {
            best = outlook->duration;
            best_is_gpu = info->is_gpu;
        }
    }
    /* An unknown device is taken to match the best, but a CPU to be far behind a GPU. */
    bool behind_gpu = best == 0 ? has_gpu : best_is_gpu;
    best = best == 0 ? QUICK_LAUNCH + work / UNKNOWN_WORK_PER_NS : best;
    for (size_t i = 0; i < devices->count; i++)
        if (!outlooks[i].measured)
            outlooks[i].duration =
                best * (behind_gpu && !devices->entries[i]->info.is_gpu ? GPU_ADVANTAGE : 1);
}

bool forecast_should_try(const struct forecast *forecast, size_t device, double cost)
{
    const struct experience *experience = &forecast->on[device];
    return experience->tries == experience->samples &&
           cost * (experience->tries + 1) * TRIAL_SHARE_DIVISOR <= forecast->spent;
}

bool forecast_choose(struct forecast *forecast, size_t device, const struct outlook *outlooks,
                     size_t count, bool may_sample)
{
    struct experience *chosen = &forecast->on[device];
    double duration = outlooks[device].duration;
    for (size_t i = 0; i < count && outlooks[device].measured; i++)
        if (outlooks[i].measured && outlooks[i].duration < duration)
            forecast->on[i].regret += duration - outlooks[i].duration;
    chosen->regret = 0;
    forecast->spent += outlooks[device].measured ? duration : 0;

    if (!may_sample || (chosen->tries >= SAMPLES_NEEDED && chosen->tasks_until_sample--))
        return false;
    chosen->tasks_until_sample = TASKS_PER_FORECAST_SAMPLE;
    chosen->tries++;
    return true;
}

void forecast_forget_try(struct forecast *forecast, size_t device)
{
    forecast->on[device].tries -= forecast->on[device].tries > 0;
}

void forecast_learn(struct forecast *forecast, size_t device, double work, uint64_t duration)
{
    struct experience *experience = &forecast->on[device];
    double sample = (double)MAX(duration, 1) / work, known = experience->ns_per_work;
    /* Delays only ever add, so a shorter time is believed at once and a longer one gradually. */
    if (!experience->samples || sample < known)
        experience->ns_per_work = sample;
    else if (is_measured(experience))
        experience->ns_per_work = known + (sample - known) / 4;
    experience->samples++;
}
