#include "io/export/header/table.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "core/problem/device_model.h"
#include "core/problem/types.h"
#include "core/sweep/cover.h"
#include "io/export/header/sets.h"
#include "io/store/merge.h"
#include "io/summary/analysis.h"
#include "io/values.h"

/* NULL if there is none of that name. */
static const struct hone_dimension *namesake(const struct hone_sweep *sweep, const struct hone_dimension *dimension)
{
    uint32_t d;
    return hone_layout_find(&sweep->layout, dimension->name, &d) ? &sweep->layout.dimensions[d] : NULL;
}

static uint32_t part_count(const struct hone_dimension *dimension)
{
    return dimension->type == HONE_VALUE_LIST ? dimension->values->count : 0;
}

/* What makes two stores' problems different, or NULL. Their order, values and the other Runtime axes may differ. */
static const char *find_difference(const struct hone_sweep *a, const struct hone_sweep *b)
{
    uint32_t count = hone_first_case_axis(&a->layout);
    bool alike = count == hone_first_case_axis(&b->layout);
    for (uint32_t d = 0; alike && d < count; d++) {
        const struct hone_dimension *ours = &a->layout.dimensions[d], *theirs = namesake(b, ours);
        alike = theirs && ours->kind == theirs->kind && ours->selects == theirs->selects &&
                part_count(ours) == part_count(theirs) &&
                (ours->type == HONE_VALUE_STRING) == (theirs->type == HONE_VALUE_STRING);
    }
    if (!alike)
        return "parameters or workload axes";
    bool same_objective = strcmp(a->objectives.items[0].name, b->objectives.items[0].name) == 0 &&
                          a->objectives.items[0].maximize == b->objectives.items[0].maximize;
    return same_objective ? NULL : "objectives";
}

/* 0 unless the dimension is a Type axis. */
static uint32_t bytes_of_type(const struct hone_dimension *dimension, hone_choice choice)
{
    struct hone_type type;
    uint32_t stated = dimension->type_bytes ? dimension->type_bytes[choice] : 0;
    bool is_known = dimension->kind == HONE_DIMENSION_TYPE && hone_type_parse(dimension->values[choice].string, &type);
    return stated || !is_known ? stated : hone_type_bytes(type);
}

/* An axis also has its retired values, after all others: a caller may still look them up. */
static struct hone_dimension unite_dimension(const struct hone_sweep *const *sweeps, size_t count, uint32_t d,
                                             struct hone_arena *arena)
{
    const struct hone_dimension *first = &sweeps[0]->layout.dimensions[d];
    size_t room = 0;
    for (size_t s = 0; s < count; s++)
        room += namesake(sweeps[s], first)->count + namesake(sweeps[s], first)->retired_count;
    struct hone_value *values = hone_arena_alloc(arena, room, sizeof *values);
    const char **spellings = hone_arena_alloc(arena, room, sizeof *spellings);
    uint32_t *type_bytes = hone_arena_alloc(arena, room, sizeof *type_bytes);
    struct hone_dimension united = {.name = first->name,
                                    .kind = first->kind,
                                    .selects = first->selects,
                                    .values = values,
                                    .spellings = spellings,
                                    .type_bytes = type_bytes};
    struct hone_keyset known = hone_value_set();
    for (size_t s = 0; s < (first->kind == HONE_DIMENSION_PARAMETER ? count : 2 * count); s++) {
        const struct hone_dimension *dimension = namesake(sweeps[s % count], first);
        united.type = HONE_MAX(united.type, dimension->type);
        for (hone_choice c = 0; c < dimension->count + (s < count ? 0 : dimension->retired_count); c++) {
            bool added;
            hone_value_set_add(&known, dimension->values[c], &added);
            if (!added)
                continue;
            values[united.count] = dimension->values[c];
            spellings[united.count] = dimension->spellings ? dimension->spellings[c] : NULL;
            type_bytes[united.count++] = bytes_of_type(dimension, c);
        }
    }
    hone_keyset_clear(&known);
    return united;
}

