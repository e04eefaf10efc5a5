/* Check, ReferenceArguments and CapturedOutputs, and with them where the expected output comes from. */
#include <math.h>

#include "io/problem/reader.h"

enum method {
    METHOD_EACH,
    METHOD_RELATIVE,
    METHOD_TOTAL,
};

static const char *const method_names[] = {"SideBySideComparison", "SideBySideRelativeComparison",
                                           "AbsoluteDifference"};
static const char *const reduce_names[] = {
    [HONE_REDUCE_NONE] = "none",
    [HONE_REDUCE_SUM] = "sum",
    [HONE_REDUCE_SORTED] = "sorted",
};

/* Scalars, views and local memory count as ReadOnly. */
static bool is_output(const struct hone_argument *argument)
{
    return argument->access != HONE_ACCESS_READ_ONLY;
}

static bool read_check(struct hone_t1 *reader, struct hone_node node, struct hone_argument *argument)
{
    struct hone_check *check = &argument->check;
    /* Most symbols are inputs, so one is compared only if the file asks for that. */
    bool is_asked = check->enabled || json_is_object(node.json) || argument->access == HONE_ACCESS_WRITE_ONLY;
    *check = (struct hone_check){is_output(argument) && (argument->memory == HONE_MEMORY_VECTOR || is_asked),
                                 .relative = NAN, .absolute = NAN, .total_absolute = NAN, .max_relative_error = NAN};
    if (!json_is_object(node.json) && !hone_t1_flag(reader, node, &check->enabled))
        return hone_t1_fail(reader, node, "write false, or an object such as {\"Relative\": 1e-3}");
    if (!is_output(argument) && (check->enabled || json_is_object(node.json)))
        return hone_t1_fail(reader, node, "%s is no output; remove this, or make it a vector that is not ReadOnly",
                            argument->name);
    if (!json_is_object(node.json))
        return true;
    struct hone_node reduction = hone_t1_member(reader, node, "Reduce");
    int64_t mismatches = 0;
    int reduce = HONE_REDUCE_NONE;
    if (!hone_t1_object(reader, node, hone_keys_check) ||
        !hone_t1_amount(reader, hone_t1_member(reader, node, "Relative"), &check->relative) ||
        !hone_t1_amount(reader, hone_t1_member(reader, node, "Absolute"), &check->absolute) ||
        !hone_t1_amount(reader, hone_t1_member(reader, node, "MaxRelativeError"), &check->max_relative_error) ||
        !hone_t1_whole(reader, hone_t1_member(reader, node, "MaxMismatches"), 0, INT64_MAX, &mismatches) ||
        !hone_t1_expr(reader, hone_t1_member(reader, node, "Count"), &reader->scope, &check->count) ||
        !hone_t1_choice(reader, reduction, reduce_names, HONE_COUNT_OF(reduce_names), &reduce))
        return false;
    check->max_mismatches = (uint64_t)mismatches;
    check->reduce = reduce;
    return reduce != HONE_REDUCE_SUM || argument->type.kind != HONE_TYPE_OTHER ||
           hone_t1_fail(reader, reduction, "raw bytes have no sum; give %s a numeric Type", argument->name);
}

/* T1's ValidationThreshold counts only if the argument's Check gives no tolerance. It is then the whole tolerance:
 * where it is relative, the absolute one is 0, and the reverse. */
static bool read_validation(struct hone_t1 *reader, struct hone_node node, struct hone_check *check)
{
    int method = METHOD_EACH;
    double threshold = NAN;
    if (!hone_t1_choice(reader, hone_t1_member(reader, node, "ValidationMethod"), method_names,
                        HONE_COUNT_OF(method_names), &method) ||
        !hone_t1_amount(reader, hone_t1_member(reader, node, "ValidationThreshold"), &threshold))
        return false;
    if (isnan(threshold) || !isnan(check->relative) || !isnan(check->absolute))
        return true;
    if (method == METHOD_TOTAL) {
        check->total_absolute = threshold;
    } else {
        check->relative = method == METHOD_RELATIVE ? threshold : 0;
        check->absolute = method == METHOD_EACH ? threshold : 0;
    }
    return true;
}

static bool read_expected(struct hone_t1 *reader, struct hone_node node, bool is_captured)
{
    struct hone_node target = hone_t1_member(reader, node, "TargetName");
    uint32_t a;
    if (!hone_t1_object(reader, node, hone_keys_expected) || !hone_t1_need(reader, node, "TargetName", "\"out\"") ||
        !hone_t1_find_argument(reader, target, &a))
        return false;
    struct hone_argument *argument = &reader->arguments[a];
    if (!argument->check.enabled)
        return hone_t1_fail(reader, target, "%s is not compared; %s", argument->name,
                            is_output(argument) ? "give it \"Check\": true, or remove this entry"
                                                : "name a vector that is not ReadOnly");
    if (argument->check.reference_fill || argument->check.captured_fill)
        return hone_t1_fail(reader, target, "%s has two expected values; remove one", argument->name);
    struct hone_fill *fill = hone_arena_alloc(reader->arena, 1, sizeof *fill);
    *(is_captured ? &argument->check.captured_fill : &argument->check.reference_fill) = fill;
    return hone_t1_read_fill(reader, node, a, true, fill) && read_validation(reader, node, &argument->check);
}

static bool read_expected_list(struct hone_t1 *reader, struct hone_node list, bool is_captured)
{
    uint32_t count;
    bool is_read = hone_t1_list(reader, list, HONE_MAX_ARGUMENTS, &count);
    for (uint32_t r = 0; is_read && r < count; r++)
        is_read = read_expected(reader, hone_t1_item(reader, list, r), is_captured);
    return is_read;
}

bool hone_t1_read_checks(struct hone_t1 *reader)
{
    struct hone_problem *problem = reader->problem;
    struct hone_node captured = hone_t1_member(reader, reader->specification, "CapturedOutputs");
    for (uint32_t a = 0; a < problem->argument_count; a++)
        if (!read_check(reader, hone_t1_member(reader, reader->argument_nodes[a], "Check"), &reader->arguments[a]))
            return false;
    if (!read_expected_list(reader, hone_t1_member(reader, reader->specification, "ReferenceArguments"), false) ||
        !read_expected_list(reader, captured, true) || !hone_t1_settle_precisions(reader))
        return false;
    problem->is_captured = json_array_size(captured.json) > 0;
    if (problem->is_captured && !problem->baseline && !problem->reference_kernel)
        return hone_t1_fail(reader, captured, "they confirm a reference, and there is none; add \"Baseline\": {}");

    enum hone_reference_kind kind = problem->baseline ? HONE_REFERENCE_BASELINE : HONE_REFERENCE_VOTE;
    for (uint32_t a = 0; a < problem->argument_count; a++)
        if (problem->arguments[a].check.enabled && !problem->arguments[a].check.reference_fill)
            problem->reference_kind = problem->reference_kernel ? HONE_REFERENCE_KERNEL : kind;
    return true;
}
