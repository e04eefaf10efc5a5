/* The runner process of a rank, and its spare: feeds it the queue's requests, enforces the time-out, and finds out
 * whether a failure is the point's or the device's. */
#ifndef HONE_ENGINE_WORKER_SUPERVISOR_H
#define HONE_ENGINE_WORKER_SUPERVISOR_H

#include "engine/process/child.h"
#include "engine/worker/task_queue.h"

struct hone_supervisor;

/* All that it points to outlives the runner. */
struct hone_supervisor_setup {
    struct hone_children *children;
    struct hone_task_queue *queue; /* whose device is known */
    const struct hone_build *builtins;
    const char *turns_folder;
    struct hone_child *first_child; /* the child that found the device, to be the first runner */
    double began_s;                 /* from when the rank counts as waiting */
};

/* Its processes belong to the children, and end with that. */
struct hone_supervisor *hone_supervisor_create(const struct hone_supervisor_setup *setup);
void hone_supervisor_destroy(struct hone_supervisor *supervisor);

/* Deals with replies, deaths and time-outs. It is called at every tick, and sets `changed` if there was any. */
void hone_supervisor_collect(struct hone_supervisor *supervisor, bool *changed);

/* After a review of the queue: starts what is missing, and fills the queue. */
void hone_supervisor_feed(struct hone_supervisor *supervisor);

/* How long the rank may sleep and still see a time-out when it is due. */
double hone_supervisor_slack_s(const struct hone_supervisor *supervisor);

#endif
