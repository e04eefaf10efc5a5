#include <math.h>

#include "io/compare/comparison.h"
#include "io/json.h"

static json_t *row_index_json(const struct hone_comparison *comparison, enum hone_side side, const struct hone_row *row)
{
    return json_integer(row - hone_compared_sweep(comparison, side)->rows);
}

static json_t *configuration_json(const struct hone_comparison *comparison, enum hone_side side,
                                  const struct hone_row *row)
{
    const struct hone_layout *layout = &hone_compared_sweep(comparison, side)->layout;
    return hone_json_point(layout, row->point, 0, layout->parameter_count);
}

static json_t *store_json(const struct hone_comparison *comparison, enum hone_side side)
{
    const struct hone_analysis *analysis = &comparison->analyses[side];
    return json_pack("{so so ss sI so}", "path", hone_json_text(comparison->paths[side]), "name",
                     hone_json_text(analysis->sweep->name), "state", hone_state_names[analysis->sweep->state], "tried",
                     (json_int_t)analysis->tried, "valid", hone_json_count(analysis->valid));
}

static json_t *winner_json(const struct hone_comparison *comparison, const struct hone_compared_workload *workload,
                           enum hone_side side)
{
    const struct hone_workload_side *own = &workload->sides[side];
    if (!own->winner)
        return json_null();
    const struct hone_row *row = own->winner->measured;
    json_t *figures = json_object();
    for (const char *const *name = comparison->figures; name < comparison->figures + comparison->figure_count; name++)
        json_object_set_new(figures, *name, hone_json_real(hone_winner_figure(comparison, workload, side, *name)));
    return json_pack("{so so so so so so sI sb}", "device",
                     hone_json_text(hone_compared_sweep(comparison, side)->models[row->model].model), "configuration",
                     configuration_json(comparison, side, row), "value", hone_json_real(workload->winners.values[side]),
                     "figures", figures, "time_ms", hone_json_real(row->result.time_ms), "spread_ms",
                     hone_json_real(row->result.spread_ms), "row", (json_int_t)own->winner->row, "provisional",
                     own->ranking->provisional);
}

/* Adds to an object, and returns it. */
static json_t *with_change(json_t *json, const struct hone_change *change)
{
    json_object_set_new(json, "verdict", json_string(hone_verdict_names[change->verdict]));
    json_object_set_new(json, "speedup", hone_json_real(change->speedup));
    json_object_set_new(json, "noise", hone_json_real(change->noise));
    return json;
}

static json_t *pair_json(const struct hone_comparison *comparison, const struct hone_change *pair)
{
    if (!pair)
        return json_null();
    return with_change(json_pack("{so so so ss}", "configuration",
                                 configuration_json(comparison, HONE_NEW, pair->rows[HONE_NEW]), "old",
                                 hone_json_real(pair->values[HONE_OLD]), "new", hone_json_real(pair->values[HONE_NEW]),
                                 "status", hone_status_names[pair->rows[HONE_NEW]->result.status]),
                       pair);
}

/* As columns, since there may be very many. */
static json_t *moves_json(const struct hone_comparison *comparison, const struct hone_compared_workload *workload)
{
    json_t *rows[] = {json_array(), json_array()}, *values[] = {json_array(), json_array()};
    json_t *speedups = json_array(), *verdicts = json_array();
    for (const struct hone_change *pair = workload->pairs; pair < workload->pairs + workload->pair_count; pair++) {
        if (isnan(pair->speedup))
            continue;
        for (enum hone_side side = 0; side < HONE_SIDE_COUNT; side++) {
            json_array_append_new(rows[side], row_index_json(comparison, side, pair->rows[side]));
            json_array_append_new(values[side], json_real(pair->values[side]));
        }
        json_array_append_new(speedups, hone_json_real(pair->speedup));
        json_array_append_new(verdicts, json_string_nocheck(hone_verdict_names[pair->verdict]));
    }
    return json_pack("{so so so so so so}", "old_row", rows[HONE_OLD], "new_row", rows[HONE_NEW], "old",
                     values[HONE_OLD], "new", values[HONE_NEW], "speedup", speedups, "verdict", verdicts);
}

