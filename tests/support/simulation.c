#include "tests/support/simulation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/clock.h"
#include "strategies/strategy.h"

enum {
    VOTE_RUNS = 40, /* of the defaults, that a rank expects a whole vote to take */
};

/* The coordinator looks for messages this often while none come. */
static const double poll_s = 0.0005, longest_poll_s = 0.1;

/* A message on its way to the coordinator. */
struct arrival {
    double time_s;
    uint64_t order;
    uint32_t rank;
    bool is_heartbeat;
    struct hone_bytes bytes;
};

/* A task that waits for its baseline. */
struct parked {
    enum hone_message_type lease;
    uint64_t id;
    hone_choice point[HONE_MAX_DIMENSIONS];
};

struct simulated_rank {
    struct hone_keyset output_keys; /* of the baselines that it has */
    struct hone_keyset compiled;
    struct parked *parked;
    size_t parked_count, parked_capacity;
    double free_s;
    bool broken;
    struct hone_bytes batch; /* from the coordinator, not yet sent */
};

struct proposal {
    uint32_t search;
    uint32_t count;
};

struct simulation {
    const struct scenario *scenario;
    struct history history;
    struct hone_coordinator *coordinator;
    struct hone_assignment *assignments;
    const struct hone_strategy_ops *ops;
    struct hone_strategy **strategies;
    struct simulated_rank *ranks;
    uint32_t *addressed; /* ranks with a batch */
    struct arrival *heap;
    struct proposal *asks;
    size_t strategy_capacity, addressed_count, heap_count, heap_capacity, ask_count, ask_capacity;
    uint64_t order, pending;
    double now_s;
    struct hone_arena arena;
};

static bool is_before(const struct arrival *a, const struct arrival *b)
{
    return a->time_s < b->time_s || (a->time_s == b->time_s && a->order < b->order);
}

static void push(struct simulation *simulation, struct arrival arrival)
{
    arrival.order = simulation->order++;
    HONE_APPEND(simulation->heap, simulation->heap_count, simulation->heap_capacity)->order = 0;
    size_t at = simulation->heap_count - 1;
    for (; at && is_before(&arrival, &simulation->heap[(at - 1) / 2]); at = (at - 1) / 2)
        simulation->heap[at] = simulation->heap[(at - 1) / 2];
    simulation->heap[at] = arrival;
}

