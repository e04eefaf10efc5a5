/* Search, Budget, Metrics and Objective. */
#include <math.h>
#include <string.h>

#include "core/base/spelling.h"
#include "io/problem/reader.h"

enum budget_kind {
    BUDGET_SECONDS,
    BUDGET_COUNT,
    BUDGET_FRACTION,
};

static const char *const budget_names[] = {"TuningDuration", "ConfigurationCount", "ConfigurationFraction"};
static const char *const attribute_names[] = {"time_limit", "max_fevals", "fraction"}; /* the same, in Attributes */
static const char *const direction_names[] = {"minimize", "maximize"};

/* The fields of a store's results that are not in hone_columns. */
static const char *const other_fields[] = {"status", "ok", "device", "message"};

/* Where two entries limit the same thing, the one that is reached first counts. */
static double tighter(double present, double limit)
{
    return present > 0 ? fmin(present, limit) : limit;
}

static bool read_limit(struct hone_t1 *reader, struct hone_node node, enum budget_kind kind)
{
    struct hone_search_request *search = &reader->problem->search;
    double amount = 0;
    int64_t count = 0;
    if (kind == BUDGET_COUNT) {
        if (!hone_t1_whole(reader, node, 1, INT64_C(1) << 53, &count))
            return false;
        search->evaluations = (uint64_t)tighter((double)search->evaluations, (double)count);
        return true;
    }
    if (!hone_t1_amount(reader, node, &amount))
        return false;
    if (kind == BUDGET_SECONDS) {
        search->seconds = tighter(search->seconds, amount);
        return amount > 0 || hone_t1_fail(reader, node, "it leaves no time; write the seconds to spend");
    }
    search->fraction = tighter(search->fraction, amount);
    return (amount > 0 && amount <= 1) ||
           hone_t1_fail(reader, node, "it is %g; write a fraction above 0 and up to 1", amount);
}

static bool read_budget(struct hone_t1 *reader)
{
    struct hone_node list = hone_t1_member(reader, reader->root, "Budget");
    for (size_t i = 0; i < hone_t1_length(list); i++) {
        struct hone_node node = hone_t1_each(reader, list, i);
        int kind = 0;
        if (!hone_t1_object(reader, node, hone_keys_budget) ||
            !hone_t1_need(reader, node, "Type", "\"ConfigurationCount\"") ||
            !hone_t1_need(reader, node, "BudgetValue", "200") ||
            !hone_t1_choice(reader, hone_t1_member(reader, node, "Type"), budget_names, HONE_COUNT_OF(budget_names),
                            &kind) ||
            !read_limit(reader, hone_t1_member(reader, node, "BudgetValue"), kind))
            return false;
    }
    return true;
}

/* Kernel Tuner takes its budget from these too. The others set up its own algorithms. */
static bool read_attribute(struct hone_t1 *reader, struct hone_node node)
{
    const char *name = "";
    struct hone_node value = hone_t1_member(reader, node, "Value");
    if (!hone_t1_object(reader, node, hone_keys_attribute) || !hone_t1_need(reader, node, "Name", "\"max_fevals\"") ||
        !hone_t1_need(reader, node, "Value", "200") ||
        !hone_t1_text(reader, hone_t1_member(reader, node, "Name"), &name))
        return false;
    for (enum budget_kind kind = 0; kind < HONE_COUNT_OF(attribute_names); kind++)
        if (strcmp(name, attribute_names[kind]) == 0)
            return read_limit(reader, value, kind);
    if (strcmp(name, "custom_search_method_path") == 0)
        return hone_t1_fail(reader, node, "hone runs no scripts, so not a %s; remove it and name a strategy", name);
    hone_t1_warn(reader, node, "%.200s is ignored: hone's strategies have no settings", name);
    return true;
}

static bool read_search(struct hone_t1 *reader)
{
    struct hone_node node = hone_t1_member(reader, reader->root, "Search");
    struct hone_node attributes = hone_t1_member(reader, node, "Attributes");
    const char **strategy = &reader->problem->search.strategy;
    if (json_is_string(node.json))
        return hone_t1_text(reader, node, strategy);
    if (!hone_t1_object(reader, node, hone_keys_search) ||
        !hone_t1_text(reader, hone_t1_member(reader, node, "Name"), strategy))
        return false;
    for (size_t i = 0; i < hone_t1_length(attributes); i++)
        if (!read_attribute(reader, hone_t1_each(reader, attributes, i)))
            return false;
    return true;
}

static bool check_metric_name(struct hone_t1 *reader, struct hone_node map, const char *name)
{
    uint32_t d;
    const struct hone_column *column = hone_column_named(name);
    bool is_field = column && !hone_column_yields_name(column), is_plain = *name && strlen(name) <= HONE_MAX_NAME_BYTES;
    for (size_t f = 0; f < HONE_COUNT_OF(other_fields); f++)
        is_field |= strcmp(name, other_fields[f]) == 0;
    for (const char *c = name; *c; c++)
        is_plain &= (unsigned char)*c >= ' ';
    if (!is_plain)
        return hone_t1_fail(reader, map,
                            "a name is empty, is longer than %d bytes or has a control character; change it",
                            HONE_MAX_NAME_BYTES);
    if (is_field || hone_layout_find_owner(&reader->problem->layout, name, &d))
        return hone_t1_fail(reader, map, "%s is the name of a %s; give the metric another", name,
                            is_field ? "result column" : "parameter or axis");
    return true;
}

static bool is_energy(const char *column)
{
    return strcmp(column, "energy_j") == 0 || strcmp(column, "power_w") == 0;
}

