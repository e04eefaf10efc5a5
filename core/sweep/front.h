/* The front of one search, from its rows and its playoff. The playoff's word counts over that of the rows, so no member
 * dominates another. */
#ifndef HONE_CORE_SWEEP_FRONT_H
#define HONE_CORE_SWEEP_FRONT_H

#include "core/sweep/pareto.h"

/* A configuration that took part in the playoff. */
struct hone_front_entrant {
    struct hone_scored played;
    struct hone_costs stored; /* by its rows */
    double noise;             /* the share by which another may be ahead in a timed objective and yet no better */
};

/* `points` has the `count` configurations as their rows have them, the entrants included. Overwrites it with the front,
 * in the order of hone_costs_compare, and returns its size. That has:
 * - the entrants that no other dominates, less those that only noise puts ahead of a member. The winner always stays;
 * - those of the rows' own front that did not play, if they fit in between. */
size_t hone_front_choose(const struct hone_objectives *objectives, const struct hone_front_entrant *entrants,
                         size_t entrant_count, struct hone_scored *points, size_t count);

#endif
