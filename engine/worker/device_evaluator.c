#include "engine/worker/device_evaluator.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "core/base/clock.h"
#include "engine/process/folder.h"
#include "engine/worker/compiler_pool.h"
#include "engine/worker/dependency_watch.h"
#include "engine/worker/device_query.h"
#include "engine/worker/supervisor.h"

enum {
    FIRST_COMPILERS = 16, /* more may swamp one device; see `first` in struct hone_ready */
    SEARCHED_LEASES = 8,  /* for tasks with another source */
};

/* Where the locks for turns are. It is not $TMPDIR, which may differ between two jobs that share a GPU. */
static const char turns_parent[] = "/dev/shm";

static const double longest_lease_s = 5;
static const double least_change = 0.2; /* of the depth, that is worth a message */
static const double others_ready_s = 2; /* from a rank's start; until then it might take the share of slower ranks */

struct device_evaluator {
    struct hone_evaluator evaluator;
    struct hone_device_evaluator_setup setup; /* its outbox is send_if_current */
    struct hone_outbox outbox;
    struct hone_dependency_watch watch;
    size_t reported; /* of its dependencies */
    struct hone_task_queue queue;
    struct hone_children *children;
    struct hone_pool *pool;
    struct hone_supervisor *supervisor; /* NULL until the device is known */
    struct hone_error failure;          /* that the next step reports */
    double began_s;
    bool changed; /* since the last review */

    struct hone_device_search search;
    struct hone_device_query query;
    bool query_repeated; /* a query that is killed from outside is repeated once */

    struct hone_folder turns_folder;
    struct hone_turns turns;
    struct hone_build *version, *builtins;
    bool is_ready;
    struct hone_pace pace; /* as it was last sent */
};

static uint32_t compiler_count(const struct hone_device_evaluator_setup *setup)
{
    return setup->jobs ? setup->jobs : HONE_MAX(setup->placement.cores, 1);
}

static bool start_device_query(struct device_evaluator *self, struct hone_error *error)
{
    return hone_device_query_start(&self->query, self->children, self->search.backends[0], &self->setup.placement,
                                   self->setup.problem->program.has_launchers, error);
}

/* On a CPU the ranks of one job take turns. On a GPU all of a user's ranks do, whatever their job. */
static bool join_turns(struct device_evaluator *self, struct hone_error *error)
{
    const struct hone_device_info *device = &self->queue.device;
    uint64_t key = device->is_cpu ? self->setup.placement.job : XXH3_64bits(device->uuid, strlen(device->uuid));
    return hone_folder_join(&self->turns_folder, turns_parent, key, error) &&
           hone_turns_open(&self->turns, self->turns_folder.path, error);
}

static bool use_device(struct device_evaluator *self, struct hone_error *error)
{
    struct hone_task_queue *queue = &self->queue;
    const struct hone_problem *problem = self->setup.problem;
    queue->backend = self->search.backends[0];
    queue->device = *self->query.devices;
    if (!join_turns(self, error))
        return false;
    bool is_cpu = queue->device.is_cpu;
    hone_pool_set_target(self->pool,
                         &(struct hone_target){.arch = queue->device.arch, .device_index = queue->device.index},
                         is_cpu ? &self->turns : NULL, is_cpu ? self->turns_folder.path : NULL);

    self->version =
        hone_builds_want_version(&queue->builds, queue->backend, problem->program.language, problem->program.compiler);
    struct hone_arena arena = {0};
    struct hone_source builtins;
    hone_measurer_builtins_source(problem, queue->backend, &arena, &builtins);
    self->builtins = hone_builds_want(&queue->builds, queue->backend, &builtins, &arena, HONE_URGENCY_OWN);
    self->supervisor = hone_supervisor_create(&(struct hone_supervisor_setup){
        .children = self->children,
        .queue = queue,
        .builtins = self->builtins,
        .turns_folder = self->turns_folder.path,
        .first_child = self->query.child,
        .began_s = self->began_s,
    });
    self->changed = true;
    return true;
}

