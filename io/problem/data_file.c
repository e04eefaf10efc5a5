#include "io/problem/data_file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <xxhash.h>

enum {
    CHUNK_BYTES = 1 << 16,
};

/* Two changes may get the same time if they are this close: by the kernel's tick, or where only seconds are kept. */
static const double TICK_S = 0.02, COARSE_TICK_S = 2;

/* 0 if the last change is so recent that the next could go unnoticed. */
static uint64_t state_of(FILE *stream)
{
    struct timespec now;
    struct stat status;
    if (clock_gettime(CLOCK_REALTIME, &now) != 0 || fstat(fileno(stream), &status) != 0)
        return 0;
    struct timespec changed = status.st_ctim;
    double age_s = (double)(now.tv_sec - changed.tv_sec) + 1e-9 * (double)(now.tv_nsec - changed.tv_nsec);
    const uint64_t facts[] = {status.st_dev, status.st_ino, (uint64_t)status.st_size, (uint64_t)changed.tv_sec,
                              (uint64_t)changed.tv_nsec};
    /* The age is negative if a file server's clock is ahead. */
    return fabs(age_s) > (changed.tv_nsec ? TICK_S : COARSE_TICK_S) ? XXH3_64bits(facts, sizeof facts) : 0;
}

static void digest(FILE *stream, struct hone_file *file)
{
    char *chunk = hone_alloc(CHUNK_BYTES, 1);
    XXH3_state_t *state = XXH3_createState();
    XXH3_64bits_reset(state);
    file->size = 0;
    for (size_t read; (read = fread(chunk, 1, CHUNK_BYTES, stream)) > 0; file->size += read)
        XXH3_64bits_update(state, chunk, read);
    file->digest = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    free(chunk);
}

bool hone_data_file_update(struct hone_file *file)
{
    FILE *stream = fopen(file->path, "rbe");
    if (!stream)
        return false;
    uint64_t state = state_of(stream);
    if (!state || state != file->disk_state)
        digest(stream, file);
    bool read = !ferror(stream);
    file->disk_state = read ? state : 0;
    fclose(stream);
    return read;
}
