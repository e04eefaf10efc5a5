/* A search's *guides* are the searches of the nearest values of its Select axes. What they find becomes its hints. */
#ifndef HONE_STRATEGIES_COMMON_GUIDES_H
#define HONE_STRATEGIES_COMMON_GUIDES_H

#include "core/space/siblings.h"
#include "strategies/common/history.h"

/* Zeroed, there are none. */
struct hone_guides {
    struct hone_guide {
        const struct hone_history *history;
        double distance;
    } items[HONE_MOST_NEIGHBOURS]; /* the nearest first */
    uint32_t count;
    const struct hone_hint *given_hints; /* those of the search's setup, which count as one more guide */
    size_t given_count;
    size_t consulted_count; /* results that the present hints were made from */
};

/* Gives the history new hints, if its guides have learnt much since the last ones. */
void hone_guides_consult(struct hone_guides *guides, struct hone_history *history);

#endif
