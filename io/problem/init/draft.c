#include "io/problem/init/draft.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/spell.h"
#include "io/json.h"
#include "io/problem/init/kernel_file.h"

enum {
    MOST_EXPANSIONS = 8, /* of a macro within a macro */
};

struct draft {
    struct hone_kernel_file file;
    json_t *parameters, *workloads;
    const char *block[2]; /* the parameters that look like the block's size along x and y */
    bool is_2d;
    struct hone_bytes *notes;
};

static bool has_part(const char *name, const char *const *parts)
{
    while (*parts && !strcasestr(name, *parts))
        parts++;
    return *parts != NULL;
}

static bool uses_second_axis(const struct hone_kernel_file *file)
{
    for (size_t t = 0; t < file->token_count; t++) {
        const char *argument = hone_kernel_file_token(file, t + 2);
        if ((hone_is_one_of(file->tokens[t], "blockIdx") && strcmp(argument, "y") == 0) ||
            (hone_is_one_of(file->tokens[t], "get_global_id get_group_id") && strcmp(argument, "1") == 0))
            return true;
    }
    return false;
}

/* Takes the name for a size of the block, if it looks like one and that axis has none yet. */
static bool claim_block(struct draft *draft, const char *name)
{
    static const char *const hints[] = {"block", "threads", "group", "local_size", "wg", NULL};
    static const char *const contrary[] = {"blocks", "groups", "items", "_z", NULL};
    int axis = strchr("yY", name[strlen(name) - 1]) != NULL;
    if (hone_language_is_host(draft->file.language) || draft->block[axis] || !has_part(name, hints) ||
        has_part(name, contrary))
        return false;
    draft->block[axis] = name;
    return true;
}

