/* Seeded random jobs: whatever befalls the runs, resuming ends with every row once and right, and the true winner
 * and front. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/random.h"
#include "core/sweep/ranking.h"
#include "tests/support/simulation.h"
#include "tests/support/unit.h"

enum {
    USUAL_SEEDS = 300, /* HONE_SEEDS asks for more */
    MOST_RUNS = 40,
    SIDE = 6,
    VALID = SIDE * SIDE,
};

static const double never_s = 1e5;

static uint64_t hash(uint64_t seed, const hone_choice *point)
{
    return hone_mix(hone_mix(seed) + (uint64_t)point[0] * SIDE + point[1]);
}

/* It depends on the configuration alone. Times are coarse, so that there are ties. */
static struct fate destiny(const struct simulated_task *task)
{
    static const enum hone_status failures[] = {HONE_STATUS_COMPILE_ERROR, HONE_STATUS_CRASH, HONE_STATUS_TIMEOUT};
    uint64_t bits = hash(task->seed, task->point);
    struct fate fate = {.time_ms = 1 + (double)(bits % 5), .work_s = 0.01 + (double)(bits / 5 % 30) / 100};
    fate.max_error = fmax(0, 4 - fate.time_ms + (double)(bits >> 40 & 3));
    if (bits / 150 % 10 < task->seed % 7)
        fate.status = failures[bits / 1500 % HONE_COUNT_OF(failures)];
    if (task->seed % 3 == 0 && task->point[0] == task->seed / 3 % 2 && task->point[1] == 0)
        fate = (struct fate){.status = HONE_STATUS_CRASH, .work_s = 0.05, .breaks_device = true};
    return fate;
}

static struct fate destiny_at(const struct scenario *job, const hone_choice *point)
{
    return destiny(&(struct simulated_task){.point = point, .seed = job->seed});
}

static uint32_t draw(struct hone_random *random, uint32_t least, uint32_t most)
{
    return least + (uint32_t)hone_random_below(random, most - least + 1);
}

static void add_error_as_objective(struct hone_sweep *sweep)
{
    sweep->objectives.items[sweep->objectives.count++] = (struct hone_objective){.name = "max_error"};
}

static struct scenario draw_job(uint64_t seed, struct hone_random *random)
{
    static const char *const strategies[] = {"exhaustive", "random", "annealing"};
    static const enum hone_reference_kind references[] = {HONE_REFERENCE_NONE, HONE_REFERENCE_KERNEL,
                                                          HONE_REFERENCE_VOTE};
    uint32_t sibling_count = seed % 4 == 1 ? draw(random, 2, 4) : 1,
             family_count = draw(random, 1, sibling_count > 1 ? 2 : 3);
    struct scenario job = {
        simulated_select_sweep((uint32_t[]){SIDE, SIDE, 0}, family_count, sibling_count, draw(random, 1, 3)), destiny,
        .seed = seed};
    ((struct hone_dimension *)job.sweep->layout.dimensions)[1].changes_output = draw(random, 0, 3) == 0;
    job.model_count = draw(random, 1, 2);
    job.strategy = strategies[draw(random, 0, 2)];
    job.reference_kind = references[draw(random, 0, 2)];
    job.budget = draw(random, 0, 1) ? draw(random, 1, 40) : 0;
    job.time_limit_s = draw(random, 0, 3) ? 0 : draw(random, 1, 30);
    job.delay_s = draw(random, 0, 20) / 1000.0;
    if (seed % 4 == 1)
        add_error_as_objective(job.sweep);
    return job;
}

static struct history run_once(struct scenario run, struct hone_random *random)
{
    double start_s = hone_sweep_seconds(run.sweep);
    run.rank_count = draw(random, run.model_count, 9);
    run.depth = draw(random, 1, 6);
    run.interrupt_s = start_s + (draw(random, 0, 1) ? never_s : draw(random, 1, 300) / 100.0);
    run.frozen_rank = draw(random, 0, 1) * draw(random, 0, run.rank_count - 1);
    run.freeze_s = start_s + draw(random, 0, 200) / 100.0;
    run.thaw_s = draw(random, 0, 1) * (run.freeze_s + draw(random, 1, 30));
    if (!draw(random, 0, 4)) {
        run.sweep->baseline_count = run.sweep->playoff_count = 0;
        hone_keyset_clear(&run.sweep->baseline_keys);
    }
    size_t rows_before = run.sweep->row_count;
    struct history history = simulate(&run);
    assert_true(history.seconds < never_s / 2);
    assert_int_equal(run.sweep->row_count, rows_before + history.rows_put);
    return history;
}

