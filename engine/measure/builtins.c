#include "engine/measure/builtins.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PACKET_BYTES = sizeof(struct hone_pattern),
    BLOCK_THREADS = 256,
    BLOCKS_PER_UNIT = 8,
    CPU_THREAD_ITEMS = 16384, /* less is not worth waking another core for */
    MOST_BUFFERS = 4,
    MOST_NUMBERS = 13,
};

/* Every kernel takes its buffers first, and then 64-bit integers. */
struct call {
    struct hone_kernel *kernel;
    uint64_t items; /* that threads can share */
    struct hone_address buffers[MOST_BUFFERS];
    uint64_t numbers[MOST_NUMBERS];
    uint32_t number_count;
};

#define NUMBERS(...) .numbers = {__VA_ARGS__}, .number_count = sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)

static struct hone_shape shape_for(const struct hone_device_info *info, uint64_t items)
{
    uint64_t units = (uint64_t)HONE_MAX(info->limits[HONE_LIMIT_COMPUTE_UNITS], 1);
    uint64_t threads = info->is_cpu ? 1 : (uint64_t)HONE_MIN(info->limits[HONE_LIMIT_MAX_BLOCK_THREADS], BLOCK_THREADS);
    uint64_t blocks = info->is_cpu ? HONE_MIN(items / CPU_THREAD_ITEMS + 1, units)
                                   : HONE_MIN(items / threads + 1, units * BLOCKS_PER_UNIT);
    return (struct hone_shape){.grid = {blocks, 1, 1}, .block = {items > 1 ? threads : 1, 1, 1}};
}

static bool launch(struct hone_builtins *builtins, const struct call *call, struct hone_error *error)
{
    struct hone_operand operands[MOST_BUFFERS + MOST_NUMBERS];
    uint32_t count = 0;
    for (; count < MOST_BUFFERS && call->buffers[count].buffer; count++)
        operands[count] = (struct hone_operand){.kind = HONE_OPERAND_BUFFER, .address = call->buffers[count]};
    for (uint32_t i = 0; i < call->number_count; i++)
        operands[count++] =
            (struct hone_operand){.kind = HONE_OPERAND_INTEGER, .value = &call->numbers[i], .bytes = sizeof(uint64_t)};
    struct hone_shape shape = shape_for(&builtins->handle.info, call->items);
    return builtins->handle.ops->launch(builtins->handle.device, call->kernel, &shape, operands, count, error);
}

static uint64_t float_bits(double real)
{
    uint32_t bits;
    memcpy(&bits, &(float){(float)real}, sizeof bits);
    return bits;
}

