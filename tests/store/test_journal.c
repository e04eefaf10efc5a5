#include "tests/store/sample.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "io/store/hdf/file.h"

#define DIMENSIONS "A=0,1,2,3,4"

enum {
    ROWS = 4,
    HEADER_BYTES = 32,
};

/* A journal of a model and some rows. */
struct written {
    struct hone_bytes bytes;
    size_t ends[1 + ROWS]; /* of the records */
};

static struct written write_journal(struct hone_stamp stamp)
{
    struct written journal = {0};
    struct hone_bytes records = {0};
    struct hone_sweep *sweep = plain_sweep(DIMENSIONS);
    struct hone_device_info device = device_named("GPU");
    hone_journal_model(&device, 0, &records);
    journal.ends[0] = HEADER_BYTES + records.size;
    for (hone_choice i = 0; i < ROWS; i++) {
        struct hone_row row = row_at(sweep, "A=0", i + 1);
        row.point = &i;
        hone_journal_row(sweep, &row, &records);
        journal.ends[1 + i] = HEADER_BYTES + records.size;
    }
    hone_journal_header(stamp.identity, &journal.bytes);
    hone_journal_seal(&records, &stamp);
    hone_bytes_append(&journal.bytes, records.data, records.size);
    hone_bytes_free(&records);
    hone_sweep_destroy(sweep);
    return journal;
}

/* A bit for each row that is there, with its own time. */
static unsigned rows_of(struct hone_sweep *sweep)
{
    unsigned rows = 0;
    for (size_t i = 0; i < sweep->row_count; i++) {
        assert_near(sweep->rows[i].result.time_ms, sweep->rows[i].point[0] + 1, 0);
        rows |= 1U << sweep->rows[i].point[0];
    }
    hone_sweep_destroy(sweep);
    return rows;
}

static unsigned replayed(const void *data, size_t size, struct hone_stamp stamp)
{
    struct hone_sweep *sweep = plain_sweep(DIMENSIONS);
    hone_journal_replay(data, size, sweep, &stamp, NULL);
    return rows_of(sweep);
}

static const struct hone_stamp stamp = {42, 7};
static const unsigned all_rows = (1U << ROWS) - 1;

TEST(a_journal_cut_at_any_byte_yields_every_whole_record)
{
    struct written journal = write_journal(stamp);
    for (size_t size = 0; size <= journal.bytes.size; size++) {
        unsigned whole = 0;
        for (size_t i = 0; i < ROWS; i++)
            whole |= (unsigned)(journal.ends[1 + i] <= size) << i;
        assert_int_equal(hone_journal_recognise(journal.bytes.data, size), HONE_JOURNAL_KNOWN);
        assert_int_equal(replayed(journal.bytes.data, size, stamp), whole);
    }
    hone_bytes_free(&journal.bytes);
}

TEST(damage_to_any_byte_loses_only_what_depends_on_it)
{
    struct written journal = write_journal(stamp);
    for (size_t at = 0, record = 0; at < journal.bytes.size; at++) {
        record += at == journal.ends[record];
        unsigned expected = at < HEADER_BYTES ? all_rows : record ? all_rows & ~(1U << (record - 1)) : 0;
        journal.bytes.data[at] ^= 0x40;
        assert_int_not_equal(hone_journal_recognise(journal.bytes.data, journal.bytes.size), HONE_JOURNAL_NEWER);
        assert_int_equal(replayed(journal.bytes.data, journal.bytes.size, stamp), expected);
        journal.bytes.data[at] ^= 0x40;
    }
    hone_bytes_free(&journal.bytes);
}

TEST(records_of_another_store_and_saved_ones_are_passed_over)
{
    struct written journal = write_journal(stamp);
    assert_int_equal(replayed(journal.bytes.data, journal.bytes.size, (struct hone_stamp){43, 7}), 0);
    struct hone_sweep *sweep = plain_sweep(DIMENSIONS);
    struct hone_device_info device = device_named("GPU");
    struct hone_stamp later = {stamp.identity, stamp.sequence + 3};
    hone_sweep_add_model(sweep, &device);
    hone_journal_replay(journal.bytes.data, journal.bytes.size, sweep, &later, NULL);
    assert_int_equal(later.sequence, stamp.sequence + 1 + ROWS);
    assert_int_equal(rows_of(sweep), 0xC);
    hone_bytes_free(&journal.bytes);
}

