/* The cores that this process may run on. */
#ifndef HONE_CORE_BASE_AFFINITY_H
#define HONE_CORE_BASE_AFFINITY_H

#include <sched.h>
#include <stdint.h>

/* Their number, or `if_unknown` where the system does not tell. */
static inline uint32_t hone_allowed_cores(uint32_t if_unknown)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed) : if_unknown;
}

#endif
