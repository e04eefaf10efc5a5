#include "engine/worker/compiler_pool.h"

#include <stdlib.h>
#include <string.h>

#include "backends/choice.h"
#include "core/base/affinity.h"
#include "core/base/clock.h"
#include "engine/process/stopwatch.h"

enum {
    MOST_REPEATS = 3, /* as a wrapper of the compiler may write a header each time */
    /* The offline compiler's work must exceed so many rounds of all compilers. With batches, one round learns the
     * times, one makes them, and one compiles the finalists again. At first, leases show little more than two. */
    ROUNDS_FOR_PROBE = 2,
    ROUNDS_FOR_BATCHES = 3,
};

static const double own_timeout_s = 300;

struct compiler {
    struct hone_child *child; /* NULL until one is needed again */
    struct hone_build *builds[HONE_MOST_BATCHED];
    uint32_t count; /* 0 while it is idle */
    enum hone_compile_mode mode;
    enum hone_compiler_kind taker; /* as it was told */
    struct hone_stopwatch watch;
    double began_s;          /* the builds, in Unix time */
    uint64_t headers_digest; /* of the headers that it was last sent */
};

struct hone_pool {
    struct hone_children *children;
    struct hone_builds *builds;
    struct hone_dependency_watch *watch;
    uint32_t size;
    double timeout_s;
    struct hone_bytes target; /* encoded; it is part of every request */
    const struct hone_turns *turns;
    struct hone_batch_size batch_size;
    enum hone_compiler_kind taker; /* of the kernel's file, if it names no compiler (backends/choice.h) */
    uint64_t offline_singles;      /* the requests in that mode under an offline taker */
    struct compiler compilers[];
};

struct hone_pool *hone_pool_create(struct hone_children *children, struct hone_builds *builds,
                                   struct hone_dependency_watch *watch, uint32_t size, double timeout_s)
{
    static const struct hone_turns none;
    struct hone_pool *pool = hone_alloc(1, sizeof *pool + size * sizeof *pool->compilers);
    *pool = (struct hone_pool){
        children, builds, watch, size, timeout_s, .turns = &none, .batch_size = hone_batch_size_start(timeout_s)};
    return pool;
}

void hone_pool_destroy(struct hone_pool *pool)
{
    if (!pool)
        return;
    hone_bytes_free(&pool->target);
    free(pool);
}

bool hone_pool_warm_up(struct hone_pool *pool, const struct hone_backend *backend, struct hone_error *error)
{
    for (struct compiler *compiler = pool->compilers; compiler < pool->compilers + pool->size; compiler++) {
        compiler->child = hone_child_start(pool->children, error);
        if (!compiler->child)
            return false;
        struct hone_bytes request = hone_request_begin(HONE_REQUEST_WARM_UP);
        hone_put_backend(&request, backend);
        hone_child_send(compiler->child, &request);
    }
    return true;
}

void hone_pool_set_target(struct hone_pool *pool, const struct hone_target *target, const struct hone_turns *turns,
                          const char *turns_folder)
{
    hone_put_text(&pool->target, target->arch);
    hone_put_u32(&pool->target, target->device_index);
    hone_put_u8(&pool->target, target->debug);
    hone_put_text(&pool->target, turns_folder);
    if (turns)
        pool->turns = turns;
}

/* Its builds, if unfinished, go back to waiting. */
static void release_builds(struct compiler *compiler)
{
    for (; compiler->count; compiler->count--)
        if (compiler->builds[compiler->count - 1]->state == HONE_BUILD_COMPILING)
            compiler->builds[compiler->count - 1]->state = HONE_BUILD_WAITING;
}

static void end_compiler(struct compiler *compiler)
{
    release_builds(compiler);
    hone_child_release(&compiler->child);
    *compiler = (struct compiler){0};
}

/* Finishes a build that has its binary, unless that is in doubt: then it is left without one. */
static bool take_binary(const struct hone_pool *pool, const struct compiler *compiler, struct hone_build *build,
                        struct hone_error *error)
{
    struct hone_dependency_set set = {0};
    if (pool->watch && build->urgency != HONE_URGENCY_OWN &&
        !hone_dependency_watch_take(pool->watch, &build->binary, build->is_timed, &set, error))
        return false;
    build->dependency_set = build->binary.compiled ? set.digest : 0; /* a compile that fails reads only a part */
    /* A file may have been edited and put back while it was read. If a process under the compiler (cc1, say) is killed
     * from outside, that reads like an error in the source. */
    bool was_written = compiler->began_s < set.last_written_s && set.last_written_s < hone_unix_time_s();
    bool was_killed = !build->binary.compiled && strstr(hone_bytes_text(&build->binary.log), strsignal(SIGKILL));
    if ((was_written && build->repeats++ < MOST_REPEATS) || (was_killed && !build->kills++))
        hone_binary_free(&build->binary);
    else
        hone_build_finish(build);
    return true;
}

