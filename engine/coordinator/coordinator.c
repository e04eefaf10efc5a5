/* How the coordinator works. There is one search for each device model and variant (search.c). Each configuration that
 * its strategy proposes becomes a trial (standings.c) with one task for each case. Ranks hold tasks in batches, called
 * leases (leases.c), and each answer becomes a row. After a batch of events, hone_coordinator_step moves searches on:
 *
 *   DORMANT -> OPEN -> CLOSED <-> IN_PLAYOFF -> DONE
 *
 * A search opens when the first rank of its model joins, and closes when its space, budget or time is spent. One rank
 * then measures its leaders again (playoffs.c). If a leader fails or the rank is lost, the search is CLOSED again and
 * gets a new playoff. It is DONE without one if nothing is `ok`, if the stored playoff still holds, or if the time
 * limit has no room for one (playoff_time.c). An idle rank may begin the playoff while the search is OPEN and waits for
 * its last results; that counts only once the search has closed with the same finalists.
 *
 * The searches for the values of Select axes share proposals and winners, and close together (families.c).
 *
 * Points with the same expected output form a group, and no rank checks one before the group has a baseline (votes.c).
 * A group is WANTED once a task needs that, VOTING while one rank looks for it, and then SETTLED. That is for good,
 * unless its vote was postponed to the playoff.
 *
 * Only a WORKING rank holds tasks (ranks.c). One that falls SILENT, is STALLED or has RETIRED gives back all that it
 * holds: its measurements wait for other ranks, and its vote or playoff starts again. The first two can return.
 *
 * The sweep ends when every search that opened is DONE, and is partial if a DORMANT one has work left. It ends early on
 * a fault, when a model with work left has no rank, or when too much of the space disagrees with a vote (dissent.c).
 * These always hold:
 *  - A task has at most one holder. Its first answer closes it, and as no id is used again, a later one is ignored.
 *  - A row is replaced only if --retry names its status, if its code fails when a leader is run again, if a condition
 *    no longer refuses it, or if hone 0.1.0 or a postponed vote called it `wrong_output`. A search does not close
 *    before it has replaced all of the last kind.
 *  - All rows of a model are from one compiler and the same dependencies: a rank that has others ends the sweep.
 *  - A playoff is stored only if every entrant was `ok`, and any later row of its search voids it.
 *  - All that a later run needs goes to the store at once, so a sweep can go on after any interruption. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/coordinator/state.h"

/* How long a model with work left waits for one of its silent ranks to speak again. */
static const double rank_return_s = 30;

struct hone_coordinator *hone_coordinator_create(const struct hone_coordinator_setup *setup,
                                                 const struct hone_port *port, double now_s)
{
    struct hone_coordinator *coordinator = hone_alloc(1, sizeof *coordinator);
    *coordinator = (struct hone_coordinator){
        .setup = *setup,
        .port = *port,
        .layout = &setup->sweep->layout,
        .variant_count = hone_layout_variant_count(&setup->sweep->layout),
        .sibling_count = hone_layout_sibling_count(&setup->sweep->layout),
        .sharing_count = setup->strategy_learns ? 1 : hone_layout_sibling_count(&setup->sweep->layout),
        .case_count = hone_layout_case_count(&setup->sweep->layout),
        .is_resumed = setup->sweep->row_count > 0,
        .began_late = now_s >= setup->time_limit_s,
        .now_s = now_s,
        .watched_s = now_s,
        .ranks = hone_alloc(setup->rank_count, sizeof(struct rank)),
        .starting = setup->rank_count,
        .named_models = hone_sweep_create("", &setup->sweep->layout),
        .devices.key_bytes = sizeof(uint64_t),
    };
    coordinator->metrics = hone_arena_alloc(&coordinator->arena, setup->sweep->metric_count, sizeof(double));
    for (uint32_t rank = 0; rank < setup->rank_count; rank++)
        coordinator->ranks[rank].heard_s = now_s;
    for (size_t i = 0; i < setup->sweep->dependencies.count; i++)
        hone_dependencies_add(&coordinator->dependencies, &setup->sweep->dependencies.items[i]);
    coordinator->stored_dependency_count = coordinator->dependencies.count;
    hone_searches_restore(coordinator);
    return coordinator;
}

void hone_coordinator_destroy(struct hone_coordinator *coordinator)
{
    if (!coordinator)
        return;
    for (size_t m = 0; m < coordinator->model_count; m++)
        hone_model_free(coordinator, &coordinator->models[m]);
    free(coordinator->models);
    hone_sweep_destroy(coordinator->named_models);
    free(coordinator->ranks);
    free(coordinator->suspicions);
    hone_task_table_free(&coordinator->task_table);
    hone_keyset_clear(&coordinator->devices);
    hone_dependencies_free(&coordinator->dependencies);
    hone_arena_clear(&coordinator->arena);
    free(coordinator);
}

