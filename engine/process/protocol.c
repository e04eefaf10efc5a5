#include "engine/process/protocol.h"

#include "engine/messages/message.h"
#include "engine/process/child.h"

_Static_assert(sizeof(struct hone_activity) == sizeof(uint64_t), "only a word is atomic between processes");
_Static_assert(sizeof(struct hone_runner_status) <= HONE_CHILD_SHARED_BYTES, "the status fits in the shared memory");

struct hone_bytes hone_request_begin(enum hone_request_kind kind)
{
    struct hone_bytes request = {0};
    hone_put_u8(&request, (uint8_t)kind);
    return request;
}

bool hone_reply_open(struct hone_reader *reply, struct hone_error *error)
{
    enum hone_fault fault = hone_get_u8(reply);
    return fault == HONE_FAULT_NONE || hone_fail(error, fault, "%s", hone_get_text(reply));
}

void hone_put_backend(struct hone_bytes *bytes, const struct hone_backend *backend)
{
    hone_put_u8(bytes, (uint8_t)(backend - hone_backends));
}

const struct hone_backend *hone_get_backend(struct hone_reader *reader)
{
    return &hone_backends[hone_get_u8(reader) % HONE_BACKEND_COUNT];
}

static void put_texts(struct hone_bytes *bytes, const char *const *texts, uint32_t count)
{
    hone_put_u32(bytes, count);
    for (uint32_t i = 0; i < count; i++)
        hone_put_text(bytes, texts[i]);
}

static const char *const *get_texts(struct hone_reader *reader, struct hone_arena *arena, uint32_t *count)
{
    *count = hone_get_count(reader, 1);
    const char **texts = hone_arena_alloc(arena, *count, sizeof *texts);
    for (uint32_t i = 0; i < *count; i++)
        texts[i] = hone_get_text(reader);
    return texts;
}

void hone_put_headers(struct hone_bytes *bytes, const struct hone_header *headers, uint32_t count)
{
    hone_put_u32(bytes, count);
    for (uint32_t i = 0; i < count; i++) {
        hone_put_text(bytes, headers[i].name);
        hone_put_text(bytes, headers[i].text);
    }
}

const struct hone_header *hone_get_headers(struct hone_reader *reader, struct hone_arena *arena, uint32_t *count)
{
    *count = hone_get_count(reader, 1);
    struct hone_header *headers = hone_arena_alloc(arena, *count, sizeof *headers);
    for (uint32_t i = 0; i < *count; i++) {
        headers[i].name = hone_arena_strdup(arena, hone_get_text(reader));
        headers[i].text = hone_arena_strdup(arena, hone_get_text(reader));
    }
    return headers;
}

void hone_put_source(struct hone_bytes *bytes, const struct hone_source *source)
{
    hone_put_u8(bytes, (uint8_t)source->language);
    hone_put_u8(bytes, (uint8_t)source->compiler);
    hone_put_u8(bytes, source->has_launchers);
    hone_put_u8(bytes, source->returns_time);
    hone_put_text(bytes, source->path);
    hone_put_text(bytes, source->prologue);
    hone_put_text(bytes, source->macros);
    hone_put_text(bytes, source->text);
    put_texts(bytes, source->options, source->option_count);
    put_texts(bytes, source->kernels, source->kernel_count);
    put_texts(bytes, source->symbols, source->symbol_count);
    hone_put_u8(bytes, source->has_siblings);
    hone_put_u8(bytes, source->next != NULL);
    if (source->next) {
        hone_put_headers(bytes, source->next->headers, source->next->header_count);
        hone_put_source(bytes, source->next);
    }
}

void hone_get_source(struct hone_reader *reader, struct hone_arena *arena, struct hone_source *source)
{
    source->language = hone_get_u8(reader);
    source->compiler = hone_get_u8(reader);
    source->has_launchers = hone_get_u8(reader);
    source->returns_time = hone_get_u8(reader);
    source->path = hone_get_text(reader);
    source->prologue = hone_get_text(reader);
    source->macros = hone_get_text(reader);
    source->text = hone_get_text(reader);
    source->options = get_texts(reader, arena, &source->option_count);
    source->kernels = get_texts(reader, arena, &source->kernel_count);
    source->symbols = get_texts(reader, arena, &source->symbol_count);
    source->has_siblings = hone_get_u8(reader);
    struct hone_source *next = hone_get_u8(reader) ? hone_arena_alloc(arena, 1, sizeof *next) : NULL;
    source->next = next;
    if (next) {
        next->headers = hone_get_headers(reader, arena, &next->header_count);
        hone_get_source(reader, arena, next);
    }
}

void hone_put_outcome(struct hone_bytes *bytes, const struct hone_outcome *outcome)
{
    struct hone_answer answer = {
        .result = outcome->result, outcome->bad_input, outcome->kernel_times, outcome->kernel_count};
    hone_put_answer(bytes, &answer);
}

void hone_get_bytes(struct hone_reader *reader, struct hone_bytes *bytes)
{
    size_t size;
    const void *data = hone_get_blob(reader, &size);
    hone_bytes_append(bytes, data, size);
}

void hone_put_binary(struct hone_bytes *bytes, const struct hone_binary *binary)
{
    hone_put_u8(bytes, binary->compiled);
    hone_put_u8(bytes, binary->is_batched);
    hone_put_u8(bytes, binary->is_stateless);
    hone_put_u8(bytes, binary->is_cached);
    hone_put_u8(bytes, binary->is_kept);
    hone_put_u8(bytes, binary->has_launchers);
    hone_put_text(bytes, binary->compiler);
    hone_put_blob(bytes, binary->image.data, binary->image.size);
    hone_put_blob(bytes, binary->names.data, binary->names.size);
    hone_put_blob(bytes, binary->signatures.data, binary->signatures.size);
    hone_put_blob(bytes, binary->log.data, binary->log.size);
    hone_put_blob(bytes, binary->dependencies.data, binary->dependencies.size);
    hone_bytes_append(bytes, &binary->instructions, sizeof binary->instructions);
    hone_bytes_append(bytes, &binary->code, sizeof binary->code);
    hone_put_u8(bytes, binary->next != NULL);
    if (binary->next)
        hone_put_binary(bytes, binary->next);
}

void hone_get_binary(struct hone_reader *reader, struct hone_binary *binary)
{
    binary->compiled = hone_get_u8(reader);
    binary->is_batched = hone_get_u8(reader);
    binary->is_stateless = hone_get_u8(reader);
    binary->is_cached = hone_get_u8(reader);
    binary->is_kept = hone_get_u8(reader);
    binary->has_launchers = hone_get_u8(reader);
    hone_copy_text(binary->compiler, sizeof binary->compiler, hone_get_text(reader));
    hone_get_bytes(reader, &binary->image);
    hone_get_bytes(reader, &binary->names);
    hone_get_bytes(reader, &binary->signatures);
    hone_get_bytes(reader, &binary->log);
    hone_get_bytes(reader, &binary->dependencies);
    hone_get_raw(reader, &binary->instructions, sizeof binary->instructions);
    hone_get_raw(reader, &binary->code, sizeof binary->code);
    binary->next = hone_get_u8(reader) ? hone_alloc(1, sizeof *binary->next) : NULL;
    if (binary->next)
        hone_get_binary(reader, binary->next);
}
