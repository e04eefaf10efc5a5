#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/base/spelling.h"
#include "core/problem/spell.h"
#include "io/json.h"
#include "io/problem/reader.h"

enum {
    RECENT_WARNINGS = 100,
};

struct hone_node hone_t1_member(struct hone_t1 *reader, struct hone_node object, const char *key)
{
    json_t *json = json_object_get(object.json, key);
    return (struct hone_node){json_is_null(json) ? NULL : json,
                              hone_arena_format(&reader->scratch, "%s%s%s", object.path, *object.path ? "." : "", key)};
}

struct hone_node hone_t1_item(struct hone_t1 *reader, struct hone_node list, size_t index)
{
    return (struct hone_node){json_array_get(list.json, index),
                              hone_arena_format(&reader->scratch, "%s[%zu]", list.path, index)};
}

size_t hone_t1_length(struct hone_node node)
{
    return json_is_array(node.json) ? json_array_size(node.json) : node.json != NULL;
}

struct hone_node hone_t1_each(struct hone_t1 *reader, struct hone_node node, size_t index)
{
    return json_is_array(node.json) ? hone_t1_item(reader, node, index) : node;
}

const char *hone_t1_place(struct hone_t1 *reader, struct hone_node node)
{
    return hone_arena_format(reader->arena, "%s%s%s", reader->problem->path, *node.path ? ": " : "", node.path);
}

bool hone_t1_blame(struct hone_t1 *reader, struct hone_node node)
{
    return hone_fail_at(reader->error, "%s", hone_t1_place(reader, node));
}

/* A message quotes the user's text, which must not break its line or steer a terminal. */
static const char *printable(char *message)
{
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = '?';
    return message;
}