static bool follow_device_query(struct device_evaluator *self, struct hone_error *error)
{
    if (!hone_device_query_is_done(&self->query))
        return true;
    if (self->query.visible)
        return use_device(self, error);
    bool repeat = self->query.child->gone && hone_child_was_killed(self->query.child) && !self->query_repeated;
    self->query_repeated |= repeat;
    hone_child_release(&self->query.child);
    if (repeat || hone_device_search_next(&self->search, self->query.failure.message, error))
        return start_device_query(self, error);
    hone_task_queue_give_up(&self->queue, HONE_MESSAGE_RETIRE, error, 0);
    return true;
}

static bool require_build(const struct hone_build *build, const char *what, struct hone_error *error)
{
    return !build->rejection || hone_fail(error, HONE_FAULT_SYSTEM, "the %s compiler cannot %s: %s",
                                          build->backend->name, what, build->rejection);
}

/* Two for each compiler and for the runner, so that none waits for the next lease. */
static uint32_t least_depth(const struct device_evaluator *self)
{
    return 2 * (compiler_count(&self->setup) + 1);
}

static void send_ready(struct device_evaluator *self)
{
    uint32_t compilers = compiler_count(&self->setup);
    struct hone_ready ready = {
        .device = self->queue.device,
        .visible_devices = self->query.visible,
        .compilers = compilers,
        .parallel = compilers + 1,
        .first = HONE_MIN(compilers, FIRST_COMPILERS) + 1,
        .depth = least_depth(self),
    };
    hone_copy_text(ready.device.compiler, sizeof ready.device.compiler, hone_bytes_text(&self->version->binary.image));
    self->is_ready = true;
    self->outbox.send(self->outbox.context, &(struct hone_message){.type = HONE_MESSAGE_READY, .ready = ready});
}

/* Tasks can share a source, so the first lease may have too few for the compilers. With slow ones, a source that comes
 * only after the first results costs a whole round more. */
static bool lacks_sources(const struct device_evaluator *self)
{
    return self->queue.measuring_s == 0 && self->queue.measures.count &&
           hone_now_s() > self->began_s + others_ready_s && hone_pool_has_idle_compiler(self->pool);
}

/* Batches need as many more tasks. But what a rank holds no other can take, so it asks for none that its device is far
 * from reaching. */
static void report_pace(struct device_evaluator *self)
{
    const struct hone_batch_size *size = hone_pool_batch_size(self->pool);
    uint32_t leases = hone_batch_size_next(size, INFINITY), least = least_depth(self);
    if (leases < SEARCHED_LEASES && lacks_sources(self))
        leases = SEARCHED_LEASES;
    double reachable = longest_lease_s / self->queue.measuring_s;
    struct hone_pace pace = {(uint32_t)fmax(fmin(least * leases, reachable), least),
                             1e-3 * hone_batch_size_finalist_ms(size)};
    bool has_begun_batches = pace.alone_s > 0 && !(self->pace.alone_s > 0);
    if (!has_begun_batches &&
        (self->pace.depth ? fabs((double)pace.depth / self->pace.depth - 1) < least_change : !leases))
        return;
    self->pace = pace;
    self->outbox.send(self->outbox.context, &(struct hone_message){HONE_MESSAGE_PACE, .pace = pace});
}

static void report_dependencies(struct device_evaluator *self)
{
    for (; self->reported < self->watch.known.count; self->reported++)
        self->outbox.send(
            self->outbox.context,
            &(struct hone_message){HONE_MESSAGE_DEPENDENCY, .dependency = self->watch.known.items[self->reported]});
}

/* Holds back the answers from the moment that a library has changed. */
static void send_if_current(void *context, const struct hone_message *message)
{
    struct device_evaluator *self = context;
    bool is_answer = message->type == HONE_MESSAGE_RESULT || message->type == HONE_MESSAGE_VOTE_RESULT;
    struct hone_message sent = *message;
    if (message->type == HONE_MESSAGE_RESULT)
        sent.answer.is_starved = hone_pool_has_idle_compiler(self->pool) &&
                                 hone_task_queue_runs_dry(&self->queue, sent.answer.result.compile_ms);
    if (!is_answer || hone_dependency_watch_check_libraries(&self->watch, &self->failure))
        self->outbox.send(self->outbox.context, &sent);
}

