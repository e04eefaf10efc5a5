#include "engine/cli/tune/console.h"

#include <strings.h>

#include "core/sweep/ranking.h"
#include "engine/cli/commands.h"
#include "engine/cli/tune/signals.h"
#include "io/json.h"
#include "io/output.h"
#include "io/summary/present_problem.h"
#include "io/summary/summary.h"

static void started(void *context, double now_s)
{
    struct hone_console *console = context;
    const struct hone_sweep_setup *setup = console->setup;
    const char *strategy = hone_strategy_name(setup->strategy);
    if (strcasecmp(setup->strategy_name, "auto") != 0 && strcasecmp(setup->strategy_name, strategy) != 0)
        hone_note("the nearest strategy to '%s' is %s", setup->strategy_name, strategy);
    size_t stored = hone_store_sweep(setup->store)->row_count;
    if (stored)
        hone_note("resuming %s, which has %zu results", setup->store_path, stored);
    console->progress = hone_progress_start(now_s, setup->time_limit_s);
}

static void found_device(void *context, const struct hone_ready *ready)
{
    struct hone_console *console = context;
    const struct hone_sweep_setup *setup = console->setup;
    uint32_t ranks = console->job->size;
    hone_progress_clear(&console->progress);
    hone_note("%s on %s: %s search, %u %s, into %s", hone_store_sweep(setup->store)->name, ready->device.model,
              hone_strategy_name(setup->strategy), ranks, ranks > 1 ? "ranks" : "rank", setup->store_path);
    if (!console->job->launched && ready->visible_devices > 1)
        hone_note("this uses 1 of %u GPUs; to use them all: mpirun -np %u %s", ready->visible_devices,
                  ready->visible_devices, hone_bytes_text(&console->options->resume_line));
}

static void stepped(void *context, const struct hone_coordinator *coordinator, double now_s)
{
    hone_progress_update(&((struct hone_console *)context)->progress, coordinator, now_s);
}

static void note(void *context, const char *text)
{
    hone_progress_clear(&((struct hone_console *)context)->progress);
    hone_note("%s", text);
}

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

/* The first row with the most common failure, or NULL. It counts the rows of each status. */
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

static bool excludes_any(const struct hone_sweep *sweep)
{
    bool any = false;
    for (size_t i = 0; i < sweep->row_count; i++)
        any |= !sweep->rows[i].in_space;
    return any;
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
    else if (counts[HONE_STATUS_OK] && !excludes_any(sweep))
        hone_fail(error, HONE_FAULT_SYSTEM,
                  "no configuration has a value of %s for every workload; check the Objective, or raise the budget",
                  sweep->objectives.items[0].name);
    else if (sweep->row_count)
        hone_fail(error, HONE_FAULT_SYSTEM,
                  "the present values and conditions exclude every configuration that was ok; loosen them, or raise "
                  "the budget");
    else
        hone_fail(error, HONE_FAULT_SYSTEM,
                  "no configuration is ok, as the budget was spent before one was evaluated; raise it, or run the same "
                  "command again for a first result");
    hone_bytes_free(&path);
}

static bool is_empty_shard(const struct hone_sweep_setup *setup)
{
    bool empty = true;
    for (uint32_t v = 0; v < setup->variant_count; v++)
        empty &= hone_space_size(setup->assignments[v].shard).valid == 0;
    return empty;
}

static void saved(void *context, uint64_t evaluated, struct hone_error *error)
{
    struct hone_console *console = context;
    const struct hone_sweep_setup *setup = console->setup;
    if (hone_signal_is_term())
        hone_job_print_past_launcher();
    hone_progress_clear(&console->progress);
    if (hone_store_set_aside(setup->store))
        hone_note("the old store is now %s", hone_store_set_aside(setup->store));
    if (hone_store_kept_journal(setup->store))
        hone_note("%s is open for writing in another program, so the new results stay in %s, where hone's commands "
                  "find them; to move them into the file, close it there and resume the sweep",
                  setup->store_path, hone_store_kept_journal(setup->store));
    const struct hone_sweep *sweep = hone_store_sweep(setup->store);
    bool won = has_winner(sweep);
    struct hone_present_problem *present = hone_present_problem_find(sweep, setup->store_path);
    struct hone_bytes text = {0};
    if (console->options->json) {
        json_t *summary = hone_summary_json(sweep, present);
        json_object_set_new(summary, "evaluated", json_integer((json_int_t)evaluated));
        hone_json_append(summary, &text);
    } else if (won) {
        hone_summary_text(sweep, setup->store_path, present, &text);
    }
    hone_present_problem_destroy(present);
    hone_output_print(&text, error->fault ? NULL : error);
    hone_bytes_free(&text);

    if (error->fault == HONE_FAULT_INTERRUPTED)
        hone_fail(error, error->fault, "%s; %s has %zu results. To resume%s: %s", error->message, setup->store_path,
                  sweep->row_count, console->job->launched ? ", with any number of ranks" : "",
                  hone_bytes_text(&console->options->resume_line));
    else if (!error->fault && !won && !is_empty_shard(setup))
        explain_no_winner(setup, sweep, error);
}

struct hone_sweep_observer hone_console_observer(struct hone_console *console)
{
    return (struct hone_sweep_observer){console, hone_signal_caught, started, found_device, stepped, note, saved};
}
