#include "io/export/macros/winners.h"

#include <stdlib.h>
#include <string.h>

#include "core/problem/architecture.h"
#include "io/export/header/text.h"
#include "io/export/macros/workload.h"
#include "io/store/merge.h"

struct finder {
    struct hone_winners *winners;
    const char *prefix;
    const struct hone_chosen_workload *workloads; /* for each store */
    struct hone_problem **problems;               /* likewise, with its kernel; NULL where that is unknown */
};

/* A replay reads no kernel, so its store keeps none. The files beside its problem are then the best there is. */
static bool read_problem(struct hone_export *export, size_t s, struct hone_problem **problem, struct hone_error *error)
{
    const struct hone_snapshot *snapshot = &export->sweeps[s]->snapshot;
    if (snapshot->count != 1)
        return hone_stored_problem(export->sweeps[s], export->paths[s], HONE_READ_ALL, problem, error);
    struct hone_error reason;
    *problem = hone_problem_read_text(snapshot->files[0].path, snapshot->files[0].text, &reason);
    if (!*problem && strstr(snapshot->files[0].text, "\"KernelSpecification\""))
        hone_export_warn(export, "%s: Defines and CompilerOptions are left out, as a replay keeps no kernel, and %s",
                         export->paths[s], reason.message);
    return true;
}

static size_t store_of(const struct finder *finder, const struct hone_policy_search *search)
{
    size_t s = 0;
    while (finder->winners->export.sweeps[s] != search->sweep)
        s++;
    return s;
}

/* Only the sizes of launches can bring a Runtime axis into a macro. */
static bool has_size_macros(const struct hone_problem *problem)
{
    for (const struct hone_program *link = problem ? &problem->program : NULL; link; link = link->next)
        if (memchr(link->wants_size, true, sizeof link->wants_size))
            return true;
    return false;
}

static bool is_chosen(const struct hone_layout *layout, const struct hone_chosen_workload *workload,
                      const hone_choice *point)
{
    bool agrees = true;
    for (uint32_t d = layout->parameter_count; d < layout->count; d++)
        agrees &= !workload->is_given[d] || point[d] == workload->point[d];
    return agrees;
}

static bool require_one_recipe(struct hone_recipe_request request, const struct hone_chosen_workload *workload,
                               const struct hone_recipe *recipe, struct hone_error *error)
{
    const struct hone_layout *layout = request.layout;
    uint32_t case_count = hone_layout_case_count(layout),
             first = hone_layout_variant(layout, request.point) * case_count;
    hone_choice point[HONE_MAX_DIMENSIONS];
    request.point = memcpy(point, request.point, sizeof point);
    struct hone_arena arena = {0};
    bool is_one = true;
    for (uint32_t c = 0; is_one && c < case_count; c++) {
        struct hone_recipe other;
        hone_layout_set_workload(layout, first + c, point);
        if (!is_chosen(layout, workload, point))
            continue;
        is_one = hone_recipe_create(&request, &arena, &other, error);
        if (is_one && !hone_recipes_equal(recipe, &other)) {
            struct hone_bytes values = {0};
            hone_layout_format(layout, point, hone_first_case_axis(layout), layout->count, &values);
            is_one = hone_fail(error, HONE_FAULT_INPUT,
                               "%s: the source has a launch's size as a macro, which differs among the Runtime values; "
                               "choose with --set, as in %s",
                               request.path, values.data);
            hone_bytes_free(&values);
        }
        hone_arena_clear(&arena);
    }
    return is_one;
}

/* An entry's configuration on a device, by the problem of one of the searches. */
static bool make_recipe(struct finder *finder, const struct hone_policy_entry *entry,
                        const struct hone_policy_search *search, const struct hone_device_info *device,
                        struct hone_recipe *recipe, struct hone_error *error)
{
    size_t s = store_of(finder, search);
    const struct hone_layout *layout = search->problem ? &search->problem->layout : &search->sweep->layout;
    struct hone_chosen_workload own = finder->workloads[s];
    if (!hone_translate(&search->from_table, entry->point, 0, layout->parameter_count, own.point) ||
        !hone_layout_is_current(layout, own.point))
        return hone_fail(error, HONE_FAULT_SYSTEM, "%s: the configuration is not in its problem", search->path);
    struct hone_recipe_request request = {&finder->winners->export, search->path, finder->prefix, layout,
                                          finder->problems[s],      device,       own.point};
    return hone_recipe_create(&request, &finder->winners->arena, recipe, error) &&
           (!has_size_macros(request.problem) || require_one_recipe(request, &own, recipe, error));
}

