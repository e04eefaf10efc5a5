#include "core/problem/compiler_log.h"

#include <ctype.h>
#include <string.h>

/* Whether the line has the word as a label: "error:", "error   :" or "error #20-D:". */
static bool has_label(const char *line, const char *word)
{
    for (const char *at = strcasestr(line, word); at; at = strcasestr(at + 1, word)) {
        const char *after = at + strlen(word) + strspn(at + strlen(word), " ");
        after += *after == '#' ? strspn(after, "#-0123456789D") : 0;
        if ((at == line || at[-1] == ' ' || at[-1] == ':') && *after == ':')
            return true;
    }
    return false;
}

enum hone_severity hone_severity_of(const char *line)
{
    if (isblank((unsigned char)*line))
        return HONE_SEVERITY_NONE;
    if (has_label(line, "error") || has_label(line, "fatal") || strcasestr(line, "undefined reference") ||
        strcasestr(line, "undefined symbol"))
        return HONE_SEVERITY_ERROR;
    return has_label(line, "warning") ? HONE_SEVERITY_WARNING : HONE_SEVERITY_NONE;
}

const char *hone_first_error(const char *log, struct hone_arena *arena)
{
    char *rest = hone_arena_strdup(arena, log);
    const char *first = NULL;
    for (const char *line; (line = strsep(&rest, "\r\n"));) {
        if (hone_severity_of(line) == HONE_SEVERITY_ERROR)
            return line;
        line += strspn(line, " \t");
        first = first || !*line ? first : line;
    }
    return first ? first : "the compiler failed and said nothing";
}

bool hone_log_repeats(const char *log, const char *error)
{
    const char *label = strstr(error, "error"), *words = label ? strchr(label, ':') : NULL;
    words = words ? words + 1 : error;
    words += strspn(words, " ");
    return strstr(log, words + (hone_starts_with(words, "#error directive:") ? strlen("#error directive:") : 0)) !=
           NULL;
}
