/* Compiles the points of a stored sweep again, to ask the compiler whether their rows still hold. */
#ifndef HONE_ENGINE_SWEEP_RECOMPILER_H
#define HONE_ENGINE_SWEEP_RECOMPILER_H

#include "core/sweep/sweep.h"
#include "engine/worker/compiler_pool.h"

/* An #error after the source spares the compiler its slow passes, and shows in the log that it has read all. */
#define HONE_END_MARK "hone_end_of_source"

struct hone_recompiler {
    struct hone_problem *problem;  /* the stored one, which the caller destroys */
    struct hone_device_info model; /* the stored one in question, with the index that it has here */
    struct hone_error error;
};

/* Reads the problem of `old` from `snapshot`, which is its own or one with other texts. The problem file is now at
 * `path`. */
bool hone_recompiler_open(struct hone_recompiler *recompiler, const struct hone_sweep *old,
                          const struct hone_snapshot *snapshot, const char *path);

/* Whether this machine has the compiler that made the model's rows and, unless that only needs the name of an
 * architecture, the model too. */
bool hone_recompiler_use_model(struct hone_recompiler *recompiler, const struct hone_device_info *model);

/* The program with a HONE_END_MARK. */
struct hone_program hone_recompiler_mark_end(struct hone_recompiler *recompiler, struct hone_program program);

/* False if the point has a retired value whose Spelling or TypeSize the stored problem no longer gives. Only other
 * points may be planned. */
bool hone_recompiler_can_spell(const struct hone_recompiler *recompiler, const hone_choice *point);

/* False for a point that cannot be planned, and so was never compiled. */
bool hone_recompiler_plan(const struct hone_recompiler *recompiler, const struct hone_program *program,
                          const hone_choice *point, struct hone_arena *arena, struct hone_compilation *compilation);

bool hone_recompiler_compile(struct hone_recompiler *recompiler, struct hone_compilation *compilations, size_t count);

#endif
