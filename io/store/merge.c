#include "io/store/merge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/device_model.h"
#include "core/sweep/admission.h"
#include "io/store/mapping.h"
#include "io/store/store.h"

struct hone_sweep **hone_sweeps_load(const char *const *paths, size_t count, struct hone_error *error)
{
    struct hone_sweep **sweeps = hone_alloc(count, sizeof(struct hone_sweep *));
    for (size_t i = 0; i < count; i++) {
        sweeps[i] = hone_store_load(paths[i], error);
        if (!sweeps[i]) {
            hone_sweeps_destroy(sweeps, i);
            return NULL;
        }
    }
    return sweeps;
}

void hone_sweeps_destroy(struct hone_sweep **sweeps, size_t count)
{
    for (size_t i = 0; sweeps && i < count; i++)
        hone_sweep_destroy(sweeps[i]);
    free(sweeps);
}

bool hone_stored_problem(const struct hone_sweep *sweep, const char *path, enum hone_read_depth depth,
                         struct hone_problem **problem, struct hone_error *error)
{
    *problem = NULL;
    if (!*sweep->problem_path)
        return true;
    struct hone_problem *read = hone_problem_part_from_snapshot(&sweep->snapshot, depth, error);
    if (!read)
        return hone_fail_at(error, "%s: the problem that it keeps cannot be read", path);
    bool fits = read->layout.count == sweep->layout.count && read->metric_count <= sweep->metric_count;
    for (uint32_t d = 0; fits && d < sweep->layout.count; d++)
        fits = read->layout.dimensions[d].count == sweep->layout.dimensions[d].count;
    if (fits)
        *problem = read;
    else
        hone_problem_destroy(read);
    return fits ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "%s: its values are not those of the problem that it keeps; resume it with `hone tune`", path);
}

/* An empty sweep of the same problem. */
static struct hone_sweep *copy_description(const struct hone_sweep *from)
{
    struct hone_metric *metrics = hone_alloc(from->metric_count, sizeof *metrics);
    for (uint32_t m = 0; m < from->metric_count; m++)
        metrics[m].name = from->metric_names[m];
    struct hone_problem problem = {.name = from->name,
                                   .path = from->problem_path,
                                   .snapshot = from->snapshot,
                                   .layout = from->layout,
                                   .baseline = from->named_baseline,
                                   .metrics = metrics,
                                   .metric_count = from->metric_count,
                                   .objectives = from->objectives,
                                   .fingerprints = from->fingerprints,
                                   .fingerprint_count = from->fingerprint_count};
    struct hone_sweep *sweep = hone_sweep_of_problem(&problem, from->settings, from->defaults, from->valid_counts);
    free(metrics);
    return sweep;
}

/* A merge has no ranks, and does not count. */
static size_t find_latest(const struct hone_sweep *const *sweeps, size_t count)
{
    size_t latest = 0;
    double latest_start = -INFINITY;
    for (size_t i = 0; i < count; i++)
        for (size_t r = 0; r < sweeps[i]->run_count; r++)
            if (sweeps[i]->runs[r].ranks && sweeps[i]->runs[r].started > latest_start) {
                latest_start = sweeps[i]->runs[r].started;
                latest = i;
            }
    return latest;
}

/* Different models may have different compilers: their times are never compared. */
static bool compilers_agree(const struct hone_sweep *a, const struct hone_sweep *b, struct hone_bytes *change)
{
    for (const struct hone_device_info *x = a->models; x && x < a->models + a->model_count; x++)
        for (const struct hone_device_info *y = b->models; y && y < b->models + b->model_count; y++)
            if (hone_is_same_model(x, y) && strcmp(x->compiler, y->compiler) != 0) {
                hone_bytes_printf(change, "the compiler for %s is %s, not %s", y->model, y->compiler, x->compiler);
                return false;
            }
    return true;
}

