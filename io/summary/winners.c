/* The part of the text summary that tells who won. */
#include "io/summary/analysis.h"

#include <math.h>
#include <string.h>

#include "core/problem/device_model.h"
#include "core/problem/precision.h"
#include "io/summary/covers.h"
#include "io/summary/label.h"
#include "io/summary/terminal.h"

enum {
    INDENT = 2,
    MOST_VARIANTS_IN_FULL = 2,
    MOST_SEARCHES_IN_FULL = 4,
};

/* What the functions here share. `scratch` holds a phrase while it is put together. */
struct writer {
    const struct hone_analysis *analysis;
    const struct hone_sweep *sweep;
    const struct hone_layout *layout;
    uint32_t case_count, first_case_axis;
    bool by_time; /* the objective is the least time */
    struct hone_bytes scratch;
    struct hone_bytes *text;
};

static struct hone_bytes *start_phrase(struct writer *writer)
{
    hone_bytes_truncate(&writer->scratch, 0);
    return &writer->scratch;
}

static const char *phrase(const struct writer *writer)
{
    return hone_bytes_text(&writer->scratch);
}

static const char *value_text(struct writer *writer, const hone_choice *point, uint32_t d)
{
    hone_value_format(writer->layout->dimensions[d].values[point[d]], start_phrase(writer));
    return phrase(writer);
}

static const hone_choice *point_of(const struct hone_place *place)
{
    return place->main->measured->point;
}

void hone_format_varying(const struct hone_layout *layout, const hone_choice *point, uint32_t first, uint32_t end,
                         struct hone_bytes *text)
{
    for (uint32_t d = first, written = 0; d < end; d++)
        if (layout->dimensions[d].count > 1) {
            hone_bytes_puts(text, written++ ? " " : "");
            hone_layout_format(layout, point, d, d + 1, text);
        }
}

void hone_run_line_text(const struct hone_analysis *analysis, const struct hone_row *row, size_t indent,
                        struct hone_bytes *text)
{
    if (!hone_present_problem_admits(analysis->present, row))
        return;
    hone_bytes_printf(text, "%*s", (int)indent, "");
    hone_analysis_run_line(analysis, row, text);
    hone_bytes_puts(text, "\n");
}

static const char *configuration_text(struct writer *writer, const hone_choice *point)
{
    hone_format_varying(writer->layout, point, 0, writer->layout->parameter_count, start_phrase(writer));
    if (!writer->scratch.size)
        hone_layout_format(writer->layout, point, 0, writer->layout->parameter_count, &writer->scratch);
    return phrase(writer);
}

/* The parameters in which a place differs from the winner. */
static const char *difference_text(struct writer *writer, const struct hone_place *place,
                                   const struct hone_place *winner)
{
    struct hone_bytes *text = start_phrase(writer);
    for (uint32_t d = 0; d < writer->layout->parameter_count; d++)
        if (point_of(place)[d] != point_of(winner)[d]) {
            hone_bytes_puts(text, text->size ? " " : "");
            hone_layout_format(writer->layout, point_of(place), d, d + 1, text);
        }
    return phrase(writer);
}

static bool is_base(const struct writer *writer, const struct hone_ranking *ranking, const struct hone_place *place)
{
    size_t bytes = writer->layout->parameter_count * sizeof(hone_choice);
    return ranking->base && memcmp(point_of(place), point_of(ranking->base), bytes) == 0;
}

/* Columns for how a configuration did: its time, and the objective if that is something else. */

static void head_score(const struct writer *writer, struct hone_text_table *table)
{
    hone_text_table_number(table, "time");
    if (!writer->by_time)
        hone_text_table_number(table, writer->sweep->objectives.items[0].name);
}

static void add_score(const struct writer *writer, const struct hone_ranked_case *ranked_case,
                      struct hone_text_table *table)
{
    hone_text_table_number(table, hone_label_time(ranked_case->measured->result.time_ms).text);
    if (!writer->by_time)
        hone_text_table_number(table, hone_label_real(ranked_case->value).text);
}

static void head_speedup(const struct writer *writer, struct hone_text_table *table)
{
    if (writer->case_count > 1)
        hone_text_table_number(table, "least");
    hone_text_table_number(table, writer->case_count > 1 ? "mean" : writer->by_time ? "speedup" : "gain");
    if (writer->case_count > 1)
        hone_text_table_number(table, "greatest");
}

