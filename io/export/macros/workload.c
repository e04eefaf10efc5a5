#include "io/export/macros/workload.h"

#include <stdlib.h>
#include <string.h>

#include "io/assignments.h"
#include "io/values.h"

/* A whole name goes before a part of others. */
static const char *find_model(const struct hone_export *export, struct hone_arena *arena, struct hone_error *error)
{
    const char *found = NULL, *all = "";
    bool is_ambiguous = false;
    for (size_t s = 0; s < export->count; s++)
        for (size_t m = 0; m < export->sweeps[s]->model_count; m++) {
            const char *model = export->sweeps[s]->models[m].model, *quoted = hone_arena_format(arena, "'%s'", model);
            if (strcmp(model, export->device) == 0)
                return model;
            if (strcasestr(model, export->device)) {
                is_ambiguous |= found && strcmp(found, model) != 0;
                found = model;
            }
            all = strstr(all, quoted) ? all : hone_arena_format(arena, "%s%s%s", all, *all ? ", " : "", quoted);
        }
    if (found && !is_ambiguous)
        return found;
    hone_fail(error, HONE_FAULT_INPUT, "--device: '%s' names %s; give one of %s", export->device,
              found ? "several models" : "no model", all);
    return NULL;
}

static bool read_assignments(const struct hone_export *export, size_t s, struct hone_chosen_workload *workload,
                             struct hone_error *error)
{
    const struct hone_layout *layout = &export->sweeps[s]->layout;
    *workload = (struct hone_chosen_workload){0};
    if (!hone_assign_values(layout, export->paths[s], export->assignments, export->assignment_count, workload->point,
                            workload->is_given, error))
        return false;
    for (uint32_t d = 0; d < layout->parameter_count; d++)
        if (workload->is_given[d])
            return hone_fail(error, HONE_FAULT_INPUT,
                             "--set: %s is a parameter, which gets the winner's value; set only workload axes",
                             layout->dimensions[d].name);
    return true;
}

/* Appends to `choices` the values of an axis in all the stores, if there are several. */
static void list_open_choice(const struct hone_export *export, const char *name, struct hone_bytes *choices)
{
    struct hone_keyset known = hone_value_set();
    struct hone_value *values = NULL;
    size_t count = 0, capacity = 0;
    for (size_t s = 0; s < export->count; s++) {
        const struct hone_layout *layout = &export->sweeps[s]->layout;
        uint32_t d, value_count = hone_layout_find(layout, name, &d) ? layout->dimensions[d].count : 0;
        for (hone_choice c = 0; c < value_count; c++)
            if (hone_value_set_add(&known, layout->dimensions[d].values[c], NULL) == count)
                *HONE_APPEND(values, count, capacity) = layout->dimensions[d].values[c];
    }
    if (count > 1) {
        hone_bytes_printf(choices, "%s--set %s=", choices->size ? ", and " : "", name);
        hone_value_format(values[0], choices);
        hone_bytes_puts(choices, " (or ");
        hone_list_values(values + 1, count - 1, choices);
        hone_bytes_puts(choices, ")");
    }
    free(values);
    hone_keyset_clear(&known);
}

static bool require_one_variant(const struct hone_export *narrowed, const struct hone_chosen_workload *workload,
                                struct hone_error *error)
{
    const struct hone_layout *layout = &narrowed->sweeps[0]->layout;
    struct hone_bytes choices = {0};
    for (uint32_t d = layout->parameter_count; d < hone_first_case_axis(layout); d++)
        if (!workload->is_given[d])
            list_open_choice(narrowed, layout->dimensions[d].name, &choices);
    bool is_one = !choices.size ||
                  hone_fail(error, HONE_FAULT_INPUT, "%s: each workload has a winner of its own; choose one with %s",
                            narrowed->paths[0], choices.data);
    hone_bytes_free(&choices);
    return is_one;
}

struct hone_chosen_workload *hone_choose_workload(const struct hone_export *export, struct hone_export *narrowed,
                                                  struct hone_arena *arena, struct hone_error *error)
{
    const struct hone_sweep **sweeps = hone_arena_alloc(arena, export->count, sizeof(struct hone_sweep *));
    const char **paths = hone_arena_alloc(arena, export->count, sizeof *paths);
    uint32_t *variants = hone_arena_alloc(arena, export->count, sizeof *variants);
    struct hone_chosen_workload *workloads = hone_arena_alloc(arena, export->count, sizeof *workloads);
    *narrowed = (struct hone_export){sweeps, paths, .output = export->output, .only_variants = variants};
    if (export->device && !(narrowed->only_model = find_model(export, arena, error)))
        return NULL;

    struct hone_error failure = {0};
    for (size_t s = 0; s < export->count; s++) {
        const struct hone_sweep *sweep = export->sweeps[s];
        if ((export->device && !hone_sweep_find_model(sweep, narrowed->only_model, &(uint32_t){0})) ||
            !read_assignments(export, s, &workloads[narrowed->count], &failure))
            continue;
        variants[narrowed->count] = hone_layout_variant(&sweep->layout, workloads[narrowed->count].point);
        paths[narrowed->count] = export->paths[s];
        sweeps[narrowed->count++] = sweep;
    }
    if (!narrowed->count)
        hone_fail(error, failure.fault, "%s", failure.message);
    return narrowed->count && require_one_variant(narrowed, workloads, error) ? workloads : NULL;
}
