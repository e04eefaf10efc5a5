/* Which ranks can work: they join, fall silent, come back and retire. */
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "engine/coordinator/state.h"

/* A rank sends a heartbeat every second, so after this long it is taken to be stuck. */
static const double silence_s = 10;

/* Deadlines are looked at this often. After a longer gap than `pause_s` the coordinator itself was held up, as when a
 * job is suspended, and that time is not held against anyone. */
static const double watch_interval_s = 0.25, pause_s = 2;

static void set_state(struct hone_coordinator *coordinator, uint32_t number, enum rank_state state)
{
    struct rank *rank = &coordinator->ranks[number];
    enum rank_state old = rank->state;
    rank->state = state;
    coordinator->starting += (state == RANK_STARTING) - (old == RANK_STARTING);
    if ((old == RANK_WORKING) == (state == RANK_WORKING))
        return;
    struct model *model = &coordinator->models[rank->model];
    if (state == RANK_WORKING) {
        model->working++;
        model->parallel += rank->parallel;
        model->first += rank->first;
        model->depth += rank->depth;
        hone_leases_note_room(coordinator, number);
    } else {
        model->working--;
        model->parallel -= rank->parallel;
        model->first -= rank->first;
        model->depth -= rank->depth;
        model->rank_lost_s = coordinator->now_s;
        hone_leases_take_back_all(coordinator, number);
    }
}

static uint32_t find_model(struct hone_coordinator *coordinator, const struct hone_device_info *device)
{
    uint32_t number = hone_sweep_add_model(coordinator->named_models, device);
    if (number < coordinator->model_count)
        return number;
    const struct hone_device_info *named = &coordinator->named_models->models[number];
    if (strcmp(named->model, device->model) != 0)
        hone_coordinator_note(coordinator, "%s differs in size from the first %s, so it gets a search of its own",
                              named->model, device->model);
    coordinator->port.add_model(coordinator->port.context, named);
    return hone_model_add(coordinator, named);
}

static void refuse_compiler(struct hone_coordinator *coordinator, uint32_t rank, const struct model *model,
                            const struct hone_device_info *device)
{
    if (model->active)
        hone_coordinator_fail(coordinator, HONE_FAULT_INPUT,
                              "rank %u compiles for %s with %s, and another rank with %s; load the same compiler on "
                              "every node",
                              rank, device->model, device->compiler, model->device.compiler);
    else
        hone_coordinator_fail(coordinator, HONE_FAULT_INPUT,
                              "the compiler has changed: the stored rows for %s are from %s, and this is %s; go back "
                              "to that, or add --fresh to move the store aside",
                              device->model, model->device.compiler, device->compiler);
}

/* How many proposals a rank may hold. It looks through all its tasks for each result, so it gets fewer proposals where
 * each is a task for many siblings. */
static uint32_t usable_depth(const struct hone_coordinator *coordinator, const struct rank *rank, uint32_t wanted)
{
    enum {
        MOST_SHARED_TRIALS = 4096
    };
    uint32_t depth = HONE_MAX(wanted, rank->parallel), sharing = coordinator->sharing_count;
    return sharing > 1 ? HONE_MIN(depth, HONE_MAX(MOST_SHARED_TRIALS / sharing, 2)) : depth;
}

void hone_ranks_join(struct hone_coordinator *coordinator, uint32_t number, const struct hone_ready *ready)
{
    struct rank *rank = &coordinator->ranks[number];
    if (rank->state != RANK_STARTING)
        return;
    rank->model = find_model(coordinator, &ready->device);
    struct model *model = &coordinator->models[rank->model];
    const char *offline = hone_offline_compiler_of(&coordinator->dependencies, &ready->device);
    if (strcmp(model->device.compiler, ready->device.compiler) != 0 &&
        !(offline && strcmp(offline, ready->device.compiler) == 0)) {
        refuse_compiler(coordinator, number, model, &ready->device);
        return;
    }
    rank->has_device = true;
    rank->parallel = HONE_MAX(ready->parallel, 1);
    rank->first = HONE_MAX(ready->first, 1);
    rank->depth = usable_depth(coordinator, rank, ready->depth);
    rank->device = XXH3_64bits(ready->device.uuid, strlen(ready->device.uuid)) | 1;
    hone_keyset_add(&coordinator->devices, &rank->device, NULL);
    coordinator->counts.compilers += ready->compilers;
    set_state(coordinator, number, RANK_WORKING);

    for (uint32_t v = 0; !model->active && v < coordinator->variant_count; v++)
        hone_search_open(coordinator, &model->searches[v]);
    model->active = true;
    if (coordinator->unreported_retirements)
        hone_coordinator_note(coordinator, "%u of the ranks retired: %s", coordinator->unreported_retirements,
                              coordinator->first_retirement.message);
    coordinator->unreported_retirements = 0;
}

void hone_ranks_take_pace(struct hone_coordinator *coordinator, uint32_t number, const struct hone_pace *pace)
{
    struct rank *rank = &coordinator->ranks[number];
    if (rank->state != RANK_WORKING)
        return;
    struct model *model = &coordinator->models[rank->model];
    model->depth -= rank->depth;
    rank->depth = usable_depth(coordinator, rank, pace->depth);
    model->depth += rank->depth;
    model->alone_s = pace->alone_s > 0 ? pace->alone_s : model->alone_s;
    hone_leases_note_room(coordinator, number);
}

