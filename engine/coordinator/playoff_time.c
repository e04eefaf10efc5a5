/* How the playoffs fit into a time limit. Each search has an estimate for its playoff, from its leaders' rows, and the
 * searches close so much before the limit. When a playoff begins it gets its part of the time that is then left. That
 * decides how many play, and the rank ends the rounds when they are due. No check of an entrant is ever left out.
 * A postponed vote (votes.c) counts as a part of the playoff. */
#include <math.h>

#include "core/problem/precision.h"
#include "engine/coordinator/state.h"

/* Shares of the limit: for rivals of the leaders, for rounds beyond the fewest, and for the playoffs in all. */
static const double rivals_share = 0.25, more_rounds_share = 0.05, most_share = 0.5;

static const double votes_share = 0.5; /* of the time that is left */

static const double overrun_share = 0.15, least_overrun_s = 1;

static const double negligible_s = 0.25; /* no rival or voter is left out to save this */
static const double ending_s = 0.1;      /* for the last rewrite and the exit */

enum {
    MOST_LATE_FAILURES = 3, /* after which a first result is no longer awaited */
    LAST_RUNS = 2,          /* that a measurement under way still takes when its search closes */
    GROWTH_DIVISOR = 16,    /* an estimate goes through all trials, so it lasts until they have grown by this part */
};

/* A first result, or a confirmed winner, is worth so long beyond the limit. */
static double overrun_s(const struct hone_coordinator *coordinator)
{
    return fmax(overrun_share * coordinator->setup.time_limit_s, least_overrun_s);
}

/* Whether one rank has compiled every row, and still has the binaries. */
static bool has_all_binaries(const struct hone_coordinator *coordinator)
{
    const struct hone_coordinator_setup *setup = &coordinator->setup;
    return setup->rank_count == 1 && !coordinator->is_resumed && coordinator->counts.evaluated < HONE_KEPT_BINARIES;
}

static double compiling_s(const struct hone_coordinator *coordinator, const struct search *search,
                          const size_t *finalists, size_t count)
{
    const struct model *model = &coordinator->models[search->model];
    double longest_s = 0, total_s = 0;
    for (size_t i = 0; i < count && !has_all_binaries(coordinator); i++)
        for (uint32_t c = 0; c < coordinator->case_count; c++) {
            double compile_s = hone_standings_cell(&search->standings, finalists[i], c)->compile_s;
            longest_s = fmax(longest_s, compile_s);
            total_s += compile_s;
        }
    longest_s = fmax(longest_s, model->alone_s);
    total_s = fmax(total_s, (double)count * model->alone_s);
    return fmax(longest_s, total_s * model->working / (double)HONE_MAX(model->parallel, 1));
}

static double round_s(const struct search *search, const size_t *finalists, size_t count, uint32_t case_index)
{
    double seconds = 0;
    for (size_t i = 0; i < count; i++)
        seconds += hone_standings_cell(&search->standings, finalists[i], case_index)->run_s;
    return seconds;
}

/* New sets of inputs need the reference. Rows show what a reference kernel takes, but a baseline ran in its vote. */
static double new_inputs_s(const struct hone_coordinator *coordinator, const struct search *search, uint32_t case_index)
{
    const struct hone_standings *standings = &search->standings;
    double baseline_s = standings->voted && standings->base != HONE_ABSENT
                            ? hone_standings_cell(standings, standings->base, case_index)->run_s
                            : 0;
    return fmax(standings->preparing_s[case_index], coordinator->setup.playoff.reference_runs * baseline_s);
}

/* Each combination of tuned types has sets of its own. */
static double type_combinations(const struct hone_coordinator *coordinator, const struct search *search,
                                const size_t *finalists, size_t count)
{
    const struct hone_keyset *configurations = &search->standings.configurations;
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (!hone_same_types(coordinator->layout, hone_keyset_key(configurations, finalists[first]),
                                hone_keyset_key(configurations, finalists[i])))
            first++;
        found += first == i;
    }
    return (double)found;
}

