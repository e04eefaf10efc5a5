/* Fills from data files, which must still be what the snapshot saw. */
#include "engine/measure/data/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "engine/measure/data/fill.h"
#include "io/problem/dataset.h"

enum {
    CHUNK_BYTES = 1 << 24,
};

static hid_t short_float_type(size_t exponent_bits)
{
    const size_t sign_at = 15, mantissa_bits = sign_at - exponent_bits;
    hid_t type = H5Tcopy(H5T_IEEE_F32LE);
    H5Tset_fields(type, sign_at, mantissa_bits, exponent_bits, 0, mantissa_bits);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, ((size_t)1 << (exponent_bits - 1)) - 1);
    return type;
}

hid_t hone_scalar_hdf_type(enum hone_type_kind kind)
{
    const struct hone_type_traits *traits = &hone_type_traits[kind];
    if (kind == HONE_TYPE_HALF || kind == HONE_TYPE_BFLOAT16)
        return short_float_type(kind == HONE_TYPE_HALF ? 5 : 8);
    if (traits->is_float)
        return H5Tcopy(kind == HONE_TYPE_FLOAT32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE);
    hid_t type = H5Tcopy(traits->is_signed ? H5T_STD_I8LE : H5T_STD_U8LE);
    H5Tset_precision(type, (size_t)8 * traits->bytes);
    return type;
}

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

/* Numbers are converted. Structs, and booleans as h5py writes them, are taken as they lie in the file. */
static bool read_dataset(hid_t dataset, struct hone_series to, void *scalars)
{
    hid_t space = H5Dget_space(dataset), stored = H5Dget_type(dataset);
    bool converts = to.type.kind != HONE_TYPE_OTHER && !(to.type.kind == HONE_TYPE_BOOL && H5Tget_size(stored) == 1);
    hid_t type = converts ? hone_scalar_hdf_type(to.type.kind) : H5Tcopy(stored);
    bool done =
        (uint64_t)H5Sget_simple_extent_npoints(space) * H5Tget_size(type) == to.count * hone_scalar_bytes(to.type) &&
        H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, scalars) >= 0;
    H5Tclose(type);
    H5Tclose(stored);
    H5Sclose(space);
    return done;
}

static bool read_hdf(const struct hone_filling *filling, struct hone_series to, struct hone_error *error)
{
    const struct hone_fill *fill = filling->fill;
    uint64_t bytes = to.count * hone_scalar_bytes(to.type);
    void *scalars = hone_alloc(bytes, 1);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    hid_t file = H5Fopen(fill->file->path, H5F_ACC_RDONLY, access);
    hid_t dataset = H5Dopen2(file, fill->dataset, H5P_DEFAULT);
    bool done = dataset >= 0 && read_dataset(dataset, to, scalars);
    H5Dclose(dataset);
    H5Fclose(file);
    H5Pclose(access);
    done = done ? hone_builtins_upload(filling->buffers->builtins, to.address, scalars, bytes, error)
                : hone_fail(error, HONE_FAULT_INPUT,
                            "%s: the data set %s of %s cannot be read as %" PRIu64
                            " values of %s; give it that many numbers, or change Type and Size",
                            filling->place, fill->dataset, fill->file->name, to.count,
                            hone_type_traits[to.type.kind].name);
    free(scalars);
    return done;
}

bool hone_fill_elements(const struct hone_fill *fill, struct hone_type type, uint64_t usual, uint64_t *elements,
                        struct hone_error *error)
{
    uint64_t scalars = usual * type.lanes;
    if (fill->kind == HONE_FILL_RAW)
        scalars = fill->file->size / hone_scalar_bytes(type);
    if (fill->kind == HONE_FILL_HDF && !hone_dataset_scalars(fill, type.kind, &scalars, error))
        return false;
    *elements = scalars / type.lanes;
    return true;
}

bool hone_fill_from_file(const struct hone_filling *filling, struct hone_series to, struct hone_error *error)
{
    const struct hone_file *file = filling->fill->file;
    uint64_t bytes = to.count * hone_scalar_bytes(to.type);
    if (filling->fill->kind == HONE_FILL_HDF)
        return read_raw(filling, to.address, 0, error) && read_hdf(filling, to, error);
    if (file->size != bytes)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: %s has %" PRIu64 " bytes, and the argument %" PRIu64
                         "; change the file, or Type and Size",
                         filling->place, file->name, file->size, bytes);
    return read_raw(filling, to.address, bytes, error);
}
