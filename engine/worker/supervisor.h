/* Keeps a runner process busy with the task queue's requests, enforces the time-outs, and finds out whether a failure
 * is the point's or the device's. supervisor.c explains how. */
#ifndef HONE_ENGINE_WORKER_SUPERVISOR_H
#define HONE_ENGINE_WORKER_SUPERVISOR_H

#include "engine/process/child.h"
#include "engine/worker/task_queue.h"

struct hone_supervisor;

/* All that it points to outlives the supervisor. */
struct hone_supervisor_setup {
    struct hone_children *children;
    struct hone_task_queue *queue; /* whose device is known */
    const struct hone_build *builtins;
    const char *turns_folder;
    struct hone_child *first_child; /* the child that found the device, to be the first runner */
    double began_s;                 /* from when the rank counts as waiting */
};

struct hone_supervisor *hone_supervisor_create(const struct hone_supervisor_setup *setup);
void hone_supervisor_destroy(struct hone_supervisor *supervisor);

/* Deals with replies, deaths and time-outs, and returns whether there were any. Call it at every tick. */
bool hone_supervisor_collect(struct hone_supervisor *supervisor);

/* Sends the runner what it can take now. Call it after hone_task_queue_review. */
void hone_supervisor_feed(struct hone_supervisor *supervisor);

/* How long the rank may sleep and still see a time-out when it is due. */
double hone_supervisor_slack_s(const struct hone_supervisor *supervisor);

#endif
