/* Inside core/space: a *group* is a set of parameters that conditions tie together. Groups are independent, so a space
 * is the product of its groups. */
#ifndef HONE_CORE_SPACE_GROUP_H
#define HONE_CORE_SPACE_GROUP_H

#include "core/base/keyset.h"
#include "core/expr/bounds.h"
#include "core/space/space.h"

enum {
    HONE_STEPS_BETWEEN_LOOKS = 16384, /* at the clock and for an interruption */
};

/* A condition, or one of the parts of `a and b`. */
struct hone_rule {
    const struct hone_expr *expr;
    uint32_t condition;
    uint32_t *parameters, parameter_count; /* those that it reads and that have several values */
    bool is_false_on_fault;                /* as its condition is */
    bool rejects_a_value;                  /* of some parameter, whatever the others are */

    /* Not NULL for a *lookahead*: a copy of a rule that is tested before all its parameters are chosen, to prune early.
     * `parameters` then lists the chosen ones, and open[p] bounds each other parameter p. */
    const struct hone_value_bounds **open;
};

/* All rules of a space, in the order of their conditions. */
struct hone_rules {
    const struct hone_layout *layout;
    struct hone_rule *rules;
    uint32_t count;
    struct hone_value_bounds
        bounds[HONE_MAX_DIMENSIONS];              /* of each parameter's values, less those that no row can have */
    struct hone_value slots[HONE_MAX_DIMENSIONS]; /* the variant's axes, and each parameter's first value */
    uint32_t haste; /* divides the work that is spent on an estimate; 1 for a space that is searched */
    double deadline_s;
    hone_interruption *is_interrupted;
};

/* A partly chosen configuration, both as choices and as the values that expressions read. */
struct hone_cursor {
    const struct hone_dimension *dimensions;
    hone_choice choices[HONE_MAX_DIMENSIONS];
    struct hone_value slots[HONE_MAX_DIMENSIONS];
};

/* A *row* is a choice for each parameter of a group. Valid rows are the leaves of a tree, a level for each. */
struct hone_level {
    struct hone_link {
        uint32_t parent;
        hone_choice choice;
    } * links;
    uint32_t count, capacity;
};

struct hone_group {
    uint32_t depth;
    uint32_t *parameters;           /* `depth` of them, in the order in which they are chosen */
    const struct hone_rule **rules; /* by *stage*: the number of parameters chosen when a rule can first be tested */
    uint32_t *stage_starts;         /* stage s has rules [stage_starts[s], stage_starts[s + 1]) */

    double cartesian, valid;
    bool exact, is_lower_bound;
    struct hone_level *levels; /* NULL unless the group is listed */
    struct hone_keyset seeds;  /* some valid rows, where sampling can start */

    const struct hone_rule *faulty; /* cannot be evaluated for `faulty_row`, which no other rule rejects */
    hone_choice *faulty_row;
};

/* In this order, so that the verdict on several rules is the maximum of their verdicts. */
enum hone_truth {
    HONE_TRUTH_TRUE,
    HONE_TRUTH_FAULT, /* no rule is false, but one cannot be evaluated */
    HONE_TRUTH_FALSE,
};

/* rules.c */

void hone_rules_init(struct hone_rules *rules, const struct hone_space_spec *spec, struct hone_arena *arena);
void hone_cursor_init(struct hone_cursor *cursor, const struct hone_rules *rules);

/* Whether the deadline has passed or an interruption has come. */
bool hone_rules_must_stop(const struct hone_rules *rules);

/* The same for a long loop, which passes its count. It looks only now and then, so a small space is always listed. */
static inline bool hone_rules_must_stop_at(const struct hone_rules *rules, uint64_t step)
{
    return (step + 1) % HONE_STEPS_BETWEEN_LOOKS == 0 && hone_rules_must_stop(rules);
}

static inline void hone_cursor_set(struct hone_cursor *cursor, uint32_t parameter, hone_choice choice)
{
    cursor->choices[parameter] = choice;
    cursor->slots[parameter] = cursor->dimensions[parameter].values[choice];
}

