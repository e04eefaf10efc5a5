#include "engine/sweep/strategy_thread.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/base/thread.h"

struct hone_strategy_thread {
    const struct hone_strategy_ops *ops;
    const struct hone_strategy_setup *setups;
    uint32_t variant_count;
    size_t configuration_bytes;
    struct hone_bytes unflushed; /* calls; only the main thread touches them */

    struct hone_strategy **strategies; /* by search, made at first use; only the thread touches them */
    size_t strategy_capacity;
    struct hone_keyset asking;     /* searches whose asks have piled up; likewise */
    size_t *asked, asked_capacity; /* how many, for each of those */

    pthread_t thread;
    pthread_mutex_t lock; /* of `calls` and `proposals` */
    pthread_cond_t called;
    struct hone_bytes calls, proposals;
    atomic_bool ending;
    int wake_fd;
};

static bool create_siblings(struct hone_strategy_thread *self, uint32_t member, struct hone_error *error)
{
    uint32_t count = hone_layout_sibling_count(hone_space_layout(self->setups->space)), first = member - member % count;
    self->strategies =
        hone_reserve(self->strategies, &self->strategy_capacity, (size_t)first + count, sizeof(struct hone_strategy *));
    for (uint32_t search = first; search < first + count; search++) {
        struct hone_strategy_setup setup = self->setups[search % self->variant_count];
        setup.abandoned = &self->ending;
        if (!(self->strategies[search] = hone_strategy_create(self->ops, &setup, error)))
            return false;
    }
    hone_strategy_join_siblings(self->strategies + first);
    return true;
}

static struct hone_strategy *strategy_of(struct hone_strategy_thread *self, uint32_t search, struct hone_error *error)
{
    bool exists = search < self->strategy_capacity && self->strategies[search];
    return exists || create_siblings(self, search, error) ? self->strategies[search] : NULL;
}

static void propose_one(struct hone_strategy_thread *self, uint32_t search, struct hone_strategy *strategy)
{
    hone_choice configuration[HONE_MAX_DIMENSIONS];
    bool found = hone_strategy_ask(strategy, configuration);
    pthread_mutex_lock(&self->lock);
    if (!self->proposals.size)
        eventfd_write(self->wake_fd, 1);
    hone_put_u32(&self->proposals, search);
    hone_put_u8(&self->proposals, found);
    hone_bytes_append(&self->proposals, configuration, found ? self->configuration_bytes : 0);
    pthread_mutex_unlock(&self->lock);
}

static void propose(struct hone_strategy_thread *self, uint32_t search, size_t count)
{
    struct hone_strategy *strategy = strategy_of(self, search, NULL);
    hone_strategy_expect(strategy, count);
    for (; count && !self->ending; count--)
        propose_one(self, search, strategy);
}

/* Under a time limit, asks that have piled up are answered together and after the tells that came with them, so a
 * strategy that has fallen behind catches up. Without one, the proposals must not depend on the thread's speed. */
static void ask(struct hone_strategy_thread *self, uint32_t search, uint32_t count)
{
    if (!self->setups->has_time_limit) {
        propose(self, search, count);
        return;
    }
    size_t number = hone_keyset_add(&self->asking, &search, NULL);
    self->asked = hone_reserve(self->asked, &self->asked_capacity, number + 1, sizeof *self->asked);
    self->asked[number] += count;
}

static void answer_piled_asks(struct hone_strategy_thread *self)
{
    for (size_t i = 0; i < self->asking.count; i++) {
        propose(self, *(const uint32_t *)hone_keyset_key(&self->asking, i), self->asked[i]);
        self->asked[i] = 0;
    }
    hone_keyset_clear(&self->asking);
}

static void run_call(struct hone_strategy_thread *self, struct hone_reader *reader)
{
    struct hone_strategy_call call;
    hone_choice configuration[HONE_MAX_DIMENSIONS];
    hone_get_raw(reader, &call, sizeof call);
    hone_get_raw(reader, configuration, call.configuration ? self->configuration_bytes : 0);
    struct hone_strategy *strategy = strategy_of(self, call.search, NULL);
    if (call.kind == HONE_CALL_CLAIM)
        hone_strategy_claim(strategy, configuration);
    else if (call.kind == HONE_CALL_TELL)
        hone_strategy_tell(strategy, configuration, &call.costs, call.effort_s);
    else
        ask(self, call.search, call.count);
}

