#include "engine/coordinator/task_table.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"

/* An id is a serial number above a slot's index. */
struct hone_chore *hone_ledger_open(struct hone_ledger *ledger, const struct hone_chore *chore)
{
    struct hone_chore *slot = ledger->free_count
                                  ? &ledger->slots[ledger->free_slots[--ledger->free_count]]
                                  : HONE_APPEND(ledger->slots, ledger->slot_count, ledger->slot_capacity);
    ledger->serial = ledger->serial % UINT32_MAX + 1;
    *slot = *chore;
    slot->id = (uint64_t)ledger->serial << 32 | (uint64_t)(slot - ledger->slots);
    slot->holder = HONE_NO_RANK;
    return slot;
}

struct hone_chore *hone_ledger_find(const struct hone_ledger *ledger, uint64_t id)
{
    uint32_t index = (uint32_t)id;
    return id && index < ledger->slot_count && ledger->slots[index].id == id ? &ledger->slots[index] : NULL;
}

struct hone_chore *hone_ledger_next(const struct hone_ledger *ledger, const struct hone_chore *previous)
{
    for (size_t i = previous ? (size_t)(previous - ledger->slots) + 1 : 0; i < ledger->slot_count; i++)
        if (ledger->slots[i].id)
            return &ledger->slots[i];
    return NULL;
}

void hone_ledger_close(struct hone_ledger *ledger, struct hone_chore *chore)
{
    chore->id = 0;
    *HONE_APPEND(ledger->free_slots, ledger->free_count, ledger->free_capacity) = (uint32_t)(chore - ledger->slots);
}

void hone_ledger_free(struct hone_ledger *ledger)
{
    free(ledger->slots);
    free(ledger->free_slots);
}

void hone_queue_push(struct hone_queue *queue, uint64_t item)
{
    if (queue->first > queue->count) {
        memmove(queue->items, queue->items + queue->first, queue->count * sizeof item);
        queue->first = 0;
    }
    queue->items = hone_reserve(queue->items, &queue->capacity, queue->first + queue->count + 1, sizeof item);
    queue->items[queue->first + queue->count++] = item;
}

uint64_t hone_queue_peek(const struct hone_queue *queue)
{
    return queue->items[queue->first];
}

uint64_t hone_queue_pop(struct hone_queue *queue)
{
    queue->count--;
    return queue->items[queue->first++];
}
