#ifndef HONE_IO_PROBLEM_INIT_INIT_H
#define HONE_IO_PROBLEM_INIT_INIT_H

#include <jansson.h>

#include "core/problem/problem.h"
#include "core/problem/source.h"

struct hone_init_request {
    const char *source;
    const char *kernel; /* or a launcher; NULL for the likeliest kernel in the source */
    const char *output; /* where the problem will be, as its paths start there; NULL for the working directory */
    const char *const *folders; /* of headers */
    size_t folder_count;
    const char *const *defines; /* "NAME=VALUE" or "NAME": the macros that the program is built with */
    size_t define_count;

    /* Fills `count` empty binaries, which the caller frees. Fails if there is no compiler to ask. */
    bool (*compile)(const void *context, const struct hone_problem *problem, const struct hone_source *sources,
                    struct hone_binary *binaries, size_t count, struct hone_error *error);
    const void *context;
};

/* Appends a problem file for a kernel of the source, and to `notes` lines for the user. */
bool hone_init_write(const struct hone_init_request *request, struct hone_bytes *problem, struct hone_bytes *notes,
                     struct hone_error *error);

/* What the names in a captured launch tell. */
struct hone_captured_names {
    /* For each, a list: its C++, and its value for a parameter or an axis, unless it must stay as it is. */
    json_t *template_arguments;
    const char *variables;              /* without namespaces, and with spaces between */
    const char *const *parameter_types; /* in C++, and then NULL; NULL itself for an extern "C" kernel */
    json_t *mentioned;                  /* gets a key for each of the variables that the source has a word for */
};

/* The same as JSON. `captured` may be NULL. If not, the caller replaces the sizes and values, and the notes leave them
 * out. */
json_t *hone_init_draft(const struct hone_init_request *request, const struct hone_captured_names *captured,
                        struct hone_bytes *notes, struct hone_error *error);

/* Sets KernelFile and CompilerOptions in `files`, as seen from the problem's folder. */
bool hone_init_locate_files(const struct hone_init_request *request, struct hone_arena *arena, json_t *files,
                            struct hone_error *error);

/* Appends the text of a problem, as people lay one out. */
void hone_init_lay_out(json_t *problem, struct hone_bytes *text);

#endif
