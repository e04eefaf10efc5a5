/* A probe is code that follows a host kernel's source and makes the compiler say what the kernel's arguments are.
 * For a kernel K it exports the table of formals_table.h, and
 *
 *     void hone_call_K(void **values)     calls K with the values that are pointed to, so by the compiler's own ABI
 *
 * If K returns its time, hone_call_K returns that float, and the probe refuses any other type with HONE_REFUSAL.
 */
#ifndef HONE_BACKENDS_HOST_PROBE_H
#define HONE_BACKENDS_HOST_PROBE_H

#include <stdlib.h>

#include "backends/common/elf.h"
#include "backends/common/formals_table.h"

#define HONE_PROBE_CALL "hone_call_"

/* Whether a library exports the kernel or its probe. Through its probe, a kernel needs no C linkage. */
static inline bool hone_probe_can_call(const struct hone_bytes *library, const char *kernel)
{
    struct hone_elf_symbol found;
    char *call = hone_format(HONE_PROBE_CALL "%s", kernel);
    bool is_exported = hone_elf_find_export(library, call, &found) || hone_elf_find_export(library, kernel, &found);
    free(call);
    return is_exported && found.is_function;
}

/* Appends the probe for a C function, or nothing if the preprocessed source has no definition that can be read. */
void hone_probe_c(const char *preprocessed, const char *kernel, bool returns_time, struct hone_bytes *probe);

/* Appends the probe for a C++ function. It needs `hone_probe_templates` to come before any macro of the user's. */
void hone_probe_cxx(const char *kernel, bool returns_time, struct hone_bytes *probe);
extern const char hone_probe_templates[];

#endif
