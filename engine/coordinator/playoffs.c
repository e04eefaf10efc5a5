/* The end of a search: its leaders and the base are checked and measured again, on one device. */
#include <math.h>
#include <string.h>

#include "engine/coordinator/state.h"

enum {
    /* With this many trials for each open task, a late result is among the eight leaders once in four times at most. */
    TRIALS_FOR_EARLY_PLAYOFF = 32,
};

static void need_baseline(struct hone_coordinator *coordinator, struct search *search, size_t trial,
                          uint32_t case_index)
{
    hone_choice point[HONE_MAX_DIMENSIONS];
    hone_standings_point(&search->standings, trial, case_index, point);
    hone_votes_need(coordinator, search, trial, point);
}

/* Finalists may have no baseline yet, if they are from a merged store or their vote was postponed. Such a vote must
 * also uphold what was rejected, which may be faster. Returns whether all have one. */
static bool find_baselines(struct hone_coordinator *coordinator, struct search *search, const size_t *finalists,
                           size_t count)
{
    const struct hone_standings *standings = &search->standings;
    for (uint32_t c = 0; c < coordinator->case_count; c++) {
        for (size_t i = 0; i < count; i++)
            need_baseline(coordinator, search, finalists[i], c);
        for (size_t trial = 0; trial < standings->configurations.count; trial++)
            if (coordinator->setup.reference_kind == HONE_REFERENCE_VOTE &&
                hone_standings_cell(standings, trial, c)->status == HONE_STATUS_WRONG_OUTPUT)
                need_baseline(coordinator, search, trial, c);
    }
    return !search->unsettled;
}

static void forgo(struct hone_coordinator *coordinator, struct search *search)
{
    if (!coordinator->has_forgone_playoff)
        hone_coordinator_note(coordinator, "the time limit leaves no room for a playoff, so its winner is provisional; "
                                           "run the same command again to hold it");
    coordinator->has_forgone_playoff = true;
    search->phase = SEARCH_DONE;
}

/* Sends the finalists to that rank, unless they must wait for a vote or there is no time for them. */
static void send_finalists(struct hone_coordinator *coordinator, struct search *search, uint32_t rank)
{
    const size_t *finalists = search->finalists;
    size_t finalist_count = hone_family_finalists(search, search->finalists);
    struct hone_arena *arena = &search->playoff_arena;
    hone_arena_clear(arena);
    double *due_in_s = hone_arena_alloc(arena, coordinator->case_count, sizeof *due_in_s);
    finalist_count = hone_playoff_fit(coordinator, search, rank, finalists, finalist_count, due_in_s);
    if (!finalist_count) {
        forgo(coordinator, search);
        return;
    }
    if (!find_baselines(coordinator, search, finalists, finalist_count))
        return;
    search->entrant_count = (uint32_t)finalist_count * coordinator->case_count;
    search->entrants = hone_arena_alloc(arena, search->entrant_count, sizeof *search->entrants);
    search->entrants_answered = 0;
    search->needs_rematch = false;

    struct hone_task *tasks = hone_arena_alloc(arena, search->entrant_count, sizeof *tasks);
    for (uint32_t i = 0; i < search->entrant_count; i++) {
        struct hone_open_task entry = {.kind = HONE_TASK_PLAYOFF,
                                       .search = search->number,
                                       .case_index = i % coordinator->case_count,
                                       .trial = finalists[i / coordinator->case_count],
                                       .ordinal = i};
        struct hone_open_task *task = hone_task_table_open(&coordinator->task_table, &entry);
        hone_choice *point = hone_arena_alloc(arena, coordinator->layout->count, sizeof *point);
        hone_standings_point(&search->standings, task->trial, task->case_index, point);
        hone_leases_hold(coordinator, task, rank);
        search->entrants[i].row.point = point;
        tasks[i] = (struct hone_task){.id = task->id, .point = point, .due_in_s = due_in_s[task->case_index]};
    }
    hone_leases_update(coordinator, rank);
    coordinator->port.send(
        coordinator->port.context, rank,
        &(struct hone_message){HONE_MESSAGE_PLAYOFF, .tasks = {.items = tasks, .count = search->entrant_count}});
}

void hone_playoff_begin_early(struct hone_coordinator *coordinator, struct search *search)
{
    const struct model *model = &coordinator->models[search->model];
    /* A time limit has its own schedule, and stored finalists may need a vote that only a closed search can hold. */
    if (coordinator->setup.time_limit_s > 0 || coordinator->is_resumed || search->entrant_count)
        return;
    if (coordinator->sibling_count > 1) /* its seats are known only when the family closes */
        return;
    /* A front has so many finalists that a late result is likely to be one. */
    if (coordinator->setup.sweep->objectives.count > 1)
        return;
    if (!search->open_tasks || model->waiting.count || model->deferred_count || search->asked ||
        hone_search_unasked(search) >= 1)
        return;
    if (search->open_tasks * TRIALS_FOR_EARLY_PLAYOFF > search->standings.complete_count ||
        search->standings.first_ok == HONE_ABSENT)
        return;
    uint32_t rank = hone_leases_least_loaded(coordinator, search->model);
    if (rank != HONE_NO_RANK && !coordinator->ranks[rank].held)
        send_finalists(coordinator, search, rank);
}

static bool has_right_entrants(const struct hone_coordinator *coordinator, struct search *search)
{
    size_t finalists[HONE_MOST_FINALISTS], count = hone_standings_finalists(&search->standings, finalists);
    return search->entrant_count == count * coordinator->case_count &&
           memcmp(finalists, search->finalists, count * sizeof *finalists) == 0;
}

