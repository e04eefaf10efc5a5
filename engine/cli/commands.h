/* The registry of commands. Each is a const struct hone_command in its own file under engine/cli/commands/. */
#ifndef HONE_ENGINE_CLI_COMMANDS_H
#define HONE_ENGINE_CLI_COMMANDS_H

#include "engine/cli/options.h"

/* In the order of the help; NULL after the last. */
extern const struct hone_command *const hone_commands[];

/* Runs the command that `argv` names. */
bool hone_command_line(int argc, char **argv, struct hone_error *error);

/* Prints a line of progress or a warning on standard error. */
void hone_note(const char *format, ...) HONE_PRINTF(1);

#endif
