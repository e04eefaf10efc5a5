/* What is particular to hipcc: its steps, its options and ROCm's libraries. */
#include <amd_comgr.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/common/dependencies.h"
#include "backends/common/elf.h"
#include "backends/common/toolchain.h"
#include "backends/gpu/offline.h"
#include "backends/hip/clang.h"
#include "backends/hip/stand_ins.h"

const char hone_offline_name[] = "hipcc", hone_offline_variable[] = "HIPCC", hone_offline_extension[] = ".hip";
const char hone_offline_needs_link[] = "*undefined ?(hidden |protected )symbol*";

extern const char hone_stand_in_hip_macros[];

const struct hone_header hone_offline_stand_ins[] = {
    HONE_AMD_STAND_INS,
    HONE_NATIVE("hip/hip_fp16.h"),
    {"hone/hip_macros.h", hone_stand_in_hip_macros},
    {NULL, NULL},
};

static const char *const rocm_libraries[] = {"hipblas", "hipblaslt", "hipfft",  "hiprand",   "hipsolver", "hipsparse",
                                             "rocblas", "rocfft",    "rocrand", "rocsolver", "rocsparse", NULL};

const char *hone_offline_prelude(enum hone_language language)
{
    return hone_amd_prelude(language);
}

char *hone_offline_default_folder(void)
{
    const char *root = getenv("ROCM_PATH");
    return hone_format("%s/bin", root && *root ? root : HONE_ROCM_INCLUDE "/..");
}

/* Without an architecture hipcc asks the machine for its GPUs, and without a platform it may run nvcc. */
static struct hone_words start_command(const char *compiler, const char *arch)
{
    setenv("HIP_PLATFORM", "amd", 1);
    struct hone_words command = {0};
    hone_words_add(&command, compiler);
    hone_words_add(&command, hone_arena_format(&command.arena, "--offload-arch=%s", arch));
    return command;
}

/* Any architecture will do where no device code is made. */
static const char any_architecture[] = "gfx90a";

const char *hone_offline_ask_release(const char *compiler, const struct hone_target *target,
                                     struct hone_program_run *run)
{
    struct hone_words command = start_command(compiler, any_architecture);
    hone_words_add(&command, "--version");
    hone_program_run(command.items, target, run);
    hone_words_free(&command);
    const char *mark = strstr(hone_bytes_text(&run->output), "HIP version: ");
    return mark ? mark + strlen("HIP version: ") : NULL;
}

/* Those of the ROCm that hone itself has loaded, as a launcher shares its runtime. */
static const char *libraries_folder(struct hone_arena *arena)
{
    const char *text = NULL;
    amd_comgr_status_string(AMD_COMGR_STATUS_SUCCESS, &text);
    char *folder = hone_library_folder(text);
    const char *kept = hone_arena_strdup(arena, folder ? folder : HONE_ROCM_INCLUDE "/../lib");
    free(folder);
    return kept;
}

bool hone_offline_describe(const char *compiler, const struct hone_source *source, const struct hone_target *target,
                           struct hone_toolchain *toolchain)
{
    struct hone_words command = start_command(compiler, any_architecture);
    hone_toolchain_add_path(toolchain, HONE_ROCM_INCLUDE);
    hone_toolchain_add_path(toolchain, libraries_folder(&command.arena));
    hone_toolchain_add_variables(toolchain, "@(HIPCC_*|HIP_*PATH|HIP_CLANG_*|HIP_ROCCLR_HOME|@(DEVICE_LIB|ROCM)_PATH)");
    return hone_offline_describe_host(&command, source, target, toolchain);
}

static struct hone_words command_for(const struct hone_offline_build *build, const char *const *own)
{
    struct hone_words command = start_command(build->compiler, build->target->arch);
    hone_words_add(&command, "-Qunused-arguments");
    if (build->links)
        hone_words_add(&command, "-fgpu-rdc");
    hone_words_add_all(&command, own);
    return command;
}

