#include "io/summary/analysis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/summary/terminal.h"

enum {
    RANKING_DEPTH = 6,
    LEAST_RANGE_VALUES = 3,
    WIDEST_SWIZZLE_BYTES = 128, /* of a tensor map */
};

const char *const hone_speedup_base_names[] = {
    [HONE_SPEEDUP_BASE_DEFAULTS] = "defaults",
    [HONE_SPEEDUP_BASE_BASELINE] = "baseline",
    [HONE_SPEEDUP_BASE_FIRST] = "first configuration",
};

double hone_case_speedup(const struct hone_sweep *sweep, const struct hone_ranking *ranking,
                         const struct hone_place *place, uint32_t case_index)
{
    return hone_score_gain(place->cases[case_index].value, ranking->base->cases[case_index].value,
                           sweep->objective.maximize);
}

/* Whether there is anything beyond an end of a parameter's range. */
static bool range_goes_on(const struct hone_dimension *parameter, double least, double greatest, bool upward,
                          const struct hone_device_info *device)
{
    if (parameter->type == HONE_VALUE_FLOAT)
        return upward || least != 0;
    bool counts_threads = strcasestr(parameter->name, "block") || strcasestr(parameter->name, "thread");
    if (!upward)
        return least > 1 && !(counts_threads && least == (double)device->limits[HONE_LIMIT_WARP_SIZE]);
    bool numbers_alternatives = least == 0 && greatest == parameter->count - 1;
    bool is_widest_swizzle = strcasestr(parameter->name, "swizzle") && greatest == WIDEST_SWIZZLE_BYTES;
    return !numbers_alternatives && !is_widest_swizzle &&
           !(counts_threads && greatest == (double)device->limits[HONE_LIMIT_MAX_BLOCK_THREADS]);
}

/* A tie with another value shows that the parameter no longer matters there. */
static bool tie_differs(const struct hone_ranking *ranking, uint32_t parameter)
{
    hone_choice winning = ranking->places[0].main->measured->point[parameter];
    for (size_t i = 1; i < ranking->place_count; i++)
        if (ranking->places[i].tie && ranking->places[i].main->measured->point[parameter] != winning)
            return true;
    return false;
}

static void find_edges(struct hone_analysis *analysis, struct hone_search_summary *search)
{
    const struct hone_layout *layout = &analysis->sweep->layout;
    const struct hone_ranking *ranking = search->ranking;
    struct hone_edge *edges = hone_arena_alloc(&analysis->arena, layout->parameter_count, sizeof *edges);
    search->edges = edges;
    for (uint32_t d = 0; d < layout->parameter_count; d++) {
        const struct hone_dimension *parameter = &layout->dimensions[d];
        if (parameter->count < LEAST_RANGE_VALUES || parameter->type == HONE_VALUE_STRING || tie_differs(ranking, d))
            continue;
        double least = INFINITY, greatest = -INFINITY;
        for (hone_choice c = 0; c < parameter->count; c++) {
            least = fmin(least, hone_value_real(parameter->values[c]));
            greatest = fmax(greatest, hone_value_real(parameter->values[c]));
        }
        double value = hone_value_real(parameter->values[ranking->places[0].main->measured->point[d]]);
        if ((value == least || value == greatest) &&
            range_goes_on(parameter, least, greatest, value == greatest, &analysis->sweep->models[ranking->model]))
            edges[search->edge_count++] = (struct hone_edge){d, value == greatest};
    }
}

static void count_rows(struct hone_analysis *analysis, struct hone_search_summary *searches)
{
    const struct hone_sweep *sweep = analysis->sweep;
    uint32_t variant_count = hone_layout_variant_count(&sweep->layout);
    uint32_t case_count = hone_layout_case_count(&sweep->layout);
    for (const struct hone_row *row = sweep->rows; row < sweep->rows + sweep->row_count; row++) {
        analysis->counts[row->result.status]++;
        if (!row->in_space) {
            analysis->outside_count++;
            continue;
        }
        uint32_t workload = hone_layout_workload(&sweep->layout, row->point);
        if (workload % case_count == 0)
            searches[(size_t)row->model * variant_count + workload / case_count].tried++;
    }
}

static void find_searches(struct hone_analysis *analysis)
{
    const struct hone_sweep *sweep = analysis->sweep;
    const struct hone_ranking *rankings =
        hone_rankings(sweep, RANKING_DEPTH, &analysis->arena, &analysis->search_count);
    struct hone_search_summary *searches = hone_arena_alloc(&analysis->arena, analysis->search_count, sizeof *searches);
    analysis->searches = searches;
    count_rows(analysis, searches);
    for (size_t i = 0; i < analysis->search_count; i++) {
        searches[i].ranking = &rankings[i];
        analysis->tried += searches[i].tried;
        if (rankings[i].place_count && searches[i].tried > 1)
            find_edges(analysis, &searches[i]);
    }
    for (uint32_t variant = 0; variant < hone_layout_variant_count(&sweep->layout); variant++)
        analysis->valid += sweep->valid_counts[variant] * (double)HONE_MAX(sweep->model_count, 1);
}

struct hone_analysis hone_analyse(const struct hone_sweep *sweep, const struct hone_present_problem *present)
{
    struct hone_analysis analysis = {.sweep = sweep,
                                     .replayed = hone_sweep_is_replayed(sweep),
                                     .unchecked = hone_sweep_is_unchecked(sweep),
                                     .present = present};
    find_searches(&analysis);
    analysis.causes = hone_causes(sweep, &analysis.arena, &analysis.cause_count);
    if (!analysis.replayed)
        analysis.time_use = hone_time_use(sweep);
    return analysis;
}

void hone_analysis_free(struct hone_analysis *analysis)
{
    hone_arena_clear(&analysis->arena);
}

void hone_run_assignment(const struct hone_present_problem *present, const struct hone_dimension *dimension,
                         hone_choice choice, struct hone_bytes *text)
{
    uint32_t d;
    if (!present || !hone_layout_find(&present->sweep->layout, dimension->name, &d) ||
        present->sweep->layout.dimensions[d].count == 1)
        return;
    struct hone_bytes assignment = {0};
    hone_bytes_printf(&assignment, "%s=", dimension->name);
    hone_value_format(dimension->values[choice], &assignment);
    hone_bytes_puts(text, " --set ");
    hone_terminal_word(assignment.data, text);
    hone_bytes_free(&assignment);
}

void hone_analysis_run_line(const struct hone_analysis *analysis, const struct hone_row *row, struct hone_bytes *text)
{
    const struct hone_sweep *sweep = analysis->sweep;
    if (!analysis->present || (row && !hone_present_problem_admits(analysis->present, row)))
        return;
    hone_bytes_puts(text, analysis->present->path[0] == '-' ? "hone run ./" : "hone run ");
    hone_terminal_word(analysis->present->path, text);
    hone_bytes_puts(text, analysis->unchecked ? " --no-verify" : "");
    hone_bytes_puts(text, sweep->settings.warm_cache ? " --warm-cache" : "");
    for (uint32_t d = 0; row && d < sweep->layout.count; d++)
        hone_run_assignment(analysis->present, &sweep->layout.dimensions[d], row->point[d], text);
}
