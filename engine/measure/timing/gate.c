#include "engine/measure/timing/gate.h"

#include <stdatomic.h>

enum {
    WORD_COUNT = HONE_GATE_EXPIRED + 1,
    MOST_FAILURES = 3,
};

static const double patience_s = 1, trial_patience_s = 0.05;

static bool shut(struct hone_gate *gate, double seconds, struct hone_error *error)
{
    if (!gate->works)
        return true;
    gate->ticket += gate->ticket == UINT32_MAX ? 2 : 1;
    return hone_tools_gate(gate->tools, gate->buffer, gate->ticket, seconds, error);
}

bool hone_gate_start(struct hone_gate *gate, struct hone_tools *tools, struct hone_error *error)
{
    const struct hone_bench *bench = &tools->bench;
    void *words = NULL;
    gate->tools = tools;
    if (!bench->ops->allocate_mapped)
        return true;
    gate->buffer = bench->ops->allocate_mapped(bench->device, WORD_COUNT * sizeof(uint32_t), &words, error);
    if (!gate->buffer)
        return error->fault == HONE_FAULT_REFUSED;
    gate->words = words;
    for (uint32_t i = 0; i < WORD_COUNT; i++)
        gate->words[i] = 0;
    gate->works = true;
    do {
        bool queued = shut(gate, trial_patience_s, error);
        hone_gate_open(gate);
        if (!queued || !bench->ops->finish(bench->device, error))
            return false;
    } while (!hone_gate_held(gate) && gate->works);
    return true;
}

void hone_gate_stop(struct hone_gate *gate)
{
    if (gate->buffer)
        hone_tools_release(gate->tools, gate->buffer);
}

bool hone_gate_shut(struct hone_gate *gate, struct hone_error *error)
{
    return shut(gate, patience_s, error);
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
    bool expired = gate->works && gate->words[HONE_GATE_EXPIRED] == gate->ticket;
    gate->failures = expired ? gate->failures + 1 : 0;
    gate->works &= gate->failures < MOST_FAILURES;
    return !expired;
}
