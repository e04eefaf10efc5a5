/* Keeps a configuration that is known to fail for a workload from reaching it as a fallback. Defaults that fail are
 * replaced. A tuned entry stays for its own architecture and workload, and gets a ban for each workload that it fails.
 * A retired workload with a failure has no tuned entry, but gets defaults and bans like any other. */
#include <string.h>

#include "core/problem/types.h"
#include "core/sweep/admission.h"
#include "io/export/header/retired.h"

/* What all device models together know of a configuration at a workload, from best to worst. */
enum verdict {
    VERDICT_OK,
    VERDICT_UNKNOWN,
    VERDICT_OK_WHERE_SUPPORTED,  /* one model cannot launch it, which says nothing of a device that was not tuned */
    VERDICT_FAILS_WHERE_RETIRED, /* that may be why the value was retired, so it must not prevent the export */
    VERDICT_FAILS,
};

struct workload {
    size_t number;            /* in the table's `workloads` */
    struct hone_bucket tuned; /* its entries; none if it is retired in all stores */
    const struct hone_retired_results *retired;
    const hone_choice *point; /* of its defaults, for the axes */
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

static enum verdict judge(const struct hone_policy_table *table, const struct workload *workload,
                          const hone_choice *configuration)
{
    bool seen[HONE_STATUS_COUNT + 1] = {false};
    for (size_t i = 0; i < workload->tuned.count; i++) {
        const struct hone_policy_entry *entry = &table->entries[workload->tuned.items[i]];
        for (size_t s = 0; s < entry->search_count; s++)
            seen[status_in(&entry->searches[s], configuration)] = true;
    }
    if (seen[HONE_STATUS_CRASH] || (seen[HONE_STATUS_UNSUPPORTED] && !seen[HONE_STATUS_OK]))
        return VERDICT_FAILS;
    hone_choice point[HONE_MAX_DIMENSIONS];
    for (uint32_t d = 0; d < table->layout.count; d++)
        point[d] = d < table->layout.parameter_count ? configuration[d] : workload->point[d];
    struct hone_retired_outcome retired = hone_retired_outcome(workload->retired, point);
    if (retired.broken || (retired.unsupported && !retired.ok))
        return VERDICT_FAILS_WHERE_RETIRED;
    if (seen[HONE_STATUS_UNSUPPORTED] || retired.unsupported)
        return VERDICT_OK_WHERE_SUPPORTED;
    return (workload->tuned.count ? seen[HONE_STATUS_OK] : retired.ok) ? VERDICT_OK : VERDICT_UNKNOWN;
}

/* The search for a configuration to stand in for a workload's defaults. */
struct stand_in {
    const struct hone_policy_table *table;
    const struct workload *workload;
    hone_choice *configuration;
    enum verdict verdict;
};

static void offer(struct stand_in *stand_in, const hone_choice *configuration)
{
    if (stand_in->verdict == VERDICT_OK)
        return;
    enum verdict verdict = judge(stand_in->table, stand_in->workload, configuration);
    if (verdict < stand_in->verdict) {
        stand_in->verdict = verdict;
        memcpy(stand_in->configuration, configuration, stand_in->table->layout.parameter_count * sizeof *configuration);
    }
}

static void offer_row(struct stand_in *stand_in, const struct hone_policy_search *search, size_t row)
{
    hone_choice configuration[HONE_MAX_DIMENSIONS];
    hone_translate(&search->to_table, search->sweep->rows[row].point, 0, stand_in->table->layout.parameter_count,
                   configuration);
    offer(stand_in, configuration);
}

/* The leaders of a search go before its other configurations. */
static void find_stand_in(struct stand_in *stand_in, struct hone_bucket entries)
{
    for (size_t i = 0; i < entries.count; i++) {
        const struct hone_policy_entry *entry = &stand_in->table->entries[entries.items[i]];
        for (size_t s = 0; s < entry->search_count; s++) {
            const struct hone_policy_search *search = &entry->searches[s];
            for (size_t p = 0; p < search->ranking->place_count; p++)
                offer_row(stand_in, search, search->ranking->places[p].main->row);
            for (size_t r = 0; r < search->rows.count; r++)
                offer_row(stand_in, search, search->rows.items[r]);
        }
    }
    const struct hone_retired_results *retired = stand_in->workload->retired;
    struct hone_bucket points = retired->by_workload[stand_in->workload->number];
    for (size_t i = 0; !stand_in->workload->tuned.count && i < points.count; i++)
        offer(stand_in, hone_keyset_key(&retired->points, points.items[i]));
}

/* The defaults and their stand-ins come from the searches of the entries `sources`. Returns the new entry's verdict; it
 * sets `error` if that is VERDICT_FAILS. */
static enum verdict add_defaults(struct hone_policy_table *table, struct workload *workload, struct hone_bucket sources,
                                 struct hone_error *error)
{
    const struct hone_layout *layout = &table->layout;
    const struct hone_policy_entry *tuned = &table->entries[sources.items[0]];
    const struct hone_policy_search *search = tuned->searches;
    hone_choice *point = hone_arena_duplicate(&table->arena, tuned->point, layout->count, sizeof *point);
    if (!workload->tuned.count)
        memcpy(point + layout->parameter_count, hone_keyset_key(&table->workloads, workload->number),
               table->workloads.key_bytes);
    workload->point = point;
    /* A sweep without a problem has no defaults, so a winner stands in for them. */
    const hone_choice *defaults = hone_sweep_defaults(search->sweep, search->ranking->variant);
    if (defaults)
        hone_translate(&search->to_table, defaults, 0, layout->parameter_count, point);

