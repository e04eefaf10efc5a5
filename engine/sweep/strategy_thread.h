/* Runs the strategies in a thread of their own, so that thinking never holds up messages. Calls take effect in order.
 */
#ifndef HONE_ENGINE_SWEEP_STRATEGY_THREAD_H
#define HONE_ENGINE_SWEEP_STRATEGY_THREAD_H

#include "strategies/strategy.h"

struct hone_proposer;

/* There is a setup for each variant, which must outlive the proposer. Search number n has that of variant
 * n % variant_count. Fails if the strategy cannot search one of the spaces. */
struct hone_proposer *hone_proposer_create(const struct hone_strategy_ops *strategy,
                                           const struct hone_strategy_setup *setups, uint32_t variant_count,
                                           struct hone_error *error);
void hone_proposer_destroy(struct hone_proposer *proposer);

void hone_proposer_ask(struct hone_proposer *proposer, uint32_t search, uint32_t count);
void hone_proposer_claim(struct hone_proposer *proposer, uint32_t search, const hone_choice *configuration);
void hone_proposer_tell(struct hone_proposer *proposer, uint32_t search, const hone_choice *configuration, double cost);

/* Hands the calls above to the thread. */
void hone_proposer_flush(struct hone_proposer *proposer);

/* Readable while there are proposals to collect. */
int hone_proposer_fd(const struct hone_proposer *proposer);

/* Passes on the proposals that are ready; `configuration` is NULL where the strategy had none left. */
void hone_proposer_collect(struct hone_proposer *proposer,
                           void (*take)(void *context, uint32_t search, const hone_choice *configuration),
                           void *context);

#endif
