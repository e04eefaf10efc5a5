/* The format `header`, which docs/selectors.md describes. */
#include <ctype.h>
#include <string.h>
#include <xxhash.h>

#include "core/expr/residue.h"
#include "core/problem/spell.h"
#include "core/problem/types.h"
#include "io/export/header/text.h"
#include "io/export/header/type_macro.h"
#include "io/export/header/writer.h"
#include "io/summary/analysis.h"
#include "io/values.h"

#define SIGNATURE "Written by `hone export --format header`"

extern const char hone_selector_common[], hone_selector_problem[], hone_selector_lookup[];
extern const char hone_selector_numbers[], hone_selector_neighbours[], hone_selector_sized_lookup[];

static const char *class_name(const char *family, const char *kind, struct hone_arena *arena)
{
    char *name = hone_arena_format(arena, "HONE_%s_%s", family, kind);
    for (char *c = name; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return name;
}

/* Headers of all releases share one list of classes, and a program may include them in any order. So the list never
 * grows, and further types are told apart by their names. */
static bool has_class(enum hone_type_kind kind)
{
    return !hone_is_fp8(kind);
}

static const char *key_literal(const struct hone_dimension *axis, hone_choice choice, struct hone_arena *arena)
{
    const char *name = axis->values[choice].string, *spelling = axis->spellings[choice];
    const char *names = hone_arena_format(arena, "\"%s\", \"%s\"", hone_c_escape(name, arena),
                                          hone_c_escape(spelling ? spelling : "", arena));
    if (axis->kind == HONE_DIMENSION_OPERATION)
        return hone_arena_format(
            arena, "{%s, %s}", class_name("OPERATION", hone_operation_names[hone_operation_parse(name)], arena), names);
    struct hone_type type;
    bool is_known = hone_type_parse(name, &type);
    enum hone_type_kind kind = is_known && type.lanes == 1 && has_class(type.kind) ? type.kind : HONE_TYPE_OTHER;
    return hone_arena_format(arena, "{%s, %u, %s}", class_name("TYPE", hone_type_traits[kind].name, arena),
                             axis->type_bytes[choice], names);
}

static const char *number_literal(struct hone_value value, enum hone_value_kind type, struct hone_arena *arena)
{
    struct hone_bytes text = {0};
    hone_number_write_c(type == HONE_VALUE_FLOAT ? hone_float(hone_value_real(value))
                        : type == HONE_VALUE_INT ? hone_int(value.integer)
                                                 : value,
                        &text);
    const char *kept = hone_arena_strdup(arena, text.data);
    hone_bytes_free(&text);
    return kept;
}

static const char *number_type(const struct hone_dimension *dimension)
{
    if (dimension->type != HONE_VALUE_INT)
        return dimension->type == HONE_VALUE_BOOL ? "bool" : "double";
    for (hone_choice c = 0; c < dimension->count; c++)
        if (dimension->values[c].integer < INT32_MIN || dimension->values[c].integer > INT32_MAX)
            return "long long";
    return "int";
}

static const char *add_global(struct hone_header_writer *writer, const char *stem, const char *ending)
{
    return hone_identifiers_add(&writer->globals, hone_arena_format(&writer->arena, "%s_%s", stem, ending),
                                &writer->arena);
}

/* Such as cub::BLOCK_LOAD_DIRECT. No other text of a user's stands bare in the header. */
static bool is_qualified_name(const char *text)
{
    size_t length = hone_identifier_length(text);
    return length && (!text[length] || (hone_starts_with(text + length, "::") && is_qualified_name(text + length + 2)));
}

/* From an enumerator to what its string names. It is a macro, as the header must compile where those are unknown. */
static void define_named(struct hone_header_writer *writer, const struct hone_dimension *dimension, const char *name,
                         const char *const *literals)
{
    for (hone_choice c = 0; c < dimension->count; c++)
        if (!is_qualified_name(hone_value_text(dimension->values[c], &writer->arena)))
            return;
    struct hone_bytes *text = &writer->parts.enums;
    hone_bytes_printf(text, "#define %s(hone_value) (", add_global(writer, name, "named"));
    /* A sole value is compared too, or a compiler would call the macro's argument unused. */
    for (hone_choice c = 0; c == 0 || c + 1 < dimension->count; c++)
        hone_bytes_printf(text, " \\\n    (hone_value) == %s ? %s :", literals[c],
                          hone_value_text(dimension->values[c], &writer->arena));
    hone_bytes_printf(text, " \\\n    %s)\n\n",
                      hone_value_text(dimension->values[dimension->count - 1], &writer->arena));
}

static void enumerate(struct hone_header_writer *writer, const struct hone_dimension *dimension,
                      struct hone_header_column *column)
{
    struct hone_arena *arena = &writer->arena;
    struct hone_bytes *text = &writer->parts.enums;
    const char *name = add_global(writer, writer->prefix, dimension->name), *texts = add_global(writer, name, "text");
    column->type = hone_arena_format(arena, "enum %s", name);
    hone_bytes_printf(text, "%s {", column->type);
    for (hone_choice c = 0; c < dimension->count; c++) {
        column->literals[c] = add_global(writer, name, hone_value_text(dimension->values[c], arena));
        hone_bytes_printf(text, "%s\n    %s", c ? "," : "", column->literals[c]);
    }
    hone_bytes_printf(text, "\n};\n\nHONE_SELECTOR_DATA char *const %s[] = {", texts);
    for (hone_choice c = 0; c < dimension->count; c++)
        hone_bytes_printf(text, "%s\"%s\"", c ? ", " : "",
                          hone_c_escape(hone_value_text(dimension->values[c], arena), arena));
    hone_bytes_puts(text, "};\n\n");
    if (hone_is_type_parameter(dimension))
        hone_define_type_macro(dimension, add_global(writer, name, "type"), add_global(writer, name, "either"),
                               column->literals, text);
    else
        define_named(writer, dimension, name, column->literals);
}

/* No string can be a template argument, and in C++17 no float: so strings and an axis's floats become enums. */
static void describe_values(struct hone_header_writer *writer, const struct hone_dimension *dimension,
                            struct hone_header_column *column)
{
    column->literals = hone_arena_alloc(&writer->arena, dimension->count, sizeof *column->literals);
    if (dimension->kind == HONE_DIMENSION_TYPE || dimension->kind == HONE_DIMENSION_OPERATION) {
        column->type = dimension->kind == HONE_DIMENSION_TYPE ? "struct hone_type_key" : "struct hone_operation_key";
        for (hone_choice c = 0; c < dimension->count; c++)
            column->literals[c] = key_literal(dimension, c, &writer->arena);
    } else if (dimension->type == HONE_VALUE_STRING ||
               (dimension->type == HONE_VALUE_FLOAT && dimension->kind == HONE_DIMENSION_CONSTANT)) {
        enumerate(writer, dimension, column);
    } else {
        column->type = number_type(dimension);
        for (hone_choice c = 0; c < dimension->count; c++)
            column->literals[c] = number_literal(dimension->values[c], dimension->type, &writer->arena);
    }
}

static void declare_parameters(struct hone_header_writer *writer)
{
    const struct hone_layout *layout = &writer->table->layout;
    struct hone_keyset fields = hone_identifiers_create("");
    for (uint32_t p = 0; p < layout->parameter_count; p++) {
        struct hone_header_column *column = &writer->columns[p];
        describe_values(writer, &layout->dimensions[p], column);
        column->name = hone_identifiers_add(&fields, layout->dimensions[p].name, &writer->arena);
        hone_bytes_printf(&writer->parts.fields, "%s    %s %s;", p ? "\n" : "", column->type, column->name);
        hone_bytes_printf(&writer->parts.equality, "%sa.%s == b.%s", p ? " &&\n           " : "", column->name,
                          column->name);
    }
    hone_keyset_clear(&fields);
}

static void declare_axis(struct hone_header_writer *writer, const struct hone_dimension *axis,
                         struct hone_header_column *column)
{
    describe_values(writer, axis, column);
    const char *name = column->name = hone_identifiers_add(&writer->globals, axis->name, &writer->arena);
    hone_bytes_printf(&writer->parts.columns, "%s, ", name);
    hone_bytes_printf(&writer->parts.axis_names, ", %s", name);
    hone_bytes_printf(&writer->parts.axis_fields, "    %s %s;\n", column->type, name);
    hone_bytes_printf(&writer->parts.axis_parameters, ",\n    %s %s", column->type, name);
    hone_bytes_puts(&writer->parts.template, writer->parts.template.size ? ", " : "template <");
    if (axis->kind == HONE_DIMENSION_CONSTANT) {
        hone_bytes_printf(&writer->parts.template, "%s %s", column->type, name);
        hone_bytes_printf(&writer->parts.axis_arguments, ", %s", name);
        hone_bytes_printf(&writer->parts.axis_fits, "    hone_fit_axis(&fit, entry.%s == %s ? 3 : 0);\n", name, name);
    } else {
        bool is_type = axis->kind == HONE_DIMENSION_TYPE;
        hone_bytes_printf(&writer->parts.template, "class %s", name);
        hone_bytes_printf(
            &writer->parts.axis_arguments,
            is_type ? ", hone_type_with_alias(hone_type_of<%s>::value)" : ", hone_operation_of<%s>::value", name);
        hone_bytes_printf(&writer->parts.axis_fits, "    hone_fit_axis(&fit, hone_%s_likeness(entry.%s, %s));\n",
                          is_type ? "type_or_alias" : "operation", name, name);
    }
}

static void declare(struct hone_header_writer *writer)
{
    /* What the templates declare. The last few are only in a header with sizes. */
    static const char *const endings[] = {"policy",    "entry",    "table",      "selection", "lookup",    "selector",
                                          "archs",     "dispatch", "bans",       "fit",       "is_banned", "find_row",
                                          "found_row", "policies", "candidates", "positions", "losses",    "allows",
                                          "step",      "pick",     "tables"};
    static const char locals[] = "arch ban best entry fit policy row select selection";
    static const char locals_with_sizes[] =
        "at candidate found launcher least loss losses nearest pick rule total wanted weights Launcher Selector "
        "candidate_count size_count first_candidate first_position first_loss";
    const struct hone_layout *layout = &writer->table->layout;
    bool has_sizes = writer->size_axis < layout->count;
    writer->globals = hone_identifiers_create(
        hone_arena_format(&writer->arena, "%s %s", locals, has_sizes ? locals_with_sizes : locals));
    struct hone_keyset stems = hone_identifiers_create("hone HONE _");
    writer->prefix = hone_identifiers_add(&stems, writer->table->name, &writer->arena);
    hone_keyset_clear(&stems);
    for (size_t i = 0; i < HONE_COUNT_OF(endings) && (has_sizes || strcmp(endings[i], "policies") != 0); i++)
        add_global(writer, writer->prefix, endings[i]);

    declare_parameters(writer);
    for (uint32_t d = layout->parameter_count; d < writer->size_axis; d++)
        declare_axis(writer, &layout->dimensions[d], &writer->columns[d]);
    if (writer->parts.template.size)
        hone_bytes_puts(&writer->parts.template, "> ");
    for (uint32_t p = 0; p < layout->parameter_count; p++)
        hone_bytes_printf(&writer->parts.policy_columns, "%s%s", p ? ", " : "", writer->columns[p].name);
}

static void write_speedup(struct hone_header_writer *writer, const struct hone_policy_search *search,
                          struct hone_bytes *text)
{
    const struct hone_ranking *ranking = search->ranking;
    hone_bytes_printf(text, "    /* %s: ", hone_c_escape(search->device.model, &writer->arena));
    if (ranking->base)
        hone_bytes_printf(text, "speedup over the %s: least %.3f, mean %.3f, greatest %.3f",
                          hone_speedup_base_names[ranking->base_kind], search->speedup.least, search->speedup.mean,
                          search->speedup.greatest);
    else
        hone_bytes_puts(text, "no speedup, as there are no defaults that are ok");
    hone_bytes_puts(text, ranking->provisional ? " (provisional) */\n" : " */\n");
}

void hone_header_write_speedups(struct hone_header_writer *writer, const struct hone_policy_entry *entry,
                                struct hone_bytes *text)
{
    for (size_t s = 0; s < entry->search_count; s++)
        write_speedup(writer, &entry->searches[s], text);
}

void hone_header_write_policy(const struct hone_header_writer *writer, const hone_choice *configuration,
                              struct hone_bytes *text)
{
    for (uint32_t p = 0; p < writer->table->layout.parameter_count; p++)
        hone_bytes_printf(text, "%s%s", p ? ", " : "{", writer->columns[p].literals[configuration[p]]);
    hone_bytes_puts(text, "}");
}

void hone_header_begin_row(struct hone_header_writer *writer, const struct hone_policy_entry *entry,
                           const struct hone_policy_entry *previous)
{
    const struct hone_layout *layout = &writer->table->layout;
    struct hone_bytes *text = &writer->parts.entries;
    const char *arch =
        hone_arena_format(&writer->arena, "{%u, \"%s\"}", entry->sm, hone_c_escape(entry->arch, &writer->arena));
    bool is_new_arch = !previous || strcmp(previous->arch, entry->arch) != 0;
    hone_bytes_puts(text, !previous ? "" : is_new_arch ? "\n\n" : "\n");
    if (is_new_arch && entry->arch[0])
        hone_bytes_printf(&writer->parts.archs, ", %s", arch);
    else if (is_new_arch)
        hone_bytes_puts(text, "    /* the defaults */\n");

    if (writer->size_axis == layout->count)
        hone_header_write_speedups(writer, entry, text);
    hone_bytes_printf(text, "    {%s, ", arch);
    for (uint32_t d = layout->parameter_count; d < writer->size_axis; d++)
        hone_bytes_printf(text, "%s, ", writer->columns[d].literals[entry->point[d]]);
}

void hone_header_write_ban(struct hone_header_writer *writer, struct hone_policy_ban ban, uint32_t sm)
{
    hone_bytes_printf(&writer->parts.bans, "    {%zu, %zu},\n", ban.entry, ban.workload_entry);
    /* A dispatch takes an architecture that it does not list for the one before, where the ban would not hold. */
    const char *next = hone_arena_format(&writer->arena, ", {%u, \"\"}", sm + 1);
    if (sm && !strstr(writer->parts.archs.data, next))
        hone_bytes_puts(&writer->parts.archs, next);
}

static void write_entries(struct hone_header_writer *writer)
{
    const struct hone_policy_table *table = writer->table;
    hone_bytes_printf(&writer->parts.entry_fields, "    struct %s_policy policy;", writer->prefix);
    hone_bytes_printf(&writer->parts.columns, "{%s}", writer->parts.policy_columns.data);
    for (size_t e = 0; e < table->entry_count; e++) {
        hone_header_begin_row(writer, &table->entries[e], e ? &table->entries[e - 1] : NULL);
        hone_header_write_policy(writer, table->entries[e].point, &writer->parts.entries);
        hone_bytes_puts(&writer->parts.entries, "},");
    }
    for (size_t b = 0; b < table->ban_count; b++)
        hone_header_write_ban(writer, table->bans[b], table->entries[table->bans[b].entry].sm);
}

static void write_common(struct hone_arena *arena, struct hone_bytes *text)
{
    const char *types = "", *bytes = "", *operations = "";
    for (int kind = 0; kind < HONE_TYPE_KIND_COUNT; kind++) {
        if (!has_class(kind))
            continue;
        types = hone_arena_format(arena, "%s%s    %s", types, kind ? ",\n" : "",
                                  class_name("TYPE", hone_type_traits[kind].name, arena));
        bytes = hone_arena_format(arena, "%s%s%u", bytes, kind ? ", " : "",
                                  kind == HONE_TYPE_OTHER ? 0 : hone_type_traits[kind].bytes);
    }
    for (int kind = 0; kind < HONE_OPERATION_KIND_COUNT; kind++)
        operations = hone_arena_format(arena, "%s%s    %s", operations, kind ? ",\n" : "",
                                       class_name("OPERATION", hone_operation_names[kind], arena));
    const struct hone_placeholder placeholders[] = {
        {"type_classes", types}, {"type_bytes", bytes}, {"operation_classes", operations}, {NULL, NULL}};
    hone_fill_template(hone_selector_common, placeholders, text);
}

/* The guard has a hash of the contents, so two tables of one name fail to compile rather than hide each other. */
static void write_guarded(struct hone_header_writer *writer, const struct hone_bytes *body, struct hone_bytes *text)
{
    const struct hone_policy_table *table = writer->table;
    hone_bytes_printf(text, "/* Tuned policies for %s. " SIGNATURE "; do not edit. */\n",
                      hone_c_escape(table->name, &writer->arena));
    const char *guard = hone_arena_format(&writer->arena, "HONE_SELECTOR_%s_%08X", writer->prefix,
                                          (unsigned)XXH32(body->data, body->size, 0));
    hone_bytes_printf(text, "#ifndef %s\n#define %s\n\n", guard, guard);
    write_common(&writer->arena, text);
    hone_bytes_printf(text, "\n%s\n#endif\n", body->data);
}

static void fill_templates(struct hone_header_writer *writer, bool has_sizes, struct hone_bytes *text)
{
#define X(part) {#part, hone_bytes_text(&writer->parts.part)},
    const struct hone_placeholder placeholders[] = {{"prefix", writer->prefix}, HONE_HEADER_PARTS(X){NULL, NULL}};
#undef X
    struct hone_bytes body = {0};
    if (has_sizes)
        hone_bytes_printf(&body, "%s\n", hone_selector_neighbours);
    if (writer->parts.rules.size || writer->parts.steps.size)
        hone_bytes_printf(&body, "%s\n", hone_selector_numbers);
    hone_fill_template(hone_selector_problem, placeholders, &body);
    hone_fill_template(has_sizes ? hone_selector_sized_lookup : hone_selector_lookup, placeholders, &body);
    write_guarded(writer, &body, text);
    hone_bytes_free(&body);
}

static bool write_table(struct hone_policy_table *table, struct hone_bytes *text, struct hone_error *error)
{
    struct hone_header_writer writer = {table, .size_axis = hone_first_runtime_axis(&table->layout)};
    bool has_sizes = writer.size_axis < table->layout.count;
    declare(&writer);
    if (!has_sizes)
        write_entries(&writer);
    bool written = !has_sizes || hone_header_write_sizes(&writer, error);
    if (written)
        fill_templates(&writer, has_sizes, text);

#define X(part) hone_bytes_free(&writer.parts.part);
    HONE_HEADER_PARTS(X)
#undef X
    hone_keyset_clear(&writer.globals);
    hone_arena_clear(&writer.arena);
    return written;
}

static bool write_header(struct hone_export *export, struct hone_error *error)
{
    struct hone_policy_table table = {0};
    bool written = hone_policy_table_build(&table, export, error) && write_table(&table, &export->text, error);
    hone_policy_table_free(&table);
    return written;
}

const struct hone_export_format hone_header_format = {
    .name = "header",
    .signature = SIGNATURE,
    .write = write_header,
};