const char *hone_policy_workload(struct hone_policy_table *table, const hone_choice *point)
{
    struct hone_bytes text = {0};
    hone_layout_format(&table->layout, point, table->layout.parameter_count, table->layout.count, &text);
    const char *kept = hone_arena_format(&table->arena, "%s%s", text.size ? " for " : "", hone_bytes_text(&text));
    hone_bytes_free(&text);
    return kept;
}

/* Sets the axes of a point of the table to those of a search. */
static void find_workload(const struct hone_policy_table *table, const struct hone_policy_search *search,
                          hone_choice *point)
{
    const struct hone_layout *own = &search->sweep->layout;
    hone_choice own_point[HONE_MAX_DIMENSIONS] = {0};
    hone_layout_set_workload(own, search->ranking->variant * hone_layout_case_count(own), own_point);
    hone_translate(&search->to_table, own_point, table->layout.parameter_count, table->layout.count, point);
}

/* The entry of an architecture for a search's workload, which is added if it is new. */
static struct hone_policy_entry *entry_for(struct hone_policy_table *table, const char *arch,
                                           const struct hone_policy_search *search)
{
    const struct hone_layout *layout = &table->layout;
    hone_choice point[HONE_MAX_DIMENSIONS] = {0};
    find_workload(table, search, point);
    size_t workload = hone_keyset_add(&table->workloads, point + layout->parameter_count, NULL);
    const uint64_t key[] = {XXH3_64bits(arch, strlen(arch)), workload};
    size_t number = hone_keyset_add(&table->entry_keys, key, NULL);
    if (number < table->entry_count)
        return &table->entries[number];

    struct hone_policy_entry *entry = HONE_APPEND(table->entries, table->entry_count, table->entry_capacity);
    entry->arch = arch;
    entry->workload = workload;
    entry->sm = strncmp(arch, "sm_", 3) == 0 ? (uint32_t)strtoul(arch + 3, NULL, 10) : 0;
    entry->point = hone_arena_duplicate(&table->arena, point, layout->count, sizeof *point);
    return entry;
}

const char *hone_policy_arch(const struct hone_device_info *device, struct hone_arena *arena)
{
    const char *arch = device->arch[0] ? device->arch : device->model[0] ? device->model : "unknown";
    if (strncmp(arch, "sm_", 3) == 0)
        return hone_arena_strndup(arena, arch, 3 + strspn(arch + 3, "0123456789"));
    return strncmp(arch, "gfx", 3) == 0 ? hone_arena_strndup(arena, arch, strcspn(arch, ":")) : arch;
}

static bool add_search(struct hone_policy_table *table, const struct hone_policy_search *search,
                       struct hone_error *error)
{
    const struct hone_device_info *device = &search->sweep->models[search->ranking->model];
    struct hone_policy_entry *entry = entry_for(table, hone_policy_arch(device, &table->arena), search);
    if (search->ranking->place_count == 0)
        return hone_fail(
            error, HONE_FAULT_SYSTEM, "%s: no configuration is ok%s on %s, so there is no policy to export; %s",
            search->path, hone_policy_workload(table, entry->point), device->model,
            search->sweep->state == HONE_STATE_COMPLETE ? "`hone show` lists the failures" : "let the sweep finish");
    for (const struct hone_policy_search *other = entry->searches;
         other && other < entry->searches + entry->search_count; other++)
        if (hone_is_same_model(&other->device, device))
            return hone_fail(error, HONE_FAULT_INPUT,
                             "%s and %s both have results%s on %s; join them with `hone merge`, and export that",
                             other->path, search->path, hone_policy_workload(table, entry->point), device->model);
    *HONE_APPEND(entry->searches, entry->search_count, entry->search_capacity) = *search;
    return true;
}

/* Whether a search never began, while another model has a winner for its workload: as when an axis has gained a value,
 * and only some devices were tuned again. */
static bool is_left_to_others(const struct hone_policy_search *search, const struct hone_ranking *rankings)
{
    uint32_t variant_count = hone_layout_variant_count(&search->sweep->layout);
    for (size_t m = 0; !search->rows.count && m < search->sweep->model_count; m++)
        if (rankings[m * variant_count + search->ranking->variant].place_count)
            return true;
    return false;
}

