/* The list of commands, and what they share. */
#ifndef HONE_ENGINE_CLI_COMMANDS_H
#define HONE_ENGINE_CLI_COMMANDS_H

#include "engine/cli/options.h"
#include "io/problem/read.h"

/* In the order of the help; NULL after the last. */
extern const struct hone_command *const hone_commands[];

/* Runs the command that `argv` names. */
bool hone_command_line(int argc, char **argv, struct hone_error *error);

/* Prints a line of progress or a warning on standard error. */
void hone_note(const char *format, ...) HONE_PRINTF(1);

/* Likewise for each line of a text that ends in a newline. */
void hone_note_lines(const struct hone_bytes *lines);

/* Appends what follows the command's name in its usage line. */
void hone_describe_usage(const struct hone_command *command, struct hone_bytes *text);

/* By the launcher's variables, which tell before MPI has started; NULL without a launcher. */
const char *hone_launcher_rank(void);

/* As hone_problem_read, and prints the warnings. */
struct hone_problem *hone_open_problem(const char *path, enum hone_read_depth depth, struct hone_error *error);

/* Fails with HONE_FAULT_INPUT if the problem compares no output. */
bool hone_require_checks(const struct hone_problem *problem, struct hone_error *error);

#endif
