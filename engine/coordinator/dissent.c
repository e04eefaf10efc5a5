/* A vote asks only a few configurations, so the sweep may find later that many disagree with its outcome. The
 * *dissenters* of a group are its largest set of configurations with one and the same wrong output. If they are a third
 * of the space or more, nobody can say which output is right, and the sweep stops.
 *
 * Their share of the rows says little: a sweep may have few rows, a strategy that learns stays in one corner, and wrong
 * results arrive sooner than those that are timed. So the share of the space is estimated, and on the low side. The
 * dissenters mark out a *region*, the configurations with the parameter values that they have. Of those without a row,
 * the ones outside the region count as agreeing with the vote, and the ones inside as dissenting at the least rate that
 * the region's rows support. Once every configuration has its row, this is a plain count.
 *
 * A kernel that tunes types and is its own reference has had no vote at all. There each combination of types is a
 * group. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/precision.h"
#include "engine/coordinator/state.h"

enum {
    LEAST_UNANIMOUS = 5,  /* dissenters that speak for their whole region, if it has no other output */
    MOST_SURVEYED = 4096, /* configurations; a larger space is sampled */
};

static const double same_output_below = 0.01; /* as a difference of signatures */

/* A row with a wrong output that has a signature. */
struct wrong_row {
    size_t group, trial;
    uint32_t case_index;
    double signature;
};

/* One parameter of the region. */
struct values {
    bool *has;      /* for each value: a dissenter has it */
    uint32_t count; /* of those values */
    bool bounds;    /* the region has only those values */
    bool shared;    /* an `ok` row has one of them too */
};

struct dissent {
    const struct hone_layout *layout;
    const struct hone_standings *standings;
    size_t count; /* of dissenters */
    uint32_t case_index;
    hone_choice example[HONE_MAX_DIMENSIONS];
    struct values values[HONE_MAX_DIMENSIONS];

    /* Configurations of the group. One that failed to run gives no output, and is in none of these. */
    size_t ok;
    size_t tried, tried_in_region;     /* with an output, or being evaluated */
    double untried, untried_in_region; /* estimates, in a large space */
};

static void mark_region(struct dissent *dissent, const struct wrong_row *dissenters, struct hone_arena *arena)
{
    for (uint32_t d = 0; d < dissent->layout->parameter_count; d++) {
        struct values *values = &dissent->values[d];
        values->has = hone_arena_alloc(arena, dissent->layout->dimensions[d].count, sizeof(bool));
        for (size_t i = 0; i < dissent->count; i++) {
            const hone_choice *configuration =
                hone_keyset_key(&dissent->standings->configurations, dissenters[i].trial);
            values->count += !values->has[configuration[d]];
            values->has[configuration[d]] = true;
        }
        /* Values are missing by chance unless many are, and the others come up repeatedly. */
        values->bounds = 2 * (size_t)values->count <= HONE_MIN(dissent->layout->dimensions[d].count, dissent->count);
    }
}

static bool is_in_region(const struct dissent *dissent, const hone_choice *point)
{
    for (uint32_t d = 0; d < dissent->layout->parameter_count; d++)
        if (dissent->values[d].bounds && !dissent->values[d].has[point[d]])
            return false;
    return true;
}

static bool is_in_group(const struct dissent *dissent, const hone_choice *point)
{
    return hone_layout_same_output(dissent->layout, point, dissent->example) &&
           hone_same_types(dissent->layout, point, dissent->example);
}

/* `evaluating` says whether the trials that have no row yet are being evaluated. */
static void count_tried(struct dissent *dissent, bool evaluating)
{
    for (size_t trial = 0; trial < dissent->standings->configurations.count; trial++) {
        const struct hone_cell *cell = hone_standings_cell(dissent->standings, trial, dissent->case_index);
        bool ok = cell->has_row && cell->status == HONE_STATUS_OK;
        bool tried = cell->has_row ? ok || cell->status == HONE_STATUS_WRONG_OUTPUT : evaluating;
        hone_choice point[HONE_MAX_DIMENSIONS];
        hone_standings_point(dissent->standings, trial, dissent->case_index, point);
        if (!tried || !is_in_group(dissent, point))
            continue;
        dissent->ok += ok;
        dissent->tried++;
        dissent->tried_in_region += is_in_region(dissent, point);
        for (uint32_t d = 0; ok && d < dissent->layout->parameter_count; d++)
            dissent->values[d].shared |= dissent->values[d].has[point[d]];
    }
}

