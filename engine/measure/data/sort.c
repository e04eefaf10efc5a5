/* A radix sort, least significant byte first: one code for every type, and linear time for the largest inputs. */
#include "engine/measure/data/sort.h"

#include <stdlib.h>
#include <string.h>

enum {
    DIGITS = 256,
    SIGN = 0x80,
};

/* One byte of one lane, as a digit whose order is that of the numbers. */
struct digit {
    size_t at, sign_at;
    uint8_t flip, flip_if_negative;
};

static inline uint8_t digit_of(const uint8_t *element, struct digit digit)
{
    return element[digit.at] ^ (element[digit.sign_at] & SIGN ? digit.flip_if_negative : digit.flip);
}

/* Inlined for the usual sizes, so that moving an element is one instruction. */
static inline void scatter(const uint8_t *from, uint8_t *to, uint64_t count, size_t size, struct digit digit,
                           uint64_t *places)
{
    for (const uint8_t *element = from; element < from + count * size; element += size)
        memcpy(to + places[digit_of(element, digit)]++ * size, element, size);
}

/* False if all have the same digit, and so stay where they are. */
static bool sort_by(const uint8_t *from, uint8_t *to, uint64_t count, size_t size, struct digit digit)
{
    uint64_t places[DIGITS] = {0};
    for (uint64_t i = 0; i < count; i++)
        places[digit_of(from + i * size, digit)]++;
    if (places[digit_of(from, digit)] == count)
        return false;
    for (uint64_t d = 0, place = 0; d < DIGITS; d++) {
        place += places[d];
        places[d] = place - places[d];
    }
    if (size == sizeof(uint32_t))
        scatter(from, to, count, sizeof(uint32_t), digit, places);
    else if (size == sizeof(uint64_t))
        scatter(from, to, count, sizeof(uint64_t), digit, places);
    else
        scatter(from, to, count, size, digit, places);
    return true;
}

void hone_sort(void *elements, uint64_t count, struct hone_type type)
{
    if (count < 2)
        return;
    const struct hone_type_traits *traits = &hone_type_traits[type.kind];
    size_t size = hone_type_bytes(type), width = traits->bytes;
    uint8_t *spare = hone_alloc(count, size), *from = elements, *to = spare;
    for (size_t lane = type.lanes; lane--;)
        for (size_t byte = 0; byte < width; byte++) {
            uint8_t flip = byte == width - 1 && (traits->is_signed || traits->is_float) ? SIGN : 0;
            struct digit digit = {lane * width + byte, lane * width + width - 1, flip, traits->is_float ? 0xFF : flip};
            if (sort_by(from, to, count, size, digit)) {
                to = from;
                from = from == spare ? elements : spare;
            }
        }
    if (from == spare)
        memcpy(elements, spare, count * size);
    free(spare);
}

bool hone_sort_series(struct hone_builtins *builtins, struct hone_series series, struct hone_error *error)
{
    uint64_t bytes = series.count * hone_scalar_bytes(series.type);
    void *elements = hone_alloc(bytes, 1);
    bool done = hone_builtins_download(builtins, elements, series.address, bytes, error);
    if (done)
        hone_sort(elements, series.count / series.type.lanes, series.type);
    done = done && hone_builtins_upload(builtins, series.address, elements, bytes, error);
    free(elements);
    return done;
}
