#include "engine/worker/task_queue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/problem/plan.h"

enum {
    VOTERS = 5,
    MOST_POSTPONEMENTS = 3, /* where every point is slow, each is time lost */
    LONGEST_STREAK = 64,    /* of trials on one workload while another's wait */
};

static const struct hone_layout *layout_of(const struct hone_agenda *agenda)
{
    return &agenda->setup->problem->layout;
}

static void send(const struct hone_agenda *agenda, const struct hone_message *message)
{
    if (!agenda->over)
        agenda->setup->outbox.send(agenda->setup->outbox.context, message);
}

void hone_agenda_give_up(struct hone_agenda *agenda, enum hone_message_type type, const struct hone_error *error,
                         uint64_t suspect)
{
    send(agenda, &(struct hone_message){.type = type, .trouble = {error->fault, error->message, suspect}});
    agenda->over = true;
}

void hone_agenda_init(struct hone_agenda *agenda, const struct hone_live_setup *setup)
{
    const struct hone_layout *layout = &setup->problem->layout;
    uint32_t workload_count = hone_layout_workload_count(layout);
    *agenda = (struct hone_agenda){
        .setup = setup,
        .measures.type = HONE_MESSAGE_MEASURE,
        .output_keys.key_bytes = layout->count * sizeof(hone_choice),
        .bounds = hone_alloc(workload_count, sizeof *agenda->bounds),
    };
    for (uint32_t i = 0; i < workload_count; i++)
        agenda->bounds[i] = (struct hone_bounds){i, INFINITY, INFINITY};
}

static void forget(struct hone_batch *batch, struct hone_chore *chore)
{
    size_t at = 0;
    while (batch->chores[at] != chore)
        at++;
    batch->voters -= at < batch->voters;
    memmove(batch->chores + at, batch->chores + at + 1, (--batch->count - at) * sizeof(struct hone_chore *));
    hone_build_release(chore->build);
    free(chore->refusal);
    free(chore);
}

static void clear(struct hone_batch *batch)
{
    while (batch->count)
        forget(batch, batch->chores[batch->count - 1]);
    free(batch->chores);
}

static void close_batch(struct hone_agenda *agenda, struct hone_batch *batch)
{
    size_t at = 0;
    while (agenda->batches[at] != batch)
        at++;
    memmove(agenda->batches + at, agenda->batches + at + 1, (--agenda->batch_count - at) * sizeof(struct hone_batch *));
    clear(batch);
    free(batch);
}

void hone_agenda_free(struct hone_agenda *agenda)
{
    clear(&agenda->measures);
    while (agenda->batch_count)
        close_batch(agenda, agenda->batches[0]);
    for (size_t i = 0; i < agenda->authority_count; i++) {
        free(agenda->authorities[i]->point);
        hone_bytes_free(&agenda->authorities[i]->sample);
        free(agenda->authorities[i]);
    }
    hone_builds_free(&agenda->builds);
    hone_keyset_clear(&agenda->output_keys);
    free(agenda->batches);
    free(agenda->authorities);
    free(agenda->bounds);
}

static void add_chores(const struct hone_agenda *agenda, struct hone_batch *batch, const struct hone_tasks *tasks)
{
    size_t point_bytes = layout_of(agenda)->count * sizeof(hone_choice);
    for (const struct hone_task *task = tasks->items; task < tasks->items + tasks->count; task++) {
        struct hone_chore *chore = hone_alloc(1, sizeof *chore + point_bytes);
        chore->id = task->id;
        chore->workload = hone_layout_workload(layout_of(agenda), task->point);
        memcpy(chore->point, task->point, point_bytes);
        *HONE_APPEND(batch->chores, batch->count, batch->capacity) = chore;
    }
}

static void add_batch(struct hone_agenda *agenda, const struct hone_message *message)
{
    struct hone_batch *batch = hone_alloc(1, sizeof *batch);
    batch->type = message->type;
    batch->first_id = message->tasks.count ? message->tasks.items[0].id : 0;
    batch->defaults_first = message->tasks.defaults_first;
    add_chores(agenda, batch, &message->tasks);
    *HONE_APPEND(agenda->batches, agenda->batch_count, agenda->batch_capacity) = batch;
}

