#include "engine/measure/data/buffers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/step.h"
#include "engine/measure/data/fill.h"

enum {
    FIRST_PAYLOAD = 0xC1, /* as the lowest byte under others of 0xFF, it and all above make a NaN of every float type */
    PAYLOADS = 62,
};

/* A copy past the end, as in out[n] = in[n], must not look like an untouched band. */
static struct hone_content band_of(uint32_t argument, struct hone_type type)
{
    uint8_t scalar[sizeof(struct hone_pattern)];
    memset(scalar, 0xFF, sizeof scalar);
    scalar[0] = (uint8_t)(FIRST_PAYLOAD + argument % PAYLOADS);
    return (struct hone_content){.pattern = hone_pattern_of(scalar, hone_scalar_bytes(type))};
}

static void mark_swapped(struct hone_array *arrays, const struct hone_step *steps, uint32_t count)
{
    for (const struct hone_step *step = steps; step < steps + count; step++) {
        for (uint32_t s = 0; s < step->swap_count; s++)
            arrays[step->swaps[s].first].is_writable = arrays[step->swaps[s].second].is_writable = true;
        mark_swapped(arrays, step->steps, step->step_count);
    }
}

static uint64_t capacity_bytes(const struct hone_array *array)
{
    return array->capacity * hone_type_bytes(array->type);
}

static bool has_array(const struct hone_argument *argument)
{
    return argument->memory == HONE_MEMORY_VECTOR || argument->memory == HONE_MEMORY_SYMBOL;
}

static bool measure(struct hone_buffers *buffers, uint32_t a, const hone_choice *point, bool verify, uint64_t *room,
                    struct hone_error *error)
{
    const struct hone_argument *argument = &buffers->problem->arguments[a];
    const struct hone_check *check = &argument->check;
    bool has_whole_values = verify && check->enabled && !check->count && check->reduce != HONE_REDUCE_SUM;
    struct hone_array *array = &buffers->arrays[a];
    array->type = hone_argument_type(buffers->problem, argument, point);
    array->band = band_of(a, array->type);
    array->is_writable = argument->access != HONE_ACCESS_READ_ONLY;
    if (!hone_argument_capacity(buffers->problem, argument, point, &buffers->builtins->handle.info, &array->capacity,
                                error))
        return false;
    /* A host grants more memory than it has, and then ends some process for using it. */
    uint64_t memory = (uint64_t)buffers->builtins->handle.info.limits[HONE_LIMIT_MEMORY_BYTES];
    uint32_t own = argument->fill.kind == HONE_FILL_CONSTANT ? 1 : 2, copies = own + has_whole_values;
    if (array->capacity > *room / copies / hone_type_bytes(array->type))
        return hone_fail(
            error, HONE_FAULT_INPUT,
            "%s.Size: %" PRIu64 " elements of %" PRIu32 " bytes%s do not fit in the %" PRIu64
            " MiB that earlier arguments leave of the device's %" PRIu64 " MiB; make the arguments smaller",
            argument->place, array->capacity, hone_type_bytes(array->type),
            copies > 1 ? ", with hone's copies for resetting and checking," : "", *room >> 20, memory >> 20);
    *room -= capacity_bytes(array) * copies;
    buffers->bytes += capacity_bytes(array) * own;
    return true;
}

struct hone_buffers *hone_buffers_create(const struct hone_problem *problem, struct hone_builtins *builtins,
                                         const hone_choice *point, bool verify, struct hone_error *error)
{
    uint64_t room = (uint64_t)builtins->handle.info.limits[HONE_LIMIT_MEMORY_BYTES];
    struct hone_buffers *buffers = hone_alloc(1, sizeof *buffers);
    *buffers = (struct hone_buffers){problem, builtins, hone_layout_workload(&problem->layout, point),
                                     .arrays = hone_alloc(problem->argument_count, sizeof *buffers->arrays)};
    for (uint32_t a = 0; a < problem->argument_count; a++)
        if (has_array(&problem->arguments[a]) && !measure(buffers, a, point, verify, &room, error)) {
            hone_buffers_destroy(buffers);
            return NULL;
        }
    mark_swapped(buffers->arrays, problem->program.steps, problem->program.step_count);
    if (problem->reference_kernel)
        mark_swapped(buffers->arrays, problem->reference_kernel->steps, problem->reference_kernel->step_count);
    return buffers;
}

void hone_buffers_destroy(struct hone_buffers *buffers)
{
    if (!buffers)
        return;
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++) {
        hone_builtins_release(buffers->builtins, buffers->arrays[a].start.buffer);
        hone_builtins_release(buffers->builtins, buffers->arrays[a].live);
    }
    free(buffers->arrays);
    free(buffers);
}

