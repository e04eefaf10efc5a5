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

void hone_objectives_add(json_t *set, const json_t *names)
{
    for (size_t i = 0; i < HONE_MAX(json_array_size(names), 1); i++) {
        const char *name = hone_first_objective(i ? json_array_get(names, i) : names);
        json_object_set_new(set, !name || strcmp(name, "time") == 0 ? "time_ms" : name, json_null());
    }
}

bool hone_objectives_only(json_t *set, const char **name, struct hone_error *error)
{
    void *first = json_object_iter(set), *second = json_object_iter_next(set, first);
    *name = first ? json_object_iter_key(first) : "time_ms";
    return !second || hone_fail(error, HONE_FAULT_INPUT,
                                "it has several objectives, such as %.200s and %.200s, and so no one winner; keep one "
                                "of them, or replay it with a problem that has an Objective",
                                *name, json_object_iter_key(second));
}

bool hone_objective_direction(const char *name, const json_t *higher_is_better, bool *maximize,
                              struct hone_error *error)
{
    if (json_is_array(higher_is_better))
        higher_is_better = json_array_get(higher_is_better, 0);
    bool is_stated = json_is_boolean(higher_is_better);
    *maximize = is_stated ? json_is_true(higher_is_better) : matches(higher_is_better_names, name);
    return is_stated || *maximize || matches(lower_is_better_names, name) ||
           hone_fail(error, HONE_FAULT_INPUT,
                     "it does not say whether more or less of its objective %.200s is better; add \"" HONE_DIRECTION_KEY
                     "\": true or false to the file's outermost object",
                     name);
}
