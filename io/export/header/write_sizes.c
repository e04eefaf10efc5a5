#include "io/export/header/text.h"
#include "io/export/header/waves.h"
#include "io/export/header/writer.h"

struct size_writer {
    struct hone_header_writer *writer;
    struct hone_policy_sets sets;
    const char *names[HONE_MAX_VARIABLES];
    double units[HONE_MAX_VARIABLES]; /* of the parts, for hone_size_position */
    uint32_t name_count, part_count;
    struct hone_keyset policies, rules; /* that the header has */
    size_t candidate_count, position_count, loss_count;
};

static const char *add_variable(struct size_writer *sizes, const char *name)
{
    hone_bytes_printf(&sizes->writer->parts.unused, ", (void)%s", name);
    return sizes->names[sizes->name_count++] = name;
}

static void declare_part(struct size_writer *sizes, const struct hone_dimension *axis, const char *wanted)
{
    struct hone_header_writer *writer = sizes->writer;
    const char *name = add_variable(sizes, hone_identifiers_add(&writer->globals, wanted, &writer->arena));
    bool is_real = axis->type == HONE_VALUE_FLOAT;
    hone_bytes_printf(&writer->parts.size_parameters, ", %s %s", is_real ? "double" : "long long", name);
    hone_bytes_printf(&writer->parts.size_names, ", %s", name);
    sizes->units[sizes->part_count] = hone_size_unit(axis);
    hone_bytes_printf(&writer->parts.wanted, "%shone_size_position(%s%s, %.17g)", sizes->part_count ? ", " : "",
                      is_real ? "" : "(double)", name, sizes->units[sizes->part_count]);
    sizes->part_count++;
}

static bool declare_size_axis(struct size_writer *sizes, const struct hone_dimension *axis, struct hone_error *error)
{
    if (axis->type == HONE_VALUE_STRING)
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: the Select axis %s has strings, and a selector needs numbers; make it a Constant axis",
                         sizes->writer->table->export->paths[0], axis->name);
    if (axis->type != HONE_VALUE_LIST)
        declare_part(sizes, axis, axis->name);
    for (uint32_t i = 0; axis->type == HONE_VALUE_LIST && i < axis->values->count; i++)
        declare_part(sizes, axis,
                     axis->part_names ? axis->part_names[i]
                                      : hone_arena_format(&sizes->writer->arena, "%s_%u", axis->name, i));
    return true;
}

static void declare_number_axis(struct size_writer *sizes, uint32_t d)
{
    struct hone_header_writer *writer = sizes->writer;
    const char *name = add_variable(sizes, writer->columns[d].name);
    bool is_type = writer->table->layout.dimensions[d].kind == HONE_DIMENSION_TYPE;
    hone_bytes_printf(&writer->parts.number_parameters, ", long long %s", name);
    hone_bytes_printf(&writer->parts.number_names, ", %s", name);
    hone_bytes_printf(&writer->parts.numbers_of_keys, is_type ? ", (long long)%s.bytes" : ", %s", name);
    hone_bytes_printf(&writer->parts.numbers_of_types, is_type ? ", sizeof(%s)" : ", %s", name);
}

static bool declare_variables(struct size_writer *sizes, struct hone_error *error)
{
    const struct hone_layout *layout = &sizes->writer->table->layout;
    for (uint32_t d = sizes->writer->size_axis; d < layout->count; d++)
        if (!declare_size_axis(sizes, &layout->dimensions[d], error))
            return false;
    for (uint32_t d = layout->parameter_count; d < sizes->writer->size_axis; d++)
        if (hone_is_number_axis(&layout->dimensions[d]))
            declare_number_axis(sizes, d);
    return true;
}

static void write_size(struct size_writer *sizes, const struct hone_tuned_sizes *tuned, size_t number)
{
    struct hone_header_writer *writer = sizes->writer;
    const struct hone_tuned_size *size = &tuned->items[number];
    struct hone_bytes *positions = &writer->parts.positions, *losses = &writer->parts.losses;
    for (uint32_t p = 0; p < sizes->part_count; p++, sizes->position_count++)
        hone_bytes_printf(positions, "%s%s,", p ? " " : "    ",
                          hone_value_text(hone_float(size->position[p]), &writer->arena));
    hone_bytes_puts(positions, "\n");
    hone_header_write_speedups(writer, size->entry, losses);
    for (size_t c = 0; c < tuned->candidate_count; c++, sizes->loss_count++)
        hone_bytes_printf(losses, "%s%d,", c ? " " : "    ", hone_tuned_loss(tuned, number, c));
    hone_bytes_printf(losses, " /* %s%s: policy %zu */\n",
                      *size->entry->arch ? hone_c_escape(size->entry->arch, &writer->arena) : "the defaults",
                      hone_c_escape(hone_policy_workload(writer->table, size->entry->point), &writer->arena),
                      hone_keyset_find(&sizes->policies, size->entry->point));
}