/* The sample is always the same, so a resumed sweep comes to the same verdict. */
static void count_untried(struct dissent *dissent, const struct hone_space *space, bool evaluating)
{
    bool is_small = hone_space_is_listed(space) && hone_space_count(space) <= MOST_SURVEYED;
    uint64_t surveyed = is_small ? hone_space_count(space) : MOST_SURVEYED;
    double weight = hone_space_size(space).valid / (double)surveyed;
    struct hone_random random = {0};
    hone_choice point[HONE_MAX_DIMENSIONS];
    memcpy(point, dissent->example, sizeof point);
    for (uint64_t i = 0; i < surveyed; i++) {
        if (is_small)
            hone_space_at(space, i, point);
        else
            hone_space_sample(space, &random, point);
        size_t trial = hone_keyset_find(&dissent->standings->configurations, point);
        if ((trial != HONE_ABSENT &&
             (evaluating || hone_standings_cell(dissent->standings, trial, dissent->case_index)->has_row)) ||
            !is_in_group(dissent, point))
            continue;
        dissent->untried += weight;
        dissent->untried_in_region += is_in_region(dissent, point) ? weight : 0;
    }
}

static bool is_a_third(const struct dissent *dissent)
{
    double count = (double)dissent->count, tried = (double)dissent->tried_in_region;
    bool unanimous = dissent->count == dissent->tried_in_region && dissent->count >= LEAST_UNANIMOUS;
    double three_standard_errors = 1.5 / sqrt(tried); /* at most, whatever the true rate is */
    double rate = unanimous ? 1 : fmax(count / tried - three_standard_errors, 0);
    return 3 * (count + rate * dissent->untried_in_region) >= (double)dissent->tried + dissent->untried;
}

/* The parameter in which no dissenter has the value of an `ok` row, or NULL. Of several it is the one in which the
 * dissenters have fewest values, as that is least likely to be chance. */
static const char *separating_parameter(const struct dissent *dissent)
{
    const struct values *best = NULL;
    for (uint32_t d = 0; dissent->ok && d < dissent->layout->parameter_count; d++)
        if (!dissent->values[d].shared && (!best || dissent->values[d].count < best->count))
            best = &dissent->values[d];
    return best ? dissent->layout->dimensions[best - dissent->values].name : NULL;
}

static void stop(struct hone_coordinator *coordinator, const struct search *search, const struct dissent *dissent)
{
    const char *parameter = separating_parameter(dissent);
    struct hone_bytes example = {0};
    hone_layout_format(dissent->layout, dissent->example, 0, dissent->layout->count, &example);
    hone_coordinator_fail(
        coordinator, HONE_FAULT_SYSTEM,
        "%s: %s cannot decide which output is right: on %s, a third of the space or more agrees on another "
        "one (so far %zu configurations, such as %s, against %zu that are ok), and %s separates them. If %s is "
        "meant to change the output, give it "
        "\"ChangesOutput\": true; if not, add a ReferenceKernel, or a Baseline that is right. Then tune with "
        "--fresh, which moves these results aside",
        coordinator->setup.sweep->problem_path,
        coordinator->setup.reference_kind == HONE_REFERENCE_VOTE ? "the vote" : "without a reference, hone",
        coordinator->models[search->model].device.model, dissent->count, hone_bytes_text(&example), dissent->ok,
        parameter ? parameter : "no single parameter", parameter ? parameter : "a parameter");
    hone_bytes_free(&example);
}

/* Sums in 16 bits may rightly be further off than is allowed, so they count only where no types compute in more. */
static bool may_be_rounding(const struct hone_problem *problem, const hone_choice *point)
{
    if (hone_type_traits[hone_working_kind(problem, point)].bytes > 2)
        return false;
    hone_choice finest[HONE_MAX_DIMENSIONS];
    memcpy(finest, point, sizeof finest);
    for (uint32_t p = 0; p < problem->layout.parameter_count; p++) {
        const struct hone_dimension *parameter = &problem->layout.dimensions[p];
        for (hone_choice c = 0; hone_is_type_parameter(parameter) && c < parameter->count; c++)
            finest[p] = parameter->type_bytes[c] > parameter->type_bytes[finest[p]] ? c : finest[p];
    }
    return hone_type_traits[hone_working_kind(problem, finest)].bytes > 2;
}

