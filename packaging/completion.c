/* The tables of the bash completion. */
#include <string.h>

#include "backends/backend.h"
#include "core/sweep/result.h"
#include "engine/cli/commands.h"
#include "io/export/export.h"
#include "packaging/manual.h"

/* What may stand where the help has this word. */
static void put_choices(const char *option, const char *value, struct hone_bytes *text)
{
    if (strcmp(option, "strategy") == 0) {
        const char *choice, *meaning;
        for (size_t i = 0; (choice = hone_option_choice(hone_option_named(option), i, &meaning)); i++)
            hone_bytes_printf(text, " %s", choice);
    } else if (strcmp(option, "backend") == 0) {
        for (size_t i = 0; i < HONE_BACKEND_COUNT; i++)
            hone_bytes_printf(text, " %s", hone_backends[i].name);
    } else if (strcmp(value, "STATUS") == 0) {
        for (size_t i = 0; i < HONE_STATUS_COUNT; i++)
            hone_bytes_printf(text, " %s", hone_status_names[i]);
    } else if (strcmp(value, "FORMAT") == 0) {
        for (size_t i = 0; hone_export_formats[i]; i++)
            hone_bytes_printf(text, " %s", hone_export_formats[i]->name);
    } else if (strstr(value, "PROBLEM")) {
        hone_bytes_puts(text, "*.json");
    } else if (strstr(value, "STORE")) {
        hone_bytes_puts(text, "*.h5");
    } else if (strstr(value, "FILE") || strstr(value, "RECORD") || strstr(value, "KERNEL") ||
               strstr(value, "PROGRAM")) {
        hone_bytes_puts(text, "*");
    }
}

static void put_entry(const char *key, const char *option, const char *value, struct hone_bytes *text)
{
    hone_bytes_printf(text, "    takes[%s]='", key);
    put_choices(option, value, text);
    hone_bytes_puts(text, "'\n");
}

static void put_command(const struct hone_command *command, struct hone_bytes *text)
{
    hone_bytes_printf(text, "    options[%s]='--help", command->name);
    for (const char *const *name = command->options; *name; name++)
        hone_bytes_printf(text, " --%s", *name);
    hone_bytes_puts(text, "'\n");
    put_entry(command->name, "", command->operands, text);

    struct hone_arena keys = {0};
    for (const char *const *name = command->options; *name; name++) {
        const struct hone_option *option = hone_option_named(*name);
        if (option->value)
            put_entry(hone_arena_format(&keys, "--%s", *name), *name, option->value, text);
        if (option->value && option->letter)
            put_entry(hone_arena_format(&keys, "-%c", option->letter), *name, option->value, text);
    }
    hone_arena_clear(&keys);
}

void hone_manual_bash(struct hone_bytes *text)
{
    for (const struct hone_command *const *command = hone_commands; *command; command++)
        put_command(*command, text);
}
