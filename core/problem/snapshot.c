#include "core/problem/snapshot.h"

#include <stdlib.h>

void hone_snapshot_add(struct hone_snapshot *snapshot, const struct hone_file *file)
{
    struct hone_file *copy = HONE_APPEND(snapshot->files, snapshot->count, snapshot->capacity);
    *copy = *file;
    copy->name = hone_arena_strdup(&snapshot->arena, file->name);
    copy->path = hone_arena_strdup(&snapshot->arena, file->path);
    if (file->text)
        copy->text = hone_arena_strdup(&snapshot->arena, file->text);
}

void hone_snapshot_free(struct hone_snapshot *snapshot)
{
    free(snapshot->files);
    hone_arena_clear(&snapshot->arena);
    *snapshot = (struct hone_snapshot){0};
}

void hone_snapshot_encode(const struct hone_snapshot *snapshot, struct hone_bytes *bytes)
{
    hone_put_u32(bytes, (uint32_t)snapshot->count);
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct hone_file *file = &snapshot->files[i];
        hone_put_text(bytes, file->name);
        hone_put_text(bytes, file->path);
        hone_put_u64(bytes, file->size);
        hone_put_u64(bytes, file->digest);
        hone_put_u8(bytes, file->text != NULL);
        if (file->text)
            hone_put_text(bytes, file->text);
    }
}

void hone_snapshot_decode(struct hone_reader *reader, struct hone_snapshot *snapshot)
{
    for (uint32_t left = hone_get_count(reader, 1); left && !reader->broken; left--) {
        struct hone_file file = {0};
        file.name = hone_get_text(reader);
        file.path = hone_get_text(reader);
        file.size = hone_get_u64(reader);
        file.digest = hone_get_u64(reader);
        file.text = hone_get_u8(reader) ? hone_get_text(reader) : NULL;
        hone_snapshot_add(snapshot, &file);
    }
}
