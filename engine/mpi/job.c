#include "engine/mpi/job.h"

#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/base/random.h"
#include "engine/mpi/cores.h"

/* What MPI allocates while it starts is never freed, and once it has unloaded its plug-ins that cannot be told from a
 * leak of hone's. So LeakSanitizer is off during the start, and makes its check before MPI ends. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define LEAK_CHECKER(action) __lsan_##action()
#else
#define LEAK_CHECKER(action) (void)0
#endif

#ifdef OMPI_MAJOR_VERSION
#define IS_OPEN_MPI_4 (OMPI_MAJOR_VERSION < 5)
#else
#define IS_OPEN_MPI_4 false
#endif

#define HWLOC_WITHOUT_GPUS "-opencl,-cuda,-nvml,-rsmi,-levelzero,-gl"

enum {
    WAIT_MICROSECONDS = 1000,
};

/* A blocking MPI call would spin a whole core. */
static void sleep_until_done(MPI_Request request)
{
    int done = 0;
    while (MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        usleep(WAIT_MICROSECONDS);
}

static void broadcast(void *data, size_t size)
{
    MPI_Request request;
    MPI_Ibcast(data, (int)size, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
    sleep_until_done(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Where Slurm does not confine a job, its ranks see cores that are not theirs. */
static uint32_t slurm_core_limit(void)
{
    const char *text = getenv("SLURM_CPUS_ON_NODE");
    unsigned long granted = text ? strtoul(text, NULL, 10) : 0;
    return granted && granted < UINT32_MAX ? (uint32_t)granted : UINT32_MAX;
}

static void find_placement(struct hone_placement *placement)
{
    MPI_Comm node;
    int index, count;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &index);
    MPI_Comm_size(node, &count);
    placement->local_rank = (uint32_t)index;
    placement->local_count = (uint32_t)count;

    struct hone_cores own, *all = hone_alloc(placement->local_count, sizeof *all);
    hone_cores_observe(&own);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, node);
    MPI_Comm_free(&node);

    uint32_t order[CPU_SETSIZE], order_count = count > 1 ? hone_cores_order(order) : 0;
    cpu_set_t share;
    uint32_t cores = hone_cores_share(all, placement->local_count, placement->local_rank, order, order_count, &share);
    if (sched_setaffinity(0, sizeof share, &share) != 0)
        cores = (uint32_t)CPU_COUNT(&own.bound);
    cores = HONE_MIN(cores, slurm_core_limit() / placement->local_count);
    placement->cores = HONE_MAX(cores, 1);
    free(all);
}

/* Of several MIG instances, a driver before R570 shows a process only the first. So a rank names just its own. */
static void choose_mig_instance(const struct hone_placement *placement)
{
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    if (!list || !strstr(list, "MIG-") || placement->local_count == 1)
        return;
    uint32_t count = 1;
    for (const char *at = list; *at; at++)
        count += *at == ',' && at[1];
    for (uint32_t skipped = hone_placement_device(placement, count); skipped; skipped--)
        list += strcspn(list, ",") + 1;
    char *own = hone_format("%.*s", (int)strcspn(list, ","), list);
    setenv("CUDA_VISIBLE_DEVICES", own, 1);
    free(own);
}

/* Slurm's PMI-1 joins a step's tasks with no variable of PMI's, if Open MPI 4 has the component s1. A child asks for
 * that, as asking fixes Open MPI's settings. */
static bool is_joined_by_slurms_pmi_1(void)
{
    const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
    if (!IS_OPEN_MPI_4 || !tasks || strcmp(tasks, "1") == 0)
        return false;
    int provided, index, status;
    pid_t child = fork();
    if (child == 0)
        _exit(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided) || MPI_T_cvar_get_index("pmix_s1_priority", &index));
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

void hone_job_start(struct hone_job *job)
{
    *job = (struct hone_job){.launched = getenv("PMIX_RANK") || getenv("PMI_RANK") || getenv("PMI_FD") ||
                                         is_joined_by_slurms_pmi_1()};
    if (!job->launched) {
        /* Alone, Open MPI need not start a daemon or probe networks, which takes most of half a second. */
        setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
        setenv("OMPI_MCA_pml", "ob1", 0);
        setenv("OMPI_MCA_btl", "self", 0);
        /* All such jobs of a user would share one session folder, which the first to end removes under the others. */
        setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
        /* In a step of Slurm's it would look for a PMIx server, and abort as there is none. */
        if (IS_OPEN_MPI_4)
            unsetenv("SLURM_STEP_ID");
    }
    /* Open MPI's wheel spends a second on libfabric. hone's messages are few and small, so TCP serves between nodes. */
    if (HONE_SELF_CONTAINED) {
        setenv("OMPI_MCA_pml", "ob1", 0);
        setenv("OMPI_MCA_btl", "self,sm,tcp", 0);
    }
    /* MPI maps the node with hwloc, whose plug-ins would start every vendor's GPU driver inside the rank. Alone,
     * it has no network card to choose, so hwloc need not read each PCI device, which is slow. */
    setenv("HWLOC_COMPONENTS", job->launched ? HWLOC_WITHOUT_GPUS : HWLOC_WITHOUT_GPUS ",-pci,-linuxio", 0);
    int provided, rank, size;
    LEAK_CHECKER(disable);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    job->rank = (uint32_t)rank;
    job->size = (uint32_t)size;
    job->launched |= size > 1;
    job->is_lone_task = size == 1 && hone_lone_task_find(&job->lone_task);
    gethostname(job->host, sizeof job->host - 1);
    find_placement(&job->placement);
    choose_mig_instance(&job->placement);

    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    job->placement.job = hone_mix(hone_mix((uint64_t)now.tv_sec << 32 | (uint64_t)now.tv_nsec) + (uint64_t)getpid());
    broadcast(&job->placement.job, sizeof job->placement.job);
    LEAK_CHECKER(enable);
}

void hone_job_broadcast(const struct hone_job *job, struct hone_bytes *bytes)
{
    uint64_t size = bytes->size;
    broadcast(&size, sizeof size);
    if (job->rank) {
        hone_bytes_truncate(bytes, 0);
        hone_bytes_extend(bytes, size);
    }
    if (size)
        broadcast(bytes->data, size);
}

void hone_job_gather(const void *own, size_t size, void *all)
{
    MPI_Request request;
    MPI_Igather(own, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
    sleep_until_done(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void hone_job_print_past_launcher(void)
{
    char path[64], name[16] = "";
    snprintf(path, sizeof path, "/proc/%d/comm", getppid());
    FILE *file = fopen(path, "re");
    bool is_mpirun_5 = file && fgets(name, sizeof name, file) && strcmp(name, "prterun\n") == 0;
    if (file)
        fclose(file);
    for (int fd = STDOUT_FILENO; is_mpirun_5 && fd <= STDERR_FILENO; fd++) {
        snprintf(path, sizeof path, "/proc/%d/fd/%d", getppid(), fd);
        /* Opening a pipe that has lost its reader would block. */
        int theirs = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
        if (theirs < 0)
            continue;
        fcntl(theirs, F_SETFL, O_APPEND);
        dup2(theirs, fd);
        close(theirs);
    }
}

void hone_job_finish(void)
{
    int started;
    if (MPI_Initialized(&started) != MPI_SUCCESS || !started)
        return;
    LEAK_CHECKER(do_leak_check);
    MPI_Finalize();
}

void hone_job_abort(int exit_code)
{
    fflush(NULL);
    MPI_Abort(MPI_COMM_WORLD, exit_code);
    _exit(exit_code);
}