/* `least_errors` has that of each whole time in milliseconds, or infinity. */
static void check_front(const struct hone_ranking *ranking, const double *least_errors, size_t count, bool all_play)
{
    size_t members = 0;
    double least_error = INFINITY;
    for (size_t time_ms = 0; time_ms < count; time_ms++) {
        if (least_errors[time_ms] >= least_error)
            continue;
        least_error = least_errors[time_ms];
        assert_true(members < ranking->front_count);
        const struct hone_place *member = &ranking->front[members++];
        assert_near(member->main->value, (double)time_ms, 0);
        assert_near(member->costs.of[1], least_error, 0);
        assert_true(hone_place_is_confirmed(ranking, member) || !all_play);
    }
    assert_int_equal(ranking->front_count, members);
    assert_true(!members || ranking->front->main->row == ranking->places->main->row);
}

static void check_search(const struct scenario *job, const struct hone_ranking *ranking)
{
    const struct hone_sweep *sweep = job->sweep;
    uint32_t case_count = hone_layout_case_count(&sweep->layout);
    uint64_t tried = 0, whole = 0, wanted = job->budget ? HONE_MIN(job->budget, VALID) : VALID;
    double best_ms = INFINITY, least_errors[] = {INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY};
    for (hone_choice number = 0; number < VALID; number++) {
        hone_choice point[HONE_MAX_DIMENSIONS] = {number / SIDE, number % SIDE};
        struct fate fate = destiny_at(job, point);
        uint32_t found = 0;
        for (uint32_t c = 0; c < case_count; c++) {
            hone_layout_set_workload(&sweep->layout, ranking->variant * case_count + c, point);
            size_t row = hone_sweep_find_row(sweep, ranking->model, point);
            found += row != HONE_ABSENT;
            assert_true(row == HONE_ABSENT || sweep->rows[row].result.status == fate.status);
        }
        tried += found > 0;
        whole += found == case_count;
        if (found == case_count && fate.status == HONE_STATUS_OK) {
            best_ms = fmin(best_ms, fate.time_ms);
            least_errors[(size_t)fate.time_ms] = fmin(least_errors[(size_t)fate.time_ms], fate.max_error);
        }
    }
    if (sweep->objectives.count > 1)
        check_front(ranking, least_errors, HONE_COUNT_OF(least_errors), job->time_limit_s == 0);
    assert_true(tried <= wanted && (whole == wanted || job->time_limit_s > 0));
    assert_int_equal(ranking->place_count, isfinite(best_ms));
    if (ranking->place_count) {
        assert_near(ranking->places[0].main->value, best_ms, 0);
        assert_false(ranking->provisional);
    }
}

static void check_job(uint64_t seed)
{
    struct hone_random random = {seed};
    struct scenario job = draw_job(seed, &random);
    int runs = 1;
    while (run_once(job, &random).outcome.fault)
        assert_true(++runs < MOST_RUNS);

    /* A rank that never spoke may have left its model out. */
    job.rank_count = 8;
    job.interrupt_s = hone_sweep_seconds(job.sweep) + never_s;
    while (simulate(&job).outcome.fault)
        assert_true(++runs < MOST_RUNS);

    size_t count;
    const struct hone_ranking *rankings = hone_rankings(job.sweep, 1, &job.sweep->arena, &count);
    assert_int_equal(count, job.model_count * hone_layout_variant_count(&job.sweep->layout));
    uint32_t models_with_winner = 0; /* a bit for each */
    for (size_t i = 0; i < count; i++) {
        check_search(&job, &rankings[i]);
        models_with_winner |= (uint32_t)rankings[i].place_count << rankings[i].model;
    }
    /* Each run past its time limit looks a little further for a model's first result. */
    bool may_go_on = job.time_limit_s > 0 && models_with_winner != (1U << job.model_count) - 1;
    struct history again = simulate(&job);
    assert_true(again.rows_put + again.playoffs == 0 || may_go_on);
    hone_sweep_destroy(job.sweep);
}

