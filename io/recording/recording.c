#include "io/recording/recording.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "io/recording/entries.h"
#include "io/store/store.h"

/* Looks only at a regular file: reading would use up a pipe's data, and HDF5 cannot read a pipe anyway. */
static bool is_hdf5(const char *path)
{
    static const char magic[] = "\x89HDF";
    char start[sizeof magic] = "";
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    bool found = fread(start, strlen(magic), 1, file) == 1 && strcmp(start, magic) == 0;
    fclose(file);
    return found;
}

/* The file's name without its folder and the extensions of these formats. */
static const char *name_of(const char *path, struct hone_arena *arena)
{
    static const char *const extensions[] = {".gz", ".json", ".t4"};
    char *name = hone_arena_strdup(arena, basename(path));
    for (size_t i = 0; i < HONE_COUNT_OF(extensions); i++) {
        char *dot = strrchr(name, '.');
        if (dot && dot != name && strcmp(dot, extensions[i]) == 0)
            *dot = '\0';
    }
    return name;
}

static struct hone_sweep *load_json(const char *path, const struct hone_objectives *wanted, struct hone_error *error)
{
    struct hone_document document = {0};
    struct hone_arena arena = {0};
    struct hone_sweep *sweep = hone_document_load(&document, path, error)
                                   ? hone_sweep_of_document(&document, name_of(path, &arena), wanted, error)
                                   : NULL;
    if (!sweep)
        hone_fail_at(error, "%s", path);
    hone_document_free(&document);
    hone_arena_clear(&arena);
    return sweep;
}

/* Tuners mark a failure with 1e20, the largest double, or 2^64 nanoseconds. This is three centuries. */
static const double longest_time_ms = 1e13;

static void distrust_bad_times(struct hone_sweep *sweep)
{
    for (struct hone_row *row = sweep->rows; row && row < sweep->rows + sweep->row_count; row++) {
        struct hone_result *result = &row->result;
        if (result->status != HONE_STATUS_OK || (result->time_ms > 0 && result->time_ms < longest_time_ms))
            continue;
        result->status = HONE_STATUS_CRASH;
        result->message = isfinite(result->time_ms)
                              ? hone_arena_format(&sweep->arena, "the recorded time is %g ms", result->time_ms)
                              : "the recorded time is no finite number";
        result->time_ms = result->spread_ms = NAN;
        result->sample_count = 0;
        result->samples_ms = NULL;
        if (!(result->timing_ms >= 0 && result->timing_ms < longest_time_ms))
            result->timing_ms = NAN;
    }
}

/* A digest of the results, not of the file, so that renaming or compressing it changes nothing. Metrics are left
 * out, as a resume looks them up again. */
static uint64_t digest_of(const struct hone_sweep *sweep)
{
    struct hone_bytes bytes = {0};
    for (size_t m = 0; m < sweep->model_count; m++)
        hone_put_text(&bytes, sweep->models[m].model);
    for (uint32_t d = 0; d < sweep->layout.count; d++) {
        const struct hone_dimension *dimension = &sweep->layout.dimensions[d];
        uint32_t total = dimension->count + dimension->retired_count;
        hone_put_text(&bytes, dimension->name);
        hone_value_format((struct hone_value){HONE_VALUE_LIST, total, .items = dimension->values}, &bytes);
    }
    uint64_t digest = XXH3_64bits(hone_bytes_text(&bytes), bytes.size);
    for (size_t i = 0; i < sweep->row_count; i++) {
        const struct hone_result *result = &sweep->rows[i].result;
        digest = XXH3_64bits_withSeed(hone_keyset_key(&sweep->keys, i), sweep->keys.key_bytes, digest);
        digest = XXH3_64bits_withSeed(&result->time_ms, sizeof result->time_ms, digest + result->status);
    }
    hone_bytes_free(&bytes);
    return digest;
}

struct hone_sweep *hone_recording_load(const char *path, const struct hone_objectives *wanted, struct hone_error *error)
{
    struct hone_sweep *sweep = is_hdf5(path) ? hone_store_load(path, error) : load_json(path, wanted, error);
    if (!sweep)
        return NULL;
    distrust_bad_times(sweep);
    for (size_t m = 0; m < sweep->model_count; m++)
        if (!*sweep->models[m].model)
            hone_copy_text(sweep->models[m].model, sizeof sweep->models[m].model, "unnamed device");
    struct hone_fingerprint fingerprint = {"the recording", digest_of(sweep), false};
    sweep->fingerprints = hone_arena_duplicate(&sweep->arena, &fingerprint, 1, sizeof fingerprint);
    sweep->fingerprint_count = 1;
    return sweep;
}
