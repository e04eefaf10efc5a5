/* The hints of a summary: where a winner is at the end of a parameter's range, and the next value could be launched. */
#ifndef HONE_IO_SUMMARY_EDGES_H
#define HONE_IO_SUMMARY_EDGES_H

#include "core/sweep/ranking.h"

/* The winner has the least or greatest `value` of a parameter, and `next`, which lies beyond it, may be better still.
 */
struct hone_edge {
    uint32_t parameter;
    bool greatest;
    struct hone_value value, next;
};

/* Reads the problem that the sweep keeps, once and only if a winner is at an edge. Start with only `sweep` set. */
struct hone_edge_finder {
    const struct hone_sweep *sweep;
    struct hone_problem *problem; /* NULL for a recording */
    bool has_read;
};

/* Writes the edges of a ranking that has a winner, at most one for each parameter, and returns their number. `tried`
 * is how many configurations of that search have a row. */
uint32_t hone_find_edges(struct hone_edge_finder *finder, const struct hone_ranking *ranking, uint64_t tried,
                         struct hone_edge *edges);

void hone_edge_finder_free(struct hone_edge_finder *finder);

#endif
