#include "io/problem/read.h"

#include <stdlib.h>
#include <string.h>

#include "io/problem/files.h"

static const char *cure_for_json(const json_error_t *failure, const char *text)
{
    switch (json_error_code(failure)) {
    case json_error_duplicate_key:
        return "keep one of the two";
    case json_error_invalid_utf8:
        return "save the file as UTF-8";
    case json_error_premature_end_of_input:
        return "close every string, list and object: the file seems to be cut short";
    case json_error_numeric_overflow:
        return "write a smaller number; integers end at 2**63 - 1";
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return "remove the NUL character";
    case json_error_stack_overflow:
        return "nest lists and objects less deeply";
    case json_error_end_of_input_expected:
        return "remove what follows the closing brace, or the brace that closes too early";
    default:
        break;
    }
    const char *last = text + HONE_MIN((size_t)HONE_MAX(failure->position, 1) - 1, strlen(text));
    if (strstr(failure->text, "'NaN'") || strstr(failure->text, "'Infinity'"))
        return "write a finite number";
    if (strstr(failure->text, "'True'") || strstr(failure->text, "'False'") || strstr(failure->text, "'None'"))
        return "JSON writes true, false and null";
    if (*last == '/' || *last == '#')
        return "JSON has no comments, so use a \"$comment\" key";
    if (*last == '\'' || (unsigned char)*last >= 0x80)
        return "JSON needs plain double quotes and spaces";
    if (*last == '}' || *last == ']')
        return "remove a comma before it, or match the brackets";
    return "correct the JSON there";
}

static bool parse(struct hone_t1 *reader)
{
    const char *path = reader->problem->path, *text = reader->problem->snapshot.files[0].text;
    if (!text[strspn(text, " \t\n")])
        return hone_fail(reader->error, HONE_FAULT_INPUT, "%s: it is empty; `hone init KERNEL` writes a problem", path);
    json_error_t failure;
    reader->root = (struct hone_node){json_loads(text, JSON_REJECT_DUPLICATES, &failure), ""};
    if (!reader->root.json && text[strspn(text, " \t\n")] != '{' && !strstr(text, "\"ConfigurationSpace\""))
        return hone_fail(reader->error, HONE_FAULT_INPUT,
                         "%s:%d:%d: it is not JSON; name a problem file, which `hone init KERNEL` writes for a kernel",
                         path, failure.line, failure.column);
    if (!reader->root.json)
        return hone_fail(reader->error, HONE_FAULT_INPUT, "%s:%d:%d: %s; %s", path, failure.line, failure.column,
                         failure.text, cure_for_json(&failure, text));
    reader->specification = hone_t1_member(reader, reader->root, "KernelSpecification");
    return hone_t1_object(reader, reader->root, hone_keys_problem);
}

/* Keys that other tuners act on and hone does not. Those that would change the results are refused; others get a
 * warning. */
static bool review_foreign_keys(struct hone_t1 *reader)
{
    struct hone_node specification = reader->specification;
    for (void *at = json_object_iter(specification.json); at; at = json_object_iter_next(specification.json, at))
        if (strcasestr(json_object_iter_key(at), "texture") || strcasestr(json_object_iter_key(at), "texmem"))
            return hone_t1_fail(reader, hone_t1_member(reader, specification, json_object_iter_key(at)),
                                "hone does not support textures; pass the data as a vector");
    struct hone_node device = hone_t1_member(reader, specification, "Device");
    if (json_integer_value(json_object_get(device.json, "DeviceId")) ||
        json_integer_value(json_object_get(device.json, "PlatformId")))
        hone_t1_warn(reader, device, "it is ignored: each rank picks one of the devices that are visible to it");
    struct hone_node simulation = hone_t1_member(reader, specification, "SimulationInput");
    if (simulation.json)
        hone_t1_warn(reader, simulation, "it is ignored; to tune from a recording, give it to --replay");
    struct hone_node profiling = hone_t1_member(reader, specification, "Profiling");
    if (json_is_true(profiling.json))
        hone_t1_warn(reader, profiling, "it is ignored; run a profiler on `hone run`");
    return true;
}

static bool read_kernel(struct hone_t1 *reader)
{
    if (!hone_t1_need(reader, reader->root, "KernelSpecification", "{\"KernelFile\": …, \"KernelName\": …}") ||
        !review_foreign_keys(reader) || !hone_t1_object(reader, reader->specification, hone_keys_specification) ||
        !hone_t1_read_baseline(reader) || !hone_t1_read_arguments(reader) || !hone_t1_read_programs(reader) ||
        !hone_t1_read_checks(reader) || (!reader->offline && !hone_t1_validate(reader)))
        return false;
    hone_t1_gather_fingerprints(reader);
    return true;
}

