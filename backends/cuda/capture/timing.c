/* The time of every kernel, from CUPTI's activity records. */
#include <stdlib.h>
#include <unistd.h>

#include "backends/cuda/capture/recorder.h"
#include "core/base/clock.h"

enum {
    BUFFER_BYTES = 1 << 20,
};

/* A process that is killed loses the launches of about this long. */
static const double flush_period_s = 0.1;

/* CUPTI's buffer callbacks and atexit pass no argument. */
static struct {
    struct hone_recorder *recorder;
    pid_t process;
    pthread_mutex_t flushing;
} timing = {.flushing = PTHREAD_MUTEX_INITIALIZER};

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = hone_resize(NULL, BUFFER_BYTES, 1);
    *size = BUFFER_BYTES;
    *most_records = 0;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)context, (void)stream, (void)size;
    struct hone_recorder *recorder = timing.recorder;
    for (CUpti_Activity *activity = NULL; cuptiActivityGetNextRecord(buffer, used, &activity) == CUPTI_SUCCESS;) {
        /* Later versions of the record only add fields. */
        const CUpti_ActivityKernel9 *run = (const CUpti_ActivityKernel9 *)activity;
        if (activity->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || !run->name)
            continue;
        pthread_mutex_lock(&recorder->lock);
        struct hone_kernel_count *count = &hone_recorder_kernel(recorder, run->name)->count;
        count->launches++;
        count->time_ns += run->start && run->end > run->start ? run->end - run->start : 0;
        count->in_graph |= run->graphId != 0;
        pthread_mutex_unlock(&recorder->lock);
    }
    free(buffer);
    pthread_mutex_lock(&recorder->lock);
    for (size_t i = 0; i < recorder->kernel_keys.count; i++)
        if (recorder->kernels[i]->count.launches)
            hone_recorder_log(recorder, recorder->kernels[i]);
    pthread_mutex_unlock(&recorder->lock);
}

static void *flush_often(void *unused)
{
    for (;;) {
        hone_sleep(flush_period_s, -1);
        pthread_mutex_lock(&timing.flushing);
        cuptiActivityFlushAll(0);
        pthread_mutex_unlock(&timing.flushing);
    }
    return unused;
}

/* It keeps the mutex, so that the thread does not call a CUPTI that is shutting down. */
static void flush_at_exit(void)
{
    if (getpid() == timing.process) {
        pthread_mutex_lock(&timing.flushing);
        cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    }
}

bool hone_recorder_start_timing(struct hone_recorder *recorder, struct hone_error *error)
{
    timing.recorder = recorder;
    timing.process = getpid();
    return hone_cupti_succeeds(cuptiActivityRegisterCallbacks(give_buffer, take_buffer), error) &&
           hone_cupti_succeeds(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), error) &&
           (atexit(flush_at_exit) == 0 || hone_fail(error, HONE_FAULT_SYSTEM, "cannot register an exit handler")) &&
           hone_start_quiet_thread(&(pthread_t){0}, flush_often, NULL, error);
}
