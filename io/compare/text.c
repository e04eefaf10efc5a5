#include <math.h>

#include "io/compare/phrases.h"
#include "io/summary/terminal.h"

enum {
    INDENT = 2,
    DETAIL_INDENT = 4,
    MOST_DIFFERENCES = 20,
    MOST_EXAMPLES = 5, /* of each change of status */
};

/* For the verdicts without a speedup. */
static const char *const verdict_phrases[HONE_VERDICT_COUNT] = {
    [HONE_VERDICT_LOST] = "lost the winner",     [HONE_VERDICT_GAINED] = "gained a winner",
    [HONE_VERDICT_NEITHER] = "without a winner", [HONE_VERDICT_REMOVED] = "only in the old",
    [HONE_VERDICT_ADDED] = "only in the new",
};

struct writer {
    const struct hone_comparison *comparison;
    struct hone_arena arena;
    struct hone_bytes *text;
};

static struct hone_label count_label(size_t count)
{
    return hone_label_count((double)count);
}

static const char *figure_heading(const char *name)
{
    return strcmp(name, "time_ms") == 0 ? "time" : name;
}

static struct hone_label figure_label(const char *name, double value)
{
    return strcmp(name, "time_ms") == 0 ? hone_label_time(value) : hone_label_real(value);
}

static struct hone_label value_label(const struct writer *writer, double value)
{
    return figure_label(writer->comparison->measure.name, value);
}

static const char *configuration_text(struct writer *writer, enum hone_side side, const struct hone_row *row)
{
    const struct hone_layout *layout = &hone_compared_sweep(writer->comparison, side)->layout;
    struct hone_bytes text = {0};
    hone_format_varying(layout, row->point, 0, layout->parameter_count, &text);
    if (!text.size)
        hone_layout_format(layout, row->point, 0, layout->parameter_count, &text);
    const char *kept = hone_arena_strdup(&writer->arena, hone_bytes_text(&text));
    hone_bytes_free(&text);
    return kept;
}

static const char *pair_text(struct writer *writer, const struct hone_compared_workload *workload,
                             const struct hone_change *pair)
{
    const char *name = hone_workload_name(writer->comparison, workload, &writer->arena);
    return hone_arena_format(&writer->arena, "%s%s%s", configuration_text(writer, HONE_NEW, pair->rows[HONE_NEW]),
                             *name ? " for " : "", name);
}

static void write_stores(struct writer *writer)
{
    for (enum hone_side side = 0; side < HONE_SIDE_COUNT; side++) {
        struct hone_bytes progress = {0};
        hone_progress_text(&writer->comparison->analyses[side], &progress);
        hone_terminal_line(writer->text, 0, "%s  %s (%s)", hone_side_names[side], writer->comparison->paths[side],
                           progress.data);
        hone_bytes_free(&progress);
    }
}

static void write_differences(struct writer *writer)
{
    size_t count = writer->comparison->difference_count;
    hone_bytes_puts(writer->text,
                    count ? "\nWhat differs\n"
                          : "\nThe stores show no difference in the problem, the device or the compiler.\n");
    for (size_t i = 0; i < HONE_MIN(count, MOST_DIFFERENCES); i++)
        hone_terminal_line(writer->text, INDENT, "%s", writer->comparison->differences[i]);
    if (count > MOST_DIFFERENCES)
        hone_terminal_line(writer->text, INDENT, "and %s more, which --json lists",
                           count_label(count - MOST_DIFFERENCES).text);
}

static const char *verdict_text(struct writer *writer, const struct hone_change *change)
{
    if (verdict_phrases[change->verdict])
        return verdict_phrases[change->verdict];
    return hone_arena_format(&writer->arena, "%s%s", hone_label_change(writer->comparison, change->speedup).text,
                             change->verdict == HONE_VERDICT_SAME && change->speedup != 1 ? ", within noise" : "");
}

static void add_winner(struct writer *writer, const struct hone_compared_workload *workload, enum hone_side side,
                       struct hone_text_table *table)
{
    const struct hone_row *row = workload->winners.rows[side];
    hone_text_table_text(table, hone_side_names[side]);
    hone_text_table_number(table, value_label(writer, workload->winners.values[side]).text);
    for (size_t f = 0; f < writer->comparison->figure_count; f++) {
        const char *name = writer->comparison->figures[f];
        hone_text_table_number(table,
                               figure_label(name, hone_winner_figure(writer->comparison, workload, side, name)).text);
    }
    hone_text_table_text(table,
                         !row ? ""
                              : hone_arena_format(&writer->arena, "%s%s", configuration_text(writer, side, row),
                                                  workload->sides[side].ranking->provisional ? " (provisional)" : ""));
    hone_text_table_end_row(table);
}

