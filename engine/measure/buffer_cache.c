/* Which workloads and expected outputs stay on the device. */
#include <inttypes.h>

#include "core/problem/precision.h"
#include "engine/measure/data/copies.h"
#include "engine/measure/data/inputs.h"
#include "engine/measure/state.h"

enum {
    /* The rest of the memory is for modules, for kernels' stacks, and for other ranks on the same device. */
    MEMORY_DIVISOR = 2,
    /* Expected outputs that stay unless an allocation fails: a playoff may need one for each entrant. */
    KEPT_KEYS = 16,
    /* A CPU shares its memory with all else on the node. It keeps so many times the largest workload, or so much. */
    CPU_WORKLOADS = 2,
    CPU_LEAST_BYTES = 128 << 20,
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
    const struct hone_layout *layout = &buffers->problem->layout;
    struct hone_expected *expected = buffers->expected;
    while (expected && !(hone_layout_same_output(layout, expected->point, point) &&
                         hone_same_types(layout, expected->point, point)))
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

bool hone_measurer_drop_expected(struct hone_buffers *buffers)
{
    bool any = buffers->expected;
    while (buffers->expected)
        hone_expected_destroy(unlink_expected(buffers, buffers->expected));
    return any;
}

static void drop_buffers(struct hone_measurer *measurer, struct hone_buffers *buffers)
{
    hone_measurer_drop_expected(buffers);
    hone_buffers_destroy(unlink_buffers(measurer, buffers));
}

void hone_measurer_drop_workloads(struct hone_measurer *measurer)
{
    for (struct hone_buffers *buffers = measurer->workloads, *next; buffers; buffers = next) {
        next = buffers->next;
        drop_buffers(measurer, buffers);
    }
}

/* The first is in use. */
static bool drop_oldest_workload(void *context)
{
    struct hone_measurer *measurer = context;
    struct hone_buffers *oldest = measurer->workloads;
    while (oldest->next)
        oldest = oldest->next;
    if (oldest == measurer->workloads)
        return false;
    drop_buffers(measurer, oldest);
    return true;
}

static bool drop_oldest_expected(struct hone_buffers *buffers)
{
    struct hone_expected *oldest = NULL;
    uint32_t count = 0;
    for (struct hone_expected *expected = buffers->expected; expected; expected = expected->next, count++)
        oldest = expected;
    if (count > KEPT_KEYS)
        hone_expected_destroy(unlink_expected(buffers, oldest));
    return count > KEPT_KEYS;
}

/* What a workload that is not in use costs, as others take its buffers and share its data files. */
static uint64_t idle_bytes(const struct hone_buffers *buffers)
{
    uint64_t bytes = hone_copies_own_bytes(buffers);
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++)
        bytes += buffers->arrays[a].live ? buffers->arrays[a].span_bytes : 0;
    return bytes;
}

static bool is_crowded(const struct hone_measurer *measurer)
{
    const struct hone_device_info *device = &measurer->builtins.handle.info;
    uint64_t bytes = 0, largest = 0;
    for (const struct hone_buffers *buffers = measurer->workloads; buffers; buffers = buffers->next) {
        bytes += buffers == measurer->workloads ? buffers->bytes : idle_bytes(buffers);
        largest = HONE_MAX(largest, buffers->bytes);
    }
    return bytes > (uint64_t)device->limits[HONE_LIMIT_MEMORY_BYTES] / MEMORY_DIVISOR ||
           (device->is_cpu && bytes > HONE_MAX(CPU_WORKLOADS * largest, (uint64_t)CPU_LEAST_BYTES));
}

static void trim(struct hone_measurer *measurer)
{
    while (is_crowded(measurer) && (drop_oldest_workload(measurer) || drop_oldest_expected(measurer->workloads)))
        continue;
}

bool hone_measurer_explain_memory(const struct hone_measurer *measurer, struct hone_error *error)
{
    return error->fault == HONE_FAULT_REFUSED &&
           hone_fail(error, HONE_FAULT_INPUT,
                     "%s: %s; with hone's copies for resetting and checking, the arguments need more than %" PRIu64
                     " MiB, so make them smaller or give fewer ranks this device",
                     measurer->problem->path, error->message, measurer->workloads->bytes >> 20);
}

static struct hone_buffers *add_workload(struct hone_measurer *measurer, const hone_choice *point,
                                         struct hone_error *error)
{
    struct hone_buffers *buffers = hone_buffers_create(measurer->problem, &measurer->builtins, point, error);
    if (!buffers)
        return NULL;
    buffers->make_room = drop_oldest_workload;
    buffers->room_context = measurer;
    buffers->next = measurer->workloads;
    measurer->workloads = buffers;
    trim(measurer);
    if (hone_buffers_claim(buffers, error) && hone_inputs_make_timed(buffers, point, measurer->runs_once, error))
        return buffers;
    hone_measurer_explain_memory(measurer, error);
    drop_buffers(measurer, buffers);
    return NULL;
}

struct hone_buffers *hone_measurer_use_buffers(struct hone_measurer *measurer, const hone_choice *point,
                                               struct hone_error *error)
{
    struct hone_buffers *buffers = hone_measurer_find_buffers(measurer, point);
    if (!buffers)
        return add_workload(measurer, point, error);
    unlink_buffers(measurer, buffers)->next = measurer->workloads;
    measurer->workloads = buffers;
    struct hone_expected *expected = hone_measurer_find_expected(buffers, point);
    if (expected) {
        unlink_expected(buffers, expected)->next = buffers->expected;
        buffers->expected = expected;
    }
    if (hone_buffers_claim(buffers, error))
        return buffers;
    hone_measurer_explain_memory(measurer, error);
    return NULL;
}

void hone_measurer_keep_expected(struct hone_measurer *measurer, struct hone_expected *expected)
{
    struct hone_buffers *buffers = expected->buffers;
    hone_expected_destroy(unlink_expected(buffers, hone_measurer_find_expected(buffers, expected->point)));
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
        if (!hone_copies_audit(buffers, intact, error))
            return false;
    }
    return true;
}
