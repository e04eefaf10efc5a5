#include "io/export/header/tuned_sizes.h"

#include <math.h>
#include <stdlib.h>

/* In thousandths of the logarithm of a ratio. */
enum {
    LOSS_FAILED = 32767, /* as in neighbours.h.in */
    LOSS_UNKNOWN = 693,  /* what a search has left out is taken to be twice as slow */
    MOST_LOSS = 10000,
    DONOR_REACH = 500, /* in the tree's order. It keeps the work linear */
};

struct tuned_sizes {
    const struct hone_policy_sets *sets;
    const struct hone_policy_set *set;
    struct hone_tuned_size *items;
    size_t count, candidate_count;
    double *measured; /* for each size and candidate: the loss, or NaN */
};

double hone_size_unit(const struct hone_dimension *axis)
{
    double least = 1;
    for (hone_choice c = 0; axis->type == HONE_VALUE_FLOAT && c < axis->count; c++)
        if (hone_value_real(axis->values[c]) > 0)
            least = fmin(least, hone_value_real(axis->values[c]));
    return fmax(least, 1e-20);
}

/* As hone_size_position in neighbours.h.in. */
static double position_of(double size, double unit)
{
    return size >= unit ? fmin(size, 1e100) : unit * unit / (2 * unit - fmax(size, -1e100));
}

static double distance_between(const double *a, const double *b, uint32_t part_count)
{
    double distance = 0;
    for (uint32_t p = 0; p < part_count; p++)
        distance += (a[p] - b[p]) * (a[p] - b[p]) / (a[p] * b[p]);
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
static double borrowed_loss(const struct tuned_sizes *sizes, size_t size, size_t candidate, size_t own)
{
    double loss = NAN, least = INFINITY;
    for (size_t donor = size - HONE_MIN(size, DONOR_REACH); donor < HONE_MIN(size + DONOR_REACH, sizes->count);
         donor++) {
        const double *measured = sizes->measured + donor * sizes->candidate_count;
        if (isnan(measured[candidate] - measured[own]))
            continue;
        double distance =
            distance_between(sizes->items[size].position, sizes->items[donor].position, sizes->sets->book.part_count);
        loss = distance < least ? measured[candidate] - measured[own] : loss;
        least = fmin(least, distance);
    }
    return loss;
}

static void find_losses(const struct tuned_sizes *sizes, size_t size)
{
    const struct hone_policy_set *set = sizes->set;
    const struct hone_policy_entry *entry = sizes->items[size].entry;
    const double *measured = sizes->measured + size * sizes->candidate_count;
    size_t own = hone_keyset_find(&set->policies, entry->point);
    struct hone_value variables[HONE_MAX_VARIABLES];
    hone_rulebook_bind(&sizes->sets->book, entry->point, variables);
    for (size_t c = 0; c < sizes->candidate_count; c++) {
        bool is_allowed = hone_size_rule_holds(&sizes->sets->book.rules[set->candidates[c].rule], variables);
        double loss =
            is_allowed || !entry->search_count ? measured[c] - measured[own] : borrowed_loss(sizes, size, c, own);
        int bounded = isnan(loss) ? LOSS_UNKNOWN : (int)fmin(fmax(round(loss), is_allowed ? 1 : -MOST_LOSS), MOST_LOSS);
        bool has_failed = hone_policy_has_failed(sizes->sets, entry, hone_keyset_key(&set->policies, c));
        sizes->items[size].losses[c] = c == own ? 0 : has_failed ? LOSS_FAILED : bounded;
    }
}

struct hone_tuned_size *hone_tuned_sizes(const struct hone_policy_sets *sets, const struct hone_policy_set *set,
                                         const double *units, struct hone_arena *arena)
{
    size_t count = set->entries.count, width = set->policies.count;
    struct tuned_sizes sizes = {sets,  set,   hone_arena_alloc(arena, count, sizeof *sizes.items),
                                count, width, hone_arena_alloc(arena, count * width, sizeof(double))};
    for (size_t s = 0; s < count; s++) {
        struct hone_value variables[HONE_MAX_VARIABLES];
        sizes.items[s] = (struct hone_tuned_size){&sets->table->entries[set->entries.items[s]],
                                                  hone_arena_alloc(arena, sets->book.part_count, sizeof(double)),
                                                  hone_arena_alloc(arena, width, sizeof(int))};
        hone_rulebook_bind(&sets->book, sizes.items[s].entry->point, variables);
        for (uint32_t p = 0; p < sets->book.part_count; p++)
            sizes.items[s].position[p] = position_of(hone_value_real(variables[p]), units[p]);
    }
    arrange(sizes.items, count, 0, sets->book.part_count);
    for (size_t i = 0; i < count * width; i++)
        sizes.measured[i] = measured_loss(sizes.items[i / width].entry, hone_keyset_key(&set->policies, i % width));
    for (size_t s = 0; s < count; s++)
        find_losses(&sizes, s);
    return sizes.items;
}