static void *run_calls(void *context)
{
    struct hone_strategy_thread *self = context;
    while (!self->ending) {
        pthread_mutex_lock(&self->lock);
        while (!self->calls.size && !self->ending)
            pthread_cond_wait(&self->called, &self->lock);
        struct hone_bytes calls = self->calls;
        self->calls = (struct hone_bytes){0};
        pthread_mutex_unlock(&self->lock);

        struct hone_reader reader = {.data = calls.data, .left = calls.size};
        while (reader.left && !self->ending)
            run_call(self, &reader);
        answer_piled_asks(self);
        hone_bytes_free(&calls);
    }
    return NULL;
}

static void free_strategy_thread(struct hone_strategy_thread *self)
{
    for (size_t search = 0; search < self->strategy_capacity; search++)
        hone_strategy_destroy(self->strategies[search]);
    free(self->strategies);
    free(self->asked);
    hone_bytes_free(&self->unflushed);
    hone_bytes_free(&self->calls);
    hone_bytes_free(&self->proposals);
    if (self->wake_fd >= 0)
        close(self->wake_fd);
    free(self);
}

struct hone_strategy_thread *hone_strategy_thread_create(const struct hone_strategy_ops *strategy,
                                                         const struct hone_strategy_setup *setups,
                                                         uint32_t variant_count, struct hone_error *error)
{
    struct hone_strategy_thread *self = hone_alloc(1, sizeof *self);
    *self = (struct hone_strategy_thread){
        .ops = strategy,
        .setups = setups,
        .variant_count = variant_count,
        .configuration_bytes = hone_space_layout(setups[0].space)->parameter_count * sizeof(hone_choice),
        .asking.key_bytes = sizeof(uint32_t),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .called = PTHREAD_COND_INITIALIZER,
        .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
    };
    bool ready = self->wake_fd >= 0 || hone_fail_errno(error, HONE_FAULT_SYSTEM, "cannot start the search");
    for (uint32_t search = 0; ready && search < variant_count; search++)
        ready = strategy_of(self, search, error) != NULL;
    if (ready && hone_thread_start(&self->thread, run_calls, self, error))
        return self;
    free_strategy_thread(self);
    return NULL;
}

void hone_strategy_thread_destroy(struct hone_strategy_thread *self)
{
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->ending = true;
    pthread_cond_signal(&self->called);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    free_strategy_thread(self);
}

/* The caller may not keep its configuration, so a copy follows the call. */
void hone_strategy_thread_call(struct hone_strategy_thread *self, const struct hone_strategy_call *call)
{
    hone_bytes_append(&self->unflushed, call, sizeof *call);
    hone_bytes_append(&self->unflushed, call->configuration, call->configuration ? self->configuration_bytes : 0);
}

void hone_strategy_thread_flush(struct hone_strategy_thread *self)
{
    if (!self->unflushed.size)
        return;
    pthread_mutex_lock(&self->lock);
    hone_bytes_append(&self->calls, self->unflushed.data, self->unflushed.size);
    pthread_cond_signal(&self->called);
    pthread_mutex_unlock(&self->lock);
    hone_bytes_free(&self->unflushed);
}

int hone_strategy_thread_fd(const struct hone_strategy_thread *self)
{
    return self->wake_fd;
}

void hone_strategy_thread_collect(struct hone_strategy_thread *self, struct hone_coordinator *coordinator)
{
    pthread_mutex_lock(&self->lock);
    struct hone_bytes proposals = self->proposals;
    self->proposals = (struct hone_bytes){0};
    if (proposals.size)
        eventfd_read(self->wake_fd, &(eventfd_t){0});
    pthread_mutex_unlock(&self->lock);

    for (struct hone_reader reader = {.data = proposals.data, .left = proposals.size}; reader.left;) {
        hone_choice configuration[HONE_MAX_DIMENSIONS];
        uint32_t search = hone_get_u32(&reader);
        bool found = hone_get_u8(&reader);
        hone_get_raw(&reader, configuration, found ? self->configuration_bytes : 0);
        hone_coordinator_propose(coordinator, search, found ? configuration : NULL);
    }
    hone_bytes_free(&proposals);
}
