#include "io/export/header/waves.h"

#include <math.h>

#include "core/problem/step.h"
#include "core/sweep/score.h"
#include "io/store/merge.h"

/* Fewer sizes cannot test a fit, and more show the steps themselves. */
enum {
    LEAST_SIZES = 8,
    MOST_SIZES = 200,
    MOST_CANDIDATES = 64,
    MOST_OVERLAP = 4,
    PASSES = 4,
    LEAST_GAIN = 20, /* in the mean loss */
};

static const double latencies[] = {1, 0, 0.25, 0.5, 2, 3, 4, 6, 8, 12, 16, 32, 1000};

struct staircase {
    int overlap;
    double latency;
};

struct fit {
    const struct hone_tuned_sizes *sizes;
    double *waves, *steps; /* for each size and candidate */
    const char **grids;    /* for each candidate: its blocks, in C */
    int64_t units;
    struct hone_arena *arena;
};

/* The residues of the extent and the divisor along each axis. */
static bool find_grid(const struct fit *fit, const struct hone_problem *problem, size_t candidate,
                      const struct hone_expr *grid[3][2])
{
    const struct hone_policy_set *set = fit->sizes->set;
    const struct hone_rulebook *book = &fit->sizes->sets->book;
    const struct hone_geometry *geometry = &problem->program.steps->geometry;
    hone_choice point[HONE_MAX_DIMENSIONS];
    memcpy(point, set->first->point, book->layout->count * sizeof *point);
    memcpy(point, hone_keyset_key(&set->policies, candidate), set->policies.key_bytes);
    const struct hone_value *slots = hone_rulebook_slots(book, set->source.searches[0], point, fit->arena);
    uint32_t first_case_axis = hone_first_case_axis(&problem->layout);
    for (int i = 0; i < 6; i++) {
        const struct hone_expr *expr = i % 2 ? geometry->divisor[i / 2] : geometry->extent[i / 2];
        expr = !expr && i % 2 && geometry->counts_threads ? geometry->block[i / 2] : expr;
        expr = expr ? expr : hone_expr_constant(hone_int(1), fit->arena);
        struct hone_error ignored;
        if (hone_expr_uses(expr, first_case_axis, problem->layout.count - first_case_axis) ||
            !(grid[i / 2][i % 2] =
                  hone_expr_residue(expr, slots, book->unknowns, book->select_count, fit->arena, &ignored)))
            return false;
    }
    return true;
}

/* As hone_blocks_along in numbers.h.in. */
static double blocks_along(const struct hone_expr *const axis[2], const struct hone_value *variables)
{
    struct hone_environment environment = {.slots = variables};
    struct hone_value extent, divisor;
    struct hone_error ignored;
    bool is_known = hone_expr_number(axis[0], &environment, &extent, &ignored) &&
                    hone_expr_number(axis[1], &environment, &divisor, &ignored);
    return is_known && hone_value_real(divisor) >= 1 ? fmax(ceil(hone_value_real(extent) / hone_value_real(divisor)), 1)
                                                     : 1;
}

static bool count_waves(struct fit *fit, const struct hone_problem *problem, size_t candidate)
{
    const struct hone_tuned_sizes *sizes = fit->sizes;
    const struct hone_expr *grid[3][2];
    if (sizes->set->candidates[candidate].is_pinned || !find_grid(fit, problem, candidate, grid))
        return false;
    for (size_t s = 0; s < sizes->count; s++) {
        struct hone_value variables[HONE_MAX_VARIABLES];
        hone_rulebook_bind(&sizes->sets->book, sizes->items[s].entry->point, variables);
        double blocks =
            blocks_along(grid[0], variables) * blocks_along(grid[1], variables) * blocks_along(grid[2], variables);
        fit->waves[s * sizes->candidate_count + candidate] = ceil(fmin(blocks / (double)fit->units, 1e9));
    }
    struct hone_bytes text = {0};
    for (int i = 0; i < 6; i++) {
        hone_bytes_puts(&text, i == 0 ? "hone_blocks_along(" : i % 2 ? ", " : ") *\n            hone_blocks_along(");
        hone_residue_write_c(grid[i / 2][i % 2], sizes->sets->book.variable_names, &text);
    }
    fit->grids[candidate] = hone_arena_format(fit->arena, "%s)", text.data);
    hone_bytes_free(&text);
    return true;
}

static bool count_all_waves(struct fit *fit)
{
    const struct hone_rule_source *source = &fit->sizes->set->source;
    const struct hone_policy_search *search = source->searches[0];
    fit->units = search->device.limits[HONE_LIMIT_COMPUTE_UNITS];
    bool counted = fit->units > 0;
    for (size_t s = 1; s < source->search_count; s++)
        counted &= source->searches[s]->is_partition ||
                   source->searches[s]->device.limits[HONE_LIMIT_COMPUTE_UNITS] == fit->units;
    struct hone_problem *problem = NULL;
    struct hone_error ignored; /* a replay's store has no kernel */
    counted = counted && hone_stored_problem(search->sweep, search->path, HONE_READ_ALL, &problem, &ignored) &&
              problem && problem->program.step_count == 1 && problem->program.steps->kernel;
    for (size_t c = 0; counted && c < fit->sizes->candidate_count; c++)
        counted = count_waves(fit, problem, c);
    hone_problem_destroy(problem);
    return counted;
}

