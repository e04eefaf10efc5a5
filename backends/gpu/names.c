#include "backends/gpu/names.h"

#include <string.h>

#include "backends/common/elf.h"
#include "core/problem/compiler_log.h"

const char *hone_names_address(const struct hone_source *source, const char *name, struct hone_arena *arena)
{
    return source->is_batch ? name : hone_arena_format(arena, "&%s", name);
}

void hone_names_list(const struct hone_source *source, struct hone_words *expressions)
{
    for (uint32_t i = 0; i < source->kernel_count; i++)
        hone_words_add(expressions, source->kernels[i]);
    for (uint32_t i = 0; i < source->symbol_count; i++)
        hone_words_add(expressions, hone_names_address(source, source->symbols[i], &expressions->arena));
}

void hone_names_write_pointers(const struct hone_source *source, const struct hone_words *expressions,
                               struct hone_bytes *text)
{
    hone_bytes_puts(text, HONE_NAMES_LINE);
    /* clang exports a static variable only if host code uses it. */
    hone_bytes_puts(text, "#ifdef __HIP__\n__host__ inline void hone_use_symbols() {\n");
    for (size_t i = source->kernel_count; i < expressions->count; i++)
        hone_bytes_printf(text, "(void)%s;\n", expressions->items[i]);
    hone_bytes_puts(text, "}\n#endif\n");
    for (size_t i = 0; i < expressions->count; i++)
        hone_bytes_printf(text, "extern \"C\" { __device__ const void *" HONE_NAME_POINTER " = (const void *)%s; }\n",
                          i, expressions->items[i]);
}

void hone_names_take(const struct hone_source *source, const char *expression, const char *lowered_name,
                     struct hone_binary *binary)
{
    if (lowered_name && *lowered_name)
        hone_binary_add_name(binary, lowered_name);
    else
        hone_binary_reject(binary, source, "\"%s\" is no kernel or device variable; name a host function as a Launcher",
                           expression);
}

void hone_names_follow_pointers(const struct hone_source *source, const struct hone_words *expressions,
                                struct hone_binary *binary)
{
    struct hone_arena arena = {0};
    struct hone_elf_symbol target;
    for (size_t i = 0; binary->compiled && i < expressions->count; i++) {
        bool found = hone_elf_follow_pointer(&binary->image, hone_arena_format(&arena, HONE_NAME_POINTER, i), &target);
        hone_names_take(source, expressions->items[i], found ? target.name : NULL, binary);
    }
    hone_arena_clear(&arena);
}

void hone_names_explain(const struct hone_source *source, const struct hone_words *expressions,
                        struct hone_binary *binary)
{
    struct hone_arena arena = {0};
    const char *first = hone_first_error(hone_bytes_text(&binary->log), &arena), *names = "";
    for (size_t i = 0; i < expressions->count; i++)
        names = hone_arena_format(&arena, "%s%s\"%s\"", names, i ? " or " : "",
                                  i < source->kernel_count ? source->kernels[i]
                                                           : source->symbols[i - source->kernel_count]);
    for (size_t i = 0; i < expressions->count; i++) /* as lld tells who needs a host function */
        if (strstr(hone_bytes_text(&binary->log), hone_arena_format(&arena, ":(" HONE_NAME_POINTER ")", i)))
            hone_names_take(source, expressions->items[i], NULL, binary);
    if (hone_starts_with(first, "__nv_name_map") || hone_starts_with(first, "KernelName"))
        hone_binary_reject(binary, source,
                           "there is no %s%s %s; give the name with its namespace and template arguments%s",
                           source->has_launchers ? "single host function" : "kernel",
                           source->symbol_count ? " or device variable" : "", names,
                           source->has_launchers ? "" : ", or name a host function as a Launcher");
    hone_arena_clear(&arena);
}
