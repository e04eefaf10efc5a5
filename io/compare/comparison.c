#include "io/compare/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/buckets.h"
#include "core/base/quantile.h"
#include "io/compare/differences.h"

const char *const hone_side_names[HONE_SIDE_COUNT] = {"old", "new"};

const char *const hone_verdict_names[HONE_VERDICT_COUNT] = {
    [HONE_VERDICT_BETTER] = "better",   [HONE_VERDICT_WORSE] = "worse",   [HONE_VERDICT_SAME] = "same",
    [HONE_VERDICT_LOST] = "lost",       [HONE_VERDICT_GAINED] = "gained", [HONE_VERDICT_NEITHER] = "neither",
    [HONE_VERDICT_REMOVED] = "removed", [HONE_VERDICT_ADDED] = "added",
};

/* A greater change is worth knowing of, however unsteady the machine. It is also the noise of a loser, whose one or two
 * samples say nothing of their error. */
static const double most_noise = 0.25;

/* A little more than a step of a GPU's timer, on which all samples of a short kernel may agree. */
static const double tick_ms = 40e-6;

enum {
    LEAST_TELLING_SAMPLES = 3,
};

static enum hone_side other_side(enum hone_side side)
{
    return side == HONE_OLD ? HONE_NEW : HONE_OLD;
}

/* Pairing. */

static size_t partner_of(const struct hone_sweep *sweep, uint32_t model, const struct hone_sweep *other)
{
    uint32_t found = 0;
    bool pairs = (sweep->model_count == 1 && other->model_count == 1) ||
                 hone_sweep_find_model_of(other, &sweep->models[model], &found);
    return pairs ? found : HONE_ABSENT;
}

static void pair_models(struct hone_comparison *comparison)
{
    const struct hone_sweep *old = hone_compared_sweep(comparison, HONE_OLD);
    const struct hone_sweep *new = hone_compared_sweep(comparison, HONE_NEW);
    size_t *of_old = hone_arena_alloc(&comparison->arena, old->model_count, sizeof *of_old);
    size_t *of_new = hone_arena_alloc(&comparison->arena, new->model_count, sizeof *of_new);
    for (uint32_t m = 0; m < old->model_count; m++)
        of_old[m] = HONE_ABSENT;
    for (uint32_t m = 0; m < new->model_count; m++)
        if ((of_new[m] = partner_of(new, m, old)) != HONE_ABSENT)
            of_old[of_new[m]] = m;
    comparison->partners[HONE_OLD] = of_old;
    comparison->partners[HONE_NEW] = of_new;
}

/* Nothing tells which value of an axis a sweep without that axis had. */
static bool can_pair_workloads(const struct hone_comparison *comparison)
{
    for (enum hone_side side = 0; side < HONE_SIDE_COUNT; side++) {
        const struct hone_translation *translation = &comparison->translations[side];
        uint32_t first_other_axis = hone_compared_sweep(comparison, other_side(side))->layout.parameter_count;
        for (uint32_t d = translation->to->parameter_count; d < translation->to->count; d++)
            if (translation->dimensions[d].choices ? translation->dimensions[d].source < first_other_axis
                                                   : translation->to->dimensions[d].count > 1)
                return false;
    }
    return true;
}

/* The old sweep's workload with the same values; false if it has none. */
static bool find_old_workload(const struct hone_comparison *comparison, uint32_t workload, uint32_t *old_workload)
{
    const struct hone_layout *old = comparison->translations[HONE_OLD].to;
    hone_choice point[HONE_MAX_DIMENSIONS], old_point[HONE_MAX_DIMENSIONS];
    hone_layout_set_workload(comparison->translations[HONE_NEW].to, workload, point);
    bool found =
        hone_translate(&comparison->translations[HONE_OLD], point, old->parameter_count, old->count, old_point) &&
        hone_layout_are_current(old, old_point, old->parameter_count, old->count);
    *old_workload = found ? hone_layout_workload(old, old_point) : 0;
    return found;
}

