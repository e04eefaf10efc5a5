#include "engine/worker/device_query.h"

#include "core/base/clock.h"
#include "engine/process/protocol.h"

static const double patience_s = 120; /* a driver that is not loaded yet takes seconds for each GPU */

uint32_t hone_backends_to_try(const struct hone_problem *problem, const struct hone_backend *chosen,
                              const struct hone_backend *found[HONE_BACKEND_COUNT], struct hone_error *error)
{
    enum hone_language language = problem->program.language;
    uint32_t count = hone_backends_for(language, found);
    if (!chosen)
        return count;
    if (!(chosen->languages & 1U << language))
        return hone_fail(error, HONE_FAULT_INPUT, "%s: the %s backend does not take %s; use --backend %s",
                         problem->path, chosen->name, hone_language_names[language], found[0]->name);
    found[0] = chosen;
    return 1;
}

bool hone_fail_without_device(const struct hone_problem *problem, const char *reasons, struct hone_error *error)
{
    enum hone_language language = problem->program.language;
    bool needs_no_device = language == HONE_LANGUAGE_CUDA || language == HONE_LANGUAGE_HIP;
    return hone_fail(error, HONE_FAULT_UNAVAILABLE, "there is no device for %s: %srun where `hone devices` shows one%s",
                     hone_language_names[language], reasons,
                     needs_no_device ? ", or compile without one: `hone check --arch sm_90`, `--arch gfx90a`" : "");
}

bool hone_survey_start(struct hone_survey *survey, struct hone_brood *brood, const struct hone_backend *backend,
                       const struct hone_seat *seat, struct hone_error *error)
{
    *survey = (struct hone_survey){.child = hone_child_start(brood, error), .watch.last_s = hone_now_s()};
    if (!survey->child)
        return false;
    struct hone_bytes request = hone_request_begin(HONE_REQUEST_SURVEY);
    hone_put_backend(&request, backend);
    hone_put_u8(&request, !seat);
    hone_bytes_append(&request, seat ? seat : &(struct hone_seat){0}, sizeof *seat);
    hone_child_send(survey->child, &request);
    return true;
}

bool hone_survey_is_done(struct hone_survey *survey)
{
    struct hone_reader reply;
    if (hone_child_receive(survey->child, &reply)) {
        if (hone_reply_open(&reply, &survey->failure)) {
            survey->visible = hone_get_u32(&reply);
            survey->devices = hone_duplicate(reply.data, reply.left, 1);
        }
    } else if (survey->child->gone) {
        struct hone_bytes end = {0};
        hone_child_describe_end(survey->child, &end);
        hone_fail(&survey->failure, HONE_FAULT_UNAVAILABLE, "the process that looked for devices %s", end.data);
        hone_bytes_free(&end);
    } else if (hone_stopwatch_read(&survey->watch, hone_now_s()) > patience_s) {
        hone_fail(&survey->failure, HONE_FAULT_UNAVAILABLE, "its driver did not answer for %.0f s", patience_s);
    } else {
        return false;
    }
    return true;
}

bool hone_live_survey(const struct hone_backend *backend, struct hone_device_info **devices, uint32_t *count,
                      struct hone_error *error)
{
    struct hone_brood *brood = hone_brood_create(error);
    struct hone_survey survey = {0};
    if (brood && hone_survey_start(&survey, brood, backend, NULL, error)) {
        while (!hone_survey_is_done(&survey))
            hone_brood_wait(brood, HONE_TICK_S, -1);
        if (!survey.visible)
            hone_fail(error, HONE_FAULT_UNAVAILABLE, "%s", survey.failure.message);
    }
    hone_brood_destroy(brood);
    *devices = survey.devices;
    *count = survey.visible;
    return survey.visible > 0;
}
