/* The tuned kernel and the ReferenceKernel: their language, file and macros. */
#include <stdlib.h>
#include <string.h>

#include "core/problem/spell.h"
#include "io/problem/source/gather.h"

static bool read_define(struct hone_t1 *reader, struct hone_node map, struct hone_define *define)
{
    struct hone_node node = hone_t1_member(reader, map, define->name);
    uint32_t d;
    if (!hone_is_identifier(define->name))
        return hone_t1_fail(reader, map, "\"%.200s\" is no identifier; use ASCII letters, digits and _", define->name);
    if (hone_layout_find(&reader->problem->layout, define->name, &d) || strcmp(define->name, HONE_TUNER_MACRO) == 0)
        return hone_t1_fail(reader, node, "%s is taken by a parameter, an axis or hone; choose another name",
                            define->name);
    if (!hone_t1_need(reader, map, define->name, "1") || !hone_t1_expr(reader, node, &reader->scope, &define->value))
        return false;
    return !hone_problem_uses_runtime(reader->problem, define->value) ||
           hone_t1_fail(reader, node,
                        "it uses a Runtime axis, whose values share one binary; pass it as an argument, or make the "
                        "axis's Kind Constant");
}

static bool read_defines(struct hone_t1 *reader)
{
    struct hone_problem *problem = reader->problem;
    struct hone_node map = hone_t1_member(reader, reader->specification, "Defines");
    struct hone_define *defines = hone_arena_alloc(reader->arena, json_object_size(map.json), sizeof *defines);
    problem->defines = defines;
    if (!hone_t1_object(reader, map, NULL))
        return false;
    for (void *at = json_object_iter(map.json); at; at = json_object_iter_next(map.json, at)) {
        struct hone_define *define = &defines[problem->define_count++];
        define->name = hone_arena_strdup(reader->arena, json_object_iter_key(at));
        if (!read_define(reader, map, define))
            return false;
    }
    return true;
}

static bool mark_named(struct hone_t1 *reader, const struct hone_program *program, const struct hone_step *steps,
                       uint32_t count, bool *named)
{
    for (const struct hone_step *step = steps; step < steps + count; step++) {
        const char *place = hone_arena_format(&reader->scratch, "%s.%s", step->place,
                                              program->has_launchers ? "Launcher" : "KernelName");
        if (!(step->kernel ? hone_t1_check_pattern(reader, place, step->kernel, true, named)
                           : mark_named(reader, program, step->steps, step->step_count, named)))
            return false;
    }
    return true;
}

/* A reference in the tuned kernel's file is the same text, and so needs the same macros. */
static bool decide_macros(struct hone_t1 *reader, struct hone_program *program, bool shares_file)
{
    const struct hone_layout *layout = &reader->problem->layout;
    bool named[HONE_MAX_DIMENSIONS] = {false};
    bool *is_macro = hone_arena_alloc(reader->arena, layout->count, sizeof *is_macro);
    if (!mark_named(reader, program, program->steps, program->step_count, named))
        return false;
    for (uint32_t d = 0; d < layout->count; d++) {
        struct hone_node override = hone_t1_member(reader, reader->dimension_nodes[d], "Macro");
        bool is_runtime = layout->dimensions[d].kind == HONE_DIMENSION_RUNTIME;
        struct hone_node replace = hone_t1_member(reader, reader->dimension_nodes[d], "Replace");
        if (!hone_t1_flag(reader, replace, &reader->replaces[d]))
            return false;
        is_macro[d] = reader->replaces[d] || (!named[d] && !is_runtime);
        if (!hone_t1_flag(reader, override, &is_macro[d]))
            return false;
        if (reader->replaces[d] && !is_macro[d])
            return hone_t1_fail(reader, override, "what replaces a #define is a macro; remove this, or Replace");
        if (is_macro[d] && is_runtime)
            return hone_t1_fail(reader, override.json ? override : replace,
                                "a Runtime axis is never a macro; make its Kind Constant");
    }
    program->is_macro = shares_file ? reader->problem->is_macro : is_macro;
    return true;
}

