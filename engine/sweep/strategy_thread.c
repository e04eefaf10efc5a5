#include "engine/sweep/strategy_thread.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum call {
    CALL_ASK,
    CALL_CLAIM,
    CALL_TELL,
};

struct hone_proposer {
    const struct hone_strategy_ops *ops;
    const struct hone_strategy_setup *setups;
    uint32_t variant_count;
    size_t configuration_bytes;
    struct hone_bytes written; /* calls that have not been flushed; only the caller touches them */

    struct hone_strategy **strategies; /* by search, made at first use; only the thread touches them */
    size_t strategy_capacity;

    pthread_t thread;
    pthread_mutex_t lock; /* of `calls` and `proposals` */
    pthread_cond_t called;
    struct hone_bytes calls, proposals;
    atomic_bool ending;
    int wake_fd;
};

static struct hone_strategy *make_strategy(struct hone_proposer *proposer, uint32_t search, struct hone_error *error)
{
    proposer->strategies = hone_reserve(proposer->strategies, &proposer->strategy_capacity, (size_t)search + 1,
                                        sizeof(struct hone_strategy *));
    if (!proposer->strategies[search])
        proposer->strategies[search] =
            hone_strategy_create(proposer->ops, &proposer->setups[search % proposer->variant_count], error);
    return proposer->strategies[search];
}

static void propose(struct hone_proposer *proposer, uint32_t search, struct hone_strategy *strategy)
{
    hone_choice configuration[HONE_MAX_DIMENSIONS];
    bool found = hone_strategy_ask(strategy, configuration);
    pthread_mutex_lock(&proposer->lock);
    if (!proposer->proposals.size)
        eventfd_write(proposer->wake_fd, 1);
    hone_put_u32(&proposer->proposals, search);
    hone_put_u8(&proposer->proposals, found);
    hone_bytes_append(&proposer->proposals, configuration, found ? proposer->configuration_bytes : 0);
    pthread_mutex_unlock(&proposer->lock);
}

static void obey(struct hone_proposer *proposer, struct hone_reader *reader)
{
    enum call call = hone_get_u8(reader);
    uint32_t search = hone_get_u32(reader);
    struct hone_strategy *strategy = make_strategy(proposer, search, NULL);
    if (call == CALL_ASK) {
        for (uint32_t left = hone_get_u32(reader); left && !proposer->ending; left--)
            propose(proposer, search, strategy);
        return;
    }
    hone_choice configuration[HONE_MAX_DIMENSIONS];
    hone_get_raw(reader, configuration, proposer->configuration_bytes);
    if (call == CALL_CLAIM)
        hone_strategy_claim(strategy, configuration);
    else
        hone_strategy_tell(strategy, configuration, hone_get_f64(reader));
}

static void *think(void *context)
{
    struct hone_proposer *proposer = context;
    while (!proposer->ending) {
        pthread_mutex_lock(&proposer->lock);
        while (!proposer->calls.size && !proposer->ending)
            pthread_cond_wait(&proposer->called, &proposer->lock);
        struct hone_bytes calls = proposer->calls;
        proposer->calls = (struct hone_bytes){0};
        pthread_mutex_unlock(&proposer->lock);

        struct hone_reader reader = {.data = calls.data, .left = calls.size};
        while (reader.left && !proposer->ending)
            obey(proposer, &reader);
        hone_bytes_free(&calls);
    }
    return NULL;
}

static void free_proposer(struct hone_proposer *proposer)
{
    for (size_t search = 0; search < proposer->strategy_capacity; search++)
        hone_strategy_destroy(proposer->strategies[search]);
    free(proposer->strategies);
    hone_bytes_free(&proposer->written);
    hone_bytes_free(&proposer->calls);
    hone_bytes_free(&proposer->proposals);
    if (proposer->wake_fd >= 0)
        close(proposer->wake_fd);
    free(proposer);
}

