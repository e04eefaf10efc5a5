#include "engine/process/main/cache_key.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/process/protocol.h"
#include "io/problem/source/lexer.h"

#define FIRST_LINE "#line 1 \""
#define PATH_MARK "\x01"

/* The path in messages of the kernel's file, which is number 0, or of a header. */
static struct hone_span path_of(const struct hone_source *source, uint32_t number)
{
    if (!number)
        return (struct hone_span){source->path, strlen(source->path)};
    const char *text = source->headers[number - 1].text;
    text = hone_starts_with(text, FIRST_LINE) ? text + strlen(FIRST_LINE) : "";
    return (struct hone_span){text, strcspn(text, "\"")};
}

/* Shortens `folder` until it holds `path`, or is it. */
static void widen(struct hone_span *folder, const char *path)
{
    if (!folder->start)
        *folder = (struct hone_span){path, strlen(path)};
    while (folder->length &&
           (strncmp(path, folder->start, folder->length) != 0 || !strchr("/", path[folder->length]))) {
        const char *slash = memrchr(folder->start, '/', folder->length);
        folder->length = slash ? (size_t)(slash - folder->start) : 0;
    }
}

/* The innermost folder under HONE_COPIES that has all the copies, and all the folders that are searched for them. */
static struct hone_span folder_of_copies(const struct hone_source *source)
{
    struct hone_span folder = {0};
    for (uint32_t h = 0; h < source->header_count; h++)
        widen(&folder, source->headers[h].name);
    for (uint32_t o = 0; o < source->option_count; o++) {
        const char *path = strstr(source->options[o], HONE_COPIES "/");
        if (path && strcmp(path, HONE_COPIES "/..") != 0)
            widen(&folder, path);
    }
    if (source->header_count && !source->headers[0].name[folder.length])
        folder.length = (size_t)(basename(folder.start) - folder.start);
    return folder;
}

static void add_text(struct hone_digest *key, const char *text, struct hone_span omitted)
{
    const char *end = strchr(text, '\0');
    for (const char *at; omitted.length && (at = memmem(text, (size_t)(end - text), omitted.start, omitted.length));
         text = at + omitted.length)
        hone_digest_add(key, text, (size_t)(at - text));
    hone_digest_add(key, text, (size_t)(end - text));
    hone_digest_add_u64(key, 0);
}

/* Leaves out the #line that gives the file's path, before which only forced headers can stand. */
static void add_file(struct hone_digest *key, const char *text, struct hone_span omitted)
{
    const char *line = omitted.start ? strstr(text, FIRST_LINE) : NULL;
    char *before = hone_format("%.*s", line ? (int)(line - text) : 0, text);
    add_text(key, before, omitted);
    add_text(key, line ? strchrnul(line, '\n') : text, omitted);
    free(before);
}

struct hone_digest hone_cache_key(const struct hone_source *source, const struct hone_target *target,
                                  const struct hone_toolchain *toolchain)
{
    struct hone_digest key = {0};
    struct hone_span omitted = {0};
    if (!target->debug && !hone_source_mentions(source, "_FILE"))
        omitted = source->header_count ? folder_of_copies(source) : (struct hone_span){"", 0};
    add_file(&key, source->text, omitted);
    hone_digest_add_u64(&key, source->header_count);
    for (uint32_t h = 0; h < source->header_count; h++) {
        add_text(&key, source->headers[h].name, omitted);
        add_file(&key, source->headers[h].text, omitted);
    }
    for (uint32_t o = 0; o < source->option_count; o++)
        add_text(&key, source->options[o], omitted);

    struct hone_source rest = *source;
    struct hone_bytes encoded = {0};
    rest.path = rest.text = "";
    rest.option_count = 0;
    hone_put_source(&encoded, &rest);
    hone_put_text(&encoded, HONE_VERSION);
    hone_put_text(&encoded, target->arch);
    hone_put_u8(&encoded, target->debug);
    char folder[PATH_MAX]; /* line information names it */
    if (target->debug && getcwd(folder, sizeof folder))
        hone_put_text(&encoded, folder);
    hone_put_blob(&encoded, toolchain->identity.data, toolchain->identity.size);
    hone_digest_add(&key, encoded.data, encoded.size);
    hone_bytes_free(&encoded);
    return key;
}

/* The number of the file whose path is at `at`, before a line's number; beyond the last if there is none. */
static uint32_t file_at(const struct hone_source *source, const char *at)
{
    uint32_t number = 0;
    for (; number <= source->header_count; number++) {
        struct hone_span path = path_of(source, number);
        if (path.length && strncmp(at, path.start, path.length) == 0 && strspn(at + path.length, ":("))
            break;
    }
    return number;
}

void hone_log_remove_paths(const struct hone_source *source, const char *log, struct hone_bytes *marked)
{
    while (*log) {
        uint32_t number = file_at(source, log);
        if (number <= source->header_count) {
            hone_bytes_printf(marked, PATH_MARK "%u", number);
            log += path_of(source, number).length;
        }
        size_t length = strcspn(log, " \n" PATH_MARK);
        hone_bytes_append(marked, log, length + strspn(log + length, " \n"));
        log += length + strspn(log + length, " \n");
        log += strspn(log, PATH_MARK);
    }
}

void hone_log_restore_paths(const struct hone_source *source, const char *marked, struct hone_bytes *log)
{
    while (*marked) {
        char *end = strchrnul(marked, *PATH_MARK);
        hone_bytes_append(log, marked, (size_t)(end - marked));
        if (*end) {
            struct hone_span path = path_of(source, (uint32_t)strtoul(end + 1, &end, 10));
            hone_bytes_append(log, path.start, path.length);
        }
        marked = end;
    }
}
