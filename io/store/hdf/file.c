#include "io/store/hdf/file.h"

#include <stdlib.h>
#include <string.h>

#include "io/hdf.h"
#include "io/store/hdf/parts.h"

enum {
    FORMAT_VERSION = 1,
    IMAGE_STEP_BYTES = 1 << 20,
};

/* These hand the memory of HDF5's in-memory file to a hone_bytes, which saves a copy of it. */
static void *resize_image(void *memory, size_t size, H5FD_file_image_op_t operation, void *image)
{
    (void)operation;
    ((struct hone_bytes *)image)->capacity = size;
    return ((struct hone_bytes *)image)->data = hone_resize(memory, size, 1);
}

static void *allocate_image(size_t size, H5FD_file_image_op_t operation, void *image)
{
    return resize_image(NULL, size, operation, image);
}

static herr_t keep_image(void *memory, H5FD_file_image_op_t operation, void *image)
{
    (void)memory, (void)operation, (void)image;
    return 0;
}

static void *share_owner(void *image)
{
    return image;
}

static herr_t keep_owner(void *image)
{
    (void)image;
    return 0;
}

static hid_t create_in_memory(struct hone_bytes *image)
{
    H5FD_file_image_callbacks_t callbacks = {.image_malloc = allocate_image,
                                             .image_realloc = resize_image,
                                             .image_free = keep_image,
                                             .udata_copy = share_owner,
                                             .udata_free = keep_owner,
                                             .udata = image};
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, IMAGE_STEP_BYTES, false);
    H5Pset_file_image_callbacks(access, &callbacks);
    /* HDF5 first tries to open a file of this name, so it is one that cannot exist. */
    hid_t file = H5Fcreate("/dev/null/store", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5Pclose(access);
    return file;
}

static void write_attribute(struct hone_hdf *hdf, const char *name, hid_t type, const void *value)
{
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(hdf->file, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    hone_hdf_require(hdf, H5Awrite(attribute, type, value) >= 0, name);
    H5Aclose(attribute);
    H5Sclose(space);
}

/* Of variable length, which h5py reads as str: attrs["state"] == "complete" then means what it says. */
static hid_t text_type(void)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

static void write_text(struct hone_hdf *hdf, const char *name, const char *text)
{
    hid_t type = text_type();
    write_attribute(hdf, name, type, &text);
    H5Tclose(type);
}

static void read_attribute(struct hone_hdf *hdf, const char *name, hid_t type, void *value)
{
    hid_t attribute = H5Aopen(hdf->file, name, H5P_DEFAULT), space = H5Aget_space(attribute);
    hone_hdf_require(hdf, H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, type, value) >= 0, name);
    H5Sclose(space);
    H5Aclose(attribute);
}

static const char *read_text(struct hone_hdf *hdf, const char *name)
{
    char *text = NULL;
    hid_t type = text_type();
    read_attribute(hdf, name, type, &text);
    H5Tclose(type);
    const char *kept = hone_arena_strdup(&hdf->scratch, text ? text : "");
    H5free_memory(text);
    return kept;
}

static uint64_t read_number(struct hone_hdf *hdf, const char *name)
{
    uint64_t number = 0;
    read_attribute(hdf, name, H5T_NATIVE_UINT64, &number);
    return number;
}

/* A file is never changed in place, so it needs no lock. */
static bool open_store(const char *path, struct hone_hdf *hdf, struct hone_error *error)
{
    *hdf = (struct hone_hdf){.file = hone_hdf_open_to_read(path)};
    if (hdf->file < 0 && H5Fis_hdf5(path) > 0)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: this HDF5 file is cut short, damaged or open for writing in another program; close it "
                         "there, copy it again, or name another file",
                         path);
    if (strcmp(read_text(hdf, "format"), "hone") != 0)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: this is not a hone store, and is left as it is; name another file", path);
    uint64_t version = read_number(hdf, "format_version");
    return version <= FORMAT_VERSION ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "%s: the store has format version %llu, and this hone knows only version %d; use a newer hone",
                     path, (unsigned long long)version, FORMAT_VERSION);
}

