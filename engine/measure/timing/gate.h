/* A gate holds the device's queue until the host has queued a whole sample, which keeps the host's delay out of it. */
#ifndef HONE_ENGINE_MEASURE_TIMING_GATE_H
#define HONE_ENGINE_MEASURE_TIMING_GATE_H

#include "engine/measure/builtins.h"

/* Zeroed, it is a gate that never shuts. */
struct hone_gate {
    struct hone_builtins *builtins;
    struct hone_buffer *buffer;
    volatile uint32_t *words;
    bool works;
    bool is_for_launcher; /* as it was last shut */
    uint32_t ticket;      /* the last one given out */
    uint32_t failures;    /* in a row */
};

/* Tries the gate, so that a driver whose launches block is known before any kernel can be blamed for the wait. */
bool hone_gate_start(struct hone_gate *gate, struct hone_builtins *builtins, struct hone_error *error);
void hone_gate_stop(struct hone_gate *gate);

/* Queued. Open the gate before waiting for the device, also after a failure. A launcher may wait without
 * opening it, so for one the gate opens itself soon, and the sample counts all the same. */
bool hone_gate_shut(struct hone_gate *gate, bool for_launcher, struct hone_error *error);
void hone_gate_open(struct hone_gate *gate);

/* After the device has finished: whether the sample counts. A gate that keeps failing is given up. */
bool hone_gate_held(struct hone_gate *gate);

#endif