static void judge_group(struct hone_coordinator *coordinator, const struct search *search,
                        const struct wrong_row *dissenters, size_t count)
{
    struct dissent dissent = {coordinator->layout, &search->standings, count, .case_index = dissenters->case_index};
    hone_standings_point(dissent.standings, dissenters->trial, dissent.case_index, dissent.example);
    bool has_voted = coordinator->setup.reference_kind == HONE_REFERENCE_VOTE;
    if (!has_voted && may_be_rounding(coordinator->setup.problem, dissent.example))
        return;
    struct hone_arena arena = {0};
    mark_region(&dissent, dissenters, &arena);
    count_tried(&dissent, search->open_tasks > 0);
    count_untried(&dissent, search->assignment->whole, search->open_tasks > 0);
    /* Types in which nothing is ok are at odds with the wider ones, and those are to be believed. */
    if (is_a_third(&dissent) && (has_voted || dissent.ok))
        stop(coordinator, search, &dissent);
    hone_arena_clear(&arena);
}

static int by_group_and_signature(const void *left, const void *right)
{
    const struct wrong_row *a = left, *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return (a->signature > b->signature) - (a->signature < b->signature);
}

/* Sorted by group and signature. The caller frees them. */
static struct wrong_row *list_wrong_rows(const struct hone_layout *layout, const struct hone_standings *standings,
                                         size_t *count)
{
    struct wrong_row *rows = hone_alloc(standings->signature_count, sizeof *rows);
    struct hone_keyset groups = {.key_bytes = layout->count * sizeof(hone_choice)};
    *count = 0;
    for (size_t trial = 0; trial < standings->configurations.count; trial++)
        for (uint32_t c = 0; c < standings->case_count; c++) {
            const struct hone_cell *cell = hone_standings_cell(standings, trial, c);
            if (!cell->has_row || !isfinite(cell->wrong_signature))
                continue;
            hone_choice point[HONE_MAX_DIMENSIONS], key[HONE_MAX_DIMENSIONS];
            hone_standings_point(standings, trial, c, point);
            hone_layout_output_key(layout, point, key);
            for (uint32_t p = 0; p < layout->parameter_count; p++)
                key[p] = hone_is_type_parameter(&layout->dimensions[p]) ? point[p] : key[p];
            rows[(*count)++] = (struct wrong_row){hone_keyset_add(&groups, key, NULL), trial, c, cell->wrong_signature};
        }
    hone_keyset_clear(&groups);
    qsort(rows, *count, sizeof *rows, by_group_and_signature);
    return rows;
}

void hone_dissent_judge(struct hone_coordinator *coordinator, struct search *search)
{
    const struct hone_coordinator_setup *setup = &coordinator->setup;
    bool is_disputable =
        setup->reference_kind == HONE_REFERENCE_VOTE ||
        (setup->reference_kind == HONE_REFERENCE_KERNEL && setup->problem && setup->problem->is_own_reference);
    if (!is_disputable || search->standings.signature_count < 2)
        return;
    search->judged_signatures = search->standings.signature_count;
    size_t count;
    struct wrong_row *rows = list_wrong_rows(coordinator->layout, &search->standings, &count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t best = first, best_count = 0;
        for (size_t from = first; end < count && rows[end].group == rows[first].group; end++) {
            while (rows[end].signature - rows[from].signature >= same_output_below)
                from++;
            if (end + 1 - from > best_count) {
                best = from;
                best_count = end + 1 - from;
            }
        }
        if (best_count >= 2)
            judge_group(coordinator, search, &rows[best], best_count);
    }
    free(rows);
}

void hone_dissent_watch(struct hone_coordinator *coordinator, struct search *search)
{
    if (search->standings.signature_count > search->judged_signatures + search->judged_signatures / 4)
        hone_dissent_judge(coordinator, search);
}
