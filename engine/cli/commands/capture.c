#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/common/wheels.h"
#include "engine/cli/capture/application.h"
#include "engine/cli/capture/outcome.h"
#include "engine/cli/commands.h"
#include "engine/cli/target.h"
#include "engine/process/folder.h"
#include "io/capture/draft.h"
#include "io/store/disk.h"

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

enum {
    DEFAULT_MOST_BYTES = 1 << 30,
    DEFAULT_WAIT_S = 20,
};

struct capture {
    struct hone_options options; /* its output is never NULL with a kernel */
    struct hone_capture_request request;
    char **words;
    char *recorder, *default_output, *folder_path; /* the paths are absolute, as the program may change its directory */
    struct hone_folder folder;
    int status;                     /* the program's wait status */
    struct hone_bytes notes, names; /* the second follows a failure's message */
};

/* Of a job that runs a hone on each rank, with or without MPI; otherwise NULL. */
static const char *own_rank(void)
{
    const char *rank = hone_launcher_rank(), *tasks = getenv("SLURM_STEP_NUM_TASKS");
    return rank || !tasks || strcmp(tasks, "1") == 0 ? rank : getenv("SLURM_PROCID");
}

static bool check_options(const struct hone_options *options, struct hone_error *error)
{
    const char *injected = getenv(INJECTION_VARIABLE);
    if (!options->kernel && (options->output || options->source || options->launch))
        return hone_fail(error, HONE_FAULT_INPUT, "--%s needs --kernel; with neither, hone lists the kernels",
                         options->output   ? "output"
                         : options->source ? "source"
                                           : "launch");
    return !injected || !*injected ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "$" INJECTION_VARIABLE
                     " names %s, and CUDA loads only one such tool; unset it, or leave the profiler",
                     injected);
}

static bool find_recorder(struct capture *capture, struct hone_error *error)
{
    char *path = hone_module_path("capture", error);
    capture->recorder = path ? realpath(path, NULL) : NULL;
    free(path);
    return capture->recorder || hone_fail_at(error, "capturing needs CUDA 12.4 or later with CUPTI");
}

/* Beside the output there is room for the data, and a job's other nodes are likelier to see it than $TMPDIR. */
static bool make_folder(struct capture *capture, struct hone_error *error)
{
    char *output = hone_strdup(capture->options.output ? capture->options.output : ".");
    uint64_t key = hone_unique_number();
    bool made = hone_folder_join(&capture->folder, dirname(output), key, error) ||
                hone_folder_join(&capture->folder, NULL, key, error);
    free(output);
    return made &&
           ((capture->folder_path = realpath(capture->folder.path, NULL)) ||
            hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s", capture->folder.path)) &&
           hone_capture_put_request(capture->folder_path, &capture->request, error);
}

/* The program's loader needs a way to the CUPTI of NVIDIA's wheel. It gets a link, as the wheel's own folder would also
 * replace the program's other CUDA libraries. */
static void offer_cupti_from_wheel(const struct capture *capture)
{
    char *folder = hone_private_path(""), *cupti = hone_wheel_file(folder, "lib/libcupti.so.*");
    struct hone_arena arena = {0};
    const char *list = getenv("LD_LIBRARY_PATH"), *links = capture->folder_path;
    if (cupti && symlink(cupti, hone_arena_format(&arena, "%s%s", links, strrchr(cupti, '/'))) == 0)
        setenv("LD_LIBRARY_PATH",
               hone_arena_format(&arena, "%s%s%s", links, list && *list ? ":" : "", list ? list : ""), 1);
    hone_arena_clear(&arena);
    free(cupti);
    free(folder);
}

static bool run_program(struct capture *capture, struct hone_error *error)
{
    offer_cupti_from_wheel(capture);
    char *settings[] = {hone_format(INJECTION_VARIABLE "=%s", capture->recorder),
                        hone_format(HONE_CAPTURE_VARIABLE "=%s", capture->folder_path), NULL};
    bool ran = hone_application_run(capture->words, settings, &capture->status, error);
    free(settings[0]);
    free(settings[1]);
    return ran;
}

/* The driver says nothing if it cannot load the recorder. */
static void explain_silence(const struct capture *capture)
{
    hone_note("a process is watched only if it has the variables " INJECTION_VARIABLE " and " HONE_CAPTURE_VARIABLE
              "; on other nodes it needs mpirun -x for both, and a shared working directory");
    if (!dlopen(capture->recorder, RTLD_LAZY | RTLD_LOCAL))
        hone_note("here the recorder cannot be loaded: %s", dlerror());
}

static void explain_failure(const struct capture *capture, const struct hone_census *census)
{
    if (WIFSIGNALED(capture->status))
        hone_note("%s was ended by a signal: %s", capture->words[0], strsignal(WTERMSIG(capture->status)));
    else if (capture->status)
        hone_note("%s ended with exit code %d", capture->words[0], WEXITSTATUS(capture->status));
    if (!census->count)
        explain_silence(capture);
}

static void list(const struct capture *capture, const struct hone_census *census)
{
    if (!census->count) {
        explain_failure(capture, census);
        hone_note("no kernel was seen");
        return;
    }
    struct hone_bytes table = {0};
    hone_capture_list(census, &table);
    hone_note("the kernels of %zu process%s, by their share of the GPU's time:", census->processes,
              census->processes == 1 ? "" : "es");
    fputs(hone_bytes_text(&table), stderr);
    hone_bytes_free(&table);
}

static bool draft(struct capture *capture, const struct hone_census *census, struct hone_error *error)
{
    struct hone_record *record =
        hone_capture_choose(capture->folder_path, &capture->request, census, &capture->notes, &capture->names, error);
    if (!record) {
        explain_failure(capture, census);
        return false;
    }
    capture->options.arch = record->arch;
    struct hone_init_request request = hone_draft_request(capture->options.source, &capture->options);
    bool drafted = hone_capture_draft(record, &request, &capture->notes, error);
    hone_record_destroy(record);
    return drafted;
}

static bool conclude(struct capture *capture, struct hone_error *error)
{
    if (access(capture->folder_path, F_OK) != 0)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: the program removed this folder of hone's; %s in a folder that it leaves alone",
                         capture->folder_path, capture->options.kernel ? "put the output" : "start hone");
    struct hone_census census;
    hone_census_read(capture->folder_path, !capture->options.kernel, &census);
    bool are_all_watched = hone_capture_check_failure(capture->folder_path, error);
    bool done = are_all_watched || census.count;
    if (done && !are_all_watched)
        hone_note("a process was not watched: %s", error->message);
    if (done && !capture->options.kernel)
        list(capture, &census);
    else if (done)
        done = draft(capture, &census, error);
    hone_census_free(&census);
    return done;
}

