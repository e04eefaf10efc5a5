/* Reads a 64-bit ELF image: a host library or a GPU's code. Anything else has no tables and no sections. */
#ifndef HONE_BACKENDS_COMMON_ELF_H
#define HONE_BACKENDS_COMMON_ELF_H

#include <elf.h>

#include "core/base/bytes.h"
#include "core/base/digest.h"

struct hone_elf_symbol {
    const char *name; /* points into the image */
    uint64_t address, bytes;
    size_t section;
    bool is_function, is_writable;
};

/* Steps through what the image defines for others to use. `*cursor` starts at 0. */
bool hone_elf_next_export(const struct hone_bytes *image, size_t *cursor, struct hone_elf_symbol *found);
bool hone_elf_find_export(const struct hone_bytes *image, const char *name, struct hone_elf_symbol *found);

/* The initial value of an exported variable; empty if there is none, or if it is only zeros that the image omits. */
struct hone_reader hone_elf_export_content(const struct hone_bytes *image, const char *name);

/* Finds the export that the exported pointer `name` is initialised to point at. */
bool hone_elf_follow_pointer(const struct hone_bytes *image, const char *name, struct hone_elf_symbol *found);

/* An entry of the full table of symbols, which has local and undefined ones too. */
struct hone_elf_definition {
    size_t number;
    const char *name;
    Elf64_Sym entry;
};

bool hone_elf_definition_at(const struct hone_bytes *image, size_t number, struct hone_elf_definition *found);
bool hone_elf_find_definition(const struct hone_bytes *image, const char *name, struct hone_elf_definition *found);

struct hone_elf_section {
    size_t number;
    const char *name;
    Elf64_Shdr header;
    struct hone_reader content; /* empty for one that is only zeros */
};

bool hone_elf_section_at(const struct hone_bytes *image, size_t number, struct hone_elf_section *found);

/* Steps through a section, and uses up its content. One that is no table of relocations has none. */
bool hone_elf_next_relocation(struct hone_elf_section *table, Elf64_Rela *found);

/* Of all that a linked image has in memory, apart from its build ID, which changes with line information. */
struct hone_digest hone_elf_digest_loaded(const struct hone_bytes *image);

/* The content of the section with that name; empty if there is none. */
struct hone_reader hone_elf_section(const struct hone_bytes *image, const char *name);

/* Steps through the libraries that the image needs, and gives NULL after the last. */
const char *hone_elf_next_needed(const struct hone_bytes *image, size_t *cursor);

#endif
