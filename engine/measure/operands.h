/* Turns what a plan has packed into what a device takes, by putting in the addresses of the present buffers. */
#ifndef HONE_ENGINE_MEASURE_OPERANDS_H
#define HONE_ENGINE_MEASURE_OPERANDS_H

#include "engine/measure/data/buffers.h"

/* The structs that an argument has in device memory, as a run must find them. */
struct hone_stored_structs {
    const void *value;
    struct hone_buffer *buffer; /* a copy of `value` */
};

struct hone_operands {
    /* The caller's part. */
    const struct hone_device_handle *handle;
    const struct hone_problem *problem;
    const struct hone_plan *plan;
    struct hone_buffer *const *passed; /* on the handle, for each argument, laid out as the live buffers are */

    const struct hone_operand **of_launch;
    struct hone_stored_structs *stored; /* for each argument */
};

/* Call it again after a change of `passed`. `inputs`, which may be NULL, has a rounding and a nudge for each argument,
 * which the float scalars that are passed get. A tensor map that the device does not take is HONE_FAULT_REFUSED. */
bool hone_operands_bind(struct hone_operands *operands, const struct hone_content *inputs, struct hone_arena *arena,
                        struct hone_error *error);
void hone_operands_release(struct hone_operands *operands);

/* Queued: copies the stored structs into their arguments' buffers, before a run; and the fields that are in place back
 * to theirs, after it. */
bool hone_operands_store(const struct hone_operands *operands, struct hone_error *error);
bool hone_operands_fetch(const struct hone_operands *operands, struct hone_error *error);

/* After a run: appends which field of a ReadOnly struct it has changed, if any. */
bool hone_operands_explain_damage(const struct hone_operands *operands, struct hone_bytes *message,
                                  struct hone_error *error);

#endif
