/* A probe is code that follows a host kernel's source and makes the compiler say what the kernel's arguments are.
 * For a kernel K it exports
 *
 *     const unsigned hone_formals_K[]     the count, then __builtin_classify_type and sizeof of each argument
 *     void hone_call_K(void **values)     calls K with the values that are pointed to, so by the compiler's own ABI
 */
#ifndef HONE_BACKENDS_HOST_PROBE_H
#define HONE_BACKENDS_HOST_PROBE_H

#include "core/base/bytes.h"

#define HONE_PROBE_FORMALS "hone_formals_"
#define HONE_PROBE_CALL "hone_call_"

/* Values of __builtin_classify_type. Those from integer to boolean are all integers. */
enum hone_builtin_class {
    HONE_CLASS_INTEGER = 1,
    HONE_CLASS_BOOLEAN = 4,
    HONE_CLASS_POINTER = 5,
    HONE_CLASS_REAL = 8,
};

/* Appends the probe for a C function, or nothing if the preprocessed source has no definition that can be read. */
void hone_probe_c(const char *preprocessed, const char *kernel, struct hone_bytes *probe);

/* Appends the probe for a C++ function. It needs `hone_probe_templates` to come before any macro of the user's. */
void hone_probe_cxx(const char *kernel, struct hone_bytes *probe);
extern const char hone_probe_templates[];

#endif