static bool is_banned(const struct hone_policy_table *table, size_t entry, size_t defaults)
{
    for (size_t b = 0; b < table->ban_count; b++)
        if (table->bans[b].entry == entry && table->bans[b].workload_entry == defaults)
            return true;
    return false;
}

/* Models of one architecture get one configuration, but their limits may make different macros of it. */
static bool add_winner(struct finder *finder, const struct hone_policy_entry *entry, struct hone_error *error)
{
    struct hone_winner *winner = &finder->winners->items[finder->winners->count++];
    const struct hone_policy_search *first = entry->searches;
    winner->entry = entry;
    for (const struct hone_policy_search *search = first; search < first + entry->search_count; search++) {
        struct hone_recipe other;
        if (!make_recipe(finder, entry, search, &search->device, search == first ? &winner->recipe : &other, error))
            return false;
        if (search != first && !hone_recipes_equal(&winner->recipe, &other))
            return hone_fail(error, HONE_FAULT_INPUT,
                             "%s: the macros differ between '%s' and '%s', which are both %s; choose one with --device",
                             search->path, first->sweep->models[first->ranking->model].model,
                             search->sweep->models[search->ranking->model].model, entry->arch);
    }
    return true;
}

/* Macros that come from a device's limits would be wrong on another, so those have no fallback. */
static void add_fallbacks(struct finder *finder, const char *arch)
{
    struct hone_winners *winners = finder->winners;
    const struct hone_policy_table *table = &winners->table;
    const struct hone_policy_search *search = table->entries->searches;
    if (hone_defines_use_limits(finder->problems[store_of(finder, search)]))
        return;
    for (size_t w = 0; w < winners->count; w++)
        winners->items[w].serves_newer = table->entries[w].sm && !is_banned(table, w, winners->count);
    struct hone_winner *defaults = &winners->items[winners->count];
    defaults->entry = &table->entries[winners->count];
    struct hone_device_info device = hone_device_of_architecture(arch);
    if (make_recipe(finder, defaults->entry, search, &device, &defaults->recipe, &(struct hone_error){0}))
        winners->defaults = defaults;
}

const char *hone_winners_architectures(struct hone_winners *winners)
{
    const char *list = "";
    for (size_t w = 0; w < winners->count; w++)
        list = hone_arena_format(&winners->arena, "%s%s%s", list, w ? ", " : "", winners->items[w].entry->arch);
    return list;
}

static uint32_t sm_of(const char *arch)
{
    return hone_starts_with(arch, "sm_") ? (uint32_t)strtoul(arch + strlen("sm_"), NULL, 10) : 0;
}

/* The number of a tuned entry, or HONE_ABSENT. */
static size_t find_tuned(struct hone_winners *winners, const char *arch)
{
    struct hone_device_info device = {0};
    hone_copy_text(device.arch, sizeof device.arch, arch);
    arch = hone_policy_arch(&device, &winners->arena);
    for (size_t e = 0; e < winners->table.entry_count; e++)
        if (strcmp(winners->table.entries[e].arch, arch) == 0)
            return e;
    return HONE_ABSENT;
}

/* NULL if there is none, and for a name that is no GPU's, which may be mistyped. */
static struct hone_winner *find_fallback(struct hone_winners *winners, const char *arch)
{
    for (struct hone_winner *winner = winners->items; winner < winners->items + winners->count; winner++)
        if (winner->serves_newer && winner->entry->sm < sm_of(arch))
            return winner;
    return sm_of(arch) || hone_starts_with(arch, "gfx") ? winners->defaults : NULL;
}

static bool keep_fallback(struct hone_winners *winners, const char *arch, struct hone_error *error)
{
    struct hone_winner *found = find_fallback(winners, arch);
    if (!found)
        return hone_fail(error, HONE_FAULT_INPUT, "--arch: %s was not tuned%s; give one of %s", arch, winners->workload,
                         hone_winners_architectures(winners));
    hone_export_warn(&winners->export, "--arch: %s was not tuned%s, so it gets the %s%s", arch, winners->workload,
                     *found->entry->arch ? "winner of " : "defaults", found->entry->arch);
    winners->items = found;
    winners->count = 1;
    return true;
}

