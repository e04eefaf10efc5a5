#include "strategies/common/moves.h"

#include <string.h>

enum {
    MOST_VALUES_LISTED = 32,
    TRIES_AT_EACH_DISTANCE = 16,
    FURTHEST_DISTANCE = 4,
};

/* A valid configuration whose values can repair a move, and the parameters in which it differs, shuffled. */
struct donor {
    hone_choice choices[HONE_MAX_DIMENSIONS];
    uint32_t parameters[HONE_MAX_DIMENSIONS], count;
};

static bool find_donor(struct hone_history *history, const hone_choice *configuration, uint32_t moved,
                       struct donor *donor)
{
    donor->count = 0;
    if (!hone_history_pick(history, donor->choices))
        return false;
    for (uint32_t p = 0; p < history->parameter_count; p++) {
        if (p == moved || donor->choices[p] == configuration[p])
            continue;
        donor->parameters[donor->count++] = p;
        uint32_t *place = &donor->parameters[hone_random_below(&history->random, donor->count)];
        donor->parameters[donor->count - 1] = *place;
        *place = p;
    }
    return true;
}

/* Sets one parameter if the result is valid. */
static bool try_choice(const struct hone_space *space, uint32_t p, hone_choice choice, hone_choice *configuration)
{
    hone_choice before = configuration[p];
    configuration[p] = choice;
    if (hone_space_contains(space, configuration))
        return true;
    configuration[p] = before;
    return false;
}

/* Makes a forbidden move valid with values from the donor. It first tries each alone; then it copies them one by one
 * until the conditions hold, the moved parameter last, and undoes those that were not needed. */
static void repair(struct hone_history *history, uint32_t moved, const struct donor *donor, hone_choice *configuration)
{
    for (const uint32_t *p = donor->parameters; p < donor->parameters + donor->count; p++)
        if (try_choice(history->space, *p, donor->choices[*p], configuration))
            return;

    hone_choice before[HONE_MAX_DIMENSIONS];
    memcpy(before, configuration, history->configuration_bytes);
    uint32_t taken = 0;
    bool valid = false;
    for (; taken < donor->count && !valid; taken++) {
        configuration[donor->parameters[taken]] = donor->choices[donor->parameters[taken]];
        valid = hone_space_contains(history->space, configuration);
    }
    if (!valid)
        configuration[moved] = donor->choices[moved];
    for (const uint32_t *p = donor->parameters; p < donor->parameters + taken; p++)
        try_choice(history->space, *p, before[*p], configuration);
}

void hone_move_apply(struct hone_history *history, struct hone_move move, hone_choice *configuration)
{
    struct donor donor;
    if (try_choice(history->space, move.parameter, move.choice, configuration) ||
        !find_donor(history, configuration, move.parameter, &donor))
        return;
    configuration[move.parameter] = move.choice;
    repair(history, move.parameter, &donor, configuration);
}

static hone_choice other_choice(struct hone_random *random, hone_choice choice, uint32_t count)
{
    if (hone_random_below(random, 2))
        return (hone_choice)((choice + 1 + hone_random_below(random, count - 1)) % count);
    bool up = choice == 0 || (choice + 1 < count && hone_random_below(random, 2));
    return up ? choice + 1 : choice - 1;
}

void hone_move_randomly(struct hone_history *history, uint32_t count, hone_choice *configuration)
{
    uint32_t movable[HONE_MAX_DIMENSIONS], movable_count = 0;
    for (uint32_t p = 0; p < history->parameter_count; p++)
        if (history->parameters[p].count > 1)
            movable[movable_count++] = p;
    for (uint32_t i = 0; i < count && movable_count > 0; i++) {
        uint32_t p = movable[hone_random_below(&history->random, movable_count)];
        hone_choice choice = other_choice(&history->random, configuration[p], history->parameters[p].count);
        hone_move_apply(history, (struct hone_move){p, choice}, configuration);
    }
}

bool hone_move_to_fresh(struct hone_history *history, hone_choice *configuration)
{
    hone_choice moved[HONE_MAX_DIMENSIONS];
    for (uint32_t try = 0; try < FURTHEST_DISTANCE * TRIES_AT_EACH_DISTANCE; try++) {
        memcpy(moved, configuration, history->configuration_bytes);
        hone_move_randomly(history, 1 + try / TRIES_AT_EACH_DISTANCE, moved);
        if (hone_history_find(history, moved) == HONE_ABSENT) {
            memcpy(configuration, moved, history->configuration_bytes);
            return true;
        }
    }
    return false;
}

static void insert_anywhere(struct hone_move_list *list, struct hone_random *random, struct hone_move move)
{
    struct hone_move *last = HONE_APPEND(list->moves, list->count, list->capacity);
    struct hone_move *place = &list->moves[hone_random_below(random, list->count)];
    *last = *place;
    *place = move;
}

/* In each direction, one move of 1 step, one of 2 or 3, one of 4 to 7, and so on. */
static void insert_at_every_scale(struct hone_move_list *list, struct hone_random *random, struct hone_move stay,
                                  uint32_t count)
{
    for (uint64_t scale = 1; scale < count; scale *= 2) {
        uint64_t steps = scale + hone_random_below(random, scale);
        if (steps <= stay.choice)
            insert_anywhere(list, random, (struct hone_move){stay.parameter, (hone_choice)(stay.choice - steps)});
        if (stay.choice + steps < count)
            insert_anywhere(list, random, (struct hone_move){stay.parameter, (hone_choice)(stay.choice + steps)});
    }
}

void hone_move_list_fill(struct hone_history *history, const hone_choice *from, struct hone_move_list *list)
{
    list->count = 0;
    for (uint32_t p = 0; p < history->parameter_count; p++) {
        uint32_t count = history->parameters[p].count;
        if (count > MOST_VALUES_LISTED) {
            insert_at_every_scale(list, &history->random, (struct hone_move){p, from[p]}, count);
            continue;
        }
        for (hone_choice choice = 0; choice < count; choice++)
            if (choice != from[p])
                insert_anywhere(list, &history->random, (struct hone_move){p, choice});
    }
}
