/* A group's expected output is made at one point, its baseline: the point to compile the reference kernel at, the named
 * Baseline, or the winner of a vote. A named Baseline is tried as the only candidate of a vote.
 *
 * A vote that a time limit has no room for is *postponed*: the defaults are the baseline, but are not stored as that.
 * So this run or a later one must hold the vote before the playoff, and until then the winner is provisional. */
#include <stdlib.h>
#include <string.h>

#include "core/space/voters.h"
#include "engine/coordinator/state.h"

static size_t point_bytes(const struct hone_coordinator *coordinator)
{
    return coordinator->layout->count * sizeof(hone_choice);
}

static struct group *group_of(const struct hone_coordinator *coordinator, struct search *search,
                              const hone_choice *point)
{
    hone_choice key[HONE_MAX_DIMENSIONS];
    hone_layout_output_key(coordinator->layout, point, key);
    size_t number = hone_keyset_add(&search->group_keys, key, NULL);
    search->groups = hone_reserve(search->groups, &search->group_capacity, number + 1, sizeof *search->groups);
    return &search->groups[number];
}

bool hone_vote_is_postponed(const struct hone_coordinator *coordinator, const struct search *search,
                            const hone_choice *point)
{
    hone_choice key[HONE_MAX_DIMENSIONS];
    hone_layout_output_key(coordinator->layout, point, key);
    size_t number = hone_keyset_find(&search->group_keys, key);
    return number != HONE_ABSENT && search->groups[number].postponed_s > 0;
}

static bool is_unsettled(const struct group *group)
{
    return group->state == GROUP_WANTED || group->state == GROUP_VOTING;
}

static void set_state(struct search *search, struct group *group, enum group_state state)
{
    search->unsettled -= is_unsettled(group);
    group->state = state;
    search->unsettled += is_unsettled(group);
}

static void settle(struct hone_coordinator *coordinator, struct search *search, struct group *group,
                   const struct hone_baseline *baseline)
{
    struct model *model = &coordinator->models[search->model];
    *HONE_APPEND(model->baselines, model->baseline_count, model->baseline_capacity) =
        hone_baseline_copy(coordinator->layout, baseline, &coordinator->arena);
    set_state(search, group, GROUP_SETTLED);
    if (!group->first_baseline)
        group->first_baseline = model->baselines[model->baseline_count - 1].point;
    if (coordinator->setup.reference_kind == HONE_REFERENCE_VOTE && !search->standings.voted &&
        hone_layout_workload(coordinator->layout, baseline->point) % coordinator->case_count == 0)
        search->standings.voted = model->baselines[model->baseline_count - 1].point;
}

void hone_votes_restore(struct hone_coordinator *coordinator, const struct hone_baseline *baseline)
{
    struct search *search =
        &coordinator->models[baseline->model].searches[hone_layout_variant(coordinator->layout, baseline->point)];
    struct group *group = group_of(coordinator, search, baseline->point);
    if (group->state == GROUP_IDLE)
        settle(coordinator, search, group, baseline);
}

void hone_votes_need(struct hone_coordinator *coordinator, struct search *search, size_t trial,
                     const hone_choice *point)
{
    if (coordinator->setup.reference_kind == HONE_REFERENCE_NONE)
        return;
    struct group *group = group_of(coordinator, search, point);
    bool is_due = group->state == GROUP_SETTLED && group->postponed_s > 0 && search->phase != SEARCH_OPEN;
    if (group->state != GROUP_IDLE && !is_due)
        return;
    set_state(search, group, GROUP_WANTED);
    group->first_trial = trial;
    group->case_index = hone_layout_workload(coordinator->layout, point) % coordinator->case_count;
    if (coordinator->setup.reference_kind == HONE_REFERENCE_KERNEL) {
        hone_choice defaults[HONE_MAX_DIMENSIONS];
        memcpy(defaults, point, point_bytes(coordinator));
        hone_move_to_defaults(search->assignment->whole,
                              hone_sweep_defaults(coordinator->setup.sweep, search->standings.variant), defaults);
        settle(coordinator, search, group, &(struct hone_baseline){search->model, .point = defaults});
    }
}

