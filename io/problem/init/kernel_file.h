/* What `hone init` reads in a kernel's source. It reads tokens and not C++, so all of it is a guess. trials.c puts the
 * guesses to the compiler, and nothing but the starting problem rests on them. */
#ifndef HONE_IO_PROBLEM_INIT_KERNEL_FILE_H
#define HONE_IO_PROBLEM_INIT_KERNEL_FILE_H

#include "core/problem/types.h"
#include "io/problem/source/lexer.h"

enum {
    HONE_MOST_ALIASES = 8, /* between a type's name and what it stands for */
};

/* Tokens [first, end). */
struct hone_tokens {
    size_t first, end;
};

enum hone_definition_kind {
    HONE_DEFINES_MACRO,
    HONE_DEFINES_FUNCTION,
    HONE_DEFINES_OTHER, /* a type or a variable */
};

/* A macro, or what the source defines outside all functions. */
struct hone_definition {
    enum hone_definition_kind kind;
    const char *name; /* without namespaces */
    struct hone_tokens all, parameters, body;
};

/* An #if, an #elif or an unroll pragma. */
struct hone_test {
    const char *text;
    struct hone_tokens condition;
    struct hone_tokens code;       /* of all branches, up to the #endif */
    size_t first_macro, end_macro; /* the definitions in those */
    bool has_else, is_unroll;
};

/* A macro that the source defines. */
struct hone_macro_use {
    const char *name, *value;
    size_t definition;
    bool is_default;  /* defined only where no tuner has defined it */
    bool is_withheld; /* defined only where there is no tuner */
    bool is_branched; /* it has several values */
};

/* A parameter of a kernel or of its template, a variable in constant memory, or a member of a struct. Its element is
 * what is left without pointers and arrays. */
struct hone_declaration {
    const char *name;                         /* "" if it has none */
    const char *type;                         /* hone's name for the element, or else the source's */
    const char *value;                        /* a template parameter's default; may be NULL */
    struct hone_tokens before_name, spelling; /* the second is of the element */
    struct hone_tokens lengths;               /* of an array, with the brackets */
    int rank, indirections;
    int scalars; /* of `type` in an element */
    bool is_const, is_local, is_enum, is_reference;
    bool has_default, has_constructor; /* the first is of a member, and the second of the element */
    bool is_link, is_handle;           /* it points to a struct that it is in, or to one that nothing defines */

    struct hone_declaration *members; /* the first, if the element is a struct that they describe */
    const char *obstacle;             /* or else, perhaps, why they cannot */
    struct hone_declaration *whole, *next;
    size_t number; /* among the members of `whole`, or among the arguments */

    /* 0 until the compiler has spoken. It also corrects `indirections`, `is_const`, `is_enum` and `is_handle`. */
    const char *number_type;
    int64_t element_bytes, element_alignment, bytes, offset;
};

struct hone_declarations {
    struct hone_declaration *items;
    size_t count, capacity;
};

/* A name that nothing in the source gives a value. */
struct hone_unknown {
    const char *name;
    bool is_type;
    bool is_likely; /* it is spelled as macros are */
};

/* Start with `language` and `folders`. */
struct hone_kernel_file {
    enum hone_language language;
    const char *const *folders; /* to search for headers */
    size_t folder_count;
    const char *variables; /* names of device variables that are symbols too, with spaces between; may be NULL */
    const char *const *parameter_types; /* which tell overloads apart, as in hone_captured_names */
    struct hone_arena arena;

    /* The code, with the user's headers in place, up to `code_count`; then macros, up to `text_count`; then tests. */
    const char **tokens;
    size_t token_count, token_capacity, code_count, text_count;
    struct hone_definition *definitions; /* the macros come first */
    size_t definition_count, definition_capacity;
    struct hone_keyset macro_names;
    struct hone_macro_use *macros; /* numbered as their names */
    size_t macro_capacity;
    struct hone_test *tests;
    size_t test_count, test_capacity;

    const char *kernel; /* with its namespaces */
    struct hone_definition function;
    bool is_launcher;
    size_t overload_count; /* of the functions that have exactly the wanted name */
    struct hone_bytes other_kernels;
    struct hone_declarations template_parameters, parameters, symbols;
    struct hone_declaration *arguments; /* the first of the parameters and symbols, which `next` joins */
    size_t member_count;

