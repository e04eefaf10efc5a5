/* Fills from data files, which must still be what the snapshot saw. */
#include "engine/measure/data/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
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

/* HDF5 converts a record's members by their names. */
static hid_t item_type(hid_t stored, enum hone_type_kind kind)
{
    hid_t scalar = hone_scalar_hdf_type(kind);
    if (H5Tget_class(stored) != H5T_COMPOUND)
        return scalar;
    size_t members = (size_t)H5Tget_nmembers(stored), width = hone_type_traits[kind].bytes;
    hid_t record = H5Tcreate(H5T_COMPOUND, members * width);
    for (unsigned m = 0; m < members; m++) {
        char *name = H5Tget_member_name(stored, m);
        H5Tinsert(record, name, m * width, scalar);
        H5free_memory(name);
    }
    H5Tclose(scalar);
    return record;
}

/* Makes the scalars of `to` from values of another kind, or from values with no padding between them. */
static void *lay_out(const char *values, enum hone_type_kind kind, struct hone_series to)
{
    uint64_t width = hone_scalar_bytes(to.type);
    char *scalars = hone_alloc(to.count, width);
    for (uint64_t v = 0; v < hone_value_count(to.type, to.count); v++, values += hone_type_traits[kind].bytes) {
        char *scalar = scalars + hone_scalar_of_value(to.type, v) * width;
        if (kind == to.type.kind)
            memcpy(scalar, values, width);
        else
            hone_scalar_store(to.type.kind, hone_scalar_load(kind, values), scalar);
    }
    return scalars;
}

/* The scalars of `to`, or NULL. HDF5 cannot describe e4m3, so numbers become 8-bit floats by way of wider ones.
 * Zeros follow a data set that is short. */
static void *read_dataset(hid_t dataset, struct hone_series to, bool may_be_short)
{
    hid_t space = H5Dget_space(dataset), stored = H5Dget_type(dataset);
    enum hone_type_kind kind = to.type.kind;
    bool has_bits = hone_dataset_has_bits(stored, kind);
    if (!has_bits && hone_is_fp8(kind))
        kind = H5Tget_size(stored) > sizeof(float) ? HONE_TYPE_FLOAT64 : HONE_TYPE_FLOAT32;
    hid_t type = has_bits ? H5Tcopy(stored) : item_type(stored, kind);
    uint64_t width = hone_type_traits[kind].bytes;
    uint64_t count = (uint64_t)H5Sget_simple_extent_npoints(space) * H5Tget_size(type) / width;
    bool is_whole = count == to.count || count == hone_value_count(to.type, to.count);
    if (!is_whole && may_be_short)
        count = HONE_MAX(count, to.count);
    void *values = is_whole || count == to.count ? hone_alloc(count, width) : NULL;
    void *scalars = NULL;
    if (values && H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0)
        scalars = count == to.count && kind == to.type.kind ? values : lay_out(values, kind, to);
    if (scalars != values)
        free(values);
    H5Tclose(type);
    H5Tclose(stored);
    H5Sclose(space);
    return scalars;
}

static bool read_hdf(const struct hone_filling *filling, struct hone_series to, struct hone_error *error)
{
    const struct hone_fill *fill = filling->fill;
    uint64_t bytes = to.count * hone_scalar_bytes(to.type);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    hid_t file = H5Fopen(fill->file->path, H5F_ACC_RDONLY, access);
    hid_t dataset = H5Dopen2(file, fill->dataset, H5P_DEFAULT);
    void *scalars = dataset >= 0 ? read_dataset(dataset, to, filling->buffers->problem->is_captured) : NULL;
    H5Dclose(dataset);
    H5Fclose(file);
    H5Pclose(access);
    bool done = scalars ? hone_builtins_upload(filling->buffers->builtins, to.address, scalars, bytes, error)
                        : hone_fail(error, HONE_FAULT_INPUT,
                                    "%s: the data set %s of %s cannot be read as %" PRIu64
                                    " values of %s; give it that many numbers, or change Type and Size",
                                    filling->place, fill->dataset, fill->file->name,
                                    hone_value_count(to.type, to.count), hone_type_traits[to.type.kind].name);
    free(scalars);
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
        return check_unchanged(filling, to.address, error) && read_hdf(filling, to, error);
    if (file->size != bytes)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: %s has %" PRIu64 " bytes, and the argument %" PRIu64
                         "; change the file, or Type and Size",
                         filling->place, file->name, file->size, bytes);
    return read_raw(filling, to.address, bytes, error);
}