/* A column that is empty takes no room. */
static const char *workload_heading(struct writer *writer)
{
    return *hone_workload_name(writer->comparison, writer->comparison->workloads, &writer->arena) ? "workload" : "";
}

static void write_winners(struct writer *writer)
{
    const struct hone_comparison *comparison = writer->comparison;
    struct hone_text_table table = {0};
    hone_text_table_text(&table, workload_heading(writer));
    hone_text_table_text(&table, "change");
    hone_text_table_number(&table, "noise");
    hone_text_table_text(&table, "");
    hone_text_table_number(&table, figure_heading(comparison->measure.name));
    for (size_t f = 0; f < comparison->figure_count; f++)
        hone_text_table_number(&table, figure_heading(comparison->figures[f]));
    hone_text_table_text(&table, "configuration");
    hone_text_table_end_row(&table);
    for (size_t w = 0; w < comparison->workload_count; w++) {
        const struct hone_compared_workload *workload = &comparison->workloads[w];
        hone_text_table_text(&table, hone_workload_name(comparison, workload, &writer->arena));
        hone_text_table_text(&table, verdict_text(writer, &workload->winners));
        hone_text_table_number(&table, hone_label_share(workload->winners.noise).text);
        add_winner(writer, workload, HONE_OLD, &table);
        for (int column = 0; column < 3; column++)
            hone_text_table_text(&table, "");
        add_winner(writer, workload, HONE_NEW, &table);
    }
    hone_bytes_puts(writer->text, "\nWinners\n");
    hone_text_table_print(&table, INDENT, writer->text);
}

static const char *old_winner_text(struct writer *writer, const struct hone_compared_workload *workload)
{
    const struct hone_change *pair = workload->old_winner;
    if (!pair)
        return workload->sides[HONE_OLD].winner ? "not tried" : "";
    return hone_changes_status(pair) ? hone_status_names[pair->rows[HONE_NEW]->result.status]
                                     : verdict_text(writer, pair);
}

static void add_common(struct writer *writer, const struct hone_compared_workload *workload,
                       struct hone_text_table *table)
{
    hone_text_table_text(table, hone_workload_name(writer->comparison, workload, &writer->arena));
    hone_text_table_number(table, count_label(workload->pair_count).text);
    for (enum hone_verdict verdict = 0; verdict <= HONE_VERDICT_SAME; verdict++)
        hone_text_table_number(table, count_label(workload->pair_counts[verdict]).text);
    hone_text_table_number(table, hone_label_change(writer->comparison, workload->quartiles[1]).text);
    hone_text_table_text(table, old_winner_text(writer, workload));
    hone_text_table_end_row(table);
}

static void write_extreme(struct writer *writer, enum hone_verdict verdict)
{
    const struct hone_comparison *comparison = writer->comparison;
    const struct hone_compared_workload *most = NULL;
    for (size_t w = 0; w < comparison->workload_count; w++) {
        const struct hone_change *pair = comparison->workloads[w].extremes[verdict];
        if (pair && (!most || fabs(log(pair->speedup)) > fabs(log(most->extremes[verdict]->speedup))))
            most = &comparison->workloads[w];
    }
    const struct hone_change *pair = most ? most->extremes[verdict] : NULL;
    if (pair)
        hone_terminal_line(writer->text, INDENT, "The greatest %s: %s, from %s to %s, with %s",
                           verdict == HONE_VERDICT_BETTER ? "gain" : "loss",
                           hone_label_change(comparison, pair->speedup).text,
                           value_label(writer, pair->values[HONE_OLD]).text,
                           value_label(writer, pair->values[HONE_NEW]).text, pair_text(writer, most, pair));
}

static void write_common(struct writer *writer)
{
    const struct hone_comparison *comparison = writer->comparison;
    const char *headings[] = {"count", hone_direction_word(comparison, true), hone_direction_word(comparison, false),
                              "same", "median"};
    struct hone_text_table table = {0};
    hone_text_table_text(&table, workload_heading(writer));
    for (size_t i = 0; i < HONE_COUNT_OF(headings); i++)
        hone_text_table_number(&table, headings[i]);
    hone_text_table_text(&table, "the old winner now");
    hone_text_table_end_row(&table);
    for (size_t w = 0; w < comparison->workload_count; w++)
        if (comparison->workloads[w].winners.verdict < HONE_VERDICT_REMOVED)
            add_common(writer, &comparison->workloads[w], &table);
    hone_bytes_puts(writer->text, "\nConfigurations that both have\n");
    hone_text_table_print(&table, INDENT, writer->text);
    write_extreme(writer, HONE_VERDICT_BETTER);
    write_extreme(writer, HONE_VERDICT_WORSE);
}

