/* Sweeps for the tests of the store. */
#ifndef HONE_TESTS_STORE_SAMPLE_H
#define HONE_TESTS_STORE_SAMPLE_H

#include "io/store/store.h"
#include "tests/support/unit.h"

#define STORE "sweep.h5"
#define JOURNAL STORE ".journal"
#define LOCK STORE ".lock"

/* A test that runs in an empty folder of its own. */
#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)
int enter_folder(void **state);
int leave_folder(void **state);
void empty_folder(void);

/* The names in the working folder, sorted, with a space after each. */
void assert_files(const char *names);
void write_file(const char *path, const void *data, size_t size);
struct hone_bytes read_file(const char *path);

/* Every field of a sweep as text, which the caller frees. */
char *describe(const struct hone_sweep *sweep);
void assert_same_sweep(const struct hone_sweep *actual, const struct hone_sweep *expected);

/* An empty sweep with every kind of dimension, and something in every field of its description. */
struct hone_sweep *rich_sweep(void);

/* Gives such a sweep, through a store or else directly, two models and something of every kind. */
void fill_rich(struct hone_store *store, struct hone_sweep *sweep);
extern const struct hone_run sample_run;

/* An empty sweep of "NAME=VALUE,VALUE NAME=VALUE". A name that starts with C is a Constant axis, and one with N a
 * Runtime axis. A dimension has the widest type among its values. */
struct hone_sweep *plain_sweep(const char *dimensions);

struct hone_device_info device_named(const char *model);

/* A row of the point "NAME=VALUE NAME=VALUE", which is `ok` if it has a time. The next call reuses its point. */
struct hone_row row_at(const struct hone_sweep *sweep, const char *point, double time_ms);

/* The row of model 0 at such a point, which must be there. */
const struct hone_row *stored_at(const struct hone_sweep *sweep, const char *point);

/* Opens STORE for a sweep whose space is what meets `condition`, which may be NULL. */
struct hone_store *open_store(struct hone_sweep *sweep, const char *condition, bool fresh, struct hone_error *error);

/* These fail the test if they fail. */
struct hone_store *begin_store(struct hone_sweep *sweep);
void end_store(struct hone_store *store);
struct hone_sweep *load(const char *path);

/* Waits until hone_store_load finds so many rows in STORE. */
void await_rows(size_t count);

#endif
