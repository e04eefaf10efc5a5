/* make_up_store STORE PROBLEM STATE [MODEL ARCH TIME]...
 *
 * Writes a store of a problem in which each point takes TIME, an expression in its parameters and axes, on each device
 * model. A time of 0 is a crash, and a negative one is a point that was never evaluated. STATE is complete,
 * interrupted or played. The last adds playoffs of two leaders and the defaults, in which `again` is true.
 * With $COMPUTE_UNITS the models have so many, and the store keeps the problem's kernel. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sweep/ranking.h"
#include "io/problem/read.h"
#include "io/store/store.h"

static const struct hone_expr *compile_time(const char *text, const struct hone_layout *layout,
                                            struct hone_arena *arena, struct hone_error *error)
{
    struct hone_name names[HONE_MAX_DIMENSIONS + 1];
    for (uint32_t d = 0; d < layout->count; d++)
        names[d] = (struct hone_name){layout->dimensions[d].name, HONE_NAME_SLOT, .slot = d};
    names[layout->count] = (struct hone_name){"again", HONE_NAME_SLOT, .slot = layout->count};
    return hone_expr_compile(text, &(struct hone_scope){names, .name_count = layout->count + 1}, arena, error);
}

static void require(bool done, const struct hone_error *error)
{
    if (!done) {
        fprintf(stderr, "%s\n", error->message);
        _Exit(1);
    }
}

static double time_of(const struct hone_layout *layout, const hone_choice *point, const struct hone_expr *time,
                      bool again)
{
    struct hone_error error;
    struct hone_value slots[HONE_MAX_DIMENSIONS + 1], time_ms;
    for (uint32_t d = 0; d < layout->count; d++)
        slots[d] = layout->dimensions[d].values[point[d]];
    slots[layout->count] = hone_bool(again);
    require(hone_expr_number(time, &(struct hone_environment){.slots = slots}, &time_ms, &error), &error);
    return hone_value_real(time_ms);
}

static void add_rows(struct hone_sweep *sweep, uint32_t model, struct hone_space *const *spaces,
                     const struct hone_expr *time)
{
    for (uint32_t w = 0; w < hone_layout_workload_count(&sweep->layout); w++) {
        const struct hone_space *space = spaces[w / hone_layout_case_count(&sweep->layout)];
        hone_choice point[HONE_MAX_DIMENSIONS];
        hone_layout_set_workload(&sweep->layout, w, point);
        for (uint64_t number = 0; number < hone_space_count(space); number++) {
            hone_space_at(space, number, point);
            double time_ms = time_of(&sweep->layout, point, time, false);
            const double *metrics = hone_arena_alloc(&sweep->arena, sweep->metric_count, sizeof *metrics);
            struct hone_row row = {model, true, point, .metrics = metrics,
                                   .result = hone_result_blank(time_ms > 0 ? HONE_STATUS_OK : HONE_STATUS_CRASH)};
            row.result.input_sets = 2;
            if (time_ms > 0)
                row.result.time_ms = time_ms;
            if (time_ms >= 0)
                hone_sweep_put_row(sweep, &row);
        }
    }
}

/* For problems without Runtime axes, whose defaults are ok and no leader. */
static void add_playoffs(struct hone_sweep *sweep, uint32_t model, const struct hone_expr *time)
{
    size_t count;
    const struct hone_ranking *rankings = hone_rankings(sweep, 2, &sweep->arena, &count);
    for (const struct hone_ranking *ranking = rankings; ranking < rankings + count; ranking++) {
        if (ranking->model != model)
            continue;
        const struct hone_place *places[] = {&ranking->places[0], &ranking->places[1], ranking->base};
        struct hone_entrant entrants[HONE_COUNT_OF(places)];
        for (size_t e = 0; e < HONE_COUNT_OF(places); e++) {
            entrants[e] = (struct hone_entrant){.row = sweep->rows[places[e]->main->row]};
            entrants[e].row.result.time_ms = time_of(&sweep->layout, entrants[e].row.point, time, true);
        }
        hone_sweep_put_playoff(sweep, &(struct hone_playoff){model, ranking->variant, entrants, HONE_COUNT_OF(places)});
    }
}

static void add_model(struct hone_sweep *sweep, struct hone_space *const *spaces, char **words, bool played)
{
    struct hone_error error;
    struct hone_device_info device = {0};
    hone_copy_text(device.model, sizeof device.model, words[0]);
    hone_copy_text(device.arch, sizeof device.arch, words[1]);
    const char *units = getenv("COMPUTE_UNITS");
    device.limits[HONE_LIMIT_COMPUTE_UNITS] = units ? strtol(units, NULL, 10) : 0;
    uint32_t model = hone_sweep_add_model(sweep, &device);
    const struct hone_expr *time = compile_time(words[2], &sweep->layout, &sweep->arena, &error);
    require(time != NULL, &error);
    add_rows(sweep, model, spaces, time);
    if (played)
        add_playoffs(sweep, model, time);
}

int main(int argc, char **argv)
{
    struct hone_error error = {.message = "usage: make_up_store STORE PROBLEM STATE [MODEL ARCH TIME]..."};
    require(argc >= 4 && argc % 3 == 1, &error);
    struct hone_problem *problem =
        hone_problem_read(argv[2], getenv("COMPUTE_UNITS") ? HONE_READ_ALL : HONE_READ_PLAN, &error);
    require(problem != NULL, &error);

    uint32_t count = hone_layout_variant_count(&problem->layout), width = problem->layout.parameter_count;
    struct hone_space **spaces = hone_arena_alloc(&problem->arena, count, sizeof(struct hone_space *));
    hone_choice *defaults = hone_arena_alloc(&problem->arena, count * width + HONE_MAX_DIMENSIONS, sizeof *defaults);
    double *sizes = hone_arena_alloc(&problem->arena, count, sizeof *sizes);
    for (uint32_t v = 0; v < count; v++) {
        spaces[v] = hone_problem_space(problem, v, (struct hone_shard){0}, &error);
        require(spaces[v] != NULL, &error);
        hone_problem_defaults(problem, spaces[v], v, defaults + (size_t)v * width);
        sizes[v] = hone_space_size(spaces[v]).valid;
    }

    struct hone_sweep *sweep = hone_sweep_of_problem(problem, (struct hone_settings){.verify = true}, defaults, sizes);
    sweep->state = strcmp(argv[3], "interrupted") == 0 ? HONE_STATE_INTERRUPTED : HONE_STATE_COMPLETE;
    for (int i = 4; i < argc; i += 3)
        add_model(sweep, spaces, argv + i, strcmp(argv[3], "played") == 0);
    require(hone_store_save(argv[1], sweep, &error), &error);

    hone_sweep_destroy(sweep);
    for (uint32_t v = 0; v < count; v++)
        hone_space_destroy(spaces[v]);
    hone_problem_destroy(problem);
    return 0;
}
