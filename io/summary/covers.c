#include "io/summary/covers.h"

#include "core/sweep/cover.h"
#include "io/json.h"
#include "io/summary/label.h"
#include "io/summary/terminal.h"

struct family {
    const struct hone_sweep *sweep;
    const struct hone_ranking *rankings; /* for each sibling */
    struct hone_cover cover;
    size_t policy_count;
};

static void visit_families(const struct hone_sweep *sweep, void (*visit)(const struct family *, void *), void *context)
{
    uint32_t siblings = hone_layout_sibling_count(&sweep->layout);
    struct hone_arena arena = {0};
    size_t count = 0;
    const struct hone_ranking *rankings = siblings > 1 ? hone_rankings(sweep, HONE_COVER_DEPTH, &arena, &count) : NULL;
    for (size_t first = 0; first < count; first += siblings) {
        struct family family = {sweep, &rankings[first],
                                .cover = hone_cover_begin(siblings, sweep->layout.parameter_count)};
        for (uint32_t s = 0; s < siblings; s++)
            hone_cover_offer_ranking(&family.cover, s, sweep, &family.rankings[s]);
        family.policy_count = hone_cover_solve(&family.cover);
        if (family.policy_count)
            visit(&family, context);
        hone_cover_free(&family.cover);
    }
    hone_arena_clear(&arena);
}

static void find_workload(const struct family *family, uint32_t sibling, hone_choice *point)
{
    const struct hone_layout *layout = &family->sweep->layout;
    hone_layout_set_workload(layout, family->rankings[sibling].variant * hone_layout_case_count(layout), point);
}

static void append_place(const struct family *family, struct hone_bytes *line)
{
    const struct hone_layout *layout = &family->sweep->layout;
    hone_choice point[HONE_MAX_DIMENSIONS];
    find_workload(family, 0, point);
    hone_bytes_puts(line, hone_first_runtime_axis(layout) > layout->parameter_count ? " for " : "");
    hone_layout_format(layout, point, layout->parameter_count, hone_first_runtime_axis(layout), line);
    if (family->sweep->model_count > 1)
        hone_bytes_printf(line, " on %s", family->sweep->models[family->rankings->model].model);
}

static void write_line(const struct family *family, void *text)
{
    uint32_t served = 0;
    for (uint32_t s = 0; s < family->cover.value_count; s++)
        served += hone_cover_policy(&family->cover, s) != NULL;
    struct hone_bytes line = {0};
    hone_bytes_printf(&line, "%s %s ", hone_label_count((double)family->policy_count).text,
                      family->policy_count == 1 ? "policy serves" : "policies serve");
    if (served < family->cover.value_count)
        hone_bytes_printf(&line, "%s of ", hone_label_count(served).text);
    hone_bytes_printf(&line, "the %s sizes", hone_label_count(family->cover.value_count).text);
    append_place(family, &line);
    hone_terminal_line(text, 0, "%s, within %g%% of the best at each.", line.data, 100 * HONE_COVER_MARGIN);
    hone_bytes_free(&line);
}

void hone_covers_text(const struct hone_sweep *sweep, struct hone_bytes *text)
{
    struct hone_bytes lines = {0};
    visit_families(sweep, write_line, &lines);
    if (lines.size)
        hone_bytes_printf(text, "\n%s", lines.data);
    hone_bytes_free(&lines);
}

static json_t *policies_json(const struct family *family)
{
    const struct hone_layout *layout = &family->sweep->layout;
    struct hone_keyset listed = {.key_bytes = family->cover.policies.key_bytes};
    json_t *policies = json_array();
    for (uint32_t s = 0; s < family->cover.value_count; s++) {
        const hone_choice *policy = hone_cover_policy(&family->cover, s);
        if (!policy)
            continue;
        size_t number = hone_keyset_add(&listed, policy, NULL);
        if (number == json_array_size(policies))
            json_array_append_new(policies,
                                  json_pack("{so s[]}", "configuration",
                                            hone_json_point(layout, policy, 0, layout->parameter_count), "serves"));
        hone_choice point[HONE_MAX_DIMENSIONS];
        find_workload(family, s, point);
        json_array_append_new(
            json_object_get(json_array_get(policies, number), "serves"),
            hone_json_point(layout, point, hone_first_runtime_axis(layout), hone_first_case_axis(layout)));
    }
    hone_keyset_clear(&listed);
    return policies;
}

static void add_entry(const struct family *family, void *list)
{
    const struct hone_layout *layout = &family->sweep->layout;
    hone_choice point[HONE_MAX_DIMENSIONS];
    find_workload(family, 0, point);
    json_array_append_new(
        list,
        json_pack("{so so so}", "device", hone_json_text(family->sweep->models[family->rankings->model].model),
                  "workload", hone_json_point(layout, point, layout->parameter_count, hone_first_runtime_axis(layout)),
                  "policies", policies_json(family)));
}

json_t *hone_covers_json(const struct hone_sweep *sweep)
{
    json_t *list = json_array();
    visit_families(sweep, add_entry, list);
    return list;
}
