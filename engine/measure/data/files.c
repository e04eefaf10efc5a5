/* Fills from data files, which must still be what the snapshot saw. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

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

static bool fail_reading(const struct hone_filling *filling, struct hone_error *error)
{
    return hone_fail_errno(error, HONE_FAULT_INPUT, "%s: every node needs %s, and this one cannot read it",
                           filling->place, filling->fill->file->path);
}

static bool check_content(const struct hone_filling *filling, uint64_t size, uint64_t digest, struct hone_error *error)
{
    const struct hone_file *known = filling->fill->file;
    return (size == known->size && digest == known->digest) ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "%s: %s has changed since the problem was read; put it back, or start again with --fresh",
                     filling->place, known->path);
}

/* The digest is that of the very bytes that go to the device. */
static bool upload_stream(const struct hone_filling *filling, FILE *stream, struct hone_address to,
                          struct hone_error *error)
{
    char *chunk = hone_alloc(CHUNK_BYTES, 1);
    XXH3_state_t *state = XXH3_createState();
    XXH3_64bits_reset(state);
    bool done = true;
    uint64_t at = 0;
    for (size_t size; done && (size = fread(chunk, 1, CHUNK_BYTES, stream)); at += size) {
        XXH3_64bits_update(state, chunk, size);
        struct hone_address part = {to.buffer, to.offset + at};
        done = at + size > filling->fill->file->size ||
               hone_builtins_upload(filling->buffers->builtins, part, chunk, size, error);
    }
    if (done)
        done = ferror(stream) ? fail_reading(filling, error)
                              : check_content(filling, at, XXH3_64bits_digest(state), error);
    XXH3_freeState(state);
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
        return fail_reading(filling, error);
    bool done = upload_stream(filling, stream, to.address, error);
    fclose(stream);
    return done;
}

static bool check_unchanged(const struct hone_filling *filling, struct hone_error *error)
{
    const char *path = filling->fill->file->path;
    struct hone_file *found = &filling->buffers->checked_file;
    if (!found->path || strcmp(found->path, path) != 0)
        *found = (struct hone_file){.path = path};
    return hone_data_file_update(found) ? check_content(filling, found->size, found->digest, error)
                                        : fail_reading(filling, error);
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
