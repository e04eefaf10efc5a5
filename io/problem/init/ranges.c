/* Searches among the tokens of a kernel's file. */
#include <string.h>

#include "io/problem/init/kernel_file.h"

bool hone_is_one_of(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (const char *at = length ? strstr(words, word) : NULL; at; at = strstr(at + 1, word))
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

bool hone_has_part(const char *word, const char *words)
{
    for (size_t length; (length = strcspn(words, " ")); words += length + (words[length] == ' '))
        for (const char *at = word; *at; at++)
            if (strncasecmp(at, words, length) == 0)
                return true;
    return false;
}

const char *hone_kernel_file_token(const struct hone_kernel_file *file, size_t index)
{
    return index < file->token_count ? file->tokens[index] : "";
}

bool hone_is_at(const struct hone_kernel_file *file, size_t index, const char *words)
{
    return hone_is_one_of(hone_kernel_file_token(file, index), words);
}

size_t hone_tokens_find(const struct hone_kernel_file *file, struct hone_tokens range, const char *words,
                        bool counts_angles)
{
    for (int depth = 0; range.first < range.end; range.first++) {
        if (depth == 0 && hone_is_at(file, range.first, words))
            break;
        depth += hone_is_at(file, range.first, counts_angles ? "( [ { <" : "( [ {");
        depth -= depth > 0 && hone_is_at(file, range.first, counts_angles ? ") ] } >" : ") ] }");
    }
    return HONE_MIN(range.first, range.end);
}

bool hone_tokens_have(const struct hone_kernel_file *file, struct hone_tokens range, const char *words)
{
    return hone_tokens_find(file, range, words, false) < range.end;
}

struct hone_tokens hone_tokens_inside(const struct hone_kernel_file *file, size_t open)
{
    bool is_angle = hone_is_at(file, open, "<");
    struct hone_tokens rest = {open + 1, file->token_count};
    return (struct hone_tokens){rest.first, hone_tokens_find(file, rest, is_angle ? "> ;" : ") ] }", is_angle)};
}

static struct hone_tokens item_of(const struct hone_kernel_file *file, struct hone_tokens list, size_t index,
                                  bool counts_angles)
{
    for (; index > 0; index--)
        list.first = HONE_MIN(hone_tokens_find(file, list, ",", counts_angles) + 1, list.end);
    return (struct hone_tokens){list.first, hone_tokens_find(file, list, ",", counts_angles)};
}

struct hone_tokens hone_tokens_item(const struct hone_kernel_file *file, struct hone_tokens list, size_t index)
{
    return item_of(file, list, index, false);
}

struct hone_tokens hone_template_item(const struct hone_kernel_file *file, struct hone_tokens list, size_t index)
{
    return item_of(file, list, index, true);
}

const char *hone_tokens_text(struct hone_kernel_file *file, struct hone_tokens range)
{
    struct hone_bytes text = {0};
    for (size_t t = range.first; t < range.end; t++) {
        bool joins_words =
            t > range.first && hone_is_identifier(file->tokens[t - 1]) && hone_is_identifier(file->tokens[t]);
        hone_bytes_printf(&text, "%s%s", joins_words ? " " : "", file->tokens[t]);
    }
    const char *kept = hone_arena_strdup(&file->arena, hone_bytes_text(&text));
    hone_bytes_free(&text);
    return kept;
}
