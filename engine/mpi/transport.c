#include "engine/mpi/transport.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum {
    TAG = 1,
    MOST_ARRIVALS = 4096, /* in one exchange, so that a flood of results cannot keep leases from going out */
};

/* Transfers under way, oldest first. The requests are kept apart, as MPI wants them in an array. */
struct transfers {
    struct transfer {
        struct hone_bytes bytes;
        uint32_t peer;
    } * items;
    MPI_Request *requests;
    size_t count, item_capacity, request_capacity;
};

struct hone_transport {
    uint32_t rank, dimension_count;
    struct hone_bytes *batches; /* for each rank that this one talks to */
    uint32_t *filled;           /* the ranks whose batch is not empty */
    uint32_t batch_count, filled_count;
    struct hone_bytes local[2]; /* on rank 0, by addressee */
    struct transfers leaving, arriving;
    struct hone_arena arena;
};

struct hone_transport *hone_transport_create(const struct hone_job *job, uint32_t dimension_count)
{
    struct hone_transport *transport = hone_alloc(1, sizeof *transport);
    transport->rank = job->rank;
    transport->dimension_count = dimension_count;
    transport->batch_count = job->rank ? 1 : job->size;
    transport->batches = hone_alloc(transport->batch_count, sizeof *transport->batches);
    transport->filled = hone_alloc(transport->batch_count, sizeof *transport->filled);
    return transport;
}

void hone_transport_send(struct hone_transport *transport, enum hone_addressee addressee, uint32_t rank,
                         const struct hone_message *message)
{
    bool local = rank == transport->rank;
    if (!local && !transport->batches[rank].size)
        transport->filled[transport->filled_count++] = rank;
    hone_message_encode(message, transport->dimension_count,
                        local ? &transport->local[addressee] : &transport->batches[rank]);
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

bool hone_transport_flush(struct hone_transport *transport)
{
    struct transfers *leaving = &transport->leaving;
    for (uint32_t i = 0; i < transport->filled_count; i++) {
        uint32_t rank = transport->filled[i];
        struct hone_bytes batch = transport->batches[rank];
        transport->batches[rank] = (struct hone_bytes){0};
        MPI_Isend(batch.data, (int)batch.size, MPI_BYTE, (int)rank, TAG, MPI_COMM_WORLD,
                  begin_transfer(leaving, batch, rank));
    }
    transport->filled_count = 0;

    test_transfers(leaving);
    size_t kept = 0;
    for (size_t i = 0; i < leaving->count; i++)
        if (leaving->requests[i] == MPI_REQUEST_NULL)
            hone_bytes_free(&leaving->items[i].bytes);
        else
            keep_transfer(leaving, i, &kept);
    leaving->count = kept;
    return transport->local[HONE_TO_COORDINATOR].size || transport->local[HONE_TO_WORKER].size;
}

/* A probe that finds nothing makes MPI look at the network, so only a second one in a row means that nothing came. */
static void accept_arrivals(struct hone_transport *transport)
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
                   begin_transfer(&transport->arriving, bytes, (uint32_t)status.MPI_SOURCE));
        arrivals++;
    }
}

/* Delivers the messages in `*source` and empties it. Returns whether there were any. */
static bool deliver_batch(struct hone_transport *transport, struct hone_bytes *source, enum hone_addressee addressee,
                          uint32_t sender, hone_delivery *deliver, void *context)
{
    struct hone_bytes batch = *source;
    *source = (struct hone_bytes){0};
    struct hone_reader reader = {.data = batch.data, .left = batch.size};
    struct hone_message message;
    while (reader.left && hone_message_decode(&reader, transport->dimension_count, &transport->arena, &message))
        deliver(context, addressee, sender, &message);
    hone_arena_clear(&transport->arena);
    free(batch.data);
    return batch.size > 0;
}

bool hone_transport_exchange(struct hone_transport *transport, hone_delivery *deliver, void *context)
{
    struct transfers *arriving = &transport->arriving;
    hone_transport_flush(transport);
    if (transport->rank || transport->batch_count > 1)
        accept_arrivals(transport);
    test_transfers(arriving);

    bool delivered = false;
    size_t kept = 0;
    for (size_t i = 0; i < arriving->count; i++) {
        struct transfer *transfer = &arriving->items[i];
        bool ready = arriving->requests[i] == MPI_REQUEST_NULL;
        for (size_t earlier = 0; ready && earlier < kept; earlier++)
            ready = arriving->items[earlier].peer != transfer->peer;
        if (ready)
            delivered |=
                deliver_batch(transport, &transfer->bytes, transport->rank ? HONE_TO_WORKER : HONE_TO_COORDINATOR,
                              transfer->peer, deliver, context);
        else
            keep_transfer(arriving, i, &kept);
    }
    arriving->count = kept;
    delivered |= deliver_batch(transport, &transport->local[HONE_TO_WORKER], HONE_TO_WORKER, 0, deliver, context);
    delivered |=
        deliver_batch(transport, &transport->local[HONE_TO_COORDINATOR], HONE_TO_COORDINATOR, 0, deliver, context);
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

void hone_transport_destroy(struct hone_transport *transport)
{
    if (!transport)
        return;
    hone_transport_flush(transport);
    finish_transfers(&transport->leaving);
    finish_transfers(&transport->arriving);
    hone_bytes_free(&transport->local[HONE_TO_COORDINATOR]);
    hone_bytes_free(&transport->local[HONE_TO_WORKER]);
    free(transport->batches);
    free(transport->filled);
    free(transport);
}
