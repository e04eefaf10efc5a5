/* Reads a 64-bit ELF image: a host library or a GPU's code. Anything else has no tables and no sections. */
#ifndef HONE_BACKENDS_COMMON_ELF_H
#define HONE_BACKENDS_COMMON_ELF_H

#include "core/base/bytes.h"

struct hone_elf_symbol {
    const char *name; /* points into the image */
    uint64_t address, bytes;
    bool is_function, is_writable;
};

/* Steps through what the image defines for others to use. `*cursor` starts at 0. */
bool hone_elf_next_export(const struct hone_bytes *image, size_t *cursor, struct hone_elf_symbol *found);
bool hone_elf_find_export(const struct hone_bytes *image, const char *name, struct hone_elf_symbol *found);

/* Finds the export that the exported pointer `name` is initialised to point at. */
bool hone_elf_follow_pointer(const struct hone_bytes *image, const char *name, struct hone_elf_symbol *found);

/* The content of the section with that name; empty if there is none. */
struct hone_reader hone_elf_section(const struct hone_bytes *image, const char *name);

/* Steps through the libraries that the image needs, and gives NULL after the last. */
const char *hone_elf_next_needed(const struct hone_bytes *image, size_t *cursor);

#endif
