/* The arguments of a cubin's kernels. */
#include <string.h>

#include "backends/common/elf.h"
#include "backends/cuda/attributes.h"
#include "backends/gpu/names.h"

static bool is_parameter(struct hone_attribute attribute)
{
    return attribute.kind == HONE_ATTRIBUTE_PARAMETER || attribute.kind == HONE_ATTRIBUTE_LARGE_PARAMETER;
}

/* A misreading would refuse a right problem. So the arguments count as known only if they follow one another up to the
 * end that the cubin states, which a format that is new here would not give. */
static bool read_sizes(struct hone_reader section, struct hone_arena *arena, struct hone_signature *signature)
{
    struct hone_attribute attribute;
    uint32_t stated_end = 0, end = 0;
    for (struct hone_reader all = section, rest; hone_next_attribute(&all, &attribute, &rest);) {
        signature->count += is_parameter(attribute);
        stated_end = attribute.kind == HONE_ATTRIBUTE_PARAMETER_BYTES ? attribute.value : stated_end;
    }
    signature->formals = hone_arena_alloc(arena, signature->count, sizeof *signature->formals);
    for (struct hone_reader all = section, rest; hone_next_attribute(&all, &attribute, &rest);) {
        struct {
            uint32_t index;
            uint16_t ordinal, offset;
            uint32_t packed; /* the size, among other fields */
        } record;
        hone_get_raw(&rest, &record, sizeof record);
        uint32_t bytes = attribute.kind == HONE_ATTRIBUTE_PARAMETER ? record.packed >> 18 : record.packed & 0xffff;
        if (is_parameter(attribute) && record.ordinal < signature->count)
            signature->formals[record.ordinal] = (struct hone_formal){HONE_OPERAND_BYTES, bytes, record.offset};
    }
    for (const struct hone_formal *f = signature->formals; f < signature->formals + signature->count; f++) {
        if (!f->bytes || f->offset < end)
            return false;
        end = f->offset + f->bytes;
    }
    return section.left && end == stated_end;
}

/* PTX declares `.entry K(.param .f32 K_param_0, .param .align 4 .b8 K_param_1[12])`. A 64-bit integer may be a pointer
 * there, and a type with "b" anything, so those stay unknown. */
static void read_kinds(const char *entry, struct hone_arena *arena, struct hone_signature signature)
{
    char *list = hone_arena_strndup(arena, entry, strcspn(entry, ")"));
    strsep(&list, "(");
    for (struct hone_formal *f = signature.formals; list && f < signature.formals + signature.count; f++) {
        const char *declaration = strsep(&list, ",");
        if (strstr(declaration, ".param .f"))
            f->kind = HONE_OPERAND_FLOAT;
        else if ((strstr(declaration, ".param .u") || strstr(declaration, ".param .s")) && f->bytes < sizeof(void *))
            f->kind = HONE_OPERAND_INTEGER;
    }
}

void hone_gpu_read_signatures(struct hone_binary *binary, const char *ptx)
{
    struct hone_arena arena = {0};
    const char *name;
    for (uint32_t k = 0; (name = hone_binary_name(binary, k)); k++) {
        struct hone_signature signature = {0};
        if (!read_sizes(hone_elf_section(&binary->image, hone_arena_format(&arena, ".nv.info.%s", name)), &arena,
                        &signature))
            continue;
        const char *entry = strstr(ptx, hone_arena_format(&arena, ".entry %s(", name));
        if (entry)
            read_kinds(entry, &arena, signature);
        hone_signatures_add(&binary->signatures, name, signature);
    }
    hone_arena_clear(&arena);
}
