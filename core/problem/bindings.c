#include "core/problem/bindings.h"

#include <inttypes.h>
#include <string.h>

static const char *const operand_names[] = {
    [HONE_OPERAND_BUFFER] = "a pointer", [HONE_OPERAND_INTEGER] = "an integer", [HONE_OPERAND_FLOAT] = "a float",
    [HONE_OPERAND_BYTES] = "a value",    [HONE_OPERAND_LOCAL] = "local memory",
};

enum hone_operand_kind hone_binding_kind(const struct hone_problem *problem, const struct hone_binding *binding,
                                         const hone_choice *point)
{
    const struct hone_argument *argument = &problem->arguments[binding->argument];
    if (hone_argument_is_tensor_map(argument))
        return HONE_OPERAND_BYTES;
    if (argument->memory != HONE_MEMORY_SCALAR)
        return argument->memory == HONE_MEMORY_LOCAL ? HONE_OPERAND_LOCAL : HONE_OPERAND_BUFFER;
    struct hone_type type = hone_argument_type(problem, argument, point);
    if (type.lanes != 1 || type.kind == HONE_TYPE_OTHER)
        return HONE_OPERAND_BYTES;
    return hone_type_traits[type.kind].is_float ? HONE_OPERAND_FLOAT : HONE_OPERAND_INTEGER;
}

static bool is_memory(enum hone_operand_kind kind)
{
    return kind == HONE_OPERAND_BUFFER || kind == HONE_OPERAND_LOCAL;
}

static bool suits(struct hone_formal formal, struct hone_formal given)
{
    if (is_memory(formal.kind) || (is_memory(given.kind) && formal.kind != HONE_OPERAND_BYTES))
        return formal.kind == given.kind;
    if (formal.bytes && formal.bytes != given.bytes && given.kind != HONE_OPERAND_LOCAL)
        return false;
    /* Kernels often take a float of 8 or 16 bits as an integer. */
    return formal.kind == given.kind || formal.kind == HONE_OPERAND_BYTES || given.kind == HONE_OPERAND_BYTES ||
           (given.kind == HONE_OPERAND_FLOAT && given.bytes <= 2);
}

/* Only a uint64, so that a count or a stride of 0 in the wrong place is still found. */
static bool is_null_pointer(const struct hone_problem *problem, const struct hone_binding *binding,
                            const hone_choice *point)
{
    return hone_binding_kind(problem, binding, point) == HONE_OPERAND_INTEGER &&
           hone_argument_type(problem, &problem->arguments[binding->argument], point).kind == HONE_TYPE_UINT64 &&
           memcmp(binding->packed.value, &(uint64_t){0}, sizeof(uint64_t)) == 0;
}

static const char *cure(const struct hone_argument *argument, struct hone_formal formal, struct hone_formal given)
{
    if (argument->field_count)
        return is_memory(formal.kind)  ? "give it a Size, to pass a pointer to it"
               : is_memory(given.kind) ? "remove its Size, to pass it by value"
                                       : "give it the Fields and TypeSize of the kernel's struct";
    if (formal.kind == HONE_OPERAND_BUFFER && given.kind == HONE_OPERAND_INTEGER)
        return "give it the kernel's MemoryType, make it a uint64 of 0 for a null pointer";
    return is_memory(given.kind) || is_memory(formal.kind) ? "give it the kernel's MemoryType"
                                                           : "give it the kernel's Type";
}

static void describe(struct hone_formal formal, struct hone_bytes *text)
{
    hone_bytes_puts(text, operand_names[formal.kind]);
    if (formal.bytes && !is_memory(formal.kind))
        hone_bytes_printf(text, " of %" PRIu32 " byte%s", formal.bytes, formal.bytes == 1 ? "" : "s");
}

static bool refuse_count(const struct hone_problem *problem, const struct hone_launch *launch, const char *kernel,
                         uint32_t formal_count, struct hone_error *error)
{
    struct hone_bytes names = {0};
    bool has_views = false;
    for (uint32_t a = 0; a < problem->argument_count; a++)
        has_views |= problem->arguments[a].memory == HONE_MEMORY_VIEW;
    for (uint32_t i = 0; i < launch->binding_count; i++)
        hone_bytes_printf(&names, "%s%s", i ? ", " : " (", problem->arguments[launch->bindings[i].argument].name);
    hone_fail(error, HONE_FAULT_INPUT,
              "%s: KernelSpecification.Arguments: %s takes %" PRIu32 " argument%s and is given %" PRIu32
              "%s%s; %s argument %" PRIu32 " of the kernel's signature%s",
              problem->path, kernel, formal_count, formal_count == 1 ? "" : "s", launch->binding_count,
              hone_bytes_text(&names), names.size ? ")" : "",
              formal_count > launch->binding_count ? "list them all, up to" : "list none after", formal_count,
              has_views && formal_count < launch->binding_count
                  ? ", or give a vector that only a view reaches \"Passed\": false"
                  : "");
    hone_bytes_free(&names);
    return false;
}

static bool fit_launch(const struct hone_problem *problem, const hone_choice *point, const struct hone_launch *launch,
                       const char *kernel, const struct hone_signature *signature, struct hone_error *error)
{
    if (signature->count != launch->binding_count)
        return refuse_count(problem, launch, kernel, signature->count, error);
    for (uint32_t i = 0; i < launch->binding_count; i++) {
        const struct hone_binding *binding = &launch->bindings[i];
        struct hone_formal formal = signature->formals[i], given = {.kind = hone_binding_kind(problem, binding, point)};
        given.bytes = (uint32_t)binding->packed.bytes;
        if (suits(formal, given) || (formal.kind == HONE_OPERAND_BUFFER && is_null_pointer(problem, binding, point)))
            continue;
        const struct hone_argument *argument = &problem->arguments[binding->argument];
        struct hone_bytes text = {0};
        describe(given, &text);
        hone_bytes_printf(&text, ", and argument %" PRIu32 " of %s is ", i + 1, kernel);
        describe(formal, &text);
        hone_fail(error, HONE_FAULT_INPUT, "%s: %s is %s; %s, or put the arguments in its order", argument->place,
                  argument->name, hone_bytes_text(&text), cure(argument, formal, given));
        hone_bytes_free(&text);
        return false;
    }
    return true;
}

bool hone_bindings_fit(const struct hone_problem *problem, const struct hone_plan *plan,
                       const struct hone_binary *binary, struct hone_error *error)
{
    struct hone_arena arena = {0};
    bool fit = true;
    for (const struct hone_plan_file *file = plan->files; file < plan->files + plan->file_count;
         file++, binary = binary->next)
        for (uint32_t own = 0, k = file->first_kernel; fit && own < file->kernel_count; own++, k++) {
            const struct hone_signature *signature =
                hone_signatures_find(&binary->signatures, hone_binary_name(binary, own), &arena);
            for (uint32_t l = 0; signature && fit && l < plan->launch_count; l++)
                if (plan->launches[l].kernel == k)
                    fit = fit_launch(problem, plan->point, &plan->launches[l], plan->kernels[k], signature, error);
        }
    hone_arena_clear(&arena);
    return fit;
}
