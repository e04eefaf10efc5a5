#include "io/compare/differences.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/expr/value_set.h"
#include "core/problem/device_model.h"
#include "io/problem/files.h"
#include "io/problem/source/edits.h"
#include "io/problem/source/exported.h"
#include "io/store/mapping.h"

enum {
    MOST_LISTED_VALUES = 6,
};

struct finder {
    struct hone_comparison *comparison;
    const struct hone_sweep *old, *new;
    json_t *problems[HONE_SIDE_COUNT]; /* NULL for a recording */
    struct hone_arena *arena;
    struct hone_keyset said;
    size_t capacity;
};

/* Each sentence counts once. */
HONE_PRINTF(2) static void say(struct finder *finder, const char *format, ...)
{
    char *sentence;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&sentence, format, arguments) < 0)
        abort();
    va_end(arguments);
    bool added;
    hone_value_set_add(&finder->said, hone_string(sentence), &added);
    if (added)
        *HONE_APPEND(finder->comparison->differences, finder->comparison->difference_count, finder->capacity) =
            hone_arena_strdup(finder->arena, sentence);
    free(sentence);
}

/* An empty text is one that the store does not know. */
static void compare_texts(struct finder *finder, const char *what, const char *old, const char *new)
{
    if (*old && *new &&strcmp(old, new) != 0)
        say(finder, "%s was %s, and is %s", what, old, new);
}

static void compare_flags(struct finder *finder, bool old, bool new, const char *what)
{
    if (old != new)
        say(finder, "only the %s sweep %s", hone_side_names[new ? HONE_NEW : HONE_OLD], what);
}

/* The goal and the way of measuring. */

static const char *objectives_text(struct finder *finder, const struct hone_objectives *objectives)
{
    const char *text = "";
    for (uint32_t o = 0; o < objectives->count; o++)
        text = hone_arena_format(finder->arena, "%s%sthe %s %s", text, o ? " with " : "",
                                 objectives->items[o].maximize ? "greatest" : "least", objectives->items[o].name);
    return text;
}

/* A metric may use earlier ones. */
static bool redefines_metric(const struct finder *finder, const char *name)
{
    json_t *old = json_object_get(finder->problems[HONE_OLD], "Metrics");
    json_t *new = json_object_get(finder->problems[HONE_NEW], "Metrics");
    bool differs = false;
    for (void *at = json_object_iter(new); at; at = json_object_iter_next(new, at)) {
        json_t *before = json_object_get(old, json_object_iter_key(at));
        differs |= before && !json_equal(before, json_object_iter_value(at));
        if (strcmp(json_object_iter_key(at), name) == 0)
            return differs;
    }
    return false;
}

static void choose_measure(struct finder *finder)
{
    const struct hone_objective *old = &finder->old->objectives.items[0], *new = &finder->new->objectives.items[0];
    bool is_same = strcmp(old->name, new->name) == 0 && old->maximize == new->maximize;
    bool is_redefined = is_same && redefines_metric(finder, new->name);
    finder->comparison->measure = is_same && !is_redefined ? *new : hone_default_objectives.items[0];
    compare_texts(finder, "the objective", objectives_text(finder, &finder->old->objectives),
                  objectives_text(finder, &finder->new->objectives));
    if (is_redefined)
        say(finder, "%s, or a metric before it, has another formula", new->name);
    if (!is_same || is_redefined)
        say(finder, "so the winners were chosen for different ends, and are compared by their time");
}

static const char *last_version(const struct hone_sweep *sweep)
{
    return sweep->run_count ? sweep->runs[sweep->run_count - 1].version : "";
}

static void compare_settings(struct finder *finder)
{
    const struct hone_sweep *old = finder->old, *new = finder->new;
    compare_flags(finder, old->settings.warm_cache, new->settings.warm_cache,
                  "had warm caches, so the times are not of one kind");
    compare_flags(finder, hone_sweep_is_unchecked(old), hone_sweep_is_unchecked(new),
                  "left its outputs unchecked, so its winners may be wrong");
    compare_flags(finder, hone_sweep_is_replayed(old), hone_sweep_is_replayed(new), "is a replay");
    compare_texts(finder, "hone's version", last_version(old), last_version(new));
}

/* Devices. */

