/* The digests of kernels in a cubin.
 *
 * A kernel has sections of its own, which link to its instructions: its shared memory, its banks of constants and its
 * attributes. They include the functions that it calls. All kernels share the module's data: __constant__ variables in
 * bank 3, and __device__ variables and strings, whose addresses are in bank 4. */
#include <stdlib.h>
#include <string.h>

#include "backends/common/elf.h"
#include "backends/cuda/attributes.h"
#include "backends/cuda/instructions.h"
#include "backends/gpu/names.h"

enum {
    LAST_ARITHMETIC = 0xff,
};

/* What the relocations of a section lead to, in rising order. */
enum reach {
    REACH_ITSELF,
    REACH_DATA,
    REACH_OTHER_CODE,
};

static enum reach further(enum reach a, enum reach b)
{
    return a > b ? a : b;
}

static uint64_t without(uint64_t word, unsigned first, unsigned count)
{
    return word ^ hone_bit_field(word, first, count) << first;
}

/* A bank has 64 KiB, so an address in it fits the low half of an immediate operand. */
static bool has_short_immediate(uint64_t word)
{
    return (hone_bit_field(word, 9, 3) == 2 || hone_bit_field(word, 9, 3) == 4) &&
           hone_bit_field(word, 0, 9) <= LAST_ARITHMETIC && !hone_bit_field(word, 48, 16);
}

/* Only a kernel that indexes a __constant__ variable computes with its address. */
static void add_masked(struct hone_digest *digest, struct hone_reader text)
{
    size_t count = text.left / HONE_INSTRUCTION_BYTES;
    uint64_t(*instructions)[2] = hone_duplicate(text.data, count, HONE_INSTRUCTION_BYTES);
    bool computes_addresses = false;
    for (size_t i = 0; i < count; i++)
        computes_addresses |= hone_indexes_bank(instructions[i][0], HONE_VARIABLES_BANK);
    for (size_t i = 0; i < count; i++) {
        uint64_t *word = instructions[i];
        if (hone_reads_bank(*word, HONE_VARIABLES_BANK) || hone_reads_bank(*word, HONE_ADDRESSES_BANK))
            *word = without(*word, 37, 17);
        else if (computes_addresses && has_short_immediate(*word))
            *word = without(*word, 32, 16);
    }
    hone_digest_add(digest, instructions, count * HONE_INSTRUCTION_BYTES);
    free(instructions);
}

static void add_head(struct hone_digest *digest, struct hone_attribute attribute)
{
    hone_digest_add_u64(digest, attribute.format | attribute.kind << 8 | (uint64_t)attribute.value << 16);
}

static void add_own_attributes(struct hone_digest *digest, struct hone_reader attributes)
{
    struct hone_attribute attribute;
    for (struct hone_reader rest; hone_next_attribute(&attributes, &attribute, &rest);) {
        add_head(digest, attribute);
        if (attribute.kind == HONE_ATTRIBUTE_PARAMETER_BANK)
            hone_get_u32(&rest);
        if (attribute.kind != HONE_ATTRIBUTE_EXTERNS)
            hone_digest_add(digest, rest.data, rest.left);
    }
}

/* Registers and stack are among the module's attributes, each after the number of the function's symbol. */
static void add_resources(struct hone_digest *digest, const struct hone_bytes *image, size_t symbol_number)
{
    struct hone_attribute attribute;
    struct hone_reader all = hone_elf_section(image, ".nv.info");
    for (struct hone_reader rest; hone_next_attribute(&all, &attribute, &rest);)
        if (hone_get_u32(&rest) == symbol_number) {
            add_head(digest, attribute);
            hone_digest_add(digest, rest.data, rest.left);
        }
}

/* From sm_100 on, a cubin repeats its sections in a form from which the driver makes code for other GPUs. */
static bool is_repeat(const struct hone_elf_section *section)
{
    return hone_starts_with(section->name, ".nv.merc.") || hone_starts_with(section->name, ".nv.capmerc.");
}

/* The number of the section of instructions that a section belongs to, or 0 for the module's. */
static size_t owner_of(const struct hone_elf_section *section)
{
    if (section->header.sh_flags & SHF_EXECINSTR)
        return section->number;
    return section->header.sh_flags & SHF_INFO_LINK ? section->header.sh_info : 0;
}

/* Adds what a symbol stands for, without its name. */
static enum reach add_symbol(struct hone_digest *digest, const struct hone_bytes *image,
                             const struct hone_elf_definition *symbol, size_t owner)
{
    struct hone_elf_section home;
    if (symbol->entry.st_shndx == SHN_UNDEF || !hone_elf_section_at(image, symbol->entry.st_shndx, &home)) {
        hone_digest_add_text(digest, symbol->name);
        return REACH_ITSELF;
    }
    if (owner_of(&home))
        hone_digest_add_u64(digest, home.header.sh_flags);
    else
        hone_digest_add_text(digest, home.name);
    hone_digest_add_u64(digest, symbol->entry.st_value);
    hone_digest_add_u64(digest, symbol->entry.st_size);
    return !owner_of(&home) ? REACH_DATA : owner_of(&home) == owner ? REACH_ITSELF : REACH_OTHER_CODE;
}

