/* Configurations far apart: a farthest-point traversal of a fixed pool of candidates. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/keyset.h"
#include "core/space/space.h"

enum {
    POOL = 2048,
    MOST_DRAWS = 4 * POOL,
};

/* How far a candidate is from those already taken. */
struct remoteness {
    double least, total;
};

static void take_output_values(const struct hone_layout *layout, const hone_choice *first, hone_choice *candidate)
{
    for (uint32_t p = 0; p < layout->parameter_count; p++)
        if (layout->dimensions[p].changes_output)
            candidate[p] = first[p];
}

static void consider(const struct hone_space *space, const hone_choice *first, hone_choice *candidate,
                     struct hone_keyset *pool)
{
    take_output_values(hone_space_layout(space), first, candidate);
    if (hone_space_contains(space, candidate))
        hone_keyset_add(pool, candidate, NULL);
}

static void fill_pool(const struct hone_space *space, const hone_choice *first, size_t size, struct hone_keyset *pool)
{
    const uint64_t stride = 2654435761U; /* a prime above any count, so its multiples meet every number once */
    hone_choice candidate[HONE_MAX_DIMENSIONS];
    struct hone_random random = {0};
    bool is_listed = hone_space_is_listed(space);
    uint64_t draws = is_listed ? hone_space_count(space) : MOST_DRAWS + size;
    for (uint64_t i = 0; i < draws && pool->count < size; i++) {
        if (is_listed)
            hone_space_at(space, i * stride % draws, candidate);
        else if (!hone_space_sample(space, &random, candidate))
            break;
        consider(space, first, candidate, pool);
    }

    /* Random draws may all be invalid with first's output parameters, so also try changing one parameter of `first`. */
    const struct hone_layout *layout = hone_space_layout(space);
    for (uint32_t p = 0; !is_listed && p < layout->parameter_count; p++) {
        memcpy(candidate, first, pool->key_bytes);
        for (candidate[p] = 0;
             !layout->dimensions[p].changes_output && candidate[p] < layout->dimensions[p].count && pool->count < size;
             candidate[p]++)
            consider(space, first, candidate, pool);
    }
}

/* The number of parameters that differ, plus a fraction below 1 for how far apart their values are. */
static double distance(const struct hone_layout *layout, const hone_choice *a, const hone_choice *b)
{
    double sum = 0;
    for (uint32_t p = 0; p < layout->parameter_count; p++)
        if (a[p] != b[p])
            sum += 1 + fabs((double)a[p] - b[p]) / layout->dimensions[p].count / layout->parameter_count;
    return sum;
}

size_t hone_space_spread(const struct hone_space *space, const hone_choice *first, size_t count,
                         hone_choice *configurations)
{
    const struct hone_layout *layout = hone_space_layout(space);
    struct hone_keyset pool = {.key_bytes = layout->parameter_count * sizeof *first};
    hone_keyset_add(&pool, first, NULL);
    fill_pool(space, first, HONE_MAX(count, POOL), &pool);
    count = HONE_MIN(count, pool.count);

    struct remoteness *remoteness = hone_alloc(pool.count, sizeof *remoteness);
    size_t next = 0;
    for (size_t taken = 0; taken < count; taken++) {
        hone_choice *latest = configurations + taken * layout->parameter_count;
        memcpy(latest, hone_keyset_key(&pool, next), pool.key_bytes);
        struct remoteness farthest = {0};
        for (size_t i = 0; i < pool.count; i++) {
            struct remoteness *its = &remoteness[i];
            double apart = distance(layout, latest, hone_keyset_key(&pool, i));
            its->least = taken ? fmin(its->least, apart) : apart;
            its->total += apart;
            if (its->least > farthest.least || (its->least == farthest.least && its->total > farthest.total)) {
                farthest = *its;
                next = i;
            }
        }
    }
    free(remoteness);
    hone_keyset_clear(&pool);
    return count;
}