/* The `rows` of each search, in the order of the rankings. */
static const struct hone_bucket *group_rows(const struct hone_sweep *sweep, struct hone_arena *arena)
{
    const struct hone_layout *layout = &sweep->layout;
    size_t variant_count = hone_layout_variant_count(layout), case_count = hone_layout_case_count(layout);
    size_t *search_of = hone_alloc(sweep->row_count, sizeof *search_of);
    for (size_t r = 0; r < sweep->row_count; r++) {
        const struct hone_row *row = &sweep->rows[r];
        bool counts = row->in_space && hone_layout_workload(layout, row->point) % case_count == 0;
        search_of[r] = counts ? row->model * variant_count + hone_layout_variant(layout, row->point) : HONE_ABSENT;
    }
    const struct hone_bucket *buckets =
        hone_buckets(search_of, sweep->row_count, sweep->model_count * variant_count, arena);
    free(search_of);
    return buckets;
}

static bool is_taken(const struct hone_export *export, size_t number, const struct hone_ranking *ranking)
{
    return (!export->only_variants || export->only_variants[number] == ranking->variant) &&
           (!export->only_model ||
            strcmp(export->only_model, export->sweeps[number]->models[ranking->model].model) == 0);
}

static bool add_store(struct hone_policy_table *table, size_t number, struct hone_error *error)
{
    const struct hone_sweep *sweep = table->export->sweeps[number];
    const char *path = table->export->paths[number];
    if (!hone_stored_problem(sweep, path, HONE_READ_SPACE, &table->problems[number], error))
        return false;
    if (sweep->row_count == 0)
        return hone_fail(error, HONE_FAULT_SYSTEM, "%s: it has no results, so there is no policy to export", path);
    size_t count;
    const struct hone_ranking *rankings = hone_rankings(sweep, HONE_COVER_DEPTH, &table->arena, &count);
    const struct hone_bucket *rows = group_rows(sweep, &table->arena);
    struct hone_policy_search search = {
        .path = path,
        .sweep = sweep,
        .problem = table->problems[number],
        .to_table = hone_translation_create(&sweep->layout, &table->layout, &table->arena),
        .from_table = hone_translation_create(&table->layout, &sweep->layout, &table->arena),
    };
    bool is_provisional = false;
    for (const struct hone_ranking *ranking = rankings; ranking < rankings + count; ranking++) {
        if (!is_taken(table->export, number, ranking))
            continue;
        search.ranking = ranking;
        search.device = sweep->models[ranking->model];
        search.rows = rows[ranking - rankings];
        if (is_left_to_others(&search, rankings)) {
            hone_choice point[HONE_MAX_DIMENSIONS] = {0};
            find_workload(table, &search, point);
            hone_export_warn(table->export, "%s: nothing was tuned%s on %s", path, hone_policy_workload(table, point),
                             search.device.model);
            continue;
        }
        if (!add_search(table, &search, error))
            return false;
        is_provisional |= ranking->provisional;
    }
    if (sweep->state != HONE_STATE_COMPLETE)
        hone_export_warn(table->export, "%s: the sweep is unfinished (%s), so better policies may exist", path,
                         hone_state_names[sweep->state]);
    else if (is_provisional)
        hone_export_warn(
            table->export,
            "%s: some winners are provisional; resume the sweep with `hone tune` to confirm them in a playoff", path);
    if (!sweep->settings.verify)
        hone_export_warn(table->export, "%s: it was tuned with --no-verify, so a policy may give wrong output", path);
    if (sweep->shard.count > 1)
        hone_export_warn(table->export, "%s: it is one of %u shards; `hone merge` joins them", path,
                         sweep->shard.count);
    if (strcmp(sweep->name, table->name) != 0)
        hone_export_warn(table->export, "%s: its problem is named %s, and is taken to be the same as %s", path,
                         sweep->name, table->name);
    return true;
}