/* Signals are for the main thread, whose sleep they cut short. */
static bool start_thread(struct hone_proposer *proposer, struct hone_error *error)
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    if (proposer->wake_fd >= 0)
        errno = pthread_create(&proposer->thread, NULL, think, proposer);
    bool started = proposer->wake_fd >= 0 && !errno;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return started || hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot start the thread of the search");
}

struct hone_proposer *hone_proposer_create(const struct hone_strategy_ops *strategy,
                                           const struct hone_strategy_setup *setups, uint32_t variant_count,
                                           struct hone_error *error)
{
    struct hone_proposer *proposer = hone_alloc(1, sizeof *proposer);
    *proposer = (struct hone_proposer){
        .ops = strategy,
        .setups = setups,
        .variant_count = variant_count,
        .configuration_bytes = hone_space_layout(setups[0].space)->parameter_count * sizeof(hone_choice),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .called = PTHREAD_COND_INITIALIZER,
        .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
    };
    bool ready = true;
    for (uint32_t search = 0; ready && search < variant_count; search++)
        ready = make_strategy(proposer, search, error) != NULL;
    if (ready && start_thread(proposer, error))
        return proposer;
    free_proposer(proposer);
    return NULL;
}

void hone_proposer_destroy(struct hone_proposer *proposer)
{
    if (!proposer)
        return;
    pthread_mutex_lock(&proposer->lock);
    proposer->ending = true;
    pthread_cond_signal(&proposer->called);
    pthread_mutex_unlock(&proposer->lock);
    pthread_join(proposer->thread, NULL);
    free_proposer(proposer);
}

static void write_call(struct hone_proposer *proposer, enum call call, uint32_t search,
                       const hone_choice *configuration)
{
    hone_put_u8(&proposer->written, (uint8_t)call);
    hone_put_u32(&proposer->written, search);
    if (configuration)
        hone_bytes_append(&proposer->written, configuration, proposer->configuration_bytes);
}

void hone_proposer_ask(struct hone_proposer *proposer, uint32_t search, uint32_t count)
{
    write_call(proposer, CALL_ASK, search, NULL);
    hone_put_u32(&proposer->written, count);
}

void hone_proposer_claim(struct hone_proposer *proposer, uint32_t search, const hone_choice *configuration)
{
    write_call(proposer, CALL_CLAIM, search, configuration);
}

void hone_proposer_tell(struct hone_proposer *proposer, uint32_t search, const hone_choice *configuration, double cost)
{
    write_call(proposer, CALL_TELL, search, configuration);
    hone_put_f64(&proposer->written, cost);
}

void hone_proposer_flush(struct hone_proposer *proposer)
{
    if (!proposer->written.size)
        return;
    pthread_mutex_lock(&proposer->lock);
    hone_bytes_append(&proposer->calls, proposer->written.data, proposer->written.size);
    pthread_cond_signal(&proposer->called);
    pthread_mutex_unlock(&proposer->lock);
    hone_bytes_free(&proposer->written);
}

int hone_proposer_fd(const struct hone_proposer *proposer)
{
    return proposer->wake_fd;
}

void hone_proposer_collect(struct hone_proposer *proposer,
                           void (*take)(void *context, uint32_t search, const hone_choice *configuration),
                           void *context)
{
    pthread_mutex_lock(&proposer->lock);
    struct hone_bytes proposals = proposer->proposals;
    proposer->proposals = (struct hone_bytes){0};
    if (proposals.size)
        eventfd_read(proposer->wake_fd, &(eventfd_t){0});
    pthread_mutex_unlock(&proposer->lock);

    for (struct hone_reader reader = {.data = proposals.data, .left = proposals.size}; reader.left;) {
        hone_choice configuration[HONE_MAX_DIMENSIONS];
        uint32_t search = hone_get_u32(&reader);
        bool found = hone_get_u8(&reader);
        hone_get_raw(&reader, configuration, found ? proposer->configuration_bytes : 0);
        take(context, search, found ? configuration : NULL);
    }
    hone_bytes_free(&proposals);
}
