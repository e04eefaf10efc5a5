#include "io/summary/analysis.h"
#include "io/summary/label.h"
#include "io/summary/summary.h"
#include "io/summary/terminal.h"

enum {
    INDENT = 2,
    DETAIL_INDENT = 4,
};

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

void hone_progress_text(const struct hone_analysis *analysis, struct hone_bytes *line)
{
    const struct hone_sweep *sweep = analysis->sweep;
    double tried = (double)analysis->tried;
    hone_bytes_printf(line, "%s: %s, %s", sweep->name, hone_state_names[sweep->state], hone_label_count(tried).text);
    if (analysis->valid >= tried)
        hone_bytes_printf(line, " of %s", hone_label_count(analysis->valid).text);
    hone_bytes_printf(line, " configuration%s", plural(HONE_MAX(analysis->valid, tried)));
    if (analysis->valid > tried)
        hone_bytes_printf(line, " (%s)", hone_label_share(tried / analysis->valid).text);
    if (sweep->shard.count > 1)
        hone_bytes_printf(line, " as shard %u/%u", sweep->shard.index, sweep->shard.count);
    if (analysis->replayed)
        hone_bytes_puts(line, " replayed");
    hone_bytes_printf(line, " in %s", hone_label_time(1000 * hone_sweep_seconds(sweep)).text);
    if (sweep->run_count > 1)
        hone_bytes_printf(line, " over %zu runs", sweep->run_count);
}

static void write_progress(const struct hone_analysis *analysis, struct hone_bytes *text)
{
    struct hone_bytes line = {0};
    hone_progress_text(analysis, &line);
    hone_terminal_line(text, 0, "%s", line.data);
    hone_bytes_free(&line);
}

static void write_counts(const struct hone_analysis *analysis, struct hone_bytes *text)
{
    struct hone_bytes line = {0};
    for (size_t status = 0; status < HONE_STATUS_COUNT; status++)
        if (analysis->counts[status])
            hone_bytes_printf(&line, "%s%s %s", line.size ? ", " : "",
                              hone_label_count((double)analysis->counts[status]).text, hone_status_names[status]);
    uint32_t case_count = hone_layout_case_count(&analysis->sweep->layout);
    if (line.size && case_count > 1)
        hone_bytes_printf(&line, " (%u results for each configuration)", case_count);
    if (analysis->outside_count)
        hone_bytes_printf(&line, "; %s of these %s outside the present space",
                          hone_label_count((double)analysis->outside_count).text,
                          analysis->outside_count == 1 ? "is" : "are");
    if (line.size)
        hone_terminal_line(text, INDENT, "%s", line.data);
    hone_bytes_free(&line);
}

static void write_objectives(const struct hone_objectives *objectives, struct hone_bytes *text)
{
    struct hone_bytes line = {0};
    for (uint32_t o = 0; o < objectives->count; o++)
        hone_bytes_printf(&line, "%s the %s %s",
                          !o                          ? ""
                          : o + 1 < objectives->count ? ","
                                                      : " and",
                          objectives->items[o].maximize ? "greatest" : "least", objectives->items[o].name);
    hone_terminal_line(text, INDENT, "The %s%s.", objectives->count > 1 ? "objectives are" : "objective is", line.data);
    hone_bytes_free(&line);
}

static void write_terms(const struct hone_analysis *analysis, struct hone_bytes *text)
{
    if (!hone_sweep_is_by_time(analysis->sweep) || analysis->sweep->objectives.count > 1)
        write_objectives(&analysis->sweep->objectives, text);
    if (analysis->sweep->settings.warm_cache)
        hone_terminal_line(text, INDENT, "Times are with warm caches.");
    if (analysis->unchecked)
        hone_terminal_line(text, INDENT, "Outputs were not checked: a winner may compute the wrong result.");
    bool checked_by_old_rules = false;
    for (size_t i = 0; i < analysis->search_count; i++)
        checked_by_old_rules |= analysis->searches[i].ranking->checked_by_old_rules;
    if (checked_by_old_rules)
        hone_terminal_line(text, INDENT,
                           "An older hone checked the outputs, by weaker rules. To confirm a winner, resume the sweep "
                           "with `hone tune`, which checks its leaders again.");
}