static void add_authority(struct hone_agenda *agenda, const struct hone_baseline *baseline)
{
    hone_choice key[HONE_MAX_DIMENSIONS];
    hone_layout_output_key(layout_of(agenda), baseline->point, key);
    bool added;
    size_t number = hone_keyset_add(&agenda->output_keys, key, &added);
    if (!added)
        return;
    struct hone_authority *authority = hone_alloc(1, sizeof *authority);
    authority->number = (uint32_t)number;
    authority->point = hone_duplicate(baseline->point, layout_of(agenda)->count, sizeof(hone_choice));
    hone_bytes_append(&authority->sample, baseline->sample, baseline->sample_bytes);
    *HONE_APPEND(agenda->authorities, agenda->authority_count, agenda->authority_capacity) = authority;
}

static void drop(struct hone_batch *measures, uint64_t id)
{
    for (size_t i = measures->count; i-- > 0;) {
        struct hone_chore *chore = measures->chores[i];
        chore->dropped |= chore->id == id;
        if (chore->dropped && !chore->on_trial)
            forget(measures, chore);
    }
}

void hone_agenda_receive(struct hone_agenda *agenda, const struct hone_message *message)
{
    switch (message->type) {
    case HONE_MESSAGE_MEASURE:
        add_chores(agenda, &agenda->measures, &message->tasks);
        break;
    case HONE_MESSAGE_PLAYOFF:
    case HONE_MESSAGE_VOTE:
        add_batch(agenda, message);
        break;
    case HONE_MESSAGE_DROP:
        for (uint32_t i = 0; i < message->tasks.count; i++)
            drop(&agenda->measures, message->tasks.items[i].id);
        break;
    case HONE_MESSAGE_BASELINE:
        add_authority(agenda, &message->baseline);
        break;
    case HONE_MESSAGE_BOUNDS: {
        struct hone_bounds *bounds = &agenda->bounds[message->bounds.workload];
        bounds->best_ms = fmin(bounds->best_ms, message->bounds.best_ms);
        bounds->loser_ms = message->bounds.loser_ms;
        break;
    }
    default:
        break;
    }
}

/* What the problem itself names is the user's to mend. A baseline that won a vote elsewhere casts doubt on this rank.
 */
static void fail_trusted(struct hone_agenda *agenda, const hone_choice *point, bool is_input, enum hone_status status,
                         const char *reason)
{
    const struct hone_problem *problem = agenda->setup->problem;
    struct hone_bytes values = {0};
    hone_layout_format(&problem->layout, point, 0, problem->layout.count, &values);
    struct hone_error error;
    if (is_input)
        hone_fail(&error, HONE_FAULT_INPUT,
                  "%s: KernelSpecification.%s gives no expected output at %s; mend it: %s: %s", problem->path,
                  problem->oracle == HONE_ORACLE_KERNEL ? "ReferenceKernel" : "Baseline", hone_bytes_text(&values),
                  hone_status_names[status], reason);
    else
        hone_fail(&error, HONE_FAULT_UNAVAILABLE, "the baseline %s does not work on this rank: %s: %s",
                  hone_bytes_text(&values), hone_status_names[status], reason);
    hone_bytes_free(&values);
    hone_agenda_give_up(agenda, is_input ? HONE_MESSAGE_FAULT : HONE_MESSAGE_RETIRE, &error, 0);
}

void hone_agenda_blame_authority(struct hone_agenda *agenda, const struct hone_authority *authority,
                                 enum hone_status status, const char *reason)
{
    fail_trusted(agenda, authority->point, agenda->setup->problem->oracle == HONE_ORACLE_KERNEL, status, reason);
}

static void answer(struct hone_agenda *agenda, struct hone_batch *batch, struct hone_chore *chore,
                   const struct hone_outcome *outcome)
{
    struct hone_answer sent = {chore->id, outcome->result, outcome->misfit, outcome->kernel_times,
                               outcome->kernel_count};
    struct hone_bounds *bounds = &agenda->bounds[chore->workload];
    sent.result.compile_ms = 0;
    if (chore->build) {
        sent.result.compile_ms = chore->build->unclaimed_ms;
        chore->build->unclaimed_ms = 0;
        if (chore->build->binary.log.size && !*sent.result.log)
            sent.result.log = chore->build->binary.log.data;
    }
    if (chore->build && sent.result.status == HONE_STATUS_OK) {
        bounds->best_ms = fmin(bounds->best_ms, sent.result.time_ms);
        chore->build->contender |= sent.result.time_ms <= bounds->loser_ms;
    }
    if (batch->type == HONE_MESSAGE_VOTE && agenda->setup->problem->oracle == HONE_ORACLE_BASELINE)
        fail_trusted(agenda, chore->point, true, sent.result.status, sent.result.message);
    send(agenda, &(struct hone_message){.type = HONE_MESSAGE_RESULT, .answer = sent});
    batch->rejected++;
    forget(batch, chore);
}