/* The way back must lead to the same point, so a parameter that only one sweep has is at its default. */
static const struct hone_row *find_old_row(const struct hone_comparison *comparison, const struct hone_row *row)
{
    const struct hone_sweep *old = hone_compared_sweep(comparison, HONE_OLD);
    uint32_t count = hone_compared_sweep(comparison, HONE_NEW)->layout.count;
    hone_choice there[HONE_MAX_DIMENSIONS], back[HONE_MAX_DIMENSIONS];
    if (!hone_translate(&comparison->translations[HONE_OLD], row->point, 0, old->layout.count, there) ||
        !hone_translate(&comparison->translations[HONE_NEW], there, 0, count, back) ||
        memcmp(back, row->point, count * sizeof *back) != 0)
        return NULL;
    size_t index = hone_sweep_find_row(old, (uint32_t)comparison->partners[HONE_NEW][row->model], there);
    return index != HONE_ABSENT && old->rows[index].in_space ? &old->rows[index] : NULL;
}

/* Measuring. */

/* Unlike a gain it stays above 0, and swapping the values gives its inverse. */
static double speedup_of(double old, double new, bool maximize)
{
    double gain = hone_score_gain(new, old, maximize);
    return gain >= 1 ? gain : 1 / hone_score_gain(old, new, maximize);
}

static double value_of(const struct hone_comparison *comparison, enum hone_side side, const struct hone_row *row)
{
    return row ? hone_row_value(hone_compared_sweep(comparison, side), row, comparison->measure.name) : NAN;
}

/* The row of a point that a playoff has measured again, or NULL. */
static const struct hone_row *first_row(const struct hone_comparison *comparison, enum hone_side side,
                                        const struct hone_row *again)
{
    const struct hone_sweep *sweep = hone_compared_sweep(comparison, side);
    size_t row = hone_sweep_find_row(sweep, again->model, again->point);
    return row == HONE_ABSENT ? NULL : &sweep->rows[row];
}

static double excess(double speedup)
{
    return fmax(speedup, 1 / speedup) - 1;
}

/* The samples of one measurement lie closer together than two measurements do, so the drift counts as an error too. */
static double noise_of(const struct hone_compared_workload *workload, const struct hone_change *change)
{
    double error = 0;
    for (enum hone_side side = 0; side < HONE_SIDE_COUNT; side++)
        error = hypot(error, hypot(hone_time_uncertainty(&change->rows[side]->result), workload->sides[side].drift));
    double tick = tick_ms / change->rows[HONE_OLD]->result.time_ms;
    return fmin(fmax(hone_noise(error), tick), most_noise);
}

typedef double noise_rule(const struct hone_comparison *comparison, const struct hone_compared_workload *workload,
                          const struct hone_change *change);

/* A recording may have times without samples, which are taken as they are. */
static double noise_of_rows(const struct hone_comparison *comparison, const struct hone_compared_workload *workload,
                            const struct hone_change *change)
{
    (void)comparison;
    for (enum hone_side side = 0; side < HONE_SIDE_COUNT; side++) {
        uint64_t samples = change->rows[side]->result.sample_count;
        if (samples && samples < LEAST_TELLING_SAMPLES)
            return most_noise;
    }
    return noise_of(workload, change);
}

/* A playoff can be disturbed as a whole. If the worse winner's own row makes up the gap, the gap proves nothing. */
static double noise_of_winners(const struct hone_comparison *comparison, const struct hone_compared_workload *workload,
                               const struct hone_change *change)
{
    enum hone_side worse = change->speedup < 1 ? HONE_NEW : HONE_OLD;
    const struct hone_row *row = first_row(comparison, worse, change->rows[worse]);
    double lead = speedup_of(change->values[worse], value_of(comparison, worse, row), comparison->measure.maximize);
    return fmax(noise_of(workload, change), lead - 1);
}

