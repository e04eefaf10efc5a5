#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "core/space/group.h"

enum {
    LISTING_STEPS = 200000000, /* a few seconds of work */
    TRIES_PER_SHARD = 100,
};

/* A number is hashed as a double, so that it stays the same when a new value turns its parameter's integers to floats.
 */
static uint64_t hash_value(const char *name, struct hone_value value)
{
    struct hone_bytes bytes = {0};
    hone_put_text(&bytes, name);
    if (hone_value_is_number(value))
        hone_put_f64(&bytes, hone_value_real(value));
    else
        hone_put_text(&bytes, value.string);
    uint64_t hash = XXH64(bytes.data, bytes.size, 0);
    hone_bytes_free(&bytes);
    return hash;
}

static struct hone_space *begin_space(const struct hone_layout *layout, struct hone_shard shard)
{
    struct hone_space *space = hone_alloc(1, sizeof *space);
    space->rules.layout = layout;
    space->shard = shard;
    if (shard.count <= 1)
        return space;
    space->value_hashes = hone_arena_alloc(&space->arena, layout->parameter_count, sizeof(uint64_t *));
    for (uint32_t p = 0; p < layout->parameter_count; p++) {
        const struct hone_dimension *parameter = &layout->dimensions[p];
        space->value_hashes[p] = hone_arena_alloc(&space->arena, parameter->count, sizeof(uint64_t));
        for (hone_choice c = 0; c < parameter->count; c++)
            space->value_hashes[p][c] = hash_value(parameter->name, parameter->values[c]);
    }
    return space;
}

bool hone_space_in_shard(const struct hone_space *space, const hone_choice *configuration)
{
    if (!space->value_hashes)
        return true;
    uint64_t sum = 0;
    for (uint32_t p = 0; p < space->rules.layout->parameter_count; p++)
        sum += space->value_hashes[p][configuration[p]];
    return hone_mix(sum) % space->shard.count == space->shard.index;
}

static void set_count(struct hone_space *space, size_t count)
{
    space->size.valid = (double)count;
    space->size.valid_count = (int64_t)count;
}

static void product_at(const struct hone_space *space, uint32_t number, hone_choice *configuration)
{
    for (uint32_t g = space->group_count; g-- > 0;) {
        uint32_t rows = (uint32_t)space->groups[g].valid;
        hone_group_at(&space->groups[g], number % rows, configuration);
        number /= rows;
    }
}

static void cut_shard(struct hone_space *space)
{
    space->all = hone_group_of_all(&space->rules, &space->arena);
    if (!space->is_listed) {
        space->size.valid /= space->shard.count;
        space->size.valid_count = -1;
        space->size.exact = false;
        return;
    }
    size_t count = 0, capacity = 0;
    hone_choice configuration[HONE_MAX_DIMENSIONS] = {0};
    for (uint32_t number = 0; number < space->size.valid_count; number++) {
        product_at(space, number, configuration);
        if (hone_space_in_shard(space, configuration))
            *HONE_APPEND(space->numbers, count, capacity) = number;
    }
    set_count(space, count);
}

/* Puts the condition's place, and the variant if there are several, in front of the message. */
static bool fail_at_condition(const struct hone_space_spec *spec, uint32_t condition, struct hone_error *error)
{
    const struct hone_layout *layout = spec->layout;
    if (hone_layout_variant_count(layout) > 1) {
        hone_choice point[HONE_MAX_DIMENSIONS] = {0};
        hone_layout_set_workload(layout, spec->variant * hone_layout_case_count(layout), point);
        struct hone_bytes variant = {0};
        hone_layout_format(layout, point, layout->parameter_count, hone_first_case_axis(layout), &variant);
        hone_fail_at(error, "for %s", hone_bytes_text(&variant));
        hone_bytes_free(&variant);
    }
    return hone_fail_at(error, "%s", spec->conditions[condition].place);
}

