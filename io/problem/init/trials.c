/* A round compiles, side by side: the draft's defaults; the source with probes, for the types of the arguments, for the
 * members of each struct and for constants; and the defaults with other values of each macro that the source could do
 * without. A probe that does not compile costs only its own answers. */
#include "io/problem/init/trials.h"

#include <stdlib.h>
#include <string.h>

#include "core/problem/compiler_log.h"
#include "core/problem/plan.h"
#include "io/json.h"
#include "io/problem/read.h"

extern const char hone_init_probe[];

enum {
    MOST_ROUNDS = 6,
};

/* For each declaration, in the order of probe.inc. */
enum answer {
    ANSWER_KIND,
    ANSWER_ELEMENT_BYTES,
    ANSWER_ELEMENT_ALIGNMENT,
    ANSWER_INDIRECTIONS,
    ANSWER_IS_CONST,
    ANSWER_BYTES,
    ANSWER_OFFSET,
    ANSWER_COUNT,
};

enum purpose {
    FOR_DEFAULTS,
    FOR_TYPES,
    FOR_CONSTANTS,
    FOR_VALUE,
};

struct trial {
    enum purpose purpose;
    const struct hone_dimension *dimension; /* FOR_VALUE */
    hone_choice choice;
    struct hone_declaration *whole; /* FOR_TYPES: an argument with its members, or NULL for all parameters alone */
};

struct round {
    const struct hone_init_request *request;
    const struct hone_problem_draft *blank;
    struct hone_kernel_file *file;
    struct hone_findings *findings;
    json_t *draft;
    struct hone_problem *problem;
    struct trial *trials;
    struct hone_source *sources;
    struct hone_binary *binaries;
    size_t count, trial_capacity, source_capacity;
    struct hone_error error;
};

/* Stands before a probe's answers in the binary. */
static const int64_t mark = 0x686f6e6570726f62;

static bool add_trial(struct round *round, struct trial trial, const hone_choice *point)
{
    struct hone_source source;
    if (!hone_plan_source(round->problem, &round->problem->program, point, NULL, &round->file->arena, &source,
                          &round->error))
        return false;
    round->trials = hone_reserve(round->trials, &round->trial_capacity, round->count + 1, sizeof trial);
    round->trials[round->count] = trial;
    *HONE_APPEND(round->sources, round->count, round->source_capacity) = source;
    return true;
}

/* `answers` are constant expressions, each after a comma, which may use `types`. A library keeps only what it exports.
 */
static void add_probe(struct round *round, struct trial trial, const hone_choice *point, const char *types,
                      const char *answers)
{
    static const char *const symbols[] = {"hone_probe_answers"};
    if (!*answers || !add_trial(round, trial, point))
        return;
    struct hone_source *source = &round->sources[round->count - 1];
    bool is_on_host = source->has_launchers || hone_language_is_host(source->language);
    source->text = hone_arena_format(
        &round->file->arena,
        "%s\n#define HONE_PROBE_FUNCTION %s\n#define HONE_PROBE_REFERENCE %s\n%s%s%s long long %s[] = {%lldLL%s};\n",
        source->text, is_on_host ? "" : "__host__ __device__", source->has_launchers ? "" : "*", hone_init_probe, types,
        is_on_host ? "__attribute__((used, visibility(\"default\")))" : "__device__", symbols[0], (long long)mark,
        answers);
    source->symbols = is_on_host ? NULL : symbols;
    source->symbol_count = !is_on_host;
}

/* What a probe for types asks about after `at`, or first if that is NULL. */
static struct hone_declaration *next_probed(const struct round *round, struct trial trial,
                                            const struct hone_declaration *at)
{
    if (trial.whole)
        return !at ? trial.whole : hone_next_declaration(at) == trial.whole->next ? NULL : hone_next_declaration(at);
    size_t number = at ? at->number + 1 : 0;
    return number < round->file->parameters.count ? &round->file->parameters.items[number] : NULL;
}

static const char *probe_name(struct hone_arena *arena, const struct hone_declaration *declaration)
{
    return hone_arena_format(arena, "%s_%zu", declaration->whole ? probe_name(arena, declaration->whole) : "hone_type",
                             declaration->number);
}

