/* Sets of inputs: the timed ones, which the problem describes, and others that can show more bugs. */
#ifndef HONE_ENGINE_MEASURE_DATA_INPUTS_H
#define HONE_ENGINE_MEASURE_DATA_INPUTS_H

#include "engine/measure/data/buffers.h"

/* What an argument's values are in a set. The first two are *edges*, which show what a mix of signs and sizes hides.
 * The rest go from the one that shows most to the one that is safest. */
enum hone_range {
    HONE_RANGE_NEGATIVE, /* the usual magnitudes, all below zero */
    HONE_RANGE_NONZERO,  /* for integers: the usual range without zero */
    HONE_RANGE_WIDE,     /* both signs and many magnitudes */
    HONE_RANGE_MEDIUM,   /* the same, with a lower top */
    HONE_RANGE_SMALL,    /* the usual range and its negative */
    HONE_RANGE_POSITIVE, /* many magnitudes; no integer is zero */
    HONE_RANGE_USUAL,    /* another draw from the fill's own range */
    HONE_RANGE_TIMED,    /* as in the timed inputs; but a generator is evaluated again if what it reads is not */
};

/* Whether the problem leaves the range of an argument's values to hone. */
bool hone_range_is_chosen(const struct hone_argument *argument);

/* The widest range that an argument may have in another set. */
enum hone_range hone_widest_range(const struct hone_buffers *buffers, uint32_t argument);

/* Whether an argument can go to that edge, as far as its content in a second set that works can tell. */
bool hone_may_reach_edge(const struct hone_buffers *buffers, uint32_t argument, const struct hone_content *second,
                         enum hone_range edge);

/* Makes `buffers->timed`. If they are `for_one_run`, what would need a copy goes straight to its live buffer. */
bool hone_inputs_make_timed(struct hone_buffers *buffers, const hone_choice *point, bool for_one_run,
                            struct hone_error *error);

/* Writes a content for each argument; each `draw` above 0 gives other random values. The copies that they need are
 * `owner`'s. A generator that has no value on these inputs is HONE_FAULT_INPUT. */
bool hone_inputs_make(struct hone_buffers *buffers, const hone_choice *point, const enum hone_range *ranges,
                      uint64_t draw, const void *owner, struct hone_content *inputs, struct hone_error *error);

/* Writes the timed inputs with another draw of each random fill that no generator reads, which takes no memory. Returns
 * whether there is any. */
bool hone_inputs_redraw(const struct hone_buffers *buffers, uint64_t draw, struct hone_content *inputs);

/* Whether the problem gives values that no redraw changes, and that hone_inputs_shrink may. */
bool hone_inputs_has_fixed(const struct hone_buffers *buffers, const hone_choice *point);

/* Writes the timed inputs with a nudge that takes a few percent from each float and each positive integer in a vector,
 * and from each float scalar. That takes no memory either. */
void hone_inputs_shrink(const struct hone_buffers *buffers, const hone_choice *point, bool keeps_whole,
                        struct hone_content *inputs);

#endif
