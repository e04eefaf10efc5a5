/* NVRTC, hiprtc and OpenCL compile inside this process, and cannot list the headers that they read. So the process has
 * its own open() and fopen(), which take note of a file and then call the C library's. */
#ifndef HONE_ENGINE_PROCESS_MAIN_OPENED_FILES_H
#define HONE_ENGINE_PROCESS_MAIN_OPENED_FILES_H

#include "backends/compiler.h"

/* Calls the compiler. Each file that is opened meanwhile in a folder that the source's options name joins the binary's
 * dependencies. A compiler's own files, such as its built-in libraries, go with its version. */
bool hone_compile_noting_files(const struct hone_compiler_ops *compiler, const struct hone_source *source,
                               const struct hone_target *target, struct hone_binary *binary, struct hone_error *error);

/* Appends, as dependencies, the other files that were opened in any compile so far, such as a toolkit's headers. A
 * compiler may remember one, and not open it again. Returns the number of compiles. */
uint64_t hone_opened_files_of_compilers(struct hone_bytes *dependencies);

#endif
