#include "io/summary/analysis.h"

#include "io/summary/terminal.h"

enum {
    RANKING_DEPTH = 6,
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
                           sweep->objectives.items[0].maximize);
}

static void find_edges(struct hone_edge_finder *finder, struct hone_search_summary *search, struct hone_arena *arena)
{
    struct hone_edge *edges = hone_arena_alloc(arena, finder->sweep->layout.parameter_count, sizeof *edges);
    search->edge_count = hone_find_edges(finder, search->ranking, search->tried, edges);
    search->edges = edges;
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
    struct hone_edge_finder finder = {.sweep = sweep};
    for (size_t i = 0; i < analysis->search_count; i++) {
        searches[i].ranking = &rankings[i];
        analysis->tried += searches[i].tried;
        if (rankings[i].place_count && searches[i].tried > 1)
            find_edges(&finder, &searches[i], &analysis->arena);
    }
    hone_edge_finder_free(&finder);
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