static void note_uses(struct hone_problem *problem, struct hone_metric *metric)
{
    for (uint32_t c = 0; c < hone_column_count; c++)
        if (hone_expr_uses(metric->value, problem->column_slot + c, 1)) {
            problem->needs_energy |= is_energy(hone_columns[c].name);
            metric->is_timed |= hone_column_is_timed(&hone_columns[c]);
        }
    for (uint32_t m = 0; m < problem->metric_count; m++)
        metric->is_timed |= problem->metrics[m].is_timed &&
                            hone_expr_uses(metric->value, problem->column_slot + (uint32_t)hone_column_count + m, 1);
}

static bool read_metrics(struct hone_t1 *reader)
{
    struct hone_problem *problem = reader->problem;
    struct hone_node map = hone_t1_member(reader, reader->root, "Metrics");
    size_t count = json_object_size(map.json);
    if (!hone_t1_object(reader, map, NULL))
        return false;
    if (count > HONE_MAX_METRICS)
        return hone_t1_fail(reader, map, "there are %zu, and the limit is %d; remove some", count, HONE_MAX_METRICS);

    struct hone_metric *metrics = hone_arena_alloc(reader->arena, count, sizeof *metrics);
    struct hone_name *names = hone_arena_alloc(&reader->scratch, hone_column_count + count, sizeof *names);
    struct hone_scope scope = {.names = names, .outer = &reader->scope};
    problem->metrics = metrics;
    for (uint32_t c = 0, d; c < hone_column_count; c++)
        if (!hone_layout_find_owner(&problem->layout, hone_columns[c].name, &d) &&
            !json_object_get(map.json, hone_columns[c].name))
            names[scope.name_count++] = (struct hone_name){hone_columns[c].name, .slot = problem->column_slot + c};
    for (void *at = json_object_iter(map.json); at; at = json_object_iter_next(map.json, at)) {
        struct hone_metric *metric = &metrics[problem->metric_count];
        metric->name = hone_arena_strdup(reader->arena, json_object_iter_key(at));
        if (!check_metric_name(reader, map, metric->name) ||
            !hone_t1_need(reader, map, metric->name, "\"1 / time_ms\"") ||
            !hone_t1_expr(reader, hone_t1_member(reader, map, metric->name), &scope, &metric->value))
            return false;
        note_uses(problem, metric);
        names[scope.name_count++] = (struct hone_name){metric->name, .slot = problem->slot_count++};
        problem->metric_count++;
    }
    return true;
}

/* Finds the column or metric that it names. */
static bool resolve_objective(struct hone_t1 *reader, struct hone_node name, struct hone_objective *objective)
{
    const struct hone_problem *problem = reader->problem;
    const struct hone_column *column = hone_column_named(objective->name);
    struct hone_spelling spelling = {.typed = objective->name};
    objective->is_timed = column && hone_column_is_timed(column);
    for (uint32_t m = 0; m < problem->metric_count; m++) {
        if (strcmp(problem->metrics[m].name, objective->name) == 0) {
            objective->is_timed = problem->metrics[m].is_timed;
            return true;
        }
        hone_spelling_offer(&spelling, problem->metrics[m].name);
    }
    for (size_t c = 0; c < hone_column_count; c++)
        hone_spelling_offer(&spelling, hone_columns[c].name);
    return column || hone_t1_fail(reader, name, "%.200s is no metric and no result column; the nearest is %s",
                                  spelling.typed, spelling.nearest);
}

/* An object, or a plain name of something to minimise. */
static bool read_objective(struct hone_t1 *reader, struct hone_node node, struct hone_objective *objective)
{
    struct hone_node name = json_is_string(node.json) ? node : hone_t1_member(reader, node, "Name");
    int direction = 0;
    if (!json_is_string(node.json) && !json_is_object(node.json))
        return hone_t1_fail(reader, node, "write a name, such as \"time_ms\", or an object with Name and Direction");
    if (json_is_object(node.json) &&
        (!hone_t1_object(reader, node, hone_keys_objective) || !hone_t1_need(reader, node, "Name", "\"time_ms\"") ||
         !hone_t1_choice(reader, hone_t1_member(reader, node, "Direction"), direction_names,
                         HONE_COUNT_OF(direction_names), &direction)))
        return false;
    objective->maximize = direction == 1;
    return hone_t1_text(reader, name, &objective->name) && resolve_objective(reader, name, objective);
}

static bool read_objectives(struct hone_t1 *reader)
{
    struct hone_problem *problem = reader->problem;
    struct hone_node list = hone_t1_member(reader, reader->root, "Objective");
    size_t count = hone_t1_length(list);
    problem->has_objective = list.json != NULL;
    if (!list.json)
        return true;
    if (!count || count > HONE_MAX_OBJECTIVES)
        return hone_t1_fail(reader, list, "it lists %zu objectives; list 1 to %d", count, HONE_MAX_OBJECTIVES);
    for (problem->objectives.count = 0; problem->objectives.count < count; problem->objectives.count++) {
        struct hone_node node = hone_t1_each(reader, list, problem->objectives.count);
        struct hone_objective *objective = &problem->objectives.items[problem->objectives.count];
        if (!read_objective(reader, node, objective))
            return false;
        if (hone_objectives_include(&problem->objectives, objective->name))
            return hone_t1_fail(reader, node, "%s is listed twice; remove one", objective->name);
        problem->needs_energy |= is_energy(objective->name);
    }
    return true;
}

bool hone_t1_read_goal(struct hone_t1 *reader)
{
    return read_search(reader) && read_budget(reader) && read_metrics(reader) && read_objectives(reader);
}
