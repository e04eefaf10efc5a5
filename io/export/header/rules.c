#include "io/export/header/rules.h"

#include <stdlib.h>

#include "core/problem/conditions.h"
#include "io/values.h"

/* One rule being made, from the conditions of one search after another. */
struct drafter {
    const struct hone_rulebook *book;
    bool is_for_defaults;
    const struct hone_problem *problem;
    struct hone_value *slots;
    const struct hone_expr **terms;
    size_t term_capacity;
    struct hone_keyset term_texts;
    struct hone_bytes text;
    struct hone_arena *arena;
    struct hone_error *error;
};

bool hone_is_number_axis(const struct hone_dimension *axis)
{
    return axis->kind == HONE_DIMENSION_TYPE || (axis->kind == HONE_DIMENSION_CONSTANT && axis->type <= HONE_VALUE_INT);
}

static void add_unknown(struct hone_rulebook *book, const struct hone_dimension *axis)
{
    const char *name =
        axis->kind == HONE_DIMENSION_TYPE ? hone_arena_format(&book->arena, "sizeof(%s)", axis->name) : axis->name;
    uint32_t part_count = axis->type == HONE_VALUE_LIST ? axis->values->count : 0;
    book->unknowns[book->unknown_count++] =
        (struct hone_expr_unknown){name, book->variable_count, part_count, axis->type == HONE_VALUE_FLOAT};
    book->variable_count += HONE_MAX(part_count, 1);
}

void hone_rulebook_init(struct hone_rulebook *book, const struct hone_layout *layout, const char *const *names)
{
    *book = (struct hone_rulebook){layout, .variable_names = names, .texts = hone_value_set()};
    for (uint32_t d = hone_first_runtime_axis(layout); d < layout->count; d++)
        add_unknown(book, &layout->dimensions[d]);
    book->select_count = book->unknown_count;
    book->part_count = book->variable_count;
    for (uint32_t d = layout->parameter_count; d < layout->count; d++)
        if (hone_is_number_axis(&layout->dimensions[d]))
            add_unknown(book, &layout->dimensions[d]);
}

void hone_rulebook_free(struct hone_rulebook *book)
{
    free(book->rules);
    hone_keyset_clear(&book->texts);
    hone_arena_clear(&book->arena);
}

void hone_rulebook_bind(const struct hone_rulebook *book, const hone_choice *point, struct hone_value *variables)
{
    struct hone_value *part = variables, *number = variables + book->part_count;
    for (uint32_t d = book->layout->parameter_count; d < book->layout->count; d++) {
        const struct hone_dimension *axis = &book->layout->dimensions[d];
        struct hone_value value = axis->values[point[d]];
        if (hone_is_number_axis(axis))
            *number++ = axis->kind == HONE_DIMENSION_TYPE ? hone_int(axis->type_bytes[point[d]]) : value;
        else if (axis->type == HONE_VALUE_LIST)
            part = mempcpy(part, value.items, value.count * sizeof value);
        else if (axis->selects)
            *part++ = axis->type == HONE_VALUE_FLOAT ? hone_float(hone_value_real(value)) : hone_int(value.integer);
    }
}

bool hone_size_rule_holds(const struct hone_size_rule *rule, const struct hone_value *variables)
{
    bool holds = true;
    for (size_t t = 0; holds && t < rule->term_count; t++)
        hone_expr_truth(rule->terms[t], variables, &holds, NULL);
    return holds;
}

/* A term that is always true, or that the rule has already, is left out. */
static void add_term(struct drafter *drafter, const struct hone_expr *term)
{
    bool is_true = false, is_new = false;
    if (!hone_expr_uses(term, 0, drafter->book->variable_count))
        hone_expr_truth(term, NULL, &is_true, NULL);
    size_t before = drafter->text.size, number = 0;
    hone_bytes_puts(&drafter->text, before ? " &&\n               hone_number_holds(" : "hone_number_holds(");
    size_t start = drafter->text.size;
    hone_residue_write_c(term, drafter->book->variable_names, &drafter->text);
    if (!is_true)
        number = hone_value_set_add(&drafter->term_texts, hone_string(drafter->text.data + start), &is_new);
    hone_bytes_puts(&drafter->text, ")");
    if (is_new)
        *HONE_APPEND(drafter->terms, number, drafter->term_capacity) = term;
    else
        hone_bytes_truncate(&drafter->text, before);
}