static void add_speedup(const struct writer *writer, struct hone_speedup speedup, struct hone_text_table *table)
{
    if (writer->case_count > 1)
        hone_text_table_number(table, hone_label_factor(speedup.least).text);
    hone_text_table_number(table, hone_label_factor(speedup.mean).text);
    if (writer->case_count > 1)
        hone_text_table_number(table, hone_label_factor(speedup.greatest).text);
}

/* One search in full. */

static void append_score(const struct writer *writer, const struct hone_ranking *ranking, struct hone_bytes *text)
{
    const struct hone_place *winner = &ranking->places[0];
    const char *base = hone_speedup_base_names[ranking->base_kind];
    const char *quality = writer->by_time ? "fast" : "good";
    if (!writer->by_time)
        hone_bytes_printf(text, "%s %s in ", writer->sweep->objectives.items[0].name,
                          hone_label_real(winner->main->value).text);
    hone_bytes_puts(text, hone_label_time(winner->main->measured->result.time_ms).text);
    if (writer->case_count > 1) {
        hone_bytes_puts(text, " at ");
        hone_format_varying(writer->layout, point_of(winner), writer->first_case_axis, writer->layout->count, text);
    }
    if (is_base(writer, ranking, winner))
        hone_bytes_printf(text, ", with the %s", base);
    else if (isfinite(winner->speedup.mean) && writer->case_count > 1)
        hone_bytes_printf(
            text, ", on average %s as %s as the %s (%s to %s)", hone_label_factor(winner->speedup.mean).text, quality,
            base, hone_label_factor(winner->speedup.least).text, hone_label_factor(winner->speedup.greatest).text);
    else if (isfinite(winner->speedup.mean))
        hone_bytes_printf(text, ", %s as %s as the %s (%s)", hone_label_factor(winner->speedup.mean).text, quality,
                          base,
                          writer->by_time ? hone_label_time(ranking->base->main->value).text
                                          : hone_label_real(ranking->base->main->value).text);
}

/* The plain name goes to the first of its GPUs, which may be a partition. So among namesakes each shows its size. */
static void append_model(const struct hone_sweep *sweep, uint32_t model, struct hone_bytes *line)
{
    struct hone_device_info device = sweep->models[model];
    for (uint32_t other = 0; other < sweep->model_count; other++)
        if (other != model && hone_are_gpus_of_one_name(&device, &sweep->models[other]))
            hone_append_size_to_name(&device);
    hone_bytes_printf(line, "%s%s", *device.model ? " on " : "", device.model);
}

void hone_format_search(const struct hone_sweep *sweep, const struct hone_ranking *ranking, struct hone_bytes *text)
{
    const struct hone_layout *layout = &sweep->layout;
    hone_choice point[HONE_MAX_DIMENSIONS] = {0};
    hone_layout_set_workload(layout, ranking->variant * hone_layout_case_count(layout), point);
    if (hone_first_case_axis(layout) > layout->parameter_count) {
        hone_bytes_puts(text, " for ");
        hone_layout_format(layout, point, layout->parameter_count, hone_first_case_axis(layout), text);
    }
    append_model(sweep, ranking->model, text);
}

static void write_headline(struct writer *writer, const struct hone_search_summary *search)
{
    const struct hone_ranking *ranking = search->ranking;
    struct hone_bytes *line = start_phrase(writer);
    hone_bytes_puts(line, !ranking->place_count ? "No winner" : ranking->provisional ? "Provisional best" : "Best");
    hone_format_search(writer->sweep, ranking, line);
    hone_bytes_puts(line, ": ");
    if (ranking->place_count)
        append_score(writer, ranking, line);
    else if (search->tried)
        hone_bytes_printf(line, "no configuration is ok%s", writer->case_count > 1 ? " in every case" : "");
    else
        hone_bytes_puts(line, "there are no results");
    hone_terminal_line(writer->text, 0, "%s", phrase(writer));
}

static void append_figure(struct hone_bytes *line, const char *name, double value)
{
    if (isfinite(value))
        hone_bytes_printf(line, "%s%s %s", line->size ? ", " : "", name, hone_label_real(value).text);
}