/* Fills in a change whose rows are set. */
static void judge(const struct hone_comparison *comparison, const struct hone_compared_workload *workload,
                  noise_rule *noise, struct hone_change *change)
{
    double old = change->values[HONE_OLD] = value_of(comparison, HONE_OLD, change->rows[HONE_OLD]);
    double new = change->values[HONE_NEW] = value_of(comparison, HONE_NEW, change->rows[HONE_NEW]);
    change->speedup = change->noise = NAN;
    if (!change->rows[HONE_OLD] || !change->rows[HONE_NEW] || isnan(old) || isnan(new)) {
        change->verdict = !isnan(old) ? HONE_VERDICT_LOST : !isnan(new) ? HONE_VERDICT_GAINED : HONE_VERDICT_NEITHER;
        return;
    }
    change->speedup = speedup_of(old, new, comparison->measure.maximize);
    change->noise = comparison->measure.is_timed ? noise(comparison, workload, change) : hone_noise(0);
    change->verdict = excess(change->speedup) <= change->noise ? HONE_VERDICT_SAME
                      : change->speedup > 1                    ? HONE_VERDICT_BETTER
                                                               : HONE_VERDICT_WORSE;
}

/* A playoff measures points a second time, so it shows how far the machine drifts with no edit at all. */
static double drift_of(const struct hone_comparison *comparison, enum hone_side side,
                       const struct hone_playoff *playoff, struct hone_bucket entrants)
{
    double *shares = hone_alloc(entrants.count, sizeof *shares);
    size_t count = 0;
    for (size_t i = 0; i < entrants.count; i++) {
        const struct hone_row *again = &playoff->entrants[entrants.items[i]].row;
        double first = value_of(comparison, side, first_row(comparison, side, again));
        shares[count] = excess(speedup_of(first, value_of(comparison, side, again), false));
        count += isfinite(shares[count]) != 0;
    }
    qsort(shares, count, sizeof *shares, hone_compare_doubles);
    double drift = count ? hone_quantile(shares, count, 0.5) : 0;
    free(shares);
    return drift;
}

/* Fills in the side of each case of one search. */
static void describe_search(const struct hone_comparison *comparison, enum hone_side side,
                            const struct hone_ranking *ranking, struct hone_workload_side *cases)
{
    const struct hone_sweep *sweep = hone_compared_sweep(comparison, side);
    const struct hone_playoff *playoff = hone_sweep_find_playoff(sweep, ranking->model, ranking->variant);
    uint32_t case_count = hone_layout_case_count(&sweep->layout), entrant_count = playoff ? playoff->entrant_count : 0;
    struct hone_arena scratch = {0};
    size_t *case_of = hone_arena_alloc(&scratch, entrant_count, sizeof *case_of);
    for (uint32_t e = 0; e < entrant_count; e++)
        case_of[e] = hone_layout_workload(&sweep->layout, playoff->entrants[e].row.point) % case_count;
    const struct hone_bucket *entrants = hone_buckets(case_of, entrant_count, case_count, &scratch);
    for (uint32_t c = 0; c < case_count; c++)
        cases[c] = (struct hone_workload_side){ranking, ranking->place_count ? &ranking->places[0].cases[c] : NULL,
                                               ranking->variant * case_count + c,
                                               playoff ? drift_of(comparison, side, playoff, entrants[c]) : 0};
    hone_arena_clear(&scratch);
}

/* By model, then workload. The caller frees them. */
static struct hone_workload_side *describe_side(const struct hone_comparison *comparison, enum hone_side side,
                                                size_t *count)
{
    const struct hone_analysis *analysis = &comparison->analyses[side];
    uint32_t case_count = hone_layout_case_count(&analysis->sweep->layout);
    *count = analysis->search_count * case_count;
    struct hone_workload_side *sides = hone_alloc(*count, sizeof *sides);
    for (size_t i = 0; i < analysis->search_count; i++)
        describe_search(comparison, side, analysis->searches[i].ranking, &sides[i * case_count]);
    return sides;
}