static bool advance(struct device_evaluator *self, struct hone_error *error)
{
    if (!self->supervisor && !follow_device_query(self, error))
        return false;
    if (!self->supervisor)
        return true;
    hone_turns_recover(&self->turns);
    if (!hone_pool_collect(self->pool, &self->changed, error) ||
        !require_build(self->version, "tell its version", error) ||
        !require_build(self->builtins, "compile hone's own kernels", error))
        return false;
    if (!self->is_ready && self->version->state == HONE_BUILD_DONE)
        send_ready(self);
    report_dependencies(self);
    self->changed |= hone_supervisor_collect(self->supervisor);
    if (self->is_ready && !self->queue.gave_up)
        report_pace(self);
    if (!self->changed || self->queue.gave_up)
        return true;
    self->changed = false;
    hone_task_queue_review(&self->queue);
    hone_supervisor_feed(self->supervisor);
    struct hone_message abandoned = {HONE_MESSAGE_ABANDONED, .abandoned_s = hone_pool_abandon(self->pool)};
    if (abandoned.abandoned_s > 0 && !self->queue.gave_up)
        self->outbox.send(self->outbox.context, &abandoned);
    return hone_pool_feed(self->pool, hone_task_queue_demand(&self->queue, hone_now_s()), error);
}

/* A rank that has given up holds no device, turn or process, though it stays until the job ends. */
static void shut_down(struct device_evaluator *self)
{
    hone_supervisor_destroy(self->supervisor);
    hone_pool_destroy(self->pool);
    hone_children_destroy(self->children);
    self->supervisor = NULL;
    self->pool = NULL;
    self->children = NULL;
    hone_turns_recover(&self->turns);
    hone_turns_close(&self->turns);
    hone_folder_leave(&self->turns_folder);
}

static void evaluator_step(struct hone_evaluator *evaluator, double wait_s, int wake_fd)
{
    struct device_evaluator *self = (struct device_evaluator *)evaluator;
    if (self->queue.gave_up) {
        shut_down(self);
        poll(&(struct pollfd){.fd = wake_fd, .events = POLLIN}, 1, (int)ceil(1e3 * fmin(wait_s, 1)));
        return;
    }
    struct hone_error *error = &self->failure;
    if (error->fault == HONE_FAULT_NONE) {
        double slack_s = !self->supervisor ? HONE_TICK_S
                         : self->changed   ? 0
                                           : hone_supervisor_slack_s(self->supervisor);
        hone_children_wait(self->children, fmin(wait_s, slack_s), wake_fd);
        if (advance(self, error))
            return;
    }
    error->fault = error->fault == HONE_FAULT_INPUT ? HONE_FAULT_INPUT : HONE_FAULT_SYSTEM;
    hone_task_queue_give_up(&self->queue, HONE_MESSAGE_FAULT, error, 0);
}

static void evaluator_receive(struct hone_evaluator *evaluator, const struct hone_message *message)
{
    struct device_evaluator *self = (struct device_evaluator *)evaluator;
    if (!self->queue.gave_up)
        hone_task_queue_receive(&self->queue, message, hone_now_s());
    self->changed = true;
}

static void evaluator_destroy(struct hone_evaluator *evaluator)
{
    struct device_evaluator *self = (struct device_evaluator *)evaluator;
    if (!self)
        return;
    shut_down(self);
    hone_task_queue_free(&self->queue);
    hone_dependency_watch_free(&self->watch);
    free(self->query.devices);
    free(self);
}

struct hone_evaluator *hone_device_evaluator_create(const struct hone_device_evaluator_setup *setup)
{
    struct device_evaluator *self = hone_alloc(1, sizeof *self);
    self->evaluator = (struct hone_evaluator){evaluator_receive, evaluator_step, evaluator_destroy};
    self->setup = *setup;
    self->outbox = setup->outbox;
    self->setup.outbox = (struct hone_outbox){send_if_current, self};
    hone_dependency_watch_start(&self->watch, setup->problem, self->queue.device.model);
    self->began_s = hone_now_s();
    hone_task_queue_init(&self->queue, &self->setup);
    if (hone_device_search_begin(&self->search, setup->problem, setup->backend, &self->failure))
        self->children = hone_children_create(&self->failure);
    if (self->children && start_device_query(self, &self->failure)) {
        self->pool = hone_pool_create(self->children, &self->queue.builds, &self->watch, compiler_count(setup),
                                      setup->compile_timeout_s);
        hone_pool_warm_up(self->pool, self->search.backends[0], &self->failure);
    }
    return &self->evaluator;
}
