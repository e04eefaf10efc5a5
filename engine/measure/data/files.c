/* Fills from data files, which must still be what the snapshot saw. */
#include <inttypes.h>
#include <string.h>

#include "engine/measure/data/datasets.h"
#include "io/problem/data_file.h"
#include "io/problem/dataset.h"

struct upload {
    const struct hone_filling *filling;
    struct hone_address to;
    struct hone_error *error;
    bool has_failed;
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

/* Updates `found` from the disk, and compares it with the snapshot's file. */
static bool check_file(const struct hone_filling *filling, struct hone_file *found, hone_chunk_sink *sink,
                       void *context, struct hone_error *error)
{
    const struct hone_file *known = filling->fill->file;
    if (!hone_data_file_update(found, sink, context))
        return hone_fail_errno(error, HONE_FAULT_INPUT, "%s: every node needs %s, and this one cannot read it",
                               filling->place, known->path);
    return (found->size == known->size && found->digest == known->digest) ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "%s: %s has changed since the problem was read; put it back, or start again with --fresh",
                     filling->place, known->path);
}

/* A file that has grown must not write beyond the argument. */
static void upload_chunk(void *context, uint64_t offset, const void *chunk, size_t size)
{
    struct upload *upload = context;
    struct hone_address to = {upload->to.buffer, upload->to.offset + offset};
    if (!upload->has_failed && offset + size <= upload->filling->fill->file->size)
        upload->has_failed = !hone_builtins_upload(upload->filling->buffers->builtins, to, chunk, size, upload->error);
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
    struct upload upload = {filling, to.address, error, false};
    return check_file(filling, &(struct hone_file){.path = file->path}, upload_chunk, &upload, error) &&
           !upload.has_failed;
}

static bool check_unchanged(const struct hone_filling *filling, struct hone_error *error)
{
    const char *path = filling->fill->file->path;
    struct hone_file *found = &filling->buffers->checked_file;
    if (!found->path || strcmp(found->path, path) != 0)
        *found = (struct hone_file){.path = path};
    return check_file(filling, found, NULL, NULL, error);
}

bool hone_fill_from_file(const struct hone_filling *filling, struct hone_series to, struct hone_error *error)
{
    if (filling->fill->kind == HONE_FILL_RAW)
        return fill_from_raw(filling, to, error);
    /* The first check keeps a damaged file from HDF5, which may never return from one. The second notices a change
     * during the upload. */
    return check_unchanged(filling, error) && hone_fill_from_dataset(filling, to, error) &&
           check_unchanged(filling, error);
}
