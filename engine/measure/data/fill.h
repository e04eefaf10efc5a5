/* Makes the values that a problem's fills describe. */
#ifndef HONE_ENGINE_MEASURE_DATA_FILL_H
#define HONE_ENGINE_MEASURE_DATA_FILL_H

#include "engine/measure/data/buffers.h"

struct hone_filling {
    struct hone_buffers *buffers;
    const struct hone_content *inputs; /* for each argument: what a generator reads */
    const hone_choice *point;
    const struct hone_fill *fill;
    const char *place;
};

/* A fill of HONE_FILL_CONSTANT, and the draw of a random or sorted one. Neither needs memory. */
bool hone_fill_pattern(const struct hone_filling *filling, struct hone_type type, struct hone_pattern *pattern,
                       struct hone_error *error);
bool hone_fill_draw(const struct hone_filling *filling, enum hone_type_kind kind, struct hone_draw *draw,
                    struct hone_error *error);

/* Any fill. */
bool hone_fill_series(const struct hone_filling *filling, struct hone_series to, struct hone_error *error);

/* The elements that a fill from a file has; `usual` for any other fill. */
bool hone_fill_elements(const struct hone_fill *fill, struct hone_type type, uint64_t usual, uint64_t *elements,
                        struct hone_error *error);

/* Whether a fill, which may be NULL, is a generator that reads that argument; and whether it reads any. */
bool hone_fill_reads(const struct hone_fill *fill, uint32_t argument);
bool hone_fill_reads_any(const struct hone_problem *problem, const struct hone_fill *fill);

/* Its parts that work on the host. `slots` are those of the point. */
bool hone_fill_generate(const struct hone_filling *filling, const struct hone_value *slots, struct hone_series to,
                        struct hone_error *error);
bool hone_fill_from_file(const struct hone_filling *filling, struct hone_series to, struct hone_error *error);

#endif
