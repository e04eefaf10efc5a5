#include "tests/support/landscape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/unit.h"

struct landscape *landscape_create(const char *const *values, const char *const *conditions, struct hone_shard shard)
{
    struct landscape *landscape = hone_alloc(1, sizeof *landscape);
    struct hone_arena *arena = &landscape->arena;
    struct hone_dimension *dimensions = hone_arena_alloc(arena, HONE_MAX_DIMENSIONS, sizeof *dimensions);
    struct hone_name names[HONE_MAX_DIMENSIONS];
    struct hone_scope scope = {.names = names};
    for (uint32_t p = 0; values[p]; p = ++scope.name_count) {
        struct hone_value list;
        assert_true(hone_expr_evaluate(hone_expr_compile(values[p], NULL, arena, NULL), NULL, arena, &list, NULL));
        names[p] = (struct hone_name){.name = hone_arena_format(arena, "p%u", p), .slot = p};
        dimensions[p] = (struct hone_dimension){
            .name = names[p].name, .type = list.items[0].kind, .values = list.items, .count = list.count};
    }
    landscape->layout = (struct hone_layout){dimensions, scope.name_count, scope.name_count};

    struct hone_condition *compiled = hone_arena_alloc(arena, HONE_MAX_DIMENSIONS, sizeof *compiled);
    struct hone_space_spec spec = {.layout = &landscape->layout, .conditions = compiled, .shard = shard};
    for (const char *const *text = conditions; text && *text; text++)
        compiled[spec.condition_count++] =
            (struct hone_condition){hone_expr_compile(*text, &scope, arena, NULL), .place = *text};
    landscape->space = hone_space_create(&spec, NULL);
    assert_non_null(landscape->space);
    return landscape;
}

void landscape_destroy(struct landscape *landscape)
{
    hone_space_destroy(landscape->space);
    hone_arena_clear(&landscape->arena);
    free(landscape);
}

double landscape_bowl(const struct hone_layout *layout, const hone_choice *configuration)
{
    double time = 1;
    for (uint32_t p = 0; p < layout->parameter_count; p++) {
        uint32_t count = layout->dimensions[p].count, bottom = count / 3;
        time *= 1 + fabs((double)configuration[p] - bottom) / count * (1 + 0.1 * p);
    }
    return time;
}

void run_start(struct run *run)
{
    run->setup.space = run->landscape->space;
    run->setup.objective_count = run->second_cost ? 2 : 1;
    run->search = hone_strategy_create(run->strategy, &run->setup, NULL);
    assert_non_null(run->search);
    run->trials = (struct hone_keyset){.key_bytes = run->landscape->layout.parameter_count * sizeof(hone_choice)};
    run->best = INFINITY;
    run->failures = 0;
    run->spent_s = 0;
}

static bool start_trial(struct run *run, const hone_choice *configuration)
{
    bool added;
    hone_keyset_add(&run->trials, configuration, &added);
    return added;
}

static double effort_of(const struct run *run, const hone_choice *configuration)
{
    return run->effort_s ? run->effort_s(&run->landscape->layout, configuration) : 1;
}

/* Returns the first cost. */
static double tell(struct run *run, const hone_choice *configuration)
{
    const struct hone_layout *layout = &run->landscape->layout;
    struct hone_costs costs = {
        {run->cost(layout, configuration), run->second_cost ? run->second_cost(layout, configuration) : 0}};
    hone_strategy_tell(run->search, configuration, &costs, effort_of(run, configuration));
    return costs.of[0];
}

bool run_tell(struct run *run, const hone_choice *configuration)
{
    bool added = start_trial(run, configuration);
    if (added)
        tell(run, configuration);
    return added;
}

bool run_claim(struct run *run, const hone_choice *configuration)
{
    bool added = start_trial(run, configuration);
    if (added)
        hone_strategy_claim(run->search, configuration);
    return added;
}

bool run_ask(struct run *run, hone_choice *configuration)
{
    if (!hone_strategy_ask(run->search, configuration))
        return false;
    assert_true(hone_space_contains(run->landscape->space, configuration));
    assert_true(start_trial(run, configuration));
    return true;
}

size_t run_search(struct run *run, size_t count)
{
    size_t width = HONE_MAX(run->width, 1), asked = 0, pending_count = 0;
    size_t *pending = hone_alloc(width, sizeof *pending);
    struct hone_random order = {run->setup.seed};
    for (;;) {
        hone_choice proposal[HONE_MAX_DIMENSIONS];
        for (; asked < count && pending_count < width && run_ask(run, proposal); asked++)
            pending[pending_count++] = run->trials.count - 1;
        if (pending_count == 0)
            break;
        size_t *next = &pending[hone_random_below(&order, pending_count)];
        const hone_choice *configuration = hone_keyset_key(&run->trials, *next);
        double cost = tell(run, configuration);
        run->spent_s += effort_of(run, configuration);
        run->best = fmin(run->best, cost);
        run->failures += isnan(cost) != 0;
        *next = pending[--pending_count];
    }
    free(pending);
    return asked;
}

void run_end(struct run *run)
{
    hone_strategy_destroy(run->search);
    hone_keyset_clear(&run->trials);
}

double run_whole(struct run run)
{
    run_start(&run);
    assert_int_equal(run_search(&run, run.setup.budget), run.setup.budget);
    run_end(&run);
    return run.best;
}