/* An expression of the declared type. C cannot name the type of a function's parameter, so it is spelled again. */
static const char *probed_value(struct round *round, const struct hone_declaration *at)
{
    struct hone_arena *arena = &round->file->arena;
    if (at->whole)
        return hone_arena_format(arena, "((%s_element *)0)->%s", probe_name(arena, at->whole), at->name);
    if (at->number >= round->file->parameters.count)
        return at->name;
    if (round->file->language == HONE_LANGUAGE_C)
        return hone_arena_format(arena, "%s%s", hone_tokens_text(round->file, at->before_name), at->rank ? "*" : "");
    return hone_arena_format(arena, "hone_probe::argument_of_<%zu>((decltype(&%s))0)", at->number,
                             round->sources[0].kernels[0]);
}

static void probe_types(struct round *round, struct hone_declaration *whole, const hone_choice *point)
{
    struct trial trial = {FOR_TYPES, .whole = whole};
    struct hone_bytes types = {0}, answers = {0};
    for (const struct hone_declaration *at = NULL; (at = next_probed(round, trial, at));) {
        const char *name = probe_name(&round->file->arena, at), *value = probed_value(round, at);
        hone_bytes_printf(&types, "typedef HONE_PROBE_TYPE_OF(%s) %s;\ntypedef HONE_PROBE_ELEMENT(%s, ", value, name,
                          name);
        for (int level = at->is_handle ? 0 : at->indirections + (at->whole ? at->rank : 0); level > 0; level--)
            hone_bytes_puts(&types, "[0]");
        hone_bytes_printf(&types, ") %s_element;\n", name);
        hone_bytes_printf(&answers, ",\nHONE_PROBE_ANSWERS(%s, %s_element, %d, %d), (long long)%s%s", name, name,
                          at->indirections, at->is_const, at->whole ? "&" : "0", at->whole ? value : "");
    }
    add_probe(round, trial, point, hone_bytes_text(&types), hone_bytes_text(&answers));
    hone_bytes_free(&types);
    hone_bytes_free(&answers);
}

static void add_probes(struct round *round, const hone_choice *point)
{
    bool is_c = round->file->language == HONE_LANGUAGE_C;
    struct hone_type type;
    if (round->file->language == HONE_LANGUAGE_OPENCL)
        return;
    if (!is_c)
        probe_types(round, NULL, point);
    for (struct hone_declaration *argument = round->file->arguments; argument; argument = argument->next)
        if (argument->members || (is_c && !hone_is_number_type(argument->type, &type)))
            probe_types(round, argument, point);
    const char *list = "", *text;
    json_t *value;
    json_object_foreach (round->findings->constants, text, value)
        list = hone_arena_format(&round->file->arena, "%s, (long long)(%s)", list, text);
    add_probe(round, (struct trial){.purpose = FOR_CONSTANTS}, point, "", list);
}

static bool is_switch(const struct round *round, uint32_t dimension)
{
    for (const struct hone_test *test = round->file->tests; test < round->file->tests + round->file->test_count; test++)
        if (!test->is_unroll && hone_has_word(test->text, round->problem->layout.dimensions[dimension].name))
            return true;
    return false;
}

/* Whether the draft can do without a parameter that changes no code. One that matters only beside another value of a
 * switch looks the same, so it stays if there is a switch. */
static bool can_be_idle(const struct round *round, uint32_t dimension)
{
    const json_t *list = json_object_get(json_object_get(round->draft, "ConfigurationSpace"), "TuningParameters");
    json_t *block = json_object_get(json_object_get(round->draft, "KernelSpecification"), "LocalSize"), *side;
    const struct hone_layout *layout = &round->problem->layout;
    const char *axis;
    json_object_foreach (block, axis, side)
        if (json_is_string(side) && hone_has_word(json_string_value(side), layout->dimensions[dimension].name))
            return false;
    for (uint32_t d = 0; d < layout->parameter_count; d++)
        if (d != dimension && is_switch(round, d))
            return false;
    return layout->dimensions[dimension].count > 1 &&
           (is_switch(round, dimension) || json_object_get(json_array_get(list, dimension), "Replace"));
}