/* Names the first condition that is known to leave nothing. */
static bool refuse_empty(const struct hone_space_spec *spec, struct hone_error *error)
{
    struct hone_space_size *left = hone_alloc(spec->condition_count, sizeof *left);
    hone_space_survey(spec, spec->condition_count - 1, left);
    uint32_t c = 0;
    while (c + 1 < spec->condition_count && left[c].valid_count != 0)
        c++;
    hone_fail(error, HONE_FAULT_INPUT, "\"%.500s\" leaves no configuration%s; relax it, or add values that meet it",
              hone_expr_text(spec->conditions[c].expr),
              c > 0 && left[c - 1].valid < left[c - 1].cartesian ? " of those that the conditions before it allow"
                                                                 : "");
    free(left);
    return fail_at_condition(spec, c, error);
}

/* Names the rule that is tested last, which is the one that most needs splitting. */
static bool refuse_undecided(const struct hone_space *space, const struct hone_space_spec *spec,
                             const struct hone_group *group, struct hone_error *error)
{
    uint32_t c = group->rules[group->stage_starts[group->depth + 1] - 1]->condition;
    const char *text = hone_expr_text(spec->conditions[c].expr);
    if (space->was_stopped)
        hone_fail(error, HONE_FAULT_SYSTEM,
                  "the time ran out while hone looked for values that meet \"%.500s\"; raise the time limit", text);
    else
        hone_fail(error, HONE_FAULT_INPUT,
                  "hone cannot tell whether any values meet \"%.500s\", as %.3g combinations are too many to try; "
                  "split it into conditions on fewer parameters, or give them fewer values",
                  text, group->cartesian);
    return fail_at_condition(spec, c, error);
}

static bool refuse_fault(const struct hone_space *space, const struct hone_space_spec *spec,
                         const struct hone_group *group, struct hone_error *error)
{
    const struct hone_rule *rule = group->faulty;
    struct hone_cursor cursor;
    hone_cursor_init(&cursor, &space->rules);
    hone_cursor_load(&cursor, group, group->faulty_row, group->depth);
    struct hone_bytes values = {0};
    for (uint32_t p = 0; p < spec->layout->parameter_count; p++) {
        if (hone_expr_uses(rule->expr, p, 1)) {
            hone_bytes_puts(&values, values.size ? " " : ", with ");
            hone_layout_format(spec->layout, cursor.choices, p, p + 1, &values);
        }
    }
    struct hone_error cause = {0};
    bool truth;
    hone_expr_truth(rule->expr, cursor.slots, &truth, &cause);
    hone_fail(error, HONE_FAULT_INPUT, "%s%s; correct the condition%s", cause.message, hone_bytes_text(&values),
              values.size ? ", or add one that rules this out" : "");
    hone_bytes_free(&values);
    return fail_at_condition(spec, rule->condition, error);
}

static bool build(struct hone_space *space, const struct hone_space_spec *spec, struct hone_error *error)
{
    hone_rules_init(&space->rules, spec, &space->arena);
    space->groups = hone_partition(&space->rules, &space->arena, &space->group_count);
    for (uint32_t g = 0; g < space->group_count; g++) {
        struct hone_group *group = &space->groups[g];
        hone_group_count(group, &space->rules, LISTING_STEPS, true);
        space->was_stopped |= !group->exact && hone_rules_must_stop(&space->rules);
        if (space->was_stopped && spec->is_interrupted && spec->is_interrupted(error))
            return false;
        if (group->valid == 0)
            return group->exact ? refuse_empty(spec, error) : refuse_undecided(space, spec, group, error);
    }
    space->size = hone_size_of_product(spec->layout, space->groups, space->group_count);
    space->is_listed = space->size.valid <= HONE_MAX_LISTED;
    for (uint32_t g = 0; g < space->group_count; g++) {
        if (space->groups[g].faulty)
            return refuse_fault(space, spec, &space->groups[g], error);
        space->is_listed &= space->groups[g].levels != NULL;
    }
    if (space->value_hashes)
        cut_shard(space);
    return true;
}

struct hone_space *hone_space_create(const struct hone_space_spec *spec, struct hone_error *error)
{
    struct hone_space *space = begin_space(spec->layout, spec->shard);
    if (build(space, spec, error))
        return space;
    hone_space_destroy(space);
    return NULL;
}

