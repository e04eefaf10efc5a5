#include "engine/cli/commands.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/spelling.h"
#include "engine/process/cache_folder.h"
#include "io/output.h"

enum {
    OPTION_COLUMN = 28,
};

/* Each is defined in its own file under engine/cli/commands/. */
extern const struct hone_command hone_tune_command, hone_init_command, hone_capture_command, hone_space_command,
    hone_check_command, hone_compile_command, hone_run_command, hone_devices_command, hone_show_command,
    hone_compare_command, hone_export_command, hone_report_command, hone_merge_command;

const struct hone_command *const hone_commands[] = {
    &hone_tune_command,    &hone_init_command,
    &hone_capture_command, &hone_space_command,
    &hone_check_command,   &hone_compile_command,
    &hone_run_command,     &hone_devices_command,
    &hone_show_command,    &hone_compare_command,
    &hone_export_command,  &hone_report_command,
    &hone_merge_command,   NULL,
};

void hone_note(const char *format, ...)
{
    char line[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "hone: %s\n", line);
}

void hone_note_lines(const struct hone_bytes *lines)
{
    for (const char *line = hone_bytes_text(lines); *line; line += strcspn(line, "\n") + 1)
        hone_note("%.*s", (int)strcspn(line, "\n"), line);
}

void hone_describe_usage(const struct hone_command *command, struct hone_bytes *text)
{
    if (command->runs_program)
        hone_bytes_printf(text, " [OPTION...] %s", command->operands);
    else
        hone_bytes_printf(text, " %s%s[OPTION...]", command->operands, *command->operands ? " " : "");
}

static void describe_program(struct hone_bytes *text)
{
    hone_bytes_puts(text, "hone finds the fastest correct configuration of a GPU kernel.\n\n"
                          "usage: hone COMMAND [OPTION...]\n\n");
    for (const struct hone_command *const *command = hone_commands; *command; command++)
        hone_bytes_printf(text, "  %-9s%s\n", (*command)->name, (*command)->summary);
    hone_bytes_puts(text, "\n`hone COMMAND --help` lists a command's options, and `hone --version` the version.\n");
}

static void describe_option(const struct hone_option *option, struct hone_bytes *text)
{
    size_t start = text->size;
    if (option->letter)
        hone_bytes_printf(text, "  -%c, ", option->letter);
    else
        hone_bytes_puts(text, "      ");
    hone_bytes_printf(text, "--%s %s", option->name, option->value ? option->value : "");
    hone_bytes_printf(text, "%*s%s\n", OPTION_COLUMN - (int)(text->size - start), "", option->help);
    const char *choice, *meaning;
    for (size_t i = 0; (choice = hone_option_choice(option, i, &meaning)); i++)
        hone_bytes_printf(text, "%*s  %-12s%s\n", OPTION_COLUMN, "", choice, meaning);
}

static void describe_command(const struct hone_command *command, struct hone_bytes *text)
{
    hone_bytes_printf(text, "usage: hone %s", command->name);
    hone_describe_usage(command, text);
    hone_bytes_printf(text, "\n%s\n\n", command->summary);
    for (const char *const *name = command->options; *name; name++)
        describe_option(hone_option_named(*name), text);
    describe_option(hone_option_named("help"), text);
}

static const struct hone_command *find_command(const char *name, struct hone_error *error)
{
    struct hone_spelling spelling = {.typed = name};
    for (const struct hone_command *const *command = hone_commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        hone_spelling_offer(&spelling, (*command)->name);
    }
    hone_fail(error, HONE_FAULT_INPUT, "there is no command '%s'; the nearest is '%s', and `hone --help` lists all",
              name, spelling.nearest ? spelling.nearest : "help");
    return NULL;
}

const char *hone_launcher_rank(void)
{
    return getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
}

/* All ranks of a job read the same command line, and only the first should print its errors or the help. */
static bool is_other_rank(void)
{
    const char *rank = hone_launcher_rank();
    return rank && strcmp(rank, "0") != 0;
}

static bool set_up_cache(const struct hone_options *options, struct hone_error *error)
{
    if (options->no_cache)
        hone_cache_turn_off();
    return hone_cache_size(&(uint64_t){0}, error);
}

static bool run_command(int argc, char **argv, struct hone_bytes *help, struct hone_error *error)
{
    const struct hone_command *command = find_command(argv[1], error);
    if (!command)
        return false;
    struct hone_options options;
    bool done = hone_options_parse(command, argc, argv, &options, error) && set_up_cache(&options, error);
    if ((!done || options.help) && command->starts_mpi && is_other_rank())
        done = true;
    else if (done && options.help)
        describe_command(command, help);
    else if (done)
        done = command->run(&options, error);
    hone_options_free(&options);
    return done;
}

bool hone_command_line(int argc, char **argv, struct hone_error *error)
{
    if (argc < 2)
        return hone_fail(error, HONE_FAULT_INPUT, "no command was given; `hone --help` lists them");
    struct hone_bytes text = {0};
    bool done = true;
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0)
        describe_program(&text);
    else if (strcmp(argv[1], "--version") == 0)
        hone_bytes_puts(&text, "hone " HONE_VERSION "\n");
    else
        done = run_command(argc, argv, &text, error);
    done = done && hone_output_print(&text, error);
    hone_bytes_free(&text);
    return done;
}

struct hone_problem *hone_open_problem(const char *path, enum hone_read_depth depth, struct hone_error *error)
{
    struct hone_problem *problem = hone_problem_read(path, depth, error);
    for (uint32_t i = 0; problem && i < problem->warning_count; i++)
        hone_note("warning: %s", problem->warnings[i]);
    return problem;
}

bool hone_require_checks(const struct hone_problem *problem, struct hone_error *error)
{
    return hone_problem_has_checks(problem) ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "%s: KernelSpecification.Arguments: no output is compared, so a wrong kernel could win; give an "
                     "output the AccessType WriteOnly or ReadWrite and leave its Check on, or add --no-verify",
                     problem->path);
}
