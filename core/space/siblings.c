#include "core/space/siblings.h"

#include <math.h>

enum {
    REACH = 128, /* siblings that are looked at on either side */
};

double hone_value_distance(struct hone_value a, struct hone_value b)
{
    if (a.kind == HONE_VALUE_LIST && b.kind == HONE_VALUE_LIST && a.count == b.count) {
        double sum = 0;
        for (uint32_t i = 0; i < a.count; i++)
            sum += hone_value_distance(a.items[i], b.items[i]);
        return sum;
    }
    if (hone_value_equal(a, b))
        return 0;
    if (!hone_value_is_number(a) || !hone_value_is_number(b))
        return 1;
    double x = hone_value_real(a), y = hone_value_real(b);
    /* asinh is a logarithm that also has a place for 0 and below. */
    return fmax(x > 0 && y > 0 ? fabs(log2(x) - log2(y)) : fabs(asinh(x) - asinh(y)) / M_LN2, 1e-9);
}

static double sibling_distance(const struct hone_layout *layout, uint32_t a, uint32_t b)
{
    double sum = 0;
    for (uint32_t d = layout->count; a != b && d-- > layout->parameter_count;) {
        const struct hone_dimension *axis = &layout->dimensions[d];
        if (!axis->selects)
            continue;
        sum += hone_value_distance(axis->values[a % axis->count], axis->values[b % axis->count]);
        a /= axis->count;
        b /= axis->count;
    }
    return sum;
}

uint32_t hone_sibling_neighbours(const struct hone_layout *layout, uint32_t sibling,
                                 struct hone_neighbour neighbours[HONE_MOST_NEIGHBOURS])
{
    uint32_t count = 0, end = HONE_MIN(hone_layout_sibling_count(layout), sibling + REACH + 1);
    for (uint32_t other = sibling - HONE_MIN(sibling, REACH); other < end; other++) {
        struct hone_neighbour found = {other, sibling_distance(layout, sibling, other)};
        if (other == sibling || (count == HONE_MOST_NEIGHBOURS && found.distance >= neighbours[count - 1].distance))
            continue;
        uint32_t at = count < HONE_MOST_NEIGHBOURS ? count++ : count - 1;
        for (; at && found.distance < neighbours[at - 1].distance; at--)
            neighbours[at] = neighbours[at - 1];
        neighbours[at] = found;
    }
    return count;
}
