/* Fills from data files, which must still be what the snapshot saw. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "engine/measure/data/datasets.h"
#include "io/problem/dataset.h"

enum {
    CHUNK_BYTES = 1 << 24,
};

/* Reads the whole file for its digest, and puts its first `bytes` bytes on the device. */
static bool stream(const struct hone_filling *filling, FILE *file, struct hone_address to, uint64_t bytes,
                   struct hone_error *error)
{
    const struct hone_file *known = filling->fill->file;
    char *chunk = hone_alloc(CHUNK_BYTES, 1);
    XXH3_state_t *state = XXH3_createState();
    XXH3_64bits_reset(state);
    bool done = true;
    uint64_t at = 0;
    for (size_t size; done && (size = fread(chunk, 1, CHUNK_BYTES, file)); at += size) {
        XXH3_64bits_update(state, chunk, size);
        done = at >= bytes ||
               hone_builtins_upload(filling->buffers->builtins, (struct hone_address){to.buffer, to.offset + at}, chunk,
                                    HONE_MIN(size, bytes - at), error);
    }
    if (done && ferror(file))
        done = hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s: cannot read %s", filling->place, known->path);
    if (done && (at != known->size || XXH3_64bits_digest(state) != known->digest))
        done = hone_fail(error, HONE_FAULT_INPUT,
                         "%s: %s has changed since the problem was read; put it back, or start again with --fresh",
                         filling->place, known->path);
    XXH3_freeState(state);
    free(chunk);
    return done;
}

static bool read_raw(const struct hone_filling *filling, struct hone_address to, uint64_t bytes,
                     struct hone_error *error)
{
    const char *path = filling->fill->file->path;
    FILE *file = fopen(path, "rb");
    if (!file)
        return hone_fail_errno(error, HONE_FAULT_INPUT, "%s: every node needs %s, and this one cannot open it",
                               filling->place, path);
    bool done = stream(filling, file, to, bytes, error);
    fclose(file);
    return done;
}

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

/* One file may fill hundreds of arguments, so its digest is not taken again while nothing has touched it. */
static bool check_unchanged(const struct hone_filling *filling, struct hone_address to, struct hone_error *error)
{
    struct stat status = {0};
    struct hone_digest state = {0};
    stat(filling->fill->file->path, &status);
    const uint64_t facts[] = {filling->fill->file->digest, status.st_ino, (uint64_t)status.st_ctim.tv_sec,
                              (uint64_t)status.st_ctim.tv_nsec};
    hone_digest_add(&state, facts, sizeof facts);
    if (!hone_digest_equal(state, filling->buffers->unchanged_file) && !read_raw(filling, to, 0, error))
        return false;
    filling->buffers->unchanged_file = state;
    return true;
}

bool hone_fill_from_file(const struct hone_filling *filling, struct hone_series to, struct hone_error *error)
{
    const struct hone_file *file = filling->fill->file;
    uint64_t bytes = to.count * hone_scalar_bytes(to.type);
    if (filling->fill->kind == HONE_FILL_HDF)
        return check_unchanged(filling, to.address, error) && hone_fill_from_dataset(filling, to, error);
    if (file->size != bytes)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: %s has %" PRIu64 " bytes, and the argument %" PRIu64
                         "; change the file, or Type and Size",
                         filling->place, file->name, file->size, bytes);
    return read_raw(filling, to.address, bytes, error);
}
