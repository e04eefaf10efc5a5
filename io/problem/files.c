#include "io/problem/files.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/problem/data_file.h"
#include "io/problem/source/edits.h"

enum {
    CHUNK_BYTES = 1 << 16,
};

static bool fail_reading(const char *path, struct hone_error *error)
{
    const char *cure = errno == EISDIR ? "name a file in it" : errno == EACCES ? "make it readable" : "check the path";
    return hone_fail(error, HONE_FAULT_INPUT, "%s: cannot read it: %s; %s", path, strerror(errno), cure);
}

static bool read_whole(const char *path, const char *shown, size_t most, struct hone_bytes *bytes,
                       struct hone_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_reading(shown, error);
    while (bytes->size <= most && !feof(file) && !ferror(file)) {
        size_t size = bytes->size, read = fread(hone_bytes_extend(bytes, CHUNK_BYTES), 1, CHUNK_BYTES, file);
        hone_bytes_truncate(bytes, size + read);
    }
    bool read = !ferror(file) || fail_reading(shown, error);
    fclose(file);
    return read && (bytes->size <= most ||
                    hone_fail(error, HONE_FAULT_INPUT,
                              "%s: it is larger than the limit of %zu MiB; name a smaller file", shown, most >> 20));
}

static bool check_encoding(const char *shown, const struct hone_bytes *bytes, struct hone_error *error)
{
    const char *start = hone_bytes_text(bytes);
    size_t length = strlen(start);
    if (strncmp(start, "\xFF\xFE", 2) == 0 || strncmp(start, "\xFE\xFF", 2) == 0 ||
        (bytes->size >= 4 && !start[0] != !start[1] && !start[0] == !start[2] && !start[1] == !start[3]))
        return hone_fail(error, HONE_FAULT_INPUT, "%s: it is UTF-16 or UTF-32 text; save it as UTF-8", shown);
    if (strncmp(start, "\x1F\x8B", 2) == 0)
        return hone_fail(error, HONE_FAULT_INPUT, "%s: it is compressed; unpack it with gunzip", shown);
    if (strncmp(start, "\x89HDF", 4) == 0)
        return hone_fail(error, HONE_FAULT_INPUT, "%s: it is an HDF5 file, such as a store; name a text file", shown);
    return length == bytes->size ||
           hone_fail(error, HONE_FAULT_INPUT, "%s: it is no text file, as byte %zu is NUL; name a file in UTF-8", shown,
                     length + 1);
}

static bool read_text(const char *path, const char *shown, struct hone_bytes *text, struct hone_error *error)
{
    if (!read_whole(path, shown, HONE_MAX_TEXT_BYTES, text, error) || !check_encoding(shown, text, error))
        return false;
    const char *from = hone_bytes_text(text);
    size_t size = 0;
    while (strncmp(from, "\xEF\xBB\xBF", 3) == 0)
        from += 3;
    for (; *from; from++)
        if (*from != '\r' || from[1] != '\n')
            text->data[size++] = (char)(*from == '\r' ? '\n' : *from);
    hone_bytes_truncate(text, size);
    return true;
}

bool hone_read_text(const char *path, struct hone_bytes *text, struct hone_error *error)
{
    return read_text(path, path, text, error);
}

static void add_text(struct hone_t1 *reader, struct hone_location location, const struct hone_bytes *text)
{
    struct hone_file file = {location.name, location.path, hone_bytes_text(text), text->size,
                             .digest = XXH3_64bits(hone_bytes_text(text), text->size)};
    hone_snapshot_add(&reader->problem->snapshot, &file);
}

/* All of `path` up to its last slash and with it. */
static const char *folder_part(struct hone_t1 *reader, const char *path)
{
    const char *slash = strrchr(path, '/');
    return hone_arena_strndup(&reader->scratch, path, slash ? (size_t)(slash + 1 - path) : 0);
}

bool hone_t1_load_problem(struct hone_t1 *reader, const char *path, const char *unsaved)
{
    struct hone_bytes text = {0};
    if (unsaved)
        hone_bytes_puts(&text, unsaved);
    const char *folder = folder_part(reader, path);
    char *absolute = realpath(*folder ? folder : ".", NULL);
    bool read = absolute ? unsaved || hone_read_text(path, &text, reader->error) : fail_reading(path, reader->error);
    if (read) {
        const char *whole = hone_arena_format(&reader->scratch, "%s/%s", absolute, path + strlen(folder));
        add_text(reader, (struct hone_location){path, whole}, &text);
    }
    free(absolute);
    hone_bytes_free(&text);
    return read;
}

