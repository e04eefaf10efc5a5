#include "backends/common/toolchain.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "backends/common/dependencies.h"
#include "backends/common/program.h"

/* With these the compiler reads files that it does not list. */
static const char untracked_option[] =
    "@(@*|*,@*|-B*|--sysroot*|-isysroot*|-wrapper|-f*profile*|-fbranch-prob*|-fmodule*|-fplugin*|-include-pch)";

/* These choose the compiler's programs and folders, or depend on the processor. */
static const char steering_option[] = "-@(m*=*|m32|mx32|?(-)specs=*|stdlib=*|fuse-ld=*|-gcc-*=*|-target=*)";

static bool matches(const char *pattern, const char *word)
{
    return fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

static void add_program(const char *name, struct hone_toolchain *toolchain)
{
    char *path = hone_program_find(name);
    if (path)
        hone_toolchain_add_path(toolchain, path);
    free(path);
}

struct answer {
    struct hone_toolchain *toolchain;
    const char *scratch;
    bool is_tracked;
};

/* Temporary files, the working folder and the terminal differ from run to run, and change no code. */
static void add_word(void *context, const char *word, bool is_first)
{
    struct answer *answer = context;
    if (strstr(word, answer->scratch) || matches("-f@(*compilation-dir*|*diagnostics*|message-length*)", word))
        return;
    answer->is_tracked &= !matches(untracked_option, word);
    hone_put_text(&answer->toolchain->identity, word);
    if (is_first)
        add_program(word, answer->toolchain);
    else if (matches("?(-L)/*", word))
        hone_toolchain_add_path(answer->toolchain, strchr(word, '/'));
}

/* With -v, each folder of headers is on a line that starts with a space, as each command is. */
static void ask(struct hone_words *command, const char *const *flags, const struct hone_target *target,
                struct answer *answer)
{
    size_t count = command->count;
    hone_words_add_all(command, flags);
    struct hone_program_run run = {0};
    answer->is_tracked &= hone_program_run(command->items, target, &run) && run.succeeded &&
                          strstr(hone_bytes_text(&run.log), "\n ") != NULL;
    hone_for_each_passed_word(run.log.data, add_word, answer);
    hone_program_run_free(&run);
    command->count = count;
}

static bool ask_compiler(struct hone_words *command, enum hone_language language, const struct hone_target *target,
                         struct hone_toolchain *toolchain)
{
    struct answer answer = {toolchain, target->scratch, true};
    for (size_t w = 0; w < command->count; w++) {
        hone_put_text(&toolchain->identity, command->items[w]);
        add_program(hone_starts_with(command->items[w], "-fuse-ld=")
                        ? hone_arena_format(&command->arena, "ld.%s", strchr(command->items[w], '=') + 1)
                        : command->items[w],
                    toolchain);
    }
    add_program("ld", toolchain);
    const char *kind = language == HONE_LANGUAGE_CXX ? "-xc++" : "-xc";
    ask(command, (const char *[]){"-v", "-E", kind, "/dev/null", NULL}, target, &answer);
    ask(command, (const char *[]){"-###", kind, "/dev/null", NULL}, target, &answer);
    hone_toolchain_add_variables(toolchain, "LD_RUN_PATH");
    hone_toolchain_add_folders(toolchain, "LD_LIBRARY_PATH");
    hone_toolchain_add_path(toolchain, "/etc/ld.so.cache");
    return answer.is_tracked;
}

/* Asking takes a good part of a small compile, so the answer lasts until the command or its programs change. */
bool hone_describe_toolchain(const struct hone_words *compiler, const struct hone_source *source,
                             const struct hone_target *target, struct hone_toolchain *toolchain)
{
    static struct {
        uint64_t stamp;
        struct hone_toolchain toolchain;
        bool is_tracked;
    } last;
    struct hone_words command = {0};
    for (size_t w = 0; w < compiler->count; w++)
        hone_words_add(&command, compiler->items[w]);
    bool is_tracked = true;
    for (uint32_t o = 0; o < source->option_count; o++) {
        is_tracked &= !matches(untracked_option, source->options[o]);
        if (matches(steering_option, source->options[o]))
            hone_words_add(&command, source->options[o]);
    }
    uint64_t stamp = hone_stamp_command(&command) + source->language;
    if (is_tracked && stamp != last.stamp) {
        hone_bytes_truncate(&last.toolchain.identity, 0);
        hone_bytes_truncate(&last.toolchain.paths, 0);
        hone_toolchain_add_library(&last.toolchain, &last);
        last.is_tracked = ask_compiler(&command, source->language, target, &last.toolchain);
        last.stamp = stamp;
    }
    hone_words_free(&command);
    hone_bytes_append(&toolchain->identity, last.toolchain.identity.data, last.toolchain.identity.size);
    hone_bytes_append(&toolchain->paths, last.toolchain.paths.data, last.toolchain.paths.size);
    hone_list_thread_settings(&toolchain->settings);
    return is_tracked && last.is_tracked;
}
