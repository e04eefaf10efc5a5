#include "engine/measure/data/copies.h"

#include <stdlib.h>
#include <unistd.h>

/* The rest of the device is for modules, kernels' stacks and the spare runner, and of the host for the compilers. */
static const double device_share = 0.94, host_share = 0.75;

struct hone_copy {
    struct hone_series bytes;
    const void *owner;
    uint64_t *counter; /* of the buffers: `bytes` or `host_bytes` */
    bool is_sealed;
    uint64_t checksum;
    struct hone_copy *next;
};

static struct hone_buffer *allocate_on_device(struct hone_buffers *buffers, uint64_t bytes, struct hone_error *error)
{
    int64_t memory = buffers->builtins->handle.info.limits[HONE_LIMIT_MEMORY_BYTES];
    if ((double)(buffers->bytes + bytes) <= device_share * (double)memory)
        return hone_buffers_take_memory(buffers, bytes, error);
    hone_fail(error, HONE_FAULT_REFUSED, "out of memory");
    return NULL;
}

static bool host_has_room(const struct hone_buffers *buffers, uint64_t bytes)
{
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (double)(buffers->host_bytes + bytes) <= host_share * memory;
}

struct hone_buffer *hone_copies_allocate(struct hone_buffers *buffers, const void *owner, uint64_t bytes,
                                         struct hone_error *error)
{
    const struct hone_device_handle *handle = &buffers->builtins->handle;
    uint64_t *counter = &buffers->bytes;
    bytes = hone_whole_packets(bytes);
    struct hone_buffer *buffer = allocate_on_device(buffers, bytes, error);
    if (!buffer && error->fault == HONE_FAULT_REFUSED && handle->ops->allocate_mapped &&
        host_has_room(buffers, bytes)) {
        buffer = handle->ops->allocate_mapped(handle->device, bytes, &(void *){NULL}, error);
        counter = &buffers->host_bytes;
    }
    if (!buffer)
        return NULL;
    struct hone_copy copy = {{{buffer, 0}, {HONE_TYPE_UINT8, 1}, bytes}, owner, counter, .next = buffers->copies};
    buffers->copies = hone_duplicate(&copy, 1, sizeof copy);
    *counter += bytes;
    return buffer;
}

void hone_copies_release(struct hone_buffers *buffers, const void *owner)
{
    hone_buffers_distrust(buffers); /* a later copy may get the same address, and hold other inputs */
    for (struct hone_copy **link = &buffers->copies, *copy; (copy = *link);) {
        if (copy->owner != owner) {
            link = &copy->next;
            continue;
        }
        *link = copy->next;
        *copy->counter -= copy->bytes.count;
        hone_builtins_release(buffers->builtins, copy->bytes.address.buffer);
        free(copy);
    }
}

bool hone_copies_seal(struct hone_buffers *buffers, const void *owner, struct hone_error *error)
{
    for (struct hone_copy *copy = buffers->copies; copy; copy = copy->next) {
        if (copy->owner != owner || copy->is_sealed)
            continue;
        if (!hone_builtins_checksum(buffers->builtins, copy->bytes, &copy->checksum, error))
            return false;
        copy->is_sealed = true;
    }
    return true;
}

bool hone_copies_audit(struct hone_buffers *buffers, bool *intact, struct hone_error *error)
{
    for (const struct hone_copy *copy = buffers->copies; copy; copy = copy->next) {
        uint64_t checksum = copy->checksum;
        if (copy->is_sealed && !hone_builtins_checksum(buffers->builtins, copy->bytes, &checksum, error))
            return false;
        *intact &= checksum == copy->checksum;
    }
    return true;
}
