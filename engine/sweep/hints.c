#include "engine/sweep/hints.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/buckets.h"
#include "core/space/siblings.h"
#include "core/space/translation.h"
#include "core/sweep/score.h"

static const double unrelated = 1e6; /* the distance to another value of a compile-time axis */

/* A *group* is the rows of a source that agree in the axes that make a variant here. */
struct source {
    const struct hone_sweep *sweep;
    struct hone_translation translation;
    const double *best_costs;
    const struct hone_bucket *groups;
    size_t group_count;
};

struct hone_hint_sources {
    struct source *items;
    size_t count;
    struct hone_arena arena;
};

/* For each configuration that the sources have, how many times worse than the best it was. */
struct slowdowns {
    const struct hone_space *space;
    struct hone_keyset configurations;
    struct slowdown {
        double sum;
        uint32_t count;
    } * items;
    size_t capacity;
};

/* The value of the objective, so that lower is better. */
static double row_cost(const struct hone_sweep *source, const struct hone_row *row)
{
    return (source->objectives.items[0].maximize ? -1 : 1) * hone_row_objective(source, row);
}

void hone_hints_prefer_objective(struct hone_sweep *source, struct hone_objective objective)
{
    struct hone_objective own = source->objectives.items[0];
    source->objectives.items[0] = objective;
    for (size_t i = 0; i < source->row_count; i++)
        if (fabs(row_cost(source, &source->rows[i])) > 0) /* a count that was not measured is 0 */
            return;
    source->objectives.items[0] = own;
}

/* Times are compared only within one model and workload; this numbers those pairs. */
static size_t model_workload_of(const struct hone_sweep *source, const struct hone_row *row)
{
    return (size_t)row->model * hone_layout_workload_count(&source->layout) +
           hone_layout_workload(&source->layout, row->point);
}

static double *best_costs(const struct hone_sweep *source, struct hone_arena *arena)
{
    size_t count = source->model_count * hone_layout_workload_count(&source->layout);
    double *best = hone_arena_alloc(arena, count, sizeof *best);
    for (size_t i = 0; i < count; i++)
        best[i] = INFINITY;
    for (const struct hone_row *row = source->rows; row < source->rows + source->row_count; row++)
        if (row->in_space)
            best[model_workload_of(source, row)] = fmin(best[model_workload_of(source, row)], row_cost(source, row));
    return best;
}

static double times_worse(double cost, double best)
{
    if (best > 0)
        return cost / best;
    return cost < 0 ? best / cost : 1 + (cost - best) / (best < 0 ? -best : 1);
}

static bool shares_parameter(const struct hone_translation *translation)
{
    bool shares = false;
    for (uint32_t d = 0; d < translation->to->parameter_count; d++)
        shares |= translation->dimensions[d].choices != NULL;
    return shares;
}

static void find_groups(struct source *source, struct hone_arena *arena)
{
    const struct hone_sweep *sweep = source->sweep;
    const struct hone_layout *layout = source->translation.to;
    const struct hone_translated *axes = source->translation.dimensions + layout->parameter_count;
    uint32_t axis_count = hone_first_case_axis(layout) - layout->parameter_count;
    struct hone_keyset keys = {.key_bytes = HONE_MAX(axis_count, 1) * sizeof(hone_choice)};
    size_t *group_of = hone_alloc(sweep->row_count, sizeof *group_of);
    hone_choice key[HONE_MAX_DIMENSIONS] = {0};
    for (size_t r = 0; r < sweep->row_count; r++) {
        for (uint32_t a = 0; a < axis_count; a++)
            key[a] = axes[a].choices ? sweep->rows[r].point[axes[a].source] : 0;
        group_of[r] = sweep->rows[r].in_space ? hone_keyset_add(&keys, key, NULL) : HONE_ABSENT;
    }
    source->groups = hone_buckets(group_of, sweep->row_count, keys.count, arena);
    source->group_count = keys.count;
    free(group_of);
    hone_keyset_clear(&keys);
}

