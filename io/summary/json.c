#include "io/json.h"
#include "io/summary/analysis.h"
#include "io/summary/covers.h"
#include "io/summary/summary.h"

static json_t *run_line_json(const struct hone_analysis *analysis, const struct hone_row *row)
{
    struct hone_bytes line = {0};
    hone_analysis_run_line(analysis, row, &line);
    return line.size ? hone_json_take_text(&line) : json_null();
}

static json_t *configuration_json(const struct hone_layout *layout, const hone_choice *point)
{
    return hone_json_point(layout, point, 0, layout->parameter_count);
}

/* What one measurement gave. */
static json_t *measurement_json(const struct hone_sweep *sweep, const struct hone_ranked_case *ranked_case)
{
    json_t *metrics = json_object(), *kernels = json_array();
    for (uint32_t i = 0; i < sweep->metric_count; i++)
        json_object_set_new(metrics, sweep->metric_names[i], hone_json_real(ranked_case->measured->metrics[i]));
    for (uint32_t k = 0; ranked_case->entrant && k < ranked_case->entrant->kernel_count; k++) {
        const struct hone_kernel_time *time = &ranked_case->entrant->kernel_times[k];
        json_array_append_new(kernels,
                              json_pack("{so sI so}", "kernel", hone_json_text(time->kernel), "launches",
                                        (json_int_t)time->launch_count, "time_ms", hone_json_real(time->time_ms)));
    }
    const struct hone_result *result = &ranked_case->measured->result;
    return json_pack("{so so so sI so so}", "time_ms", hone_json_real(result->time_ms), "spread_ms",
                     hone_json_real(result->spread_ms), "objective", hone_json_real(ranked_case->value), "row",
                     (json_int_t)ranked_case->row, "metrics", metrics, "kernels", kernels);
}

static json_t *speedup_json(const struct hone_ranking *ranking, const struct hone_place *place)
{
    if (!ranking->base)
        return json_null();
    return json_pack("{ss so so so}", "over", hone_speedup_base_names[ranking->base_kind], "least",
                     hone_json_real(place->speedup.least), "mean", hone_json_real(place->speedup.mean), "greatest",
                     hone_json_real(place->speedup.greatest));
}

static json_t *place_json(const struct hone_sweep *sweep, const struct hone_ranking *ranking,
                          const struct hone_place *place)
{
    json_t *json = json_pack("{so}", "configuration", configuration_json(&sweep->layout, place->main->measured->point));
    json_object_update_new(json, measurement_json(sweep, place->main));
    json_object_set_new(json, "speedup", speedup_json(ranking, place));
    return json;
}

static json_t *cases_json(const struct hone_sweep *sweep, const struct hone_ranking *ranking)
{
    const struct hone_layout *layout = &sweep->layout;
    uint32_t first_case_axis = hone_first_case_axis(layout);
    json_t *cases = json_array();
    for (uint32_t c = 0; first_case_axis < layout->count && c < hone_layout_case_count(layout); c++) {
        const struct hone_ranked_case *ranked_case = &ranking->places[0].cases[c];
        json_t *speedup =
            ranking->base ? hone_json_real(hone_case_speedup(sweep, ranking, ranking->places, c)) : json_null();
        json_t *json = json_pack("{so sf so}", "workload",
                                 hone_json_point(layout, ranked_case->measured->point, first_case_axis, layout->count),
                                 "weight", sweep->case_weights[c], "speedup", speedup);
        json_object_update_new(json, measurement_json(sweep, ranked_case));
        json_array_append_new(cases, json);
    }
    return cases;
}

static json_t *runners_up_json(const struct hone_sweep *sweep, const struct hone_ranking *ranking)
{
    json_t *places = json_array();
    for (size_t i = 1; i < ranking->place_count; i++) {
        json_t *json = place_json(sweep, ranking, &ranking->places[i]);
        json_object_set_new(json, "tie", json_boolean(ranking->places[i].tie));
        json_array_append_new(places, json);
    }
    return places;
}

