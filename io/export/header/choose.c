/* One policy for the device models of an architecture. Times of different models are never compared, only speedups. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/device_model.h"
#include "io/export/header/table.h"

static const hone_choice *point_of(const struct hone_policy_search *search, const struct hone_place *place)
{
    return search->sweep->rows[place->main->row].point;
}

/* The objective in each case of a configuration, as the sweep's rows have it. */
static void find_values(const struct hone_policy_search *search, const hone_choice *configuration, double *values)
{
    const struct hone_sweep *sweep = search->sweep;
    uint32_t case_count = hone_layout_case_count(&sweep->layout);
    for (uint32_t c = 0; c < case_count; c++) {
        uint32_t workload = search->ranking->variant * case_count + c;
        size_t row = hone_sweep_find_at(sweep, search->ranking->model, configuration, workload);
        bool counts = row != HONE_ABSENT && sweep->rows[row].in_space;
        values[c] = counts ? hone_row_objective(sweep, &sweep->rows[row]) : NAN;
    }
}

/* Speedups are over the search's base, or else its winner. This one is by the sweep's rows. */
static struct hone_speedup swept_speedup(const struct hone_policy_search *search, const hone_choice *configuration)
{
    const struct hone_ranking *ranking = search->ranking;
    uint32_t case_count = hone_layout_case_count(&search->sweep->layout);
    double *values = hone_alloc(2 * (size_t)case_count, sizeof *values);
    find_values(search, configuration, values);
    find_values(search, point_of(search, ranking->base ? ranking->base : ranking->places), values + case_count);
    struct hone_speedup speedup = hone_score_speedup(search->sweep, values, values + case_count);
    free(values);
    return speedup;
}

/* Only a search of one case can have a winner and no base. */
static struct hone_speedup playoff_speedup(const struct hone_policy_search *search, const struct hone_place *place)
{
    if (search->ranking->base)
        return place->speedup;
    return hone_score_speedup(search->sweep, &place->main->value, &search->ranking->places[0].main->value);
}

/* The speedup of a configuration of the table in one search. NaN unless it is `ok` there. */
static struct hone_speedup speedup_in(const struct hone_policy_search *search, const hone_choice *configuration)
{
    const struct hone_ranking *ranking = search->ranking;
    uint32_t count = search->sweep->layout.parameter_count;
    hone_choice point[HONE_MAX_DIMENSIONS];
    if (!hone_translate(&search->from_table, configuration, 0, count, point))
        return (struct hone_speedup){NAN, NAN, NAN};
    if (!ranking->places[0].main->entrant)
        return swept_speedup(search, point);
    for (const struct hone_place *place = ranking->places; place < ranking->places + ranking->place_count; place++)
        if (place->main->entrant && memcmp(point_of(search, place), point, count * sizeof *point) == 0)
            return playoff_speedup(search, place);

    /* The playoff has measured the base again, so the sweep's speedups are on another scale. The winner links the
     * two, and a configuration that missed the playoff never passes it. */
    struct hone_speedup swept = swept_speedup(search, point);
    double link = fmax(swept.mean, swept_speedup(search, point_of(search, ranking->places)).mean);
    double winner = playoff_speedup(search, ranking->places).mean;
    return (struct hone_speedup){swept.least / link * winner, swept.mean / link * winner,
                                 swept.greatest / link * winner};
}

/* Over an entry's searches, for a point of one of them. On a partition it need only be `ok`. */
static double summed_speedup(const struct hone_policy_entry *entry, const struct hone_policy_search *search,
                             const hone_choice *point)
{
    hone_choice configuration[HONE_MAX_DIMENSIONS];
    hone_translate(&search->to_table, point, 0, search->sweep->layout.parameter_count, configuration);
    double sum = 0;
    for (size_t w = 0; w < entry->search_count && !isnan(sum); w++) {
        double mean = speedup_in(&entry->searches[w], configuration).mean;
        if (isnan(mean) || !entry->searches[w].is_partition)
            sum += mean;
    }
    return sum;
}

