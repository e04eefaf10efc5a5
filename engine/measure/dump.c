#include "engine/measure/dump.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/problem/scalar.h"
#include "engine/measure/data/datasets.h"
#include "engine/measure/state.h"
#include "io/hdf.h"

/* Only a dump has this attribute. Its value is the version of the layout. */
static const char signature[] = "hone_dump";

enum {
    CHUNK_BYTES = 1 << 22,
    CHUNK_STEP = 16, /* elements, so that each chunk starts a pattern afresh */
};

/* The elements of a data set that one call writes. */
struct chunk {
    uint64_t first, count, total;
};

struct dump {
    struct hone_measurer *measurer;
    const char *path;
    hid_t file;
    struct hone_error *error;
};

static bool is_dump(const char *path)
{
    hid_t file = hone_hdf_open_to_read(path);
    bool found = file >= 0 && H5Aexists(file, signature) > 0;
    H5Fclose(file);
    return found;
}

bool hone_dump_may_write(const char *path, struct hone_error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || (status.st_size && !is_dump(path))))
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: this is something other than a dump, and hone does not overwrite it; remove it, or give "
                         "--dump another name",
                         path);
    char *copy = hone_strdup(path);
    bool writable =
        access(dirname(copy), W_OK) == 0 || hone_fail_errno(error, HONE_FAULT_INPUT, "%s: cannot write there", path);
    free(copy);
    return writable;
}

static bool fail_writing(const struct dump *dump)
{
    return hone_fail(dump->error, HONE_FAULT_SYSTEM, "%s: cannot write the dump; is the disk full?", dump->path);
}

static bool put_attribute(const struct dump *dump, const char *name, const char *text)
{
    hid_t type = H5Tcopy(H5T_C_S1), space = H5Screate(H5S_SCALAR);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    hid_t attribute = H5Acreate2(dump->file, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool written = attribute >= 0 && H5Awrite(attribute, type, &text) >= 0;
    H5Aclose(attribute);
    H5Sclose(space);
    H5Tclose(type);
    return written || fail_writing(dump);
}

/* As h5py saves one. */
static hid_t complex_type(enum hone_type_kind kind)
{
    size_t width = hone_type_traits[kind].bytes;
    hid_t part = hone_scalar_hdf_type(kind), type = H5Tcreate(H5T_COMPOUND, 2 * width);
    H5Tinsert(type, "r", 0, part);
    H5Tinsert(type, "i", width, part);
    H5Tclose(part);
    return type;
}

/* NumPy has no 128-bit integers, so they are saved as their bytes. Padding is left out. */
static bool put_elements(const struct dump *dump, const char *path, struct hone_type type, struct chunk chunk,
                         const void *elements)
{
    if (hone_scalar_bytes(type) > sizeof(uint64_t))
        type = (struct hone_type){HONE_TYPE_OTHER, .lanes = hone_type_bytes(type)};
    bool is_complex = type.roles == HONE_LANES_COMPLEX;
    hsize_t sizes[2] = {chunk.count, hone_value_lanes(type)};
    int rank = type.lanes > 1 && !is_complex ? 2 : 1;
    hid_t links = H5Pcreate(H5P_LINK_CREATE), space = H5Screate_simple(rank, (hsize_t[]){chunk.total, sizes[1]}, NULL);
    hid_t memory = H5Screate_simple(rank, (hsize_t[]){chunk.count, type.lanes}, NULL);
    hid_t item = is_complex ? complex_type(type.kind) : hone_scalar_hdf_type(type.kind);
    H5Sselect_hyperslab(memory, H5S_SELECT_SET, (hsize_t[]){0, 0}, NULL, sizes, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){chunk.first, 0}, NULL, sizes, NULL);
    H5Pset_create_intermediate_group(links, true);
    hid_t dataset = chunk.first ? H5Dopen2(dump->file, path, H5P_DEFAULT)
                                : H5Dcreate2(dump->file, path, item, space, links, H5P_DEFAULT, H5P_DEFAULT);
    bool written = dataset >= 0 && H5Dwrite(dataset, item, memory, space, H5P_DEFAULT, elements) >= 0;
    written &= H5Dclose(dataset) >= 0;
    H5Tclose(item);
    H5Sclose(memory);
    H5Sclose(space);
    H5Pclose(links);
    return written || fail_writing(dump);
}

/* The floats that NumPy lacks are widened. */
static bool put_scalars(const struct dump *dump, const char *group, const char *name, struct hone_type type,
                        struct chunk chunk, const char *scalars)
{
    uint64_t count = chunk.count * type.lanes;
    float *widened = NULL;
    if (hone_is_fp8(type.kind) || type.kind == HONE_TYPE_BFLOAT16) {
        widened = hone_alloc(count, sizeof *widened);
        for (uint64_t i = 0; i < count; i++)
            widened[i] = (float)hone_scalar_load(type.kind, scalars + i * hone_scalar_bytes(type)).real;
        type.kind = HONE_TYPE_FLOAT32;
    }
    char *path = hone_format("%s/%s", group, name);
    bool written = put_elements(dump, path, type, chunk, widened ? (const void *)widened : scalars);
    free(path);
    free(widened);
    return written;
}

