#include "tests/store/sample.h"

#include <string.h>

#include "io/store/state.h"

/* Stores rows with the times 1, 2, 3…, a playoff of the first, and it as the baseline. */
static void store_rows(struct hone_sweep *sweep, const char *const *points)
{
    struct hone_store *store = begin_store(sweep);
    struct hone_device_info device = device_named("GPU");
    hone_store_add_model(store, &device);
    for (int i = 0; points[i]; i++) {
        struct hone_row row = row_at(sweep, points[i], i + 1);
        hone_store_put_row(store, &row);
    }
    struct hone_entrant first = {.row = row_at(sweep, points[0], 0.5)};
    uint32_t variant = hone_layout_variant(&sweep->layout, first.row.point);
    hone_store_put_playoff(store, &(struct hone_playoff){0, variant, &first, 1});
    hone_store_put_baseline(store, &(struct hone_baseline){0, first.row.point, "x", 1});
    end_store(store);
}

#define STORE_ROWS(sweep, ...) store_rows(sweep, (const char *const[]){__VA_ARGS__, NULL})

/* Resumes, ends at once, and returns what the file then holds. */
static struct hone_sweep *resumed(struct hone_sweep *sweep, const char *condition)
{
    struct hone_error error;
    struct hone_store *store = open_store(sweep, condition, false, &error);
    if (!store)
        fail_msg("%s", error.message);
    assert_true(hone_store_end(store, HONE_STATE_COMPLETE, &sample_run, NULL));
    struct hone_sweep *loaded = load(STORE);
    assert_same_sweep(loaded, hone_store_sweep(store));
    hone_store_close(store);
    return loaded;
}

static void assert_row(const struct hone_sweep *sweep, const char *point, double time_ms, bool in_space)
{
    assert_near(stored_at(sweep, point)->result.time_ms, time_ms, 0);
    assert_int_equal(stored_at(sweep, point)->in_space, in_space);
}

static void assert_keeps(struct hone_sweep *sweep, const char *condition, size_t playoffs, size_t baselines)
{
    sweep = resumed(sweep, condition);
    assert_int_equal(sweep->playoff_count, playoffs);
    assert_int_equal(sweep->baseline_count, baselines);
    hone_sweep_destroy(sweep);
}

static void assert_refused(struct hone_sweep *sweep, const char *change)
{
    struct hone_error error;
    assert_null(open_store(sweep, NULL, false, &error));
    assert_int_equal(error.fault, HONE_FAULT_INPUT);
    assert_contains(error.message, change);
    assert_contains(error.message, "--fresh");
    assert_files(STORE " ");
}

TEST(an_unchanged_problem_keeps_everything)
{
    struct hone_store *store = begin_store(rich_sweep());
    fill_rich(store, NULL);
    end_store(store);
    struct hone_sweep *before = load(STORE), *after = resumed(rich_sweep(), NULL);
    hone_sweep_add_run(before, &sample_run);
    assert_same_sweep(after, before);
    hone_sweep_destroy(before);
    hone_sweep_destroy(after);
}

TEST(rows_follow_their_names_and_values)
{
    STORE_ROWS(plain_sweep("A=1,2,3 B=x,y"), "A=1 B=y", "A=2 B=x");
    struct hone_sweep *sweep = resumed(plain_sweep("B=z,y,x A=4,1"), NULL);
    assert_row(sweep, "A=1 B=y", 1, true);
    assert_row(sweep, "A=2 B=x", 2, false);
    assert_int_equal(sweep->layout.dimensions[1].retired_count, 1);
    assert_int_equal(sweep->playoff_count, 1);
    assert_memory_equal(sweep->playoffs[0].entrants[0].row.point, sweep->rows[0].point, 2 * sizeof(hone_choice));
    assert_memory_equal(sweep->baselines[0].point, sweep->rows[0].point, 2 * sizeof(hone_choice));
    hone_sweep_destroy(sweep);

    sweep = resumed(plain_sweep("A=2,1 B=x,y"), NULL);
    assert_row(sweep, "A=2 B=x", 2, true);
    assert_int_equal(sweep->layout.dimensions[0].retired_count, 0);
    assert_int_equal(sweep->playoff_count, 0);
    hone_sweep_destroy(sweep);
}

TEST(a_parameter_may_change_its_type)
{
    STORE_ROWS(plain_sweep("A=1,2"), "A=1", "A=2");
    STORE_ROWS(plain_sweep("A=0.5,2"), "A=0.5");
    const char *const later[] = {"A=2,1", "A=auto,2,1", "A=1,2"};
    for (size_t i = 0; i < HONE_COUNT_OF(later); i++) {
        struct hone_sweep *sweep = resumed(plain_sweep(later[i]), NULL);
        assert_int_equal(sweep->row_count, 3);
        assert_int_equal(sweep->layout.dimensions[0].type, i == 1 ? HONE_VALUE_STRING : HONE_VALUE_INT);
        assert_row(sweep, "A=1", 1, true);
        assert_row(sweep, "A=2", 2, true);
        assert_row(sweep, "A=0.5", 1, false);
        hone_sweep_destroy(sweep);
    }
}

TEST(a_condition_takes_rows_out_and_lets_them_back)
{
    STORE_ROWS(plain_sweep("A=1,2,3"), "A=1", "A=2");
    assert_keeps(plain_sweep("A=1,2,3"), "A != 2", 1, 1);
    struct hone_sweep *sweep = resumed(plain_sweep("A=1,2,3"), "A != 2");
    assert_row(sweep, "A=2", 2, false);
    hone_sweep_destroy(sweep);
    assert_keeps(plain_sweep("A=1,2,3"), NULL, 0, 1);

    STORE_ROWS(plain_sweep("A=1,2,3"), "A=1");
    assert_keeps(plain_sweep("A=1,2,3"), "A != 1", 0, 0);
}

