#include "engine/cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/size.h"
#include "core/base/spelling.h"
#include "core/sweep/result.h"
#include "io/output.h"
#include "strategies/strategy.h"

enum {
    DEFAULT_COMPILE_TIMEOUT_S = 300,
    MOST_JOBS = 4096,
    MOST_MIN_SAMPLES = 100000,
};

static bool parse_flag(const char *text, void *field, struct hone_error *error)
{
    (void)text, (void)error;
    return *(bool *)field = true;
}

static bool parse_text(const char *text, void *field, struct hone_error *error)
{
    *(const char **)field = text;
    return *text || hone_fail(error, HONE_FAULT_INPUT, "the value is empty; give one");
}

static bool parse_repeated(const char *text, void *field, struct hone_error *error)
{
    struct hone_texts *words = field;
    return parse_text(text, HONE_APPEND(words->items, words->count, words->capacity), error);
}

/* Reads digits, and returns what follows them; NULL if there are none or too many. */
static const char *read_whole(const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !errno ? end : NULL;
}

static bool parse_whole(const char *text, void *field, struct hone_error *error)
{
    const char *end = read_whole(text, field);
    return (end && !*end) || hone_fail(error, HONE_FAULT_INPUT, "'%s' is no whole number; write one such as 100", text);
}

static bool parse_count(const char *text, void *field, struct hone_error *error)
{
    return parse_whole(text, field, error) &&
           (*(uint64_t *)field || hone_fail(error, HONE_FAULT_INPUT, "0 would do nothing; give at least 1"));
}

static bool parse_count_to(int most, const char *text, void *field, struct hone_error *error)
{
    return parse_count(text, field, error) &&
           (*(uint64_t *)field <= (uint64_t)most ||
            hone_fail(error, HONE_FAULT_INPUT, "%s is too many; give at most %d", text, most));
}

static bool parse_jobs(const char *text, void *field, struct hone_error *error)
{
    return parse_count_to(MOST_JOBS, text, field, error);
}

static bool parse_samples(const char *text, void *field, struct hone_error *error)
{
    return parse_count_to(MOST_MIN_SAMPLES, text, field, error);
}

static bool parse_size(const char *text, void *field, struct hone_error *error)
{
    return (hone_size_parse(text, field) && *(uint64_t *)field) ||
           hone_fail(error, HONE_FAULT_INPUT, "'%s' is no size; write one such as 500M or 20G", text);
}

static bool parse_factor(const char *text, void *field, struct hone_error *error)
{
    char *end;
    double factor = *(double *)field = strtod(text, &end);
    return (end > text && !*end && factor >= 0 && isfinite(factor)) ||
           hone_fail(error, HONE_FAULT_INPUT, "'%s' is no factor; write a number from 0 up, such as 0.5", text);
}

static bool parse_percent(const char *text, void *field, struct hone_error *error)
{
    char *end;
    double percent = *(double *)field = strtod(text, &end);
    return (end > text && (!*end || strcmp(end, "%") == 0) && percent >= 0 && isfinite(percent)) ||
           hone_fail(error, HONE_FAULT_INPUT, "'%s' is no percentage; write a number from 0 up, such as 5", text);
}

static bool parse_duration(const char *text, void *field, struct hone_error *error)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
    char *end;
    double amount = strtod(text, &end);
    for (size_t i = 0; i < HONE_COUNT_OF(units); i++)
        if (amount > 0 && isfinite(amount) && strcmp(end, units[i].suffix) == 0) {
            *(double *)field = amount * units[i].seconds;
            return true;
        }
    return hone_fail(error, HONE_FAULT_INPUT, "'%s' is no length of time; write seconds (90), or 30m or 2h", text);
}

