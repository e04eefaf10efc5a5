/* Handing tasks out to ranks, and taking them back. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/coordinator/state.h"

/* Of a rank's share of the last tasks, beyond those that it works on at once, this much waits for whichever of many
 * ranks is free first. So none ends with a queue behind a slow task. */
static const double most_kept_back = 0.75;

static void send(const struct hone_coordinator *coordinator, uint32_t rank, const struct hone_message *message)
{
    coordinator->port.send(coordinator->port.context, rank, message);
}

void hone_leases_note_room(struct hone_coordinator *coordinator, uint32_t number)
{
    struct rank *rank = &coordinator->ranks[number];
    if (!rank->has_room)
        hone_queue_push(&coordinator->models[rank->model].with_room, number);
    rank->has_room = true;
}

void hone_leases_update(struct hone_coordinator *coordinator, uint32_t number)
{
    struct rank *rank = &coordinator->ranks[number];
    const struct model *model = &coordinator->models[rank->model];
    for (; rank->baselines_sent < model->baseline_count; rank->baselines_sent++)
        send(coordinator, number,
             &(struct hone_message){HONE_MESSAGE_BASELINE, .baseline = model->baselines[rank->baselines_sent]});
    for (uint32_t v = 0; rank->bounds_sent < model->bounds_version && v < coordinator->variant_count; v++) {
        const struct search *search = &model->searches[v];
        for (uint32_t c = 0; search->bounds_version > rank->bounds_sent && c < coordinator->case_count; c++)
            if (isfinite(search->standings.best_ms[c]))
                send(coordinator, number,
                     &(struct hone_message){HONE_MESSAGE_BOUNDS,
                                            .bounds = hone_standings_bounds(&search->standings, c)});
    }
    rank->bounds_sent = model->bounds_version;
}

void hone_leases_update_all(struct hone_coordinator *coordinator, uint32_t model)
{
    for (uint32_t number = 0; number < coordinator->setup.rank_count; number++)
        if (coordinator->ranks[number].state == RANK_WORKING && coordinator->ranks[number].model == model)
            hone_leases_update(coordinator, number);
}

void hone_leases_send_bounds(const struct hone_coordinator *coordinator, const struct search *search,
                             uint32_t case_index)
{
    struct hone_message message = {HONE_MESSAGE_BOUNDS,
                                   .bounds = hone_standings_bounds(&search->standings, case_index)};
    for (uint32_t number = 0; number < coordinator->setup.rank_count; number++)
        if (coordinator->ranks[number].state == RANK_WORKING && coordinator->ranks[number].model == search->model)
            send(coordinator, number, &message);
}

uint32_t hone_leases_least_loaded(const struct hone_coordinator *coordinator, uint32_t model)
{
    uint32_t least = HONE_NO_RANK;
    for (uint32_t number = 0; number < coordinator->setup.rank_count; number++) {
        const struct rank *rank = &coordinator->ranks[number];
        if (rank->state == RANK_WORKING && rank->model == model &&
            (least == HONE_NO_RANK || rank->held < coordinator->ranks[least].held))
            least = number;
    }
    return least;
}

/* Most of a vote's candidates are never tried, so the whole vote counts as one task. */
static bool is_load(const struct hone_open_task *task)
{
    return task->kind != HONE_TASK_VOTE || task->ordinal == 0;
}

static bool opens_vote(const struct hone_open_task *task)
{
    return task->kind == HONE_TASK_VOTE && task->ordinal == 0;
}

void hone_leases_hold(struct hone_coordinator *coordinator, struct hone_open_task *task, uint32_t number)
{
    struct rank *rank = &coordinator->ranks[number];
    if (!rank->held || (opens_vote(task) && !rank->votes))
        rank->answered_s = coordinator->now_s;
    rank->held += is_load(task);
    rank->votes += opens_vote(task);
    coordinator->models[rank->model].votes += opens_vote(task);
    task->holder = number;
}