struct hone_hint_sources *hone_hint_sources_create(struct hone_sweep *const *sweeps, size_t count,
                                                   const struct hone_layout *layout)
{
    struct hone_hint_sources *sources = hone_alloc(1, sizeof *sources);
    struct hone_arena *arena = &sources->arena;
    sources->items = hone_arena_alloc(arena, count, sizeof *sources->items);
    for (; sources->count < count; sources->count++) {
        const struct hone_sweep *sweep = sweeps[sources->count];
        struct source *source = &sources->items[sources->count];
        *source = (struct source){sweep, hone_translation_create(&sweep->layout, layout, arena),
                                  .best_costs = best_costs(sweep, arena)};
        if (shares_parameter(&source->translation))
            find_groups(source, arena);
    }
    return sources;
}

void hone_hint_sources_destroy(struct hone_hint_sources *sources)
{
    hone_arena_clear(&sources->arena);
    free(sources);
}

/* From a group to the variant of `point`. */
static double distance(const struct source *source, size_t group, const hone_choice *point)
{
    const struct hone_layout *layout = source->translation.to;
    const hone_choice *theirs = source->sweep->rows[source->groups[group].items[0]].point;
    double of_sizes = 0, of_others = 0;
    for (uint32_t d = layout->parameter_count, end = hone_first_case_axis(layout); d < end; d++) {
        const struct hone_translated *axis = &source->translation.dimensions[d];
        if (!axis->choices || axis->choices[theirs[axis->source]] == point[d])
            continue;
        struct hone_value value = source->sweep->layout.dimensions[axis->source].values[theirs[axis->source]];
        if (layout->dimensions[d].selects)
            of_sizes += hone_value_distance(value, layout->dimensions[d].values[point[d]]);
        else
            of_others = unrelated;
    }
    return of_sizes + of_others;
}

static void add_row(struct slowdowns *slowdowns, const struct source *source, const struct hone_row *row)
{
    hone_choice configuration[HONE_MAX_DIMENSIONS];
    if (!hone_translate(&source->translation, row->point, 0, source->translation.to->parameter_count, configuration) ||
        !hone_space_contains(slowdowns->space, configuration))
        return;
    size_t number = hone_keyset_add(&slowdowns->configurations, configuration, NULL);
    slowdowns->items = hone_reserve(slowdowns->items, &slowdowns->capacity, number + 1, sizeof *slowdowns->items);
    double cost = row_cost(source->sweep, row);
    if (!isnan(cost)) {
        slowdowns->items[number].sum += times_worse(cost, source->best_costs[model_workload_of(source->sweep, row)]);
        slowdowns->items[number].count++;
    }
}

static void add_nearest_groups(struct slowdowns *slowdowns, const struct source *source, const hone_choice *point)
{
    double least = INFINITY;
    for (size_t g = 0; g < source->group_count; g++)
        least = fmin(least, distance(source, g, point));
    for (size_t g = 0; g < source->group_count; g++) {
        bool is_nearest = distance(source, g, point) <= least;
        for (size_t i = 0; is_nearest && i < source->groups[g].count; i++)
            add_row(slowdowns, source, &source->sweep->rows[source->groups[g].items[i]]);
    }
}

const struct hone_hint *hone_hints_gather(const struct hone_hint_sources *sources, const struct hone_space *space,
                                          uint32_t variant, struct hone_arena *arena, size_t *count)
{
    const struct hone_layout *layout = hone_space_layout(space);
    struct slowdowns slowdowns = {.space = space,
                                  .configurations.key_bytes = layout->parameter_count * sizeof(hone_choice)};
    hone_choice point[HONE_MAX_DIMENSIONS];
    hone_layout_set_workload(layout, variant * hone_layout_case_count(layout), point);
    for (size_t i = 0; i < sources->count; i++)
        add_nearest_groups(&slowdowns, &sources->items[i], point);

    *count = slowdowns.configurations.count;
    struct hone_hint *hints = hone_arena_alloc(arena, *count, sizeof *hints);
    for (size_t i = 0; slowdowns.items && i < *count; i++) {
        hints[i].configuration = hone_arena_duplicate(arena, hone_keyset_key(&slowdowns.configurations, i), 1,
                                                      slowdowns.configurations.key_bytes);
        hints[i].cost = slowdowns.items[i].count ? slowdowns.items[i].sum / slowdowns.items[i].count : NAN;
    }
    hone_keyset_clear(&slowdowns.configurations);
    free(slowdowns.items);
    return hints;
}
