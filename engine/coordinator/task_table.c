#include "engine/coordinator/task_table.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"

/* An id is a serial number above a slot's index. */
struct hone_open_task *hone_task_table_open(struct hone_task_table *task_table, const struct hone_open_task *task)
{
    struct hone_open_task *slot =
        task_table->free_count ? &task_table->slots[task_table->free_slots[--task_table->free_count]]
                               : HONE_APPEND(task_table->slots, task_table->slot_count, task_table->slot_capacity);
    task_table->serial = task_table->serial % UINT32_MAX + 1;
    *slot = *task;
    slot->id = (uint64_t)task_table->serial << 32 | (uint64_t)(slot - task_table->slots);
    slot->holder = HONE_NO_RANK;
    return slot;
}

struct hone_open_task *hone_task_table_find(const struct hone_task_table *task_table, uint64_t id)
{
    uint32_t index = (uint32_t)id;
    return id && index < task_table->slot_count && task_table->slots[index].id == id ? &task_table->slots[index] : NULL;
}

struct hone_open_task *hone_task_table_next(const struct hone_task_table *task_table,
                                            const struct hone_open_task *previous)
{
    for (size_t i = previous ? (size_t)(previous - task_table->slots) + 1 : 0; i < task_table->slot_count; i++)
        if (task_table->slots[i].id)
            return &task_table->slots[i];
    return NULL;
}

void hone_task_table_close(struct hone_task_table *task_table, struct hone_open_task *task)
{
    task->id = 0;
    *HONE_APPEND(task_table->free_slots, task_table->free_count, task_table->free_capacity) =
        (uint32_t)(task - task_table->slots);
}

void hone_task_table_free(struct hone_task_table *task_table)
{
    free(task_table->slots);
    free(task_table->free_slots);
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
