#include "io/output.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/store/disk.h"

enum {
    SIGNATURE_WINDOW_BYTES = 16384,
};

static bool write_stream(FILE *stream, const struct hone_bytes *text)
{
    return fwrite(hone_bytes_text(text), 1, text->size, stream) == text->size && fflush(stream) == 0;
}

bool hone_output_print(const struct hone_bytes *text, struct hone_error *error)
{
    return write_stream(stdout, text) || hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot write to standard output");
}

static bool starts_with_signature(const char *path, const char *signature)
{
    static const char hdf5_magic[] = "\x89HDF";
    char start[SIGNATURE_WINDOW_BYTES];
    FILE *file = signature ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    size_t size = fread(start, 1, sizeof start, file);
    fclose(file);
    return memmem(start, size, signature, strlen(signature)) && !memmem(start, size, hdf5_magic, strlen(hdf5_magic));
}

/* A device or a pipe. */
static bool write_in_place(const char *path, const struct hone_bytes *text, struct hone_error *error)
{
    FILE *file = fopen(path, "wbe");
    if (!file)
        return hone_disk_cannot_create(path, error);
    bool written = write_stream(file, text);
    written &= fclose(file) == 0;
    return written || hone_fail_errno(error, HONE_FAULT_SYSTEM, "%s: cannot write", path);
}

static bool replace_file(const char *path, const struct hone_bytes *text, struct hone_error *error)
{
    struct hone_store_paths paths;
    bool done = hone_store_paths_find(path, &paths, error);
    if (done) {
        char *draft = hone_format("%s.%016" PRIx64 ".tmp", paths.file, hone_unique_number());
        int file = hone_disk_draft(draft, paths.file, text, error);
        done = file >= 0 && hone_disk_rename(draft, paths.file, error);
        if (file >= 0)
            close(file);
        unlink(draft);
        free(draft);
    }
    hone_store_paths_free(&paths);
    return done;
}

bool hone_output_write(const char *path, const char *signature, const struct hone_bytes *text, struct hone_error *error)
{
    struct stat status;
    if (!path)
        return hone_output_print(text, error);
    if (stat(path, &status) != 0)
        return replace_file(path, text, error);
    if (!S_ISREG(status.st_mode))
        return write_in_place(path, text, error);
    if (access(path, W_OK) != 0)
        return hone_disk_cannot_create(path, error);
    if (status.st_size && !starts_with_signature(path, signature))
        return hone_fail(error, HONE_FAULT_INPUT,
                         "%s: this file holds something else, and hone does not overwrite it; remove it, or give "
                         "another name with -o",
                         path);
    return replace_file(path, text, error);
}

bool hone_is_plain_word(const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./,:@%";
    return *word && !word[strspn(word, plain)];
}

void hone_shell_quote(const char *word, struct hone_bytes *text)
{
    if (hone_is_plain_word(word)) {
        hone_bytes_puts(text, word);
        return;
    }
    hone_bytes_puts(text, "'");
    for (; *word; word++)
        if (*word == '\'')
            hone_bytes_puts(text, "'\\''");
        else
            hone_bytes_append(text, word, 1);
    hone_bytes_puts(text, "'");
}

bool hone_is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
