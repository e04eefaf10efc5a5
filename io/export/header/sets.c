#include "io/export/header/sets.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "core/sweep/admission.h"
#include "core/sweep/cover.h"

static size_t point_bytes(const struct hone_layout *layout)
{
    return layout->count * sizeof(hone_choice);
}

/* The point of a configuration at the axes of another. */
static void place(const struct hone_layout *layout, const hone_choice *configuration, const hone_choice *axes,
                  hone_choice *point)
{
    for (uint32_t d = 0; d < layout->count; d++)
        point[d] = d < layout->parameter_count ? configuration[d] : axes[d];
}

/* The entries of each family, or of each architecture and family. Writes the bucket of each entry. */
static struct hone_bucket *group_entries(struct hone_policy_table *table, size_t entry_count, bool by_arch,
                                         size_t *bucket_of, size_t *count)
{
    uint32_t first = table->layout.parameter_count, end = hone_first_runtime_axis(&table->layout);
    struct hone_keyset keys = {.key_bytes = (1 + end - first) * sizeof(uint64_t)};
    for (size_t e = 0; e < entry_count; e++) {
        const struct hone_policy_entry *entry = &table->entries[e];
        uint64_t key[1 + HONE_MAX_DIMENSIONS] = {by_arch ? XXH3_64bits(entry->arch, strlen(entry->arch)) : 0};
        for (uint32_t d = first; d < end; d++)
            key[1 + d - first] = entry->point[d];
        bucket_of[e] = hone_keyset_add(&keys, key, NULL);
    }
    *count = keys.count;
    hone_keyset_clear(&keys);
    return hone_buckets(bucket_of, entry_count, *count, &table->arena);
}

/* The leaders of each model that had every check, and the best configuration for all the models. */
static void offer_leaders(struct hone_cover *cover, uint32_t value, const struct hone_policy_entry *entry)
{
    struct hone_keyset leaders = {.key_bytes = cover->policies.key_bytes};
    for (const struct hone_policy_search *search = entry->searches; search < entry->searches + entry->search_count;
         search++)
        for (size_t p = 0; p < search->ranking->place_count; p++) {
            const struct hone_place *leader = &search->ranking->places[p];
            hone_choice configuration[HONE_MAX_DIMENSIONS];
            hone_translate(&search->to_table, leader->main->measured->point, 0, search->sweep->layout.parameter_count,
                           configuration);
            if (!isnan(hone_place_loss(search->sweep, search->ranking, leader)))
                hone_keyset_add(&leaders, configuration, NULL);
        }
    hone_keyset_add(&leaders, entry->point, NULL);
    for (size_t i = 0; i < leaders.count; i++)
        hone_cover_offer(cover, value, hone_keyset_key(&leaders, i),
                         hone_policy_loss(entry, hone_keyset_key(&leaders, i)));
    hone_keyset_clear(&leaders);
}

void hone_policy_cover(struct hone_policy_table *table)
{
    size_t count, *set_of = hone_arena_alloc(&table->arena, table->entry_count, sizeof *set_of);
    const struct hone_bucket *sets = group_entries(table, table->entry_count, true, set_of, &count);
    for (const struct hone_bucket *set = sets; set < sets + count; set++) {
        struct hone_cover cover = hone_cover_begin((uint32_t)set->count, table->layout.parameter_count);
        for (uint32_t v = 0; v < set->count; v++)
            offer_leaders(&cover, v, &table->entries[set->items[v]]);
        hone_cover_solve(&cover);
        for (uint32_t v = 0; v < set->count; v++)
            if (hone_cover_policy(&cover, v))
                hone_policy_adopt(&table->entries[set->items[v]], hone_cover_policy(&cover, v));
        hone_cover_free(&cover);
    }
}

/* A key of `failures` is an architecture, or "" for any, and a point. If it has no size, then the configuration has
 * failed at some size, other than as `unsupported`. */
