/* Finds the expected output of a problem that names none: the one that most configurations agree on. */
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

static bool agrees(struct vote *vote, struct voter *voter, const struct hone_expected *expected, bool *same,
                   struct hone_error *error)
{
    struct hone_builtins *builtins = &vote->measurer->builtins;
    const struct hone_extent *extents = voter->loaded.plan.extents;
    struct hone_bytes message = {0};
    bool done = hone_builtins_clear(builtins, 0, builtins->slot_count, error) &&
                hone_expected_compare(expected, extents, error) && hone_builtins_read(builtins, error);
    for (uint32_t a = 0; done && !message.size && a < vote->measurer->problem->argument_count; a++) {
        struct hone_grade grade;
        done = !hone_needs_reference(&vote->measurer->problem->arguments[a]) ||
               hone_expected_grade(expected, a, extents, &grade, &message, error);
    }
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
    if (!hone_loaded_open(&voter->loaded, error) || !hone_loaded_check(&voter->loaded, error))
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
    if (voter->party != v)
        return true;
    voter->expected = hone_expected_create(voter->loaded.buffers, voter->loaded.entry->point);
    return hone_measurer_make_values(vote->measurer, voter->expected, voter->loaded.plan.extents, true, error);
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
        "%s: KernelSpecification: the problem names no expected output, and %s; %s separates the outputs (%s); add a "
        "ReferenceKernel, ReferenceArguments or a Baseline, or, if the outputs rightly differ, \"ChangesOutput\": "
        "true to the parameter or a Check to the argument. By output, the vote was: %s",
        vote->measurer->problem->path,
        has_majority ? "the defaults are outvoted" : "no majority of its configurations agrees on one",
        separators.size ? hone_bytes_text(&separators) : "no single parameter", dissenter->difference,
        hone_bytes_text(&parties));
    hone_bytes_free(&parties);
    hone_bytes_free(&separators);
    return false;
}

static bool decide(struct vote *vote, bool defaults_vote, uint32_t *winner, struct hone_bytes *sample,
                   struct hone_error *error)
{
    *winner = 0;
    for (uint32_t v = 1; v < vote->count; v++)
        *winner = vote->voters[v].votes > vote->voters[*winner].votes ? v : *winner;
    struct voter *first = &vote->voters[*winner];
    bool has_majority = 2 * first->votes > vote->count;
    if (!has_majority || (defaults_vote && *winner != 0))
        return refuse(vote, has_majority, error);
    if (!hone_expected_sample(first->expected, sample, error))
        return false;
    struct hone_expected *expected = first->expected;
    first->expected = NULL;
    return hone_reference_adopt(vote->measurer, expected, &first->loaded, error);
}

bool hone_measurer_vote(struct hone_measurer *measurer, const struct hone_entry *entries, uint32_t count,
                        bool defaults_vote, uint32_t *winner, struct hone_bytes *sample, struct hone_error *error)
{
    struct vote vote = {.measurer = measurer};
    vote.voters = hone_arena_alloc(&vote.arena, count, sizeof *vote.voters);
    bool done = count > 0 || hone_fail(error, HONE_FAULT_SYSTEM, "%s: a vote has no voters", measurer->problem->path);
    for (; done && vote.count < count; vote.count++) {
        struct voter *voter = &vote.voters[vote.count];
        voter->loaded =
            (struct hone_loaded_point){measurer,    &measurer->problem->program, &entries[vote.count], vote.count,
                                       &vote.arena, .outcome = &voter->outcome};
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
