#include "engine/sweep/hints.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/space/translation.h"
#include "core/sweep/score.h"

/* For each configuration that the sources have, how many times worse than the best it was. */
struct slowdowns {
    const struct hone_space *space;
    hone_choice variant_point[HONE_MAX_DIMENSIONS];
    uint32_t variant_end; /* the dimension after the last compile-time axis */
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
    return (source->objective.maximize ? -1 : 1) * hone_row_objective(source, row);
}

void hone_hints_prefer_objective(struct hone_sweep *source, struct hone_objective objective)
{
    struct hone_objective own = source->objective;
    source->objective = objective;
    for (size_t i = 0; i < source->row_count; i++)
        if (fabs(row_cost(source, &source->rows[i])) > 0) /* a count that was not measured is 0 */
            return;
    source->objective = own;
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

static bool is_of_variant(const struct slowdowns *slowdowns, const struct hone_translation *translation,
                          const struct hone_row *row)
{
    hone_choice point[HONE_MAX_DIMENSIONS];
    uint32_t first = translation->to->parameter_count;
    return hone_translate(translation, row->point, first, slowdowns->variant_end, point) &&
           memcmp(point + first, slowdowns->variant_point + first, (slowdowns->variant_end - first) * sizeof *point) ==
               0;
}

static void add_source(struct slowdowns *slowdowns, const struct hone_sweep *source)
{
    struct hone_arena arena = {0};
    const struct hone_layout *layout = hone_space_layout(slowdowns->space);
    struct hone_translation translation = hone_translation_create(&source->layout, layout, &arena);
    const double *best = best_costs(source, &arena);
    const struct hone_row *end = source->rows + source->row_count;
    bool has_variant = false, shares_parameter = false;
    for (uint32_t d = 0; d < layout->parameter_count; d++)
        shares_parameter |= translation.dimensions[d].choices != NULL;
    for (const struct hone_row *row = source->rows; row < end && !has_variant; row++)
        has_variant = row->in_space && is_of_variant(slowdowns, &translation, row);

    for (const struct hone_row *row = source->rows; shares_parameter && row < end; row++) {
        hone_choice configuration[HONE_MAX_DIMENSIONS];
        if (!row->in_space || (has_variant && !is_of_variant(slowdowns, &translation, row)) ||
            !hone_translate(&translation, row->point, 0, layout->parameter_count, configuration) ||
            !hone_space_contains(slowdowns->space, configuration))
            continue;
        size_t number = hone_keyset_add(&slowdowns->configurations, configuration, NULL);
        slowdowns->items = hone_reserve(slowdowns->items, &slowdowns->capacity, number + 1, sizeof *slowdowns->items);
        if (!isnan(row_cost(source, row))) {
            slowdowns->items[number].sum += times_worse(row_cost(source, row), best[model_workload_of(source, row)]);
            slowdowns->items[number].count++;
        }
    }
    hone_arena_clear(&arena);
}

const struct hone_hint *hone_hints_gather(struct hone_sweep *const *sources, size_t source_count,
                                          const struct hone_space *space, uint32_t variant, struct hone_arena *arena,
                                          size_t *count)
{
    const struct hone_layout *layout = hone_space_layout(space);
    struct slowdowns slowdowns = {.space = space,
                                  .configurations.key_bytes = layout->parameter_count * sizeof(hone_choice)};
    hone_layout_set_workload(layout, variant * hone_layout_case_count(layout), slowdowns.variant_point);
    slowdowns.variant_end = hone_first_case_axis(layout);
    for (size_t i = 0; i < source_count; i++)
        add_source(&slowdowns, sources[i]);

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