static struct hone_build *want(struct hone_agenda *agenda, const struct hone_program *program, const hone_choice *point,
                               enum hone_urgency urgency, struct hone_error *error)
{
    const struct hone_problem *problem = agenda->setup->problem;
    const struct hone_backend *backend =
        program == problem->reference ? hone_rig_reference_backend(problem, agenda->backend) : agenda->backend;
    struct hone_arena arena = {0};
    struct hone_plan plan;
    struct hone_source source;
    struct hone_build *build = NULL;
    if (hone_plan_create(problem, program, point, &agenda->device, &arena, &plan, error) &&
        hone_plan_source(problem, program, point, &agenda->device, &plan, &arena, &source, error))
        build = hone_builds_want(&agenda->builds, backend, &source, &arena, urgency);
    hone_arena_clear(&arena);
    return build;
}

static void want_chore(struct hone_agenda *agenda, struct hone_chore *chore, enum hone_urgency urgency)
{
    if (chore->build || chore->refusal)
        return;
    struct hone_error error;
    chore->build = want(agenda, &agenda->setup->problem->program, chore->point, urgency, &error);
    if (!chore->build)
        chore->refusal = hone_duplicate(&error, 1, sizeof error);
}

static bool has_binary(const struct hone_build *build)
{
    return build && build->state == HONE_BUILD_DONE && build->binary.compiled;
}

static bool was_rejected(const struct hone_build *build)
{
    return build && build->state == HONE_BUILD_DONE && !build->binary.compiled;
}

/* Returns whether it has answered the chore. */
static bool answer_if_hopeless(struct hone_agenda *agenda, struct hone_batch *batch, struct hone_chore *chore)
{
    if (!chore->refusal && !was_rejected(chore->build))
        return false;
    struct hone_outcome outcome = {
        .result = hone_result_blank(chore->refusal ? HONE_STATUS_UNSUPPORTED : HONE_STATUS_COMPILE_ERROR),
        .misfit = chore->refusal && chore->refusal->fault != HONE_FAULT_REFUSED,
    };
    struct hone_bytes line = {0};
    if (!chore->refusal)
        hone_first_error(hone_bytes_text(&chore->build->binary.log), &line);
    outcome.result.message = chore->refusal ? chore->refusal->message : line.data;
    answer(agenda, batch, chore, &outcome);
    hone_bytes_free(&line);
    return true;
}

static bool needs_authority(const struct hone_agenda *agenda)
{
    return agenda->setup->settings.verify && agenda->setup->problem->oracle != HONE_ORACLE_NONE;
}

static void want_authority(struct hone_agenda *agenda, struct hone_chore *chore)
{
    const struct hone_problem *problem = agenda->setup->problem;
    if (!chore->authority) {
        hone_choice key[HONE_MAX_DIMENSIONS];
        hone_layout_output_key(&problem->layout, chore->point, key);
        size_t number = hone_keyset_find(&agenda->output_keys, key);
        if (number == HONE_ABSENT)
            return;
        chore->authority = agenda->authorities[number];
    }
    struct hone_authority *authority = chore->authority;
    struct hone_error error;
    if (!authority->build)
        authority->build = want(agenda, problem->oracle == HONE_ORACLE_KERNEL ? problem->reference : &problem->program,
                                authority->point, HONE_URGENCY_AWAITED, &error);
    if (!authority->build) {
        hone_agenda_blame_authority(agenda, authority, HONE_STATUS_UNSUPPORTED, error.message);
    } else if (was_rejected(authority->build)) {
        struct hone_bytes line = {0};
        hone_first_error(hone_bytes_text(&authority->build->binary.log), &line);
        hone_agenda_blame_authority(agenda, authority, HONE_STATUS_COMPILE_ERROR, line.data);
        hone_bytes_free(&line);
    }
}

