#include "engine/worker/compile_queue.h"

#include <stdlib.h>

#include "core/problem/conditions.h"
#include "core/problem/plan.h"
#include "engine/worker/compiler_pool.h"

enum {
    WAITING_BUILDS = 2 * HONE_MOST_BATCHED, /* for each compiler, from which the pool makes its batches */
    WAITING_POINTS = 64 * WAITING_BUILDS,   /* likewise; many may share a build */
    MOST_REMEMBERED = 1 << 20,              /* sources; one that is forgotten may count as cached */
    ENTRY_BYTES = 4096,                     /* that a binary takes in the cache at least */
};

/* The names of those that must compile. */
static const char *const required_roles[] = {
    [HONE_ROLE_BASELINE] = "the baseline",
    [HONE_ROLE_REFERENCE_KERNEL] = "the reference kernel",
    [HONE_ROLE_BUILTINS] = "hone's own kernels",
};

struct pending {
    enum hone_compile_role role;
    hone_choice *point;
    struct hone_build *build;
};

struct hone_compile_queue {
    const struct hone_precompile_request *request;
    const struct hone_problem *problem;
    struct hone_compile_tally *tally;
    struct hone_children *children;
    struct hone_builds builds;
    struct hone_pool *pool;
    struct pending *pending;
    size_t pending_count, pending_capacity, wanted; /* the last counts different builds */
    struct hone_keyset compiled;                    /* sources that the cache has only since this run */
    struct hone_withheld at_first, withheld; /* the first is the same on all ranks, so it decides whose a point is */
};

static void add_cause(struct hone_compile_tally *tally, const struct hone_compile_cause *cause)
{
    for (struct hone_compile_cause *at = tally->causes; at < tally->causes + HONE_MOST_COMPILE_CAUSES; at++) {
        if (at->count && strcmp(at->error, cause->error) != 0)
            continue;
        if (at->count)
            at->count += cause->count;
        else
            *at = *cause;
        return;
    }
}

void hone_compile_tally_add(struct hone_compile_tally *sum, const struct hone_compile_tally *part)
{
    for (int outcome = 0; outcome < HONE_COMPILE_OUTCOME_COUNT; outcome++)
        sum->outcomes[outcome] += part->outcomes[outcome];
    sum->unkept += part->unkept;
    sum->kept_bytes += part->kept_bytes;
    for (size_t c = 0; c < HONE_MOST_COMPILE_CAUSES && part->causes[c].count; c++)
        add_cause(sum, &part->causes[c]);
}

bool hone_precompile_selects(const struct hone_precompile_request *request, const hone_choice *point, uint32_t first,
                             uint32_t end)
{
    for (uint32_t d = first; d < end; d++)
        if (request->is_fixed[d] && point[d] != request->values[d])
            return false;
    return true;
}

static enum hone_compile_outcome outcome_of(struct hone_compile_queue *queue, const struct hone_build *build)
{
    const struct hone_binary *binary = &build->binary;
    bool is_new = false;
    if (queue->compiled.count == MOST_REMEMBERED)
        hone_keyset_clear(&queue->compiled);
    if (!binary->is_cached)
        hone_keyset_add(&queue->compiled, &build->digest.low, &is_new);
    if (is_new)
        queue->tally->kept_bytes += ENTRY_BYTES + (binary->is_batched ? 0 : binary->image.size);
    return build->rejection                                                        ? HONE_COMPILE_FAILED
           : hone_keyset_find(&queue->compiled, &build->digest.low) == HONE_ABSENT ? HONE_COMPILE_CACHED
                                                                                   : HONE_COMPILE_COMPILED;
}