static bool add_trials(struct round *round)
{
    const struct hone_layout *layout = &round->problem->layout;
    struct hone_space *space = hone_problem_space(round->problem, 0, (struct hone_shard){0}, &round->error);
    if (!space)
        return false;
    hone_choice *point = hone_arena_alloc(&round->file->arena, layout->count, sizeof *point);
    hone_problem_defaults(round->problem, space, 0, point);
    hone_space_destroy(space);
    if (!add_trial(round, (struct trial){.purpose = FOR_DEFAULTS}, point))
        return false;
    add_probes(round, point);
    for (uint32_t d = 0; d < layout->parameter_count; d++) {
        hone_choice usual = point[d];
        bool is_only_tested = is_switch(round, d) && !hone_draft_reads(round->blank, layout->dimensions[d].name, NULL);
        uint32_t left = is_only_tested ? UINT32_MAX : can_be_idle(round, d); /* one value tells if a size is idle */
        for (point[d] = layout->dimensions[d].count; left && point[d]-- > 0;)
            if (point[d] != usual)
                left -= add_trial(round, (struct trial){FOR_VALUE, &layout->dimensions[d], point[d], NULL}, point);
        point[d] = usual;
    }
    return true;
}

/* Notes the unknowns that the log calls undefined. Gives whether any is new. */
static bool read_missing(struct round *round, const char *log)
{
    struct hone_kernel_file *file = round->file;
    size_t before = json_object_size(round->findings->missing);
    for (const char *end; *log; log = end + (*end != '\0')) {
        end = strchrnul(log, '\n');
        const char *line = hone_arena_strndup(&file->arena, log, (size_t)(end - log)), *message = strstr(line, "error");
        const char *quote = message ? strpbrk(message, "\"'\xe2") : NULL; /* the last starts gcc's quotes */
        if (!quote || !hone_has_part(message, "undefined undeclared declared unknown name") ||
            hone_severity_of(line) != HONE_SEVERITY_ERROR)
            continue;
        struct hone_span name = hone_identifier_at(quote + (*quote == '\xe2' ? strnlen(quote, 3) : 1));
        for (size_t u = 0; u < file->unknown_count; u++)
            if (hone_span_is(name, file->unknowns[u].name))
                json_object_set_new(round->findings->missing, file->unknowns[u].name, json_true());
    }
    return json_object_size(round->findings->missing) > before;
}

/* Answers `index` and on of a probe; false if there are none. */
static bool read_answers(const struct hone_binary *binary, size_t index, size_t count, int64_t *answers)
{
    const char *at = binary->compiled ? memmem(binary->image.data, binary->image.size, &mark, sizeof mark) : NULL;
    if (!at || (size_t)(at - binary->image.data) + (1 + index + count) * sizeof mark > binary->image.size)
        return false;
    memcpy(answers, at + (1 + index) * sizeof mark, count * sizeof mark);
    return true;
}

static const char *number_type(struct hone_arena *arena, int64_t kind, int64_t bytes)
{
    if (kind == 's' || kind == 'u' || kind == 'e')
        return hone_arena_format(arena, "%sint%d", kind == 'u' ? "u" : "", 8 * (int)bytes);
    return kind == 'b' ? "bool" : kind != 'f' ? NULL : bytes == 4 ? "float" : "double";
}

static void read_types(struct round *round, struct trial trial, const struct hone_binary *binary)
{
    int64_t answers[ANSWER_COUNT];
    struct hone_declaration *at = NULL;
    for (size_t i = 0; (at = next_probed(round, trial, at)) && read_answers(binary, i, ANSWER_COUNT, answers);
         i += ANSWER_COUNT) {
        at->number_type = number_type(&round->file->arena, answers[ANSWER_KIND], answers[ANSWER_ELEMENT_BYTES]);
        at->is_enum |= answers[ANSWER_KIND] == 'e';
        at->is_handle = round->file->language == HONE_LANGUAGE_C ? at->is_handle : !answers[ANSWER_ELEMENT_BYTES];
        at->element_bytes = answers[ANSWER_ELEMENT_BYTES];
        at->element_alignment = answers[ANSWER_ELEMENT_ALIGNMENT];
        at->indirections = (int)answers[ANSWER_INDIRECTIONS];
        at->is_const = answers[ANSWER_IS_CONST];
        at->bytes = answers[ANSWER_BYTES];
        at->offset = answers[ANSWER_OFFSET];
    }
    if (at && trial.whole && trial.whole->members) {
        trial.whole->members = NULL;
        trial.whole->obstacle = "the compiler does not confirm its members";
    }
}

