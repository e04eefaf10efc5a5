/* What a kernel's parameters and variables are declared as. A record has only their bytes. */
#ifndef HONE_IO_CAPTURE_FORMS_H
#define HONE_IO_CAPTURE_FORMS_H

#include <jansson.h>

#include "core/problem/problem.h"

enum hone_form_kind {
    HONE_FORM_UNKNOWN,
    HONE_FORM_NUMBER,
    HONE_FORM_POINTER,
    HONE_FORM_STRUCT,
};

struct hone_data_form {
    enum hone_form_kind kind;
    const char *name;
    uint64_t bytes;  /* of one; 0 if that is not known */
    uint64_t length; /* of an array inside a struct; else 0 */
    uint64_t offset; /* of a field */
    bool is_const;   /* of what a pointer leads to, and of a variable */

    struct hone_type type; /* of a number */
    const char *type_name;
    const struct hone_data_form *target; /* of a pointer */
    const struct hone_data_form *fields; /* of a struct */
    uint32_t field_count;
    const json_t *drafted; /* the argument in init's draft; may be NULL */
};

struct hone_data_form hone_number_form(const char *name, enum hone_type_kind kind);
bool hone_form_has_pointer(const struct hone_data_form *form);

/* Gives the element that fits `bytes` of data of that form. */
struct hone_data_form hone_data_element(const struct hone_data_form *form, uint64_t bytes);

struct hone_forms {
    struct hone_data_form *parameters, *variables; /* a variable has the form of one element */
    uint32_t parameter_count, variable_count;
};

/* The parts of a demangled name, such as "void lib::add<float, 4>(float*, int)". It may be a variable's. */
struct hone_kernel_name {
    const char *word, *kernel, *instance;               /* "add", "lib::add" and "lib::add<float, 4>" */
    const char **template_arguments, **parameter_types; /* each list ends in NULL */
    uint32_t template_argument_count, parameter_count;  /* both 0 for an extern "C" kernel */
};

struct hone_kernel_name hone_kernel_name_parse(const char *demangled, struct hone_arena *arena);

/* hone's name for a demangled type of number; NULL for any other type. */
const char *hone_demangled_number(const char *type, struct hone_arena *arena);

/* As far as the demangled type tells, which may be NULL. */
struct hone_data_form hone_form_of_type(const char *type, const char *name, struct hone_arena *arena);

/* Of a draft of init's, which is both `arguments` and, when it has been read, `problem`. They point into both. */
struct hone_forms hone_forms_of_draft(const struct hone_problem *problem, const json_t *arguments,
                                      struct hone_arena *arena);

#endif
