/* The winner is planned with the next value, as a worker would plan it. What only a compiler knows, registers and
 * static shared memory, is extrapolated from the rows. A recording or a launcher has no plan that tells its blocks, so
 * there the names and the failures stand in for one. In doubt there is no hint. */
#include "io/summary/edges.h"

#include <math.h>

#include "core/problem/architecture.h"
#include "core/problem/conditions.h"
#include "core/problem/plan.h"
#include "io/store/merge.h"

enum {
    LEAST_RANGE_VALUES = 3,
    MOST_THREAD_REGISTERS = 255, /* beyond which a compiler spills */
    WIDEST_SWIZZLE_BYTES = 128,  /* of a tensor map */
};

/* One parameter of one winner, at an end of its range. */
struct probe {
    const struct hone_sweep *sweep;
    const struct hone_problem *problem;
    const struct hone_ranking *ranking;
    const struct hone_row *winner;
    struct hone_device_info device;
    bool is_exhausted; /* every valid configuration has a row */
    uint32_t d;
    const struct hone_dimension *parameter;
    bool upward;
    hone_choice inner[LEAST_RANGE_VALUES]; /* the winner's choice, then the nearest to it */
};

/* The most that a block of any launch needs. */
struct demand {
    double threads, dynamic_bytes;
};

static double number(const struct hone_dimension *dimension, hone_choice choice)
{
    return hone_value_real(dimension->values[choice]);
}

static double edge_value(const struct probe *probe)
{
    return number(probe->parameter, probe->inner[0]);
}

static struct hone_value as_value(const struct probe *probe, double value)
{
    return probe->parameter->type == HONE_VALUE_FLOAT ? hone_float(value) : hone_int((int64_t)value);
}

/* The row of the winner with another choice for this parameter and for one more, which may be the same; or NULL. */
static const struct hone_row *row_with(const struct probe *probe, hone_choice choice, uint32_t other,
                                       hone_choice other_choice)
{
    hone_choice point[HONE_MAX_DIMENSIONS];
    memcpy(point, probe->winner->point, probe->sweep->layout.count * sizeof *point);
    point[other] = other_choice;
    point[probe->d] = choice;
    size_t row = hone_sweep_find_row(probe->sweep, probe->winner->model, point);
    return row == HONE_ABSENT ? NULL : &probe->sweep->rows[row];
}

static bool is_ok(const struct hone_row *row)
{
    return row && row->result.status == HONE_STATUS_OK;
}

/* Planning. */

static bool has_kernel(const struct hone_problem *problem)
{
    return problem && problem->program.steps;
}

static bool plan_demand(const struct hone_problem *problem, const hone_choice *point,
                        const struct hone_device_info *device, struct demand *demand)
{
    struct hone_arena arena = {0};
    struct hone_plan plan;
    bool planned = hone_plan_create(problem, &problem->program, point, device, &arena, &plan, NULL);
    for (uint32_t l = 0; planned && l < plan.launch_count; l++) {
        demand->threads = fmax(demand->threads, (double)hone_volume(plan.launches[l].shape.block));
        demand->dynamic_bytes = fmax(demand->dynamic_bytes, (double)plan.launches[l].shape.shared_bytes);
    }
    hone_arena_clear(&arena);
    return planned;
}

/* Whether the conditions and the plan allow a point if its parameter has `value`, which need not be in its list. The
 * finder's own problem gets that value for the moment; a copy of its layout would not do, as arguments point into it.
 */
static bool is_allowed(const struct probe *probe, const hone_choice *at, double value, struct demand *demand)
{
    const struct hone_problem *problem = probe->problem;
    *demand = (struct demand){0};
    if (!problem)
        return true;
    struct hone_value only = as_value(probe, value);
    struct hone_dimension *parameter = (struct hone_dimension *)&problem->layout.dimensions[probe->d],
                          kept = *parameter;
    *parameter = (struct hone_dimension){.name = kept.name, .type = only.kind, .values = &only, .count = 1};
    hone_choice point[HONE_MAX_DIMENSIONS];
    memcpy(point, at, problem->layout.count * sizeof *point);
    point[probe->d] = 0;
    struct hone_error ignored;
    bool allowed = hone_conditions_hold(problem, point) &&
                   (has_kernel(problem) ? plan_demand(problem, point, &probe->device, demand)
                                        : hone_late_conditions_hold(problem, point, &probe->device, &ignored));
    *parameter = kept;
    return allowed;
}

