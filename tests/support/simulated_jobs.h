/* What the tests of the coordinator share: a simple landscape, and assertions on a simulated job. */
#ifndef HONE_TESTS_SUPPORT_SIMULATED_JOBS_H
#define HONE_TESTS_SUPPORT_SIMULATED_JOBS_H

#include <math.h>

#include "core/sweep/ranking.h"
#include "tests/support/simulation.h"
#include "tests/support/unit.h"

static inline bool is_at(const hone_choice *point, hone_choice x, hone_choice y)
{
    return point[0] == x && point[1] == y;
}

/* The fastest is (7, 3), and each step away from it costs more. */
static inline struct fate bowl(const struct simulated_task *task)
{
    double x = task->point[0], y = task->point[1];
    return (struct fate){.time_ms = 1 + fabs(x - 7) + 1.1 * fabs(y - 3), .work_s = 0.05};
}

static inline void assert_winner(struct hone_sweep *sweep, size_t search, hone_choice x, hone_choice y)
{
    size_t count;
    const struct hone_ranking *ranking = &hone_rankings(sweep, 1, &sweep->arena, &count)[search];
    assert_true(search < count && ranking->place_count == 1);
    assert_false(ranking->provisional);
    assert_true(is_at(ranking->places[0].main->measured->point, x, y));
}

/* A sweep that would never end is interrupted after a day. */
static inline struct history complete(const struct scenario *scenario)
{
    struct scenario bounded = *scenario;
    bounded.interrupt_s = 86400;
    struct history history = simulate(&bounded);
    assert_string_equal(history.outcome.message, "");
    assert_int_equal(history.outcome.fault, HONE_FAULT_NONE);
    return history;
}

#endif