static void review_chores(struct hone_agenda *agenda, struct hone_batch *batch, enum hone_urgency urgency)
{
    for (size_t i = 0; i < batch->count && !agenda->over;) {
        struct hone_chore *chore = batch->chores[i];
        want_chore(agenda, chore, urgency);
        if (answer_if_hopeless(agenda, batch, chore))
            continue;
        if (needs_authority(agenda))
            want_authority(agenda, chore);
        i++;
    }
}

/* A vote may have many candidates and need five. Each that fails has one more compiled ahead. */
static void review_vote(struct hone_agenda *agenda, struct hone_batch *vote)
{
    do {
        for (size_t i = vote->voters; i < HONE_MIN(vote->count, VOTERS + vote->rejected); i++)
            want_chore(agenda, vote->chores[i], HONE_URGENCY_AWAITED);
    } while (vote->voters < HONE_MIN(vote->count, VOTERS) &&
             answer_if_hopeless(agenda, vote, vote->chores[vote->voters]));
    if (!vote->count)
        send(agenda, &(struct hone_message){.type = HONE_MESSAGE_VERDICT, .verdict.vote = vote->first_id});
}

void hone_agenda_review(struct hone_agenda *agenda)
{
    for (size_t i = 0; i < agenda->batch_count;) {
        struct hone_batch *batch = agenda->batches[i];
        if (batch->type == HONE_MESSAGE_VOTE)
            review_vote(agenda, batch);
        else
            review_chores(agenda, batch, HONE_URGENCY_AWAITED);
        if (batch->count)
            i++;
        else
            close_batch(agenda, batch);
    }
    drop(&agenda->measures, 0);
    review_chores(agenda, &agenda->measures, HONE_URGENCY_ORDINARY);
}

static bool is_rival(const struct hone_chore *first, const struct hone_chore *other)
{
    return first->workload == other->workload && !first->apart && !other->apart;
}

static struct hone_trial *make_trial(enum hone_request_kind kind, struct hone_batch *batch,
                                     struct hone_chore *const *chores, size_t count)
{
    struct hone_trial *trial = hone_alloc(1, sizeof *trial + count * sizeof(struct hone_chore *));
    trial->kind = kind;
    trial->batch = batch;
    for (size_t i = 0; i < count; i++) {
        if (!i || is_rival(chores[0], chores[i])) {
            chores[i]->on_trial = true;
            trial->chores[trial->count++] = chores[i];
        }
    }
    return trial;
}

static bool can_run(const struct hone_agenda *agenda, const struct hone_chore *chore)
{
    return !chore->on_trial && !chore->dropped && has_binary(chore->build) &&
           (!needs_authority(agenda) || (chore->authority && has_binary(chore->authority->build)));
}

static struct hone_trial *next_of_vote(struct hone_batch *vote)
{
    if (vote->voters < HONE_MIN(vote->count, VOTERS)) {
        struct hone_chore *const *candidate = &vote->chores[vote->voters];
        bool ready = !(*candidate)->on_trial && has_binary((*candidate)->build);
        return ready ? make_trial(HONE_REQUEST_AUDITION, vote, candidate, 1) : NULL;
    }
    if (vote->chores[0]->on_trial)
        return NULL;
    struct hone_trial *trial = make_trial(HONE_REQUEST_VOTE, vote, vote->chores, vote->voters);
    trial->defaults_vote = vote->defaults_first && vote->chores[0]->id == vote->first_id;
    return trial;
}

static struct hone_trial *next_of_playoff(const struct hone_agenda *agenda, struct hone_batch *playoff)
{
    for (size_t i = 0; i < playoff->count; i++)
        if ((!i || is_rival(playoff->chores[0], playoff->chores[i])) && !can_run(agenda, playoff->chores[i]))
            return NULL;
    return make_trial(HONE_REQUEST_PLAYOFF, playoff, playoff->chores, playoff->count);
}

/* Whether another task could give this one's workload its first `ok`. */
static bool has_pacemaker(const struct hone_agenda *agenda, const struct hone_chore *chore)
{
    if (isfinite(agenda->bounds[chore->workload].best_ms))
        return false;
    if (agenda->awaits_neighbours)
        return true;
    for (size_t i = 0; i < agenda->measures.count; i++) {
        const struct hone_chore *other = agenda->measures.chores[i];
        if (other != chore && other->workload == chore->workload && !other->postponed && !other->dropped)
            return true;
    }
    return false;
}

