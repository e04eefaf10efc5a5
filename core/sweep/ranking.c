#include "core/sweep/ranking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sweep/front.h"

/* The standard error of a median is about 0.93 IQR / sqrt(n) for normal noise. Two standard errors, or the drift that
 * a GPU shows between runs if that is more, count as noise. Beyond `most_noise` a gap is worth knowing of,
 * however unsure it is. */
static const double median_error_per_iqr = 0.93, noise_errors = 2, least_noise = 0.005, most_noise = 0.03;

/* One search being ranked. A configuration is known by `first_row`: the index of its row in the first case. */
struct ranker {
    const struct hone_sweep *sweep;
    struct hone_ranking *ranking;
    uint32_t case_count, main_case;
    const struct hone_playoff *playoff;     /* NULL if there is none that holds */
    const struct hone_entrant **entrant_of; /* for each row of the sweep, which all rankers share */
    const hone_choice *voted;               /* the winner of the vote in the first case, or NULL */
    size_t base;                            /* its `first_row`, or HONE_ABSENT */
    const hone_choice *first_ok;            /* the first configuration that was `ok` in every case, or NULL */
    size_t first_ok_end;                    /* the last of its rows to arrive */
    struct hone_leaders leaders;
    struct hone_scored *all; /* with several objectives, every configuration that is `ok`, by its rows */
    size_t all_count, all_capacity;
    size_t value_count;                                 /* in each of these */
    double *values, *base_values, *playoff_base_values; /* as for hone_score_costs */
};

static size_t find_case(const struct ranker *ranker, const hone_choice *configuration, uint32_t case_index)
{
    uint32_t workload = ranker->ranking->variant * ranker->case_count + case_index;
    return hone_sweep_find_at(ranker->sweep, ranker->ranking->model, configuration, workload);
}

/* Its value is NaN if the case is missing, failed or outside the space. */
static struct hone_ranked_case rank_case(const struct ranker *ranker, size_t first_row, uint32_t case_index,
                                         bool in_playoff)
{
    const struct hone_sweep *sweep = ranker->sweep;
    struct hone_ranked_case ranked_case = {.value = NAN};
    ranked_case.row = case_index ? find_case(ranker, sweep->rows[first_row].point, case_index) : first_row;
    if (ranked_case.row == HONE_ABSENT || !sweep->rows[ranked_case.row].in_space)
        return ranked_case;
    ranked_case.entrant = in_playoff && ranker->playoff ? ranker->entrant_of[ranked_case.row] : NULL;
    ranked_case.measured = ranked_case.entrant ? &ranked_case.entrant->row : &sweep->rows[ranked_case.row];
    if (ranked_case.entrant || !in_playoff)
        ranked_case.value = hone_row_objective(sweep, ranked_case.measured);
    return ranked_case;
}

/* Writes the configuration's values, from the playoff or from its rows. False if a case lacks the first objective. */
static bool find_values(const struct ranker *ranker, size_t first_row, bool in_playoff, double *values)
{
    bool complete = first_row != HONE_ABSENT;
    for (uint32_t c = 0; complete && c < ranker->case_count; c++) {
        struct hone_ranked_case ranked_case = rank_case(ranker, first_row, c, in_playoff);
        complete = !isnan(values[c] = ranked_case.value);
        if (complete && ranker->sweep->objectives.count > 1)
            hone_score_enter(ranker->sweep, ranked_case.measured, c, values);
    }
    return complete;
}

static const double *base_of(const struct ranker *ranker, bool in_playoff)
{
    if (ranker->base == HONE_ABSENT)
        return NULL;
    return in_playoff ? ranker->playoff_base_values : ranker->base_values;
}

/* Its first cost is NaN if it has no place. */
static struct hone_scored score(const struct ranker *ranker, size_t first_row, bool in_playoff)
{
    if (!find_values(ranker, first_row, in_playoff, ranker->values))
        return (struct hone_scored){first_row, {{NAN}}};
    return (struct hone_scored){first_row,
                                hone_score_costs(ranker->sweep, ranker->values, base_of(ranker, in_playoff))};
}

static void offer_rows(struct ranker *ranker, size_t first_row)
{
    struct hone_scored scored = score(ranker, first_row, false);
    hone_leaders_offer_scored(&ranker->leaders, scored);
    if (ranker->sweep->objectives.count > 1 && !isnan(scored.costs.of[0]))
        *HONE_APPEND(ranker->all, ranker->all_count, ranker->all_capacity) = scored;
}

