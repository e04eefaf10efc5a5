/* The values of parameters and expressions. */
#ifndef HONE_CORE_EXPR_VALUE_H
#define HONE_CORE_EXPR_VALUE_H

#include "core/base/bytes.h"

enum hone_value_kind {
    HONE_VALUE_BOOL,
    HONE_VALUE_INT,
    HONE_VALUE_FLOAT,
    HONE_VALUE_STRING,
    HONE_VALUE_LIST,
};

/* A value owns nothing: strings and items belong to whoever made it, usually an arena. */
struct hone_value {
    enum hone_value_kind kind;
    uint32_t count; /* of a list's items */
    union {
        int64_t integer; /* a bool too, as 0 or 1 */
        double real;
        const char *string;
        const struct hone_value *items;
    };
};

static inline struct hone_value hone_bool(bool truth)
{
    return (struct hone_value){.kind = HONE_VALUE_BOOL, .integer = truth};
}

static inline struct hone_value hone_int(int64_t integer)
{
    return (struct hone_value){.kind = HONE_VALUE_INT, .integer = integer};
}

static inline struct hone_value hone_float(double real)
{
    return (struct hone_value){.kind = HONE_VALUE_FLOAT, .real = real};
}

static inline struct hone_value hone_string(const char *string)
{
    return (struct hone_value){.kind = HONE_VALUE_STRING, .string = string};
}

static inline bool hone_value_is_number(struct hone_value value)
{
    return value.kind <= HONE_VALUE_FLOAT;
}

/* A number as a double. */
static inline double hone_value_real(struct hone_value value)
{
    return value.kind == HONE_VALUE_FLOAT ? value.real : (double)value.integer;
}

/* Whether a 64-bit integer holds it. */
static inline bool hone_real_is_whole(double real)
{
    return real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real;
}

/* A long double holds every 64-bit integer and every double. */
static inline long double hone_value_exact(struct hone_value number)
{
    return number.kind == HONE_VALUE_FLOAT ? (long double)number.real : (long double)number.integer;
}

/* Python's == and bool(). */
bool hone_value_equal(struct hone_value a, struct hone_value b);
bool hone_value_truth(struct hone_value value);

/* A copy whose strings and items live in `arena`. */
struct hone_value hone_value_copy(struct hone_value value, struct hone_arena *arena);

/* Appends a value as users read and type it: a string bare, a bool as true or false, a float with the fewest digits
 * that read back exactly and always with a point or an exponent. */
void hone_value_format(struct hone_value value, struct hone_bytes *text);

/* What hone_value_format writes, in `arena`. */
const char *hone_value_text(struct hone_value value, struct hone_arena *arena);

#endif
