#include "io/problem/data_file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "core/base/clock.h"

enum {
    CHUNK_BYTES = 1 << 16,      /* stays in the processor's cache */
    SINK_CHUNK_BYTES = 1 << 24, /* as a sink may have a high cost for each call */
};

/* Two changes may get the same time if they are this close: by the kernel's tick, or where only seconds are kept. */
static const double TICK_S = 0.02, COARSE_TICK_S = 2;

/* 0 if the last change is so recent that the next could go unnoticed. */
static uint64_t state_of(FILE *stream)
{
    double now_s = hone_unix_time_s();
    struct stat status;
    if (fstat(fileno(stream), &status) != 0)
        return 0;
    struct timespec changed = status.st_ctim;
    double age_s = now_s - hone_seconds(changed);
    const uint64_t facts[] = {status.st_dev, status.st_ino, (uint64_t)status.st_size, (uint64_t)changed.tv_sec,
                              (uint64_t)changed.tv_nsec};
    /* The age is negative if a file server's clock is ahead. */
    return fabs(age_s) > (changed.tv_nsec ? TICK_S : COARSE_TICK_S) ? XXH3_64bits(facts, sizeof facts) : 0;
}

static void digest(FILE *stream, struct hone_file *file, hone_chunk_sink *sink, void *context)
{
    size_t most = sink ? SINK_CHUNK_BYTES : CHUNK_BYTES;
    char *chunk = hone_alloc(most, 1);
    XXH3_state_t *state = XXH3_createState();
    XXH3_64bits_reset(state);
    file->size = 0;
    for (size_t read; (read = fread(chunk, 1, most, stream)) > 0; file->size += read) {
        XXH3_64bits_update(state, chunk, read);
        if (sink)
            sink(context, file->size, chunk, read);
    }
    file->digest = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    free(chunk);
}

bool hone_data_file_update(struct hone_file *file, hone_chunk_sink *sink, void *context)
{
    FILE *stream = fopen(file->path, "rbe");
    if (!stream)
        return false;
    uint64_t state = state_of(stream);
    if (!state || state != file->disk_state)
        digest(stream, file, sink, context);
    bool read = !ferror(stream);
    file->disk_state = read ? state : 0;
    fclose(stream);
    return read;
}
