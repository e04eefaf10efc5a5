#include "io/problem/init/draft.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/json.h"

void hone_comment(json_t *object, struct hone_bytes *notes, const char *format, va_list values)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, values);
    hone_bytes_printf(notes, "%s\n", text);
    const char *earlier = json_string_value(json_object_get(object, "$comment"));
    struct hone_bytes comment = {0};
    hone_bytes_printf(&comment, "%s%s%s", earlier ? earlier : "", earlier ? ". Also, " : "", text);
    json_object_set_new(object, "$comment", hone_json_take_text(&comment));
}

void hone_draft_mark(struct hone_problem_draft *draft, json_t *object, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    hone_comment(object, &draft->notes, format, values);
    va_end(values);
}

static const char *follow_selected(struct hone_problem_draft *draft, struct hone_tokens expression,
                                   const struct hone_selection *selection, enum hone_aspect aspect, bool is_symbolic,
                                   json_t *sources)
{
    struct hone_follower follower = {
        .file = draft->file,
        .call = &draft->call,
        .selection = selection,
        .locals = is_symbolic ? draft->locals : NULL,
        .macros = is_symbolic ? draft->macros : NULL,
        .sizes = is_symbolic ? draft->sizes : NULL,
        .size_sources = draft->size_sources,
        .constants = draft->findings->constants,
        .sources = sources,
        .unknown = draft->unknown_operand,
    };
    const char *value = hone_follow(&follower, expression, aspect);
    if (value || !draft->guessed_input)
        return value;
    follower.input = draft->guessed_input;
    value = hone_follow(&follower, expression, aspect);
    draft->rests_on_input |= value != NULL;
    return value;
}

const char *hone_draft_follow(struct hone_problem_draft *draft, struct hone_tokens expression, enum hone_aspect aspect,
                              bool is_symbolic, json_t *sources)
{
    return follow_selected(draft, expression, NULL, aspect, is_symbolic, sources);
}

struct hone_tokens hone_draft_given(const struct hone_problem_draft *draft, const struct hone_declaration *declaration)
{
    if (declaration->whole)
        return (struct hone_tokens){0, 0};
    if (declaration->number < draft->file->parameters.count)
        return hone_tokens_item(draft->file, draft->call.arguments, declaration->number);
    return (struct hone_tokens){declaration->before_name.end, declaration->before_name.end + 1};
}

const char *hone_draft_follow_argument(struct hone_problem_draft *draft, const struct hone_declaration *declaration,
                                       const struct hone_selection *selection, enum hone_aspect aspect,
                                       bool is_symbolic, json_t *sources)
{
    const char *value;
    if (declaration->whole) {
        const struct hone_selection member = hone_select_member(declaration, selection);
        value = hone_draft_follow_argument(draft, declaration->whole, &member, aspect, is_symbolic, sources);
    } else {
        value = follow_selected(draft, hone_draft_given(draft, declaration), selection, aspect, is_symbolic, sources);
    }
    if (value || !selection || !selection->member || !(declaration->rank || declaration->indirections))
        return value;
    const struct hone_selection first = {.inner = selection}; /* the program may set `p[0].n` as well as `p->n` */
    return hone_draft_follow_argument(draft, declaration, &first, aspect, is_symbolic, sources);
}

void hone_draft_bind(struct hone_problem_draft *draft, const char *token, const char *parameter)
{
    json_object_set_new(hone_kernel_file_macro(draft->file, token) ? draft->macros : draft->locals, token,
                        json_string(parameter));
}

bool hone_draft_reads(const struct hone_problem_draft *draft, const char *name, const char *axis)
{
    const struct hone_kernel_file *file = draft->file;
    for (size_t t = 0; t < file->text_count; t++)
        if (draft->reached[t] && strcmp(file->tokens[t], name) == 0 && (!axis || hone_is_at(file, t + 2, axis)))
            return true;
    return false;
}

json_t *hone_draft_named(const json_t *list, const char *name)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(json_string_value(json_object_get(json_array_get(list, i), "Name")), name) == 0)
            return json_array_get(list, i);
    return NULL;
}

json_t *hone_draft_expression(const char *text)
{
    json_t *number = json_loads(text, JSON_DECODE_ANY, NULL);
    return number ? number : hone_json_text(text);
}

static const char *factor(struct hone_problem_draft *draft, const char *text)
{
    return strpbrk(text, "+-/%<>") ? hone_arena_format(&draft->file->arena, "(%s)", text) : text;
}

const char *hone_draft_product(struct hone_problem_draft *draft, const char *a, const char *b)
{
    if (strcmp(a, "1") == 0 || strcmp(b, "1") == 0)
        return strcmp(a, "1") == 0 ? b : a;
    return hone_arena_format(&draft->file->arena, "%s * %s", factor(draft, a), factor(draft, b));
}

