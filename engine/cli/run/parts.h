/* The parts of `hone run`. */
#ifndef HONE_ENGINE_CLI_RUN_PARTS_H
#define HONE_ENGINE_CLI_RUN_PARTS_H

#include "engine/measure/measurer.h"
#include "engine/worker/device_evaluator.h"

/* Writes the defaults, changed by words of the form NAME=VALUE, and returns the space of that point's variant. Fails
 * with HONE_FAULT_INPUT for an unknown name or value, and for a configuration that breaks a condition. */
struct hone_space *hone_assign_point(const struct hone_problem *problem, const char *const *words, size_t count,
                                     hone_choice *point, struct hone_error *error);

/* Gives the baseline for a point, or where to compile the reference kernel, as a sweep would. Candidates for the
 * baseline run in child processes. The problem has a reference, and `space` is the whole space of the point's variant.
 */
bool hone_choose_reference(const struct hone_device_evaluator_setup *setup, const struct hone_space *space,
                           const hone_choice *point, hone_choice *reference, struct hone_error *error);

/* A measurer in this process, for debuggers and profilers. A kernel can crash or hang the process. */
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

/* Sets the text that the process writes to `fd` if a kernel ends it, by a fault or by calling exit. It then exits with
 * 1. A debugger sees the signal first. The caller keeps the text alive, and NULL turns the report off. */
void hone_crash_report(int fd, const struct hone_bytes *text);

#endif
