#include "io/export/header/tuned_sizes.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_LOSS = 2, /* more than rounding takes away */
    MOST_LOSS = 10000,
    DONOR_REACH = 500, /* in the tree's order. It keeps the work linear */
};

double hone_size_unit(const struct hone_dimension *axis)
{
    double least = 1;
    for (hone_choice c = 0; axis->type == HONE_VALUE_FLOAT && c < axis->count; c++)
        if (hone_value_real(axis->values[c]) > 0)
            least = fmin(least, hone_value_real(axis->values[c]));
    return fmax(least, 1e-20);
}

double hone_tuned_distance(const struct hone_tuned_sizes *sizes, size_t a, size_t b)
{
    const double *ours = sizes->items[a].position, *theirs = sizes->items[b].position;
    double distance = 0;
    for (uint32_t p = 0; p < sizes->sets->book.part_count; p++)
        distance += hone_size_distance(ours[p], theirs[p]);
    return distance;
}

static int compare_sizes(const void *a_size, const void *b_size, void *part)
{
    const struct hone_tuned_size *a = a_size, *b = b_size;
    double ours = a->position[*(const uint32_t *)part], theirs = b->position[*(const uint32_t *)part];
    return ours < theirs ? -1 : ours > theirs ? 1 : (a->entry > b->entry) - (a->entry < b->entry);
}

static void arrange(struct hone_tuned_size *sizes, size_t count, uint32_t part, uint32_t part_count)
{
    if (count < 2)
        return;
    qsort_r(sizes, count, sizeof *sizes, compare_sizes, &part);
    uint32_t next = part + 1 < part_count ? part + 1 : 0;
    arrange(sizes, count / 2, next, part_count);
    arrange(sizes + count / 2 + 1, count - count / 2 - 1, next, part_count);
}

static double measured_loss(const struct hone_policy_entry *entry, const hone_choice *policy)
{
    return entry->search_count ? 1000 * log1p(hone_policy_loss(entry, policy)) : NAN;
}

/* A candidate that a condition forbids here may be allowed for a size close by, and be better there than this size's
 * own. So it gets what it loses to that one at the nearest size where both were measured. */
static double borrowed_loss(const struct hone_tuned_sizes *sizes, size_t size, size_t candidate, size_t own)
{
    double loss = NAN, least = INFINITY;
    for (size_t donor = size - HONE_MIN(size, DONOR_REACH); donor < HONE_MIN(size + DONOR_REACH, sizes->count);
         donor++) {
        const double *measured = sizes->measured + donor * sizes->candidate_count,
                     *steps = sizes->steps + donor * sizes->candidate_count;
        double smooth = measured[candidate] - steps[candidate] - (measured[own] - steps[own]);
        double distance = isnan(smooth) ? INFINITY : hone_tuned_distance(sizes, size, donor);
        if (distance < least)
            least = distance, loss = smooth;
    }
    const double *steps = sizes->steps + size * sizes->candidate_count;
    return loss + steps[candidate] - steps[own];
}

int hone_tuned_loss(const struct hone_tuned_sizes *sizes, size_t size, size_t candidate)
{
    const struct hone_policy_set *set = sizes->set;
    const struct hone_policy_entry *entry = sizes->items[size].entry;
    const double *measured = sizes->measured + size * sizes->candidate_count;
    size_t own = hone_keyset_find(&set->policies, entry->point);
    if (candidate != own && hone_policy_has_failed(sizes->sets, entry, hone_keyset_key(&set->policies, candidate)))
        return HONE_LOSS_FAILED;
    struct hone_value variables[HONE_MAX_VARIABLES];
    hone_rulebook_bind(&sizes->sets->book, entry->point, variables);
    bool is_allowed = hone_size_rule_holds(&sizes->sets->book.rules[set->candidates[candidate].rule], variables);
    double loss = is_allowed || !entry->search_count ? measured[candidate] - measured[own]
                                                     : borrowed_loss(sizes, size, candidate, own);
    loss = isnan(loss) ? HONE_LOSS_UNKNOWN : fmin(fmax(loss, is_allowed ? LEAST_LOSS : -MOST_LOSS), MOST_LOSS);
    return (int)round((candidate == own ? 0 : loss) - sizes->steps[size * sizes->candidate_count + candidate]);
}

struct hone_tuned_sizes hone_tuned_sizes_gather(const struct hone_policy_sets *sets, const struct hone_policy_set *set,
                                                const double *units, struct hone_arena *arena)
{
    size_t count = set->entries.count, width = set->policies.count;
    struct hone_tuned_sizes sizes = {sets,
                                     set,
                                     hone_arena_alloc(arena, count, sizeof *sizes.items),
                                     count,
                                     width,
                                     .measured = hone_arena_alloc(arena, count * width, sizeof(double)),
                                     .steps = hone_arena_alloc(arena, count * width, sizeof(double))};
    for (size_t s = 0; s < count; s++) {
        struct hone_value variables[HONE_MAX_VARIABLES];
        sizes.items[s] = (struct hone_tuned_size){&sets->table->entries[set->entries.items[s]],
                                                  hone_arena_alloc(arena, sets->book.part_count, sizeof(double))};
        hone_rulebook_bind(&sets->book, sizes.items[s].entry->point, variables);
        for (uint32_t p = 0; p < sets->book.part_count; p++)
            sizes.items[s].position[p] = hone_size_position(hone_value_real(variables[p]), units[p]);
    }
    arrange(sizes.items, count, 0, sets->book.part_count);
    for (size_t i = 0; i < count * width; i++)
        sizes.measured[i] = measured_loss(sizes.items[i / width].entry, hone_keyset_key(&set->policies, i % width));
    return sizes;
}
