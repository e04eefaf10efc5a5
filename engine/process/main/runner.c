#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "engine/process/child.h"
#include "engine/process/main/serve.h"
#include "io/problem/read.h"

enum {
    MOST_RUNS = (1 << 24) - 1, /* that struct hone_activity holds */
    MOST_ENTRIES = (1 << 15) - 1,
};

struct trial {
    uint32_t slot, count;
    bool defaults_vote;
    struct hone_entry *entries;
    struct hone_binary *binaries;
    uint32_t *oracles;
    struct hone_outcome *outcomes;
};

static void post(struct hone_board *board, struct hone_activity activity)
{
    activity.serial++;
    board->changed_s = hone_now_s();
    board->activity = activity;
}

static void enter(struct hone_board *board, enum hone_stage stage, uint32_t slot, uint32_t entry)
{
    struct hone_activity last = board->activity;
    post(board, (struct hone_activity){last.serial, stage & 3, slot & 1, entry & MOST_ENTRIES, 0});
}

static void watch_running(void *context, uint32_t entry, uint32_t runs, double usual_s)
{
    struct hone_board *board = context;
    struct hone_activity activity = board->activity;
    if (activity.stage == HONE_STAGE_WORKING)
        activity.entry = entry & MOST_ENTRIES;
    board->usual_s = usual_s;
    activity.runs = HONE_MIN(runs, MOST_RUNS) & MOST_RUNS;
    post(board, activity);
}

static void watch_resting(void *context)
{
    struct hone_board *board = context;
    struct hone_activity activity = board->activity;
    activity.runs = 0;
    post(board, activity);
}

static bool take_turn(struct hone_server *server, uint32_t slot, struct hone_error *error)
{
    enter(server->board, HONE_STAGE_WAITING, slot, 0);
    if (!hone_turns_take(&server->turns, server->device.is_cpu, error))
        return false;
    server->board->turn_began_s = hone_now_s();
    enter(server->board, HONE_STAGE_WORKING, slot, 0);
    return true;
}

static void give_turn(struct hone_server *server)
{
    hone_turns_give(&server->turns);
    enter(server->board, HONE_STAGE_IDLE, 0, 0);
}

/* A process that a kernel forks must neither hide the runner's death by holding the channel, nor outlive it. */
static void settle_offspring(void)
{
    close(HONE_CHILD_CHANNEL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getpgid(getppid()) != getpgrp()) /* the parent has ended already */
        _exit(0);
}

