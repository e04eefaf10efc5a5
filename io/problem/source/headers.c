/* Finding the user's headers, and copying them into the snapshot. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/problem/source/gather.h"

enum {
    MOST_INCLUDE_DEPTH = 200,
    MOST_HEADERS = 20000,
    MOST_GUESSED_DEPTH = 8, /* folders in a name that macros put together */
};

const char *hone_copy_path(struct hone_t1 *reader, const char *name)
{
    const char *home = hone_t1_home(reader).path;
    const char *path = hone_t1_locate(reader, (struct hone_location){home, home}, name).name;
    while (strncmp(path, "/..", 3) == 0 && (path[3] == '/' || !path[3]))
        path += 3;
    char *mirrored = hone_arena_format(reader->arena, HONE_COPIES "%s", path);
    for (char *c = mirrored; (c = strpbrk(c, "\"\n{"));) /* these would end an #include, or start a {NAME} */
        *c = '_';
    return mirrored;
}

/* What is between the quotes or angle brackets at `operand`. */
static const char *name_in(struct hone_t1 *reader, const char *operand)
{
    return hone_arena_strndup(&reader->scratch, operand + 1, strcspn(operand + 1, *operand == '"' ? "\"\n" : ">\n"));
}

static bool copy(struct hone_scan *scan, struct hone_location location, const struct hone_file **found)
{
    struct hone_t1 *reader = scan->reader;
    for (size_t c = 0; c < scan->copy_count; c++)
        if (strcmp((*found = scan->copies[c].file)->name, location.name) == 0)
            return true;
    const struct hone_file *file = *found =
        hone_t1_load_text(reader, (struct hone_location){location.name, hone_t1_real_path(reader, location.path)});
    if (!file)
        return false;
    if (scan->copy_count >= MOST_HEADERS || scan->depth == MOST_INCLUDE_DEPTH)
        return hone_fail(reader->error, HONE_FAULT_INPUT,
                         "%s: there are more than %d headers, or they nest more than %d deep; name a library's folder "
                         "with -isystem",
                         hone_t1_shown(reader, file->name), MOST_HEADERS, MOST_INCLUDE_DEPTH);

    /* Symbolic links give a file several names. For `#pragma once` to hold, all must lead to one copy. */
    const char *text = NULL;
    for (const struct hone_header_copy *twin = scan->copies; !text && twin < scan->copies + scan->copy_count; twin++)
        if (twin->file->digest == file->digest && strcmp(twin->file->path, file->path) == 0 &&
            strstr(file->text, "pragma") && hone_has_word(file->text, "once"))
            text = hone_arena_format(reader->arena, "#include \"%s\"\n", hone_copy_path(reader, twin->file->name));
    size_t own = scan->copy_count;
    *HONE_APPEND(scan->copies, scan->copy_count, scan->copy_capacity) = (struct hone_header_copy){file, ""};
    scan->depth++;
    bool scanned = text || hone_scan_file(scan, file, hone_t1_folder_of(reader, location), &text);
    scan->depth--;
    scan->copies[own].text = text;
    return scanned;
}

/* A library's header is not copied, but the user's headers that it includes are. One that hone cannot read is left
 * for the compiler to report. */
static bool follow_library(struct hone_scan *scan, const char *path)
{
    struct hone_t1 *reader = scan->reader;
    struct hone_bytes text = {0};
    bool is_new, followed = true;
    path = hone_t1_real_path(reader, path);
    hone_names_add(&scan->library_files, (struct hone_span){path, strlen(path)}, &is_new);
    struct hone_location folder = hone_t1_folder_of(reader, (struct hone_location){path, path});
    bool is_read = is_new && hone_read_text(path, &text, &(struct hone_error){0});
    const char *at = hone_blank_comments(is_read ? hone_bytes_text(&text) : "", &reader->scratch);
    hone_bytes_free(&text);
    for (struct hone_directive line; followed && hone_next_directive(at, &line); at = line.end) {
        const struct hone_file *found;
        if (!hone_span_starts(line.name, "include"))
            continue;
        const char *beside = *line.rest == '"' ? hone_t1_locate(reader, folder, name_in(reader, line.rest)).path : "";
        if (*line.rest != '"' && *line.rest != '<')
            hone_bytes_printf(&scan->computed, "%.*s\n", (int)(line.end - line.rest), line.rest);
        else if (access(beside, F_OK) == 0)
            followed = follow_library(scan, beside);
        else
            followed = hone_scan_follow(scan, folder, line.rest, false, &found);
    }
    return followed;
}

