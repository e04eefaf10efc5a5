#include "engine/process/main/batch_source.h"

#include <string.h>

#include "backends/common/elf.h"
#include "core/problem/withheld.h"
#include "io/problem/source/lexer.h"

#define SHARED_HEADER "hone/batch_shared.h"
#define MEMBERS_HEADER "hone/batch_members.h"

/* Only the global `main` may end without a return. */
static const char allow_main[] = "#ifdef __NVCC__\n#pragma nv_diag_suppress 940\n#endif\n"
                                 "#pragma GCC diagnostic ignored \"-Wreturn-type\"\n";

/* A library's constructors run in the order of the source, so any of the members' lie between two such marks. */
#define MARK(symbol)                                                                    \
    "static struct " symbol "_mark { __attribute__((always_inline)) " symbol "_mark() " \
    "{ asm volatile(\".set " symbol ", .\" ::: \"memory\"); } } " symbol "_marker;\n"
#define FIRST_MARK "hone_before_members"
#define LAST_MARK "hone_after_members"

/* The macros as the libraries see them. */
static void write_shared_macros(const struct hone_batch_form *form, const char *macros, struct hone_bytes *text)
{
    for (struct hone_directive macro = {.end = macros};
         form->preamble.size && hone_next_directive(macro.end, &macro);) {
        struct hone_span name = hone_identifier_at(macro.rest);
        if (hone_names_have(&form->tested, name))
            hone_bytes_printf(text, "%.*s\n", (int)(macro.end - macro.start), macro.start);
        else
            hone_define_as_error(name.start, name.length, "hone_unshared", text);
    }
}

static void undo_macros(const struct hone_batch_form *form, const char *macros, struct hone_bytes *text)
{
    hone_bytes_puts(text, hone_bytes_text(&form->undo));
    for (struct hone_directive macro = {.end = macros}; hone_next_directive(macro.end, &macro);)
        hone_bytes_printf(text, "#undef %.*s\n", (int)hone_identifier_length(macro.rest), macro.rest);
}

struct hone_digest hone_batch_key(const struct hone_batch_form *form, const struct hone_source *source)
{
    struct hone_digest key = {0};
    struct hone_bytes macros = {0};
    write_shared_macros(form, source->macros, &macros);
    hone_digest_add_text(&key, hone_bytes_text(&macros));
    hone_bytes_free(&macros);
    hone_digest_add_text(&key, source->prologue);
    for (uint32_t i = 0; i < source->option_count; i++)
        hone_digest_add_text(&key, source->options[i]);
    return key;
}

static void write_shared(const struct hone_batch_form *form, const struct hone_source *source, struct hone_bytes *text)
{
    hone_bytes_printf(text, "%s\n", source->prologue);
    if (form->preamble.size) {
        write_shared_macros(form, source->macros, text);
        hone_bytes_puts(text, form->preamble.data);
        undo_macros(form, source->macros, text);
    }
    hone_bytes_puts(text, hone_bytes_text(&form->note_outer));
}

/* A kernel's name may use the member's types and macros, so it is looked up inside the namespace. A variable with
 * its address would be data of the module, and cost a kernel registers. */
static void write_member(const struct hone_batch_form *form, const struct hone_source *member, const char *tag,
                         struct hone_bytes *text)
{
    size_t start = text->size;
    hone_bytes_printf(text, "namespace %s {\n#line 1 \"%s/macros\"\n%s%s#line 1 \"%s/KernelName\"\n", tag, tag,
                      member->macros, form->body.data, tag);
    for (char *at = text->data + start; (at = strstr(at, HONE_MEMBER_TAG "##")); at++)
        memcpy(at, tag, strlen(HONE_MEMBER_TAG "##"));
    for (uint32_t i = 0; i < member->kernel_count + member->symbol_count; i++) {
        const char *name = i < member->kernel_count ? member->kernels[i] : member->symbols[i - member->kernel_count];
        hone_bytes_printf(text, "constexpr auto hone_name_%u() -> decltype(&%s) { return &%s; }\n", i, name, name);
    }
    undo_macros(form, member->macros, text);
    hone_bytes_puts(text, "}\n");
}

struct hone_source hone_batch_join(const struct hone_batch_form *form, const struct hone_source *const *members,
                                   uint32_t count, struct hone_arena *arena)
{
    size_t name_count = 0;
    for (uint32_t m = 0; m < count; m++)
        name_count += members[m]->kernel_count + members[m]->symbol_count;
    const char **kernels = hone_arena_alloc(arena, name_count, sizeof *kernels);
    const char **symbols = hone_arena_alloc(arena, name_count, sizeof *symbols);
    struct hone_source joined = *members[0];
    joined.is_batch = true;
    joined.kernels = kernels;
    joined.symbols = symbols;
    joined.kernel_count = joined.symbol_count = 0;

    struct hone_bytes shared = {0}, text = {0};
    write_shared(form, members[0], &shared);
    hone_bytes_puts(&text, "\n"); /* hiprtc refuses an empty header */
    hone_bytes_puts(&text, form->is_offline && form->has_main ? allow_main : "");
    hone_bytes_puts(&text, joined.has_launchers ? MARK(FIRST_MARK) : "");
    for (uint32_t m = 0; m < count; m++) {
        const char *tag = hone_arena_format(arena, HONE_MEMBER_TAG "%02u", m);
        write_member(form, members[m], tag, &text);
        for (uint32_t i = 0; i < members[m]->kernel_count + members[m]->symbol_count; i++)
            *(i < members[m]->kernel_count ? &kernels[joined.kernel_count++] : &symbols[joined.symbol_count++]) =
                hone_arena_format(arena, "%s::hone_name_%u()", tag, i);
    }
    hone_bytes_puts(&text, joined.has_launchers ? MARK(LAST_MARK) : "");

    struct hone_header *headers = hone_arena_alloc(arena, joined.header_count + 2, sizeof *headers);
    for (uint32_t i = 0; i < joined.header_count; i++)
        headers[i] = joined.headers[i];
    headers[joined.header_count++] = (struct hone_header){SHARED_HEADER, hone_arena_strdup(arena, shared.data)};
    headers[joined.header_count++] = (struct hone_header){MEMBERS_HEADER, hone_arena_strdup(arena, text.data)};
    joined.headers = headers;
    /* NVRTC precompiles what stands before the pragma, but only if the main text has no #line. */
    joined.prologue = joined.macros = "";
    joined.text = hone_arena_format(arena, "#include \"" SHARED_HEADER "\"\n%s#include \"" MEMBERS_HEADER "\"\n",
                                    form->is_offline ? "" : "#pragma nv_hdrstop\n");
    hone_bytes_free(&shared);
    hone_bytes_free(&text);
    return joined;
}

bool hone_batch_has_constructors(const struct hone_binary *joined)
{
    struct hone_elf_definition first, last;
    return joined->has_launchers &&
           !(hone_elf_find_definition(&joined->image, FIRST_MARK, &first) &&
             hone_elf_find_definition(&joined->image, LAST_MARK, &last) && first.entry.st_value == last.entry.st_value);
}
