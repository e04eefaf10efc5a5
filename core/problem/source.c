#include "core/problem/source.h"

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

void hone_binary_copy(const struct hone_binary *from, struct hone_binary *to)
{
    *to = *from;
    struct hone_bytes *owned[] = {&to->image, &to->names, &to->signatures, &to->log, &to->dependencies};
    for (size_t i = 0; i < HONE_COUNT_OF(owned); i++) {
        struct hone_bytes original = *owned[i];
        *owned[i] = (struct hone_bytes){0};
        hone_bytes_append(owned[i], original.data, original.size);
    }
}

void hone_binary_free(struct hone_binary *binary)
{
    hone_bytes_free(&binary->image);
    hone_bytes_free(&binary->names);
    hone_bytes_free(&binary->signatures);
    hone_bytes_free(&binary->log);
    hone_bytes_free(&binary->dependencies);
    *binary = (struct hone_binary){0};
}
