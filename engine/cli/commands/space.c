/* hone space: how many configurations each condition removes. */
#include <string.h>

#include "engine/cli/commands.h"
#include "io/json.h"
#include "io/output.h"

/* The sizes of the space of one variant. */
struct survey {
    hone_choice *point;
    struct hone_space_size size;
    struct hone_space_size *left; /* after each condition */
};

struct space_report {
    const struct hone_problem *problem;
    uint32_t axes_end; /* of the axes of a variant */
    struct survey *surveys;
    uint32_t count;
    bool variants_differ;
    struct hone_arena arena;
};

/* A number of configurations. */
struct amount {
    double real;
    int64_t count;         /* -1 where only `real` is known */
    const char *qualifier; /* empty if it is exact */
};

static struct amount cartesian_of(struct hone_space_size size)
{
    return (struct amount){size.cartesian, size.cartesian_count, ""};
}

static struct amount valid_of(struct hone_space_size size)
{
    return (struct amount){size.valid, size.valid_count, hone_space_size_qualifier(size)};
}

static struct amount removed_by(const struct survey *survey, uint32_t condition)
{
    struct amount before = condition ? valid_of(survey->left[condition - 1]) : cartesian_of(survey->size);
    struct amount after = valid_of(survey->left[condition]);
    return (struct amount){
        .real = HONE_MAX(before.real - after.real, 0),
        .count = before.count < 0 || after.count < 0 ? -1 : before.count - after.count,
        .qualifier = *after.qualifier ? "about " : before.qualifier,
    };
}

static bool survey_variant(struct space_report *report, uint32_t variant, struct hone_error *error)
{
    const struct hone_problem *problem = report->problem;
    const struct hone_layout *layout = &problem->layout;
    struct hone_space *space = hone_problem_space(problem, variant, (struct hone_shard){0}, error);
    if (!space)
        return false;
    struct survey *survey = &report->surveys[variant];
    survey->size = hone_space_size(space);
    hone_space_destroy(space);
    survey->point = hone_arena_alloc(&report->arena, layout->count, sizeof *survey->point);
    hone_layout_set_workload(layout, variant * hone_layout_case_count(layout), survey->point);

    uint32_t count = problem->condition_count;
    survey->left = hone_arena_alloc(&report->arena, count, sizeof *survey->left);
    if (count) {
        struct hone_space_spec spec = hone_problem_space_spec(problem, variant, (struct hone_shard){0});
        hone_space_survey(&spec, count - 1, survey->left);
        survey->left[count - 1] = survey->size;
        /* Where its own count falls short, a condition leaves at least what the next one does. */
        for (uint32_t c = count - 1; c-- > 0;)
            if (!survey->left[c].exact)
                survey->left[c].valid = HONE_MAX(survey->left[c].valid, survey->left[c + 1].valid);
    }
    for (uint32_t c = 0; c < count; c++)
        report->variants_differ |= survey->left[c].valid != report->surveys[0].left[c].valid;
    return true;
}

static const char *amount_text(struct amount amount, struct hone_arena *arena)
{
    if (amount.count < 0)
        return hone_arena_format(arena, "%s%.*g", amount.qualifier, strcmp(amount.qualifier, "about ") == 0 ? 2 : 6,
                                 amount.real);
    const char *groups = "";
    for (; amount.count >= 1000; amount.count /= 1000)
        groups = hone_arena_format(arena, ",%03d%s", (int)(amount.count % 1000), groups);
    return hone_arena_format(arena, "%d%s", (int)amount.count, groups);
}

static void print_condition(const struct hone_condition *condition, struct hone_bytes *text)
{
    for (const char *c = hone_expr_text(condition->expr); *c; c++)
        hone_bytes_append(text, (unsigned char)*c < ' ' ? " " : c, 1);
    hone_bytes_puts(text, "\n");
}

static void print_survey(struct space_report *report, const struct survey *survey, struct hone_bytes *text)
{
    const struct hone_problem *problem = report->problem;
    const char *cartesian = amount_text(cartesian_of(survey->size), &report->arena);
    hone_bytes_printf(text, "%s valid of %s configurations (%.3g%%)\n",
                      amount_text(valid_of(survey->size), &report->arena), cartesian,
                      100 * survey->size.valid / survey->size.cartesian);
    int width = (int)HONE_MAX(strlen(cartesian), strlen(survey->size.exact ? "removes" : "about 1.2e+34"));
    if (problem->condition_count)
        hone_bytes_printf(text, "\n  %*s  %*s  condition\n", width, "removes", width, "leaves");
    for (uint32_t c = 0; c < problem->condition_count; c++) {
        hone_bytes_printf(text, "  %*s  %*s  ", width, amount_text(removed_by(survey, c), &report->arena), width,
                          amount_text(valid_of(survey->left[c]), &report->arena));
        print_condition(&problem->conditions[c], text);
    }
}

