/* What siblings (layout.h) on one model do together. They are a family.
 *
 * A strategy that does not learn proposes for all of them at once, so that one rank compiles a configuration once.
 *
 * A selector can name a policy only at values where it was measured. So in an *exchange* each search tries what serves
 * its neighbours, out of a part of its budget that it has kept in reserve. Exchanges are held whenever the whole family
 * has nothing else to do; when one finds nothing to try, most of the reserve goes back to the strategies. Under a time
 * limit they are also held at ever shorter intervals before the end.
 *
 * The searches close together. Each then gives seats in its playoff to the policies of the cover (cover.h). */
#include <math.h>
#include <stdlib.h>

#include "core/space/siblings.h"
#include "core/sweep/cover.h"
#include "engine/coordinator/state.h"

enum {
    RESERVE_DIVISOR = 4, /* of a budget; of the trials so far, for an exchange under a time limit */
    MOST_RESERVED = 16,
    MOST_TIMED = 8, /* trials of a search in one exchange under a time limit */
};

/* Shares of the time for searching: before the first exchange, and between two at least. */
static const double first_exchange_share = 0.6, least_interval_share = 0.05;

/* Noise may bring a policy that its row has so far behind within the cover's margin. */
static const double seated_loss = 0.05;

uint64_t hone_family_reserve(const struct hone_coordinator *coordinator, const struct hone_assignment *assignment)
{
    if ((double)assignment->budget >= hone_space_size(assignment->shard).valid)
        return 0;
    return HONE_MIN(assignment->budget / RESERVE_DIVISOR, HONE_MIN(coordinator->sibling_count - 1, MOST_RESERVED));
}

void hone_family_share(struct hone_coordinator *coordinator, struct search *search, const hone_choice *configuration)
{
    struct search *first = search - search->number % coordinator->sharing_count;
    for (struct search *sibling = first; sibling < first + coordinator->sharing_count; sibling++)
        if (sibling != search && hone_search_room(coordinator, sibling))
            hone_search_try(coordinator, sibling, configuration);
}

/* What the rows of a family say so far. */
struct survey {
    struct hone_cover cover;
    struct hone_scored *winners; /* for each sibling: a trial, or HONE_ABSENT */
};

static struct hone_scored find_winner(struct hone_standings *standings)
{
    struct hone_scored winner = {HONE_ABSENT, {{NAN}}};
    struct hone_leaders leaders = {&winner, 0, 1};
    hone_standings_choose_base(standings, false);
    for (size_t trial = 0; trial < standings->configurations.count; trial++)
        if (hone_standings_is_complete(standings, trial))
            hone_leaders_offer_scored(&leaders, (struct hone_scored){trial, hone_standings_costs(standings, trial)});
    return winner;
}

static struct survey make_survey(const struct hone_coordinator *coordinator, struct search *first)
{
    struct survey survey = {hone_cover_begin(coordinator->sibling_count, coordinator->layout->parameter_count),
                            hone_alloc(coordinator->sibling_count, sizeof *survey.winners)};
    for (uint32_t s = 0; s < coordinator->sibling_count; s++) {
        struct hone_standings *standings = &first[s].standings;
        survey.winners[s] = find_winner(standings);
        for (size_t trial = 0; trial < standings->configurations.count; trial++) {
            double loss = hone_cost_loss(hone_standings_cost(standings, trial), survey.winners[s].costs.of[0]);
            if (hone_is_within_margin(loss))
                hone_cover_offer(&survey.cover, s, hone_keyset_key(&standings->configurations, trial), loss);
        }
    }
    hone_cover_solve(&survey.cover);
    return survey;
}

static void free_survey(struct survey *survey)
{
    hone_cover_free(&survey->cover);
    free(survey->winners);
}

/* What a search might take from its neighbours: the policy and the winner of each. */
struct candidates {
    struct hone_keyset configurations;
    double votes[2 * HONE_MOST_NEIGHBOURS];
};

static void vote_for(struct candidates *candidates, const hone_choice *configuration, double votes)
{
    candidates->votes[hone_keyset_add(&candidates->configurations, configuration, NULL)] += votes;
}

/* Nearer neighbours have more votes, and a policy gets more than a winner. */
static struct candidates nominate(const struct hone_coordinator *coordinator, const struct search *first,
                                  const struct survey *survey, uint32_t sibling)
{
    struct candidates candidates = {.configurations.key_bytes = survey->cover.policies.key_bytes};
    struct hone_neighbour neighbours[HONE_MOST_NEIGHBOURS];
    uint32_t count = hone_sibling_neighbours(coordinator->layout, sibling, neighbours);
    for (uint32_t n = 0; n < count; n++) {
        uint32_t other = neighbours[n].sibling;
        size_t winner = survey->winners[other].item;
        if (winner == HONE_ABSENT)
            continue;
        vote_for(&candidates, hone_cover_policy(&survey->cover, other), 1.0 / (n + 1));
        vote_for(&candidates, hone_keyset_key(&first[other].standings.configurations, winner), 0.5 / (n + 1));
    }
    return candidates;
}

/* Returns how many of the candidates have become trials. */
static uint64_t try_best(struct hone_coordinator *coordinator, struct search *search,
                         const struct candidates *candidates, uint64_t most)
{
    struct hone_scored best[HONE_COUNT_OF(candidates->votes)];
    struct hone_leaders leaders = {best, 0, HONE_COUNT_OF(best)};
    for (size_t c = 0; c < candidates->configurations.count; c++)
        hone_leaders_offer(&leaders, c, -candidates->votes[c]);
    uint64_t count = 0;
    for (size_t i = 0; i < leaders.count && count < most; i++)
        count += hone_search_try(coordinator, search, hone_keyset_key(&candidates->configurations, best[i].item));
    search->reserve -= HONE_MIN(search->reserve, count);
    return count;
}

