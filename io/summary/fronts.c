/* The part of the text summary that shows the trade-offs. */
#include "io/summary/analysis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/summary/label.h"
#include "io/summary/terminal.h"

enum {
    INDENT = 2,
    MOST_FRONTS = 4,
    MOST_LISTED = 26, /* each has a letter */
    PLOT_ROWS = 12,
    PLOT_COLUMNS = 60,
    LEAST_PLOTTED = 3,
};

struct front {
    const struct hone_sweep *sweep;
    const struct hone_ranking *ranking;
    const struct hone_place *listed[MOST_LISTED];
    size_t listed_count, confirmed_count;
};

/* Spread evenly over the front, or over its confirmed members if those alone fill the table. */
static void choose_listed(struct front *front)
{
    const struct hone_ranking *ranking = front->ranking;
    for (size_t i = 0; i < ranking->front_count; i++)
        front->confirmed_count += hone_place_is_confirmed(ranking, &ranking->front[i]);
    bool takes_all = front->confirmed_count < MOST_LISTED;
    size_t count = takes_all ? ranking->front_count : front->confirmed_count, wanted = HONE_MIN(count, MOST_LISTED);
    for (size_t i = 0, seen = 0; i < ranking->front_count; i++)
        if ((takes_all || hone_place_is_confirmed(ranking, &ranking->front[i])) &&
            seen++ * (wanted - 1) >= front->listed_count * (count - 1))
            front->listed[front->listed_count++] = &ranking->front[i];
}

static const char *figure_name(const struct hone_sweep *sweep, uint32_t objective, struct hone_arena *arena)
{
    const char *name = sweep->objectives.items[objective].name;
    bool is_time = strcmp(name, "time_ms") == 0;
    switch (hone_figure_kind(sweep, objective)) {
    case HONE_FIGURE_MEAN_GAIN:
        return is_time ? "mean speedup" : hone_arena_format(arena, "mean gain in %s", name);
    case HONE_FIGURE_WORST:
        return hone_arena_format(arena, "worst %s", name);
    default:
        return is_time ? "time" : name;
    }
}

static struct hone_label figure_label(const struct hone_sweep *sweep, uint32_t objective, double cost)
{
    double figure = hone_figure_of_cost(sweep, objective, cost);
    if (hone_figure_kind(sweep, objective) == HONE_FIGURE_MEAN_GAIN)
        return figure < 0.1 ? hone_label_real(figure) : hone_label_factor(figure);
    return strcmp(sweep->objectives.items[objective].name, "time_ms") == 0 ? hone_label_time(figure)
                                                                           : hone_label_real(figure);
}

struct axis {
    struct hone_cost_scale scale;
    struct hone_label best, worst;
};

static struct axis make_axis(const struct front *front, uint32_t objective)
{
    size_t count = front->ranking->front_count;
    struct hone_scored *points = hone_alloc(count, sizeof *points);
    double best = INFINITY, worst = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        points[i].costs = front->ranking->front[i].costs;
        best = fmin(best, points[i].costs.of[objective]);
        worst = fmax(worst, points[i].costs.of[objective]);
    }
    struct axis axis = {hone_cost_scale_of(points, count, objective), figure_label(front->sweep, objective, best),
                        figure_label(front->sweep, objective, worst)};
    free(points);
    return axis;
}

static size_t step_of(const struct axis *axis, double cost, size_t steps)
{
    return (size_t)lround(hone_cost_scale_at(&axis->scale, cost) * (double)(steps - 1));
}

/* The first objective goes across and the second up, each from its best. Of letters in one spot the first shows. */
static void write_plot(const struct front *front, struct hone_bytes *text)
{
    struct axis across = make_axis(front, 0), up = make_axis(front, 1);
    char grid[PLOT_ROWS][PLOT_COLUMNS];
    memset(grid, ' ', sizeof grid);
    for (size_t i = front->ranking->front_count + front->listed_count; i-- > 0;) {
        bool is_listed = i < front->listed_count;
        const double *costs =
            (is_listed ? front->listed[i] : &front->ranking->front[i - front->listed_count])->costs.of;
        grid[step_of(&up, costs[1], PLOT_ROWS)][step_of(&across, costs[0], PLOT_COLUMNS)] =
            (char)(is_listed ? 'a' + i : '.');
    }
    struct hone_text_table table = {0};
    hone_text_table_number(&table, figure_name(front->sweep, 1, &table.arena));
    for (size_t row = PLOT_ROWS; row-- > 0;) {
        hone_text_table_end_row(&table);
        hone_text_table_number(&table, row == 0 ? up.best.text : row == PLOT_ROWS - 1 ? up.worst.text : "");
        hone_text_table_number(&table, hone_arena_format(&table.arena, "|%.*s", PLOT_COLUMNS, grid[row]));
    }
    memset(grid[0], '-', PLOT_COLUMNS);
    hone_text_table_end_row(&table);
    hone_text_table_number(&table, "");
    hone_text_table_number(&table, hone_arena_format(&table.arena, "+%.*s", PLOT_COLUMNS, grid[0]));
    hone_text_table_text(&table, figure_name(front->sweep, 0, &table.arena));
    hone_text_table_end_row(&table);
    hone_text_table_number(&table, "");
    hone_text_table_number(&table,
                           hone_arena_format(&table.arena, "%s%*s", across.best.text,
                                             PLOT_COLUMNS + 1 - (int)strlen(across.best.text), across.worst.text));
    hone_text_table_print(&table, INDENT, text);
}

