#include "io/compare/phrases.h"

#include <math.h>
#include <stdio.h>

bool hone_compares_times(const struct hone_comparison *comparison)
{
    return strcmp(comparison->measure.name, "time_ms") == 0 && !comparison->measure.maximize;
}

const char *hone_direction_word(const struct hone_comparison *comparison, bool is_better)
{
    if (hone_compares_times(comparison))
        return is_better ? "faster" : "slower";
    return is_better ? "better" : "worse";
}

struct hone_label hone_label_change(const struct hone_comparison *comparison, double speedup)
{
    double factor = fmax(speedup, 1 / speedup);
    if (isnan(factor) || factor == 1)
        return isnan(factor) ? (struct hone_label){"-"} : (struct hone_label){"no change"};
    struct hone_label label, size = factor < 1.995 ? hone_label_share(factor - 1) : hone_label_factor(factor);
    snprintf(label.text, sizeof label.text, "%.30s %s", size.text, hone_direction_word(comparison, speedup > 1));
    return label;
}

const char *hone_workload_name(const struct hone_comparison *comparison, const struct hone_compared_workload *workload,
                               struct hone_arena *arena)
{
    hone_choice point[HONE_MAX_DIMENSIONS];
    enum hone_side side = hone_compared_point(comparison, workload, point);
    const struct hone_sweep *sweep = hone_compared_sweep(comparison, side);
    struct hone_bytes text = {0};
    hone_layout_format(&sweep->layout, point, sweep->layout.parameter_count, sweep->layout.count, &text);
    if (hone_compared_sweep(comparison, HONE_OLD)->model_count > 1 ||
        hone_compared_sweep(comparison, HONE_NEW)->model_count > 1)
        hone_bytes_printf(&text, "%s%s", text.size ? " on " : "",
                          sweep->models[workload->sides[side].ranking->model].model);
    const char *name = hone_arena_strdup(arena, hone_bytes_text(&text));
    hone_bytes_free(&text);
    return name;
}
