#include "io/store/mapping.h"

#include <math.h>
#include <string.h>

#include "core/problem/device_model.h"
#include "core/sweep/admission.h"
#include "core/sweep/score.h"
#include "io/problem/read.h"
#include "io/values.h"

static const char *kind_of(const struct hone_dimension *dimension)
{
    return dimension->kind == HONE_DIMENSION_PARAMETER ? "parameter" : "workload axis";
}

static bool has_dimensions(const struct hone_layout *layout, const struct hone_layout *other, const char *fate,
                           struct hone_bytes *change)
{
    for (const struct hone_dimension *wanted = other->dimensions; wanted < other->dimensions + other->count; wanted++) {
        uint32_t d;
        const char *what = NULL;
        if (!hone_layout_find(layout, wanted->name, &d))
            what = fate;
        else if (layout->dimensions[d].kind != wanted->kind)
            what = "is of another kind";
        else if (layout->dimensions[d].changes_output != wanted->changes_output)
            what = "has another ChangesOutput";
        if (what) {
            hone_bytes_printf(change, "the %s %s %s", kind_of(wanted), wanted->name, what);
            return false;
        }
    }
    return true;
}

/* A size has a fingerprint for each workload, so a list can be long. Two lists are mostly in the same order, and the
 * search goes round from `*next`, which it leaves after what it finds. */
static const struct hone_fingerprint *find_fingerprint(const struct hone_fingerprint *fingerprints, size_t count,
                                                       const char *name, size_t *next)
{
    for (size_t tried = 0; tried < count; tried++) {
        const struct hone_fingerprint *fingerprint = &fingerprints[(*next)++ % count];
        if (strcmp(fingerprint->name, name) == 0)
            return fingerprint;
    }
    return NULL;
}

/* Version 0.1.0 made this fingerprint in another way, so it is made again from the problem that each sweep keeps. */
static bool have_same_options(const struct hone_sweep *sweep, const struct hone_sweep *other, const char *name)
{
    struct hone_problem *a = hone_problem_from_snapshot(&sweep->snapshot, NULL);
    struct hone_problem *b = hone_problem_from_snapshot(&other->snapshot, NULL);
    size_t next = 0;
    const struct hone_fingerprint *x = a ? find_fingerprint(a->fingerprints, a->fingerprint_count, name, &next) : NULL;
    const struct hone_fingerprint *y = b ? find_fingerprint(b->fingerprints, b->fingerprint_count, name, &next) : NULL;
    bool same = x && y && x->digest == y->digest;
    hone_problem_destroy(a);
    hone_problem_destroy(b);
    return same;
}

/* Whether the sweep's rows, if it has any, list the file among their dependencies. */
static bool depends_on(const struct hone_sweep *sweep, const char *name)
{
    bool depends = !sweep->row_count;
    for (size_t m = 0; m < sweep->model_count; m++)
        depends |= hone_dependencies_find(&sweep->dependencies, hone_driver_name(&sweep->models[m]).text, name) != NULL;
    return depends;
}

/* Version 0.1.0 has fingerprints of the sources too. A further source has one as a data file, which an edited comment
 * changes. */
static bool is_judged_elsewhere(const struct hone_sweep *sweep, const struct hone_sweep *other, const char *name)
{
    if (!hone_starts_with(name, HONE_DATA_FINGERPRINT))
        return hone_starts_with(name, "the header ") || hone_starts_with(name, "the source file ");
    name += strlen(HONE_DATA_FINGERPRINT);
    return (sweep->row_count || other->row_count) && depends_on(sweep, name) && depends_on(other, name);
}

bool hone_fingerprint_has_changed(const struct hone_sweep *sweep, const struct hone_sweep *other,
                                  const struct hone_fingerprint *wanted, size_t *next)
{
    if (is_judged_elsewhere(sweep, other, wanted->name))
        return false;
    const struct hone_fingerprint *found =
        find_fingerprint(sweep->fingerprints, sweep->fingerprint_count, wanted->name, next);
    bool differs = found ? found->digest != wanted->digest : !wanted->optional;
    return differs &&
           !(hone_starts_with(wanted->name, HONE_OPTIONS_FINGERPRINT) && have_same_options(sweep, other, wanted->name));
}

static bool has_fingerprints(const struct hone_sweep *sweep, const struct hone_sweep *other, struct hone_bytes *change)
{
    for (size_t i = 0, next = 0; i < other->fingerprint_count; i++)
        if (hone_fingerprint_has_changed(sweep, other, &other->fingerprints[i], &next)) {
            hone_bytes_printf(change, "%s has changed", other->fingerprints[i].name);
            return false;
        }
    return true;
}