static void pair_workloads(struct hone_comparison *comparison)
{
    size_t old_count, new_count;
    struct hone_workload_side *old = describe_side(comparison, HONE_OLD, &old_count);
    struct hone_workload_side *new = describe_side(comparison, HONE_NEW, &new_count);
    uint32_t old_workload, per_model = hone_layout_workload_count(comparison->translations[HONE_OLD].to);
    bool *is_paired = hone_alloc(old_count, sizeof *is_paired), can_pair = can_pair_workloads(comparison);
    comparison->workloads = hone_arena_alloc(&comparison->arena, old_count + new_count, sizeof *comparison->workloads);
    for (size_t i = 0; i < new_count; i++) {
        struct hone_compared_workload *workload = &comparison->workloads[comparison->workload_count++];
        workload->sides[HONE_NEW] = new[i];
        size_t model = comparison->partners[HONE_NEW][new[i].ranking->model];
        if (can_pair && model != HONE_ABSENT && find_old_workload(comparison, new[i].workload, &old_workload)) {
            workload->sides[HONE_OLD] = old[model * per_model + old_workload];
            is_paired[model * per_model + old_workload] = true;
        }
    }
    for (size_t i = 0; i < old_count; i++)
        if (!is_paired[i])
            comparison->workloads[comparison->workload_count++].sides[HONE_OLD] = old[i];
    free(is_paired);
    free(old);
    free(new);
}

static void compare_winners(const struct hone_comparison *comparison, struct hone_compared_workload *workload)
{
    for (enum hone_side side = 0; side < HONE_SIDE_COUNT; side++)
        workload->winners.rows[side] = workload->sides[side].winner ? workload->sides[side].winner->measured : NULL;
    judge(comparison, workload, noise_of_winners, &workload->winners);
    if (!workload->sides[HONE_OLD].ranking || !workload->sides[HONE_NEW].ranking)
        workload->winners.verdict = workload->sides[HONE_NEW].ranking ? HONE_VERDICT_ADDED : HONE_VERDICT_REMOVED;
}

static void note_pair(const struct hone_comparison *comparison, struct hone_compared_workload *workload,
                      const struct hone_change *pair)
{
    const struct hone_ranked_case *old_winner = workload->sides[HONE_OLD].winner;
    workload->pair_counts[pair->verdict]++;
    if (old_winner && pair->rows[HONE_OLD] == &hone_compared_sweep(comparison, HONE_OLD)->rows[old_winner->row])
        workload->old_winner = pair;
    if (pair->verdict <= HONE_VERDICT_WORSE &&
        (!workload->extremes[pair->verdict] ||
         excess(pair->speedup) > excess(workload->extremes[pair->verdict]->speedup)))
        workload->extremes[pair->verdict] = pair;
}

static void find_quartiles(struct hone_compared_workload *workload)
{
    double *speedups = hone_alloc(workload->pair_count, sizeof *speedups);
    size_t count = 0;
    for (size_t i = 0; i < workload->pair_count; i++)
        if (!isnan(workload->pairs[i].speedup))
            speedups[count++] = workload->pairs[i].speedup;
    qsort(speedups, count, sizeof *speedups, hone_compare_doubles);
    for (int q = 0; q < 3; q++)
        workload->quartiles[q] = count ? hone_quantile(speedups, count, (q + 1) / 4.0) : NAN;
    free(speedups);
}

/* Rows stand against rows, never against a playoff, which measures in another way. */
static void compare_rows(struct hone_comparison *comparison, struct hone_compared_workload *workload,
                         struct hone_bucket new_rows)
{
    struct hone_change *pairs = hone_arena_alloc(&comparison->arena, new_rows.count, sizeof *pairs);
    workload->pairs = pairs;
    for (size_t i = 0; i < new_rows.count; i++) {
        const struct hone_row *row = &hone_compared_sweep(comparison, HONE_NEW)->rows[new_rows.items[i]];
        struct hone_change *pair = &pairs[workload->pair_count];
        *pair = (struct hone_change){.rows = {find_old_row(comparison, row), row}};
        if (!pair->rows[HONE_OLD])
            continue;
        workload->pair_count++;
        judge(comparison, workload, noise_of_rows, pair);
        note_pair(comparison, workload, pair);
    }
    find_quartiles(workload);
}

