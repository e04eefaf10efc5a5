#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/keyset.h"
#include "core/space/space.h"
#include "tests/support/unit.h"

enum {
    MOST = 40,
};

/* A problem with parameters p0, p1 and so on. */
struct problem {
    struct hone_arena arena;
    struct hone_dimension dimensions[MOST];
    struct hone_name names[MOST];
    struct hone_layout layout;
    struct hone_condition conditions[MOST];
    struct hone_space_spec spec;
    struct hone_error error;
};

static struct problem *problem_create(uint32_t parameter_count, const char *values)
{
    struct problem *problem = hone_alloc(1, sizeof *problem);
    struct hone_value list;
    assert_true(
        hone_expr_evaluate(hone_expr_compile(values, NULL, &problem->arena, NULL), NULL, &problem->arena, &list, NULL));
    for (uint32_t p = 0; p < parameter_count; p++) {
        const char *name = hone_arena_format(&problem->arena, "p%u", p);
        problem->dimensions[p] =
            (struct hone_dimension){.name = name, .type = HONE_VALUE_INT, .values = list.items, .count = list.count};
        problem->names[p] = (struct hone_name){.name = name, .kind = HONE_NAME_SLOT, .slot = p};
    }
    problem->layout = (struct hone_layout){problem->dimensions, parameter_count, parameter_count};
    problem->spec = (struct hone_space_spec){.layout = &problem->layout, .conditions = problem->conditions};
    return problem;
}

static void problem_destroy(struct problem *problem, struct hone_space *space)
{
    hone_space_destroy(space);
    hone_arena_clear(&problem->arena);
    free(problem);
}

static void require(struct problem *problem, const char *text)
{
    struct hone_scope scope = {.names = problem->names, .name_count = problem->layout.count};
    uint32_t index = problem->spec.condition_count++;
    problem->conditions[index] =
        (struct hone_condition){hone_expr_compile(text, &scope, &problem->arena, NULL),
                                .place = hone_arena_format(&problem->arena, "Conditions[%u]", index)};
    assert_non_null(problem->conditions[index].expr);
}

static struct hone_space *build(struct problem *problem)
{
    struct hone_space *space = hone_space_create(&problem->spec, &problem->error);
    if (!space)
        fail_msg("%s", problem->error.message);
    return space;
}

/* Filters the product, in order. Returns false if a condition fails where none is false. */
static bool brute_force(const struct problem *problem, uint32_t condition_count, struct hone_keyset *valid)
{
    uint32_t count = problem->layout.count, p;
    hone_choice choices[MOST] = {0};
    bool is_sound = true;
    *valid = (struct hone_keyset){.key_bytes = count * sizeof *choices};
    do {
        struct hone_value slots[MOST];
        for (p = 0; p < count; p++)
            slots[p] = problem->dimensions[p].values[choices[p]];
        bool allowed = true, faulty = false, truth;
        for (uint32_t c = 0; c < condition_count; c++) {
            if (hone_expr_truth(problem->conditions[c].expr, slots, &truth, NULL))
                allowed &= truth;
            else
                faulty = true;
        }
        if (allowed)
            hone_keyset_add(valid, choices, NULL);
        is_sound &= !(allowed && faulty);
        for (p = count; p-- > 0 && ++choices[p] == problem->dimensions[p].count;)
            choices[p] = 0;
    } while (p != UINT32_MAX);
    return is_sound;
}

/* Puts a random parameter for each of A, B and C. */
static void require_pattern(struct problem *problem, const char *pattern, struct hone_random *random)
{
    struct hone_bytes text = {0};
    for (const char *c = pattern; *c; c++) {
        if (strchr("ABC", *c))
            hone_bytes_puts(&text, problem->names[hone_random_below(random, problem->layout.count)].name);
        else
            hone_bytes_append(&text, c, 1);
    }
    require(problem, hone_bytes_text(&text));
    hone_bytes_free(&text);
}