static void compare_devices(struct finder *finder, const struct hone_device_info *old,
                            const struct hone_device_info *new)
{
    struct hone_device_info named[] = {*old, *new};
    for (size_t i = 0; i < HONE_COUNT_OF(named); i++)
        if (hone_are_gpus_of_one_name(old, new) && !hone_is_same_model(old, new))
            hone_append_size_to_name(&named[i]);
    if (!hone_is_same_model(old, new))
        compare_texts(finder, "the device", *old->model ? named[0].model : "unnamed",
                      *new->model ? named[1].model : "unnamed");
    compare_texts(finder, "the compiler", hone_compilers_of(&finder->old->dependencies, old, finder->arena),
                  hone_compilers_of(&finder->new->dependencies, new, finder->arena));
    compare_texts(finder, "the driver", old->driver, new->driver);
}

static void compare_dependencies(struct finder *finder, const struct hone_device_info *old,
                                 const struct hone_device_info *new)
{
    struct hone_device_name old_name = hone_driver_name(old), new_name = hone_driver_name(new);
    for (size_t i = 0; i < finder->new->dependencies.count; i++) {
        const struct hone_dependency *now = &finder->new->dependencies.items[i];
        const struct hone_dependency *before =
            hone_dependencies_find(&finder->old->dependencies, old_name.text, now->name);
        struct hone_bytes change = {0};
        if (before && strcmp(now->model, new_name.text) == 0 && !hone_dependency_agrees(before, now, &change))
            say(finder, "%s", change.data);
        hone_bytes_free(&change);
    }
}

static void for_each_device_pair(struct finder *finder,
                                 void (*compare)(struct finder *, const struct hone_device_info *,
                                                 const struct hone_device_info *))
{
    const size_t *partners = finder->comparison->partners[HONE_NEW];
    for (size_t m = 0; m < finder->new->model_count; m++)
        if (partners[m] != HONE_ABSENT)
            compare(finder, &finder->old->models[partners[m]], &finder->new->models[m]);
}

/* What one side has and the other lacks. */

static const char *fate(enum hone_side side)
{
    return side == HONE_NEW ? "added" : "removed";
}

static void find_lone_devices(struct finder *finder, enum hone_side side)
{
    const struct hone_sweep *sweep = hone_compared_sweep(finder->comparison, side);
    for (size_t m = 0; m < sweep->model_count; m++)
        if (finder->comparison->partners[side][m] == HONE_ABSENT)
            say(finder, "only the %s sweep ran on %s", hone_side_names[side], sweep->models[m].model);
}

static void find_lone_values(struct finder *finder, enum hone_side side, const struct hone_dimension *dimension,
                             const struct hone_dimension *other, const hone_choice *other_choices)
{
    const char *list = "";
    size_t count = 0;
    for (hone_choice c = 0; c < dimension->count; c++)
        if (other_choices[c] >= other->count && count++ < MOST_LISTED_VALUES)
            list = hone_arena_format(finder->arena, "%s%s%s", list, count > 1 ? ", " : "",
                                     hone_value_text(dimension->values[c], finder->arena));
    if (count > MOST_LISTED_VALUES)
        list = hone_arena_format(finder->arena, "%s and %zu more", list, count - MOST_LISTED_VALUES);
    if (count)
        say(finder, "%s has %s the value%s %s", dimension->name, side == HONE_NEW ? "gained" : "lost",
            count > 1 ? "s" : "", list);
}

static void find_lone_dimensions(struct finder *finder, enum hone_side side)
{
    const struct hone_translation *here = &finder->comparison->translations[side];
    const struct hone_translation *there = &finder->comparison->translations[!side];
    for (uint32_t d = 0; d < here->to->count; d++) {
        const struct hone_dimension *dimension = &here->to->dimensions[d];
        uint32_t source = here->dimensions[d].source;
        if (here->dimensions[d].choices)
            find_lone_values(finder, side, dimension, &there->to->dimensions[source],
                             there->dimensions[source].choices);
        else if (dimension->kind == HONE_DIMENSION_PARAMETER)
            say(finder, "the parameter %s was %s; configurations are paired at its default, %s", dimension->name,
                fate(side), hone_value_text(dimension->values[dimension->preferred], finder->arena));
        else
            say(finder, "the axis %s was %s%s", dimension->name, fate(side),
                dimension->count > 1 ? ", so no workloads can be paired" : "");
    }
}

static void find_changed_files(struct finder *finder, enum hone_side side)
{
    const struct hone_snapshot *here = &hone_compared_sweep(finder->comparison, side)->snapshot;
    const struct hone_snapshot *there = &hone_compared_sweep(finder->comparison, !side)->snapshot;
    for (size_t f = 1; there->count > 1 && f < here->count; f++) {
        const struct hone_file *file = &here->files[f], *other = hone_find_file(there, file->name, file->text);
        if (hone_is_exported(file))
            continue;
        if (!other)
            say(finder, "the file %s was %s", file->name, fate(side));
        else if (file->text && file->digest != other->digest &&
                 hone_digest_source(file->text) != hone_digest_source(other->text))
            say(finder, "the file %s has changed", file->name);
    }
}

