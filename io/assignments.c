#include "io/assignments.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/base/spelling.h"
#include "io/values.h"

enum {
    MOST_VALUES_SHOWN = 24,
};

static bool find_dimension(const struct hone_layout *layout, const char *path, const char *name, uint32_t *index,
                           struct hone_error *error)
{
    if (!hone_layout_find(layout, name, index) && hone_layout_find_owner(layout, name, index))
        return hone_fail(error, HONE_FAULT_INPUT, "%s is a part of %s; set the whole shape, with x between its parts",
                         name, layout->dimensions[*index].name);
    struct hone_spelling spelling = {.typed = name};
    for (uint32_t d = 0; d < layout->count; d++)
        hone_spelling_offer(&spelling, layout->dimensions[d].name);
    return hone_layout_find(layout, name, index) ||
           hone_fail(error, HONE_FAULT_INPUT, "%s has no parameter or axis %s; the nearest is %s", path, name,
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

void hone_list_values(const struct hone_value *values, size_t count, struct hone_bytes *text)
{
    for (size_t v = 0; v < HONE_MIN(count, MOST_VALUES_SHOWN); v++) {
        hone_bytes_puts(text, v ? ", " : "");
        hone_value_format(values[v], text);
    }
    hone_bytes_puts(text, count > MOST_VALUES_SHOWN ? ", ..." : "");
}

static bool find_choice(const struct hone_dimension *dimension, const char *text, hone_choice *choice,
                        struct hone_error *error)
{
    for (*choice = 0; *choice < dimension->count; ++*choice)
        if (spells_value(text, dimension->values[*choice]))
            return true;
    struct hone_bytes values = {0};
    hone_list_values(dimension->values, dimension->count, &values);
    hone_fail(error, HONE_FAULT_INPUT, "%s has no such value; give one of %s, or add it to the problem's Values",
              dimension->name, hone_bytes_text(&values));
    hone_bytes_free(&values);
    return false;
}

static bool assign(const struct hone_layout *layout, const char *path, const char *word, hone_choice *point,
                   bool *given, struct hone_error *error)
{
    const char *equals = strchr(word, '=');
    if (!equals)
        return hone_fail(error, HONE_FAULT_INPUT, "it has no value; write NAME=VALUE");
    char *name = hone_format("%.*s", (int)(equals - word), word);
    uint32_t d;
    bool done = find_dimension(layout, path, name, &d, error) &&
                (!given[d] || hone_fail(error, HONE_FAULT_INPUT, "%s is set twice; keep one", name)) &&
                find_choice(&layout->dimensions[d], equals + 1, &point[d], error);
    free(name);
    if (done)
        given[d] = true;
    return done;
}

bool hone_assign_values(const struct hone_layout *layout, const char *path, const char *const *words, size_t count,
                        hone_choice *point, bool *given, struct hone_error *error)
{
    for (uint32_t d = 0; d < layout->count; d++)
        point[d] = layout->dimensions[d].preferred;
    for (size_t i = 0; i < count; i++)
        if (!assign(layout, path, words[i], point, given, error))
            return hone_fail_at(error, "--set %s", words[i]);
    return true;
}
