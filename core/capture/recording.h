/* Makes the record of a launch: follows pointers from its parameters and variables, and saves all that they reach.
 *
 * Nothing says which bytes are pointers, so every word that is an address counts as one. One that only looks like an
 * address must not end the capture. So memory that cannot be saved becomes a region with a `refusal`, and whoever knows
 * the types decides. */
#ifndef HONE_CORE_CAPTURE_RECORDING_H
#define HONE_CORE_CAPTURE_RECORDING_H

#include "core/capture/tensor_maps.h"

enum {
    HONE_ADDRESS_PREFIXES = 1 << 16, /* the values of an address's upper half */
};

/* The device's memory, which must not change during a call below. Texts must outlive the recording. */
struct hone_device_memory {
    /* Describes the allocation or variable that has this byte: kind, names, size, address and perhaps a refusal. */
    bool (*locate)(void *context, uint64_t address, struct hone_region *found);
    bool (*read)(void *context, uint64_t address, void *to, uint64_t size, struct hone_error *error);
    void *context;
    const struct hone_tensor_maps *maps;
    bool has_prefix[HONE_ADDRESS_PREFIXES]; /* false where no address starts so, which spares most words a `locate` */
};

/* The record goes to `folder`, which exists. Its regions together get at most `most_bytes`. */
struct hone_recording *hone_recording_create(const char *folder, const struct hone_device_memory *memory,
                                             uint64_t most_bytes);
void hone_recording_destroy(struct hone_recording *recording);

/* Add the parameters in their order, and then the variables that the kernel uses. */
void hone_recording_add_parameter(struct hone_recording *recording, const void *bytes, uint64_t size);
void hone_recording_add_variable(struct hone_recording *recording, const struct hone_region *variable);

bool hone_recording_save_before(struct hone_recording *recording, struct hone_error *error);

/* Completes the record, with the names, the device and the shape of `launch`. */
bool hone_recording_save_after(struct hone_recording *recording, const struct hone_record *launch,
                               struct hone_error *error);

#endif
