/* A binary on a device, with the launches of its plan found legal and ready to be queued. */
#ifndef HONE_ENGINE_MEASURE_LAUNCHES_H
#define HONE_ENGINE_MEASURE_LAUNCHES_H

#include "engine/measure/operands.h"

/* A variable of a module that an argument fills. */
struct hone_symbol {
    uint32_t argument;
    struct hone_buffer *buffer;
    uint64_t bytes;
};

struct hone_launches {
    /* The caller's part. */
    const struct hone_device_handle *handle;
    const struct hone_buffers *buffers;
    const struct hone_program *program;
    const struct hone_plan *plan;
    struct hone_operands operands; /* likewise, as far as its own comment says */

    struct hone_module **modules; /* for each of the plan's files */
    uint32_t module_count;
    struct hone_kernel **kernels;
    struct hone_symbol *symbols;
    uint32_t symbol_count;
    uint64_t registers, shared_bytes, local_bytes; /* the most of any launch */
};

/* Fails with HONE_FAULT_INPUT if the problem's arguments do not fit the kernels, and with HONE_FAULT_REFUSED, naming
 * the limit and both numbers, if the device cannot launch them. Close it also after a failure. */
bool hone_launches_open(struct hone_launches *launches, const struct hone_binary *binary, struct hone_arena *arena,
                        struct hone_error *error);
void hone_launches_close(struct hone_launches *launches);

/* Queued: copies arguments into their symbols before a run; makes one launch; copies back symbols that are outputs or
 * structs. */
bool hone_launches_fill_symbols(const struct hone_launches *launches, struct hone_error *error);
bool hone_launches_queue(const struct hone_launches *launches, uint32_t launch, struct hone_error *error);
bool hone_launches_fetch_symbols(const struct hone_launches *launches, struct hone_error *error);

#endif