/* Saves a series, or as many scalars of `content` if that is not NULL. */
static bool put_series(const struct dump *dump, const char *group, const char *name, struct hone_series series,
                       const struct hone_content *content)
{
    struct hone_builtins *builtins = &dump->measurer->builtins;
    uint64_t lanes = series.type.lanes, bytes = hone_type_bytes(series.type);
    uint64_t most = (CHUNK_BYTES / CHUNK_STEP / bytes + 1) * CHUNK_STEP;
    struct chunk chunk = {.total = series.count / lanes};
    void *scalars = hone_alloc(HONE_MIN(most, chunk.total), bytes);
    bool done;
    do {
        chunk.count = HONE_MIN(most, chunk.total - chunk.first);
        struct hone_address from = {series.address.buffer, series.address.offset + chunk.first * bytes};
        done = (content ? hone_builtins_download_content(builtins, scalars, content, series.type, chunk.first * lanes,
                                                         chunk.count * lanes, dump->error)
                        : hone_builtins_download(builtins, scalars, from, chunk.count * bytes, dump->error)) &&
               put_scalars(dump, group, name, series.type, chunk, scalars);
        chunk.first += chunk.count;
    } while (done && chunk.first < chunk.total);
    free(scalars);
    return done;
}

static void gather_values(const struct hone_packed *packed, uint32_t a, uint64_t bytes, struct hone_bytes *values)
{
    for (size_t p = 0; p < packed->part_count; p++)
        if (packed->parts[p].argument == a && !packed->parts[p].is_address)
            hone_bytes_append(values, (const char *)packed->value + packed->parts[p].at, bytes);
}

/* A scalar is saved as device memory has it, or else the first launch that takes it: one for each struct of an array.
 */
static bool put_scalar_argument(const struct dump *dump, const struct hone_plan *plan, const hone_choice *point,
                                uint32_t a)
{
    const struct hone_problem *problem = dump->measurer->problem;
    const struct hone_argument *argument = &problem->arguments[a];
    struct hone_type type = hone_argument_type(problem, argument, point);
    uint64_t bytes = hone_type_bytes(hone_scalar_type(problem, argument, point));
    struct hone_bytes values = {0};
    for (uint32_t s = 0; s < problem->argument_count; s++)
        gather_values(&plan->stored[s], a, bytes, &values);
    for (const struct hone_launch *launch = plan->launches; launch < plan->launches + plan->launch_count; launch++)
        for (uint32_t i = 0; !values.size && i < launch->binding_count; i++)
            gather_values(&launch->bindings[i].packed, a, bytes, &values);
    uint64_t count = values.size ? values.size / hone_type_bytes(type) : 0;
    bool done =
        !count || put_scalars(dump, "inputs", argument->name, type, (struct chunk){0, count, count}, values.data);
    hone_bytes_free(&values);
    return done;
}

static bool put_arguments(const struct dump *dump, const struct hone_plan *plan, const hone_choice *point, bool ran)
{
    const struct hone_problem *problem = dump->measurer->problem;
    const struct hone_buffers *buffers = hone_measurer_find_buffers(dump->measurer, point);
    const struct hone_expected *expected =
        dump->measurer->last_used ? dump->measurer->last_used : hone_measurer_find_expected(buffers, point);
    bool done = true, only_outputs = dump->measurer->runs_once;
    for (uint32_t a = 0; done && a < problem->argument_count; a++) {
        const struct hone_array *array = &buffers->arrays[a];
        const struct hone_extent *extent = &plan->extents[a];
        const char *name = problem->arguments[a].name;
        if (!array->live || problem->arguments[a].field_count) {
            done = only_outputs || put_scalar_argument(dump, plan, point, a);
            continue;
        }
        struct hone_series output = hone_buffers_output(buffers, extent->holder, extent->elements, extent->rounding);
        struct hone_content start = !expected               ? buffers->timed[a]
                                    : expected->poisoned[a] ? hone_poison(buffers, a)
                                                            : expected->inputs[a];
        start.rounding = extent->rounding;
        bool is_output = array->is_writable && problem->arguments[a].memory == HONE_MEMORY_VECTOR;
        done = (only_outputs || put_series(dump, "inputs", name, output, &start)) &&
               (!ran || !is_output || put_series(dump, "outputs", name, output, NULL)) &&
               (!expected || !expected->values[a].series.address.buffer ||
                (put_series(dump, "expected", name, expected->values[a].series, NULL) &&
                 (!expected->unrounded ||
                  put_series(dump, "unrounded", name, expected->unrounded->values[a].series, NULL))));
    }
    return done;
}

static bool put_all(const struct dump *dump, const hone_choice *point, const struct hone_result *result)
{
    const struct hone_problem *problem = dump->measurer->problem;
    struct hone_arena arena = {0};
    struct hone_bytes values = {0};
    struct hone_plan plan;
    hone_layout_format(&problem->layout, point, 0, problem->layout.count, &values);
    bool done = put_attribute(dump, signature, "1") && put_attribute(dump, "configuration", hone_bytes_text(&values)) &&
                put_attribute(dump, "status", hone_status_names[result->status]) &&
                put_attribute(dump, "message", result->message) &&
                hone_plan_create(problem, &problem->program, point, &dump->measurer->builtins.handle.info, &arena,
                                 &plan, dump->error) &&
                put_arguments(dump, &plan, point,
                              result->status == HONE_STATUS_OK || result->status == HONE_STATUS_WRONG_OUTPUT);
    hone_bytes_free(&values);
    hone_arena_clear(&arena);
    return done;
}

bool hone_dump_write(struct hone_measurer *measurer, const hone_choice *point, const struct hone_result *result,
                     const char *path, struct hone_error *error)
{
    if (!hone_dump_may_write(path, error))
        return false;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    char *draft = hone_format("%s.%ld.tmp", path, (long)getpid());
    struct dump dump = {measurer, path, H5Fcreate(draft, H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT), error};
    bool done = dump.file >= 0 ? put_all(&dump, point, result) : fail_writing(&dump);
    bool closed = H5Fclose(dump.file) >= 0;
    done = done && (closed || fail_writing(&dump)) &&
           (rename(draft, path) == 0 || hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s: cannot write", path));
    if (!done && dump.file >= 0)
        unlink(draft);
    free(draft);
    return done;
}
