#include "engine/worker/device_search.h"

bool hone_device_search_begin(struct hone_device_search *search, const struct hone_problem *problem,
                              const struct hone_backend *chosen, struct hone_error *error)
{
    enum hone_language language = problem->program.language;
    *search = (struct hone_device_search){language, {chosen}, .count = 1};
    if (chosen && chosen->languages & 1U << language)
        return true;
    search->count = hone_backends_for(language, search->backends);
    return !chosen || hone_fail(error, HONE_FAULT_INPUT, "%s: the %s backend does not take %s; use --backend %s",
                                problem->path, chosen->name, hone_language_names[language], search->backends[0]->name);
}

bool hone_device_search_next(struct hone_device_search *search, const char *reason, struct hone_error *error)
{
    hone_fail(&search->reasons, HONE_FAULT_UNAVAILABLE, "%s%s: %s; ", search->reasons.message,
              search->backends[0]->name, reason);
    search->count--;
    for (uint32_t i = 0; i < search->count; i++)
        search->backends[i] = search->backends[i + 1];
    bool needs_no_device = search->language == HONE_LANGUAGE_CUDA || search->language == HONE_LANGUAGE_HIP;
    return search->count ||
           hone_fail(error, HONE_FAULT_UNAVAILABLE, "there is no device for %s: %srun where `hone devices` shows one%s",
                     hone_language_names[search->language], search->reasons.message,
                     needs_no_device ? ", or compile without one: `hone check --arch sm_90`, `--arch gfx90a`" : "");
}
