/* Asks the driver what an address belongs to. */
#include <stdio.h>
#include <stdlib.h>

#include "backends/cuda/capture/recorder.h"

/* The driver reports each mapping of a reserved range alone, but to a kernel those that touch are one array. */
static void join_mappings(CUdeviceptr reserved, size_t reserved_bytes, CUdeviceptr *start, size_t *size)
{
    CUmemGenericAllocationHandle handle;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): this one function takes a device address as a pointer
    if (*size >= reserved_bytes || cuMemRetainAllocationHandle(&handle, (void *)*start) != CUDA_SUCCESS)
        return;
    cuMemRelease(handle);
    CUdeviceptr end = *start + *size, other;
    size_t other_size;
    while (*start > reserved && cuMemGetAddressRange(&other, &other_size, *start - 1) == CUDA_SUCCESS)
        *start = other;
    while (end < reserved + reserved_bytes && cuMemGetAddressRange(&other, &other_size, end) == CUDA_SUCCESS)
        end = other + other_size;
    *size = end - *start;
}

static bool locate_allocation(const struct hone_cuda_memory *memory, CUdeviceptr address, struct hone_region *found)
{
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    unsigned type = 0, is_managed = 0;
    int device = 0;
    CUdeviceptr reserved = 0, start;
    size_t reserved_bytes = 0, size;
    void *answers[] = {&type, &is_managed, &device, &reserved, &reserved_bytes};
    if (cuMemGetAddressRange(&start, &size, address) != CUDA_SUCCESS || address - start >= size ||
        cuPointerGetAttributes(HONE_COUNT_OF(asked), asked, answers, address) != CUDA_SUCCESS)
        return false;
    join_mappings(reserved, reserved_bytes, &start, &size);
    *found = (struct hone_region){
        .kind = is_managed                   ? HONE_REGION_MANAGED
                : type == CU_MEMORYTYPE_HOST ? HONE_REGION_HOST
                                             : HONE_REGION_DEVICE,
        .size = size,
        .address = start,
    };
    if (found->kind == HONE_REGION_DEVICE && device != memory->device)
        found->refusal = "the launch reaches the memory of another GPU, and hone tunes a kernel on one";
    return true;
}

static bool locate(void *context, uint64_t address, struct hone_region *found)
{
    const struct hone_cuda_memory *memory = context;
    for (size_t i = 0; i < memory->variable_count; i++)
        if (address - memory->variables[i].address < memory->variables[i].size) {
            *found = memory->variables[i];
            return true;
        }
    return locate_allocation(memory, address, found);
}

static bool read_bytes(void *context, uint64_t address, void *to, uint64_t size, struct hone_error *error)
{
    (void)context;
    return hone_cuda_succeeds(cuMemcpy((CUdeviceptr)to, address, size), "its memory cannot be read", error);
}

/* With unified addressing, the process has a mapping wherever the GPU has one. None of those is in the first 4 GiB. */
static bool find_prefixes(bool has_prefix[HONE_ADDRESS_PREFIXES], struct hone_error *error)
{
    FILE *mappings = fopen("/proc/self/maps", "re");
    if (!mappings)
        return hone_fail_errno(error, HONE_FAULT_SYSTEM, "/proc/self/maps: cannot read");
    char *line = NULL, *dash;
    for (size_t capacity = 0; getline(&line, &capacity, mappings) > 0;) {
        uint64_t first = strtoull(line, &dash, 16) >> 32, last = strtoull(dash + 1, NULL, 16) >> 32;
        for (uint64_t prefix = HONE_MAX(first, 1U); prefix <= last && prefix < HONE_ADDRESS_PREFIXES; prefix++)
            has_prefix[prefix] = true;
    }
    free(line);
    fclose(mappings);
    return true;
}

bool hone_cuda_memory_open(struct hone_cuda_memory *memory, const struct hone_tensor_maps *maps,
                           struct hone_error *error)
{
    memory->access.locate = locate;
    memory->access.read = read_bytes;
    memory->access.context = memory;
    memory->access.maps = maps;
    return hone_cuda_succeeds(cuCtxGetDevice(&memory->device), "its GPU is unknown", error) &&
           find_prefixes(memory->access.has_prefix, error);
}
