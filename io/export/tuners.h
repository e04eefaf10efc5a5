/* What the exports for other tuners share. Neither format knows workloads, so an axis is one more parameter there. */
#ifndef HONE_IO_EXPORT_TUNERS_H
#define HONE_IO_EXPORT_TUNERS_H

#include "io/export/export.h"
#include "io/json.h"

/* The first member of both files, and their signature. */
#define HONE_GENERATOR_MEMBER "\"generator\": \"hone export\""

/* Each returns a new reference. */

/* An object with the list of each dimension's present values. */
json_t *hone_tuners_values(const struct hone_layout *layout);

json_t *hone_tuners_samples(const struct hone_result *result);

/* A duration, which these formats want as a number: 0 if it was not measured. */
json_t *hone_tuners_duration(double duration_ms);

/* The member "hone" of an entry: the exact status, the message and the columns that were measured. */
json_t *hone_tuners_extra(const struct hone_result *result);

/* Warns of the rows outside the space. They are left out, as another tuner would let them win. */
void hone_tuners_warn_of_left_out(struct hone_export *export);

/* The list of the objectives' names in their files, where time_ms is `time`. */
json_t *hone_tuners_objectives(const struct hone_sweep *sweep);

/* The result column of an objective, which their files have as a figure; NULL for the time and for a metric. */
const struct hone_column *hone_tuners_column(const struct hone_sweep *sweep, uint32_t objective);

/* Appends a member and a comma that give the objectives' directions, unless there is only the least time. */
void hone_tuners_append_direction(const struct hone_sweep *sweep, struct hone_bytes *text);

#endif