static void write_candidate(struct size_writer *sizes, const hone_choice *policy, struct hone_candidate candidate)
{
    struct hone_header_writer *writer = sizes->writer;
    const struct hone_size_rule *rule = &sizes->sets.book.rules[candidate.rule];
    bool is_new_policy, is_new_rule;
    size_t policy_number = hone_keyset_add(&sizes->policies, policy, &is_new_policy);
    size_t rule_number = hone_keyset_add(&sizes->rules, &candidate.rule, &is_new_rule);
    if (is_new_policy) {
        hone_bytes_puts(&writer->parts.policies, "    ");
        hone_header_write_policy(writer, policy, &writer->parts.policies);
        hone_bytes_printf(&writer->parts.policies, ", /* %zu */\n", policy_number);
    }
    if (is_new_rule && rule->term_count)
        hone_bytes_printf(&writer->parts.rules, "    case %zu:\n        return %s;\n", rule_number, rule->text);
    hone_bytes_printf(&writer->parts.candidates, " {%zu, %zu, %d},", policy_number, rule_number, candidate.is_pinned);
    sizes->candidate_count++;
}

static void write_set(struct size_writer *sizes, const struct hone_policy_set *set)
{
    struct hone_header_writer *writer = sizes->writer;
    hone_header_begin_row(writer, set->first, set > sizes->sets.items ? set[-1].first : NULL);
    hone_bytes_printf(&writer->parts.entries, "%zu, %zu, %zu, %zu, %zu},", set->policies.count, set->entries.count,
                      sizes->candidate_count, sizes->position_count, sizes->loss_count);
    struct hone_tuned_sizes tuned = hone_tuned_sizes_gather(&sizes->sets, set, sizes->units, &writer->arena);
    hone_fit_waves(&tuned, &writer->arena);
    hone_bytes_puts(&writer->parts.candidates, "   ");
    for (size_t c = 0; c < set->policies.count; c++) {
        if (tuned.step_texts)
            hone_bytes_printf(&writer->parts.steps, "    case %zu:\n        return %s;\n", sizes->candidate_count,
                              tuned.step_texts[c]);
        write_candidate(sizes, hone_keyset_key(&set->policies, c), set->candidates[c]);
    }
    hone_bytes_puts(&writer->parts.candidates, "\n");
    for (size_t s = 0; s < tuned.count; s++)
        write_size(sizes, &tuned, s);
}

static void write_sets(struct size_writer *sizes)
{
    struct hone_header_writer *writer = sizes->writer;
    const struct hone_policy_sets *sets = &sizes->sets;
    for (size_t s = 0; s < sets->count; s++)
        write_set(sizes, &sets->items[s]);
    for (size_t b = 0; b < sets->ban_count; b++)
        hone_header_write_ban(writer, sets->bans[b], sets->items[sets->bans[b].entry].first->sm);
    hone_bytes_puts(&writer->parts.entry_fields,
                    "    int candidate_count, size_count, first_candidate, first_position, first_loss;");
    hone_bytes_puts(&writer->parts.columns, "candidates, sizes, and where they start in the arrays below");
    hone_bytes_printf(&writer->parts.part_count, "%u", sizes->part_count);
    hone_bytes_printf(&writer->parts.policy_count, "%zu", sizes->policies.count);
    for (uint32_t p = 0; p < writer->table->layout.parameter_count; p++)
        hone_bytes_printf(&writer->parts.zeros, "%s(%s)0", p ? ", " : "", writer->columns[p].type);
}

bool hone_header_write_sizes(struct hone_header_writer *writer, struct hone_error *error)
{
    struct size_writer *sizes = hone_arena_alloc(&writer->arena, 1, sizeof *sizes);
    sizes->writer = writer;
    sizes->policies.key_bytes = writer->table->layout.parameter_count * sizeof(hone_choice);
    sizes->rules.key_bytes = sizeof(size_t);
    bool built =
        declare_variables(sizes, error) && hone_policy_sets_build(&sizes->sets, writer->table, sizes->names, error);
    if (built)
        write_sets(sizes);
    hone_policy_sets_free(&sizes->sets);
    hone_keyset_clear(&sizes->policies);
    hone_keyset_clear(&sizes->rules);
    return built;
}
