/* Which names of the source a draft tunes, and over which values. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "io/json.h"
#include "io/problem/init/draft.h"

static const char tuning_parts[] = "block tile thread unroll item vec chunk step stage _per_ wg group pad coarse";
static const char tuning_names[] = "BM BN BK TM TN TK WM WN BS TS TPB NT";
static const char fixed_names[] = "STEPS NSTEPS N_STEPS NUM_STEPS N_ITEMS NUM_ITEMS";
static const char fixed_parts[] = "warp_size warpsize wave max_ _max debug verbos print trace version time";

/* What the reached tests say of a macro. */
struct tested {
    json_t *values; /* that decide a test */
    size_t equalities;
    bool is_tested, is_unrolled, has_else;
};

bool hone_is_block_name(const char *name)
{
    return hone_is_identifier(name) && hone_has_part(name, "block threads group local_size wg tpb") &&
           (!hone_has_part(name, "blocks groups items num_block per_thread") || hone_has_part(name, "blocksize"));
}

/* The source's own value, if it is a literal. */
static json_t *literal(const char *text)
{
    if (!text)
        return NULL;
    size_t open = strspn(text, "(");
    json_t *json = json_loads(text + open, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
    if (json_is_boolean(json) || (json_is_number(json) && !text[open + strspn(text + open, "0123456789.-eEfFuUlL)")]))
        return json;
    json_decref(json);
    return NULL;
}

/* The value of a whole number, or of a macro that is one; else -1. */
static int64_t whole_number(const struct hone_kernel_file *file, const char *text)
{
    const struct hone_macro_use *macro = text && hone_is_identifier(text) ? hone_kernel_file_macro(file, text) : NULL;
    json_t *json = literal(macro ? macro->value : text);
    int64_t number = json_is_integer(json) && json_integer_value(json) < INT32_MAX ? json_integer_value(json) : -1;
    json_decref(json);
    return number;
}

void hone_draft_add_value(json_t *values, int64_t value)
{
    size_t at = 0;
    while (at < json_array_size(values) && json_integer_value(json_array_get(values, at)) < value)
        at++;
    if (value >= 0 && (at == json_array_size(values) || json_integer_value(json_array_get(values, at)) != value))
        json_array_insert_new(values, at, json_integer(value));
}

static void read_comparison(const struct hone_kernel_file *file, const struct hone_test *test, size_t at,
                            struct tested *tested)
{
    bool is_left = at + 2 < test->condition.end && hone_is_at(file, at + 1, "== != < <= > >=");
    bool is_right = at >= test->condition.first + 2 && hone_is_at(file, at - 1, "== != < <= > >=");
    if (is_right && !isdigit((unsigned char)*file->tokens[at - 2]) && hone_kernel_file_macro(file, file->tokens[at]))
        return; /* a name for one of another macro's values */
    tested->is_tested = true;
    tested->has_else |= test->has_else;
    size_t sign = is_left ? at + 1 : at - 1;
    int64_t value = is_left || is_right ? whole_number(file, file->tokens[is_left ? at + 2 : at - 2]) : -1;
    hone_draft_add_value(tested->values, value);
    if (value >= 0 && hone_is_at(file, sign, "== !="))
        tested->equalities++;
    else if (value >= 0)
        hone_draft_add_value(tested->values, hone_is_at(file, sign, "> <=") == is_left ? value + 1 : value - 1);
}

static struct tested read_tests(const struct hone_problem_draft *draft, const char *name, bool is_reached)
{
    const struct hone_kernel_file *file = draft->file;
    struct tested tested = {.values = json_array()};
    for (const struct hone_test *test = file->tests; test < file->tests + file->test_count; test++)
        for (size_t t = test->condition.first; t < test->condition.end; t++) {
            if (strcmp(file->tokens[t], name) != 0 || (is_reached && !draft->reached[t]) ||
                hone_is_at(file, t - 1 - hone_is_at(file, t - 1, "("), "defined"))
                continue;
            if (test->is_unroll)
                tested.is_unrolled = true;
            else
                read_comparison(file, test, t, &tested);
        }
    return tested;
}

json_t *hone_draft_block_values(bool is_side, int64_t usual)
{
    json_t *values = is_side ? json_pack("[iii]", 8, 16, 32)
                     : usual ? json_pack("[iiiiii]", 32, 64, 128, 256, 512, 1024)
                             : json_pack("[iiii]", 64, 128, 256, 512);
    hone_draft_add_value(values, usual ? usual : -1);
    return values;
}

/* Whether the macro chooses among pieces of code, rather than being a number that a test also looks at. */
static bool is_switch(const struct hone_problem_draft *draft, const char *name, const struct tested *tested)
{
    return tested->equalities > 1 || (tested->is_tested && !hone_draft_reads(draft, name, NULL));
}

static json_t *whole_values(struct hone_problem_draft *draft, const char *name, int64_t usual,
                            const struct tested *tested)
{
    json_t *values = json_copy(tested->values), *more = NULL;
    hone_draft_add_value(values, usual);
    if (is_switch(draft, name, tested)) {
        /* One more value takes the #else, or fails the only test. */
        int64_t last = json_integer_value(json_array_get(values, json_array_size(values) - 1));
        bool has_other = json_array_size(values) > tested->equalities && json_array_size(values) > 1;
        if (!has_other && (tested->has_else || json_array_size(values) < 2))
            hone_draft_add_value(values, json_integer_value(json_array_get(values, 0)) > 0 ? 0 : last + 1);
        if (json_array_size(values) < 2)
            hone_draft_add_value(values, 0);
    } else if (usual > 1) {
        more = json_pack("[II]", (json_int_t)usual / 2, (json_int_t)usual * 2);
    } else if (usual < 0 && hone_is_block_name(name) && !hone_language_is_host(draft->file->language)) {
        json_array_clear(values); /* such as the 63 of `#if BLOCK >= 64` */
        more = hone_draft_block_values(draft->block_axes > 1, 0);
    } else if (tested->is_unrolled && !hone_draft_reads(draft, name, NULL)) {
        more = json_pack("[iiii]", 0, 1, 2, 4);
    } else {
        more = usual == 0 ? json_pack("[i]", 1) : json_pack("[iiii]", 1, 2, 4, 8);
    }
    for (size_t i = 0; i < json_array_size(more); i++)
        hone_draft_add_value(values, json_integer_value(json_array_get(more, i)));
    json_decref(more);
    return values;
}

/* `given` is the source's own value, or NULL. */
static json_t *make_parameter(struct hone_problem_draft *draft, const char *name, bool is_flag, const char *given,
                              const struct tested *tested)
{
    int64_t usual = whole_number(draft->file, given);
    json_t *own = usual >= 0 ? json_integer(usual) : literal(given), *values;
    if (is_flag || json_is_boolean(own))
        values = json_pack("[bb]", false, true);
    else if (given && usual < 0)
        values = json_pack("[o]", own ? json_incref(own) : hone_json_text(given));
    else
        values = whole_values(draft, name, usual, tested);
    if (!own && tested->equalities > 1)
        own = json_copy(json_array_get(tested->values, 0));
    const json_t *rejected = json_object_get(draft->findings->rejected, name);
    for (size_t v = json_array_size(values); v-- > 0;)
        for (size_t r = 0; r < json_array_size(rejected); r++)
            if (json_equal(json_array_get(values, v), json_array_get(rejected, r)))
                json_array_remove(values, v);
    return json_pack("{ss so so*}", "Name", name, "Values", values, "Default", own);
}

const char *hone_draft_block_parameter(struct hone_problem_draft *draft, int axis, int64_t usual, bool is_total)
{
    bool is_side = !is_total && draft->block_axes > 1;
    const char *name = hone_size_macros[axis];
    for (size_t t = 0; t < draft->file->token_count && name == hone_size_macros[axis]; t++)
        if (strcmp(draft->file->tokens[t], name) == 0) /* a size macro would break the source's own use of the name */
            name = hone_arena_format(&draft->file->arena, "THREADS_%c", 'X' + axis);
    while (hone_draft_named(draft->parameters, name))
        name = hone_arena_format(&draft->file->arena, "%s_2", name);
    usual = usual < HONE_GUESSED_SIDE || (usual == HONE_GUESSED_SIDE && !draft->rests_on_input) ? usual : 0;
    usual = usual || !draft->call.caller ? usual : is_side ? 16 : 256;
    json_array_append_new(draft->parameters,
                          json_pack("{ss so so* sb}", "Name", name, "Values", hone_draft_block_values(is_side, usual),
                                    "Default", usual ? json_integer(usual) : NULL, "Macro", false));
    return name;
}

/* A type parameter that is called, as in `Op{}(a, b)`, and that no argument has, is an operation. */
static void add_axis(struct hone_problem_draft *draft, const char *name, const char *given)
{
    struct hone_type type;
    bool is_operation = hone_has_part(name, "op func");
    for (const struct hone_declaration *at = draft->file->arguments; at; at = hone_next_declaration(at))
        is_operation &= strcmp(at->type, name) != 0;
    bool is_given = given && hone_is_number_type(given, &type);
    const char *value = is_operation ? "plus" : is_given ? given : "float32";
    json_t *axis =
        json_pack("{ss ss s[s]}", "Name", name, "Kind", is_operation ? "Operation" : "Type", "Values", value);
    if (!is_given && draft->call.caller)
        hone_draft_mark(draft, axis, "%s is guessed to be %s; set it to what the program uses", name, value);
    json_array_append_new(draft->workloads, axis);
}

/* Whether `start` leads to the name, among the tokens from `first` on. */
static bool leads_to(struct hone_kernel_file *file, struct hone_tokens start, const char *name, size_t first)
{
    const bool *reached = hone_kernel_file_reach(file, start);
    for (size_t t = first; t < file->token_count; t++)
        if (reached[t] && strcmp(file->tokens[t], name) == 0)
            return true;
    return false;
}

/* Takes the parameter. It keeps one value if its tests choose the type of an argument, or it sizes an array in one. */
static void add_parameter(struct hone_problem_draft *draft, json_t *parameter, bool is_tested)
{
    struct hone_kernel_file *file = draft->file;
    const char *name = json_string_value(json_object_get(parameter, "Name"));
    json_t *usual = json_object_get(parameter, "Default");
    bool decides_types = is_tested && leads_to(file, file->function.parameters, name, file->text_count);
    for (const struct hone_declaration *at = file->arguments; at; at = hone_next_declaration(at))
        decides_types |= at->whole && at->rank && leads_to(file, at->lengths, name, 0);
    if (decides_types) {
        usual = usual ? usual : json_array_get(json_object_get(parameter, "Values"), 0);
        json_object_set_new(parameter, "Values", json_pack("[O]", usual));
        hone_draft_mark(draft, parameter, "%s decides the types of arguments, so it has one value", name);
    }
    json_array_append_new(draft->parameters, parameter);
}

/* Whatever the caller passes for it stands for the parameter in the launch too. */
static void add_template_value(struct hone_problem_draft *draft, size_t number, const char *captured)
{
    struct hone_kernel_file *file = draft->file;
    const struct hone_declaration *declaration = &file->template_parameters.items[number];
    struct hone_tokens given = hone_template_item(file, draft->call.template_arguments, number);
    const char *today = captured ? captured : hone_draft_follow(draft, given, HONE_ASPECT_X, false, NULL),
               *text = hone_tokens_text(file, given);
    bool is_flag = strcmp(declaration->type, "bool") == 0;
    today = is_flag && today ? (hone_draft_integer(today) ? "true" : "false") : today;
    struct tested none = {.values = json_array()};
    json_t *parameter = make_parameter(draft, declaration->name, is_flag, today ? today : declaration->value, &none);
    json_decref(none.values);
    if (hone_is_identifier(text) || hone_draft_integer(text) > 1)
        hone_draft_bind(draft, text, declaration->name);
    for (struct hone_call call = {0}; !is_flag && today && hone_next_call(file, &file->function, &call);)
        hone_draft_add_value(
            json_object_get(parameter, "Values"),
            whole_number(file, hone_tokens_text(file, hone_template_item(file, call.template_arguments, number))));
    add_parameter(draft, parameter, false);
}

static void cast_to_overload(struct hone_kernel_file *file, struct hone_bytes *name)
{
    const char *plain = hone_arena_strdup(&file->arena, name->data);
    hone_bytes_truncate(name, 0);
    hone_bytes_puts(name, "static_cast<void (&)(");
    for (const char *const *type = file->parameter_types; *type; type++)
        hone_bytes_printf(name, "%s%s", *type, type[1] ? ", " : "");
    hone_bytes_printf(name, ")>(%s)", plain);
}

void hone_draft_template(struct hone_problem_draft *draft)
{
    struct hone_kernel_file *file = draft->file;
    struct hone_bytes name = {0};
    hone_bytes_puts(&name, file->kernel);
    size_t declared = file->template_parameters.count;
    for (size_t i = 0; i < (draft->captured ? json_array_size(draft->captured) : declared); i++) {
        const struct hone_declaration *parameter = i < declared ? &file->template_parameters.items[i] : NULL;
        struct hone_tokens given = hone_template_item(file, draft->call.template_arguments, i);
        const char *written = NULL, *captured = NULL;
        json_unpack(json_array_get(draft->captured, i), "[ss]", &written, &captured);
        bool is_named = parameter && *parameter->name && (captured || !written);
        if (!is_named && !written)
            break;
        hone_bytes_printf(&name, "%s%s", i ? ", " : "<", is_named ? parameter->name : written);
        if (!is_named)
            continue;
        if (hone_is_one_of(parameter->type, "typename class"))
            add_axis(draft, parameter->name,
                     captured                  ? captured
                     : given.first < given.end ? hone_kernel_file_type(file, given)
                                               : parameter->value);
        else
            add_template_value(draft, i, captured);
    }
    hone_bytes_puts(&name, strchr(name.data, '<') ? ">" : "");
    if (file->overload_count > 1 && file->parameter_types)
        cast_to_overload(file, &name);
    json_object_set_new(draft->specification, file->is_launcher ? "Launcher" : "KernelName",
                        hone_json_take_text(&name));
}

static void add_macro(struct hone_problem_draft *draft, json_t *parameter, const struct tested *tested)
{
    json_t *name = json_object_get(parameter, "Name");
    json_object_set(draft->macros, json_string_value(name), name);
    add_parameter(draft, parameter, tested->is_tested);
}

/* A name that the kernel does not reach gets a value only if the rest of the file cannot do without. */
static void add_unknown(struct hone_problem_draft *draft, const struct hone_unknown *unknown)
{
    const struct hone_findings *findings = draft->findings;
    const struct hone_macro_use *macro = hone_kernel_file_macro(draft->file, unknown->name);
    const char *name = unknown->name, *built = json_string_value(json_object_get(draft->given_macros, name));
    const char *given = built ? built : macro ? macro->value : NULL;
    struct tested tested = read_tests(draft, name, true);
    bool is_reached = tested.is_tested || tested.is_unrolled || hone_draft_reads(draft, name, NULL);
    bool is_missing = built || json_object_get(findings->missing, name);
    bool is_side =
        hone_is_one_of(name, "block_size_x block_size_y"); /* hone defines these, so they are never missing */
    bool is_wanted = is_reached && !json_object_get(findings->idle, name) &&
                     (is_missing || is_side || macro || tested.is_tested || tested.is_unrolled ||
                      (findings->is_guessing && unknown->is_likely));
    if (!is_reached) {
        json_decref(tested.values);
        tested = read_tests(draft, name, false);
    }
    json_t *parameter = make_parameter(draft, name, false, given, &tested);
    json_t *usual = json_object_get(parameter, "Default");
    if (is_wanted && unknown->is_type)
        add_axis(draft, name, given);
    else if (is_wanted)
        add_macro(draft, json_incref(parameter), &tested);
    else if (is_missing || (macro && macro->is_withheld) || (findings->is_guessing && !macro && tested.equalities > 1))
        json_object_set_new(draft->defines, name,
                            unknown->is_type || (given && !usual)
                                ? json_sprintf("'%s'", given ? given : "float")
                                : json_incref(usual ? usual : json_array_get(json_object_get(parameter, "Values"), 0)));
    json_decref(parameter);
    json_decref(tested.values);
}

/* A plain #define of a number is tuned if it is a switch, sizes the block, or is named as tuning parameters are. */
static void add_constant(struct hone_problem_draft *draft, const struct hone_macro_use *macro,
                         const json_t *block_sources, struct hone_bytes *left)
{
    const char *name = macro->name;
    struct tested tested = read_tests(draft, name, true);
    bool is_block = json_object_get(block_sources, name) && !json_object_get(draft->macros, name);
    bool is_reached = is_block || tested.is_tested || tested.is_unrolled || hone_draft_reads(draft, name, NULL);
    bool is_named =
        (hone_has_part(name, tuning_parts) && !hone_is_one_of(name, fixed_names)) || hone_is_one_of(name, tuning_names);
    bool is_size = json_object_get(draft->size_sources, name) != NULL;
    bool is_fixed = hone_has_part(name, fixed_parts) && !(is_block && hone_is_block_name(name));
    if (is_reached && !is_fixed && !json_object_get(draft->findings->idle, name) &&
        !hone_draft_named(draft->parameters, name)) {
        if (is_named || tested.is_unrolled || (!is_size && (is_block || is_switch(draft, name, &tested)))) {
            json_t *parameter = make_parameter(draft, name, false, macro->value, &tested);
            json_object_set_new(parameter, "Replace", json_true());
            add_macro(draft, parameter, &tested);
        } else if (!is_size && hone_draft_reads(draft, name, NULL)) {
            hone_bytes_printf(left, "%s%s", left->size ? ", " : "", name);
        }
    }
    json_decref(tested.values);
}

/* Those that the draft does not define itself. */
static void pass_given_macros(struct hone_problem_draft *draft)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)draft->given_macros, name, value)
        if (!hone_draft_named(draft->parameters, name) && !hone_draft_named(draft->workloads, name) &&
            !json_object_get(draft->defines, name))
            json_array_append_new(json_object_get(draft->specification, "CompilerOptions"),
                                  json_sprintf("-D%s=%s", name, json_string_value(value)));
}

void hone_draft_macros(struct hone_problem_draft *draft)
{
    struct hone_kernel_file *file = draft->file;
    for (size_t u = 0; u < file->unknown_count; u++)
        add_unknown(draft, &file->unknowns[u]);
    pass_given_macros(draft);
    json_t *block_sources = json_object();
    for (enum hone_aspect axis = HONE_ASPECT_X; axis <= HONE_ASPECT_Z; axis++)
        hone_draft_follow(draft, hone_tokens_item(file, draft->call.launch, 1), axis, false, block_sources);
    struct hone_bytes left = {0};
    for (const struct hone_macro_use *macro = file->macros; macro < file->macros + file->macro_names.count; macro++)
        if (!macro->is_default && !macro->is_branched && !hone_is_identifier(macro->value) &&
            whole_number(file, macro->value) >= 0 && !hone_is_standard_name(macro->name))
            add_constant(draft, macro, block_sources, &left);
    if (left.size)
        hone_bytes_printf(&draft->notes, "these keep their #define: %s; to tune one, add it with \"Replace\": true\n",
                          left.data);
    hone_bytes_free(&left);
    json_decref(block_sources);
}