static void set_steps(const struct fit *fit, size_t candidate, struct staircase staircase)
{
    size_t width = fit->sizes->candidate_count;
    for (size_t i = candidate; i < fit->sizes->count * width; i += width)
        fit->steps[i] = 1000 * log(fmax(fit->waves[i], staircase.overlap) + staircase.latency);
}

/* The sum of squares that is left of the losses without their steps, beyond a term for each size and each candidate. */
static double roughness(const struct fit *fit)
{
    size_t width = fit->sizes->candidate_count;
    double sums[MOST_CANDIDATES] = {0}, counts[MOST_CANDIDATES] = {0}, squares = 0;
    for (size_t first = 0; first < fit->sizes->count * width; first += width) {
        const double *measured = fit->sizes->measured + first, *steps = fit->steps + first;
        double sum = 0, count = 0;
        for (size_t c = 0; c < width; c++)
            if (!isnan(measured[c]))
                sum += measured[c] - steps[c], count++;
        for (size_t c = 0; c < width; c++)
            if (!isnan(measured[c])) {
                double rest = measured[c] - steps[c] - sum / count;
                sums[c] += rest, counts[c]++, squares += rest * rest;
            }
    }
    for (size_t c = 0; c < width; c++)
        squares -= sums[c] * sums[c] / fmax(counts[c], 1);
    return squares;
}

static struct staircase fit_staircase(const struct fit *fit, size_t candidate)
{
    struct staircase best = {1, latencies[0]};
    double least = INFINITY;
    for (int overlap = 1; overlap <= MOST_OVERLAP; overlap++)
        for (size_t i = 0; i < HONE_COUNT_OF(latencies); i++) {
            struct staircase tried = {overlap, latencies[i]};
            set_steps(fit, candidate, tried);
            double rough = roughness(fit);
            best = rough < least ? tried : best;
            least = fmin(least, rough);
        }
    set_steps(fit, candidate, best);
    return best;
}

/* The loss of what a header without this size would pick for it. */
static double loss_if_left_out(const struct hone_tuned_sizes *sizes, const double *steps, size_t size)
{
    struct hone_scored room[HONE_MOST_NEAREST];
    struct hone_leaders nearest = {room, 0, HONE_MIN(sizes->sets->book.part_count + 1, HONE_MOST_NEAREST)};
    for (size_t s = 0; s < sizes->count; s++)
        hone_leaders_offer(&nearest, s, s == size ? NAN : hone_tuned_distance(sizes, s, size));
    double loss = 0, least = INFINITY;
    for (size_t c = 0, own = size * sizes->candidate_count; c < sizes->candidate_count; c++, own++) {
        double forecast = 0;
        for (size_t n = 0; n < nearest.count; n++) {
            size_t i = room[n].item * sizes->candidate_count + c;
            forecast += ((isnan(sizes->measured[i]) ? HONE_LOSS_UNKNOWN : sizes->measured[i]) - steps[i] + steps[own]) /
                        room[n].costs.of[0];
        }
        if (forecast < least && !isnan(sizes->measured[own]))
            least = forecast, loss = sizes->measured[own];
    }
    return loss;
}

void hone_fit_waves(struct hone_tuned_sizes *sizes, struct hone_arena *arena)
{
    size_t count = sizes->count, width = sizes->candidate_count;
    if (sizes->set->source.is_for_defaults || count < LEAST_SIZES || count > MOST_SIZES || width > MOST_CANDIDATES)
        return;
    struct fit fit = {sizes, hone_arena_alloc(arena, count * width, sizeof(double)),
                      hone_arena_alloc(arena, count * width, sizeof(double)),
                      hone_arena_alloc(arena, width, sizeof(const char *)), .arena = arena};
    if (!count_all_waves(&fit))
        return;
    struct staircase fitted[MOST_CANDIDATES];
    for (size_t c = 0; c < width; c++)
        set_steps(&fit, c, fitted[c] = (struct staircase){1, latencies[0]});
    for (size_t i = 0; i < PASSES * width; i++)
        fitted[i % width] = fit_staircase(&fit, i % width);
    double gain = 0;
    for (size_t s = 0; s < count; s++)
        gain += loss_if_left_out(sizes, sizes->steps, s) - loss_if_left_out(sizes, fit.steps, s);
    if (!(gain >= LEAST_GAIN * (double)count))
        return;
    sizes->steps = fit.steps;
    sizes->step_texts = fit.grids;
    for (size_t c = 0; c < width; c++)
        fit.grids[c] = hone_arena_format(arena, "hone_wave_step(%s, %lld, %d, %g)", fit.grids[c], (long long)fit.units,
                                         fitted[c].overlap, fitted[c].latency);
}