static void write_figures(struct writer *writer, const struct hone_row *row)
{
    static const char *const columns[] = {"registers", "shared_bytes", "local_bytes", "energy_j", "power_w"};
    struct hone_bytes *line = start_phrase(writer);
    for (uint32_t i = 0; i < writer->sweep->metric_count; i++)
        if (strcmp(writer->sweep->metric_names[i], writer->sweep->objectives.items[0].name) != 0)
            append_figure(line, writer->sweep->metric_names[i], row->metrics[i]);
    for (size_t i = 0; i < HONE_COUNT_OF(columns); i++) {
        double value = hone_column_value(hone_column_named(columns[i]), &row->result);
        if (value > 0 && strcmp(columns[i], writer->sweep->objectives.items[0].name) != 0)
            append_figure(line, columns[i], value);
    }
    if (hone_tunes_types(&writer->sweep->layout) &&
        strcmp(writer->sweep->objectives.items[0].name, "relative_error") != 0)
        append_figure(line, "relative_error", row->result.relative_error);
    if (line->size)
        hone_terminal_line(writer->text, INDENT, "%s", phrase(writer));
}

static void write_cases(struct writer *writer, const struct hone_ranking *ranking)
{
    struct hone_text_table table = {0};
    for (uint32_t d = writer->first_case_axis; d < writer->layout->count; d++)
        hone_text_table_number(&table, writer->layout->dimensions[d].name);
    hone_text_table_number(&table, "weight");
    head_score(writer, &table);
    if (ranking->base)
        hone_text_table_number(&table, writer->by_time ? "speedup" : "gain");
    for (uint32_t c = 0; c < writer->case_count; c++) {
        const struct hone_ranked_case *ranked_case = &ranking->places[0].cases[c];
        hone_text_table_end_row(&table);
        for (uint32_t d = writer->first_case_axis; d < writer->layout->count; d++)
            hone_text_table_number(&table, value_text(writer, ranked_case->measured->point, d));
        hone_text_table_number(&table, hone_label_share(writer->sweep->case_weights[c]).text);
        add_score(writer, ranked_case, &table);
        if (ranking->base)
            hone_text_table_number(
                &table, hone_label_factor(hone_case_speedup(writer->sweep, ranking, ranking->places, c)).text);
    }
    hone_bytes_puts(writer->text, "\n");
    hone_text_table_print(&table, INDENT, writer->text);
}

static void write_kernels(struct writer *writer, const struct hone_entrant *entrant)
{
    double total_ms = 0;
    for (uint32_t k = 0; k < entrant->kernel_count; k++)
        total_ms += entrant->kernel_times[k].time_ms;
    struct hone_text_table table = {0};
    hone_text_table_number(&table, "time");
    hone_text_table_number(&table, "share");
    hone_text_table_number(&table, "launches");
    hone_text_table_text(&table, "kernel");
    for (uint32_t k = 0; k < entrant->kernel_count; k++) {
        const struct hone_kernel_time *time = &entrant->kernel_times[k];
        hone_text_table_end_row(&table);
        hone_text_table_number(&table, hone_label_time(time->time_ms).text);
        hone_text_table_number(&table, hone_label_share(time->time_ms / total_ms).text);
        hone_text_table_number(&table, hone_label_count(time->launch_count).text);
        hone_text_table_text(&table, time->kernel);
    }
    hone_bytes_puts(writer->text, "\n");
    hone_text_table_print(&table, INDENT, writer->text);
}

/* How much worse than the winner a place is, by what ranks them. */
static const char *gap_text(struct writer *writer, const struct hone_place *place, const struct hone_place *winner)
{
    double cost = place->costs.of[0], best = winner->costs.of[0];
    double gap = cost == best ? 0 : (cost - best) / fabs(best);
    hone_bytes_printf(start_phrase(writer), "%s%s", gap < 0 ? "-" : "", hone_label_share(fabs(gap)).text);
    return phrase(writer);
}

static void write_runners_up(struct writer *writer, const struct hone_ranking *ranking)
{
    struct hone_text_table table = {0};
    hone_text_table_number(&table, "place");
    head_score(writer, &table);
    hone_text_table_number(&table, "behind");
    hone_text_table_text(&table, "");
    hone_text_table_text(&table, "differs in");
    for (size_t i = 1; i < ranking->place_count; i++) {
        const struct hone_place *place = &ranking->places[i];
        hone_text_table_end_row(&table);
        hone_text_table_number(&table, hone_label_count((double)i + 1).text);
        add_score(writer, place->main, &table);
        hone_text_table_number(&table, gap_text(writer, place, ranking->places));
        hone_text_table_text(&table, place->tie ? "tie" : "");
        hone_text_table_text(&table, difference_text(writer, place, ranking->places));
    }
    hone_bytes_puts(writer->text, "\n");
    hone_text_table_print(&table, INDENT, writer->text);
}