/* The usual candidates, less those that are suspected of having broken a device. A named baseline has no substitute. */
static uint32_t nominate(const struct hone_coordinator *coordinator, const struct search *search,
                         const hone_choice *named_baseline, struct group *group, bool *defaults_first)
{
    hone_choice point[HONE_MAX_DIMENSIONS];
    hone_standings_point(&search->standings, group->first_trial, group->case_index, point);
    uint32_t found = hone_nominate_voters(search->assignment->whole,
                                          hone_sweep_defaults(coordinator->setup.sweep, search->standings.variant),
                                          named_baseline, point, group->candidates, defaults_first);
    uint32_t count = 0;
    for (size_t i = 0; i < found; i++) {
        const hone_choice *candidate = group->candidates + i * coordinator->layout->count;
        if (!named_baseline && hone_is_suspect(coordinator, search->model, candidate))
            *defaults_first &= i > 0;
        else
            memmove(group->candidates + (size_t)count++ * coordinator->layout->count, candidate,
                    point_bytes(coordinator));
    }
    return count;
}

/* If none of those ran: the points that wait for this vote. Their failures become rows, so the search moves on. */
static uint32_t nominate_waiting(const struct hone_coordinator *coordinator, const struct search *search,
                                 struct group *group)
{
    const hone_choice *key = hone_keyset_key(&search->group_keys, (size_t)(group - search->groups));
    if (search->phase != SEARCH_OPEN) {
        hone_standings_point(&search->standings, group->first_trial, group->case_index, group->candidates);
        return 1;
    }
    uint32_t count = 0;
    for (const struct hone_open_task *task = NULL;
         count < HONE_MOST_CANDIDATES && (task = hone_task_table_next(&coordinator->task_table, task));) {
        if (task->kind != HONE_TASK_MEASURE || task->search != search->number)
            continue;
        hone_choice *point = group->candidates + (size_t)count * coordinator->layout->count;
        hone_standings_point(&search->standings, task->trial, task->case_index, point);
        count += hone_layout_same_output(coordinator->layout, point, key);
    }
    return count;
}

static void call_vote(struct hone_coordinator *coordinator, struct search *search, struct group *group)
{
    if (!group->candidates)
        group->candidates = hone_alloc(HONE_MOST_CANDIDATES, point_bytes(coordinator));
    struct hone_task tasks[HONE_MOST_CANDIDATES];
    struct hone_message vote = {HONE_MESSAGE_VOTE,
                                .tasks = {.items = tasks, .vote_s = hone_vote_time_s(coordinator, search)}};
    const hone_choice *named_baseline =
        coordinator->setup.reference_kind == HONE_REFERENCE_BASELINE ? coordinator->setup.sweep->named_baseline : NULL;
    if (named_baseline || !group->votes_held)
        vote.tasks.count = nominate(coordinator, search, named_baseline, group, &vote.tasks.defaults_first);
    if (!vote.tasks.count)
        vote.tasks.count = nominate_waiting(coordinator, search, group);
    set_state(search, group, vote.tasks.count ? GROUP_VOTING : GROUP_IDLE);
    if (!vote.tasks.count)
        return;

    uint32_t rank = hone_leases_least_loaded(coordinator, search->model);
    for (uint32_t i = 0; i < vote.tasks.count; i++) {
        struct hone_open_task entry = {
            .kind = HONE_TASK_VOTE, .search = search->number, .group = (size_t)(group - search->groups), .ordinal = i};
        struct hone_open_task *task = hone_task_table_open(&coordinator->task_table, &entry);
        hone_leases_hold(coordinator, task, rank);
        tasks[i] =
            (struct hone_task){.id = task->id, .point = group->candidates + (size_t)i * coordinator->layout->count};
    }
    hone_leases_update(coordinator, rank);
    coordinator->port.send(coordinator->port.context, rank, &vote);
}

void hone_votes_call(struct hone_coordinator *coordinator, struct search *search)
{
    for (size_t g = 0; g < search->group_keys.count; g++)
        if (search->groups[g].state == GROUP_WANTED)
            call_vote(coordinator, search, &search->groups[g]);
}

void hone_votes_cancel(struct hone_coordinator *coordinator, struct search *search, size_t group)
{
    if (search->groups[group].state != GROUP_VOTING)
        return;
    search->groups[group].state = GROUP_WANTED;
    for (struct hone_open_task *task = NULL; (task = hone_task_table_next(&coordinator->task_table, task));)
        if (task->kind == HONE_TASK_VOTE && task->search == search->number && task->group == group)
            hone_leases_close(coordinator, task, HONE_NO_RANK);
}

void hone_votes_abandon(struct hone_coordinator *coordinator, struct search *search)
{
    for (size_t g = 0; g < search->group_keys.count; g++) {
        hone_votes_cancel(coordinator, search, g);
        if (is_unsettled(&search->groups[g]))
            set_state(search, &search->groups[g], GROUP_IDLE);
    }
}