/* A few tasks are slow, so that playoffs begin early. Each code has its own time, and is shared by about three
 * configurations. Some codes are wrong, which only their first playoff shows. */
enum {
    LONG_SIDE = 12,
    CODES = 48,
};
static bool has_played[CODES];

static uint64_t code_of(uint64_t seed, const hone_choice *point)
{
    return hone_mix(hone_mix(seed) + (uint64_t)point[0] * LONG_SIDE + point[1]) % CODES;
}

static bool is_flaky(uint64_t seed, uint64_t code)
{
    return code < seed % 12;
}

static double error_of(uint64_t seed, uint64_t code)
{
    uint64_t level = (CODES - code) / 4 + hone_mix(seed + code) % 3;
    return (double)level;
}

static struct fate with_stragglers(const struct simulated_task *task)
{
    uint64_t code = code_of(task->seed, task->point);
    uint64_t bits = hone_mix(hone_mix(~task->seed) + (uint64_t)task->point[0] * LONG_SIDE + task->point[1]);
    struct fate fate = {
        .time_ms = 1 + (double)code, .work_s = 0.01, .max_error = error_of(task->seed, code), .identity = 1 + code};
    if (task->lease == HONE_MESSAGE_MEASURE && bits % 50 == 0)
        fate.work_s = 0.2 * (double)(bits / 50 % 100);
    if (task->lease == HONE_MESSAGE_PLAYOFF && is_flaky(task->seed, code) && !has_played[code])
        fate.status = HONE_STATUS_CRASH;
    has_played[code] |= task->lease == HONE_MESSAGE_PLAYOFF;
    return fate;
}

static void check_job_with_stragglers(uint64_t seed)
{
    struct hone_random random = {seed};
    struct scenario job = {simulated_sweep((uint32_t[]){LONG_SIDE, LONG_SIDE, 0}, 1, draw(&random, 1, 2)),
                           with_stragglers, .seed = seed, .interrupt_s = never_s};
    job.rank_count = draw(&random, 2, 12);
    job.depth = draw(&random, 1, 3);
    job.reference_kind = draw(&random, 0, 1) ? HONE_REFERENCE_VOTE : HONE_REFERENCE_NONE;
    if (seed % 5 == 1)
        add_error_as_objective(job.sweep);
    memset(has_played, 0, sizeof has_played);
    assert_int_equal(simulate(&job).outcome.fault, HONE_FAULT_NONE);
    assert_int_equal(job.sweep->row_count, LONG_SIDE * LONG_SIDE * hone_layout_case_count(&job.sweep->layout));

    uint64_t best = CODES;
    double least_errors[1 + CODES];
    for (size_t time_ms = 0; time_ms <= CODES; time_ms++)
        least_errors[time_ms] = INFINITY;
    for (const struct hone_row *row = job.sweep->rows; row < job.sweep->rows + job.sweep->row_count; row++)
        if (!is_flaky(seed, code_of(seed, row->point))) {
            best = HONE_MIN(best, code_of(seed, row->point));
            least_errors[1 + code_of(seed, row->point)] = error_of(seed, code_of(seed, row->point));
        }
    size_t count;
    const struct hone_ranking *ranking = hone_rankings(job.sweep, 1, &job.sweep->arena, &count);
    assert_false(ranking->provisional);
    assert_int_equal(code_of(seed, ranking->places[0].main->measured->point), best);
    if (job.sweep->objectives.count > 1)
        check_front(ranking, least_errors, HONE_COUNT_OF(least_errors), true);
    hone_sweep_destroy(job.sweep);
}

static void any_job_ends_whole(void **state)
{
    const char *asked = getenv("HONE_SEEDS");
    uint64_t *seed = *state, count = asked ? strtoull(asked, NULL, 10) : USUAL_SEEDS;
    for (*seed = 0; *seed < count; ++*seed) {
        check_job(*seed);
        check_job_with_stragglers(*seed);
    }
}

int main(void)
{
    uint64_t seed = 0;
    const struct CMUnitTest tests[] = {cmocka_unit_test_prestate(any_job_ends_whole, &seed)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    if (failed)
        print_error("the seed was %llu\n", (unsigned long long)seed);
    return failed;
}