static struct arrival pop(struct simulation *simulation)
{
    struct arrival *heap = simulation->heap, first = heap[0], last = heap[--simulation->heap_count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < simulation->heap_count; at = child) {
        child += child + 1 < simulation->heap_count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

static void speak(struct simulation *simulation, uint32_t rank, double time_s, const struct hone_message *message)
{
    const struct scenario *scenario = simulation->scenario;
    if (rank && rank == scenario->frozen_rank && time_s >= scenario->freeze_s)
        time_s = fmax(time_s, scenario->thaw_s > 0 ? scenario->thaw_s : INFINITY);
    struct arrival arrival = {time_s + scenario->delay_s, .rank = rank,
                              .is_heartbeat = message->type == HONE_MESSAGE_ALIVE};
    hone_message_encode(message, scenario->sweep->layout.count, &arrival.bytes);
    push(simulation, arrival);
}

static struct fate fate_of(const struct simulation *simulation, uint32_t rank, enum hone_message_type lease,
                           const hone_choice *point)
{
    return simulation->scenario->fate(&(struct simulated_task){rank, point, lease, simulation->scenario->seed});
}

/* Returns whether the task was `ok`. In a vote only failures are answered. */
static bool work(struct simulation *simulation, uint32_t number, enum hone_message_type lease,
                 const struct hone_task *task)
{
    struct simulated_rank *rank = &simulation->ranks[number];
    struct fate fate = fate_of(simulation, number, lease, task->point);
    double arrival_s = simulation->now_s + simulation->scenario->delay_s;
    bool was_idle = rank->free_s < arrival_s;
    rank->free_s = fmax(rank->free_s, arrival_s) + fate.work_s;
    simulation->history.measured += lease == HONE_MESSAGE_MEASURE;
    rank->compiled.key_bytes = simulation->scenario->sweep->layout.parameter_count * sizeof(hone_choice);
    bool is_new = false;
    if (lease == HONE_MESSAGE_MEASURE)
        hone_keyset_add(&rank->compiled, task->point, &is_new);
    simulation->history.compiles += is_new;
    simulation->history.work_s += lease == HONE_MESSAGE_MEASURE ? fate.work_s : 0;

    struct hone_message answer = {
        HONE_MESSAGE_RESULT,
        .answer = {.task = task->id, .result = hone_result_blank(fate.status), .bad_input = fate.bad_input}};
    answer.answer.result.time_ms = fate.status == HONE_STATUS_OK ? fate.time_ms : NAN;
    answer.answer.result.max_error = fate.max_error;
    answer.answer.is_starved = was_idle;
    answer.answer.identity = fate.identity;
    answer.answer.result.input_sets = 2;
    answer.answer.result.wrong_signature = fate.wrong_signature != 0 ? fate.wrong_signature : NAN;
    answer.answer.result.message = fate.status == HONE_STATUS_OK ? "" : "as planned";
    if (fate.breaks_device) {
        rank->broken = true;
        simulation->history.retired++;
        answer =
            (struct hone_message){HONE_MESSAGE_RETIRE, .failure = {HONE_FAULT_DEVICE, "the device is gone", task->id}};
    }
    if (lease != HONE_MESSAGE_VOTE || fate.status != HONE_STATUS_OK || fate.breaks_device)
        speak(simulation, number, rank->free_s, &answer);
    return fate.status == HONE_STATUS_OK;
}

static void work_or_park(struct simulation *simulation, uint32_t number, enum hone_message_type lease,
                         const struct hone_task *task)
{
    struct simulated_rank *rank = &simulation->ranks[number];
    const struct hone_layout *layout = &simulation->scenario->sweep->layout;
    hone_choice key[HONE_MAX_DIMENSIONS];
    hone_layout_output_key(layout, task->point, key);
    if (rank->broken)
        return;
    if (simulation->scenario->reference_kind == HONE_REFERENCE_NONE ||
        hone_keyset_find(&rank->output_keys, key) != HONE_ABSENT ||
        fate_of(simulation, number, lease, task->point).status == HONE_STATUS_COMPILE_ERROR) {
        work(simulation, number, lease, task);
        return;
    }
    struct parked *parked = HONE_APPEND(rank->parked, rank->parked_count, rank->parked_capacity);
    *parked = (struct parked){.lease = lease, .id = task->id};
    memcpy(parked->point, task->point, layout->count * sizeof *task->point);
}

static void learn_baseline(struct simulation *simulation, uint32_t number, const hone_choice *point)
{
    struct simulated_rank *rank = &simulation->ranks[number];
    hone_choice key[HONE_MAX_DIMENSIONS];
    hone_layout_output_key(&simulation->scenario->sweep->layout, point, key);
    hone_keyset_add(&rank->output_keys, key, NULL);
    size_t count = rank->parked_count;
    rank->parked_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct parked parked = rank->parked[i];
        work_or_park(simulation, number, parked.lease, &(struct hone_task){.id = parked.id, .point = parked.point});
    }
}

static void drop(struct simulated_rank *rank, uint64_t id)
{
    for (size_t i = rank->parked_count; i-- > 0;)
        if (rank->parked[i].id == id)
            rank->parked[i] = rank->parked[--rank->parked_count];
}

static void hold_vote(struct simulation *simulation, uint32_t number, const struct hone_tasks *tasks)
{
    const struct simulated_rank *rank = &simulation->ranks[number];
    struct hone_message vote_result = {HONE_MESSAGE_VOTE_RESULT, .vote_result = {.vote = tasks->items[0].id}};
    for (uint32_t i = 0; i < tasks->count && !rank->broken && !vote_result.vote_result.winner; i++)
        if (work(simulation, number, HONE_MESSAGE_VOTE, &tasks->items[i]))
            vote_result.vote_result.winner = tasks->items[i].id;
    double whole_s = VOTE_RUNS * 1e-3 * fate_of(simulation, number, HONE_MESSAGE_VOTE, tasks->items[0].point).time_ms;
    if (tasks->defaults_first && vote_result.vote_result.winner == tasks->items[0].id && tasks->vote_s > 0 &&
        whole_s > tasks->vote_s)
        vote_result.vote_result.postponed_s = whole_s;
    if (!rank->broken)
        speak(simulation, number, rank->free_s, &vote_result);
}

static void obey(struct simulation *simulation, uint32_t number, const struct hone_message *message)
{
    simulation->history.votes += message->type == HONE_MESSAGE_VOTE;
    simulation->history.bounds += message->type == HONE_MESSAGE_BOUNDS;
    simulation->history.playoffs += message->type == HONE_MESSAGE_PLAYOFF;
    if (message->type == HONE_MESSAGE_VOTE)
        hold_vote(simulation, number, &message->tasks);
    else if (message->type == HONE_MESSAGE_BASELINE)
        learn_baseline(simulation, number, message->baseline.point);
    else if (message->type == HONE_MESSAGE_DROP)
        drop(&simulation->ranks[number], message->tasks.items[0].id);
    else if (message->type == HONE_MESSAGE_MEASURE || message->type == HONE_MESSAGE_PLAYOFF)
        for (uint32_t i = 0; i < message->tasks.count; i++)
            work_or_park(simulation, number, message->type, &message->tasks.items[i]);
}

static void port_send(void *context, uint32_t rank, const struct hone_message *message)
{
    struct simulation *simulation = context;
    if (!simulation->ranks[rank].batch.size)
        simulation->addressed[simulation->addressed_count++] = rank;
    hone_message_encode(message, simulation->scenario->sweep->layout.count, &simulation->ranks[rank].batch);
}

static void port_note(void *context, const char *text)
{
    (void)context, (void)text;
}

static struct hone_sweep *sweep_of(void *context)
{
    return ((struct simulation *)context)->scenario->sweep;
}

static void port_add_model(void *context, const struct hone_device_info *device)
{
    hone_sweep_add_model(sweep_of(context), device);
}

static void port_put_row(void *context, const struct hone_row *row)
{
    ((struct simulation *)context)->history.rows_put++;
    hone_sweep_put_row(sweep_of(context), row);
}

static void port_put_playoff(void *context, const struct hone_playoff *playoff)
{
    hone_sweep_put_playoff(sweep_of(context), playoff);
}

static void port_put_baseline(void *context, const struct hone_baseline *baseline)
{
    hone_sweep_put_baseline(sweep_of(context), baseline);
}

static void port_add_dependency(void *context, const struct hone_dependency *dependency)
{
    hone_dependencies_add(&sweep_of(context)->dependencies, dependency);
}

static void port_add_suspect(void *context, const struct hone_suspect *suspect)
{
    hone_sweep_add_suspect(sweep_of(context), suspect);
}

static struct hone_strategy *strategy_of(struct simulation *simulation, uint32_t search)
{
    uint32_t variant = search % hone_layout_variant_count(&simulation->scenario->sweep->layout);
    uint32_t siblings = hone_layout_sibling_count(&simulation->scenario->sweep->layout),
             first = search - search % siblings;
    struct hone_strategy_setup setup = {.space = simulation->assignments[variant].shard,
                                        .seed = simulation->scenario->seed,
                                        .objective_count = simulation->scenario->sweep->objectives.count,
                                        .budget = simulation->scenario->budget};
    simulation->strategies = hone_reserve(simulation->strategies, &simulation->strategy_capacity,
                                          (size_t)first + siblings, sizeof(struct hone_strategy *));
    if (simulation->strategies[search])
        return simulation->strategies[search];
    for (uint32_t s = first; s < first + siblings; s++, setup.seed++)
        simulation->strategies[s] = hone_strategy_create(simulation->ops, &setup, NULL);
    hone_strategy_join_siblings(simulation->strategies + first);
    return simulation->strategies[search];
}

static void port_call_strategy(void *context, const struct hone_strategy_call *call)
{
    struct simulation *simulation = context;
    if (call->kind == HONE_CALL_ASK) {
        *HONE_APPEND(simulation->asks, simulation->ask_count, simulation->ask_capacity) =
            (struct proposal){call->search, call->count};
        simulation->pending += call->count;
        simulation->history.most_pending = HONE_MAX(simulation->history.most_pending, simulation->pending);
    } else if (call->kind == HONE_CALL_CLAIM) {
        simulation->pending++;
        hone_strategy_claim(strategy_of(simulation, call->search), call->configuration);
    } else {
        simulation->pending -= simulation->pending > 0;
        hone_strategy_tell(strategy_of(simulation, call->search), call->configuration, &call->costs, call->effort_s);
    }
}

static void start_ranks(struct simulation *simulation)
{
    const struct scenario *scenario = simulation->scenario;
    for (uint32_t rank = 0; rank < scenario->rank_count; rank++) {
        struct hone_message message = {HONE_MESSAGE_READY, .ready = {.compilers = 1,
                                                                     .parallel = scenario->parallel,
                                                                     .first = 1,
                                                                     .depth = scenario->depth ? scenario->depth : 4}};
        simulation->ranks[rank].output_keys.key_bytes = scenario->sweep->layout.count * sizeof(hone_choice);
        struct hone_device_info *device = &message.ready.device;
        snprintf(device->model, sizeof device->model, "model %u", rank % HONE_MAX(scenario->model_count, 1));
        snprintf(device->uuid, sizeof device->uuid, "device %u", rank);
        hone_copy_text(device->compiler, sizeof device->compiler, scenario->compiler ? scenario->compiler : "cc 1");
        speak(simulation, rank, simulation->now_s, &message);
        speak(simulation, rank, simulation->now_s + 1, &(struct hone_message){.type = HONE_MESSAGE_ALIVE});
    }
}

static void start(struct simulation *simulation)
{
    const struct scenario *scenario = simulation->scenario;
    uint32_t variant_count = hone_layout_variant_count(&scenario->sweep->layout);
    simulation->now_s = hone_sweep_seconds(scenario->sweep);
    simulation->ops = hone_strategy_find(scenario->strategy ? scenario->strategy : "exhaustive", false, NULL);
    simulation->ranks = hone_alloc(scenario->rank_count, sizeof *simulation->ranks);
    simulation->addressed = hone_alloc(scenario->rank_count, sizeof *simulation->addressed);
    simulation->assignments = hone_alloc(variant_count, sizeof *simulation->assignments);
    for (uint32_t v = 0; v < variant_count; v++) {
        const struct hone_space *space =
            hone_space_create(&(struct hone_space_spec){.layout = &scenario->sweep->layout, .variant = v}, NULL);
        simulation->assignments[v] = (struct hone_assignment){space, space, scenario->budget};
    }
    struct hone_coordinator_setup setup = {
        .sweep = scenario->sweep,
        .assignments = simulation->assignments,
        .reference_kind = scenario->reference_kind,
        .playoff = {.check_runs = 3,
                    .least_rounds = 5,
                    .rounds_s = 1,
                    .most_round_runs = 402,
                    .metering_s = scenario->metering_s},
        .strategy_learns = hone_strategy_learns(simulation->ops),
        .rank_count = scenario->rank_count,
        .retry = scenario->retry,
        .time_limit_s = scenario->time_limit_s,
        .patience_s = 1200,
    };
    struct hone_port port = {simulation,          port_send,         port_note,         port_add_model,
                             port_put_row,        port_put_playoff,  port_put_baseline, port_add_suspect,
                             port_add_dependency, port_call_strategy};
    simulation->coordinator = hone_coordinator_create(&setup, &port, simulation->now_s);
    start_ranks(simulation);
}

static void charge(struct simulation *simulation, double since_s, size_t batch_count)
{
    double real_s = hone_now_s() - since_s;
    simulation->history.coordinator_s += real_s;
    simulation->now_s +=
        (simulation->scenario->charges_cpu ? real_s : 0) + (double)batch_count * simulation->scenario->batch_s;
}

static void take_arrivals(struct simulation *simulation)
{
    for (double until_s = simulation->now_s; simulation->heap_count && simulation->heap[0].time_s <= until_s;) {
        struct arrival arrival = pop(simulation);
        struct hone_reader reader = {.data = arrival.bytes.data, .left = arrival.bytes.size};
        struct hone_message message;
        double since_s = hone_now_s();
        hone_message_decode(&reader, simulation->scenario->sweep->layout.count, &simulation->arena, &message);
        hone_coordinator_receive(simulation->coordinator, arrival.rank, &message, simulation->now_s);
        hone_arena_clear(&simulation->arena);
        hone_bytes_free(&arrival.bytes);
        charge(simulation, since_s, 1);
        if (arrival.is_heartbeat)
            speak(simulation, arrival.rank, arrival.time_s + 1, &message);
    }
}

/* The strategy has a thread of its own in hone, but is charged to the coordinator here. */
static bool step(struct simulation *simulation)
{
    double since_s = hone_now_s();
    for (size_t i = 0; i < simulation->ask_count; i++)
        for (uint32_t left = simulation->asks[i].count; left; left--) {
            hone_choice configuration[HONE_MAX_DIMENSIONS];
            bool found = hone_strategy_ask(strategy_of(simulation, simulation->asks[i].search), configuration);
            hone_coordinator_propose(simulation->coordinator, simulation->asks[i].search, found ? configuration : NULL);
        }
    simulation->ask_count = 0;
    if (simulation->scenario->interrupt_s > 0 && simulation->now_s >= simulation->scenario->interrupt_s)
        hone_coordinator_fail(simulation->coordinator, HONE_FAULT_INTERRUPTED, "interrupted");
    bool going = hone_coordinator_step(simulation->coordinator, simulation->now_s, &simulation->history.outcome);
    charge(simulation, since_s, simulation->addressed_count);
    return going;
}

static void deliver_batches(struct simulation *simulation)
{
    for (; simulation->addressed_count; simulation->addressed_count--) {
        uint32_t rank = simulation->addressed[simulation->addressed_count - 1];
        struct hone_bytes *batch = &simulation->ranks[rank].batch;
        struct hone_reader reader = {.data = batch->data, .left = batch->size};
        struct hone_message message;
        while (reader.left &&
               hone_message_decode(&reader, simulation->scenario->sweep->layout.count, &simulation->arena, &message))
            obey(simulation, rank, &message);
        hone_arena_clear(&simulation->arena);
        hone_bytes_free(batch);
    }
}

static void finish(struct simulation *simulation)
{
    hone_coordinator_destroy(simulation->coordinator);
    for (size_t i = 0; i < simulation->strategy_capacity; i++)
        hone_strategy_destroy(simulation->strategies[i]);
    for (uint32_t v = 0; v < hone_layout_variant_count(&simulation->scenario->sweep->layout); v++)
        hone_space_destroy((struct hone_space *)simulation->assignments[v].whole);
    for (size_t i = 0; i < simulation->heap_count; i++)
        hone_bytes_free(&simulation->heap[i].bytes);
    for (uint32_t rank = 0; rank < simulation->scenario->rank_count; rank++) {
        hone_keyset_clear(&simulation->ranks[rank].output_keys);
        hone_keyset_clear(&simulation->ranks[rank].compiled);
        free(simulation->ranks[rank].parked);
    }
    free(simulation->strategies);
    free(simulation->assignments);
    free(simulation->ranks);
    free(simulation->addressed);
    free(simulation->heap);
    free(simulation->asks);
}

struct history simulate(const struct scenario *scenario)
{
    struct simulation simulation = {.scenario = scenario};
    start(&simulation);
    double started_s = simulation.now_s;
    for (bool going = true; going;) {
        take_arrivals(&simulation);
        going = step(&simulation);
        deliver_batches(&simulation);
        double idle_s = simulation.ask_count ? 0 : simulation.heap[0].time_s - simulation.now_s;
        simulation.now_s +=
            simulation.heap[0].time_s > simulation.now_s ? fmin(fmax(idle_s, poll_s), longest_poll_s) : 0;
    }
    simulation.history.seconds = simulation.now_s - started_s;
    hone_sweep_add_run(scenario->sweep, &(struct hone_run){"", "", "", "", .seconds = simulation.history.seconds});
    finish(&simulation);
    return simulation.history;
}

struct hone_sweep *simulated_select_sweep(const uint32_t *counts, uint32_t family_count, uint32_t sibling_count,
                                          uint32_t case_count)
{
    struct hone_arena arena = {0};
    struct hone_dimension *dimensions = hone_arena_alloc(&arena, HONE_MAX_DIMENSIONS, sizeof *dimensions);
    struct hone_layout layout = {dimensions, 0, 0};
    while (counts[layout.count]) {
        dimensions[layout.count].count = counts[layout.count];
        layout.parameter_count = ++layout.count;
    }
    if (family_count > 1)
        dimensions[layout.count++] = (struct hone_dimension){.kind = HONE_DIMENSION_CONSTANT, .count = family_count};
    if (sibling_count > 1)
        dimensions[layout.count++] =
            (struct hone_dimension){.kind = HONE_DIMENSION_RUNTIME, .count = sibling_count, .selects = true};
    if (case_count > 1)
        dimensions[layout.count++] = (struct hone_dimension){.kind = HONE_DIMENSION_RUNTIME, .count = case_count};
    for (uint32_t d = 0; d < layout.count; d++) {
        struct hone_value *values = hone_arena_alloc(&arena, dimensions[d].count, sizeof *values);
        for (uint32_t c = 0; c < dimensions[d].count; c++)
            values[c] = hone_int(c);
        dimensions[d].name = hone_arena_format(&arena, "D%u", d);
        dimensions[d].type = HONE_VALUE_INT;
        dimensions[d].values = values;
    }
    struct hone_sweep *sweep = hone_sweep_create("simulated", &layout);
    sweep->defaults = hone_arena_alloc(&sweep->arena, (size_t)family_count * sibling_count * layout.parameter_count,
                                       sizeof(hone_choice));
    hone_arena_clear(&arena);
    return sweep;
}

struct hone_sweep *simulated_sweep(const uint32_t *counts, uint32_t variant_count, uint32_t case_count)
{
    return simulated_select_sweep(counts, variant_count, 1, case_count);
}