/* Whether a configuration took part in the playoff, and no other has better rows. */
static bool is_leading_entrant(const struct ranker *ranker, size_t first_row)
{
    return ranker->leaders.count && find_values(ranker, first_row, true, ranker->values) &&
           score(ranker, first_row, false).costs.of[0] <= ranker->leaders.best[0].costs.of[0];
}

/* The `first_row` of an entrant of the first case, which stands for its configuration; else HONE_ABSENT. */
static size_t first_row_of(const struct ranker *ranker, const struct hone_entrant *entrant)
{
    size_t first_row = find_case(ranker, entrant->row.point, 0);
    return first_row != HONE_ABSENT && ranker->entrant_of[first_row] == entrant ? first_row : HONE_ABSENT;
}

/* A playoff holds while all its entrants are in the space, and one of them has the best rows, alone or tied. */
static void adopt_playoff(struct ranker *ranker)
{
    const struct hone_sweep *sweep = ranker->sweep;
    ranker->playoff = hone_sweep_find_playoff(sweep, ranker->ranking->model, ranker->ranking->variant);
    bool all_present = true, one_leads = false;
    uint32_t entrant_count = ranker->playoff ? ranker->playoff->entrant_count : 0;
    for (uint32_t i = entrant_count; i-- > 0;) {
        size_t row = hone_sweep_find_row(sweep, ranker->ranking->model, ranker->playoff->entrants[i].row.point);
        all_present &= row != HONE_ABSENT && sweep->rows[row].in_space;
        if (row != HONE_ABSENT)
            ranker->entrant_of[row] = &ranker->playoff->entrants[i];
    }
    for (uint32_t i = 0; i < entrant_count; i++)
        one_leads |= is_leading_entrant(ranker, first_row_of(ranker, &ranker->playoff->entrants[i]));
    bool holds = all_present && one_leads;
    if (!holds)
        ranker->playoff = NULL;
    /* A playoff that counted no sets of inputs still gives the order, but its checks were too weak to confirm it. */
    ranker->ranking->checked_by_old_rules =
        holds && hone_checked_by_old_rules(sweep, &ranker->playoff->entrants[0].row.result);
    ranker->ranking->provisional = !holds || ranker->ranking->checked_by_old_rules;
    if (!find_values(ranker, ranker->base, true, ranker->playoff_base_values))
        memcpy(ranker->playoff_base_values, ranker->base_values, ranker->value_count * sizeof(double));
}

static struct hone_place make_place(const struct ranker *ranker, size_t first_row, struct hone_arena *arena)
{
    bool in_playoff = find_values(ranker, first_row, true, ranker->values);
    struct hone_ranked_case *cases = hone_arena_alloc(arena, ranker->case_count, sizeof *cases);
    for (uint32_t c = 0; c < ranker->case_count; c++) {
        cases[c] = rank_case(ranker, first_row, c, in_playoff);
        hone_score_enter(ranker->sweep, cases[c].measured, c, ranker->values);
    }
    return (struct hone_place){
        .cases = cases,
        .main = &cases[ranker->main_case],
        .speedup = hone_score_speedup(ranker->sweep, ranker->values, base_of(ranker, in_playoff)),
        .costs = hone_score_costs(ranker->sweep, ranker->values, base_of(ranker, in_playoff)),
    };
}

double hone_time_uncertainty(const struct hone_result *result)
{
    if (result->sample_count < 2 || isnan(result->spread_ms))
        return 0;
    return median_error_per_iqr * result->spread_ms / sqrt((double)result->sample_count) / result->time_ms;
}

double hone_noise(double uncertainty)
{
    return fmax(noise_errors * uncertainty, least_noise);
}

static double uncertainty(const struct hone_ranked_case *ranked_case)
{
    return ranked_case->measured ? hone_time_uncertainty(&ranked_case->measured->result) : 0;
}

/* The share by which noise can set the two apart. */
static double noise_between(const struct ranker *ranker, const struct hone_place *place, const struct hone_place *other)
{
    double variance = 0;
    for (uint32_t c = 0; c < ranker->case_count; c++) {
        double weight = ranker->sweep->case_weights[c];
        variance += pow(weight * hypot(uncertainty(&place->cases[c]), uncertainty(&other->cases[c])), 2);
    }
    return fmin(hone_noise(sqrt(variance)), most_noise);
}

