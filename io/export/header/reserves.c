/* Reserves: the fewest further configurations for the sizes that a set's policies are forbidden. Whether one rule
 * implies another cannot be decided in general, so thousands of sizes are tried: near and at multiples of the tuned
 * ones, of the numbers in the rules, and of powers of two. The draws are fixed. */
#include <math.h>
#include <stdlib.h>

#include "core/base/random.h"
#include "core/sweep/cover.h"
#include "io/export/header/sets.h"

enum {
    PROBES = 4096,
    MOST_BITS = 40,
};

struct prober {
    struct hone_policy_sets *sets;
    struct hone_policy_set *set;
    struct hone_random random;
    struct hone_keyset numbers;  /* of the rules */
    struct hone_value *unserved; /* the variables of each such probe */
    uint32_t unserved_count;
    struct hone_keyset configurations; /* that could be reserves */
    double *merits;                    /* for each of those: the sum over the sizes of its share of the best speed */
    size_t merit_capacity;
    struct hone_keyset rules; /* their different ones */
    size_t *best_with_rule;
};

static void note_numbers(struct prober *prober, size_t rule)
{
    for (const char *text = prober->sets->book.rules[rule].text; (text = strchr(text, '('));) {
        int64_t number = strtoll(++text, NULL, 10);
        if (number > -(INT64_C(1) << MOST_BITS) && number < INT64_C(1) << MOST_BITS)
            hone_keyset_add(&prober->numbers, &number, NULL);
    }
}

static struct hone_value draw_part(struct prober *prober, struct hone_value tuned)
{
    struct hone_random *random = &prober->random;
    if (tuned.kind == HONE_VALUE_FLOAT)
        return hone_float(tuned.real * exp2(32 * hone_random_unit(random) - 16));
    int64_t number = (int64_t)exp2(MOST_BITS * pow(hone_random_unit(random), 2));
    uint64_t way = hone_random_below(random, 4);
    if (way == 0)
        number = tuned.integer % (INT64_C(1) << MOST_BITS);
    else if (way == 1 && prober->numbers.count)
        memcpy(&number, hone_keyset_key(&prober->numbers, hone_random_below(random, prober->numbers.count)),
               sizeof number);
    if (hone_random_below(random, 2))
        number *= way == 2 ? INT64_C(1) << hone_random_below(random, 11) : 1 + (int64_t)hone_random_below(random, 8);
    return hone_int(number + (hone_random_below(random, 3) ? 0 : hone_random_below(random, 2) ? 1 : -1));
}

static bool is_served(const struct prober *prober, const struct hone_value *variables)
{
    const struct hone_policy_set *set = prober->set;
    for (const struct hone_candidate *candidate = set->candidates; candidate < set->candidates + set->policies.count;
         candidate++)
        if (!candidate->is_pinned && hone_size_rule_holds(&prober->sets->book.rules[candidate->rule], variables))
            return true;
    return false;
}

/* Adds to the unserved probes. */
static void probe(struct prober *prober)
{
    const struct hone_rulebook *book = &prober->sets->book;
    const struct hone_bucket *entries = &prober->set->entries;
    prober->unserved = hone_resize(prober->unserved, (size_t)(prober->unserved_count + PROBES) * book->variable_count,
                                   sizeof *prober->unserved);
    for (size_t i = 0; i < PROBES; i++) {
        struct hone_value *variables = prober->unserved + (size_t)prober->unserved_count * book->variable_count;
        hone_rulebook_bind(book, prober->sets->table->entries[entries->items[i % entries->count]].point, variables);
        for (uint32_t p = 0; p < book->part_count; p++)
            if (book->part_count == 1 || hone_random_below(&prober->random, 4))
                variables[p] = draw_part(prober, variables[p]);
        prober->unserved_count += !is_served(prober, variables);
    }
}

static void add_merit(struct prober *prober, const hone_choice *configuration, double merit)
{
    if (isnan(merit) || hone_policy_set_distrusts(prober->sets, prober->set, configuration))
        return;
    size_t number = hone_keyset_add(&prober->configurations, configuration, NULL);
    prober->merits = hone_reserve(prober->merits, &prober->merit_capacity, number + 1, sizeof *prober->merits);
    prober->merits[number] += merit;
}