static void release(struct hone_coordinator *coordinator, struct hone_open_task *task, uint32_t answerer)
{
    uint32_t holder = task->holder;
    if (holder == HONE_NO_RANK)
        return;
    if (holder != answerer && task->kind == HONE_TASK_MEASURE) {
        hone_choice point[HONE_MAX_DIMENSIONS];
        hone_standings_point(&hone_search_numbered(coordinator, task->search)->standings, task->trial, task->case_index,
                             point);
        struct hone_task dropped = {.id = task->id, .point = point};
        send(coordinator, holder, &(struct hone_message){HONE_MESSAGE_DROP, .tasks = {.items = &dropped, .count = 1}});
    }
    struct rank *rank = &coordinator->ranks[holder];
    rank->held -= is_load(task);
    rank->votes -= opens_vote(task);
    coordinator->models[rank->model].votes -= opens_vote(task);
    task->holder = HONE_NO_RANK;
    hone_leases_note_room(coordinator, holder);
}

void hone_leases_close(struct hone_coordinator *coordinator, struct hone_open_task *task, uint32_t answerer)
{
    struct search *search = hone_search_numbered(coordinator, task->search);
    search->open_tasks -= task->kind == HONE_TASK_MEASURE;
    coordinator->models[search->model].deferred_count -= task->turn == HONE_TURN_DEFERRED;
    release(coordinator, task, answerer);
    hone_task_table_close(&coordinator->task_table, task);
}

/* It keeps its id, so whichever rank answers first counts. */
void hone_leases_take_back(struct hone_coordinator *coordinator, struct hone_open_task *task)
{
    release(coordinator, task, HONE_NO_RANK);
    task->turn = HONE_TURN_ORDINARY;
    hone_queue_push(&coordinator->models[hone_search_numbered(coordinator, task->search)->model].waiting, task->id);
}

/* A vote or a playoff compares results of one device, so it cannot move to another: it starts again. */
void hone_leases_take_back_all(struct hone_coordinator *coordinator, uint32_t number)
{
    for (struct hone_open_task *task = NULL; (task = hone_task_table_next(&coordinator->task_table, task));) {
        if (task->holder != number)
            continue;
        struct search *search = hone_search_numbered(coordinator, task->search);
        if (task->kind == HONE_TASK_VOTE)
            hone_votes_cancel(coordinator, search, task->group);
        else if (task->kind == HONE_TASK_PLAYOFF)
            hone_playoff_cancel(coordinator, search);
        else
            hone_leases_take_back(coordinator, task);
    }
}

/* The head of the model's queue, once tasks that have been closed or must be deferred are off it. */
static struct hone_open_task *first_waiting(const struct hone_coordinator *coordinator, struct model *model)
{
    for (; model->waiting.count; hone_queue_pop(&model->waiting)) {
        struct hone_open_task *task = hone_task_table_find(&coordinator->task_table, hone_queue_peek(&model->waiting));
        if (!task)
            continue;
        const struct search *search = hone_search_numbered(coordinator, task->search);
        if (task->turn == HONE_TURN_DUE ||
            !hone_is_suspect(coordinator, search->model,
                             hone_keyset_key(&search->standings.configurations, task->trial)))
            return task;
        task->turn = HONE_TURN_DEFERRED;
        hone_queue_push(&model->deferred, task->id);
        model->deferred_count++;
    }
    return NULL;
}

static struct hone_open_task *readmit_deferred(const struct hone_coordinator *coordinator, struct model *model)
{
    struct hone_open_task *task = NULL;
    while (!task)
        task = hone_task_table_find(&coordinator->task_table, hone_queue_pop(&model->deferred));
    model->deferred_count--;
    task->turn = HONE_TURN_DUE;
    hone_queue_push(&model->waiting, task->id);
    return task;
}

/* The oldest waiting task of the model, or NULL. A deferred one comes only when all that are left are deferred. */
static struct hone_open_task *next_waiting(const struct hone_coordinator *coordinator, struct model *model)
{
    struct hone_open_task *oldest = first_waiting(coordinator, model);
    if (oldest || !model->deferred_count)
        return oldest;
    uint64_t left = 0;
    for (const struct search *search = model->searches; search < model->searches + coordinator->variant_count; search++)
        left += search->open_tasks + search->asked;
    return left == model->deferred_count ? readmit_deferred(coordinator, model) : NULL;
}

