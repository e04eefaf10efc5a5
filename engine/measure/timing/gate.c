#include "engine/measure/timing/gate.h"

#include <stdatomic.h>

enum {
    WORD_COUNT = HONE_GATE_EXPIRED + 1,
    MOST_FAILURES = 3,
};

static const double patience_s = 1, launcher_patience_s = 0.003, probe_patience_s = 0.05;

static bool shut(struct hone_gate *gate, double seconds, struct hone_error *error)
{
    if (!gate->works)
        return true;
    gate->ticket += gate->ticket == UINT32_MAX ? 2 : 1;
    return hone_builtins_gate(gate->builtins, gate->buffer, gate->ticket, seconds, error);
}

bool hone_gate_start(struct hone_gate *gate, struct hone_builtins *builtins, struct hone_error *error)
{
    const struct hone_device_handle *handle = &builtins->handle;
    void *words = NULL;
    gate->builtins = builtins;
    if (!handle->ops->allocate_mapped)
        return true;
    gate->buffer = handle->ops->allocate_mapped(handle->device, WORD_COUNT * sizeof(uint32_t), &words, error);
    if (!gate->buffer)
        return error->fault == HONE_FAULT_REFUSED;
    gate->words = words;
    for (uint32_t i = 0; i < WORD_COUNT; i++)
        gate->words[i] = 0;
    gate->works = true;
    do {
        bool queued = shut(gate, probe_patience_s, error);
        hone_gate_open(gate);
        if (!queued || !handle->ops->finish(handle->device, error))
            return false;
    } while (!hone_gate_held(gate) && gate->works);
    return true;
}

void hone_gate_stop(struct hone_gate *gate)
{
    if (gate->buffer)
        hone_builtins_release(gate->builtins, gate->buffer);
}

bool hone_gate_shut(struct hone_gate *gate, bool for_launcher, struct hone_error *error)
{
    gate->is_for_launcher = for_launcher;
    return shut(gate, for_launcher ? launcher_patience_s : patience_s, error);
}

void hone_gate_open(struct hone_gate *gate)
{
    if (!gate->words)
        return;
    atomic_thread_fence(memory_order_seq_cst);
    gate->words[HONE_GATE_OPENED] = gate->ticket;
    atomic_thread_fence(memory_order_seq_cst);
}

bool hone_gate_held(struct hone_gate *gate)
{
    bool expired = gate->works && !gate->is_for_launcher && gate->words[HONE_GATE_EXPIRED] == gate->ticket;
    gate->failures = expired ? gate->failures + 1 : 0;
    gate->works &= gate->failures < MOST_FAILURES;
    return !expired;
}
