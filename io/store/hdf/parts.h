/* The parts of the HDF5 file, each with its writer and its reader. */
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

#endif
