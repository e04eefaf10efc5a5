/* The digests of kernels in an AMD code object, which LLVM's "User Guide for AMDGPU Backend" describes.
 *
 * A kernel is a function, a descriptor with its resources, and an entry in the metadata. It reaches data and other
 * functions only by adding a literal to the program counter, so one that never reads the counter stands alone. */
#include <stdlib.h>
#include <string.h>

#include "backends/common/elf.h"
#include "backends/gpu/names.h"
#include "backends/hip/metadata.h"
#include "core/base/keyset.h"

enum {
    DESCRIPTOR_BYTES = 64,
    ENTRY_OFFSET_AT = 16, /* in the descriptor: the distance to the function, in eight bytes */
    ADD = 0x100,          /* s_add_u32, in the top nine bits */
    ADD_WITH_CARRY = 0x104,
    LITERAL_OPERAND = 0xff,
    ADDITION_WORDS = 8, /* after reading the counter, for two additions and the waits that gfx12 puts between them */
};

/* s_getpc_b64 of gfx9, gfx10 and gfx11 onwards, into any register. */
static bool reads_counter(uint32_t word)
{
    uint32_t opcode = word >> 8 & 0xff;
    return (word & 0xff8000ff) == 0xbe800000 && (opcode == 0x1c || opcode == 0x1f || opcode == 0x47);
}

static bool adds_literal(uint32_t word)
{
    return (word >> 23 == ADD || word >> 23 == ADD_WITH_CARRY) && (word >> 8 & 0xff) == LITERAL_OPERAND;
}

static struct hone_reader content_of(const struct hone_bytes *image, const Elf64_Sym *symbol)
{
    struct hone_elf_section home;
    if (!hone_elf_section_at(image, symbol->st_shndx, &home))
        return (struct hone_reader){0};
    uint64_t offset = HONE_MIN(symbol->st_value - home.header.sh_addr, home.content.left);
    return (struct hone_reader){.data = home.content.data + offset,
                                .left = HONE_MIN(symbol->st_size, home.content.left - offset)};
}

static void note_call(const struct hone_bytes *image, uint64_t address, struct hone_keyset *functions)
{
    struct hone_elf_definition symbol;
    for (size_t i = 0; hone_elf_definition_at(image, i, &symbol); i++)
        if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC && symbol.entry.st_value == address)
            hone_keyset_add(functions, &symbol.entry, NULL);
}

/* Adds the functions that it calls to `functions`, and returns whether it stands alone. */
static bool add_function(struct hone_digest *digest, const struct hone_bytes *image, Elf64_Sym function,
                         struct hone_keyset *functions)
{
    struct hone_reader text = content_of(image, &function);
    size_t count = text.left / sizeof(uint32_t), additions_end = 0;
    uint32_t *words = hone_duplicate(text.data, count, sizeof *words);
    uint64_t counter = 0;
    for (size_t i = 0; i < count; i++) {
        if (reads_counter(words[i])) {
            counter = function.st_value + (i + 1) * sizeof *words;
            additions_end = HONE_MIN(i + 1 + ADDITION_WORDS, count - 1);
        } else if (i < additions_end && adds_literal(words[i])) {
            if (words[i] >> 23 == ADD)
                note_call(image, counter + (uint64_t)(int32_t)words[i + 1], functions);
            else
                additions_end = i;
            words[++i] = 0;
        }
    }
    hone_digest_add(digest, words, count * sizeof *words);
    free(words);
    return !counter;
}

static bool add_kernel(struct hone_digest *digest, const struct hone_bytes *image, const Elf64_Sym *function,
                       const Elf64_Sym *descriptor)
{
    char resources[DESCRIPTOR_BYTES];
    struct hone_reader reader = content_of(image, descriptor);
    hone_get_raw(&reader, resources, sizeof resources);
    memset(resources + ENTRY_OFFSET_AT, 0, sizeof(uint64_t));
    hone_digest_add(digest, resources, sizeof resources);

    bool stands_alone = true;
    struct hone_keyset functions = {.key_bytes = sizeof *function};
    hone_keyset_add(&functions, function, NULL);
    for (size_t i = 0; i < functions.count; i++)
        stands_alone &= add_function(digest, image, *(const Elf64_Sym *)hone_keyset_key(&functions, i), &functions);
    hone_keyset_clear(&functions);
    return stands_alone;
}

/* Adds a member of a kernel's metadata, unless it is a name. A list holds numbers or maps. */
static amd_comgr_status_t add_member(amd_comgr_metadata_node_t key, amd_comgr_metadata_node_t value, void *digest)
{
    struct hone_arena arena = {0};
    const char *name = hone_hip_node_text(key, &arena);
    hone_digest_add_text(digest, name);
    if (strcmp(name, ".name") != 0 && strcmp(name, ".symbol") != 0)
        hone_digest_add_text(digest, hone_hip_node_text(value, &arena));
    size_t size = 0;
    amd_comgr_get_metadata_list_size(value, &size);
    amd_comgr_metadata_node_t item;
    for (size_t i = 0; i < size && hone_comgr_ok(amd_comgr_index_list_metadata(value, i, &item)); i++) {
        hone_digest_add_text(digest, hone_hip_node_text(item, &arena));
        amd_comgr_iterate_map_metadata(item, add_member, digest);
        amd_comgr_destroy_metadata(item);
    }
    hone_arena_clear(&arena);
    return AMD_COMGR_STATUS_SUCCESS;
}

/* The metadata has the arguments and the limits on a launch. */
static bool add_metadata(struct hone_digest *digest, const struct hone_bytes *image, const char *name)
{
    amd_comgr_metadata_node_t description;
    if (!hone_hip_describe_kernel(image, name, &description))
        return false;
    amd_comgr_iterate_map_metadata(description, add_member, digest);
    amd_comgr_destroy_metadata(description);
    return true;
}

void hone_gpu_digest(struct hone_binary *binary)
{
    const struct hone_bytes *image = &binary->image;
    struct hone_digest instructions = {0}, code = {0};
    bool stands_alone = true;
    const char *name;
    for (uint32_t i = 0; (name = hone_binary_name(binary, i)); i++) {
        struct hone_elf_definition symbol, descriptor;
        if (!hone_elf_find_definition(image, name, &symbol))
            return;
        char *descriptor_name = hone_format("%s.kd", name);
        if (hone_elf_find_definition(image, descriptor_name, &descriptor))
            stands_alone &=
                add_kernel(&instructions, image, &symbol.entry, &descriptor.entry) && add_metadata(&code, image, name);
        else
            stands_alone = false;
        free(descriptor_name);
    }
    hone_digest_add(&code, &instructions, sizeof instructions);
    binary->instructions = instructions;
    binary->is_stateless = stands_alone;
    if (stands_alone)
        binary->code = code;
    else
        hone_binary_digest_linked(binary);
}