/* Sets the group's first `count` parameters from a row, or writes a row from them. */
void hone_cursor_load(struct hone_cursor *cursor, const struct hone_group *group, const hone_choice *row,
                      uint32_t count);
void hone_cursor_save(const struct hone_cursor *cursor, const struct hone_group *group, hone_choice *row,
                      uint32_t count);

/* The verdict on a rule that cannot be evaluated. One that overflows may still be false by its bounds. */
enum hone_truth hone_rule_judge_fault(const struct hone_rule *rule, const struct hone_cursor *cursor);

static inline enum hone_truth hone_rule_test(const struct hone_rule *rule, const struct hone_cursor *cursor)
{
    if (rule->open)
        return hone_expr_is_always_false(rule->expr, cursor->slots, rule->open) ? HONE_TRUTH_FALSE : HONE_TRUTH_TRUE;
    bool truth;
    if (!hone_expr_truth(rule->expr, cursor->slots, &truth, NULL))
        return hone_rule_judge_fault(rule, cursor);
    return truth ? HONE_TRUTH_TRUE : HONE_TRUTH_FALSE;
}

/* Tests the rules of stages `first` to `last`. */
enum hone_truth hone_group_test(const struct hone_group *group, uint32_t first, uint32_t last,
                                const struct hone_cursor *cursor);

/* Adds the cursor's row, which no rule rejects. The first for which a rule faults becomes `faulty_row`. */
void hone_group_add_seed(struct hone_group *group, const struct hone_cursor *cursor);

/* partition.c */

/* The groups that the rules make, not yet counted. The first has no parameter, and the rules that read none; the
 * others follow in the order of their lowest parameters. */
struct hone_group *hone_partition(const struct hone_rules *rules, struct hone_arena *arena, uint32_t *group_count);

/* One group of all parameters and rules. */
struct hone_group hone_group_of_all(const struct hone_rules *rules, struct hone_arena *arena);

/* lookahead.c */

/* Sets the bounds of all parameters. */
void hone_rules_find_bounds(struct hone_rules *rules);

/* Adds to the stages of a group the lookaheads of its rules. */
void hone_group_add_lookaheads(struct hone_group *group, const struct hone_rules *rules, struct hone_arena *arena);

/* listing.c */

/* Counts the group if that takes at most about `most_steps`, and else estimates it. Lists it too if that is wanted and
 * it has at most HONE_MAX_LISTED rows. Rows with a fault count as valid. */
void hone_group_count(struct hone_group *group, const struct hone_rules *rules, uint64_t most_steps, bool list);

/* Writes a listed group's parameters into a configuration. */
void hone_group_at(const struct hone_group *group, uint32_t number, hone_choice *configuration);

void hone_group_free(struct hone_group *group);

/* sampling.c */

/* Adds seeds, and sets `valid` or else `is_lower_bound`. Returns about how many values counting would meet; it may be
 * far more if it has added no seed. */
double hone_group_estimate(struct hone_group *group, const struct hone_rules *rules);

/* Looks for more seeds of a group whose valid rows are too rare to estimate, and raises `valid` to their number. */
void hone_group_explore(struct hone_group *group, const struct hone_rules *rules);

/* Sets the group's parameters in cursor->choices. The group must not be empty. */
void hone_group_sample(const struct hone_group *group, struct hone_random *random, struct hone_cursor *cursor);

/* survey.c */

struct hone_space_size hone_size_of_product(const struct hone_layout *layout, const struct hone_group *groups,
                                            uint32_t count);

/* space.c */

struct hone_space {
    struct hone_arena arena;
    struct hone_rules rules;
    struct hone_space_size size;
    bool is_listed, was_stopped;

    struct hone_group *groups; /* NULL for a space made from a list */
    uint32_t group_count;
    struct hone_keyset list; /* of that space's configurations in the shard */

    struct hone_shard shard;
    uint64_t **value_hashes; /* [parameter][choice]; NULL for the whole space */
    uint32_t *numbers;       /* of a listed shard's configurations in the product of the groups */
    struct hone_group all;   /* a shard ties all parameters together */
};

bool hone_space_in_shard(const struct hone_space *space, const hone_choice *configuration);

#endif
