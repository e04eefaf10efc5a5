#include "core/capture/recording.h"

#include <stdlib.h>

#include "core/base/digest.h"
#include "core/base/size.h"

enum {
    WORD = sizeof(uint64_t),
    REMEMBERED_MISSES = 4093,
};

/* What the recording knows of a region beyond the record. */
struct notes {
    const char *parameter; /* its bytes */
    struct hone_digest before;
    size_t pointer_capacity, map_capacity;
};

struct hone_recording {
    const char *folder;
    const struct hone_device_memory *memory;
    uint64_t most_bytes, bytes;
    struct hone_region *regions;
    struct notes *notes;
    uint32_t count, parameter_count;
    size_t region_capacity, note_capacity;
    struct hone_keyset ends;            /* of the regions after the parameters, in their order */
    uint64_t misses[REMEMBERED_MISSES]; /* words that are no address; small integers repeat often */
    struct hone_bytes content;          /* of one region at a time */
    struct hone_arena arena;
};

struct hone_recording *hone_recording_create(const char *folder, const struct hone_device_memory *memory,
                                             uint64_t most_bytes)
{
    struct hone_recording *recording = hone_alloc(1, sizeof *recording);
    recording->folder = folder;
    recording->memory = memory;
    recording->most_bytes = most_bytes;
    recording->ends.key_bytes = WORD;
    return recording;
}

void hone_recording_destroy(struct hone_recording *recording)
{
    if (!recording)
        return;
    for (uint32_t i = 0; i < recording->count; i++) {
        free(recording->regions[i].pointers);
        free(recording->regions[i].maps);
    }
    free(recording->regions);
    free(recording->notes);
    hone_keyset_clear(&recording->ends);
    hone_bytes_free(&recording->content);
    hone_arena_clear(&recording->arena);
    free(recording);
}

static void append(struct hone_recording *recording, struct hone_region region)
{
    *HONE_APPEND(recording->regions, recording->count, recording->region_capacity) = region;
    recording->notes =
        hone_reserve(recording->notes, &recording->note_capacity, recording->count, sizeof(struct notes));
}

void hone_recording_add_parameter(struct hone_recording *recording, const void *bytes, uint64_t size)
{
    append(recording, (struct hone_region){.kind = HONE_REGION_PARAMETER, .size = size});
    recording->notes[recording->parameter_count++].parameter = hone_arena_duplicate(&recording->arena, bytes, size, 1);
}

static const char *refuse_size(struct hone_recording *recording, const struct hone_region *region)
{
    bool is_variable = hone_region_is_variable(region);
    return hone_arena_format(
        &recording->arena,
        "the launch reaches %s%s of %s, which takes the capture to %s, over the limit of %s; raise it with --max-size, "
        "or run a smaller case%s",
        is_variable ? "the variable " : "an allocation", is_variable ? region->name : "",
        hone_size_label(region->size).text, hone_size_label(recording->bytes + region->size).text,
        hone_size_label(recording->most_bytes).text,
        is_variable ? "" : ". If that is a framework's pool, turn it off, as PYTORCH_NO_CUDA_MEMORY_CACHING=1 does");
}

/* Returns its number, which is an old one if it is known. */
static uint32_t add_region(struct hone_recording *recording, struct hone_region region)
{
    bool is_new;
    size_t number = hone_keyset_add(&recording->ends, &(uint64_t){region.address + region.size}, &is_new);
    if (is_new) {
        if (!region.refusal && region.size > recording->most_bytes - recording->bytes)
            region.refusal = refuse_size(recording, &region);
        recording->bytes += region.refusal ? 0 : region.size;
        append(recording, region);
    }
    return recording->parameter_count + (uint32_t)number;
}

void hone_recording_add_variable(struct hone_recording *recording, const struct hone_region *variable)
{
    add_region(recording, *variable);
}

/* Finds the region that the address is in or is the end of. */
static bool locate(struct hone_recording *recording, uint64_t address, struct hone_region *found)
{
    const struct hone_device_memory *memory = recording->memory;
    uint64_t *miss = &recording->misses[address % REMEMBERED_MISSES];
    *found = (struct hone_region){0};
    if (!address || *miss == address)
        return false;
    if (memory->locate(memory->context, address, found) || memory->locate(memory->context, address - 1, found))
        return true;
    *miss = address;
    return false;
}

static bool follow(struct hone_recording *recording, uint64_t address, uint64_t position,
                   struct hone_record_pointer *pointer)
{
    struct hone_region found;
    if (!locate(recording, address, &found))
        return false;
    uint32_t target = add_region(recording, found);
    *pointer =
        (struct hone_record_pointer){position, address - recording->regions[target].address, target, HONE_NO_REGION};
    return true;
}

static uint64_t word_at(const struct hone_recording *recording, uint64_t position)
{
    uint64_t word;
    memcpy(&word, recording->content.data + position, WORD);
    return word;
}