static bool count(struct hone_compile_queue *queue, const struct pending *pending, struct hone_error *error)
{
    const char *rejection = pending->build->rejection, *name = required_roles[pending->role];
    enum hone_compile_outcome outcome = outcome_of(queue, pending->build);
    if (pending->role != HONE_ROLE_CONFIGURATION)
        return !rejection || !name ||
               hone_fail(error, pending->role == HONE_ROLE_BUILTINS ? HONE_FAULT_SYSTEM : HONE_FAULT_INPUT,
                         "%s: cannot compile %s: %s", queue->problem->path, name, rejection);
    queue->tally->outcomes[outcome]++;
    queue->tally->unkept += !rejection && !pending->build->binary.is_kept;
    if (rejection) {
        const struct hone_layout *layout = &queue->problem->layout;
        struct hone_compile_cause cause = {.count = 1};
        struct hone_bytes values = {0};
        hone_layout_format(layout, pending->point, 0, hone_first_runtime_axis(layout), &values);
        hone_copy_text(cause.error, sizeof cause.error, rejection);
        hone_copy_text(cause.example, sizeof cause.example, hone_bytes_text(&values));
        hone_bytes_free(&values);
        add_cause(queue->tally, &cause);
    }
    return true;
}

static bool plan(const struct hone_compile_queue *queue, enum hone_compile_role role, const hone_choice *point,
                 const struct hone_withheld *withheld, struct hone_arena *arena, struct hone_source *source,
                 struct hone_error *error)
{
    const struct hone_problem *problem = queue->problem;
    const struct hone_device_info *device = queue->request->device;
    return role == HONE_ROLE_REFERENCE_KERNEL
               ? hone_plan_source(problem, problem->reference_kernel, point, device, arena, source, error)
               : hone_plan_source_withholding(problem, &problem->program, point, device, withheld, arena, source,
                                              error);
}

static bool add(struct hone_compile_queue *queue, enum hone_compile_role role, const hone_choice *point,
                struct hone_error *error)
{
    struct hone_arena arena = {0};
    struct hone_source source;
    if (role == HONE_ROLE_BUILTINS) {
        hone_measurer_builtins_source(queue->problem, queue->request->backend, &arena, &source);
    } else if (!plan(queue, role, point, &queue->withheld, &arena, &source, error)) {
        hone_arena_clear(&arena);
        return false;
    }
    enum hone_urgency urgency = role == HONE_ROLE_BUILTINS ? HONE_URGENCY_OWN
                                : role >= HONE_ROLE_VOTER  ? HONE_URGENCY_AWAITED
                                                           : HONE_URGENCY_BULK;
    struct hone_build *build = hone_builds_want(
        &queue->builds, hone_backend_for_program(queue->request->backend, source.language), &source, &arena, urgency);
    build->is_timed |= role < HONE_ROLE_REFERENCE_KERNEL;
    build->withheld_count = role < HONE_ROLE_REFERENCE_KERNEL ? queue->withheld.count : 0;
    queue->wanted += build->users == 1;
    *HONE_APPEND(queue->pending, queue->pending_count, queue->pending_capacity) =
        (struct pending){role, hone_duplicate(point, queue->problem->layout.count, sizeof *point), build};
    return true;
}

static void release(struct hone_compile_queue *queue, const struct pending *pending)
{
    hone_build_release(pending->build);
    queue->wanted -= !pending->build->users;
    free(pending->point);
}

/* A point whose source needs a value that was withheld goes to the end of the queue again. */
static bool count_finished(struct hone_compile_queue *queue, struct hone_error *error)
{
    size_t left = 0;
    bool done = true;
    for (size_t p = 0; p < queue->pending_count; p++) {
        struct pending pending = queue->pending[p];
        struct hone_build *build = pending.build;
        if (!done || build->state != HONE_BUILD_DONE) {
            queue->pending[left++] = pending;
            continue;
        }
        done =
            hone_withheld_is_missed(&queue->withheld, &queue->problem->layout, &build->binary, &build->withheld_count)
                ? add(queue, pending.role, pending.point, error)
                : count(queue, &pending, error);
        release(queue, &pending);
    }
    queue->pending_count = left;
    return done;
}

bool hone_compile_queue_serve(struct hone_compile_queue *queue, double wait_s, struct hone_error *error)
{
    if (!hone_pool_feed(queue->pool, HONE_STEADY_DEMAND, error))
        return false;
    bool waits = queue->pending_count && queue->pending->build->state != HONE_BUILD_DONE;
    hone_children_wait(queue->children, waits ? wait_s : 0, -1);
    return hone_pool_collect(queue->pool, &(bool){false}, error) && count_finished(queue, error);
}