static json_t *edges_json(const struct hone_layout *layout, const struct hone_search_summary *search)
{
    json_t *edges = json_object();
    for (uint32_t e = 0; e < search->edge_count; e++)
        json_object_set_new(edges, layout->dimensions[search->edges[e].parameter].name,
                            json_string(search->edges[e].greatest ? "upper" : "lower"));
    return edges;
}

/* With the device and the variant. */
static json_t *located_place_json(const struct hone_sweep *sweep, const struct hone_ranking *ranking,
                                  const struct hone_place *place)
{
    const struct hone_layout *layout = &sweep->layout;
    const hone_choice *point = place->main->measured->point;
    json_t *json = json_pack("{so so}", "device", hone_json_text(sweep->models[ranking->model].model), "workload",
                             hone_json_point(layout, point, layout->parameter_count, hone_first_case_axis(layout)));
    json_object_update_new(json, place_json(sweep, ranking, place));
    return json;
}

static json_t *next_values_json(const struct hone_layout *layout, const struct hone_search_summary *search)
{
    json_t *values = json_object();
    for (uint32_t e = 0; e < search->edge_count; e++)
        json_object_set_new(values, layout->dimensions[search->edges[e].parameter].name,
                            hone_json_value(search->edges[e].next));
    return values;
}

static json_t *winner_json(const struct hone_analysis *analysis, const struct hone_search_summary *search)
{
    const struct hone_sweep *sweep = analysis->sweep;
    const struct hone_layout *layout = &sweep->layout;
    const struct hone_ranking *ranking = search->ranking;
    json_t *json = located_place_json(sweep, ranking, ranking->places);
    json_object_set_new(json, "provisional", json_boolean(ranking->provisional));
    json_object_set_new(json, "reference", ranking->base ? place_json(sweep, ranking, ranking->base) : json_null());
    json_object_set_new(json, "cases", cases_json(sweep, ranking));
    json_object_set_new(json, "edges", edges_json(layout, search));
    json_object_set_new(json, "next_values", next_values_json(layout, search));
    json_object_set_new(json, "command", run_line_json(analysis, ranking->places[0].main->measured));
    json_object_set_new(json, "runners_up", runners_up_json(sweep, ranking));
    return json;
}

static json_t *member_json(const struct hone_analysis *analysis, const struct hone_ranking *ranking,
                           const struct hone_place *member)
{
    const struct hone_sweep *sweep = analysis->sweep;
    json_t *json = located_place_json(sweep, ranking, member), *figures = json_object();
    for (uint32_t o = 0; o < sweep->objectives.count; o++)
        json_object_set_new(figures, sweep->objectives.items[o].name,
                            hone_json_real(hone_figure_of_cost(sweep, o, member->costs.of[o])));
    json_object_set_new(json, "objectives", figures);
    json_object_set_new(json, "confirmed", json_boolean(hone_place_is_confirmed(ranking, member)));
    json_object_set_new(json, "command", run_line_json(analysis, member->main->measured));
    return json;
}

static json_t *fronts_json(const struct hone_analysis *analysis)
{
    json_t *members = json_array();
    for (size_t s = 0; s < analysis->search_count; s++) {
        const struct hone_ranking *ranking = analysis->searches[s].ranking;
        for (size_t i = 0; i < ranking->front_count; i++)
            json_array_append_new(members, member_json(analysis, ranking, &ranking->front[i]));
    }
    return members;
}

static json_t *objective_json(const struct hone_objective *objective)
{
    return json_pack("{so ss}", "name", hone_json_text(objective->name), "direction",
                     objective->maximize ? "maximize" : "minimize");
}

static json_t *objectives_json(const struct hone_sweep *sweep)
{
    static const char *const kinds[] = {
        [HONE_FIGURE_VALUE] = "value", [HONE_FIGURE_MEAN_GAIN] = "mean_gain", [HONE_FIGURE_WORST] = "worst"};
    json_t *objectives = json_array();
    for (uint32_t o = 0; o < sweep->objectives.count; o++) {
        json_t *json = objective_json(&sweep->objectives.items[o]);
        json_object_set_new(json, "figure", json_string(kinds[hone_figure_kind(sweep, o)]));
        json_array_append_new(objectives, json);
    }
    return objectives;
}