/* A configuration that the header has anyway costs the user nothing, and so goes before all others. */
static void gather_configurations(struct prober *prober)
{
    const struct hone_policy_table *table = prober->sets->table;
    const struct hone_bucket *tuned = &prober->set->tuned;
    for (size_t i = 0; i < tuned->count; i++) {
        const struct hone_policy_entry *entry = &table->entries[tuned->items[i]];
        const struct hone_policy_search *search = entry->searches;
        uint32_t count = table->layout.parameter_count;
        hone_choice configuration[HONE_MAX_DIMENSIONS];
        add_merit(prober, entry->point, (double)tuned->count);
        for (size_t r = 0; r < search->rows.count; r++)
            if (hone_translate(&search->to_table, search->sweep->rows[search->rows.items[r]].point, 0, count,
                               configuration))
                add_merit(prober, configuration, 1 / (1 + fabs(hone_policy_loss(entry, configuration))));
    }
}

static bool find_best_of_each_rule(struct prober *prober, struct hone_error *error)
{
    prober->best_with_rule = hone_alloc(prober->configurations.count, sizeof *prober->best_with_rule);
    for (size_t c = 0, rule; c < prober->configurations.count; c++) {
        if (!hone_policy_set_find_rule(prober->sets, prober->set, hone_keyset_key(&prober->configurations, c), &rule,
                                       error))
            return false;
        bool is_new;
        size_t *best = &prober->best_with_rule[hone_keyset_add(&prober->rules, &rule, &is_new)];
        if (is_new)
            note_numbers(prober, rule);
        if (is_new || prober->merits[c] > prober->merits[*best])
            *best = c;
    }
    return true;
}

/* The losses are all within the cover's margin, and only break its ties. */
static bool add_fewest(struct prober *prober, struct hone_error *error)
{
    const struct hone_rulebook *book = &prober->sets->book;
    struct hone_cover cover = hone_cover_begin(prober->unserved_count, book->layout->parameter_count);
    for (size_t r = 0; r < prober->rules.count; r++) {
        size_t rule, best = prober->best_with_rule[r];
        memcpy(&rule, hone_keyset_key(&prober->rules, r), sizeof rule);
        for (uint32_t p = 0; p < prober->unserved_count; p++)
            if (hone_size_rule_holds(&book->rules[rule], prober->unserved + (size_t)p * book->variable_count))
                hone_cover_offer(&cover, p, hone_keyset_key(&prober->configurations, best),
                                 HONE_COVER_MARGIN / (1 + prober->merits[best]));
    }
    hone_cover_solve(&cover);
    bool added = true;
    for (uint32_t p = 0; added && p < prober->unserved_count; p++)
        added = !hone_cover_policy(&cover, p) ||
                hone_policy_set_add(prober->sets, prober->set, hone_cover_policy(&cover, p), error);
    hone_cover_free(&cover);
    return added;
}

static bool add_reserves(struct prober *prober, struct hone_error *error)
{
    for (size_t c = 0; c < prober->set->policies.count; c++) {
        const struct hone_candidate *candidate = &prober->set->candidates[c];
        if (!candidate->is_pinned && !prober->sets->book.rules[candidate->rule].term_count)
            return true;
        note_numbers(prober, candidate->rule);
    }
    probe(prober);
    if (!prober->unserved_count)
        return true;
    gather_configurations(prober);
    if (!find_best_of_each_rule(prober, error))
        return false;
    probe(prober); /* now with the numbers of all rules */
    return add_fewest(prober, error);
}

bool hone_policy_set_add_reserves(struct hone_policy_sets *sets, struct hone_policy_set *set, struct hone_error *error)
{
    struct prober prober = {sets, set, .numbers.key_bytes = sizeof(int64_t),
                            .configurations.key_bytes = set->policies.key_bytes, .rules.key_bytes = sizeof(size_t)};
    bool added = add_reserves(&prober, error);
    hone_keyset_clear(&prober.numbers);
    hone_keyset_clear(&prober.configurations);
    hone_keyset_clear(&prober.rules);
    free(prober.unserved);
    free(prober.merits);
    free(prober.best_with_rule);
    return added;
}