static bool check_types(struct hone_t1 *reader, const struct hone_program *program)
{
    for (uint32_t d = 0; d < reader->problem->layout.count; d++) {
        const struct hone_dimension *axis = &reader->dimensions[d];
        bool sees_values = axis->types && !(program->is_reference && hone_is_type_parameter(axis));
        for (hone_choice c = 0; sees_values && c < axis->count; c++) {
            enum hone_type_kind kind = axis->types[c].kind;
            if (kind != HONE_TYPE_OTHER && !hone_type_spelling(kind, program->language) &&
                !(axis->spellings && axis->spellings[c]))
                return hone_t1_fail(reader, reader->dimension_nodes[d],
                                    "%s has no %s; remove it, or give it a Spelling",
                                    hone_language_names[program->language], axis->values[c].string);
        }
    }
    return true;
}

static bool check_opencl_arguments(struct hone_t1 *reader)
{
    for (uint32_t a = 0; a < reader->problem->argument_count; a++) {
        const struct hone_argument *argument = &reader->arguments[a];
        if (argument->memory == HONE_MEMORY_SYMBOL)
            return hone_fail(reader->error, HONE_FAULT_INPUT,
                             "%s.MemoryType: OpenCL cannot fill a Symbol; pass a ReadOnly Vector", argument->place);
        for (uint32_t f = 0; f < argument->field_count; f++)
            if (hone_argument_is_address(&reader->arguments[argument->fields[f]]))
                return hone_fail(reader->error, HONE_FAULT_INPUT,
                                 "%s: in OpenCL a struct cannot hold a pointer; pass this as an argument of its own",
                                 reader->arguments[argument->fields[f]].place);
    }
    return true;
}

static bool read_language(struct hone_t1 *reader, struct hone_node node, const char *path, struct hone_program *program)
{
    const struct hone_program *tuned = &reader->problem->program;
    struct hone_node name = hone_t1_member(reader, node, "Language");
    bool has_own_file = hone_t1_first_file(reader, node).json != NULL;
    if (!(has_own_file && hone_language_of_path(path, &program->language))) {
        program->language = tuned->language;
        if (program == tuned && !hone_t1_need(reader, node, "Language", "\"CUDA\""))
            return false;
    }
    /* A file such as cublas.cpp may hold a launcher too. */
    if (program->has_launchers && has_own_file && program->language == HONE_LANGUAGE_CXX)
        program->language = hone_language_is_cuda_or_hip(tuned->language) ? tuned->language : HONE_LANGUAGE_CUDA;
    int language = program->language;
    if (!hone_t1_choice(reader, name, hone_language_names, HONE_LANGUAGE_COUNT, &language))
        return false;
    program->language = language;
    return program->language == tuned->language || hone_language_is_host(program->language) ||
           (hone_language_is_cuda_or_hip(program->language) && hone_language_is_cuda_or_hip(tuned->language)) ||
           hone_t1_fail(reader, name, "a reference in %s cannot run beside a kernel in %s; write it in that, C or C++",
                        hone_language_names[program->language], hone_language_names[tuned->language]);
}

/* As with options, either vendor's name serves on both, so that one problem file does. */
static bool read_compiler(struct hone_t1 *reader, struct hone_node node, struct hone_program *program)
{
    static const char *const names[] = {"nvrtc", "hiprtc", "nvcc", "hipcc"};
    struct hone_node name = hone_t1_member(reader, node, "Compiler");
    if (!hone_language_is_cuda_or_hip(program->language))
        return !(name.json || program->has_launchers) ||
               hone_t1_fail(reader, name.json ? name : node, "%s is for CUDA and HIP, and this is %s; %s",
                            name.json ? "it" : "a Launcher", hone_language_names[program->language],
                            name.json ? "remove it" : "use KernelName, or give the Language");
    int choice = -1;
    if (!hone_t1_choice(reader, name, names, HONE_COUNT_OF(names), &choice))
        return false;
    if (name.json)
        program->compiler = choice < 2 ? HONE_COMPILER_RUN_TIME : HONE_COMPILER_OFFLINE;
    else
        program->compiler = program->has_launchers ? HONE_COMPILER_OFFLINE : HONE_COMPILER_ANY;
    return !program->has_launchers || program->compiler == HONE_COMPILER_OFFLINE ||
           hone_t1_fail(reader, name, "%s compiles no host code, which a Launcher is; remove this", names[choice]);
}

