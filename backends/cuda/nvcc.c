/* What is particular to nvcc: its steps, its options and the toolkit's libraries. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "backends/common/dependencies.h"
#include "backends/common/program.h"
#include "backends/common/toolchain.h"
#include "backends/cuda/architecture.h"
#include "backends/cuda/hip_stand_ins.h"
#include "backends/gpu/offline.h"
#include "backends/gpu/options.h"

const char hone_offline_name[] = "nvcc", hone_offline_variable[] = "CUDACXX", hone_offline_extension[] = ".cu";

const char hone_offline_needs_link[] = "*@(requires separate compilation|Unresolved extern)*";

extern const char hone_stand_in_hip_macros[];

const struct hone_header hone_offline_stand_ins[] = {
    HONE_HIP_STAND_INS,
    {"hone/hip_macros.h", hone_stand_in_hip_macros},
    {NULL, NULL},
};

static const char *const toolkit_libraries[] = {"cublas", "cublasLt", "cufft", "curand", "cusolver", "cusparse", NULL};

const char *hone_offline_prelude(enum hone_language language)
{
    return language == HONE_LANGUAGE_HIP ? "#include <hip/hip_runtime.h>\n" : "";
}

char *hone_offline_default_folder(void)
{
    const char *root = getenv("CUDA_HOME");
    return hone_format("%s/bin", root && *root ? root : HONE_CUDA_ROOT);
}

const char *hone_offline_ask_release(const char *compiler, const struct hone_target *target,
                                     struct hone_program_run *run)
{
    hone_program_run((const char *[]){compiler, "--version", NULL}, target, run);
    const char *mark = strstr(hone_bytes_text(&run->output), ", V");
    return mark ? mark + strlen(", V") : NULL;
}

/* Asked of nvcc once, as the program that is run may be a script far from the toolkit. */
static struct {
    char *programs, *libraries;
} folders;

/* The lines are `#$ _HERE_=FOLDER` and `#$ LIBRARIES= "-LSTUBS" "-LFOLDER"`. */
static void find_folders(const char *compiler, const struct hone_target *target)
{
    if (folders.programs)
        return;
    struct hone_program_run run = {0};
    hone_program_run((const char *[]){compiler, "--dryrun", "-E", "-x", "cu", "/dev/null", NULL}, target, &run);
    struct hone_arena arena = {0}; /* nvcc prints neither line if it finds no gcc, as -ccbin may still name one */
    const char *programs = hone_arena_strndup(&arena, compiler, (size_t)(basename(compiler) - compiler));
    const char *libraries = hone_arena_format(&arena, "%s../lib64", programs);
    for (char *rest = run.log.data, *line; (line = strsep(&rest, "\n"));) {
        if (hone_starts_with(line, "#$ _HERE_="))
            programs = strchr(line, '=') + 1;
        for (const char *at = line; hone_starts_with(line, "#$ LIBRARIES=") && (at = strstr(at, "-L/"));)
            libraries = at += strlen("-L");
    }
    folders.programs = hone_strdup(programs);
    folders.libraries = hone_format("%.*s", (int)strcspn(libraries, "\""), libraries);
    hone_arena_clear(&arena);
    hone_program_run_free(&run);
}

bool hone_offline_describe(const char *compiler, const struct hone_source *source, const struct hone_target *target,
                           struct hone_toolchain *toolchain)
{
    static const char *const parts[] = {"nvcc", "ptxas", "../nvvm/bin/cicc", "../include", "../include/cccl"};
    struct hone_words host = {0};
    find_folders(compiler, target);
    hone_toolchain_add_path(toolchain, folders.libraries);
    for (size_t i = 0; i < HONE_COUNT_OF(parts); i++)
        hone_toolchain_add_path(toolchain, hone_arena_format(&host.arena, "%s/%s", folders.programs, parts[i]));
    hone_toolchain_add_variables(toolchain, "@(NVCC|PTXAS|CUDAFE)_*");
    hone_words_add(&host, "g++");
    bool is_tracked = hone_offline_describe_host(&host, source, target, toolchain);
    for (uint32_t o = 0; o < source->option_count; o++)
        is_tracked &= fnmatch("-@(optf|-options-file)*", source->options[o], FNM_EXTMATCH) != 0;
    return is_tracked;
}

