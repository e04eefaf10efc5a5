/* All that a compiler is given for one binary, and what it gives back. */
#ifndef HONE_CORE_PROBLEM_SOURCE_H
#define HONE_CORE_PROBLEM_SOURCE_H

#include "core/base/bytes.h"
#include "core/base/digest.h"
#include "core/problem/device_info.h"
#include "core/problem/signature.h"

/* The folder, inside a compiler's scratch folder, that mirrors the user's files: /a/b.h is HONE_COPIES "/a/b.h". */
#define HONE_COPIES "hone_copies"

/* Starts the string of an error that hone has put into a source. A compiler that reaches one has found a fault in the
 * problem, not in a configuration. */
#define HONE_REFUSAL "hone refuses: "

/* Starts a line that marks a file, or a part of one, to learn whether the compiler reads it. */
#define HONE_TRAP "#error \"" HONE_REFUSAL "the file "

/* With two digits, it names the namespace of a member of a batch, and starts the paths of its files in the log. */
#define HONE_MEMBER_TAG "hone_member_"

/* A GPU backend has two compilers. backends/choice.h says how it chooses. */
enum hone_compiler_kind {
    HONE_COMPILER_ANY,
    HONE_COMPILER_RUN_TIME, /* NVRTC or hiprtc: quick, but only for device code */
    HONE_COMPILER_OFFLINE,  /* nvcc or hipcc: for whole programs */
};

/* A file for the compiler. A user's header has a `name` under HONE_COPIES, and its text starts with a #line that gives
 * the real path. */
struct hone_header {
    const char *name, *text;
};

/* The compiler reads, in this order: its own prelude, `prologue`, `macros`, `text`. So no parameter can disturb a
 * header that hone brings in. Each part ends with a newline or is empty. */
struct hone_source {
    enum hone_language language;
    enum hone_compiler_kind compiler;
    bool has_launchers;   /* `kernels` are host functions that start the GPU's work themselves */
    bool returns_time;    /* `kernels` are host functions that return their own time, as a float of milliseconds */
    bool is_batch;        /* it joins several sources, and `kernels` and `symbols` are expressions for addresses */
    const char *path;     /* the user's file, for messages */
    const char *prologue; /* what workloads need: headers for their types, functors for their operations */
    const char *macros;   /* parameters, axes and Defines */
    const char *text;     /* the user's file, after a #line */
    const struct hone_header *headers;
    uint32_t header_count;
    const char *const *options; /* a word each, and none is empty; any folders under HONE_COPIES come first */
    uint32_t option_count;
    const char *const *kernels; /* as written in source, with template arguments: "lib::scale<double, 4>" */
    uint32_t kernel_count;
    const char *const *symbols; /* device variables that must exist */
    uint32_t symbol_count;

    /* No compiler looks at these. */
    bool has_siblings;              /* its program has other files, though this point may use none of them */
    const struct hone_source *next; /* of the next that it does use */
};

/* Text number `index` of all that the compiler is given: the source's parts, headers and options. NULL after the last.
 */
const char *hone_source_text(const struct hone_source *source, size_t index);
bool hone_source_mentions(const struct hone_source *source, const char *word);

/* Owns its bytes; zeroed is empty. */
struct hone_binary {
    bool compiled;      /* else the compiler rejected the source, and `log` says why */
    bool is_batched;    /* the image is shared with other sources, which were compiled in the same call */
    bool is_stateless;  /* the named kernels reach no variable of the image */
    bool is_cached;     /* it comes from the cache on the disk */
    bool is_kept;       /* it is in that cache now */
    bool has_launchers; /* as its source; the image is then a shared library of the host */
    bool is_untracked;  /* the compiler may have read more than `dependencies` lists */
    char compiler[HONE_COMPILER_NAME_BYTES]; /* name and version, if it is a GPU's and has compiled it */
    struct hone_bytes image;                 /* what the device loads */
    struct hone_bytes names;      /* the lowered names of the kernels, then of the symbols, each ending in NUL */
    struct hone_bytes signatures; /* of the named kernels, as far as the compiler can tell (signature.h) */
    struct hone_bytes log;
    struct hone_bytes dependencies; /* encoded one after another (dependency.h) */

    /* Of the named kernels' machine instructions and resources, apart from the addresses of constants and globals. */
    struct hone_digest instructions;
    /* Equal only if the named kernels must behave the same, so it covers all data and functions that they can reach. */
    struct hone_digest code;

    /* Of the source's `next`. The first of a chain has the log, the dependencies and the `code` of all, and is
     * `compiled` only if all are. */
    struct hone_binary *next;
};

/* The lowered name of kernel `index`, or of symbol `index - kernel_count`. NULL beyond the last. */
const char *hone_binary_name(const struct hone_binary *binary, uint32_t index);

/* Fails with HONE_FAULT_INPUT, and the reason, if the compiler has reached a HONE_REFUSAL. */
bool hone_binary_check_refusal(const struct hone_binary *binary, struct hone_error *error);

/* Puts `next`, which is left empty, after a binary that has none. */
void hone_binary_chain(struct hone_binary *binary, struct hone_binary *next);

/* Fills an empty binary. */
void hone_binary_copy(const struct hone_binary *from, struct hone_binary *to);
void hone_binary_free(struct hone_binary *binary);

#endif
