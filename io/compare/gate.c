/* The rule of `hone compare --fail-slower`. */
#include "io/compare/phrases.h"
#include "io/summary/terminal.h"

enum {
    MOST_NAMED_WORKLOADS = 10,
};

static bool is_beyond(const struct hone_change *change, double share)
{
    return 1 / change->speedup - 1 > share + 1e-12;
}

static void note_workload(const struct hone_comparison *comparison, const struct hone_compared_workload *workload,
                          struct hone_bytes *notes)
{
    struct hone_arena arena = {0};
    const struct hone_change *change = &workload->winners;
    const char *name = hone_workload_name(comparison, workload, &arena), *colon = *name ? ": " : "";
    if (change->verdict == HONE_VERDICT_LOST)
        hone_terminal_line(notes, 0, "%s%sthe new sweep has no winner", name, colon);
    else
        hone_terminal_line(
            notes, 0, "%s%s%sthe winner is %s, %s noise of %s", change->verdict == HONE_VERDICT_SAME ? "warning: " : "",
            name, colon, hone_label_change(comparison, change->speedup).text,
            change->verdict == HONE_VERDICT_SAME ? "but within a" : "with a", hone_label_share(change->noise).text);
    hone_arena_clear(&arena);
}

/* Counts the workloads with a verdict that are beyond the limit or lost, and names the first few. */
static size_t note_workloads(const struct hone_comparison *comparison, enum hone_verdict verdict, double share,
                             struct hone_bytes *notes)
{
    size_t count = 0;
    for (size_t w = 0; w < comparison->workload_count; w++) {
        const struct hone_change *change = &comparison->workloads[w].winners;
        if (change->verdict == verdict && (verdict == HONE_VERDICT_LOST || is_beyond(change, share)) &&
            count++ < MOST_NAMED_WORKLOADS)
            note_workload(comparison, &comparison->workloads[w], notes);
    }
    if (count > MOST_NAMED_WORKLOADS)
        hone_terminal_line(notes, 0, "and %zu more like these", count - MOST_NAMED_WORKLOADS);
    return count;
}

static void note_doubts(const struct hone_comparison *comparison, struct hone_bytes *notes)
{
    const struct hone_analysis *new = &comparison->analyses[HONE_NEW];
    if (comparison->counts[HONE_VERDICT_REMOVED])
        hone_terminal_line(notes, 0, "warning: the new sweep lacks %zu of the old one's workloads",
                           comparison->counts[HONE_VERDICT_REMOVED]);
    for (enum hone_side side = 0; side < HONE_SIDE_COUNT; side++)
        if (hone_compared_sweep(comparison, side)->state != HONE_STATE_COMPLETE)
            hone_terminal_line(notes, 0, "warning: the %s sweep is not complete", hone_side_names[side]);
    if (new->unchecked)
        hone_terminal_line(notes, 0, "warning: the new sweep's outputs were not checked");
    if (!comparison->measure.is_timed)
        hone_terminal_line(notes, 0, "warning: the limit holds for %s, and not for the time", comparison->measure.name);
}

bool hone_comparison_passes(const struct hone_comparison *comparison, double share, struct hone_bytes *notes,
                            struct hone_error *error)
{
    const struct hone_sweep *old = hone_compared_sweep(comparison, HONE_OLD);
    const struct hone_sweep *new = hone_compared_sweep(comparison, HONE_NEW);
    const size_t *counts = comparison->counts;
    if (old->settings.warm_cache != new->settings.warm_cache)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "--fail-slower: only one sweep had warm caches; tune both with --warm-cache, or both without");
    if (!(counts[HONE_VERDICT_BETTER] + counts[HONE_VERDICT_WORSE] + counts[HONE_VERDICT_SAME] +
          counts[HONE_VERDICT_LOST]))
        return hone_fail(error, HONE_FAULT_INPUT,
                         "--fail-slower: nothing can be compared: no workload that has a winner in %s is in %s, on a "
                         "matching device",
                         comparison->paths[HONE_OLD], comparison->paths[HONE_NEW]);
    note_doubts(comparison, notes);
    note_workloads(comparison, HONE_VERDICT_SAME, share, notes);
    size_t failed = note_workloads(comparison, HONE_VERDICT_WORSE, share, notes);
    failed += note_workloads(comparison, HONE_VERDICT_LOST, share, notes);
    return !failed || hone_fail(error, HONE_FAULT_SYSTEM, "--fail-slower %g: a regression in %zu workload%s",
                                100 * share, failed, failed > 1 ? "s" : "");
}
