#include "core/sweep/ranking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The standard error of a median is about 0.93 IQR / sqrt(n) for normal noise. Two standard errors, or the drift that
 * a GPU shows between runs if that is more, count as noise. Beyond `most_noise` a gap is worth knowing of,
 * however unsure it is. */
static const double median_error_per_iqr = 0.93, noise_errors = 2, least_noise = 0.005, most_noise = 0.03;

/* One search being ranked. A configuration is known by its anchor: its row in the first case. */
struct ranking {
    const struct hone_sweep *sweep;
    struct hone_podium *podium;
    uint32_t case_count, main_case;
    const struct hone_playoff *playoff; /* NULL if there is none that holds */
    size_t reference;                   /* an anchor, or HONE_ABSENT */
    struct hone_leaders leaders;
    double *values, *reference_values, *playoff_reference_values; /* one for each case */
};

static size_t find_case(const struct ranking *ranking, const hone_choice *configuration, uint32_t case_index)
{
    const struct hone_layout *layout = &ranking->sweep->layout;
    hone_choice point[HONE_MAX_DIMENSIONS];
    memcpy(point, configuration, layout->parameter_count * sizeof *point);
    hone_layout_set_workload(layout, ranking->podium->variant * ranking->case_count + case_index, point);
    return hone_sweep_find_row(ranking->sweep, ranking->podium->model, point);
}

static const struct hone_entrant *find_entrant(const struct ranking *ranking, const hone_choice *point)
{
    size_t point_bytes = ranking->sweep->layout.count * sizeof *point;
    for (uint32_t i = 0; ranking->playoff && i < ranking->playoff->entrant_count; i++)
        if (memcmp(ranking->playoff->entrants[i].row.point, point, point_bytes) == 0)
            return &ranking->playoff->entrants[i];
    return NULL;
}

/* Its value is NaN if the case is missing, failed or outside the space. */
static struct hone_showing show_case(const struct ranking *ranking, size_t anchor, uint32_t case_index, bool in_playoff)
{
    const struct hone_sweep *sweep = ranking->sweep;
    struct hone_showing showing = {.value = NAN};
    showing.row = case_index ? find_case(ranking, sweep->rows[anchor].point, case_index) : anchor;
    if (showing.row == HONE_ABSENT || !sweep->rows[showing.row].in_space)
        return showing;
    showing.entrant = in_playoff ? find_entrant(ranking, sweep->rows[showing.row].point) : NULL;
    showing.measured = showing.entrant ? &showing.entrant->row : &sweep->rows[showing.row];
    if (showing.entrant || !in_playoff)
        showing.value = hone_row_objective(sweep, showing.measured);
    return showing;
}

/* Whether the configuration has a value in every case. */
static bool gather(const struct ranking *ranking, size_t anchor, bool in_playoff, double *values)
{
    bool whole = anchor != HONE_ABSENT;
    for (uint32_t c = 0; whole && c < ranking->case_count; c++)
        whole = !isnan(values[c] = show_case(ranking, anchor, c, in_playoff).value);
    return whole;
}

static void try_reference(struct ranking *ranking, size_t anchor, enum hone_reference_kind kind)
{
    if (ranking->reference == HONE_ABSENT && gather(ranking, anchor, false, ranking->reference_values)) {
        ranking->reference = anchor;
        ranking->podium->reference_kind = kind;
    }
}

static const double *reference_of(const struct ranking *ranking, bool in_playoff)
{
    if (ranking->reference == HONE_ABSENT)
        return NULL;
    return in_playoff ? ranking->playoff_reference_values : ranking->reference_values;
}

static void offer(const struct ranking *ranking, struct hone_leaders *leaders, size_t anchor, bool in_playoff)
{
    if (gather(ranking, anchor, in_playoff, ranking->values))
        hone_leaders_offer(leaders, anchor,
                           hone_score_cost(ranking->sweep, ranking->values, reference_of(ranking, in_playoff)));
}

/* Whether the rows of a configuration that took part in the playoff are as good as any. */
static bool leads_rows(const struct ranking *ranking, size_t anchor)
{
    return ranking->leaders.count && gather(ranking, anchor, true, ranking->values) &&
           gather(ranking, anchor, false, ranking->values) &&
           hone_score_cost(ranking->sweep, ranking->values, reference_of(ranking, false)) <=
               ranking->leaders.best[0].cost;
}