/* Sets `*in_doubt` if it has thrown a binary away. */
static bool take_fates(const struct hone_pool *pool, const struct compiler *compiler, struct hone_reader *reply,
                       bool *in_doubt, struct hone_error *error)
{
    struct hone_build *owner = NULL;
    for (uint32_t i = 0; i < compiler->count && !*in_doubt; i++) {
        struct hone_build *build = compiler->builds[i];
        enum hone_source_fate fate = hone_get_u8(reply);
        build->is_apart |= fate == HONE_SOURCE_APART;
        if (fate == HONE_SOURCE_DONE) {
            hone_get_binary(reply, &build->binary);
            if (!take_binary(pool, compiler, build, error))
                return false;
            *in_doubt = build->state != HONE_BUILD_DONE;
            owner = build;
        } else if (fate == HONE_SOURCE_SHARING && owner) {
            hone_get_binary(reply, &build->binary);
            hone_build_share_image(build, owner);
            build->dependency_set = owner->dependency_set;
            hone_build_finish(build);
        }
    }
    return true;
}

static bool is_of_kernel(const struct compiler *compiler)
{
    return compiler->mode != HONE_COMPILE_ALONE || compiler->builds[0]->is_timed;
}

/* Learns from the compiler that has made a build of the kernel. Batches are sized for the taker, so the times of the
 * other say nothing. Returns whether those of the call are the taker's. */
static bool note_taker(struct hone_pool *pool, const struct compiler *compiler, const struct hone_build *build)
{
    enum hone_compiler_kind maker =
        build->compiler == HONE_COMPILER_ANY ? hone_compiler_of(build->backend, &build->binary) : HONE_COMPILER_ANY;
    if (maker != HONE_COMPILER_ANY && maker != pool->taker && pool->taker != HONE_COMPILER_RUN_TIME) {
        if (maker == HONE_COMPILER_OFFLINE || pool->taker == HONE_COMPILER_OFFLINE)
            pool->batch_size = hone_batch_size_start(pool->timeout_s);
        pool->taker = maker;
    }
    bool was_offline = (maker != HONE_COMPILER_ANY ? maker : compiler->taker) == HONE_COMPILER_OFFLINE;
    return was_offline == (pool->taker == HONE_COMPILER_OFFLINE);
}

/* The time of a call goes to the builds that it finished, or else to all that the cache did not have. */
static void account(struct hone_pool *pool, const struct compiler *compiler, enum hone_compile_report report,
                    double call_ms)
{
    struct hone_build *payers[HONE_MOST_BATCHED];
    uint32_t count = 0;
    bool has_finished = report == HONE_REPORT_ALONE || report == HONE_REPORT_BATCH;
    bool teaches = compiler->mode != HONE_COMPILE_ALONE;
    for (uint32_t i = 0; i < compiler->count; i++) {
        struct hone_build *build = compiler->builds[i];
        if (!build->binary.is_cached && (!has_finished || build->state == HONE_BUILD_DONE))
            payers[count++] = build;
        if (is_of_kernel(compiler))
            teaches &= note_taker(pool, compiler, build);
    }
    for (uint32_t i = 0; i < count; i++)
        payers[i]->unclaimed_ms += call_ms / count;
    if (teaches && count)
        hone_batch_size_learn(&pool->batch_size, report, count, call_ms);
}

static bool take_reply(struct hone_pool *pool, struct compiler *compiler, struct hone_reader *reply,
                       struct hone_error *error)
{
    if (!hone_reply_open(reply, error))
        return false;
    enum hone_compile_report report = hone_get_u8(reply);
    double call_ms = hone_get_f64(reply);
    bool has_grown = hone_get_u8(reply), in_doubt = false;
    if (!take_fates(pool, compiler, reply, &in_doubt, error))
        return false;
    account(pool, compiler, report, call_ms);
    if (has_grown || in_doubt)
        end_compiler(compiler);
    release_builds(compiler);
    return true;
}

static double limit_s(const struct hone_pool *pool, const struct compiler *compiler)
{
    if (compiler->mode == HONE_COMPILE_BATCH)
        return hone_batch_size_limit_s(&pool->batch_size, compiler->count);
    return compiler->builds[0]->urgency == HONE_URGENCY_OWN ? own_timeout_s : pool->timeout_s;
}

/* For a compiler that has died or run out of time. The members of a batch are then compiled alone. A build that was
 * alone fails, but is tried once more if the compiler was killed from outside. */
