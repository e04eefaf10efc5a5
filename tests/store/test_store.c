#include "tests/store/sample.h"

#include <hdf5.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct hone_sweep *filled_sweep(enum hone_state state)
{
    struct hone_sweep *sweep = rich_sweep();
    hone_sweep_add_run(sweep, &sample_run);
    fill_rich(NULL, sweep);
    sweep->state = state;
    return sweep;
}

static void assert_holds(const char *path, struct hone_sweep *expected)
{
    struct hone_sweep *loaded = load(path);
    assert_same_sweep(loaded, expected);
    hone_sweep_destroy(loaded);
    hone_sweep_destroy(expected);
}

static void make_rich_store(void)
{
    struct hone_store *store = begin_store(rich_sweep());
    fill_rich(store, NULL);
    end_store(store);
}

/* Opening is refused with and without --fresh, as is saving, and `path` keeps its bytes. */
static void assert_refused(const char *path, const char *message)
{
    struct hone_bytes before = read_file(path);
    struct hone_sweep *sweep = rich_sweep();
    for (int way = 0; way < 3; way++) {
        struct hone_error error;
        assert_false(way < 2 ? open_store(rich_sweep(), NULL, way, &error) != NULL
                             : hone_store_save(STORE, sweep, &error));
        assert_int_equal(error.fault, HONE_FAULT_INPUT);
        assert_contains(error.message, message);
    }
    struct hone_bytes after = read_file(path);
    assert_int_equal(after.size, before.size);
    assert_memory_equal(hone_bytes_text(&after), hone_bytes_text(&before), before.size + 1);
    hone_bytes_free(&before);
    hone_bytes_free(&after);
    hone_sweep_destroy(sweep);
}

TEST(every_field_survives_saving)
{
    struct hone_sweep *sweep = filled_sweep(HONE_STATE_FAILED);
    sweep->shard = (struct hone_shard){2, 5};
    sweep->rows[3].in_space = false;
    assert_true(hone_store_save(STORE, sweep, NULL));
    assert_files(STORE " ");
    assert_holds(STORE, sweep);
}

TEST(an_empty_sweep_survives_saving)
{
    struct hone_sweep *sweeps[] = {rich_sweep(), plain_sweep("A=1"), plain_sweep("N=1,2")};
    for (size_t i = 0; i < HONE_COUNT_OF(sweeps); i++) {
        sweeps[i]->state = HONE_STATE_COMPLETE;
        assert_true(hone_store_save(STORE, sweeps[i], NULL));
        assert_holds(STORE, sweeps[i]);
    }
}

TEST(tables_of_many_chunks_survive_saving)
{
    enum {
        VALUES = 150
    };
    struct hone_value values[VALUES];
    for (int i = 0; i < VALUES; i++)
        values[i] = hone_int(1000 - 7 * i);
    struct hone_dimension dimensions[] = {{"A", .type = HONE_VALUE_INT, .values = values, .count = VALUES},
                                          {"B", .type = HONE_VALUE_INT, .values = values, .count = 40}};
    struct hone_sweep *sweep = hone_sweep_create("large", &(struct hone_layout){dimensions, 2, 2});
    struct hone_device_info device = device_named("GPU");
    hone_sweep_add_model(sweep, &device);
    sweep->state = HONE_STATE_COMPLETE;
    for (hone_choice i = 0; i < VALUES * 40; i++) {
        struct hone_row row = {0, true, (hone_choice[]){i % VALUES, i / VALUES}, hone_result_blank(HONE_STATUS_OK),
                               NULL};
        row.result.time_ms = i + 1;
        row.result.sample_count = i % 3;
        row.result.samples_ms = (double[]){i, i + 0.5};
        row.result.log = i % 5 ? "" : hone_arena_format(&sweep->arena, "log\n%u", i % 70);
        hone_sweep_put_row(sweep, &row);
    }
    assert_true(hone_store_save(STORE, sweep, NULL));
    assert_holds(STORE, sweep);
}

TEST(a_finished_sweep_leaves_one_file_with_everything)
{
    struct hone_store *store = open_store(rich_sweep(), NULL, false, NULL);
    fill_rich(store, NULL);
    hone_store_begin(store, &sample_run);
    assert_true(hone_store_end(store, HONE_STATE_COMPLETE, &sample_run, NULL));
    struct hone_sweep *expected = filled_sweep(HONE_STATE_COMPLETE);
    assert_same_sweep(hone_store_sweep(store), expected);
    assert_null(hone_store_set_aside(store));
    hone_store_close(store);
    assert_files(STORE " ");
    assert_holds(STORE, expected);
}

/* Each fixture has the rich sweep in its HDF5 file, and a second run of it in its journal. */
static struct hone_sweep *fixture_sweep(void)
{
    struct hone_sweep *expected = filled_sweep(HONE_STATE_INTERRUPTED);
    hone_sweep_add_run(expected, &sample_run);
    fill_rich(NULL, expected);
    expected->runs[1].evaluated += 8;
    return expected;
}

