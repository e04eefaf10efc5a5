/* The parts of the HDF5 file, each with its writer and its reader. Every table and attribute is always written, also if
 * it is empty: what a new file lacks is taken to be the user's. */
#ifndef HONE_IO_STORE_HDF_PARTS_H
#define HONE_IO_STORE_HDF_PARTS_H

#include "core/sweep/sweep.h"
#include "io/store/hdf/table.h"

/* /problem. Reading gives an empty sweep, or NULL. */
void hone_description_write(struct hone_hdf *hdf, const struct hone_sweep *sweep);
struct hone_sweep *hone_description_read(struct hone_hdf *hdf);

/* A table of the points of `count` items, each of `stride` bytes with a pointer to its point at `offset`. */
struct hone_point_list {
    const void *items;
    size_t count, stride, offset;
};

#define HONE_POINTS_OF(type, items, count) ((struct hone_point_list){items, count, sizeof(type), offsetof(type, point)})

void hone_points_write(struct hone_hdf *hdf, const char *name, const struct hone_layout *layout,
                       struct hone_point_list list);

/* The points, one after another in `arena`. There must be `count`. */
HONE_NONNULL hone_choice *hone_points_read(struct hone_hdf *hdf, const char *name, const struct hone_layout *layout,
                                           size_t count, struct hone_arena *arena);

/* The tables configurations, results, samples and logs in `group`, which ends in a slash. */
void hone_rows_write(struct hone_hdf *hdf, const char *group, const struct hone_sweep *sweep,
                     const struct hone_row *rows, size_t count);

/* The caller frees the array; what the rows point to is in the sweep's arena. The sweep must have its models. */
HONE_NONNULL struct hone_row *hone_rows_read(struct hone_hdf *hdf, const char *group, struct hone_sweep *sweep,
                                             size_t *count);

/* The index of `name` in a list; a failure in `place` and 0 if it is not there. */
uint32_t hone_hdf_choose(struct hone_hdf *hdf, const char *name, const char *const *names, size_t count,
                         const char *place);

/* Everything that a sweep adds: devices, rows, winners, playoffs, baselines, suspects and runs. */
void hone_history_write(struct hone_hdf *hdf, const struct hone_sweep *sweep);
void hone_history_read(struct hone_hdf *hdf, struct hone_sweep *sweep);

/* Copies every object, link and attribute of `old` that the file `new` lacks. A failure is noted in `old`. */
void hone_additions_copy(struct hone_hdf *old, hid_t new);

#endif