static void close_store(struct hone_hdf *hdf)
{
    H5Fclose(hdf->file);
    hone_arena_clear(&hdf->scratch);
    H5Eclear2(H5E_DEFAULT);
}

static bool keep_additions(struct hone_hdf *hdf, const char *path, struct hone_error *error)
{
    struct hone_hdf old;
    bool opened = open_store(path, &old, error);
    if (opened)
        hone_additions_copy(&old, hdf->file);
    bool done = opened && (!old.failed || hone_fail(error, HONE_FAULT_INPUT,
                                                    "%s: HDF5 cannot copy %s, which was added to the store; move that "
                                                    "to another file, or compress it with gzip and no other filter",
                                                    path, old.failed));
    close_store(&old);
    return done;
}

bool hone_hdf_encode(const struct hone_sweep *sweep, struct hone_stamp stamp, const char *predecessor,
                     struct hone_bytes *image, struct hone_error *error)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    struct hone_hdf hdf = {.file = create_in_memory(image)};
    write_text(&hdf, "format", "hone");
    write_attribute(&hdf, "format_version", H5T_STD_U64LE, &(uint64_t){FORMAT_VERSION});
    write_text(&hdf, "state", hone_state_names[sweep->state]);
    write_attribute(&hdf, "identity", H5T_STD_U64LE, &stamp.identity);
    write_attribute(&hdf, "sequence", H5T_STD_U64LE, &stamp.sequence);
    hone_description_write(&hdf, sweep);
    hone_history_write(&hdf, sweep);
    bool kept = hdf.failed || !predecessor || keep_additions(&hdf, predecessor, error);

    ssize_t size = H5Fflush(hdf.file, H5F_SCOPE_GLOBAL) < 0 ? -1 : H5Fget_file_image(hdf.file, NULL, 0);
    bool done = hone_hdf_require(&hdf, H5Fclose(hdf.file) >= 0 && size > 0 && (size_t)size <= image->capacity, "/");
    if (done)
        image->size = size;
    else
        hone_fail(error, HONE_FAULT_SYSTEM, "HDF5 cannot make %s of the store", hdf.failed);
    hone_arena_clear(&hdf.scratch);
    H5Eclear2(H5E_DEFAULT);
    return done && kept;
}

bool hone_hdf_recognise(const char *path, struct hone_error *error)
{
    struct hone_hdf hdf;
    bool known = open_store(path, &hdf, error);
    close_store(&hdf);
    return known;
}

static struct hone_sweep *read_store(const char *path, struct hone_hdf *hdf, struct hone_stamp *stamp,
                                     struct hone_error *error)
{
    stamp->identity = read_number(hdf, "identity");
    stamp->sequence = read_number(hdf, "sequence");
    struct hone_sweep *sweep = hone_description_read(hdf);
    if (sweep) {
        const char *state = read_text(hdf, "state");
        sweep->state = hone_hdf_choose(hdf, state, hone_state_names, HONE_STATE_COUNT, "state");
        hone_history_read(hdf, sweep);
    }
    if (!hdf->failed)
        return sweep;
    hone_fail(error, HONE_FAULT_INPUT,
              "%s: %s: the store is damaged here; restore a copy of it, or start again with `hone tune --fresh`", path,
              hdf->failed);
    hone_sweep_destroy(sweep);
    return NULL;
}

struct hone_sweep *hone_hdf_read(const char *path, struct hone_stamp *stamp, struct hone_error *error)
{
    struct hone_hdf hdf;
    struct hone_sweep *sweep = open_store(path, &hdf, error) ? read_store(path, &hdf, stamp, error) : NULL;
    close_store(&hdf);
    return sweep;
}
