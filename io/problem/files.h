/* The user's files, from the disk into the snapshot or from the snapshot alone. */
#ifndef HONE_IO_PROBLEM_FILES_H
#define HONE_IO_PROBLEM_FILES_H

#include "core/problem/dependency.h"
#include "io/problem/reader.h"

/* A snapshot keeps a scalar's data file as hexadecimal text, under the file's name with this after it. */
#define HONE_HEXADECIMAL_SUFFIX " (in hexadecimal)"

/* Where a file or folder is. `name` is tidy and, unless it is absolute, relative to the problem's folder, so that it
 * stays the same when that folder moves. `path` is absolute. */
struct hone_location {
    const char *name, *path;
};

/* Reads a file that people edit. The text has no byte-order mark, and its lines end in LF. */
bool hone_read_text(const char *path, struct hone_bytes *text, struct hone_error *error);

/* The `digest` of a hone_dependency that is a file. False if it cannot be read. */
bool hone_digest_dependency(const char *path, bool is_source, uint64_t *digest);

/* Where a name leads that, unless it is absolute, starts in the folder of the problem file. The caller frees it. */
char *hone_path_from_problem(const char *problem_path, const char *name);

/* Whether the file on the disk still has the dependency's digest. */
bool hone_dependency_is_unchanged(const char *problem_path, const struct hone_dependency *file);

/* Puts the problem file first in the snapshot: the text `unsaved`, or if that is NULL the file's. */
bool hone_t1_load_problem(struct hone_t1 *reader, const char *path, const char *unsaved);

struct hone_location hone_t1_home(struct hone_t1 *reader); /* the problem's folder */
struct hone_location hone_t1_folder_of(struct hone_t1 *reader, struct hone_location file);
struct hone_location hone_t1_locate(struct hone_t1 *reader, struct hone_location folder, const char *written);
const char *hone_t1_real_path(struct hone_t1 *reader, const char *path); /* `path` itself if it cannot be resolved */

/* As hone_t1_locate. But if `link` is a symbolic link, "link/../a.h" is not "a.h": where both exist, the name of the
 * first has HONE_LINK_PARENT for its "..". */
#define HONE_LINK_PARENT "(parent)"
struct hone_location hone_t1_locate_header(struct hone_t1 *reader, struct hone_location folder, const char *written);

/* The name with ".." for each HONE_LINK_PARENT. With `tidied`, it is the name that hone_t1_locate gives. */
const char *hone_plain_name(const char *name, bool tidied, struct hone_arena *arena);

/* The file of that name after the problem file, with a text or without; or NULL. */
const struct hone_file *hone_find_file(const struct hone_snapshot *snapshot, const char *name, bool is_text);

/* Adds to `present` the texts that only `old` has and that are the same on the disk. Stored rows may have read them
 * through a parameter's value that has since been removed. */
void hone_keep_unchanged_texts(struct hone_snapshot *present, const struct hone_snapshot *old);

/* A path for messages, which leads to the file from where the user ran hone. */
const char *hone_t1_shown(struct hone_t1 *reader, const char *name);

/* Whether there is a text file to load. */
bool hone_t1_exists(struct hone_t1 *reader, struct hone_location location);

/* These add the file to the snapshot and describe it in the problem's arena. A message starts with its path. */
const struct hone_file *hone_t1_load_text(struct hone_t1 *reader, struct hone_location location);
const struct hone_file *hone_t1_load_data(struct hone_t1 *reader, struct hone_location location);

/* The bytes of a scalar's data file, as a list of numbers. They are kept in the snapshot, as planning reads no file. */
bool hone_t1_load_bytes(struct hone_t1 *reader, struct hone_location location, struct hone_value *bytes);

#endif
