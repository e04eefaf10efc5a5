#ifndef HONE_IO_EXPORT_HEADER_TYPE_MACRO_H
#define HONE_IO_EXPORT_HEADER_TYPE_MACRO_H

#include "core/base/bytes.h"
#include "core/space/layout.h"

/* For a type parameter, appends a C++ macro of that name, which turns one of the enumerators
 * in `literals` into its type, and the template `helper` that it uses. It appends nothing for vectors and complex
 * numbers. */
void hone_define_type_macro(const struct hone_dimension *dimension, const char *macro, const char *helper,
                            const char *const *literals, struct hone_bytes *text);

#endif
