/* Gathers a kernel and the user's headers into texts that a compiler can read without the user's files.
 *
 * The scan evaluates no conditional. It follows every #include, so it copies all that a compiler could read and often
 * more. Where a line would keep a parameter from the kernel it puts an #error (HONE_REFUSAL), and the compiler decides
 * whether that line is reached.
 *
 * The copies form a tree under HONE_COPIES that mirrors the real one. An #include with a written name is pointed
 * straight at its copy. One that only the compiler can resolve (a macro's, an #include_next, one in a library's
 * header) is served by compiling the kernel's copy, with the mirror of each search folder in the user's order. */
#ifndef HONE_IO_PROBLEM_SOURCE_GATHER_H
#define HONE_IO_PROBLEM_SOURCE_GATHER_H

#include "io/problem/files.h"
#include "io/problem/source/lexer.h"

/* With a name, it is defined once the compiler has read a #define of that name that hone has replaced. */
#define HONE_REPLACED_PREFIX "hone_replaced_"

/* What an item of CompilerOptions is for. The folders come first, in the order in which a compiler searches them. */
enum hone_option_role {
    HONE_OPTION_QUOTE_FOLDER,   /* -iquote */
    HONE_OPTION_FOLDER,         /* -I */
    HONE_OPTION_LIBRARY_FOLDER, /* -isystem: its headers stay on the disk, but may include the user's */
    HONE_OPTION_TOOLKIT_FOLDER, /* an -I whose headers stay on the disk */
    HONE_OPTION_FORCED_HEADER,  /* -include */
    HONE_OPTION_LINK_FOLDER,    /* -L */
    HONE_OPTION_INPUT,          /* a further source, object or library */
    HONE_OPTION_DEFINE,         /* -D */
    HONE_OPTION_OTHER,
};

struct hone_compiler_option {
    enum hone_option_role role;
    const char *value;             /* without the flag; all of an OTHER */
    struct hone_location location; /* of the value, for the roles that name a path */
};

struct hone_compiler_options {
    struct hone_compiler_option *items;
    size_t count;
};

struct hone_macro {
    struct hone_bytes bodies; /* of all its definitions, a line each */
    bool is_tuned;            /* the problem file gives its value: a parameter, an axis or one of Defines */
    const char *only_value;   /* of a tuned macro that is the same in every configuration */
};

struct hone_header_copy {
    const struct hone_file *file;
    const char *text; /* rewritten */
};

/* A function on it that returns false has put a fault in the reader's error. */
struct hone_scan {
    struct hone_t1 *reader;
    struct hone_compiler_options options;
    const struct hone_file *kernel;
    struct hone_program *program;
    bool *is_replaced, *is_unrolled;
    const char **replaced_types;

    /* Where a quoted name is looked for if it is not beside its file: the -iquote folders, the -I folders, and then, as
     * in other tuners, beside the kernel and the problem. <name> is looked for in [first_angled, end_angled): the -I
     * folders, and for OpenCL, whose compilers look in the working folder, the last two as well. */
    struct hone_location *folders;
    size_t folder_count, first_angled, end_angled;

    struct hone_keyset macro_names, library_files;
    struct hone_macro *macros; /* numbered as their names */
    struct hone_header_copy *copies;
    struct hone_location *includers; /* the folders of the files that have an #include MACRO */
    size_t macro_capacity, copy_count, copy_capacity, includer_count, includer_capacity;
    struct hone_bytes tests;    /* what follows each #if and #elif */
    struct hone_bytes computed; /* what follows each #include that has no written name */
    bool compiler_searches;     /* some #include is left for the compiler to resolve */
    bool guards_tests;          /* a test may reach a dimension that is no macro; known after a first scan */
    uint32_t depth;
};

/* ---- options.c ---- */

bool hone_t1_read_options(struct hone_t1 *reader, struct hone_node node, struct hone_compiler_options *options);

/* The first sets the scan's folders. The second sets the options of its program, and their digest. */
void hone_scan_list_folders(struct hone_scan *scan);
void hone_scan_pass_options(struct hone_scan *scan);

/* Fails unless each `{NAME}` in the text, and with `bare` each NAME of a dimension, is known at compile time. Marks
 * those dimensions in `named`, which may be NULL. */
bool hone_t1_check_pattern(struct hone_t1 *reader, const char *place, const char *pattern, bool bare, bool *named);

/* ---- gather.c ---- */

/* Fills in what concerns the source in a program whose language and `is_macro` are known. */
bool hone_t1_gather(struct hone_t1 *reader, const struct hone_file *kernel, struct hone_compiler_options options,
                    struct hone_program *program);

/* Adds the macro if it is new. The result is valid until the next call. */
struct hone_macro *hone_scan_macro(struct hone_scan *scan, struct hone_span name);

/* Appends to `text` the bodies of the macros that it names, and of those that they name in turn. */
void hone_scan_expand(struct hone_scan *scan, struct hone_bytes *text);

/* ---- headers.c ---- */

/* The path of a copy, relative to the compiler's scratch folder. `name` is that of a hone_location. */
const char *hone_copy_path(struct hone_t1 *reader, const char *name);

/* Copies the header that `"name"` or `<name>` at `operand` means in a file of `folder`, and those that it includes.
 * `*found` is NULL if it is not the user's. With `every`, it copies the namesakes in later folders too. */
bool hone_scan_follow(struct hone_scan *scan, struct hone_location folder, const char *operand, bool every,
                      const struct hone_file **found);

/* Copies what the scan's `computed` includes could name. */
bool hone_scan_follow_computed(struct hone_scan *scan);

/* ---- rewrite.c ---- */

/* Scans a file that was found in `folder`, and gives the text for the compiler. */
bool hone_scan_file(struct hone_scan *scan, const struct hone_file *file, struct hone_location folder,
                    const char **text);

#endif
