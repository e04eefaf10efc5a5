#include "core/problem/source.h"

#include <stdlib.h>
#include <string.h>

const char *hone_source_text(const struct hone_source *source, size_t index)
{
    const char *parts[] = {source->prologue, source->macros, source->text};
    if (index < HONE_COUNT_OF(parts))
        return parts[index];
    index -= HONE_COUNT_OF(parts);
    if (index < source->header_count)
        return source->headers[index].text;
    index -= source->header_count;
    return index < source->option_count ? source->options[index] : NULL;
}

bool hone_source_mentions(const struct hone_source *source, const char *word)
{
    const char *text;
    for (size_t i = 0; (text = hone_source_text(source, i)); i++)
        if (strstr(text, word))
            return true;
    return false;
}

const char *hone_binary_name(const struct hone_binary *binary, uint32_t index)
{
    size_t at = 0;
    for (; index && at < binary->names.size; index--)
        at += strlen(binary->names.data + at) + 1;
    return at < binary->names.size ? binary->names.data + at : NULL;
}

bool hone_binary_check_refusal(const struct hone_binary *binary, struct hone_error *error)
{
    const char *reason = binary->compiled ? NULL : strstr(hone_bytes_text(&binary->log), HONE_REFUSAL);
    if (!reason)
        return true;
    reason += strlen(HONE_REFUSAL);
    return hone_fail(error, HONE_FAULT_INPUT, "%.*s", (int)strcspn(reason, "\"\n"), reason);
}

void hone_binary_chain(struct hone_binary *binary, struct hone_binary *next)
{
    binary->compiled &= next->compiled;
    binary->is_cached &= next->is_cached;
    binary->is_kept &= next->is_kept;
    binary->is_untracked |= next->is_untracked;
    hone_bytes_puts(&binary->log, hone_bytes_text(&next->log));
    hone_bytes_append(&binary->dependencies, next->dependencies.data, next->dependencies.size);
    hone_digest_add(&binary->code, &next->code, sizeof next->code);
    hone_bytes_free(&next->log);
    hone_bytes_free(&next->dependencies);
    binary->next = hone_duplicate(next, 1, sizeof *next);
    *next = (struct hone_binary){0};
}

void hone_binary_copy(const struct hone_binary *from, struct hone_binary *to)
{
    *to = *from;
    struct hone_bytes *owned[] = {&to->image, &to->names, &to->signatures, &to->log, &to->dependencies};
    for (size_t i = 0; i < HONE_COUNT_OF(owned); i++) {
        struct hone_bytes original = *owned[i];
        *owned[i] = (struct hone_bytes){0};
        hone_bytes_append(owned[i], original.data, original.size);
    }
    if (from->next) {
        to->next = hone_alloc(1, sizeof *to->next);
        hone_binary_copy(from->next, to->next);
    }
}

void hone_binary_free(struct hone_binary *binary)
{
    if (binary->next)
        hone_binary_free(binary->next);
    free(binary->next);
    hone_bytes_free(&binary->image);
    hone_bytes_free(&binary->names);
    hone_bytes_free(&binary->signatures);
    hone_bytes_free(&binary->log);
    hone_bytes_free(&binary->dependencies);
    *binary = (struct hone_binary){0};
}
