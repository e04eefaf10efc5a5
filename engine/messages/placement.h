/* A rank's place on its node. */
#ifndef HONE_ENGINE_MESSAGES_PLACEMENT_H
#define HONE_ENGINE_MESSAGES_PLACEMENT_H

#include <stdint.h>

struct hone_placement {
    uint32_t local_rank, local_count;
    uint32_t cores; /* its share; the process's affinity, which children inherit, is already set */
    uint64_t job;   /* the same on all ranks of a job, and different for each job */
};

/* Which of the devices that it sees a rank takes. */
static inline uint32_t hone_placement_device(const struct hone_placement *placement, uint32_t visible_count)
{
    return placement->local_rank % visible_count;
}

#endif
