#include "backends/common/formals_table.h"

#include "backends/common/elf.h"

/* Values of __builtin_classify_type. Those from integer to boolean are all integers. */
enum {
    CLASS_INTEGER = 1,
    CLASS_BOOLEAN = 4,
    CLASS_POINTER = 5,
    CLASS_REAL = 8,
};

static struct hone_formal read_formal(struct hone_reader *table)
{
    uint32_t type_class = hone_get_u32(table), bytes = hone_get_u32(table);
    if (type_class == CLASS_POINTER)
        return (struct hone_formal){HONE_OPERAND_BUFFER, .bytes = sizeof(void *)};
    if (type_class >= CLASS_INTEGER && type_class <= CLASS_BOOLEAN)
        return (struct hone_formal){HONE_OPERAND_INTEGER, .bytes = bytes};
    return (struct hone_formal){type_class == CLASS_REAL ? HONE_OPERAND_FLOAT : HONE_OPERAND_BYTES, .bytes = bytes};
}

void hone_binary_read_formals_tables(struct hone_binary *binary)
{
    struct hone_arena arena = {0};
    const char *name;
    for (uint32_t k = 0; (name = hone_binary_name(binary, k)); k++) {
        struct hone_reader table =
            hone_elf_export_content(&binary->image, hone_arena_format(&arena, HONE_PROBE_FORMALS "%s", name));
        struct hone_signature signature = {.count = hone_get_count(&table, 2 * sizeof(uint32_t))};
        signature.formals = hone_arena_alloc(&arena, signature.count, sizeof *signature.formals);
        for (uint32_t i = 0; i < signature.count; i++)
            signature.formals[i] = read_formal(&table);
        if (!table.broken)
            hone_signatures_add(&binary->signatures, name, signature);
    }
    hone_arena_clear(&arena);
}
