/* The command line: every option is declared once, in the table that both the parser and the help text read. */
#ifndef HONE_ENGINE_CLI_OPTIONS_H
#define HONE_ENGINE_CLI_OPTIONS_H

#include "backends/backend.h"
#include "core/space/space.h"

struct hone_texts {
    const char **items;
    size_t count, capacity;
};

/* What was not given is 0 or NULL, unless the comment says otherwise. Text points into argv. */
struct hone_options {
    struct hone_texts operands;
    struct hone_bytes command_line; /* all of it, quoted for a shell */
    struct hone_bytes resume_line;  /* the same without the options that must not be repeated */

    const char *output, *strategy, *arch, *device, *format, *replay, *dump, *kernel, *source;
    const struct hone_backend *backend;
    struct hone_texts warm_starts, assignments, include_folders, defines;
    uint64_t max_evals, seed, jobs, min_samples, launch, max_size;
    double time_limit_s, timeout_s, replay_pace, wait_s;
    double fail_slower_percent; /* NaN if not given */
    double compile_timeout_s;   /* 300 if not given */
    uint32_t retry;             /* bit 1 << status for each */
    struct hone_shard shard;
    bool no_verify, no_cache, warm_cache, once, fresh, json, help;
};

struct hone_command {
    const char *name;
    const char *operands; /* for the usage line: "PROBLEM", "STORE..." */
    const char *summary;
    size_t least_operands, most_operands;
    const char *const *options; /* long names without dashes, ending in NULL */
    bool starts_mpi;
    bool runs_program; /* all words from the first operand on are that program's */

    /* In an MPI job only rank 0 may fail. A failure with an empty message has been reported already. */
    bool (*run)(const struct hone_options *options, struct hone_error *error);
};

struct hone_option {
    const char *name;
    char letter;       /* 0 if it has no short form */
    const char *value; /* what the help calls its value; NULL for a flag */
    const char *help;
    size_t offset; /* in struct hone_options */
    bool (*parse)(const char *text, void *field, struct hone_error *error);
    bool once; /* a command that resumes must leave it out */
};

/* Value number `index` of those that the help lists under an option, with its meaning; NULL after the last. */
const char *hone_option_choice(const struct hone_option *option, size_t index, const char **meaning);

/* NULL if there is none. */
const struct hone_option *hone_option_named(const char *name);

/* Parses `argv`, whose second word is the command's name. Free the options also after a failure. */
bool hone_options_parse(const struct hone_command *command, int argc, char **argv, struct hone_options *options,
                        struct hone_error *error);
void hone_options_free(struct hone_options *options);

#endif
