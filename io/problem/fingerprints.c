/* Digests of what stored rows depend on; a resume is refused if one differs. They cover what the problem file means
 * and not its text, so it can be reformatted or moved, and its parameters reordered or given other values. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "io/problem/files.h"

struct collector {
    struct hone_t1 *reader;
    const struct hone_problem *problem;
    uint32_t order[HONE_MAX_DIMENSIONS]; /* the dimensions by name */
    struct hone_bytes pending;           /* the bytes that settle() will digest next */
    struct hone_fingerprint *fingerprints;
    size_t count, capacity;
};

static void settle(struct collector *collector, bool optional, const char *what, const char *which)
{
    *HONE_APPEND(collector->fingerprints, collector->count, collector->capacity) = (struct hone_fingerprint){
        hone_arena_format(collector->reader->arena, "%s%s", what, which),
        XXH3_64bits(hone_bytes_text(&collector->pending), collector->pending.size),
        optional,
    };
    hone_bytes_truncate(&collector->pending, 0);
}

static void put_text(struct collector *collector, const char *text)
{
    hone_put_text(&collector->pending, text);
}

static void put_number(struct collector *collector, uint64_t number)
{
    hone_put_u64(&collector->pending, number);
}

/* 1, 1.0 and true are one number. */
static void put_value(struct collector *collector, struct hone_value value)
{
    int64_t whole;
    if (hone_value_is_number(value) && hone_scalar_store(HONE_TYPE_INT64, value, &whole))
        value = hone_int(whole);
    hone_value_format(value, &collector->pending);
    put_text(collector, "");
}

static const char *without_spaces(struct collector *collector, const char *text)
{
    char *packed = hone_arena_strdup(&collector->reader->scratch, text), *to = packed, quote = '\0';
    for (; *text; text++) {
        if (quote ? *text == quote : *text == '\'' || *text == '"')
            quote = (char)(quote ? '\0' : *text);
        if (quote || !isspace((unsigned char)*text))
            *to++ = *text;
    }
    *to = '\0';
    return packed;
}

static void put_extreme(struct collector *collector, const char *text, const char *function, const char *name)
{
    struct hone_t1 *reader = collector->reader;
    const char *call = hone_arena_format(&reader->scratch, "%s(%s)", function, name);
    struct hone_value value;
    if (strstr(text, call) &&
        hone_t1_constant(reader, hone_expr_compile(call, &reader->scope, &reader->scratch, NULL), &value))
        put_value(collector, value);
}

/* Lists of values are in no fingerprint, but max(p) and min(p) depend on them, so their results are. */
static void put_extremes(struct collector *collector, const char *text)
{
    static const char *const functions[] = {"min", "max"};
    for (size_t f = 0; f < HONE_COUNT_OF(functions); f++) {
        for (uint32_t o = 0; strstr(text, functions[f]) && o < collector->problem->layout.count; o++) {
            const struct hone_dimension *dimension = &collector->reader->dimensions[collector->order[o]];
            put_extreme(collector, text, functions[f], dimension->name);
            for (const char *const *part = dimension->part_names; part && *part; part++)
                put_extreme(collector, text, functions[f], *part);
        }
    }
}

static void put_expr(struct collector *collector, const struct hone_expr *expr)
{
    struct hone_value value;
    if (hone_t1_constant(collector->reader, expr, &value)) {
        put_value(collector, value);
        return;
    }
    const char *text = expr ? without_spaces(collector, hone_expr_text(expr)) : "";
    put_text(collector, text);
    put_extremes(collector, text);
    if (expr != collector->reader->problem_size && strstr(text, "ProblemSize"))
        put_expr(collector, collector->reader->problem_size);
}

/* Leaving a key out is the same as giving its usual value. */
static void put_expr_or(struct collector *collector, const struct hone_expr *expr, int64_t usual)
{
    if (expr)
        put_expr(collector, expr);
    else
        put_value(collector, hone_int(usual));
}

static void put_fill(struct collector *collector, const struct hone_fill *fill)
{
    put_number(collector, fill->kind);
    put_expr(collector, fill->value);
    put_expr_or(collector, fill->low, 0);
    put_expr(collector, fill->high);
    put_text(collector, fill->file ? fill->file->name : "");
    put_text(collector, fill->dataset);
    if (fill->kind == HONE_FILL_RANDOM || fill->kind == HONE_FILL_SORTED ||
        (fill->value && strstr(hone_expr_text(fill->value), "random")))
        put_number(collector, fill->seed);
}

