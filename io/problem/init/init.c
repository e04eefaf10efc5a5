#include "io/problem/init/init.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "io/json.h"
#include "io/problem/init/trials.h"

/* As people lay a problem out: a line for each key of a section, and for each parameter, argument and field. */
static void lay_out(json_t *json, int depth, struct hone_bytes *text)
{
    bool is_section = json_object_size(json) && depth < 2, is_struct = json_object_get(json, "Fields");
    if (!is_section && !is_struct && !json_is_object(json_array_get(json, 0))) {
        hone_json_dump(json_incref(json), JSON_REAL_PRECISION(15), text);
        return;
    }
    hone_bytes_puts(text, json_is_object(json) ? "{" : "[");
    void *at = json_object_iter(json);
    for (size_t i = 0; at || i < json_array_size(json); i++, at = json_object_iter_next(json, at)) {
        if (is_struct)
            hone_bytes_puts(text, i ? ", " : "");
        else
            hone_bytes_printf(text, "%s\n%*s", i ? "," : "", 2 * depth + 2, "");
        if (at)
            hone_bytes_printf(text, "\"%s\": ", json_object_iter_key(at));
        lay_out(at ? json_object_iter_value(at) : json_array_get(json, i), depth + !is_struct, text);
    }
    if (!is_struct)
        hone_bytes_printf(text, "\n%*s", 2 * depth, "");
    hone_bytes_puts(text, json_is_object(json) ? "}" : "]");
}

void hone_init_lay_out(json_t *problem, struct hone_bytes *text)
{
    lay_out(problem, 0, text);
    hone_bytes_puts(text, "\n");
}

/* The real path of a folder, ending in a slash. */
static const char *real_folder(const char *folder, struct hone_arena *arena)
{
    char *real = realpath(folder, NULL);
    const char *kept = real ? hone_arena_format(arena, "%s%s", real, real[1] ? "/" : "") : NULL;
    free(real);
    return kept;
}

/* Both are real folders. The way ends in a slash, or is empty. */
static const char *way_between(const char *from, const char *to, struct hone_arena *arena)
{
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    const char *path = to + shared;
    for (const char *c = from + shared; *c; c++)
        path = *c == '/' ? hone_arena_format(arena, "../%s", path) : path;
    return path;
}

bool hone_init_locate_files(const struct hone_init_request *request, struct hone_arena *arena, json_t *files,
                            struct hone_error *error)
{
    const char *folder = dirname(hone_arena_strdup(arena, request->output ? request->output : "problem"));
    const char *home = real_folder(folder, arena), *slash = strrchr(request->source, '/');
    const char *beside = real_folder(dirname(hone_arena_strdup(arena, request->source)), arena);
    if (!home || !beside)
        return hone_fail(error, HONE_FAULT_INPUT, "%s: the folder %s cannot be reached; make it first",
                         request->output ? request->output : request->source, folder);
    json_object_set_new(files, "KernelFile",
                        hone_json_text(hone_arena_format(arena, "%s%s", way_between(home, beside, arena),
                                                         slash ? slash + 1 : request->source)));
    json_t *options = json_array();
    json_object_set_new(files, "CompilerOptions", options);
    for (size_t f = 0; f < request->folder_count; f++) {
        const char *given = request->folders[f], *real = real_folder(given, arena);
        if (!real)
            return hone_fail(error, HONE_FAULT_INPUT, "-I %s: there is no such folder; correct the path", given);
        const char *way = *given == '/' ? real : way_between(home, real, arena);
        json_array_append_new(options, hone_json_text(*way ? hone_arena_format(arena, "-I%s", way) : "-I."));
    }
    return true;
}

static json_t *read_defines(const struct hone_init_request *request)
{
    json_t *defines = json_object();
    for (size_t d = 0; d < request->define_count; d++) {
        const char *text = request->defines[d], *equals = strchrnul(text, '=');
        json_object_setn_new(defines, text, (size_t)(equals - text), hone_json_text(*equals ? equals + 1 : "1"));
    }
    return defines;
}

static json_t *make_draft(const struct hone_init_request *request, struct hone_kernel_file *file, const json_t *files,
                          const json_t *captured, struct hone_bytes *notes)
{
    struct hone_findings findings = {json_object(), json_object(), json_object(), json_object(), false};
    json_t *defines = read_defines(request);
    struct hone_problem_draft draft = {.file = file,
                                       .findings = &findings,
                                       .reached = hone_kernel_file_reach(file, file->function.all),
                                       .given_macros = defines,
                                       .captured = captured};
    hone_init_try(request, &draft, files, &findings, notes);
    json_t *document = hone_draft_problem(&draft, files);
    if (!captured)
        hone_bytes_puts(notes, hone_bytes_text(&draft.notes));
    hone_bytes_free(&draft.notes);
    json_decref(json_pack("[ooooo]", defines, findings.missing, findings.idle, findings.rejected, findings.constants));
    return document;
}

json_t *hone_init_draft(const struct hone_init_request *request, const struct hone_captured_names *captured,
                        struct hone_bytes *notes, struct hone_error *error)
{
    struct hone_kernel_file file = {.folders = request->folders,
                                    .folder_count = request->folder_count,
                                    .variables = captured ? captured->variables : NULL,
                                    .parameter_types = captured ? captured->parameter_types : NULL};
    if (!hone_language_of_path(request->source, &file.language)) {
        hone_fail(error, HONE_FAULT_INPUT,
                  "%s: its extension names no language; give a .cu, .hip, .cl, .c or .cpp file", request->source);
        return NULL;
    }
    json_t *files = json_object(), *document = NULL;
    if (hone_kernel_file_tokens(&file, request->source, error) &&
        hone_init_locate_files(request, &file.arena, files, error) &&
        hone_kernel_file_kernel(&file, request->source, request->kernel, error)) {
        if (file.other_kernels.size && !request->kernel)
            hone_bytes_printf(notes, "this is for %s; for another, put its name after the file: %s\n", file.kernel,
                              file.other_kernels.data);
        for (size_t t = 0; captured && t < file.text_count; t++)
            if (hone_is_one_of(file.tokens[t], captured->variables))
                json_object_set_new(captured->mentioned, file.tokens[t], json_true());
        hone_kernel_file_unknowns(&file);
        document = make_draft(request, &file, files, captured ? captured->template_arguments : NULL, notes);
    }
    json_decref(files);
    hone_kernel_file_free(&file);
    return document;
}

bool hone_init_write(const struct hone_init_request *request, struct hone_bytes *problem, struct hone_bytes *notes,
                     struct hone_error *error)
{
    json_t *document = hone_init_draft(request, NULL, notes, error);
    if (document)
        hone_init_lay_out(document, problem);
    json_decref(document);
    return document != NULL;
}
