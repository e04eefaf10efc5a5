/* The format `defines`, which docs/macros.md describes. */
#include <ctype.h>
#include <string.h>

#include "io/export/header/text.h"
#include "io/export/macros/winners.h"
#include "io/problem/source/exported.h"

extern const char hone_defines_choice[];

/* The placeholders of choice.h.in. */
#define PARTS(X) X(bits) X(named) X(detected) X(macros) X(winners)

struct writer {
    struct hone_export *export;
    const struct hone_winners *winners;
    const char *name; /* of the problem and the workload, escaped */
    struct {
#define X(part) struct hone_bytes part;
        PARTS(X)
#undef X
    } parts;
    struct hone_arena arena;
};

static void write_comment(struct writer *writer, const struct hone_winner *winner, struct hone_bytes *text)
{
    for (const struct hone_winner *like = winner; like < writer->winners->items + writer->winners->count; like++)
        for (size_t s = 0; s < like->entry->search_count && hone_recipes_equal(&like->recipe, &winner->recipe); s++)
            hone_bytes_printf(text, "/* For %s%s. */\n",
                              hone_c_escape(like->entry->searches[s].device.model, &writer->arena),
                              like->entry->searches[s].ranking->provisional ? " (provisional)" : "");
    for (const char **option = winner->recipe.options; *option; option++)
        hone_bytes_printf(text, "%s %s%s", option == winner->recipe.options ? "/* Compile with" : "",
                          hone_c_escape(*option, &writer->arena), option[1] ? "" : " */\n");
}

/* GCC and nvcc expand no macro in `#pragma unroll NAME`, so they must find a constant of that name. */
static void write_macro(const struct hone_exported_macro *macro, struct hone_bytes *text)
{
    const char *name = macro->name, *value = macro->value;
    if (macro->is_in_source)
        hone_bytes_printf(text, "#undef %s\n", name);
    if (macro->is_unrolled && value && isdigit((unsigned char)*value))
        hone_bytes_printf(text,
                          "#ifndef HONE_UNROLL_%1$s_%2$s\n#define HONE_UNROLL_%1$s_%2$s\n"
                          "#undef %1$s\nenum { %1$s = %2$s };\n#endif\n",
                          name, value);
    if (value)
        hone_bytes_printf(text, "#define %s %s\n", name, value);
}

/* Of the options, a header can carry only a -D. */
static bool is_macro(const char *option)
{
    return hone_starts_with(option, "-D") && option[2] && !strchr(option, '\\') && !strstr(option, "/*");
}

/* The program's own build may have the option too, as it is in the problem or with an old value. */
static void write_option(const char *option, struct hone_bytes *text)
{
    const char *name = option + strlen("-D"), *equals = strchrnul(name, '=');
    hone_bytes_printf(text, "#undef %.*s\n#define %.*s %s\n", (int)strcspn(name, "(="), name, (int)(equals - name),
                      name, *equals ? equals + 1 : "1");
}

static void write_recipe(const struct hone_recipe *recipe, struct hone_bytes *text)
{
    for (size_t m = 0; m < recipe->macro_count; m++)
        write_macro(&recipe->macros[m], text);
    for (const char **option = recipe->options; *option; option++)
        if (is_macro(*option))
            write_option(*option, text);
}

static void warn_of_lost_options(struct writer *writer, const struct hone_winner *winner)
{
    const char *lost = "", *arch = writer->winners->count > 1 ? winner->entry->arch : "";
    for (const char **option = winner->recipe.tuned_options; *option; option++)
        if (!is_macro(*option))
            lost = hone_arena_format(&writer->arena, "%s %s", lost, *option);
    if (*lost)
        hone_export_warn(writer->export,
                         "a header cannot carry tuned options, so compile%s%s with%s; --format flags has them",
                         *arch ? " for " : "", arch, lost);
}

/* The first of the architectures that have the same recipe stands for all. */
static const struct hone_winner *first_like(const struct hone_winners *winners, const struct hone_winner *winner)
{
    const struct hone_winner *first = winners->items;
    while (!hone_recipes_equal(&first->recipe, &winner->recipe))
        first++;
    return first;
}

/* Its HONE_CHOICE. 1 is for NVIDIA architectures that no winner serves. */
static long long number_of(const struct hone_winners *winners, const struct hone_winner *winner)
{
    const struct hone_winner *first = first_like(winners, winner);
    long long index = first - winners->items;
    return first->entry->sm && index < 62 ? 2LL << index : -1 - index;
}

