/* Runs the strategies in a thread of their own, so that a slow one never holds up messages. */
#ifndef HONE_ENGINE_SWEEP_STRATEGY_THREAD_H
#define HONE_ENGINE_SWEEP_STRATEGY_THREAD_H

#include "engine/coordinator/coordinator.h"
#include "strategies/strategy.h"

struct hone_strategy_thread;

/* There is a setup for each variant, which must outlive the strategy thread. Search number n has that of variant
 * n % variant_count. Fails if the strategy cannot search one of the spaces. */
struct hone_strategy_thread *hone_strategy_thread_create(const struct hone_strategy_ops *strategy,
                                                         const struct hone_strategy_setup *setups,
                                                         uint32_t variant_count, struct hone_error *error);
void hone_strategy_thread_destroy(struct hone_strategy_thread *self);

/* Queues a call. The calls take effect in order. */
void hone_strategy_thread_call(struct hone_strategy_thread *self, const struct hone_strategy_call *call);

/* Hands the queued calls to the thread. */
void hone_strategy_thread_flush(struct hone_strategy_thread *self);

/* Readable while there are proposals to collect. */
int hone_strategy_thread_fd(const struct hone_strategy_thread *self);

/* Gives the coordinator the proposals that are ready. */
void hone_strategy_thread_collect(struct hone_strategy_thread *self, struct hone_coordinator *coordinator);

#endif