static bool make_start(struct hone_buffers *buffers, uint32_t a, const hone_choice *point, struct hone_error *error)
{
    const struct hone_argument *argument = &buffers->problem->arguments[a];
    struct hone_array *array = &buffers->arrays[a];
    struct hone_filling filling = {buffers, point, &argument->fill, argument->place};
    if (argument->fill.kind == HONE_FILL_CONSTANT)
        return hone_fill_pattern(&filling, array->type.kind, &array->start.pattern, error);
    array->start.buffer = hone_builtins_allocate(buffers->builtins, capacity_bytes(array), error);
    struct hone_series all = {{array->start.buffer, 0}, array->type, array->capacity * array->type.lanes};
    return array->start.buffer && hone_fill_series(&filling, all, error) &&
           hone_builtins_checksum(buffers->builtins, array->start.buffer, capacity_bytes(array), &array->checksum,
                                  error);
}

bool hone_buffers_fill(struct hone_buffers *buffers, const hone_choice *point, struct hone_error *error)
{
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++) {
        struct hone_array *array = &buffers->arrays[a];
        if (!has_array(&buffers->problem->arguments[a]) || array->live)
            continue;
        if (!array->start.buffer && !make_start(buffers, a, point, error))
            return false;
        array->live =
            hone_builtins_allocate(buffers->builtins, capacity_bytes(array) + UINT64_C(2) * HONE_BAND_BYTES, error);
        if (!array->live)
            return false;
    }
    return true;
}

struct hone_series hone_buffers_series(const struct hone_buffers *buffers, uint32_t argument, uint64_t elements)
{
    const struct hone_array *array = &buffers->arrays[argument];
    return (struct hone_series){{array->live, HONE_BAND_BYTES}, array->type, elements * array->type.lanes};
}

uint64_t hone_array_span(const struct hone_array *array)
{
    return array->elements * hone_type_bytes(array->type) + UINT64_C(2) * HONE_BAND_BYTES;
}

static bool reset_array(struct hone_builtins *builtins, struct hone_array *array, uint64_t elements, bool poisoned,
                        struct hone_error *error)
{
    struct hone_address front = {array->live, 0}, body = {array->live, HONE_BAND_BYTES};
    uint64_t bytes = elements * hone_type_bytes(array->type);
    bool in_place = array->is_laid_out && array->elements == elements;
    array->elements = elements;
    array->is_laid_out = true;
    if (!in_place && !(hone_builtins_write(builtins, front, 0, HONE_BAND_BYTES, array->band, error) &&
                       hone_builtins_write(builtins, body, bytes, bytes + HONE_BAND_BYTES, array->band, error)))
        return false;
    return (in_place && !array->is_writable) ||
           hone_builtins_write(builtins, body, 0, bytes, poisoned ? array->band : array->start, error);
}

bool hone_buffers_reset(struct hone_buffers *buffers, const struct hone_extent *extents, const bool *poisoned,
                        struct hone_error *error)
{
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++) {
        struct hone_array *array = &buffers->arrays[a];
        if (!array->live)
            continue;
        if (extents[a].elements > array->capacity)
            return hone_fail(error, HONE_FAULT_INPUT,
                             "%s.Size: it is %" PRIu64 " here, and at most %" PRIu64
                             " in the problem's configurations; choose a configuration that meets the conditions",
                             buffers->problem->arguments[a].place, extents[a].elements, array->capacity);
        if (!reset_array(buffers->builtins, array, extents[a].elements, poisoned && poisoned[a], error))
            return false;
    }
    return true;
}

void hone_buffers_distrust(struct hone_buffers *buffers)
{
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++)
        buffers->arrays[a].is_laid_out = false;
}

void hone_buffers_blank_bands(struct hone_buffers *buffers, bool blank)
{
    hone_buffers_distrust(buffers);
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++)
        if (buffers->arrays[a].live)
            buffers->arrays[a].band = blank ? (struct hone_content){0} : band_of(a, buffers->arrays[a].type);
}

static bool watch_array(struct hone_buffers *buffers, uint32_t a, struct hone_error *error)
{
    const struct hone_array *array = &buffers->arrays[a];
    uint64_t band_count = HONE_BAND_BYTES / hone_scalar_bytes(array->type);
    struct hone_series front = {{array->live, 0}, array->type, band_count};
    struct hone_series body = hone_buffers_series(buffers, a, array->elements), through_band = body;
    through_band.count += band_count;
    return hone_builtins_differ(buffers->builtins, hone_slot(a, HONE_PART_FRONT), front, 0, array->band, error) &&
           hone_builtins_differ(buffers->builtins, hone_slot(a, HONE_PART_BACK), through_band, body.count, array->band,
                                error) &&
           (array->is_writable ||
            hone_builtins_differ(buffers->builtins, hone_slot(a, HONE_PART_BODY), body, 0, array->start, error));
}

