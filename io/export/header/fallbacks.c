/* Keeps a configuration that is known to fail for a workload from reaching it as a fallback. Defaults that fail are
 * replaced. A tuned entry stays for its own architecture and workload, and gets a ban for each workload that it fails.
 */
#include <string.h>

#include "core/problem/types.h"
#include "core/sweep/admission.h"
#include "io/export/header/table.h"

/* What all device models together know of a configuration at a workload, from best to worst. */
enum verdict {
    VERDICT_OK,
    VERDICT_UNKNOWN,
    VERDICT_OK_WHERE_SUPPORTED, /* one model cannot launch it, which says nothing of a device that was not tuned */
    VERDICT_FAILS,
};

/* The worst status over the cases of one search, with all that is not `unsupported` as a crash. HONE_STATUS_COUNT if
 * nothing is known against the configuration, but a case has no row. */
static enum hone_status status_in(const struct hone_policy_search *search, const hone_choice *configuration)
{
    const struct hone_sweep *sweep = search->sweep;
    uint32_t case_count = hone_layout_case_count(&sweep->layout), model = search->ranking->model;
    hone_choice point[HONE_MAX_DIMENSIONS];
    if (!hone_translate(&search->from_table, configuration, 0, sweep->layout.parameter_count, point))
        return HONE_STATUS_COUNT;
    bool is_current = hone_layout_are_current(&sweep->layout, point, 0, sweep->layout.parameter_count);
    bool unsupported = false, missing = false;
    for (uint32_t c = 0; c < case_count; c++) {
        hone_layout_set_workload(&sweep->layout, search->ranking->variant * case_count + c, point);
        size_t index = hone_sweep_find_row(sweep, model, point);
        const struct hone_result *result = index == HONE_ABSENT ? NULL : &sweep->rows[index].result;
        if (result && result->status != HONE_STATUS_OK && result->status != HONE_STATUS_UNSUPPORTED)
            return HONE_STATUS_CRASH;
        bool launched = result && !hone_is_refused_by_condition(result);
        missing |= !launched;
        unsupported |= (launched && result->status == HONE_STATUS_UNSUPPORTED) ||
                       (is_current && hone_point_admission(sweep, search->problem, model, point) != HONE_ADMITTED);
    }
    return unsupported ? HONE_STATUS_UNSUPPORTED : missing ? HONE_STATUS_COUNT : HONE_STATUS_OK;
}

/* `workload` has the tuned entries of one workload, here and below. */
static enum verdict judge(const struct hone_policy_table *table, struct hone_bucket workload,
                          const hone_choice *configuration)
{
    bool seen[HONE_STATUS_COUNT + 1] = {false};
    for (size_t i = 0; i < workload.count; i++) {
        const struct hone_policy_entry *entry = &table->entries[workload.items[i]];
        for (size_t s = 0; s < entry->search_count; s++)
            seen[status_in(&entry->searches[s], configuration)] = true;
    }
    if (seen[HONE_STATUS_CRASH] || (seen[HONE_STATUS_UNSUPPORTED] && !seen[HONE_STATUS_OK]))
        return VERDICT_FAILS;
    return seen[HONE_STATUS_UNSUPPORTED] ? VERDICT_OK_WHERE_SUPPORTED
           : seen[HONE_STATUS_OK]        ? VERDICT_OK
                                         : VERDICT_UNKNOWN;
}

/* The search for a configuration to stand in for a workload's defaults. */
struct stand_in {
    const struct hone_policy_table *table;
    struct hone_bucket workload;
    hone_choice *configuration;
    enum verdict verdict;
};

static void offer(struct stand_in *stand_in, const struct hone_policy_search *search, size_t row)
{
    if (stand_in->verdict == VERDICT_OK)
        return;
    uint32_t count = stand_in->table->layout.parameter_count;
    hone_choice configuration[HONE_MAX_DIMENSIONS];
    hone_translate(&search->to_table, search->sweep->rows[row].point, 0, count, configuration);
    enum verdict verdict = judge(stand_in->table, stand_in->workload, configuration);
    if (verdict < stand_in->verdict) {
        stand_in->verdict = verdict;
        memcpy(stand_in->configuration, configuration, count * sizeof *configuration);
    }
}

/* The leaders of a search go before its other configurations. */
static void find_stand_in(struct stand_in *stand_in)
{
    for (size_t i = 0; i < stand_in->workload.count; i++) {
        const struct hone_policy_entry *entry = &stand_in->table->entries[stand_in->workload.items[i]];
        for (size_t s = 0; s < entry->search_count; s++) {
            const struct hone_policy_search *search = &entry->searches[s];
            for (size_t p = 0; p < search->ranking->place_count; p++)
                offer(stand_in, search, search->ranking->places[p].main->row);
            for (size_t r = 0; r < search->rows.count; r++)
                offer(stand_in, search, search->rows.items[r]);
        }
    }
}