/* The values of the parameters on which the members disagree. */
static void append_choices(const struct front *front, const struct hone_place *member, struct hone_bytes *text)
{
    const struct hone_layout *layout = &front->sweep->layout;
    const hone_choice *point = member->main->measured->point;
    for (uint32_t d = 0; d < layout->parameter_count; d++) {
        bool varies = false;
        for (size_t i = 0; i < front->listed_count; i++)
            varies |= front->listed[i]->main->measured->point[d] != point[d];
        if (varies) {
            hone_bytes_puts(text, text->size ? " " : "");
            hone_layout_format(layout, point, d, d + 1, text);
        }
    }
}

static void write_table(const struct front *front, struct hone_bytes *text)
{
    const struct hone_sweep *sweep = front->sweep;
    struct hone_text_table table = {0};
    hone_text_table_text(&table, "");
    for (uint32_t o = 0; o < sweep->objectives.count; o++)
        hone_text_table_number(&table, figure_name(sweep, o, &table.arena));
    hone_text_table_text(&table, "");
    hone_text_table_text(&table, front->listed_count > 1 ? "differs in" : "");
    for (size_t i = 0; i < front->listed_count; i++) {
        const struct hone_place *member = front->listed[i];
        bool is_marked = front->confirmed_count && !hone_place_is_confirmed(front->ranking, member);
        struct hone_bytes choices = {0};
        append_choices(front, member, &choices);
        hone_text_table_end_row(&table);
        hone_text_table_text(&table, (char[]){(char)('a' + i), '\0'});
        for (uint32_t o = 0; o < sweep->objectives.count; o++)
            hone_text_table_number(&table, figure_label(sweep, o, member->costs.of[o]).text);
        hone_text_table_text(&table, is_marked ? "unconfirmed" : "");
        hone_text_table_text(&table, hone_bytes_text(&choices));
        hone_bytes_free(&choices);
    }
    hone_text_table_print(&table, INDENT, text);
}

static void write_headline(const struct front *front, struct hone_bytes *text)
{
    const struct hone_ranking *ranking = front->ranking;
    struct hone_bytes line = {0};
    hone_bytes_puts(&line, !ranking->front_count ? "No front" : ranking->provisional ? "Provisional front" : "Front");
    hone_format_search(front->sweep, ranking, &line);
    if (!ranking->front_count)
        hone_bytes_puts(&line, ": no configuration has a value of every objective");
    else if (ranking->front_count == 1)
        hone_bytes_puts(&line, ": one configuration is the best by every objective");
    else
        hone_bytes_printf(&line, ": %s configurations", hone_label_count((double)ranking->front_count).text);
    if (front->confirmed_count && front->confirmed_count < ranking->front_count)
        hone_bytes_printf(&line, ", %zu of them confirmed", front->confirmed_count);
    if (front->listed_count < ranking->front_count)
        hone_bytes_puts(&line, "; --json lists all");
    hone_bytes_puts(text, "\n");
    hone_terminal_line(text, 0, "%s", line.data);
    hone_bytes_free(&line);
}

static void write_front(const struct hone_analysis *analysis, const struct hone_ranking *ranking,
                        struct hone_bytes *text)
{
    struct front front = {.sweep = analysis->sweep, .ranking = ranking};
    choose_listed(&front);
    write_headline(&front, text);
    if (ranking->front_count >= LEAST_PLOTTED) {
        write_plot(&front, text);
        hone_bytes_puts(text, "\n");
    }
    if (front.listed_count)
        write_table(&front, text);
    /* The winner has its line above. It is on no front if it lacks a value. */
    if (front.listed_count && front.listed[front.listed_count - 1]->main->row != ranking->places->main->row)
        hone_run_line_text(analysis, front.listed[front.listed_count - 1]->main->measured, INDENT, text);
}

void hone_fronts_text(const struct hone_analysis *analysis, struct hone_bytes *text)
{
    size_t count = 0;
    for (size_t i = 0; analysis->sweep->objectives.count > 1 && i < analysis->search_count; i++)
        if (analysis->searches[i].ranking->place_count && ++count <= MOST_FRONTS)
            write_front(analysis, analysis->searches[i].ranking, text);
    if (count > MOST_FRONTS)
        hone_bytes_printf(text, "\nThe report and --json have all %s fronts.\n", hone_label_count((double)count).text);
}