static bool is_tie(const struct ranker *ranker, const struct hone_place *place, const struct hone_place *winner)
{
    double best = winner->costs.of[0];
    return fabs(place->costs.of[0] - best) <= fabs(best) * noise_between(ranker, place, winner);
}

/* A recording counts as exact, as replaying it gives the same values every time. */
static void fill_front(struct ranker *ranker, const struct hone_leaders *finalists, struct hone_arena *arena)
{
    struct hone_front_entrant *entrants = hone_alloc(finalists->count, sizeof *entrants);
    for (size_t i = 0; i < finalists->count; i++) {
        struct hone_place place = make_place(ranker, finalists->best[i].item, arena);
        entrants[i] = (struct hone_front_entrant){
            finalists->best[i], score(ranker, finalists->best[i].item, false).costs,
            hone_sweep_is_replayed(ranker->sweep) ? 0 : noise_between(ranker, &place, &place)};
    }
    ranker->all =
        hone_reserve(ranker->all, &ranker->all_capacity, ranker->all_count + finalists->count, sizeof *ranker->all);
    size_t count =
        hone_front_choose(&ranker->sweep->objectives, entrants, finalists->count, ranker->all, ranker->all_count);
    struct hone_place *front = hone_arena_alloc(arena, count, sizeof *front);
    for (size_t i = 0; i < count; i++)
        front[i] = make_place(ranker, ranker->all[i].item, arena);
    ranker->ranking->front = front;
    ranker->ranking->front_count = count;
    free(entrants);
    free(ranker->all);
}

bool hone_place_is_confirmed(const struct hone_ranking *ranking, const struct hone_place *place)
{
    return place->main->entrant && !ranking->provisional;
}

static void fill_ranking(struct ranker *ranker, size_t depth, struct hone_arena *arena)
{
    adopt_playoff(ranker);
    size_t entrant_count = ranker->playoff ? ranker->playoff->entrant_count : 0;
    struct hone_leaders finalists = {hone_alloc(entrant_count, sizeof *finalists.best), 0, entrant_count};
    for (size_t i = 0; i < entrant_count; i++)
        hone_leaders_offer_scored(&finalists, score(ranker, first_row_of(ranker, &ranker->playoff->entrants[i]), true));

    size_t count = 0, room = HONE_MIN(depth, finalists.count + ranker->leaders.count);
    struct hone_place *places = hone_arena_alloc(arena, room, sizeof *places);
    for (size_t i = 0; i < finalists.count && count < room; i++)
        places[count++] = make_place(ranker, finalists.best[i].item, arena);
    for (size_t i = 0; i < ranker->leaders.count && count < room; i++)
        if (!find_values(ranker, ranker->leaders.best[i].item, true, ranker->values))
            places[count++] = make_place(ranker, ranker->leaders.best[i].item, arena);
    for (size_t i = 1; i < count; i++)
        places[i].tie = is_tie(ranker, &places[i], &places[0]);
    ranker->ranking->places = places;
    ranker->ranking->place_count = count;
    if (ranker->base != HONE_ABSENT) {
        struct hone_place base = make_place(ranker, ranker->base, arena);
        ranker->ranking->base = hone_arena_duplicate(arena, &base, 1, sizeof base);
    }
    if (ranker->all_count)
        fill_front(ranker, &finalists, arena);
    free(finalists.best);
}

static uint32_t heaviest_case(const struct hone_sweep *sweep)
{
    uint32_t heaviest = 0;
    for (uint32_t c = 1; c < hone_layout_case_count(&sweep->layout); c++)
        if (sweep->case_weights[c] >= sweep->case_weights[heaviest])
            heaviest = c;
    return heaviest;
}

static void choose_base(struct ranker *ranker)
{
    const hone_choice *bases[HONE_SPEEDUP_BASE_COUNT];
    hone_speedup_bases(ranker->sweep, ranker->ranking->variant, ranker->voted, ranker->first_ok, bases);
    for (enum hone_speedup_base_kind kind = 0; kind < HONE_SPEEDUP_BASE_COUNT && ranker->base == HONE_ABSENT; kind++) {
        size_t first_row = bases[kind] ? find_case(ranker, bases[kind], 0) : HONE_ABSENT;
        if (find_values(ranker, first_row, false, ranker->base_values)) {
            ranker->base = first_row;
            ranker->ranking->base_kind = kind;
        }
    }
}