/* With a second set, the samples of the first `rounds_s` each come with a checked run. */
static double case_s(const struct hone_coordinator *coordinator, const struct search *search, const size_t *finalists,
                     size_t count, uint32_t case_index)
{
    const struct hone_playoff_effort *effort = &coordinator->setup.playoff;
    double each_s = round_s(search, finalists, count, case_index);
    double seconds = (effort->check_runs + effort->least_rounds) * each_s + (double)count * effort->metering_s;
    if (!search->standings.has_second_set)
        return seconds;
    return seconds +
           type_combinations(coordinator, search, finalists, count) * new_inputs_s(coordinator, search, case_index) +
           fmin(effort->least_rounds * each_s, effort->rounds_s / 2);
}

/* With the fewest rounds. */
static double playoff_s(const struct hone_coordinator *coordinator, const struct search *search,
                        const size_t *finalists, size_t count)
{
    double seconds = compiling_s(coordinator, search, finalists, count);
    for (uint32_t c = 0; c < coordinator->case_count; c++)
        seconds += case_s(coordinator, search, finalists, count, c);
    for (size_t g = 0; g < search->group_keys.count; g++)
        seconds += search->groups[g].postponed_s;
    return seconds;
}

/* The part of so many playoffs that falls to the busiest device. */
static double busiest_part(const struct hone_coordinator *coordinator, const struct model *model, uint32_t playoffs)
{
    double devices = fmax(fmin(model->working, (double)coordinator->devices.count), 1);
    return ceil(playoffs / devices) / playoffs;
}

/* One search's part of a time that all of its model share. */
static double part_s(const struct hone_coordinator *coordinator, const struct search *search, double seconds)
{
    uint32_t count = coordinator->variant_count;
    return seconds / (count * busiest_part(coordinator, &coordinator->models[search->model], count));
}

/* A rejection that is judged again needs the real vote. */
double hone_vote_time_s(const struct hone_coordinator *coordinator, const struct search *search)
{
    if (coordinator->setup.time_limit_s == 0 || search->phase != SEARCH_OPEN || search->standings.has_required)
        return 0;
    uint32_t count = coordinator->variant_count * coordinator->case_count;
    double in_turn = count * busiest_part(coordinator, &coordinator->models[search->model], count);
    return fmax(votes_share * (coordinator->setup.time_limit_s - coordinator->now_s) / in_turn, negligible_s);
}

/* Once the votes are over, a result is only a few runs away. Until then the wait ends with the overrun; the next run
 * then begins late, and is there for the first result. */
bool hone_model_awaits_result(const struct hone_coordinator *coordinator, const struct model *model)
{
    for (uint32_t v = 0; v < coordinator->variant_count; v++)
        if (model->searches[v].standings.first_ok != HONE_ABSENT)
            return false;
    bool has_voted =
        coordinator->setup.reference_kind != HONE_REFERENCE_KERNEL && model->baseline_count && !model->votes;
    return coordinator->now_s < coordinator->setup.time_limit_s + overrun_s(coordinator) ||
           ((has_voted || coordinator->began_late) && coordinator->late_failures < MOST_LATE_FAILURES);
}

/* The leader plays in any case, and as many others as fit in `seconds` or cost next to nothing. */
static size_t affordable(const struct hone_coordinator *coordinator, const struct search *search,
                         const size_t *finalists, size_t count, double seconds)
{
    seconds = fmax(seconds, playoff_s(coordinator, search, finalists, 1) + part_s(coordinator, search, negligible_s));
    while (count > 1 && playoff_s(coordinator, search, finalists, count) > seconds)
        count--;
    return count;
}

/* No time is kept for a playoff that cannot fit, as the search may yet find a faster leader. */
static void estimate(const struct hone_coordinator *coordinator, struct search *search)
{
    const struct hone_playoff_effort *effort = &coordinator->setup.playoff;
    double limit_s = coordinator->setup.time_limit_s, more_rounds_s = 0;
    size_t finalists[HONE_MOST_FINALISTS], count = hone_family_finalists(search, finalists);
    search->estimated_count = search->standings.complete_count;
    search->playoff_s = search->run_s = 0;
    if (!count || playoff_s(coordinator, search, finalists, 1) > most_share * limit_s + overrun_s(coordinator))
        return;
    count = affordable(coordinator, search, finalists, count, part_s(coordinator, search, rivals_share * limit_s));
    for (uint32_t c = 0; c < coordinator->case_count; c++) {
        more_rounds_s += fmin(effort->rounds_s, effort->most_round_runs * round_s(search, finalists, count, c));
        search->run_s = fmax(search->run_s, round_s(search, finalists, 1, c));
    }
    search->playoff_s = playoff_s(coordinator, search, finalists, count) +
                        fmin(more_rounds_s, part_s(coordinator, search, more_rounds_share * limit_s));
}