bool hone_scan_follow(struct hone_scan *scan, struct hone_location folder, const char *operand, bool every,
                      const struct hone_file **found)
{
    struct hone_t1 *reader = scan->reader;
    const char *name = name_in(reader, operand);
    bool is_quoted = *operand == '"';
    *found = NULL;
    struct hone_location location = hone_t1_locate_header(reader, folder, name);
    if (is_quoted && hone_t1_exists(reader, location) && !copy(scan, location, found))
        return false;
    size_t end = is_quoted ? scan->folder_count : scan->end_angled;
    for (size_t f = is_quoted ? 0 : scan->first_angled; f < end && (every || !*found); f++) {
        location = hone_t1_locate_header(reader, scan->folders[f], name);
        if (hone_t1_exists(reader, location) && !copy(scan, location, found))
            return false;
    }
    for (size_t o = 0; (every || !*found) && o < scan->options.count; o++) {
        const struct hone_compiler_option *library = &scan->options.items[o];
        if (library->role != HONE_OPTION_LIBRARY_FOLDER || scan->first_angled == scan->end_angled)
            continue;
        scan->compiler_searches = true;
        if (!reader->offline && !follow_library(scan, hone_t1_locate(reader, library->location, name).path))
            return false;
    }
    return true;
}

/* Copies each file in and below `folder` whose path could be put together from `pieces`. */
static void copy_guesses(struct hone_scan *scan, struct hone_location folder, const char *pieces, int depth)
{
    struct dirent **entries = NULL;
    int count = depth < MOST_GUESSED_DEPTH ? scandir(folder.path, &entries, NULL, alphasort) : 0;
    for (int e = 0; e < count; free(entries[e++])) {
        char *name = entries[e]->d_name, *extension = strchrnul(name + 1, '.');
        struct hone_location location = hone_t1_locate(scan->reader, folder, name);
        const struct hone_file *found;
        if (strcmp(name, "..") == 0 ? strstr(pieces, "../") != NULL
                                    : strcmp(name, ".") != 0 && hone_has_word(pieces, name))
            copy_guesses(scan, location, pieces, depth + 1);
        bool is_pasted = *extension && strstr(pieces, "##"), fits = !*extension || hone_has_word(pieces, extension + 1);
        *extension = '\0';
        if (fits && (is_pasted || hone_has_word(pieces, name)) && hone_t1_exists(scan->reader, location))
            copy(scan, location, &found); /* a guess that is no text is no header */
    }
    free(entries);
}

/* A string in a macro is a whole name. No copy can stand in for an absolute one, so rewrite.c refuses it. A library's
 * header is not rewritten and may still read it, so it is watched like a data file. */
static bool copy_string(struct hone_scan *scan, struct hone_location folder, const char *string)
{
    struct hone_t1 *reader = scan->reader;
    const char *name = name_in(reader, string), *climb = strstr(name, "/../");
    struct hone_location location = hone_t1_locate(reader, folder, name);
    if (!hone_t1_exists(reader, location))
        return true;
    if (*name == '/')
        return reader->offline || hone_t1_load_data(reader, location);
    if (climb) { /* "a/../b.h" needs the folder a in the mirror, though nothing in it is copied */
        struct hone_file *filler = hone_arena_alloc(&reader->scratch, 1, sizeof *filler);
        const char *inside = hone_arena_format(&reader->scratch, "%.*s/.hone", (int)(climb - name), name);
        *filler = (struct hone_file){hone_t1_locate(reader, folder, inside).name, .path = "", .text = ""};
        *HONE_APPEND(scan->copies, scan->copy_count, scan->copy_capacity) = (struct hone_header_copy){filler, ""};
    }
    return copy(scan, location, &(const struct hone_file *){NULL});
}

static bool copy_candidates(struct hone_scan *scan, struct hone_location folder)
{
    struct hone_bytes text = {0}, pieces = {0};
    hone_bytes_puts(&text, hone_bytes_text(&scan->computed));
    hone_scan_expand(scan, &text);
    bool copied = true;
    for (const char *at = text.data, *end; copied && *at; at = end) {
        end = hone_skip_token(at);
        if (*at == '"' && !memchr(at, '{', (size_t)(end - at)))
            copied = copy_string(scan, folder, at);
        else
            hone_bytes_append(&pieces, at, (size_t)(end - at));
    }
    if (!scan->reader->offline)
        copy_guesses(scan, folder, hone_bytes_text(&pieces), 0);
    hone_bytes_free(&text);
    hone_bytes_free(&pieces);
    return copied;
}

bool hone_scan_follow_computed(struct hone_scan *scan)
{
    const struct hone_snapshot *snapshot = &scan->reader->problem->snapshot;
    /* What is copied may define more macros, and include by more. */
    for (size_t known = 0; (scan->compiler_searches |= scan->computed.size > 0) && known < snapshot->count;) {
        known = snapshot->count;
        /* From a snapshot alone no folder can be listed and no library read, so it must supply all its texts. */
        for (size_t f = 1; f < known; f++) {
            const struct hone_file *file = &snapshot->files[f];
            if (file->text && !copy(scan, (struct hone_location){file->name, file->path}, &file))
                return false;
        }
        for (size_t f = 0; scan->computed.size && f < scan->folder_count + scan->includer_count; f++)
            if (!copy_candidates(scan,
                                 f < scan->folder_count ? scan->folders[f] : scan->includers[f - scan->folder_count]))
                return false;
    }
    return true;
}
