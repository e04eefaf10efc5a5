/* nvcc and hipcc, which run as programs and take whole files. offline.c writes their inputs, and is linked with the
 * vendor's definitions of what the second half of this file declares. */
#ifndef HONE_BACKENDS_GPU_OFFLINE_H
#define HONE_BACKENDS_GPU_OFFLINE_H

#include "backends/common/program.h"
#include "backends/gpu/names.h"

/* One compile. Its files are in `scratch`, and its other memory in `arena`. */
struct hone_offline_build {
    const struct hone_source *source;
    const struct hone_target *target;
    struct hone_binary *binary;
    struct hone_scratch scratch;
    struct hone_arena arena;
    struct hone_words expressions; /* of the names; a source without launchers ends with a pointer to each */
    const char *input, *output;
    const char *stand_ins; /* a folder, to be searched after the user's */
    const char *compiler;  /* the real path of the program */
    /* Device code in several parts, or with launches of its own, needs a device link. That costs other kernels some
     * speed, so it is made only when asked for or found to be needed. */
    bool links;
};

/* For the host compiler and its linker, to make a launcher's library. It exports only what hone calls, so the linker
 * drops `main` with all that only that needs. Each loading has variables of its own, and can be unloaded. */
#define HONE_LIBRARY_COMPILER_OPTIONS "-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"
#define HONE_LIBRARY_LINKER_OPTIONS                                                                         \
    "--gc-sections,-Bsymbolic,--no-undefined,--as-needed,--trace,--wrap=cudaSetDevice,--wrap=hipSetDevice," \
    "--wrap=cuCtxCreate_v2,--wrap=cuCtxCreate_v3,--wrap=cuCtxCreate_v4,--wrap=cuCtxDestroy_v2"

/* Describes the C++ compiler that a command runs, as hone_describe_toolchain does, and frees the command. */
bool hone_offline_describe_host(struct hone_words *command, const struct hone_source *source,
                                const struct hone_target *target, struct hone_toolchain *toolchain);

/* Adds those of the libraries, up to NULL, that `folder` has. The linker keeps only those that a launcher uses. */
void hone_offline_offer_libraries(const char *folder, const char *const *names, struct hone_words *command);

/* Whether an option is a file: a further source, an object or a library. */
bool hone_offline_is_file(const char *word);

/* Runs a command, and frees it. Its verdict becomes the binary's, and its log and the inputs that it lists
 * (as with HONE_LIST_INPUTS) are added. */
bool hone_offline_run(struct hone_offline_build *build, struct hone_words *command, struct hone_error *error);

/* Takes the file `build->output` as the image, if the binary has compiled so far. */
void hone_offline_read_image(struct hone_offline_build *build);

/* ---- The vendor's part ---- */

/* The compiler's name, which is also its program's; the variable of the environment that may name another; and the
 * extension of its sources. */
extern const char hone_offline_name[], hone_offline_variable[], hone_offline_extension[];

/* The toolkit's own folder of programs, for when $PATH has no compiler. The caller frees it. */
char *hone_offline_default_folder(void);

/* Fills an empty `run`, and returns where the compiler has printed its release in it, or NULL. */
const char *hone_offline_ask_release(const char *compiler, const struct hone_target *target,
                                     struct hone_program_run *run);

/* A pattern for the log of a build that has failed for want of a device link. */
extern const char hone_offline_needs_link[];

/* Headers that the compiler lacks, up to one without a name; and what it reads before a source. */
extern const struct hone_header hone_offline_stand_ins[];
const char *hone_offline_prelude(enum hone_language language);

/* `compiler` is the real path of the program. As `describe` in backends/compiler.h. */
bool hone_offline_describe(const char *compiler, const struct hone_source *source, const struct hone_target *target,
                           struct hone_toolchain *toolchain);

/* The first makes an image with its names, and the second a launcher's library as `build->output`. */
bool hone_offline_make_kernels(struct hone_offline_build *build, struct hone_error *error);
bool hone_offline_make_library(struct hone_offline_build *build, struct hone_error *error);

#endif
