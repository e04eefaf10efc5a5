#include "io/capture/draft.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/capture/parts.h"
#include "io/json.h"
#include "io/problem/init/draft.h"
#include "io/problem/read.h"

void hone_capture_mark(struct hone_capture *capture, json_t *object, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    hone_comment(object, capture->notes, format, values);
    va_end(values);
}

bool hone_capture_may_draft(const struct hone_init_request *request, struct hone_error *error)
{
    if (!hone_capture_may_write(request->output, error))
        return false;
    if (!request->source)
        return true;
    struct hone_arena arena = {0};
    json_t *files = json_object();
    bool may = (access(request->source, R_OK) == 0 ||
                hone_fail_errno(error, HONE_FAULT_INPUT, "%s: cannot read it", request->source)) &&
               hone_init_locate_files(request, &arena, files, error);
    json_decref(files);
    hone_arena_clear(&arena);
    return may;
}

/* What init can make a parameter or an axis of; else NULL. hone's spelling of a library's own type is another type. */
static const char *template_value(const char *argument, struct hone_arena *arena)
{
    if (isdigit((unsigned char)*argument))
        return hone_arena_strndup(arena, argument, strspn(argument, "0123456789"));
    if (hone_is_one_of(argument, "false true"))
        return *argument == 't' ? "1" : "0";
    return strchr(argument, ':') ? NULL : hone_demangled_number(argument, arena);
}

/* NULL if init cannot read the kernel. A source that no compiler takes yet is still drafted. */
static struct hone_problem *draft_with_init(struct hone_capture *capture, struct hone_init_request request,
                                            const struct hone_kernel_name *name)
{
    json_t *arguments = json_array();
    for (uint32_t t = 0; t < name->template_argument_count; t++)
        json_array_append_new(arguments, json_pack("[ss*]", name->template_arguments[t],
                                                   template_value(name->template_arguments[t], &capture->arena)));
    struct hone_captured_names captured = {arguments, "", name->parameter_types, json_object()};
    for (const struct hone_region *region = capture->record->regions;
         region < capture->record->regions + capture->record->region_count; region++)
        if (hone_region_is_variable(region))
            captured.variables =
                hone_arena_format(&capture->arena, "%s %s", hone_kernel_name_parse(region->name, &capture->arena).word,
                                  captured.variables);
    struct hone_error reason;
    struct hone_bytes text = {0};
    request.kernel = name->kernel;
    capture->problem = hone_init_draft(&request, &captured, capture->notes, &reason);
    if (capture->problem)
        hone_json_dump(json_incref(capture->problem), 0, &text);
    struct hone_problem *problem = text.size ? hone_problem_read_text(request.output, text.data, &reason) : NULL;
    if (!problem)
        hone_bytes_printf(capture->notes, "warning: the draft has no names or parameters from the source: %s\n",
                          reason.message);
    capture->mentioned = problem ? json_incref(captured.mentioned) : NULL;
    hone_bytes_free(&text);
    json_decref(json_pack("[oo]", arguments, captured.mentioned));
    return problem;
}

/* All that is known without a source. */
static bool draft_from_name(struct hone_capture *capture, const struct hone_init_request *request,
                            const struct hone_kernel_name *name)
{
    json_t *specification =
        json_pack("{ss ss s[] so s{} s{}}", "Language", "CUDA", "KernelFile", "FILL_IN.cu", "CompilerOptions",
                  "KernelName", hone_json_text(name->instance), "LocalSize", "GlobalSize");
    json_decref(capture->problem);
    capture->problem = json_pack("{ss s{s[] s[]} so}", "$comment", "", "ConfigurationSpace", "TuningParameters",
                                 "Conditions", "KernelSpecification", specification);
    if (!request->source)
        hone_capture_mark(capture, specification,
                          "set KernelFile to the source of %s and add its parameters, or capture again with --source",
                          name->kernel);
    else if (!hone_init_locate_files(request, &capture->arena, specification, capture->error))
        return false;
    for (size_t d = 0; d < request->define_count; d++)
        json_array_append_new(json_object_get(specification, "CompilerOptions"),
                              hone_json_text(hone_arena_format(&capture->arena, "-D%s", request->defines[d])));
    return true;
}

static const struct hone_data_form *innermost(const struct hone_data_form *form)
{
    return form->kind == HONE_FORM_POINTER ? innermost(form->target) : form;
}