static bool has_option(bool given, bool was_given, const char *option, struct hone_bytes *change)
{
    if (given != was_given)
        hone_bytes_printf(change, "the store was made %s %s", was_given ? "with" : "without", option);
    return given == was_given;
}

bool hone_sweeps_agree(const struct hone_sweep *sweep, const struct hone_sweep *old, struct hone_bytes *change)
{
    return has_dimensions(&old->layout, &sweep->layout, "was added", change) &&
           has_dimensions(&sweep->layout, &old->layout, "was removed", change) &&
           has_fingerprints(old, sweep, change) && has_fingerprints(sweep, old, change) &&
           (!sweep->row_count || !old->row_count ||
            hone_dependencies_agree(&old->dependencies, &sweep->dependencies, change)) &&
           has_option(!sweep->settings.verify, !old->settings.verify, "--no-verify", change) &&
           has_option(sweep->settings.warm_cache, old->settings.warm_cache, "--warm-cache", change);
}

/* For each old dimension, whether a row or suspect has each of its values. */
static bool **find_used_values(const struct hone_sweep *old, struct hone_arena *arena)
{
    const struct hone_layout *layout = &old->layout;
    bool **used = hone_arena_alloc(arena, layout->count, sizeof *used);
    for (uint32_t d = 0; d < layout->count; d++)
        used[d] = hone_arena_alloc(arena, layout->dimensions[d].count + layout->dimensions[d].retired_count, 1);
    for (size_t i = 0; i < old->row_count + old->suspect_count; i++) {
        const hone_choice *point = i < old->row_count ? old->rows[i].point : old->suspects[i - old->row_count].point;
        for (uint32_t d = 0; d < layout->count; d++)
            used[d][point[d]] = true;
    }
    return used;
}

static void map_values(struct hone_mapping *mapping, uint32_t d, struct hone_dimension *dimension, const bool *used)
{
    struct hone_arena *arena = &mapping->sweep->arena;
    struct hone_translated *translated = &mapping->translation.dimensions[d];
    const struct hone_dimension *old = &mapping->old->layout.dimensions[translated->source];
    uint32_t total = dimension->count + dimension->retired_count, old_total = old->count + old->retired_count;
    struct hone_value *values = hone_arena_alloc(arena, (size_t)total + old_total, sizeof *values);
    const char **spellings = hone_arena_alloc(arena, (size_t)total + old_total, sizeof *spellings);
    uint32_t *type_bytes = hone_arena_alloc(arena, (size_t)total + old_total, sizeof *type_bytes);
    struct hone_keyset known = hone_value_set();
    for (hone_choice c = 0; c < total; c++) {
        hone_value_set_add(&known, values[c] = dimension->values[c], NULL);
        spellings[c] = dimension->spellings ? dimension->spellings[c] : NULL;
        type_bytes[c] = dimension->type_bytes ? dimension->type_bytes[c] : 0;
    }

    translated->choices = hone_arena_alloc(&mapping->arena, old_total, sizeof(hone_choice));
    for (hone_choice c = 0; c < old_total; c++) {
        struct hone_value value = hone_value_as(old->values[c], dimension->type, &mapping->arena);
        size_t choice = hone_value_set_find(&known, value);
        if (choice == HONE_ABSENT && used[c]) {
            choice = hone_value_set_add(&known, value, NULL);
            values[choice] = hone_value_copy(value, arena);
            spellings[choice] =
                old->spellings && old->spellings[c] ? hone_arena_strdup(arena, old->spellings[c]) : NULL;
            type_bytes[choice] = old->type_bytes ? old->type_bytes[c] : 0;
        }
        translated->choices[c] = choice == HONE_ABSENT ? HONE_NO_CHOICE : (hone_choice)choice;
        mapping->keeps_numbers &= choice == c && values[c].kind == old->values[c].kind;
    }
    dimension->values = values;
    dimension->spellings = dimension->spellings || old->spellings ? spellings : NULL;
    dimension->type_bytes = dimension->type_bytes || old->type_bytes ? type_bytes : NULL;
    dimension->retired_count = (uint32_t)known.count - dimension->count;
    mapping->keeps_numbers &= translated->source == d && dimension->count == old->count && known.count == old_total &&
                              dimension->selects == old->selects;
    hone_keyset_clear(&known);
}