struct hone_space *hone_space_create_from_list(const struct hone_layout *layout, const hone_choice *configurations,
                                               size_t count, struct hone_shard shard)
{
    struct hone_space *space = begin_space(layout, shard);
    space->list.key_bytes = layout->parameter_count * sizeof *configurations;
    for (size_t i = 0; i < count; i++) {
        const hone_choice *configuration = configurations + i * layout->parameter_count;
        if (hone_layout_are_current(layout, configuration, 0, layout->parameter_count) &&
            hone_space_in_shard(space, configuration))
            hone_keyset_add(&space->list, configuration, NULL);
    }
    space->size = hone_size_of_product(layout, NULL, 0);
    space->is_listed = true;
    set_count(space, space->list.count);
    return space;
}

void hone_space_destroy(struct hone_space *space)
{
    if (!space)
        return;
    for (uint32_t g = 0; g < space->group_count; g++)
        hone_group_free(&space->groups[g]);
    hone_keyset_clear(&space->list);
    hone_arena_clear(&space->arena);
    free(space->numbers);
    free(space);
}

const struct hone_layout *hone_space_layout(const struct hone_space *space)
{
    return space->rules.layout;
}

struct hone_space_size hone_space_size(const struct hone_space *space)
{
    return space->size;
}

bool hone_space_is_listed(const struct hone_space *space)
{
    return space->is_listed;
}

bool hone_space_require_listed(const struct hone_space *space, struct hone_error *error)
{
    if (space->is_listed)
        return true;
    struct hone_space_size size = hone_size_of_product(space->rules.layout, space->groups, space->group_count);
    const char *qualifier = hone_space_size_qualifier(size);
    if (size.valid > HONE_MAX_LISTED)
        return hone_fail(error, HONE_FAULT_INPUT, "%s%.3g configurations are too many to sweep", qualifier, size.valid);
    return hone_fail(error, HONE_FAULT_INPUT,
                     "%s%.3g configurations are valid, but to find them all among %.3g would take %s", qualifier,
                     size.valid, size.cartesian,
                     space->was_stopped ? "too much of the time limit"
                                        : "too long, unless the conditions are split into ones on fewer parameters");
}

uint64_t hone_space_count(const struct hone_space *space)
{
    return space->size.valid < 0x1p64 ? (uint64_t)space->size.valid : UINT64_MAX;
}

void hone_space_at(const struct hone_space *space, uint64_t number, hone_choice *configuration)
{
    if (space->groups)
        product_at(space, space->numbers ? space->numbers[number] : (uint32_t)number, configuration);
    else
        memcpy(configuration, hone_keyset_key(&space->list, number), space->list.key_bytes);
}

bool hone_space_contains(const struct hone_space *space, const hone_choice *configuration)
{
    const struct hone_layout *layout = space->rules.layout;
    if (!space->groups)
        return hone_keyset_find(&space->list, configuration) != HONE_ABSENT;
    if (!hone_layout_are_current(layout, configuration, 0, layout->parameter_count) ||
        !hone_space_in_shard(space, configuration))
        return false;
    struct hone_cursor cursor;
    hone_cursor_init(&cursor, &space->rules);
    for (uint32_t p = 0; p < layout->parameter_count; p++)
        hone_cursor_set(&cursor, p, configuration[p]);
    bool truth = true;
    for (uint32_t r = 0; truth && r < space->rules.count; r++)
        hone_expr_truth(space->rules.rules[r].expr, cursor.slots, &truth, NULL);
    return truth;
}

bool hone_space_sample(const struct hone_space *space, struct hone_random *random, hone_choice *configuration)
{
    if (space->is_listed) {
        uint64_t count = hone_space_count(space);
        if (count)
            hone_space_at(space, hone_random_below(random, count), configuration);
        return count > 0;
    }
    struct hone_cursor cursor;
    hone_cursor_init(&cursor, &space->rules);
    for (uint64_t tries = 0; tries < (space->shard.count + UINT64_C(1)) * TRIES_PER_SHARD; tries++) {
        for (uint32_t g = 0; g < space->group_count; g++)
            hone_group_sample(&space->groups[g], random, &cursor);
        if (hone_space_in_shard(space, cursor.choices)) {
            memcpy(configuration, cursor.choices, space->rules.layout->parameter_count * sizeof *configuration);
            return true;
        }
    }
    return false;
}
