/* The macros are read back from the very text that hone gives to a compiler (core/problem/plan_source.c). */
#include "io/export/macros/recipe.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/architecture.h"
#include "core/problem/gpu_options.h"
#include "core/problem/plan.h"
#include "io/export/header/text.h"
#include "io/problem/source/lexer.h"

struct maker {
    const struct hone_recipe_request *request;
    struct hone_arena *arena;
    struct hone_recipe *recipe;
    struct hone_source sources; /* the first file's, which leads to the others */
};

struct hone_exported_macro *hone_recipe_find(const struct hone_recipe *recipe, const char *name, size_t length)
{
    for (size_t m = 0; m < recipe->macro_count; m++)
        if (hone_span_is((struct hone_span){name, length}, recipe->macros[m].name))
            return &recipe->macros[m];
    return NULL;
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool hone_recipes_equal(const struct hone_recipe *a, const struct hone_recipe *b)
{
    bool equal = a->macro_count == b->macro_count && strcmp(a->file_flags, b->file_flags) == 0;
    for (size_t m = 0; equal && m < a->macro_count; m++) {
        const struct hone_exported_macro *macro = &a->macros[m], *other;
        equal =
            (other = hone_recipe_find(b, macro->name, strlen(macro->name))) && is_same_text(macro->value, other->value);
    }
    for (size_t o = 0; equal && (a->options[o] || b->options[o]); o++)
        equal = is_same_text(a->options[o], b->options[o]);
    return equal;
}

bool hone_defines_use_limits(const struct hone_problem *problem)
{
    bool uses = false;
    for (uint32_t i = 0; problem && i < problem->define_count; i++)
        uses |= hone_problem_uses_limits(problem, problem->defines[i].value);
    return uses;
}

static struct hone_exported_macro *add_macro(struct maker *maker, const char *name, const char *value)
{
    struct hone_exported_macro *macro = &maker->recipe->macros[maker->recipe->macro_count++];
    *macro = (struct hone_exported_macro){.name = name, .value = value};
    return macro;
}

static const char *spell(struct maker *maker, uint32_t d, hone_choice choice)
{
    struct hone_bytes text = {0};
    hone_spell_choice(&maker->request->layout->dimensions[d], choice, maker->recipe->language, &text);
    const char *kept = hone_arena_strdup(maker->arena, hone_bytes_text(&text));
    hone_bytes_free(&text);
    return kept;
}

/* Whether a value would swallow what follows its #define. */
static bool runs_past_line(const char *value, struct hone_arena *arena)
{
    const char *line = hone_blank_comments(hone_arena_format(arena, "%s\n#", value), arena);
    return strpbrk(value, "\r\n") || strcmp(line + strlen(value), "\n#") != 0;
}

static bool is_mentioned(const struct hone_program *program, const char *name)
{
    bool found = hone_has_word(program->text, name);
    for (uint32_t h = 0; !found && h < program->header_count; h++)
        found = hone_has_word(program->headers[h].text, name);
    return found || (program->next && is_mentioned(program->next, name));
}

static bool is_only_option(struct maker *maker, const char *name)
{
    const struct hone_program *program = &maker->request->problem->program;
    const char *braced = hone_arena_format(maker->arena, "{%s}", name);
    bool is_option = false;
    for (uint32_t o = 0; o < program->option_count; o++)
        is_option |= strstr(program->options[o], braced) != NULL;
    return is_option && !is_mentioned(program, name);
}

/* A dimension that is no macro gets a name of the export's own, which is in no library's way. */
static bool add_dimensions(struct maker *maker, struct hone_error *error)
{
    const struct hone_recipe_request *request = maker->request;
    for (uint32_t d = 0; d < hone_first_runtime_axis(request->layout); d++) {
        const struct hone_dimension *dimension = &request->layout->dimensions[d];
        const char *name = dimension->name, *value = spell(maker, d, request->point[d]);
        if (runs_past_line(value, maker->arena) || (!request->problem && !hone_is_identifier(name)))
            return hone_fail(error, HONE_FAULT_INPUT,
                             "%s: no #define can say %s=%s; --format header takes any name and any text", request->path,
                             hone_c_escape(name, maker->arena), hone_c_escape(value, maker->arena));
        if (!request->problem) {
            add_macro(maker, name, value);
        } else if (!request->problem->is_macro[d]) {
            const char *usual = spell(maker, d, dimension->preferred);
            struct hone_exported_macro *macro =
                add_macro(maker, hone_arena_format(maker->arena, "%s_tuned_%s", request->prefix, name), value);
            macro->while_tuning = runs_past_line(usual, maker->arena) ? "" : usual;
            macro->is_only_option = is_only_option(maker, name);
            macro->must_be_passed =
                d < request->layout->parameter_count && dimension->count > 1 && !macro->is_only_option;
        }
    }
    return true;
}

/* What the source's own #define has become, as a literal, which needs no quotes on a command line. */
static const char *as_replaced(const char *value, const char *type, struct hone_arena *arena)
{
    if (!type)
        return strcmp(value, "0") == 0 ? NULL : value;
    bool is_whole = !strpbrk(value, ".e");
    if (*type == '.')
        return hone_arena_format(arena, "%s%s%s", value, is_whole ? ".0" : "", type + 1);
    return is_whole ? hone_arena_format(arena, "%s%s", value, type) : value;
}

static bool gets_size(const struct hone_program *link, const char *name)
{
    for (size_t m = 0; m < HONE_SIZE_MACRO_COUNT; m++)
        if (strcmp(name, hone_size_macros[m]) == 0)
            return link->wants_size[m];
    return false;
}

/* Each file gives the macro again, and only some may have a line to replace. */
static void add_given(struct maker *maker, const struct hone_program *link, const char *name, const char *value)
{
    bool is_replaced = hone_starts_with(name, HONE_VALUE_PREFIX);
    name += is_replaced ? strlen(HONE_VALUE_PREFIX) : 0;
    uint32_t d;
    bool is_dimension = hone_layout_find(maker->request->layout, name, &d);
    struct hone_exported_macro *macro = hone_recipe_find(maker->recipe, name, strlen(name));
    macro = macro ? macro : add_macro(maker, name, value);
    if (is_replaced)
        macro->value = as_replaced(value, link->replaced_types[d], maker->arena);
    macro->is_in_source |= is_replaced;
    macro->is_size |= gets_size(link, name);
    macro->is_unrolled |= is_dimension && link->is_unrolled[d];
    macro->is_only_option = is_dimension && is_only_option(maker, name);
}

static const struct hone_program *link_of(const struct maker *maker, const struct hone_source *source)
{
    const struct hone_program *link = &maker->request->problem->program;
    while (link->text != source->text)
        link = link->next;
    return link;
}

/* Whether this is the size of a launch, and a file that mentions it gets another value or none. */
static bool differs_among_files(const struct maker *maker, const char *name, const char *value)
{
    const char *line = hone_arena_format(maker->arena, "#define %s %s\n", name, value);
    for (const struct hone_source *source = &maker->sources; source; source = source->next)
        if (gets_size(link_of(maker, source), name) && !strstr(source->macros, line))
            return true;
    return false;
}

static void add_source(struct maker *maker, const struct hone_source *source)
{
    const char **flags = &maker->recipe->file_flags;
    for (char *rest = hone_arena_strdup(maker->arena, source->macros); *rest;) {
        char *value = strsep(&rest, "\n") + strlen("#define ");
        const char *name = strsep(&value, " ");
        if (differs_among_files(maker, name, value))
            *flags = hone_arena_format(maker->arena, "%s%s%s with -D%s=%s", *flags, **flags ? ", " : "", source->path,
                                       name, value);
        else if (strcmp(name, HONE_TUNER_MACRO) != 0 && !hone_starts_with(name, HONE_UNROLL_PREFIX))
            add_given(maker, link_of(maker, source), name, value);
    }
}

/* A program's own build knows where its folders, libraries and further sources are. */
static bool names_file(const char *word)
{
    return fnmatch("@(/*.+([a-zA-Z])|-@(I|L|isystem|iquote|idirafter)*|-l!(ineinfo))", word, FNM_EXTMATCH) == 0;
}

/* As in `-mllvm -inline-threshold=9` and `--param max-unroll-times=4`. */
static bool is_value_of(const char *option, const char *word)
{
    if (*option != '-' || strchr(option, '=') || names_file(option))
        return false;
    return option[1] == 'X' || hone_gpu_option_takes_value(option) || !(strchr("-{", *word) || names_file(word));
}

static const char **list_options(struct maker *maker, bool with_fixed)
{
    const struct hone_recipe_request *request = maker->request;
    struct hone_program program = request->problem->program;
    const char **kept = hone_arena_alloc(maker->arena, program.option_count, sizeof *kept);
    uint32_t count = 0;
    for (uint32_t o = 0; o < program.option_count; o++) {
        const char *option = program.options[o];
        bool has_value = o + 1 < program.option_count && is_value_of(option, program.options[o + 1]);
        const char *value = has_value ? program.options[++o] : "";
        if (!strchr(option, '{') && !strchr(value, '{') && (!with_fixed || names_file(option)))
            continue;
        kept[count++] = option;
        if (has_value)
            kept[count++] = value;
    }
    program.options = kept;
    program.option_count = count;
    struct hone_source source = {0};
    hone_plan_options(request->problem, &program, request->point, maker->arena, &source);
    if (hone_language_is_cuda_or_hip(program.language))
        return hone_gpu_options_translate(source.options, source.option_count,
                                          maker->recipe->is_for_nvcc ? HONE_NVCC : HONE_HIPCC, maker->arena)
            .words;
    const char **words = hone_arena_alloc(maker->arena, source.option_count + 1, sizeof *words);
    for (uint32_t o = 0; o < source.option_count; o++)
        words[o] = source.options[o];
    return words;
}

/* A recording may lack the limits, and then those that the architecture fixes are the best guess. */
static bool plan(struct maker *maker, struct hone_error *error)
{
    const struct hone_recipe_request *request = maker->request;
    const struct hone_device_info *device = request->device;
    struct hone_device_info usual = hone_device_of_architecture(device->arch);
    if (!device->limits[HONE_LIMIT_COMPUTE_UNITS]) {
        if (hone_defines_use_limits(request->problem))
            hone_export_warn(request->export, "%s: it lacks the limits of %s, so those in Defines are guessed",
                             request->path, device->model);
        device = *device->arch ? &usual : NULL;
    }
    return hone_plan_source(request->problem, &request->problem->program, request->point, device, maker->arena,
                            &maker->sources, error) ||
           hone_fail_at(error, "%s", request->path);
}

/* The names with hone_ and the vectors of halves come from the prologue. */
static bool needs_prologue(const char *value)
{
    return value && (strstr(value, "hone_") || hone_starts_with(value, "half"));
}

/* While hone tunes, its own prologue has only the types of the point at hand, so a default must bring its own. */
static void add_prologues(struct maker *maker)
{
    const struct hone_layout *layout = maker->request->layout;
    struct hone_recipe *recipe = maker->recipe;
    hone_choice defaults[HONE_MAX_DIMENSIONS];
    for (uint32_t d = 0; d < layout->count; d++)
        defaults[d] = layout->dimensions[d].preferred;
    recipe->prologue = recipe->prologue_while_tuning = "";
    for (size_t m = 0; m < recipe->macro_count; m++) {
        if (needs_prologue(recipe->macros[m].value))
            recipe->prologue = hone_plan_prologue(layout, maker->request->point, maker->arena);
        if (needs_prologue(recipe->macros[m].while_tuning))
            recipe->prologue_while_tuning = hone_plan_prologue(layout, defaults, maker->arena);
    }
}

bool hone_recipe_create(const struct hone_recipe_request *request, struct hone_arena *arena, struct hone_recipe *recipe,
                        struct hone_error *error)
{
    const struct hone_problem *problem = request->problem;
    const char *arch = request->device->arch;
    enum hone_language language = problem ? problem->program.language : HONE_LANGUAGE_CXX;
    size_t room = request->layout->count + HONE_SIZE_MACRO_COUNT + (problem ? problem->define_count : 0);
    const char **none = hone_arena_alloc(arena, 1, sizeof *none);
    *recipe = (struct hone_recipe){
        .language = language,
        .is_for_nvcc = hone_language_is_cuda_or_hip(language) &&
                       (*arch ? hone_starts_with(arch, "sm_") : language == HONE_LANGUAGE_CUDA),
        .macros = hone_arena_alloc(arena, room, sizeof *recipe->macros),
        .file_flags = "",
        .options = none,
        .tuned_options = none,
    };
    struct maker maker = {request, arena, .recipe = recipe};
    if (!add_dimensions(&maker, error) || (problem && !plan(&maker, error)))
        return false;
    if (problem) {
        for (const struct hone_source *source = &maker.sources; source; source = source->next)
            add_source(&maker, source);
        recipe->options = list_options(&maker, true);
        recipe->tuned_options = list_options(&maker, false);
    }
    add_prologues(&maker);
    return true;
}
