#include "io/problem/init/call.h"

#include <string.h>

bool hone_read_call(const struct hone_kernel_file *file, size_t at, struct hone_call *call)
{
    *call = (struct hone_call){.caller = call->caller, .at = at++};
    if (hone_is_at(file, at, "<") && !hone_is_at(file, at + 1, "<")) {
        call->template_arguments = hone_tokens_inside(file, at);
        at = call->template_arguments.end + 1;
    }
    if (hone_is_at(file, at, "<")) {
        call->launch = (struct hone_tokens){at + 3, at + 3};
        while (*hone_kernel_file_token(file, at) && !hone_is_at(file, at, ";") &&
               !(hone_is_at(file, at - 2, ">") && hone_is_at(file, at - 1, ">") && hone_is_at(file, at, "(")))
            at++;
        call->launch.end = HONE_MAX(at - 3, call->launch.first);
    }
    call->arguments = hone_tokens_inside(file, at);
    return hone_is_at(file, at, "(");
}

/* As in hipLaunchKernelGGL(HIP_KERNEL_NAME(kernel<T>), grid, block, bytes, stream, arguments). */
static bool read_hip_launch(const struct hone_kernel_file *file, size_t at, struct hone_call *call)
{
    size_t open = at;
    while (hone_is_at(file, open - 1, "( HIP_KERNEL_NAME"))
        open--;
    if (!hone_is_at(file, open - 1, "hipLaunchKernelGGL"))
        return false;
    hone_read_call(file, at, call);
    struct hone_tokens list = hone_tokens_inside(file, open);
    call->launch = (struct hone_tokens){hone_tokens_item(file, list, 1).first, hone_tokens_item(file, list, 4).end};
    call->arguments = (struct hone_tokens){hone_tokens_item(file, list, 5).first, list.end};
    return true;
}

/* After `pointer = &kernel;` or `pointer = kernel<T>;`, the next call of the pointer. */
static bool read_indirect_call(const struct hone_kernel_file *file, size_t at, struct hone_call *call)
{
    size_t equals = at - 1 - hone_is_at(file, at - 1, "&");
    struct hone_tokens given =
        hone_is_at(file, at + 1, "<") ? hone_tokens_inside(file, at + 1) : (struct hone_tokens){at, at};
    if (!hone_is_at(file, equals, "=") || !hone_is_at(file, given.end + 1, ";"))
        return false;
    for (size_t t = at; t < call->caller->body.end; t++)
        if (strcmp(file->tokens[t], file->tokens[equals - 1]) == 0 && hone_read_call(file, t, call)) {
            call->template_arguments = given;
            return true;
        }
    return false;
}

bool hone_next_call(const struct hone_kernel_file *file, const struct hone_definition *function, struct hone_call *call)
{
    size_t from = call->caller ? call->at + 1 : 0;
    for (call->caller = call->caller ? call->caller : file->definitions;
         call->caller < file->definitions + file->definition_count; call->caller++) {
        struct hone_tokens body = call->caller->body;
        if (call->caller->kind != HONE_DEFINES_FUNCTION || body.first == function->body.first)
            continue;
        for (size_t t = HONE_MAX(from, body.first); t < body.end; t++)
            if (strcmp(file->tokens[t], function->name) == 0 &&
                (read_hip_launch(file, t, call) || hone_read_call(file, t, call) || read_indirect_call(file, t, call)))
                return true;
    }
    *call = (struct hone_call){0};
    return false;
}

const struct hone_definition *hone_find_callee(const struct hone_kernel_file *file, const struct hone_call *call)
{
    const struct hone_definition *callee = NULL;
    for (const struct hone_definition *at = file->definitions; at < file->definitions + file->definition_count; at++)
        if (at->kind != HONE_DEFINES_OTHER && hone_is_at(file, call->at, at->name) &&
            (!callee || at->all.first < call->at))
            callee = at;
    return callee;
}
