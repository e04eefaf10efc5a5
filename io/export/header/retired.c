#include "io/export/header/retired.h"

#include <stdlib.h>

#include "core/sweep/admission.h"

static void add_rows(struct hone_retired_results *retired, struct hone_policy_table *table,
                     const struct hone_sweep *sweep)
{
    const struct hone_layout *layout = &sweep->layout;
    struct hone_translation to_table = hone_translation_create(layout, &table->layout, &table->arena);
    for (const struct hone_row *row = sweep->rows; row < sweep->rows + sweep->row_count; row++) {
        hone_choice point[HONE_MAX_DIMENSIONS];
        if (hone_layout_are_current(layout, row->point, layout->parameter_count, layout->count) ||
            hone_is_refused_by_condition(&row->result) ||
            !hone_translate(&to_table, row->point, 0, table->layout.count, point))
            continue;
        bool added;
        size_t number = hone_keyset_add(&retired->points, point, &added);
        if (added) {
            retired->outcomes =
                hone_reserve(retired->outcomes, &retired->capacity, number + 1, sizeof *retired->outcomes);
            retired->outcomes[number] = (struct hone_retired_outcome){0};
        }
        enum hone_status status = row->result.status;
        retired->outcomes[number].ok |= status == HONE_STATUS_OK;
        retired->outcomes[number].unsupported |= status == HONE_STATUS_UNSUPPORTED;
        retired->outcomes[number].broken |= status != HONE_STATUS_OK && status != HONE_STATUS_UNSUPPORTED;
        if (status != HONE_STATUS_OK)
            hone_keyset_add(&table->workloads, point + layout->parameter_count, NULL);
    }
}

struct hone_retired_results hone_retired_results_gather(struct hone_policy_table *table)
{
    struct hone_retired_results retired = {.points.key_bytes = table->layout.count * sizeof(hone_choice)};
    for (size_t s = 0; s < table->export->count; s++)
        add_rows(&retired, table, table->export->sweeps[s]);
    size_t *workload_of = hone_arena_alloc(&table->arena, retired.points.count, sizeof *workload_of);
    for (size_t i = 0; i < retired.points.count; i++) {
        const hone_choice *point = hone_keyset_key(&retired.points, i);
        workload_of[i] = hone_keyset_find(&table->workloads, point + table->layout.parameter_count);
    }
    retired.by_workload = hone_buckets(workload_of, retired.points.count, table->workloads.count, &table->arena);
    return retired;
}

void hone_retired_results_free(struct hone_retired_results *retired)
{
    hone_keyset_clear(&retired->points);
    free(retired->outcomes);
}

struct hone_retired_outcome hone_retired_outcome(const struct hone_retired_results *retired, const hone_choice *point)
{
    size_t number = hone_keyset_find(&retired->points, point);
    return number == HONE_ABSENT ? (struct hone_retired_outcome){0} : retired->outcomes[number];
}
