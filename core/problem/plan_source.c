#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/plan.h"
#include "core/problem/spell.h"

extern const char hone_workloads_prologue[];

/* Moves the text into the arena, and leaves `text` empty. */
static const char *keep(struct hone_bytes *text, struct hone_arena *arena)
{
    const char *kept = hone_arena_strdup(arena, hone_bytes_text(text));
    hone_bytes_free(text);
    return kept;
}

const char *hone_plan_prologue(const struct hone_layout *layout, const hone_choice *point, struct hone_arena *arena)
{
    struct hone_bytes text = {0};
    bool needed = false;
    for (uint32_t d = 0; d < layout->count; d++) {
        const struct hone_dimension *axis = &layout->dimensions[d];
        needed |= axis->types || axis->kind == HONE_DIMENSION_OPERATION;
        if (axis->types && axis->types[point[d]].kind != HONE_TYPE_OTHER &&
            !(axis->spellings && axis->spellings[point[d]]))
            hone_bytes_printf(&text, "#define HONE_NEEDS_%s\n", hone_type_name(axis->types[point[d]]));
    }
    if (needed)
        hone_bytes_puts(&text, hone_workloads_prologue);
    return keep(&text, arena);
}

/* Compilers differ on macros in a pragma and on a factor of 0, so the pragma is made whole here. */
static void write_unroll(const struct hone_dimension *dimension, hone_choice choice, bool is_macro,
                         enum hone_language language, struct hone_bytes *text)
{
    int64_t factor = dimension->values[choice].integer;
    hone_bytes_printf(text, "#define " HONE_UNROLL_PREFIX "%s", dimension->name);
    if (factor > 0 && hone_language_is_host(language))
        hone_bytes_printf(text, " _Pragma(\"GCC unroll %" PRId64 "\")", factor);
    else if (factor > 0 && is_macro)
        hone_bytes_printf(text, " _Pragma(\"unroll %" PRId64 "\")", factor);
    else if (factor > 0) /* a template parameter, which another instance may give another value */
        hone_bytes_printf(text, " _Pragma(\"unroll %s\")", dimension->name);
    hone_bytes_puts(text, "\n");
}

static void write_dimensions(const struct hone_layout *layout, const struct hone_program *program,
                             const hone_choice *point, const struct hone_withheld *withheld, struct hone_bytes *text)
{
    for (uint32_t d = 0; d < layout->count; d++) {
        const struct hone_dimension *dimension = &layout->dimensions[d];
        if (withheld->dimensions[d]) {
            hone_withheld_define(layout, d, text);
        } else if (program->is_macro[d]) {
            hone_bytes_printf(text, "#define %s%s ", program->is_replaced[d] ? HONE_VALUE_PREFIX : "", dimension->name);
            hone_spell_choice(dimension, point[d], program->language, text);
            hone_bytes_puts(text, "\n");
        }
        if (program->is_unrolled[d])
            write_unroll(dimension, point[d], program->is_macro[d], program->language, text);
    }
}

static uint64_t size_of_launch(const struct hone_launch *launch, uint32_t macro)
{
    return macro < 3 ? launch->shape.block[macro] : launch->shape.grid[macro - 3];
}

/* A size on which a file's launches differ stays undefined: any one value would be wrong for some kernel. */
static void write_sizes(const struct hone_plan_file *file, const struct hone_plan *plan, struct hone_bytes *text)
{
    for (uint32_t m = 0; m < HONE_SIZE_MACRO_COUNT; m++) {
        uint64_t least = UINT64_MAX, most = 0;
        for (uint32_t l = 0; file->program->wants_size[m] && l < plan->launch_count; l++)
            if (hone_plan_file_has(file, &plan->launches[l])) {
                least = HONE_MIN(least, size_of_launch(&plan->launches[l], m));
                most = HONE_MAX(most, size_of_launch(&plan->launches[l], m));
            }
        if (least == most)
            hone_bytes_printf(text, "#define %s %" PRIu64 "\n", hone_size_macros[m], most);
    }
}