static json_t *cause_json(const struct hone_analysis *analysis, const struct hone_cause *cause)
{
    const struct hone_layout *layout = &analysis->sweep->layout;
    const struct hone_row *row = &analysis->sweep->rows[cause->rows[0]];
    struct hone_bytes condition = {0};
    hone_separator_format(&cause->separator, layout, &condition);
    json_t *json =
        json_pack("{ss sI}", "status", hone_status_names[cause->status], "count", (json_int_t)cause->row_count);
    json_object_set_new(json, "message", hone_json_text(row->result.message));
    json_object_set_new(json, "condition", condition.size ? hone_json_take_text(&condition) : json_null());
    json_object_set_new(json, "row", json_integer((json_int_t)cause->rows[0]));
    json_object_set_new(json, "device", hone_json_text(analysis->sweep->models[row->model].model));
    json_object_set_new(json, "workload", hone_json_point(layout, row->point, layout->parameter_count, layout->count));
    json_object_set_new(json, "configuration", configuration_json(layout, row->point));
    json_object_set_new(json, "command", run_line_json(analysis, row));
    return json;
}

static json_t *time_use_json(const struct hone_time_use *use)
{
    if (!use->bottleneck)
        return json_null();
    return json_pack("{sf sf sf sf sf sf ss ss}", "compiling_s", use->compiling_s, "checking_s", use->checking_s,
                     "timing_s", use->timing_s, "waiting_s", use->waiting_s, "compiler_s", use->compiler_s, "device_s",
                     use->device_s, "bottleneck", use->bottleneck, "advice", use->advice);
}

json_t *hone_analysis_json(const struct hone_analysis *analysis)
{
    const struct hone_sweep *sweep = analysis->sweep;
    json_t *counts = json_object(), *best = json_array(), *failures = json_array();
    for (size_t status = 0; status < HONE_STATUS_COUNT; status++)
        json_object_set_new(counts, hone_status_names[status], json_integer((json_int_t)analysis->counts[status]));
    for (size_t i = 0; i < analysis->search_count; i++)
        if (analysis->searches[i].ranking->place_count)
            json_array_append_new(best, winner_json(analysis, &analysis->searches[i]));
    for (size_t i = 0; i < analysis->cause_count; i++)
        json_array_append_new(failures, cause_json(analysis, &analysis->causes[i]));

    json_t *json = json_pack("{so ss so}", "name", hone_json_text(sweep->name), "state", hone_state_names[sweep->state],
                             "counts", counts);
    json_object_set_new(json, "tried", json_integer((json_int_t)analysis->tried));
    json_object_set_new(json, "valid", hone_json_count(analysis->valid));
    json_object_set_new(json, "outside", json_integer((json_int_t)analysis->outside_count));
    json_object_set_new(json, "seconds", hone_json_real(hone_sweep_seconds(sweep)));
    json_object_set_new(json, "last_run_rows",
                        json_integer(sweep->run_count ? (json_int_t)sweep->runs[sweep->run_count - 1].evaluated : 0));
    json_object_set_new(json, "replayed", json_boolean(analysis->replayed));
    json_object_set_new(json, "checked", analysis->replayed ? json_null() : json_boolean(!analysis->unchecked));
    json_object_set_new(json, "objective", objective_json(&sweep->objectives.items[0]));
    json_object_set_new(json, "objectives", objectives_json(sweep));
    json_object_set_new(json, "best", best);
    json_object_set_new(json, "front", fronts_json(analysis));
    if (hone_layout_sibling_count(&sweep->layout) > 1)
        json_object_set_new(json, "covers", hone_covers_json(sweep));
    json_object_set_new(json, "failures", failures);
    json_object_set_new(json, "time", time_use_json(&analysis->time_use));
    return json;
}

json_t *hone_summary_json(const struct hone_sweep *sweep, const struct hone_present_problem *present)
{
    struct hone_analysis analysis = hone_analyse(sweep, present);
    json_t *json = hone_analysis_json(&analysis);
    hone_analysis_free(&analysis);
    return json;
}