static void list_value(const char *name, struct hone_value value, const char *separator, struct hone_bytes *list)
{
    hone_bytes_printf(list, "%s%s=", list->size ? separator : "", name);
    hone_value_format(value, list);
}

/* One hint for each end, which names every parameter that has a winner of these searches there. */
static void write_edges(struct writer *writer, const struct hone_search_summary *searches, size_t count)
{
    const struct hone_edge *at_end[2][HONE_MAX_DIMENSIONS] = {{NULL}};
    for (const struct hone_search_summary *search = searches; search < searches + count; search++)
        for (uint32_t e = 0; e < search->edge_count; e++)
            at_end[search->edges[e].greatest][search->edges[e].parameter] = &search->edges[e];
    for (int greatest = 1, hints = 0; greatest >= 0; greatest--) {
        struct hone_bytes *list = start_phrase(writer), next = {0};
        for (uint32_t d = 0; d < writer->layout->parameter_count; d++)
            if (at_end[greatest][d]) {
                list_value(writer->layout->dimensions[d].name, at_end[greatest][d]->value, ", ", list);
                list_value(writer->layout->dimensions[d].name, at_end[greatest][d]->next, " or ", &next);
            }
        if (!list->size)
            continue;
        hone_bytes_puts(writer->text, hints++ ? "" : "\n");
        hone_terminal_line(writer->text, INDENT,
                           "Hint: %s winner is at the %s edge of the range with %s; try %s values, such as %s.",
                           count > 1 ? "a" : "the", greatest ? "upper" : "lower", phrase(writer),
                           greatest ? "larger" : "smaller", next.data);
        hone_bytes_free(&next);
    }
}

static void write_search(struct writer *writer, const struct hone_search_summary *search)
{
    const struct hone_ranking *ranking = search->ranking;
    hone_bytes_puts(writer->text, "\n");
    write_headline(writer, search);
    if (!ranking->place_count)
        return;
    const struct hone_place *winner = &ranking->places[0];
    hone_terminal_line(writer->text, INDENT, "%s", configuration_text(writer, point_of(winner)));
    write_figures(writer, winner->main->measured);
    hone_run_line_text(writer->analysis, winner->main->measured, INDENT, writer->text);
    if (writer->case_count > 1)
        write_cases(writer, ranking);
    if (winner->main->entrant && winner->main->entrant->kernel_count)
        write_kernels(writer, winner->main->entrant);
    if (ranking->place_count > 1)
        write_runners_up(writer, ranking);
    write_edges(writer, search, 1);
}

/* The searches of one model as a table. */

/* What the table's title says of all winners; one that differs has a remark. */
struct usual {
    const struct hone_place *first; /* NULL if there is no winner */
    enum hone_speedup_base_kind base_kind;
    bool provisional;
};

static struct usual find_usual(const struct hone_search_summary *searches, size_t count)
{
    struct usual usual = {.provisional = true};
    for (size_t i = 0; i < count; i++) {
        const struct hone_ranking *ranking = searches[i].ranking;
        if (!ranking->place_count)
            continue;
        usual.first = usual.first ? usual.first : ranking->places;
        usual.provisional &= ranking->provisional;
        if (ranking->base && (!usual.base_kind || ranking->base_kind < usual.base_kind))
            usual.base_kind = ranking->base_kind;
    }
    return usual;
}

static const char *remarks_text(struct writer *writer, const struct hone_ranking *ranking, struct usual usual)
{
    size_t ties = 0;
    for (size_t i = 0; i < ranking->place_count; i++)
        ties += ranking->places[i].tie;
    struct hone_bytes *text = start_phrase(writer);
    hone_bytes_puts(text, ranking->provisional && !usual.provisional ? "provisional" : "");
    if (ties)
        hone_bytes_printf(text, "%s%zu%s tie%s", text->size ? ", " : "", ties,
                          ties + 1 == ranking->place_count && ties > 1 ? "+" : "", ties > 1 ? "s" : "");
    if (ranking->base && ranking->base_kind != usual.base_kind)
        hone_bytes_printf(text, "%sover the %s", text->size ? ", " : "", hone_speedup_base_names[ranking->base_kind]);
    return phrase(writer);
}

