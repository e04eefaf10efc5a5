#include "engine/cli/run/parts.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/base/spelling.h"
#include "io/values.h"

enum {
    MOST_VALUES_SHOWN = 24,
};

static bool find_dimension(const struct hone_problem *problem, const char *name, uint32_t *index,
                           struct hone_error *error)
{
    struct hone_spelling spelling = {.typed = name};
    for (uint32_t d = 0; d < problem->layout.count; d++)
        hone_spelling_offer(&spelling, problem->layout.dimensions[d].name);
    return hone_layout_find(&problem->layout, name, index) ||
           hone_fail(error, HONE_FAULT_INPUT, "%s has no parameter or axis %s; the nearest is %s", problem->path, name,
                     spelling.nearest ? spelling.nearest : "none");
}

static bool spells_value(const char *text, struct hone_value value)
{
    if (value.kind == HONE_VALUE_STRING)
        return strcmp(text, value.string) == 0;
    struct hone_value parts[HONE_MAX_PARTS], shape;
    if (value.kind == HONE_VALUE_LIST)
        return hone_shape_parse(text, parts, &shape) && hone_value_equal(shape, value);
    if (value.kind == HONE_VALUE_BOOL && strcasecmp(text, value.integer ? "true" : "false") == 0)
        return true;
    char *end;
    long double number = strtold(text, &end);
    return end > text && !*end &&
           (value.kind == HONE_VALUE_FLOAT ? strtod(text, NULL) == value.real : number == value.integer);
}

static bool find_choice(const struct hone_dimension *dimension, const char *text, hone_choice *choice,
                        struct hone_error *error)
{
    for (*choice = 0; *choice < dimension->count; ++*choice)
        if (spells_value(text, dimension->values[*choice]))
            return true;
    struct hone_bytes values = {0};
    for (uint32_t v = 0; v < HONE_MIN(dimension->count, MOST_VALUES_SHOWN); v++) {
        hone_bytes_puts(&values, v ? ", " : "");
        hone_value_format(dimension->values[v], &values);
    }
    hone_fail(error, HONE_FAULT_INPUT, "%s has no such value; give one of %s%s, or add it to the problem's Values",
              dimension->name, hone_bytes_text(&values), dimension->count > MOST_VALUES_SHOWN ? ", ..." : "");
    hone_bytes_free(&values);
    return false;
}

static bool assign(const struct hone_problem *problem, const char *word, hone_choice *point, bool *given,
                   struct hone_error *error)
{
    const char *equals = strchr(word, '=');
    if (!equals)
        return hone_fail(error, HONE_FAULT_INPUT, "it has no value; write NAME=VALUE");
    char *name = hone_format("%.*s", (int)(equals - word), word);
    uint32_t d;
    bool done = find_dimension(problem, name, &d, error) &&
                (!given[d] || hone_fail(error, HONE_FAULT_INPUT, "%s is set twice; keep one", name)) &&
                find_choice(&problem->layout.dimensions[d], equals + 1, &point[d], error);
    free(name);
    if (done)
        given[d] = true;
    return done;
}

bool hone_assign_values(const struct hone_problem *problem, const char *const *words, size_t count, hone_choice *point,
                        bool *given, struct hone_error *error)
{
    for (uint32_t d = 0; d < problem->layout.count; d++)
        point[d] = problem->layout.dimensions[d].preferred;
    for (size_t i = 0; i < count; i++)
        if (!assign(problem, words[i], point, given, error))
            return hone_fail_at(error, "--set %s", words[i]);
    return true;
}

/* Names the first condition that the point breaks. */
static bool refuse_point(const struct hone_problem *problem, const hone_choice *point, struct hone_error *error)
{
    struct hone_value *slots = hone_alloc(problem->slot_count, sizeof *slots);
    hone_problem_bind(problem, point, NULL, slots);
    const struct hone_condition *broken = problem->conditions;
    for (bool holds = true; broken < problem->conditions + problem->condition_count - 1; broken++)
        if (!hone_expr_truth(broken->expr, slots, &holds, error) || !holds)
            break;
    struct hone_bytes values = {0};
    hone_layout_format(&problem->layout, point, 0, problem->layout.count, &values);
    hone_fail(error, HONE_FAULT_INPUT, "%s: `%s` is false for %s%s; --set values that meet it", broken->place,
              hone_expr_text(broken->expr), hone_bytes_text(&values),
              broken->is_false_on_fault && hone_layout_case_count(&problem->layout) > 1
                  ? ", or at another Runtime value"
                  : "");
    hone_bytes_free(&values);
    free(slots);
    return false;
}

struct hone_space *hone_assign_point(const struct hone_problem *problem, const char *const *words, size_t count,
                                     hone_choice *point, struct hone_error *error)
{
    const struct hone_layout *layout = &problem->layout;
    bool given[HONE_MAX_DIMENSIONS] = {0};
    if (!hone_assign_values(problem, words, count, point, given, error))
        return NULL;
    uint32_t variant = hone_layout_variant(layout, point);
    struct hone_space *space = hone_problem_space(problem, variant, (struct hone_shard){0}, error);
    if (!space)
        return NULL;
    hone_choice defaults[HONE_MAX_DIMENSIONS];
    hone_problem_defaults(problem, space, variant, defaults);
    for (uint32_t d = 0; d < layout->parameter_count; d++)
        point[d] = given[d] ? point[d] : defaults[d];
    if (hone_space_contains(space, point))
        return space;
    refuse_point(problem, point, error);
    hone_space_destroy(space);
    return NULL;
}