static struct ranker begin_ranker(const struct hone_sweep *sweep, struct hone_ranking *ranking, size_t depth,
                                  struct hone_arena *scratch)
{
    struct ranker ranker = {
        .sweep = sweep,
        .ranking = ranking,
        .case_count = hone_layout_case_count(&sweep->layout),
        .main_case = heaviest_case(sweep),
        .value_count = (size_t)sweep->objectives.count * hone_layout_case_count(&sweep->layout),
        .base = HONE_ABSENT,
        .first_ok_end = HONE_ABSENT,
        .leaders.capacity = HONE_MIN(HONE_MAX(depth, 1), sweep->row_count),
    };
    ranker.leaders.best = hone_arena_alloc(scratch, ranker.leaders.capacity, sizeof *ranker.leaders.best);
    ranker.values = hone_arena_alloc(scratch, ranker.value_count, sizeof(double));
    ranker.base_values = hone_arena_alloc(scratch, ranker.value_count, sizeof(double));
    ranker.playoff_base_values = hone_arena_alloc(scratch, ranker.value_count, sizeof(double));
    return ranker;
}

/* NULL unless the point is in the first case of a search. */
static struct ranker *ranker_of(const struct hone_sweep *sweep, struct ranker *rankers, uint32_t model,
                                const hone_choice *point)
{
    const struct hone_layout *layout = &sweep->layout;
    if (!hone_layout_is_current(layout, point) || hone_layout_workload(layout, point) % hone_layout_case_count(layout))
        return NULL;
    return &rankers[(size_t)model * hone_layout_variant_count(layout) + hone_layout_variant(layout, point)];
}

static void offer_as_first_ok(struct ranker *ranker, size_t first_row)
{
    if (first_row > ranker->first_ok_end || !find_values(ranker, first_row, false, ranker->values))
        return;
    const hone_choice *point = ranker->sweep->rows[first_row].point;
    size_t end = first_row;
    for (uint32_t c = 1; c < ranker->case_count; c++) {
        size_t row = find_case(ranker, point, c);
        end = HONE_MAX(end, row);
    }
    if (end < ranker->first_ok_end) {
        ranker->first_ok = point;
        ranker->first_ok_end = end;
    }
}

const struct hone_ranking *hone_rankings(const struct hone_sweep *sweep, size_t depth, struct hone_arena *arena,
                                         size_t *count)
{
    uint32_t variant_count = hone_layout_variant_count(&sweep->layout);
    *count = sweep->model_count * variant_count;
    struct hone_arena scratch = {0};
    struct hone_ranking *rankings = hone_arena_alloc(arena, *count, sizeof *rankings);
    struct ranker *rankers = hone_arena_alloc(&scratch, *count, sizeof *rankers);
    const struct hone_entrant **entrant_of =
        hone_arena_alloc(&scratch, sweep->row_count, sizeof(struct hone_entrant *));
    for (size_t i = 0; i < *count; i++) {
        rankings[i] =
            (struct hone_ranking){.model = (uint32_t)(i / variant_count), .variant = (uint32_t)(i % variant_count)};
        rankers[i] = begin_ranker(sweep, &rankings[i], depth, &scratch);
        rankers[i].entrant_of = entrant_of;
    }
    for (size_t i = 0; i < sweep->baseline_count; i++) {
        struct ranker *ranker = ranker_of(sweep, rankers, sweep->baselines[i].model, sweep->baselines[i].point);
        if (ranker && !ranker->voted)
            ranker->voted = sweep->baselines[i].point;
    }
    for (size_t i = 0; i < sweep->row_count; i++) {
        struct ranker *ranker = ranker_of(sweep, rankers, sweep->rows[i].model, sweep->rows[i].point);
        if (ranker)
            offer_as_first_ok(ranker, i);
    }
    for (size_t i = 0; i < *count; i++)
        choose_base(&rankers[i]);
    for (size_t i = 0; i < sweep->row_count; i++) {
        struct ranker *ranker = ranker_of(sweep, rankers, sweep->rows[i].model, sweep->rows[i].point);
        if (ranker)
            offer_rows(ranker, i);
    }
    for (size_t i = 0; i < *count; i++)
        fill_ranking(&rankers[i], depth, arena);
    hone_arena_clear(&scratch);
    return rankings;
}