static bool parse_statuses(const char *text, void *field, struct hone_error *error)
{
    char *list = hone_strdup(text), *rest = list;
    bool known = true;
    for (const char *name; known && (name = strsep(&rest, ","));) {
        enum hone_status status;
        known = hone_status_parse(name, &status);
        *(uint32_t *)field |= 1U << status;
    }
    free(list);
    if (known)
        return true;
    hone_fail(error, HONE_FAULT_INPUT, "'%s' is no status; give one of %s", text, hone_status_names[0]);
    for (size_t i = 1; i < HONE_STATUS_COUNT; i++)
        hone_fail(error, HONE_FAULT_INPUT, "%s, %s", error->message, hone_status_names[i]);
    return false;
}

static bool parse_backend(const char *text, void *field, struct hone_error *error)
{
    return (*(const struct hone_backend **)field = hone_backend_named(text, error)) != NULL;
}

static bool parse_shard(const char *text, void *field, struct hone_error *error)
{
    uint64_t index, count = 0;
    const char *end = read_whole(text, &index);
    end = end && *end == '/' ? read_whole(end + 1, &count) : NULL;
    if (!end || *end || index >= count || count > UINT32_MAX)
        return hone_fail(error, HONE_FAULT_INPUT, "'%s' is no shard; write I/N with I from 0 to N-1, such as 0/4",
                         text);
    *(struct hone_shard *)field = (struct hone_shard){(uint32_t)index, (uint32_t)count};
    return true;
}

#define FIELD(name) offsetof(struct hone_options, name)

static const struct hone_option table[] = {
    {"output", 'o', "FILE", "the file to write", FIELD(output), parse_text, false},
    {"include", 'I', "FOLDER", "search it for headers; may be repeated", FIELD(include_folders), parse_repeated, false},
    {"define", 'D', "NAME[=VALUE]", "a macro that the program is built with; may be repeated", FIELD(defines),
     parse_repeated, false},
    {"strategy", 0, "NAME", "how to search (default: auto)", FIELD(strategy), parse_text, false},
    {"max-evals", 0, "N", "configurations for each search, counting stored ones", FIELD(max_evals), parse_count, false},
    {"time-limit", 0, "T", "time for the sweep, counting earlier runs: 90, 30m, 2h", FIELD(time_limit_s),
     parse_duration, false},
    {"seed", 0, "N", "seed of the search (default: 0)", FIELD(seed), parse_whole, false},
    {"warm-start", 0, "STORE", "begin from what another sweep taught; may be repeated", FIELD(warm_starts),
     parse_repeated, false},
    {"jobs", 'j', "N", "compilers for each rank (default: one for each free core)", FIELD(jobs), parse_jobs, false},
    {"timeout", 0, "S", "limit of one launch (default: 60, then the larger of 5 and 100 x the best time)",
     FIELD(timeout_s), parse_duration, false},
    {"compile-timeout", 0, "S", "limit of one compile (default: 300)", FIELD(compile_timeout_s), parse_duration, false},
    {"backend", 0, "NAME", "cuda, hip, opencl or host (default: by the problem's language)", FIELD(backend),
     parse_backend, false},
    {"arch", 0, "ARCH", "sm_90, gfx90a or the like, to build for with no GPU", FIELD(arch), parse_text, false},
    {"no-verify", 0, NULL, "do not check outputs", FIELD(no_verify), parse_flag, false},
    {"no-cache", 0, NULL, "neither use nor keep binaries in the cache on the disk", FIELD(no_cache), parse_flag, false},
    {"warm-cache", 0, NULL, "do not flush the caches before each sample", FIELD(warm_cache), parse_flag, false},
    {"min-samples", 0, "N", "take at least N samples of each configuration, losers too", FIELD(min_samples),
     parse_samples, false},
    {"retry", 0, "STATUS", "evaluate stored rows with this status again; may be repeated", FIELD(retry), parse_statuses,
     true},
    {"shard", 0, "I/N", "take only part I (from 0) of N parts of the space", FIELD(shard), parse_shard, false},
    {"fresh", 0, NULL, "move an existing store aside and start again, learning from it", FIELD(fresh), parse_flag,
     true},
    {"replay", 0, "RECORD", "look results up in a hone store, or a Kernel Tuner, T4 or KTT file", FIELD(replay),
     parse_text, false},
    {"replay-pace", 0, "X", "wait X times the recorded compile and run time (default: 0)", FIELD(replay_pace),
     parse_factor, false},
    {"set", 0, "NAME=VALUE", "fix a parameter or workload axis at one value; may be repeated", FIELD(assignments),
     parse_repeated, false},
    {"dump", 0, "FILE", "save inputs, outputs and expected values as HDF5", FIELD(dump), parse_text, false},
    {"once", 0, NULL, "only launch it, once; a dump then has only the outputs", FIELD(once), parse_flag, false},
    {"kernel", 0, "NAME", "the kernel to record, such as add or 'ns::add<float>' (default: list all)", FIELD(kernel),
     parse_text, false},
    {"launch", 0, "N", "which launch of it, counted in each process (default: 1)", FIELD(launch), parse_count, false},
    {"source", 0, "FILE", "the kernel's source, for names, types and parameters", FIELD(source), parse_text, false},
    {"max-size", 0, "SIZE", "refuse a launch that reaches more memory (default: 1G)", FIELD(max_size), parse_size,
     false},
    {"wait", 0, "S", "limit of a wait for the GPU, before and after the launch (default: 20)", FIELD(wait_s),
     parse_duration, false},
    {"fail-slower", 0, "PERCENT", "exit with 1 if a winner is lost, or slower by more than this and the noise",
     FIELD(fail_slower_percent), parse_percent, false},
    {"format", 0, "FORMAT", "defines, flags, header, csv, t4 or kernel-tuner", FIELD(format), parse_text, false},
    {"device", 0, "MODEL", "take only this device model; a part of its name will do", FIELD(device), parse_text, false},
    {"json", 0, NULL, "print the result as JSON", FIELD(json), parse_flag, false},
    {"help", 'h', NULL, "show this help", FIELD(help), parse_flag, false},
};

