#include "io/export/header/table.h"

#include <stdlib.h>
#include <string.h>

#include "io/summary/analysis.h"

enum {
    RANKING_DEPTH = 16, /* room for everyone in a playoff */
};

/* NULL if there is none of that name. */
static const struct hone_dimension *namesake(const struct hone_sweep *sweep, const struct hone_dimension *dimension)
{
    uint32_t d;
    return hone_layout_find(&sweep->layout, dimension->name, &d) ? &sweep->layout.dimensions[d] : NULL;
}

/* What makes two stores' problems different, or NULL. Their order, values and Runtime axes may differ. */
static const char *find_difference(const struct hone_sweep *a, const struct hone_sweep *b)
{
    uint32_t count = hone_first_runtime_axis(&a->layout);
    bool alike = count == hone_first_runtime_axis(&b->layout);
    for (uint32_t d = 0; alike && d < count; d++) {
        const struct hone_dimension *ours = &a->layout.dimensions[d], *theirs = namesake(b, ours);
        alike = theirs && ours->kind == theirs->kind &&
                (ours->type == HONE_VALUE_STRING) == (theirs->type == HONE_VALUE_STRING);
    }
    if (!alike)
        return "parameters or workload axes";
    bool same_objective =
        strcmp(a->objective.name, b->objective.name) == 0 && a->objective.maximize == b->objective.maximize;
    return same_objective ? NULL : "objectives";
}

static struct hone_dimension unite_dimension(const struct hone_sweep *const *sweeps, size_t count, uint32_t d,
                                             struct hone_arena *arena)
{
    const struct hone_dimension *first = &sweeps[0]->layout.dimensions[d];
    size_t room = 0;
    for (size_t s = 0; s < count; s++)
        room += namesake(sweeps[s], first)->count;
    struct hone_value *values = hone_arena_alloc(arena, room, sizeof *values);
    const char **spellings = hone_arena_alloc(arena, room, sizeof *spellings);
    uint32_t *type_bytes = hone_arena_alloc(arena, room, sizeof *type_bytes);
    struct hone_dimension united = {
        .name = first->name, .kind = first->kind, .values = values, .spellings = spellings, .type_bytes = type_bytes};
    for (size_t s = 0; s < count; s++) {
        const struct hone_dimension *dimension = namesake(sweeps[s], first);
        united.type = HONE_MAX(united.type, dimension->type);
        for (hone_choice c = 0, known; c < dimension->count; c++) {
            if (s > 0 && hone_dimension_find(&united, dimension->values[c], &known))
                continue;
            values[united.count] = dimension->values[c];
            spellings[united.count] = dimension->spellings ? dimension->spellings[c] : NULL;
            type_bytes[united.count++] = dimension->type_bytes ? dimension->type_bytes[c] : 0;
        }
    }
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
    uint32_t axes = layout->parameter_count;
    hone_choice point[HONE_MAX_DIMENSIONS] = {0};
    find_workload(table, search, point);
    for (size_t e = 0; e < table->entry_count; e++)
        if (memcmp(table->entries[e].point + axes, point + axes, (layout->count - axes) * sizeof *point) == 0 &&
            strcmp(table->entries[e].arch, arch) == 0)
            return &table->entries[e];

    struct hone_policy_entry *entry = HONE_APPEND(table->entries, table->entry_count, table->entry_capacity);
    entry->arch = arch;
    entry->sm = strncmp(arch, "sm_", 3) == 0 ? (uint32_t)strtoul(arch + 3, NULL, 10) : 0;
    entry->point = hone_arena_duplicate(&table->arena, point, layout->count, sizeof *point);
    return entry;
}

/* Without the features that follow an architecture's name. A device that has none, as in a recording, goes by its
 * model. */
static const char *arch_of(const struct hone_device_info *device, struct hone_arena *arena)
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
    struct hone_policy_entry *entry = entry_for(table, arch_of(device, &table->arena), search);
    if (search->ranking->place_count == 0)
        return hone_fail(
            error, HONE_FAULT_SYSTEM, "%s: no configuration is ok%s on %s, so there is no policy to export; %s",
            search->path, hone_policy_workload(table, entry->point), device->model,
            search->sweep->state == HONE_STATE_COMPLETE ? "`hone show` lists the failures" : "let the sweep finish");
    for (const struct hone_policy_search *other = entry->searches;
         other && other < entry->searches + entry->search_count; other++)
        if (strcmp(other->sweep->models[other->ranking->model].model, device->model) == 0)
            return hone_fail(error, HONE_FAULT_INPUT,
                             "%s and %s both have results%s on %s; join them with `hone merge`, and export that",
                             other->path, search->path, hone_policy_workload(table, entry->point), device->model);
    *HONE_APPEND(entry->searches, entry->search_count, entry->search_capacity) = *search;
    return true;
}

