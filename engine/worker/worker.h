/* A rank's worker: it passes messages between the transport and an evaluator, and sends a heartbeat. */
#ifndef HONE_ENGINE_WORKER_WORKER_H
#define HONE_ENGINE_WORKER_WORKER_H

#include "backends/backend.h"
#include "engine/messages/evaluator.h"
#include "engine/mpi/transport.h"
#include "engine/worker/device_evaluator.h"

/* How every rank evaluates its tasks. */
struct hone_worker_request {
    bool replays; /* results come from a recording, and of `evaluator` only `jobs` is used */
    double replay_pace;

    struct hone_device_evaluator_setup evaluator; /* the worker adds the problem, the placement and the outbox */
};

struct hone_worker {
    struct hone_transport *transport;
    struct hone_evaluator *evaluator; /* NULL once it has stopped */
    double sent_s, active_s;          /* when it last sent a message; when it last had more to do than a heartbeat */
    uint32_t unanswered;              /* heartbeats since the coordinator's last message */
    bool released;
};

/* `problem` is not used in a replay. */
void hone_worker_start(struct hone_worker *worker, const struct hone_job *job, struct hone_transport *transport,
                       const struct hone_worker_request *request, const struct hone_problem *problem);

void hone_worker_receive(struct hone_worker *worker, const struct hone_message *message);

/* Lets the evaluator work. With nothing to do it sleeps a moment, which grows with the time since it was `busy`. */
void hone_worker_step(struct hone_worker *worker, bool busy, int wake_fd);

/* Ends the evaluator and its children. */
void hone_worker_stop(struct hone_worker *worker);

/* Tells the coordinator that the sweep cannot go on, and stops. It needs only `worker->transport`. */
void hone_worker_fail(struct hone_worker *worker, const struct hone_error *error);

/* The main loop of every rank but the first. Returns true when rank 0 releases it, and false if rank 0 goes silent. */
bool hone_worker_serve(struct hone_worker *worker, hone_interruption *is_interrupted);

#endif
