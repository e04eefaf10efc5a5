#include "engine/mpi/cores.h"

#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/memory.h"

/* Whether a record of /proc/PID/FILE starts with `prefix`; if so, `number` is what follows that. */
static bool find_in_proc(pid_t pid, const char *file, int separator, const char *prefix, long *number)
{
    char path[64], *record = NULL;
    size_t capacity = 0;
    snprintf(path, sizeof path, "/proc/%ld/%s", (long)pid, file);
    FILE *stream = fopen(path, "re");
    bool found = false;
    while (stream && !found && getdelim(&record, &capacity, separator, stream) > 0)
        found = hone_starts_with(record, prefix);
    if (found)
        *number = strtol(record + strlen(prefix), NULL, 10);
    free(record);
    if (stream)
        fclose(stream);
    return found;
}

/* The mpirun, or its daemon, that started this rank; its affinity is the job's whole allocation. Wrapper scripts may
 * stand between, so it is the nearest ancestor without the rank's environment variable. 0 under any other launcher, as
 * slurmstepd may run on cores that the job does not own. */
static pid_t find_mpirun(void)
{
    const char *mark = getenv("OMPI_COMM_WORLD_RANK") ? "OMPI_COMM_WORLD_RANK=" : "MPI_LOCALRANKID=";
    long rank, ancestor = getppid();
    if (!find_in_proc(getpid(), "environ", '\0', mark, &rank))
        return 0;
    while (find_in_proc((pid_t)ancestor, "environ", '\0', mark, &rank))
        if (!find_in_proc((pid_t)ancestor, "status", '\n', "PPid:", &ancestor))
            return 0;
    return (pid_t)ancestor;
}

void hone_cores_observe(struct hone_cores *cores)
{
    CPU_ZERO(&cores->bound);
    sched_getaffinity(0, sizeof cores->bound, &cores->bound);
    pid_t mpirun = find_mpirun();
    if (!mpirun || sched_getaffinity(mpirun, sizeof cores->allowed, &cores->allowed) != 0)
        cores->allowed = cores->bound;
}

uint32_t hone_cores_order(uint32_t order[CPU_SETSIZE])
{
    uint32_t count = 0;
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return 0;
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (hwloc_topology_load(topology) == 0)
        for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));)
            if (cpu->os_index < CPU_SETSIZE)
                order[count++] = cpu->os_index;
    hwloc_topology_destroy(topology);
    return count;
}

uint32_t hone_cores_share(const struct hone_cores *ranks, uint32_t count, uint32_t index, const uint32_t *order,
                          uint32_t order_count, cpu_set_t *share)
{
    cpu_set_t allowed, bound;
    CPU_ZERO(&allowed);
    CPU_ZERO(&bound);
    uint32_t summed = 0;
    for (uint32_t i = 0; i < count; i++) {
        CPU_OR(&allowed, &allowed, &ranks[i].allowed);
        CPU_OR(&bound, &bound, &ranks[i].bound);
        summed += (uint32_t)CPU_COUNT(&ranks[i].bound);
    }
    uint32_t total = (uint32_t)CPU_COUNT(&allowed), seen = 0;
    if (CPU_EQUAL(&bound, &allowed) && summed == total) {
        *share = ranks[index].bound;
        return (uint32_t)CPU_COUNT(share);
    }
    CPU_ZERO(share);
    for (uint32_t i = 0; total >= count && i < order_count; i++)
        if (CPU_ISSET(order[i], &allowed) && seen++ * count / total == index)
            CPU_SET(order[i], share);
    if (CPU_COUNT(share))
        return (uint32_t)CPU_COUNT(share);
    *share = allowed;
    return HONE_MAX(total / HONE_MAX(count, 1), 1);
}
