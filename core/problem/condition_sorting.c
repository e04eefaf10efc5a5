#include "core/problem/condition_sorting.h"

#include <stdlib.h>

enum {
    LARGEST_UNPRUNED = 1000, /* combinations. A small space loses little by rows that say why they are `unsupported` */
    PROBES = 1024,
    MOST_COPIES = 32, /* of a part, each for other Runtime values. Every copy slows the listing */
};

/* What a late condition says of a configuration alone. */
struct implied {
    const struct hone_expr *expr; /* NULL if it says nothing */
    bool is_whole;                /* it leaves nothing to test at a point */
};

static bool is_late(const struct hone_problem *problem, const struct hone_expr *expr)
{
    uint32_t first = hone_first_case_axis(&problem->layout), count = problem->layout.count - first;
    return (count && hone_expr_uses(expr, first, count)) || hone_problem_uses_limits(problem, expr);
}

/* Sets the Runtime axes that `part` reads to their combination of that number. Returns how many there are. */
static uint64_t bind_runtime_axes(const struct hone_problem *problem, const struct hone_expr *part, uint64_t number,
                                  struct hone_value *slots)
{
    uint64_t combinations = 1;
    for (uint32_t d = hone_first_case_axis(&problem->layout); d < problem->layout.count; d++) {
        const struct hone_dimension *axis = &problem->layout.dimensions[d];
        if (hone_expr_uses(part, d, 1)) {
            slots[d] = axis->values[number / combinations % axis->count];
            combinations *= axis->count;
        }
    }
    return combinations;
}

/* A part at all its Runtime values; or, if they are many, at the first, the last and some between. */
static const struct hone_expr *at_runtime_values(const struct hone_problem *problem, const struct hone_expr *part,
                                                 bool *is_whole, struct hone_arena *arena)
{
    struct hone_value slots[HONE_MAX_DIMENSIONS];
    const struct hone_expr *copies[MOST_COPIES];
    uint32_t first = hone_first_case_axis(&problem->layout);
    uint64_t combinations = bind_runtime_axes(problem, part, 0, slots), count = HONE_MIN(combinations, MOST_COPIES);
    for (uint64_t i = 0; i < count; i++) {
        bind_runtime_axes(problem, part, i ? i * (combinations - 1) / (count - 1) : 0, slots);
        copies[i] = hone_expr_substitute(part, slots, first, problem->layout.count - first, arena);
    }
    *is_whole &= count == combinations;
    return hone_expr_join(copies, count, arena);
}

static struct implied find_implied(const struct hone_problem *problem, const struct hone_expr *expr,
                                   struct hone_arena *arena)
{
    uint32_t count, kept = 0;
    const struct hone_expr **parts = hone_expr_split(expr, arena, &count);
    bool is_whole = true;
    for (uint32_t i = 0; i < count; i++)
        if (!hone_problem_uses_limits(problem, parts[i]))
            parts[kept++] = at_runtime_values(problem, parts[i], &is_whole, arena);
    return (struct implied){kept ? hone_expr_join(parts, kept, arena) : NULL, is_whole && kept == count};
}

/* The draws are fixed, so every reader of a problem comes to the same space. */
static bool rule_out_most(const struct hone_problem *problem, const struct implied *implied, uint32_t count)
{
    struct hone_random random = {0};
    struct hone_value slots[HONE_MAX_DIMENSIONS];
    uint32_t passed = 0;
    for (uint32_t probe = 0; probe < PROBES; probe++) {
        for (uint32_t d = 0, end = hone_first_case_axis(&problem->layout); d < end; d++) {
            const struct hone_dimension *dimension = &problem->layout.dimensions[d];
            slots[d] = dimension->values[hone_random_below(&random, dimension->count)];
        }
        bool holds = true;
        for (uint32_t c = 0; holds && c < count; c++)
            if (implied[c].expr)
                hone_expr_truth(implied[c].expr, slots, &holds, NULL);
        passed += holds;
    }
    return passed < PROBES / 2;
}

static bool is_large(const struct hone_layout *layout)
{
    double combinations = 1;
    for (uint32_t p = 0; p < layout->parameter_count; p++)
        combinations *= layout->dimensions[p].count;
    return combinations > LARGEST_UNPRUNED;
}

void hone_problem_sort_conditions(struct hone_problem *problem, const struct hone_condition *conditions, uint32_t count,
                                  struct hone_arena *arena)
{
    struct implied *implied = hone_alloc(count, sizeof *implied);
    for (uint32_t c = 0; c < count; c++)
        if (is_late(problem, conditions[c].expr))
            implied[c] = find_implied(problem, conditions[c].expr, arena);
    bool prunes = is_large(&problem->layout) && rule_out_most(problem, implied, count);

    struct hone_condition *early = hone_arena_alloc(arena, count, sizeof *early);
    struct hone_condition *late = hone_arena_alloc(arena, count, sizeof *late);
    problem->conditions = early;
    problem->late_conditions = late;
    for (uint32_t c = 0; c < count; c++) {
        if (!is_late(problem, conditions[c].expr))
            early[problem->condition_count++] = conditions[c];
        else if (!prunes || !implied[c].is_whole)
            late[problem->late_condition_count++] = conditions[c];
        if (prunes && implied[c].expr)
            early[problem->condition_count++] =
                (struct hone_condition){implied[c].expr, conditions[c].place, .is_false_on_fault = true};
    }
    free(implied);
}