static void write_cause(const struct hone_analysis *analysis, const struct hone_cause *cause, struct hone_bytes *text)
{
    const struct hone_layout *layout = &analysis->sweep->layout;
    const struct hone_row *example = &analysis->sweep->rows[cause->rows[0]];
    struct hone_bytes phrase = {0};
    hone_separator_format(&cause->separator, layout, &phrase);
    hone_terminal_line(text, INDENT, "%s %s%s%s%s", hone_label_count((double)cause->row_count).text,
                       hone_status_names[cause->status], phrase.size ? " with " : "", hone_bytes_text(&phrase),
                       phrase.size ? ", which is never ok" : "");
    if (*example->result.message)
        hone_terminal_line(text, DETAIL_INDENT, "%s", example->result.message);
    if (hone_present_problem_admits(analysis->present, example)) {
        hone_run_line_text(analysis, example, DETAIL_INDENT, text);
    } else {
        hone_bytes_truncate(&phrase, 0);
        hone_format_varying(layout, example->point, 0, layout->count, &phrase);
        hone_terminal_line(text, DETAIL_INDENT, "such as %s", hone_bytes_text(&phrase));
    }
    hone_bytes_free(&phrase);
}

static void write_failures(const struct hone_analysis *analysis, const char *store_path, struct hone_bytes *text)
{
    hone_bytes_puts(text, "\nFailures\n");
    size_t shown = HONE_MIN(analysis->cause_count, HONE_EXPLAINED_CAUSES);
    for (size_t i = 0; i < shown; i++)
        write_cause(analysis, &analysis->causes[i], text);
    if (shown == analysis->cause_count)
        return;
    double others = (double)(analysis->cause_count - shown);
    hone_bytes_printf(text, "%*sand %s more cause%s: hone show ", INDENT, "", hone_label_count(others).text,
                      plural(others));
    hone_terminal_word(store_path, text);
    hone_bytes_puts(text, " --json\n");
}

static void add_activity(const char *name, double seconds, double available_s, const char *whose,
                         struct hone_text_table *table)
{
    hone_text_table_text(table, name);
    hone_text_table_number(table, hone_label_time(1000 * seconds).text);
    hone_text_table_number(table, hone_label_share(seconds / available_s).text);
    hone_text_table_text(table, whose);
    hone_text_table_end_row(table);
}

static void write_time_use(const struct hone_time_use *use, struct hone_bytes *text)
{
    struct hone_text_table table = {0};
    add_activity("compiling", use->compiling_s, use->compiler_s, "of the compilers' time", &table);
    add_activity("checking", use->checking_s, use->device_s, "of the devices' time", &table);
    add_activity("timing", use->timing_s, use->device_s, "", &table);
    add_activity("waiting", use->waiting_s, use->device_s, "", &table);
    hone_bytes_puts(text, "\nWhere the time went\n");
    hone_text_table_print(&table, INDENT, text);
    hone_terminal_line(text, INDENT, "%s", use->advice);
}

void hone_summary_text(const struct hone_sweep *sweep, const char *store_path,
                       const struct hone_present_problem *present, struct hone_bytes *text)
{
    struct hone_analysis analysis = hone_analyse(sweep, present);
    write_progress(&analysis, text);
    write_counts(&analysis, text);
    write_terms(&analysis, text);
    hone_winners_text(&analysis, text);
    hone_fronts_text(&analysis, text);
    if (analysis.cause_count)
        write_failures(&analysis, store_path, text);
    if (analysis.time_use.bottleneck)
        write_time_use(&analysis.time_use, text);
    hone_analysis_free(&analysis);
}
