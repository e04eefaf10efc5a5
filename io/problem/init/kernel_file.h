/* What `hone init` learns from a kernel's source. It reads tokens and not C++, so all of it is a guess for the user to
 * check; nothing but the starting problem rests on it. */
#ifndef HONE_IO_PROBLEM_INIT_KERNEL_FILE_H
#define HONE_IO_PROBLEM_INIT_KERNEL_FILE_H

#include "io/problem/source/lexer.h"

/* A macro that the source defines or tests. */
struct hone_macro_use {
    const char *name;
    const char *value; /* of its definition; NULL if it has none */
    bool is_default;   /* defined only where no tuner has defined it */
    bool is_tested;    /* by its value, in #if */
    bool is_unrolled;  /* alone in an unroll pragma */
};

/* A parameter of a kernel or of its template, or a variable in constant memory. */
struct hone_declaration {
    const char *name;  /* "" if it has none */
    const char *type;  /* hone's name for it, or else the source's */
    const char *value; /* a template parameter's default, or the length of an array; may be NULL */
    bool is_pointer, is_const, is_local;
};

struct hone_declarations {
    struct hone_declaration *items;
    size_t count, capacity;
};

/* A name that nothing in the source gives a value. */
struct hone_unknown {
    const char *name;
    bool is_type;
};

/* Start with `language` alone. */
struct hone_kernel_file {
    enum hone_language language;
    struct hone_arena arena;

    const char **tokens; /* of the code, with quoted headers in place; the bodies of macros follow `code_count` */
    size_t token_count, token_capacity, code_count;
    struct hone_macro_use *macros;
    size_t macro_count, macro_capacity;

    const char *kernel; /* with its namespaces */
    struct hone_bytes other_kernels;
    struct hone_declarations template_parameters, parameters, symbols;

    struct hone_unknown *unknowns;
    size_t unknown_count, unknown_capacity;
};

/* The three steps, in order. `wanted` is a kernel's name, or NULL for the likeliest. */
bool hone_kernel_file_tokens(struct hone_kernel_file *file, const char *path, struct hone_error *error);
bool hone_kernel_file_kernel(struct hone_kernel_file *file, const char *path, const char *wanted,
                             struct hone_error *error);
void hone_kernel_file_unknowns(struct hone_kernel_file *file);
void hone_kernel_file_free(struct hone_kernel_file *file);

/* "" beyond either end. */
const char *hone_kernel_file_token(const struct hone_kernel_file *file, size_t index);

/* NULL if the source neither defines nor tests it. */
struct hone_macro_use *hone_kernel_file_macro(const struct hone_kernel_file *file, const char *name);

/* Whether `word` is one of the space-separated `words`. */
bool hone_is_one_of(const char *word, const char *words);

#endif