/* Adds a term for each combination of the Runtime axes from `d` on that `expr` reads. */
static bool add_terms(struct drafter *drafter, const struct hone_expr *expr, uint32_t d)
{
    const struct hone_rulebook *book = drafter->book;
    const struct hone_layout *layout = &drafter->problem->layout;
    if (d < layout->count) {
        bool added = true;
        for (hone_choice c = 0, end = hone_expr_uses(expr, d, 1) ? layout->dimensions[d].count : 1; added && c < end;
             c++) {
            drafter->slots[d] = layout->dimensions[d].values[c];
            added = add_terms(drafter, expr, d + 1);
        }
        return added;
    }
    const struct hone_expr *term = NULL;
    if (drafter->is_for_defaults)
        term = hone_expr_residue(expr, drafter->slots, book->unknowns, book->unknown_count, drafter->arena,
                                 drafter->error);
    if (!term)
        term =
            hone_expr_residue(expr, drafter->slots, book->unknowns, book->select_count, drafter->arena, drafter->error);
    if (term)
        add_term(drafter, term);
    return term != NULL;
}

static bool add_condition(struct drafter *drafter, const struct hone_condition *condition, bool has_limits)
{
    const struct hone_problem *problem = drafter->problem;
    uint32_t count;
    const struct hone_expr **parts = hone_expr_split(condition->expr, drafter->arena, &count);
    for (uint32_t i = 0; i < count; i++)
        if ((has_limits || !hone_problem_uses_limits(problem, parts[i])) &&
            !add_terms(drafter, parts[i], hone_first_case_axis(&problem->layout)))
            return hone_fail_at(drafter->error,
                                "%s: a selector must test this condition for each size; say it with "
                                "arithmetic and comparisons, and run `hone tune` again",
                                condition->place);
    return true;
}

struct hone_value *hone_rulebook_slots(const struct hone_rulebook *book, const struct hone_policy_search *search,
                                       const hone_choice *point, struct hone_arena *arena)
{
    struct hone_value *slots = hone_arena_alloc(arena, search->problem->slot_count, sizeof *slots);
    hone_problem_bind(search->problem, (hone_choice[HONE_MAX_DIMENSIONS]){0}, &search->device, slots);
    for (uint32_t d = 0; d < book->layout->count; d++)
        slots[search->to_table.dimensions[d].source] = book->layout->dimensions[d].values[point[d]];
    return slots;
}

static bool add_search(struct drafter *drafter, const struct hone_policy_search *search, const hone_choice *point)
{
    const struct hone_problem *problem = drafter->problem = search->problem;
    drafter->slots = hone_rulebook_slots(drafter->book, search, point, drafter->arena);
    bool added = true, has_limits = hone_device_has_limits(&search->device);
    for (uint32_t c = 0; added && c < problem->condition_count; c++)
        added = add_condition(drafter, &problem->conditions[c], has_limits);
    for (uint32_t c = 0; added && c < problem->late_condition_count; c++)
        added = add_condition(drafter, &problem->late_conditions[c], has_limits);
    return added;
}

static bool draft(const struct hone_rulebook *book, const struct hone_rule_source *source, const hone_choice *point,
                  struct hone_size_rule *rule, struct hone_arena *arena, struct hone_error *error)
{
    struct drafter drafter = {book, source->is_for_defaults, .term_texts = hone_value_set(), .arena = arena,
                              .error = error};
    bool done = true;
    for (size_t s = 0; done && s < source->search_count; s++)
        done = !source->searches[s]->problem || add_search(&drafter, source->searches[s], point);
    *rule = (struct hone_size_rule){NULL, drafter.term_texts.count,
                                    hone_arena_strdup(arena, hone_bytes_text(&drafter.text))};
    if (drafter.terms)
        rule->terms = hone_arena_duplicate(arena, drafter.terms, rule->term_count, sizeof(struct hone_expr *));
    free(drafter.terms);
    hone_keyset_clear(&drafter.term_texts);
    hone_bytes_free(&drafter.text);
    return done;
}

/* Most rules are known already, so only a new one is drafted in memory that lasts. */
bool hone_rulebook_find(struct hone_rulebook *book, const struct hone_rule_source *source, const hone_choice *point,
                        size_t *rule, struct hone_error *error)
{
    struct hone_arena scratch = {0};
    struct hone_size_rule drafted;
    bool done = draft(book, source, point, &drafted, &scratch, error), is_new = false;
    if (done)
        *rule = hone_value_set_add(&book->texts, hone_string(drafted.text), &is_new);
    hone_arena_clear(&scratch);
    size_t count = book->texts.count - 1;
    return is_new
               ? draft(book, source, point, HONE_APPEND(book->rules, count, book->rule_capacity), &book->arena, error)
               : done;
}