static void fail_builds(struct hone_pool *pool, struct compiler *compiler, bool from_outside)
{
    struct hone_build *build = compiler->builds[0];
    if (compiler->mode >= HONE_COMPILE_PROBE) {
        for (uint32_t i = 0; i < compiler->count; i++)
            compiler->builds[i]->is_apart = true;
        account(pool, compiler, compiler->mode == HONE_COMPILE_PROBE ? HONE_REPORT_UNFIT : HONE_REPORT_REJECTED_BATCH,
                1e3 * compiler->watch.elapsed_s);
    } else if (!from_outside || build->kills++) {
        struct hone_bytes *log = &build->binary.log;
        hone_bytes_puts(log, "error: the compiler ");
        if (compiler->child->gone)
            hone_child_describe_end(compiler->child, log);
        else
            hone_bytes_printf(log, "did not finish within %g s (--compile-timeout)", limit_s(pool, compiler));
        hone_bytes_printf(log, "\n%s", hone_child_printed(compiler->child));
        build->unclaimed_ms += 1e3 * compiler->watch.elapsed_s;
        hone_build_finish(build);
    }
    end_compiler(compiler);
}

bool hone_pool_collect(struct hone_pool *pool, bool *changed, struct hone_error *error)
{
    double now_s = hone_turns_clock_s(pool->turns);
    for (struct compiler *compiler = pool->compilers; compiler < pool->compilers + pool->size; compiler++) {
        struct hone_reader reply;
        if (!compiler->count) {
            if (compiler->child && compiler->child->ending)
                end_compiler(compiler);
            continue;
        }
        if (hone_child_receive(compiler->child, &reply)) {
            if (!take_reply(pool, compiler, &reply, error))
                return false;
        } else if (compiler->child->gone) {
            fail_builds(pool, compiler, hone_child_was_killed(compiler->child));
        } else if (hone_stopwatch_read(&compiler->watch, now_s) > limit_s(pool, compiler)) {
            fail_builds(pool, compiler, false);
        }
        *changed |= !compiler->count;
    }
    return true;
}

static void send_headers(struct compiler *compiler, const struct hone_build *build)
{
    struct hone_bytes request = hone_request_begin(HONE_REQUEST_HEADERS);
    hone_put_headers(&request, build->headers, build->header_count);
    hone_child_send(compiler->child, &request);
    compiler->headers_digest = build->headers_digest;
}

/* The first configurations may be the only ones that need the offline compiler. So the run-time one still gets those
 * that must be compiled as the user would, and the 1st, 2nd, 4th and so on of the others that are in no batch. */
static enum hone_compiler_kind taker_for(struct hone_pool *pool, const struct compiler *compiler)
{
    bool doubts = pool->taker == HONE_COMPILER_OFFLINE &&
                  (compiler->mode == HONE_COMPILE_ALONE ||
                   (compiler->mode == HONE_COMPILE_SINGLE && __builtin_popcountll(++pool->offline_singles) == 1));
    return doubts || !is_of_kernel(compiler) ? HONE_COMPILER_ANY : pool->taker;
}

static void send_builds(struct hone_pool *pool, struct compiler *compiler)
{
    const struct hone_build *first = compiler->builds[0];
    if (first->headers_digest != compiler->headers_digest)
        send_headers(compiler, first);
    struct hone_bytes request = hone_request_begin(first->kind);
    hone_put_backend(&request, first->backend);
    hone_bytes_append(&request, pool->target.data, pool->target.size);
    compiler->taker = taker_for(pool, compiler);
    if (first->kind == HONE_REQUEST_COMPILE) {
        hone_put_u8(&request, (uint8_t)compiler->mode);
        hone_put_u8(&request, (uint8_t)compiler->taker);
        hone_put_u8(&request, (uint8_t)compiler->count);
    }
    for (uint32_t i = 0; i < compiler->count; i++) {
        hone_bytes_append(&request, compiler->builds[i]->request.data, compiler->builds[i]->request.size);
        compiler->builds[i]->state = HONE_BUILD_COMPILING;
    }
    hone_child_send(compiler->child, &request);
    compiler->began_s = hone_unix_time_s();
    compiler->watch = (struct hone_stopwatch){.last_s = hone_turns_clock_s(pool->turns)};
}

double hone_pool_abandon(struct hone_pool *pool)
{
    double seconds = 0;
    for (struct compiler *compiler = pool->compilers; compiler < pool->compilers + pool->size; compiler++) {
        uint32_t users = 0;
        for (uint32_t i = 0; i < compiler->count; i++)
            users += compiler->builds[i]->users;
        if (compiler->count && !users) {
            seconds += compiler->watch.elapsed_s;
            end_compiler(compiler);
        }
    }
    return seconds;
}

static bool is_probing(const struct hone_pool *pool)
{
    for (const struct compiler *compiler = pool->compilers; compiler < pool->compilers + pool->size; compiler++)
        if (compiler->count && compiler->mode == HONE_COMPILE_PROBE)
            return true;
    return false;
}

