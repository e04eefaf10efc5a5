#include "core/space/layout.h"

#include <string.h>

static uint32_t count_combinations(const struct hone_layout *layout, bool of_cases)
{
    uint32_t product = 1;
    for (uint32_t d = layout->parameter_count; d < layout->count; d++)
        if (hone_is_case_axis(&layout->dimensions[d]) == of_cases)
            product *= layout->dimensions[d].count;
    return product;
}

uint32_t hone_layout_variant_count(const struct hone_layout *layout)
{
    return count_combinations(layout, false);
}

uint32_t hone_layout_case_count(const struct hone_layout *layout)
{
    return count_combinations(layout, true);
}

uint32_t hone_layout_workload_count(const struct hone_layout *layout)
{
    return hone_layout_variant_count(layout) * hone_layout_case_count(layout);
}

uint32_t hone_first_runtime_axis(const struct hone_layout *layout)
{
    uint32_t d = layout->parameter_count;
    while (d < layout->count && layout->dimensions[d].kind != HONE_DIMENSION_RUNTIME)
        d++;
    return d;
}

uint32_t hone_first_case_axis(const struct hone_layout *layout)
{
    uint32_t d = layout->parameter_count;
    while (d < layout->count && !hone_is_case_axis(&layout->dimensions[d]))
        d++;
    return d;
}

uint32_t hone_layout_sibling_count(const struct hone_layout *layout)
{
    uint32_t product = 1;
    for (uint32_t d = layout->parameter_count; d < layout->count; d++)
        product *= layout->dimensions[d].selects ? layout->dimensions[d].count : 1;
    return product;
}

uint32_t hone_layout_workload(const struct hone_layout *layout, const hone_choice *point)
{
    uint32_t workload = 0;
    for (uint32_t d = layout->parameter_count; d < layout->count; d++)
        workload = workload * layout->dimensions[d].count + point[d];
    return workload;
}

uint32_t hone_layout_variant(const struct hone_layout *layout, const hone_choice *point)
{
    return hone_layout_workload(layout, point) / hone_layout_case_count(layout);
}

void hone_layout_set_workload(const struct hone_layout *layout, uint32_t workload, hone_choice *point)
{
    for (uint32_t d = layout->count; d-- > layout->parameter_count;) {
        point[d] = workload % layout->dimensions[d].count;
        workload /= layout->dimensions[d].count;
    }
}

void hone_layout_case_weights(const struct hone_layout *layout, double *weights)
{
    weights[0] = 1;
    for (uint32_t d = layout->count, known = 1; d-- > 0 && hone_is_case_axis(&layout->dimensions[d]);) {
        const struct hone_dimension *axis = &layout->dimensions[d];
        double total = 0;
        for (hone_choice v = 0; v < axis->count; v++)
            total += axis->weights ? axis->weights[v] : 1;
        /* Each value takes its share of the cases of the later axes. The first goes last, as it overwrites them. */
        for (hone_choice v = axis->count; v-- > 0;)
            for (uint32_t c = 0; c < known; c++)
                weights[v * known + c] = weights[c] * ((axis->weights ? axis->weights[v] : 1) / total);
        known *= axis->count;
    }
}

bool hone_layout_are_current(const struct hone_layout *layout, const hone_choice *point, uint32_t first, uint32_t end)
{
    for (uint32_t d = first; d < end; d++)
        if (point[d] >= layout->dimensions[d].count)
            return false;
    return true;
}

bool hone_layout_is_current(const struct hone_layout *layout, const hone_choice *point)
{
    return hone_layout_are_current(layout, point, 0, layout->count);
}

void hone_layout_output_key(const struct hone_layout *layout, const hone_choice *point, hone_choice *key)
{
    for (uint32_t d = 0; d < layout->count; d++)
        key[d] = d >= layout->parameter_count || layout->dimensions[d].changes_output ? point[d] : 0;
}

bool hone_layout_same_output(const struct hone_layout *layout, const hone_choice *a, const hone_choice *b)
{
    hone_choice a_key[HONE_MAX_DIMENSIONS], b_key[HONE_MAX_DIMENSIONS];
    hone_layout_output_key(layout, a, a_key);
    hone_layout_output_key(layout, b, b_key);
    return memcmp(a_key, b_key, layout->count * sizeof *a_key) == 0;
}

bool hone_layout_find(const struct hone_layout *layout, const char *name, uint32_t *index)
{
    for (*index = 0; *index < layout->count; ++*index)
        if (strcmp(layout->dimensions[*index].name, name) == 0)
            return true;
    return false;
}

bool hone_layout_find_owner(const struct hone_layout *layout, const char *name, uint32_t *index)
{
    for (*index = 0; *index < layout->count; ++*index)
        for (const char *const *part = layout->dimensions[*index].part_names; part && *part; part++)
            if (strcmp(*part, name) == 0)
                return true;
    return hone_layout_find(layout, name, index);
}

bool hone_dimension_find(const struct hone_dimension *dimension, struct hone_value value, hone_choice *choice)
{
    for (*choice = 0; *choice < dimension->count + dimension->retired_count; ++*choice)
        if (hone_value_equal(dimension->values[*choice], value))
            return true;
    return false;
}

void hone_layout_format(const struct hone_layout *layout, const hone_choice *point, uint32_t first, uint32_t end,
                        struct hone_bytes *text)
{
    for (uint32_t d = first; d < end; d++) {
        hone_bytes_printf(text, "%s%s=", d > first ? " " : "", layout->dimensions[d].name);
        hone_value_format(layout->dimensions[d].values[point[d]], text);
    }
}