static void print_report(struct space_report *report, struct hone_bytes *text)
{
    const struct hone_problem *problem = report->problem;
    for (uint32_t v = 0; v < (report->variants_differ ? report->count : 1); v++) {
        hone_bytes_printf(text, "%s%s", v ? "\n" : "", problem->name);
        if (report->variants_differ) {
            hone_bytes_puts(text, ", for ");
            hone_layout_format(&problem->layout, report->surveys[v].point, problem->layout.parameter_count,
                               report->axes_end, text);
        } else if (report->count > 1) {
            hone_bytes_printf(text, ", for each of %u %sworkloads", report->count,
                              hone_layout_sibling_count(&problem->layout) > 1 ? "" : "compile-time ");
        }
        hone_bytes_puts(text, ": ");
        print_survey(report, &report->surveys[v], text);
    }
    if (problem->late_condition_count)
        hone_bytes_puts(text, "\nNot counted, as far as they depend on the device or a Runtime axis:\n");
    for (uint32_t c = 0; c < problem->late_condition_count; c++) {
        hone_bytes_puts(text, "  ");
        print_condition(&problem->late_conditions[c], text);
    }
}

static json_t *amount_json(struct amount amount)
{
    return amount.count < 0 ? hone_json_real(amount.real) : json_integer(amount.count);
}

static json_t *survey_json(const struct hone_problem *problem, const struct survey *survey)
{
    json_t *conditions = json_array();
    for (uint32_t c = 0; c < problem->condition_count; c++)
        json_array_append_new(conditions, json_pack("{so so so}", "condition",
                                                    hone_json_text(hone_expr_text(problem->conditions[c].expr)),
                                                    "removes", amount_json(removed_by(survey, c)), "leaves",
                                                    amount_json(valid_of(survey->left[c]))));
    return json_pack("{so so sb sb so}", "cartesian", amount_json(cartesian_of(survey->size)), "valid",
                     amount_json(valid_of(survey->size)), "exact", survey->size.exact, "lower_bound",
                     survey->size.is_lower_bound, "conditions", conditions);
}

/* The top level is the largest variant's, and "workloads" has every variant's. */
static json_t *report_json(const struct space_report *report)
{
    const struct hone_problem *problem = report->problem;
    const struct survey *largest = report->surveys;
    json_t *workloads = json_array();
    for (const struct survey *survey = report->surveys; survey < report->surveys + report->count; survey++) {
        json_t *entry = json_pack(
            "{so}", "workload",
            hone_json_point(&problem->layout, survey->point, problem->layout.parameter_count, report->axes_end));
        json_object_update_new(entry, survey_json(problem, survey));
        json_array_append_new(workloads, entry);
        largest = survey->size.valid > largest->size.valid ? survey : largest;
    }
    json_t *document = survey_json(problem, largest);
    if (report->axes_end > problem->layout.parameter_count)
        json_object_set(document, "workloads", workloads);
    json_decref(workloads);
    return document;
}

static bool run_space(const struct hone_options *options, struct hone_error *error)
{
    struct hone_problem *problem = hone_open_problem(options->operands.items[0], HONE_READ_SPACE, error);
    if (!problem)
        return false;

    const struct hone_layout *layout = &problem->layout;
    struct space_report report = {.problem = problem, .count = hone_layout_variant_count(layout)};
    report.axes_end = hone_first_case_axis(layout);
    report.surveys = hone_arena_alloc(&report.arena, report.count, sizeof *report.surveys);
    bool done = true;
    for (uint32_t v = 0; done && v < report.count; v++)
        done = survey_variant(&report, v, error);

    struct hone_bytes text = {0};
    if (done && options->json)
        hone_json_append(report_json(&report), &text);
    else if (done)
        print_report(&report, &text);
    done = done && hone_output_print(&text, error);
    hone_bytes_free(&text);
    hone_arena_clear(&report.arena);
    hone_problem_destroy(problem);
    return done;
}

const struct hone_command hone_space_command = {
    .name = "space",
    .operands = "PROBLEM",
    .summary = "print the size of the space, and what each condition removes",
    .least_operands = 1,
    .most_operands = 1,
    .options = (const char *const[]){"json", NULL},
    .run = run_space,
};