static float float_of(uint32_t bits)
{
    float real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static uint64_t double_bits(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

/* As widest_of reads it. */
static uint64_t real_bits(const struct hone_builtins *builtins, double real)
{
    return builtins->handle.info.lacks_doubles ? float_bits(real) : double_bits(real);
}

struct hone_buffer *hone_builtins_allocate(struct hone_builtins *builtins, uint64_t bytes, struct hone_error *error)
{
    return builtins->handle.ops->allocate(builtins->handle.device, hone_whole_packets(bytes), error);
}

void hone_builtins_release(struct hone_builtins *builtins, struct hone_buffer *buffer)
{
    if (buffer)
        builtins->handle.ops->release(builtins->handle.device, buffer);
}

bool hone_builtins_upload(struct hone_builtins *builtins, struct hone_address to, const void *from, uint64_t bytes,
                          struct hone_error *error)
{
    return !bytes || builtins->handle.ops->upload(builtins->handle.device, to, from, bytes, error);
}

bool hone_builtins_download(struct hone_builtins *builtins, void *to, struct hone_address from, uint64_t bytes,
                            struct hone_error *error)
{
    return !bytes || builtins->handle.ops->download(builtins->handle.device, to, from, bytes, error);
}

bool hone_builtins_download_content(struct hone_builtins *builtins, void *to, const struct hone_content *from,
                                    struct hone_type type, uint64_t first, uint64_t count, struct hone_error *error)
{
    uint64_t width = hone_scalar_bytes(type);
    if (from->buffer && !from->nudge.span) {
        if (!hone_builtins_download(builtins, to, (struct hone_address){from->buffer, first * width}, count * width,
                                    error))
            return false;
        hone_scalars_round(type.kind, from->rounding, to, count);
        return true;
    }
    struct hone_content rest = *from;
    rest.draw.seed += first * HONE_DRAW_STEP;
    struct hone_series made = {{hone_builtins_allocate(builtins, count * width, error), 0}, type, count};
    bool done = made.address.buffer && hone_builtins_write(builtins, made, &rest, error) &&
                hone_builtins_download(builtins, to, made.address, count * width, error);
    hone_builtins_release(builtins, made.address.buffer);
    return done;
}

struct hone_pattern hone_pattern_of(const void *scalar, uint32_t bytes)
{
    struct hone_pattern pattern;
    for (uint32_t at = 0; at < PACKET_BYTES; at += bytes)
        memcpy((char *)&pattern + at, scalar, bytes);
    return pattern;
}

bool hone_builtins_fill(struct hone_builtins *builtins, struct hone_address to, uint64_t begin, uint64_t end,
                        struct hone_pattern pattern, struct hone_error *error)
{
    struct call call = {builtins->untyped[HONE_BUILTIN_FILL], (end - begin) / PACKET_BYTES, .buffers = {to},
                        NUMBERS(begin, end, pattern.words[0], pattern.words[1])};
    return begin == end || launch(builtins, &call, error);
}

bool hone_builtins_pad(struct hone_builtins *builtins, struct hone_series data, uint64_t bits, struct hone_error *error)
{
    uint64_t elements = data.type.roles == HONE_LANES_PADDED ? data.count / data.type.lanes : 0;
    struct call call = {builtins->untyped[HONE_BUILTIN_PAD], elements, .buffers = {data.address},
                        NUMBERS(elements, hone_scalar_bytes(data.type), bits)};
    return !elements || launch(builtins, &call, error);
}

static enum hone_form form_of(enum hone_type_kind kind)
{
    switch (kind) {
    case HONE_TYPE_E4M3:
        return HONE_FORM_E4M3;
    case HONE_TYPE_E5M2:
        return HONE_FORM_E5M2;
    case HONE_TYPE_HALF:
        return HONE_FORM_HALF;
    case HONE_TYPE_BFLOAT16:
        return HONE_FORM_BFLOAT16;
    case HONE_TYPE_FLOAT32:
        return HONE_FORM_FLOAT32;
    case HONE_TYPE_FLOAT64:
        return HONE_FORM_FLOAT64;
    default:
        return hone_type_traits[kind].is_signed ? HONE_FORM_SIGNED : HONE_FORM_UNSIGNED;
    }
}

/* The least whole number that is not below `bound`, modulo 2^64. */
static uint64_t whole_bound(struct hone_value bound)
{
    if (bound.kind != HONE_VALUE_FLOAT)
        return (uint64_t)bound.integer;
    double whole = ceil(bound.real);
    return whole >= 0x1p64 ? 0 : whole >= 0 ? (uint64_t)whole : (uint64_t)(int64_t)fmax(whole, -0x1p63);
}

struct hone_draw hone_draw_of(enum hone_type_kind kind, uint64_t seed, struct hone_value low, struct hone_value high,
                              uint32_t octaves)
{
    double from = hone_value_real(low), until = hone_value_real(high);
    if (kind == HONE_TYPE_FLOAT64)
        return (struct hone_draw){hone_mix(seed), double_bits(from), double_bits(until - from),
                                  double_bits(nextafter(until, from)), octaves};
    double most = nextafterf((float)until, (float)from);
    /* Rounding toward zero would take these far out of a range that does not span zero. */
    if (hone_is_fp8(kind))
        hone_fp8_range(kind, from, until, &from, &most);
    if (hone_type_traits[kind].is_float)
        return (struct hone_draw){hone_mix(seed), float_bits(from), float_bits(until - from), float_bits(most),
                                  octaves};
    return (struct hone_draw){hone_mix(seed), whole_bound(low), whole_bound(high) - whole_bound(low), 0, octaves};
}

/* Writes a draw with the spare slot, and compares with it with any other. */
static bool launch_random(struct hone_builtins *builtins, uint32_t slot, struct hone_series data,
                          const struct hone_draw *draw, struct hone_error *error)
{
    struct call call = {builtins->untyped[HONE_BUILTIN_RANDOM], data.count,
                        .buffers = {data.address, {builtins->report, 0}},
                        NUMBERS(slot, data.count, hone_scalar_bytes(data.type), form_of(data.type.kind), draw->seed,
                                draw->least, draw->span, draw->most, draw->octaves)};
    return launch(builtins, &call, error);
}

static bool launch_nudge(struct hone_builtins *builtins, struct hone_series data, const struct hone_nudge *nudge,
                         struct hone_error *error)
{
    struct call call = {builtins->untyped[HONE_BUILTIN_NUDGE], data.count, .buffers = {data.address},
                        NUMBERS(data.count, hone_scalar_bytes(data.type),
                                hone_type_traits[data.type.kind].mantissa_bits, hone_mix(nudge->seed),
                                (uint64_t)nudge->least, nudge->span, nudge->keeps_whole, nudge->rarity,
                                hone_nudge_shift(nudge, data.type.kind))};
    return launch(builtins, &call, error);
}

static bool launch_convert(struct hone_builtins *builtins, struct hone_series to, struct hone_series from,
                           uint64_t rounding_form, struct hone_error *error)
{
    struct call call = {builtins->convert, to.count, .buffers = {to.address, from.address},
                        NUMBERS(to.count, form_of(to.type.kind), form_of(from.type.kind), rounding_form)};
    return !to.count || launch(builtins, &call, error);
}

bool hone_builtins_convert(struct hone_builtins *builtins, struct hone_series to, struct hone_series from,
                           struct hone_error *error)
{
    return launch_convert(builtins, to, from, 0, error);
}

bool hone_builtins_round(struct hone_builtins *builtins, struct hone_series data, enum hone_type_kind rounding,
                         struct hone_error *error)
{
    return rounding == HONE_UNROUNDED || launch_convert(builtins, data, data, form_of(rounding), error);
}

bool hone_builtins_write(struct hone_builtins *builtins, struct hone_series to, const struct hone_content *content,
                         struct hone_error *error)
{
    const struct hone_device_handle *handle = &builtins->handle;
    uint64_t bytes = hone_series_bytes(to);
    if (!bytes)
        return true;
    bool queued;
    if (content->buffer)
        queued = handle->ops->copy(handle->device, to.address, (struct hone_address){content->buffer, 0}, bytes, error);
    else if (content->draw.octaves)
        queued = launch_random(builtins, HONE_SPARE_SLOT, to, &content->draw, error);
    else
        queued = hone_builtins_fill(builtins, to.address, 0, bytes, content->pattern, error);
    return queued && hone_builtins_round(builtins, to, content->rounding, error) &&
           (!content->nudge.span || launch_nudge(builtins, to, &content->nudge, error));
}

bool hone_builtins_save(struct hone_builtins *builtins, struct hone_buffer *to, struct hone_series from,
                        struct hone_error *error)
{
    return !from.count || builtins->handle.ops->copy(builtins->handle.device, (struct hone_address){to, 0},
                                                     from.address, hone_series_bytes(from), error);
}

bool hone_builtins_clear(struct hone_builtins *builtins, uint32_t first, uint32_t count, struct hone_error *error)
{
    uint64_t bytes = sizeof(struct hone_finding);
    return hone_builtins_fill(builtins, (struct hone_address){builtins->report, 0}, first * bytes,
                              (first + count) * bytes, (struct hone_pattern){0}, error);
}

bool hone_builtins_read(struct hone_builtins *builtins, struct hone_error *error)
{
    return hone_builtins_download(builtins, builtins->findings, (struct hone_address){builtins->report, 0},
                                  builtins->slot_count * sizeof(struct hone_finding), error);
}

static uint64_t sum_of(const struct hone_wide_sum *wide_sum)
{
    uint64_t sum = 0;
    for (int way = 0; way < HONE_WIDE_SUM_WAYS; way++)
        sum += (uint64_t)wide_sum->high[way] << 32 | wide_sum->low[way];
    return sum;
}

struct hone_found hone_builtins_found(const struct hone_builtins *builtins, uint32_t slot)
{
    const struct hone_finding *finding = &builtins->findings[slot];
    struct hone_found found = {.count = sum_of(&finding->count),
                               .total = sum_of(&finding->total),
                               .largest = float_of(finding->largest),
                               .largest_relative = float_of(finding->largest_relative)};
    for (uint64_t segment = HONE_SEGMENT_COUNT; segment--;)
        if (finding->first[segment])
            found.first = segment << HONE_SEGMENT_BITS | ~finding->first[segment];
    return found;
}

bool hone_builtins_differ(struct hone_builtins *builtins, uint32_t slot, struct hone_series data, uint64_t first,
                          const struct hone_content *content, struct hone_error *error)
{
    if (!content->buffer && content->draw.octaves)
        return launch_random(builtins, slot, data, &content->draw, error);
    uint64_t width = hone_scalar_bytes(data.type);
    struct hone_address other = content->buffer ? (struct hone_address){content->buffer, 0} : data.address;
    struct call call = {builtins->untyped[HONE_BUILTIN_DIFFER], (data.count - first) * width / PACKET_BYTES,
                        .buffers = {data.address, other, {builtins->report, 0}},
                        NUMBERS(slot, first * width, data.count * width, (uint64_t)__builtin_ctzll(width),
                                content->buffer != NULL, content->pattern.words[0], content->pattern.words[1])};
    return launch(builtins, &call, error);
}

bool hone_builtins_compare(struct hone_builtins *builtins, uint32_t slot, struct hone_series actual,
                           struct hone_buffer *expected, const struct hone_tolerance *tolerance,
                           struct hone_error *error)
{
    struct hone_buffer *response = tolerance->response;
    struct call call = {
        builtins->typed[actual.type.kind][HONE_BUILTIN_COMPARE], hone_series_bytes(actual) / PACKET_BYTES,
        .buffers = {actual.address, {expected, 0}, {response ? response : expected, 0}, {builtins->report, 0}},
        NUMBERS(slot, actual.count, real_bits(builtins, tolerance->absolute), real_bits(builtins, tolerance->relative),
                real_bits(builtins, response ? tolerance->gain : 0), real_bits(builtins, tolerance->outlier_factor),
                real_bits(builtins, tolerance->outlier_floor), real_bits(builtins, tolerance->typical),
                real_bits(builtins, tolerance->unit), real_bits(builtins, tolerance->ceiling),
                real_bits(builtins, tolerance->jump), real_bits(builtins, tolerance->step),
                actual.type.roles == HONE_LANES_COMPLEX)};
    return launch(builtins, &call, error);
}

bool hone_builtins_respond(struct hone_builtins *builtins, uint32_t slot, struct hone_series moved,
                           struct hone_buffer *expected, struct hone_buffer *response, double gain, double typical,
                           double share, struct hone_error *error)
{
    struct call call = {builtins->typed[moved.type.kind][HONE_BUILTIN_RESPOND], moved.count,
                        .buffers = {moved.address, {expected, 0}, {response, 0}, {builtins->report, 0}},
                        NUMBERS(slot, moved.count, real_bits(builtins, gain), real_bits(builtins, typical),
                                real_bits(builtins, share), moved.type.roles == HONE_LANES_COMPLEX)};
    return launch(builtins, &call, error);
}

bool hone_builtins_neighbours(struct hone_builtins *builtins, struct hone_series expected, struct hone_buffer *response,
                              double gain, double ceiling, struct hone_error *error)
{
    struct call call = {
        builtins->typed[expected.type.kind][HONE_BUILTIN_NEIGHBOURS], expected.count,
        .buffers = {expected.address, {response, 0}},
        NUMBERS(expected.count, expected.type.lanes, real_bits(builtins, gain), real_bits(builtins, ceiling))};
    return launch(builtins, &call, error);
}

bool hone_builtins_digest(struct hone_builtins *builtins, uint32_t slot, struct hone_series data,
                          struct hone_error *error)
{
    uint64_t elements = data.count / data.type.lanes;
    struct call call = {builtins->untyped[HONE_BUILTIN_DIGEST], elements,
                        .buffers = {data.address, {builtins->report, 0}},
                        NUMBERS(slot, elements, hone_type_bytes(data.type))};
    return launch(builtins, &call, error);
}

bool hone_builtins_checksum(struct hone_builtins *builtins, struct hone_series data, uint64_t *checksum,
                            struct hone_error *error)
{
    struct hone_series packets = {
        data.address, {HONE_TYPE_UINT128, .lanes = 1}, (hone_series_bytes(data) + PACKET_BYTES - 1) / PACKET_BYTES};
    if (!hone_builtins_clear(builtins, HONE_SPARE_SLOT, 1, error) ||
        !hone_builtins_digest(builtins, HONE_SPARE_SLOT, packets, error) || !hone_builtins_read(builtins, error))
        return false;
    *checksum = hone_builtins_found(builtins, HONE_SPARE_SLOT).total;
    return true;
}

bool hone_builtins_classify(struct hone_builtins *builtins, struct hone_series data, struct hone_found *found,
                            struct hone_error *error)
{
    uint64_t largest = hone_type_traits[data.type.kind].is_float ? hone_largest_float_bits(data.type.kind) : 0;
    struct call call = {builtins->untyped[HONE_BUILTIN_CLASSIFY], data.count,
                        .buffers = {data.address, {builtins->report, 0}},
                        NUMBERS(HONE_SPARE_SLOT, data.count, hone_scalar_bytes(data.type), largest)};
    if (!hone_builtins_clear(builtins, HONE_SPARE_SLOT, 1, error) || !launch(builtins, &call, error) ||
        !hone_builtins_read(builtins, error))
        return false;
    *found = hone_builtins_found(builtins, HONE_SPARE_SLOT);
    return true;
}

bool hone_builtins_displace(struct hone_builtins *builtins, struct hone_buffer *zeros, uint64_t bytes,
                            struct hone_error *error)
{
    struct call call = {builtins->untyped[HONE_BUILTIN_DISPLACE], bytes / PACKET_BYTES, .buffers = {{zeros, 0}},
                        NUMBERS(bytes / PACKET_BYTES)};
    return launch(builtins, &call, error);
}

bool hone_builtins_evict(struct hone_builtins *builtins, struct hone_address data, uint64_t bytes,
                         struct hone_error *error)
{
    struct call call = {builtins->untyped[HONE_BUILTIN_EVICT], bytes / PACKET_BYTES,
                        .buffers = {data, {builtins->report, 0}}, NUMBERS(HONE_SPARE_SLOT, bytes)};
    return launch(builtins, &call, error);
}

bool hone_builtins_gate(struct hone_builtins *builtins, struct hone_buffer *words, uint32_t ticket, double patience_s,
                        struct hone_error *error)
{
    struct call call = {builtins->untyped[HONE_BUILTIN_GATE], 1, .buffers = {{words, 0}},
                        NUMBERS(ticket, (uint64_t)(patience_s * 1e9))};
    return launch(builtins, &call, error);
}

/* Fills a buffer, spoils a few bytes, and expects to find just those. */
static bool prove(struct hone_builtins *builtins, struct hone_buffer *buffer, uint64_t bytes, struct hone_error *error)
{
    const uint64_t first = bytes / 2 + 3, count = 21;
    struct hone_series all = {{buffer, 0}, {HONE_TYPE_UINT8, .lanes = 1}, bytes};
    struct hone_content right = {.pattern = {{0x0807060504030201, 0x100F0E0D0C0B0A09}}};
    if (!hone_builtins_clear(builtins, 0, builtins->slot_count, error) ||
        !hone_builtins_write(builtins, all, &right, error) ||
        !hone_builtins_fill(builtins, all.address, first, first + count, (struct hone_pattern){0}, error) ||
        !hone_builtins_differ(builtins, HONE_SPARE_SLOT, all, 0, &right, error) || !hone_builtins_read(builtins, error))
        return false;
    struct hone_found found = hone_builtins_found(builtins, HONE_SPARE_SLOT);
    if (found.count != count || found.first != first)
        return hone_fail(error, HONE_FAULT_DEVICE, "they give wrong results on this device");
    if (!hone_builtins_evict(builtins, all.address, bytes, error) || !hone_builtins_read(builtins, error))
        return false;
    builtins->can_evict = hone_builtins_found(builtins, HONE_SPARE_SLOT).count == count;
    return true;
}

bool hone_builtins_start(struct hone_builtins *builtins, uint32_t argument_count, struct hone_error *error)
{
    const uint64_t proof_bytes = 1 << 16;
    builtins->slot_count = hone_slot(argument_count, 0);
    builtins->findings = hone_alloc(builtins->slot_count, sizeof *builtins->findings);
    builtins->report = hone_builtins_allocate(builtins, builtins->slot_count * sizeof *builtins->findings, error);
    struct hone_buffer *buffer = builtins->report ? hone_builtins_allocate(builtins, proof_bytes, error) : NULL;
    bool proven = buffer && prove(builtins, buffer, proof_bytes, error);
    hone_builtins_release(builtins, buffer);
    return proven;
}

void hone_builtins_stop(struct hone_builtins *builtins)
{
    hone_builtins_release(builtins, builtins->report);
    if (builtins->module)
        builtins->handle.ops->unload(builtins->handle.device, builtins->module);
    free(builtins->findings);
}
