#ifndef HONE_IO_EXPORT_HEADER_TYPE_MACRO_H
#define HONE_IO_EXPORT_HEADER_TYPE_MACRO_H

#include "core/base/bytes.h"
#include "core/space/layout.h"

/* For a type parameter whose values are scalars, appends a C++ macro of that name, which turns one of the enumerators
 * in `literals` into its type, and the template `helper` that it uses. Returns false for any other dimension. */
bool hone_define_type_macro(const struct hone_dimension *dimension, const char *macro, const char *helper,
                            const char *const *literals, struct hone_bytes *text);

#endif
