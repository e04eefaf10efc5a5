/* The reference of a set of inputs, ready to run: a kernel or baseline that is loaded, ReferenceArguments, or both. */
#ifndef HONE_ENGINE_MEASURE_REFERENCE_RUN_H
#define HONE_ENGINE_MEASURE_REFERENCE_RUN_H

#include "engine/measure/loaded_point.h"

/* The bands of every run whose output is taken as right, so that a stray read moves no such output. */
#define HONE_REFERENCE_BANDS HONE_BANDS_LOW

/* It points into itself, so it must not be moved while it is open. */
struct hone_reference_run {
    struct hone_expected *expected;
    struct hone_loaded_point loaded; /* open only if the set has a `reference`, but always with an outcome */
    const struct hone_extent *extents;

    struct hone_entry entry;
    struct hone_outcome outcome;
    struct hone_arena arena;
};

/* `index` and `experiment` are for the watcher. Each opening loads the binary anew, so that no state that it keeps
 * passes from one set to the next. Close it also after a failure. */
bool hone_reference_open(struct hone_reference_run *run, struct hone_measurer *measurer, struct hone_expected *expected,
                         uint32_t index, uint32_t experiment, struct hone_error *error);
void hone_reference_close(struct hone_reference_run *run, bool healthy);

/* Whether an output comes from its inputs, and is not just given. */
bool hone_reference_computes(const struct hone_expected *expected, uint32_t argument);

/* Waits, and leaves in the live buffers the outputs that it computes from other inputs. Nothing is checked. The outcome
 * is not `ok` if it has none. */
bool hone_reference_evaluate(struct hone_reference_run *run, const struct hone_content *inputs,
                             struct hone_error *error);

#endif
