/* The start of the live evaluator, and its loop. */
#include "engine/worker/device_evaluator.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "core/base/clock.h"
#include "engine/process/folder.h"
#include "engine/worker/compiler_pool.h"
#include "engine/worker/device_query.h"
#include "engine/worker/supervisor.h"

/* All jobs of a user on a node must agree on it, which rules out $TMPDIR. */
static const char turns_parent[] = "/dev/shm";

struct live {
    struct hone_evaluator evaluator;
    struct hone_live_setup setup;
    struct hone_agenda agenda;
    struct hone_brood *brood;
    struct hone_pool *pool;
    struct hone_runner *runner; /* NULL until the device is known */
    struct hone_error failure;  /* of the creation, for the first step to report */
    double began_s;
    bool changed; /* since the last review */

    const struct hone_backend *candidates[HONE_BACKEND_COUNT];
    uint32_t candidate_count, candidate;
    struct hone_survey survey;
    bool survey_repeated;
    struct hone_bytes reasons; /* why the candidates before have no device */

    struct hone_folder turns_folder;
    struct hone_turns turns;
    struct hone_build *version, *tools;
    bool is_ready;
};

static uint32_t compiler_count(const struct hone_live_setup *setup)
{
    return setup->jobs ? setup->jobs : HONE_MAX(setup->seat.cores, 1);
}

static bool start_survey(struct live *live, struct hone_error *error)
{
    return hone_survey_start(&live->survey, live->brood, live->candidates[live->candidate], &live->setup.seat, error);
}

/* Cores are shared by a job's ranks, and a GPU by all who use it. */
static bool join_turns(struct live *live, struct hone_error *error)
{
    const struct hone_device_info *device = &live->agenda.device;
    uint64_t key = device->is_cpu ? live->setup.seat.job : XXH3_64bits(device->uuid, strlen(device->uuid));
    return hone_folder_join(&live->turns_folder, turns_parent, key, error) &&
           hone_turns_open(&live->turns, live->turns_folder.path, error);
}

static bool take_device(struct live *live, struct hone_error *error)
{
    struct hone_agenda *agenda = &live->agenda;
    const struct hone_problem *problem = live->setup.problem;
    agenda->backend = live->candidates[live->candidate];
    agenda->device = *live->survey.devices;
    if (!join_turns(live, error))
        return false;
    bool is_cpu = agenda->device.is_cpu;
    hone_pool_aim(live->pool, &(struct hone_target){.arch = agenda->device.arch, .device_index = agenda->device.index},
                  is_cpu ? &live->turns : NULL, is_cpu ? live->turns_folder.path : NULL);

    live->version = hone_builds_want_version(&agenda->builds, agenda->backend, problem->program.language);
    struct hone_arena arena = {0};
    struct hone_source tools;
    hone_rig_tools_source(problem, agenda->backend, &arena, &tools);
    live->tools = hone_builds_want(&agenda->builds, agenda->backend, &tools, &arena, HONE_URGENCY_OWN);
    live->runner = hone_runner_create(&(struct hone_runner_setup){
        .brood = live->brood,
        .agenda = agenda,
        .tools = live->tools,
        .turns_folder = live->turns_folder.path,
        .scout = live->survey.child,
        .began_s = live->began_s,
    });
    live->changed = true;
    return true;
}

static bool follow_survey(struct live *live, struct hone_error *error)
{
    if (!hone_survey_is_done(&live->survey))
        return true;
    if (live->survey.visible)
        return take_device(live, error);
    bool repeat = live->survey.child->gone && hone_child_was_killed(live->survey.child) && !live->survey_repeated;
    live->survey_repeated |= repeat;
    hone_child_release(&live->survey.child);
    if (!repeat)
        hone_bytes_printf(&live->reasons, "%s: %s; ", live->candidates[live->candidate++]->name,
                          live->survey.failure.message);
    if (live->candidate < live->candidate_count)
        return start_survey(live, error);
    hone_fail_without_device(live->setup.problem, live->reasons.data, error);
    hone_agenda_give_up(&live->agenda, HONE_MESSAGE_RETIRE, error, 0);
    return true;
}

static bool check_own_build(const struct hone_build *build, const char *what, struct hone_error *error)
{
    if (build->state != HONE_BUILD_DONE || build->binary.compiled)
        return true;
    struct hone_bytes line = {0};
    hone_first_error(hone_bytes_text(&build->binary.log), &line);
    hone_fail(error, HONE_FAULT_SYSTEM, "the %s compiler cannot %s: %s", build->backend->name, what, line.data);
    hone_bytes_free(&line);
    return false;
}