enum {
    OPERAND_CODE = 1,
    FIRST_LONG_CODE = 256,
};

const struct hone_option *hone_option_named(const char *name)
{
    for (size_t i = 0; i < HONE_COUNT_OF(table); i++)
        if (strcmp(table[i].name, name) == 0)
            return &table[i];
    return NULL;
}

const char *hone_option_choice(const struct hone_option *option, size_t index, const char **meaning)
{
    if (option->offset != FIELD(strategy))
        return NULL;
    if (!index) {
        *meaning = "bayes under a budget, and otherwise exhaustive";
        return "auto";
    }
    const struct hone_strategy_ops *strategy = hone_strategy_at(index - 1);
    *meaning = strategy ? hone_strategy_summary(strategy) : NULL;
    return strategy ? hone_strategy_name(strategy) : NULL;
}

/* The options of one command, as getopt_long wants them. */
struct syntax {
    struct option longs[HONE_COUNT_OF(table) + 1];
    char shorts[2 * HONE_COUNT_OF(table) + 3];
    size_t count;
};

static int option_code(const struct hone_option *option)
{
    return option->letter ? option->letter : FIRST_LONG_CODE + (int)(option - table);
}

static void add_to_syntax(struct syntax *syntax, const struct hone_option *option)
{
    syntax->longs[syntax->count++] =
        (struct option){option->name, option->value ? required_argument : no_argument, NULL, option_code(option)};
    char *end = strchr(syntax->shorts, '\0');
    if (option->letter) {
        end[0] = option->letter;
        end[1] = option->value ? ':' : '\0';
    }
}

static const struct hone_option *option_with_code(int code)
{
    for (size_t i = 0; i < HONE_COUNT_OF(table); i++)
        if (option_code(&table[i]) == code)
            return &table[i];
    return NULL;
}

