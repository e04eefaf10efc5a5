/* The values of a point as source text. */
#ifndef HONE_CORE_PROBLEM_SPELL_H
#define HONE_CORE_PROBLEM_SPELL_H

#include "core/problem/problem.h"

/* The end of the C token at `text`: a word, a number with its digit separators, a quoted literal or one character. A
 * quote that its line does not close, as in `#error can't`, is such a character. */
const char *hone_skip_token(const char *text);

/* The length of the C identifier at the start of `text`; 0 if there is none. */
size_t hone_identifier_length(const char *text);
bool hone_is_identifier(const char *text);

/* As hone_layout_find, for a name that does not end in NUL. */
bool hone_layout_find_span(const struct hone_layout *layout, const char *name, size_t length, uint32_t *index);

/* How a language writes a scalar type, given the prologue. NULL if it has no such type. */
const char *hone_type_spelling(enum hone_type_kind kind, enum hone_language language);

/* Appends a value as C reads it: a bool is 1 or 0, and a string stands bare. */
void hone_spell_value(struct hone_value value, struct hone_bytes *text);

/* Appends a dimension's value: its Spelling, the language's name for a type or an operation, or else the value. */
void hone_spell_choice(const struct hone_dimension *dimension, hone_choice choice, enum hone_language language,
                       struct hone_bytes *text);

/* The length of the compiler option at `text`. A line may hold several, as "-O3 -g" does. A value runs to the next
 * option, so "-I/a folder" and "-DT=long long" are one each. So is one whose value is in quotes. */
size_t hone_option_length(const char *text);

/* A name in a KernelName or a compiler option: [start, end) includes the braces of `{NAME}`. */
struct hone_mention {
    const char *start, *end, *name;
    size_t length;
    bool braced;
};

/* Finds the first identifier or `{identifier}` in `text`. */
bool hone_find_mention(const char *text, struct hone_mention *mention);

/* Appends `pattern` with each `{NAME}` of a dimension replaced by the point's value, and if `bare` each NAME too. */
void hone_spell_pattern(const char *pattern, bool bare, const struct hone_layout *layout, const hone_choice *point,
                        enum hone_language language, struct hone_bytes *text);

#endif
