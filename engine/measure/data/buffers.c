#include "engine/measure/data/buffers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/problem/precision.h"
#include "core/problem/step.h"
#include "engine/measure/data/copies.h"
#include "engine/measure/data/explain.h"

enum {
    PAYLOADS = 62,          /* as many as the mantissa of a signalling NaN has room for of 16 bits */
    FP8_PAYLOADS = 16,      /* an 8-bit float has one of its highest numbers instead */
    HIGHEST_EXPONENT = 100, /* of a band, which leaves room for sums of it */
};

/* The argument is in the lowest bits, so that a copy past the end, out[n] = in[n], does not look like a band. Each
 * bit of an integer takes both values, so that a stray x[n] |= 1 shows. */
static hone_wide band_scalar(enum hone_type_kind kind, uint32_t argument, enum hone_bands bands)
{
    const struct hone_type_traits *traits = &hone_type_traits[kind];
    hone_wide sign = (hone_wide)1 << (8 * traits->bytes - 1), payload = 1 + argument % PAYLOADS;
    if (!traits->is_float) {
        hone_wide lowest = traits->is_signed ? sign : 0;
        return bands == HONE_BANDS_NAN    ? payload - 64
               : bands == HONE_BANDS_HIGH ? ~(lowest + payload)
                                          : lowest + payload;
    }
    /* Conversions give a positive NaN, so arithmetic changes this one too. */
    if (hone_is_fp8(kind))
        return bands == HONE_BANDS_NAN
                   ? UINT8_MAX
                   : (bands == HONE_BANDS_LOW ? sign : 0) | (hone_largest_float_bits(kind) - argument % FP8_PAYLOADS);
    uint32_t mantissa_bits = traits->mantissa_bits;
    hone_wide top = (sign - 1) >> mantissa_bits;
    hone_wide exponent = bands == HONE_BANDS_NAN ? top : HONE_MIN(top / 2 + HIGHEST_EXPONENT, top - 1);
    return (bands == HONE_BANDS_LOW ? sign : 0) | exponent << mantissa_bits | payload;
}

static struct hone_content band_of(enum hone_type_kind kind, uint32_t argument, enum hone_bands bands)
{
    struct hone_content band = {0};
    for (size_t at = 0, width = hone_type_traits[kind].bytes; at < sizeof band.pattern; at += width) {
        hone_wide scalar = band_scalar(kind, argument, bands);
        memcpy((char *)&band.pattern + at, &scalar, width);
        if (bands != HONE_BANDS_NAN)
            bands = bands == HONE_BANDS_HIGH ? HONE_BANDS_LOW : HONE_BANDS_HIGH;
    }
    return band;
}

struct hone_content hone_poison(const struct hone_buffers *buffers, uint32_t argument)
{
    return band_of(buffers->arrays[argument].type.kind, argument, HONE_BANDS_NAN);
}

static void mark_swapped(struct hone_array *arrays, const struct hone_step *steps, uint32_t count)
{
    for (const struct hone_step *step = steps; step < steps + count; step++) {
        for (uint32_t s = 0; s < step->swap_count; s++)
            arrays[step->swaps[s].first].is_writable = arrays[step->swaps[s].second].is_writable = true;
        mark_swapped(arrays, step->steps, step->step_count);
    }
}