static bool read_returns_time(struct hone_t1 *reader, struct hone_node node, struct hone_program *program)
{
    struct hone_node flag = hone_t1_member(reader, node, "ReturnsTime");
    return hone_t1_flag(reader, flag, &program->returns_time) &&
           (!program->returns_time || hone_language_is_host(program->language) ||
            hone_t1_fail(reader, flag, "it is for C and C++, and this is %s; remove it",
                         hone_language_names[program->language]));
}

/* Kernel Tuner also looks one folder up, and files that are laid out for it rely on that. */
static const struct hone_file *load_kernel(struct hone_t1 *reader, struct hone_node node, const char *path)
{
    struct hone_location home = hone_t1_home(reader), location = hone_t1_locate(reader, home, path);
    struct hone_location above = hone_t1_locate(reader, hone_t1_locate(reader, home, ".."), path);
    const struct hone_file *file = hone_t1_load_text(
        reader, !hone_t1_exists(reader, location) && hone_t1_exists(reader, above) ? above : location);
    if (!file)
        hone_t1_blame(reader, node);
    else if (!file->text[strspn(file->text, " \t\n")])
        hone_t1_fail(reader, node, "%s is empty; name the kernel's source", hone_t1_shown(reader, file->name));
    else
        return file;
    return NULL;
}

struct hone_node hone_t1_first_file(struct hone_t1 *reader, struct hone_node program)
{
    struct hone_node file = hone_t1_member(reader, program, "KernelFile");
    struct hone_node launches = hone_t1_member(reader, program, "Launches");
    for (size_t i = 0; !file.json && i < json_array_size(launches.json); i++)
        file = hone_t1_first_file(reader, hone_t1_item(reader, launches, i));
    return file;
}

static enum hone_language family_of(enum hone_language language)
{
    return hone_language_is_host(language)          ? HONE_LANGUAGE_C
           : hone_language_is_cuda_or_hip(language) ? HONE_LANGUAGE_CUDA
                                                    : language;
}

bool hone_t1_number_file(struct hone_t1 *reader, struct hone_node node, struct hone_kernel_files *files,
                         uint32_t *number)
{
    const char *path = "";
    const struct hone_file *file = hone_t1_text(reader, node, &path) ? load_kernel(reader, node, path) : NULL;
    if (!file)
        return false;
    for (*number = 0; *number < files->count; ++*number)
        if (strcmp(files->files[*number].name, file->name) == 0)
            return true;
    if (files->count == HONE_MAX_KERNEL_FILES)
        return hone_t1_fail(reader, node, "the launches have more than %d files; join some", HONE_MAX_KERNEL_FILES);
    files->files[files->count++] = *file;
    return true;
}

/* Without a Language each file goes by its extension, so C may stand beside C++, and CUDA beside HIP. */
static bool choose_file_language(struct hone_t1 *reader, struct hone_node node, const struct hone_file *file,
                                 struct hone_program *link)
{
    enum hone_language own;
    if (hone_t1_member(reader, node, "Language").json || !hone_language_of_path(file->name, &own) ||
        (link->has_launchers && own == HONE_LANGUAGE_CXX))
        return true;
    if (family_of(own) != family_of(link->language))
        return hone_t1_fail(reader, node, "%s is %s, which cannot run among launches in %s; give the Language of all",
                            hone_t1_shown(reader, file->name), hone_language_names[own],
                            hone_language_names[link->language]);
    link->language = own;
    return true;
}

static bool is_tuned_file(struct hone_t1 *reader, const struct hone_file *file)
{
    for (const struct hone_program *link = &reader->problem->program; link; link = link->next)
        if (strcmp(hone_t1_shown(reader, file->name), link->path) == 0)
            return true;
    return false;
}

static enum hone_name_level level_in(struct hone_t1 *reader, const struct hone_program *link, const char *name)
{
    enum hone_name_level found = hone_name_level(hone_blank_comments(link->text, &reader->scratch), name);
    for (uint32_t h = 0; h < link->header_count; h++) {
        enum hone_name_level own = hone_name_level(hone_blank_comments(link->headers[h].text, &reader->scratch), name);
        found = HONE_MAX(found, own);
    }
    return found;
}

