/* A configuration that was running when a device broke goes last. If it breaks a second device, it is to blame. */
#include <string.h>

#include "engine/coordinator/state.h"

static bool is_about(const struct hone_coordinator *coordinator, const struct suspicion *suspicion, uint32_t model,
                     const hone_choice *configuration)
{
    return suspicion->model == model && memcmp(suspicion->configuration, configuration,
                                               coordinator->layout->parameter_count * sizeof *configuration) == 0;
}

/* Whether it has broken a device other than `device`. Ranks that share a device see the same break. */
static bool has_broken(const struct hone_coordinator *coordinator, uint32_t model, const hone_choice *configuration,
                       uint64_t device)
{
    for (size_t i = 0; i < coordinator->suspicion_count; i++) {
        const struct suspicion *earlier = &coordinator->suspicions[i];
        if ((!device || earlier->device != device) && is_about(coordinator, earlier, model, configuration))
            return true;
    }
    return false;
}

bool hone_is_suspect(const struct hone_coordinator *coordinator, uint32_t model, const hone_choice *configuration)
{
    return has_broken(coordinator, model, configuration, 0);
}

static struct hone_answer crash(const struct hone_open_task *task, const struct suspicion *suspicion)
{
    struct hone_answer answer = {.task = task->id, .result = hone_result_blank(HONE_STATUS_CRASH)};
    answer.result.message = suspicion->crash_message;
    return answer;
}

/* Keeps the configuration off the devices that are left, at whatever workload. */
static void withdraw(struct hone_coordinator *coordinator, const struct suspicion *suspicion)
{
    for (struct hone_open_task *task = NULL; (task = hone_task_table_next(&coordinator->task_table, task));) {
        const struct search *search = hone_search_numbered(coordinator, task->search);
        if (task->kind != HONE_TASK_MEASURE ||
            !is_about(coordinator, suspicion, search->model,
                      hone_keyset_key(&search->standings.configurations, task->trial)))
            continue;
        if (suspicion->crash_message) {
            struct hone_answer answer = crash(task, suspicion);
            hone_search_answer(coordinator, task, suspicion->rank, &answer);
        } else if (task->holder != HONE_NO_RANK) {
            hone_leases_take_back(coordinator, task);
        }
    }
}

void hone_suspects_fail_known(struct hone_coordinator *coordinator, uint32_t model, const hone_choice *configuration)
{
    for (size_t i = 0; i < coordinator->suspicion_count; i++) {
        const struct suspicion *suspicion = &coordinator->suspicions[i];
        if (suspicion->crash_message && is_about(coordinator, suspicion, model, configuration))
            withdraw(coordinator, suspicion);
    }
}

void hone_suspects_add(struct hone_coordinator *coordinator, uint32_t rank, const struct hone_failure *failure)
{
    const struct hone_open_task *task = hone_task_table_find(&coordinator->task_table, failure->suspect);
    if (!task)
        return;
    const struct search *search = hone_search_numbered(coordinator, task->search);
    size_t length = coordinator->layout->count;
    hone_choice *point = hone_arena_alloc(&coordinator->arena, length, sizeof *point);
    if (task->kind == HONE_TASK_VOTE)
        memcpy(point, search->groups[task->group].candidates + task->ordinal * length, length * sizeof *point);
    else
        hone_standings_point(&search->standings, task->trial, task->case_index, point);

    struct suspicion suspicion = {search->model, rank, point, coordinator->ranks[rank].device, NULL};
    if (has_broken(coordinator, search->model, point, suspicion.device))
        suspicion.crash_message =
            hone_arena_format(&coordinator->arena, "it has broken two devices: %s", failure->message);
    *HONE_APPEND(coordinator->suspicions, coordinator->suspicion_count, coordinator->suspicion_capacity) = suspicion;
    coordinator->port.add_suspect(coordinator->port.context, &(struct hone_suspect){search->model, point});
    if (suspicion.crash_message)
        hone_coordinator_receive(coordinator, rank,
                                 &(struct hone_message){HONE_MESSAGE_RESULT, .answer = crash(task, &suspicion)},
                                 coordinator->now_s);
    withdraw(coordinator, &suspicion);
}
