#include "engine/cli/tune/summary.h"

#include "core/sweep/ranking.h"
#include "io/json.h"
#include "io/output.h"
#include "io/summary/summary.h"

static bool has_winner(const struct hone_sweep *sweep)
{
    struct hone_arena arena = {0};
    size_t count;
    const struct hone_ranking *rankings = hone_rankings(sweep, 1, &arena, &count);
    bool found = false;
    for (size_t i = 0; i < count; i++)
        found |= rankings[i].place_count > 0;
    hone_arena_clear(&arena);
    return found;
}

/* The first row with the most common status. */
static const struct hone_row *typical_row(const struct hone_sweep *sweep, size_t counts[HONE_STATUS_COUNT])
{
    const struct hone_row *first[HONE_STATUS_COUNT] = {0};
    enum hone_status most = HONE_STATUS_COMPILE_ERROR;
    for (const struct hone_row *row = sweep->rows; row < sweep->rows + sweep->row_count; row++) {
        enum hone_status status = row->result.status;
        if (row->in_space && !counts[status]++)
            first[status] = row;
        if (status != HONE_STATUS_OK && counts[status] > counts[most])
            most = status;
    }
    return first[most];
}

static void explain_no_winner(const struct hone_sweep_setup *setup, const struct hone_sweep *sweep,
                              struct hone_error *error)
{
    size_t counts[HONE_STATUS_COUNT] = {0};
    const struct hone_row *row = typical_row(sweep, counts);
    struct hone_bytes path = {0};
    hone_shell_quote(setup->store_path, &path);
    if (row)
        hone_fail(error, HONE_FAULT_SYSTEM,
                  "no configuration is ok%s; %zu ended as %s, the first with: %s\n"
                  "`hone show %s` groups the failures by cause",
                  counts[HONE_STATUS_OK] ? " at every Runtime value" : "", counts[row->result.status],
                  hone_status_names[row->result.status], row->result.message, path.data);
    else if (counts[HONE_STATUS_OK])
        hone_fail(error, HONE_FAULT_SYSTEM,
                  "no configuration has a value of %s for every workload; check the Objective, or raise the budget",
                  sweep->objective.name);
    else
        hone_fail(error, HONE_FAULT_SYSTEM,
                  "no configuration is ok, as the budget was spent before one was evaluated; raise it");
    hone_bytes_free(&path);
}

static bool is_empty_shard(const struct hone_sweep_setup *setup)
{
    bool empty = true;
    for (uint32_t v = 0; v < setup->variant_count; v++)
        empty &= hone_space_size(setup->assignments[v].shard).valid == 0;
    return empty;
}

void hone_tune_summary_print(const struct hone_sweep_setup *setup, const struct hone_options *options,
                             const struct hone_job *job, uint64_t evaluated, struct hone_error *error)
{
    const struct hone_sweep *sweep = hone_store_sweep(setup->store);
    bool won = has_winner(sweep);
    struct hone_bytes text = {0};
    if (options->json) {
        json_t *summary = hone_summary_json(sweep);
        json_object_set_new(summary, "evaluated", json_integer((json_int_t)evaluated));
        hone_json_append(summary, &text);
    } else if (won) {
        hone_summary_text(sweep, setup->store_path, &text);
    }
    hone_output_print(&text, error->fault ? NULL : error);
    hone_bytes_free(&text);

    if (error->fault == HONE_FAULT_INTERRUPTED)
        hone_fail(error, error->fault, "%s; %s has %zu results. To resume%s: %s", error->message, setup->store_path,
                  sweep->row_count, job->launched ? ", with any number of ranks" : "",
                  hone_bytes_text(&options->resume_line));
    else if (!error->fault && !won && !is_empty_shard(setup))
        explain_no_winner(setup, sweep, error);
}
