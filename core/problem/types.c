#include "core/problem/types.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const struct hone_type_traits hone_type_traits[HONE_TYPE_KIND_COUNT] = {
    [HONE_TYPE_BOOL] = {"bool", NULL, 1, false, false, 0},
    [HONE_TYPE_INT8] = {"int8", "char", 1, false, true, 0},
    [HONE_TYPE_INT16] = {"int16", "short", 2, false, true, 0},
    [HONE_TYPE_INT32] = {"int32", "int", 4, false, true, 0},
    [HONE_TYPE_INT64] = {"int64", "long", 8, false, true, 0},
    [HONE_TYPE_INT128] = {"int128", NULL, 16, false, true, 0},
    [HONE_TYPE_UINT8] = {"uint8", "uchar", 1, false, false, 0},
    [HONE_TYPE_UINT16] = {"uint16", "ushort", 2, false, false, 0},
    [HONE_TYPE_UINT32] = {"uint32", "uint", 4, false, false, 0},
    [HONE_TYPE_UINT64] = {"uint64", "ulong", 8, false, false, 0},
    [HONE_TYPE_UINT128] = {"uint128", NULL, 16, false, false, 0},
    [HONE_TYPE_E4M3] = {"e4m3", NULL, 1, true, true, 3},
    [HONE_TYPE_E5M2] = {"e5m2", NULL, 1, true, true, 2},
    [HONE_TYPE_HALF] = {"half", NULL, 2, true, true, 10},
    [HONE_TYPE_BFLOAT16] = {"bfloat16", NULL, 2, true, true, 7},
    [HONE_TYPE_FLOAT32] = {"float32", "float", 4, true, true, 23},
    [HONE_TYPE_FLOAT64] = {"float64", "double", 8, true, true, 52},
    [HONE_TYPE_OTHER] = {"other", "custom", 1, false, false, 0},
};

const char *const hone_operation_names[HONE_OPERATION_KIND_COUNT] = {
    [HONE_OPERATION_PLUS] = "plus",
    [HONE_OPERATION_MIN] = "min",
    [HONE_OPERATION_MAX] = "max",
    [HONE_OPERATION_OTHER] = "other",
};

/* Integers are cut from and widened to 128 bits by copying their first bytes. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "hone needs a little-endian host");

/* An integer's vector stops at four lanes, as `int8` and `int16` are scalars. */
static uint32_t lanes_after(const char *name, const char *stem, bool is_float)
{
    static const struct {
        const char *suffix;
        uint32_t lanes;
    } vectors[] = {{"2", 2}, {"3", 3}, {"4", 4}, {"8", 8}, {"16", 16}};
    size_t length = strlen(stem);
    if (strncasecmp(name, stem, length) != 0)
        return 0;
    for (size_t v = 0; v < HONE_COUNT_OF(vectors) && (is_float || vectors[v].lanes <= 4); v++)
        if (strcmp(name + length, vectors[v].suffix) == 0)
            return vectors[v].lanes;
    return 0;
}

const char *hone_type_name(struct hone_type type)
{
    if (type.roles != HONE_LANES_COMPLEX)
        return hone_type_traits[type.kind].name;
    return type.kind == HONE_TYPE_FLOAT32 ? "complex64" : "complex128";
}

bool hone_type_parse(const char *name, struct hone_type *type)
{
    for (enum hone_type_kind kind = HONE_TYPE_FLOAT32; kind <= HONE_TYPE_FLOAT64; kind++) {
        struct hone_type pair = {kind, 2, HONE_LANES_COMPLEX};
        if (strcasecmp(name, hone_type_name(pair)) == 0) {
            *type = pair;
            return true;
        }
    }
    for (enum hone_type_kind kind = 0; kind < HONE_TYPE_KIND_COUNT; kind++) {
        const struct hone_type_traits *traits = &hone_type_traits[kind];
        const char *stem = kind == HONE_TYPE_HALF ? traits->name : traits->alias;
        uint32_t lanes = 0;
        if (strcasecmp(name, traits->name) == 0 || (stem && strcasecmp(name, stem) == 0))
            lanes = 1;
        else if (stem && kind != HONE_TYPE_OTHER)
            lanes = lanes_after(name, stem, traits->is_float);
        if (lanes) {
            *type = (struct hone_type){kind, lanes, HONE_LANES_ALIKE};
            return true;
        }
    }
    return false;
}

enum hone_operation_kind hone_operation_parse(const char *name)
{
    enum hone_operation_kind kind = 0;
    while (kind < HONE_OPERATION_OTHER && strcasecmp(name, hone_operation_names[kind]) != 0)
        kind++;
    return kind;
}

static uint64_t sign_of(enum hone_type_kind kind)
{
    return UINT64_C(1) << (8 * hone_type_traits[kind].bytes - 1);
}

/* e4m3 has no infinity: its highest exponent holds numbers too, and one NaN. */
uint64_t hone_largest_float_bits(enum hone_type_kind kind)
{
    return sign_of(kind) - 1 - (kind == HONE_TYPE_E4M3 ? 1 : UINT64_C(1) << hone_type_traits[kind].mantissa_bits);
}

static int bias_of(enum hone_type_kind kind)
{
    return (int)(sign_of(kind) >> (hone_type_traits[kind].mantissa_bits + 1)) - 1;
}

/* The bits of a finite magnitude in a float of 8 or 16 bits, as if the exponent had no end. */
static uint64_t narrow(enum hone_type_kind kind, double size)
{
    int mantissa_bits = (int)hone_type_traits[kind].mantissa_bits, bias = bias_of(kind);
    int exponent = HONE_MAX(size == 0 ? -bias : ilogb(size), 1 - bias);
    /* The leading bit of the significand adds one to the exponent field, and so does a carry out of the rounding. */
    return ((uint64_t)(exponent + bias - 1) << mantissa_bits) + (uint64_t)rint(scalbn(size, mantissa_bits - exponent));
}