/* The source's own value, if it is a literal. */
static json_t *literal(const char *text)
{
    if (!text)
        return NULL;
    json_t *json = json_loads(text, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
    if (json_is_boolean(json) || (json_is_number(json) && !text[strspn(text, "0123456789.-eEfFuUlL")]))
        return json;
    json_decref(json);
    return NULL;
}

static json_t *guess_values(struct draft *draft, const char *name, const char *type, const char *given)
{
    const struct hone_macro_use *macro = hone_kernel_file_macro(&draft->file, name);
    json_t *own = literal(given);
    json_int_t usual = json_integer_value(own);
    bool is_in_code = false, is_block = strcmp(type, "bool") != 0 && claim_block(draft, name);
    for (size_t t = 0; t < draft->file.token_count; t++)
        is_in_code |= strcmp(draft->file.tokens[t], name) == 0;
    if (given && !json_is_integer(own) && !json_is_boolean(own))
        return json_pack("[o]", own ? own : hone_json_text(given));
    bool is_flag = json_is_boolean(own) || strcmp(type, "bool") == 0;
    json_decref(own);
    if (is_flag)
        return json_pack("[bb]", false, true);
    if (usual > 1 && usual < INT32_MAX)
        return json_pack("[III]", usual / 2, usual, usual * 2);
    if (usual < 0 || usual > 1)
        return json_pack("[I]", usual);
    if (is_block && !given)
        return draft->is_2d ? json_pack("[iii]", 8, 16, 32) : json_pack("[iiii]", 64, 128, 256, 512);
    if (macro && macro->is_unrolled && !is_in_code)
        return json_pack("[iiii]", 0, 1, 2, 4);
    if ((macro && macro->is_tested && !is_in_code) || (given && usual == 0))
        return json_pack("[ii]", 0, 1);
    return json_pack("[iiii]", 1, 2, 4, 8);
}

static void add_parameter(struct draft *draft, const char *name, const char *type, const char *given)
{
    json_array_append_new(draft->parameters,
                          json_pack("{ss so so*}", "Name", name, "Values", guess_values(draft, name, type, given),
                                    "Default", literal(given)));
}

/* A type parameter that is called, as in `Op{}(a, b)`, and that no argument has, is an operation. */
static void add_axis(struct draft *draft, const char *name, const char *given)
{
    static const char *const hints[] = {"op", "func", NULL};
    struct hone_type type;
    bool is_operation = has_part(name, hints);
    for (size_t p = 0; p < draft->file.parameters.count; p++)
        is_operation &= strcmp(draft->file.parameters.items[p].type, name) != 0;
    const char *value = given && hone_type_parse(given, &type) ? given : "float32";
    json_array_append_new(draft->workloads,
                          json_pack("{ss ss s[s]}", "Name", name, "Kind", is_operation ? "Operation" : "Type", "Values",
                                    is_operation ? "plus" : value));
}

static json_t *draft_dimensions(struct draft *draft)
{
    struct hone_kernel_file *file = &draft->file;
    struct hone_bytes name = {0};
    hone_bytes_puts(&name, file->kernel);
    for (size_t i = 0; i < file->template_parameters.count; i++) {
        const struct hone_declaration *parameter = &file->template_parameters.items[i];
        if (!*parameter->name)
            break;
        hone_bytes_printf(&name, "%s%s", i ? ", " : "<", parameter->name);
        if (hone_is_one_of(parameter->type, "typename class"))
            add_axis(draft, parameter->name, parameter->value);
        else
            add_parameter(draft, parameter->name, parameter->type, parameter->value);
    }
    hone_bytes_puts(&name, strchr(name.data, '<') ? ">" : "");
    for (const struct hone_unknown *unknown = file->unknowns; unknown < file->unknowns + file->unknown_count;
         unknown++) {
        const struct hone_macro_use *macro = hone_kernel_file_macro(file, unknown->name);
        if (unknown->is_type)
            add_axis(draft, unknown->name, macro ? macro->value : NULL);
        else
            add_parameter(draft, unknown->name, "int", macro ? macro->value : NULL);
    }
    for (int axis = 0; !hone_language_is_host(file->language) && axis <= draft->is_2d; axis++)
        if (!draft->block[axis])
            add_parameter(draft, hone_size_macros[axis], "int", NULL);
    return hone_json_take_text(&name);
}

static bool is_axis(const struct draft *draft, const char *name)
{
    for (size_t w = 0; w < json_array_size(draft->workloads); w++)
        if (strcmp(json_string_value(json_object_get(json_array_get(draft->workloads, w), "Name")), name) == 0)
            return true;
    return false;
}

static json_t *draft_argument(struct draft *draft, const struct hone_declaration *declaration, struct hone_type *type)
{
    *type = (struct hone_type){HONE_TYPE_FLOAT32, 1};
    bool is_known =
        is_axis(draft, declaration->type) || (*declaration->type >= 'a' && hone_type_parse(declaration->type, type));
    if (!is_known) {
        type->kind = HONE_TYPE_OTHER;
        hone_bytes_printf(draft->notes, "give %s a TypeSize, the bytes of a %s\n", declaration->name,
                          declaration->type);
    }
    return json_pack("{ss* ss}", "Name", *declaration->name ? declaration->name : NULL, "Type",
                     is_known ? declaration->type : "custom");
}

static json_t *draft_passed(struct draft *draft, const struct hone_declaration *parameter)
{
    struct hone_type type;
    json_t *argument = draft_argument(draft, parameter, &type), *rest;
    const struct hone_type_traits *traits = &hone_type_traits[type.kind];
    if (parameter->is_local)
        rest = json_pack("{ss ss}", "MemoryType", "Local", "Size", draft->block[0]);
    else if (parameter->is_pointer)
        rest = json_pack("{ss ss ss}", "Size", draft->is_2d ? "ProblemSize[0] * ProblemSize[1]" : "ProblemSize[0]",
                         "AccessType", parameter->is_const ? "ReadOnly" : "ReadWrite", "FillType", "Random");
    else if (!traits->is_float && traits->bytes >= 4)
        rest = json_pack("{ss}", "FillValue", "ProblemSize[0]");
    else
        rest = json_pack("{si}", "FillValue", traits->is_float ? 2 : type.kind != HONE_TYPE_OTHER);
    json_object_update_new(argument, rest);
    return argument;
}

/* Appends the product of an array's lengths, with the source's macros written out. False if it has another name. */
static bool write_length(struct hone_kernel_file *file, const char *text, int depth, struct hone_bytes *size)
{
    for (const char *next; *text; text = next) {
        next = hone_skip_token(text);
        const char *token = hone_arena_strndup(&file->arena, text, (size_t)(next - text));
        const struct hone_macro_use *macro = hone_kernel_file_macro(file, token);
        if (hone_is_identifier(token)) {
            hone_bytes_puts(size, "(");
            if (!macro || !macro->value || depth == MOST_EXPANSIONS ||
                !write_length(file, macro->value, depth + 1, size))
                return false;
            token = ")";
        }
        if (*token == '[')
            token = size->size ? " * (" : "(";
        hone_bytes_puts(size, *token == '/' ? "//" : *token == ']' ? ")" : token);
    }
    return true;
}

static json_t *draft_symbol(struct draft *draft, const struct hone_declaration *symbol)
{
    struct hone_type type;
    struct hone_bytes text = {0};
    struct hone_error ignored;
    json_t *argument = draft_argument(draft, symbol, &type);
    const struct hone_expr *length = NULL;
    int64_t size = 1;
    if (write_length(&draft->file, symbol->value ? symbol->value : "1", 0, &text))
        length = hone_expr_compile(hone_bytes_text(&text), NULL, &draft->file.arena, &ignored);
    if (!length || !hone_expr_integer(length, NULL, &size, &ignored))
        hone_bytes_printf(draft->notes, "set the Size of %s, which is declared as %s\n", symbol->name, symbol->value);
    json_object_update_new(
        argument, json_pack("{ss sI ss}", "MemoryType", "Symbol", "Size", (json_int_t)size, "FillType", "Random"));
    hone_bytes_free(&text);
    return argument;
}

static json_t *draft_problem(struct draft *draft, const char *kernel_file)
{
    const struct hone_kernel_file *file = &draft->file;
    draft->parameters = json_array();
    draft->workloads = json_array();
    draft->is_2d = uses_second_axis(file);
    json_t *specification = json_pack("{ss so so}", "Language", hone_language_names[file->language], "KernelFile",
                                      hone_json_text(kernel_file), "KernelName", draft_dimensions(draft));
    if (json_array_size(draft->parameters) == 0) {
        json_array_append_new(draft->parameters, json_pack("{ss s[iii]}", "Name", "OPTIMIZATION", "Values", 1, 2, 3));
        json_object_set_new(specification, "CompilerOptions", json_pack("[s]", "-O{OPTIMIZATION}"));
    }
    json_object_set_new(specification, "ProblemSize",
                        draft->is_2d ? json_pack("[ii]", 1024, 1024) : json_pack("[i]", 1 << 20));
    if (draft->block[0])
        json_object_set_new(specification, "LocalSize",
                            json_pack("{ss ss*}", "X", draft->block[0], "Y", draft->block[1]));
    json_t *arguments = json_array();
    for (size_t p = 0; p < file->parameters.count; p++)
        json_array_append_new(arguments, draft_passed(draft, &file->parameters.items[p]));
    for (size_t s = 0; s < file->symbols.count; s++)
        json_array_append_new(arguments, draft_symbol(draft, &file->symbols.items[s]));
    json_object_set_new(specification, "Arguments", arguments);

    json_t *problem = json_pack(
        "{ss s{so s[]} so so}", "$comment",
        "The values, sizes and fills are guesses. Check them, and add GridDivX if a thread handles several elements.",
        "ConfigurationSpace", "TuningParameters", draft->parameters, "Conditions", "Workloads", draft->workloads,
        "KernelSpecification", specification);
    if (json_array_size(draft->workloads) == 0)
        json_object_del(problem, "Workloads");
    return problem;
}

/* As people lay a problem out: a line for each key of a section, and for each parameter and argument. */
static void lay_out(json_t *json, int depth, struct hone_bytes *text)
{
    bool is_section = json_is_object(json) && depth < 2;
    if (!is_section && !json_is_object(json_array_get(json, 0))) {
        hone_json_dump(json_incref(json), JSON_REAL_PRECISION(15), text);
        return;
    }
    hone_bytes_puts(text, is_section ? "{" : "[");
    void *at = json_object_iter(json);
    for (size_t i = 0; at || i < json_array_size(json); i++, at = json_object_iter_next(json, at)) {
        hone_bytes_printf(text, "%s\n%*s", i ? "," : "", 2 * depth + 2, "");
        if (at)
            hone_bytes_printf(text, "\"%s\": ", json_object_iter_key(at));
        lay_out(at ? json_object_iter_value(at) : json_array_get(json, i), depth + 1, text);
    }
    hone_bytes_printf(text, "\n%*s%s", 2 * depth, "", is_section ? "}" : "]");
}

/* The real path of the folder that `path` is in, ending in a slash. */
static const char *real_folder(const char *path, struct hone_arena *arena, struct hone_error *error)
{
    const char *folder = dirname(hone_arena_strdup(arena, path));
    char *real = realpath(folder, NULL);
    const char *kept = real ? hone_arena_format(arena, "%s%s", real, real[1] ? "/" : "") : NULL;
    if (!real)
        hone_fail(error, HONE_FAULT_INPUT, "%s: the folder %s cannot be reached; make it first", path, folder);
    free(real);
    return kept;
}

static const char *relative_path(const struct hone_init_request *request, struct hone_arena *arena,
                                 struct hone_error *error)
{
    const char *from = real_folder(request->output ? request->output : "problem", arena, error);
    const char *to = from ? real_folder(request->source, arena, error) : NULL, *slash = strrchr(request->source, '/');
    if (!to)
        return NULL;
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    const char *path = hone_arena_format(arena, "%s%s", to + shared, slash ? slash + 1 : request->source);
    for (const char *c = from + shared; *c; c++)
        path = *c == '/' ? hone_arena_format(arena, "../%s", path) : path;
    return path;
}

bool hone_init_write(const struct hone_init_request *request, struct hone_bytes *problem, struct hone_bytes *notes,
                     struct hone_error *error)
{
    struct draft draft = {.notes = notes};
    struct hone_kernel_file *file = &draft.file;
    if (!hone_language_of_path(request->source, &file->language))
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: its extension names no language; give a .cu, .hip, .cl, .c or .cpp file",
                         request->source);
    const char *kernel_file = NULL;
    if (hone_kernel_file_tokens(file, request->source, error) &&
        hone_kernel_file_kernel(file, request->source, request->kernel, error))
        kernel_file = relative_path(request, &file->arena, error);
    if (kernel_file) {
        if (file->other_kernels.size && !request->kernel)
            hone_bytes_printf(notes, "this is for %s; for another, put its name after the file: %s\n", file->kernel,
                              file->other_kernels.data);
        hone_kernel_file_unknowns(file);
        json_t *document = draft_problem(&draft, kernel_file);
        lay_out(document, 0, problem);
        hone_bytes_puts(problem, "\n");
        json_decref(document);
    }
    hone_kernel_file_free(file);
    return kernel_file != NULL;
}
