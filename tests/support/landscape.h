/* Made-up search problems, and a stand-in for the engine that holds a strategy to its contract. */
#ifndef HONE_TESTS_SUPPORT_LANDSCAPE_H
#define HONE_TESTS_SUPPORT_LANDSCAPE_H

#include "core/base/keyset.h"
#include "strategies/strategy.h"

#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct landscape {
    struct hone_arena arena;
    struct hone_layout layout;
    struct hone_space *space;
};

/* Parameters p0, p1 and so on, from a list expression each. Both arrays end with NULL; `conditions` may be NULL. */
struct landscape *landscape_create(const char *const *values, const char *const *conditions, struct hone_shard shard);
void landscape_destroy(struct landscape *landscape);

typedef double landscape_cost(const struct hone_layout *layout, const hone_choice *configuration);

/* A time of 1 where every choice is a third of the way along its values, and more the further from there. */
landscape_cost landscape_bowl;

/* Zeroed but for `strategy`, `landscape` and `cost`, a run has seed 0 and one trial pending at a time. */
struct run {
    const struct hone_strategy_ops *strategy;
    const struct landscape *landscape;
    landscape_cost *cost;
    landscape_cost *second_cost;      /* NULL for one objective */
    landscape_cost *effort_s;         /* NULL is 1 */
    struct hone_strategy_setup setup; /* its space is filled in */
    size_t width;                     /* trials pending at a time; they are told in random order */

    struct hone_strategy *search;
    struct hone_keyset trials; /* in the order of their start */
    double best;               /* of the proposals that have been told */
    size_t failures;           /* among them */
    double spent_s;            /* their effort */
};

void run_start(struct run *run);

/* As the engine does with a resumed store and with the defaults. False, doing nothing, if it is a trial already. */
bool run_tell(struct run *run, const hone_choice *configuration);
bool run_claim(struct run *run, const hone_choice *configuration);

/* Asks once, and fails the test if the proposal is invalid or a repeat. */
bool run_ask(struct run *run, hone_choice *configuration);

/* Asks for up to `count` configurations and tells their costs. Returns how many there were. */
size_t run_search(struct run *run, size_t count);

/* Keeps `best`, `failures` and `spent_s`, and readies the run for another start. */
void run_end(struct run *run);

/* Starts, searches for `setup.budget` evaluations and ends. Returns the best cost. */
double run_whole(struct run run);

#endif