static struct problem *random_problem(struct hone_random *random)
{
    static const char *const patterns[] = {
        "A <= B",
        "A % B == 0",
        "A + B + C < 6",
        "A != 0",
        "A * B >= C",
        "1 <= A + B <= 4",
        "A < 3 and B > 0",
        "A == B",
        "A == 0 or B // A",
        "A in [1, B, C]",
        "2 > 1",
        "A * B * C == 6",
        "A - B * (C - 2) > 2",
        "A / B >= C",
        "A / (B + 1) + 0.5 < C",
        "(A - 2) * (B - 1) <= -1",
    };
    uint32_t count = 1 + (uint32_t)hone_random_below(random, 6);
    struct problem *problem = problem_create(count, "[1, 0, 2, 3]");
    for (uint32_t p = 0; p < count; p++)
        problem->dimensions[p].count = 1 + (uint32_t)hone_random_below(random, 4);
    for (uint64_t left = hone_random_below(random, 5); left; left--)
        require_pattern(problem, patterns[hone_random_below(random, HONE_COUNT_OF(patterns))], random);
    return problem;
}

/* Its lists are long enough to be pruned in blocks. */
static struct problem *random_tiling(struct hone_random *random)
{
    static const char *const patterns[] = {
        "72 % (p0 * p1 * p2) == 0",
        "not 60 % (A * B)",
        "A % (B * C) == 0",
        "A * 6 % (p0 * p1 * p2) == 0",
        "48 % p0 == 0 and (48 // p0) % p1 == 0",
        "36 / A % (B * C) == 0",
        "p0 * p1 * p2 == 48",
        "p0 * p1 * p2 <= 30",
        "A * B in (12, -18, 35)",
        "A == 0 or 40 % (A * B) == 0",
        "p0 * p1 * p2 != 0",
        "A > 0",
    };
    static const char *const lists[] = {"range(1, 41)", "range(40)", "range(-20, 20)", "range(80, 0, -2)",
                                        "[i * 7 % 41 for i in range(1, 41)]"};
    struct problem *problem = problem_create(3, lists[hone_random_below(random, HONE_COUNT_OF(lists))]);
    for (uint32_t p = 0; p < 3; p++)
        problem->dimensions[p].count = 2 + (uint32_t)hone_random_below(random, 39);
    for (uint64_t left = 1 + hone_random_below(random, 3); left; left--)
        require_pattern(problem, patterns[hone_random_below(random, HONE_COUNT_OF(patterns))], random);
    return problem;
}

static int cost(const hone_choice *a, const hone_choice *b, uint32_t count)
{
    int sum = 0;
    for (uint32_t p = 0; p < count; p++)
        sum += a[p] == b[p] ? 0 : 1000 + abs((int)a[p] - (int)b[p]);
    return sum;
}

/* The space holds exactly `expected`, which is in the order of the product. */
static void assert_space_is(const struct hone_space *space, const struct hone_keyset *expected,
                            struct hone_random *random)
{
    const struct hone_layout *layout = hone_space_layout(space);
    struct hone_keyset seen = {.key_bytes = expected->key_bytes};
    hone_choice found[MOST], wanted[MOST];
    assert_true(hone_space_is_listed(space));
    assert_int_equal(hone_space_count(space), expected->count);
    for (size_t i = 0; i < expected->count; i++) {
        hone_space_at(space, i, found);
        assert_true(hone_keyset_find(expected, found) != HONE_ABSENT);
        assert_int_equal(hone_keyset_add(&seen, found, NULL), i);
    }
    hone_keyset_clear(&seen);

    for (int round = 0; round < 8; round++) {
        for (uint32_t p = 0; p < layout->count; p++)
            wanted[p] = (hone_choice)hone_random_below(random, layout->dimensions[p].count + (round == 0));
        assert_int_equal(hone_space_contains(space, wanted), hone_keyset_find(expected, wanted) != HONE_ABSENT);
        const hone_choice *best = NULL;
        for (size_t i = 0; i < expected->count; i++)
            if (!best || cost(hone_keyset_key(expected, i), wanted, layout->count) < cost(best, wanted, layout->count))
                best = hone_keyset_key(expected, i);
        assert_int_equal(hone_space_nearest(space, wanted, found), best != NULL);
        if (best)
            assert_memory_equal(found, best, expected->key_bytes);
    }
}