/* Whether a search never began, while another model has a winner for its workload: as when an axis has gained a value,
 * and only some devices were tuned again. */
static bool is_left_to_others(const struct hone_sweep *sweep, const struct hone_ranking *rankings, size_t count,
                              const struct hone_ranking *ranking)
{
    for (const struct hone_row *row = sweep->rows; row < sweep->rows + sweep->row_count; row++)
        if (row->model == ranking->model && hone_layout_is_current(&sweep->layout, row->point) &&
            hone_layout_variant(&sweep->layout, row->point) == ranking->variant)
            return false;
    for (size_t i = 0; i < count; i++)
        if (rankings[i].variant == ranking->variant && rankings[i].place_count)
            return true;
    return false;
}

static bool add_store(struct hone_policy_table *table, const struct hone_sweep *sweep, const char *path,
                      struct hone_error *error)
{
    if (sweep->row_count == 0)
        return hone_fail(error, HONE_FAULT_SYSTEM, "%s: it has no results, so there is no policy to export", path);
    size_t count;
    const struct hone_ranking *rankings = hone_rankings(sweep, RANKING_DEPTH, &table->arena, &count);
    struct hone_policy_search search = {
        .path = path,
        .sweep = sweep,
        .to_table = hone_translation_create(&sweep->layout, &table->layout, &table->arena),
        .from_table = hone_translation_create(&table->layout, &sweep->layout, &table->arena),
    };
    bool is_provisional = false;
    for (const struct hone_ranking *ranking = rankings; ranking < rankings + count; ranking++) {
        search.ranking = ranking;
        if (ranking->place_count == 0 && is_left_to_others(sweep, rankings, count, ranking)) {
            hone_choice point[HONE_MAX_DIMENSIONS] = {0};
            find_workload(table, &search, point);
            hone_export_warn(table->export, "%s: nothing was tuned%s on %s", path, hone_policy_workload(table, point),
                             sweep->models[ranking->model].model);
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

/* A sweep without a problem has no defaults, so a winner stands in for them. */
static void add_defaults(struct hone_policy_table *table, size_t tuned)
{
    const struct hone_policy_search *search = &table->entries[tuned].searches[0];
    size_t count_before = table->entry_count;
    struct hone_policy_entry *entry = entry_for(table, "", search);
    if (table->entry_count == count_before)
        return;
    const struct hone_layout *layout = &table->layout;
    const hone_choice *defaults = hone_sweep_defaults(search->sweep, search->ranking->variant);
    if (defaults)
        hone_translate(&search->to_table, defaults, 0, layout->parameter_count, entry->point);
    else
        memcpy(entry->point, table->entries[tuned].point, layout->parameter_count * sizeof *entry->point);
    if (defaults && search->ranking->base_kind != HONE_SPEEDUP_BASE_DEFAULTS)
        hone_export_warn(table->export, "%s: the defaults, which other architectures get, are not known to be ok%s",
                         search->path, hone_policy_workload(table, entry->point));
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

bool hone_policy_table_build(struct hone_policy_table *table, struct hone_export *export, struct hone_error *error)
{
    const struct hone_sweep *const *sweeps = export->sweeps;
    const char *const *paths = export->paths;
    size_t count = export->count;
    table->export = export;
    for (size_t s = 1; s < count; s++) {
        const char *difference = find_difference(sweeps[0], sweeps[s]);
        if (difference)
            return hone_fail(error, HONE_FAULT_INPUT, "%s and %s have different %s; export each problem by itself",
                             paths[0], paths[s], difference);
    }
    if (sweeps[0]->layout.parameter_count == 0)
        return hone_fail(error, HONE_FAULT_INPUT, "%s: the problem has no parameter, so it has no policy", paths[0]);
    uint32_t dimension_count = hone_first_runtime_axis(&sweeps[0]->layout);
    struct hone_dimension *dimensions = hone_arena_alloc(&table->arena, dimension_count, sizeof *dimensions);
    for (uint32_t d = 0; d < dimension_count; d++)
        dimensions[d] = unite_dimension(sweeps, count, d, &table->arena);
    table->layout = (struct hone_layout){dimensions, dimension_count, sweeps[0]->layout.parameter_count};
    table->name = sweeps[0]->name;

    for (size_t s = 0; s < count; s++)
        if (!add_store(table, sweeps[s], paths[s], error))
            return false;
    qsort_r(table->entries, table->entry_count, sizeof *table->entries, compare_entries, &table->layout);
    for (size_t e = 0, tuned_count = table->entry_count; e < tuned_count; e++) {
        if (!hone_policy_choose(table, &table->entries[e], error))
            return false;
        add_defaults(table, e);
    }
    return true;
}

void hone_policy_table_free(struct hone_policy_table *table)
{
    for (size_t e = 0; e < table->entry_count; e++)
        free(table->entries[e].searches);
    free(table->entries);
    hone_arena_clear(&table->arena);
}
