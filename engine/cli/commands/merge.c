#include <limits.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/sweep/ranking.h"
#include "engine/cli/commands.h"
#include "engine/sweep/edited_files.h"
#include "io/output.h"
#include "io/store/merge.h"
#include "io/store/store.h"

static void add_run(struct hone_sweep *sweep, const struct hone_options *options)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    hone_sweep_add_run(sweep, &(struct hone_run){.command = hone_bytes_text(&options->command_line),
                                                 .version = HONE_VERSION,
                                                 .host = host,
                                                 .strategy = "",
                                                 .started = hone_unix_time_s()});
}

static bool needs_playoff(const struct hone_sweep *sweep)
{
    struct hone_arena arena = {0};
    size_t count;
    const struct hone_ranking *rankings = hone_rankings(sweep, 1, &arena, &count);
    bool needed = false;
    for (size_t i = 0; i < count; i++)
        needed |= rankings[i].place_count && rankings[i].provisional;
    hone_arena_clear(&arena);
    return needed;
}

static bool report(const struct hone_sweep *sweep, const struct hone_options *options, struct hone_error *error)
{
    size_t stores = options->operands.count, outside = 0;
    for (size_t i = 0; i < sweep->row_count; i++)
        outside += !sweep->rows[i].in_space;
    struct hone_bytes text = {0};
    hone_bytes_printf(&text, "%s: %zu result%s from %zu store%s", options->output, sweep->row_count,
                      sweep->row_count == 1 ? "" : "s", stores, stores == 1 ? "" : "s");
    if (outside)
        hone_bytes_printf(&text, ", %zu of them outside the space that was tuned last", outside);
    hone_bytes_puts(&text, "\n");
    bool unfinished = sweep->state != HONE_STATE_COMPLETE;
    if (unfinished || needs_playoff(sweep)) {
        hone_bytes_printf(&text, "To %s, tune the problem without --shard and with -o ",
                          unfinished ? "evaluate what is missing and hold the playoff" : "hold the playoff");
        hone_shell_quote(options->output, &text);
        hone_bytes_puts(&text, "\n");
    }
    bool done = hone_output_print(&text, error);
    hone_bytes_free(&text);
    return done;
}

static bool run_merge(const struct hone_options *options, struct hone_error *error)
{
    const struct hone_texts *paths = &options->operands;
    if (!options->output)
        return hone_fail(error, HONE_FAULT_INPUT, "the merged store has no name; write hone merge STORE... -o FILE");
    struct hone_sweep **sweeps = hone_sweeps_load(paths->items, paths->count, error);
    struct hone_sweep *merged = sweeps ? hone_sweeps_merge((const struct hone_sweep *const *)sweeps, paths->items,
                                                           paths->count, hone_rows_survive_edits, error)
                                       : NULL;
    hone_sweeps_destroy(sweeps, paths->count);
    if (!merged)
        return false;
    add_run(merged, options);
    bool done = hone_store_save(options->output, merged, error) && report(merged, options, error);
    hone_sweep_destroy(merged);
    return done;
}

const struct hone_command hone_merge_command = {
    .name = "merge",
    .operands = "STORE...",
    .summary = "join stores of one problem, such as its shards",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options = (const char *const[]){"output", NULL},
    .run = run_merge,
};
