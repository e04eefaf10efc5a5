#include "engine/worker/worker.h"

#include <math.h>

#include "core/base/clock.h"
#include "engine/replay/evaluator.h"

/* A blocking MPI call spins a whole core, so a rank polls and sleeps: at first quickly, as an answer is likely, and
 * then at an interval that costs well under 1% of a core. */
static const double shortest_wait_s = 0.0005, longest_wait_s = 0.01, wait_per_idle_s = 0.25;

static const double heartbeat_s = 1;

enum {
    /* Some launchers leave the other ranks running when rank 0 dies, so those give up after this many heartbeats. */
    MOST_UNANSWERED = 300,
};

static void send(void *context, const struct hone_message *message)
{
    struct hone_worker *worker = context;
    hone_transport_send(worker->transport, HONE_TO_COORDINATOR, 0, message);
    worker->sent_s = hone_now_s();
    if (message->type != HONE_MESSAGE_ALIVE)
        worker->active_s = worker->sent_s;
}

void hone_worker_start(struct hone_worker *worker, const struct hone_job *job, struct hone_transport *transport,
                       const struct hone_worker_request *request, const struct hone_problem *problem)
{
    *worker = (struct hone_worker){.transport = transport, .sent_s = hone_now_s(), .active_s = hone_now_s()};
    struct hone_device_evaluator_setup setup = request->evaluator;
    setup.problem = problem;
    setup.placement = job->placement;
    setup.outbox = (struct hone_outbox){send, worker};
    if (request->replays)
        worker->evaluator = hone_replay_create(HONE_MAX(setup.jobs, 1), request->replay_pace, setup.outbox);
    else
        worker->evaluator = hone_device_evaluator_create(&setup);
}

void hone_worker_stop(struct hone_worker *worker)
{
    if (worker->evaluator)
        worker->evaluator->destroy(worker->evaluator);
    worker->evaluator = NULL;
}

void hone_worker_receive(struct hone_worker *worker, const struct hone_message *message)
{
    worker->unanswered = 0;
    if (message->type == HONE_MESSAGE_ALIVE)
        return;
    worker->active_s = hone_now_s();
    if (message->type == HONE_MESSAGE_STOP) {
        hone_worker_stop(worker);
        send(worker, &(struct hone_message){.type = HONE_MESSAGE_STOPPED});
    } else if (message->type == HONE_MESSAGE_RELEASE) {
        worker->released = true;
    } else if (worker->evaluator) {
        worker->evaluator->receive(worker->evaluator, message);
    }
}

void hone_worker_step(struct hone_worker *worker, bool busy, int wake_fd)
{
    double now_s = hone_now_s();
    if (busy)
        worker->active_s = now_s;
    if (worker->evaluator && now_s - worker->sent_s >= heartbeat_s) {
        send(worker, &(struct hone_message){.type = HONE_MESSAGE_ALIVE});
        worker->unanswered++;
    }
    double wait_s = fmin(fmax(wait_per_idle_s * (now_s - worker->active_s), shortest_wait_s), longest_wait_s);
    if (hone_transport_flush(worker->transport))
        wait_s = 0;
    if (worker->evaluator)
        worker->evaluator->step(worker->evaluator, wait_s, wake_fd);
    else
        hone_sleep(wait_s, -1);
}

static void deliver(void *context, enum hone_addressee addressee, uint32_t sender, const struct hone_message *message)
{
    (void)addressee, (void)sender;
    hone_worker_receive(context, message);
}

void hone_worker_fail(struct hone_worker *worker, const struct hone_error *error)
{
    send(worker,
         &(struct hone_message){HONE_MESSAGE_FAULT, .failure = {.fault = error->fault, .message = error->message}});
    hone_transport_flush(worker->transport);
    hone_worker_stop(worker);
}

bool hone_worker_serve(struct hone_worker *worker, hone_interruption *is_interrupted)
{
    while (hone_transport_exchange(worker->transport, deliver, worker), !worker->released) {
        /* A signal may reach only some ranks, as when one node is drained; the whole sweep must then save itself. */
        struct hone_error reason;
        if (worker->evaluator && is_interrupted(&reason))
            hone_worker_fail(worker, &reason);
        bool stopped_long_ago = !worker->evaluator && hone_now_s() - worker->active_s > MOST_UNANSWERED * heartbeat_s;
        if (worker->unanswered > MOST_UNANSWERED || stopped_long_ago)
            break;
        hone_worker_step(worker, false, -1);
    }
    hone_worker_stop(worker);
    return worker->released;
}
