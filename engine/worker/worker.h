/* A rank's worker: it passes messages between the transport and an evaluator, and keeps saying that it is alive. */
#ifndef HONE_ENGINE_WORKER_WORKER_H
#define HONE_ENGINE_WORKER_WORKER_H

#include "engine/cli/options.h"
#include "engine/messages/evaluator.h"
#include "engine/mpi/transport.h"

struct hone_worker {
    struct hone_transport *transport;
    struct hone_evaluator *evaluator; /* NULL once it has stopped */
    double spoke_s, active_s;
    uint32_t unanswered; /* ALIVE messages since the coordinator's last word */
    bool released;
};

/* `problem` is not used in a replay. */
void hone_worker_start(struct hone_worker *worker, const struct hone_job *job, struct hone_transport *transport,
                       const struct hone_options *options, const struct hone_problem *problem);

void hone_worker_receive(struct hone_worker *worker, const struct hone_message *message);

/* Works, or sleeps for a moment unless `busy`: the longer nothing has happened, the longer. */
void hone_worker_step(struct hone_worker *worker, bool busy, int wake_fd);

/* Ends the evaluator and its children. */
void hone_worker_stop(struct hone_worker *worker);

/* The life of every rank but the first, until the coordinator releases it. */
void hone_worker_serve(struct hone_worker *worker);

struct hone_settings hone_options_settings(const struct hone_options *options);

#endif