static double widen(enum hone_type_kind kind, uint64_t bits)
{
    int mantissa_bits = (int)hone_type_traits[kind].mantissa_bits, bias = bias_of(kind);
    uint64_t size = bits & (sign_of(kind) - 1);
    int exponent = (int)(size >> mantissa_bits), fraction = (int)size & ((1 << mantissa_bits) - 1);
    double magnitude;
    if (size > hone_largest_float_bits(kind))
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent == 0)
        magnitude = scalbn(fraction, 1 - bias - mantissa_bits);
    else
        magnitude = scalbn(fraction + (1 << mantissa_bits), exponent - bias - mantissa_bits);
    return bits & sign_of(kind) ? -magnitude : magnitude;
}

bool hone_fp8_range(enum hone_type_kind kind, double low, double high, double *least, double *most)
{
    *least = INFINITY;
    *most = -INFINITY;
    for (uint64_t bits = 0; bits <= UINT8_MAX; bits++) {
        double real = widen(kind, bits);
        if (low <= real && real < high) {
            *least = real < *least ? real : *least;
            *most = real > *most ? real : *most;
        }
    }
    return *least <= *most;
}

static bool store_short_float(enum hone_type_kind kind, double real, void *scalar)
{
    uint64_t largest = hone_largest_float_bits(kind), bits = isfinite(real) ? narrow(kind, fabs(real)) : largest + 1;
    bool fits = bits <= largest || isnan(real) || (isinf(real) && kind != HONE_TYPE_E4M3);
    if (isnan(real))
        bits |= UINT64_C(1) << (hone_type_traits[kind].mantissa_bits - 1);
    else if (!fits)
        bits = hone_is_fp8(kind) ? largest : largest + 1;
    bits |= signbit(real) ? sign_of(kind) : 0;
    memcpy(scalar, &bits, hone_type_traits[kind].bytes);
    return fits;
}

static bool store_float(enum hone_type_kind kind, struct hone_value number, void *scalar)
{
    double real = hone_value_real(number);
    if (kind == HONE_TYPE_FLOAT64) {
        memcpy(scalar, &real, sizeof real);
        return true;
    }
    if (kind == HONE_TYPE_FLOAT32) {
        float single = number.kind == HONE_VALUE_FLOAT ? (float)real : (float)number.integer;
        memcpy(scalar, &single, sizeof single);
        return !isinf(single) || isinf(real);
    }
    return store_short_float(kind, real, scalar);
}

static bool store_integer(const struct hone_type_traits *traits, struct hone_value number, void *scalar)
{
    bool negative = hone_value_real(number) < 0, whole = true;
    __uint128_t magnitude = 0;
    if (number.kind != HONE_VALUE_FLOAT) {
        magnitude = negative ? 0 - (uint64_t)number.integer : (uint64_t)number.integer;
    } else {
        double size = fabs(number.real);
        whole = size < 0x1p128 && size == trunc(size);
        if (isfinite(size))
            magnitude = size < 0x1p64 ? (uint64_t)size : (__uint128_t)fmod(size, 0x1p128);
    }
    __uint128_t bits = negative ? -magnitude : magnitude;
    memcpy(scalar, &bits, traits->bytes);
    __uint128_t largest = ~(__uint128_t)0 >> (128 - 8 * traits->bytes + traits->is_signed);
    return whole && (negative ? traits->is_signed && magnitude - 1 <= largest : magnitude <= largest);
}

bool hone_scalar_store(enum hone_type_kind kind, struct hone_value number, void *scalar)
{
    if (hone_type_traits[kind].is_float)
        return store_float(kind, number, scalar);
    if (kind != HONE_TYPE_BOOL)
        return store_integer(&hone_type_traits[kind], number, scalar);
    double real = hone_value_real(number);
    *(unsigned char *)scalar = fabs(real) >= 1;
    return real == 0 || real == 1;
}

static struct hone_value load_float(enum hone_type_kind kind, const void *scalar)
{
    union {
        double real;
        float single;
        uint64_t bits;
    } stored = {0};
    memcpy(&stored, scalar, hone_type_traits[kind].bytes);
    if (kind == HONE_TYPE_FLOAT64)
        return hone_float(stored.real);
    return hone_float(kind == HONE_TYPE_FLOAT32 ? stored.single : widen(kind, stored.bits));
}

struct hone_value hone_scalar_load(enum hone_type_kind kind, const void *scalar)
{
    const struct hone_type_traits *traits = &hone_type_traits[kind];
    if (traits->is_float)
        return load_float(kind, scalar);
    bool negative = traits->is_signed && ((const unsigned char *)scalar)[traits->bytes - 1] >= 0x80;
    __uint128_t bits = negative ? ~(__uint128_t)0 : 0;
    memcpy(&bits, scalar, traits->bytes);
    if (kind == HONE_TYPE_BOOL)
        return hone_bool(bits != 0);
    if (negative)
        return ~bits <= INT64_MAX ? hone_int((int64_t)bits) : hone_float(-(double)-bits);
    return bits <= INT64_MAX ? hone_int((int64_t)bits) : hone_float((double)bits);
}

void hone_scalars_round(enum hone_type_kind kind, enum hone_type_kind rounding, void *scalars, uint64_t count)
{
    for (uint64_t i = 0; rounding != HONE_UNROUNDED && i < count; i++) {
        char *scalar = (char *)scalars + i * hone_type_traits[kind].bytes, rounded[sizeof(double)];
        store_float(rounding, load_float(kind, scalar), rounded);
        store_float(kind, load_float(rounding, rounded), scalar);
    }
}
