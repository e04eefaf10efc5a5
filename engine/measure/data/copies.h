/* hone's own copies of a workload's inputs and expected outputs. Where the kernels' buffers leave the device no room
 * for one, it lies in host memory that the device can reach. */
#ifndef HONE_ENGINE_MEASURE_DATA_COPIES_H
#define HONE_ENGINE_MEASURE_DATA_COPIES_H

#include "engine/measure/data/fill.h"

/* A lack of memory is HONE_FAULT_REFUSED. */
struct hone_buffer *hone_copies_allocate(struct hone_buffers *buffers, const void *owner, uint64_t bytes,
                                         struct hone_error *error);

/* Points `series` to a copy that holds the fill. A data file is read once, and all workloads share its copy, unless the
 * owner `will_change` that. */
bool hone_copies_fill(struct hone_buffers *buffers, const void *owner, const struct hone_filling *filling,
                      bool will_change, struct hone_series *series, struct hone_error *error);

/* Releases all that `owner` has. */
void hone_copies_release(struct hone_buffers *buffers, const void *owner);

/* The device memory of the workload's copies, with its part of those that it shares. */
uint64_t hone_copies_own_bytes(const struct hone_buffers *buffers);

/* Waits for the checksums of the owner's new copies, which must not change from now on. */
bool hone_copies_seal(struct hone_buffers *buffers, const void *owner, struct hone_error *error);

/* Lets a copy change until it is sealed again. */
void hone_copies_unseal(struct hone_buffers *buffers, const struct hone_buffer *buffer);

/* Waits to find out whether a wild write has reached a sealed copy, and clears `intact` if so. */
bool hone_copies_audit(struct hone_buffers *buffers, bool *intact, struct hone_error *error);

#endif
