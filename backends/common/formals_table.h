/* A library of the host tells the arguments of its function K by exporting
 *
 *     const unsigned hone_formals_K[]     the count, then __builtin_classify_type and sizeof of each argument
 */
#ifndef HONE_BACKENDS_COMMON_FORMALS_TABLE_H
#define HONE_BACKENDS_COMMON_FORMALS_TABLE_H

#include "core/problem/source.h"

#define HONE_PROBE_FORMALS "hone_formals_"

/* Adds a signature for each of the binary's names that has such a table in its image. It runs none of the code. */
void hone_binary_read_formals_tables(struct hone_binary *binary);

#endif
