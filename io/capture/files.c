/* The two files of a capture. The data file has /before/NAME for each vector and symbol, and /after/NAME for each that
 * the launch has changed. It also has a digest of the problem's text, by which hone knows a problem that nobody has
 * edited, and which a new capture may therefore replace. */
#include <fcntl.h>
#include <hdf5.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/base/size.h"
#include "io/capture/parts.h"
#include "io/problem/init/init.h"
#include "io/store/disk.h"

static const char digest_attribute[] = "hone_capture";

char *hone_capture_data_path(const char *problem_path)
{
    const char *dot = strrchr(problem_path, '.');
    size_t stem = dot && strcmp(dot, ".json") == 0 ? (size_t)(dot - problem_path) : strlen(problem_path);
    return hone_format("%.*s.data.h5", (int)stem, problem_path);
}

/* Gives the access for a file. At exit the library would crash on one that it could not close, as on a full disk. */
static hid_t start_hdf(void)
{
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    return access;
}

/* False if it is no capture's data. */
static bool read_digest(const char *data_path, uint64_t *digest)
{
    hid_t access = start_hdf(), file = H5Fopen(data_path, H5F_ACC_RDONLY, access);
    hid_t attribute = H5Aopen(file, digest_attribute, H5P_DEFAULT), space = H5Aget_space(attribute);
    bool found = H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, H5T_NATIVE_UINT64, digest) >= 0;
    H5Sclose(space);
    H5Aclose(attribute);
    H5Fclose(file);
    H5Pclose(access);
    return found;
}

static bool has_digest(const char *path, uint64_t digest)
{
    struct hone_bytes text = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_same = file >= 0 && hone_disk_read(file, &text) && XXH3_64bits(text.data, text.size) == digest;
    if (file >= 0)
        close(file);
    hone_bytes_free(&text);
    return is_same;
}

enum occupant {
    OCCUPANT_NONE,
    OCCUPANT_FILE,
    OCCUPANT_OTHER,
};

static enum occupant occupant_of(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return OCCUPANT_NONE;
    return S_ISREG(status.st_mode) && access(path, W_OK) == 0 ? OCCUPANT_FILE : OCCUPANT_OTHER;
}

bool hone_capture_may_write(const char *problem_path, struct hone_error *error)
{
    char *data_path = hone_capture_data_path(problem_path), *copy = hone_strdup(problem_path);
    enum occupant data = occupant_of(data_path), problem = occupant_of(problem_path);
    uint64_t digest;
    bool is_capture = data == OCCUPANT_FILE && read_digest(data_path, &digest);
    const char *taken = data != OCCUPANT_NONE && !is_capture ? data_path : NULL;
    if (problem != OCCUPANT_NONE && !(is_capture && problem == OCCUPANT_FILE && has_digest(problem_path, digest)))
        taken = problem_path;
    bool may = taken ? hone_fail(error, HONE_FAULT_INPUT,
                                 "%s: this is not a file as a capture left it, and hone does not overwrite it; remove "
                                 "it, or give another name with -o",
                                 taken)
                     : access(dirname(copy), W_OK | X_OK) == 0 || hone_disk_cannot_create(problem_path, error);
    free(copy);
    free(data_path);
    return may;
}

/* What NumPy has no plain type for is opaque, and so is read as it lies. */
static hid_t stored_type(enum hone_type_kind kind)
{
    const struct hone_type_traits *traits = &hone_type_traits[kind];
    if (kind == HONE_TYPE_FLOAT32 || kind == HONE_TYPE_FLOAT64)
        return H5Tcopy(kind == HONE_TYPE_FLOAT32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE);
    if (traits->is_float || kind == HONE_TYPE_OTHER || traits->bytes > sizeof(uint64_t))
        return H5Tcreate(H5T_OPAQUE, traits->bytes);
    hid_t type = H5Tcopy(traits->is_signed ? H5T_STD_I8LE : H5T_STD_U8LE);
    H5Tset_precision(type, (size_t)8 * traits->bytes);
    return type;
}

