#include "io/recording/document.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static const char white_space[] = " \t\r\n";

static bool read_file(const char *path, struct hone_bytes *text, struct hone_error *error)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return hone_fail_errno(error, HONE_FAULT_INPUT, "cannot read it");
    char block[1 << 16];
    for (int size; (size = gzread(file, block, sizeof block)) > 0;)
        hone_bytes_append(text, block, size);
    int status;
    gzerror(file, &status);
    if (status == Z_ERRNO)
        hone_fail_errno(error, HONE_FAULT_INPUT, "cannot read it");
    else if (status != Z_OK)
        hone_fail(error, HONE_FAULT_INPUT, "the gzip file is cut short or damaged; copy it again");
    gzclose(file);
    text->capacity = text->size + 1;
    text->data = hone_resize(text->data, text->capacity, 1); /* the room to grow is up to half the file */
    text->data[text->size] = '\0';
    return status == Z_OK;
}

/* From the opening quote to after the closing one, or to the end of the text. */
static size_t skip_string(const char *text, size_t size, size_t at)
{
    for (at++; at < size && text[at] != '"'; at++)
        at += text[at] == '\\';
    return HONE_MIN(at + 1, size);
}

/* The length of Python's word for a number that JSON lacks, or 0. */
static size_t nonfinite_length(const char *text)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < HONE_COUNT_OF(words); i++)
        if (*text == *words[i] && hone_starts_with(text, words[i]))
            return strlen(words[i]);
    return 0;
}

static void append_with_nulls(const char *text, size_t size, struct hone_bytes *json)
{
    size_t copied = 0;
    for (size_t at = 0, length; at < size;) {
        if (text[at] == '"') {
            at = skip_string(text, size, at);
        } else if ((length = nonfinite_length(text + at))) {
            hone_bytes_append(json, text + copied, at - copied);
            hone_bytes_puts(json, "null");
            copied = at += length;
        } else {
            at++;
        }
    }
    hone_bytes_append(json, text + copied, size - copied);
}

/* Bytes [start, end) of the text, with what makes them a JSON document of their own. */
struct piece {
    const char *prefix;
    size_t start, end;
    const char *suffix;
};

static void report_fault(const char *text, struct piece piece, const json_error_t *fault, struct hone_error *error)
{
    size_t line = fault->line, line_start = 0, column = fault->column;
    for (size_t at = 0; at < piece.start; at++)
        if (text[at] == '\n') {
            line++;
            line_start = at + 1;
        }
    if (fault->line == 1)
        column += piece.start - line_start - strlen(piece.prefix);
    hone_fail(error, HONE_FAULT_INPUT, "line %zu, column %zu: %s; " HONE_RECORDING_ADVICE, line, column, fault->text);
}

/* `is_cut_short`, which may be NULL, tells whether nothing was wrong before the piece's end. */
static json_t *parse(const struct hone_document *document, struct piece piece, bool *is_cut_short,
                     struct hone_error *error)
{
    const char *text = hone_bytes_text(&document->text);
    struct hone_bytes json = {0};
    hone_bytes_puts(&json, piece.prefix);
    append_with_nulls(text + piece.start, piece.end - piece.start, &json);
    size_t end = json.size;
    hone_bytes_puts(&json, piece.suffix);
    json_error_t fault;
    json_t *parsed = json_loadb(hone_bytes_text(&json), json.size, 0, &fault);
    if (!parsed)
        report_fault(text, piece, &fault, error);
    if (is_cut_short)
        *is_cut_short = !parsed && (size_t)fault.position >= end;
    hone_bytes_free(&json);
    return parsed;
}

/* The name of the list that `bracket` opens after `key`, which starts at its quote; NULL if it holds no entries. */
static const char *list_called(const char *key, char bracket)
{
    static const struct {
        const char *name;
        char bracket;
    } lists[] = {{"cache", '{'}, {"results", '['}, {"Results", '['}};
    for (size_t i = 0; key && i < HONE_COUNT_OF(lists); i++)
        if (bracket == lists[i].bracket && hone_starts_with(key + 1, lists[i].name) &&
            key[1 + strlen(lists[i].name)] == '"')
            return lists[i].name;
    return NULL;
}