bool hone_t1_fail(struct hone_t1 *reader, struct hone_node node, const char *format, ...)
{
    char message[sizeof reader->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return hone_fail(reader->error, HONE_FAULT_INPUT, "%s: %s", hone_t1_place(reader, node), printable(message));
}

void hone_t1_warn(struct hone_t1 *reader, struct hone_node node, const char *format, ...)
{
    char message[sizeof reader->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const char *warning = hone_arena_format(reader->arena, "%s: %s", hone_t1_place(reader, node), printable(message));
    /* A key that several launches inherit is read once for each, but warned of only once. */
    for (size_t w = reader->warning_count; w-- > 0 && reader->warning_count - w <= RECENT_WARNINGS;)
        if (strcmp(reader->warnings[w], warning) == 0)
            return;
    *HONE_APPEND(reader->warnings, reader->warning_count, reader->warning_capacity) = warning;
}

static bool fail_kind(struct hone_t1 *reader, struct hone_node node, const char *wanted)
{
    static const char *const kinds[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list", [JSON_STRING] = "a string", [JSON_INTEGER] = "a number",
        [JSON_REAL] = "a number",    [JSON_TRUE] = "true",    [JSON_FALSE] = "false",     [JSON_NULL] = "null",
    };
    return hone_t1_fail(reader, node, "this is %s; write %s", node.json ? kinds[json_typeof(node.json)] : "missing",
                        wanted);
}

bool hone_t1_need(struct hone_t1 *reader, struct hone_node object, const char *key, const char *example)
{
    if (hone_t1_member(reader, object, key).json)
        return true;
    struct hone_spelling spelling = {.typed = key};
    for (void *at = json_object_iter(object.json); at; at = json_object_iter_next(object.json, at))
        if (strcmp(json_object_iter_key(at), key) != 0)
            hone_spelling_offer(&spelling, json_object_iter_key(at));
    if (spelling.nearest && spelling.distance <= HONE_MIN(2, strlen(key) / 3))
        return hone_t1_fail(reader, object, "%s is missing; rename \"%s\" to \"%s\"", key, spelling.nearest, key);
    return hone_t1_fail(reader, object, "%s is missing; add it, as in \"%s\": %s", key, key, example);
}

bool hone_t1_object(struct hone_t1 *reader, struct hone_node node, const char *const *keys)
{
    if (node.json && !json_is_object(node.json))
        return fail_kind(reader, node, "an object, in { }");
    for (void *at = json_object_iter(node.json); keys && at; at = json_object_iter_next(node.json, at)) {
        struct hone_spelling spelling = {.typed = json_object_iter_key(at)};
        bool known = strcmp(spelling.typed, "$comment") == 0;
        for (const char *const *key = keys; *key; key++)
            known |= strcmp(*key, spelling.typed) == 0;
        for (const char *const *key = keys; !known && *key; key++)
            hone_spelling_offer(&spelling, *key);
        if (!known)
            hone_t1_warn(reader, node, HONE_UNKNOWN_KEY " \"%.200s\" is ignored; the nearest known one is \"%s\"",
                         spelling.typed, spelling.nearest);
    }
    return true;
}

bool hone_t1_list(struct hone_t1 *reader, struct hone_node node, size_t most, uint32_t *count)
{
    *count = 0;
    if (node.json && !json_is_array(node.json))
        return fail_kind(reader, node, "a list, in [ ]");
    if (json_array_size(node.json) > most)
        return hone_t1_fail(reader, node, "it has %zu entries, and the limit is %zu; remove some",
                            json_array_size(node.json), most);
    *count = (uint32_t)json_array_size(node.json);
    return true;
}

bool hone_t1_text(struct hone_t1 *reader, struct hone_node node, const char **text)
{
    if (json_is_string(node.json))
        *text = hone_arena_strdup(reader->arena, json_string_value(node.json));
    return !node.json || json_is_string(node.json) || fail_kind(reader, node, "a string, in double quotes");
}

bool hone_t1_flag(struct hone_t1 *reader, struct hone_node node, bool *flag)
{
    json_int_t number = json_is_integer(node.json) ? json_integer_value(node.json) : -1;
    if (!json_is_boolean(node.json) && number != 0 && number != 1)
        return !node.json || fail_kind(reader, node, "true or false");
    *flag = json_is_true(node.json) || number == 1;
    return true;
}

bool hone_t1_number(struct hone_t1 *reader, struct hone_node node, struct hone_value *number)
{
    const struct hone_expr *expr = NULL;
    return hone_t1_expr(reader, node, json_is_string(node.json) ? hone_t1_constants(reader) : NULL, &expr) &&
           (hone_expr_number(expr, &(struct hone_environment){0}, number, reader->error) ||
            hone_t1_blame(reader, node));
}

bool hone_t1_amount(struct hone_t1 *reader, struct hone_node node, double *amount)
{
    struct hone_value number = {0};
    if (!node.json || !hone_t1_number(reader, node, &number))
        return !node.json;
    *amount = hone_value_real(number);
    return (isfinite(*amount) && *amount >= 0) ||
           hone_t1_fail(reader, node, "it is %g; write a number that is not negative", *amount);
}

bool hone_t1_whole(struct hone_t1 *reader, struct hone_node node, int64_t least, int64_t most, int64_t *whole)
{
    struct hone_value number = {0};
    if (!node.json || !hone_t1_number(reader, node, &number))
        return !node.json;
    return (hone_scalar_store(HONE_TYPE_INT64, number, whole) && *whole >= least && *whole <= most) ||
           hone_t1_fail(reader, node, "it is %.15g; write a whole number from %" PRId64 " to %" PRId64,
                        hone_value_real(number), least, most);
}

bool hone_t1_identifier(struct hone_t1 *reader, struct hone_node node, const char **name)
{
    if (!node.json || !hone_t1_text(reader, node, name))
        return !node.json;
    if (strlen(*name) > HONE_MAX_NAME_BYTES)
        return hone_t1_fail(reader, node, "the name is longer than %d bytes; shorten it", HONE_MAX_NAME_BYTES);
    return hone_is_identifier(*name) ||
           hone_t1_fail(reader, node,
                        "\"%s\" is no identifier; use ASCII letters, digits and _, and start with no digit", *name);
}

bool hone_t1_choice(struct hone_t1 *reader, struct hone_node node, const char *const *names, size_t count, int *choice)
{
    const char *text = "";
    if (!node.json || !hone_t1_text(reader, node, &text))
        return !node.json;
    for (size_t i = 0; i < count; i++) {
        if (names[i] && strcasecmp(names[i], text) == 0) {
            *choice = (int)i;
            return true;
        }
    }
    struct hone_bytes known = {0};
    for (size_t i = 0; i < count; i++)
        if (names[i])
            hone_bytes_printf(&known, "%s%s", !known.size ? "" : i + 1 < count ? ", " : " or ", names[i]);
    hone_t1_fail(reader, node, "hone does not support \"%.200s\"; use %s", text, hone_bytes_text(&known));
    hone_bytes_free(&known);
    return false;
}

bool hone_t1_value(struct hone_t1 *reader, struct hone_node node, struct hone_value *value)
{
    if (json_is_boolean(node.json) || json_is_number(node.json) || json_is_string(node.json))
        *value = hone_value_copy(hone_value_of_json(node.json), reader->arena);
    else if (node.json)
        return fail_kind(reader, node, "a number, a string, true or false");
    return true;
}

bool hone_t1_expr(struct hone_t1 *reader, struct hone_node node, const struct hone_scope *scope,
                  const struct hone_expr **expr)
{
    if (!node.json)
        return true;
    if (json_is_string(node.json)) {
        *expr = hone_expr_compile(json_string_value(node.json), scope, reader->arena, reader->error);
        if (*expr && hone_expr_warning(*expr))
            hone_t1_warn(reader, node, "in \"%.200s\", %s", hone_expr_text(*expr), hone_expr_warning(*expr));
        return *expr || hone_t1_blame(reader, node);
    }
    if (!json_is_number(node.json) && !json_is_boolean(node.json))
        return fail_kind(reader, node, "a number, or an expression in double quotes");
    *expr = hone_expr_constant(hone_value_of_json(node.json), reader->arena);
    return true;
}

/* Each item is compiled alone first, so that a fault is shown in the text that the user wrote. */
static bool join(struct hone_t1 *reader, struct hone_node node, const struct hone_scope *scope, bool as_list,
                 const struct hone_expr **expr)
{
    struct hone_bytes text = {0};
    bool read = true;
    hone_bytes_puts(&text, as_list ? "[" : "");
    for (size_t i = 0; read && i < hone_t1_length(node); i++) {
        const struct hone_expr *item = NULL;
        read = hone_t1_expr(reader, hone_t1_each(reader, node, i), scope, &item);
        if (read)
            hone_bytes_printf(&text, "%s(%s)", !i ? "" : as_list ? ", " : " * ", hone_expr_text(item));
    }
    hone_bytes_puts(&text, as_list ? "]" : "");
    if (read && hone_t1_length(node)) {
        *expr = hone_expr_compile(hone_bytes_text(&text), scope, reader->arena, reader->error);
        read = *expr || hone_t1_blame(reader, node);
    }
    hone_bytes_free(&text);
    return read;
}

bool hone_t1_expr_list(struct hone_t1 *reader, struct hone_node node, const struct hone_scope *scope,
                       const struct hone_expr **expr)
{
    return join(reader, node, scope, true, expr);
}

bool hone_t1_expr_product(struct hone_t1 *reader, struct hone_node node, const struct hone_scope *scope,
                          const struct hone_expr **expr)
{
    return join(reader, node, scope, false, expr);
}
