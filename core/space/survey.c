/* The size of a space, and what its conditions remove. */
#include "core/space/group.h"

/* A survey counts once for each condition, and only to inform, so it takes less care than a listing. */
enum {
    SURVEY_STEPS = 10000000, /* for all conditions together */
    FEWEST_STEPS = 1500000,  /* for each: enough for two parameters of a thousand values */
    SURVEY_HASTE = 8,
};

/* -1 stands for a number that is not known. */
static int64_t multiply_counts(int64_t a, int64_t b)
{
    int64_t product;
    if (a == 0 || b == 0)
        return 0;
    return a < 0 || b < 0 || __builtin_mul_overflow(a, b, &product) ? -1 : product;
}

struct hone_space_size hone_size_of_product(const struct hone_layout *layout, const struct hone_group *groups,
                                            uint32_t count)
{
    struct hone_space_size size = {.cartesian = 1, .valid = 1, .exact = true, .cartesian_count = 1, .valid_count = 1};
    for (uint32_t p = 0; p < layout->parameter_count; p++) {
        size.cartesian *= layout->dimensions[p].count;
        size.cartesian_count = multiply_counts(size.cartesian_count, layout->dimensions[p].count);
    }
    for (const struct hone_group *group = groups; group && group < groups + count; group++) {
        size.valid = group->valid == 0 ? 0 : size.valid * group->valid;
        size.valid_count = multiply_counts(size.valid_count, group->exact ? (int64_t)group->valid : -1);
        size.exact &= group->exact;
        size.is_lower_bound |= group->is_lower_bound;
    }
    size.exact |= size.valid_count == 0;
    size.is_lower_bound &= !size.exact;
    return size;
}

const char *hone_space_size_qualifier(struct hone_space_size size)
{
    return size.exact ? "" : size.is_lower_bound ? "at least " : "about ";
}

static bool has_condition(const struct hone_group *group, uint32_t condition)
{
    for (uint32_t r = 0; r < group->stage_starts[group->depth + 1]; r++)
        if (group->rules[r]->condition == condition)
            return true;
    return false;
}

void hone_space_survey(const struct hone_space_spec *spec, uint32_t count, struct hone_space_size *left)
{
    /* Adding a condition changes only its own groups, so the other groups' counts are cached, by parameter. */
    struct {
        double valid;
        bool exact, is_lower_bound;
    } known[HONE_MAX_DIMENSIONS + 1] = {0};
    struct hone_space_spec first = *spec;
    for (uint32_t c = 0; c < count; c++) {
        struct hone_arena scratch = {0};
        struct hone_rules rules;
        uint32_t group_count;
        first.condition_count = c + 1;
        hone_rules_init(&rules, &first, &scratch);
        rules.haste = SURVEY_HASTE;
        struct hone_group *groups = hone_partition(&rules, &scratch, &group_count);
        for (struct hone_group *group = groups; group < groups + group_count; group++) {
            uint32_t key = group->depth ? group->parameters[0] : HONE_MAX_DIMENSIONS;
            if (c == 0 || has_condition(group, c)) {
                hone_group_count(group, &rules, HONE_MAX(SURVEY_STEPS / count, FEWEST_STEPS), false);
                hone_group_free(group);
                known[key].valid = group->valid;
                known[key].exact = group->exact;
                known[key].is_lower_bound = group->is_lower_bound;
            }
            group->valid = known[key].valid;
            group->exact = known[key].exact;
            group->is_lower_bound = known[key].is_lower_bound;
        }
        left[c] = hone_size_of_product(spec->layout, groups, group_count);
        hone_arena_clear(&scratch);
    }
}