bool hone_buffers_watch(struct hone_buffers *buffers, struct hone_error *error)
{
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++)
        if (buffers->problem->arguments[a].memory == HONE_MEMORY_VECTOR && !watch_array(buffers, a, error))
            return false;
    return true;
}

static void explain_overrun(const struct hone_array *array, const char *name, struct hone_found front,
                            struct hone_found back, struct hone_bytes *message)
{
    uint64_t lanes = array->type.lanes, count = front.count + back.count;
    uint64_t before = HONE_BAND_BYTES / hone_scalar_bytes(array->type) - front.first;
    int64_t index = front.count ? -(int64_t)((before + lanes - 1) / lanes) : (int64_t)(back.first / lanes);
    hone_bytes_printf(message,
                      "it wrote to %s[%" PRId64 "], outside the %" PRIu64 " elements of %s; %" PRIu64
                      " value%s changed there",
                      name, index, array->elements, name, count, count == 1 ? "" : "s");
}

bool hone_buffers_explain_damage(struct hone_buffers *buffers, struct hone_bytes *message, struct hone_error *error)
{
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++) {
        const struct hone_array *array = &buffers->arrays[a];
        const char *name = buffers->problem->arguments[a].name;
        struct hone_found front = hone_builtins_found(buffers->builtins, hone_slot(a, HONE_PART_FRONT));
        struct hone_found body = hone_builtins_found(buffers->builtins, hone_slot(a, HONE_PART_BODY));
        struct hone_found back = hone_builtins_found(buffers->builtins, hone_slot(a, HONE_PART_BACK));
        if (front.count || back.count) {
            explain_overrun(array, name, front, back, message);
            return true;
        }
        if (body.count && !array->is_writable) {
            hone_bytes_puts(message, "it changed a ReadOnly argument: ");
            return hone_explain_difference(buffers->builtins, name, hone_buffers_series(buffers, a, array->elements),
                                           array->start, "was", body, message, error);
        }
    }
    return true;
}

bool hone_buffers_audit(struct hone_buffers *buffers, bool *intact, struct hone_error *error)
{
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++) {
        const struct hone_array *array = &buffers->arrays[a];
        uint64_t checksum = array->checksum;
        if (array->start.buffer &&
            !hone_builtins_checksum(buffers->builtins, array->start.buffer, capacity_bytes(array), &checksum, error))
            return false;
        *intact &= checksum == array->checksum;
    }
    return true;
}

void hone_scalar_format(enum hone_type_kind kind, const void *scalar, struct hone_bytes *text)
{
    const struct hone_type_traits *traits = &hone_type_traits[kind];
    struct hone_value value = hone_scalar_load(kind, scalar);
    uint64_t words[2] = {0};
    memcpy(words, scalar, traits->bytes);
    if (traits->is_float)
        hone_bytes_printf(text, "%.*g", kind == HONE_TYPE_FLOAT64 ? 17 : kind == HONE_TYPE_FLOAT32 ? 9 : 5, value.real);
    else if (kind != HONE_TYPE_BOOL && value.kind != HONE_VALUE_FLOAT)
        hone_bytes_printf(text, "%" PRId64, value.integer);
    else if (!words[1])
        hone_bytes_printf(text, "%" PRIu64, words[0]);
    else
        hone_bytes_printf(text, "0x%" PRIx64 "%016" PRIx64, words[1], words[0]);
}

bool hone_explain_difference(struct hone_builtins *builtins, const char *name, struct hone_series actual,
                             struct hone_content right, const char *verb, struct hone_found found,
                             struct hone_bytes *message, struct hone_error *error)
{
    struct hone_pattern is, should;
    uint64_t width = hone_scalar_bytes(actual.type), lanes = actual.type.lanes, offset = found.first * width;
    struct hone_address at = {actual.address.buffer, actual.address.offset + offset};
    if (!hone_builtins_download(builtins, &is, at, width, error) ||
        !hone_builtins_download_content(builtins, &should, right, offset, width, error))
        return false;
    hone_bytes_printf(message, "%s[%" PRIu64 "]", name, found.first / lanes);
    if (lanes > 1)
        hone_bytes_printf(message, " %s %" PRIu64, actual.type.kind == HONE_TYPE_OTHER ? "byte" : "lane",
                          found.first % lanes);
    hone_bytes_puts(message, " is ");
    hone_scalar_format(actual.type.kind, &is, message);
    hone_bytes_printf(message, ", %s ", verb);
    hone_scalar_format(actual.type.kind, &should, message);
    hone_bytes_printf(message, "; %" PRIu64 " of %" PRIu64 " values differ%s", found.count, actual.count,
                      found.count == 1 ? "s" : "");
    return true;
}
