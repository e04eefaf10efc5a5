/* What one point means on one device: the launches to make, and the source to compile for them. */
#ifndef HONE_CORE_PROBLEM_PLAN_H
#define HONE_CORE_PROBLEM_PLAN_H

#include "core/problem/packing.h"
#include "core/problem/shape.h"
#include "core/problem/withheld.h"

enum {
    HONE_MAX_LAUNCHES = 100000, /* in a plan; a point that needs more is refused */
};

/* An argument of one launch. */
struct hone_binding {
    uint32_t argument;         /* in the problem's list */
    struct hone_packed packed; /* local memory has only its `bytes` */
};

struct hone_launch {
    uint32_t kernel; /* in the plan's list */
    struct hone_shape shape;
    const struct hone_binding *bindings;
    uint32_t binding_count;
};

/* A file that has some of the plan's kernels. It gets a link in the source and in the binary. */
struct hone_plan_file {
    const struct hone_program *program;
    uint32_t first_kernel, kernel_count;
};

static inline bool hone_plan_file_has(const struct hone_plan_file *file, const struct hone_launch *launch)
{
    return launch->kernel >= file->first_kernel && launch->kernel < file->first_kernel + file->kernel_count;
}

/* Groups are unrolled, and launches whose When is false are left out. A kernel that only another value of a Runtime
 * axis launches is listed all the same, so that those points share a binary. Local arguments are bound in OpenCL; in
 * CUDA and HIP they add to the dynamic shared memory. */
struct hone_plan {
    const hone_choice *point; /* as hone_program_point gives it */
    const struct hone_launch *launches;
    uint32_t launch_count;
    const char *const *kernels; /* file by file, each once, with parameters replaced */
    uint32_t kernel_count;
    const struct hone_plan_file *files;
    uint32_t file_count;
    const struct hone_extent *extents; /* for each of the problem's arguments */
    const struct hone_packed *stored;  /* likewise: its structs in device memory, or no bytes */
};

/* Plans `program`, the problem's own or its reference, in `arena`. `device` may be NULL: then no limit is applied.
 * Fails with HONE_FAULT_REFUSED, naming the limit and both numbers, if a late condition is false or if the device
 * cannot launch it whatever it compiles to; with HONE_FAULT_INPUT if an expression has no usable value here. */
bool hone_plan_create(const struct hone_problem *problem, const struct hone_program *program, const hone_choice *point,
                      const struct hone_device_info *device, struct hone_arena *arena, struct hone_plan *plan,
                      struct hone_error *error);

/* Plans a point and writes its source, in `arena`. Points that differ in nothing that the source can see get the same
 * text, and so share a binary. `symbols` lists the arguments that the file declares, in order.
 * Fails as hone_plan_create. */
bool hone_plan_source(const struct hone_problem *problem, const struct hone_program *program, const hone_choice *point,
                      const struct hone_device_info *device, struct hone_arena *arena, struct hone_source *source,
                      struct hone_error *error);

/* Two parts of that: its `prologue`, and its `options` with their count. A parameter's value may be several options, or
 * none. */
const char *hone_plan_prologue(const struct hone_layout *layout, const hone_choice *point, struct hone_arena *arena);
void hone_plan_options(const struct hone_problem *problem, const struct hone_program *program, const hone_choice *point,
                       struct hone_arena *arena, struct hone_source *source);

/* hone_plan_source without the values that are `withheld`. The caller must pass the binary to hone_withheld_is_missed.
 */
bool hone_plan_source_withholding(const struct hone_problem *problem, const struct hone_program *program,
                                  const hone_choice *point, const struct hone_device_info *device,
                                  const struct hone_withheld *withheld, struct hone_arena *arena,
                                  struct hone_source *source, struct hone_error *error);

#endif