static void blank_later_columns(struct hone_result *result)
{
    result->input_sets = 0;
    result->wrong_signature = NAN;
}

TEST(the_store_of_format_1_opens_whole)
{
    struct hone_sweep *expected = fixture_sweep();
    for (size_t r = 0; r < expected->row_count; r++)
        blank_later_columns(&expected->rows[r].result);
    const struct hone_playoff *playoff = hone_sweep_find_playoff(expected, 0, 0);
    for (uint32_t e = 0; e < playoff->entrant_count; e++)
        blank_later_columns((struct hone_result *)&playoff->entrants[e].row.result);
    assert_holds(HONE_SOURCE_DIR "/tests/fixtures/format1.h5", expected);
}

TEST(the_store_with_a_journal_of_version_2_opens_whole)
{
    assert_holds(HONE_SOURCE_DIR "/tests/fixtures/journal2.h5", fixture_sweep());
}

TEST(a_sweep_that_never_begins_leaves_nothing)
{
    struct hone_store *store = open_store(rich_sweep(), NULL, false, NULL);
    fill_rich(store, NULL);
    hone_store_close(store);
    assert_files("");

    make_rich_store();
    hone_store_close(open_store(rich_sweep(), NULL, true, NULL));
    assert_files(STORE " ");
    assert_holds(STORE, filled_sweep(HONE_STATE_COMPLETE));
}

TEST(fresh_sets_the_store_aside_with_its_journals_rows)
{
    write_file("sweep.old-1.h5", "mine", 4);
    struct hone_store *store = begin_store(rich_sweep());
    fill_rich(store, NULL);
    hone_store_close(store);
    struct hone_sweep *killed = load(STORE);
    assert_int_equal(killed->row_count, 7);

    for (int number = 2; number <= 3; number++) {
        store = open_store(plain_sweep("A=1"), NULL, true, NULL);
        assert_true(hone_store_end(store, HONE_STATE_COMPLETE, &sample_run, NULL));
        assert_string_equal(hone_store_set_aside(store), number == 2 ? "sweep.old-2.h5" : "sweep.old-3.h5");
        assert_int_equal(hone_store_sweep(store)->row_count, 0);
        hone_store_close(store);
    }
    assert_files(STORE " sweep.old-1.h5 sweep.old-2.h5 sweep.old-3.h5 ");
    assert_holds("sweep.old-2.h5", killed);
}

TEST(the_journal_of_a_removed_store_is_not_resumed)
{
    struct hone_store *store = begin_store(rich_sweep());
    fill_rich(store, NULL);
    hone_store_close(store);
    unlink(STORE);
    end_store(begin_store(rich_sweep()));
    struct hone_sweep *sweep = load(STORE);
    assert_int_equal(sweep->row_count, 0);
    hone_sweep_destroy(sweep);
}

TEST(other_peoples_files_are_left_alone)
{
    const char *const names[] = {STORE, JOURNAL, LOCK};
    for (size_t i = 0; i < HONE_COUNT_OF(names); i++) {
        write_file(names[i], "my notes", 8);
        assert_refused(names[i], i ? "did not make the file" : "not a hone store");
        unlink(names[i]);
        assert_files("");
    }
    H5Fclose(H5Fcreate(STORE, H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT));
    assert_refused(STORE, "not a hone store");
    rename(STORE, "data.h5");
    assert_int_equal(symlink("data.h5", STORE), 0);
    assert_refused("data.h5", "not a hone store");
    empty_folder();

    write_file(STORE ".tmp", "mine", 4);
    make_rich_store();
    write_file(JOURNAL, "my notes", 8);
    assert_refused(JOURNAL, "did not make the file");
    assert_files(STORE " " JOURNAL " " STORE ".tmp ");
}

TEST(a_path_that_can_be_no_store_is_bad_input)
{
    const char *const cases[][2] = {{"folder", "a folder"},
                                    {"missing/x.h5", "folder does not exist"},
                                    {"dangling", "leads nowhere"},
                                    {"/dev/null", "a device"}};
    assert_int_equal(mkdir("folder", 0777) | symlink("nowhere", "dangling"), 0);
    for (size_t i = 0; i < HONE_COUNT_OF(cases); i++) {
        struct hone_error error;
        assert_null(hone_store_open(&(struct hone_store_request){cases[i][0], .sweep = rich_sweep()}, &error));
        assert_int_equal(error.fault, HONE_FAULT_INPUT);
        assert_contains(error.message, cases[i][1]);
        assert_null(hone_store_load(cases[i][0], &error));
        assert_int_equal(error.fault, HONE_FAULT_INPUT);
    }
    assert_files("dangling folder ");
}

TEST(a_link_to_a_store_and_its_permissions_are_kept)
{
    make_rich_store();
    assert_int_equal(rename(STORE, "real.h5") | symlink("real.h5", STORE) | chmod("real.h5", 0640), 0);
    end_store(begin_store(rich_sweep()));
    struct stat link, file;
    assert_int_equal(lstat(STORE, &link) | lstat("real.h5", &file), 0);
    assert_true(S_ISLNK(link.st_mode));
    assert_int_equal(file.st_mode & ACCESSPERMS, 0640);
    struct hone_sweep *sweep = load("real.h5");
    assert_int_equal(sweep->run_count, 2);
    hone_sweep_destroy(sweep);
}