/* A size that depends only on the workload gets an optional fingerprint for each, so workloads may come and go. */
static void collect_size(struct collector *collector, const struct hone_argument *argument)
{
    const struct hone_problem *problem = collector->problem;
    struct hone_arena *scratch = &collector->reader->scratch;
    uint32_t axes[HONE_MAX_DIMENSIONS], axis_count = 0, combinations = 1;
    bool is_evaluated = argument->size && !hone_expr_uses(argument->size, 0, problem->layout.parameter_count) &&
                        !hone_problem_uses_limits(problem, argument->size);
    for (uint32_t o = 0; is_evaluated && o < problem->layout.count; o++) {
        if (hone_expr_uses(argument->size, collector->order[o], 1)) {
            axes[axis_count++] = collector->order[o];
            combinations *= problem->layout.dimensions[collector->order[o]].count;
            put_text(collector, problem->layout.dimensions[collector->order[o]].name);
        }
    }
    if (axis_count == 0)
        put_expr_or(collector, argument->size, 1);
    settle(collector, false, "the size of argument ", argument->name);

    struct hone_value *slots = hone_arena_alloc(scratch, problem->slot_count, sizeof *slots);
    for (uint32_t combination = 0; axis_count && combination < combinations; combination++) {
        hone_choice point[HONE_MAX_DIMENSIONS] = {0};
        struct hone_bytes which = {0};
        hone_bytes_printf(&which, "%s at", argument->name);
        for (uint32_t i = 0, rest = combination; i < axis_count; i++) {
            point[axes[i]] = rest % problem->layout.dimensions[axes[i]].count;
            rest /= problem->layout.dimensions[axes[i]].count;
            hone_bytes_puts(&which, " ");
            hone_layout_format(&problem->layout, point, axes[i], axes[i] + 1, &which);
        }
        uint64_t elements = 0;
        struct hone_error ignored; /* validation has evaluated each */
        hone_problem_bind(problem, point, NULL, slots);
        hone_argument_elements(argument, slots, &elements, &ignored);
        put_number(collector, elements);
        settle(collector, true, "the size of argument ", which.data);
        hone_bytes_free(&which);
    }
}

static void collect_check(struct collector *collector, const struct hone_argument *argument)
{
    const struct hone_check *check = &argument->check;
    const double tolerances[] = {check->relative, check->absolute, check->total_absolute};
    put_number(collector, check->enabled);
    for (size_t t = 0; t < HONE_COUNT_OF(tolerances); t++)
        hone_put_f64(&collector->pending, isnan(tolerances[t]) ? -1 : tolerances[t]);
    put_number(collector, check->max_mismatches);
    put_number(collector, check->reduce);
    put_expr(collector, check->count);
    if (!isnan(check->max_relative_error)) /* stored digests from before that key stay right */
        hone_put_f64(&collector->pending, check->max_relative_error);
    settle(collector, false, "the check of argument ", argument->name);
    if (check->reference_fill)
        put_fill(collector, check->reference_fill);
    if (check->captured_fill)
        put_fill(collector, check->captured_fill);
    settle(collector, false, "the expected output of argument ", argument->name);
}

/* A plain argument adds nothing. */
static void put_composition(struct collector *collector, const struct hone_argument *argument)
{
    if (argument->memory == HONE_MEMORY_VIEW) {
        put_number(collector, argument->viewed);
        put_expr_or(collector, argument->view[HONE_VIEW_OFFSET], 0);
        for (enum hone_view_key key = HONE_VIEW_SIZES; key < HONE_VIEW_KEY_COUNT; key++)
            put_expr_or(collector, argument->view[key], 0);
    }
    if (argument->field_count || argument->array_length || argument->field_offset >= 0 || argument->is_in_place) {
        put_number(collector, argument->field_count);
        put_number(collector, argument->stated_bytes);
        put_number(collector, (uint64_t)argument->field_offset);
        put_number(collector, argument->array_length);
        put_number(collector, argument->is_in_place);
    }
}

static void collect_arguments(struct collector *collector)
{
    const struct hone_problem *problem = collector->problem;
    for (uint32_t a = 0; a < problem->argument_count; a++)
        put_text(collector, problem->arguments[a].name);
    settle(collector, false, "the list of arguments", "");
    for (uint32_t a = 0; a < problem->argument_count; a++) {
        const struct hone_argument *argument = &problem->arguments[a];
        put_text(collector, argument->type_axis ? argument->type_axis->name : hone_type_name(argument->type));
        put_number(collector, argument->type_axis ? 0 : hone_value_lanes(argument->type));
        settle(collector, false, "the type of argument ", argument->name);
        put_number(collector, argument->memory);
        put_number(collector, argument->fills_symbol);
        put_number(collector, argument->access);
        settle(collector, false, "the memory or access type of argument ", argument->name);
        collect_size(collector, argument);
        put_fill(collector, &argument->fill);
        put_composition(collector, argument);
        settle(collector, false, "the value of argument ", argument->name);
        if (argument->access != HONE_ACCESS_READ_ONLY)
            collect_check(collector, argument);
    }
}

