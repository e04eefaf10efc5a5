#include "core/space/voters.h"

#include <stdlib.h>
#include <string.h>

/* Writes `point` with the values of `configuration`, apart from the parameters that change the output. */
static void combine(const struct hone_layout *layout, const hone_choice *point, const hone_choice *configuration,
                    hone_choice *combined)
{
    for (uint32_t d = 0; d < layout->count; d++)
        combined[d] =
            d < layout->parameter_count && !layout->dimensions[d].changes_output ? configuration[d] : point[d];
}

bool hone_move_to_defaults(const struct hone_space *space, const hone_choice *defaults, hone_choice *point)
{
    const struct hone_layout *layout = hone_space_layout(space);
    hone_choice moved[HONE_MAX_DIMENSIONS];
    combine(layout, point, defaults, moved);
    bool is_valid = hone_space_contains(space, moved);
    if (is_valid)
        memcpy(point, moved, layout->count * sizeof *point);
    return is_valid;
}

uint32_t hone_nominate_voters(const struct hone_space *space, const hone_choice *defaults,
                              const hone_choice *named_baseline, const hone_choice *point, hone_choice *candidates,
                              bool *defaults_first)
{
    const struct hone_layout *layout = hone_space_layout(space);
    combine(layout, point, named_baseline ? named_baseline : point, candidates);
    *defaults_first = !named_baseline && hone_move_to_defaults(space, defaults, candidates);
    if (named_baseline)
        return 1;
    hone_choice *spread = hone_alloc(HONE_MOST_CANDIDATES, layout->parameter_count * sizeof *spread);
    size_t count = hone_space_spread(space, candidates, HONE_MOST_CANDIDATES, spread);
    for (size_t i = 1; i < count; i++)
        combine(layout, point, spread + i * layout->parameter_count, candidates + i * layout->count);
    free(spread);
    return (uint32_t)count;
}