static bool add_map(struct hone_recording *recording, uint32_t holder, uint64_t position,
                    const struct hone_made_map *made, struct hone_error *error)
{
    struct hone_record_map map = made->map;
    if (!map.rank)
        return hone_fail(error, HONE_FAULT_INPUT, "it has an im2col tensor map, and hone knows only tiled ones");
    /* A pool may hold the map of memory that has been freed. */
    if (follow(recording, made->address, position, &map.pointer)) {
        struct hone_region *region = &recording->regions[holder];
        *HONE_APPEND(region->maps, region->map_count, recording->notes[holder].map_capacity) = map;
    }
    return true;
}

static bool add_pointer(struct hone_recording *recording, uint32_t holder, uint64_t position)
{
    struct hone_record_pointer pointer;
    if (!follow(recording, word_at(recording, position), position, &pointer))
        return false;
    struct hone_region *region = &recording->regions[holder];
    *HONE_APPEND(region->pointers, region->pointer_count, recording->notes[holder].pointer_capacity) = pointer;
    return true;
}

static bool may_be_address(const struct hone_recording *recording, uint64_t position)
{
    uint64_t prefix = word_at(recording, position) >> 32;
    return prefix < HONE_ADDRESS_PREFIXES && recording->memory->has_prefix[prefix];
}

/* Whether a word that is not aligned overlaps one that is, and that is an address. */
static bool overlaps_address(struct hone_recording *recording, uint64_t position)
{
    uint64_t next = position - position % WORD + WORD;
    return position % WORD && next + WORD <= recording->content.size &&
           locate(recording, word_at(recording, next), &(struct hone_region){0});
}

/* A parameter may be a packed struct, so each of its bytes can start a pointer. */
static bool search(struct hone_recording *recording, uint32_t holder, struct hone_error *error)
{
    bool is_parameter = holder < recording->parameter_count;
    uint64_t size = recording->content.size, step;
    for (uint64_t position = 0; position + WORD <= size; position += step) {
        step = is_parameter ? 1 : WORD;
        if (is_parameter ? overlaps_address(recording, position) : !may_be_address(recording, position))
            continue;
        const struct hone_made_map *made =
            position + HONE_TENSOR_MAP_BYTES <= size
                ? hone_tensor_maps_find(recording->memory->maps, recording->content.data + position)
                : NULL;
        if (made && !add_map(recording, holder, position, made, error))
            return false;
        if (made)
            step = HONE_TENSOR_MAP_BYTES;
        else if (add_pointer(recording, holder, position))
            step = WORD;
    }
    return true;
}

/* Fetches a region's bytes into `content`. */
static bool fetch(struct hone_recording *recording, uint32_t number, struct hone_digest *digest,
                  struct hone_error *error)
{
    const struct hone_region *region = &recording->regions[number];
    hone_bytes_truncate(&recording->content, 0);
    char *to = hone_bytes_extend(&recording->content, region->size);
    if (number < recording->parameter_count)
        memcpy(to, recording->notes[number].parameter, region->size);
    else if (!recording->memory->read(recording->memory->context, region->address, to, region->size, error))
        return false;
    hone_digest_add(digest, to, region->size);
    return true;
}

static bool save(const struct hone_recording *recording, uint32_t number, bool after, struct hone_error *error)
{
    return hone_record_write_bytes(recording->folder, number, after, recording->content.data, recording->content.size,
                                   error);
}

static void mark_ends(struct hone_recording *recording, struct hone_region *holder)
{
    for (struct hone_record_pointer *p = holder->pointers; p < holder->pointers + holder->pointer_count; p++) {
        size_t ending =
            p->offset ? HONE_ABSENT : hone_keyset_find(&recording->ends, &recording->regions[p->target].address);
        if (ending != HONE_ABSENT)
            p->ends = recording->parameter_count + (uint32_t)ending;
    }
}

bool hone_recording_save_before(struct hone_recording *recording, struct hone_error *error)
{
    /* The list grows as it is searched. */
    for (uint32_t i = 0; i < recording->count; i++)
        if (!recording->regions[i].refusal && !(fetch(recording, i, &recording->notes[i].before, error) &&
                                                save(recording, i, false, error) && search(recording, i, error)))
            return false;
    for (uint32_t i = 0; i < recording->count; i++)
        if (recording->regions[i].pointers)
            mark_ends(recording, &recording->regions[i]);
    return true;
}

bool hone_recording_save_after(struct hone_recording *recording, const struct hone_record *launch,
                               struct hone_error *error)
{
    for (uint32_t i = recording->parameter_count; i < recording->count; i++) {
        struct hone_digest after = {0};
        if (!recording->regions[i].refusal &&
            !(fetch(recording, i, &after, error) &&
              (hone_digest_equal(after, recording->notes[i].before) || save(recording, i, true, error))))
            return false;
    }
    struct hone_record record = *launch;
    record.regions = recording->regions;
    record.region_count = recording->count;
    record.parameter_count = recording->parameter_count;
    return hone_record_write(recording->folder, &record, error);
}
