/* Failures grouped by cause, and the parameters that tell their rows from those that are `ok`. */
#ifndef HONE_IO_SUMMARY_CAUSES_H
#define HONE_IO_SUMMARY_CAUSES_H

#include "core/sweep/sweep.h"

enum {
    HONE_SEPARATOR_TERMS = 2,
    HONE_EXPLAINED_CAUSES = 12,
};

/* A dimension, and the values that the failing rows have in it. */
struct hone_term {
    uint32_t dimension;
    const bool *has; /* for each value */
};

/* Every failing row meets all the terms, and no `ok` row on the same device models does. */
struct hone_separator {
    struct hone_term terms[HONE_SEPARATOR_TERMS];
    uint32_t term_count; /* 0 if nothing that short separates them, or too few rows support it */
};

/* `rows` are failing rows of the present space. Takes time linear in the sweep's rows. */
struct hone_separator hone_separate(const struct hone_sweep *sweep, const size_t *rows, size_t row_count,
                                    struct hone_arena *arena);

/* Appends it as a condition: "STEP == 3", "BLOCK >= 512 and MODE in ['a', 'b']". */
void hone_separator_format(const struct hone_separator *separator, const struct hone_layout *layout,
                           struct hone_bytes *text);

/* The rows of the present space that have one status and whose messages differ only in numbers. */
struct hone_cause {
    enum hone_status status;
    size_t *rows; /* in order of arrival; the first serves as the example */
    size_t row_count;
    struct hone_separator separator; /* sought for the first HONE_EXPLAINED_CAUSES */
};

/* They live in `arena`. The first HONE_EXPLAINED_CAUSES are the most frequent, with every status among them and those
 * of a status together. The others follow by frequency. */
const struct hone_cause *hone_causes(const struct hone_sweep *sweep, struct hone_arena *arena, size_t *count);

#endif
