/* Runs a program of the system's toolchain, and collects what it prints. */
#ifndef HONE_BACKENDS_COMMON_PROGRAM_H
#define HONE_BACKENDS_COMMON_PROGRAM_H

#include "backends/compiler.h"

/* Zeroed is empty. */
struct hone_program_run {
    struct hone_bytes output, log; /* its standard output, and its standard error with the signal that ended it */
    bool succeeded;
};

/* Fills an empty `run`. False, with errno set, if the program cannot be started. Its messages are in English, and its
 * temporary files go to the target's scratch folder. */
bool hone_program_run(const char *const *command, const struct hone_target *target, struct hone_program_run *run);
void hone_program_run_free(struct hone_program_run *run);

/* The path of the program that a command with this name would run, or NULL. The caller frees it. */
char *hone_program_find(const char *name);

/* Appends a file that such a program has made. */
bool hone_read_path(const char *path, struct hone_bytes *bytes);

#endif
