/* Fills from data files, which must still be what the snapshot saw. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/thread.h"
#include "engine/measure/data/datasets.h"
#include "io/problem/data_file.h"
#include "io/problem/dataset.h"

enum {
    CHUNK_BYTES = 1 << 24,
};

bool hone_fill_elements(const struct hone_fill *fill, struct hone_type type, uint64_t usual, uint64_t *elements,
                        struct hone_error *error)
{
    uint64_t values;
    *elements = fill->kind == HONE_FILL_RAW ? fill->file->size / hone_type_bytes(type) : usual;
    if (fill->kind != HONE_FILL_HDF)
        return true;
    if (!hone_dataset_values(fill, type, &values, error))
        return false;
    *elements = values / hone_value_lanes(type);
    return true;
}

static bool upload_stream(const struct hone_filling *filling, FILE *stream, struct hone_address to,
                          struct hone_error *error)
{
    const struct hone_file *file = filling->fill->file;
    char *chunk = hone_alloc(CHUNK_BYTES, 1);
    bool done = true;
    for (uint64_t at = 0; done && at < file->size; at += CHUNK_BYTES) {
        uint64_t size = HONE_MIN(file->size - at, CHUNK_BYTES);
        struct hone_address part = {to.buffer, to.offset + at};
        done = fread(chunk, 1, size, stream) == size
                   ? hone_builtins_upload(filling->buffers->builtins, part, chunk, size, error)
                   : hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s: cannot read %s", filling->place, file->path);
    }
    free(chunk);
    return done;
}

static bool fill_from_raw(const struct hone_filling *filling, struct hone_series to, struct hone_error *error)
{
    const struct hone_file *file = filling->fill->file;
    uint64_t bytes = hone_series_bytes(to);
    if (file->size != bytes)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: %s has %" PRIu64 " bytes, and the argument %" PRIu64
                         "; change the file, or Type and Size",
                         filling->place, file->name, file->size, bytes);
    FILE *stream = fopen(file->path, "rbe");
    if (!stream)
        return hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s: cannot open %s", filling->place, file->path);
    bool done = upload_stream(filling, stream, to.address, error);
    fclose(stream);
    return done;
}

static bool check_unchanged(const struct hone_filling *filling, struct hone_file *found, struct hone_error *error)
{
    const struct hone_file *known = filling->fill->file;
    if (!hone_data_file_update(found))
        return hone_fail_errno(error, HONE_FAULT_INPUT, "%s: every node needs %s, and this one cannot read it",
                               filling->place, known->path);
    return (found->size == known->size && found->digest == known->digest) ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "%s: %s has changed since the problem was read; put it back, or start again with --fresh",
                     filling->place, known->path);
}

static void *take_digest(void *file)
{
    hone_data_file_update(file);
    return NULL;
}

/* A thread takes the digest during the upload. The check then reads nothing, unless the file has changed meanwhile.
 * A missing or changed file may well make the upload fail, so the check's message replaces the upload's. */
bool hone_fill_from_file(const struct hone_filling *filling, struct hone_series to, struct hone_error *error)
{
    const char *path = filling->fill->file->path;
    struct hone_file *found = &filling->buffers->checked_file;
    if (!found->path || strcmp(found->path, path) != 0)
        *found = (struct hone_file){.path = path};
    pthread_t thread;
    if (!hone_thread_start(&thread, take_digest, found, error))
        return false;
    bool filled = filling->fill->kind == HONE_FILL_HDF ? hone_fill_from_dataset(filling, to, error)
                                                       : fill_from_raw(filling, to, error);
    pthread_join(thread, NULL);
    return check_unchanged(filling, found, error) && filled;
}