/* They would take cores from the next kernel. */
static bool has_offspring(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Builds the problem, and has the driver start. */
static bool load(struct hone_server *server, const struct hone_backend *backend, struct hone_reader *request,
                 struct hone_error *error)
{
    struct hone_snapshot snapshot = {0};
    hone_snapshot_decode(request, &snapshot);
    server->problem = hone_problem_from_snapshot(&snapshot, error);
    hone_snapshot_free(&snapshot);
    const struct hone_device_ops *ops = server->problem ? hone_backend_device(backend, error) : NULL;
    return ops && ops->count(&(uint32_t){0}, error);
}

bool hone_serve_open(struct hone_server *server, struct hone_reader *request, struct hone_bytes *reply,
                     struct hone_error *error)
{
    (void)reply;
    struct hone_rig_setup setup = {
        .backend = hone_get_backend(request),
        .device = &server->device,
        .watcher = {watch_running, watch_resting, server->board},
    };
    hone_get_raw(request, &server->device, sizeof server->device);
    hone_get_raw(request, &setup.settings, sizeof setup.settings);
    if (!hone_turns_open(&server->turns, hone_get_text(request), error) || !hone_watchdog_start(server, error))
        return false;

    /* Making a context is work for a GPU, and so needs a turn; loading its driver, which takes longer, does not. On
     * the cores all of it would disturb a measurement. */
    bool is_cpu = server->device.is_cpu;
    if ((is_cpu && !take_turn(server, 0, error)) || !load(server, setup.backend, request, error) ||
        (!is_cpu && !take_turn(server, 0, error)))
        return false;
    if (is_cpu) {
        pthread_atfork(NULL, NULL, settle_offspring);
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    }
    setup.problem = server->problem;
    server->rig = hone_rig_create(&setup, error);
    give_turn(server);
    return server->rig != NULL;
}

bool hone_serve_start(struct hone_server *server, struct hone_reader *request, struct hone_bytes *reply,
                      struct hone_error *error)
{
    (void)reply;
    hone_get_binary(request, &server->tools);
    if (!take_turn(server, 0, error) || !hone_rig_start(server->rig, &server->tools, error))
        return false;
    give_turn(server);
    return true;
}

bool hone_serve_oracle(struct hone_server *server, struct hone_reader *request, struct hone_bytes *reply,
                       struct hone_error *error)
{
    (void)reply, (void)error;
    uint32_t number = hone_get_u32(request), dimension_count = server->problem->layout.count;
    server->oracles = hone_reserve(server->oracles, &server->oracle_capacity, number + 1, sizeof *server->oracles);
    struct hone_oracle_copy *oracle = &server->oracles[number];
    oracle->point = hone_alloc(dimension_count, sizeof *oracle->point);
    hone_get_raw(request, oracle->point, dimension_count * sizeof *oracle->point);
    hone_get_binary(request, &oracle->binary);
    hone_get_bytes(request, &oracle->sample);
    return true;
}

static struct trial read_trial(struct hone_server *server, struct hone_reader *request)
{
    struct hone_arena *arena = &server->arena;
    struct trial trial = {.slot = hone_get_u8(request) % HONE_SLOT_COUNT};
    trial.defaults_vote = hone_get_u8(request);
    trial.count = hone_get_count(request, 1);
    trial.entries = hone_arena_alloc(arena, trial.count, sizeof *trial.entries);
    trial.binaries = hone_arena_alloc(arena, trial.count, sizeof *trial.binaries);
    trial.oracles = hone_arena_alloc(arena, trial.count, sizeof *trial.oracles);
    trial.outcomes = hone_arena_alloc(arena, trial.count, sizeof *trial.outcomes);
    for (uint32_t i = 0; i < trial.count; i++) {
        hone_choice *point = hone_arena_alloc(arena, server->problem->layout.count, sizeof *point);
        hone_get_raw(request, point, server->problem->layout.count * sizeof *point);
        hone_get_binary(request, &trial.binaries[i]);
        trial.oracles[i] = hone_get_u32(request);
        trial.entries[i] = (struct hone_entry){point, &trial.binaries[i]};
    }
    return trial;
}

static bool get_ready(struct hone_server *server, const struct trial *trial, struct hone_error *error)
{
    for (uint32_t i = 0; i < trial->count; i++) {
        const hone_choice *point = trial->entries[i].point;
        if (hone_rig_is_ready(server->rig, point))
            continue;
        enter(server->board, HONE_STAGE_PREPARING, trial->slot, i);
        const struct hone_oracle_copy *oracle =
            trial->oracles[i] == HONE_NO_ORACLE ? NULL : &server->oracles[trial->oracles[i]];
        bool ready = oracle
                         ? hone_rig_get_ready(server->rig, point, &(struct hone_entry){oracle->point, &oracle->binary},
                                              oracle->sample.data, oracle->sample.size, error)
                         : hone_rig_get_ready(server->rig, point, NULL, NULL, 0, error);
        if (!ready)
            return false;
        enter(server->board, HONE_STAGE_WORKING, trial->slot, 0);
    }
    return true;
}

static bool measure(struct hone_server *server, struct trial *trial, struct hone_bytes *findings,
                    struct hone_error *error)
{
    struct hone_rig *rig = server->rig;
    if (server->kind != HONE_REQUEST_AUDITION && !get_ready(server, trial, error))
        return false;
    double preparing_ms = 1e3 * (hone_now_s() - server->board->turn_began_s);
    bool done;
    if (server->kind == HONE_REQUEST_AUDITION)
        done = hone_rig_audition(rig, trial->entries, &server->arena, trial->outcomes, error);
    else if (server->kind == HONE_REQUEST_PLAYOFF)
        done = hone_rig_playoff(rig, trial->entries, trial->count, &server->arena, trial->outcomes, error);
    else
        done = hone_rig_measure(rig, trial->entries, server->board->loser_ms[trial->slot], &server->arena,
                                trial->outcomes, error);
    trial->outcomes[0].result.check_ms += preparing_ms;
    for (uint32_t i = 0; done && i < trial->count; i++)
        hone_put_outcome(findings, &trial->outcomes[i]);
    return done;
}

static bool vote(struct hone_server *server, struct trial *trial, struct hone_bytes *findings, struct hone_error *error)
{
    uint32_t winner = 0;
    struct hone_bytes sample = {0};
    bool done = hone_rig_vote(server->rig, trial->entries, trial->count, trial->defaults_vote, &winner, &sample, error);
    hone_put_u32(findings, winner);
    hone_put_blob(findings, sample.data, sample.size);
    hone_bytes_free(&sample);
    return done;
}

bool hone_serve_trial(struct hone_server *server, struct hone_reader *request, struct hone_bytes *reply,
                      struct hone_error *error)
{
    struct trial trial = read_trial(server, request);
    struct hone_bytes findings = {0};
    bool done = take_turn(server, trial.slot, error);
    server->board->begun += done;
    done = done && (server->kind == HONE_REQUEST_VOTE ? vote : measure)(server, &trial, &findings, error);
    server->is_spent = server->device.is_cpu && has_offspring();

    /* A kernel that has damaged the heap may well crash these, and is still on the board to be blamed. */
    for (uint32_t i = 0; i < trial.count; i++)
        hone_binary_free(&trial.binaries[i]);
    hone_arena_clear(&server->arena);
    hone_put_f64(reply, server->board->turn_began_s);
    hone_put_f64(reply, hone_now_s());
    hone_bytes_append(reply, findings.data, findings.size);
    hone_bytes_free(&findings);
    if (done)
        give_turn(server);
    return done;
}
