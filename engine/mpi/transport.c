#include "engine/mpi/transport.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum {
    TAG = 1,
    MOST_ARRIVALS = 4096, /* in one exchange, so that a flood of results cannot keep leases from going out */
};

/* Transfers under way, oldest first. The requests stand apart, as MPI wants them in an array. */
struct transfers {
    struct transfer {
        struct hone_bytes bytes;
        uint32_t peer;
    } * items;
    MPI_Request *requests;
    size_t count, item_capacity, request_capacity;
};

struct hone_post {
    uint32_t rank, dimension_count;
    struct hone_bytes *batches; /* for each rank that this one talks to */
    uint32_t *filled;           /* the ranks whose batch is not empty */
    uint32_t batch_count, filled_count;
    struct hone_bytes local[2]; /* on rank 0, by addressee */
    struct transfers leaving, arriving;
    struct hone_arena arena;
};

struct hone_post *hone_post_create(const struct hone_job *job, uint32_t dimension_count)
{
    struct hone_post *post = hone_alloc(1, sizeof *post);
    post->rank = job->rank;
    post->dimension_count = dimension_count;
    post->batch_count = job->rank ? 1 : job->size;
    post->batches = hone_alloc(post->batch_count, sizeof *post->batches);
    post->filled = hone_alloc(post->batch_count, sizeof *post->filled);
    return post;
}

static void add_to_batch(struct hone_post *post, uint32_t rank, enum hone_addressee addressee,
                         const struct hone_message *message)
{
    bool local = rank == post->rank;
    if (!local && !post->batches[rank].size)
        post->filled[post->filled_count++] = rank;
    hone_message_encode(message, post->dimension_count, local ? &post->local[addressee] : &post->batches[rank]);
}

void hone_post_to_coordinator(struct hone_post *post, const struct hone_message *message)
{
    add_to_batch(post, 0, HONE_TO_COORDINATOR, message);
}

void hone_post_to_worker(struct hone_post *post, uint32_t rank, const struct hone_message *message)
{
    add_to_batch(post, rank, HONE_TO_WORKER, message);
}

static MPI_Request *begin_transfer(struct transfers *transfers, struct hone_bytes bytes, uint32_t peer)
{
    transfers->requests =
        hone_reserve(transfers->requests, &transfers->request_capacity, transfers->count + 1, sizeof(MPI_Request));
    *HONE_APPEND(transfers->items, transfers->count, transfers->item_capacity) = (struct transfer){bytes, peer};
    return &transfers->requests[transfers->count - 1];
}

/* A request that has completed becomes MPI_REQUEST_NULL. */
static void test_transfers(struct transfers *transfers)
{
    if (!transfers->count)
        return;
    int done_count, *done = hone_resize(NULL, transfers->count, sizeof *done);
    MPI_Status *statuses = hone_resize(NULL, transfers->count, sizeof *statuses);
    MPI_Testsome((int)transfers->count, transfers->requests, &done_count, done, statuses);
    free(statuses);
    free(done);
}

static void keep_transfer(struct transfers *transfers, size_t from, size_t *kept)
{
    transfers->items[*kept] = transfers->items[from];
    transfers->requests[(*kept)++] = transfers->requests[from];
}

bool hone_post_flush(struct hone_post *post)
{
    struct transfers *leaving = &post->leaving;
    for (uint32_t i = 0; i < post->filled_count; i++) {
        uint32_t rank = post->filled[i];
        struct hone_bytes batch = post->batches[rank];
        post->batches[rank] = (struct hone_bytes){0};
        MPI_Isend(batch.data, (int)batch.size, MPI_BYTE, (int)rank, TAG, MPI_COMM_WORLD,
                  begin_transfer(leaving, batch, rank));
    }
    post->filled_count = 0;

    test_transfers(leaving);
    size_t kept = 0;
    for (size_t i = 0; i < leaving->count; i++)
        if (leaving->requests[i] == MPI_REQUEST_NULL)
            hone_bytes_free(&leaving->items[i].bytes);
        else
            keep_transfer(leaving, i, &kept);
    leaving->count = kept;
    return post->local[HONE_TO_COORDINATOR].size || post->local[HONE_TO_WORKER].size;
}

/* A probe that finds nothing makes MPI look at the network, so only a second one in a row means that nothing came. */
static void accept_arrivals(struct hone_post *post)
{
    for (int misses = 0, arrivals = 0; misses < 2 && arrivals < MOST_ARRIVALS;) {
        int found, size;
        MPI_Message handle;
        MPI_Status status;
        MPI_Improbe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &found, &handle, &status);
        misses = found ? 0 : misses + 1;
        if (!found)
            continue;
        struct hone_bytes bytes = {0};
        MPI_Get_count(&status, MPI_BYTE, &size);
        hone_bytes_extend(&bytes, (size_t)size);
        MPI_Imrecv(bytes.data, size, MPI_BYTE, &handle,
                   begin_transfer(&post->arriving, bytes, (uint32_t)status.MPI_SOURCE));
        arrivals++;
    }
}

/* Takes the bytes. Returns whether there were any. */
static bool deliver_batch(struct hone_post *post, struct hone_bytes *source, enum hone_addressee addressee,
                          uint32_t sender, hone_delivery *deliver, void *context)
{
    struct hone_bytes batch = *source;
    *source = (struct hone_bytes){0};
    struct hone_reader reader = {.data = batch.data, .left = batch.size};
    struct hone_message message;
    while (reader.left && hone_message_decode(&reader, post->dimension_count, &post->arena, &message))
        deliver(context, addressee, sender, &message);
    hone_arena_clear(&post->arena);
    free(batch.data);
    return batch.size > 0;
}

bool hone_post_exchange(struct hone_post *post, hone_delivery *deliver, void *context)
{
    struct transfers *arriving = &post->arriving;
    hone_post_flush(post);
    if (post->rank || post->batch_count > 1)
        accept_arrivals(post);
    test_transfers(arriving);

    bool delivered = false;
    size_t kept = 0;
    for (size_t i = 0; i < arriving->count; i++) {
        struct transfer *transfer = &arriving->items[i];
        bool ready = arriving->requests[i] == MPI_REQUEST_NULL;
        for (size_t earlier = 0; ready && earlier < kept; earlier++)
            ready = arriving->items[earlier].peer != transfer->peer;
        if (ready)
            delivered |= deliver_batch(post, &transfer->bytes, post->rank ? HONE_TO_WORKER : HONE_TO_COORDINATOR,
                                       transfer->peer, deliver, context);
        else
            keep_transfer(arriving, i, &kept);
    }
    arriving->count = kept;
    delivered |= deliver_batch(post, &post->local[HONE_TO_WORKER], HONE_TO_WORKER, 0, deliver, context);
    delivered |= deliver_batch(post, &post->local[HONE_TO_COORDINATOR], HONE_TO_COORDINATOR, 0, deliver, context);
    return delivered;
}

static void finish_transfers(struct transfers *transfers)
{
    for (size_t i = 0; i < transfers->count; i++) {
        MPI_Wait(&transfers->requests[i], MPI_STATUS_IGNORE);
        hone_bytes_free(&transfers->items[i].bytes);
    }
    free(transfers->items);
    free(transfers->requests);
}

void hone_post_destroy(struct hone_post *post)
{
    if (!post)
        return;
    hone_post_flush(post);
    finish_transfers(&post->leaving);
    finish_transfers(&post->arriving);
    hone_bytes_free(&post->local[HONE_TO_COORDINATOR]);
    hone_bytes_free(&post->local[HONE_TO_WORKER]);
    free(post->batches);
    free(post->filled);
    free(post);
}
