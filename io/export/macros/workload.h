/* What --set and --device choose among the searches of an export's stores. */
#ifndef HONE_IO_EXPORT_MACROS_WORKLOAD_H
#define HONE_IO_EXPORT_MACROS_WORKLOAD_H

#include "io/export/export.h"

/* Of one store. */
struct hone_chosen_workload {
    hone_choice point[HONE_MAX_DIMENSIONS];
    bool is_given[HONE_MAX_DIMENSIONS]; /* by --set */
};

/* Makes `narrowed` an export of the stores that have the workload and the device, which takes only those searches.
 * Returns the workload in each of them, in `arena`; NULL unless --set leaves exactly one variant. */
struct hone_chosen_workload *hone_choose_workload(const struct hone_export *export, struct hone_export *narrowed,
                                                  struct hone_arena *arena, struct hone_error *error);

#endif
