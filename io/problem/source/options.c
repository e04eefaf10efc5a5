/* CompilerOptions. Paths in them are relative to the problem file, wherever the compiler runs. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/problem/source/gather.h"

static const struct {
    const char *flag;
    enum hone_option_role role;
} flags[] = {
    {"-iquote", HONE_OPTION_QUOTE_FOLDER},
    {"-I", HONE_OPTION_FOLDER},
    {"--include-path", HONE_OPTION_FOLDER},
    {"-isystem", HONE_OPTION_LIBRARY_FOLDER},
    {"-include", HONE_OPTION_FORCED_HEADER},
    {"--pre-include", HONE_OPTION_FORCED_HEADER},
    {"-D", HONE_OPTION_DEFINE},
    {"--define-macro", HONE_OPTION_DEFINE},
    {"-L", HONE_OPTION_LINK_FOLDER},
};

/* A folder with one of these belongs to a toolkit or to the system. */
static const char *const toolkit_headers[] = {
    "cuda_runtime.h", "cuda/std/version", "hip/hip_runtime.h", "CL/cl.h", "stdio.h",
};

/* Of the files that an offline compiler builds or links along with the kernel. */
static const char *const input_extensions[] = {".c", ".cc", ".cpp", ".cxx", ".cu", ".hip",
                                               ".s", ".S",  ".o",   ".a",   ".so"};

bool hone_t1_check_pattern(struct hone_t1 *reader, const char *place, const char *pattern, bool bare, bool *named)
{
    const struct hone_layout *layout = &reader->problem->layout;
    for (struct hone_mention mention; hone_find_mention(pattern, &mention); pattern = mention.end) {
        uint32_t d;
        if (!bare && !mention.braced)
            continue;
        if (!hone_layout_find_span(layout, mention.name, mention.length, &d)) {
            if (!mention.braced)
                continue;
            return hone_fail(reader->error, HONE_FAULT_INPUT,
                             "%s: {%.*s} names no parameter; correct it, or put a space inside braces that are text",
                             place, (int)mention.length, mention.name);
        }
        if (layout->dimensions[d].kind == HONE_DIMENSION_RUNTIME)
            return hone_fail(reader->error, HONE_FAULT_INPUT,
                             "%s: %s is a Runtime axis, whose values share one binary; make its Kind Constant", place,
                             layout->dimensions[d].name);
        if (named && !mention.braced)
            named[d] = true;
    }
    return true;
}

/* Takes the next option off `*text`, whose items are on lines of their own. */
static struct hone_compiler_option take_option(struct hone_t1 *reader, const char **text)
{
    struct hone_compiler_option option = {.role = HONE_OPTION_OTHER};
    for (size_t f = 0; option.role == HONE_OPTION_OTHER && f < HONE_COUNT_OF(flags); f++) {
        size_t length = strlen(flags[f].flag);
        if (strncmp(*text, flags[f].flag, length) == 0) {
            option.role = flags[f].role;
            *text += length + strspn(*text + length, " =\n");
        }
    }
    const char *start = *text;
    size_t length = hone_option_length(start);
    size_t quotes = option.role != HONE_OPTION_OTHER && length > 1 && *start == '"' && start[length - 1] == '"';
    *text += length + strspn(start + length, " \n");
    option.value = hone_arena_strndup(reader->arena, start + quotes, length - 2 * quotes);
    option.location = hone_t1_locate(reader, hone_t1_home(reader), option.value);
    const char *extension = option.role == HONE_OPTION_OTHER && *start != '-' ? strrchr(option.value, '.') : NULL;
    for (size_t e = 0; extension && e < HONE_COUNT_OF(input_extensions); e++)
        if (strcmp(extension, input_extensions[e]) == 0)
            option.role = HONE_OPTION_INPUT;
    return option;
}

/* The answer is kept in the snapshot as an empty file, so that it is the same where no disk is read. */
static bool is_toolkit(struct hone_t1 *reader, struct hone_location folder)
{
    struct hone_location mark = {hone_arena_format(&reader->scratch, "%s, a toolkit's folder", folder.name), ""};
    if (hone_t1_exists(reader, mark))
        return true;
    for (size_t h = 0; !reader->offline && h < HONE_COUNT_OF(toolkit_headers); h++) {
        if (*folder.name == '/' && access(hone_t1_locate(reader, folder, toolkit_headers[h]).path, F_OK) == 0) {
            hone_snapshot_add(&reader->problem->snapshot, &(struct hone_file){mark.name, folder.path, .text = ""});
            return true;
        }
    }
    return false;
}