/* A Symbol belongs to each file that has its name at file scope. Failing that it goes to each that has it at all, as a
 * macro may declare it, or else to the first, whose compiler then says that it lacks it. A reference in a file of its
 * own need not have it. */
static bool declares(struct hone_t1 *reader, const struct hone_program *link, const char *symbol)
{
    const char *colon = strrchr(symbol, ':'), *name = colon ? colon + 1 : symbol;
    const struct hone_program *tuned = &reader->problem->program;
    enum hone_name_level best = HONE_NAME_ABSENT;
    bool is_chosen = false;
    for (const struct hone_program *other = tuned; other; other = other->next) {
        enum hone_name_level level = level_in(reader, other, name);
        is_chosen &= level <= best;
        best = HONE_MAX(best, level);
        is_chosen |= strcmp(other->path, link->path) == 0 && level == best && (level || other == tuned);
    }
    return is_chosen;
}

static void assign_symbols(struct hone_t1 *reader, struct hone_program *link)
{
    const struct hone_problem *problem = reader->problem;
    bool *flags = hone_arena_alloc(reader->arena, problem->argument_count, sizeof *flags);
    for (uint32_t a = 0; a < problem->argument_count; a++)
        flags[a] =
            problem->arguments[a].memory == HONE_MEMORY_SYMBOL && declares(reader, link, problem->arguments[a].name);
    link->declares = flags;
}

/* The first link is `program` itself. */
static bool gather_files(struct hone_t1 *reader, struct hone_node node, const struct hone_kernel_files *files,
                         struct hone_compiler_options options, struct hone_program *program)
{
    struct hone_program common = *program, *links[HONE_MAX_KERNEL_FILES];
    for (uint32_t f = 0; f < files->count; f++) {
        const struct hone_file *file = &files->files[f];
        links[f] = f ? hone_arena_duplicate(reader->arena, &common, 1, sizeof common) : program;
        if (f)
            links[f - 1]->next = links[f];
        if (files->count > 1 && !choose_file_language(reader, node, file, links[f]))
            return false;
        if (!decide_macros(reader, links[f], program != &reader->problem->program && is_tuned_file(reader, file)) ||
            !hone_t1_gather(reader, file, options, links[f]))
            return false;
    }
    for (uint32_t f = 0; f < files->count; f++)
        assign_symbols(reader, links[f]);
    return true;
}

static bool read_program(struct hone_t1 *reader, struct hone_node node, struct hone_program *program)
{
    const struct hone_program *tuned = &reader->problem->program;
    struct hone_node options = hone_t1_member(reader, node, "CompilerOptions");
    struct hone_kernel_files files = {.usual = hone_t1_member(reader, node, "KernelFile")};
    const char *path = "";
    if (!files.usual.json)
        files.usual = hone_t1_member(reader, reader->specification, "KernelFile");
    program->has_launchers = hone_t1_has_launcher(node.json);
    if (!hone_t1_text(reader, hone_t1_first_file(reader, node), &path) || !read_language(reader, node, path, program) ||
        !read_compiler(reader, node, program) || !read_returns_time(reader, node, program))
        return false;
    if (!options.json && (program->language == tuned->language || hone_language_is_cuda_or_hip(program->language)))
        options = hone_t1_member(reader, reader->specification, "CompilerOptions");
    struct hone_compiler_options given;
    return hone_t1_read_steps(reader, node, program, &files) && check_types(reader, program) &&
           (program->language != HONE_LANGUAGE_OPENCL || check_opencl_arguments(reader)) &&
           hone_t1_read_options(reader, options, &given) && gather_files(reader, node, &files, given, program);
}

/* A reference need not define the name, and then gets it like any macro. */
static bool check_replaced(struct hone_t1 *reader)
{
    const struct hone_program *program = &reader->problem->program;
    for (uint32_t d = 0; d < reader->problem->layout.count; d++) {
        const struct hone_program *link = program;
        while (link && !link->is_replaced[d])
            link = link->next;
        if (reader->replaces[d] && !link)
            return hone_t1_fail(reader, hone_t1_member(reader, reader->dimension_nodes[d], "Replace"),
                                "neither %s nor its headers have a `#define %s VALUE` to replace; correct the name, or "
                                "remove this key. A constant, a macro with arguments and one of a library cannot be "
                                "replaced",
                                program->path, reader->dimensions[d].name);
    }
    return true;
}