/* A playoff holds while all who took part are in the space and one of them leads the rows, alone or tied. */
static void adopt_playoff(struct ranking *ranking)
{
    const struct hone_sweep *sweep = ranking->sweep;
    ranking->playoff = hone_sweep_find_playoff(sweep, ranking->podium->model, ranking->podium->variant);
    bool all_present = true, one_leads = false;
    for (uint32_t i = 0; ranking->playoff && i < ranking->playoff->entrant_count; i++) {
        size_t anchor = find_case(ranking, ranking->playoff->entrants[i].row.point, 0);
        all_present &= anchor != HONE_ABSENT && sweep->rows[anchor].in_space;
        one_leads |= leads_rows(ranking, anchor);
    }
    bool holds = all_present && one_leads;
    if (!holds)
        ranking->playoff = NULL;
    ranking->podium->provisional = !holds;
    if (!gather(ranking, ranking->reference, true, ranking->playoff_reference_values))
        memcpy(ranking->playoff_reference_values, ranking->reference_values, ranking->case_count * sizeof(double));
}

static struct hone_place make_place(const struct ranking *ranking, size_t anchor, struct hone_arena *arena)
{
    bool in_playoff = gather(ranking, anchor, true, ranking->values);
    struct hone_showing *cases = hone_arena_alloc(arena, ranking->case_count, sizeof *cases);
    for (uint32_t c = 0; c < ranking->case_count; c++) {
        cases[c] = show_case(ranking, anchor, c, in_playoff);
        ranking->values[c] = cases[c].value;
    }
    return (struct hone_place){
        .cases = cases,
        .main = &cases[ranking->main_case],
        .speedup = hone_score_speedup(ranking->sweep, ranking->values, reference_of(ranking, in_playoff)),
    };
}

static double relative_error(const struct hone_showing *showing)
{
    const struct hone_result *result = &showing->measured->result;
    if (result->sample_count < 2 || isnan(result->spread_ms))
        return 0;
    return median_error_per_iqr * result->spread_ms / sqrt((double)result->sample_count) / result->time_ms;
}

static bool is_tie(const struct ranking *ranking, const struct hone_place *place, const struct hone_place *winner)
{
    double variance = 0;
    for (uint32_t c = 0; c < ranking->case_count; c++) {
        double weight = hone_layout_case_weight(&ranking->sweep->layout, c);
        variance += pow(weight * hypot(relative_error(&place->cases[c]), relative_error(&winner->cases[c])), 2);
    }
    double ours = ranking->case_count > 1 ? place->speedup.mean : place->main->value;
    double best = ranking->case_count > 1 ? winner->speedup.mean : winner->main->value;
    return fabs(ours - best) <= fabs(best) * fmin(fmax(noise_errors * sqrt(variance), least_noise), most_noise);
}

static void fill_podium(struct ranking *ranking, size_t depth, struct hone_arena *arena)
{
    adopt_playoff(ranking);
    size_t entrant_count = ranking->playoff ? ranking->playoff->entrant_count : 0;
    struct hone_leaders finalists = {hone_alloc(entrant_count, sizeof *finalists.best), 0, entrant_count};
    for (size_t i = 0; i < entrant_count; i++) {
        const hone_choice *point = ranking->playoff->entrants[i].row.point;
        size_t anchor = find_case(ranking, point, 0);
        if (find_entrant(ranking, ranking->sweep->rows[anchor].point) == &ranking->playoff->entrants[i])
            offer(ranking, &finalists, anchor, true);
    }

    size_t count = 0, room = HONE_MIN(depth, finalists.count + ranking->leaders.count);
    struct hone_place *places = hone_arena_alloc(arena, room, sizeof *places);
    for (size_t i = 0; i < finalists.count && count < room; i++)
        places[count++] = make_place(ranking, finalists.best[i].item, arena);
    for (size_t i = 0; i < ranking->leaders.count && count < room; i++)
        if (!gather(ranking, ranking->leaders.best[i].item, true, ranking->values))
            places[count++] = make_place(ranking, ranking->leaders.best[i].item, arena);
    for (size_t i = 1; i < count; i++)
        places[i].tie = is_tie(ranking, &places[i], &places[0]);
    ranking->podium->places = places;
    ranking->podium->place_count = count;
    if (ranking->reference != HONE_ABSENT) {
        struct hone_place reference = make_place(ranking, ranking->reference, arena);
        ranking->podium->reference = hone_arena_duplicate(arena, &reference, 1, sizeof reference);
    }
    free(finalists.best);
}

static uint32_t heaviest_case(const struct hone_layout *layout)
{
    uint32_t heaviest = 0;
    for (uint32_t c = 1; c < hone_layout_case_count(layout); c++)
        if (hone_layout_case_weight(layout, c) >= hone_layout_case_weight(layout, heaviest))
            heaviest = c;
    return heaviest;
}