struct search *hone_search_numbered(const struct hone_coordinator *coordinator, uint32_t number)
{
    return &coordinator->models[number / coordinator->variant_count].searches[number % coordinator->variant_count];
}

void hone_coordinator_note(struct hone_coordinator *coordinator, const char *format, ...)
{
    char text[sizeof coordinator->outcome.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    coordinator->port.note(coordinator->port.context, text);
}

void hone_coordinator_fail(struct hone_coordinator *coordinator, enum hone_fault fault, const char *format, ...)
{
    struct hone_error error = {.fault = fault};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    if (!coordinator->ended)
        coordinator->outcome = error;
    coordinator->ended = true;
}

static void take_answer(struct hone_coordinator *coordinator, uint32_t rank, const struct hone_answer *answer)
{
    struct hone_open_task *task = hone_task_table_find(&coordinator->task_table, answer->task);
    if (!task)
        return;
    switch (task->kind) {
    case HONE_TASK_MEASURE:
        hone_search_answer(coordinator, task, rank, answer);
        break;
    case HONE_TASK_VOTE:
        hone_votes_answer(coordinator, task, rank, answer);
        break;
    case HONE_TASK_PLAYOFF:
        hone_playoff_answer(coordinator, task, rank, answer);
        break;
    }
}

void hone_coordinator_receive(struct hone_coordinator *coordinator, uint32_t rank, const struct hone_message *message,
                              double now_s)
{
    if (coordinator->ended)
        return;
    coordinator->now_s = now_s;
    hone_ranks_hear(coordinator, rank,
                    message->type == HONE_MESSAGE_RESULT || message->type == HONE_MESSAGE_VOTE_RESULT);
    switch (message->type) {
    case HONE_MESSAGE_READY:
        hone_ranks_join(coordinator, rank, &message->ready);
        break;
    case HONE_MESSAGE_PACE:
        hone_ranks_take_pace(coordinator, rank, &message->pace);
        break;
    case HONE_MESSAGE_DEPENDENCY:
        hone_ranks_take_dependency(coordinator, rank, &message->dependency);
        break;
    case HONE_MESSAGE_RESULT:
        take_answer(coordinator, rank, &message->answer);
        /* A rank that holds many tasks gets no lease for long, and would time losers as if they were contenders. */
        if (coordinator->ranks[rank].state == RANK_WORKING)
            hone_leases_update(coordinator, rank);
        break;
    case HONE_MESSAGE_VOTE_RESULT:
        hone_votes_vote_result(coordinator, &message->vote_result);
        break;
    case HONE_MESSAGE_RETIRE:
        hone_ranks_retire(coordinator, rank, &message->failure);
        break;
    case HONE_MESSAGE_FAULT:
        hone_coordinator_fail(coordinator, message->failure.fault, "%s", message->failure.message);
        break;
    case HONE_MESSAGE_ABANDONED:
        coordinator->counts.abandoned_s += message->abandoned_s;
        break;
    case HONE_MESSAGE_ALIVE:
        coordinator->port.send(coordinator->port.context, rank, message);
        break;
    default:
        break;
    }
}

static void note_dry_search(struct hone_coordinator *coordinator, const struct search *search)
{
    hone_coordinator_note(coordinator,
                          "a search on %s ends after %zu configurations, as random draws find no new one. Its space "
                          "is only sampled, so valid ones may be missed; run again with another --seed, or give the "
                          "parameters fewer values so that it can be listed",
                          coordinator->models[search->model].device.model, search->standings.configurations.count);
}

void hone_coordinator_propose(struct hone_coordinator *coordinator, uint32_t search_number,
                              const hone_choice *configuration)
{
    struct search *search = hone_search_numbered(coordinator, search_number);
    search->asked--;
    if (!configuration && !search->exhausted && !hone_space_is_listed(search->assignment->shard))
        note_dry_search(coordinator, search);
    search->exhausted |= !configuration;
    if (!configuration || search->phase != SEARCH_OPEN)
        return;
    hone_search_add_trial(coordinator, search, configuration);
    hone_family_share(coordinator, search, configuration);
}

/* Returns whether all its searches are done. */
static bool advance_model(struct hone_coordinator *coordinator, struct model *model)
{
    bool out_of_time = hone_playoffs_are_due(coordinator, model), done = true, may_close = true;
    bool awaits_result = out_of_time && hone_model_awaits_result(coordinator, model);
    if (!out_of_time || (awaits_result && !coordinator->counts.evaluated))
        hone_model_ask_ahead(coordinator, model);
    for (struct search *search = model->searches; search < model->searches + coordinator->variant_count; search++) {
        if (search->number % coordinator->sibling_count == 0)
            may_close = hone_family_advance(coordinator, search, out_of_time);
        if (search->phase == SEARCH_OPEN && may_close && !(awaits_result && (search->open_tasks || search->asked)))
            hone_search_close_if_done(coordinator, search, out_of_time);
        if (search->phase == SEARCH_OPEN && !search->unsettled)
            hone_playoff_begin_early(coordinator, search);
        if (search->phase == SEARCH_CLOSED && !search->unsettled)
            hone_playoff_begin(coordinator, search);
        if (search->unsettled && model->working)
            hone_votes_call(coordinator, search);
        done &= search->phase == SEARCH_DONE;
    }
    hone_leases_hand_out(coordinator, model);
    return done;
}

/* Whether a model with no working rank should still wait for one to come back. */
static bool may_return(const struct hone_coordinator *coordinator, const struct model *model)
{
    for (const struct rank *rank = coordinator->ranks; rank < coordinator->ranks + coordinator->setup.rank_count;
         rank++)
        if (rank->has_device && &coordinator->models[rank->model] == model && rank->state != RANK_RETIRED)
            return coordinator->now_s < model->rank_lost_s + rank_return_s;
    return false;
}

static void end_without_ranks(struct hone_coordinator *coordinator, const struct model *model)
{
    const char *cause = coordinator->first_retirement.message;
    if (model)
        hone_coordinator_fail(coordinator, HONE_FAULT_INTERRUPTED, "no rank with a working %s is left%s%s",
                              model->device.model, *cause ? ": " : "", cause);
    else
        hone_coordinator_fail(coordinator, HONE_FAULT_INTERRUPTED, "%s", *cause ? cause : "no rank has answered");
}

static void note_unfinished_models(struct hone_coordinator *coordinator)
{
    for (size_t m = 0; m < coordinator->model_count; m++) {
        struct model *model = &coordinator->models[m];
        bool out_of_time = hone_playoffs_are_due(coordinator, model), has_work = false;
        for (uint32_t v = 0; !model->active && v < coordinator->variant_count; v++)
            has_work |= hone_search_has_work(&model->searches[v], out_of_time);
        if (has_work)
            hone_coordinator_note(coordinator, "the search on %s is unfinished; run this command there too",
                                  model->device.model);
        coordinator->counts.is_partial |= has_work;
    }
}

bool hone_coordinator_step(struct hone_coordinator *coordinator, double now_s, struct hone_error *error)
{
    coordinator->now_s = now_s;
    if (!coordinator->ended)
        hone_ranks_watch(coordinator);
    bool any_active = false, going = coordinator->starting > 0;
    const struct model *without_ranks = NULL;
    for (size_t m = 0; m < coordinator->model_count && !coordinator->ended; m++) {
        struct model *model = &coordinator->models[m];
        any_active |= model->active;
        if (!model->active || advance_model(coordinator, model))
            continue;
        if (model->working || may_return(coordinator, model))
            going = true;
        else
            without_ranks = model;
    }
    if (!going && (without_ranks || !any_active))
        end_without_ranks(coordinator, without_ranks);
    if (!going && !coordinator->ended)
        note_unfinished_models(coordinator);
    coordinator->ended |= !going;
    if (coordinator->ended)
        *error = coordinator->outcome;
    return !coordinator->ended;
}

struct hone_coordinator_counts hone_coordinator_counts(const struct hone_coordinator *coordinator)
{
    struct hone_coordinator_counts counts = coordinator->counts;
    size_t workload_count = 0;
    bool searching = false;
    counts.devices = (uint32_t)coordinator->devices.count;
    for (uint32_t number = 0; number < coordinator->model_count * coordinator->variant_count; number++) {
        const struct search *search = hone_search_numbered(coordinator, number);
        if (search->phase == SEARCH_DORMANT)
            continue;
        counts.done += search->standings.complete_count;
        counts.planned +=
            (double)(search->standings.configurations.count + search->asked) + hone_search_unasked(search);
        counts.best_ms = search->standings.best_ms[0];
        workload_count += coordinator->case_count;
        searching |= search->phase == SEARCH_OPEN;
    }
    if (workload_count != 1 || isinf(counts.best_ms))
        counts.best_ms = NAN;
    counts.in_playoff = workload_count && !searching;
    return counts;
}

bool hone_coordinator_is_silent(const struct hone_coordinator *coordinator, uint32_t rank)
{
    return coordinator->ranks[rank].state == RANK_SILENT;
}
