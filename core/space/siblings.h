/* How near to each other the values of Select axes are. */
#ifndef HONE_CORE_SPACE_SIBLINGS_H
#define HONE_CORE_SPACE_SIBLINGS_H

#include "core/space/layout.h"

enum {
    HONE_MOST_NEIGHBOURS = 32,
};

/* For numbers, about how many doublings lead from one to the other; for shapes, the sum over their parts. Other values
 * that differ are 1 apart. It is 0 only for equal values. */
double hone_value_distance(struct hone_value a, struct hone_value b);

struct hone_neighbour {
    uint32_t sibling; /* its number within the family */
    double distance;  /* summed over the Select axes */
};

/* Writes the siblings that are nearest to one, the nearest first, and returns how many. In a family of many hundreds it
 * looks only at those that are listed near it. */
uint32_t hone_sibling_neighbours(const struct hone_layout *layout, uint32_t sibling,
                                 struct hone_neighbour neighbours[HONE_MOST_NEIGHBOURS]);

#endif