static bool size_array(struct hone_buffers *buffers, uint32_t a, const hone_choice *point, struct hone_error *error)
{
    const struct hone_argument *argument = &buffers->problem->arguments[a];
    const struct hone_device_info *device = &buffers->builtins->handle.info;
    struct hone_array *array = &buffers->arrays[a];
    array->type = hone_reference_type(buffers->problem, argument, point);
    array->is_writable = argument->access != HONE_ACCESS_READ_ONLY || argument->field_count;
    if (!hone_argument_capacity(buffers->problem, argument, point, device, &array->capacity, error))
        return false;
    /* A host grants more memory than it has, and then ends some process for using it. */
    uint64_t memory = (uint64_t)device->limits[HONE_LIMIT_MEMORY_BYTES],
             room = memory - HONE_MIN(buffers->bytes, memory);
    if (array->capacity > room / hone_type_bytes(array->type))
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s.Size: %" PRIu64 " elements of %" PRIu32 " bytes do not fit in the %" PRIu64
                         " MiB that earlier arguments leave of the device's %" PRIu64
                         " MiB; make the arguments smaller",
                         argument->place, array->capacity, hone_type_bytes(array->type), room >> 20, memory >> 20);
    /* A backend maps whole pages, and the second band covers what is left of the last. */
    uint64_t page = device->is_cpu ? (uint64_t)sysconf(_SC_PAGESIZE) : HONE_GPU_PAGE_BYTES;
    uint64_t bytes = array->capacity * hone_type_bytes(array->type) + UINT64_C(2) * HONE_BAND_BYTES;
    array->span_bytes = (bytes + page - 1) / page * page;
    buffers->bytes += array->span_bytes;
    return true;
}

struct hone_buffers *hone_buffers_create(const struct hone_problem *problem, struct hone_builtins *builtins,
                                         const hone_choice *point, struct hone_error *error)
{
    struct hone_buffers *buffers = hone_alloc(1, sizeof *buffers);
    *buffers = (struct hone_buffers){problem, builtins, hone_layout_workload(&problem->layout, point),
                                     .arrays = hone_alloc(problem->argument_count, sizeof *buffers->arrays),
                                     .timed = hone_alloc(problem->argument_count, sizeof *buffers->timed)};
    for (uint32_t a = 0; a < problem->argument_count; a++) {
        if (hone_argument_has_buffer(&problem->arguments[a]) && !size_array(buffers, a, point, error)) {
            hone_buffers_destroy(buffers);
            return NULL;
        }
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
    hone_copies_release(buffers, buffers);
    hone_copies_release(buffers, buffers->arrays);
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++)
        hone_builtins_release(buffers->builtins, buffers->arrays[a].live);
    free(buffers->timed);
    free(buffers->arrays);
    free(buffers);
}

struct hone_buffer *hone_buffers_take_memory(struct hone_buffers *buffers, uint64_t bytes, struct hone_error *error)
{
    struct hone_buffer *buffer;
    do
        buffer = hone_builtins_allocate(buffers->builtins, bytes, error);
    while (!buffer && error->fault == HONE_FAULT_REFUSED && buffers->make_room(buffers->room_context));
    return buffer;
}

/* The arrays own these, so that they are never sealed. */
static bool claim_staging(struct hone_buffers *buffers, struct hone_error *error)
{
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++) {
        struct hone_array *array = &buffers->arrays[a];
        if (array->staging || !array->live || !hone_argument_has_tuned_type(&buffers->problem->arguments[a]))
            continue;
        array->staging =
            hone_copies_allocate(buffers, buffers->arrays, array->capacity * hone_type_bytes(array->type), error);
        if (!array->staging)
            return false;
    }
    return true;
}

bool hone_buffers_claim(struct hone_buffers *buffers, struct hone_error *error)
{
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++) {
        struct hone_array *array = &buffers->arrays[a];
        if (array->live || !array->span_bytes)
            continue;
        array->is_laid_out = false;
        for (struct hone_buffers *other = buffers->next; other && !array->live; other = other->next)
            if (other->arrays[a].span_bytes == array->span_bytes) {
                array->live = other->arrays[a].live;
                other->arrays[a].live = NULL;
            }
        if (!array->live && !(array->live = hone_buffers_take_memory(buffers, array->span_bytes, error)))
            return false;
    }
    return claim_staging(buffers, error);
}

/* The old buffers go last, so that no new one gets an old address; unless memory is too short for both. */
static bool move_from(struct hone_buffers *buffers, uint32_t a, struct hone_error *error)
{
    if (a == buffers->problem->argument_count)
        return true;
    struct hone_array *array = &buffers->arrays[a];
    struct hone_buffer *old = array->live;
    if (old && !(array->live = hone_builtins_allocate(buffers->builtins, array->span_bytes, error))) {
        hone_builtins_release(buffers->builtins, old);
        old = NULL;
        array->live = hone_buffers_take_memory(buffers, array->span_bytes, error);
    }
    bool done = (array->live || !array->span_bytes) && move_from(buffers, a + 1, error);
    hone_builtins_release(buffers->builtins, old);
    return done;
}