/* Makes a point of a search the entry's configuration, if it beats `best_sum`. */
static void offer(struct hone_policy_entry *entry, const struct hone_policy_search *search, const hone_choice *point,
                  double *best_sum)
{
    double sum = summed_speedup(entry, search, point);
    if (sum > *best_sum) {
        *best_sum = sum;
        hone_translate(&search->to_table, point, 0, search->sweep->layout.parameter_count, entry->point);
    }
}

/* Of the configurations that are `ok` on every model, takes the one with the best mean speedup. The models' winners go
 * first, and so win a tie. */
static bool find_best(struct hone_policy_entry *entry)
{
    const struct hone_policy_search *first = entry->searches;
    double best_sum = -INFINITY;
    for (const struct hone_policy_search *search = first; search < first + entry->search_count; search++)
        offer(entry, search, point_of(search, search->ranking->places), &best_sum);
    for (size_t r = 0; entry->search_count > 1 && r < first->rows.count; r++)
        offer(entry, first, first->sweep->rows[first->rows.items[r]].point, &best_sum);
    return best_sum > -INFINITY;
}

double hone_policy_loss(const struct hone_policy_entry *entry, const hone_choice *configuration)
{
    double most = -INFINITY;
    for (size_t s = 0; s < entry->search_count; s++) {
        const struct hone_policy_search *search = &entry->searches[s];
        double loss = hone_score_gain(playoff_speedup(search, search->ranking->places).mean,
                                      speedup_in(search, configuration).mean, true) -
                      1;
        if (isnan(loss))
            return NAN;
        most = search->is_partition ? most : fmax(most, loss);
    }
    return most;
}

void hone_policy_adopt(struct hone_policy_entry *entry, const hone_choice *configuration)
{
    memcpy(entry->point, configuration, entry->searches->sweep->layout.parameter_count * sizeof *configuration);
    for (size_t s = 0; s < entry->search_count; s++)
        entry->searches[s].speedup = speedup_in(&entry->searches[s], configuration);
}

static void mark_partitions(struct hone_policy_entry *entry)
{
    struct hone_policy_search *end = entry->searches + entry->search_count;
    for (struct hone_policy_search *search = entry->searches; search < end; search++)
        for (const struct hone_policy_search *other = entry->searches; other < end; other++)
            if (other != search && hone_are_gpus_of_one_name(&search->device, &other->device)) {
                hone_append_size_to_name(&search->device);
                search->is_partition |=
                    search->device.limits[HONE_LIMIT_COMPUTE_UNITS] < other->device.limits[HONE_LIMIT_COMPUTE_UNITS];
            }
}

bool hone_policy_choose(struct hone_policy_table *table, struct hone_policy_entry *entry, struct hone_error *error)
{
    mark_partitions(entry);
    if (!find_best(entry))
        return hone_fail(error, HONE_FAULT_SYSTEM,
                         "%s: no configuration is ok%s on all of the %zu device models of %s; tune them on the same "
                         "configurations, or export one of them",
                         entry->searches[0].path, hone_policy_workload(table, entry->point), entry->search_count,
                         entry->arch);
    for (struct hone_policy_search *search = entry->searches; search < entry->searches + entry->search_count;
         search++) {
        search->speedup = speedup_in(search, entry->point);
        if (search->is_partition)
            hone_export_warn(table->export,
                             "%s: the policy%s is not tuned for %s, as a selector cannot tell it from the larger GPU "
                             "of that name; for a header of its own, export a store that has only this model",
                             search->path, hone_policy_workload(table, entry->point), search->device.model);
        else if (isnan(summed_speedup(entry, search, point_of(search, &search->ranking->places[0]))))
            hone_export_warn(
                table->export, "%s: the winner%s on %s is left out, as it is not known to be ok on every model of %s",
                search->path, hone_policy_workload(table, entry->point), search->device.model, entry->arch);
    }
    return true;
}
