#include "engine/measure/data/datasets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/hdf.h"
#include "io/problem/dataset.h"

enum {
    SLICE_BYTES = 1 << 24,
};

/* An open data set, and what HDF5 makes of it in memory. */
struct source {
    hid_t dataset, space;
    hid_t type;               /* of an item in memory */
    enum hone_type_kind kind; /* of its values */
    int rank;
    hsize_t sizes[H5S_MAX_RANK]; /* a single item counts as one row */
    uint64_t bytes;
    bool lacks_padding; /* which the argument has after every three values */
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

/* HDF5 cannot describe e4m3, so numbers become 8-bit floats by way of wider ones. */
static struct source describe(hid_t dataset, struct hone_series to)
{
    struct source source = {dataset, H5Dget_space(dataset), .kind = to.type.kind, .sizes = {1}};
    hid_t stored = H5Dget_type(dataset);
    bool has_bits = hone_dataset_has_bits(stored, source.kind);
    if (!has_bits && hone_is_fp8(source.kind))
        source.kind = H5Tget_size(stored) > sizeof(float) ? HONE_TYPE_FLOAT64 : HONE_TYPE_FLOAT32;
    source.type = has_bits ? H5Tcopy(stored) : item_type(stored, source.kind);
    H5Tclose(stored);
    source.rank = H5Sget_simple_extent_dims(source.space, source.sizes, NULL);
    source.bytes = (uint64_t)H5Sget_simple_extent_npoints(source.space) * H5Tget_size(source.type);
    uint64_t values = source.bytes / hone_type_traits[source.kind].bytes;
    source.lacks_padding = values != to.count && values == hone_value_count(to.type, to.count);
    return source;
}

/* A slice holds whole values, and whole threes of them if padding goes between. It also holds whole chunks of the file,
 * or HDF5 would unpack a chunk once for each slice. */
static hsize_t rows_in_slice(const struct source *source, uint64_t row_bytes)
{
    hsize_t step = 1;
    hid_t creation = H5Dget_create_plist(source->dataset);
    if (H5Pget_layout(creation) == H5D_CHUNKED)
        H5Pget_chunk(creation, 1, &step);
    H5Pclose(creation);
    uint64_t whole_bytes = (uint64_t)hone_type_traits[source->kind].bytes * (source->lacks_padding ? 3 : 1);
    step *= row_bytes % whole_bytes ? whole_bytes : 1;
    return step * HONE_MAX(SLICE_BYTES / (step * row_bytes), 1);
}

static bool read_rows(const struct source *source, hsize_t first, hsize_t rows, void *values)
{
    hsize_t start[H5S_MAX_RANK] = {first}, sizes[H5S_MAX_RANK];
    memcpy(sizes, source->sizes, sizeof sizes);
    sizes[0] = rows;
    hid_t in_memory = H5Screate_simple(source->rank, sizes, NULL);
    bool read = (!source->rank || H5Sselect_hyperslab(source->space, H5S_SELECT_SET, start, NULL, sizes, NULL) >= 0) &&
                H5Dread(source->dataset, source->type, in_memory, source->space, H5P_DEFAULT, values) >= 0;
    H5Sclose(in_memory);
    return read;
}

static bool fail_reading(const struct hone_filling *filling, struct hone_series to, struct hone_error *error)
{
    return hone_fail(error, HONE_FAULT_INPUT,
                     "%s: the data set %s of %s cannot be read as %" PRIu64
                     " values of %s; give it that many numbers, or change Type and Size",
                     filling->place, filling->fill->dataset, filling->fill->file->name,
                     hone_value_count(to.type, to.count), hone_type_traits[to.type.kind].name);
}

static bool upload_values(const struct hone_filling *filling, const struct source *source, const char *values,
                          struct hone_series to, struct hone_error *error)
{
    if (!source->lacks_padding)
        to.type = (struct hone_type){to.type.kind, .lanes = 1};
    char *laid_out = source->lacks_padding || source->kind != to.type.kind ? lay_out(values, source->kind, to) : NULL;
    bool done = hone_builtins_upload(filling->buffers->builtins, to.address, laid_out ? laid_out : values,
                                     hone_series_bytes(to), error);
    free(laid_out);
    return done;
}

static bool upload_slices(const struct hone_filling *filling, const struct source *source, struct hone_series to,
                          struct hone_error *error)
{
    uint64_t width = hone_type_traits[source->kind].bytes, values = source->bytes / width;
    if (values != to.count && !source->lacks_padding && !(values < to.count && filling->buffers->problem->is_captured))
        return fail_reading(filling, to, error);
    hsize_t all_rows = source->bytes ? source->sizes[0] : 0;
    uint64_t row_bytes = all_rows ? source->bytes / all_rows : 1;
    hsize_t step = rows_in_slice(source, row_bytes);
    bool done = true;
    struct hone_series rest = to;
    for (hsize_t first = 0; done && rest.count; first += step) {
        hsize_t rows = HONE_MIN(step, all_rows - first);
        struct hone_series part = rest;
        if (first + rows < all_rows)
            part.count = rows * row_bytes / width * (source->lacks_padding ? 4 : 3) / 3;
        char *slice = hone_alloc(HONE_MAX(rows * row_bytes, part.count * width), 1);
        done = !rows || read_rows(source, first, rows, slice) ? upload_values(filling, source, slice, part, error)
                                                              : fail_reading(filling, to, error);
        free(slice);
        rest.address.offset += hone_series_bytes(part);
        rest.count -= part.count;
    }
    return done;
}

bool hone_fill_from_dataset(const struct hone_filling *filling, struct hone_series to, struct hone_error *error)
{
    hid_t file = hone_hdf_open_to_read(filling->fill->file->path);
    hid_t dataset = H5Dopen2(file, filling->fill->dataset, H5P_DEFAULT);
    H5Fclose(file);
    if (dataset < 0)
        return fail_reading(filling, to, error);
    struct source source = describe(dataset, to);
    bool done = upload_slices(filling, &source, to, error);
    H5Tclose(source.type);
    H5Sclose(source.space);
    H5Dclose(dataset);
    return done;
}
