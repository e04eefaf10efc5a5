/* Tests rules before all their parameters are chosen. Else `1024 % (a * b * c * d) == 0` would prune nothing until d
 * is. */
#include "core/space/group.h"

enum {
    MOST_PROBES = 64,
};

static void open_parameters(const struct hone_rules *rules, const struct hone_rule *rule,
                            const struct hone_value_bounds **open)
{
    for (uint32_t i = 0; i < rule->parameter_count; i++)
        open[rule->parameters[i]] = &rules->bounds[rule->parameters[i]];
}

/* The first rule that reads the parameter and is false whatever the open ones are, or NULL. */
static struct hone_rule *find_false_rule(const struct hone_rules *rules, const struct hone_cursor *cursor,
                                         uint32_t parameter, const struct hone_value_bounds *const *open)
{
    for (struct hone_rule *rule = rules->rules; rule < rules->rules + rules->count; rule++)
        for (uint32_t i = 0; i < rule->parameter_count; i++)
            if (rule->parameters[i] == parameter && hone_expr_is_always_false(rule->expr, cursor->slots, open))
                return rule;
    return NULL;
}

/* Leaves out of a parameter's bounds the values that some rule rejects whatever the others are. After `b > 0`, a
 * division by b cannot fault, and so its rule may prune. */
static void narrow_bounds(struct hone_rules *rules, uint32_t parameter, const struct hone_value_bounds **open)
{
    struct hone_cursor cursor;
    hone_cursor_init(&cursor, rules);
    struct hone_value_bounds narrow = rules->bounds[parameter];
    open[parameter] = NULL;
    for (hone_choice choice = 0, kept = 0; choice < cursor.dimensions[parameter].count; choice++) {
        if (hone_rules_must_stop_at(rules, choice)) {
            narrow = rules->bounds[parameter];
            break;
        }
        hone_cursor_set(&cursor, parameter, choice);
        struct hone_value_bounds its = hone_bounds_of_value(cursor.slots[parameter]);
        struct hone_rule *rule = find_false_rule(rules, &cursor, parameter, open);
        if (rule)
            rule->rejects_a_value = true;
        else
            narrow = kept++ ? hone_bounds_join(narrow, its) : its;
    }
    rules->bounds[parameter] = narrow;
    open[parameter] = &rules->bounds[parameter];
}

void hone_rules_find_bounds(struct hone_rules *rules)
{
    const struct hone_layout *layout = rules->layout;
    const struct hone_value_bounds *open[HONE_MAX_DIMENSIONS] = {NULL};
    for (const struct hone_rule *rule = rules->rules; rule < rules->rules + rules->count; rule++)
        if (rule->parameter_count > 1)
            open_parameters(rules, rule, open);
    for (uint32_t p = 0; p < layout->parameter_count; p++)
        if (open[p])
            rules->bounds[p] = hone_bounds_of_values(layout->dimensions[p].values, layout->dimensions[p].count);
    for (uint32_t p = 0; p < layout->parameter_count; p++)
        if (open[p])
            narrow_bounds(rules, p, open);
}

/* Tries the first values, the last ones and some random ones. A lookahead that rejects none of them, like that of
 * `(a + b) % 5 == 0`, would cost more than it saves. */
static bool prunes(const struct hone_rule *lookahead, const struct hone_rules *rules)
{
    struct hone_random random = {0};
    struct hone_cursor cursor;
    hone_cursor_init(&cursor, rules);
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        for (uint32_t i = 0; i < lookahead->parameter_count; i++) {
            uint32_t p = lookahead->parameters[i], count = cursor.dimensions[p].count;
            hone_cursor_set(&cursor, p,
                            probe < 2 ? probe * (count - 1) : (hone_choice)hone_random_below(&random, count));
        }
        if (hone_rule_test(lookahead, &cursor) == HONE_TRUTH_FALSE)
            return true;
    }
    return false;
}

/* The lookahead of a rule at a stage before its own. NULL if the stage tells it nothing new, or too little. */
static const struct hone_rule *make_lookahead(const struct hone_group *group, const struct hone_rules *rules,
                                              const struct hone_rule *rule, uint32_t stage, struct hone_arena *arena)
{
    const struct hone_value_bounds *open[HONE_MAX_DIMENSIONS] = {NULL};
    open_parameters(rules, rule, open);
    if (!open[group->parameters[stage - 1]])
        return NULL;

    struct hone_rule lookahead = {rule->expr, rule->condition,
                                  .parameters = hone_arena_alloc(arena, stage, sizeof *lookahead.parameters)};
    for (uint32_t place = 0; place < stage; place++) {
        if (open[group->parameters[place]])
            lookahead.parameters[lookahead.parameter_count++] = group->parameters[place];
        open[group->parameters[place]] = NULL;
    }
    lookahead.open = hone_arena_duplicate(arena, open, rules->layout->count, sizeof(struct hone_value_bounds *));
    return rule->rejects_a_value || prunes(&lookahead, rules)
               ? hone_arena_duplicate(arena, &lookahead, 1, sizeof lookahead)
               : NULL;
}

void hone_group_add_lookaheads(struct hone_group *group, const struct hone_rules *rules, struct hone_arena *arena)
{
    const struct hone_rule **plain = group->rules;
    uint32_t plain_count = group->stage_starts[group->depth + 1], room = plain_count, count = 0, next = 0;
    for (uint32_t r = 0; r < plain_count; r++)
        room += plain[r]->parameter_count;
    group->rules = hone_arena_alloc(arena, room, sizeof(struct hone_rule *));
    for (uint32_t stage = 0; stage <= group->depth; stage++) {
        while (next < group->stage_starts[stage + 1])
            group->rules[count++] = plain[next++];
        for (uint32_t r = next; stage > 0 && r < plain_count; r++)
            if ((group->rules[count] = make_lookahead(group, rules, plain[r], stage, arena)))
                count++;
        group->stage_starts[stage + 1] = count;
    }
}