static enum reach add_relocations(struct hone_digest *digest, const struct hone_bytes *image,
                                  const struct hone_elf_section *target)
{
    enum reach reach = REACH_ITSELF;
    struct hone_elf_section table;
    for (size_t i = 0; hone_elf_section_at(image, i, &table); i++) {
        if (table.header.sh_info != target->number)
            continue;
        for (Elf64_Rela relocation; hone_elf_next_relocation(&table, &relocation);) {
            struct hone_elf_definition symbol;
            if (!hone_elf_definition_at(image, ELF64_R_SYM(relocation.r_info), &symbol))
                return REACH_OTHER_CODE;
            reach = further(reach, add_symbol(digest, image, &symbol, owner_of(target)));
            relocation.r_info = ELF64_R_TYPE(relocation.r_info);
            hone_digest_add(digest, &relocation, sizeof relocation);
        }
    }
    return reach;
}

/* Adds all that the device gets of a kernel, or with NULL of the module's data. */
static enum reach add_loaded(struct hone_digest *digest, const struct hone_bytes *image,
                             const struct hone_elf_definition *kernel)
{
    size_t owner = kernel ? kernel->entry.st_shndx : 0, name_length = kernel ? strlen(kernel->name) : 0;
    enum reach reach = REACH_ITSELF;
    struct hone_elf_section section;
    for (size_t i = 0; hone_elf_section_at(image, i, &section); i++) {
        if (!(section.header.sh_flags & SHF_ALLOC) || is_repeat(&section) || owner_of(&section) != owner)
            continue;
        /* A kernel's sections come in any order, and their names end in the kernel's. */
        struct hone_digest part = {0};
        hone_digest_add(&part, section.name, strlen(section.name) - HONE_MIN(strlen(section.name), name_length));
        hone_digest_add_u64(&part, section.header.sh_size);
        hone_digest_add_u64(&part, section.header.sh_addralign);
        hone_digest_add(&part, section.content.data, section.content.left);
        reach = further(reach, add_relocations(&part, image, &section));
        digest->low += part.low;
        digest->high += part.high;
    }
    return reach;
}

static struct hone_elf_section own_section(const struct hone_bytes *image, size_t owner, const char *prefix)
{
    struct hone_elf_section section;
    for (size_t i = 0; hone_elf_section_at(image, i, &section); i++)
        if (owner_of(&section) == owner && hone_starts_with(section.name, prefix))
            return section;
    return (struct hone_elf_section){0};
}

static void add_instructions(struct hone_digest *digest, const struct hone_bytes *image,
                             const struct hone_elf_definition *kernel)
{
    size_t owner = kernel->entry.st_shndx;
    add_masked(digest, own_section(image, owner, ".text.").content);
    hone_digest_add_u64(digest, own_section(image, owner, ".nv.shared.").header.sh_size);
    add_own_attributes(digest, own_section(image, owner, ".nv.info.").content);
    add_resources(digest, image, kernel->number);
}

/* NVRTC makes a __device__ variable of every constexpr one, so most modules have data that no kernel can reach.
 * A __constant__ variable can always be reached, through a generic address. */
static bool may_reach_data(const struct hone_bytes *image, size_t owner)
{
    bool may = !hone_has_known_encoding(image) || hone_elf_section(image, ".nv.constant3").left;
    for (struct hone_reader text = own_section(image, owner, ".text.").content; !may && text.left && !text.broken;) {
        may = hone_reads_bank(hone_get_u64(&text), HONE_ADDRESSES_BANK);
        hone_get_u64(&text);
    }
    return may;
}

void hone_gpu_digest(struct hone_binary *binary)
{
    const struct hone_bytes *image = &binary->image;
    struct hone_digest instructions = {0}, code = {0};
    enum reach reach = REACH_ITSELF;
    const char *name;
    for (uint32_t i = 0; (name = hone_binary_name(binary, i)); i++) {
        struct hone_elf_definition symbol;
        if (!hone_elf_find_definition(image, name, &symbol))
            return;
        size_t owner = symbol.entry.st_shndx;
        reach = further(reach, add_symbol(&code, image, &symbol, owner));
        if (ELF64_ST_TYPE(symbol.entry.st_info) != STT_FUNC)
            continue;
        add_instructions(&instructions, image, &symbol);
        reach = further(reach, add_loaded(&code, image, &symbol));
        reach = further(reach, may_reach_data(image, owner) ? REACH_DATA : REACH_ITSELF);
    }
    binary->is_stateless = reach == REACH_ITSELF;
    if (reach == REACH_DATA)
        reach = further(reach, add_loaded(&code, image, NULL));
    hone_digest_add(&code, &instructions, sizeof instructions);
    binary->instructions = instructions;
    if (reach != REACH_OTHER_CODE)
        binary->code = code;
}