/* A replay has only the fingerprint of its recording, which says nothing beside those of a kernel. */
static void find_changed_fingerprints(struct finder *finder, enum hone_side side)
{
    const struct hone_sweep *sweep = hone_compared_sweep(finder->comparison, side);
    const struct hone_sweep *other = hone_compared_sweep(finder->comparison, !side);
    if (hone_sweep_is_replayed(sweep) != hone_sweep_is_replayed(other))
        return;
    for (size_t i = 0, next = 0; i < sweep->fingerprint_count; i++)
        if (hone_fingerprint_has_changed(other, sweep, &sweep->fingerprints[i], &next))
            say(finder, "%s has changed", sweep->fingerprints[i].name);
}

/* What both have. */

static double weight_of(const struct hone_dimension *axis, hone_choice choice)
{
    return axis->weights ? axis->weights[choice] : 1;
}

/* Whether the values that both have keep their proportions. */
static bool has_same_weights(const struct hone_dimension *old, const struct hone_dimension *new,
                             const hone_choice *new_choices)
{
    double least = INFINITY, greatest = 0;
    for (hone_choice c = 0; c < old->count; c++)
        if (new_choices[c] < new->count) {
            least = fmin(least, weight_of(new, new_choices[c]) / weight_of(old, c));
            greatest = fmax(greatest, weight_of(new, new_choices[c]) / weight_of(old, c));
        }
    return greatest <= least * (1 + 1e-9);
}

static void compare_dimensions(struct finder *finder)
{
    const struct hone_translated *translated = finder->comparison->translations[HONE_NEW].dimensions;
    for (uint32_t d = 0; d < finder->new->layout.count; d++) {
        if (!translated[d].choices)
            continue;
        const struct hone_dimension *old = &finder->old->layout.dimensions[translated[d].source];
        const struct hone_dimension *new = &finder->new->layout.dimensions[d];
        compare_flags(
            finder, old->kind == HONE_DIMENSION_PARAMETER, new->kind == HONE_DIMENSION_PARAMETER,
            hone_arena_format(finder->arena, "has %s as a parameter, so no workloads can be paired", new->name));
        compare_flags(finder, old->selects, new->selects,
                      hone_arena_format(finder->arena, "has a winner for each value of %s", new->name));
        if (!has_same_weights(old, new, translated[d].choices))
            say(finder, "the weights of %s have changed", new->name);
    }
}

static json_t *conditions_of(json_t *problem)
{
    json_t *conditions = json_object_get(json_object_get(problem, "ConfigurationSpace"), "Conditions");
    return json_array_size(conditions) ? conditions : json_null();
}

static void compare_conditions(struct finder *finder)
{
    json_t *old = finder->problems[HONE_OLD], *new = finder->problems[HONE_NEW];
    if (old && new && !json_equal(conditions_of(old), conditions_of(new)))
        say(finder, "the conditions have changed");
}

static void for_each_side(struct finder *finder, void (*find)(struct finder *, enum hone_side))
{
    find(finder, HONE_NEW);
    find(finder, HONE_OLD);
}

static json_t *problem_of(const struct hone_sweep *sweep)
{
    return sweep->snapshot.count ? json_loads(sweep->snapshot.files[0].text, 0, NULL) : NULL;
}

/* Those that a reader must not miss come first, and those that can be many come last. */
void hone_find_differences(struct hone_comparison *comparison)
{
    const struct hone_sweep *old = hone_compared_sweep(comparison, HONE_OLD);
    const struct hone_sweep *new = hone_compared_sweep(comparison, HONE_NEW);
    struct finder finder = {
        comparison, old, new, {problem_of(old), problem_of(new)}, &comparison->arena, .said = hone_value_set()};
    choose_measure(&finder);
    compare_settings(&finder);
    for_each_device_pair(&finder, compare_devices);
    for_each_side(&finder, find_lone_devices);
    for_each_side(&finder, find_lone_dimensions);
    compare_dimensions(&finder);
    compare_conditions(&finder);
    for_each_side(&finder, find_changed_files);
    for_each_side(&finder, find_changed_fingerprints);
    for_each_device_pair(&finder, compare_dependencies);
    hone_keyset_clear(&finder.said);
    json_decref(finder.problems[HONE_OLD]);
    json_decref(finder.problems[HONE_NEW]);
}