static bool is_allowed_in_every_case(const struct probe *probe, double value)
{
    bool allowed = true;
    for (uint32_t c = 0; allowed && c < hone_layout_case_count(&probe->sweep->layout); c++)
        allowed = is_allowed(probe, probe->ranking->places[0].cases[c].measured->point, value, &(struct demand){0});
    return allowed;
}

/* Without a plan of the blocks. */

static bool has_unknown_blocks(const struct probe *probe)
{
    return !probe->device.is_cpu && (!has_kernel(probe->problem) || probe->problem->program.has_launchers);
}

/* ITEMS_PER_THREAD does not count threads. */
static bool counts(const struct hone_dimension *parameter, const char *word)
{
    const char *found = strcasestr(parameter->name, word), *per = strcasestr(parameter->name, "per");
    return found && parameter->type == HONE_VALUE_INT && !(per && per < found && found - per <= (int)strlen("per_"));
}

/* The product of the parameters that are named like this one, if that is like a side of a block; else 0. */
static double guess_threads(const struct probe *probe, double value)
{
    static const char *const words[] = {"warp", "thread", "block", "dim", "local", "group"};
    const struct hone_layout *layout = &probe->sweep->layout;
    for (size_t w = 0; w < HONE_COUNT_OF(words); w++) {
        if (!counts(probe->parameter, words[w]))
            continue;
        double threads = value * (w == 0 ? (double)probe->device.limits[HONE_LIMIT_WARP_SIZE] : 1);
        for (uint32_t d = 0; d < layout->parameter_count; d++)
            if (d != probe->d && counts(&layout->dimensions[d], words[w]))
                threads *= fmax(number(&layout->dimensions[d], probe->winner->point[d]), 1);
        return threads;
    }
    return 0;
}

/* The product of the parameters whose names differ from this one's only in a last x, y or z, as TX and TY do. */
static double guess_area(const struct probe *probe, double value)
{
    const struct hone_layout *layout = &probe->sweep->layout;
    size_t length = strlen(probe->parameter->name);
    for (uint32_t d = 0; d < layout->parameter_count; d++) {
        const struct hone_dimension *other = &layout->dimensions[d];
        if (d != probe->d && other->type == HONE_VALUE_INT && length > 1 && strlen(other->name) == length &&
            strncmp(other->name, probe->parameter->name, length - 1) == 0 && strchr("xyzXYZ", other->name[length - 1]))
            value *= fmax(number(other, probe->winner->point[d]), 1);
    }
    return value;
}

/* If another parameter cannot grow by `factor` at the edge, and can one step inside it, their product has a limit. */
static bool shares_a_limit(const struct probe *probe, double factor)
{
    const struct hone_layout *layout = &probe->sweep->layout;
    for (uint32_t d = 0; d < layout->parameter_count; d++) {
        const struct hone_dimension *other = &layout->dimensions[d];
        for (hone_choice c = 0; d != probe->d && other->type == HONE_VALUE_INT && c < other->count; c++) {
            double growth = number(other, c) / number(other, probe->winner->point[d]);
            if (!(growth > 1 && growth <= factor))
                continue;
            const struct hone_row *row = row_with(probe, probe->inner[0], d, c);
            if ((row ? !is_ok(row) : probe->is_exhausted) && is_ok(row_with(probe, probe->inner[1], d, c)))
                return true;
        }
    }
    return false;
}

/* Under any name, what has stayed within the largest block may be the size of one. */
static bool seems_at_a_limit(const struct probe *probe, double next)
{
    double most_threads = (double)probe->device.limits[HONE_LIMIT_MAX_BLOCK_THREADS], edge = edge_value(probe);
    return probe->parameter->type == HONE_VALUE_INT &&
           ((guess_area(probe, edge) <= most_threads && guess_area(probe, next) > most_threads) ||
            guess_threads(probe, next) > most_threads ||
            (counts(probe->parameter, "swizzle") && next > WIDEST_SWIZZLE_BYTES) || shares_a_limit(probe, next / edge));
}

/* Registers and static shared memory. */

