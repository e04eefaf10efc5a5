#include "engine/worker/compile_all.h"

#include <sched.h>
#include <stdlib.h>

#include "engine/process/stopwatch.h"
#include "engine/worker/compiler_pool.h"

static uint32_t allowed_cores(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed) : 1;
}

static bool wait_for(const struct hone_build *build, struct hone_children *children, struct hone_pool *pool,
                     struct hone_error *error)
{
    while (build->state != HONE_BUILD_DONE) {
        bool changed = false;
        if (!hone_pool_feed(pool, error))
            return false;
        hone_children_wait(children, HONE_TICK_S, -1);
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
    struct hone_pool *pool = hone_pool_create(&(struct hone_pool_setup){children, &builds, allowed_cores(), timeout_s});
    hone_pool_set_target(pool, target, NULL, NULL);
    struct hone_build **wanted = hone_alloc(count, sizeof(struct hone_build *));
    for (size_t i = 0; i < count; i++)
        wanted[i] = hone_builds_want(&builds, compilations[i].backend, &compilations[i].source, &(struct hone_arena){0},
                                     HONE_URGENCY_ORDINARY);

    size_t done = 0;
    for (; done < count && wait_for(wanted[done], children, pool, error); done++)
        hone_binary_copy(&wanted[done]->binary, &compilations[done].binary);
    free(wanted);
    hone_pool_destroy(pool);
    hone_builds_free(&builds);
    hone_children_destroy(children);
    return done == count;
}
