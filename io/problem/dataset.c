#include "io/problem/dataset.h"

#include "io/hdf.h"

enum {
    MOST_NAMES_SHOWN = 8,
};

static bool fail_missing(hid_t file, const struct hone_fill *fill, struct hone_error *error)
{
    struct hone_bytes names = {0};
    char name[128];
    for (hsize_t i = 0; i < MOST_NAMES_SHOWN; i++)
        if (H5Lget_name_by_idx(file, "/", H5_INDEX_NAME, H5_ITER_INC, i, name, sizeof name, H5P_DEFAULT) > 0)
            hone_bytes_printf(&names, "%s%s", names.size ? ", " : "", name);
    hone_fail(error, HONE_FAULT_INPUT, "%s has no data set \"%s\", only: %s; name one with Dataset", fill->file->name,
              fill->dataset, names.size ? names.data : "nothing");
    hone_bytes_free(&names);
    return false;
}

static bool is_numeric(H5T_class_t class)
{
    return class == H5T_INTEGER || class == H5T_FLOAT || class == H5T_ENUM;
}

/* As a capture writes data of no known type. */
static bool is_plain_byte(hid_t stored)
{
    return H5Tget_class(stored) == H5T_OPAQUE && H5Tget_size(stored) == 1;
}

/* NumPy has no 8-bit floats and no bfloat16. It holds the first as bytes, and h5py saves those of ml_dtypes as opaque.
 */
bool hone_dataset_has_bits(hid_t stored, enum hone_type_kind kind)
{
    H5T_class_t class = H5Tget_class(stored);
    return kind == HONE_TYPE_OTHER || is_plain_byte(stored) ||
           (H5Tget_size(stored) == hone_type_traits[kind].bytes &&
            (class == H5T_OPAQUE || (kind == HONE_TYPE_BOOL && is_numeric(class)) ||
             (hone_is_fp8(kind) && class == H5T_INTEGER)));
}

/* The numbers in an item of a data set, or 0 if they cannot fill that type. A record, such as h5py's complex number,
 * has one for each lane. */
static uint64_t numbers_in(hid_t stored, struct hone_type type)
{
    if (hone_dataset_has_bits(stored, type.kind))
        return H5Tdetect_class(stored, H5T_VLEN) > 0 || H5Tis_variable_str(stored) > 0
                   ? 0
                   : HONE_MAX(H5Tget_size(stored) / hone_type_traits[type.kind].bytes, 1);
    if (H5Tget_class(stored) != H5T_COMPOUND)
        return is_numeric(H5Tget_class(stored));
    uint32_t members = (uint32_t)H5Tget_nmembers(stored);
    bool fits = members == type.lanes || members == hone_value_lanes(type);
    for (uint32_t m = 0; m < members; m++)
        fits &= is_numeric(H5Tget_member_class(stored, m));
    return fits ? members : 0;
}

static bool measure(hid_t dataset, const struct hone_fill *fill, struct hone_type type, uint64_t *values,
                    struct hone_error *error)
{
    hid_t space = H5Dget_space(dataset), stored = H5Dget_type(dataset);
    hsize_t sizes[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, sizes, NULL);
    uint64_t numbers = numbers_in(stored, type), innermost = numbers == 1 && rank > 0 ? sizes[rank - 1] : numbers;
    *values = (uint64_t)H5Sget_simple_extent_npoints(space) * numbers;
    if (is_plain_byte(stored))
        *values /= hone_type_traits[type.kind].bytes;
    if (innermost == type.lanes)
        *values = hone_value_count(type, *values);
    H5Tclose(stored);
    H5Sclose(space);
    return numbers ||
           hone_fail(
               error, HONE_FAULT_INPUT,
               "the data set \"%s\" of %s does not hold plain numbers; save it as such, or for records of a fixed "
               "size use the Type \"custom\"",
               fill->dataset, fill->file->name);
}

bool hone_dataset_values(const struct hone_fill *fill, struct hone_type type, uint64_t *values,
                         struct hone_error *error)
{
    hid_t file = hone_hdf_open_to_read(fill->file->path);
    if (file < 0)
        return hone_fail(error, HONE_FAULT_INPUT, "%s is no HDF5 file; for plain bytes use the FillType BinaryRaw",
                         fill->file->name);
    hid_t dataset = H5Dopen2(file, fill->dataset, H5P_DEFAULT);
    bool measured = dataset < 0 ? fail_missing(file, fill, error) : measure(dataset, fill, type, values, error);
    if (dataset >= 0)
        H5Dclose(dataset);
    H5Fclose(file);
    return measured;
}