static void read_constants(struct round *round, const struct hone_binary *binary)
{
    json_t *constants = round->findings->constants;
    int64_t answer;
    size_t index = 0;
    for (void *at = json_object_iter(constants); at && read_answers(binary, index++, 1, &answer);
         at = json_object_iter_next(constants, at))
        json_object_iter_set_new(constants, at, json_sprintf("%lld", (long long)answer));
}

static void read_values(struct round *round, uint32_t d)
{
    const struct hone_dimension *dimension = &round->problem->layout.dimensions[d];
    json_t *rejected = json_array();
    bool is_idle = can_be_idle(round, d);
    for (size_t t = 0; t < round->count; t++) {
        const struct hone_binary *binary = &round->binaries[t];
        if (round->trials[t].dimension != dimension)
            continue;
        is_idle &= binary->compiled && hone_digest_equal(binary->code, round->binaries[0].code);
        if (!binary->compiled)
            json_array_append_new(rejected, hone_json_value(dimension->values[round->trials[t].choice]));
    }
    json_object_set_new(round->findings->rejected, dimension->name, rejected);
    if (is_idle)
        json_object_set_new(round->findings->idle, dimension->name, json_true());
}

static void read_findings(struct round *round)
{
    for (size_t t = 0; t < round->count; t++)
        if (round->trials[t].purpose == FOR_TYPES)
            read_types(round, round->trials[t], &round->binaries[t]);
        else if (round->trials[t].purpose == FOR_CONSTANTS)
            read_constants(round, &round->binaries[t]);
    for (uint32_t d = 0; d < round->problem->layout.parameter_count; d++)
        read_values(round, d);
}

static bool compile_draft(struct round *round, const json_t *files)
{
    struct hone_problem_draft draft = *round->blank;
    const struct hone_init_request *request = round->request;
    struct hone_bytes text = {0};
    round->draft = hone_draft_problem(&draft, files);
    json_object_del(json_object_get(round->draft, "KernelSpecification"), "Arguments"); /* they may lack sizes as yet */
    hone_json_dump(json_incref(round->draft), 0, &text);
    round->problem = hone_problem_read_text(request->output ? request->output : "the draft", text.data, &round->error);
    hone_bytes_free(&text);
    hone_bytes_free(&draft.notes);
    if (!round->problem || !add_trials(round))
        return false;
    round->binaries = hone_alloc(round->count, sizeof *round->binaries);
    return request->compile(request->context, round->problem, round->sources, round->binaries, round->count,
                            &round->error);
}

static void end_round(struct round *round)
{
    for (size_t t = 0; round->binaries && t < round->count; t++)
        hone_binary_free(&round->binaries[t]);
    free(round->binaries);
    free(round->sources);
    free(round->trials);
    hone_problem_destroy(round->problem);
    json_decref(round->draft);
}

void hone_init_try(const struct hone_init_request *request, const struct hone_problem_draft *blank, const json_t *files,
                   struct hone_findings *findings, struct hone_bytes *notes)
{
    for (int rounds = 1, is_over = false; !is_over; rounds++) {
        struct round round = {.request = request, .blank = blank, .file = blank->file, .findings = findings};
        bool is_asked = compile_draft(&round, files), has_news = false;
        bool is_compiled = is_asked && round.binaries[0].compiled;
        for (size_t t = 0; is_asked && t < round.count; t++)
            has_news |= read_missing(&round, hone_bytes_text(&round.binaries[t].log));
        is_over = !is_asked || rounds == MOST_ROUNDS || (!has_news && (is_compiled || findings->is_guessing));
        findings->is_guessing |= !is_compiled && (is_over || !has_news);
        if (is_over && is_compiled) {
            read_findings(&round);
        } else if (is_over && is_asked) {
            const char *reason = hone_first_error(hone_bytes_text(&round.binaries[0].log), &blank->file->arena);
            bool lacks_header = strstr(reason, "open source file") || strstr(reason, "No such file") ||
                                strstr(reason, "file not found");
            hone_bytes_printf(notes, "warning: the draft does not compile: %s; %s\n", reason,
                              lacks_header ? "run this again with -I and the header's folder"
                                           : "`hone check` shows the whole log");
        } else if (is_over) {
            hone_bytes_printf(notes, "the draft has not been compiled, so its parameters are guesses: %s\n",
                              round.error.message);
        }
        end_round(&round);
    }
}