static void put_geometry(struct collector *collector, const struct hone_geometry *geometry)
{
    for (int axis = 0; axis < 3; axis++) {
        put_expr_or(collector, geometry->block[axis], 1);
        put_expr_or(collector, geometry->extent[axis], 1);
        put_expr(collector, geometry->divisor[axis]);
        put_expr_or(collector, geometry->cluster[axis], 1);
    }
    put_number(collector, geometry->counts_threads);
    put_expr_or(collector, geometry->shared_bytes, 0);
    put_expr_or(collector, geometry->cooperative, 0);
    if (geometry->dependent) /* stored digests from before that key stay right */
        put_expr(collector, geometry->dependent);
}

static void put_steps(struct collector *collector, const struct hone_step *steps, uint32_t count, bool sizes)
{
    put_number(collector, count);
    for (const struct hone_step *step = steps; step < steps + count; step++) {
        if (sizes) {
            put_geometry(collector, &step->geometry);
        } else {
            put_text(collector, step->kernel ? without_spaces(collector, step->kernel) : "");
            put_expr_or(collector, step->when, 1);
            put_expr_or(collector, step->repeat, 1);
            hone_put_blob(&collector->pending, step->arguments, step->argument_count * sizeof *step->arguments);
            hone_put_blob(&collector->pending, step->swaps, step->swap_count * sizeof *step->swaps);
            if (step->file) /* a program of one file adds nothing */
                put_number(collector, step->file);
        }
        if (!step->kernel)
            put_steps(collector, step->steps, step->step_count, sizes);
    }
}

static const char *own_name(struct collector *collector, const struct hone_program *program)
{
    const struct hone_snapshot *snapshot = &collector->problem->snapshot;
    for (size_t f = 1; program && f < snapshot->count; f++)
        if (strcmp(hone_t1_shown(collector->reader, snapshot->files[f].name), program->path) == 0)
            return snapshot->files[f].name;
    return "";
}

static void collect_program(struct collector *collector, const struct hone_program *program, const char *whose)
{
    for (const struct hone_program *link = program; link; link = link->next) {
        put_number(collector, link->language);
        put_text(collector, own_name(collector, link));
    }
    settle(collector, false, "the Language or KernelFile", whose);
    put_number(collector, program->options_digest);
    settle(collector, false, HONE_OPTIONS_FINGERPRINT, whose);
    put_steps(collector, program->steps, program->step_count, false);
    settle(collector, false, "the KernelName or Launches", whose);
    if (program->returns_time)
        settle(collector, false, "ReturnsTime", whose);
    put_steps(collector, program->steps, program->step_count, true);
    settle(collector, false, "the launch size (ProblemSize, GlobalSize, LocalSize and the like)", whose);
    for (uint32_t o = 0; o < collector->problem->layout.count; o++)
        if (!program->is_macro[collector->order[o]])
            put_text(collector, collector->problem->layout.dimensions[collector->order[o]].name);
    for (const struct hone_program *link = program; link; link = link->next)
        for (uint32_t o = 0; o < collector->problem->layout.count; o++)
            if (link->is_replaced[collector->order[o]])
                hone_bytes_printf(&collector->pending, "#%s",
                                  collector->problem->layout.dimensions[collector->order[o]].name);
    settle(collector, false, "the choice of parameters that are macros", whose);
}

/* Whether an edit to a source matters is for the compiler to say (engine/sweep/edited_files.h). */
static void collect_data_files(struct collector *collector)
{
    const struct hone_snapshot *snapshot = &collector->problem->snapshot;
    for (const struct hone_file *file = snapshot->files + 1; file < snapshot->files + snapshot->count; file++)
        if (!file->text || strstr(file->name, HONE_HEXADECIMAL_SUFFIX)) {
            put_number(collector, file->digest);
            settle(collector, false, HONE_DATA_FINGERPRINT, file->name);
        }
}