static bool watch(struct capture *capture, struct hone_error *error)
{
    struct hone_options *options = &capture->options;
    if (options->kernel && !options->output) {
        char *stem = hone_name_stem(options->kernel);
        options->output = capture->default_output = hone_format("%s.json", stem);
        free(stem);
    }
    struct hone_init_request request = hone_draft_request(options->source, options);
    return check_options(options, error) && find_recorder(capture, error) &&
           (!options->kernel || hone_capture_may_draft(&request, error)) && make_folder(capture, error) &&
           run_program(capture, error) && conclude(capture, error);
}

/* With a hone on each rank, there must still be one capture. Each other rank says so, as rank 0 may have no hone. */
static bool run_unwatched(const struct capture *capture, const char *rank, struct hone_error *error)
{
    hone_note("rank %s is not watched, only rank 0; to watch all, put `hone capture` before mpirun or srun", rank);
    return hone_application_become(capture->words, error);
}

static bool run_capture(const struct hone_options *options, struct hone_error *error)
{
    struct capture capture = {
        .options = *options,
        .request = {.kernel = options->kernel ? options->kernel : "",
                    .launch = options->launch ? options->launch : 1,
                    .most_bytes = options->max_size ? options->max_size : DEFAULT_MOST_BYTES,
                    .wait_s = options->wait_s > 0 ? options->wait_s : DEFAULT_WAIT_S},
        .words = hone_alloc(options->operands.count + 1, sizeof(char *)),
    };
    memcpy(capture.words, options->operands.items, options->operands.count * sizeof(char *));
    const char *rank = own_rank();
    bool done = rank && strcmp(rank, "0") != 0 ? run_unwatched(&capture, rank, error) : watch(&capture, error);
    hone_folder_leave(&capture.folder);
    if (done) {
        hone_note_lines(&capture.notes);
    } else if (capture.names.size) {
        hone_note("%s", error->message);
        fputs(hone_bytes_text(&capture.names), stderr);
        *error->message = '\0';
    }
    hone_bytes_free(&capture.notes);
    hone_bytes_free(&capture.names);
    free(capture.folder_path);
    free(capture.default_output);
    free(capture.recorder);
    free(capture.words);
    if (done)
        hone_application_pass_on(capture.status);
    return done;
}

const struct hone_command hone_capture_command = {
    .name = "capture",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .summary = "list a CUDA program's kernels, or record one launch as a problem with its data",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options =
        (const char *const[]){"kernel", "launch", "source", "include", "define", "output", "max-size", "wait", NULL},
    .runs_program = true,
    .run = run_capture,
};