static void assert_shards_divide(struct problem *problem, const struct hone_keyset *valid, struct hone_random *random)
{
    size_t total = 0;
    for (uint32_t index = 0; index < 3; index++) {
        problem->spec.shard = (struct hone_shard){index, 3};
        struct hone_space *shard = build(problem);
        struct hone_space *listed =
            hone_space_create_from_list(&problem->layout, hone_keyset_key(valid, 0), valid->count, problem->spec.shard);
        struct hone_keyset part = {.key_bytes = valid->key_bytes};
        for (size_t i = 0; i < valid->count; i++)
            if (hone_space_contains(shard, hone_keyset_key(valid, i)))
                hone_keyset_add(&part, hone_keyset_key(valid, i), NULL);
        assert_space_is(shard, &part, random);
        assert_space_is(listed, &part, random);
        total += part.count;
        hone_keyset_clear(&part);
        hone_space_destroy(listed);
        hone_space_destroy(shard);
    }
    assert_int_equal(total, valid->count);
}

static void assert_equal_to_brute_force(struct problem *(*make_problem)(struct hone_random *), int rounds)
{
    struct hone_random random = {7};
    int built = 0, refused = 0;
    for (int round = 0; round < rounds; round++) {
        struct problem *problem = make_problem(&random);
        struct hone_space_size left[MOST];
        struct hone_keyset valid;
        hone_space_survey(&problem->spec, problem->spec.condition_count, left);
        for (uint32_t c = 0; c < problem->spec.condition_count; c++) {
            brute_force(problem, c + 1, &valid);
            assert_int_equal(left[c].valid_count, valid.count);
            hone_keyset_clear(&valid);
        }

        bool is_sound = brute_force(problem, problem->spec.condition_count, &valid);
        struct hone_space *space = hone_space_create(&problem->spec, &problem->error);
        assert_int_equal(space != NULL, is_sound && valid.count > 0);
        if (space) {
            assert_space_is(space, &valid, &random);
            assert_shards_divide(problem, &valid, &random);
        } else {
            assert_contains(problem->error.message, valid.count ? "division by zero" : "leaves no configuration");
        }
        ++*(space ? &built : &refused);
        hone_keyset_clear(&valid);
        problem_destroy(problem, space);
    }
    assert_true(built > rounds * 2 / 5 && refused > rounds / 20);
}

TEST(random_spaces_equal_the_filtered_product)
{
    assert_equal_to_brute_force(random_problem, 1000);
}

TEST(random_tilings_equal_the_filtered_product)
{
    assert_equal_to_brute_force(random_tiling, 200);
}

/* A seed then proposes the same configurations, however well the conditions prune. */
TEST(pruning_keeps_the_order_of_the_product)
{
    struct problem *problem = problem_create(3, "range(1, 65)");
    require(problem, "360 % (p0 * p1 * p2) == 0");
    struct hone_space *space = build(problem);
    struct hone_keyset valid;
    brute_force(problem, 1, &valid);
    assert_int_equal(hone_space_count(space), valid.count);
    for (size_t i = 0; i < valid.count; i++) {
        hone_choice found[MOST];
        hone_space_at(space, i, found);
        assert_memory_equal(found, hone_keyset_key(&valid, i), valid.key_bytes);
    }
    hone_keyset_clear(&valid);
    problem_destroy(problem, space);
}

TEST(a_fault_is_an_error_unless_another_condition_rules_it_out)
{
    struct problem *problem = problem_create(3, "range(4)");
    require(problem, "p0 % p1 == 0");
    assert_null(hone_space_create(&problem->spec, &problem->error));
    assert_int_equal(problem->error.fault, HONE_FAULT_INPUT);
    assert_contains(problem->error.message,
                    "Conditions[0]: in \"p0 % p1 == 0\", column 4: division by zero, with p0=0 p1=0");

    require(problem, "p1 > p2");
    struct hone_space *space = build(problem);
    assert_int_equal(hone_space_count(space), 4 * 1 + 2 * 2 + 2 * 3);
    problem_destroy(problem, space);
}

