#include "core/capture/record.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/capture/folder.h"

enum {
    FORMAT = 1,
};

/* Pointers and maps are written as they lie in memory. */
_Static_assert(sizeof(struct hone_record_pointer) == 24 && sizeof(struct hone_record_map) == 160,
               "they have no padding");

struct file_name {
    char text[32];
};

static struct file_name name_file(uint32_t number, bool after)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%u.%s", number, after ? "after" : "before");
    return name;
}

bool hone_record_write_bytes(const char *folder, uint32_t number, bool after, const void *data, uint64_t size,
                             struct hone_error *error)
{
    return hone_capture_put(folder, name_file(number, after).text, data, size, error);
}

static void put_region(struct hone_bytes *bytes, const struct hone_region *region)
{
    hone_put_u8(bytes, (uint8_t)region->kind);
    hone_put_text(bytes, region->mangled);
    hone_put_text(bytes, region->name);
    hone_put_u64(bytes, region->size);
    hone_put_u64(bytes, region->address);
    hone_put_text(bytes, region->refusal);
    hone_put_blob(bytes, region->pointers, region->pointer_count * sizeof *region->pointers);
    hone_put_blob(bytes, region->maps, region->map_count * sizeof *region->maps);
}

bool hone_record_write(const char *folder, const struct hone_record *record, struct hone_error *error)
{
    struct hone_bytes bytes = {0};
    hone_put_u32(&bytes, FORMAT);
    hone_put_text(&bytes, record->mangled);
    hone_put_text(&bytes, record->name);
    hone_put_text(&bytes, record->model);
    hone_put_text(&bytes, record->arch);
    hone_bytes_append(&bytes, record->shape.grid, sizeof record->shape.grid);
    hone_bytes_append(&bytes, record->shape.block, sizeof record->shape.block);
    hone_bytes_append(&bytes, record->shape.cluster, sizeof record->shape.cluster);
    hone_put_u64(&bytes, record->shape.shared_bytes);
    hone_put_u8(&bytes, record->shape.cooperative);
    hone_put_u32(&bytes, record->parameter_count);
    hone_put_u32(&bytes, record->region_count);
    for (uint32_t i = 0; i < record->region_count; i++)
        put_region(&bytes, &record->regions[i]);
    bool written = hone_capture_put(folder, "launch", bytes.data, bytes.size, error);
    hone_bytes_free(&bytes);
    return written;
}

static const char *get_text(struct hone_reader *reader, struct hone_arena *arena)
{
    return hone_arena_strdup(arena, hone_get_text(reader));
}

static void *get_array(struct hone_reader *reader, struct hone_arena *arena, size_t item_bytes, size_t *count)
{
    size_t size;
    const void *items = hone_get_blob(reader, &size);
    *count = size / item_bytes;
    return hone_arena_duplicate(arena, items, *count, item_bytes);
}

static void get_region(struct hone_reader *reader, struct hone_arena *arena, struct hone_region *region)
{
    region->kind = hone_get_u8(reader);
    region->mangled = get_text(reader, arena);
    region->name = get_text(reader, arena);
    region->size = hone_get_u64(reader);
    region->address = hone_get_u64(reader);
    region->refusal = get_text(reader, arena);
    region->pointers = get_array(reader, arena, sizeof *region->pointers, &region->pointer_count);
    region->maps = get_array(reader, arena, sizeof *region->maps, &region->map_count);
}

static bool get_record(struct hone_reader reader, struct hone_record *record)
{
    if (hone_get_u32(&reader) != FORMAT)
        return false;
    record->mangled = get_text(&reader, &record->arena);
    record->name = get_text(&reader, &record->arena);
    record->model = get_text(&reader, &record->arena);
    record->arch = get_text(&reader, &record->arena);
    hone_get_raw(&reader, record->shape.grid, sizeof record->shape.grid);
    hone_get_raw(&reader, record->shape.block, sizeof record->shape.block);
    hone_get_raw(&reader, record->shape.cluster, sizeof record->shape.cluster);
    record->shape.shared_bytes = hone_get_u64(&reader);
    record->shape.cooperative = hone_get_u8(&reader);
    record->parameter_count = hone_get_u32(&reader);
    record->region_count = hone_get_count(&reader, sizeof(uint64_t));
    record->regions = hone_arena_alloc(&record->arena, record->region_count, sizeof *record->regions);
    for (uint32_t i = 0; i < record->region_count; i++)
        get_region(&reader, &record->arena, &record->regions[i]);
    return !reader.broken && !reader.left && record->parameter_count <= record->region_count;
}

static bool is_target(const struct hone_record *record, uint32_t number)
{
    return number >= record->parameter_count && number < record->region_count;
}

static bool pointer_fits(const struct hone_record *record, const struct hone_region *holder,
                         const struct hone_record_pointer *pointer, uint64_t bytes)
{
    return !*holder->refusal && holder->size >= bytes && pointer->position <= holder->size - bytes &&
           is_target(record, pointer->target) && pointer->offset <= record->regions[pointer->target].size &&
           (pointer->ends == HONE_NO_REGION || is_target(record, pointer->ends));
}

static bool region_fits(const struct hone_record *record, uint32_t number)
{
    const struct hone_region *region = &record->regions[number];
    bool fits =
        region->kind < HONE_REGION_KIND_COUNT && (region->kind != HONE_REGION_PARAMETER) == is_target(record, number);
    for (size_t i = 0; fits && i < region->pointer_count; i++)
        fits = pointer_fits(record, region, &region->pointers[i], sizeof(uint64_t));
    for (size_t i = 0; fits && i < region->map_count; i++)
        fits = pointer_fits(record, region, &region->maps[i].pointer, HONE_TENSOR_MAP_BYTES) &&
               region->maps[i].rank >= 1 && region->maps[i].rank <= HONE_MAX_TENSOR_AXES;
    return fits;
}

/* False if the file has the wrong size, or is missing and must be there. */
static bool map_bytes(const char *folder, uint32_t number, bool after, struct hone_region *region)
{
    struct hone_reader content;
    if (!hone_capture_map(folder, name_file(number, after).text, &content, NULL))
        return after && errno == ENOENT;
    if (content.left != region->size) {
        hone_capture_unmap(content);
        return false;
    }
    *(after ? &region->after : &region->before) = (const unsigned char *)content.data;
    return true;
}

struct hone_record *hone_record_read(const char *folder, struct hone_error *error)
{
    struct hone_reader description;
    if (!hone_capture_map(folder, "launch", &description, error))
        return NULL;
    struct hone_record *record = hone_alloc(1, sizeof *record);
    bool whole = get_record(description, record);
    hone_capture_unmap(description);
    for (uint32_t i = 0; whole && i < record->region_count; i++) {
        struct hone_region *region = &record->regions[i];
        whole = region_fits(record, i) &&
                (*region->refusal || (map_bytes(folder, i, false, region) && map_bytes(folder, i, true, region)));
    }
    if (whole)
        return record;
    hone_record_destroy(record);
    hone_fail(error, HONE_FAULT_SYSTEM, "%s: the record of the launch is damaged; capture it again", folder);
    return NULL;
}

void hone_record_destroy(struct hone_record *record)
{
    if (!record)
        return;
    for (const struct hone_region *r = record->regions; r < record->regions + record->region_count; r++) {
        hone_capture_unmap((struct hone_reader){(const char *)r->before, r->size, false});
        hone_capture_unmap((struct hone_reader){(const char *)r->after, r->size, false});
    }
    hone_arena_clear(&record->arena);
    free(record);
}