static bool reaches(const struct hone_program *program, const char *specification, uint32_t d, const char *name)
{
    bool found = program->is_unrolled[d] || hone_has_word(specification, name) || hone_has_word(program->text, name);
    for (size_t m = 0; m < HONE_SIZE_MACRO_COUNT; m++)
        found |= strcmp(name, hone_size_macros[m]) == 0;
    for (uint32_t h = 0; !found && h < program->header_count; h++)
        found = hone_has_word(program->headers[h].text, name);
    return found || (program->next && reaches(program->next, specification, d, name));
}

/* If a parameter's name is mistyped and the source has a default, all compiles and the sweep ranks noise. It is only a
 * warning, as a library's header or a pasted token may use the name. */
static void warn_of_idle_parameters(struct hone_t1 *reader)
{
    char *specification = json_dumps(reader->specification.json, 0);
    for (uint32_t d = 0; d < reader->problem->layout.parameter_count; d++) {
        const struct hone_dimension *parameter = &reader->dimensions[d];
        if (parameter->count > 1 && !json_is_true(hone_t1_member(reader, reader->dimension_nodes[d], "Macro").json) &&
            !reaches(&reader->problem->program, specification, d, parameter->name))
            hone_t1_warn(reader, reader->dimension_nodes[d],
                         "neither the source nor KernelSpecification has %s, so it seems to tune nothing; correct the "
                         "name, or add \"Macro\": true if a library's header uses it",
                         parameter->name);
    }
    free(specification);
}

static void mark_named_in(struct hone_t1 *reader, const char *text, bool *named)
{
    const char *clean = hone_blank_comments(text, &reader->scratch), *end = strchr(clean, '\0');
    uint32_t d;
    for (struct hone_span name = hone_next_identifier(clean, end); name.length;
         name = hone_next_identifier(name.start + name.length, end))
        if (hone_layout_find_span(&reader->problem->layout, name.start, name.length, &d))
            named[d] = true;
}

/* This is only a guess, which the compiler confirms (core/problem/withheld.h). */
static const bool *find_unused(struct hone_t1 *reader)
{
    const struct hone_program *program = &reader->problem->program;
    bool named[HONE_MAX_DIMENSIONS] = {false};
    for (uint32_t o = 0; o < program->option_count; o++)
        mark_named_in(reader, program->options[o], named);
    for (const struct hone_program *link = program; link; link = link->next) {
        mark_named_in(reader, link->text, named);
        for (uint32_t h = 0; h < link->header_count; h++)
            mark_named_in(reader, link->headers[h].text, named);
        for (uint32_t d = 0; d < reader->problem->layout.parameter_count; d++)
            named[d] |= link->is_unrolled[d];
    }
    bool *unused = hone_arena_alloc(reader->arena, reader->problem->layout.parameter_count, sizeof *unused);
    for (uint32_t d = 0; d < reader->problem->layout.parameter_count; d++)
        unused[d] = program->is_macro[d] && !named[d] && reader->dimensions[d].count > 1 &&
                    !hone_t1_member(reader, reader->dimension_nodes[d], "Macro").json;
    return unused;
}

bool hone_t1_read_programs(struct hone_t1 *reader)
{
    struct hone_problem *problem = reader->problem;
    struct hone_node node = hone_t1_member(reader, reader->specification, "ReferenceKernel");
    bool has_file = hone_t1_first_file(reader, reader->specification).json != NULL;
    if (!(has_file || hone_t1_need(reader, reader->specification, "KernelFile", "\"kernel.cu\"")) ||
        !read_defines(reader) || !read_program(reader, reader->specification, &problem->program) ||
        !check_replaced(reader))
        return false;
    problem->is_macro = problem->program.is_macro;
    problem->seems_unused = find_unused(reader);
    warn_of_idle_parameters(reader);
    if (!node.json)
        return true;
    struct hone_program *reference = hone_arena_alloc(reader->arena, 1, sizeof *reference);
    reference->is_reference = true;
    problem->reference_kernel = reference;
    return hone_t1_object(reader, node, hone_keys_reference) && read_program(reader, node, reference);
}
