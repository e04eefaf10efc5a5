/* compile_both_ways PROBLEM ARCH COUNT [TIMEOUT]: compiles up to COUNT configurations, spread over the space, as a
 * sweep does with one compiler, and then each alone. Prints a line of JSON for each, for tests/cli/test_batches.py. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/problem/plan.h"
#include "core/problem/withheld.h"
#include "engine/worker/compiler_pool.h"
#include "io/problem/read.h"

struct way {
    struct hone_builds builds;
    struct hone_build **wanted;
};

static void require(bool holds, const struct hone_error *error)
{
    if (!holds) {
        fprintf(stderr, "%s\n", error->message);
        exit(1);
    }
}

static void want(struct way *way, const struct hone_problem *problem, const struct hone_backend *backend, size_t count,
                 enum hone_urgency urgency)
{
    struct hone_error error;
    struct hone_space *space = hone_problem_space(problem, 0, (struct hone_shard){0}, &error);
    require(space, &error);
    uint64_t valid = hone_space_count(space);
    way->wanted = hone_alloc(count + 1, sizeof(struct hone_build *));
    for (size_t i = 0; i < HONE_MIN(count, valid); i++) {
        hone_choice point[HONE_MAX_DIMENSIONS] = {0};
        hone_space_at(space, valid > count ? i * 1000003 % valid : i, point);
        struct hone_arena arena = {0};
        struct hone_source source;
        struct hone_withheld withheld = hone_withheld_of(problem);
        require(
            hone_plan_source_withholding(problem, &problem->program, point, NULL, &withheld, &arena, &source, &error),
            &error);
        way->wanted[i] = hone_builds_want(&way->builds, backend, &source, &arena, urgency);
    }
    hone_space_destroy(space);
}

static void compile(struct way *way, const char *arch, double timeout_s)
{
    struct hone_error error;
    struct hone_children *children = hone_children_create(&error);
    require(children, &error);
    struct hone_pool *pool = hone_pool_create(children, &way->builds, NULL, 1, timeout_s);
    hone_pool_set_target(pool, &(struct hone_target){.arch = arch}, NULL, NULL);
    /* A long history in which batches have paid, so that no test depends on this machine's speed. */
    struct hone_batch_size *size = hone_pool_batch_size(pool);
    size->overhead_ms = 1e4;
    size->alone_ms = (struct hone_mean){1e10, 1e6};
    size->batched_ms = (struct hone_mean){1e6, 1e6};
    for (struct hone_build **build = way->wanted; *build; build++)
        require(hone_pool_wait_for(pool, *build, &error), &error);
    hone_pool_destroy(pool);
    hone_children_destroy(children);
}

static json_t *describe(const struct hone_build *build)
{
    return json_pack("{s:b, s:b, s:b, s:s, s:I, s:I, s:f}", "compiled", build->binary.compiled, "batched",
                     build->binary.is_batched, "stateless", build->binary.is_stateless, "log",
                     hone_bytes_text(&build->binary.log), "instructions", (json_int_t)build->binary.instructions.low,
                     "code", (json_int_t)build->binary.code.low, "ms", build->unclaimed_ms);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    struct hone_error error;
    struct hone_problem *problem = hone_problem_read(argv[1], HONE_READ_ALL, &error);
    require(problem, &error);
    const struct hone_backend *backend = hone_backend_for_arch(argv[2], &error);
    require(backend, &error);

    struct way ways[2] = {0};
    for (size_t w = 0; w < 2; w++) {
        want(&ways[w], problem, backend, strtoul(argv[3], NULL, 10), w ? HONE_URGENCY_ORDINARY : HONE_URGENCY_BULK);
        compile(&ways[w], argv[2], argc > 4 ? strtod(argv[4], NULL) : 300);
    }
    for (size_t i = 0; ways[0].wanted[i]; i++) {
        json_t *line =
            json_pack("{s:o, s:o}", "sweep", describe(ways[0].wanted[i]), "alone", describe(ways[1].wanted[i]));
        json_dumpf(line, stdout, 0);
        json_decref(line);
        putchar('\n');
    }
    for (size_t w = 0; w < 2; w++) {
        hone_builds_free(&ways[w].builds);
        free(ways[w].wanted);
    }
    hone_problem_destroy(problem);
    return 0;
}
