#include "engine/measure/data/copies.h"

#include <stdlib.h>
#include <unistd.h>

/* The rest of the device is for modules, kernels' stacks and the spare runner, and of the host for the compilers. */
static const double device_share = 0.94, host_share = 0.75;

struct hone_copy {
    struct hone_series bytes;
    const void *owner;
    uint32_t *owner_count; /* each owner has a record of its own */
    bool is_on_host, is_sealed;
    uint64_t checksum;
    const struct hone_fill *shared_fill; /* that it holds for any owner, as `values`; else NULL */
    struct hone_series values;
    struct hone_copy *next;
};

static uint64_t *counter_of(struct hone_buffers *buffers, const struct hone_copy *copy)
{
    return copy->is_on_host ? &buffers->host_bytes : &buffers->bytes;
}

static void add_record(struct hone_buffers *buffers, const void *owner, struct hone_copy copy)
{
    copy.owner = owner;
    copy.next = buffers->copies;
    buffers->copies = hone_duplicate(&copy, 1, sizeof copy);
    ++*copy.owner_count;
    *counter_of(buffers, &copy) += copy.bytes.count;
}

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
    bool is_on_host = false;
    bytes = hone_whole_packets(bytes);
    struct hone_buffer *buffer = allocate_on_device(buffers, bytes, error);
    if (!buffer && error->fault == HONE_FAULT_REFUSED && handle->ops->allocate_mapped &&
        host_has_room(buffers, bytes)) {
        buffer = handle->ops->allocate_mapped(handle->device, bytes, &(void *){NULL}, error);
        is_on_host = true;
    }
    if (buffer)
        add_record(buffers, owner,
                   (struct hone_copy){.bytes = {{buffer, 0}, {HONE_TYPE_UINT8, .lanes = 1}, bytes},
                                      .owner_count = hone_alloc(1, sizeof(uint32_t)),
                                      .is_on_host = is_on_host});
    return buffer;
}

static const struct hone_copy *find_shared(const struct hone_buffers *buffers, const struct hone_fill *fill,
                                           struct hone_series wanted)
{
    for (; buffers; buffers = buffers->next)
        for (const struct hone_copy *copy = buffers->copies; copy; copy = copy->next)
            if (copy->shared_fill == fill && copy->values.type.kind == wanted.type.kind &&
                copy->values.count == wanted.count)
                return copy;
    return NULL;
}

bool hone_copies_fill(struct hone_buffers *buffers, const void *owner, const struct hone_filling *filling,
                      bool will_change, struct hone_series *series, struct hone_error *error)
{
    bool is_shared = !will_change && (filling->fill->kind == HONE_FILL_RAW || filling->fill->kind == HONE_FILL_HDF);
    const struct hone_copy *found = is_shared ? find_shared(buffers, filling->fill, *series) : NULL;
    if (found) {
        add_record(buffers, owner, *found);
        series->address = found->values.address;
        return true;
    }
    series->address = (struct hone_address){hone_copies_allocate(buffers, owner, hone_series_bytes(*series), error), 0};
    struct hone_copy *copy = buffers->copies;
    if (!series->address.buffer || !hone_fill_series(filling, *series, error))
        return false;
    copy->shared_fill = is_shared ? filling->fill : NULL;
    copy->values = *series;
    return true;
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
        *counter_of(buffers, copy) -= copy->bytes.count;
        if (!--*copy->owner_count) {
            hone_builtins_release(buffers->builtins, copy->bytes.address.buffer);
            free(copy->owner_count);
        }
        free(copy);
    }
}

uint64_t hone_copies_own_bytes(const struct hone_buffers *buffers)
{
    uint64_t bytes = 0;
    for (const struct hone_copy *copy = buffers->copies; copy; copy = copy->next)
        bytes += copy->is_on_host ? 0 : copy->bytes.count / *copy->owner_count;
    return bytes;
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

void hone_copies_unseal(struct hone_buffers *buffers, const struct hone_buffer *buffer)
{
    for (struct hone_copy *copy = buffers->copies; copy; copy = copy->next)
        copy->is_sealed &= copy->bytes.address.buffer != buffer;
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
