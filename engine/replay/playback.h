/* Rank 0's side of a replay: it has the recording, and attaches a result to every task that it leases. */
#ifndef HONE_ENGINE_REPLAY_PLAYBACK_H
#define HONE_ENGINE_REPLAY_PLAYBACK_H

#include "core/base/buckets.h"
#include "core/space/translation.h"
#include "engine/messages/message.h"

/* Zeroed is no replay. */
struct hone_playback {
    struct hone_sweep *recording;
    const struct hone_problem *problem;     /* whose conditions hold in the replay too; may be NULL */
    const struct hone_bucket *variant_rows; /* without a problem: those of each variant that are in its space */
    struct hone_translation to_recording;
    bool gives_objective;
    uint32_t *metrics, metric_count;      /* those of the recording's that the replay takes over */
    struct hone_result missing;           /* for a point that was not recorded */
    struct hone_arena arena, lease_arena; /* the second has what hone_playback_attach last returned */
};

/* The replay has the objectives of the problem, which may be NULL, if that gives any, and else the recording's. */
bool hone_playback_load(struct hone_playback *playback, const char *path, const struct hone_problem *problem,
                        struct hone_error *error);

/* Prepares to look up points of `layout`. Fails if it or the recording has a dimension, with several values, that the
 * other lacks. */
bool hone_playback_match(struct hone_playback *playback, const char *path, const struct hone_layout *layout,
                         struct hone_error *error);

const struct hone_objectives *hone_playback_objectives(const struct hone_playback *playback);

/* Gives an empty sweep the recording's settings, and what it takes over of its objectives and metrics. */
void hone_playback_describe(const struct hone_playback *playback, struct hone_sweep *sweep);

/* The source of those metrics' values. */
struct hone_recorded_metrics hone_playback_metrics(const struct hone_playback *playback);

/* The recorded configurations of a variant, for a replay without a problem. */
struct hone_space *hone_playback_space(const struct hone_playback *playback, uint32_t variant, struct hone_shard shard);

/* The recorded device that a rank stands for: the ranks take the models in turn. */
struct hone_device_info hone_playback_device(const struct hone_playback *playback, uint32_t rank);

/* The same tasks with their results, valid until the next call. */
struct hone_tasks hone_playback_attach(struct hone_playback *playback, uint32_t rank, struct hone_tasks tasks);

void hone_playback_free(struct hone_playback *playback);

#endif