static json_t *counts_json(const size_t *counts, enum hone_verdict last)
{
    json_t *json = json_object();
    for (enum hone_verdict verdict = 0; verdict <= last; verdict++)
        json_object_set_new(json, hone_verdict_names[verdict], json_integer((json_int_t)counts[verdict]));
    return json;
}

static json_t *common_json(const struct hone_comparison *comparison, const struct hone_compared_workload *workload)
{
    return json_pack("{sI so s[ooo] so so so so}", "count", (json_int_t)workload->pair_count, "counts",
                     counts_json(workload->pair_counts, HONE_VERDICT_NEITHER), "quartiles",
                     hone_json_real(workload->quartiles[0]), hone_json_real(workload->quartiles[1]),
                     hone_json_real(workload->quartiles[2]), "old_winner", pair_json(comparison, workload->old_winner),
                     "most_better", pair_json(comparison, workload->extremes[HONE_VERDICT_BETTER]), "most_worse",
                     pair_json(comparison, workload->extremes[HONE_VERDICT_WORSE]), "moves",
                     moves_json(comparison, workload));
}

static json_t *status_changes_json(const struct hone_comparison *comparison,
                                   const struct hone_compared_workload *workload)
{
    json_t *changes = json_array();
    for (const struct hone_change *pair = workload->pairs; pair < workload->pairs + workload->pair_count; pair++)
        if (hone_changes_status(pair)) {
            const struct hone_row *old = pair->rows[HONE_OLD], *new = pair->rows[HONE_NEW];
            json_array_append_new(changes, json_pack("{so ss ss so}", "configuration",
                                                     configuration_json(comparison, HONE_NEW, new), "old",
                                                     hone_status_names[old->result.status], "new",
                                                     hone_status_names[new->result.status], "message",
                                                     hone_json_text(new->result.message)));
        }
    return changes;
}

static json_t *workload_json(const struct hone_comparison *comparison, const struct hone_compared_workload *workload)
{
    hone_choice point[HONE_MAX_DIMENSIONS];
    enum hone_side side = hone_compared_point(comparison, workload, point);
    const struct hone_sweep *sweep = hone_compared_sweep(comparison, side);
    json_t *json = json_pack(
        "{so so so so}", "device", hone_json_text(sweep->models[workload->sides[side].ranking->model].model),
        "workload", hone_json_point(&sweep->layout, point, sweep->layout.parameter_count, sweep->layout.count), "old",
        winner_json(comparison, workload, HONE_OLD), "new", winner_json(comparison, workload, HONE_NEW));
    with_change(json, &workload->winners);
    json_object_set_new(json, "common", common_json(comparison, workload));
    json_object_set_new(json, "status_changes", status_changes_json(comparison, workload));
    return json;
}

json_t *hone_comparison_json(const struct hone_comparison *comparison)
{
    json_t *differences = json_array(), *workloads = json_array();
    for (size_t i = 0; i < comparison->difference_count; i++)
        json_array_append_new(differences, hone_json_text(comparison->differences[i]));
    for (size_t w = 0; w < comparison->workload_count; w++)
        json_array_append_new(workloads, workload_json(comparison, &comparison->workloads[w]));
    return json_pack("{so so so s{so ss} so so so}", "old", store_json(comparison, HONE_OLD), "new",
                     store_json(comparison, HONE_NEW), "differences", differences, "measure", "name",
                     hone_json_text(comparison->measure.name), "direction",
                     comparison->measure.maximize ? "maximize" : "minimize", "speedup",
                     hone_json_real(comparison->speedup), "counts", counts_json(comparison->counts, HONE_VERDICT_ADDED),
                     "workloads", workloads);
}
