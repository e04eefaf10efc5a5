/* A rig with its compiler in the same process, for debuggers and profilers. Nothing protects the process from a kernel.
 */
#ifndef HONE_ENGINE_WORKER_IN_PROCESS_H
#define HONE_ENGINE_WORKER_IN_PROCESS_H

#include "engine/measure/measurer.h"

struct hone_solo {
    struct hone_rig_setup setup; /* the caller's part */
    struct hone_rig *rig;
};

/* Opens the device and starts the rig. Close it also after a failure. */
bool hone_solo_open(struct hone_solo *solo, struct hone_error *error);
void hone_solo_close(struct hone_solo *solo);

/* Fills an empty binary, with line information. Fails as hone_plan_create or as the compiler. */
bool hone_solo_compile(const struct hone_solo *solo, const struct hone_program *program, const hone_choice *point,
                       struct hone_binary *binary, struct hone_error *error);

/* Makes the rig ready for a point. `oracle` is the baseline, or where the reference kernel is compiled; or NULL, as for
 * hone_rig_get_ready. */
bool hone_solo_get_ready(struct hone_solo *solo, const hone_choice *point, const hone_choice *oracle,
                         struct hone_error *error);

#endif