static void collect_axis(struct collector *collector, uint32_t d)
{
    const struct hone_layout *layout = &collector->problem->layout;
    const struct hone_dimension *axis = &layout->dimensions[d];
    hone_choice point[HONE_MAX_DIMENSIONS] = {0};
    put_number(collector, axis->kind);
    settle(collector, false, "the Kind of axis ", axis->name);
    for (uint32_t i = 0; axis->part_names && axis->part_names[i]; i++) {
        put_text(collector, axis->name);
        put_number(collector, i);
        settle(collector, true, "the place among Parts of ", axis->part_names[i]);
    }
    for (point[d] = 0; axis->kind != HONE_DIMENSION_RUNTIME && point[d] < axis->count; point[d]++) {
        struct hone_bytes which = {0};
        hone_layout_format(layout, point, d, d + 1, &which);
        put_text(collector, axis->spellings ? axis->spellings[point[d]] : "");
        put_number(collector, axis->type_bytes ? axis->type_bytes[point[d]] : 0);
        if (axis->types && hone_t1_yields_to_type_size(axis->types[point[d]]))
            put_text(collector, hone_type_name(axis->types[point[d]]));
        settle(collector, true, "the Spelling or TypeSize of ", which.data);
        hone_bytes_free(&which);
    }
}

/* The data and every error follow from the reference's type. */
static void collect_type_parameter(struct collector *collector, uint32_t p)
{
    const struct hone_dimension *parameter = &collector->problem->layout.dimensions[p];
    put_text(collector, hone_type_name(parameter->types[parameter->reference]));
    put_number(collector, parameter->types[parameter->reference].lanes);
    settle(collector, false, "the ReferenceType, or else the widest value, of parameter ", parameter->name);
    collect_axis(collector, p);
}

static void collect_dimensions(struct collector *collector)
{
    const struct hone_problem *problem = collector->problem;
    json_t *named = json_object_get(collector->reader->specification.json, "Baseline");
    for (uint32_t o = 0; o < problem->layout.count; o++)
        if (problem->layout.dimensions[collector->order[o]].changes_output)
            put_text(collector, problem->layout.dimensions[collector->order[o]].name);
    settle(collector, false, "the choice of parameters with ChangesOutput", "");
    put_number(collector, problem->reference_kind);
    for (uint32_t o = 0; problem->reference_kind == HONE_REFERENCE_BASELINE && o < problem->layout.count; o++) {
        const struct hone_dimension *dimension = &problem->layout.dimensions[collector->order[o]];
        if (json_object_get(named, dimension->name)) {
            put_text(collector, dimension->name);
            put_value(collector, dimension->values[problem->baseline[collector->order[o]]]);
        }
    }
    settle(collector, false, "the source of the expected output (ReferenceArguments, ReferenceKernel or Baseline)", "");
    for (uint32_t p = 0; p < problem->layout.parameter_count; p++)
        if (hone_is_type_parameter(&problem->layout.dimensions[p]))
            collect_type_parameter(collector, p);
    for (uint32_t d = problem->layout.parameter_count; d < problem->layout.count; d++)
        collect_axis(collector, d);
}

static int compare_names(const void *a, const void *b, void *dimensions)
{
    const struct hone_dimension *all = dimensions;
    return strcmp(all[*(const uint32_t *)a].name, all[*(const uint32_t *)b].name);
}

void hone_t1_gather_fingerprints(struct hone_t1 *reader)
{
    struct hone_problem *problem = reader->problem;
    struct collector collector = {.reader = reader, .problem = problem};
    for (uint32_t d = 0; d < problem->layout.count; d++)
        collector.order[d] = d;
    qsort_r(collector.order, problem->layout.count, sizeof *collector.order, compare_names, reader->dimensions);

    collect_data_files(&collector);
    collect_arguments(&collector);
    collect_program(&collector, &problem->program, "");
    if (problem->reference_kernel)
        collect_program(&collector, problem->reference_kernel, " of the ReferenceKernel");
    for (uint32_t i = 0; i < problem->define_count; i++) {
        struct hone_value value;
        put_expr(&collector, problem->defines[i].value);
        /* To a compiler, 1 and 1.0 differ. */
        put_number(&collector,
                   hone_t1_constant(reader, problem->defines[i].value, &value) && value.kind == HONE_VALUE_FLOAT);
        settle(&collector, false, "the macro in Defines named ", problem->defines[i].name);
    }
    collect_dimensions(&collector);

    problem->fingerprints =
        hone_arena_duplicate(reader->arena, collector.fingerprints, collector.count, sizeof *collector.fingerprints);
    problem->fingerprint_count = (uint32_t)collector.count;
    free(collector.fingerprints);
    hone_bytes_free(&collector.pending);
}
