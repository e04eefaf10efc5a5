/* How a GPU compiler is asked for the lowered names of a source's kernels and symbols. */
#ifndef HONE_BACKENDS_GPU_NAMES_H
#define HONE_BACKENDS_GPU_NAMES_H

#include "backends/common/compiling.h"

/* Where a compiler has no call for that, the source gets a pointer to each, and the output tells what it points at. */
#define HONE_NAME_POINTER "hone_name_%zu"

/* Starts what follows a source to name its kernels, so that an error there is known for a wrong name. */
#define HONE_NAMES_LINE "\n#line 1 \"KernelName\"\n"

/* An expression for the address of one of the source's kernels or symbols. */
const char *hone_names_address(const struct hone_source *source, const char *name, struct hone_arena *arena);

/* Adds an expression for the address of each kernel, and then of each symbol. */
void hone_names_list(const struct hone_source *source, struct hone_words *expressions);
void hone_names_write_pointers(const struct hone_source *source, const struct hone_words *expressions,
                               struct hone_bytes *text);

/* Adds what the compiler has made of an expression, or rejects the source if that is NULL. */
void hone_names_take(const struct hone_source *source, const char *expression, const char *lowered_name,
                     struct hone_binary *binary);

/* Likewise for all, from the pointers in a linked image. */
void hone_names_follow_pointers(const struct hone_source *source, const struct hone_words *expressions,
                                struct hone_binary *binary);

/* If the first error of a rejected source is in the names, this says so in the user's words. */
void hone_names_explain(const struct hone_source *source, const struct hone_words *expressions,
                        struct hone_binary *binary);

/* The vendor's. Adds the signature of each of the binary's names that is a kernel in its image. A cubin tells only
 * sizes, so the kinds come from `ptx`, which it was made from, and which may be empty. */
void hone_gpu_read_signatures(struct hone_binary *binary, const char *ptx);

/* The vendor's, as `digest` in backends/compiler.h. */
void hone_gpu_digest(struct hone_binary *binary);

#endif