/* hipcc tells the architecture only to the device's pass, so its host pass is refused. */
static void write_tests(struct writer *writer, const struct hone_winner *winner)
{
    const struct hone_policy_entry *entry = winner->entry;
    long long number = number_of(writer->winners, winner);
    struct hone_keyset names = hone_identifiers_create("");
    const char *arch = hone_identifiers_add(&names, entry->arch, &writer->arena);
    hone_keyset_clear(&names);
    hone_bytes_printf(&writer->parts.macros, "%sHONE_ARCH_%s", writer->parts.macros.size ? ", " : "", arch);
    hone_bytes_printf(&writer->parts.named, "#elif defined(HONE_ARCH_%s)\n#define HONE_CHOICE %lld\n", arch, number);
    if (entry->sm)
        hone_bytes_printf(&writer->parts.bits,
                          "(arch) %s %u ? %lld : ", winner->serves_newer ? ">=" : "==", 10 * entry->sm, number);
    else if (winner->recipe.language != HONE_LANGUAGE_OPENCL)
        hone_bytes_printf(&writer->parts.detected, "#elif defined(__%s__)\n#define HONE_CHOICE %lld\n", arch, number);
}

static void write_branches(struct writer *writer)
{
    const struct hone_winners *winners = writer->winners;
    struct hone_bytes *text = &writer->parts.winners;
    for (const struct hone_winner *winner = winners->items; winner < winners->items + winners->count; winner++) {
        write_tests(writer, winner);
        if (first_like(winners, winner) != winner)
            continue;
        hone_bytes_printf(text, "#elif HONE_CHOICE == %lld\n", number_of(winners, winner));
        write_comment(writer, winner, text);
        write_recipe(&winner->recipe, text);
    }
    if (winners->defaults && winners->items->entry->sm) {
        hone_bytes_printf(
            text,
            "#elif HONE_CHOICE == 1\n#pragma message(\"%s: this architecture was not tuned, and gets the defaults\")\n",
            writer->name);
        write_comment(writer, winners->defaults, text);
        write_recipe(&winners->defaults->recipe, text);
    }
}

static void write_choice(struct writer *writer, struct hone_bytes *text)
{
    write_branches(writer);
#define X(part) {#part, hone_bytes_text(&writer->parts.part)},
    const struct hone_placeholder placeholders[] = {{"name", writer->name}, PARTS(X){NULL, NULL}};
#undef X
    hone_fill_template(hone_defines_choice, placeholders, text);
#define X(part) hone_bytes_free(&writer->parts.part);
    PARTS(X)
#undef X
}

/* What a sweep reads of the header is the same in every export, so a new one keeps the store's rows. */
static void write_start(struct writer *writer, const struct hone_recipe *recipe, struct hone_bytes *text)
{
    hone_bytes_printf(text, HONE_EXPORTED_HEADER "\n/* The tuned macros of %s. */\n", writer->name);
    size_t start = text->size;
    hone_bytes_puts(text,
                    "#ifdef " HONE_TUNER_MACRO " /* the host's code must compile while hone tunes the kernel */\n");
    size_t empty = text->size;
    hone_bytes_puts(text, recipe->prologue_while_tuning);
    for (const struct hone_exported_macro *macro = recipe->macros; macro < recipe->macros + recipe->macro_count;
         macro++)
        if (macro->while_tuning)
            hone_bytes_printf(text, "#define %s %s\n", macro->name, macro->while_tuning);
    bool has_own = text->size > empty;
    hone_bytes_truncate(text, has_own ? text->size : start);
    hone_bytes_puts(text, has_own ? HONE_EXPORTED_WINNERS "\n" : "#ifndef " HONE_TUNER_MACRO "\n");
}

static void write_header(const struct hone_winners *winners, struct hone_export *export)
{
    struct writer writer = {export, .winners = winners};
    struct hone_bytes *text = &export->text;
    writer.name =
        hone_c_escape(hone_arena_format(&writer.arena, "%s%s", winners->table.name, winners->workload), &writer.arena);
    write_start(&writer, &winners->items->recipe, text);
    size_t start = text->size;
    for (size_t w = 0; w < winners->count + (winners->defaults != NULL); w++)
        if (!strstr(text->data + start, winners->items[w].recipe.prologue))
            hone_bytes_printf(text, "%s\n", winners->items[w].recipe.prologue);
    if (hone_winners_agree(winners)) {
        write_comment(&writer, winners->items, text);
        write_recipe(&winners->items->recipe, text);
    } else {
        write_choice(&writer, text);
    }
    hone_bytes_puts(text, "#endif\n");
    for (size_t w = 0; w < winners->count; w++)
        warn_of_lost_options(&writer, &winners->items[w]);
    hone_arena_clear(&writer.arena);
}

static bool write_defines(struct hone_export *export, struct hone_error *error)
{
    struct hone_winners winners = {0};
    bool found = hone_winners_find(&winners, export, true, error);
    if (found)
        write_header(&winners, export);
    hone_winners_free(&winners);
    return found;
}

const struct hone_export_format hone_defines_format = {
    .name = "defines",
    .signature = HONE_EXPORTED_HEADER,
    .takes_one_workload = true,
    .write = write_defines,
};