/* In pairs, since a model or an optional fingerprint may be in only two of them. */
static bool all_agree(const struct hone_sweep *const *sweeps, const char *const *paths, size_t count, size_t latest,
                      hone_edit_judge *judge, struct hone_error *error)
{
    struct hone_bytes change = {0};
    for (size_t b = 1; b < count; b++)
        for (size_t a = 0; a < b; a++)
            if (!hone_sweeps_agree(sweeps[b], sweeps[a], &change) || !compilers_agree(sweeps[a], sweeps[b], &change) ||
                (judge && (a == latest || b == latest) && !judge(sweeps[latest], sweeps[a + b - latest], &change))) {
                hone_fail(error, HONE_FAULT_INPUT,
                          "%s: its results cannot be joined with those of %s: %s; leave one "
                          "out, or tune it again with --fresh",
                          paths[b], paths[a], change.data);
                hone_bytes_free(&change);
                return false;
            }
    return true;
}

/* A wrong output is never hidden: it may come from a race that the other run won. Next comes a result that was checked,
 * then a failure that repeats itself, then one that a sick node may have caused, and last a point that a condition kept
 * from running. */
static int precedence(const struct hone_result *result)
{
    static const int ranks[HONE_STATUS_COUNT] = {
        [HONE_STATUS_WRONG_OUTPUT] = 3,
        [HONE_STATUS_OK] = 2,
        [HONE_STATUS_COMPILE_ERROR] = 1,
        [HONE_STATUS_UNSUPPORTED] = 1,
    };
    return hone_is_refused_by_condition(result) ? -1 : ranks[result->status];
}

static bool has_run(const struct hone_sweep *sweep, const struct hone_run *run)
{
    for (const struct hone_run *known = sweep->runs; known && known < sweep->runs + sweep->run_count; known++)
        if (known->started == run->started && strcmp(known->host, run->host) == 0 &&
            strcmp(known->command, run->command) == 0)
            return true;
    return false;
}

/* The runs follow one another on the sweep's clock. Returns how much later the old rows are on it. */
static double merge_runs(struct hone_sweep *sweep, const struct hone_sweep *old)
{
    for (size_t r = 0; r < old->run_count; r++)
        if (!has_run(sweep, &old->runs[r]))
            hone_sweep_add_run(sweep, &old->runs[r]);
    return fmax(hone_sweep_seconds(sweep) - hone_sweep_seconds(old), 0);
}

/* Of rows with equal precedence the first stays: taking the faster would reward luck. Returns whether all are in the
 * space, or out of it, as they were. */
static bool merge_rows(struct hone_mapping *mapping, double delay_s)
{
    struct hone_sweep *sweep = mapping->sweep;
    double *metrics = hone_alloc(sweep->metric_count, sizeof *metrics);
    hone_choice point[HONE_MAX_DIMENSIONS];
    bool as_they_were = true;
    for (size_t i = 0; i < mapping->old->row_count; i++) {
        const struct hone_row *old = &mapping->old->rows[i];
        struct hone_row row = {mapping->models[old->model], old->in_space, point, old->result, old->metrics};
        hone_mapping_point(mapping, old->point, point);
        hone_mapping_row(mapping, &row, metrics);
        row.result.finished_s += delay_s;
        as_they_were &= row.in_space == old->in_space;
        size_t index = hone_sweep_find_row(sweep, row.model, point);
        if (index == HONE_ABSENT || precedence(&row.result) > precedence(&sweep->rows[index].result))
            hone_sweep_put_row(sweep, &row);
    }
    free(metrics);
    return as_they_were;
}

static bool has_suspect(const struct hone_sweep *sweep, size_t count, const struct hone_suspect *suspect)
{
    for (size_t i = 0; i < count; i++)
        if (sweep->suspects[i].model == suspect->model &&
            memcmp(sweep->suspects[i].point, suspect->point, sweep->layout.count * sizeof(hone_choice)) == 0)
            return true;
    return false;
}

