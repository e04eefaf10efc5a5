/* The arguments of a code object's kernels, which its metadata lists. */
#include <stdlib.h>
#include <string.h>

#include "backends/gpu/names.h"
#include "backends/hip/metadata.h"

typedef amd_comgr_metadata_node_t node;

static uint32_t number_of(node map, const char *key, struct hone_arena *arena)
{
    return (uint32_t)strtoul(hone_hip_member_text(map, key, arena), NULL, 10);
}

static struct hone_signature read_arguments(node description, struct hone_arena *arena)
{
    struct hone_signature signature = {0};
    node list, argument;
    if (!hone_comgr_ok(amd_comgr_metadata_lookup(description, ".args", &list)))
        return signature;
    size_t size = 0;
    amd_comgr_get_metadata_list_size(list, &size);
    signature.formals = hone_arena_alloc(arena, size, sizeof *signature.formals);
    for (size_t i = 0; i < size && hone_comgr_ok(amd_comgr_index_list_metadata(list, i, &argument)); i++) {
        const char *kind = hone_hip_member_text(argument, ".value_kind", arena);
        if (!hone_starts_with(kind, "hidden_"))
            signature.formals[signature.count++] = (struct hone_formal){
                .kind = strcmp(kind, "global_buffer") == 0 ? HONE_OPERAND_BUFFER : HONE_OPERAND_BYTES,
                .bytes = number_of(argument, ".size", arena),
                .offset = number_of(argument, ".offset", arena),
            };
        amd_comgr_destroy_metadata(argument);
    }
    amd_comgr_destroy_metadata(list);
    return signature;
}

void hone_gpu_read_signatures(struct hone_binary *binary, const char *ptx)
{
    (void)ptx;
    struct hone_arena arena = {0};
    const char *name;
    for (uint32_t k = 0; (name = hone_binary_name(binary, k)); k++) {
        node description;
        if (!hone_hip_describe_kernel(&binary->image, name, &description))
            continue;
        hone_signatures_add(&binary->signatures, name, read_arguments(description, &arena));
        amd_comgr_destroy_metadata(description);
    }
    hone_arena_clear(&arena);
}
