/* Puts the text of hone's own kernels together, with only the element types that a problem needs. */
#include "engine/measure/builtins.h"

#include "core/problem/precision.h"

extern const char hone_builtins_finding_text[], hone_builtins_dialect_text[], hone_builtins_untyped_text[],
    hone_builtins_convert_text[], hone_builtins_typed_text[];

/* The macros of kernels/typed.inc. A kind with no entry is always compared bit for bit. */
static const struct {
    const char *stored, *real, *value;
} spellings[HONE_TYPE_KIND_COUNT] = {
    [HONE_TYPE_BOOL] = {"u8", "float", "(float)(x)"},
    [HONE_TYPE_INT8] = {"signed char", "float", "(float)(x)"},
    [HONE_TYPE_INT16] = {"short", "float", "(float)(x)"},
    [HONE_TYPE_INT32] = {"int", "widest", "(widest)(x)"},
    [HONE_TYPE_INT64] = {"i64", "widest", "(widest)(x)"},
    [HONE_TYPE_UINT8] = {"u8", "float", "(float)(x)"},
    [HONE_TYPE_UINT16] = {"u16", "float", "(float)(x)"},
    [HONE_TYPE_UINT32] = {"u32", "widest", "(widest)(x)"},
    [HONE_TYPE_UINT64] = {"u64", "widest", "(widest)(x)"},
    [HONE_TYPE_E4M3] = {"u8", "float", "float_of_short(x, HONE_FORM_E4M3)"},
    [HONE_TYPE_E5M2] = {"u8", "float", "float_of_short(x, HONE_FORM_E5M2)"},
    [HONE_TYPE_HALF] = {"u16", "float", "float_of_short(x, HONE_FORM_HALF)"},
    [HONE_TYPE_BFLOAT16] = {"u16", "float", "float_of((u32)(x) << 16)"},
    [HONE_TYPE_FLOAT32] = {"float", "float", "(x)"},
    [HONE_TYPE_FLOAT64] = {"widest", "widest", "(x)"}, /* without doubles it only has to compile */
};

static const char *const dialect_macros[HONE_LANGUAGE_COUNT] = {
    [HONE_LANGUAGE_CUDA] = "#define HONE_CUDA\n",
    [HONE_LANGUAGE_HIP] = "#define HONE_HIP\n",
    [HONE_LANGUAGE_OPENCL] = "#define HONE_OPENCL\n",
    [HONE_LANGUAGE_C] = "",
};

static const char *const typed_names[HONE_TYPED_BUILTIN_COUNT] = {
    [HONE_BUILTIN_COMPARE] = "hone_compare",
    [HONE_BUILTIN_RESPOND] = "hone_respond",
    [HONE_BUILTIN_NEIGHBOURS] = "hone_neighbours",
};

bool hone_is_number(enum hone_type_kind kind)
{
    return spellings[kind].stored != NULL;
}

bool hone_is_tolerant(enum hone_type_kind kind, const struct hone_check *check)
{
    return hone_type_traits[kind].is_float ||
           (hone_is_number(kind) && (check->relative > 0 || check->absolute > 0 || check->total_absolute > 0));
}

static bool is_needed(const struct hone_problem *problem, enum hone_type_kind kind)
{
    hone_choice point[HONE_MAX_DIMENSIONS] = {0};
    for (uint32_t a = 0; a < problem->argument_count; a++) {
        const struct hone_argument *argument = &problem->arguments[a];
        const struct hone_dimension *axis = argument->type_axis;
        if (!argument->check.enabled || !hone_is_number(kind))
            continue;
        for (hone_choice choice = 0; choice < (axis ? axis->count : 1); choice++) {
            if (axis)
                point[axis - problem->layout.dimensions] = choice;
            if (hone_reference_type(problem, argument, point).kind == kind)
                return true;
        }
    }
    return false;
}

void hone_builtins_source(const struct hone_problem *problem, enum hone_language language, struct hone_arena *arena,
                          struct hone_source *source)
{
    static const char *const host_options[] = {"-O2", "-fno-strict-aliasing"};
    const char **kernels = hone_arena_alloc(
        arena, HONE_BUILTIN_COUNT + 1 + HONE_TYPED_BUILTIN_COUNT * HONE_TYPE_KIND_COUNT, sizeof *kernels);
    uint32_t count = 0;
#define X(constant, name) kernels[count++] = name;
    HONE_UNTYPED_BUILTINS(X)
#undef X

    struct hone_bytes text = {0};
    hone_bytes_printf(&text, "%s%s%s", hone_builtins_finding_text, hone_builtins_dialect_text,
                      hone_builtins_untyped_text);
    if (hone_tunes_types(&problem->layout)) {
        hone_bytes_puts(&text, hone_builtins_convert_text);
        kernels[count++] = "hone_convert";
    }
    for (enum hone_type_kind kind = 0; kind < HONE_TYPE_KIND_COUNT; kind++) {
        if (!is_needed(problem, kind))
            continue;
        const char *name = hone_type_traits[kind].name;
        hone_bytes_printf(&text, "#define KIND of_%s\n#define STORED %s\n#define REAL %s\n#define VALUE(x) %s\n%s",
                          name, spellings[kind].stored, spellings[kind].real, spellings[kind].value,
                          hone_builtins_typed_text);
        for (int typed = 0; typed < HONE_TYPED_BUILTIN_COUNT; typed++)
            kernels[count++] = hone_arena_format(arena, "%s_of_%s", typed_names[typed], name);
    }
    *source = (struct hone_source){
        .language = language,
        .path = "hone_kernels",
        .prologue = "",
        .macros = dialect_macros[language],
        .text = hone_arena_strdup(arena, hone_bytes_text(&text)),
        .options = host_options,
        .compiler = HONE_COMPILER_RUN_TIME,
        .option_count = hone_language_is_host(language) ? HONE_COUNT_OF(host_options) : 0,
        .kernels = kernels,
        .kernel_count = count,
    };
    hone_bytes_free(&text);
}

static struct hone_kernel *find_kernel(struct hone_builtins *builtins, const struct hone_binary *binary,
                                       uint32_t *index, struct hone_error *error)
{
    struct hone_kernel_info info;
    return builtins->handle.ops->kernel(builtins->handle.device, builtins->module, hone_binary_name(binary, (*index)++),
                                        &info, error);
}

bool hone_builtins_load(struct hone_builtins *builtins, const struct hone_problem *problem,
                        const struct hone_binary *binary, struct hone_error *error)
{
    if (!binary->compiled)
        return hone_fail(error, HONE_FAULT_SYSTEM, "they do not compile: %s", hone_bytes_text(&binary->log));
    builtins->module = builtins->handle.ops->load(builtins->handle.device, binary, error);
    bool loaded = builtins->module != NULL;
    uint32_t index = 0;
    for (enum hone_builtin builtin = 0; loaded && builtin < HONE_BUILTIN_COUNT; builtin++)
        loaded = (builtins->untyped[builtin] = find_kernel(builtins, binary, &index, error)) != NULL;
    if (loaded && hone_tunes_types(&problem->layout))
        loaded = (builtins->convert = find_kernel(builtins, binary, &index, error)) != NULL;
    for (enum hone_type_kind kind = 0; loaded && kind < HONE_TYPE_KIND_COUNT; kind++)
        for (int typed = 0; loaded && typed < HONE_TYPED_BUILTIN_COUNT && is_needed(problem, kind); typed++)
            loaded = (builtins->typed[kind][typed] = find_kernel(builtins, binary, &index, error)) != NULL;
    return loaded;
}