static void merge_baselines_and_suspects(const struct hone_mapping *mapping, const struct hone_problem *problem)
{
    struct hone_sweep *sweep = mapping->sweep;
    const struct hone_sweep *old = mapping->old;
    hone_choice point[HONE_MAX_DIMENSIONS];
    for (const struct hone_baseline *from = old->baselines; from && from < old->baselines + old->baseline_count;
         from++) {
        struct hone_baseline baseline = {mapping->models[from->model], point, from->sample, from->sample_bytes};
        if (hone_mapping_point(mapping, from->point, point) && hone_baseline_is_admitted(sweep, problem, &baseline) &&
            !hone_sweep_find_baseline(sweep, baseline.model, point))
            hone_sweep_put_baseline(sweep, &baseline);
    }
    size_t earlier = sweep->suspect_count;
    for (const struct hone_suspect *from = old->suspects; from && from < old->suspects + old->suspect_count; from++) {
        struct hone_suspect suspect = {mapping->models[from->model], point};
        hone_mapping_point(mapping, from->point, point);
        if (!has_suspect(sweep, earlier, &suspect))
            hone_sweep_add_suspect(sweep, &suspect);
    }
}

static double point_count(const struct hone_sweep *sweep)
{
    double count = 0;
    for (uint32_t v = 0; v < hone_layout_variant_count(&sweep->layout); v++)
        count += sweep->valid_counts[v];
    return count * hone_layout_case_count(&sweep->layout);
}

/* The earlier sweeps' rows of a model were in none of this one's playoffs, and later rows void those that are kept.
 * Returns whether it searched the present space, as far as its size and its rows tell. */
static bool merge_one(struct hone_sweep *sweep, const struct hone_problem *problem, const struct hone_sweep *old)
{
    struct hone_mapping mapping;
    size_t known_models = sweep->model_count;
    hone_mapping_start(&mapping, sweep, old, problem, (struct hone_recorded_metrics){0});
    bool same_space = merge_rows(&mapping, merge_runs(sweep, old)) && point_count(old) == point_count(sweep);
    merge_baselines_and_suspects(&mapping, problem);
    for (size_t p = 0; p < old->playoff_count; p++)
        if (mapping.models[old->playoffs[p].model] >= known_models)
            hone_mapping_playoff(&mapping, &old->playoffs[p]);
    hone_arena_clear(&mapping.arena);
    return same_space;
}

/* A `partial` sweep has finished only the models of its last run, which are known by the rows that this added. */
static bool has_finished(const struct hone_sweep *sweep, const struct hone_device_info *device)
{
    uint32_t model;
    if (!hone_sweep_find_model_of(sweep, device, &model))
        return false;
    bool finished = sweep->state == HONE_STATE_COMPLETE;
    double earlier_s = sweep->run_count ? hone_sweep_seconds(sweep) - sweep->runs[sweep->run_count - 1].seconds : 0;
    for (size_t i = 0; !finished && i < sweep->row_count; i++)
        finished = sweep->rows[i].model == model && sweep->rows[i].result.finished_s > earlier_s;
    return finished;
}

/* Whether the sweeps that have finished a model include a whole one, or every shard of one split. */
static bool covers_space(const struct hone_sweep *const *sweeps, size_t count, const struct hone_device_info *model)
{
    struct hone_keyset shards = {.key_bytes = sizeof(struct hone_shard)};
    for (size_t i = 0; i < count; i++)
        if (has_finished(sweeps[i], model))
            hone_keyset_add(&shards, &sweeps[i]->shard, NULL);
    bool covered = false;
    for (size_t i = 0; i < shards.count && !covered; i++) {
        struct hone_shard shard = {0, ((const struct hone_shard *)hone_keyset_key(&shards, i))->count};
        while (shard.index < shard.count && hone_keyset_find(&shards, &shard) != HONE_ABSENT)
            shard.index++;
        covered = shard.index == shard.count;
    }
    hone_keyset_clear(&shards);
    return covered;
}

