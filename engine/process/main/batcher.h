/* Makes the one call of the compiler that a COMPILE request leads to.
 *
 * A probe compiles only the header that a batch would share. Its time is the overhead that batches save.
 *
 * A batch is of all the offered sources that can be joined; the rank sends the others again. The first batch of a
 * process precompiles the shared header, if the compiler can. The first is also audited, as are the 9th, the 73rd and
 * so on: a source that has been compiled alone, the *control*, joins it last and must get the same instructions. If the
 * process has no control that fits, its call compiles one of the batch alone instead.
 * Launchers have no instructions to compare, so their control only shows whether a failure is the batch's fault.
 *
 * A batch never decides that a source does not compile: those that its errors name are to be compiled alone. */
#ifndef HONE_ENGINE_PROCESS_MAIN_BATCHER_H
#define HONE_ENGINE_PROCESS_MAIN_BATCHER_H

#include "engine/process/main/batch_source.h"
#include "engine/process/protocol.h"

struct hone_offered_source {
    struct hone_source source;
    enum hone_source_fate fate;
    struct hone_binary binary; /* if it is DONE */
};

struct hone_compile_call {
    const struct hone_compiler_ops *compiler;
    struct hone_target target;
    enum hone_compile_mode mode;
    struct hone_offered_source *sources[HONE_MOST_BATCHED]; /* at least one, each still PENDING */
    uint32_t count;
    struct hone_arena *arena;
    enum hone_compile_report report; /* the result */
};

/* Zeroed is ready, and it lasts as long as the process. */
struct hone_batcher {
    struct hone_batch_form form; /* empty until it is needed */
    uint64_t batches, next_audit;

    char *precompiled;                     /* its path, once it has been asked for */
    struct hone_digest precompiled_key;    /* of the sources that it serves */
    struct hone_binary precompiled_inputs; /* has only the dependencies that it stands for */

    struct hone_bytes control; /* the encoded source; empty if there is none */
    struct hone_digest control_instructions;
};

/* All sources that a batcher gets in a mode other than ALONE have the same text and headers. */
bool hone_batcher_compile(struct hone_batcher *batcher, struct hone_compile_call *call, struct hone_error *error);

/* Makes the source the control, if it has been compiled alone. It must be one of those that may be batched. */
void hone_batcher_offer_control(struct hone_batcher *batcher, const struct hone_offered_source *offered);

#endif