static char *describe_rejection(const struct hone_coordinator *coordinator, const hone_choice *point,
                                const struct hone_result *result)
{
    struct hone_bytes text = {0};
    hone_layout_format(coordinator->layout, point, 0, coordinator->layout->count, &text);
    hone_bytes_printf(&text, ": %s: %s", hone_status_names[result->status], result->message);
    return text.data;
}

static void refuse_without_voters(struct hone_coordinator *coordinator, const struct group *group)
{
    const char *path = coordinator->setup.sweep->problem_path;
    if (coordinator->setup.reference_kind == HONE_REFERENCE_BASELINE)
        hone_coordinator_fail(coordinator, HONE_FAULT_INPUT,
                              "%s: KernelSpecification.Baseline: it gives no output to trust (%s); name a "
                              "configuration that works",
                              path, group->rejection);
    else
        hone_coordinator_fail(coordinator, HONE_FAULT_INPUT,
                              "%s: there is nothing to compare, as no configuration that was tried gives an output "
                              "to trust (%s); check the Arguments, or add ReferenceArguments or a ReferenceKernel",
                              path, group->rejection);
}

void hone_votes_answer(struct hone_coordinator *coordinator, const struct hone_open_task *task, uint32_t rank,
                       const struct hone_answer *answer)
{
    struct search *search = hone_search_numbered(coordinator, task->search);
    struct group *group = &search->groups[task->group];
    const hone_choice *point = group->candidates + (size_t)task->ordinal * coordinator->layout->count;
    if (hone_search_refuse_bad_input(coordinator, search, point, answer))
        return;
    if (answer->result.status == HONE_STATUS_WRONG_OUTPUT ||
        coordinator->setup.reference_kind == HONE_REFERENCE_BASELINE) {
        if (!group->rejection)
            group->rejection = describe_rejection(coordinator, point, &answer->result);
        if (coordinator->setup.reference_kind == HONE_REFERENCE_BASELINE)
            refuse_without_voters(coordinator, group);
        return;
    }
    /* The candidate failed to run. That takes no expected output to judge, so it is also the result of its own task. */
    size_t trial = hone_keyset_find(&search->standings.configurations, point);
    if (search->phase != SEARCH_OPEN && trial == group->first_trial)
        hone_playoff_disqualify(coordinator, search, trial, point, rank, &answer->result);
    for (struct hone_open_task *waiting = NULL;
         trial != HONE_ABSENT && (waiting = hone_task_table_next(&coordinator->task_table, waiting));)
        if (waiting->kind == HONE_TASK_MEASURE && waiting->search == search->number && waiting->trial == trial &&
            waiting->case_index == group->case_index) {
            hone_search_answer(coordinator, waiting, rank, answer);
            return;
        }
}

void hone_votes_vote_result(struct hone_coordinator *coordinator, const struct hone_vote_result *vote_result)
{
    const struct hone_open_task *first = hone_task_table_find(&coordinator->task_table, vote_result->vote);
    const struct hone_open_task *winner = hone_task_table_find(&coordinator->task_table, vote_result->winner);
    if (!first)
        return;
    struct search *search = hone_search_numbered(coordinator, first->search);
    struct group *group = &search->groups[first->group];
    const hone_choice *point = winner ? group->candidates + (size_t)winner->ordinal * coordinator->layout->count : NULL;
    hone_votes_cancel(coordinator, search, first->group);
    group->postponed_s = vote_result->postponed_s;
    if (!point) {
        group->votes_held++;
        if (group->rejection)
            refuse_without_voters(coordinator, group);
        if (search->phase != SEARCH_OPEN) /* the playoff chooses its finalists again */
            set_state(search, group, GROUP_IDLE);
        return;
    }
    struct hone_baseline baseline = {search->model, point, vote_result->sample, vote_result->sample_bytes};
    if (group->postponed_s == 0)
        coordinator->port.put_baseline(coordinator->port.context, &baseline);
    settle(coordinator, search, group, &baseline);
    if (memcmp(point, group->first_baseline, point_bytes(coordinator)) != 0) {
        hone_coordinator_note(coordinator, "the defaults have failed in their postponed vote, so the winner is "
                                           "provisional; run the same command again to hold its playoff");
        hone_votes_abandon(coordinator, search);
        search->phase = SEARCH_DONE;
    }
    hone_search_add_baseline(coordinator, search);
    hone_leases_update_all(coordinator, search->model);
}