/* A model is finished if each point of the space has a row, or if it has spent a budget on that space: `of_space` are
 * the sweeps that searched it. */
static bool are_models_finished(const struct hone_sweep *sweep, const struct hone_problem *problem,
                                const struct hone_sweep *const *of_space, size_t count)
{
    double *settled = hone_alloc(sweep->model_count, sizeof *settled), points = point_count(sweep);
    for (size_t i = 0; i < sweep->row_count; i++) {
        const struct hone_row *row = &sweep->rows[i];
        settled[row->model] += row->in_space || hone_row_admission(sweep, problem, row) == HONE_EXCLUDED;
    }
    bool finished = true;
    for (size_t m = 0; finished && m < sweep->model_count; m++)
        finished = settled[m] == points || covers_space(of_space, count, &sweep->models[m]);
    free(settled);
    return finished;
}

struct hone_sweep *hone_sweeps_merge(const struct hone_sweep *const *sweeps, const char *const *paths, size_t count,
                                     hone_edit_judge *judge, struct hone_error *error)
{
    size_t latest = find_latest(sweeps, count);                                /* the merged sweep has its headers */
    enum hone_read_depth depth = count > 1 ? HONE_READ_PLAN : HONE_READ_SPACE; /* one sweep's metrics are up to date */
    struct hone_problem *problem;
    if (!all_agree(sweeps, paths, count, latest, judge, error) ||
        !hone_stored_problem(sweeps[latest], paths[latest], depth, &problem, error))
        return NULL;
    struct hone_sweep *sweep = copy_description(sweeps[latest]);
    const struct hone_sweep **of_space = hone_alloc(count, sizeof(struct hone_sweep *));
    size_t of_space_count = 0;
    bool complete = true;
    for (size_t i = 0; i < count; i++) {
        if (merge_one(sweep, problem, sweeps[i]))
            of_space[of_space_count++] = sweeps[i];
        complete &= sweeps[i]->state == HONE_STATE_COMPLETE || sweeps[i]->state == HONE_STATE_PARTIAL;
    }
    complete = complete && are_models_finished(sweep, problem, of_space, of_space_count);
    sweep->state = complete ? HONE_STATE_COMPLETE : HONE_STATE_INTERRUPTED;
    free(of_space);
    hone_problem_destroy(problem);
    return sweep;
}

bool hone_sweep_covers(const struct hone_sweep *sweep, const struct hone_sweep *other)
{
    struct hone_bytes change = {0};
    bool covers = hone_sweeps_agree(sweep, other, &change) && compilers_agree(sweep, other, &change);
    hone_bytes_free(&change);
    /* The same keys from another run are other measurements. */
    for (size_t r = 0; r < other->run_count; r++)
        covers &= !other->runs[r].evaluated || has_run(sweep, &other->runs[r]);
    if (!covers)
        return !other->row_count;
    /* A mapping adds to its sweep, so it gets a stand-in with the same numbers for values and models. */
    struct hone_sweep *stand_in = copy_description(sweep);
    for (size_t m = 0; m < sweep->model_count; m++)
        hone_sweep_add_model(stand_in, &sweep->models[m]);
    struct hone_mapping mapping;
    hone_mapping_start(&mapping, stand_in, other, NULL, (struct hone_recorded_metrics){0});
    for (size_t i = 0; covers && i < other->row_count; i++) {
        hone_choice point[HONE_MAX_DIMENSIONS];
        hone_mapping_point(&mapping, other->rows[i].point, point);
        size_t index = hone_sweep_find_row(sweep, mapping.models[other->rows[i].model], point);
        covers = index != HONE_ABSENT && precedence(&sweep->rows[index].result) >= precedence(&other->rows[i].result);
    }
    hone_arena_clear(&mapping.arena);
    hone_sweep_destroy(stand_in);
    return covers;
}
