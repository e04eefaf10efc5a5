/* Carrying a stored sweep over to the problem as it now stands. */
#include "io/store/state.h"

#include <stdlib.h>
#include <string.h>

#include "core/sweep/admission.h"
#include "io/problem/files.h"
#include "io/store/mapping.h"

struct resuming {
    const struct hone_store_request *request;
    struct hone_mapping mapping;
    bool revised;
};

static bool continues_shard(struct hone_shard shard, struct hone_shard old, struct hone_bytes *change)
{
    if (shard.count <= 1 || (shard.count == old.count && shard.index == old.index))
        return true;
    if (old.count > 1)
        hone_bytes_printf(change, "the store was made with --shard %u/%u", old.index, old.count);
    else
        hone_bytes_puts(change, "the store was made without --shard");
    return false;
}

static bool may_resume(const struct hone_store_request *request, const struct hone_sweep *old, struct hone_error *error)
{
    struct hone_bytes change = {0};
    bool agree = hone_sweeps_agree(request->sweep, old, &change) &&
                 continues_shard(request->sweep->shard, old->shard, &change) &&
                 (!request->judge || request->judge(request->sweep, old, &change));
    if (!agree)
        hone_fail(error, HONE_FAULT_INPUT,
                  "%s: %s, so the stored results cannot be resumed; add --fresh to move the store aside and start "
                  "again, or name another store with -o",
                  request->path, change.data);
    hone_bytes_free(&change);
    return agree;
}

static void carry_row(struct resuming *resuming, struct hone_row *row, double *metrics)
{
    hone_choice point[HONE_MAX_DIMENSIONS];
    if (!resuming->mapping.keeps_numbers && hone_mapping_point(&resuming->mapping, row->point, point))
        memcpy((hone_choice *)row->point, point, resuming->request->sweep->layout.count * sizeof *point);
    resuming->revised |= hone_mapping_row(&resuming->mapping, row, metrics);
}

/* In place, as a copy of a million rows would double the memory. */
static bool carry_rows(struct resuming *resuming, struct hone_sweep *old)
{
    struct hone_sweep *sweep = resuming->request->sweep;
    double *metrics = hone_arena_alloc(&sweep->arena, old->row_count, sweep->metric_count * sizeof *metrics);
    struct hone_row *rows = old->rows;
    old->rows = NULL;
    for (size_t i = 0; i < old->row_count; i++)
        carry_row(resuming, &rows[i], metrics + i * sweep->metric_count);
    if (!resuming->mapping.keeps_numbers) {
        hone_keyset_clear(&old->keys);
        return hone_sweep_adopt_rows(sweep, rows, old->row_count);
    }
    sweep->rows = rows;
    sweep->row_count = old->row_count;
    sweep->row_capacity = old->row_capacity;
    sweep->keys = old->keys;
    old->keys = (struct hone_keyset){0};
    return true;
}

static void carry_playoffs(struct resuming *resuming, const struct hone_sweep *old)
{
    struct hone_sweep *sweep = resuming->request->sweep;
    for (size_t p = 0; p < old->playoff_count; p++)
        hone_mapping_playoff(&resuming->mapping, &old->playoffs[p]);
    resuming->revised |= sweep->playoff_count != old->playoff_count;
}

static void carry_the_rest(struct resuming *resuming, const struct hone_sweep *old)
{
    struct hone_sweep *sweep = resuming->request->sweep;
    hone_choice point[HONE_MAX_DIMENSIONS];
    for (size_t i = 0; i < old->baseline_count; i++) {
        struct hone_baseline baseline = old->baselines[i];
        baseline.point = point;
        if (hone_mapping_point(&resuming->mapping, old->baselines[i].point, point) &&
            hone_baseline_is_admitted(sweep, resuming->request->problem, &baseline))
            hone_sweep_put_baseline(sweep, &baseline);
    }
    resuming->revised |= sweep->baseline_count != old->baseline_count;
    for (size_t i = 0; i < old->suspect_count; i++) {
        hone_mapping_point(&resuming->mapping, old->suspects[i].point, point);
        hone_sweep_add_suspect(sweep, &(struct hone_suspect){old->suspects[i].model, point});
    }
    for (size_t i = 0; i < old->run_count; i++)
        hone_sweep_add_run(sweep, &old->runs[i]);
    sweep->state = old->state == HONE_STATE_RUNNING ? HONE_STATE_INTERRUPTED : old->state;
}

static bool has_same_description(const struct hone_sweep *sweep, const struct hone_sweep *old)
{
    bool same = sweep->snapshot.count == old->snapshot.count && sweep->metric_count == old->metric_count &&
                sweep->fingerprint_count == old->fingerprint_count && sweep->shard.count == old->shard.count &&
                sweep->dependencies.count == old->dependencies.count &&
                hone_objectives_equal(&sweep->objectives, &old->objectives);
    for (uint32_t m = 0; same && m < sweep->metric_count; m++)
        same = strcmp(sweep->metric_names[m], old->metric_names[m]) == 0;
    for (size_t f = 1; same && f < sweep->snapshot.count; f++)
        same = sweep->snapshot.files[f].digest == old->snapshot.files[f].digest &&
               strcmp(sweep->snapshot.files[f].name, old->snapshot.files[f].name) == 0;
    return same;
}

bool hone_resume(const struct hone_store_request *request, struct hone_sweep *old, bool *revised,
                 struct hone_error *error)
{
    hone_keep_unchanged_texts(&request->sweep->snapshot, &old->snapshot);
    if (!may_resume(request, old, error))
        return false;
    struct resuming resuming = {.request = request};
    hone_mapping_start(&resuming.mapping, request->sweep, old, request->problem, request->recorded_metrics);
    bool done = carry_rows(&resuming, old) ||
                hone_fail(error, HONE_FAULT_INPUT,
                          "%s: two stored values of a parameter are one value in its new type; add --fresh to move the "
                          "store aside and start again",
                          request->path);
    if (done) {
        carry_playoffs(&resuming, old);
        carry_the_rest(&resuming, old);
        *revised = resuming.revised || !resuming.mapping.keeps_numbers || !has_same_description(request->sweep, old);
    }
    hone_arena_clear(&resuming.mapping.arena);
    return done;
}
