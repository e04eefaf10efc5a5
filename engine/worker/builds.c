#include "engine/worker/builds.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "core/problem/compiler_log.h"
#include "engine/messages/message.h"

enum {
    CACHED_BUILDS = 2 * HONE_KEPT_BINARIES,
    CACHED_BYTES = 64 << 20,
};

static void free_build(struct hone_build *build)
{
    if (build->image_users && --*build->image_users)
        build->binary.image = (struct hone_bytes){0};
    else
        free(build->image_users);
    hone_binary_free(&build->binary);
    hone_bytes_free(&build->request);
    hone_arena_clear(&build->arena);
    free(build);
}

void hone_builds_free(struct hone_builds *builds)
{
    for (size_t i = 0; i < builds->count; i++)
        free_build(builds->items[i]);
    free(builds->items);
    *builds = (struct hone_builds){0};
}

static struct hone_build *take_out(struct hone_builds *builds, size_t index)
{
    struct hone_build *build = builds->items[index];
    memmove(builds->items + index, builds->items + index + 1, (--builds->count - index) * sizeof(struct hone_build *));
    return build;
}

static bool serves(const struct hone_build *build, const struct hone_build *wanted)
{
    if (!hone_digest_equal(build->digest, wanted->digest))
        return false;
    bool may_be_batched =
        build->state == HONE_BUILD_COMPILING ? build->urgency == HONE_URGENCY_BULK : build->binary.is_batched;
    return wanted->urgency == HONE_URGENCY_BULK || !may_be_batched;
}

/* Takes over `wanted`. A finished build that is wanted again moves to the end, where the cache keeps it longest. */
static struct hone_build *find_or_add(struct hone_builds *builds, struct hone_build *wanted)
{
    wanted->digest = (struct hone_digest){wanted->headers_digest, (uint64_t)(wanted->backend - hone_backends)};
    hone_digest_add(&wanted->digest, wanted->request.data, wanted->request.size);

    size_t at = 0;
    while (at < builds->count && !serves(builds->items[at], wanted))
        at++;
    struct hone_build *build = wanted;
    if (at < builds->count) {
        build = builds->items[at];
        build->urgency = HONE_MAX(build->urgency, wanted->urgency);
        free_build(wanted);
        build->users++;
        if (build->state != HONE_BUILD_DONE)
            return build;
        take_out(builds, at);
    }
    return *HONE_APPEND(builds->items, builds->count, builds->capacity) = build;
}

struct hone_build *hone_builds_want(struct hone_builds *builds, const struct hone_backend *backend,
                                    const struct hone_source *source, struct hone_arena *arena,
                                    enum hone_urgency urgency)
{
    struct hone_build *build = hone_alloc(1, sizeof *build);
    *build = (struct hone_build){
        .backend = backend,
        .kind = HONE_REQUEST_COMPILE,
        .headers = source->headers,
        .header_count = source->header_count,
        .arena = *arena,
        .compiler = source->compiler,
        .urgency = backend->takes_batches ? urgency : HONE_MAX(urgency, HONE_URGENCY_ORDINARY),
        .users = 1,
    };
    *arena = (struct hone_arena){0};
    hone_put_source(&build->request, source);
    for (uint32_t i = 0; i < source->header_count; i++) {
        const struct hone_header *header = &source->headers[i];
        build->headers_digest = XXH3_64bits_withSeed(header->name, strlen(header->name), build->headers_digest);
        build->headers_digest = XXH3_64bits_withSeed(header->text, strlen(header->text), build->headers_digest);
    }
    return find_or_add(builds, build);
}

struct hone_build *hone_builds_want_version(struct hone_builds *builds, const struct hone_backend *backend,
                                            enum hone_language language, enum hone_compiler_kind compiler)
{
    struct hone_build *build = hone_alloc(1, sizeof *build);
    *build =
        (struct hone_build){.backend = backend, .kind = HONE_REQUEST_VERSION, .urgency = HONE_URGENCY_OWN, .users = 1};
    hone_put_u8(&build->request, (uint8_t)compiler);
    hone_put_u8(&build->request, (uint8_t)language);
    return find_or_add(builds, build);
}

void hone_build_release(struct hone_build *build)
{
    if (build)
        build->users--;
}

/* The newest builds stay. Contenders and the others each have half of the cache, so neither pushes the other out. */
void hone_builds_trim(struct hone_builds *builds)
{
    size_t counts[2] = {0}, bytes[2] = {0};
    for (size_t i = builds->count; i-- > 0;) {
        const struct hone_build *build = builds->items[i];
        if (build->users || build->state == HONE_BUILD_COMPILING)
            continue;
        for (const struct hone_binary *link = &build->binary; link; link = link->next)
            bytes[build->contender] += link->image.capacity + link->log.capacity;
        if (build->state == HONE_BUILD_WAITING || ++counts[build->contender] > CACHED_BUILDS / 2 ||
            bytes[build->contender] > CACHED_BYTES / 2)
            free_build(take_out(builds, i));
    }
}

struct hone_build *hone_builds_next(const struct hone_builds *builds)
{
    struct hone_build *next = NULL;
    for (size_t i = 0; i < builds->count; i++) {
        struct hone_build *build = builds->items[i];
        if (build->state == HONE_BUILD_WAITING && build->users && (!next || build->urgency > next->urgency))
            next = build;
    }
    return next;
}

uint32_t hone_builds_for_batch(const struct hone_builds *builds, uint32_t most, struct hone_build **listed,
                               size_t *unfinished)
{
    uint32_t count = 0;
    *unfinished = 0;
    for (size_t i = 0; i < builds->count; i++) {
        struct hone_build *build = builds->items[i];
        if (build->urgency != HONE_URGENCY_BULK || build->is_apart || !build->users || build->state == HONE_BUILD_DONE)
            continue;
        ++*unfinished;
        if (build->state == HONE_BUILD_WAITING && count < most)
            listed[count++] = build;
    }
    return count;
}

void hone_build_share_image(struct hone_build *build, struct hone_build *owner)
{
    if (!owner->image_users)
        owner->image_users = hone_duplicate(&(uint32_t){1}, 1, sizeof(uint32_t));
    ++*owner->image_users;
    build->image_users = owner->image_users;
    hone_bytes_free(&build->binary.image);
    build->binary.image = owner->binary.image;
}

void hone_build_finish(struct hone_build *build)
{
    build->state = HONE_BUILD_DONE;
    hone_bytes_free(&build->request);
    hone_arena_clear(&build->arena);
    if (!build->binary.compiled)
        build->rejection = hone_first_error(hone_bytes_text(&build->binary.log), &build->arena);
}
