/* Splits a space into groups, and orders each group's parameters so that its rules prune early. */
#include <math.h>

#include "core/space/group.h"

enum {
    NO_GROUP = HONE_MAX_DIMENSIONS, /* the label of a rule that reads no parameter */
    EVERY_GROUP,
};

/* A parameter's label is the lowest parameter of its group. */
struct labels {
    const struct hone_rules *rules;
    uint32_t of[HONE_MAX_DIMENSIONS];
};

static void join(struct labels *labels, uint32_t a, uint32_t b)
{
    uint32_t kept = HONE_MIN(labels->of[a], labels->of[b]), dropped = HONE_MAX(labels->of[a], labels->of[b]);
    for (uint32_t p = dropped; kept != dropped && p < labels->rules->layout->parameter_count; p++)
        if (labels->of[p] == dropped)
            labels->of[p] = kept;
}

static bool has_label(const struct labels *labels, const struct hone_rule *rule, uint32_t label)
{
    return label == EVERY_GROUP || label == (rule->parameter_count ? labels->of[rule->parameters[0]] : NO_GROUP);
}

static uint32_t count_unchosen(const struct hone_rule *rule, const bool *chosen)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < rule->parameter_count; i++)
        count += !chosen[rule->parameters[i]];
    return count;
}

/* Moves the rules that can now be tested to the end of the staged ones. */
static void stage_rules(struct hone_group *group, uint32_t stage, uint32_t rule_count, const bool *chosen)
{
    uint32_t staged = group->stage_starts[stage];
    for (uint32_t r = staged; r < rule_count; r++) {
        const struct hone_rule *rule = group->rules[r];
        if (count_unchosen(rule, chosen) == 0) {
            group->rules[r] = group->rules[staged];
            group->rules[staged++] = rule;
        }
    }
    group->stage_starts[stage + 1] = staged;
}

/* Puts at `place` the parameter that brings the waiting rules nearest to being tested; of equals, the one with the
 * fewest values. */
static void choose_parameter(struct hone_group *group, uint32_t place, uint32_t rule_count, bool *chosen,
                             const struct hone_dimension *dimensions)
{
    double merits[HONE_MAX_DIMENSIONS] = {0};
    for (uint32_t r = group->stage_starts[place + 1]; r < rule_count; r++) {
        const struct hone_rule *rule = group->rules[r];
        uint32_t unchosen = count_unchosen(rule, chosen);
        double merit = ldexp(unchosen < rule->parameter_count ? 2 : 1, -2 * (int)unchosen);
        for (uint32_t i = 0; i < rule->parameter_count; i++)
            merits[rule->parameters[i]] += merit;
    }
    uint32_t *best = &group->parameters[place];
    for (uint32_t *other = best + 1; other < group->parameters + group->depth; other++) {
        uint32_t p = *other;
        if (merits[p] > merits[*best] ||
            (merits[p] == merits[*best] && dimensions[p].count < dimensions[*best].count)) {
            *other = *best;
            *best = p;
        }
    }
    chosen[*best] = true;
}

static struct hone_group make_group(const struct labels *labels, uint32_t label, struct hone_arena *arena)
{
    const struct hone_layout *layout = labels->rules->layout;
    struct hone_group group = {.cartesian = 1};
    uint32_t parameters[HONE_MAX_DIMENSIONS], rule_count = 0;
    for (uint32_t p = 0; p < layout->parameter_count; p++) {
        if (label == EVERY_GROUP || labels->of[p] == label) {
            parameters[group.depth++] = p;
            group.cartesian *= layout->dimensions[p].count;
        }
    }
    group.parameters = hone_arena_duplicate(arena, parameters, group.depth, sizeof *parameters);
    group.seeds.key_bytes = group.depth * sizeof(hone_choice);
    group.faulty_row = hone_arena_alloc(arena, group.depth, sizeof *group.faulty_row);
    group.stage_starts = hone_arena_alloc(arena, group.depth + 2, sizeof *group.stage_starts);
    group.rules = hone_arena_alloc(arena, labels->rules->count, sizeof(struct hone_rule *));
    for (uint32_t r = 0; r < labels->rules->count; r++)
        if (has_label(labels, &labels->rules->rules[r], label))
            group.rules[rule_count++] = &labels->rules->rules[r];

    bool chosen[HONE_MAX_DIMENSIONS] = {false};
    stage_rules(&group, 0, rule_count, chosen);
    for (uint32_t place = 0; place < group.depth; place++) {
        choose_parameter(&group, place, rule_count, chosen, layout->dimensions);
        stage_rules(&group, place + 1, rule_count, chosen);
    }
    hone_group_add_lookaheads(&group, labels->rules, arena);
    return group;
}

struct hone_group *hone_partition(const struct hone_rules *rules, struct hone_arena *arena, uint32_t *group_count)
{
    uint32_t parameter_count = rules->layout->parameter_count;
    struct labels labels = {.rules = rules};
    for (uint32_t p = 0; p < parameter_count; p++)
        labels.of[p] = p;
    for (const struct hone_rule *rule = rules->rules; rule < rules->rules + rules->count; rule++)
        for (uint32_t i = 1; i < rule->parameter_count; i++)
            join(&labels, rule->parameters[0], rule->parameters[i]);

    struct hone_group *groups = hone_arena_alloc(arena, parameter_count + 1, sizeof *groups);
    groups[0] = make_group(&labels, NO_GROUP, arena);
    *group_count = 1;
    for (uint32_t p = 0; p < parameter_count; p++)
        if (labels.of[p] == p)
            groups[(*group_count)++] = make_group(&labels, p, arena);
    return groups;
}

struct hone_group hone_group_of_all(const struct hone_rules *rules, struct hone_arena *arena)
{
    return make_group(&(struct labels){.rules = rules}, EVERY_GROUP, arena);
}