struct failure {
    uint64_t arch;
    hone_choice point[HONE_MAX_DIMENSIONS];
};

static struct failure failure_key(const struct hone_layout *layout, const char *arch, const hone_choice *configuration,
                                  const hone_choice *axes, bool has_size)
{
    struct failure key = {.arch = XXH3_64bits(arch, strlen(arch))};
    place(layout, configuration, axes, key.point);
    for (uint32_t d = hone_first_runtime_axis(layout); !has_size && d < layout->count; d++)
        key.point[d] = HONE_NO_CHOICE;
    return key;
}

static bool has_failed(const struct hone_policy_sets *sets, const char *arch, const hone_choice *configuration,
                       const hone_choice *axes, bool has_size)
{
    struct failure key = failure_key(&sets->table->layout, arch, configuration, axes, has_size);
    return hone_keyset_find(&sets->failures, &key) != HONE_ABSENT;
}

/* A failure outside the space counts only at a retired workload, and where no condition keeps the policy away. */
static bool counts_as_failure(struct hone_policy_sets *sets, const struct hone_policy_search *search,
                              const struct hone_row *row, const hone_choice *point)
{
    const struct hone_layout *own = &search->sweep->layout;
    if (row->in_space || hone_layout_are_current(own, row->point, own->parameter_count, own->count))
        return row->in_space;
    struct hone_value variables[HONE_MAX_VARIABLES];
    struct hone_error ignored;
    size_t rule;
    hone_rulebook_bind(&sets->book, point, variables);
    return !hone_rulebook_find(&sets->book, &(struct hone_rule_source){&search, 1, true}, point, &rule, &ignored) ||
           hone_size_rule_holds(&sets->book.rules[rule], variables);
}

static void gather_failures(struct hone_policy_sets *sets, size_t store)
{
    struct hone_policy_table *table = sets->table;
    const struct hone_sweep *sweep = table->export->sweeps[store];
    struct hone_policy_search search = {.sweep = sweep,
                                        .problem = table->problems[store],
                                        .to_table =
                                            hone_translation_create(&sweep->layout, &table->layout, &table->arena)};
    for (const struct hone_row *row = sweep->rows; row < sweep->rows + sweep->row_count; row++) {
        hone_choice point[HONE_MAX_DIMENSIONS];
        if (row->result.status == HONE_STATUS_OK || hone_is_refused_by_condition(&row->result) ||
            !hone_translate(&search.to_table, row->point, 0, table->layout.count, point))
            continue;
        search.device = sweep->models[row->model];
        const char *archs[] = {hone_policy_arch(&search.device, &table->arena), ""};
        int key_count = !counts_as_failure(sets, &search, row, point)   ? 0
                        : row->result.status == HONE_STATUS_UNSUPPORTED ? 2
                                                                        : 4;
        for (int k = 0; k < key_count; k++) {
            struct failure key = failure_key(&table->layout, archs[k % 2], point, point, k < 2);
            hone_keyset_add(&sets->failures, &key, NULL);
        }
    }
}

bool hone_policy_set_distrusts(const struct hone_policy_sets *sets, const struct hone_policy_set *set,
                               const hone_choice *configuration)
{
    return has_failed(sets, set->first->arch, configuration, set->first->point, false);
}

bool hone_policy_has_failed(const struct hone_policy_sets *sets, const struct hone_policy_entry *entry,
                            const hone_choice *configuration)
{
    return has_failed(sets, entry->arch, configuration, entry->point, true);
}

bool hone_policy_set_find_rule(struct hone_policy_sets *sets, const struct hone_policy_set *set,
                               const hone_choice *configuration, size_t *rule, struct hone_error *error)
{
    hone_choice point[HONE_MAX_DIMENSIONS];
    place(&sets->table->layout, configuration, set->first->point, point);
    return hone_rulebook_find(&sets->book, &set->source, point, rule, error);
}

