/* The macros and options with which a program compiles what hone has timed at one point. */
#ifndef HONE_IO_EXPORT_MACROS_RECIPE_H
#define HONE_IO_EXPORT_MACROS_RECIPE_H

#include "io/export/export.h"

struct hone_exported_macro {
    const char *name;
    const char *value;        /* NULL for a switch that is off, and so must not be defined */
    const char *while_tuning; /* a default if the name is the export's own, which hone does not define; else NULL */
    bool is_unrolled;         /* a `#pragma unroll` names it */
    bool must_be_passed;      /* it is the export's own name for a parameter with several values */
    bool is_in_source;        /* the source has a #define of it too */
    bool is_size;             /* of a launch, as block_size_x is */
    bool is_only_option;      /* it is a piece of CompilerOptions, which the source does not mention */
};

/* It lives in an arena. */
struct hone_recipe {
    enum hone_language language;
    bool is_for_nvcc;
    const char *prologue;              /* as in hone_source; "" unless a value needs it */
    const char *prologue_while_tuning; /* likewise, for the macros' `while_tuning` */
    struct hone_exported_macro *macros;
    size_t macro_count;
    const char *file_flags;     /* for sizes that differ among the files: "a.cu with -Dblock_size_x=64, ...", or "" */
    const char **options;       /* up to a NULL: all of CompilerOptions but the fixed ones that name files */
    const char **tuned_options; /* likewise, those of them that a parameter or an axis decides */
};

struct hone_recipe_request {
    struct hone_export *export;         /* takes the warnings */
    const char *path, *prefix;          /* of the store, and of the export's own macros */
    const struct hone_layout *layout;   /* the problem's, if there is one */
    const struct hone_problem *problem; /* with its kernel; NULL if there is none, which makes each value a macro */
    const struct hone_device_info *device;
    const hone_choice *point;
};

/* Fails as hone_plan_source, and for a value that no #define can hold. */
bool hone_recipe_create(const struct hone_recipe_request *request, struct hone_arena *arena, struct hone_recipe *recipe,
                        struct hone_error *error);

/* NULL if there is none of that name. */
struct hone_exported_macro *hone_recipe_find(const struct hone_recipe *recipe, const char *name, size_t length);

bool hone_recipes_equal(const struct hone_recipe *a, const struct hone_recipe *b);

/* Whether a define of the problem reads a limit of the device. */
bool hone_defines_use_limits(const struct hone_problem *problem);

/* Warns of the lines in the problem's sources that would make a program differ from what was timed, and sets
 * `is_in_source`. It reads the files as they are now, so a line that has been mended gets no warning. */
void hone_recipe_review(struct hone_recipe *recipe, const struct hone_problem *problem, bool is_header,
                        struct hone_export *export);

#endif