static int compare_entries(const void *a_entry, const void *b_entry, void *layout_pointer)
{
    const struct hone_policy_entry *a = a_entry, *b = b_entry;
    const struct hone_layout *layout = layout_pointer;
    if (a->sm != b->sm)
        return a->sm > b->sm ? -1 : 1;
    int order = strcmp(a->arch, b->arch);
    for (uint32_t d = layout->parameter_count; order == 0 && d < layout->count; d++)
        order = (a->point[d] > b->point[d]) - (a->point[d] < b->point[d]);
    return order;
}

/* A lookup passes the parts of a shape by their places, so those must mean the same in all stores. */
static bool name_parts(const struct hone_policy_table *table, size_t store, struct hone_dimension *dimensions,
                       struct hone_error *error)
{
    const struct hone_problem *problem = table->problems[store];
    for (uint32_t d = 0, own; problem && d < table->layout.count; d++) {
        struct hone_dimension *axis = &dimensions[d];
        if (!hone_layout_find(&problem->layout, axis->name, &own))
            continue;
        const char *const *names = problem->layout.dimensions[own].part_names;
        axis->part_names = axis->part_names ? axis->part_names : names;
        for (uint32_t i = 0; names && names[i]; i++)
            if (strcmp(names[i], axis->part_names[i]) != 0)
                return hone_fail(error, HONE_FAULT_INPUT,
                                 "%s has %s among the Parts of %s where an earlier store has %s; export each problem "
                                 "by itself",
                                 table->export->paths[store], names[i], axis->name, axis->part_names[i]);
    }
    return true;
}

bool hone_policy_table_build(struct hone_policy_table *table, struct hone_export *export, struct hone_error *error)
{
    const struct hone_sweep *const *sweeps = export->sweeps;
    const char *const *paths = export->paths;
    size_t count = export->count;
    table->export = export;
    table->problems = hone_arena_alloc(&table->arena, count, sizeof(struct hone_problem *));
    for (size_t s = 1; s < count; s++) {
        const char *difference = find_difference(sweeps[0], sweeps[s]);
        if (difference)
            return hone_fail(error, HONE_FAULT_INPUT, "%s and %s have different %s; export each problem by itself",
                             paths[0], paths[s], difference);
    }
    if (sweeps[0]->layout.parameter_count == 0)
        return hone_fail(error, HONE_FAULT_INPUT, "%s: the problem has no parameter, so it has no policy", paths[0]);
    uint32_t dimension_count = hone_first_case_axis(&sweeps[0]->layout);
    struct hone_dimension *dimensions = hone_arena_alloc(&table->arena, dimension_count, sizeof *dimensions);
    for (uint32_t d = 0; d < dimension_count; d++)
        dimensions[d] = unite_dimension(sweeps, count, d, &table->arena);
    table->layout = (struct hone_layout){dimensions, dimension_count, sweeps[0]->layout.parameter_count};
    table->name = sweeps[0]->name;
    table->workloads.key_bytes = (dimension_count - table->layout.parameter_count) * sizeof(hone_choice);
    table->entry_keys.key_bytes = 2 * sizeof(uint64_t);

    for (size_t s = 0; s < count; s++)
        if (!add_store(table, s, error) || !name_parts(table, s, dimensions, error))
            return false;
    qsort_r(table->entries, table->entry_count, sizeof *table->entries, compare_entries, &table->layout);
    for (size_t e = 0; e < table->entry_count; e++)
        if (!hone_policy_choose(table, &table->entries[e], error))
            return false;
    if (export->only_variants)
        return true;
    if (hone_first_runtime_axis(&table->layout) < dimension_count)
        hone_policy_cover(table);
    return hone_policy_add_fallbacks(table, error);
}

void hone_policy_table_free(struct hone_policy_table *table)
{
    for (size_t e = 0; e < table->entry_count; e++)
        free(table->entries[e].searches);
    for (size_t s = 0; s < table->export->count; s++)
        hone_problem_destroy(table->problems[s]);
    free(table->entries);
    free(table->bans);
    hone_keyset_clear(&table->workloads);
    hone_keyset_clear(&table->entry_keys);
    hone_arena_clear(&table->arena);
}
