/* Fills from data files, which must still be what the snapshot saw. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

/* One file may fill hundreds of arguments, so a node on which it has another stamp remembers that. */
static bool check_unchanged(const struct hone_filling *filling, struct hone_error *error)
{
    const struct hone_file *known = filling->fill->file;
    struct hone_file *checked = &filling->buffers->checked_file;
    struct hone_file found = checked->path && strcmp(checked->path, known->path) == 0 ? *checked : *known;
    if (!hone_data_file_update(&found))
        return hone_fail_errno(error, HONE_FAULT_INPUT, "%s: every node needs %s, and this one cannot read it",
                               filling->place, known->path);
    if (found.size != known->size || found.digest != known->digest)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: %s has changed since the problem was read; put it back, or start again with --fresh",
                         filling->place, known->path);
    *checked = found;
    return true;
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
    char *chunk = hone_alloc(CHUNK_BYTES, 1);
    bool done = true;
    for (uint64_t size; done && (size = HONE_MIN(bytes, CHUNK_BYTES)); bytes -= size, to.address.offset += size)
        done = stream && fread(chunk, 1, size, stream) == size
                   ? hone_builtins_upload(filling->buffers->builtins, to.address, chunk, size, error)
                   : hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s: cannot read %s", filling->place, file->path);
    free(chunk);
    if (stream)
        fclose(stream);
    return done;
}

bool hone_fill_from_file(const struct hone_filling *filling, struct hone_series to, struct hone_error *error)
{
    if (!check_unchanged(filling, error))
        return false;
    bool filled = filling->fill->kind == HONE_FILL_HDF ? hone_fill_from_dataset(filling, to, error)
                                                       : fill_from_raw(filling, to, error);
    /* It may have changed meanwhile, which is then the cause of any failure. */
    return check_unchanged(filling, error) && filled;
}
