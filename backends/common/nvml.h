/* The sensors of an NVIDIA GPU, whichever API runs its kernels. */
#ifndef HONE_BACKENDS_COMMON_NVML_H
#define HONE_BACKENDS_COMMON_NVML_H

#include "backends/device.h"

struct hone_nvml;

/* Loads NVML, which is slow, for the GPU with these HONE_UUID_BYTES. Fails with HONE_FAULT_UNAVAILABLE. */
struct hone_nvml *hone_nvml_open(const void *uuid, struct hone_error *error);

/* Both take NULL, and only then does a reading fail. */
bool hone_nvml_read(const struct hone_nvml *nvml, struct hone_sensors *sensors);
void hone_nvml_close(struct hone_nvml *nvml);

#endif