TEST(an_empty_space_names_the_condition_and_the_variant)
{
    struct problem *problem = problem_create(3, "range(4)");
    problem->dimensions[2].kind = HONE_DIMENSION_CONSTANT;
    problem->layout.parameter_count = 2;
    require(problem, "p0 < 3");
    require(problem, "p0 >= p2");
    require(problem, "p1 > 0");
    problem->spec.variant = 1;
    struct hone_space *space = build(problem);
    assert_int_equal(hone_space_count(space), 2 * 3);

    problem->spec.variant = 3;
    assert_null(hone_space_create(&problem->spec, &problem->error));
    assert_contains(problem->error.message, "Conditions[1]: for p2=3: \"p0 >= p2\" leaves no configuration of those");
    problem_destroy(problem, space);
}

TEST(one_long_condition_prunes_like_its_parts)
{
    struct problem *problem = problem_create(12, "range(100)");
    require(problem, "p0 == p1 == p2 == p3 == p4 == p5 and p5 == p6 == p7 == p8 == p9 == p10 == p11");
    struct hone_space *space = build(problem);
    assert_int_equal(hone_space_size(space).valid_count, 100);
    assert_int_equal(hone_space_size(space).cartesian_count, -1);
    assert_near(hone_space_size(space).cartesian, 1e24, 1e10);
    problem_destroy(problem, space);
}

TEST(bounds_prune_before_a_condition_has_all_its_parameters)
{
    struct problem *problem = problem_create(8, "range(1, 65)");
    require(problem, "p0 * p1 * p2 * p3 * p4 * p5 * p6 * p7 == 64");
    struct hone_space *space = build(problem);
    assert_int_equal(hone_space_size(space).valid_count, 1716); /* ways to share six factors of 2 among eight */

    problem->spec.condition_count = 0;
    require(problem, "p0 + p1 + p2 + p3 + p4 + p5 + p6 + p7 > 512");
    assert_null(hone_space_create(&problem->spec, &problem->error));
    assert_contains(problem->error.message, "leaves no configuration");
    problem_destroy(problem, space);
}

TEST(a_configuration_keeps_its_shard_when_values_come_and_go)
{
    struct problem *before = problem_create(2, "range(1, 21)"), *after = problem_create(2, "range(21)");
    before->spec.shard = after->spec.shard = (struct hone_shard){1, 4};
    struct hone_space *old_space = build(before), *new_space = build(after);
    assert_in_range(hone_space_count(old_space), 70, 130);
    for (hone_choice a = 0; a < 20; a++)
        for (hone_choice b = 0; b < 20; b++)
            assert_int_equal(hone_space_contains(old_space, (hone_choice[]){a, b}),
                             hone_space_contains(new_space, (hone_choice[]){a + 1, b + 1}));
    problem_destroy(before, old_space);
    problem_destroy(after, new_space);
}

/* Draws valid configurations, and returns the mean choice of one parameter. */
static double mean_choice(const struct hone_space *space, uint32_t parameter, int draws)
{
    struct hone_random random = {3};
    hone_choice drawn[MOST];
    double sum = 0;
    for (int i = 0; i < draws; i++) {
        assert_true(hone_space_sample(space, &random, drawn));
        assert_true(hone_space_contains(space, drawn));
        sum += drawn[parameter];
    }
    return sum / draws;
}

