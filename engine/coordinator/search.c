/* A search's budget, what it asks and tells its strategy, and its rows. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sweep/admission.h"
#include "core/sweep/ranking.h"
#include "engine/coordinator/state.h"

enum {
    /* A strategy that learns needs results between its proposals, so at most a sixth of its budget may be pending. */
    LEARNING_WINDOW_DIVISOR = 6,
    /* Such a strategy's slack settles where one result in so many finds its rank starved. */
    RESULTS_FOR_EACH_STARVED = 8,
};

uint32_t hone_model_add(struct hone_coordinator *coordinator, const struct hone_device_info *device)
{
    uint32_t number = hone_sweep_add_model(coordinator->named_models, device);
    struct model *model = HONE_APPEND(coordinator->models, coordinator->model_count, coordinator->model_capacity);
    model->device = *device;
    model->searches = hone_alloc(coordinator->variant_count, sizeof *model->searches);
    for (uint32_t v = 0; v < coordinator->variant_count; v++) {
        model->searches[v] = (struct search){
            .number = number * coordinator->variant_count + v,
            .model = number,
            .assignment = &coordinator->setup.assignments[v],
            .reserve = hone_family_reserve(coordinator, &coordinator->setup.assignments[v]),
            .group_keys.key_bytes = coordinator->layout->count * sizeof(hone_choice),
        };
        hone_standings_init(&model->searches[v].standings, coordinator->setup.sweep, v,
                            coordinator->setup.playoff.metering_s, coordinator->setup.playoff.returns_time);
    }
    return number;
}

void hone_model_free(const struct hone_coordinator *coordinator, struct model *model)
{
    for (struct search *search = model->searches; search < model->searches + coordinator->variant_count; search++) {
        for (size_t g = 0; g < search->group_keys.count; g++) {
            free(search->groups[g].candidates);
            free(search->groups[g].rejection);
        }
        free(search->groups);
        free(search->to_tell.items);
        free(search->bad_input);
        free(search->failed_codes);
        hone_keyset_clear(&search->group_keys);
        hone_standings_free(&search->standings);
        hone_arena_clear(&search->playoff_arena);
    }
    free(model->searches);
    free(model->with_room.items);
    free(model->waiting.items);
    free(model->deferred.items);
    free(model->baselines);
}

/* For a row whose configuration is in the space, so that a condition with a device limit or a Runtime axis has changed.
 * What that kept from running gets a task, and what it now excludes keeps its row. */
static void restore_changed_row(struct search *search, size_t trial, const struct hone_row *row)
{
    struct hone_row excluded = {.point = row->point, .result = hone_result_blank(HONE_STATUS_UNSUPPORTED)};
    if (!hone_is_refused_by_condition(&row->result))
        hone_standings_record(&search->standings, trial, &excluded);
}

static void restore_row(struct hone_coordinator *coordinator, const struct hone_row *row)
{
    if (!hone_layout_are_current(coordinator->layout, row->point, coordinator->layout->parameter_count,
                                 coordinator->layout->count))
        return;
    uint32_t workload = hone_layout_workload(coordinator->layout, row->point);
    struct search *search = &coordinator->models[row->model].searches[workload / coordinator->case_count];
    const struct hone_assignment *assignment = search->assignment;
    bool needs_look = !row->in_space || assignment->shard != assignment->whole;
    if (needs_look && !hone_space_contains(assignment->shard, row->point)) {
        search->outside_count += workload % coordinator->case_count == 0;
        return;
    }
    size_t trial = hone_standings_add(&search->standings, row->point, NULL);
    if (!row->in_space) {
        restore_changed_row(search, trial, row);
        return;
    }
    /* What the old rules rejected may be the true winner, or dissent from a vote that only a signature can show. */
    if (row->result.status == HONE_STATUS_WRONG_OUTPUT &&
        hone_checked_by_old_rules(coordinator->setup.sweep, &row->result))
        hone_standings_require(&search->standings, trial, row);
    else if (!(coordinator->setup.retry >> row->result.status & 1))
        hone_standings_record(&search->standings, trial, row);
}