/* The fingerprints of a retired workload stay, so that its rows are refused if it returns changed. */
static void keep_optional_fingerprints(struct hone_sweep *sweep, const struct hone_sweep *old)
{
    struct hone_fingerprint *fingerprints =
        hone_arena_alloc(&sweep->arena, sweep->fingerprint_count + old->fingerprint_count, sizeof *fingerprints);
    uint32_t count = 0;
    for (; count < sweep->fingerprint_count; count++)
        fingerprints[count] = sweep->fingerprints[count];
    for (size_t i = 0, next = 0; i < old->fingerprint_count; i++)
        if (old->fingerprints[i].optional &&
            !find_fingerprint(sweep->fingerprints, sweep->fingerprint_count, old->fingerprints[i].name, &next)) {
            fingerprints[count] = old->fingerprints[i];
            fingerprints[count++].name = hone_arena_strdup(&sweep->arena, old->fingerprints[i].name);
        }
    sweep->fingerprints = fingerprints;
    sweep->fingerprint_count = count;
}

void hone_mapping_start(struct hone_mapping *mapping, struct hone_sweep *sweep, const struct hone_sweep *old,
                        const struct hone_problem *problem, struct hone_recorded_metrics recorded)
{
    *mapping = (struct hone_mapping){sweep, old, .keeps_numbers = true, .problem = problem, .recorded = recorded};
    bool **used = find_used_values(old, &mapping->arena);
    struct hone_dimension *dimensions =
        hone_arena_duplicate(&sweep->arena, sweep->layout.dimensions, sweep->layout.count, sizeof *dimensions);
    struct hone_translated *translated = hone_arena_alloc(&mapping->arena, sweep->layout.count, sizeof *translated);
    mapping->translation = (struct hone_translation){&sweep->layout, translated};
    for (uint32_t d = 0; d < sweep->layout.count; d++) {
        hone_layout_find(&old->layout, dimensions[d].name, &translated[d].source);
        map_values(mapping, d, &dimensions[d], used[translated[d].source]);
    }
    sweep->layout.dimensions = dimensions;
    mapping->models = hone_arena_alloc(&mapping->arena, old->model_count, sizeof *mapping->models);
    for (size_t m = 0; m < old->model_count; m++)
        mapping->models[m] = hone_sweep_add_model(sweep, &old->models[m]);
    mapping->old_metrics = hone_arena_alloc(&mapping->arena, sweep->metric_count, sizeof(double));
    mapping->playoff_void =
        hone_arena_alloc(&mapping->arena, sweep->model_count, hone_layout_variant_count(&sweep->layout) * sizeof(bool));
    keep_optional_fingerprints(sweep, old);
    for (size_t i = 0; old->row_count && i < old->dependencies.count; i++)
        hone_dependencies_add(&sweep->dependencies, &old->dependencies.items[i]);
}

bool hone_mapping_point(const struct hone_mapping *mapping, const hone_choice *old_point, hone_choice *point)
{
    return hone_translate(&mapping->translation, old_point, 0, mapping->sweep->layout.count, point);
}

/* An old row's metrics by name; NaN for those that it lacks. */
static void map_metrics(const struct hone_mapping *mapping, const double *old_metrics, double *metrics)
{
    for (uint32_t m = 0; m < mapping->sweep->metric_count; m++) {
        metrics[m] = NAN;
        for (uint32_t old = 0; old < mapping->old->metric_count; old++)
            if (strcmp(mapping->sweep->metric_names[m], mapping->old->metric_names[old]) == 0)
                metrics[m] = old_metrics[old];
    }
}

/* Computes an old row's metrics again, into `metrics`, and leaves the old ones in the mapping. */
static void rescore(struct hone_mapping *mapping, struct hone_row *row, double *metrics)
{
    const struct hone_sweep *sweep = mapping->sweep;
    const struct hone_device_info *device = &sweep->models[row->model];
    if (mapping->recorded.look_up_columns && hone_layout_is_current(&sweep->layout, row->point))
        mapping->recorded.look_up_columns(mapping->recorded.context, device->model, row->point, &row->result);
    map_metrics(mapping, row->metrics, mapping->old_metrics);
    memcpy(metrics, mapping->old_metrics, sweep->metric_count * sizeof *metrics);
    hone_row_metrics(mapping->problem, mapping->recorded, &sweep->layout, device, row, metrics);
    row->metrics = sweep->metric_count ? metrics : NULL;
}

static bool differ(double a, double b)
{
    return a != b && !(isnan(a) && isnan(b));
}

static bool objectives_differ(const struct hone_sweep *sweep, const struct hone_row *a, const struct hone_row *b)
{
    bool any = false;
    for (uint32_t o = 0; o < sweep->objectives.count; o++) {
        const char *name = sweep->objectives.items[o].name;
        any |= differ(hone_row_value(sweep, a, name), hone_row_value(sweep, b, name));
    }
    return any;
}