/* A round of the offline compiler takes seconds, so a small space must not get one more. */
static bool is_worth(const struct hone_pool *pool, const struct hone_build *next, size_t unfinished, uint32_t rounds)
{
    double known = pool->batch_size.alone_ms.count + pool->batch_size.batched_ms.count + (double)unfinished;
    return (next->compiler != HONE_COMPILER_OFFLINE && pool->taker != HONE_COMPILER_OFFLINE) ||
           known > rounds * pool->size;
}

/* Gives an idle compiler its next builds, if there are any. It takes no more than its share of the work in sight. While
 * the backlog lasts for about half a round of batches, it waits for a batch to fill. */
static void pick_builds(const struct hone_pool *pool, struct compiler *compiler, struct hone_demand demand)
{
    struct hone_build *next = hone_builds_next(pool->builds);
    if (!next)
        return;
    size_t unfinished = 0;
    uint32_t size = hone_batch_size_next(&pool->batch_size, demand.left_s), count = 0;
    if (next->urgency == HONE_URGENCY_BULK && !next->is_apart)
        count = hone_builds_for_batch(pool->builds, size, compiler->builds, &unfinished);
    if (!count || !is_worth(pool, next, unfinished, ROUNDS_FOR_BATCHES)) {
        bool probes = unfinished > pool->size && hone_batch_size_needs_probe(&pool->batch_size) && !is_probing(pool) &&
                      is_worth(pool, next, unfinished, ROUNDS_FOR_PROBE);
        compiler->mode = next->urgency != HONE_URGENCY_BULK ? HONE_COMPILE_ALONE
                         : probes                           ? HONE_COMPILE_PROBE
                                                            : HONE_COMPILE_SINGLE;
        compiler->builds[compiler->count++] = next;
        return;
    }
    compiler->mode = HONE_COMPILE_BATCH;
    if (2 * demand.backlog > (size_t)pool->size * size)
        compiler->count = count == size ? count : 0;
    else
        compiler->count = (uint32_t)HONE_MIN(count, (unfinished + pool->size - 1) / pool->size);
}

bool hone_pool_feed(struct hone_pool *pool, struct hone_demand demand, struct hone_error *error)
{
    for (struct compiler *compiler = pool->compilers; compiler < pool->compilers + pool->size; compiler++) {
        if (compiler->count)
            continue;
        pick_builds(pool, compiler, demand);
        if (!compiler->count)
            break;
        if (!compiler->child)
            compiler->child = hone_child_start(pool->children, error);
        if (!compiler->child)
            return false;
        send_builds(pool, compiler);
    }
    hone_builds_trim(pool->builds);
    return true;
}

bool hone_pool_has_idle_compiler(const struct hone_pool *pool)
{
    for (const struct compiler *compiler = pool->compilers; compiler < pool->compilers + pool->size; compiler++)
        if (!compiler->count)
            return !hone_builds_next(pool->builds);
    return false;
}

struct hone_batch_size *hone_pool_batch_size(struct hone_pool *pool)
{
    return &pool->batch_size;
}

bool hone_pool_wait_for(struct hone_pool *pool, const struct hone_build *build, struct hone_error *error)
{
    while (build->state != HONE_BUILD_DONE) {
        bool changed = false;
        if (!hone_pool_feed(pool, HONE_STEADY_DEMAND, error))
            return false;
        hone_children_wait(pool->children, HONE_TICK_S, -1);
        if (!hone_pool_collect(pool, &changed, error))
            return false;
    }
    return true;
}

bool hone_compile_all(struct hone_compilation *compilations, size_t count, const struct hone_target *target,
                      double timeout_s, struct hone_error *error)
{
    struct hone_children *children = hone_children_create(error);
    if (!children)
        return false;
    struct hone_builds builds = {0};
    struct hone_pool *pool = hone_pool_create(children, &builds, NULL, hone_allowed_cores(1), timeout_s);
    hone_pool_set_target(pool, target, NULL, NULL);
    struct hone_build **wanted = hone_alloc(count, sizeof(struct hone_build *));
    for (size_t i = 0; i < count; i++)
        wanted[i] = !compilations[i].source.text
                        ? hone_builds_want_version(&builds, compilations[i].backend, compilations[i].source.language,
                                                   compilations[i].source.compiler)
                        : hone_builds_want(&builds, compilations[i].backend, &compilations[i].source,
                                           &(struct hone_arena){0}, HONE_URGENCY_ORDINARY);

    size_t done = 0;
    for (; done < count && hone_pool_wait_for(pool, wanted[done], error); done++)
        hone_binary_copy(&wanted[done]->binary, &compilations[done].binary);
    free(wanted);
    hone_pool_destroy(pool);
    hone_builds_free(&builds);
    hone_children_destroy(children);
    return done == count;
}