void hone_searches_restore(struct hone_coordinator *coordinator)
{
    const struct hone_sweep *sweep = coordinator->setup.sweep;
    for (size_t m = 0; m < sweep->model_count; m++)
        hone_model_add(coordinator, &sweep->models[m]);
    for (size_t i = 0; i < sweep->row_count; i++)
        restore_row(coordinator, &sweep->rows[i]);
    for (const struct hone_playoff *playoff = sweep->playoffs; playoff < sweep->playoffs + sweep->playoff_count;
         playoff++)
        for (uint32_t e = 0; e < playoff->entrant_count; e++)
            hone_standings_note_played(&coordinator->models[playoff->model].searches[playoff->variant].standings,
                                       &playoff->entrants[e].row);
    for (size_t i = 0; i < sweep->baseline_count; i++)
        if (hone_layout_is_current(coordinator->layout, sweep->baselines[i].point))
            hone_votes_restore(coordinator, &sweep->baselines[i]);
    for (size_t i = 0; i < sweep->suspect_count; i++)
        *HONE_APPEND(coordinator->suspicions, coordinator->suspicion_count, coordinator->suspicion_capacity) =
            (struct suspicion){.model = sweep->suspects[i].model, .configuration = sweep->suspects[i].point};

    struct hone_arena arena = {0};
    size_t count = 0;
    const struct hone_ranking *rankings = sweep->playoff_count ? hone_rankings(sweep, 1, &arena, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        coordinator->models[rankings[i].model].searches[rankings[i].variant].confirmed = !rankings[i].provisional;
    hone_arena_clear(&arena);
}

static void note_new_bounds(struct hone_coordinator *coordinator, struct search *search)
{
    hone_standings_set_losing_times(&search->standings);
    search->has_new_best = false;
    search->bounds_version = ++coordinator->models[search->model].bounds_version;
}

static void claim(const struct hone_coordinator *coordinator, const struct search *search,
                  const hone_choice *configuration)
{
    struct hone_strategy_call call = {HONE_CALL_CLAIM, search->number, .configuration = configuration};
    coordinator->port.call_strategy(coordinator->port.context, &call);
}

static void tell_complete_trials(struct hone_coordinator *coordinator, struct search *search)
{
    struct hone_standings *standings = &search->standings;
    double best_cost = standings->best_cost;
    if (!search->to_tell.count || !hone_standings_choose_base(standings, true))
        return;
    while (search->to_tell.count) {
        size_t trial = hone_queue_pop(&search->to_tell);
        struct hone_strategy_call call = {HONE_CALL_TELL, search->number,
                                          hone_keyset_key(&standings->configurations, trial),
                                          .costs = hone_standings_enter_costs(standings, trial),
                                          .effort_s = hone_standings_effort_s(standings, trial)};
        coordinator->port.call_strategy(coordinator->port.context, &call);
    }
    if (standings->best_cost < best_cost)
        note_new_bounds(coordinator, search);
}

static void queue_missing_cases(struct hone_coordinator *coordinator, struct search *search, size_t trial)
{
    for (uint32_t c = 0; c < coordinator->case_count; c++) {
        if (hone_standings_cell(&search->standings, trial, c)->has_row)
            continue;
        struct hone_open_task task = {
            .kind = HONE_TASK_MEASURE, .search = search->number, .case_index = c, .trial = trial};
        hone_choice point[HONE_MAX_DIMENSIONS];
        hone_standings_point(&search->standings, trial, c, point);
        hone_queue_push(&coordinator->models[search->model].waiting,
                        hone_task_table_open(&coordinator->task_table, &task)->id);
        search->open_tasks++;
        hone_votes_need(coordinator, search, trial, point);
    }
}

void hone_search_add_trial(struct hone_coordinator *coordinator, struct search *search,
                           const hone_choice *configuration)
{
    bool added;
    size_t trial = hone_standings_add(&search->standings, configuration, &added);
    if (added)
        queue_missing_cases(coordinator, search, trial);
    hone_suspects_fail_known(coordinator, search->model, configuration);
}

static double configurations_left(const struct search *search)
{
    struct hone_space_size size = hone_space_size(search->assignment->shard);
    double taken = (double)(search->standings.configurations.count + search->asked);
    double left = size.exact ? size.valid - taken : fmax(size.valid - taken, 1);
    if (search->assignment->budget)
        left = fmin(left, (double)search->assignment->budget - taken - (double)search->outside_count);
    return fmax(left, 0);
}

double hone_search_unasked(const struct search *search)
{
    return search->exhausted || search->phase != SEARCH_OPEN ? 0 : configurations_left(search);
}

bool hone_search_has_work(const struct search *search, bool out_of_time)
{
    const struct hone_standings *standings = &search->standings;
    bool is_searched = standings->complete_count == standings->configurations.count && configurations_left(search) < 1;
    return (!is_searched && !out_of_time) || (!search->confirmed && standings->first_ok != HONE_ABSENT);
}

bool hone_search_try(struct hone_coordinator *coordinator, struct search *search, const hone_choice *configuration)
{
    if (!configuration || hone_search_unasked(search) < 1 ||
        hone_keyset_find(&search->standings.configurations, configuration) != HONE_ABSENT ||
        !hone_space_contains(search->assignment->shard, configuration))
        return false;
    claim(coordinator, search, configuration);
    hone_search_add_trial(coordinator, search, configuration);
    return true;
}

/* With several cases, costs are speedups. If the defaults fail the baseline is their base, so it must have rows. */
void hone_search_add_baseline(struct hone_coordinator *coordinator, struct search *search)
{
    const hone_choice *bases[HONE_SPEEDUP_BASE_COUNT];
    hone_speedup_bases(coordinator->setup.sweep, search->standings.variant, search->standings.voted, NULL, bases);
    if (coordinator->case_count > 1)
        hone_search_try(coordinator, search, bases[HONE_SPEEDUP_BASE_BASELINE]);
}

static void add_bases(struct hone_coordinator *coordinator, struct search *search)
{
    hone_search_try(coordinator, search, hone_sweep_defaults(coordinator->setup.sweep, search->standings.variant));
    hone_search_add_baseline(coordinator, search);
}

/* A sibling that learns by itself starts when it is first asked. So the votes of a thousand do not all go before the
 * first result, and a workload's buffers last from its vote to its search. */
void hone_search_open(struct hone_coordinator *coordinator, struct search *search)
{
    search->phase = SEARCH_OPEN;
    hone_dissent_judge(coordinator, search);
    for (size_t trial = 0; trial < search->standings.configurations.count; trial++) {
        if (hone_standings_is_complete(&search->standings, trial)) {
            hone_queue_push(&search->to_tell, trial);
        } else {
            claim(coordinator, search, hone_keyset_key(&search->standings.configurations, trial));
            queue_missing_cases(coordinator, search, trial);
        }
    }
    search->awaits_start =
        coordinator->sibling_count > coordinator->sharing_count && !search->standings.configurations.count;
    if (!search->awaits_start)
        add_bases(coordinator, search);
    /* With several cases a cost may have to wait for the base, and meanwhile the trial must not be proposed. */
    for (size_t i = 0; !hone_standings_choose_base(&search->standings, true) && i < search->to_tell.count; i++)
        claim(coordinator, search,
              hone_keyset_key(&search->standings.configurations, search->to_tell.items[search->to_tell.first + i]));
    tell_complete_trials(coordinator, search);
    note_new_bounds(coordinator, search);
}

static uint64_t pending(const struct search *search)
{
    if (search->phase != SEARCH_OPEN)
        return 0;
    return search->standings.configurations.count - search->standings.complete_count + search->asked;
}

uint64_t hone_search_room(const struct hone_coordinator *coordinator, const struct search *search)
{
    uint64_t unasked = (uint64_t)fmin(fmax(hone_search_unasked(search) - (double)search->reserve, 0), UINT32_MAX);
    if (!coordinator->setup.strategy_learns || !search->assignment->budget)
        return unasked;
    uint64_t window = HONE_MAX(search->assignment->budget / LEARNING_WINDOW_DIVISOR, 1);
    return window > pending(search) ? HONE_MIN(unasked, window - pending(search)) : 0;
}

static uint64_t taken(const struct search *search)
{
    return search->standings.configurations.count + search->asked;
}

/* Which of the searches that share proposals makes the next, or NULL. It is the one that has seen least of its space,
 * so that a small space does not decide what a large one gets. While one is asked, another might propose the same. */
static struct search *proposer(const struct hone_coordinator *coordinator, struct search *first)
{
    struct search *next = NULL;
    double least_seen = INFINITY;
    for (struct search *search = first; search < first + coordinator->sharing_count; search++) {
        if (search->asked)
            return hone_search_room(coordinator, search) ? search : NULL;
        double seen = (double)(taken(search) + 1) / hone_space_size(search->assignment->shard).valid;
        if (seen < least_seen && hone_search_room(coordinator, search)) {
            least_seen = seen;
            next = search;
        }
    }
    return next;
}

/* Searches go one after another, so that ranks keep their buffers; but under a time limit they advance together.
 * `last` is what the previous call gave, or the first search. */
static struct search *next_to_ask(const struct hone_coordinator *coordinator, const struct model *model,
                                  struct search *last)
{
    bool together = coordinator->setup.time_limit_s > 0;
    struct search *next = NULL, *end = model->searches + coordinator->variant_count;
    for (struct search *first = together ? model->searches : last - last->number % coordinator->sharing_count;
         first < end && (together || !next); first += coordinator->sharing_count) {
        struct search *search = proposer(coordinator, first);
        if (search && (!next || taken(search) < taken(next)))
            next = search;
    }
    return next;
}

/* A proposal that waits for the strategy or a message occupies no compiler, so more must be pending than the ranks work
 * on at once. But one that waits for a compiler or a slow device grows stale. The slack follows the need, until twice
 * as many are pending. */
static void adjust_slack(struct model *model, bool is_starved)
{
    double most = (double)(2 * model->parallel - model->first);
    model->slack = fmax(0, fmin(model->slack + is_starved - 1.0 / RESULTS_FOR_EACH_STARVED, most));
}

static uint64_t wanted_pending(const struct hone_coordinator *coordinator, const struct model *model)
{
    /* A strategy that does not learn loses nothing by proposing early, and then no lease has to wait for it. */
    if (!coordinator->setup.strategy_learns)
        return model->depth + model->depth / 2;
    return coordinator->setup.time_limit_s > 0 ? model->first + (uint64_t)ceil(model->slack) : model->parallel;
}

/* A proposal that searches share counts once. */
static uint64_t pending_proposals(const struct hone_coordinator *coordinator, const struct model *model)
{
    uint64_t total = 0;
    for (uint32_t first = 0; first < coordinator->variant_count; first += coordinator->sharing_count) {
        uint64_t most = 0;
        for (uint32_t v = first; v < first + coordinator->sharing_count; v++)
            most = HONE_MAX(most, pending(&model->searches[v]));
        total += most;
    }
    return total;
}

void hone_model_ask_ahead(struct hone_coordinator *coordinator, struct model *model)
{
    uint64_t wanted = wanted_pending(coordinator, model);
    uint64_t proposers = coordinator->variant_count / coordinator->sharing_count;
    uint64_t batch = coordinator->setup.time_limit_s > 0 ? HONE_MAX(wanted / proposers, 1) : wanted;
    uint64_t total = pending_proposals(coordinator, model);
    for (struct search *search = model->searches;
         total < wanted && (search = next_to_ask(coordinator, model, search));) {
        if (search->awaits_start) {
            search->awaits_start = false;
            add_bases(coordinator, search);
            total += pending(search);
            continue;
        }
        uint64_t count = HONE_MIN(HONE_MIN(wanted - total, batch), hone_search_room(coordinator, search));
        search->asked += count;
        total += count;
        struct hone_strategy_call call = {HONE_CALL_ASK, search->number, .count = (uint32_t)count};
        coordinator->port.call_strategy(coordinator->port.context, &call);
    }
}

struct hone_row hone_search_row(const struct hone_coordinator *coordinator, const struct search *search,
                                const hone_choice *point, uint32_t rank, const struct hone_result *result)
{
    struct hone_row row = {search->model, true, point, *result, coordinator->metrics};
    row.result.rank = rank;
    row.result.finished_s = coordinator->now_s;
    /* The defaults may yet be outvoted, so the next run judges what they have rejected again. */
    if (result->status == HONE_STATUS_WRONG_OUTPUT && hone_vote_is_postponed(coordinator, search, point))
        row.result.input_sets = 0;
    hone_row_metrics(coordinator->setup.problem, coordinator->setup.recorded_metrics, coordinator->layout,
                     &coordinator->models[search->model].device, &row, coordinator->metrics);
    return row;
}

void hone_search_store(struct hone_coordinator *coordinator, struct search *search, size_t trial,
                       const struct hone_row *row)
{
    uint32_t case_index = hone_layout_workload(coordinator->layout, row->point) % coordinator->case_count;
    double best_ms = search->standings.best_ms[case_index];
    coordinator->port.put_row(coordinator->port.context, row);
    hone_standings_record(&search->standings, trial, row);
    /* A best time moves the bounds of every case, so they go out once for a whole trial. */
    search->has_new_best |= search->standings.best_ms[case_index] < best_ms;
    if (search->has_new_best && hone_standings_is_complete(&search->standings, trial))
        note_new_bounds(coordinator, search);
    /* The first `ok` time shortens the time-out. A rank in a hung launch gets no lease that would bring it. */
    if (isinf(best_ms) && isfinite(search->standings.best_ms[case_index]))
        hone_leases_send_bounds(coordinator, search, case_index);
    if (row->result.status == HONE_STATUS_OK)
        hone_ranks_name_compiler(coordinator, &coordinator->models[search->model]);
    search->confirmed = false;
    coordinator->counts.failed += row->result.status != HONE_STATUS_OK;
    coordinator->late_failures +=
        row->result.status != HONE_STATUS_OK && coordinator->now_s > coordinator->setup.time_limit_s;
    coordinator->counts.any_ran |=
        row->result.status == HONE_STATUS_OK || row->result.status == HONE_STATUS_WRONG_OUTPUT;
}

static bool has_any_ok(const struct search *search)
{
    bool any = false;
    for (uint32_t c = 0; c < search->standings.case_count; c++)
        any |= isfinite(search->standings.best_ms[c]);
    return any;
}

/* Arguments that fit no configuration, or not the defaults, are the problem's fault. Returns whether that is so. */
bool hone_search_refuse_bad_input(struct hone_coordinator *coordinator, struct search *search, const hone_choice *point,
                                  const struct hone_answer *answer)
{
    const hone_choice *defaults = hone_sweep_defaults(coordinator->setup.sweep, search->standings.variant);
    if (!answer->bad_input)
        return false;
    if (!search->bad_input)
        search->bad_input = hone_strdup(answer->result.message);
    bool is_defaults = defaults && memcmp(point, defaults, search->standings.configurations.key_bytes) == 0;
    if (is_defaults)
        hone_coordinator_fail(coordinator, HONE_FAULT_INPUT, "%s", answer->result.message);
    return is_defaults;
}

void hone_search_answer(struct hone_coordinator *coordinator, struct hone_open_task *task, uint32_t rank,
                        const struct hone_answer *answer)
{
    struct search *search = hone_search_numbered(coordinator, task->search);
    size_t trial = task->trial;
    uint32_t case_index = task->case_index;
    hone_choice point[HONE_MAX_DIMENSIONS];
    hone_standings_point(&search->standings, trial, case_index, point);
    if (hone_search_refuse_bad_input(coordinator, search, point, answer))
        return;
    hone_leases_close(coordinator, task, answer->task == task->id ? rank : HONE_NO_RANK);

    struct hone_row row = hone_search_row(coordinator, search, point, rank, &answer->result);
    hone_search_store(coordinator, search, trial, &row);
    hone_standings_identify(&search->standings, trial, case_index, answer->identity);
    hone_playoff_share_failures(coordinator, search, trial, case_index);
    coordinator->counts.evaluated++;
    hone_dissent_watch(coordinator, search);
    if (coordinator->setup.time_limit_s > 0)
        adjust_slack(&coordinator->models[search->model], answer->is_starved);

    if (hone_standings_is_complete(&search->standings, trial)) {
        hone_queue_push(&search->to_tell, trial);
        tell_complete_trials(coordinator, search);
        /* Asking right after each tell makes a learning search independent of how results are batched. */
        if (coordinator->setup.strategy_learns && !coordinator->models[search->model].is_out_of_time)
            hone_model_ask_ahead(coordinator, &coordinator->models[search->model]);
    }
}

void hone_search_close_if_done(struct hone_coordinator *coordinator, struct search *search, bool out_of_time)
{
    if (!out_of_time && (search->open_tasks || search->asked || hone_search_unasked(search) >= 1))
        return;
    for (struct hone_open_task *task = NULL;
         search->open_tasks && (task = hone_task_table_next(&coordinator->task_table, task));)
        if (task->search == search->number && task->kind == HONE_TASK_MEASURE &&
            !hone_standings_cell(&search->standings, task->trial, task->case_index)->is_required)
            hone_leases_close(coordinator, task, HONE_NO_RANK);
    if (search->open_tasks)
        return;
    hone_votes_abandon(coordinator, search);
    search->phase = search->confirmed ? SEARCH_DONE : SEARCH_CLOSED;
    if (search->bad_input && !has_any_ok(search))
        hone_coordinator_fail(coordinator, HONE_FAULT_INPUT, "%s", search->bad_input);
}
