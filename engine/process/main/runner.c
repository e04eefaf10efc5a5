/* The runner's side of the protocol: it takes a turn on the device, calls the measurer, and publishes what it is doing
 * for engine/worker/supervisor.c. */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "engine/process/child.h"
#include "engine/process/main/serve.h"
#include "io/problem/read.h"

enum {
    MOST_RUNS = (1 << 24) - 1, /* the largest values of the fields of struct hone_activity */
    MOST_ENTRIES = (1 << 15) - 1,
};

/* A MEASURE, PLAYOFF, VOTER_CHECK or VOTE request, decoded. */
struct job {
    uint32_t slot, count;
    bool defaults_first;
    double due_s;
    struct hone_entry *entries;
    struct hone_binary *binaries;
    uint32_t *references;
    struct hone_outcome *outcomes;
};

static void publish(struct hone_runner_status *status, struct hone_activity activity)
{
    activity.serial++;
    status->changed_s = hone_now_s();
    status->activity = activity;
}

static void enter_stage(struct hone_runner_status *status, enum hone_stage stage, uint32_t slot, uint32_t entry)
{
    struct hone_activity last = status->activity;
    publish(status, (struct hone_activity){
                        .serial = last.serial, .stage = stage & 3, .slot = slot & 1, .entry = entry & MOST_ENTRIES});
}

static void watch_running(void *context, const struct hone_running *running)
{
    struct hone_runner_status *status = context;
    struct hone_activity activity = status->activity;
    if (activity.stage == HONE_STAGE_WORKING)
        activity.entry = running->entry & MOST_ENTRIES;
    status->usual_s = running->usual_s;
    activity.experiment = running->experiment & (HONE_EXPERIMENT_COUNT - 1);
    activity.on_second_set = running->on_second_set;
    activity.runs = HONE_MIN(running->runs, MOST_RUNS) & MOST_RUNS;
    publish(status, activity);
}

static void watch_resting(void *context)
{
    struct hone_runner_status *status = context;
    struct hone_activity activity = status->activity;
    activity.runs = 0;
    publish(status, activity);
}

static bool take_turn(struct hone_server *server, uint32_t slot, struct hone_error *error)
{
    enter_stage(server->status, HONE_STAGE_WAITING, slot, 0);
    if (!hone_turns_take(&server->turns, server->device.is_cpu, error))
        return false;
    server->status->turn_began_s = hone_now_s();
    enter_stage(server->status, HONE_STAGE_WORKING, slot, 0);
    return true;
}

static void give_turn(struct hone_server *server)
{
    hone_turns_give(&server->turns);
    enter_stage(server->status, HONE_STAGE_IDLE, 0, 0);
}

/* A process that a kernel forks must neither hide the runner's death by holding the channel, nor outlive it. */
static void detach_forked_process(void)
{
    close(HONE_CHILD_CHANNEL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getpgid(getppid()) != getpgrp()) /* the parent has ended already */
        _exit(0);
}