/* The new sweep's rows, for each workload that both have. */
static const struct hone_bucket *sort_rows(struct hone_comparison *comparison)
{
    const struct hone_sweep *sweep = hone_compared_sweep(comparison, HONE_NEW);
    size_t *workload_of = hone_alloc(sweep->row_count, sizeof *workload_of);
    size_t per_model = hone_layout_workload_count(&sweep->layout);
    for (size_t r = 0; r < sweep->row_count; r++) {
        const struct hone_row *row = &sweep->rows[r];
        size_t w = row->model * per_model + hone_layout_workload(&sweep->layout, row->point);
        workload_of[r] = row->in_space && comparison->workloads[w].sides[HONE_OLD].ranking ? w : HONE_ABSENT;
    }
    const struct hone_bucket *rows =
        hone_buckets(workload_of, sweep->row_count, comparison->workload_count, &comparison->arena);
    free(workload_of);
    return rows;
}

static double mean_speedup(const struct hone_comparison *comparison)
{
    const struct hone_sweep *sweep = hone_compared_sweep(comparison, HONE_NEW);
    uint32_t case_count = hone_layout_case_count(&sweep->layout);
    double sum = 0, total = 0;
    for (size_t w = 0; w < comparison->workload_count; w++)
        if (!isnan(comparison->workloads[w].winners.speedup)) {
            sum += sweep->case_weights[w % case_count] * log(comparison->workloads[w].winners.speedup);
            total += sweep->case_weights[w % case_count];
        }
    return total > 0 ? exp(sum / total) : NAN;
}

static void list_figures(struct hone_comparison *comparison)
{
    const struct hone_objectives *objectives = &hone_compared_sweep(comparison, HONE_NEW)->objectives;
    for (uint32_t o = 1; o < objectives->count; o++)
        if (strcmp(objectives->items[o].name, "time_ms") != 0)
            comparison->figures[comparison->figure_count++] = objectives->items[o].name;
    if (strcmp(comparison->measure.name, "time_ms") != 0)
        comparison->figures[comparison->figure_count++] = "time_ms";
}

struct hone_comparison hone_compare(struct hone_sweep *const sweeps[HONE_SIDE_COUNT],
                                    const char *const paths[HONE_SIDE_COUNT])
{
    struct hone_comparison comparison = {.paths = {paths[HONE_OLD], paths[HONE_NEW]}};
    for (enum hone_side side = 0; side < HONE_SIDE_COUNT; side++) {
        comparison.analyses[side] = hone_analyse(sweeps[side], NULL);
        comparison.translations[side] =
            hone_translation_create(&sweeps[other_side(side)]->layout, &sweeps[side]->layout, &comparison.arena);
    }
    pair_models(&comparison);
    hone_find_differences(&comparison);
    list_figures(&comparison);
    pair_workloads(&comparison);
    const struct hone_bucket *rows = sort_rows(&comparison);
    for (size_t w = 0; w < comparison.workload_count; w++) {
        compare_winners(&comparison, &comparison.workloads[w]);
        compare_rows(&comparison, &comparison.workloads[w], rows[w]);
        comparison.counts[comparison.workloads[w].winners.verdict]++;
    }
    comparison.speedup = mean_speedup(&comparison);
    return comparison;
}

void hone_comparison_free(struct hone_comparison *comparison)
{
    for (enum hone_side side = 0; side < HONE_SIDE_COUNT; side++)
        hone_analysis_free(&comparison->analyses[side]);
    free(comparison->differences);
    hone_arena_clear(&comparison->arena);
}

double hone_winner_figure(const struct hone_comparison *comparison, const struct hone_compared_workload *workload,
                          enum hone_side side, const char *name)
{
    const struct hone_row *row = workload->winners.rows[side];
    return row ? hone_row_value(hone_compared_sweep(comparison, side), row, name) : NAN;
}

enum hone_side hone_compared_point(const struct hone_comparison *comparison,
                                   const struct hone_compared_workload *workload, hone_choice *point)
{
    enum hone_side side = workload->sides[HONE_NEW].ranking ? HONE_NEW : HONE_OLD;
    hone_layout_set_workload(&hone_compared_sweep(comparison, side)->layout, workload->sides[side].workload, point);
    return side;
}
