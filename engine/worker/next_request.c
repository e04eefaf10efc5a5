/* Which of the task queue's tasks the runner gets next, and how long they may take. */
#include <math.h>

#include "engine/worker/task_queue.h"

enum {
    MOST_CUT_SHORT = 3,  /* short tries of a workload; if all its points are slow, each is time lost */
    LONGEST_STREAK = 64, /* of requests on one workload while another's wait */
};

static const double short_limit_s = 5, long_limit_s = 60, limit_over_best = 100;
static const double short_backlog = 0.25;  /* as a share of the time of a compile */
static const double reference_factor = 10; /* a reference kernel is written to be right, not fast */

static bool can_share_request(const struct hone_queued_task *first, const struct hone_queued_task *other)
{
    return first->workload == other->workload && !first->apart && !other->apart;
}

/* Takes the first task, and those of the others that can run together with it. */
static struct hone_runner_request *make_request(enum hone_request_kind kind, struct hone_task_list *list,
                                                struct hone_queued_task *const *tasks, size_t count)
{
    struct hone_runner_request *request = hone_alloc(1, sizeof *request + count * sizeof(struct hone_queued_task *));
    request->kind = kind;
    request->list = list;
    for (size_t i = 0; i < count; i++) {
        if (!i || can_share_request(tasks[0], tasks[i])) {
            tasks[i]->in_request = true;
            request->tasks[request->count++] = tasks[i];
        }
    }
    return request;
}

/* The time that the limit is a multiple of; infinite if there is none yet. A wrong kernel can be very fast, so the
 * voters' times count only once they are a majority, and then the slowest does. */
static double known_time_ms(const struct hone_task_queue *queue, const struct hone_runner_request *request)
{
    const struct hone_task_list *list = request->list;
    double best_ms = queue->workloads[request->tasks[0]->workload].best_ms;
    return !isfinite(best_ms) && 2 * list->voters > hone_vote_seats(list) ? list->slowest_voter_ms : best_ms;
}

double hone_task_queue_limit_s(const struct hone_task_queue *queue, const struct hone_runner_request *request,
                               bool preparing)
{
    double known_ms = known_time_ms(queue, request);
    double limit_s = isfinite(known_ms)      ? fmax(short_limit_s, 1e-3 * limit_over_best * known_ms)
                     : request->is_short_try ? short_limit_s
                                             : long_limit_s;
    /* These run points that have passed before, perhaps under the long limit. */
    if (preparing || request->kind == HONE_REQUEST_PLAYOFF || request->kind == HONE_REQUEST_VOTE)
        limit_s = fmax(limit_s, long_limit_s);
    /* What is far slower than the best may be on a front. */
    if (queue->setup->problem->objectives.count > 1 && !request->is_short_try)
        limit_s = fmax(limit_s, long_limit_s);
    if (queue->setup->timeout_s > 0)
        limit_s = queue->setup->timeout_s;
    return preparing && queue->setup->problem->reference_kind == HONE_REFERENCE_KERNEL ? reference_factor * limit_s
                                                                                       : limit_s;
}

static struct hone_runner_request *make_single_request(const struct hone_task_queue *queue, enum hone_request_kind kind,
                                                       struct hone_task_list *list, struct hone_queued_task *task)
{
    struct hone_runner_request *request = make_request(kind, list, &task, 1);
    request->is_short_try = !(queue->setup->timeout_s > 0) && !isfinite(known_time_ms(queue, request)) &&
                            !task->was_cut_short && queue->workloads[task->workload].cut_short < MOST_CUT_SHORT;
    return request;
}

struct hone_demand hone_task_queue_demand(const struct hone_task_queue *queue, double now_s)
{
    struct hone_demand demand = HONE_STEADY_DEMAND;
    for (size_t i = 0; i < queue->measures.count; i++) {
        const struct hone_queued_task *task = queue->measures.tasks[i];
        demand.backlog += hone_task_can_run(queue, task) && !task->was_cut_short;
        demand.left_s = task->due_s - now_s;
    }
    return demand;
}

bool hone_task_queue_runs_dry(const struct hone_task_queue *queue, double compile_ms)
{
    return (double)hone_task_queue_demand(queue, 0).backlog * queue->measuring_s <= short_backlog * 1e-3 * compile_ms;
}

static struct hone_runner_request *next_of_vote(const struct hone_task_queue *queue, struct hone_task_list *vote)
{
    if (vote->voters < hone_vote_seats(vote)) {
        struct hone_queued_task *candidate = vote->tasks[vote->voters];
        bool ready = !candidate->in_request && hone_build_has_binary(candidate->build);
        return ready ? make_single_request(queue, HONE_REQUEST_VOTER_CHECK, vote, candidate) : NULL;
    }
    if (vote->tasks[0]->in_request)
        return NULL;
    struct hone_runner_request *request = make_request(HONE_REQUEST_VOTE, vote, vote->tasks, hone_vote_seats(vote));
    request->defaults_first = hone_vote_defaults_lead(vote);
    return request;
}

static struct hone_runner_request *next_of_playoff(const struct hone_task_queue *queue, struct hone_task_list *playoff)
{
    for (size_t i = 0; i < playoff->count; i++)
        if ((!i || can_share_request(playoff->tasks[0], playoff->tasks[i])) &&
            !hone_task_can_run(queue, playoff->tasks[i]))
            return NULL;
    return make_request(HONE_REQUEST_PLAYOFF, playoff, playoff->tasks, playoff->count);
}

/* Whether the runner has a task whose outcome will be this one's too. */
static bool awaits_equal(const struct hone_task_list *measures, const struct hone_queued_task *task)
{
    for (size_t i = 0; !hone_digest_is_empty(task->identity) && i < measures->count; i++)
        if (measures->tasks[i]->in_request && hone_digest_equal(measures->tasks[i]->identity, task->identity))
            return true;
    return false;
}

/* The oldest task that can run, unless another can reuse the buffers and expected output of the last request. A task
 * that was cut short overtakes none, not even one that is still being compiled. */
static struct hone_runner_request *next_measure(struct hone_task_queue *queue)
{
    struct hone_queued_task *oldest = NULL, *alike = NULL;
    for (size_t i = 0; i < queue->measures.count && !alike; i++) {
        struct hone_queued_task *task = queue->measures.tasks[i];
        bool is_alike = task->workload == queue->last_workload && task->reference == queue->last_reference;
        if ((oldest && !is_alike) || !hone_task_can_run(queue, task) || (task->was_cut_short && i > 0) ||
            awaits_equal(&queue->measures, task))
            continue;
        oldest = oldest ? oldest : task;
        alike = is_alike ? task : NULL;
    }
    if (!oldest)
        return NULL;
    struct hone_queued_task *chosen = alike && queue->streak < LONGEST_STREAK ? alike : oldest;
    queue->streak = chosen == oldest ? 0 : queue->streak + 1;
    queue->last_workload = chosen->workload;
    queue->last_reference = chosen->reference;
    return make_single_request(queue, HONE_REQUEST_MEASURE, &queue->measures, chosen);
}

struct hone_runner_request *hone_task_queue_next(struct hone_task_queue *queue)
{
    for (size_t i = 0; i < queue->list_count; i++) {
        struct hone_task_list *list = queue->lists[i];
        struct hone_runner_request *request =
            list->type == HONE_MESSAGE_VOTE ? next_of_vote(queue, list) : next_of_playoff(queue, list);
        if (request)
            return request;
    }
    return next_measure(queue);
}
