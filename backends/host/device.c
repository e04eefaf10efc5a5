/* The host's memory and events. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "backends/common/node.h"
#include "backends/host/host.h"

static bool host_count(uint32_t *count, struct hone_error *error)
{
    (void)error;
    *count = 1;
    return true;
}

static bool check_index(uint32_t index, struct hone_error *error)
{
    return index == 0 || hone_fail(error, HONE_FAULT_UNAVAILABLE, "there is no host device %" PRIu32, index);
}

static bool host_describe(uint32_t index, struct hone_device_info *info, struct hone_error *error)
{
    *info = (struct hone_device_info){.backend = "host", .limits[HONE_LIMIT_WARP_SIZE] = 1};
    return check_index(index, error) && hone_node_describe(info, error);
}

static struct hone_device *host_open(uint32_t index, struct hone_error *error)
{
    return check_index(index, error) ? hone_alloc(1, sizeof(struct hone_device)) : NULL;
}

static void host_close(struct hone_device *device)
{
    free(device);
}

static struct hone_buffer *host_allocate(struct hone_device *device, uint64_t bytes, struct hone_error *error)
{
    struct hone_buffer buffer;
    if (!hone_pages_map(&buffer.pages, bytes, device->buffer_count, error))
        return NULL;
    device->buffer_count++;
    return hone_duplicate(&buffer, 1, sizeof buffer);
}

static void host_release(struct hone_device *device, struct hone_buffer *buffer)
{
    if (!buffer)
        return;
    device->buffer_count--;
    hone_pages_unmap(&buffer->pages);
    free(buffer);
}

static bool host_upload(struct hone_device *device, struct hone_address to, const void *from, uint64_t bytes,
                        struct hone_error *error)
{
    (void)device, (void)error;
    if (bytes)
        memmove(to.buffer->pages.data + to.offset, from, bytes);
    return true;
}

static bool host_download(struct hone_device *device, void *to, struct hone_address from, uint64_t bytes,
                          struct hone_error *error)
{
    (void)device, (void)error;
    if (bytes)
        memcpy(to, from.buffer->pages.data + from.offset, bytes);
    return true;
}

static bool host_copy(struct hone_device *device, struct hone_address to, struct hone_address from, uint64_t bytes,
                      struct hone_error *error)
{
    return host_upload(device, to, from.buffer->pages.data + from.offset, bytes, error);
}

static bool host_prepare(struct hone_device *device, struct hone_kernel *kernel, const struct hone_shape *shape,
                         struct hone_residency *residency, struct hone_error *error)
{
    (void)device, (void)kernel, (void)shape, (void)error;
    *residency = (struct hone_residency){.blocks = UINT64_MAX};
    return true;
}

static bool host_mark(struct hone_device *device, uint32_t event, struct hone_error *error)
{
    (void)error;
    device->events_s[event] = device->busy_s;
    return true;
}

static bool host_elapsed(struct hone_device *device, uint32_t from, uint32_t to, double *time_ms,
                         struct hone_error *error)
{
    (void)error;
    *time_ms = 1e3 * (device->events_s[to] - device->events_s[from]);
    return true;
}

static bool host_finish(struct hone_device *device, struct hone_error *error)
{
    (void)device, (void)error;
    return true;
}

static const struct hone_device_ops host_ops = {
    .count = host_count,
    .describe = host_describe,
    .open = host_open,
    .close = host_close,
    .allocate = host_allocate,
    .release = host_release,
    .upload = host_upload,
    .download = host_download,
    .copy = host_copy,
    .load = hone_host_load,
    .unload = hone_host_unload,
    .kernel = hone_host_kernel,
    .symbol = hone_host_symbol,
    .prepare = host_prepare,
    .launch = hone_host_launch,
    .mark = host_mark,
    .elapsed = host_elapsed,
    .finish = host_finish,
};

HONE_PLUGIN = {.abi = HONE_PLUGIN_ABI, .device = &host_ops};