bool hone_buffers_move(struct hone_buffers *buffers, struct hone_error *error)
{
    hone_buffers_distrust(buffers);
    return move_from(buffers, 0, error);
}

struct hone_series hone_buffers_series(const struct hone_buffers *buffers, uint32_t argument, uint64_t elements)
{
    const struct hone_array *array = &buffers->arrays[argument];
    return (struct hone_series){{array->live, HONE_BAND_BYTES}, array->type, elements * array->type.lanes};
}

struct hone_series hone_buffers_output(const struct hone_buffers *buffers, uint32_t argument, uint64_t elements,
                                       enum hone_type_kind rounding)
{
    struct hone_series output = hone_buffers_series(buffers, argument, elements);
    if (rounding != HONE_UNROUNDED)
        output.address = (struct hone_address){buffers->arrays[argument].staging, 0};
    return output;
}

/* The live buffer as the last reset has laid it out. */
static struct hone_series body_of(const struct hone_buffers *buffers, uint32_t a)
{
    const struct hone_array *array = &buffers->arrays[a];
    struct hone_series body = hone_buffers_series(buffers, a, array->elements);
    body.type.kind = array->rounding == HONE_UNROUNDED ? body.type.kind : array->rounding;
    return body;
}

static struct hone_series staged(const struct hone_buffers *buffers, uint32_t a)
{
    return hone_buffers_output(buffers, a, buffers->arrays[a].elements, buffers->arrays[a].rounding);
}

static bool write_body(struct hone_buffers *buffers, uint32_t a, struct hone_error *error)
{
    const struct hone_array *array = &buffers->arrays[a];
    struct hone_series body = body_of(buffers, a);
    if (array->rounding == HONE_UNROUNDED)
        return hone_builtins_write(buffers->builtins, body, &array->content, error);
    struct hone_content content = array->content;
    content.rounding = HONE_UNROUNDED; /* the conversion rounds */
    return hone_builtins_write(buffers->builtins, staged(buffers, a), &content, error) &&
           hone_builtins_convert(buffers->builtins, body, staged(buffers, a), error) &&
           (array->is_writable || hone_builtins_save(buffers->builtins, array->staging, body, error));
}

/* What an input's body must still be. */
static struct hone_content given(const struct hone_array *array)
{
    return array->rounding == HONE_UNROUNDED ? array->content : (struct hone_content){.buffer = array->staging};
}

static bool reset_array(struct hone_buffers *buffers, uint32_t a, const struct hone_extent *extent,
                        const struct hone_start *start, struct hone_error *error)
{
    struct hone_array *array = &buffers->arrays[a];
    bool in_place = array->is_laid_out && array->elements == extent->elements && array->rounding == extent->rounding;
    array->elements = extent->elements;
    array->rounding = extent->rounding;
    struct hone_series body = body_of(buffers, a);
    struct hone_content band = band_of(body.type.kind, a, start->bands);
    struct hone_content content = start->poisoned && start->poisoned[a] ? hone_poison(buffers, a) : start->inputs[a];
    bool has_bands = in_place && memcmp(&array->band, &band, sizeof band) == 0;
    bool has_body = in_place && !array->is_writable && memcmp(&array->content, &content, sizeof content) == 0;
    array->is_laid_out = true;
    array->content = content;
    array->band = band;
    struct hone_address all = {array->live, 0};
    return (has_bands || (hone_builtins_fill(buffers->builtins, all, 0, HONE_BAND_BYTES, band.pattern, error) &&
                          hone_builtins_fill(buffers->builtins, all, HONE_BAND_BYTES + hone_series_bytes(body),
                                             array->span_bytes, band.pattern, error))) &&
           (has_body || array->has_no_copy || write_body(buffers, a, error));
}

