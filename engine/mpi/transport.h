/* Messages between ranks. No call waits for another rank, so a rank that hangs holds up no other. */
#ifndef HONE_ENGINE_MPI_TRANSPORT_H
#define HONE_ENGINE_MPI_TRANSPORT_H

#include "engine/messages/message.h"
#include "engine/mpi/job.h"

struct hone_transport;

/* Rank 0 has both the coordinator and a worker. Messages between those two do not go through MPI. */
enum hone_addressee {
    HONE_TO_COORDINATOR,
    HONE_TO_WORKER,
};

typedef void hone_delivery(void *context, enum hone_addressee addressee, uint32_t sender,
                           const struct hone_message *message);

struct hone_transport *hone_transport_create(const struct hone_job *job, uint32_t dimension_count);

/* Waits until what was sent has left, which needs the receivers to be listening. */
void hone_transport_destroy(struct hone_transport *transport);

/* Adds a message to a batch, which leaves with the next hone_transport_exchange. The coordinator's rank is 0. */
void hone_transport_send(struct hone_transport *transport, enum hone_addressee addressee, uint32_t rank,
                         const struct hone_message *message);

/* Sends the batches, then delivers what has arrived, each sender's in order. `deliver` may add messages.
 * Returns whether anything was delivered. */
bool hone_transport_exchange(struct hone_transport *transport, hone_delivery *deliver, void *context);

/* Only sends. Returns whether a message for this rank itself is waiting. */
bool hone_transport_flush(struct hone_transport *transport);

#endif