void hone_ranks_name_compiler(struct hone_coordinator *coordinator, struct model *model)
{
    const struct hone_problem *problem = coordinator->setup.problem;
    const char *first = model->device.compiler; /* empty in a replay */
    if (model->has_named_compiler || !*first || !problem || !hone_language_is_cuda_or_hip(problem->program.language))
        return;
    model->has_named_compiler = true;
    const char *offline = hone_offline_compiler_of(&coordinator->dependencies, &model->device);
    if (offline && strcmp(offline, first) != 0)
        hone_coordinator_note(coordinator, "compiling with %s, as the quicker %s cannot; `hone check` says why",
                              offline, first);
    else
        hone_coordinator_note(coordinator, "compiling with %s", first);
}

void hone_ranks_take_dependency(struct hone_coordinator *coordinator, uint32_t number,
                                const struct hone_dependency *dependency)
{
    size_t count = coordinator->dependencies.count,
           found = hone_dependencies_add(&coordinator->dependencies, dependency);
    struct hone_bytes change = {0};
    if (found == count)
        coordinator->port.add_dependency(coordinator->port.context, dependency);
    else if (hone_dependency_agrees(&coordinator->dependencies.items[found], dependency, &change))
        return;
    else if (found < coordinator->stored_dependency_count)
        hone_coordinator_fail(coordinator, HONE_FAULT_INPUT,
                              "rank %u cannot add to the stored results, as for it %s; go back to that, or add --fresh "
                              "to move the store aside",
                              number, change.data);
    else
        hone_coordinator_fail(coordinator, HONE_FAULT_INPUT,
                              "the times of rank %u cannot be compared with another rank's, as for it %s; make that "
                              "the same for every rank",
                              number, change.data);
    hone_bytes_free(&change);
}

void hone_ranks_retire(struct hone_coordinator *coordinator, uint32_t number, const struct hone_failure *failure)
{
    if (coordinator->ranks[number].state == RANK_RETIRED)
        return;
    hone_suspects_add(coordinator, number, failure);
    set_state(coordinator, number, RANK_RETIRED);
    bool is_first = !coordinator->first_retirement.fault;
    bool is_news = is_first || strcmp(coordinator->first_retirement.message, failure->message) != 0;
    if (is_first)
        hone_fail(&coordinator->first_retirement, HONE_FAULT_UNAVAILABLE, "%s", failure->message);
    bool others_work = false;
    for (size_t m = 0; m < coordinator->model_count; m++)
        others_work |= coordinator->models[m].working > 0;
    if (others_work)
        hone_coordinator_note(coordinator, "rank %u retires%s%s", number, is_news ? ": " : " too",
                              is_news ? failure->message : "");
    else
        coordinator->unreported_retirements++;
}

void hone_ranks_hear(struct hone_coordinator *coordinator, uint32_t number, bool is_answer)
{
    struct rank *rank = &coordinator->ranks[number];
    rank->heard_s = coordinator->now_s;
    /* It was only slow. With the same patience its work would be taken from each rank in turn, for ever. */
    if (is_answer && rank->state == RANK_STALLED)
        coordinator->setup.patience_s =
            fmax(coordinator->setup.patience_s, 2 * (coordinator->now_s - rank->answered_s));
    if (is_answer)
        rank->answered_s = coordinator->now_s;
    if (rank->state == RANK_SILENT || (rank->state == RANK_STALLED && is_answer))
        set_state(coordinator, number, rank->has_device ? RANK_WORKING : RANK_STARTING);
}

static void watch_rank(struct hone_coordinator *coordinator, uint32_t number)
{
    const struct rank *rank = &coordinator->ranks[number];
    if (rank->state == RANK_SILENT || rank->state == RANK_RETIRED)
        return;
    if (coordinator->now_s - rank->heard_s > silence_s) {
        hone_coordinator_note(coordinator, "rank %u has been silent for %.0f s; its work goes to the others", number,
                              silence_s);
        set_state(coordinator, number, RANK_SILENT);
    } else if (rank->held && coordinator->now_s - rank->answered_s > coordinator->setup.patience_s &&
               coordinator->models[rank->model].working > 1) {
        hone_coordinator_note(coordinator, "rank %u has given no result for %.0f s; its work goes to the others",
                              number, coordinator->setup.patience_s);
        set_state(coordinator, number, RANK_STALLED);
    }
}

void hone_ranks_watch(struct hone_coordinator *coordinator)
{
    double gap_s = coordinator->now_s - coordinator->watched_s;
    if (gap_s < watch_interval_s)
        return;
    coordinator->watched_s = coordinator->now_s;
    for (uint32_t number = 0; number < coordinator->setup.rank_count; number++) {
        struct rank *rank = &coordinator->ranks[number];
        if (gap_s > pause_s)
            rank->heard_s = rank->answered_s = coordinator->now_s;
        /* It cannot answer while its tasks wait for another rank's vote, so that time does not count. */
        if (rank->state == RANK_WORKING && !rank->votes && coordinator->models[rank->model].votes)
            rank->answered_s = coordinator->now_s;
        watch_rank(coordinator, number);
    }
}
