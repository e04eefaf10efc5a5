/* With Select axes, a row of the header is a *set* of policies: those of one architecture and one family of workloads,
 * for all sizes. Its entries in the table, one for each tuned size, have the policies of the cover. Reserves are added
 * for sizes that the conditions forbid to all of those. */
#ifndef HONE_IO_EXPORT_HEADER_SETS_H
#define HONE_IO_EXPORT_HEADER_SETS_H

#include "io/export/header/rules.h"

struct hone_policy_set {
    const struct hone_policy_entry *first; /* for the architecture and the compile-time axes */
    struct hone_bucket entries;
    size_t family;
    struct hone_bucket tuned; /* the entries whose results count: its own, or for defaults all those of the family */
    struct hone_rule_source source;
    struct hone_keyset policies; /* numbers the candidates */
    struct hone_candidate {
        size_t rule;
        bool is_pinned; /* it has failed at some size, so it serves only those that it was chosen for */
    } * candidates;
    size_t candidate_capacity;
};

struct hone_policy_sets {
    struct hone_policy_table *table;
    struct hone_policy_set *items; /* by architecture, and the defaults last */
    size_t count;
    struct hone_policy_ban *bans; /* by the numbers of sets */
    size_t ban_count, ban_capacity;
    struct hone_rulebook book;
    struct hone_keyset failures; /* see sets.c */
};

/* Gives the tuned entries of each set the fewest policies that serve them. */
void hone_policy_cover(struct hone_policy_table *table);

/* Fills zeroed sets from a finished table. `names` are those of the rules' variables. Free them also after a failure.
 */
bool hone_policy_sets_build(struct hone_policy_sets *sets, struct hone_policy_table *table, const char *const *names,
                            struct hone_error *error);
void hone_policy_sets_free(struct hone_policy_sets *sets);

/* Whether a configuration has failed at the workload of an entry: on its architecture, or for defaults on any. */
bool hone_policy_has_failed(const struct hone_policy_sets *sets, const struct hone_policy_entry *entry,
                            const hone_choice *configuration);

/* For reserves.c */

/* Whether a configuration has failed at any size of the set, other than as `unsupported`. */
bool hone_policy_set_distrusts(const struct hone_policy_sets *sets, const struct hone_policy_set *set,
                               const hone_choice *configuration);
bool hone_policy_set_find_rule(struct hone_policy_sets *sets, const struct hone_policy_set *set,
                               const hone_choice *configuration, size_t *rule, struct hone_error *error);
bool hone_policy_set_add(struct hone_policy_sets *sets, struct hone_policy_set *set, const hone_choice *configuration,
                         struct hone_error *error);
bool hone_policy_set_add_reserves(struct hone_policy_sets *sets, struct hone_policy_set *set, struct hone_error *error);

#endif
