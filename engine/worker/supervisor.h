/* The runner process of a rank, and its spare: feeds it the agenda's trials, enforces the time-out, and finds out
 * whether a failure is the point's or the device's. */
#ifndef HONE_ENGINE_WORKER_SUPERVISOR_H
#define HONE_ENGINE_WORKER_SUPERVISOR_H

#include "engine/process/child.h"
#include "engine/worker/task_queue.h"

struct hone_runner;

/* All that it points to outlives the runner. */
struct hone_runner_setup {
    struct hone_brood *brood;
    struct hone_agenda *agenda; /* whose device is known */
    const struct hone_build *tools;
    const char *turns_folder;
    struct hone_child *scout; /* the child that found the device, to be the first runner */
    double began_s;           /* from when the rank counts as waiting */
};

/* Its processes belong to the brood, and end with that. */
struct hone_runner *hone_runner_create(const struct hone_runner_setup *setup);
void hone_runner_destroy(struct hone_runner *runner);

/* Deals with replies, deaths and time-outs. It is called at every tick, and sets `changed` if there was any. */
void hone_runner_collect(struct hone_runner *runner, bool *changed);

/* After a review of the agenda: starts what is missing, and fills the queue. */
void hone_runner_feed(struct hone_runner *runner);

/* How long the rank may sleep and still see a time-out when it is due. */
double hone_runner_slack_s(const struct hone_runner *runner);

#endif