/* The problem's Baseline, or else the one that was voted for in the first case; NULL if there is neither. */
static const hone_choice *baseline_of(const struct hone_sweep *sweep, const struct hone_podium *podium)
{
    const struct hone_layout *layout = &sweep->layout;
    for (size_t i = 0; !sweep->named_baseline && i < sweep->baseline_count; i++) {
        const struct hone_baseline *voted = &sweep->baselines[i];
        if (voted->model == podium->model && hone_layout_is_current(layout, voted->point) &&
            hone_layout_workload(layout, voted->point) == podium->variant * hone_layout_case_count(layout))
            return voted->point;
    }
    return sweep->named_baseline;
}

static struct ranking begin_ranking(const struct hone_sweep *sweep, struct hone_podium *podium, size_t depth,
                                    struct hone_arena *scratch)
{
    struct ranking ranking = {
        .sweep = sweep,
        .podium = podium,
        .case_count = hone_layout_case_count(&sweep->layout),
        .main_case = heaviest_case(&sweep->layout),
        .reference = HONE_ABSENT,
        .leaders.capacity = HONE_MIN(HONE_MAX(depth, 1), sweep->row_count),
    };
    ranking.leaders.best = hone_arena_alloc(scratch, ranking.leaders.capacity, sizeof *ranking.leaders.best);
    ranking.values = hone_arena_alloc(scratch, ranking.case_count, sizeof(double));
    ranking.reference_values = hone_arena_alloc(scratch, ranking.case_count, sizeof(double));
    ranking.playoff_reference_values = hone_arena_alloc(scratch, ranking.case_count, sizeof(double));
    const hone_choice *defaults = hone_sweep_defaults(sweep, podium->variant);
    if (defaults)
        try_reference(&ranking, find_case(&ranking, defaults, 0), HONE_REFERENCE_DEFAULTS);
    const hone_choice *baseline = baseline_of(sweep, podium);
    if (baseline)
        try_reference(&ranking, find_case(&ranking, baseline, 0), HONE_REFERENCE_BASELINE);
    return ranking;
}

/* NULL for a row that cannot win. */
static struct ranking *ranking_of(const struct hone_sweep *sweep, struct ranking *rankings, const struct hone_row *row)
{
    const struct hone_layout *layout = &sweep->layout;
    if (!row->in_space || !hone_layout_is_current(layout, row->point))
        return NULL;
    return &rankings[(size_t)row->model * hone_layout_variant_count(layout) + hone_layout_variant(layout, row->point)];
}

/* The first configuration to have had all its rows is the one that the search itself measured speedups against. */
static void try_first(struct ranking *ranking, size_t row)
{
    const hone_choice *point = ranking->sweep->rows[row].point;
    for (uint32_t c = 0; c < ranking->case_count; c++)
        if (find_case(ranking, point, c) > row)
            return;
    try_reference(ranking, find_case(ranking, point, 0), HONE_REFERENCE_FIRST);
}

const struct hone_podium *hone_podiums(const struct hone_sweep *sweep, size_t depth, struct hone_arena *arena,
                                       size_t *count)
{
    uint32_t variant_count = hone_layout_variant_count(&sweep->layout);
    uint32_t case_count = hone_layout_case_count(&sweep->layout);
    *count = sweep->model_count * variant_count;
    struct hone_arena scratch = {0};
    struct hone_podium *podiums = hone_arena_alloc(arena, *count, sizeof *podiums);
    struct ranking *rankings = hone_arena_alloc(&scratch, *count, sizeof *rankings);
    for (size_t i = 0; i < *count; i++) {
        podiums[i] =
            (struct hone_podium){.model = (uint32_t)(i / variant_count), .variant = (uint32_t)(i % variant_count)};
        rankings[i] = begin_ranking(sweep, &podiums[i], depth, &scratch);
    }
    for (size_t i = 0; case_count > 1 && i < sweep->row_count; i++) {
        struct ranking *ranking = ranking_of(sweep, rankings, &sweep->rows[i]);
        if (ranking && ranking->reference == HONE_ABSENT)
            try_first(ranking, i);
    }
    for (size_t i = 0; i < sweep->row_count; i++) {
        struct ranking *ranking = ranking_of(sweep, rankings, &sweep->rows[i]);
        if (ranking && hone_layout_workload(&sweep->layout, sweep->rows[i].point) % case_count == 0)
            offer(ranking, &ranking->leaders, i, false);
    }
    for (size_t i = 0; i < *count; i++)
        fill_podium(&rankings[i], depth, arena);
    hone_arena_clear(&scratch);
    return podiums;
}