struct hone_location hone_t1_home(struct hone_t1 *reader)
{
    return (struct hone_location){"", folder_part(reader, reader->problem->snapshot.files[0].path)};
}

struct hone_location hone_t1_folder_of(struct hone_t1 *reader, struct hone_location file)
{
    return (struct hone_location){folder_part(reader, file.name), folder_part(reader, file.path)};
}

/* Removes "./", "folder/../" and doubled slashes, so that one file has one name. */
static const char *tidy(char *name)
{
    char *root = name + (*name == '/'), *floor = root, *end = root;
    for (const char *part = root; *part;) {
        size_t length = strcspn(part, "/"), step = length + (part[length] == '/');
        bool climbs = length == 2 && strncmp(part, "..", 2) == 0;
        if (climbs && end > floor) {
            for (end--; end > floor && end[-1] != '/';)
                end--;
        } else if (length > 1 || (length == 1 && *part != '.')) {
            memmove(end, part, step);
            end += step;
            floor = climbs ? end : floor;
        }
        part += step;
    }
    *end = '\0';
    return name;
}

static char *join(struct hone_t1 *reader, const char *folder, const char *written)
{
    if (*written == '/')
        folder = "";
    bool needs_slash = *folder && folder[strlen(folder) - 1] != '/';
    return hone_arena_format(&reader->scratch, "%s%s%s", folder, needs_slash ? "/" : "", written);
}

struct hone_location hone_t1_locate(struct hone_t1 *reader, struct hone_location folder, const char *written)
{
    /* A path that was written on Windows has backslashes. */
    char *forward = hone_arena_strdup(&reader->scratch, written);
    for (char *slash = strchr(forward, '\\'); slash; slash = strchr(slash, '\\'))
        *slash = '/';
    return (struct hone_location){tidy(join(reader, folder.name, forward)), join(reader, folder.path, forward)};
}

const char *hone_plain_name(const char *name, bool tidied, struct hone_arena *arena)
{
    for (const char *mark; (mark = strstr(name, HONE_LINK_PARENT));)
        name = hone_arena_format(arena, "%.*s..%s", (int)(mark - name), name, mark + strlen(HONE_LINK_PARENT));
    return tidied ? tidy(hone_arena_strdup(arena, name)) : name;
}

const char *hone_t1_shown(struct hone_t1 *reader, const char *name)
{
    name = hone_plain_name(name, false, &reader->scratch);
    return hone_arena_strdup(reader->arena, join(reader, folder_part(reader, reader->problem->path), name));
}

const struct hone_file *hone_find_file(const struct hone_snapshot *snapshot, const char *name, bool is_text)
{
    for (size_t f = 1; f < snapshot->count; f++)
        if ((snapshot->files[f].text != NULL) == is_text && strcmp(snapshot->files[f].name, name) == 0)
            return &snapshot->files[f];
    return NULL;
}

static const struct hone_file *find(struct hone_t1 *reader, const char *name, bool is_text)
{
    return hone_find_file(&reader->problem->snapshot, name, is_text);
}

char *hone_path_from_problem(const char *problem_path, const char *name)
{
    int folder_length = *name == '/' ? 0 : (int)(strrchr(problem_path, '/') + 1 - problem_path);
    return hone_format("%.*s%s", folder_length, problem_path, name);
}

bool hone_dependency_is_unchanged(const char *problem_path, const struct hone_dependency *file)
{
    uint64_t digest;
    char *path = hone_path_from_problem(problem_path, file->name);
    bool same = hone_digest_dependency(path, file->is_source, &digest) && digest == file->digest;
    free(path);
    return same;
}

void hone_keep_unchanged_texts(struct hone_snapshot *present, const struct hone_snapshot *old)
{
    for (size_t f = 1; present->count && f < old->count; f++) {
        struct hone_file file = old->files[f];
        if (!file.text || hone_find_file(present, file.name, true))
            continue;
        char *path = hone_path_from_problem(present->files[0].path, file.name);
        file.path = path;
        struct hone_bytes text = {0};
        if (hone_read_text(file.path, &text, &(struct hone_error){0}) && strcmp(hone_bytes_text(&text), file.text) == 0)
            hone_snapshot_add(present, &file);
        hone_bytes_free(&text);
        free(path);
    }
}

bool hone_t1_exists(struct hone_t1 *reader, struct hone_location location)
{
    struct stat status;
    return find(reader, location.name, true) ||
           (!reader->offline && stat(location.path, &status) == 0 && S_ISREG(status.st_mode));
}

const char *hone_t1_real_path(struct hone_t1 *reader, const char *path)
{
    char real[PATH_MAX];
    return !reader->offline && realpath(path, real) ? hone_arena_strdup(&reader->scratch, real) : path;
}