    enum verdict verdict = judge(table, workload, point);
    struct stand_in stand_in = {table, workload, point, verdict};
    if (verdict > VERDICT_UNKNOWN)
        find_stand_in(&stand_in, sources);
    if (stand_in.verdict == VERDICT_FAILS) {
        hone_fail(error, HONE_FAULT_SYSTEM,
                  "%s: every configuration fails%s on some device model, so none is safe for other "
                  "architectures; tune each architecture into a store of its own, and export those one by one",
                  search->path, hone_policy_workload(table, point));
        return VERDICT_FAILS;
    }
    const char *warning = stand_in.verdict == VERDICT_FAILS_WHERE_RETIRED
                              ? "every configuration has failed at a workload that has left the problem, and so has "
                                "the fallback"
                          : stand_in.verdict == VERDICT_OK_WHERE_SUPPORTED
                              ? "no configuration can be launched on every device model, so neither can the one that "
                                "other architectures get"
                          : stand_in.verdict == VERDICT_UNKNOWN
                              ? "the defaults, which other architectures get, are not known to be ok"
                          : defaults && verdict != VERDICT_OK
                              ? "the defaults are not ok, so other architectures get a tuned configuration"
                              : NULL;
    /* What holds for one size mostly holds for all, which may be thousands. */
    bool has_sizes = hone_first_runtime_axis(layout) < layout->count;
    if (warning && !(has_sizes && strstr(hone_bytes_text(&table->export->warnings), warning)))
        hone_export_warn(table->export, "%s: %s%s", search->path, warning, hone_policy_workload(table, point));
    *HONE_APPEND(table->entries, table->entry_count, table->entry_capacity) =
        (struct hone_policy_entry){.arch = "", .point = point, .workload = workload->number};
    return stand_in.verdict;
}

/* For the workload of the last entry, its defaults. `kin` are the entries that can serve it. A ban is of no use if the
 * defaults are as bad. */
static void add_bans(struct hone_policy_table *table, const struct workload *workload, struct hone_bucket kin,
                     enum verdict of_defaults)
{
    for (size_t i = 0; i < kin.count; i++) {
        const struct hone_policy_entry *entry = &table->entries[kin.items[i]];
        /* Only an NVIDIA entry serves its own workload on other architectures. */
        bool falls_back = entry->sm || entry->workload != workload->number;
        if (falls_back && judge(table, workload, entry->point) > HONE_MAX(of_defaults, VERDICT_OK_WHERE_SUPPORTED))
            *HONE_APPEND(table->bans, table->ban_count, table->ban_capacity) =
                (struct hone_policy_ban){kin.items[i], table->entry_count - 1};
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

bool hone_policy_are_kin(const struct hone_layout *layout, const hone_choice *a, const hone_choice *b)
{
    uint32_t a_key[HONE_MAX_DIMENSIONS], b_key[HONE_MAX_DIMENSIONS];
    write_kin_key(layout, a, a_key);
    write_kin_key(layout, b, b_key);
    return memcmp(a_key, b_key, (hone_first_runtime_axis(layout) - layout->parameter_count) * sizeof *a_key) == 0;
}

struct fallbacks {
    struct hone_retired_results retired;
    struct hone_keyset kin_keys;
    const struct hone_bucket *by_workload, *by_kin; /* the tuned entries */
};

/* A retired workload borrows the defaults of the first entry's. */
static bool add_workload(struct hone_policy_table *table, const struct fallbacks *fallbacks, size_t number,
                         struct hone_error *error)
{
    struct workload workload = {number, fallbacks->by_workload[number], .retired = &fallbacks->retired};
    struct hone_bucket sources = fallbacks->by_workload[workload.tuned.count ? number : table->entries[0].workload];
    enum verdict verdict = add_defaults(table, &workload, sources, error);
    if (verdict == VERDICT_FAILS)
        return false;
    uint32_t key[HONE_MAX_DIMENSIONS];
    write_kin_key(&table->layout, workload.point, key);
    size_t kin = hone_keyset_find(&fallbacks->kin_keys, key);
    if (kin != HONE_ABSENT)
        add_bans(table, &workload, fallbacks->by_kin[kin], verdict);
    return true;
}

bool hone_policy_add_fallbacks(struct hone_policy_table *table, struct hone_error *error)
{
    size_t count = table->entry_count, tuned_workload_count = table->workloads.count;
    size_t *workload_of = hone_arena_alloc(&table->arena, count, sizeof *workload_of);
    size_t *kin_of = hone_arena_alloc(&table->arena, count, sizeof *kin_of);
    struct fallbacks fallbacks = {hone_retired_results_gather(table), .kin_keys.key_bytes = table->workloads.key_bytes};
    for (size_t e = 0; e < count; e++) {
        uint32_t key[HONE_MAX_DIMENSIONS];
        write_kin_key(&table->layout, table->entries[e].point, key);
        kin_of[e] = hone_keyset_add(&fallbacks.kin_keys, key, NULL);
        workload_of[e] = table->entries[e].workload;
    }
    fallbacks.by_workload = hone_buckets(workload_of, count, table->workloads.count, &table->arena);
    fallbacks.by_kin = hone_buckets(kin_of, count, fallbacks.kin_keys.count, &table->arena);

    bool done = true;
    for (size_t e = 0; done && e < count; e++)
        if (fallbacks.by_workload[workload_of[e]].items[0] == e)
            done = add_workload(table, &fallbacks, workload_of[e], error);
    for (size_t w = tuned_workload_count; done && w < table->workloads.count; w++)
        done = add_workload(table, &fallbacks, w, error);
    hone_keyset_clear(&fallbacks.kin_keys);
    hone_retired_results_free(&fallbacks.retired);
    return done;
}
