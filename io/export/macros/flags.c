/* The format `flags`, which docs/macros.md describes. */
#include <string.h>

#include "core/problem/gpu_options.h"
#include "io/export/macros/winners.h"
#include "io/output.h"

/* A file of options can hold no comment, so this marks one as hone's. */
#define SIGNATURE "-DHONE_EXPORTED_FLAGS"

struct writer {
    struct hone_export *export;
    const struct hone_recipe *recipe;
    const char *first_quoted;
    struct hone_arena arena;
};

/* A shell, make, CMake and the compilers' own files of options agree on double quotes, and not on single ones. */
static void write_word(struct writer *writer, const char *word)
{
    struct hone_bytes *text = &writer->export->text;
    if (writer->recipe->is_for_nvcc && hone_starts_with(word, "-D"))
        word = hone_nvcc_escape_define(word, &writer->arena);
    hone_bytes_puts(text, text->size ? " " : "");
    if (hone_is_plain_word(word)) {
        hone_bytes_puts(text, word);
        return;
    }
    writer->first_quoted = writer->first_quoted ? writer->first_quoted : word;
    hone_bytes_puts(text, "\"");
    for (const char *c = word; *c; c++)
        hone_bytes_printf(text, "%s%c", strchr("\"\\$`", *c) ? "\\" : "", *c);
    hone_bytes_puts(text, "\"");
}

static void write_macro(struct writer *writer, const struct hone_exported_macro *macro)
{
    if (!macro->value || (macro->is_only_option && *macro->value && !hone_is_plain_word(macro->value)))
        return;
    write_word(writer, hone_arena_format(&writer->arena, "-D%s=%s", macro->name, macro->value));
    if (writer->recipe->is_for_nvcc && strlen(macro->name) == 1 && strchr("TU", *macro->name))
        hone_export_warn(
            writer->export,
            "nvcc reads cuda_runtime.h after the flags, and that has a %s of its own; use --format defines",
            macro->name);
}

static void write_prologue(struct writer *writer)
{
    const char *line = writer->recipe->prologue;
    if (*line && writer->recipe->language == HONE_LANGUAGE_OPENCL) {
        hone_export_warn(writer->export,
                         "the workload's type or operation needs lines of source; use --format defines");
    } else if (*line) {
        for (; hone_starts_with(line, "#define "); line = strchr(line, '\n') + 1) {
            const char *name = line + strlen("#define ");
            write_word(writer, hone_arena_format(&writer->arena, "-D%.*s=", (int)strcspn(name, "\n"), name));
        }
        write_word(writer, "-include");
        write_word(writer, writer->export->prologue_path);
    }
}

static void write_recipe(const struct hone_recipe *recipe, struct hone_export *export)
{
    struct writer writer = {export, .recipe = recipe};
    if (export->output)
        write_word(&writer, SIGNATURE);
    for (size_t m = 0; m < recipe->macro_count; m++)
        write_macro(&writer, &recipe->macros[m]);
    write_prologue(&writer);
    for (const char **option = recipe->options; *option; option++)
        write_word(&writer, *option);
    hone_bytes_puts(&export->text, "\n");
    if (writer.first_quoted && recipe->language == HONE_LANGUAGE_OPENCL)
        hone_export_warn(export, "%s needs quotes, which not every OpenCL compiler takes; --format defines suits all",
                         writer.first_quoted);
    else if (writer.first_quoted && !export->output)
        hone_export_warn(export, "%s needs quotes, which a shell's $(...) keeps; there, put eval before the command",
                         writer.first_quoted);
    hone_arena_clear(&writer.arena);
}

static bool write_flags(struct hone_export *export, struct hone_error *error)
{
    struct hone_winners winners = {0};
    bool found =
        hone_winners_find(&winners, export, false, error) &&
        (hone_winners_agree(&winners) ||
         hone_fail(error, HONE_FAULT_INPUT, "%s: each architecture has flags of its own; give --arch one of %s",
                   export->paths[0], hone_winners_architectures(&winners)));
    if (found)
        write_recipe(&winners.items->recipe, export);
    hone_winners_free(&winners);
    return found;
}

const struct hone_export_format hone_flags_format = {
    .name = "flags",
    .signature = SIGNATURE,
    .takes_one_workload = true,
    .write = write_flags,
};