static void add_winner(struct writer *writer, const struct hone_ranking *ranking, struct usual usual, bool spread,
                       struct hone_text_table *table)
{
    const struct hone_layout *layout = writer->layout;
    hone_choice point[HONE_MAX_DIMENSIONS] = {0};
    hone_layout_set_workload(layout, ranking->variant * writer->case_count, point);
    for (uint32_t d = layout->parameter_count; d < writer->first_case_axis; d++)
        hone_text_table_text(table, value_text(writer, point, d));
    if (!ranking->place_count) {
        hone_text_table_text(table, "no winner");
        return;
    }
    const struct hone_place *winner = &ranking->places[0];
    add_score(writer, winner->main, table);
    add_speedup(writer, winner->speedup, table);
    for (uint32_t d = 0; spread && d < layout->parameter_count; d++)
        if (layout->dimensions[d].count > 1)
            hone_text_table_number(table, value_text(writer, point_of(winner), d));
    hone_text_table_text(table, remarks_text(writer, ranking, usual));
    if (!spread)
        hone_text_table_text(table, configuration_text(writer, point_of(winner)));
}

/* With `spread`, each parameter has a column. Returns the width. */
static size_t tabulate(struct writer *writer, const struct hone_search_summary *searches, size_t count,
                       struct usual usual, bool spread)
{
    const struct hone_layout *layout = writer->layout;
    struct hone_text_table table = {0};
    for (uint32_t d = layout->parameter_count; d < writer->first_case_axis; d++)
        hone_text_table_text(&table, layout->dimensions[d].name);
    head_score(writer, &table);
    head_speedup(writer, &table);
    for (uint32_t d = 0; spread && d < layout->parameter_count; d++)
        if (layout->dimensions[d].count > 1)
            hone_text_table_number(&table, layout->dimensions[d].name);
    hone_text_table_text(&table, "");
    if (!spread)
        hone_text_table_text(&table, "configuration");
    for (size_t i = 0; i < count; i++) {
        hone_text_table_end_row(&table);
        add_winner(writer, searches[i].ranking, usual, spread, &table);
    }
    return hone_text_table_print(&table, INDENT, writer->text);
}

static void write_table(struct writer *writer, const struct hone_search_summary *searches, size_t count)
{
    struct usual usual = find_usual(searches, count);
    const struct hone_place *first = usual.first;
    const char *base = hone_speedup_base_names[usual.base_kind];
    struct hone_bytes *title = start_phrase(writer);
    hone_bytes_puts(title, first && usual.provisional ? "Provisional best" : "Best");
    append_model(writer->sweep, searches->ranking->model, title);
    if (first && writer->case_count > 1) {
        hone_bytes_puts(title, ", time at ");
        hone_format_varying(writer->layout, point_of(first), writer->first_case_axis, writer->layout->count, title);
    }
    if (base)
        hone_bytes_printf(title, ", %s over the %s", writer->by_time ? "speedup" : "gain", base);
    hone_bytes_puts(writer->text, "\n");
    hone_terminal_line(writer->text, 0, "%s", phrase(writer));

    size_t start = writer->text->size;
    if (tabulate(writer, searches, count, usual, true) > HONE_TERMINAL_COLUMNS) {
        hone_bytes_truncate(writer->text, start);
        tabulate(writer, searches, count, usual, false);
    }
    if (first)
        hone_run_line_text(writer->analysis, first->main->measured, INDENT, writer->text);
    write_edges(writer, searches, count);
}

void hone_winners_text(const struct hone_analysis *analysis, struct hone_bytes *text)
{
    const struct hone_sweep *sweep = analysis->sweep;
    struct writer writer = {
        .analysis = analysis,
        .sweep = sweep,
        .layout = &sweep->layout,
        .case_count = hone_layout_case_count(&sweep->layout),
        .first_case_axis = hone_first_case_axis(&sweep->layout),
        .by_time = hone_sweep_is_by_time(sweep),
        .text = text,
    };
    uint32_t variant_count = hone_layout_variant_count(&sweep->layout);
    if (variant_count == 1 ||
        (variant_count <= MOST_VARIANTS_IN_FULL && analysis->search_count <= MOST_SEARCHES_IN_FULL))
        for (size_t i = 0; i < analysis->search_count; i++)
            write_search(&writer, &analysis->searches[i]);
    else
        for (size_t i = 0; i < analysis->search_count; i += variant_count)
            write_table(&writer, &analysis->searches[i], variant_count);
    hone_covers_text(sweep, text);
    hone_bytes_free(&writer.scratch);
}
