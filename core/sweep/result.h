/* What evaluating one point on one device gave. */
#ifndef HONE_CORE_SWEEP_RESULT_H
#define HONE_CORE_SWEEP_RESULT_H

#include "core/base/bytes.h"

enum hone_status {
    HONE_STATUS_OK,
    HONE_STATUS_COMPILE_ERROR,
    HONE_STATUS_UNSUPPORTED,
    HONE_STATUS_CRASH,
    HONE_STATUS_TIMEOUT,
    HONE_STATUS_WRONG_OUTPUT,
    HONE_STATUS_COUNT,
};

extern const char *const hone_status_names[HONE_STATUS_COUNT];

bool hone_status_parse(const char *name, enum hone_status *status);

/* The numeric columns of a result: X(name, type, meaning). A REAL that was not measured is NaN, a COUNT is 0. */
#define HONE_RESULT_COLUMNS(X)                                                                      \
    X(time_ms, REAL, "median of the samples")                                                       \
    X(spread_ms, REAL, "interquartile range of the samples")                                        \
    X(sample_count, COUNT, "number of samples")                                                     \
    X(max_error, REAL, "largest absolute difference from the expected output")                      \
    X(registers, COUNT, "registers of a thread, in the kernel that has most")                       \
    X(shared_bytes, COUNT, "static and dynamic shared memory of a block, likewise")                 \
    X(local_bytes, COUNT, "stack and spills of a thread, likewise")                                 \
    X(energy_j, REAL, "energy of one run")                                                          \
    X(power_w, REAL, "mean power while it ran")                                                     \
    X(clock_mhz, REAL, "core clock after the samples")                                              \
    X(memory_clock_mhz, REAL, "memory clock after the samples")                                     \
    X(temperature_c, REAL, "temperature after the samples")                                         \
    X(compile_ms, REAL, "time of a core spent compiling it; 0 if a binary was reused")              \
    X(check_ms, REAL, "time of the device spent loading and checking it")                           \
    X(timing_ms, REAL, "time of the device spent sampling it")                                      \
    X(wait_ms, REAL, "time before it in which the rank's runner had nothing to do or no turn")      \
    X(rank, COUNT, "MPI rank that evaluated it")                                                    \
    X(finished_s, REAL, "time into the sweep, over all its runs, at which it arrived")              \
    X(input_sets, COUNT, "sets of inputs on which its output was checked")                          \
    X(wrong_signature, REAL, "differs by less than 0.01 between equal wrong outputs of a workload") \
    X(dependency_set, COUNT, "equal for results whose binaries had the same dependencies")          \
    X(relative_error, REAL, "largest difference from the reference, over its value plus a typical one")

typedef double hone_column_REAL;
typedef uint64_t hone_column_COUNT;

/* It owns nothing: what it points to belongs to whoever made it. */
struct hone_result {
    enum hone_status status;
#define X(name, type, meaning) hone_column_##type name;
    HONE_RESULT_COLUMNS(X)
#undef X
    const char *message;      /* one line; "" for `ok` */
    const char *log;          /* all that the compiler said, or "" */
    const double *samples_ms; /* `sample_count` of them */
};

enum hone_column_type {
    HONE_COLUMN_REAL,
    HONE_COLUMN_COUNT,
};

struct hone_column {
    const char *name;
    const char *second_name; /* for a sweep in which a metric has the first */
    const char *meaning;
    enum hone_column_type type;
    size_t offset; /* in struct hone_result */
};

extern const struct hone_column hone_columns[];
extern const size_t hone_column_count;

/* NULL if there is no such column. */
const struct hone_column *hone_column_named(const char *name);
/* Whether a metric may take its name. So may that of every column after hone 0.1.0's, as problems and stores that are
 * older than the column can have such a metric. */
bool hone_column_yields_name(const struct hone_column *column);
/* Whether it is the time, the energy or the power of a run. */
bool hone_column_is_timed(const struct hone_column *column);
double hone_column_value(const struct hone_column *column, const struct hone_result *result);

/* Leaves time_ms and sample_count as they are: those go with the samples. */
void hone_column_set(const struct hone_column *column, struct hone_result *result, double value);

/* A result with that status and nothing measured. */
struct hone_result hone_result_blank(enum hone_status status);

/* What one sample took by the clock, resets included. `metering_s` of the timing went into measuring energy. */
double hone_result_clock_ms(const struct hone_result *result, double metering_s);

/* A copy that lives in `arena`. Its message is cut to one line of at most HONE_MESSAGE_BYTES. */
struct hone_result hone_result_copy(const struct hone_result *result, struct hone_arena *arena);

enum {
    HONE_MESSAGE_BYTES = 400,
};

/* The encoding names no columns but counts them, so a column that is added at the end keeps old journals readable.
 * An older hone cannot decode the longer result, so the journal's version must rise with it. */
void hone_result_encode(const struct hone_result *result, struct hone_bytes *bytes);
struct hone_result hone_result_decode(struct hone_reader *reader, struct hone_arena *arena);

#endif
