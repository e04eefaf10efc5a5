#include "engine/cli/capture/outcome.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/size.h"
#include "core/base/spelling.h"
#include "io/summary/label.h"

enum {
    LARGE_ALLOCATION_BYTES = 64 << 20,
};

void hone_capture_list(const struct hone_census *census, struct hone_bytes *text)
{
    double total_ns = 0;
    for (size_t i = 0; i < census->count; i++)
        total_ns += (double)census->kernels[i].time_ns;
    hone_bytes_printf(text, "%6s %11s %10s %10s  %s\n", "share", "time", "launches", "each", "kernel");
    for (const struct hone_kernel_count *k = census->kernels; k < census->kernels + census->count; k++) {
        double time_ms = k->launches ? 1e-6 * (double)k->time_ns : NAN;
        struct hone_label time = hone_label_time(time_ms), each = hone_label_time(time_ms / (double)k->launches);
        /* "µ" has two bytes. */
        hone_bytes_printf(
            text, "%6s %*s %10s %*s  %s%s\n", hone_label_share(k->launches ? (double)k->time_ns / total_ns : NAN).text,
            11 + !!strstr(time.text, "µ"), time.text, hone_label_count(k->launches ? (double)k->launches : NAN).text,
            10 + !!strstr(each.text, "µ"), each.text, k->name, k->in_graph ? "  [in a graph]" : "");
    }
}

static enum hone_fit fit_of(const struct hone_kernel_count *kernel, const char *typed)
{
    return hone_name_fit(typed, kernel->mangled, kernel->name);
}

/* With all kernels' times 0, those of one name are neighbours. Only the mangled name tells them apart. */
static void list_names(const struct hone_census *census, const char *typed, enum hone_fit fit, struct hone_bytes *names)
{
    const struct hone_kernel_count *first = census->kernels, *end = first + census->count;
    for (const struct hone_kernel_count *k = first; k < end; k++) {
        bool has_twin =
            (k > first && strcmp(k[-1].name, k->name) == 0) || (k + 1 < end && strcmp(k[1].name, k->name) == 0);
        if (fit_of(k, typed) == fit)
            hone_bytes_printf(names, "  %s%s%s\n", k->name, has_twin ? "  " : "", has_twin ? k->mangled : "");
    }
}

static bool refuse_unknown(const struct hone_census *census, const char *typed, struct hone_error *error)
{
    struct hone_spelling spelling = {.typed = typed};
    struct hone_arena stems = {0};
    for (size_t i = 0; i < census->count; i++) {
        char *stem = hone_name_stem(census->kernels[i].name);
        hone_spelling_offer(&spelling, hone_arena_strdup(&stems, stem));
        free(stem);
    }
    if (census->count)
        hone_fail(error, HONE_FAULT_INPUT,
                  "no kernel '%s' was launched; the nearest is '%s', and these were seen:", typed, spelling.nearest);
    else
        hone_fail(error, HONE_FAULT_INPUT, "no kernel '%s' was launched, and no other was seen", typed);
    hone_arena_clear(&stems);
    return false;
}

static const struct hone_kernel_count *choose_kernel(const struct hone_census *census, const char *typed,
                                                     struct hone_bytes *names, struct hone_error *error)
{
    const struct hone_kernel_count *chosen = NULL;
    enum hone_fit best = HONE_FIT_NONE;
    size_t equals = 0;
    for (const struct hone_kernel_count *k = census->kernels; k < census->kernels + census->count; k++) {
        enum hone_fit fit = fit_of(k, typed);
        equals = fit > best ? 1 : equals + (fit == best);
        chosen = fit > best ? k : chosen;
        best = HONE_MAX(best, fit);
    }
    if (chosen && equals == 1)
        return chosen;
    list_names(census, typed, best, names);
    if (chosen)
        hone_fail(error, HONE_FAULT_INPUT, "'%s' fits %zu kernels that were launched; give one of these:", typed,
                  equals);
    else
        refuse_unknown(census, typed, error);
    return NULL;
}

/* Fails with the reason if the launch has no record in `folder`. */
static bool check_recorded(const char *folder, const struct hone_kernel_count *kernel, uint64_t launch,
                           struct hone_error *error)
{
    char *description = hone_format("%s/launch", folder);
    bool is_recorded = access(description, F_OK) == 0;
    free(description);
    if (is_recorded || !hone_capture_check_failure(folder, error))
        return is_recorded;
    if (kernel->launches >= launch)
        return hone_fail(error, HONE_FAULT_SYSTEM, "the program ended while it was being recorded");
    if (kernel->in_graph && !kernel->launches)
        return hone_fail(error, HONE_FAULT_INPUT, "the kernel was seen only inside a CUDA graph");
    return hone_fail(error, HONE_FAULT_INPUT, "no process launched it more than %" PRIu64 " time%s; lower --launch",
                     kernel->launches, kernel->launches == 1 ? "" : "s");
}

static void explain_refusal(const struct hone_kernel_count *kernel, const struct hone_capture_request *request,
                            struct hone_error *error)
{
    if (kernel->in_graph && kernel->later_launch)
        hone_fail(error, error->fault, "%s; launch %" PRIu64 " is outside a graph", error->message,
                  kernel->later_launch);
    else if (kernel->in_graph && strstr(error->message, "graph"))
        hone_fail(error, error->fault,
                  "%s; run the program without graphs, or choose a launch outside one with --launch", error->message);
    hone_fail_at(error, "launch %" PRIu64 " of %.300s cannot be captured", request->launch, request->kernel);
}

static void describe(const struct hone_record *record, uint64_t launch, struct hone_bytes *notes)
{
    uint64_t bytes = 0, largest = 0;
    bool has_kind[HONE_REGION_KIND_COUNT] = {false};
    for (uint32_t i = record->parameter_count; i < record->region_count; i++) {
        const struct hone_region *region = &record->regions[i];
        bytes += region->before ? region->size : 0;
        largest = HONE_MAX(largest, region->before && !hone_region_is_variable(region) ? region->size : 0);
        has_kind[region->kind] |= region->before != NULL;
    }
    hone_bytes_printf(notes, "captured launch %" PRIu64 " of %s, which reaches %s\n", launch, record->name,
                      hone_size_label(bytes).text);
    if (largest >= LARGE_ALLOCATION_BYTES)
        hone_bytes_printf(notes,
                          "an allocation of %s is kept whole; if it is a framework's pool, turn that off for a smaller "
                          "file, as PYTORCH_NO_CUDA_MEMORY_CACHING=1 does\n",
                          hone_size_label(largest).text);
    if (has_kind[HONE_REGION_HOST] || has_kind[HONE_REGION_MANAGED])
        hone_bytes_printf(notes, "the launch reaches %s memory, which hone tunes as the GPU's own; times may differ\n",
                          has_kind[HONE_REGION_HOST] ? "mapped host" : "managed");
}

struct hone_record *hone_capture_choose(const char *folder, const struct hone_capture_request *request,
                                        const struct hone_census *census, struct hone_bytes *notes,
                                        struct hone_bytes *names, struct hone_error *error)
{
    const struct hone_kernel_count *kernel = choose_kernel(census, request->kernel, names, error);
    if (!kernel)
        return NULL;
    char *place = hone_capture_record_folder(folder, fit_of(kernel, request->kernel));
    struct hone_record *record = NULL;
    if (check_recorded(place, kernel, request->launch, error))
        record = hone_record_read(place, error);
    else
        explain_refusal(kernel, request, error);
    free(place);
    if (record)
        describe(record, request->launch, notes);
    return record;
}
