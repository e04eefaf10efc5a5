/* Which workloads and expected outputs stay on the device. */
#include <inttypes.h>

#include "engine/measure/state.h"

enum {
    /* The rest of the memory is for modules, for kernels' stacks, and for other ranks on the same device. */
    MEMORY_DIVISOR = 2,
    /* Expected outputs that stay unless an allocation fails: a playoff may need one for each entrant. */
    KEPT_KEYS = 16,
};

struct hone_buffers *hone_measurer_find_buffers(const struct hone_measurer *measurer, const hone_choice *point)
{
    uint32_t workload = hone_layout_workload(&measurer->problem->layout, point);
    struct hone_buffers *buffers = measurer->workloads;
    while (buffers && buffers->workload != workload)
        buffers = buffers->next;
    return buffers;
}

struct hone_expected *hone_measurer_find_expected(const struct hone_buffers *buffers, const hone_choice *point)
{
    struct hone_expected *expected = buffers->expected;
    while (expected && !hone_layout_same_output(&buffers->problem->layout, expected->point, point))
        expected = expected->next;
    return expected;
}

static struct hone_expected *unlink_expected(struct hone_buffers *buffers, struct hone_expected *expected)
{
    for (struct hone_expected **link = &buffers->expected; *link; link = &(*link)->next)
        if (*link == expected) {
            *link = expected->next;
            break;
        }
    return expected;
}

static struct hone_buffers *unlink_buffers(struct hone_measurer *measurer, struct hone_buffers *buffers)
{
    for (struct hone_buffers **link = &measurer->workloads; *link; link = &(*link)->next)
        if (*link == buffers) {
            *link = buffers->next;
            break;
        }
    return buffers;
}

static void drop_buffers(struct hone_measurer *measurer, struct hone_buffers *buffers)
{
    for (struct hone_expected *expected = buffers->expected, *next; expected; expected = next) {
        next = expected->next;
        hone_expected_destroy(expected);
    }
    hone_buffers_destroy(unlink_buffers(measurer, buffers));
}

void hone_measurer_drop_workloads(struct hone_measurer *measurer)
{
    for (struct hone_buffers *buffers = measurer->workloads, *next; buffers; buffers = next) {
        next = buffers->next;
        drop_buffers(measurer, buffers);
    }
}

/* Drops the oldest buffers but the first, or else the first's oldest expected output beyond `kept`. False if none. */
static bool drop_oldest(struct hone_measurer *measurer, uint32_t kept)
{
    struct hone_buffers *buffers = measurer->workloads;
    while (buffers->next)
        buffers = buffers->next;
    if (buffers != measurer->workloads) {
        drop_buffers(measurer, buffers);
        return true;
    }
    struct hone_expected *oldest = NULL;
    uint32_t count = 0;
    for (struct hone_expected *expected = buffers->expected; expected; expected = expected->next, count++)
        oldest = expected;
    if (count > kept)
        hone_expected_destroy(unlink_expected(buffers, oldest));
    return count > kept;
}

static bool is_crowded(const struct hone_measurer *measurer)
{
    uint64_t bytes = 0;
    for (const struct hone_buffers *buffers = measurer->workloads; buffers; buffers = buffers->next)
        bytes += buffers->bytes;
    return bytes > (uint64_t)measurer->builtins.handle.info.limits[HONE_LIMIT_MEMORY_BYTES] / MEMORY_DIVISOR;
}

static void trim(struct hone_measurer *measurer)
{
    while (is_crowded(measurer) && drop_oldest(measurer, KEPT_KEYS))
        continue;
}

/* Whether what has just failed is worth another try. */
static bool made_room(struct hone_measurer *measurer, struct hone_error *error)
{
    if (error->fault != HONE_FAULT_REFUSED)
        return false;
    return drop_oldest(measurer, 0) ||
           hone_fail(error, HONE_FAULT_SYSTEM,
                     "%s: %s; with their starting values and the expected output the arguments need %" PRIu64
                     " MiB or more, so make them smaller or give fewer ranks this device",
                     measurer->problem->path, error->message, measurer->workloads->bytes >> 20);
}

struct hone_buffers *hone_measurer_use_buffers(struct hone_measurer *measurer, const hone_choice *point,
                                               struct hone_error *error)
{
    struct hone_buffers *buffers = hone_measurer_find_buffers(measurer, point);
    buffers =
        buffers ? unlink_buffers(measurer, buffers)
                : hone_buffers_create(measurer->problem, &measurer->builtins, point, measurer->settings.verify, error);
    if (!buffers)
        return NULL;
    buffers->next = measurer->workloads;
    measurer->workloads = buffers;
    struct hone_expected *expected = hone_measurer_find_expected(buffers, point);
    if (expected)
        hone_measurer_keep_expected(measurer, expected);
    trim(measurer);
    while (!hone_buffers_fill(buffers, point, error))
        if (!made_room(measurer, error)) {
            drop_buffers(measurer, buffers);
            return NULL;
        }
    return buffers;
}

bool hone_measurer_make_values(struct hone_measurer *measurer, struct hone_expected *expected,
                               const struct hone_extent *extents, bool by_reference, struct hone_error *error)
{
    for (uint32_t a = 0; a < measurer->problem->argument_count; a++) {
        const struct hone_argument *argument = &measurer->problem->arguments[a];
        if (!argument->check.enabled || hone_needs_reference(argument) != by_reference)
            continue;
        while (!(by_reference ? hone_expected_capture : hone_expected_fill)(expected, a, extents, error))
            if (expected->values[a].series.address.buffer || !made_room(measurer, error))
                return false;
    }
    return true;
}

void hone_measurer_keep_expected(struct hone_measurer *measurer, struct hone_expected *expected)
{
    struct hone_buffers *buffers = expected->buffers;
    struct hone_expected *old = unlink_expected(buffers, hone_measurer_find_expected(buffers, expected->point));
    if (old != expected)
        hone_expected_destroy(old);
    expected->next = buffers->expected;
    buffers->expected = expected;
    trim(measurer);
}

bool hone_measurer_audit(struct hone_measurer *measurer, struct hone_buffers *only, bool *intact,
                         struct hone_error *error)
{
    *intact = true;
    for (struct hone_buffers *buffers = measurer->workloads; buffers; buffers = buffers->next) {
        if (only && buffers != only)
            continue;
        if (!only)
            hone_buffers_distrust(buffers);
        if (!hone_buffers_audit(buffers, intact, error))
            return false;
        for (const struct hone_expected *expected = buffers->expected; expected; expected = expected->next)
            if (!hone_expected_audit(expected, intact, error))
                return false;
    }
    return true;
}