TEST(a_vast_product_is_counted_and_sampled_uniformly)
{
    struct problem *problem = problem_create(17, "range(10)");
    require(problem, "p0 + p1 + p2 < 10");
    struct hone_space *space = build(problem);
    assert_false(hone_space_is_listed(space));
    assert_int_equal(hone_space_size(space).valid_count, INT64_C(22000000000000000));
    assert_near(mean_choice(space, 0, 20000), 9.0 / 4, 0.06);
    assert_near(mean_choice(space, 2, 20000), 9.0 / 4, 0.06);
    hone_space_destroy(space);

    problem->spec.shard = (struct hone_shard){2, 5};
    space = build(problem);
    assert_false(hone_space_size(space).exact);
    assert_near(mean_choice(space, 16, 5000), 4.5, 0.15);
    hone_choice wanted[MOST] = {9, 9}, found[MOST];
    assert_true(hone_space_nearest(space, wanted, found) && hone_space_contains(space, found));
    assert_in_range(cost(wanted, found, 17), 1009, 2020);
    problem_destroy(problem, space);
}

TEST(a_group_too_large_to_list_is_estimated)
{
    struct problem *problem = problem_create(12, "range(10)");
    require(problem, "(p0 + p1 + p2 + p3 + p4 + p5 + p6 + p7 + p8 + p9 + p10 + p11) % 5 == 0");
    struct hone_space *space = build(problem);
    assert_false(hone_space_size(space).exact || hone_space_is_listed(space));
    assert_near(hone_space_size(space).valid, 2e11, 1e10);
    assert_near(mean_choice(space, 11, 5000), 4.5, 0.15);
    hone_choice wanted[MOST] = {1}, found[MOST];
    assert_true(hone_space_nearest(space, wanted, found));
    assert_memory_equal(found, (hone_choice[MOST]){0}, 12 * sizeof *found);
    problem_destroy(problem, space);
}

TEST(rare_configurations_of_a_large_group_are_found)
{
    struct problem *problem = problem_create(20, "range(64)");
    for (int p = 1; p < 20; p++)
        require(problem, hone_arena_format(&problem->arena, "(p%d - p%d) %% 16 == 0", p - 1, p));
    struct hone_space *space = build(problem);
    assert_near(hone_space_size(space).valid / (64 * pow(4, 19)), 1, 0.15);
    assert_near(mean_choice(space, 7, 300), 31.5, 4);
    problem_destroy(problem, space);
}

TEST(a_spread_starts_with_the_first_and_keeps_its_output)
{
    struct problem *problem = problem_create(3, "range(5)");
    problem->dimensions[1].changes_output = true;
    require(problem, "p0 != 2");
    struct hone_space *space = build(problem);
    hone_choice spread[30][3];
    assert_int_equal(hone_space_spread(space, (hone_choice[]){0, 3, 0}, 30, spread[0]), 4 * 5);
    assert_memory_equal(spread[0], ((hone_choice[]){0, 3, 0}), sizeof spread[0]);
    assert_memory_equal(spread[1], ((hone_choice[]){4, 3, 4}), sizeof spread[1]);
    for (int i = 0; i < 20; i++) {
        assert_true(spread[i][1] == 3 && hone_space_contains(space, spread[i]));
        for (int j = 0; j < i; j++)
            assert_memory_not_equal(spread[i], spread[j], sizeof spread[i]);
    }
    problem_destroy(problem, space);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_spaces_equal_the_filtered_product),
        cmocka_unit_test(random_tilings_equal_the_filtered_product),
        cmocka_unit_test(pruning_keeps_the_order_of_the_product),
        cmocka_unit_test(a_fault_is_an_error_unless_another_condition_rules_it_out),
        cmocka_unit_test(an_empty_space_names_the_condition_and_the_variant),
        cmocka_unit_test(one_long_condition_prunes_like_its_parts),
        cmocka_unit_test(bounds_prune_before_a_condition_has_all_its_parameters),
        cmocka_unit_test(a_configuration_keeps_its_shard_when_values_come_and_go),
        cmocka_unit_test(a_vast_product_is_counted_and_sampled_uniformly),
        cmocka_unit_test(a_group_too_large_to_list_is_estimated),
        cmocka_unit_test(rare_configurations_of_a_large_group_are_found),
        cmocka_unit_test(a_spread_starts_with_the_first_and_keeps_its_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
