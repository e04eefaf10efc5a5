#include "engine/worker/batch_size.h"

#include <math.h>

/* As a share of a compile. Less would not pay for the audits, and for compiling the finalists again. */
static const double least_overhead = 0.1;
static const double least_own_share = 0.2; /* of a compile, that is not overhead; a guess until a batch has shown it */
/* A batch aims to take a second and three overheads, and no longer: its results all come at its end. */
static const double brief_ms = 1000, brief_overheads = 3;
static const double share_of_timeout = 0.25, share_of_time_left = 0.6;
static const double regrowth = 0.125; /* of the largest size, with each call that works */
/* A batch may take a fixed time, and some compiles alone, and a part of one for each member. */
static const double least_limit_s = 3, limit_compiles = 8, limit_compiles_each = 0.5;

static void add(struct hone_mean *samples, double sum, uint32_t count)
{
    *samples = (struct hone_mean){samples->sum + sum, samples->count + count};
}

static double mean(struct hone_mean samples)
{
    return samples.count > 0 ? samples.sum / samples.count : 0;
}

struct hone_batch_size hone_batch_size_start(double timeout_s)
{
    return (struct hone_batch_size){.most = HONE_MOST_BATCHED, .timeout_s = timeout_s};
}

void hone_batch_size_learn(struct hone_batch_size *size, enum hone_compile_report report, uint32_t count,
                           double call_ms)
{
    switch (report) {
    case HONE_REPORT_CACHED:
        break;
    case HONE_REPORT_PROBE:
        size->overhead_ms = call_ms;
        break;
    case HONE_REPORT_ALONE:
        add(&size->alone_ms, call_ms, 1);
        break;
    case HONE_REPORT_BATCH:
        add(&size->batched_ms, call_ms, count);
        if (size->most >= 1)
            size->most = fmin(size->most + regrowth, HONE_MOST_BATCHED);
        break;
    case HONE_REPORT_REJECTED_MEMBERS:
        if (call_ms > count * size->overhead_ms)
            size->most = fmin(size->most, fmax(count / 2.0, 1));
        break;
    case HONE_REPORT_REJECTED_BATCH:
        size->most = fmin(size->most / 4, count);
        break;
    case HONE_REPORT_UNFIT:
        size->most = 0;
        break;
    }
}

bool hone_batch_size_needs_probe(const struct hone_batch_size *size)
{
    return size->most >= 1 && !(size->overhead_ms > 0);
}

uint32_t hone_batch_size_next(const struct hone_batch_size *size, double left_s)
{
    double overhead_ms = size->overhead_ms, alone_ms = mean(size->alone_ms);
    if (size->most < 1 || !(alone_ms > 0) || overhead_ms < least_overhead * alone_ms)
        return 0;
    /* Batches commit the sweep to compile its finalists again, so the first needs time for both. */
    double usable_s = share_of_time_left * (left_s - 1e-3 * alone_ms);
    if (!(size->batched_ms.count > 0) && 1e3 * usable_s < alone_ms)
        return 0;
    double longest_s = fmin(share_of_timeout * size->timeout_s, usable_s);
    double aim_ms = fmin(brief_ms + brief_overheads * overhead_ms, 1e3 * longest_s);
    double each_ms =
        size->batched_ms.count > 0 ? mean(size->batched_ms) : fmax(alone_ms - overhead_ms, least_own_share * alone_ms);
    return (uint32_t)fmin(fmax(aim_ms / each_ms, 1), size->most);
}

double hone_batch_size_limit_s(const struct hone_batch_size *size, uint32_t count)
{
    double compiles = limit_compiles + limit_compiles_each * count;
    return fmin(size->timeout_s, least_limit_s + 1e-3 * compiles * mean(size->alone_ms));
}

double hone_batch_size_finalist_ms(const struct hone_batch_size *size)
{
    return size->batched_ms.count > 0 ? mean(size->alone_ms) : 0;
}