/* The tasks that are left, as a multiple of what the ranks want to hold. Near the end it shrinks all leases. */
static double fair_share(const struct hone_coordinator *coordinator, const struct model *model)
{
    double tasks = 0;
    for (const struct search *search = model->searches; search < model->searches + coordinator->variant_count;
         search++) {
        double coming = (double)search->asked + (coordinator->setup.strategy_learns ? 0 : hone_search_unasked(search));
        tasks += (double)search->open_tasks + coming * coordinator->case_count;
    }
    return tasks / (double)model->depth;
}

/* The tasks that one proposal makes, which share a binary. */
static size_t tasks_per_proposal(const struct hone_coordinator *coordinator)
{
    return (size_t)coordinator->case_count * coordinator->sharing_count;
}

/* How many tasks a rank may hold. */
static size_t lease_limit(const struct hone_coordinator *coordinator, const struct model *model,
                          const struct rank *rank, double share)
{
    double each = (double)tasks_per_proposal(coordinator);
    double fair = share * rank->depth, queued = fmax(fair - rank->parallel * each, 0);
    double kept = queued * (1 - 1.0 / model->working) * most_kept_back;
    return (size_t)ceil(fmin(fair - kept, rank->depth * each));
}

static bool are_of_one_proposal(const struct hone_coordinator *coordinator, const struct hone_open_task *a,
                                const struct hone_open_task *b)
{
    const struct hone_keyset *ours = &hone_search_numbered(coordinator, a->search)->standings.configurations;
    const struct hone_keyset *theirs = &hone_search_numbered(coordinator, b->search)->standings.configurations;
    return a->search / coordinator->sharing_count == b->search / coordinator->sharing_count &&
           memcmp(hone_keyset_key(ours, a->trial), hone_keyset_key(theirs, b->trial), ours->key_bytes) == 0;
}

/* The tasks of a proposal stay together. */
static void lease(struct hone_coordinator *coordinator, struct model *model, uint32_t number, size_t limit)
{
    const struct rank *rank = &coordinator->ranks[number];
    size_t length = coordinator->layout->count, most = limit - rank->held + tasks_per_proposal(coordinator);
    struct hone_task *tasks = hone_resize(NULL, most, sizeof *tasks);
    hone_choice *points = hone_resize(NULL, most * length, sizeof *points);
    double due_in_s = model->closing_s > 0 ? model->closing_s - coordinator->now_s : INFINITY;
    uint32_t count = 0;
    const struct hone_open_task *last = NULL;
    for (struct hone_open_task *task; count < most && (task = next_waiting(coordinator, model)); last = task) {
        if (rank->held >= limit && !(last && are_of_one_proposal(coordinator, task, last)))
            break;
        struct search *search = hone_search_numbered(coordinator, task->search);
        hone_queue_pop(&model->waiting);
        hone_leases_hold(coordinator, task, number);
        hone_standings_point(&search->standings, task->trial, task->case_index, points + count * length);
        tasks[count] = (struct hone_task){.id = task->id, .point = points + count * length, .due_in_s = due_in_s};
        count++;
    }
    hone_leases_update(coordinator, number);
    send(coordinator, number, &(struct hone_message){HONE_MESSAGE_MEASURE, .tasks = {.items = tasks, .count = count}});
    free(points);
    free(tasks);
}

void hone_leases_hand_out(struct hone_coordinator *coordinator, struct model *model)
{
    if (!model->working)
        return;
    double share = fair_share(coordinator, model);
    while (model->with_room.count && next_waiting(coordinator, model)) {
        uint32_t number = (uint32_t)hone_queue_peek(&model->with_room);
        struct rank *rank = &coordinator->ranks[number];
        size_t limit = lease_limit(coordinator, model, rank, share);
        if (rank->state == RANK_WORKING && rank->held < limit)
            lease(coordinator, model, number, limit);
        hone_queue_pop(&model->with_room);
        rank->has_room = false;
        if (rank->state == RANK_WORKING && rank->held < rank->depth * tasks_per_proposal(coordinator) &&
            !next_waiting(coordinator, model))
            hone_leases_note_room(coordinator, number);
    }
}
