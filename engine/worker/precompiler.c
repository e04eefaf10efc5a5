#include "engine/worker/precompiler.h"

#include "core/base/keyset.h"
#include "core/space/voters.h"
#include "engine/process/cache_folder.h"
#include "engine/process/stopwatch.h"

enum {
    STEPS_PER_TICK = 256, /* configurations that are planned before the compilers are served again */
};

struct precompiler {
    const struct hone_precompile_request *request;
    const struct hone_problem *problem;
    const struct hone_compile_tally *tally;
    struct hone_compile_queue *queue;
    uint64_t cache_bytes;
    struct hone_keyset groups;  /* of points with one expected output */
    struct hone_keyset offered; /* configurations with their compile-time axes, if siblings share them */
    uint64_t walked;
    double planned;
};

static bool tick(struct precompiler *self, double wait_s, struct hone_error *error)
{
    const struct hone_precompile_request *request = self->request;
    if (request->is_interrupted(error) || !hone_compile_queue_serve(self->queue, wait_s, error))
        return false;
    uint64_t waiting = HONE_MIN(self->walked, hone_compile_queue_length(self->queue) * request->rank_count);
    request->show_progress(request->context, self->walked - waiting, self->planned,
                           self->tally->outcomes[HONE_COMPILE_FAILED] * request->rank_count);
    return true;
}

/* As a sweep does for the first point with each expected output. It takes no voter from a batch, so those are compiled
 * alone, if there is a cache to keep them. */
static bool offer_references(struct precompiler *self, const struct hone_space *whole, const hone_choice *defaults,
                             const hone_choice *point, struct hone_error *error)
{
    const struct hone_problem *problem = self->problem;
    hone_choice points[HONE_MOST_CANDIDATES * HONE_MAX_DIMENSIONS];
    bool is_new, can_launch;
    hone_layout_output_key(&problem->layout, point, points);
    hone_keyset_add(&self->groups, points, &is_new);
    if (!is_new || problem->reference_kind == HONE_REFERENCE_NONE ||
        (problem->reference_kind == HONE_REFERENCE_VOTE && !self->cache_bytes))
        return true;
    if (problem->reference_kind == HONE_REFERENCE_KERNEL) {
        hone_move_to_defaults(whole, defaults, memcpy(points, point, problem->layout.count * sizeof *point));
        return hone_compile_queue_offer(self->queue, HONE_ROLE_REFERENCE_KERNEL, points, &can_launch, error);
    }
    uint32_t count = hone_nominate_voters(whole, defaults, problem->baseline, point, points, &(bool){false});
    for (size_t c = 0, voters = 0; c < count && voters < HONE_VOTERS; c++, voters += can_launch)
        if (!hone_compile_queue_offer(self->queue, problem->baseline ? HONE_ROLE_BASELINE : HONE_ROLE_VOTER,
                                      points + c * problem->layout.count, &can_launch, error))
            return false;
    return true;
}

static bool offer_once(struct precompiler *self, hone_choice *point, struct hone_error *error)
{
    bool is_new = true;
    if (hone_layout_sibling_count(&self->problem->layout) > 1)
        hone_keyset_add(&self->offered, point, &is_new);
    return !is_new || hone_compile_queue_offer(self->queue, HONE_ROLE_CONFIGURATION, point, &(bool){false}, error);
}

static bool walk(struct precompiler *self, const struct hone_space *whole, const struct hone_space *part,
                 uint32_t variant, struct hone_error *error)
{
    const struct hone_layout *layout = &self->problem->layout;
    hone_choice defaults[HONE_MAX_DIMENSIONS], point[HONE_MAX_DIMENSIONS];
    hone_problem_defaults(self->problem, whole, variant, defaults);
    for (uint64_t number = 0; number < hone_space_count(part); number++, self->walked++) {
        while (hone_compile_queue_is_full(self->queue))
            if (!tick(self, HONE_TICK_S, error))
                return false;
        if (number % STEPS_PER_TICK == STEPS_PER_TICK - 1 && !tick(self, 0, error))
            return false;
        memcpy(point, defaults, layout->count * sizeof *point);
        hone_space_at(part, number, point);
        if (hone_precompile_selects(self->request, point, 0, layout->parameter_count) &&
            !(offer_references(self, whole, defaults, point, error) && offer_once(self, point, error)))
            return false;
    }
    return true;
}

static struct hone_space *list_space(const struct precompiler *self, uint32_t variant, struct hone_shard shard,
                                     struct hone_error *error)
{
    struct hone_space_spec spec = hone_problem_space_spec(self->problem, variant, shard);
    spec.is_interrupted = self->request->is_interrupted;
    struct hone_space *space = hone_space_create(&spec, error);
    if (!space || hone_space_require_listed(space, error))
        return space;
    hone_fail(error, HONE_FAULT_INPUT, "%s: %s; narrow it, or let a search with a budget compile what it tries",
              self->problem->path, error->message);
    hone_space_destroy(space);
    return NULL;
}

static bool is_chosen_variant(const struct precompiler *self, uint32_t variant)
{
    const struct hone_layout *layout = &self->problem->layout;
    hone_choice point[HONE_MAX_DIMENSIONS];
    hone_layout_set_workload(layout, variant * hone_layout_case_count(layout), point);
    return hone_precompile_selects(self->request, point, layout->parameter_count, hone_first_case_axis(layout));
}

/* One space is held at a time, so the later variants are taken to be as large as the present one. */
static bool walk_variants(struct precompiler *self, struct hone_error *error)
{
    uint32_t variants = hone_layout_variant_count(&self->problem->layout), left = 0;
    for (uint32_t variant = 0; variant < variants; variant++)
        left += is_chosen_variant(self, variant);
    bool done = true;
    for (uint32_t variant = 0; done && variant < variants; variant++) {
        if (!is_chosen_variant(self, variant))
            continue;
        struct hone_shard shard = self->request->shard;
        struct hone_space *whole = list_space(self, variant, (struct hone_shard){0}, error);
        struct hone_space *part = whole && shard.count > 1 ? list_space(self, variant, shard, error) : whole;
        if (part)
            self->planned = (double)self->walked + (double)hone_space_count(part) * left--;
        done = part && walk(self, whole, part, variant, error);
        hone_space_destroy(part == whole ? NULL : part);
        hone_space_destroy(whole);
    }
    return done;
}

bool hone_precompile(const struct hone_precompile_request *request, struct hone_compile_tally *tally,
                     struct hone_error *error)
{
    struct precompiler self = {request,
                               request->problem,
                               tally,
                               hone_compile_queue_create(request, tally, error),
                               .groups.key_bytes = request->problem->layout.count * sizeof(hone_choice),
                               .offered.key_bytes =
                                   hone_first_runtime_axis(&request->problem->layout) * sizeof(hone_choice)};
    bool done = self.queue && hone_cache_size(&self.cache_bytes, error) && walk_variants(&self, error);
    while (done && hone_compile_queue_length(self.queue))
        done = tick(&self, HONE_TICK_S, error);
    hone_keyset_clear(&self.groups);
    hone_keyset_clear(&self.offered);
    hone_compile_queue_destroy(self.queue);
    return done;
}