static void end_if_answered(struct hone_coordinator *coordinator, struct search *search)
{
    if (search->phase != SEARCH_IN_PLAYOFF || search->entrants_answered < search->entrant_count)
        return;
    search->phase = search->needs_rematch ? SEARCH_CLOSED : SEARCH_DONE;
    if (!search->needs_rematch)
        coordinator->port.put_playoff(
            coordinator->port.context,
            &(struct hone_playoff){search->model, search->standings.variant, search->entrants, search->entrant_count});
    search->entrant_count = 0;
}

void hone_playoff_begin(struct hone_coordinator *coordinator, struct search *search)
{
    hone_dissent_judge(coordinator, search);
    if (coordinator->ended || search->standings.first_ok == HONE_ABSENT) {
        search->phase = SEARCH_DONE;
        return;
    }
    uint32_t rank = hone_leases_least_loaded(coordinator, search->model);
    /* An early playoff runs to its end even if it cannot count, so that no failure in it goes unheard. */
    if (search->entrant_count)
        search->needs_rematch |= !has_right_entrants(coordinator, search);
    else if (rank != HONE_NO_RANK)
        send_finalists(coordinator, search, rank);
    if (search->entrant_count)
        search->phase = SEARCH_IN_PLAYOFF;
    end_if_answered(coordinator, search);
}

void hone_playoff_cancel(struct hone_coordinator *coordinator, struct search *search)
{
    for (struct hone_open_task *task = NULL; (task = hone_task_table_next(&coordinator->task_table, task));)
        if (task->kind == HONE_TASK_PLAYOFF && task->search == search->number)
            hone_leases_close(coordinator, task, HONE_NO_RANK);
    search->entrant_count = 0;
    if (search->phase == SEARCH_IN_PLAYOFF)
        search->phase = SEARCH_CLOSED;
}

/* The failure replaces the `ok` row, so the next playoff takes the configuration behind it instead. */
void hone_playoff_disqualify(struct hone_coordinator *coordinator, struct search *search, size_t trial,
                             const hone_choice *point, uint32_t rank, const struct hone_result *result)
{
    struct hone_result failure = *result;
    if (failure.status != HONE_STATUS_OK)
        failure.message = hone_arena_format(&search->playoff_arena, "in the playoff: %s", failure.message);
    struct hone_row row = hone_search_row(coordinator, search, point, rank, &failure);
    hone_search_store(coordinator, search, trial, &row);
    search->needs_rematch = true;
}

void hone_playoff_share_failures(struct hone_coordinator *coordinator, struct search *search, size_t trial,
                                 uint32_t case_index)
{
    const struct hone_cell *cell = hone_standings_cell(&search->standings, trial, case_index);
    for (size_t i = 0; i < search->failed_code_count && cell->status == HONE_STATUS_OK; i++) {
        const struct failed_code *failed = &search->failed_codes[i];
        if (failed->identity != cell->identity || failed->case_index != case_index)
            continue;
        hone_choice point[HONE_MAX_DIMENSIONS];
        hone_standings_point(&search->standings, trial, case_index, point);
        hone_playoff_disqualify(coordinator, search, trial, point, failed->rank, &failed->result);
    }
}

/* An entrant has stood for all with its code and launches, so a failure of that code is theirs. */
static void disqualify_equals(struct hone_coordinator *coordinator, struct search *search,
                              const struct hone_open_task *task, uint32_t rank, struct hone_result failure)
{
    const struct hone_standings *standings = &search->standings;
    uint64_t identity = hone_standings_cell(standings, task->trial, task->case_index)->identity;
    if (!identity)
        return;
    failure.compile_ms = failure.check_ms = failure.timing_ms = failure.wait_ms = 0;
    failure.log = "";
    failure.message = hone_arena_strdup(&coordinator->arena, failure.message);
    failure.samples_ms =
        hone_arena_duplicate(&coordinator->arena, failure.samples_ms, failure.sample_count, sizeof(double));
    *HONE_APPEND(search->failed_codes, search->failed_code_count, search->failed_code_capacity) =
        (struct failed_code){identity, task->case_index, rank, failure};
    for (size_t trial = 0; trial < standings->configurations.count; trial++)
        if (trial != task->trial && hone_standings_cell(standings, trial, task->case_index)->identity == identity)
            hone_playoff_share_failures(coordinator, search, trial, task->case_index);
}

void hone_playoff_answer(struct hone_coordinator *coordinator, struct hone_open_task *task, uint32_t rank,
                         const struct hone_answer *answer)
{
    struct search *search = hone_search_numbered(coordinator, task->search);
    struct hone_entrant *entrant = &search->entrants[task->ordinal];
    struct hone_entrant answered = {hone_search_row(coordinator, search, entrant->row.point, rank, &answer->result),
                                    answer->kernel_times, answer->kernel_count};
    *entrant = hone_entrant_copy(coordinator->setup.sweep, &answered, &search->playoff_arena);
    if (answer->result.status != HONE_STATUS_OK && answer->identity)
        disqualify_equals(coordinator, search, task, rank, answer->result);
    if (isnan(hone_row_objective(coordinator->setup.sweep, &entrant->row)))
        hone_playoff_disqualify(coordinator, search, task->trial, entrant->row.point, rank, &answer->result);
    hone_leases_close(coordinator, task, rank);
    search->entrants_answered++;
    end_if_answered(coordinator, search);
}