/* `own` comes before the user's options, so that those win and their libraries follow the source. */
static struct hone_words command_for(struct hone_offline_build *build, bool with_files, const char *const *own)
{
    struct hone_words command = {0}, given = {0}, architectures = {0};
    hone_translate_options(build->source, build->target, HONE_NVCC, &given, &architectures);
    const char *arch = hone_cuda_architecture(build->target->arch, &architectures, &build->arena);
    const char *common[] = {
        build->compiler,
        hone_arena_format(&build->arena, "-gencode=arch=compute_%s,code=%s", arch + strlen("sm_"), arch),
        "--forward-unknown-to-host-compiler",
        "--expt-relaxed-constexpr",
        "--extended-lambda",
        "-Wno-deprecated-gpu-targets",
        "-isystem",
        build->stand_ins,
        ("-Xcompiler=-MD,-MT,hone,-MF," HONE_LISTING),
        NULL,
    };
    hone_words_add_all(&command, common);
    hone_words_add_all(&command, own);
    for (size_t i = 0; i < given.count; i++)
        if (hone_starts_with(given.items[i], "-D"))
            hone_words_add(&command, hone_nvcc_escape_define(given.items[i], &build->arena));
        else if (with_files || !hone_offline_is_file(given.items[i]))
            hone_words_add(&command, given.items[i]);
    hone_words_add_all(&command, (const char *[]){"-I", build->target->scratch, NULL});
    if (build->target->debug)
        hone_words_add(&command, "-lineinfo");
    if (build->links)
        hone_words_add(&command, "-rdc=true");
    hone_words_free(&given);
    hone_words_free(&architectures);
    return command;
}

/* In PTX a pointer is ".global .align 8 .u64 hone_name_0 = NAME;", or "= generic(NAME);". This takes it out, as with
 * such pointers in a module some of its kernels get more registers than in the user's program. */
static const char *take_pointer(char *ptx, size_t index, struct hone_arena *arena)
{
    const char *pointer = hone_arena_format(arena, " " HONE_NAME_POINTER " = ", index);
    char *at = strstr(ptx, pointer), *end = at ? strchr(at, ';') : NULL;
    if (!end)
        return NULL;
    const char *name = at + strlen(pointer);
    name += hone_starts_with(name, "generic(") ? strlen("generic(") : 0;
    name = hone_arena_strndup(arena, name, strcspn(name, ")+;"));
    char *equals = strchr(at, '=');
    memset(equals, ' ', (size_t)(end - equals));
    return name;
}

/* Returns ptxas's option that leaves out the file's other kernels, or NULL if the source names none. */
static const char *take_names(struct hone_offline_build *build, char *ptx)
{
    const char *entries = NULL;
    for (size_t i = 0; build->binary->compiled && i < build->expressions.count; i++) {
        const char *name = take_pointer(ptx, i, &build->arena);
        bool is_kernel = name && strstr(ptx, hone_arena_format(&build->arena, ".entry %s(", name));
        hone_names_take(build->source, build->expressions.items[i],
                        is_kernel || i >= build->source->kernel_count ? name : NULL, build->binary);
        if (is_kernel)
            entries = hone_arena_format(&build->arena, "%s -e %s", i ? entries : "-Xptxas=", name);
    }
    return entries;
}

bool hone_offline_make_kernels(struct hone_offline_build *build, struct hone_error *error)
{
    const char *path = hone_scratch_path(&build->scratch, "hone_kernel.ptx");
    struct hone_words command = command_for(build, false, (const char *[]){"-ptx", build->input, "-o", path, NULL});
    struct hone_bytes ptx = {0};
    bool done = hone_offline_run(build, &command, error);
    bool has_ptx = build->binary->compiled && hone_read_path(path, &ptx) && ptx.size;
    const char *entries = has_ptx ? take_names(build, ptx.data) : NULL;
    if (done && has_ptx && build->binary->compiled) {
        command =
            command_for(build, build->links,
                        (const char *[]){"-cubin", path, "-o", build->output, build->links ? "-dlink" : entries, NULL});
        done = hone_scratch_write(&build->scratch, "hone_kernel.ptx", ptx.data, error) &&
               hone_offline_run(build, &command, error);
        hone_words_free(&command);
    }
    hone_offline_read_image(build);
    hone_gpu_read_signatures(build->binary, hone_bytes_text(&ptx));
    hone_bytes_free(&ptx);
    return done;
}

static void add_libraries(const struct hone_offline_build *build, struct hone_words *command)
{
    find_folders(build->compiler, build->target);
    const char *folder = folders.libraries;
    hone_words_add_all(
        command, (const char *[]){"-Xlinker", hone_arena_format(&command->arena, "-rpath=%s", folder), "-lcuda", NULL});
    hone_offline_offer_libraries(folder, toolkit_libraries, command);
}

/* All launchers share one runtime, as starting one takes long. */
bool hone_offline_make_library(struct hone_offline_build *build, struct hone_error *error)
{
    const char *own[] = {"-shared",
                         build->input,
                         "-o",
                         build->output,
                         "-cudart=shared",
                         "-Xcompiler=-O2,-fno-gnu-unique",
                         HONE_LIBRARY_COMPILER_OPTIONS,
                         ("-Xlinker=" HONE_LIBRARY_LINKER_OPTIONS),
                         NULL};
    struct hone_words command = command_for(build, true, own);
    add_libraries(build, &command);
    hone_words_add(&command, "-Xcompiler=-fexceptions");
    if (!build->links)
        hone_words_add(&command, "--no-device-link");
    return hone_offline_run(build, &command, error);
}