static void warn_of_pin(struct hone_policy_table *table, const struct hone_policy_set *set,
                        const hone_choice *configuration)
{
    hone_choice point[HONE_MAX_DIMENSIONS];
    struct hone_bytes text = {0};
    place(&table->layout, configuration, set->first->point, point);
    hone_layout_format(&table->layout, point, 0, hone_first_runtime_axis(&table->layout), &text);
    hone_export_warn(table->export,
                     "%s: %s fails at some sizes, so %s gets it only for those where it was checked; add a condition "
                     "that says which sizes it can do",
                     set->source.searches[0]->path, text.data,
                     *set->first->arch ? set->first->arch : "an untuned architecture");
    hone_bytes_free(&text);
}

bool hone_policy_set_add(struct hone_policy_sets *sets, struct hone_policy_set *set, const hone_choice *configuration,
                         struct hone_error *error)
{
    bool is_new;
    size_t number = hone_keyset_add(&set->policies, configuration, &is_new);
    if (!is_new)
        return true;
    struct hone_candidate *candidate = HONE_APPEND(set->candidates, number, set->candidate_capacity);
    candidate->is_pinned = hone_policy_set_distrusts(sets, set, configuration);
    if (candidate->is_pinned)
        warn_of_pin(sets->table, set, configuration);
    return hone_policy_set_find_rule(sets, set, configuration, &candidate->rule, error);
}

/* A retired family borrows the conditions of the first entry. */
static struct hone_rule_source find_source(struct hone_policy_table *table, const struct hone_policy_set *set)
{
    struct hone_bucket entries = set->tuned.count ? set->tuned : (struct hone_bucket){&(size_t){0}, 1};
    size_t room = 0;
    for (size_t s = 0; s < table->export->count; s++)
        room += table->export->sweeps[s]->model_count;
    struct hone_rule_source source = {hone_arena_alloc(&table->arena, room, sizeof(struct hone_policy_search *)), 0,
                                      !*set->first->arch};
    for (size_t i = 0; i < entries.count; i++) {
        const struct hone_policy_entry *entry = &table->entries[entries.items[i]];
        for (const struct hone_policy_search *search = entry->searches; search < entry->searches + entry->search_count;
             search++) {
            bool is_new = true;
            for (size_t s = 0; s < source.search_count; s++)
                is_new &= source.searches[s]->sweep != search->sweep ||
                          source.searches[s]->ranking->model != search->ranking->model;
            if (is_new)
                source.searches[source.search_count++] = search;
        }
    }
    return source;
}

/* The defaults of a retired size are borrowed from another family, so a family that was tuned does without them. */
static bool fill_set(struct hone_policy_sets *sets, struct hone_policy_set *set, size_t tuned_workload_count,
                     struct hone_error *error)
{
    struct hone_policy_table *table = sets->table;
    while (set->tuned.count &&
           table->entries[set->entries.items[set->entries.count - 1]].workload >= tuned_workload_count)
        set->entries.count--;
    set->source = find_source(table, set);
    set->policies.key_bytes = table->layout.parameter_count * sizeof(hone_choice);
    for (size_t i = 0; i < set->entries.count; i++)
        if (!hone_policy_set_add(sets, set, table->entries[set->entries.items[i]].point, error))
            return false;
    return hone_policy_set_add_reserves(sets, set, error);
}

/* Whether the candidates of `set` have the same rules in another one. */
static bool has_rules_of(struct hone_policy_sets *sets, const struct hone_policy_set *set,
                         const struct hone_policy_set *other)
{
    struct hone_error ignored;
    bool same = true;
    for (size_t c = 0, rule; same && c < set->policies.count; c++)
        same = hone_policy_set_find_rule(sets, other, hone_keyset_key(&set->policies, c), &rule, &ignored) &&
               (rule == set->candidates[c].rule || !sets->book.rules[rule].term_count);
    return same;
}