/* ROCm 5's clang leaves its temporary folders behind, empty. */
static void remove_temporary_folders(struct hone_offline_build *build)
{
    glob_t found = {0};
    glob(hone_arena_format(&build->arena, "%s/*-*/", build->target->scratch), GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        rmdir(found.gl_pathv[i]);
    globfree(&found);
}

/* In ROCm 7, hipcc ends the log of a failure with clang's whole command. */
static bool run_step(struct hone_offline_build *build, struct hone_words *command, struct hone_error *error)
{
    bool ran = hone_offline_run(build, command, error);
    remove_temporary_folders(build);
    const char *log = hone_bytes_text(&build->binary->log), *echo = strstr(log, "\nfailed to execute:");
    if (echo)
        hone_bytes_truncate(&build->binary->log, (size_t)(echo + 1 - log));
    return ran;
}

/* The sources of one binary need distinct numbers. */
static bool compile(struct hone_offline_build *build, size_t number, const char *input, const char *output,
                    const char *const *own, struct hone_error *error)
{
    struct hone_words command = command_for(build, own), given = {0};
    hone_words_add_all(&command, (const char *[]){"-c", input, "-o", output, HONE_LIST_INPUTS, "-DHONE_SYSTEM_HEADERS",
                                                  "-isystem", build->stand_ins, NULL});
    hone_hip_add_options(build->source, build->target, HONE_HIPCC, &given);
    bool is_c = fnmatch("*.c", input, 0) == 0;
    for (size_t i = 0; i < given.count; i++)
        if (!hone_offline_is_file(given.items[i]) && !(is_c && hone_starts_with(given.items[i], "-std=c++")))
            hone_words_add(&command, given.items[i]);
    hone_words_add(&command, hone_arena_format(&build->arena, "-cuid=hone%zu", number));
    hone_words_add_all(&command, (const char *[]){"-I", build->target->scratch, NULL});
    hone_words_free(&given);
    return run_step(build, &command, error);
}

/* Debian's clang would link device code with the default lld, which cannot read it if that is of an earlier LLVM. */
static void add_own_linker(struct hone_offline_build *build, struct hone_words *link)
{
    struct hone_program_run run = {0};
    struct hone_words command = command_for(build, (const char *[]){"-print-resource-dir", NULL});
    hone_program_run(command.items, build->target, &run);
    const char *folder = hone_bytes_text(&run.output);
    hone_words_add(link, hone_arena_format(&build->arena, "-B%.*s/../../../bin", (int)strcspn(folder, "\n"), folder));
    hone_program_run_free(&run);
    hone_words_free(&command);
}

/* Compiles each source by itself, and links them with the user's other files. hipcc takes an object that follows a
 * source in one command for a source too. */
static bool make_shared(struct hone_offline_build *build, const char *linker_option, struct hone_error *error)
{
    static const char *const own[] = {HONE_LIBRARY_COMPILER_OPTIONS, NULL};
    const char *object = hone_scratch_path(&build->scratch, "hone_kernel.o");
    struct hone_words given = {0};
    hone_hip_add_options(build->source, build->target, HONE_HIPCC, &given);
    struct hone_words link = command_for(build, (const char *[]){"-shared", object, "-o", build->output, NULL});
    hone_words_add_all(&link, (const char *[]){"-Wl,-z,noexecstack", linker_option, NULL});
    if (build->links)
        add_own_linker(build, &link);
    bool done = compile(build, 0, build->input, object, own, error);
    for (size_t i = 0; done && build->binary->compiled && i < given.count; i++) {
        const char *word = given.items[i];
        if (hone_offline_is_file(word) && fnmatch("*.@(c|cc|cpp|cxx|C|cu|hip)", word, FNM_EXTMATCH) == 0) {
            word = hone_scratch_path(&build->scratch, hone_arena_format(&build->arena, "hone_further_%zu.o", i));
            done = compile(build, i + 1, given.items[i], word, own, error);
        }
        hone_words_add(&link, word);
    }
    const char *folder = libraries_folder(&build->arena);
    hone_words_add_all(&link, (const char *[]){"-L", folder, "-Xlinker", "-rpath", "-Xlinker", folder, NULL});
    hone_offline_offer_libraries(folder, rocm_libraries, &link);
    done = done && (!build->binary->compiled || run_step(build, &link, error));
    hone_words_free(&link);
    hone_words_free(&given);
    return done;
}

/* Replaces a library by the code object that ends its bundle. */
static void take_code_object(struct hone_offline_build *build)
{
    struct hone_bytes *image = &build->binary->image;
    struct hone_reader bundle = hone_elf_section(image, ".hip_fatbin");
    const char *start = bundle.left ? memmem(bundle.data, bundle.left, ELFMAG, SELFMAG) : NULL;
    size_t bytes = start ? bundle.left - (size_t)(start - bundle.data) : 0;
    if (start)
        memmove(image->data, start, bytes);
    hone_bytes_truncate(image, bytes);
}

/* hipcc links device code only on its way to a program or a library. */
bool hone_offline_make_kernels(struct hone_offline_build *build, struct hone_error *error)
{
    static const char *const device_only[] = {"--cuda-device-only", "--no-gpu-bundle-output", NULL};
    bool done = hone_hip_check_architecture(build->target->arch, error) &&
                (build->links ? make_shared(build, "-Wl,--as-needed,--trace", error)
                              : compile(build, 0, build->input, build->output, device_only, error));
    hone_offline_read_image(build);
    if (build->binary->compiled && build->links)
        take_code_object(build);
    hone_names_follow_pointers(build->source, &build->expressions, build->binary);
    hone_gpu_read_signatures(build->binary, "");
    return done;
}

bool hone_offline_make_library(struct hone_offline_build *build, struct hone_error *error)
{
    return hone_hip_check_architecture(build->target->arch, error) &&
           make_shared(build, "-Wl," HONE_LIBRARY_LINKER_OPTIONS, error);
}