TEST(a_playoff_holds_for_its_own_workloads_and_objective)
{
    STORE_ROWS(plain_sweep("A=1,2 C=1,2 N=8"), "A=1 C=2 N=8");
    struct hone_sweep *sweep = resumed(plain_sweep("A=1,2 C=2,3,1 N=8"), NULL);
    assert_non_null(hone_sweep_find_playoff(sweep, 0, 0));
    hone_sweep_destroy(sweep);
    assert_keeps(plain_sweep("A=1,2 C=2 N=8,16"), NULL, 0, 1);

    STORE_ROWS(plain_sweep("A=1,2 C=2 N=8,16"), "A=1 C=2 N=8");
    assert_keeps(plain_sweep("A=1,2 C=2 N=16,8"), NULL, 1, 1);
    sweep = plain_sweep("A=1,2 C=2 N=16,8");
    sweep->case_weights = (const double[]){0.25, 0.75};
    ((struct hone_dimension *)sweep->layout.dimensions)[2].weights = (const double[]){1, 3};
    assert_keeps(sweep, NULL, 0, 1);

    STORE_ROWS(plain_sweep("A=1,2 C=2 N=8"), "A=1 C=2 N=8");
    sweep = plain_sweep("A=1,2 C=2 N=8");
    sweep->objectives.items[0].name = "registers";
    assert_keeps(sweep, NULL, 0, 1);

    STORE_ROWS(plain_sweep("A=1,2 C=2 N=8"), "A=1 C=2 N=8");
    assert_keeps(plain_sweep("A=1,2 C=3 N=8"), NULL, 0, 0);
}

static struct hone_sweep *with_fingerprints(uint64_t data, uint64_t size)
{
    struct hone_sweep *sweep = plain_sweep("A=1");
    struct hone_fingerprint *fingerprints = hone_arena_alloc(&sweep->arena, 2, sizeof *fingerprints);
    if (data)
        fingerprints[sweep->fingerprint_count++] = (struct hone_fingerprint){"the data file x.bin", data, false};
    if (size)
        fingerprints[sweep->fingerprint_count++] = (struct hone_fingerprint){"the size at N=8", size, true};
    sweep->fingerprints = fingerprints;
    return sweep;
}

TEST(a_changed_fingerprint_is_named)
{
    STORE_ROWS(with_fingerprints(1, 0), "A=1");
    assert_refused(with_fingerprints(2, 0), "the data file x.bin has changed");
    assert_refused(with_fingerprints(0, 0), "the data file x.bin has changed");
    assert_keeps(with_fingerprints(1, 5), NULL, 1, 1);
    assert_keeps(with_fingerprints(1, 0), NULL, 1, 1);
    assert_refused(with_fingerprints(1, 6), "the size at N=8 has changed");
}

TEST(changed_dimensions_and_settings_are_named)
{
    STORE_ROWS(plain_sweep("A=1 B=1"), "A=1 B=1");
    assert_refused(plain_sweep("A=1"), "the parameter B was removed");
    assert_refused(plain_sweep("A=1 B=1 N=1"), "the workload axis N was added");
    struct hone_sweep *sweep = plain_sweep("A=1 B=1");
    sweep->settings.verify = true;
    assert_refused(sweep, "made with --no-verify");
    sweep = plain_sweep("A=1 B=1");
    sweep->settings.warm_cache = true;
    assert_refused(sweep, "made without --warm-cache");
}

static struct hone_sweep *shard(uint32_t index, uint32_t count)
{
    struct hone_sweep *sweep = plain_sweep("A=1");
    sweep->shard = (struct hone_shard){index, count};
    return sweep;
}

TEST(only_the_same_shard_or_the_whole_continues_a_shard)
{
    STORE_ROWS(shard(1, 4), "A=1");
    assert_refused(shard(2, 4), "made with --shard 1/4");
    assert_refused(shard(1, 3), "made with --shard 1/4");
    assert_keeps(shard(1, 4), NULL, 1, 1);
    assert_keeps(shard(0, 0), NULL, 1, 1);
    assert_refused(shard(1, 4), "made without --shard");
}

/* Else a kill could leave rows that were made with the new header beside the old text. */
TEST(an_accepted_edit_is_saved_before_new_rows)
{
    enum {
        NOTHING,
        EDITED,
        RENAMED,
        REMOVED
    };
    for (int change = NOTHING; change <= REMOVED; change++) {
        struct hone_sweep *old = rich_sweep(), *sweep = rich_sweep();
        struct hone_file *header = &sweep->snapshot.files[sweep->snapshot.count - 1];
        header->digest += change == EDITED;
        header->name = change == RENAMED ? "other.h" : header->name;
        sweep->snapshot.count -= change == REMOVED;
        bool revised;
        assert_true(hone_resume(&(struct hone_store_request){.path = STORE, .sweep = sweep}, old, &revised, NULL));
        assert_int_equal(revised, change != NOTHING);
        hone_sweep_destroy(sweep);
        hone_sweep_destroy(old);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(an_unchanged_problem_keeps_everything),
        IN_FOLDER(rows_follow_their_names_and_values),
        IN_FOLDER(a_parameter_may_change_its_type),
        IN_FOLDER(a_condition_takes_rows_out_and_lets_them_back),
        IN_FOLDER(a_playoff_holds_for_its_own_workloads_and_objective),
        IN_FOLDER(an_accepted_edit_is_saved_before_new_rows),
        IN_FOLDER(a_changed_fingerprint_is_named),
        IN_FOLDER(changed_dimensions_and_settings_are_named),
        IN_FOLDER(only_the_same_shard_or_the_whole_continues_a_shard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
