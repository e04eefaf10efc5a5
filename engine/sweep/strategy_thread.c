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

struct hone_strategy_thread {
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

static struct hone_strategy *make_strategy(struct hone_strategy_thread *strategy_thread, uint32_t search,
                                           struct hone_error *error)
{
    strategy_thread->strategies = hone_reserve(strategy_thread->strategies, &strategy_thread->strategy_capacity,
                                               (size_t)search + 1, sizeof(struct hone_strategy *));
    if (!strategy_thread->strategies[search])
        strategy_thread->strategies[search] = hone_strategy_create(
            strategy_thread->ops, &strategy_thread->setups[search % strategy_thread->variant_count], error);
    return strategy_thread->strategies[search];
}

static void propose(struct hone_strategy_thread *strategy_thread, uint32_t search, struct hone_strategy *strategy)
{
    hone_choice configuration[HONE_MAX_DIMENSIONS];
    bool found = hone_strategy_ask(strategy, configuration);
    pthread_mutex_lock(&strategy_thread->lock);
    if (!strategy_thread->proposals.size)
        eventfd_write(strategy_thread->wake_fd, 1);
    hone_put_u32(&strategy_thread->proposals, search);
    hone_put_u8(&strategy_thread->proposals, found);
    hone_bytes_append(&strategy_thread->proposals, configuration, found ? strategy_thread->configuration_bytes : 0);
    pthread_mutex_unlock(&strategy_thread->lock);
}

static void obey(struct hone_strategy_thread *strategy_thread, struct hone_reader *reader)
{
    enum call call = hone_get_u8(reader);
    uint32_t search = hone_get_u32(reader);
    struct hone_strategy *strategy = make_strategy(strategy_thread, search, NULL);
    if (call == CALL_ASK) {
        for (uint32_t left = hone_get_u32(reader); left && !strategy_thread->ending; left--)
            propose(strategy_thread, search, strategy);
        return;
    }
    hone_choice configuration[HONE_MAX_DIMENSIONS];
    hone_get_raw(reader, configuration, strategy_thread->configuration_bytes);
    if (call == CALL_CLAIM)
        hone_strategy_claim(strategy, configuration);
    else
        hone_strategy_tell(strategy, configuration, hone_get_f64(reader));
}

static void *think(void *context)
{
    struct hone_strategy_thread *strategy_thread = context;
    while (!strategy_thread->ending) {
        pthread_mutex_lock(&strategy_thread->lock);
        while (!strategy_thread->calls.size && !strategy_thread->ending)
            pthread_cond_wait(&strategy_thread->called, &strategy_thread->lock);
        struct hone_bytes calls = strategy_thread->calls;
        strategy_thread->calls = (struct hone_bytes){0};
        pthread_mutex_unlock(&strategy_thread->lock);

        struct hone_reader reader = {.data = calls.data, .left = calls.size};
        while (reader.left && !strategy_thread->ending)
            obey(strategy_thread, &reader);
        hone_bytes_free(&calls);
    }
    return NULL;
}

static void free_strategy_thread(struct hone_strategy_thread *strategy_thread)
{
    for (size_t search = 0; search < strategy_thread->strategy_capacity; search++)
        hone_strategy_destroy(strategy_thread->strategies[search]);
    free(strategy_thread->strategies);
    hone_bytes_free(&strategy_thread->written);
    hone_bytes_free(&strategy_thread->calls);
    hone_bytes_free(&strategy_thread->proposals);
    if (strategy_thread->wake_fd >= 0)
        close(strategy_thread->wake_fd);
    free(strategy_thread);
}

/* Signals are for the main thread, whose sleep they cut short. */
static bool start_thread(struct hone_strategy_thread *strategy_thread, struct hone_error *error)
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    if (strategy_thread->wake_fd >= 0)
        errno = pthread_create(&strategy_thread->thread, NULL, think, strategy_thread);
    bool started = strategy_thread->wake_fd >= 0 && !errno;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return started || hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot start the thread of the search");
}

