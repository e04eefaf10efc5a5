/* A measurer with its compiler in one process, for debuggers and profilers. A kernel can crash or hang the process. */
#ifndef HONE_ENGINE_WORKER_IN_PROCESS_H
#define HONE_ENGINE_WORKER_IN_PROCESS_H

#include "engine/measure/measurer.h"

struct hone_in_process {
    struct hone_measurer_setup setup; /* filled in by the caller */
    uint64_t fatal_experiments;       /* likewise, for hone_measurer_start */
    struct hone_measurer *measurer;
};

/* Opens the device and starts `measurer`, which the caller destroys also after a failure. */
bool hone_in_process_open(struct hone_in_process *in_process, struct hone_error *error);

/* Fills an empty binary, with line information. Fails as hone_plan_create or as the compiler. */
bool hone_in_process_compile(const struct hone_in_process *in_process, const struct hone_program *program,
                             const hone_choice *point, struct hone_binary *binary, struct hone_error *error);

/* Makes the measurer ready for a point. `reference` is the baseline, or where the reference kernel is compiled; or
 * NULL, as for hone_measurer_get_ready. */
bool hone_in_process_get_ready(struct hone_in_process *in_process, const hone_choice *point,
                               const hone_choice *reference, struct hone_error *error);

#endif
