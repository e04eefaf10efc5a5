/* What the compiler modules have in common. */
#ifndef HONE_BACKENDS_COMMON_COMPILING_H
#define HONE_BACKENDS_COMMON_COMPILING_H

#include "backends/backend.h"

/* hone/portable.h, which any kernel may include. */
#define HONE_PORTABLE_NAME "hone/portable.h"
extern const char hone_portable_text[];

/* A growing list of words with a NULL after the last, as a command line is. Zeroed is empty. */
struct hone_words {
    const char **items;
    size_t count, capacity;
    struct hone_arena arena;
};

void hone_words_add(struct hone_words *words, const char *word);            /* copies it */
void hone_words_add_all(struct hone_words *words, const char *const *list); /* up to its NULL */
void hone_words_free(struct hone_words *words);

/* Adds a source's options, with the whole path of each folder that is under HONE_COPIES. */
void hone_words_add_options(struct hone_words *words, const struct hone_source *source,
                            const struct hone_target *target);

/* Appends what the compiler reads: `prelude`, then the source's parts in their order. */
void hone_source_join(const struct hone_source *source, const char *prelude, struct hone_bytes *text);

/* Rejects the source for a reason that hone found, which becomes the first line of the log. */
void hone_binary_reject(struct hone_binary *binary, const struct hone_source *source, const char *format, ...)
    HONE_PRINTF(3);

/* If the linker has rejected the source for a missing definition, this says which. */
void hone_binary_explain_undefined(struct hone_binary *binary, const struct hone_source *source);

void hone_binary_add_name(struct hone_binary *binary, const char *lowered_name);

/* Sets `code` for an image that a linker has made. */
void hone_binary_digest_linked(struct hone_binary *binary);

/* NVIDIA's OpenCL compiler ignores #line. This rewrites each "NAME:7:" in the log to the file and line that the #line
 * directives mean, where `text` is the content of the file `name`. */
void hone_log_relocate(struct hone_bytes *log, const char *name, const char *text);

/* After a failed compile: fails with HONE_FAULT_SYSTEM if a full disk, a quota or a limit on file sizes explains it. */
bool hone_check_room(const struct hone_target *target, const char *log, struct hone_error *error);

/* The real folder of the shared library that holds `address`, or NULL. The caller frees it. */
char *hone_library_folder(const void *address);

/* Add a file or folder; the folders that a variable of the environment lists; the shared library that holds `address`,
 * which may be NULL; and the variables whose names match an extended pattern of fnmatch. */
void hone_toolchain_add_path(struct hone_toolchain *toolchain, const char *path);
void hone_toolchain_add_folders(struct hone_toolchain *toolchain, const char *variable);
void hone_toolchain_add_library(struct hone_toolchain *toolchain, const void *address);
void hone_toolchain_add_variables(struct hone_toolchain *toolchain, const char *pattern);

/* Files that a compiler reads, in a folder. Zeroed, with `folder` set, is empty. */
struct hone_scratch {
    const char *folder;
    struct hone_words paths;
};

/* The path of a file that hone_scratch_clear removes. It lives until then. */
const char *hone_scratch_path(struct hone_scratch *scratch, const char *name);
bool hone_scratch_write(struct hone_scratch *scratch, const char *name, const char *text, struct hone_error *error);

/* Writes the source's headers and hone/portable.h. */
bool hone_scratch_write_headers(struct hone_scratch *scratch, const struct hone_source *source,
                                struct hone_error *error);
void hone_scratch_clear(struct hone_scratch *scratch);

#endif
