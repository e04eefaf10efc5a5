#include "engine/worker/runner.h"

#include <stdlib.h>

#include "core/base/clock.h"

static void restart_watch(struct hone_runner *runner)
{
    runner->watch = (struct hone_stopwatch){.last_s = hone_now_s()};
}

struct hone_runner hone_runner_open(struct hone_child *child, const struct hone_task_queue *queue,
                                    const char *turns_folder)
{
    struct hone_runner runner = {.child = child, .status = child->shared};
    runner.status->rank_seen_s = hone_now_s();
    restart_watch(&runner);
    struct hone_bytes frame = hone_request_begin(HONE_REQUEST_OPEN);
    hone_put_backend(&frame, queue->backend);
    hone_bytes_append(&frame, &queue->device, sizeof queue->device);
    hone_bytes_append(&frame, &queue->setup->settings, sizeof queue->setup->settings);
    hone_put_text(&frame, turns_folder);
    hone_snapshot_encode(&queue->setup->problem->snapshot, &frame);
    hone_child_send(child, &frame);
    return runner;
}

void hone_runner_release(struct hone_runner *runner)
{
    hone_child_release(&runner->child);
    free(runner->has_reference);
    *runner = (struct hone_runner){0};
}

void hone_runner_start(struct hone_runner *runner, const struct hone_binary *builtins, uint64_t fatal_experiments)
{
    struct hone_bytes frame = hone_request_begin(HONE_REQUEST_START);
    hone_put_binary(&frame, builtins);
    hone_put_u64(&frame, fatal_experiments);
    hone_child_send(runner->child, &frame);
    restart_watch(runner);
}

static void send_reference(struct hone_runner *runner, const struct hone_reference *reference, size_t point_bytes)
{
    runner->has_reference =
        hone_reserve(runner->has_reference, &runner->reference_capacity, reference->number + 1, sizeof(bool));
    if (runner->has_reference[reference->number])
        return;
    runner->has_reference[reference->number] = true;
    struct hone_bytes frame = hone_request_begin(HONE_REQUEST_REFERENCE);
    hone_put_u32(&frame, reference->number);
    hone_bytes_append(&frame, reference->baseline.point, point_bytes);
    hone_put_binary(&frame, &reference->build->binary);
    hone_put_blob(&frame, reference->baseline.sample, reference->baseline.sample_bytes);
    hone_child_send(runner->child, &frame);
}

static uint8_t slot_at(const struct hone_runner *runner, uint32_t position)
{
    return (runner->served + position) % HONE_SLOT_COUNT;
}

void hone_runner_send(struct hone_runner *runner, const struct hone_task_queue *queue,
                      const struct hone_runner_request *request)
{
    size_t point_bytes = queue->setup->problem->layout.count * sizeof(hone_choice);
    struct hone_bytes frame = hone_request_begin(request->kind);
    hone_put_u8(&frame, slot_at(runner, runner->unanswered));
    hone_put_u8(&frame, request->defaults_first);
    hone_put_f64(&frame, request->tasks[0]->due_s);
    hone_put_u32(&frame, request->count);
    for (uint32_t i = 0; i < request->count; i++) {
        const struct hone_queued_task *task = request->tasks[i];
        if (task->reference)
            send_reference(runner, task->reference, point_bytes);
        hone_bytes_append(&frame, task->point, point_bytes);
        hone_put_binary(&frame, &task->build->binary);
        hone_put_u32(&frame, task->reference ? task->reference->number : HONE_NO_REFERENCE);
    }
    if (!runner->unanswered++)
        restart_watch(runner);
    hone_child_send(runner->child, &frame);
}

void hone_runner_update(struct hone_runner *runner, uint32_t position, double loser_ms, bool is_dropped)
{
    runner->status->loser_ms[slot_at(runner, position)] = loser_ms;
    runner->status->is_dropped[slot_at(runner, position)] = is_dropped;
}

void hone_runner_observe(struct hone_runner *runner)
{
    struct hone_activity activity = runner->status->activity;
    double changed_s = runner->status->changed_s, now_s = hone_now_s();
    runner->rank_was_suspended |= now_s - runner->status->rank_seen_s > HONE_STOPPED_PATIENCE_S / 2;
    runner->status->rank_seen_s = now_s;
    if (activity.serial != runner->activity.serial)
        runner->watch = (struct hone_stopwatch){.last_s = changed_s};
    runner->activity = activity;
    hone_stopwatch_read(&runner->watch, now_s);
}

bool hone_runner_is_in_request(const struct hone_runner *runner, struct hone_activity activity)
{
    return runner->unanswered && activity.stage >= HONE_STAGE_PREPARING && activity.slot == slot_at(runner, 0);
}