static bool add_defaults(struct hone_policy_table *table, struct hone_bucket workload, struct hone_error *error)
{
    const struct hone_layout *layout = &table->layout;
    const struct hone_policy_entry *tuned = &table->entries[workload.items[0]];
    const struct hone_policy_search *search = tuned->searches;
    hone_choice *point = hone_arena_duplicate(&table->arena, tuned->point, layout->count, sizeof *point);
    /* A sweep without a problem has no defaults, so a winner stands in for them. */
    const hone_choice *defaults = hone_sweep_defaults(search->sweep, search->ranking->variant);
    if (defaults)
        hone_translate(&search->to_table, defaults, 0, layout->parameter_count, point);

    enum verdict verdict = judge(table, workload, point);
    struct stand_in stand_in = {table, workload, point, verdict};
    if (verdict > VERDICT_UNKNOWN)
        find_stand_in(&stand_in);
    if (stand_in.verdict == VERDICT_FAILS)
        return hone_fail(error, HONE_FAULT_SYSTEM,
                         "%s: every configuration fails%s on some device model, so none is safe for other "
                         "architectures; tune each architecture into a store of its own, and export those one by one",
                         search->path, hone_policy_workload(table, point));
    const char *warning = stand_in.verdict == VERDICT_OK_WHERE_SUPPORTED
                              ? "no configuration can be launched on every device model, so neither can the one that "
                                "other architectures get"
                          : stand_in.verdict == VERDICT_UNKNOWN
                              ? "the defaults, which other architectures get, are not known to be ok"
                          : defaults && verdict != VERDICT_OK
                              ? "the defaults are not ok, so other architectures get a tuned configuration"
                              : NULL;
    if (warning)
        hone_export_warn(table->export, "%s: %s%s", search->path, warning, hone_policy_workload(table, point));
    *HONE_APPEND(table->entries, table->entry_count, table->entry_capacity) =
        (struct hone_policy_entry){.arch = "", .point = point};
    return true;
}

/* `kin` are the entries that can serve the workload. */
static void add_bans(struct hone_policy_table *table, struct hone_bucket workload, struct hone_bucket kin)
{
    size_t own = workload.items[0];
    for (size_t i = 0; i < kin.count; i++) {
        const struct hone_policy_entry *entry = &table->entries[kin.items[i]];
        /* Only an NVIDIA entry serves its own workload on other architectures. */
        bool falls_back = entry->sm || entry->workload != table->entries[own].workload;
        if (falls_back && judge(table, workload, entry->point) == VERDICT_FAILS)
            *HONE_APPEND(table->bans, table->ban_count, table->ban_capacity) =
                (struct hone_policy_ban){kin.items[i], own};
    }
}

/* An entry serves only workloads with the same key: equal constants, types of one size and operations of one kind. */
static void write_kin_key(const struct hone_layout *layout, const hone_choice *point, uint32_t *key)
{
    for (uint32_t d = layout->parameter_count; d < layout->count; d++) {
        const struct hone_dimension *axis = &layout->dimensions[d];
        *key++ = axis->kind == HONE_DIMENSION_TYPE        ? axis->type_bytes[point[d]]
                 : axis->kind == HONE_DIMENSION_OPERATION ? hone_operation_parse(axis->values[point[d]].string)
                                                          : point[d];
    }
}

bool hone_policy_add_fallbacks(struct hone_policy_table *table, struct hone_error *error)
{
    size_t count = table->entry_count;
    size_t *workload_of = hone_arena_alloc(&table->arena, count, sizeof *workload_of);
    size_t *kin_of = hone_arena_alloc(&table->arena, count, sizeof *kin_of);
    struct hone_keyset kin_keys = {.key_bytes = table->workloads.key_bytes};
    for (size_t e = 0; e < count; e++) {
        uint32_t key[HONE_MAX_DIMENSIONS];
        write_kin_key(&table->layout, table->entries[e].point, key);
        kin_of[e] = hone_keyset_add(&kin_keys, key, NULL);
        workload_of[e] = table->entries[e].workload;
    }
    const struct hone_bucket *workloads = hone_buckets(workload_of, count, table->workloads.count, &table->arena);
    const struct hone_bucket *kin = hone_buckets(kin_of, count, kin_keys.count, &table->arena);
    hone_keyset_clear(&kin_keys);

    for (size_t e = 0; e < count; e++) {
        struct hone_bucket workload = workloads[workload_of[e]];
        if (workload.items[0] != e)
            continue;
        if (!add_defaults(table, workload, error))
            return false;
        add_bans(table, workload, kin[kin_of[e]]);
    }
    return true;
}
