/* The reference of the command line, in either of two markups. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "engine/cli/commands.h"
#include "packaging/manual.h"

static const struct {
    enum hone_fault fault;
    const char *meaning;
} exits[] = {
    {HONE_FAULT_NONE, "done, also when a budget is spent"},
    {HONE_FAULT_SYSTEM, "failure, also when no configuration is ok, or `--fail-slower` finds a regression"},
    {HONE_FAULT_INPUT, "bad input; no file was changed"},
    {HONE_FAULT_INTERRUPTED, "interrupted; the same command resumes the sweep"},
};

static const struct {
    const char *names, *meaning;
} variables[] = {
    {"CC, CXX", "the compilers of C and C++ kernels, with any options (default: cc and c++)"},
    {"CUDA_HOME, CUDA_PATH", "a CUDA toolkit whose headers kernels may include"},
    {"CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES", "the GPUs among which a rank picks its own"},
    {"HONE_CACHE_DIR", "the cache of binaries (default: $XDG_CACHE_HOME/hone, or ~/.cache/hone)"},
    {"HONE_CACHE_SIZE", "its largest size, such as 500M or 20G (default: 4G); 0 turns it off"},
    {"HONE_MODULE_PATH", "a folder of backend modules, searched before hone's own"},
    {"HONE_OPENCL_DEVICE", "the one OpenCL device to use, as PLATFORM:DEVICE, each counted from 0"},
    {"HONE_USE_MPS", "1 lets kernels run in NVIDIA's MPS, where a failing one can harm its other clients"},
    {"OMP_NUM_THREADS", "threads of a host kernel with OpenMP (default: the rank's cores)"},
    {"TMPDIR", "where compilers keep their temporary files (default: /tmp)"},
};

/* What stands around each kind of text. */
struct markup {
    const char *section[2], *command[2], *usage[2], *paragraph[2], *table[2], *term[2], *meaning[2];
    const char *specials, *const *escapes; /* an escape for each special character of prose */
    bool shouts;                           /* sections are in capitals, and terms are escaped as prose is */
};

static const struct markup roff = {
    .section = {".SH ", "\n"},
    .command = {".SS ", "\n"},
    .usage = {".B ", "\n"},
    .paragraph = {".PP\n", ".\n"},
    .term = {".TP\n.B ", "\n"},
    .meaning = {"\\&", "\n"},
    .specials = "\\-",
    .escapes = (const char *const[]){"\\e", "\\-"},
    .shouts = true,
};

static const struct markup markdown = {
    .section = {"\n## ", "\n"},
    .command = {"\n### ", "\n"},
    .usage = {"\n    ", "\n"},
    .paragraph = {"\n", ".\n"},
    .table = {"\n| ", " | meaning |\n|---|---|\n"},
    .term = {"| `", "` "},
    .meaning = {"| ", " |\n"},
    .specials = "\\|<*",
    .escapes = (const char *const[]){"\\\\", "\\|", "&lt;", "\\*"},
};

static void put(const char *const around[2], const char *words, const struct markup *markup, struct hone_bytes *text)
{
    if (!around[0])
        return;
    bool is_code = around == markup->usage || around == markup->term;
    hone_bytes_puts(text, around[0]);
    for (const char *c = words; *c; c++) {
        const char *special = is_code && !markup->shouts ? NULL : strchr(markup->specials, *c);
        bool capital = around == markup->section ? markup->shouts : around == markup->paragraph && c == words;
        if (special)
            hone_bytes_puts(text, markup->escapes[special - markup->specials]);
        else
            hone_bytes_printf(text, "%c", capital ? toupper((unsigned char)*c) : *c);
    }
    hone_bytes_puts(text, around[1]);
}

static void put_entry(const char *term, const char *meaning, const struct markup *markup, struct hone_bytes *text)
{
    put(markup->term, term, markup, text);
    put(markup->meaning, meaning, markup, text);
}

static void put_command(const struct hone_command *command, const struct markup *markup, struct hone_bytes *text)
{
    struct hone_bytes line = {0};
    hone_bytes_printf(&line, "hone %s", command->name);
    put(markup->command, line.data, markup, text);
    hone_describe_usage(command, &line);
    put(markup->usage, line.data, markup, text);
    put(markup->paragraph, command->summary, markup, text);
    if (*command->options)
        put(markup->table, "option", markup, text);
    for (const char *const *name = command->options; *name; name++) {
        const struct hone_option *option = hone_option_named(*name);
        hone_bytes_truncate(&line, 0);
        if (option->letter)
            hone_bytes_printf(&line, "-%c, ", option->letter);
        hone_bytes_printf(&line, "--%s", option->name);
        if (option->value)
            hone_bytes_printf(&line, " %s", option->value);
        put_entry(line.data, option->help, markup, text);
        const char *choice, *meaning;
        for (size_t i = 0; (choice = hone_option_choice(option, i, &meaning)); i++) {
            hone_bytes_truncate(&line, 0);
            hone_bytes_printf(&line, "--%s %s", option->name, choice);
            put_entry(line.data, meaning, markup, text);
        }
    }
    hone_bytes_free(&line);
}

static void put_reference(const struct markup *markup, struct hone_bytes *text)
{
    put(markup->section, "Commands", markup, text);
    for (const struct hone_command *const *command = hone_commands; *command; command++)
        put_command(*command, markup, text);

    put(markup->section, "Exit status", markup, text);
    put(markup->table, "code", markup, text);
    for (size_t i = 0; i < HONE_COUNT_OF(exits); i++) {
        char code[16];
        snprintf(code, sizeof code, "%d", hone_exit_code(exits[i].fault));
        put_entry(code, exits[i].meaning, markup, text);
    }
    put(markup->paragraph,
        "Launchers do not always pass the code on, so a job script should ask the store for its state", markup, text);

    put(markup->section, "Environment", markup, text);
    put(markup->table, "variable", markup, text);
    for (size_t i = 0; i < HONE_COUNT_OF(variables); i++)
        put_entry(variables[i].names, variables[i].meaning, markup, text);
}

void hone_manual_roff(struct hone_bytes *text)
{
    put_reference(&roff, text);
}

void hone_manual_markdown(struct hone_bytes *text)
{
    put_reference(&markdown, text);
    hone_bytes_puts(text, "\n");
}
