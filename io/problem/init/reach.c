/* The part of a source that a kernel can reach. It goes by names alone, so it errs towards too much. */
#include "io/problem/init/kernel_file.h"

struct reach {
    const struct hone_kernel_file *file;
    bool *tokens;
    struct hone_keyset names;
    bool has_grown;
};

static void add(struct reach *reach, struct hone_tokens range)
{
    for (size_t t = range.first; t < range.end; t++) {
        if (reach->tokens[t])
            continue;
        reach->has_grown = reach->tokens[t] = true;
        if (hone_is_identifier(reach->file->tokens[t]))
            hone_names_add(&reach->names, hone_identifier_at(reach->file->tokens[t]), NULL);
    }
}

static bool decides_on_reached(const struct reach *reach, const struct hone_test *test)
{
    for (size_t d = test->first_macro; d < test->end_macro; d++)
        if (hone_names_have(&reach->names, hone_identifier_at(reach->file->definitions[d].name)))
            return true;
    for (size_t t = test->code.first; t < test->code.end; t++)
        if (reach->tokens[t])
            return true;
    return false;
}

const bool *hone_kernel_file_reach(struct hone_kernel_file *file, struct hone_tokens start)
{
    struct reach reach = {file, hone_arena_alloc(&file->arena, file->token_count + 1, sizeof(bool)), {0}, false};
    for (add(&reach, start); reach.has_grown;) {
        reach.has_grown = false;
        for (size_t d = file->definition_count; d-- > 0;)
            if (hone_names_have(&reach.names, hone_identifier_at(file->definitions[d].name)))
                add(&reach, file->definitions[d].all);
        for (size_t t = 0; t < file->test_count; t++)
            if (decides_on_reached(&reach, &file->tests[t]))
                add(&reach, file->tests[t].condition);
    }
    hone_keyset_clear(&reach.names);
    return reach.tokens;
}
