/* Inside the format `header`: the text of a table, in parts. */
#ifndef HONE_IO_EXPORT_HEADER_WRITER_H
#define HONE_IO_EXPORT_HEADER_WRITER_H

#include "io/export/header/table.h"

/* The placeholders of problem.h.in, and then those of sized_lookup.h.in alone. */
// clang-format off
#define HONE_HEADER_PARTS(X) \
    X(enums) X(fields) X(equality) X(columns) X(entry_fields) X(entries) X(bans) X(archs) X(template) \
    X(axis_fields) X(axis_parameters) X(axis_fits) X(axis_names) X(axis_arguments) X(policy_columns) \
    X(policies) X(policy_count) X(zeros) X(candidates) X(positions) X(losses) X(rules) X(unused) X(wanted) \
    X(part_count) X(size_parameters) X(size_names) X(number_parameters) X(number_names) X(numbers_of_keys) \
    X(numbers_of_types) X(steps)
// clang-format on

struct hone_header_writer {
    struct hone_policy_table *table;
    const char *prefix;
    uint32_t size_axis; /* the first Select axis, or the number of dimensions */
    struct hone_keyset globals;
    struct hone_header_column { /* a dimension in source text */
        const char *name, *type;
        const char **literals; /* for each value */
    } columns[HONE_MAX_DIMENSIONS];
    struct {
#define X(part) struct hone_bytes part;
        HONE_HEADER_PARTS(X)
#undef X
    } parts;
    struct hone_arena arena;
};

/* write.c */

/* Begins a row with the architecture and the compile-time axes of an entry. `previous` is NULL for the first row. The
 * entry's speedups are left out if there are Select axes. */
void hone_header_begin_row(struct hone_header_writer *writer, const struct hone_policy_entry *entry,
                           const struct hone_policy_entry *previous);
void hone_header_write_policy(const struct hone_header_writer *writer, const hone_choice *configuration,
                              struct hone_bytes *text);
void hone_header_write_speedups(struct hone_header_writer *writer, const struct hone_policy_entry *entry,
                                struct hone_bytes *text);

/* `sm` is that of the banned row. */
void hone_header_write_ban(struct hone_header_writer *writer, struct hone_policy_ban ban, uint32_t sm);

/* write_sizes.c */

/* The rows, the bans and the parts of sized_lookup.h.in. */
bool hone_header_write_sizes(struct hone_header_writer *writer, struct hone_error *error);

#endif