int64_t hone_draft_integer(const char *text)
{
    return text && !text[strspn(text, "0123456789")] ? strtoll(text, NULL, 10) : 0;
}

static void count_axes(struct hone_problem_draft *draft)
{
    bool is_2d = hone_draft_reads(draft, "blockIdx", "y") || hone_draft_reads(draft, "get_global_id", "1") ||
                 hone_draft_reads(draft, "get_group_id", "1");
    draft->grid_axes = 1 + is_2d;
    draft->block_axes =
        1 + (hone_draft_reads(draft, "threadIdx", "y") || hone_draft_reads(draft, "get_local_id", "1") ||
             hone_draft_reads(draft, "get_global_id", "1"));
}

/* A problem needs a parameter, and every kernel has its compiler's options. 0 registers is no limit, and only
 * that gives the code that the program has: with 255 the compiler takes more. */
static void tune_an_option(struct hone_problem_draft *draft)
{
    bool is_cuda = draft->file->language == HONE_LANGUAGE_CUDA;
    json_t *parameter = is_cuda ? json_pack("{ss s[iiiii]}", "Name", "REGISTERS", "Values", 0, 255, 128, 64, 32)
                                : json_pack("{ss s[iii]}", "Name", "OPTIMIZATION", "Values", 1, 2, 3);
    json_object_set_new(parameter, "Macro", json_false());
    hone_draft_mark(draft, parameter, "no macro or size in the source looks tunable, so this tunes a compiler option");
    json_array_append_new(draft->parameters, parameter);
    json_array_append_new(json_object_get(draft->specification, "CompilerOptions"),
                          json_string(is_cuda ? "-maxrregcount={REGISTERS}" : "-O{OPTIMIZATION}"));
}

/* Without its option, the compiler refuses the instructions that only Hopper has. */
static void ask_for_hopper(struct hone_problem_draft *draft)
{
    for (size_t t = 0; draft->file->language == HONE_LANGUAGE_CUDA && t < draft->file->text_count; t++)
        if (*draft->file->tokens[t] == '"' && hone_has_part(draft->file->tokens[t], "wgmma. setmaxnreg.")) {
            json_array_append_new(json_object_get(draft->specification, "CompilerOptions"),
                                  json_string("-arch=sm_90a"));
            return;
        }
}

/* If the defaults are the program as it runs today, their output is the right one. */
static bool knows_todays_configuration(const struct hone_problem_draft *draft)
{
    for (size_t p = 0; p < json_array_size(draft->parameters); p++)
        if (!json_object_get(json_array_get(draft->parameters, p), "Default"))
            return false;
    return draft->call.caller && !json_object_get(draft->specification, "$comment");
}

static void drop_if_empty(json_t *object, const char *key)
{
    if (!json_array_size(json_object_get(object, key)) && !json_object_size(json_object_get(object, key)))
        json_object_del(object, key);
}

json_t *hone_draft_problem(struct hone_problem_draft *draft, const json_t *files)
{
    json_t **lists[] = {&draft->parameters, &draft->conditions, &draft->workloads};
    json_t **maps[] = {&draft->defines, &draft->locals, &draft->macros, &draft->sizes, &draft->size_sources};
    for (size_t i = 0; i < HONE_COUNT_OF(lists); i++)
        *lists[i] = json_array();
    for (size_t i = 0; i < HONE_COUNT_OF(maps); i++)
        *maps[i] = json_object();
    draft->specification = json_pack("{ss}", "Language", hone_language_names[draft->file->language]);
    json_object_update_new(draft->specification, json_deep_copy(files));
    json_object_set_new(draft->specification, "Defines", draft->defines);
    bool has_grid = !hone_language_is_host(draft->file->language) && !draft->file->is_launcher;
    while (hone_next_call(draft->file, &draft->file->function, &draft->call) && has_grid && !draft->call.launch.first)
        continue;

    ask_for_hopper(draft);
    count_axes(draft);
    hone_draft_template(draft);
    hone_draft_sizes(draft);
    hone_draft_macros(draft);
    if (has_grid)
        hone_draft_block(draft);
    hone_draft_launch(draft);
    hone_draft_arguments(draft);
    if (json_array_size(draft->parameters) == 0)
        tune_an_option(draft);
    if (knows_todays_configuration(draft))
        json_object_set_new(draft->specification, "Baseline", json_object());

    json_t *problem =
        json_pack("{ss s{so so} so so}", "$comment", "A draft: check its values, sizes and fills.",
                  "ConfigurationSpace", "TuningParameters", draft->parameters, "Conditions", draft->conditions,
                  "Workloads", draft->workloads, "KernelSpecification", draft->specification);
    drop_if_empty(problem, "Workloads");
    drop_if_empty(draft->specification, "CompilerOptions");
    drop_if_empty(draft->specification, "Defines");
    json_decref(json_pack("[oooo]", draft->locals, draft->macros, draft->sizes, draft->size_sources));
    return problem;
}