static bool read_sections(struct hone_t1 *reader, enum hone_read_depth depth)
{
    struct hone_problem *problem = reader->problem;
    problem->path = problem->snapshot.files[0].name;
    const char *name = basename(problem->path), *dot = strrchr(name, '.');
    problem->name = hone_arena_strndup(reader->arena, name, dot && dot > name ? (size_t)(dot - name) : strlen(name));
    problem->objectives = hone_default_objectives;

    return parse(reader) && hone_t1_read_dimensions(reader) && hone_t1_open_scope(reader) &&
           hone_t1_read_conditions(reader) &&
           (depth < HONE_READ_PLAN || (hone_t1_read_problem_size(reader) && hone_t1_read_goal(reader))) &&
           (depth < HONE_READ_ALL || read_kernel(reader));
}

/* A mistyped key often causes a fault in the same object, such as a missing key, whose message then mentions it. */
static void mention_unknown_key(struct hone_t1 *reader)
{
    const char *message = reader->error->message;
    for (size_t w = reader->warning_count; w-- > 0;) {
        const char *warning = reader->warnings[w], *key = strstr(warning, ": " HONE_UNKNOWN_KEY);
        if (key && strncmp(message, warning, (size_t)(key - warning)) == 0 && !strstr(message, "; rename \"")) {
            hone_fail(reader->error, reader->error->fault, "%s (%s)", message, key + strlen(": "));
            return;
        }
    }
}

/* Reads from `path`, or if that is NULL from `snapshot`. With both, the snapshot is of an earlier reading. */
static struct hone_problem *read_problem(const char *path, const char *unsaved, const struct hone_snapshot *snapshot,
                                         enum hone_read_depth depth, struct hone_error *error)
{
    struct hone_problem *problem = hone_alloc(1, sizeof *problem);
    struct hone_error failure = {0};
    struct hone_t1 reader = {
        .problem = problem, .arena = &problem->arena, .error = &failure, .offline = !path, .earlier = snapshot};
    for (size_t f = 0; !path && f < snapshot->count; f++)
        hone_snapshot_add(&problem->snapshot, &snapshot->files[f]);
    bool read = (!path || hone_t1_load_problem(&reader, path, unsaved)) && read_sections(&reader, depth);
    if (!read)
        mention_unknown_key(&reader);
    problem->warnings = hone_arena_duplicate(reader.arena, reader.warnings, reader.warning_count, sizeof(char *));
    problem->warning_count = (uint32_t)reader.warning_count;
    free(reader.warnings);
    json_decref(reader.root.json);
    hone_arena_clear(&reader.scratch);
    if (read)
        return problem;
    hone_problem_destroy(problem);
    hone_fail(error, failure.fault, "%s", failure.message);
    return NULL;
}

struct hone_problem *hone_problem_read(const char *path, enum hone_read_depth depth, struct hone_error *error)
{
    return read_problem(path, NULL, NULL, depth, error);
}

struct hone_problem *hone_problem_read_again(const char *path, const struct hone_snapshot *earlier,
                                             struct hone_error *error)
{
    return read_problem(path, NULL, earlier, HONE_READ_ALL, error);
}

struct hone_problem *hone_problem_read_text(const char *path, const char *text, struct hone_error *error)
{
    return read_problem(path, text, NULL, HONE_READ_ALL, error);
}

struct hone_problem *hone_problem_part_from_snapshot(const struct hone_snapshot *snapshot, enum hone_read_depth depth,
                                                     struct hone_error *error)
{
    if (snapshot->count > 0 && snapshot->files[0].text)
        return read_problem(NULL, NULL, snapshot, depth, error);
    hone_fail(error, HONE_FAULT_INPUT, "no problem file was kept; name one");
    return NULL;
}

struct hone_problem *hone_problem_from_snapshot(const struct hone_snapshot *snapshot, struct hone_error *error)
{
    return hone_problem_part_from_snapshot(snapshot, HONE_READ_ALL, error);
}

struct hone_problem *hone_problem_decode(struct hone_reader *encoded, struct hone_error *error)
{
    struct hone_snapshot snapshot = {0};
    hone_snapshot_decode(encoded, &snapshot);
    struct hone_problem *problem = hone_problem_from_snapshot(&snapshot, error);
    hone_snapshot_free(&snapshot);
    return problem;
}