bool hone_t1_read_options(struct hone_t1 *reader, struct hone_node node, struct hone_compiler_options *options)
{
    const char *text = "";
    for (size_t i = 0; i < hone_t1_length(node); i++) {
        struct hone_node item = hone_t1_each(reader, node, i);
        const char *line = "";
        if (!hone_t1_text(reader, item, &line) ||
            !hone_t1_check_pattern(reader, hone_t1_place(reader, item), line, false, NULL))
            return false;
        text = hone_arena_format(&reader->scratch, "%s%s\n", text, line);
    }
    *options =
        (struct hone_compiler_options){hone_arena_alloc(&reader->scratch, strlen(text), sizeof *options->items), 0};
    for (text += strspn(text, " \n"); *text;) {
        struct hone_compiler_option option = take_option(reader, &text);
        bool is_chosen = strchr(option.value, '{') != NULL;
        if (option.role <= HONE_OPTION_FORCED_HEADER && is_chosen)
            return hone_t1_fail(reader, node,
                                "the headers of %s are read once, so no parameter can choose them; choose with #if",
                                option.value);
        if (option.role <= HONE_OPTION_FOLDER && is_toolkit(reader, option.location))
            option.role = HONE_OPTION_TOOLKIT_FOLDER;
        /* A system's library may differ from node to node, so only a file of the problem's is watched. */
        if (option.role == HONE_OPTION_INPUT && *option.value != '/' && !is_chosen &&
            !hone_t1_load_data(reader, option.location))
            return hone_t1_blame(reader, node);
        options->items[options->count++] = option;
    }
    return true;
}

void hone_scan_list_folders(struct hone_scan *scan)
{
    struct hone_t1 *reader = scan->reader;
    scan->folders = hone_arena_alloc(&reader->scratch, scan->options.count + 2, sizeof *scan->folders);
    for (size_t role = HONE_OPTION_QUOTE_FOLDER; role <= HONE_OPTION_FOLDER; role++) {
        scan->first_angled = scan->folder_count;
        for (size_t o = 0; o < scan->options.count; o++)
            if (scan->options.items[o].role == role)
                scan->folders[scan->folder_count++] = scan->options.items[o].location;
    }
    scan->end_angled = scan->folder_count;
    scan->folders[scan->folder_count++] =
        hone_t1_folder_of(reader, (struct hone_location){scan->kernel->name, scan->kernel->path});
    scan->folders[scan->folder_count++] = hone_t1_home(reader);
    scan->end_angled += scan->program->language == HONE_LANGUAGE_OPENCL ? 2 : 0;
}

/* Only a host's compiler is sure to know -iquote and -isystem. For the others, the order of the -I has to do. */
static void pass(struct hone_scan *scan, const char **words, enum hone_option_role role, const char *value)
{
    struct hone_program *program = scan->program;
    size_t f = 0;
    if (role <= HONE_OPTION_TOOLKIT_FOLDER &&
        (role == HONE_OPTION_TOOLKIT_FOLDER || !hone_language_is_host(program->language)))
        role = HONE_OPTION_FOLDER;
    while (f < HONE_COUNT_OF(flags) && flags[f].role != role)
        f++;
    words[program->option_count++] =
        hone_arena_format(scan->reader->arena, "%s%s", f < HONE_COUNT_OF(flags) ? flags[f].flag : "", value);
}

void hone_scan_pass_options(struct hone_scan *scan)
{
    struct hone_t1 *reader = scan->reader;
    const char **words = hone_arena_alloc(reader->arena, 2 * scan->options.count + 3, sizeof *words);
    scan->program->options = words;
    for (size_t f = 0; scan->compiler_searches && f < scan->folder_count; f++) {
        if (f == scan->end_angled) /* the scratch folder, where hone's stand-ins for system headers are */
            pass(scan, words, HONE_OPTION_FOLDER, HONE_COPIES "/..");
        pass(scan, words,
             f >= scan->first_angled && f < scan->end_angled ? HONE_OPTION_FOLDER : HONE_OPTION_QUOTE_FOLDER,
             hone_copy_path(reader, scan->folders[f].name));
    }
    for (size_t o = 0; o < scan->options.count; o++) {
        const struct hone_compiler_option *option = &scan->options.items[o];
        bool is_path = option->role <= HONE_OPTION_INPUT;
        scan->program->has_further_source |=
            option->role == HONE_OPTION_INPUT && !hone_has_word("o a so", strrchr(option->value, '.') + 1);
        const char *meaning = is_path ? option->location.name : option->value;
        scan->program->options_digest =
            XXH3_64bits_withSeed(meaning, strlen(meaning), scan->program->options_digest + option->role);
        if (option->role > HONE_OPTION_FOLDER && option->role != HONE_OPTION_FORCED_HEADER)
            pass(scan, words, option->role, is_path ? option->location.path : option->value);
    }
    /* A further source is not scanned, so it needs the folders themselves. */
    for (size_t f = 0; scan->program->has_further_source && f + 2 < scan->folder_count; f++)
        words[scan->program->option_count++] = hone_arena_format(reader->arena, "-idirafter%s", scan->folders[f].path);
}
