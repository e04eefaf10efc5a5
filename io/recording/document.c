/* Other tuners' JSON files, as they are found in the wild. */
#include "io/recording/entries.h"

#include <string.h>
#include <zlib.h>

enum {
    ENTRY_DEPTH = 2, /* of the object that holds a cache's entries */
};

static bool read_file(const char *path, struct hone_bytes *text, struct hone_error *error)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return hone_fail_errno(error, HONE_FAULT_INPUT, "%s: cannot read it", path);
    char block[1 << 16];
    for (int size; (size = gzread(file, block, sizeof block)) > 0;)
        hone_bytes_append(text, block, size);
    int status;
    gzerror(file, &status);
    if (status == Z_ERRNO)
        hone_fail_errno(error, HONE_FAULT_INPUT, "%s: cannot read it", path);
    else if (status != Z_OK)
        hone_fail(error, HONE_FAULT_INPUT, "%s: the gzip file is cut short or damaged; copy it again", path);
    gzclose(file);
    return status == Z_OK;
}

static size_t skip_string(const char *text, size_t size, size_t at)
{
    for (at++; at < size && text[at] != '"'; at++)
        at += text[at] == '\\';
    return at + 1;
}

/* The length of Python's word for a number that JSON lacks, or 0. */
static size_t nonfinite_length(const char *text)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < HONE_COUNT_OF(words); i++)
        if (*text == *words[i] && strncmp(text, words[i], strlen(words[i])) == 0)
            return strlen(words[i]);
    return 0;
}

static void repair(const char *text, size_t size, struct hone_bytes *json)
{
    static const char cache_key[] = "\"cache\"";
    size_t depth = 0, copied = 0, last_whole = 0;
    bool in_cache = false;
    for (size_t at = 0, length; at < size;) {
        if (text[at] == '"') {
            if (depth == 1)
                in_cache = strncmp(text + at, cache_key, strlen(cache_key)) == 0;
            at = skip_string(text, size, at);
        } else if ((length = nonfinite_length(text + at))) {
            hone_bytes_append(json, text + copied, at - copied);
            hone_bytes_puts(json, "null");
            copied = at += length;
        } else {
            char c = text[at++];
            depth += (c == '{' || c == '[') - (depth && (c == '}' || c == ']'));
            if (in_cache && depth == ENTRY_DEPTH && (c == '{' || c == '}'))
                last_whole = json->size + at - copied;
        }
    }
    hone_bytes_append(json, text + copied, size - copied);
    if (depth && in_cache && last_whole) {
        hone_bytes_truncate(json, last_whole);
        hone_bytes_puts(json, "}}");
    }
}

json_t *hone_document_load(const char *path, struct hone_error *error)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    struct hone_bytes text = {0}, json = {0};
    json_t *document = NULL;
    if (read_file(path, &text, error)) {
        const char *start = hone_bytes_text(&text);
        size_t skipped = strncmp(start, byte_order_mark, strlen(byte_order_mark)) == 0 ? strlen(byte_order_mark) : 0;
        repair(start + skipped, text.size - skipped, &json);
        hone_bytes_free(&text);
        json_error_t fault;
        document = json_loadb(hone_bytes_text(&json), json.size, 0, &fault);
        if (!document)
            hone_fail(error, HONE_FAULT_INPUT,
                      "%s: line %d, column %d: %s; give a hone store, a Kernel Tuner cache or a T4 file", path,
                      fault.line, fault.column, fault.text);
    }
    hone_bytes_free(&text);
    hone_bytes_free(&json);
    return document;
}
