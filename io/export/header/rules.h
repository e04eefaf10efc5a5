/* A *rule* is what the conditions ask of a size once the policy is known. A *size* is one number for each *part*: a
 * Select axis, or an item of its shapes. */
#ifndef HONE_IO_EXPORT_HEADER_RULES_H
#define HONE_IO_EXPORT_HEADER_RULES_H

#include "core/expr/residue.h"
#include "io/export/header/table.h"

enum {
    HONE_MAX_VARIABLES = HONE_MAX_DIMENSIONS * HONE_MAX_PARTS,
};

struct hone_size_rule {
    const struct hone_expr **terms; /* all must hold */
    size_t term_count;
    const char *text; /* in C; "" if there is no term */
};

/* The different rules of a table. Their variables are the parts, and then the axes that a lookup has as numbers. */
struct hone_rulebook {
    const struct hone_layout *layout;
    struct hone_expr_unknown unknowns[HONE_MAX_DIMENSIONS]; /* the Select axes first */
    uint32_t unknown_count, select_count, part_count, variable_count;
    const char *const *variable_names; /* in C */
    struct hone_size_rule *rules;
    size_t rule_capacity;
    struct hone_keyset texts; /* numbers the rules */
    struct hone_arena arena;
};

/* Whose conditions hold for a set of policies: one search for each store and device model. */
struct hone_rule_source {
    const struct hone_policy_search **searches;
    size_t search_count;
    bool is_for_defaults; /* those also serve types and constants that were not tuned, so the axes stay open */
};

/* Whether a rule can read the axis: as the size of a type, or as an integer. */
bool hone_is_number_axis(const struct hone_dimension *axis);

void hone_rulebook_init(struct hone_rulebook *book, const struct hone_layout *layout, const char *const *names);
void hone_rulebook_free(struct hone_rulebook *book);

/* Writes the value of each variable at a point of the table. */
void hone_rulebook_bind(const struct hone_rulebook *book, const hone_choice *point, struct hone_value *variables);

/* The slots of a search's problem at a point of the table, on the search's device. */
struct hone_value *hone_rulebook_slots(const struct hone_rulebook *book, const struct hone_policy_search *search,
                                       const hone_choice *point, struct hone_arena *arena);

/* The number of the rule for the configuration and compile-time axes of a point. It holds on each of the source's
 * devices, and for each value of the Runtime axes without Select. Fails if a condition cannot be written as C. */
bool hone_rulebook_find(struct hone_rulebook *book, const struct hone_rule_source *source, const hone_choice *point,
                        size_t *rule, struct hone_error *error);

bool hone_size_rule_holds(const struct hone_size_rule *rule, const struct hone_value *variables);

#endif
