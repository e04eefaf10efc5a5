#include "backends/common/elf.h"

#include <string.h>

static bool read_at(const struct hone_bytes *image, uint64_t offset, void *to, size_t size)
{
    if (offset > image->size || size > image->size - offset)
        return false;
    memcpy(to, image->data + offset, size);
    return true;
}

static bool read_section(const struct hone_bytes *image, size_t number, Elf64_Shdr *section)
{
    Elf64_Ehdr header;
    return read_at(image, 0, &header, sizeof header) && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           header.e_ident[EI_CLASS] == ELFCLASS64 && number < header.e_shnum &&
           read_at(image, header.e_shoff + number * sizeof *section, section, sizeof *section);
}

/* Reads an entry of the table of that type, whose section goes to `table`. */
static bool read_entry(const struct hone_bytes *image, Elf64_Word type, size_t index, void *entry, size_t size,
                       Elf64_Shdr *table)
{
    for (size_t i = 0; read_section(image, i, table); i++)
        if (table->sh_type == type)
            return index < table->sh_size / size && read_at(image, table->sh_offset + index * size, entry, size);
    return false;
}

/* The NUL that follows any hone_bytes ends even a damaged name. */
static const char *name_in(const struct hone_bytes *image, const Elf64_Shdr *table, uint64_t offset)
{
    Elf64_Shdr strings;
    if (!read_section(image, table->sh_link, &strings) || strings.sh_offset + offset >= image->size)
        return "";
    return image->data + (strings.sh_offset + offset);
}

bool hone_elf_next_export(const struct hone_bytes *image, size_t *cursor, struct hone_elf_symbol *found)
{
    Elf64_Shdr table, home;
    for (Elf64_Sym symbol; read_entry(image, SHT_DYNSYM, (*cursor)++, &symbol, sizeof symbol, &table);) {
        if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) == STB_LOCAL ||
            !read_section(image, symbol.st_shndx, &home))
            continue;
        *found = (struct hone_elf_symbol){
            .name = name_in(image, &table, symbol.st_name),
            .address = symbol.st_value,
            .bytes = symbol.st_size,
            .section = symbol.st_shndx,
            .is_function = (home.sh_flags & SHF_EXECINSTR) != 0,
            .is_writable = (home.sh_flags & SHF_WRITE) != 0,
        };
        return true;
    }
    return false;
}

bool hone_elf_find_export(const struct hone_bytes *image, const char *name, struct hone_elf_symbol *found)
{
    for (size_t cursor = 0; hone_elf_next_export(image, &cursor, found);)
        if (strcmp(found->name, name) == 0)
            return true;
    return false;
}

struct hone_reader hone_elf_export_content(const struct hone_bytes *image, const char *name)
{
    struct hone_elf_symbol found;
    struct hone_elf_section home;
    if (!hone_elf_find_export(image, name, &found) || !hone_elf_section_at(image, found.section, &home))
        return (struct hone_reader){0};
    uint64_t start = found.address - home.header.sh_addr;
    if (start >= home.content.left)
        return (struct hone_reader){0};
    return (struct hone_reader){home.content.data + start, HONE_MIN(found.bytes, home.content.left - start), false};
}

/* A relocation names its target by a symbol, or by an address alone, with the empty symbol 0. */
static bool find_target(const struct hone_bytes *image, const Elf64_Rela *relocation, struct hone_elf_symbol *found)
{
    Elf64_Shdr table;
    Elf64_Sym base;
    if (!read_entry(image, SHT_DYNSYM, ELF64_R_SYM(relocation->r_info), &base, sizeof base, &table))
        return false;
    for (size_t cursor = 0; hone_elf_next_export(image, &cursor, found);)
        if (found->address == base.st_value + (uint64_t)relocation->r_addend)
            return true;
    return false;
}

bool hone_elf_follow_pointer(const struct hone_bytes *image, const char *name, struct hone_elf_symbol *found)
{
    struct hone_elf_symbol pointer;
    if (!hone_elf_find_export(image, name, &pointer))
        return false;
    Elf64_Shdr table;
    Elf64_Rela relocation;
    for (size_t i = 0; read_entry(image, SHT_RELA, i, &relocation, sizeof relocation, &table); i++)
        if (relocation.r_offset == pointer.address)
            return find_target(image, &relocation, found);
    return false;
}

bool hone_elf_definition_at(const struct hone_bytes *image, size_t number, struct hone_elf_definition *found)
{
    Elf64_Shdr table;
    if (!read_entry(image, SHT_SYMTAB, number, &found->entry, sizeof found->entry, &table))
        return false;
    found->number = number;
    found->name = name_in(image, &table, found->entry.st_name);
    return true;
}

bool hone_elf_find_definition(const struct hone_bytes *image, const char *name, struct hone_elf_definition *found)
{
    for (size_t i = 0; hone_elf_definition_at(image, i, found); i++)
        if (strcmp(found->name, name) == 0)
            return true;
    return false;
}

bool hone_elf_section_at(const struct hone_bytes *image, size_t number, struct hone_elf_section *found)
{
    Elf64_Ehdr file;
    Elf64_Shdr header;
    if (!read_at(image, 0, &file, sizeof file) || !read_section(image, number, &header))
        return false;
    *found = (struct hone_elf_section){
        .number = number,
        .name = name_in(image, &(Elf64_Shdr){.sh_link = file.e_shstrndx}, header.sh_name),
        .header = header,
    };
    if (header.sh_type != SHT_NOBITS && header.sh_offset <= image->size)
        found->content = (struct hone_reader){.data = image->data + header.sh_offset,
                                              .left = HONE_MIN(header.sh_size, image->size - header.sh_offset)};
    return true;
}

bool hone_elf_next_relocation(struct hone_elf_section *table, Elf64_Rela *found)
{
    bool has_addends = table->header.sh_type == SHT_RELA;
    if (!has_addends && table->header.sh_type != SHT_REL)
        return false;
    *found = (Elf64_Rela){0};
    hone_get_raw(&table->content, found, has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel));
    return !table->content.broken;
}

struct hone_digest hone_elf_digest_loaded(const struct hone_bytes *image)
{
    struct hone_digest digest = {0};
    struct hone_elf_section section;
    for (size_t i = 0; hone_elf_section_at(image, i, &section); i++) {
        if (!(section.header.sh_flags & SHF_ALLOC) || strcmp(section.name, ".note.gnu.build-id") == 0)
            continue;
        hone_digest_add_u64(&digest, section.header.sh_addr);
        hone_digest_add_u64(&digest, section.header.sh_size);
        hone_digest_add(&digest, section.content.data, section.content.left);
    }
    return digest;
}

struct hone_reader hone_elf_section(const struct hone_bytes *image, const char *name)
{
    struct hone_elf_section section;
    for (size_t i = 0; hone_elf_section_at(image, i, &section); i++)
        if (strcmp(section.name, name) == 0)
            return section.content;
    return (struct hone_reader){0};
}

const char *hone_elf_next_needed(const struct hone_bytes *image, size_t *cursor)
{
    Elf64_Shdr table;
    for (Elf64_Dyn entry; read_entry(image, SHT_DYNAMIC, (*cursor)++, &entry, sizeof entry, &table);)
        if (entry.d_tag == DT_NEEDED)
            return name_in(image, &table, entry.d_un.d_val);
    return NULL;
}
