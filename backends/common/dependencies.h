/* What the binary of a compiler that runs as a program depends on, from what the compiler, the linker and the loader
 * say. A function that takes a binary adds to its `dependencies`. */
#ifndef HONE_BACKENDS_COMMON_DEPENDENCIES_H
#define HONE_BACKENDS_COMMON_DEPENDENCIES_H

#include "backends/common/compiling.h"

/* With these options the compiler lists its sources and headers, and the linker its inputs, on the standard output. */
#define HONE_LISTING "/proc/self/fd/1"
#define HONE_LIST_INPUTS "-MD", "-MT", "hone", "-MF", HONE_LISTING, "-Wl,--trace"

/* The files in such a listing, and those that only the command line names. */
void hone_depend_on_inputs(struct hone_binary *binary, const struct hone_words *command, const char *listing,
                           const struct hone_target *target);

/* The libraries that the binary loads, and the variables that steer their threads. `path` holds its image. */
bool hone_depend_on_libraries(struct hone_binary *binary, const char *path, const struct hone_target *target,
                              struct hone_error *error);

/* What `compiler`, which `variable` names, passes on to the programs that it runs. That covers the options in the
 * variable, and those that a wrapper such as mpicc adds. */
bool hone_depend_on_compiler(struct hone_binary *binary, const struct hone_words *compiler, const char *variable,
                             const struct hone_target *target, struct hone_error *error);

/* Encodes a setting. `value` is for messages, and `meaning` is what is compared. */
void hone_depend_on_setting(struct hone_bytes *dependencies, const char *name, const char *value, const char *meaning);

/* Encodes the variables that steer threads. */
void hone_list_thread_settings(struct hone_bytes *dependencies);

/* Splits the commands that a compiler has printed with -### or -v. It changes `log`, which may be NULL. */
void hone_for_each_passed_word(char *log, void (*take)(void *context, const char *word, bool is_first), void *context);

/* Changes with the words, and with each file that one of them could name. */
uint64_t hone_stamp_command(const struct hone_words *compiler);

#endif