    struct hone_unknown *unknowns;
    size_t unknown_count, unknown_capacity;
};

/* The three steps, in order. `wanted` is the name of a kernel or a launcher, or NULL for the likeliest kernel. */
bool hone_kernel_file_tokens(struct hone_kernel_file *file, const char *path, struct hone_error *error);
bool hone_kernel_file_kernel(struct hone_kernel_file *file, const char *path, const char *wanted,
                             struct hone_error *error);
void hone_kernel_file_unknowns(struct hone_kernel_file *file);
void hone_kernel_file_free(struct hone_kernel_file *file);

/* A flag for each token, in the file's arena: whether `start` leads to it through names, or a test decides on it. */
const bool *hone_kernel_file_reach(struct hone_kernel_file *file, struct hone_tokens start);

/* "" beyond either end. */
const char *hone_kernel_file_token(const struct hone_kernel_file *file, size_t index);

/* NULL if the source does not define it. */
struct hone_macro_use *hone_kernel_file_macro(const struct hone_kernel_file *file, const char *name);

/* hone's name for a type of CUDA's or the C library's; else `name` itself. */
const char *hone_type_synonym(const char *name);

/* Whether the name is a compiler's or a standard header's. */
bool hone_is_standard_name(const char *name);

/* Whether `word` is one of the space-separated `words`; or has one of them as a part, in any letter case. */
bool hone_is_one_of(const char *word, const char *words);
bool hone_has_part(const char *word, const char *words);

bool hone_is_at(const struct hone_kernel_file *file, size_t index, const char *words);

/* The first of `words` in the range that is outside all brackets, or the range's end. */
size_t hone_tokens_find(const struct hone_kernel_file *file, struct hone_tokens range, const char *words,
                        bool counts_angles);
bool hone_tokens_have(const struct hone_kernel_file *file, struct hone_tokens range, const char *words);

/* What stands between the bracket at `open` and its match. */
struct hone_tokens hone_tokens_inside(const struct hone_kernel_file *file, size_t open);

/* Item `index` of a list with commas; empty beyond the last. */
struct hone_tokens hone_tokens_item(const struct hone_kernel_file *file, struct hone_tokens list, size_t index);
struct hone_tokens hone_template_item(const struct hone_kernel_file *file, struct hone_tokens list, size_t index);

/* Empty if the head of a function or a struct has no template. */
struct hone_tokens hone_template_parameters(const struct hone_kernel_file *file, struct hone_tokens head);

const char *hone_tokens_text(struct hone_kernel_file *file, struct hone_tokens range);

/* ---- declarations.c ---- */

extern const char hone_attribute_words[]; /* a parenthesis after one starts no parameters */

/* With `first`, the range is a later name of the same statement, as `*b` in `float a, *b`. */
struct hone_declaration hone_read_declaration(struct hone_kernel_file *file, struct hone_tokens range,
                                              const struct hone_declaration *first);

/* Gives the declaration the type that the tokens spell, and adds their pointers. */
void hone_declaration_spell(struct hone_kernel_file *file, struct hone_declaration *declaration,
                            struct hone_tokens spelling);

/* hone's name for the type that the tokens spell, or else the source's. */
const char *hone_kernel_file_type(struct hone_kernel_file *file, struct hone_tokens range);

/* Whether it is such a name of hone's. One that starts in upper case is the source's. */
bool hone_is_number_type(const char *name, struct hone_type *type);

/* The last name that is no qualifier, outside all brackets; HONE_ABSENT for `int`. */
size_t hone_find_type_name(const struct hone_kernel_file *file, struct hone_tokens range);

/* What a typedef or a `using` gives the name; empty if there is none. */
struct hone_tokens hone_find_alias(const struct hone_kernel_file *file, const char *name);

/* ---- members.c ---- */

/* Sets `arguments`, and the members of each. */
void hone_kernel_file_members(struct hone_kernel_file *file);

/* From `arguments` on, this meets each argument, followed by its members and theirs. NULL after the last. */
struct hone_declaration *hone_next_declaration(const struct hone_declaration *declaration);

bool hone_is_tensor_map(const struct hone_declaration *declaration);

#endif
