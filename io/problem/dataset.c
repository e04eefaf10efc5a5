#include "io/problem/dataset.h"

#include <hdf5.h>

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

static bool measure(hid_t dataset, const struct hone_fill *fill, enum hone_type_kind kind, uint64_t *scalars,
                    struct hone_error *error)
{
    hid_t space = H5Dget_space(dataset), type = H5Dget_type(dataset);
    H5T_class_t class = H5Tget_class(type);
    bool is_numeric = class == H5T_INTEGER || class == H5T_FLOAT || class == H5T_ENUM;
    bool is_plain = H5Tdetect_class(type, H5T_VLEN) <= 0 && H5Tis_variable_str(type) <= 0;
    *scalars = (uint64_t)H5Sget_simple_extent_npoints(space) * (kind == HONE_TYPE_OTHER ? H5Tget_size(type) : 1);
    H5Tclose(type);
    H5Sclose(space);
    return (kind == HONE_TYPE_OTHER ? is_plain : is_numeric) ||
           hone_fail(
               error, HONE_FAULT_INPUT,
               "the data set \"%s\" of %s does not hold plain numbers; save it as such, or for records of a fixed "
               "size use the Type \"custom\"",
               fill->dataset, fill->file->name);
}

bool hone_dataset_scalars(const struct hone_fill *fill, enum hone_type_kind kind, uint64_t *scalars,
                          struct hone_error *error)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    hid_t file = H5Fopen(fill->file->path, H5F_ACC_RDONLY, access);
    H5Pclose(access);
    if (file < 0)
        return hone_fail(error, HONE_FAULT_INPUT, "%s is no HDF5 file; for plain bytes use the FillType BinaryRaw",
                         fill->file->name);
    hid_t dataset = H5Dopen2(file, fill->dataset, H5P_DEFAULT);
    bool measured = dataset < 0 ? fail_missing(file, fill, error) : measure(dataset, fill, kind, scalars, error);
    if (dataset >= 0)
        H5Dclose(dataset);
    H5Fclose(file);
    return measured;
}
