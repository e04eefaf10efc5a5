/* Sharing a node's cores among the ranks of a job. */
#ifndef HONE_ENGINE_MPI_CORES_H
#define HONE_ENGINE_MPI_CORES_H

#include <sched.h>
#include <stdint.h>

/* The CPUs of one rank. */
struct hone_cores {
    cpu_set_t bound;   /* where the launcher put it */
    cpu_set_t allowed; /* where the launcher could have put it */
};

void hone_cores_observe(struct hone_cores *cores);

/* Lists the node's CPUs so that those that share a core or a cache stand together. Returns how many. */
uint32_t hone_cores_order(uint32_t order[CPU_SETSIZE]);

/* The share of rank `index` among a node's `count` ranks. A binding that already divides all the job's cores is kept,
 * as it may be the one nearest to the rank's GPU. With more ranks than cores, every rank may run on all.
 * Returns how many cores the rank may keep busy. */
uint32_t hone_cores_share(const struct hone_cores *ranks, uint32_t count, uint32_t index, const uint32_t *order,
                          uint32_t order_count, cpu_set_t *share);

#endif