/* The name is the program's own, so it wins where the source says otherwise or nothing. */
static struct hone_data_form choose_form(struct hone_capture *capture, const struct hone_data_form *drafted,
                                         const char *type, uint32_t number)
{
    const char *name = drafted && hone_is_identifier(drafted->name)
                           ? drafted->name
                           : hone_arena_format(&capture->arena, "argument_%u", number + 1);
    uint64_t bytes = capture->record->regions[number].size;
    struct hone_data_form named = hone_form_of_type(type, name, &capture->arena);
    if (named.bytes != bytes)
        named = (struct hone_data_form){.name = name, .bytes = bytes};
    if (!drafted)
        return named;
    const struct hone_data_form *told = innermost(&named), *declared = innermost(drafted);
    bool is_other_number = told->kind == HONE_FORM_NUMBER && declared->kind == HONE_FORM_NUMBER &&
                           (told->bytes != declared->bytes || hone_type_traits[told->type.kind].is_float !=
                                                                  hone_type_traits[declared->type.kind].is_float);
    if (is_other_number || (drafted->bytes != bytes && drafted->kind != HONE_FORM_UNKNOWN))
        hone_bytes_printf(capture->notes,
                          "warning: %s has another type in the source than in the program%s%s; capture again with the "
                          "source and each -D that the program was built with\n",
                          name, type ? ", where it is " : "", type ? type : "");
    struct hone_data_form form = *drafted;
    form.name = name;
    bool knows_less = (told->kind == HONE_FORM_NUMBER && declared->kind == HONE_FORM_UNKNOWN) ||
                      (type && hone_starts_with(type, "void")); /* which init drafts as numbers */
    return is_other_number || knows_less || drafted->bytes != bytes ? named : form;
}

static struct hone_forms choose_forms(struct hone_capture *capture, struct hone_forms drafted,
                                      const struct hone_kernel_name *name)
{
    uint32_t count = capture->record->parameter_count;
    struct hone_forms forms = drafted;
    forms.parameters = hone_arena_alloc(&capture->arena, count, sizeof *forms.parameters);
    if (drafted.parameters && drafted.parameter_count != count)
        hone_bytes_printf(capture->notes, "warning: %s takes %u arguments in the source, and %u in the program\n",
                          name->kernel, drafted.parameter_count, count);
    for (uint32_t p = 0; p < count; p++)
        forms.parameters[p] = choose_form(capture, drafted.parameter_count == count ? &drafted.parameters[p] : NULL,
                                          name->parameter_count == count ? name->parameter_types[p] : NULL, p);
    return forms;
}

/* The parameters whose values the name or the user has given. */
static json_t *settled_parameters(struct hone_capture *capture, const struct hone_init_request *request)
{
    json_t *settled = json_object();
    const char *name = json_string_value(json_object_get(capture->specification, "KernelName"));
    for (const char *next; *name; name = next) {
        next = hone_skip_token(name);
        json_object_setn_new(settled, name, (size_t)(next - name), json_true());
    }
    for (size_t d = 0; d < request->define_count; d++)
        json_object_setn_new(settled, request->defines[d], strcspn(request->defines[d], "="), json_true());
    return settled;
}

static bool complete(struct hone_capture *capture, const struct hone_init_request *request,
                     const struct hone_kernel_name *name, const struct hone_problem *source)
{
    json_t *specification = capture->specification = json_object_get(capture->problem, "KernelSpecification");
    json_t *drafted = json_incref(json_object_get(specification, "Arguments"));
    json_object_del(specification, "Arguments");
    json_object_del(specification, "Baseline");
    if (source)
        json_object_del(specification, "$comment");
    if (!json_array_size(json_object_get(specification, "CompilerOptions")))
        json_object_del(specification, "CompilerOptions");
    json_object_set_new(capture->problem, "$comment",
                        hone_json_text(hone_arena_format(&capture->arena, "A launch of %s, captured on an %s.",
                                                         name->kernel, capture->record->model)));
    struct hone_forms forms = choose_forms(
        capture, source ? hone_forms_of_draft(source, drafted, &capture->arena) : (struct hone_forms){0}, name);
    json_t *arguments = hone_capture_arguments(capture, &forms), *settled = settled_parameters(capture, request);
    if (arguments) {
        hone_capture_divide(capture);
        hone_capture_fold(arguments);
        hone_capture_launch(capture, drafted, arguments, settled);
        hone_capture_gather_written(capture, arguments);
    }
    bool done = arguments && hone_capture_place(capture, arguments);
    hone_draft_order_keys(arguments);
    json_decref(json_pack("[o?o?o]", drafted, arguments, settled));
    return done;
}

bool hone_capture_draft(const struct hone_record *record, const struct hone_init_request *request,
                        struct hone_bytes *notes, struct hone_error *error)
{
    struct hone_capture capture = {record, .notes = notes, .error = error};
    struct hone_kernel_name name = hone_kernel_name_parse(record->name, &capture.arena);
    char *data_path = hone_capture_data_path(request->output);
    capture.data_name = strrchr(data_path, '/') ? strrchr(data_path, '/') + 1 : data_path;
    struct hone_problem *source = request->source ? draft_with_init(&capture, *request, &name) : NULL;
    bool done = (source || draft_from_name(&capture, request, &name)) && complete(&capture, request, &name, source) &&
                hone_capture_write(&capture, request->output);
    for (size_t u = 0; u < capture.use_count; u++)
        json_decref(capture.uses[u].view);
    free(capture.uses);
    free(capture.pieces);
    free(data_path);
    json_decref(json_pack("[o?o?]", capture.problem, capture.mentioned));
    hone_problem_destroy(source);
    hone_arena_clear(&capture.arena);
    return done;
}
