#include "tests/store/sample.h"

#include <math.h>

#include "io/store/merge.h"

static const char *const paths[] = {"a.h5", "b.h5"};

/* A complete sweep with one row, and its playoff if the row is `ok`. */
static struct hone_sweep *one_row(const char *dimensions, const char *model, const char *point, enum hone_status status)
{
    struct hone_sweep *sweep = plain_sweep(dimensions);
    struct hone_device_info device = device_named(model);
    struct hone_entrant entrant = {.row = row_at(sweep, point, status == HONE_STATUS_OK ? 1 : NAN)};
    entrant.row.result.status = status;
    sweep->state = HONE_STATE_COMPLETE;
    hone_sweep_add_model(sweep, &device);
    hone_sweep_put_row(sweep, &entrant.row);
    if (status == HONE_STATUS_OK)
        hone_sweep_put_playoff(sweep, &(struct hone_playoff){0, 0, &entrant, 1});
    return sweep;
}

static struct hone_sweep *merged(struct hone_sweep *a, struct hone_sweep *b, struct hone_error *error)
{
    struct hone_sweep *sweep = hone_sweeps_merge((const struct hone_sweep *const[]){a, b}, paths, 2, NULL, error);
    if (sweep)
        assert_true(hone_sweep_covers(sweep, a) && hone_sweep_covers(sweep, b));
    hone_sweep_destroy(a);
    hone_sweep_destroy(b);
    return sweep;
}

TEST(a_sweep_merged_with_itself_is_the_same)
{
    struct hone_sweep *sweeps[3];
    for (size_t i = 0; i < 3; i++) {
        fill_rich(NULL, sweeps[i] = rich_sweep());
        hone_sweep_add_run(sweeps[i], &sample_run);
        sweeps[i]->state = HONE_STATE_COMPLETE;
        sweeps[i]->problem_path = ""; /* its problem file is made up */
    }
    struct hone_sweep *sweep = merged(sweeps[0], sweeps[1], NULL);
    assert_same_sweep(sweep, sweeps[2]);
    hone_sweep_destroy(sweep);
    hone_sweep_destroy(sweeps[2]);
}

TEST(a_checked_result_wins_and_a_wrong_output_is_never_hidden)
{
    static const enum hone_status cases[][2] = {
        {HONE_STATUS_OK, HONE_STATUS_CRASH},          {HONE_STATUS_OK, HONE_STATUS_TIMEOUT},
        {HONE_STATUS_WRONG_OUTPUT, HONE_STATUS_OK},   {HONE_STATUS_WRONG_OUTPUT, HONE_STATUS_CRASH},
        {HONE_STATUS_UNSUPPORTED, HONE_STATUS_CRASH},
    };
    for (size_t i = 0; i < 2 * HONE_COUNT_OF(cases); i++) {
        const enum hone_status *pair = cases[i / 2];
        struct hone_sweep *a = one_row("A=1", "GPU", "A=1", pair[i % 2]);
        struct hone_sweep *b = one_row("A=1", "GPU", "A=1", pair[1 - i % 2]);
        assert_int_equal(hone_sweep_covers(a, b), i % 2 == 0);
        struct hone_sweep *sweep = merged(a, b, NULL);
        assert_int_equal(sweep->row_count, 1);
        assert_int_equal(sweep->rows[0].result.status, pair[0]);
        assert_true(pair[0] == HONE_STATUS_OK || !sweep->playoff_count);
        hone_sweep_destroy(sweep);
    }
}

TEST(shards_need_a_new_playoff_and_are_complete_only_together)
{
    for (uint32_t count = 2; count <= 3; count++) {
        struct hone_sweep *a = one_row("A=1,2", "GPU", "A=1", HONE_STATUS_OK);
        struct hone_sweep *b = one_row("A=2,1", "GPU", "A=2", HONE_STATUS_OK);
        a->shard = (struct hone_shard){0, count};
        b->shard = (struct hone_shard){1, count};
        assert_false(hone_sweep_covers(a, b));
        struct hone_sweep *sweep = merged(a, b, NULL);
        assert_true(stored_at(sweep, "A=1")->in_space && stored_at(sweep, "A=2")->in_space);
        assert_int_equal(sweep->playoff_count, 0);
        assert_int_equal(sweep->shard.count, 0);
        assert_int_equal(sweep->state, count == 2 ? HONE_STATE_COMPLETE : HONE_STATE_INTERRUPTED);
        hone_sweep_destroy(sweep);
    }
}

TEST(other_devices_keep_their_playoffs_and_compilers)
{
    struct hone_sweep *b = one_row("A=1", "AMD", "A=1", HONE_STATUS_OK);
    hone_copy_text(b->models[0].compiler, sizeof b->models[0].compiler, "hiprtc 6");
    struct hone_sweep *sweep = merged(one_row("A=1", "NVIDIA", "A=1", HONE_STATUS_OK), b, NULL);
    assert_int_equal(sweep->row_count, 2);
    assert_int_equal(hone_sweep_find_playoff(sweep, 1, 0)->entrants[0].row.model, 1);
    assert_non_null(hone_sweep_find_playoff(sweep, 0, 0));
    hone_sweep_destroy(sweep);
}

TEST(the_latest_problem_decides_the_space)
{
    struct hone_sweep *b = one_row("A=2,3", "GPU", "A=3", HONE_STATUS_OK);
    hone_sweep_add_run(b, &sample_run);
    struct hone_sweep *sweep = merged(one_row("A=1,2", "GPU", "A=1", HONE_STATUS_OK), b, NULL);
    assert_false(stored_at(sweep, "A=1")->in_space);
    assert_true(stored_at(sweep, "A=3")->in_space);
    hone_sweep_destroy(sweep);
}

TEST(different_fingerprints_or_compilers_are_refused)
{
    struct hone_error error;
    struct hone_sweep *b = one_row("A=1", "GPU", "A=1", HONE_STATUS_OK);
    hone_copy_text(b->models[0].compiler, sizeof b->models[0].compiler, "NVRTC 12.4");
    assert_null(merged(one_row("A=1", "GPU", "A=1", HONE_STATUS_OK), b, &error));
    assert_contains(error.message, "the compiler for GPU is NVRTC 12.4, not NVRTC 13.0");

    b = one_row("A=1", "GPU", "A=1", HONE_STATUS_OK);
    b->fingerprints = &(struct hone_fingerprint){"the kernel", 1, false};
    b->fingerprint_count = 1;
    assert_null(merged(one_row("A=1", "GPU", "A=1", HONE_STATUS_OK), b, &error));
    assert_int_equal(error.fault, HONE_FAULT_INPUT);
    assert_contains(error.message, "b.h5: its results cannot be joined with those of a.h5");
    assert_contains(error.message, "the kernel has changed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sweep_merged_with_itself_is_the_same),
        cmocka_unit_test(a_checked_result_wins_and_a_wrong_output_is_never_hidden),
        cmocka_unit_test(shards_need_a_new_playoff_and_are_complete_only_together),
        cmocka_unit_test(other_devices_keep_their_playoffs_and_compilers),
        cmocka_unit_test(the_latest_problem_decides_the_space),
        cmocka_unit_test(different_fingerprints_or_compilers_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
