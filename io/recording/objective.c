#include "io/recording/objective.h"

#include <regex.h>
#include <string.h>

#include "io/recording/vocabulary.h"

/* Whole names only: a part misleads, as in `inverse_time` or `energy_efficiency`. */
static const char lower_is_better_names[] =
    "^((nvml|ps|pmt|tegra|amdsmi)_)?(energy(_j)?|power(_w)?)$|^(latency|cost|loss|edp)$|"
    "^((run|kernel|execution|total)_?)?(time|duration)(_[mun]?s)?$";
static const char higher_is_better_names[] =
    "^[kmgtp]?(flops?|ops?|i?b)(/|_per_)(s|w|j|watt|joule)$|^([kmgtp]?flops|throughput|bandwidth|fitness)$";
static const char error_names[] = "^((max|mean|rms|abs|absolute|rel|relative)_)*error$";

static bool matches(const char *pattern, const char *name)
{
    regex_t regex;
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return false;
    bool found = regexec(&regex, name, 0, NULL, 0) == 0;
    regfree(&regex);
    return found;
}

const char *hone_first_objective(const json_t *names)
{
    const char *name = json_string_value(json_is_array(names) ? json_array_get(names, 0) : names);
    return name && *name ? name : NULL;
}

bool hone_objectives_named(const json_t *names, struct hone_objectives *objectives, struct hone_error *error)
{
    if (json_array_size(names) > HONE_MAX_OBJECTIVES)
        return hone_fail(error, HONE_FAULT_INPUT, "it has %zu objectives, and the limit is %d; remove some",
                         json_array_size(names), HONE_MAX_OBJECTIVES);
    *objectives = (struct hone_objectives){0};
    for (size_t i = 0; i < HONE_MAX(json_array_size(names), 1); i++) {
        const char *name = hone_first_objective(i ? json_array_get(names, i) : names);
        name = !name || strcmp(name, "time") == 0 ? "time_ms" : name;
        if (!hone_objectives_include(objectives, name))
            objectives->items[objectives->count++].name = name;
    }
    return true;
}

/* One flag for several objectives counts only for those whose names do not tell. */
static const json_t *stated_direction(const json_t *flags, const struct hone_objectives *objectives, uint32_t o)
{
    const struct hone_objective *objective = &objectives->items[o];
    if (json_is_array(flags))
        return json_array_get(flags, o);
    if (json_is_object(flags))
        return json_object_get(flags, objective->name);
    return objectives->count > 1 && objective->is_timed ? NULL : flags;
}

bool hone_objectives_direct(struct hone_objectives *objectives, const json_t *higher_is_better,
                            struct hone_error *error)
{
    for (uint32_t o = 0; o < objectives->count; o++) {
        struct hone_objective *objective = &objectives->items[o];
        bool is_rate = matches(higher_is_better_names, objective->name);
        objective->is_timed = is_rate || matches(lower_is_better_names, objective->name);
        const json_t *stated = stated_direction(higher_is_better, objectives, o);
        objective->maximize = json_is_boolean(stated) ? json_is_true(stated) : is_rate;
        if (!json_is_boolean(stated) && !objective->is_timed && !matches(error_names, objective->name))
            return hone_fail(
                error, HONE_FAULT_INPUT,
                "it does not say whether more or less of its objective %.200s is better; add \"" HONE_DIRECTION_KEY
                "\": %s to the file's outermost object",
                objective->name, objectives->count > 1 ? "[true or false for each objective]" : "true or false");
    }
    return true;
}
