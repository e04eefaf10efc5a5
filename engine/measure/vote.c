/* Finds the expected output of a problem that names none: the one that most configurations agree on. */
#include <string.h>

#include "engine/measure/check.h"
#include "engine/measure/data/sample.h"
#include "engine/measure/edges.h"
#include "engine/measure/reference.h"

struct voter {
    struct hone_loaded_point loaded;
    struct hone_outcome outcome;
    uint32_t party;                 /* the first voter with the same output */
    struct hone_expected *expected; /* a party's first voter has its output */
    uint32_t votes;                 /* and its count */
    const char *difference;         /* from the first voter's output, or why it has none */
};

struct vote {
    struct hone_measurer *measurer;
    struct voter *voters;
    uint32_t count;
    struct hone_arena arena;
};

/* Makes a set whose expected outputs are those of the point's last run. */
static bool capture(struct hone_loaded_point *loaded, struct hone_expected **expected, struct hone_error *error)
{
    *expected =
        hone_expected_create(loaded->buffers, loaded->entry->point, loaded->entry->point, loaded->entry->binary);
    (*expected)->reference_s = 1e-3 * loaded->checked_ms;
    return hone_expected_capture(*expected, loaded->plan.extents, error) ||
           hone_measurer_explain_memory(loaded->measurer, error);
}

bool hone_measurer_voter_check(struct hone_measurer *measurer, const struct hone_entry *entry, struct hone_arena *arena,
                               struct hone_outcome *outcome, struct hone_error *error)
{
    struct hone_loaded_point loaded = {
        measurer, hone_problem_reference_program(measurer->problem), entry, 0, arena, .outcome = outcome};
    struct hone_expected *own = NULL;
    bool done = hone_loaded_open(&loaded, error);
    /* What the problem names has no rival, and is proved when it is adopted. */
    enum hone_bands bands = measurer->problem->reference_kind == HONE_REFERENCE_VOTE ? HONE_BANDS_COUNT : 0;
    while (done && hone_loaded_is_ok(&loaded) && bands--) {
        hone_loaded_use(&loaded, own, bands);
        done = hone_check_run(&loaded, own ? HONE_UNSTEADY : "", error) &&
               (own || !hone_loaded_is_ok(&loaded) || capture(&loaded, &own, error));
        if (own)
            own->is_in_doubt = true;
    }
    if (done && hone_loaded_is_ok(&loaded))
        outcome->result.time_ms = loaded.checked_ms;
    hone_loaded_close(&loaded, done);
    hone_expected_destroy(own);
    return done;
}

static bool agrees(struct vote *vote, struct voter *voter, struct hone_expected *expected, bool *same,
                   struct hone_error *error)
{
    struct hone_grade *grades = hone_arena_alloc(&vote->arena, vote->measurer->problem->argument_count, sizeof *grades);
    struct hone_bytes message = {0};
    bool done = hone_check_outputs(vote->measurer, expected, voter->loaded.plan.extents, grades, &message, error);
    *same = !message.size;
    if (!*same && !voter->difference)
        voter->difference = hone_arena_strdup(&vote->arena, hone_bytes_text(&message));
    hone_bytes_free(&message);
    return done;
}

static bool cast(struct vote *vote, uint32_t v, struct hone_error *error)
{
    struct voter *voter = &vote->voters[v];
    voter->party = v;
    if (!hone_loaded_open(&voter->loaded, error) || !hone_check_run(&voter->loaded, "", error))
        return false;
    if (!hone_loaded_is_ok(&voter->loaded)) {
        voter->difference = voter->outcome.result.message;
        return true;
    }
    for (uint32_t p = 0; p < v && voter->party == v; p++) {
        bool same = false;
        if (vote->voters[p].expected && !agrees(vote, voter, vote->voters[p].expected, &same, error))
            return false;
        voter->party = same ? p : v;
    }
    vote->voters[voter->party].votes++;
    return voter->party != v || capture(&voter->loaded, &voter->expected, error);
}

/* How many values a parameter has among the voters, or 0 if two parties share one. */
static uint32_t separating_values(const struct vote *vote, uint32_t parameter)
{
    uint32_t values = 0;
    for (const struct voter *voter = vote->voters; voter < vote->voters + vote->count; voter++) {
        bool is_new = true;
        for (const struct voter *other = vote->voters; other < voter; other++)
            if (other->loaded.entry->point[parameter] == voter->loaded.entry->point[parameter]) {
                if (other->party != voter->party)
                    return 0;
                is_new = false;
            }
        values += is_new;
    }
    return values;
}

/* The fewer values it takes to separate the parties, the less likely that is chance. */
static void name_separators(const struct vote *vote, struct hone_bytes *text)
{
    const struct hone_layout *layout = &vote->measurer->problem->layout;
    uint32_t fewest = UINT32_MAX;
    for (uint32_t d = 0; d < layout->parameter_count; d++) {
        uint32_t values = separating_values(vote, d);
        fewest = values ? HONE_MIN(fewest, values) : fewest;
    }
    for (uint32_t d = 0; d < layout->parameter_count; d++)
        if (separating_values(vote, d) == fewest)
            hone_bytes_printf(text, "%s%s", text->size ? " or " : "", layout->dimensions[d].name);
}

static void list_parties(const struct vote *vote, struct hone_bytes *text)
{
    const struct hone_layout *layout = &vote->measurer->problem->layout;
    for (uint32_t p = 0; p < vote->count; p++)
        for (uint32_t v = p; v < vote->count; v++)
            if (vote->voters[v].party == p) {
                hone_bytes_puts(text, v > p ? ", " : p ? " | " : "");
                hone_layout_format(layout, vote->voters[v].loaded.entry->point, 0, layout->parameter_count, text);
            }
}