static bool refuse_option(const struct hone_command *command, const struct syntax *syntax, const char *word,
                          struct hone_error *error)
{
    const struct hone_option *option = option_with_code(optopt);
    for (size_t i = 0; option && i < syntax->count; i++)
        if (syntax->longs[i].val == optopt)
            return option->value ? hone_fail(error, HONE_FAULT_INPUT, "--%s lacks its value; write --%s %s",
                                             option->name, option->name, option->value)
                                 : hone_fail(error, HONE_FAULT_INPUT, "--%s takes no value; remove it", option->name);
    struct hone_spelling spelling = {.typed = word + strspn(word, "-")};
    for (size_t i = 0; i < syntax->count; i++)
        hone_spelling_offer(&spelling, syntax->longs[i].name);
    return hone_fail(error, HONE_FAULT_INPUT, "`hone %s` has no option %s; the nearest is --%s, and --help lists all",
                     command->name, word, spelling.nearest);
}

/* Appends to the command line that is kept, and unless `once` to the line that resumes. */
static void record_words(char *const *words, int count, bool once, struct hone_options *options)
{
    struct hone_bytes *lines[] = {&options->command_line, &options->resume_line};
    for (size_t line = 0; line < (once ? 1U : 2U); line++)
        for (int i = 0; i < count; i++) {
            hone_bytes_puts(lines[line], lines[line]->size ? " " : "");
            hone_shell_quote(words[i], lines[line]);
        }
}

static bool count_operands(const struct hone_command *command, const struct hone_options *options,
                           struct hone_error *error)
{
    if (options->operands.count > command->most_operands)
        return hone_fail(error, HONE_FAULT_INPUT, "'%s' is one word too many; write hone %s %s",
                         options->operands.items[command->most_operands], command->name, command->operands);
    return options->operands.count >= command->least_operands ||
           hone_fail(error, HONE_FAULT_INPUT, "a %s is missing; write hone %s %s",
                     command->runs_program ? "program" : "file", command->name, command->operands);
}

bool hone_options_parse(const struct hone_command *command, int argc, char **argv, struct hone_options *options,
                        struct hone_error *error)
{
    *options = (struct hone_options){.compile_timeout_s = DEFAULT_COMPILE_TIMEOUT_S, .fail_slower_percent = NAN};
    struct syntax syntax = {.shorts = {command->runs_program ? '+' : '-', ':'}};
    for (const char *const *name = command->options; *name; name++)
        add_to_syntax(&syntax, hone_option_named(*name));
    add_to_syntax(&syntax, hone_option_named("help"));

    record_words(argv, 2, false, options);
    char **words = argv + 1;
    int word_count = argc - 1, recorded = 1;
    optind = 0;
    for (int code; (code = getopt_long(word_count, words, syntax.shorts, syntax.longs, NULL)) != -1;
         recorded = optind) {
        const struct hone_option *option = option_with_code(code);
        if (code == OPERAND_CODE) {
            if (!parse_repeated(optarg, &options->operands, error))
                return hone_fail_at(error, "%s", command->operands);
        } else if (!option) {
            return refuse_option(command, &syntax, words[recorded], error);
        } else if (!option->parse(optarg, (char *)options + option->offset, error)) {
            return hone_fail_at(error, "--%s", option->name);
        }
        record_words(words + recorded, optind - recorded, option && option->once, options);
    }
    record_words(words + recorded, word_count - recorded, false, options);
    for (int i = optind; i < word_count; i++)
        if (command->runs_program)
            *HONE_APPEND(options->operands.items, options->operands.count, options->operands.capacity) = words[i];
        else if (!parse_repeated(words[i], &options->operands, error))
            return hone_fail_at(error, "%s", command->operands);
    return options->help || count_operands(command, options, error);
}

void hone_options_free(struct hone_options *options)
{
    free(options->operands.items);
    free(options->warm_starts.items);
    free(options->assignments.items);
    free(options->include_folders.items);
    free(options->defines.items);
    hone_bytes_free(&options->command_line);
    hone_bytes_free(&options->resume_line);
}