static bool *playoff_void_flag(const struct hone_mapping *mapping, uint32_t model, uint32_t variant)
{
    return &mapping->playoff_void[(size_t)model * hone_layout_variant_count(&mapping->sweep->layout) + variant];
}

bool hone_mapping_row(struct hone_mapping *mapping, struct hone_row *row, double *metrics)
{
    struct hone_sweep *sweep = mapping->sweep;
    struct hone_row before = *row;
    before.metrics = mapping->old_metrics;
    hone_row_admit(sweep, mapping->problem, row);
    rescore(mapping, row, metrics);
    bool changed = row->in_space != before.in_space;
    for (uint32_t m = 0; m < sweep->metric_count; m++)
        changed |= differ(metrics[m], before.metrics[m]);
    for (const struct hone_column *column = hone_columns;
         mapping->recorded.look_up_columns && column < hone_columns + hone_column_count; column++)
        changed |= differ(hone_column_value(column, &row->result), hone_column_value(column, &before.result));
    if (changed && row->in_space && (!before.in_space || objectives_differ(sweep, row, &before)))
        *playoff_void_flag(mapping, row->model, hone_layout_variant(&sweep->layout, row->point)) = true;
    return changed;
}

static bool has_same_defaults(const struct hone_mapping *mapping, uint32_t old_variant, uint32_t variant)
{
    const hone_choice *defaults = hone_sweep_defaults(mapping->sweep, variant),
                      *old = hone_sweep_defaults(mapping->old, old_variant);
    uint32_t count = mapping->sweep->layout.parameter_count;
    hone_choice mapped[HONE_MAX_DIMENSIONS];
    if (!defaults || !old)
        return !defaults && !old;
    return hone_translate(&mapping->translation, old, 0, count, mapped) &&
           memcmp(mapped, defaults, count * sizeof *mapped) == 0;
}

/* Finds the variant that an old one has become, if it has the same cases with the same weights. */
static bool map_variant(const struct hone_mapping *mapping, uint32_t old_variant, uint32_t *variant)
{
    const struct hone_layout *layout = &mapping->sweep->layout, *old = &mapping->old->layout;
    uint32_t case_count = hone_layout_case_count(old);
    if (hone_layout_case_count(layout) != case_count)
        return false;
    for (uint32_t c = 0; c < case_count; c++) {
        hone_choice old_point[HONE_MAX_DIMENSIONS], point[HONE_MAX_DIMENSIONS] = {0};
        hone_layout_set_workload(old, old_variant * case_count + c, old_point);
        if (!hone_translate(&mapping->translation, old_point, layout->parameter_count, layout->count, point) ||
            !hone_layout_is_current(layout, point))
            return false;
        uint32_t workload = hone_layout_workload(layout, point);
        if (fabs(mapping->sweep->case_weights[workload % case_count] - mapping->old->case_weights[c]) > 1e-12)
            return false;
        *variant = workload / case_count;
    }
    return true;
}

void hone_mapping_playoff(struct hone_mapping *mapping, const struct hone_playoff *old_playoff)
{
    struct hone_sweep *sweep = mapping->sweep;
    struct hone_entrant *entrants =
        hone_arena_duplicate(&mapping->arena, old_playoff->entrants, old_playoff->entrant_count, sizeof *entrants);
    struct hone_playoff playoff = {mapping->models[old_playoff->model], 0, entrants, old_playoff->entrant_count};
    if (!hone_objectives_equal(&sweep->objectives, &mapping->old->objectives) ||
        !map_variant(mapping, old_playoff->variant, &playoff.variant) ||
        !has_same_defaults(mapping, old_playoff->variant, playoff.variant) ||
        *playoff_void_flag(mapping, playoff.model, playoff.variant))
        return;
    for (uint32_t e = 0; e < playoff.entrant_count; e++) {
        struct hone_row *row = &entrants[e].row;
        hone_choice *point = hone_arena_alloc(&mapping->arena, sweep->layout.count, sizeof *point);
        double *metrics = hone_arena_alloc(&mapping->arena, sweep->metric_count, sizeof *metrics);
        hone_mapping_point(mapping, row->point, point);
        size_t index = hone_sweep_find_row(sweep, playoff.model, point);
        if (index == HONE_ABSENT || !sweep->rows[index].in_space)
            return;
        *row = (struct hone_row){playoff.model, true, point, row->result, row->metrics};
        rescore(mapping, row, metrics);
    }
    hone_sweep_put_playoff(sweep, &playoff);
}