/* Half of a reserve is left for the next exchange, which knows more. Returns whether anything is tried. */
static bool exchange(struct hone_coordinator *coordinator, struct search *first, bool is_timed)
{
    struct survey survey = make_survey(coordinator, first);
    uint64_t count = 0;
    for (uint32_t s = 0; s < coordinator->sibling_count; s++) {
        if (first[s].awaits_start)
            continue;
        uint64_t most = is_timed ? HONE_MIN(1 + first[s].standings.complete_count / RESERVE_DIVISOR, MOST_TIMED)
                                 : (first[s].reserve + 1) / 2;
        struct candidates candidates = nominate(coordinator, first, &survey, s);
        count += try_best(coordinator, &first[s], &candidates, most);
        hone_keyset_clear(&candidates.configurations);
    }
    free_survey(&survey);
    return count > 0;
}

static void exchange_if_due(struct hone_coordinator *coordinator, struct search *first)
{
    double closing_s = coordinator->models[first->model].closing_s, last_s = first->exchanged_s;
    double due_s = last_s + fmax(first_exchange_share * (closing_s - last_s), least_interval_share * closing_s);
    if (coordinator->setup.time_limit_s == 0 || coordinator->now_s < due_s)
        return;
    first->exchanged_s = coordinator->now_s;
    exchange(coordinator, first, true);
}

static bool is_idle(const struct hone_coordinator *coordinator, const struct search *first)
{
    for (const struct search *search = first; search < first + coordinator->sibling_count; search++)
        if (search->open_tasks || search->asked || hone_search_unasked(search) >= (double)search->reserve + 1)
            return false;
    return true;
}

static bool has_unasked(const struct hone_coordinator *coordinator, const struct search *first)
{
    bool has = false;
    for (const struct search *search = first; search < first + coordinator->sibling_count; search++)
        has |= hone_search_unasked(search) >= 1;
    return has;
}

static void release_reserves(struct hone_coordinator *coordinator, struct search *first)
{
    while (is_idle(coordinator, first))
        for (struct search *search = first; search < first + coordinator->sibling_count; search++)
            search->reserve /= RESERVE_DIVISOR;
    hone_model_ask_ahead(coordinator, &coordinator->models[first->model]);
}

static void seat(struct search *search, const struct hone_keyset *policies, double best_cost)
{
    struct hone_leaders seats = {search->seats, 0, HONE_COUNT_OF(search->seats)};
    for (size_t p = 0; p < policies->count; p++) {
        size_t trial = hone_keyset_find(&search->standings.configurations, hone_keyset_key(policies, p));
        double cost = trial == HONE_ABSENT ? NAN : hone_standings_cost(&search->standings, trial);
        if (hone_cost_loss(cost, best_cost) <= seated_loss)
            hone_leaders_offer(&seats, trial, cost);
    }
    search->seat_count = seats.count;
}

/* A stored playoff is held again if news from a sibling has given a seat to a policy that was not in it. */
static void seat_policies(const struct hone_coordinator *coordinator, struct search *first)
{
    struct survey survey = make_survey(coordinator, first);
    struct hone_keyset policies = {.key_bytes = survey.cover.policies.key_bytes};
    bool has_news = false;
    for (uint32_t s = 0; s < coordinator->sibling_count; s++)
        if (survey.winners[s].item != HONE_ABSENT) {
            hone_keyset_add(&policies, hone_cover_policy(&survey.cover, s), NULL);
            has_news |= !first[s].confirmed;
        }
    for (struct search *search = first; search < first + coordinator->sibling_count; search++) {
        seat(search, &policies, survey.winners[search - first].costs.of[0]);
        for (size_t i = 0; has_news && i < search->seat_count; i++)
            search->confirmed &= hone_standings_cell(&search->standings, search->seats[i].item, 0)->has_played;
    }
    hone_keyset_clear(&policies);
    free_survey(&survey);
}

bool hone_family_advance(struct hone_coordinator *coordinator, struct search *first, bool out_of_time)
{
    if (coordinator->sibling_count == 1 || first->is_family_closing)
        return true;
    if (!out_of_time && !is_idle(coordinator, first)) {
        exchange_if_due(coordinator, first);
    } else if (out_of_time || !has_unasked(coordinator, first)) {
        seat_policies(coordinator, first);
        first->is_family_closing = true;
    } else if (!exchange(coordinator, first, false)) {
        release_reserves(coordinator, first);
    }
    return first->is_family_closing;
}

static size_t append_new(size_t *trials, size_t count, size_t trial)
{
    size_t at = 0;
    for (trials[count] = trial; trials[at] != trial;)
        at++;
    return count + (at == count);
}

size_t hone_family_finalists(struct search *search, size_t finalists[HONE_MOST_FINALISTS])
{
    size_t own[HONE_MOST_FINALISTS], own_count = hone_standings_finalists(&search->standings, own), count = 0;
    for (size_t i = 0; i < own_count; i++) {
        count = append_new(finalists, count, own[i]);
        for (size_t s = 0; i == 0 && s < search->seat_count; s++)
            if (!isnan(hone_standings_cost(&search->standings, search->seats[s].item)))
                count = append_new(finalists, count, search->seats[s].item);
    }
    return count;
}