TEST(a_newer_format_is_refused_untouched)
{
    make_rich_store();
    hid_t file = H5Fopen(STORE, H5F_ACC_RDWR, H5P_DEFAULT), version = H5Aopen(file, "format_version", H5P_DEFAULT);
    assert_true(H5Awrite(version, H5T_NATIVE_INT, &(int){2}) >= 0);
    H5Aclose(version);
    H5Fclose(file);
    assert_refused(STORE, "format version 2");
    assert_null(hone_store_load(STORE, NULL));
    assert_files(STORE " ");
}

TEST(a_damaged_store_is_named_and_can_be_set_aside)
{
    make_rich_store();
    hid_t file = H5Fopen(STORE, H5F_ACC_RDWR, H5P_DEFAULT);
    assert_true(H5Ldelete(file, "samples", H5P_DEFAULT) >= 0);
    H5Fclose(file);
    struct hone_error error;
    assert_null(open_store(rich_sweep(), NULL, false, &error));
    assert_contains(error.message, STORE ": /samples: the store is damaged");
    end_store(open_store(rich_sweep(), NULL, true, NULL));
    assert_files(STORE " sweep.old-1.h5 ");

    assert_int_equal(truncate(STORE, 3000), 0);
    assert_refused(STORE, "cut short");
}

enum {
    RACING_RUNS = 4,
    ROWS_IN_A_RUN = 6,
};

/* Each run reorders the values, so a record read against the wrong file would land on the wrong configuration. */
static void write_racing_runs(void)
{
    static char log[300 << 10];
    memset(log, 'x', sizeof log - 1);
    struct hone_device_info device = device_named("GPU");
    for (int run = 0; run < RACING_RUNS; run++) {
        struct hone_sweep *sweep = plain_sweep(run % 2 ? "B=5,4,3,2,1,0 A=3,2,1,0" : "A=0,1,2,3 B=0,1,2,3,4,5");
        struct hone_store *store = begin_store(sweep);
        hone_store_add_model(store, &device);
        for (int i = 0; i < ROWS_IN_A_RUN; i++) {
            char point[32];
            snprintf(point, sizeof point, "A=%d B=%d", run, i);
            struct hone_row row = row_at(sweep, point, run * ROWS_IN_A_RUN + i + 1);
            row.result.log = log;
            hone_store_put_row(store, &row);
            usleep(run ? 50000 : 280000);
        }
        end_store(store);
    }
}

TEST(a_reader_racing_the_writer_sees_whole_sweeps)
{
    end_store(begin_store(plain_sweep("A=0 B=0")));
    pid_t writer = fork();
    if (!writer) {
        write_racing_runs();
        _exit(0);
    }
    int status;
    size_t seen = 0;
    for (bool ended = false; !ended; usleep(2000)) {
        ended = waitpid(writer, &status, WNOHANG) == writer;
        struct hone_sweep *sweep = load(STORE);
        assert_true(sweep->row_count >= seen);
        assert_int_not_equal(sweep->state, HONE_STATE_INTERRUPTED);
        for (seen = 0; seen < sweep->row_count; seen++) {
            char point[64];
            snprintf(point, sizeof point, "A=%zu B=%zu", seen / ROWS_IN_A_RUN, seen % ROWS_IN_A_RUN);
            assert_near(stored_at(sweep, point)->result.time_ms, (double)seen + 1, 0);
        }
        hone_sweep_destroy(sweep);
    }
    assert_int_equal(status, 0);
    assert_int_equal(seen, RACING_RUNS * ROWS_IN_A_RUN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(every_field_survives_saving),
        IN_FOLDER(an_empty_sweep_survives_saving),
        IN_FOLDER(tables_of_many_chunks_survive_saving),
        IN_FOLDER(a_finished_sweep_leaves_one_file_with_everything),
        IN_FOLDER(the_store_with_a_journal_of_version_2_opens_whole),
        IN_FOLDER(the_store_of_format_1_opens_whole),
        IN_FOLDER(a_sweep_that_never_begins_leaves_nothing),
        IN_FOLDER(fresh_sets_the_store_aside_with_its_journals_rows),
        IN_FOLDER(the_journal_of_a_removed_store_is_not_resumed),
        IN_FOLDER(other_peoples_files_are_left_alone),
        IN_FOLDER(a_path_that_can_be_no_store_is_bad_input),
        IN_FOLDER(a_link_to_a_store_and_its_permissions_are_kept),
        IN_FOLDER(a_newer_format_is_refused_untouched),
        IN_FOLDER(a_damaged_store_is_named_and_can_be_set_aside),
        IN_FOLDER(a_reader_racing_the_writer_sees_whole_sweeps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