struct hone_strategy_thread *hone_strategy_thread_create(const struct hone_strategy_ops *strategy,
                                                         const struct hone_strategy_setup *setups,
                                                         uint32_t variant_count, struct hone_error *error)
{
    struct hone_strategy_thread *strategy_thread = hone_alloc(1, sizeof *strategy_thread);
    *strategy_thread = (struct hone_strategy_thread){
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
        ready = make_strategy(strategy_thread, search, error) != NULL;
    if (ready && start_thread(strategy_thread, error))
        return strategy_thread;
    free_strategy_thread(strategy_thread);
    return NULL;
}

void hone_strategy_thread_destroy(struct hone_strategy_thread *strategy_thread)
{
    if (!strategy_thread)
        return;
    pthread_mutex_lock(&strategy_thread->lock);
    strategy_thread->ending = true;
    pthread_cond_signal(&strategy_thread->called);
    pthread_mutex_unlock(&strategy_thread->lock);
    pthread_join(strategy_thread->thread, NULL);
    free_strategy_thread(strategy_thread);
}

static void write_call(struct hone_strategy_thread *strategy_thread, enum call call, uint32_t search,
                       const hone_choice *configuration)
{
    hone_put_u8(&strategy_thread->written, (uint8_t)call);
    hone_put_u32(&strategy_thread->written, search);
    if (configuration)
        hone_bytes_append(&strategy_thread->written, configuration, strategy_thread->configuration_bytes);
}

void hone_strategy_thread_ask(struct hone_strategy_thread *strategy_thread, uint32_t search, uint32_t count)
{
    write_call(strategy_thread, CALL_ASK, search, NULL);
    hone_put_u32(&strategy_thread->written, count);
}

void hone_strategy_thread_claim(struct hone_strategy_thread *strategy_thread, uint32_t search,
                                const hone_choice *configuration)
{
    write_call(strategy_thread, CALL_CLAIM, search, configuration);
}

void hone_strategy_thread_tell(struct hone_strategy_thread *strategy_thread, uint32_t search,
                               const hone_choice *configuration, double cost)
{
    write_call(strategy_thread, CALL_TELL, search, configuration);
    hone_put_f64(&strategy_thread->written, cost);
}

void hone_strategy_thread_flush(struct hone_strategy_thread *strategy_thread)
{
    if (!strategy_thread->written.size)
        return;
    pthread_mutex_lock(&strategy_thread->lock);
    hone_bytes_append(&strategy_thread->calls, strategy_thread->written.data, strategy_thread->written.size);
    pthread_cond_signal(&strategy_thread->called);
    pthread_mutex_unlock(&strategy_thread->lock);
    hone_bytes_free(&strategy_thread->written);
}

int hone_strategy_thread_fd(const struct hone_strategy_thread *strategy_thread)
{
    return strategy_thread->wake_fd;
}

void hone_strategy_thread_collect(struct hone_strategy_thread *strategy_thread,
                                  void (*take)(void *context, uint32_t search, const hone_choice *configuration),
                                  void *context)
{
    pthread_mutex_lock(&strategy_thread->lock);
    struct hone_bytes proposals = strategy_thread->proposals;
    strategy_thread->proposals = (struct hone_bytes){0};
    if (proposals.size)
        eventfd_read(strategy_thread->wake_fd, &(eventfd_t){0});
    pthread_mutex_unlock(&strategy_thread->lock);

    for (struct hone_reader reader = {.data = proposals.data, .left = proposals.size}; reader.left;) {
        hone_choice configuration[HONE_MAX_DIMENSIONS];
        uint32_t search = hone_get_u32(&reader);
        bool found = hone_get_u8(&reader);
        hone_get_raw(&reader, configuration, found ? strategy_thread->configuration_bytes : 0);
        take(context, search, found ? configuration : NULL);
    }
    hone_bytes_free(&proposals);
}