/* What a configuration takes of a block, with one value of the parameter. */
struct usage {
    double value, threads, dynamic_bytes, static_bytes, registers;
};

/* `row` is NULL for a value that has none. */
static struct usage usage_at(const struct probe *probe, double value, const struct hone_row *row)
{
    struct demand demand;
    is_allowed(probe, probe->winner->point, value, &demand);
    return (struct usage){value, has_unknown_blocks(probe) ? guess_threads(probe, value) : demand.threads,
                          demand.dynamic_bytes, row ? (double)row->result.shared_bytes - demand.dynamic_bytes : 0,
                          row ? (double)row->result.registers : 0};
}

/* The greater of a straight line and a power law through two points. */
static double extrapolate(double x0, double y0, double x1, double y1, double x)
{
    return fmax(y1 + (y1 - y0) * (x - x1) / (x1 - x0), y1 * pow(y1 / y0, log(x / x1) / log(x1 / x0)));
}

/* With no row beside the winner's, shared memory is taken to grow as the parameter does. */
static struct usage predict(const struct probe *probe, struct usage edge, double value)
{
    struct usage next = usage_at(probe, value, NULL);
    next.static_bytes = edge.static_bytes * fmax(value / edge.value, 1);
    next.registers = edge.registers;
    for (int i = LEAST_RANGE_VALUES - 1; i > 0; i--) {
        const struct hone_row *row = row_with(probe, probe->inner[i], probe->d, probe->inner[i]);
        if (!is_ok(row))
            continue;
        struct usage inner = usage_at(probe, number(probe->parameter, probe->inner[i]), row);
        next.static_bytes = extrapolate(inner.value, inner.static_bytes, edge.value, edge.static_bytes, value);
        next.registers = fmin(extrapolate(inner.value, inner.registers, edge.value, edge.registers, value),
                              fmax(edge.registers, MOST_THREAD_REGISTERS));
    }
    return next;
}

/* A limit that the winner itself seems to pass does not apply, as when its kernels differ in their blocks. */
static bool passes(double edge, double next, int64_t limit)
{
    return edge <= (double)limit && round(next) > (double)limit;
}

static bool has_resources(const struct probe *probe, double value)
{
    const int64_t *limits = probe->device.limits;
    struct usage edge = usage_at(probe, edge_value(probe), probe->winner), next = predict(probe, edge, value);
    double warp = (double)limits[HONE_LIMIT_WARP_SIZE];
    bool idles_lanes = next.threads < edge.threads && next.threads < warp;
    return !idles_lanes && !passes(edge.static_bytes, next.static_bytes, limits[HONE_LIMIT_SHARED_BYTES]) &&
           !passes(edge.static_bytes + edge.dynamic_bytes, next.static_bytes + next.dynamic_bytes,
                   HONE_MAX(limits[HONE_LIMIT_SHARED_BYTES], limits[HONE_LIMIT_SHARED_OPT_IN_BYTES])) &&
           !passes(edge.registers * edge.threads, next.registers * next.threads,
                   limits[HONE_LIMIT_MAX_BLOCK_REGISTERS]);
}

/* The next value. */

/* A value that has been removed from the list still has its rows. */
static bool has_failed(const struct probe *probe, double value)
{
    hone_choice choice;
    bool is_retired = hone_dimension_find(probe->parameter, as_value(probe, value), &choice);
    const struct hone_row *row = is_retired ? row_with(probe, choice, probe->d, choice) : NULL;
    return row && !is_ok(row);
}

static bool could_launch(const struct probe *probe, double value)
{
    return !has_failed(probe, value) &&
           !(probe->upward && has_unknown_blocks(probe) && seems_at_a_limit(probe, value)) &&
           has_resources(probe, value) && is_allowed_in_every_case(probe, value);
}

/* Equal steps go on by that step, where that stays above 0. Other ranges go on by a factor of two. */
static double next_value(const struct probe *probe)
{
    double edge = edge_value(probe), inner = number(probe->parameter, probe->inner[1]), step = edge - inner;
    bool is_even = fabs(inner - number(probe->parameter, probe->inner[2]) - step) <= 1e-9 * fabs(step);
    double next = edge <= 0 || (is_even && edge + step > 0) ? edge + step : probe->upward ? 2 * edge : edge / 2;
    return probe->parameter->type == HONE_VALUE_FLOAT ? next : floor(next);
}