static bool put_dataset(hid_t file, const char *group, const struct hone_piece *piece, const unsigned char *bytes)
{
    hsize_t count = (piece->end - piece->start) / hone_type_traits[piece->element.type.kind].bytes;
    char *path = hone_format("%s/%s", group, piece->dataset);
    hid_t links = H5Pcreate(H5P_LINK_CREATE), creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t space = H5Screate_simple(1, &count, NULL), type = stored_type(piece->element.type.kind);
    H5Pset_create_intermediate_group(links, true);
    H5Pset_obj_track_times(creation, false); /* so the same data give the same file, and a sweep on it resumes */
    hid_t dataset = H5Dcreate2(file, path, type, space, links, creation, H5P_DEFAULT);
    bool written = H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes) >= 0;
    written &= H5Dclose(dataset) >= 0;
    H5Tclose(type);
    H5Sclose(space);
    H5Pclose(creation);
    H5Pclose(links);
    free(path);
    return written;
}

static bool put_piece(hid_t file, const struct hone_piece *piece)
{
    const unsigned char *before = piece->region->before + piece->start;
    bool written = put_dataset(file, "before", piece, before);
    if (written && piece->is_changed) {
        unsigned char *after = hone_duplicate(piece->region->after + piece->start, piece->end - piece->start, 1);
        memcpy(after, before, piece->own_start - piece->start);
        written = put_dataset(file, "after", piece, after);
        free(after);
    }
    return written;
}

static bool put_digest(hid_t file, uint64_t digest)
{
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(file, digest_attribute, H5T_NATIVE_UINT64, space, H5P_DEFAULT, H5P_DEFAULT);
    bool written = H5Awrite(attribute, H5T_NATIVE_UINT64, &digest) >= 0;
    H5Aclose(attribute);
    H5Sclose(space);
    return written;
}

static bool write_data(struct hone_capture *capture, const char *draft, const char *path, uint64_t digest)
{
    int descriptor = hone_disk_draft(draft, path, &(struct hone_bytes){0}, capture->error);
    if (descriptor < 0)
        return false;
    hid_t access = start_hdf(), creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_obj_track_times(creation, false);
    hid_t file = H5Fcreate(draft, H5F_ACC_TRUNC, creation, access);
    bool done = put_digest(file, digest);
    for (size_t p = 0; done && p < capture->piece_count; p++)
        done = put_piece(file, &capture->pieces[p]);
    done &= H5Fclose(file) >= 0 && fsync(descriptor) == 0;
    H5Pclose(creation);
    H5Pclose(access);
    close(descriptor);
    return done || hone_fail(capture->error, HONE_FAULT_SYSTEM, "%s: cannot write; is the disk full?", path);
}

static bool write_text(const char *draft, const char *path, const struct hone_bytes *text, struct hone_error *error)
{
    int file = hone_disk_draft(draft, path, text, error);
    return file >= 0 && close(file) == 0;
}

bool hone_capture_write(struct hone_capture *capture, const char *problem_path)
{
    struct hone_error *error = capture->error;
    struct hone_bytes text = {0};
    struct stat status;
    hone_init_lay_out(capture->problem, &text);
    char *data_path = hone_capture_data_path(problem_path);
    const char *data_draft =
        hone_arena_format(&capture->arena, "%s.%016" PRIx64 ".tmp", data_path, hone_unique_number());
    const char *draft = hone_arena_format(&capture->arena, "%s.%016" PRIx64 ".tmp", problem_path, hone_unique_number());
    bool done = write_data(capture, data_draft, data_path, XXH3_64bits(text.data, text.size)) &&
                write_text(draft, problem_path, &text, error) && hone_capture_may_write(problem_path, error) &&
                hone_disk_rename(data_draft, data_path, error) && hone_disk_rename(draft, problem_path, error);
    if (done && stat(data_path, &status) == 0)
        hone_bytes_printf(capture->notes, "wrote %s, and %s with %s of the program's data\n", problem_path, data_path,
                          hone_size_label((uint64_t)status.st_size).text);
    unlink(data_draft);
    unlink(draft);
    free(data_path);
    hone_bytes_free(&text);
    return done;
}