static void add_cut(struct hone_document *document, size_t at)
{
    *HONE_APPEND(document->cuts, document->cut_count, document->cut_capacity) = at;
}

/* Cuts at the list's brackets and commas. The last cut is at the end of the text if the list is never closed. */
static void find_cuts(struct hone_document *document)
{
    enum {
        HEAD_DEPTH = 1,
        LIST_DEPTH
    };
    const char *text = hone_bytes_text(&document->text), *key = NULL;
    size_t size = document->text.size, depth = 0, at = 0;
    for (; at < size; at++) {
        char c = text[at];
        if (c == '"') {
            key = text + at;
            at = skip_string(text, size, at) - 1;
        } else if (c == '{' || c == '[') {
            if (depth++ == HEAD_DEPTH && (document->list_name = list_called(key, c)))
                add_cut(document, at);
        } else if (c == '}' || c == ']') {
            if (depth-- == LIST_DEPTH && document->list_name)
                break;
        } else if (c == ',' && depth == LIST_DEPTH && document->list_name) {
            add_cut(document, at);
        }
    }
    add_cut(document, at);
}

static bool list_is_object(const struct hone_document *document)
{
    return document->text.data[document->cuts[0]] == '{';
}

static struct piece piece_of_entry(const struct hone_document *document, size_t index)
{
    bool is_member = list_is_object(document);
    return (struct piece){is_member ? "{" : "[", document->cuts[index] + 1, document->cuts[index + 1],
                          is_member ? "}" : "]"};
}

json_t *hone_document_entry(const struct hone_document *document, size_t index, struct hone_error *error)
{
    return parse(document, piece_of_entry(document, index), NULL, error);
}

static bool is_blank(const struct hone_document *document, size_t start, size_t end)
{
    return start + strspn(document->text.data + start, white_space) >= end;
}

/* Kernel Tuner puts a comma after each entry, and closes its cache only when it has finished. */
static void count_entries(struct hone_document *document)
{
    struct piece last = piece_of_entry(document, document->cut_count - 2);
    bool is_cut_short = false;
    if (last.end == document->text.size)
        json_decref(parse(document, last, &is_cut_short, NULL));
    document->entry_count = document->cut_count - 1 - (is_cut_short || is_blank(document, last.start, last.end));
}

static bool parse_head(struct hone_document *document, struct hone_error *error)
{
    bool is_cache = list_is_object(document);
    size_t size = document->text.size, end = document->cuts[document->cut_count - 1];
    document->head = parse(document, (struct piece){"", 0, document->cuts[0] + 1, is_cache ? "}}" : "]}"}, NULL, error);
    if (!document->head)
        return false;
    if (end == size || is_blank(document, end + 1, size))
        return is_cache || hone_fail(error, HONE_FAULT_INPUT, "the file is cut short; copy it again");
    json_t *rest = parse(document, (struct piece){is_cache ? "{\"\":{" : "{\"\":[", end, size, ""}, NULL, error);
    return rest && json_object_update_new(document->head, rest) == 0;
}

bool hone_document_load(struct hone_document *document, const char *path, struct hone_error *error)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    struct hone_bytes *text = &document->text;
    if (!read_file(path, text, error))
        return false;
    if (hone_starts_with(hone_bytes_text(text), byte_order_mark))
        memset(text->data, ' ', strlen(byte_order_mark));
    /* After a power cut, a file can end in zeros. */
    while (text->size && !text->data[text->size - 1])
        text->size--;
    find_cuts(document);
    if (!document->list_name)
        return (document->head = parse(document, (struct piece){"", 0, text->size, ""}, NULL, error)) != NULL;
    count_entries(document);
    return parse_head(document, error);
}

void hone_document_drop_entries(struct hone_document *document)
{
    hone_bytes_free(&document->text);
    free(document->cuts);
    *document = (struct hone_document){.head = document->head};
}

void hone_document_free(struct hone_document *document)
{
    hone_document_drop_entries(document);
    json_decref(document->head);
}