bool hone_winners_agree(const struct hone_winners *winners)
{
    bool agree = true;
    for (size_t w = 1; w < winners->count; w++)
        agree &= hone_recipes_equal(&winners->items[0].recipe, &winners->items[w].recipe);
    return agree;
}

static const char *describe_workload(const struct hone_layout *layout, const hone_choice *point,
                                     struct hone_arena *arena)
{
    struct hone_bytes text = {0};
    hone_layout_format(layout, point, layout->parameter_count, hone_first_case_axis(layout), &text);
    const char *kept = hone_arena_format(arena, "%s%s", text.size ? " for " : "", hone_bytes_text(&text));
    hone_bytes_free(&text);
    return kept;
}

static bool read_stores(struct finder *finder, struct hone_error *error)
{
    struct hone_winners *winners = finder->winners;
    struct hone_export *export = &winners->export;
    winners->workload = describe_workload(&export->sweeps[0]->layout, finder->workloads->point, &winners->arena);
    if (!hone_policy_table_build(&winners->table, export, error))
        return false;
    if (!winners->table.entry_count)
        return hone_fail(error, HONE_FAULT_INPUT, "%s: nothing was tuned%s on %s; choose another with --device",
                         export->paths[0], winners->workload, export->only_model);
    for (size_t s = 0; s < export->count; s++)
        if (!read_problem(export, s, &finder->problems[s], error))
            return false;
    return true;
}

static bool gather(struct finder *finder, const char *arch, bool is_header, struct hone_error *error)
{
    struct hone_winners *winners = finder->winners;
    struct hone_policy_table *table = &winners->table;
    size_t count = table->entry_count, named = arch ? find_tuned(winners, arch) : HONE_ABSENT;
    bool falls_back = arch ? named == HONE_ABSENT : is_header && count > 1;
    if (falls_back && !hone_policy_add_fallbacks(table, error))
        return false;
    winners->items = hone_arena_alloc(&winners->arena, count + 1, sizeof *winners->items);
    for (size_t e = 0; e < count; e++)
        if ((named == HONE_ABSENT || e == named) && !add_winner(finder, &table->entries[e], error))
            return false;
    if (falls_back)
        add_fallbacks(finder, arch ? arch : table->entries->arch);
    if (arch && falls_back && !keep_fallback(winners, arch, error))
        return false;
    if (hone_winners_agree(winners))
        winners->defaults = NULL;
    for (size_t w = 0; w < winners->count + (winners->defaults != NULL); w++)
        hone_recipe_review(&winners->items[w].recipe, finder->problems[0], is_header, &winners->export);
    for (const struct hone_winner *winner = winners->items; winner < winners->items + winners->count; winner++)
        if (*winner->recipe.file_flags)
            hone_export_warn(&winners->export, "the files differ in their launches, so%s%s also compile %s",
                             winners->count > 1 ? " for " : "", winners->count > 1 ? winner->entry->arch : "",
                             winner->recipe.file_flags);
    return true;
}

/* The recipes of several architectures have warnings in common. */
static void pass_warnings(struct hone_bytes *warnings, struct hone_export *export)
{
    for (char *rest = warnings->data; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        if (!strstr(hone_bytes_text(&export->warnings), line))
            hone_export_warn(export, "%s", line);
    }
}

bool hone_winners_find(struct hone_winners *winners, struct hone_export *export, bool is_header,
                       struct hone_error *error)
{
    struct hone_keyset names = hone_identifiers_create("hone HONE _");
    struct finder finder = {
        .winners = winners,
        .prefix = hone_identifiers_add(&names, export->sweeps[0]->name, &winners->arena),
        .workloads = hone_choose_workload(export, &winners->export, &winners->arena, error),
        .problems = hone_arena_alloc(&winners->arena, export->count, sizeof(struct hone_problem *)),
    };
    bool found = finder.workloads && read_stores(&finder, error) && gather(&finder, export->arch, is_header, error);
    pass_warnings(&winners->export.warnings, export);
    for (size_t s = 0; s < export->count; s++)
        hone_problem_destroy(finder.problems[s]);
    hone_keyset_clear(&names);
    return found;
}

void hone_winners_free(struct hone_winners *winners)
{
    if (winners->table.export)
        hone_policy_table_free(&winners->table);
    hone_bytes_free(&winners->export.warnings);
    hone_arena_clear(&winners->arena);
}
