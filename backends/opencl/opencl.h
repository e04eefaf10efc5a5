/* What the files of the OpenCL module share. */
#ifndef HONE_BACKENDS_OPENCL_OPENCL_H
#define HONE_BACKENDS_OPENCL_OPENCL_H

#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "backends/backend.h"

enum {
    HONE_PCI_NVIDIA = 0x10DE,
    HONE_PCI_AMD = 0x1002,
};

/* Succeeds if `status` is CL_SUCCESS, and else fails with "cannot DOING" and the status's name. */
bool hone_opencl_check(cl_int status, enum hone_fault fault, const char *doing, struct hone_error *error);

/* Devices are numbered across all platforms. CPUs count only where there is no other device. If
 * $HONE_OPENCL_DEVICE names one, there is only that. */
bool hone_opencl_count(uint32_t *count, struct hone_error *error);
bool hone_opencl_find(uint32_t index, cl_device_id *device, struct hone_error *error);
bool hone_opencl_describe(uint32_t index, struct hone_device_info *info, struct hone_error *error);

/* A property of any integer type; 0 if the device lacks it. */
uint64_t hone_opencl_number(cl_device_id device, cl_device_info property);
void hone_opencl_text(cl_device_id device, cl_device_info property, char *text, size_t size);

/* As hone_nvml_open, and fails likewise for a device that is not NVIDIA's. */
struct hone_nvml *hone_opencl_open_sensors(cl_device_id device, struct hone_error *error);

cl_context hone_opencl_context(cl_device_id device, struct hone_error *error);

/* Its image is the options to load it with, a NUL, and the driver's binary. NVIDIA's binary is PTX, which the driver
 * compiles when it loads it, and which lacks options such as -cl-nv-maxrregcount. */
extern const struct hone_compiler_ops hone_opencl_compiler;

#endif