struct hone_location hone_t1_locate_header(struct hone_t1 *reader, struct hone_location folder, const char *written)
{
    struct hone_location location = hone_t1_locate(reader, folder, written);
    const char *climb = strstr(written, "../");
    if (!climb)
        return location;
    const char *apart = hone_arena_format(&reader->scratch, "%.*s" HONE_LINK_PARENT "%s", (int)(climb - written),
                                          written, climb + strlen(".."));
    struct hone_location other = {hone_t1_locate(reader, folder, apart).name, location.path};
    const char *tidied = hone_t1_real_path(reader, hone_t1_locate(reader, hone_t1_home(reader), location.name).path);
    bool collides =
        !reader->offline && access(tidied, F_OK) == 0 && strcmp(tidied, hone_t1_real_path(reader, location.path)) != 0;
    return collides || find(reader, other.name, true) ? other : location;
}

static const struct hone_file *recall(struct hone_t1 *reader, const char *name, bool is_text)
{
    const struct hone_file *file = find(reader, name, is_text);
    if (file)
        return hone_arena_duplicate(reader->arena, file, 1, sizeof *file);
    hone_fail(reader->error, HONE_FAULT_INPUT, "%s: it is not among the files that were kept with the problem", name);
    return NULL;
}

const struct hone_file *hone_t1_load_text(struct hone_t1 *reader, struct hone_location location)
{
    if (!reader->offline && !find(reader, location.name, true)) {
        struct hone_bytes text = {0};
        bool read = read_text(location.path, hone_t1_shown(reader, location.name), &text, reader->error);
        if (read)
            add_text(reader, location, &text);
        hone_bytes_free(&text);
        if (!read)
            return NULL;
    }
    return recall(reader, location.name, true);
}

static bool digest_data(struct hone_file *data, const char *shown, struct hone_error *error)
{
    struct stat status;
    if (stat(data->path, &status) == 0 && !S_ISREG(status.st_mode))
        return hone_fail(error, HONE_FAULT_INPUT, "%s: it is no plain file; name one that every rank can read", shown);
    return hone_data_file_update(data, NULL, NULL) || fail_reading(shown, error);
}

bool hone_digest_dependency(const char *path, bool is_source, uint64_t *digest)
{
    struct hone_bytes text = {0};
    struct hone_file file = {.path = path};
    struct hone_error ignored;
    bool is_text = is_source && hone_read_text(path, &text, &ignored);
    bool read = is_text || digest_data(&file, path, &ignored);
    *digest = is_text ? hone_digest_source(hone_bytes_text(&text)) : file.digest;
    hone_bytes_free(&text);
    return read;
}

const struct hone_file *hone_t1_load_data(struct hone_t1 *reader, struct hone_location location)
{
    if (!reader->offline && !find(reader, location.name, false)) {
        const struct hone_file *known = reader->earlier ? hone_find_file(reader->earlier, location.name, false) : NULL;
        struct hone_file data = known ? *known : (struct hone_file){.name = location.name};
        data.path = location.path;
        if (!digest_data(&data, hone_t1_shown(reader, location.name), reader->error))
            return NULL;
        hone_snapshot_add(&reader->problem->snapshot, &data);
    }
    return recall(reader, location.name, false);
}

bool hone_t1_load_bytes(struct hone_t1 *reader, struct hone_location location, struct hone_value *bytes)
{
    const char *shown = hone_t1_shown(reader, location.name);
    location.name = hone_arena_format(&reader->scratch, "%s" HONE_HEXADECIMAL_SUFFIX, location.name);
    if (!reader->offline && !find(reader, location.name, true)) {
        struct hone_bytes raw = {0}, digits = {0};
        bool read = read_whole(location.path, shown, HONE_MAX_TYPE_BYTES, &raw, reader->error);
        for (size_t i = 0; read && i < raw.size; i++)
            hone_bytes_printf(&digits, "%02x ", (unsigned char)raw.data[i]);
        if (read)
            add_text(reader, location, &digits);
        hone_bytes_free(&raw);
        hone_bytes_free(&digits);
        if (!read)
            return false;
    }
    const struct hone_file *file = recall(reader, location.name, true);
    if (!file)
        return false;
    uint32_t count = (uint32_t)(strlen(file->text) / 3);
    struct hone_value *items = hone_arena_alloc(reader->arena, count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = hone_int(strtol(file->text + 3 * i, NULL, 16));
    *bytes = (struct hone_value){.kind = HONE_VALUE_LIST, .count = count, .items = items};
    return true;
}
