#include "engine/measure/edges.h"

#include "engine/measure/check.h"
#include "engine/measure/second_set.h"

bool hone_check_edges(struct hone_measurer *measurer, struct hone_expected *expected,
                      struct hone_loaded_point *const *points, uint32_t count, struct hone_error *error)
{
    bool done = true;
    for (enum hone_range edge = 0; done && count && edge < HONE_RANGE_WIDE; edge++) {
        struct hone_expected *set;
        done = hone_second_set_make_edge(measurer, expected, edge, &set, error);
        for (uint32_t i = 0; done && set && i < count; i++) {
            done = hone_check_set(points[i], expected, set, HONE_BANDS_NAN, "", error);
            hone_loaded_use(points[i], expected, HONE_BANDS_NAN); /* as the set does not last */
        }
        hone_expected_destroy(set);
    }
    return done;
}
