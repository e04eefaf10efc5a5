/* Kernels' names as users type them: `add`, `ns::add`, `add<float, 4>`, `add(float *, int)` or `_Z3addPfi`. */
#ifndef HONE_CORE_CAPTURE_NAMES_H
#define HONE_CORE_CAPTURE_NAMES_H

/* How well a typed name fits a kernel, in rising order. The best fit among a program's kernels is the one that is
 * meant. */
enum hone_fit {
    HONE_FIT_NONE,
    HONE_FIT_PARTIAL, /* namespaces or template arguments are left out */
    HONE_FIT_EXACT,
    HONE_FIT_LITERAL, /* the mangled or the demangled name, letter for letter */
};

/* `name` is demangled. The result type, spaces, `const`, and the suffixes and casts of numbers do not count. */
enum hone_fit hone_name_fit(const char *typed, const char *mangled, const char *name);

/* Where the parts of a name start, after any result type. Each ends at the next, and may be empty. */
struct hone_name_places {
    const char *qualified, *arguments, *parameters;
};

/* `name` has no "(anonymous namespace)::". */
struct hone_name_places hone_name_places(const char *name);

/* Without namespaces, template arguments and parameters. It is part of the mangled name. The caller frees it. */
char *hone_name_stem(const char *name);

#endif
