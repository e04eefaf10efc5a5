/* What the tests of the coordinator share: a simple landscape, and assertions on a simulated job. */
#ifndef HONE_TESTS_SUPPORT_SIMULATED_JOBS_H
#define HONE_TESTS_SUPPORT_SIMULATED_JOBS_H

#include <math.h>

#include "core/sweep/ranking.h"
#include "tests/support/simulation.h"
#include "tests/support/unit.h"

static const uint32_t ten_by_ten[] = {10, 10, 0};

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

/* The bowl, but its fastest is wrong in a playoff. */
static inline struct fate flaky(const struct simulated_task *task)
{
    struct fate fate = bowl(task);
    if (is_at(task->point, 7, 3) && task->lease == HONE_MESSAGE_PLAYOFF)
        fate.status = HONE_STATUS_WRONG_OUTPUT;
    return fate;
}

static inline const struct hone_row *row_at(const struct hone_sweep *sweep, hone_choice x, hone_choice y)
{
    size_t row = hone_sweep_find_row(sweep, 0, (hone_choice[]){x, y});
    assert_int_not_equal(row, HONE_ABSENT);
    return &sweep->rows[row];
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
