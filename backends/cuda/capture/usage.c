#include "backends/cuda/capture/usage.h"

#include <stdlib.h>

#include "backends/common/elf.h"
#include "backends/cuda/instructions.h"

enum {
    ADDRESS_SLOTS = 65536 / sizeof(uint64_t),
    CUDA_OBJECT = 13,              /* a type of symbol that some toolkits give variables */
    CALL_THROUGH_REGISTER = 0x343, /* of code outside the kernel's section */
    FIRST_TEXTURE_OPERATION = 0x160,
    LAST_TEXTURE_OPERATION = 0x170,
    FIRST_SURFACE_OPERATION = 0x194,
    LAST_SURFACE_OPERATION = 0x1a0,
};

struct walk {
    const struct hone_bytes *cubin;
    struct hone_kernel_usage *usage;
    bool *reached; /* for each symbol */
    size_t symbol_count;
    bool reaches_all;
};

static bool is_texture_instruction(uint64_t word)
{
    uint64_t operation = hone_bit_field(word, 0, 9);
    return (operation >= FIRST_TEXTURE_OPERATION && operation <= LAST_TEXTURE_OPERATION) ||
           (operation >= FIRST_SURFACE_OPERATION && operation <= LAST_SURFACE_OPERATION);
}

static void reach(struct walk *walk, size_t symbol_number);

/* Reaches what the relocations of a section lead to. With `slots`, only those at the addresses that it marks count. */
static void follow_relocations(struct walk *walk, size_t section, const bool *slots)
{
    struct hone_elf_section table;
    for (size_t i = 0; hone_elf_section_at(walk->cubin, i, &table); i++)
        for (Elf64_Rela found; table.header.sh_info == section && hone_elf_next_relocation(&table, &found);)
            if (!slots || slots[found.r_offset / sizeof(uint64_t) % ADDRESS_SLOTS])
                reach(walk, ELF64_R_SYM(found.r_info));
}

static void follow_code(struct walk *walk, struct hone_elf_section code)
{
    bool *slots = hone_alloc(ADDRESS_SLOTS, sizeof *slots);
    size_t indexed_reads = 0, register_calls = 0;
    for (; code.content.left && !code.content.broken; hone_get_u64(&code.content)) {
        uint64_t word = hone_get_u64(&code.content);
        walk->usage->has_textures |= is_texture_instruction(word);
        indexed_reads += hone_indexes_bank(word, HONE_ADDRESSES_BANK);
        register_calls += hone_bit_field(word, 0, 12) == CALL_THROUGH_REGISTER;
        if (!hone_reads_bank(word, HONE_ADDRESSES_BANK) || hone_indexes_bank(word, HONE_ADDRESSES_BANK))
            continue;
        /* A load may be two slots wide. */
        uint64_t slot = hone_bank_offset(word) / sizeof(uint64_t) % ADDRESS_SLOTS;
        slots[slot] = true;
        if (hone_bit_field(word, 0, 12) == HONE_LOAD_CONSTANT_UNIFORM && slot % 2 == 0)
            slots[slot + 1] = true;
    }
    /* The two together call a function of the driver's, such as printf. Either alone may lead anywhere. */
    walk->reaches_all |= indexed_reads > register_calls || (register_calls && !indexed_reads);
    struct hone_elf_section bank;
    for (size_t i = 0; hone_elf_section_at(walk->cubin, i, &bank); i++)
        if (strcmp(bank.name, ".nv.constant4") == 0)
            follow_relocations(walk, i, slots);
    follow_relocations(walk, code.number, NULL);
    free(slots);
}

static void reach(struct walk *walk, size_t symbol_number)
{
    struct hone_elf_definition symbol;
    struct hone_elf_section home;
    if (symbol_number >= walk->symbol_count || walk->reached[symbol_number] ||
        !hone_elf_definition_at(walk->cubin, symbol_number, &symbol))
        return;
    walk->reached[symbol_number] = true;
    if (strstr(symbol.name, "cudaCDP2LaunchDevice") || strstr(symbol.name, "cudaLaunchDevice"))
        walk->usage->launches_kernels = true;
    else if (hone_elf_section_at(walk->cubin, symbol.entry.st_shndx, &home) && home.header.sh_flags & SHF_EXECINSTR)
        follow_code(walk, home);
}

/* With separate compilation the loader writes a function's address, which is another in each process. */
static bool holds_function(const struct hone_bytes *cubin, const Elf64_Sym *variable)
{
    struct hone_elf_section table;
    struct hone_elf_definition target;
    for (size_t i = 0; hone_elf_section_at(cubin, i, &table); i++)
        for (Elf64_Rela found; table.header.sh_info == variable->st_shndx && hone_elf_next_relocation(&table, &found);)
            if (found.r_offset - variable->st_value < variable->st_size &&
                hone_elf_definition_at(cubin, ELF64_R_SYM(found.r_info), &target) &&
                ELF64_ST_TYPE(target.entry.st_info) == STT_FUNC)
                return true;
    return false;
}

/* The others are the compiler's, a library's, or inside a function (_ZZ), where no problem can name them. */
static bool is_users(const char *name)
{
    return *name != '$' && *name != '.' && (!hone_starts_with(name, "__") || hone_starts_with(name, "__nv_static_")) &&
           !strstr(name, "_ZZ") && !strstr(name, "4cuda3std") && !strstr(name, "6thrust");
}

/* A __constant__ variable can always be reached, through a generic address. */
static void add_variable(const struct walk *walk, const struct hone_elf_definition *symbol)
{
    struct hone_kernel_usage *usage = walk->usage;
    struct hone_elf_section home;
    unsigned type = ELF64_ST_TYPE(symbol->entry.st_info);
    if ((type != STT_OBJECT && type != CUDA_OBJECT) || !symbol->entry.st_size || !is_users(symbol->name) ||
        !hone_elf_section_at(walk->cubin, symbol->entry.st_shndx, &home))
        return;
    bool is_constant = strcmp(home.name, ".nv.constant3") == 0,
         is_used = is_constant || walk->reaches_all || walk->reached[symbol->number];
    if (is_constant || hone_starts_with(home.name, ".nv.global"))
        *HONE_APPEND(usage->variables, usage->variable_count, usage->capacity) = (struct hone_module_variable){
            symbol->name, is_constant, is_used, is_used && holds_function(walk->cubin, &symbol->entry)};
}

bool hone_kernel_usage_read(const struct hone_bytes *cubin, const char *mangled, struct hone_kernel_usage *usage)
{
    *usage = (struct hone_kernel_usage){0};
    struct hone_elf_definition symbol;
    if (!hone_elf_find_definition(cubin, mangled, &symbol))
        return false;
    struct walk walk = {cubin, usage, NULL, hone_elf_section(cubin, ".symtab").left / sizeof(Elf64_Sym),
                        !hone_has_known_encoding(cubin)};
    walk.reached = hone_alloc(walk.symbol_count, sizeof *walk.reached);
    reach(&walk, symbol.number);
    for (size_t i = 0; i < walk.symbol_count && hone_elf_definition_at(cubin, i, &symbol); i++)
        add_variable(&walk, &symbol);
    free(walk.reached);
    return true;
}
