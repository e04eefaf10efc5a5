/* The host as a device: its operations, which are spread over the files of this folder. */
#ifndef HONE_BACKENDS_HOST_HOST_H
#define HONE_BACKENDS_HOST_HOST_H

#include "backends/backend.h"
#include "backends/common/pages.h"

/* Work is done before a call returns, so an event only notes how long kernels have run so far. */
struct hone_device {
    double busy_s;
    double events_s[HONE_EVENT_COUNT];
    uint64_t buffer_count;
};

struct hone_buffer {
    struct hone_pages pages; /* a symbol has no margins */
};

struct hone_module *hone_host_load(struct hone_device *device, const struct hone_binary *binary,
                                   struct hone_error *error);
void hone_host_unload(struct hone_device *device, struct hone_module *module);
struct hone_kernel *hone_host_kernel(struct hone_device *device, struct hone_module *module, const char *lowered_name,
                                     struct hone_kernel_info *info, struct hone_error *error);
struct hone_buffer *hone_host_symbol(struct hone_device *device, struct hone_module *module, const char *lowered_name,
                                     uint64_t *bytes);
bool hone_host_launch(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                      const struct hone_operand *operands, uint32_t operand_count, struct hone_error *error);

#endif