static bool refuse(const struct vote *vote, bool has_majority, struct hone_error *error)
{
    struct hone_bytes separators = {0}, parties = {0};
    name_separators(vote, &separators);
    list_parties(vote, &parties);
    const struct voter *dissenter = vote->voters;
    while (!dissenter->difference)
        dissenter++;
    hone_fail(
        error, HONE_FAULT_INPUT,
        "%s: KernelSpecification: the problem names no expected output, and %s; %s separates the outputs (%.*s); add a "
        "ReferenceKernel, ReferenceArguments or a Baseline, or, if the outputs rightly differ, \"ChangesOutput\": "
        "true to the parameter or a Check to the argument. By output, the vote was: %s",
        vote->measurer->problem->path,
        has_majority ? "the defaults are outvoted" : "no majority of its configurations agrees on one",
        separators.size ? hone_bytes_text(&separators) : "no single parameter",
        (int)strcspn(dissenter->difference, ";"), dissenter->difference, hone_bytes_text(&parties));
    hone_bytes_free(&parties);
    hone_bytes_free(&separators);
    return false;
}

/* Holds the others against the winner as a sweep and a playoff would. One that fails on other inputs leaves its party,
 * for that of the first to fail there; one that only writes more than the winner ends the vote. */
static bool confirm(struct vote *vote, uint32_t winner, struct hone_expected *expected, struct hone_error *error)
{
    struct hone_loaded_point **allies = hone_arena_alloc(&vote->arena, vote->count, sizeof(struct hone_loaded_point *));
    uint32_t ally_count = 0, leavers = winner;
    for (uint32_t v = 0; v < vote->count; v++) {
        struct voter *voter = &vote->voters[v];
        if (v == winner || (voter->party == winner && !expected->second && !expected->blind))
            continue;
        if (!hone_check_second_set(&voter->loaded, expected, HONE_BANDS_NAN, "", error))
            return false;
        if (voter->party == winner)
            allies[ally_count++] = &voter->loaded;
    }
    if (!hone_check_edges(vote->measurer, expected, allies, ally_count, error))
        return false;
    for (uint32_t v = 0; v < vote->count; v++) {
        struct voter *voter = &vote->voters[v];
        if (voter->party != winner || hone_loaded_is_ok(&voter->loaded))
            continue;
        voter->party = leavers = leavers == winner ? v : leavers;
        voter->difference = voter->outcome.result.message;
        vote->voters[winner].votes--;
        vote->voters[leavers].votes++;
    }
    return true;
}

static bool has_majority_party(const struct vote *vote)
{
    bool has = false;
    for (uint32_t v = 0; v < vote->count; v++)
        has |= 2 * vote->voters[v].votes > vote->count;
    return has;
}

static struct hone_expected *adopt(struct hone_measurer *measurer, const struct hone_entry *entry, uint32_t index,
                                   struct hone_bytes *sample, struct hone_error *error)
{
    if (!hone_reference_adopt(measurer, entry->point, entry, index, (struct hone_reader){0}, error))
        return NULL;
    struct hone_expected *expected = hone_measurer_find_expected(measurer->workloads, entry->point);
    hone_sample_encode(expected, sample);
    return expected;
}

static bool decide(struct vote *vote, bool defaults_vote, uint32_t *winner, struct hone_bytes *sample,
                   struct hone_error *error)
{
    *winner = 0;
    for (uint32_t v = 0; v < vote->count; v++) {
        *winner = vote->voters[v].votes > vote->voters[*winner].votes ? v : *winner;
        hone_expected_destroy(vote->voters[v].expected);
        vote->voters[v].expected = NULL;
    }
    struct voter *first = &vote->voters[*winner];
    if (!has_majority_party(vote) || (defaults_vote && *winner != 0))
        return refuse(vote, has_majority_party(vote), error);
    struct hone_expected *expected = adopt(vote->measurer, first->loaded.entry, *winner, sample, error);
    return expected && confirm(vote, *winner, expected, error) &&
           (2 * first->votes > vote->count || refuse(vote, defaults_vote && has_majority_party(vote), error));
}

bool hone_measurer_vote(struct hone_measurer *measurer, const struct hone_entry *entries, uint32_t count,
                        bool defaults_vote, uint32_t *winner, struct hone_bytes *sample, struct hone_error *error)
{
    struct vote vote = {.measurer = measurer};
    vote.voters = hone_arena_alloc(&vote.arena, count, sizeof *vote.voters);
    if (count == 1) {
        *winner = 0;
        return adopt(measurer, entries, 0, sample, error);
    }
    bool done = count > 0 || hone_fail(error, HONE_FAULT_SYSTEM, "%s: a vote has no voters", measurer->problem->path);
    for (; done && vote.count < count; vote.count++) {
        struct voter *voter = &vote.voters[vote.count];
        voter->loaded =
            (struct hone_loaded_point){measurer,    &measurer->problem->program, &entries[vote.count], vote.count,
                                       &vote.arena, .outcome = &voter->outcome,  .is_voter = true};
        done = cast(&vote, vote.count, error);
    }
    done = done && decide(&vote, defaults_vote, winner, sample, error);
    for (struct voter *voter = vote.voters; voter < vote.voters + vote.count; voter++) {
        hone_expected_destroy(voter->expected);
        hone_loaded_close(&voter->loaded, done);
    }
    hone_arena_clear(&vote.arena);
    return done;
}
