#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "engine/process/main/opened_files.h"
#include "engine/process/main/serve.h"

enum {
    NICENESS = 5, /* more would starve compilers on a busy workstation */
    GROWTH_BYTES = 128 << 20,
    HUGE_HEAP_BYTES = 256 << 20,
    MOST_DESCRIPTORS = 64,
};

/* NVRTC frees all its memory after each source, and would take thousands of page faults to get it back. So the heap is
 * one range that never shrinks, and asks for huge pages. Only what is used of it takes memory. */
static void keep_heap(void)
{
#ifndef __SANITIZE_ADDRESS__ /* it has a heap of its own, and would write shadow memory for the whole range */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    void *heap = aligned_alloc((size_t)sysconf(_SC_PAGESIZE), HUGE_HEAP_BYTES);
    if (heap)
        madvise(heap, HUGE_HEAP_BYTES, MADV_HUGEPAGE);
    free(heap);
#endif
}

/* Lowers the priority, so that the runner and the rank get a core the moment that they want one. */
static void become_compiler(struct hone_server *server)
{
    if (server->is_compiler)
        return;
    server->is_compiler = true;
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    keep_heap();
}

static uint64_t resident_bytes(void)
{
    char text[128] = "", *resident = text;
    FILE *file = fopen("/proc/self/statm", "re");
    if (file && fgets(text, sizeof text, file))
        strtoull(text, &resident, 10);
    if (file)
        fclose(file);
    return strtoull(resident, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* Whether the process should be replaced: compilers are written to exit after one source, and some leak. The
 * first call of each kind shows what it needs. */
static bool has_grown(struct hone_server *server, enum hone_compile_report report)
{
    uint64_t resident = resident_bytes();
    if (!(server->calls_made >> report & 1))
        server->settled_bytes = resident;
    server->calls_made |= 1U << report;
    return resident > server->settled_bytes + HONE_MAX(server->settled_bytes, GROWTH_BYTES) ||
           fcntl(MOST_DESCRIPTORS, F_GETFD) >= 0;
}

bool hone_serve_warm_up(struct hone_server *server, struct hone_reader *request, struct hone_bytes *reply,
                        struct hone_error *error)
{
    (void)reply;
    become_compiler(server);
    hone_backend_compiler(hone_get_backend(request), error); /* a failure is reported when it matters */
    return true;
}

bool hone_serve_headers(struct hone_server *server, struct hone_reader *request, struct hone_bytes *reply,
                        struct hone_error *error)
{
    (void)reply, (void)error;
    hone_arena_clear(&server->header_arena);
    server->headers = hone_get_headers(request, &server->header_arena, &server->header_count);
    return true;
}

static const struct hone_backend *read_target(struct hone_server *server, struct hone_reader *request,
                                              struct hone_target *target, struct hone_error *error)
{
    const struct hone_backend *backend = hone_get_backend(request);
    target->arch = hone_get_text(request);
    target->device_index = hone_get_u32(request);
    target->debug = hone_get_u8(request);
    target->scratch = server->scratch;
    const char *turns_folder = hone_get_text(request);

    become_compiler(server);
    if (*turns_folder && !server->turns.pause_ns &&
        !(hone_turns_open(&server->turns, turns_folder, error) && hone_turns_enlist(&server->turns, error)))
        return NULL;
    return backend;
}

/* Frees the binaries. */
static void put_fates(struct hone_bytes *reply, struct hone_offered_source *sources, uint32_t count)
{
    const struct hone_binary *last = NULL;
    for (struct hone_offered_source *source = sources; source < sources + count; source++) {
        struct hone_binary sent = source->binary;
        if (source->fate == HONE_SOURCE_DONE && last && sent.is_batched &&
            hone_bytes_equal(&sent.image, &last->image) && hone_bytes_equal(&sent.dependencies, &last->dependencies)) {
            source->fate = HONE_SOURCE_SHARING;
            sent.image = sent.dependencies = (struct hone_bytes){0};
        }
        last = source->fate == HONE_SOURCE_DONE ? &source->binary : last;
        hone_put_u8(reply, (uint8_t)source->fate);
        if (source->fate >= HONE_SOURCE_DONE)
            hone_put_binary(reply, &sent);
    }
    for (uint32_t i = 0; i < count; i++)
        hone_binary_free(&sources[i].binary);
}

static void put_call(struct hone_bytes *reply, enum hone_compile_report report, double call_ms, bool grown)
{
    hone_put_u8(reply, (uint8_t)report);
    hone_put_f64(reply, call_ms);
    hone_put_u8(reply, grown);
}

bool hone_serve_version(struct hone_server *server, struct hone_reader *request, struct hone_bytes *reply,
                        struct hone_error *error)
{
    struct hone_target target = {0};
    struct hone_offered_source version = {.fate = HONE_SOURCE_DONE, .binary.compiled = true};
    const struct hone_backend *backend = read_target(server, request, &target, error);
    const struct hone_compiler_ops *compiler =
        backend ? hone_first_compiler(backend, hone_get_u8(request), error) : NULL;
    bool done = compiler && compiler->version(hone_get_u8(request), &target, &version.binary.image, error);
    put_call(reply, HONE_REPORT_CACHED, 0, false);
    put_fates(reply, &version, 1);
    return done;
}

/* A COMPILE request. */
struct offer {
    const struct hone_backend *backend;
    struct hone_cache *cache;
    struct hone_offered_source sources[HONE_MOST_BATCHED];
    uint32_t count;
    struct hone_compile_call call;
};

/* Reads the sources, which are all for one compiler, and puts those that the cache lacks into the call. */
static bool offer_sources(struct hone_server *server, struct hone_reader *request, struct offer *offer,
                          struct hone_error *error)
{
    struct hone_compile_call *call = &offer->call;
    for (struct hone_offered_source *offered = offer->sources; offered < offer->sources + offer->count; offered++) {
        offered->source = (struct hone_source){.headers = server->headers, .header_count = server->header_count};
        hone_get_source(request, &server->arena, &offered->source);
        if (offered->source.has_siblings)
            continue;
        if (server->choice.taker == HONE_COMPILER_OFFLINE)
            offered->source.compiler = HONE_COMPILER_OFFLINE;
        if (!call->compiler && !(call->compiler = hone_first_compiler(offer->backend, offered->source.compiler, error)))
            return false;
        if (hone_cache_find(server->cache, call->compiler, &offered->source, &call->target,
                            call->mode == HONE_COMPILE_ALONE, &offered->binary))
            offered->fate = HONE_SOURCE_DONE;
        else
            call->sources[call->count++] = offered;
    }
    return true;
}

static bool compile_cached(void *context, const struct hone_compiler_ops *compiler, const struct hone_source *source,
                           struct hone_binary *binary, struct hone_error *error)
{
    struct offer *offer = context;
    const struct hone_target *target = &offer->call.target;
    if (hone_cache_find(offer->cache, compiler, source, target, offer->call.mode == HONE_COMPILE_ALONE, binary))
        return true;
    if (!hone_compile_noting_files(compiler, source, target, binary, error) ||
        !hone_binary_check_refusal(binary, error))
        return false;
    hone_compiler_digest(compiler, binary);
    hone_cache_keep(offer->cache, compiler, source, target, binary);
    return true;
}

/* The time limit of a probe or a batch has no room for a second compiler, so there the source is sent again. */
static bool hand_on(struct hone_server *server, struct offer *offer, struct hone_offered_source *offered,
                    struct hone_error *error)
{
    if (offered->fate != HONE_SOURCE_DONE ||
        !hone_choice_hands_on(&server->choice, offer->backend, &offered->source, &offered->binary))
        return true;
    if (offer->call.mode >= HONE_COMPILE_PROBE) {
        offered->fate = HONE_SOURCE_APART;
        return true;
    }
    return hone_choice_hand_on(&server->choice, offer->backend, compile_cached, offer, &offered->source,
                               &offered->binary, error);
}

/* Each file may need another compiler, so the rank's taker says nothing, and there are no batches. */
static bool compile_files(struct hone_server *server, struct offer *offer, struct hone_error *error)
{
    struct hone_offered_source *offered = offer->sources;
    offer->call.report = HONE_REPORT_UNFIT;
    if (offer->call.mode >= HONE_COMPILE_PROBE)
        return true;
    server->choice.taker = HONE_COMPILER_ANY;
    offered->fate = HONE_SOURCE_DONE;
    bool done = hone_choice_compile(&server->choice, offer->backend, compile_cached, offer, &offered->source,
                                    &offered->binary, error);
    offer->call.report = offered->binary.is_cached ? HONE_REPORT_CACHED : HONE_REPORT_ALONE;
    return done;
}

static bool compile_offer(struct hone_server *server, struct offer *offer, struct hone_error *error)
{
    struct hone_compile_call *call = &offer->call;
    bool done = !call->count || hone_batcher_compile(&server->batcher, call, error);
    for (uint32_t i = 0; done && i < call->count; i++)
        if (call->sources[i]->fate == HONE_SOURCE_DONE)
            hone_cache_keep(server->cache, call->compiler, &call->sources[i]->source, &call->target,
                            &call->sources[i]->binary);
    for (uint32_t i = 0; done && i < offer->count; i++) {
        done = hand_on(server, offer, &offer->sources[i], error);
        enum hone_compiler_kind taker = server->choice.taker;
        if (call->mode != HONE_COMPILE_ALONE &&
            (taker == HONE_COMPILER_ANY || taker == hone_compiler_of(offer->backend, &offer->sources[i].binary)))
            hone_batcher_offer_control(&server->batcher, &offer->sources[i]);
    }
    return done;
}

bool hone_serve_compile(struct hone_server *server, struct hone_reader *request, struct hone_bytes *reply,
                        struct hone_error *error)
{
    struct offer offer = {.cache = server->cache, .call.arena = &server->arena};
    struct hone_compile_call *call = &offer.call;
    offer.backend = read_target(server, request, &call->target, error);
    call->mode = hone_get_u8(request);
    server->choice.taker = hone_get_u8(request);
    offer.count = hone_get_u8(request);
    offer.count = HONE_MIN(offer.count, HONE_MOST_BATCHED);
    if (!offer.backend || !offer_sources(server, request, &offer, error))
        return false;

    double began_s = hone_turns_clock_s(&server->turns);
    bool done = (offer.sources->source.has_siblings ? compile_files : compile_offer)(server, &offer, error);
    double call_ms = 1e3 * (hone_turns_clock_s(&server->turns) - began_s);
    put_call(reply, call->report, call_ms, call->report != HONE_REPORT_CACHED && has_grown(server, call->report));
    put_fates(reply, offer.sources, offer.count);
    return done;
}