static bool write_define(const struct hone_problem *problem, const struct hone_define *define,
                         const struct hone_value *slots, struct hone_arena *arena, struct hone_bytes *text,
                         struct hone_error *error)
{
    struct hone_value value;
    if (!hone_expr_evaluate(define->value, &(struct hone_environment){.slots = slots}, arena, &value, error))
        return hone_fail_at(error, "%s: KernelSpecification.Defines.%s", problem->path, define->name);
    size_t start = text->size;
    hone_bytes_printf(text, "#define %s ", define->name);
    hone_spell_value(value, text);
    if (strpbrk(text->data + start, "\r\n") || text->data[text->size - 1] == '\\')
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: KernelSpecification.Defines.%s: the value runs past its line; keep a macro on one line",
                         problem->path, define->name);
    hone_bytes_puts(text, "\n");
    return true;
}

static bool write_defines(const struct hone_problem *problem, const hone_choice *point,
                          const struct hone_device_info *device, struct hone_arena *arena, struct hone_bytes *text,
                          struct hone_error *error)
{
    struct hone_value *slots = hone_alloc(problem->slot_count, sizeof *slots);
    hone_problem_bind(problem, point, device, slots);
    bool written = true;
    for (uint32_t i = 0; written && i < problem->define_count; i++)
        written = write_define(problem, &problem->defines[i], slots, arena, text, error);
    free(slots);
    return written;
}

void hone_plan_options(const struct hone_problem *problem, const struct hone_program *program, const hone_choice *point,
                       struct hone_arena *arena, struct hone_source *source)
{
    const char **options = NULL;
    size_t capacity = 0;
    for (uint32_t o = 0; o < program->option_count; o++) {
        struct hone_bytes text = {0};
        hone_spell_pattern(program->options[o], false, &problem->layout, point, program->language, &text);
        for (const char *at = keep(&text, arena); *(at += strspn(at, " \n"));) {
            size_t length = strchr(program->options[o], '{') ? hone_option_length(at) : strlen(at);
            *HONE_APPEND(options, source->option_count, capacity) = hone_arena_strndup(arena, at, length);
            at += length;
        }
    }
    source->options = hone_arena_duplicate(arena, options, source->option_count, sizeof *options);
    free(options);
}

static void list_symbols(const struct hone_problem *problem, const struct hone_program *program,
                         struct hone_arena *arena, struct hone_source *source)
{
    const char **symbols = hone_arena_alloc(arena, problem->argument_count, sizeof *symbols);
    for (uint32_t a = 0; a < problem->argument_count; a++)
        if (program->declares[a])
            symbols[source->symbol_count++] = problem->arguments[a].name;
    source->symbols = symbols;
}

bool hone_plan_source(const struct hone_problem *problem, const struct hone_program *program, const hone_choice *point,
                      const struct hone_device_info *device, struct hone_arena *arena, struct hone_source *source,
                      struct hone_error *error)
{
    return hone_plan_source_withholding(problem, program, point, device, &(struct hone_withheld){0}, arena, source,
                                        error);
}

bool hone_plan_source_withholding(const struct hone_problem *problem, const struct hone_program *program,
                                  const hone_choice *point, const struct hone_device_info *device,
                                  const struct hone_withheld *withheld, struct hone_arena *arena,
                                  struct hone_source *source, struct hone_error *error)
{
    struct hone_plan plan;
    if (!hone_plan_create(problem, program, point, device, arena, &plan, error))
        return false;
    point = plan.point;
    for (const struct hone_plan_file *file = plan.files; file < plan.files + plan.file_count; file++) {
        const struct hone_program *link = file->program;
        struct hone_bytes macros = {0};
        hone_bytes_puts(&macros, "#define " HONE_TUNER_MACRO " 1\n");
        write_sizes(file, &plan, &macros);
        write_dimensions(&problem->layout, link, point, withheld, &macros);
        bool written = write_defines(problem, point, device, arena, &macros, error);
        struct hone_source *next =
            file + 1 < plan.files + plan.file_count ? hone_arena_alloc(arena, 1, sizeof *next) : NULL;
        *source = (struct hone_source){
            .language = link->language,
            .compiler = link->compiler,
            .has_launchers = link->has_launchers,
            .returns_time = link->returns_time,
            .path = link->path,
            .prologue = hone_plan_prologue(&problem->layout, point, arena),
            .macros = keep(&macros, arena),
            .text = link->text,
            .headers = link->headers,
            .header_count = link->header_count,
            .kernels = plan.kernels + file->first_kernel,
            .kernel_count = file->kernel_count,
            .has_siblings = program->next != NULL,
            .next = next,
        };
        hone_plan_options(problem, link, point, arena, source);
        list_symbols(problem, link, arena, source);
        if (!written)
            return false;
        source = next;
    }
    return true;
}