static bool awaits_playoff(const struct search *search)
{
    return search->phase == SEARCH_OPEN || search->phase == SEARCH_CLOSED;
}

/* What the model's busiest device needs for the playoffs that have not begun. */
static double awaited_s(const struct hone_coordinator *coordinator, const struct model *model)
{
    double longest_s = 0, total_s = 0;
    uint32_t count = 0;
    for (const struct search *search = model->searches; search < model->searches + coordinator->variant_count; search++)
        if (awaits_playoff(search)) {
            longest_s = fmax(longest_s, search->playoff_s);
            total_s += search->playoff_s;
            count++;
        }
    return count ? fmax(longest_s, total_s * busiest_part(coordinator, model, count)) : 0;
}

bool hone_playoffs_are_due(const struct hone_coordinator *coordinator, struct model *model)
{
    double limit_s = coordinator->setup.time_limit_s;
    if (limit_s == 0 || model->is_out_of_time)
        return model->is_out_of_time;
    bool any_untried = false;
    double lost_s = ending_s, metering_s = coordinator->setup.playoff.metering_s;
    for (struct search *search = model->searches; search < model->searches + coordinator->variant_count; search++) {
        if (search->standings.complete_count > search->estimated_count + search->estimated_count / GROWTH_DIVISOR)
            estimate(coordinator, search);
        lost_s = fmax(lost_s, ending_s + LAST_RUNS * search->run_s + metering_s);
        any_untried |= search->phase == SEARCH_OPEN && !search->standings.complete_count;
    }
    /* A result for each variant comes before a playoff for some. */
    double needed_s = awaited_s(coordinator, model);
    double kept_s = any_untried ? 0 : fmin(needed_s + lost_s, most_share * limit_s);
    model->closing_s = limit_s - kept_s;
    model->is_out_of_time = coordinator->now_s >= model->closing_s;
    /* A run that has had no time to search is there for the playoffs. */
    model->deadline_s = limit_s - lost_s;
    if (!coordinator->counts.evaluated)
        model->deadline_s = fmax(model->deadline_s, coordinator->now_s + needed_s);
    return model->is_out_of_time;
}

/* When the playoffs that the rank's device has been given should be over. */
static double device_free_s(const struct hone_coordinator *coordinator, const struct model *model, uint32_t rank)
{
    double free_s = coordinator->now_s;
    for (const struct search *search = model->searches; search < model->searches + coordinator->variant_count; search++)
        if (search->phase == SEARCH_IN_PLAYOFF && search->playoff_device == coordinator->ranks[rank].device)
            free_s = fmax(free_s, search->playoff_end_s);
    return free_s;
}

size_t hone_playoff_fit(const struct hone_coordinator *coordinator, struct search *search, uint32_t rank,
                        const size_t *finalists, size_t count, double *due_in_s)
{
    const struct model *model = &coordinator->models[search->model];
    for (uint32_t c = 0; c < coordinator->case_count; c++)
        due_in_s[c] = INFINITY;
    if (coordinator->setup.time_limit_s == 0)
        return count;

    double start_s = device_free_s(coordinator, model, rank);
    double latest_s = fmax(model->deadline_s, coordinator->now_s) + overrun_s(coordinator);
    if (coordinator->counts.evaluated && start_s + playoff_s(coordinator, search, finalists, 1) > latest_s)
        return 0;
    estimate(coordinator, search);
    double share_s = fmax(model->deadline_s - start_s, 0) * fmin(search->playoff_s / awaited_s(coordinator, model), 1);
    count = affordable(coordinator, search, finalists, count, share_s);

    double least_s = playoff_s(coordinator, search, finalists, count);
    double due_s = start_s + compiling_s(coordinator, search, finalists, count);
    for (uint32_t c = 0; c < coordinator->case_count; c++) {
        due_s += case_s(coordinator, search, finalists, count, c) + (share_s - least_s) / coordinator->case_count;
        due_in_s[c] = due_s - coordinator->now_s;
    }
    search->playoff_device = coordinator->ranks[rank].device;
    search->playoff_end_s = start_s + fmax(least_s, fmin(share_s, search->playoff_s));
    return count;
}