size_t hone_compile_queue_length(const struct hone_compile_queue *queue)
{
    return queue->pending_count;
}

bool hone_compile_queue_is_full(const struct hone_compile_queue *queue)
{
    size_t jobs = queue->request->jobs;
    return queue->wanted >= WAITING_BUILDS * jobs || queue->pending_count >= WAITING_POINTS * jobs;
}

/* Of the parts that differ between the sources of one program. */
static uint64_t digest_source(const struct hone_source *source)
{
    struct hone_digest digest = {0};
    hone_digest_add_text(&digest, source->macros);
    for (uint32_t o = 0; o < source->option_count; o++)
        hone_digest_add_text(&digest, source->options[o]);
    for (uint32_t k = 0; k < source->kernel_count; k++)
        hone_digest_add_text(&digest, source->kernels[k]);
    return digest.low;
}

bool hone_compile_queue_offer(struct hone_compile_queue *queue, enum hone_compile_role role, hone_choice *point,
                              bool *can_launch, struct hone_error *error)
{
    const struct hone_precompile_request *request = queue->request;
    const struct hone_layout *layout = &queue->problem->layout;
    uint32_t siblings = role == HONE_ROLE_CONFIGURATION ? hone_layout_sibling_count(layout) : 1;
    uint32_t span = siblings * hone_layout_case_count(layout),
             first = hone_layout_workload(layout, point) / span * span;
    uint64_t last = 0;
    for (uint32_t workload = first; workload < first + span; workload++) {
        hone_layout_set_workload(layout, workload, point);
        if (!hone_precompile_selects(request, point, layout->parameter_count, layout->count) ||
            (siblings > 1 && !hone_conditions_hold(queue->problem, point)))
            continue;
        struct hone_arena arena = {0};
        struct hone_source source;
        bool is_planned = plan(queue, role, point, &queue->at_first, &arena, &source, error);
        uint64_t digest = is_planned ? digest_source(&source) : last;
        hone_arena_clear(&arena);
        if (!is_planned && error->fault != HONE_FAULT_REFUSED)
            return false;
        if (digest == last)
            continue;
        bool is_first = !last;
        last = digest;
        if (is_first && digest % request->rank_count != request->rank)
            break;
        if (!add(queue, is_first || role != HONE_ROLE_CONFIGURATION ? role : HONE_ROLE_LATER_CASE, point, error))
            return false;
    }
    *can_launch = last;
    queue->tally->outcomes[HONE_COMPILE_UNSUPPORTED] += !last && role == HONE_ROLE_CONFIGURATION && request->rank == 0;
    return true;
}

struct hone_compile_queue *hone_compile_queue_create(const struct hone_precompile_request *request,
                                                     struct hone_compile_tally *tally, struct hone_error *error)
{
    struct hone_children *children = hone_children_create(error);
    if (!children)
        return NULL;
    struct hone_compile_queue *queue = hone_alloc(1, sizeof *queue);
    *queue =
        (struct hone_compile_queue){request, request->problem, tally, children, .compiled.key_bytes = sizeof(uint64_t)};
    queue->at_first = queue->withheld = hone_withheld_of(queue->problem);
    queue->pool = hone_pool_create(children, &queue->builds, NULL, request->jobs, request->timeout_s);
    hone_pool_set_target(queue->pool,
                         &(struct hone_target){.arch = request->device->arch, .device_index = request->device->index},
                         NULL, NULL);
    if (request->rank == 0)
        add(queue, HONE_ROLE_BUILTINS, request->values, error);
    return queue;
}

void hone_compile_queue_destroy(struct hone_compile_queue *queue)
{
    if (!queue)
        return;
    for (size_t p = 0; p < queue->pending_count; p++)
        release(queue, &queue->pending[p]);
    free(queue->pending);
    hone_keyset_clear(&queue->compiled);
    hone_pool_destroy(queue->pool);
    hone_builds_free(&queue->builds);
    hone_children_destroy(queue->children);
    free(queue);
}