/* Processes that a kernel has left running would take cores from the next kernel. */
static bool has_forked_processes(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Reads the problem and initialises the driver. */
static bool load_problem_and_driver(struct hone_server *server, const struct hone_backend *backend,
                                    struct hone_reader *request, struct hone_error *error)
{
    server->problem = hone_problem_decode(request, error);
    if (server->problem && server->problem->program.has_launchers)
        hone_backends_expect_launchers();
    const struct hone_device_ops *ops = server->problem ? hone_backend_device(backend, error) : NULL;
    return ops && ops->count(&(uint32_t){0}, error);
}

bool hone_serve_open(struct hone_server *server, struct hone_reader *request, struct hone_bytes *reply,
                     struct hone_error *error)
{
    (void)reply;
    struct hone_measurer_setup setup = {
        .backend = hone_get_backend(request),
        .device = &server->device,
        .watcher = {watch_running, watch_resting, server->status},
    };
    hone_get_raw(request, &server->device, sizeof server->device);
    hone_get_raw(request, &setup.settings, sizeof setup.settings);
    if (!hone_turns_open(&server->turns, hone_get_text(request), error) || !hone_watchdog_start(server, error))
        return false;

    /* Making a context disturbs a measurement on a GPU, and so needs a turn; loading the driver, which takes longer,
     * does not. On a CPU both do. */
    bool is_cpu = server->device.is_cpu;
    if ((is_cpu && !take_turn(server, 0, error)) || !load_problem_and_driver(server, setup.backend, request, error) ||
        (!is_cpu && !take_turn(server, 0, error)))
        return false;
    if (hone_runs_inside(server->problem, &server->device)) {
        pthread_atfork(NULL, NULL, detach_forked_process);
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    }
    setup.problem = server->problem;
    server->measurer = hone_measurer_create(&setup, error);
    give_turn(server);
    return server->measurer != NULL;
}

bool hone_serve_start(struct hone_server *server, struct hone_reader *request, struct hone_bytes *reply,
                      struct hone_error *error)
{
    (void)reply;
    hone_get_binary(request, &server->builtins);
    if (!take_turn(server, 0, error) ||
        !hone_measurer_start(server->measurer, &server->builtins, hone_get_u64(request), error))
        return false;
    give_turn(server);
    return true;
}

bool hone_serve_reference(struct hone_server *server, struct hone_reader *request, struct hone_bytes *reply,
                          struct hone_error *error)
{
    (void)reply, (void)error;
    uint32_t number = hone_get_u32(request), dimension_count = server->problem->layout.count;
    server->references =
        hone_reserve(server->references, &server->reference_capacity, number + 1, sizeof *server->references);
    struct hone_reference_copy *reference = &server->references[number];
    reference->point = hone_alloc(dimension_count, sizeof *reference->point);
    hone_get_raw(request, reference->point, dimension_count * sizeof *reference->point);
    hone_get_binary(request, &reference->binary);
    hone_get_bytes(request, &reference->sample);
    return true;
}

static struct job read_job(struct hone_server *server, struct hone_reader *request)
{
    struct hone_arena *arena = &server->arena;
    struct job job = {.slot = hone_get_u8(request) % HONE_SLOT_COUNT};
    job.defaults_first = hone_get_u8(request);
    job.due_s = hone_get_f64(request);
    job.count = hone_get_count(request, 1);
    job.entries = hone_arena_alloc(arena, job.count, sizeof *job.entries);
    job.binaries = hone_arena_alloc(arena, job.count, sizeof *job.binaries);
    job.references = hone_arena_alloc(arena, job.count, sizeof *job.references);
    job.outcomes = hone_arena_alloc(arena, job.count, sizeof *job.outcomes);
    for (uint32_t i = 0; i < job.count; i++) {
        hone_choice *point = hone_arena_alloc(arena, server->problem->layout.count, sizeof *point);
        hone_get_raw(request, point, server->problem->layout.count * sizeof *point);
        hone_get_binary(request, &job.binaries[i]);
        job.references[i] = hone_get_u32(request);
        job.entries[i] = (struct hone_entry){point, &job.binaries[i]};
    }
    return job;
}

static bool get_ready(struct hone_server *server, const struct job *job, struct hone_error *error)
{
    for (uint32_t i = 0; i < job->count; i++) {
        const hone_choice *point = job->entries[i].point;
        if (hone_measurer_is_ready(server->measurer, point))
            continue;
        enter_stage(server->status, HONE_STAGE_PREPARING, job->slot, i);
        const struct hone_reference_copy *reference =
            job->references[i] == HONE_NO_REFERENCE ? NULL : &server->references[job->references[i]];
        bool ready = reference ? hone_measurer_get_ready(server->measurer, point,
                                                         &(struct hone_entry){reference->point, &reference->binary},
                                                         reference->sample.data, reference->sample.size, error)
                               : hone_measurer_get_ready(server->measurer, point, NULL, NULL, 0, error);
        if (!ready)
            return false;
        enter_stage(server->status, HONE_STAGE_WORKING, job->slot, 0);
    }
    return true;
}

static bool measure(struct hone_server *server, struct job *job, struct hone_bytes *results, struct hone_error *error)
{
    struct hone_measurer *measurer = server->measurer;
    if (server->status->is_dropped[job->slot])
        return true;
    if (server->kind != HONE_REQUEST_VOTER_CHECK && !get_ready(server, job, error))
        return false;
    double preparing_ms = 1e3 * (hone_now_s() - server->status->turn_began_s);
    bool done;
    if (server->kind == HONE_REQUEST_VOTER_CHECK)
        done = hone_measurer_voter_check(measurer, job->entries, &server->arena, job->outcomes, error);
    else if (server->kind == HONE_REQUEST_PLAYOFF)
        done =
            hone_measurer_playoff(measurer, job->entries, job->count, job->due_s, &server->arena, job->outcomes, error);
    else
        done = hone_measurer_measure(measurer, job->entries, server->status->loser_ms[job->slot], &server->arena,
                                     job->outcomes, error);
    job->outcomes[0].result.check_ms += preparing_ms;
    for (uint32_t i = 0; done && i < job->count; i++)
        hone_put_outcome(results, &job->outcomes[i]);
    return done;
}

static bool vote(struct hone_server *server, struct job *job, struct hone_bytes *results, struct hone_error *error)
{
    uint32_t winner = 0;
    struct hone_bytes sample = {0};
    bool done =
        hone_measurer_vote(server->measurer, job->entries, job->count, job->defaults_first, &winner, &sample, error);
    hone_put_u32(results, winner);
    hone_put_blob(results, sample.data, sample.size);
    hone_bytes_free(&sample);
    return done;
}

bool hone_serve_points(struct hone_server *server, struct hone_reader *request, struct hone_bytes *reply,
                       struct hone_error *error)
{
    struct job job = read_job(server, request);
    struct hone_bytes results = {0};
    bool done = take_turn(server, job.slot, error);
    server->status->begun += done;
    done = done && (server->kind == HONE_REQUEST_VOTE ? vote : measure)(server, &job, &results, error);
    server->ends_after_reply = (hone_runs_inside(server->problem, &server->device) && has_forked_processes()) ||
                               (done && hone_measurer_is_spoilt(server->measurer));

    /* These crash if the kernel has damaged the heap, so they come while the status still names that kernel. */
    for (uint32_t i = 0; i < job.count; i++)
        hone_binary_free(&job.binaries[i]);
    hone_arena_clear(&server->arena);
    hone_put_f64(reply, server->status->turn_began_s);
    hone_put_f64(reply, hone_now_s());
    hone_bytes_append(reply, results.data, results.size);
    hone_bytes_free(&results);
    if (done)
        give_turn(server);
    return done;
}