static struct written make_store_for_journal(void)
{
    struct hone_stamp saved;
    empty_folder();
    end_store(begin_store(plain_sweep(DIMENSIONS)));
    hone_sweep_destroy(hone_hdf_read(STORE, &saved, NULL));
    return write_journal(saved);
}

TEST(a_sweep_goes_on_after_a_cut_or_damage)
{
    static const struct {
        size_t cut_bytes, damaged_byte;
        unsigned rows;
    } cases[] = {{1, 0, 0x7}, {0, 2, 0xF}, {0, 600, 0xE}, {SIZE_MAX, 0, 0}};
    for (size_t i = 0; i < HONE_COUNT_OF(cases); i++) {
        struct written journal = make_store_for_journal();
        size_t damaged = cases[i].damaged_byte > HEADER_BYTES ? journal.ends[0] + 40 : cases[i].damaged_byte;
        journal.bytes.data[damaged] ^= damaged ? 1 : 0;
        write_file(JOURNAL, journal.bytes.data, journal.bytes.size - HONE_MIN(cases[i].cut_bytes, journal.bytes.size));

        struct hone_sweep *sweep = plain_sweep(DIMENSIONS);
        struct hone_store *store = begin_store(sweep);
        struct hone_device_info device = device_named("GPU");
        struct hone_row row = row_at(sweep, "A=4", 5);
        hone_store_add_model(store, &device);
        hone_store_put_row(store, &row);
        hone_store_close(store);
        assert_int_equal(rows_of(load(STORE)), cases[i].rows | 0x10);
        hone_bytes_free(&journal.bytes);
    }
}

TEST(a_newer_journal_is_refused)
{
    enum {
        VERSION_AT = 12,
        CHECKSUM_AT = 24
    };
    struct written journal = make_store_for_journal();
    journal.bytes.data[VERSION_AT]++;
    memcpy(journal.bytes.data + CHECKSUM_AT, &(uint64_t){XXH3_64bits(journal.bytes.data, CHECKSUM_AT)},
           sizeof(uint64_t));
    write_file(JOURNAL, journal.bytes.data, journal.bytes.size);
    struct hone_error error;
    assert_null(open_store(plain_sweep(DIMENSIONS), NULL, true, &error));
    assert_contains(error.message, "newer");
    assert_null(hone_store_load(STORE, &error));
    assert_files(STORE " " JOURNAL " ");
    hone_bytes_free(&journal.bytes);
}

TEST(a_killed_run_counts_up_to_its_last_row)
{
    end_store(begin_store(plain_sweep(DIMENSIONS)));
    struct hone_sweep *sweep = plain_sweep(DIMENSIONS);
    struct hone_store *store = open_store(sweep, NULL, false, NULL);
    struct hone_device_info device = device_named("GPU");
    struct hone_row row = row_at(sweep, "A=0", 1);
    row.result.finished_s = sample_run.seconds + 12;
    hone_store_begin(store, &(struct hone_run){.command = "", .version = "", .host = "", .strategy = ""});
    hone_store_add_model(store, &device);
    hone_store_put_row(store, &row);
    hone_store_close(store);

    sweep = load(STORE);
    assert_int_equal(sweep->state, HONE_STATE_INTERRUPTED);
    assert_int_equal(sweep->run_count, 2);
    assert_near(sweep->runs[1].seconds, 12, 0);
    assert_int_equal(sweep->runs[1].evaluated, 1);
    hone_sweep_destroy(sweep);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_journal_cut_at_any_byte_yields_every_whole_record),
        cmocka_unit_test(damage_to_any_byte_loses_only_what_depends_on_it),
        cmocka_unit_test(records_of_another_store_and_saved_ones_are_passed_over),
        IN_FOLDER(a_sweep_goes_on_after_a_cut_or_damage),
        IN_FOLDER(a_newer_journal_is_refused),
        IN_FOLDER(a_killed_run_counts_up_to_its_last_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