static void announce(struct live *live)
{
    uint32_t compilers = compiler_count(&live->setup);
    struct hone_ready ready = {
        .device = live->agenda.device,
        .visible_devices = live->survey.visible,
        .compilers = compilers,
        .parallel = compilers + 1,
        .depth = 2 * (compilers + 1),
    };
    hone_copy_text(ready.device.compiler, sizeof ready.device.compiler, hone_bytes_text(&live->version->binary.image));
    live->is_ready = true;
    live->setup.outbox.send(live->setup.outbox.context,
                            &(struct hone_message){.type = HONE_MESSAGE_READY, .ready = ready});
}

static bool advance(struct live *live, struct hone_error *error)
{
    if (!live->runner && !follow_survey(live, error))
        return false;
    if (!live->runner)
        return true;
    hone_turns_recover(&live->turns);
    if (!hone_pool_collect(live->pool, &live->changed, error) ||
        !check_own_build(live->version, "tell its version", error) ||
        !check_own_build(live->tools, "compile hone's own kernels", error))
        return false;
    if (!live->is_ready && live->version->state == HONE_BUILD_DONE)
        announce(live);
    hone_runner_collect(live->runner, &live->changed);
    if (!live->changed || live->agenda.over)
        return true;
    live->changed = false;
    hone_agenda_review(&live->agenda);
    hone_runner_feed(live->runner);
    struct hone_message abandoned = {HONE_MESSAGE_ABANDONED, .abandoned_s = hone_pool_abandon(live->pool)};
    if (abandoned.abandoned_s > 0 && !live->agenda.over)
        live->setup.outbox.send(live->setup.outbox.context, &abandoned);
    return hone_pool_feed(live->pool, error);
}

/* A rank that has given up holds no device, turn or process, though it stays until the job ends. */
static void shut_down(struct live *live)
{
    hone_runner_destroy(live->runner);
    hone_pool_destroy(live->pool);
    hone_brood_destroy(live->brood);
    live->runner = NULL;
    live->pool = NULL;
    live->brood = NULL;
    hone_turns_recover(&live->turns);
    hone_turns_close(&live->turns);
    hone_folder_leave(&live->turns_folder);
}

static void live_step(struct hone_evaluator *evaluator, double wait_s, int wake_fd)
{
    struct live *live = (struct live *)evaluator;
    if (live->agenda.over) {
        shut_down(live);
        poll(&(struct pollfd){.fd = wake_fd, .events = POLLIN}, 1, (int)ceil(1e3 * fmin(wait_s, 1)));
        return;
    }
    struct hone_error *error = &live->failure;
    if (error->fault == HONE_FAULT_NONE) {
        double slack_s = !live->runner ? HONE_TICK_S : live->changed ? 0 : hone_runner_slack_s(live->runner);
        hone_brood_wait(live->brood, fmin(wait_s, slack_s), wake_fd);
        if (advance(live, error))
            return;
    }
    error->fault = error->fault == HONE_FAULT_INPUT ? HONE_FAULT_INPUT : HONE_FAULT_SYSTEM;
    hone_agenda_give_up(&live->agenda, HONE_MESSAGE_FAULT, error, 0);
}

static void live_receive(struct hone_evaluator *evaluator, const struct hone_message *message)
{
    struct live *live = (struct live *)evaluator;
    if (!live->agenda.over)
        hone_agenda_receive(&live->agenda, message);
    live->changed = true;
}

static void live_destroy(struct hone_evaluator *evaluator)
{
    struct live *live = (struct live *)evaluator;
    if (!live)
        return;
    shut_down(live);
    hone_agenda_free(&live->agenda);
    hone_bytes_free(&live->reasons);
    free(live->survey.devices);
    free(live);
}

static const struct hone_evaluator_ops live_ops = {
    .receive = live_receive,
    .step = live_step,
    .destroy = live_destroy,
};

struct hone_evaluator *hone_live_create(const struct hone_live_setup *setup)
{
    struct live *live = hone_alloc(1, sizeof *live);
    live->evaluator.ops = &live_ops;
    live->setup = *setup;
    live->began_s = hone_now_s();
    hone_agenda_init(&live->agenda, &live->setup);
    live->candidate_count = hone_backends_to_try(setup->problem, setup->backend, live->candidates, &live->failure);
    if (live->candidate_count)
        live->brood = hone_brood_create(&live->failure);
    if (live->brood && start_survey(live, &live->failure)) {
        live->pool = hone_pool_create(&(struct hone_pool_setup){live->brood, &live->agenda.builds,
                                                                compiler_count(setup), setup->compile_timeout_s});
        hone_pool_warm_up(live->pool, live->candidates[0], &live->failure);
    }
    return &live->evaluator;
}