bool hone_agenda_postpone(struct hone_agenda *agenda, const struct hone_trial *trial)
{
    struct hone_chore *chore = trial->chores[0];
    if (trial->kind != HONE_REQUEST_MEASURE || chore->postponed || agenda->postponements == MOST_POSTPONEMENTS ||
        isfinite(agenda->bounds[chore->workload].best_ms))
        return false;
    agenda->awaits_neighbours = agenda->setup->seat.local_count > 1;
    chore->postponed = has_pacemaker(agenda, chore);
    agenda->postponements += chore->postponed;
    return chore->postponed;
}

/* The oldest that can run, but rather one whose buffers and expected output the runner has just used. */
static struct hone_trial *next_measure(struct hone_agenda *agenda)
{
    struct hone_chore *oldest = NULL, *alike = NULL;
    for (size_t i = 0; i < agenda->measures.count && !alike; i++) {
        struct hone_chore *chore = agenda->measures.chores[i];
        if (!can_run(agenda, chore) || (chore->postponed && has_pacemaker(agenda, chore)))
            continue;
        oldest = oldest ? oldest : chore;
        if (chore->workload == agenda->last_workload && chore->authority == agenda->last_authority)
            alike = chore;
    }
    if (!oldest)
        return NULL;
    struct hone_chore *chosen = alike && agenda->streak < LONGEST_STREAK ? alike : oldest;
    agenda->streak = chosen == oldest ? 0 : agenda->streak + 1;
    agenda->last_workload = chosen->workload;
    agenda->last_authority = chosen->authority;
    return make_trial(HONE_REQUEST_MEASURE, &agenda->measures, &chosen, 1);
}

struct hone_trial *hone_agenda_next(struct hone_agenda *agenda)
{
    for (size_t i = 0; i < agenda->batch_count; i++) {
        struct hone_batch *batch = agenda->batches[i];
        struct hone_trial *trial =
            batch->type == HONE_MESSAGE_VOTE ? next_of_vote(batch) : next_of_playoff(agenda, batch);
        if (trial)
            return trial;
    }
    return next_measure(agenda);
}

static void end_trial(struct hone_trial *trial)
{
    for (uint32_t i = 0; i < trial->count; i++)
        trial->chores[i]->on_trial = false;
}

void hone_agenda_set_apart(struct hone_trial *trial, uint32_t entry)
{
    trial->chores[entry]->apart = true;
    if (trial->kind != HONE_REQUEST_VOTE)
        return;
    forget(trial->batch, trial->chores[entry]);
    trial->chores[entry] = trial->chores[--trial->count];
}

void hone_agenda_withdraw(struct hone_trial *trial)
{
    end_trial(trial);
    free(trial);
}

void hone_agenda_conclude(struct hone_agenda *agenda, struct hone_trial *trial, const struct hone_outcome *outcomes)
{
    end_trial(trial);
    for (uint32_t i = 0; i < trial->count; i++) {
        if (trial->kind == HONE_REQUEST_AUDITION && outcomes[i].result.status == HONE_STATUS_OK) {
            trial->chores[i]->build->contender = true;
            trial->batch->voters++;
        } else {
            answer(agenda, trial->batch, trial->chores[i], &outcomes[i]);
        }
    }
    free(trial);
}

void hone_agenda_elect(struct hone_agenda *agenda, struct hone_trial *trial, uint32_t winner, const void *sample,
                       size_t sample_bytes)
{
    struct hone_verdict verdict = {trial->batch->first_id, trial->chores[winner]->id, sample, sample_bytes};
    send(agenda, &(struct hone_message){.type = HONE_MESSAGE_VERDICT, .verdict = verdict});
    close_batch(agenda, trial->batch);
    free(trial);
}

void hone_agenda_blame(struct hone_agenda *agenda, struct hone_trial *trial, uint32_t entry,
                       const struct hone_result *result)
{
    end_trial(trial);
    answer(agenda, trial->batch, trial->chores[entry], &(struct hone_outcome){.result = *result});
    free(trial);
}