/* A set is no fallback for a family if one of its policies has failed there, or must meet other conditions. */
static bool is_unfit(struct hone_policy_sets *sets, const struct hone_policy_set *set,
                     const struct hone_policy_set *defaults)
{
    for (size_t c = 0; c < set->policies.count; c++)
        if (!set->candidates[c].is_pinned &&
            hone_policy_set_distrusts(sets, defaults, hone_keyset_key(&set->policies, c)))
            return true;
    bool fits = set->family == defaults->family || !defaults->tuned.count;
    for (const struct hone_policy_set *other = sets->items; !fits && *other->first->arch; other++)
        fits = other->family == defaults->family && has_rules_of(sets, set, other);
    return !fits;
}

static void add_bans(struct hone_policy_sets *sets, const size_t *set_of)
{
    const struct hone_policy_table *table = sets->table;
    struct hone_keyset banned = {.key_bytes = sizeof(struct hone_policy_ban)};
    for (const struct hone_policy_ban *ban = table->bans; ban && ban < table->bans + table->ban_count; ban++)
        hone_keyset_add(&banned, &(struct hone_policy_ban){set_of[ban->entry], set_of[ban->workload_entry]}, NULL);
    for (size_t d = 0; d < sets->count; d++)
        for (size_t s = 0; !*sets->items[d].first->arch && *sets->items[s].first->arch; s++) {
            const struct hone_policy_set *set = &sets->items[s], *defaults = &sets->items[d];
            const struct hone_policy_ban ban = {s, d};
            if (hone_policy_are_kin(&table->layout, set->first->point, defaults->first->point) &&
                (hone_keyset_find(&banned, &ban) != HONE_ABSENT || is_unfit(sets, set, defaults)))
                *HONE_APPEND(sets->bans, sets->ban_count, sets->ban_capacity) = ban;
        }
    hone_keyset_clear(&banned);
}

bool hone_policy_sets_build(struct hone_policy_sets *sets, struct hone_policy_table *table, const char *const *names,
                            struct hone_error *error)
{
    sets->table = table;
    hone_rulebook_init(&sets->book, &table->layout, names);
    sets->failures.key_bytes = offsetof(struct failure, point) + point_bytes(&table->layout);
    for (size_t s = 0; s < table->export->count; s++)
        gather_failures(sets, s);

    size_t tuned_count = 0, tuned_workload_count = 0, family_count;
    for (; table->entries[tuned_count].search_count; tuned_count++)
        tuned_workload_count = HONE_MAX(tuned_workload_count, table->entries[tuned_count].workload + 1);
    size_t *set_of = hone_arena_alloc(&table->arena, 2 * table->entry_count, sizeof *set_of),
           *family_of = set_of + table->entry_count;
    const struct hone_bucket *entries = group_entries(table, table->entry_count, true, set_of, &sets->count);
    group_entries(table, table->entry_count, false, family_of, &family_count);
    const struct hone_bucket *tuned = hone_buckets(family_of, tuned_count, family_count, &table->arena);

    sets->items = hone_arena_alloc(&table->arena, sets->count, sizeof *sets->items);
    for (size_t s = 0; s < sets->count; s++) {
        size_t first = entries[s].items[0];
        sets->items[s] = (struct hone_policy_set){&table->entries[first], entries[s], family_of[first],
                                                  .tuned = first < tuned_count ? entries[s] : tuned[family_of[first]]};
        if (!fill_set(sets, &sets->items[s], tuned_workload_count, error))
            return false;
    }
    add_bans(sets, set_of);
    return true;
}

void hone_policy_sets_free(struct hone_policy_sets *sets)
{
    for (size_t s = 0; s < sets->count; s++) {
        hone_keyset_clear(&sets->items[s].policies);
        free(sets->items[s].candidates);
    }
    free(sets->bans);
    hone_rulebook_free(&sets->book);
    hone_keyset_clear(&sets->failures);
}