/* Sets `upward` and `inner`. False unless the winner has the least or the greatest value. */
static bool find_end(struct probe *probe)
{
    const struct hone_dimension *parameter = probe->parameter;
    double value = number(parameter, probe->winner->point[probe->d]);
    struct hone_leaders nearest = {(struct hone_scored[LEAST_RANGE_VALUES]){{0}}, 0, LEAST_RANGE_VALUES};
    uint32_t below = 0;
    for (hone_choice c = 0; c < parameter->count; c++) {
        below += number(parameter, c) < value;
        hone_leaders_offer(&nearest, c, fabs(number(parameter, c) - value));
    }
    for (size_t i = 0; i < LEAST_RANGE_VALUES; i++)
        probe->inner[i] = (hone_choice)nearest.best[i].item;
    probe->upward = below > 0;
    return below == 0 || below == parameter->count - 1;
}

/* Integers end at 1, and 0, 1, 2… usually numbers alternatives. */
static bool range_goes_on(const struct probe *probe)
{
    double edge = edge_value(probe);
    if (probe->parameter->type == HONE_VALUE_FLOAT)
        return probe->upward || edge != 0;
    return fabs(edge) < 0x1p52 && (probe->upward ? edge != probe->parameter->count - 1 : edge > 1);
}

/* A tie with another value shows that the parameter no longer matters there. */
static bool tie_differs(const struct hone_ranking *ranking, uint32_t parameter)
{
    hone_choice winning = ranking->places[0].main->measured->point[parameter];
    for (size_t i = 1; i < ranking->place_count; i++)
        if (ranking->places[i].tie && ranking->places[i].main->measured->point[parameter] != winning)
            return true;
    return false;
}

static bool is_at_open_end(struct probe *probe)
{
    const struct hone_dimension *parameter = probe->parameter;
    return parameter->count >= LEAST_RANGE_VALUES && hone_value_is_number(parameter->values[0]) &&
           !tie_differs(probe->ranking, probe->d) && find_end(probe) && range_goes_on(probe);
}

/* A replay keeps its problem without the kernel, which may be on the disk all the same. */
static struct hone_problem *read_problem(const struct hone_sweep *sweep)
{
    struct hone_error ignored;
    struct hone_problem *kept;
    if (hone_stored_problem(sweep, "", HONE_READ_ALL, &kept, &ignored) ||
        !hone_stored_problem(sweep, "", HONE_READ_SPACE, &kept, &ignored))
        return kept;
    struct hone_problem *whole =
        hone_problem_read_text(sweep->snapshot.files[0].path, sweep->snapshot.files[0].text, NULL);
    if (!whole)
        return kept;
    hone_problem_destroy(kept);
    return whole;
}

uint32_t hone_find_edges(struct hone_edge_finder *finder, const struct hone_ranking *ranking, uint64_t tried,
                         struct hone_edge *edges)
{
    const struct hone_sweep *sweep = finder->sweep;
    struct probe probe = {.sweep = sweep,
                          .ranking = ranking,
                          .winner = ranking->places[0].main->measured,
                          .device = sweep->models[ranking->model],
                          .is_exhausted = (double)tried >= sweep->valid_counts[ranking->variant]};
    if (!probe.device.is_cpu && !probe.device.limits[HONE_LIMIT_MAX_BLOCK_THREADS])
        memcpy(probe.device.limits, hone_typical_limits, sizeof probe.device.limits);
    uint32_t count = 0;
    for (; probe.d < sweep->layout.parameter_count; probe.d++) {
        probe.parameter = &sweep->layout.dimensions[probe.d];
        if (!is_at_open_end(&probe))
            continue;
        probe.problem = finder->problem = finder->has_read ? finder->problem : read_problem(sweep);
        finder->has_read = true;
        double next = next_value(&probe);
        if (could_launch(&probe, next))
            edges[count++] = (struct hone_edge){probe.d, probe.upward, probe.parameter->values[probe.inner[0]],
                                                as_value(&probe, next)};
    }
    return count;
}

void hone_edge_finder_free(struct hone_edge_finder *finder)
{
    hone_problem_destroy(finder->problem);
}