/* The rows that went from one status to another. */
struct transition {
    size_t count;
    const char *message, *examples[MOST_EXAMPLES];
};

static void add_transitions(struct writer *writer, const struct hone_compared_workload *workload,
                            struct transition transitions[HONE_STATUS_COUNT][HONE_STATUS_COUNT])
{
    for (const struct hone_change *pair = workload->pairs; pair < workload->pairs + workload->pair_count; pair++) {
        if (!hone_changes_status(pair))
            continue;
        const struct hone_result *new = &pair->rows[HONE_NEW]->result;
        struct transition *transition = &transitions[pair->rows[HONE_OLD]->result.status][new->status];
        if (!transition->count)
            transition->message = new->message;
        if (transition->count++ < MOST_EXAMPLES)
            transition->examples[transition->count - 1] = pair_text(writer, workload, pair);
    }
}

static void write_transition(struct writer *writer, const struct transition *transition, size_t from, size_t to)
{
    hone_terminal_line(writer->text, INDENT, "%s from %s to %s%s%s", count_label(transition->count).text,
                       hone_status_names[from], hone_status_names[to], *transition->message ? ": " : "",
                       transition->message);
    for (size_t i = 0; i < HONE_MIN(transition->count, MOST_EXAMPLES); i++)
        hone_terminal_line(writer->text, DETAIL_INDENT, "%s", transition->examples[i]);
    if (transition->count > MOST_EXAMPLES)
        hone_terminal_line(writer->text, DETAIL_INDENT, "and %s more, which --json lists",
                           count_label(transition->count - MOST_EXAMPLES).text);
}

static void write_status_changes(struct writer *writer)
{
    struct transition transitions[HONE_STATUS_COUNT][HONE_STATUS_COUNT] = {0};
    for (size_t w = 0; w < writer->comparison->workload_count; w++)
        add_transitions(writer, &writer->comparison->workloads[w], transitions);
    for (size_t from = 0, written = 0; from < HONE_STATUS_COUNT; from++)
        for (size_t to = 0; to < HONE_STATUS_COUNT; to++)
            if (transitions[from][to].count) {
                hone_bytes_puts(writer->text, written++ ? "" : "\nChanges of status\n");
                write_transition(writer, &transitions[from][to], from, to);
            }
}

static void write_conclusion(struct writer *writer)
{
    const struct hone_comparison *comparison = writer->comparison;
    const char *phrases[HONE_VERDICT_COUNT] = {
        [HONE_VERDICT_BETTER] = hone_direction_word(comparison, true),
        [HONE_VERDICT_WORSE] = hone_direction_word(comparison, false),
        [HONE_VERDICT_SAME] = "within noise",
    };
    struct hone_bytes line = {0};
    for (enum hone_verdict verdict = 0; verdict < HONE_VERDICT_COUNT; verdict++)
        if (comparison->counts[verdict])
            hone_bytes_printf(&line, "%s %s %s",
                              line.size ? "," : "Workloads:", count_label(comparison->counts[verdict]).text,
                              phrases[verdict] ? phrases[verdict] : verdict_phrases[verdict]);
    hone_bytes_puts(&line, line.size ? ". " : "");
    if (isnan(comparison->speedup))
        hone_bytes_puts(&line, "No workload has a winner in both.");
    else if (comparison->workload_count > 1)
        hone_bytes_printf(&line, "The mean of the winners: %s.",
                          hone_label_change(comparison, comparison->speedup).text);
    hone_bytes_puts(writer->text, "\n");
    hone_terminal_line(writer->text, 0, "%s", line.data);
    hone_bytes_free(&line);
}

void hone_comparison_text(const struct hone_comparison *comparison, struct hone_bytes *text)
{
    struct writer writer = {.comparison = comparison, .text = text};
    const size_t *counts = comparison->counts;
    write_stores(&writer);
    write_differences(&writer);
    if (comparison->workload_count)
        write_winners(&writer);
    if (comparison->workload_count > counts[HONE_VERDICT_ADDED] + counts[HONE_VERDICT_REMOVED])
        write_common(&writer);
    write_status_changes(&writer);
    write_conclusion(&writer);
    hone_arena_clear(&writer.arena);
}