bool hone_buffers_reset(struct hone_buffers *buffers, const struct hone_extent *extents, const struct hone_start *start,
                        struct hone_error *error)
{
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++) {
        const struct hone_array *array = &buffers->arrays[a];
        if (!array->live)
            continue;
        if (extents[a].elements > array->capacity)
            return hone_fail(error, HONE_FAULT_INPUT,
                             "%s.Size: it is %" PRIu64 " here, and at most %" PRIu64
                             " in the problem's configurations; choose a configuration that meets the conditions",
                             buffers->problem->arguments[a].place, extents[a].elements, array->capacity);
        if (!reset_array(buffers, a, &extents[a], start, error))
            return false;
    }
    return true;
}

bool hone_buffers_round_output(const struct hone_buffers *buffers, uint32_t argument, const struct hone_content *inputs,
                               struct hone_series output, struct hone_error *error)
{
    return buffers->problem->arguments[argument].check.reduce == HONE_REDUCE_SUM ||
           hone_builtins_round(buffers->builtins, output, inputs[argument].rounding, error);
}

bool hone_buffers_collect(struct hone_buffers *buffers, const struct hone_content *inputs, struct hone_error *error)
{
    bool done = true;
    for (uint32_t a = 0; done && a < buffers->problem->argument_count; a++) {
        const struct hone_array *array = &buffers->arrays[a];
        if (array->staging && array->is_writable)
            done = array->rounding == HONE_UNROUNDED
                       ? hone_buffers_round_output(buffers, a, inputs, body_of(buffers, a), error)
                       : hone_builtins_convert(buffers->builtins, staged(buffers, a), body_of(buffers, a), error);
    }
    return done;
}

void hone_buffers_distrust(struct hone_buffers *buffers)
{
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++)
        buffers->arrays[a].is_laid_out = false;
}

static bool watch_array(struct hone_buffers *buffers, uint32_t a, struct hone_error *error)
{
    const struct hone_array *array = &buffers->arrays[a];
    struct hone_series body = body_of(buffers, a), to_end = body;
    uint64_t width = hone_scalar_bytes(body.type);
    struct hone_series front = {{array->live, 0}, body.type, HONE_BAND_BYTES / width};
    struct hone_content content = given(array);
    to_end.count = (array->span_bytes - HONE_BAND_BYTES) / width;
    return hone_builtins_differ(buffers->builtins, hone_slot(a, HONE_PART_FRONT), front, 0, &array->band, error) &&
           hone_builtins_differ(buffers->builtins, hone_slot(a, HONE_PART_BACK), to_end, body.count, &array->band,
                                error) &&
           (array->is_writable || array->has_no_copy || content.nudge.span || content.rounding != HONE_UNROUNDED ||
            hone_builtins_differ(buffers->builtins, hone_slot(a, HONE_PART_BODY), body, 0, &content, error));
}

bool hone_buffers_watch(struct hone_buffers *buffers, struct hone_error *error)
{
    for (uint32_t a = 0; a < buffers->problem->argument_count; a++)
        if (buffers->problem->arguments[a].memory == HONE_MEMORY_VECTOR && !watch_array(buffers, a, error))
            return false;
    return true;
}

static void explain_overrun(struct hone_series body, const char *name, struct hone_found front, struct hone_found back,
                            struct hone_bytes *message)
{
    uint64_t lanes = body.type.lanes, count = front.count + back.count;
    uint64_t before = HONE_BAND_BYTES / hone_scalar_bytes(body.type) - front.first;
    int64_t index = front.count ? -(int64_t)((before + lanes - 1) / lanes) : (int64_t)(back.first / lanes);
    hone_bytes_printf(message,
                      "it wrote to %s[%" PRId64 "], outside the %" PRIu64 " elements of %s; %" PRIu64
                      " value%s changed there",
                      name, index, body.count / lanes, name, count, count == 1 ? "" : "s");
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
            explain_overrun(body_of(buffers, a), name, front, back, message);
            return true;
        }
        if (body.count && !array->is_writable) {
            struct hone_content content = given(array);
            hone_bytes_puts(message, "it changed a ReadOnly argument: ");
            return hone_explain_difference(buffers->builtins, name, body_of(buffers, a), &content, "was", body, message,
                                           error);
        }
    }
    return true;
}
