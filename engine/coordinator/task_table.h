/* The tasks that are open: waiting for a rank, or held by one. */
#ifndef HONE_ENGINE_COORDINATOR_TASK_TABLE_H
#define HONE_ENGINE_COORDINATOR_TASK_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HONE_NO_RANK UINT32_MAX

enum hone_task_kind {
    HONE_TASK_MEASURE,
    HONE_TASK_VOTE,
    HONE_TASK_PLAYOFF,
};

/* The measurement of a configuration that may break devices is deferred until all others are done. */
enum hone_task_turn {
    HONE_TURN_ORDINARY,
    HONE_TURN_DEFERRED,
    HONE_TURN_DUE, /* it was deferred, and nothing else is left */
};

/* The coordinator's record of a task. */
struct hone_open_task {
    uint64_t id; /* 0 in a free slot. No id is used twice, so a late answer finds nothing */
    enum hone_task_kind kind;
    enum hone_task_turn turn;
    uint32_t search, case_index;
    uint32_t holder;  /* a rank, or HONE_NO_RANK */
    size_t trial;     /* MEASURE and PLAYOFF */
    size_t group;     /* VOTE: in its search's groups */
    uint32_t ordinal; /* VOTE and PLAYOFF: its place in the lease */
};

/* Zeroed is empty. */
struct hone_task_table {
    struct hone_open_task *slots;
    uint32_t *free_slots;
    size_t slot_count, slot_capacity, free_count, free_capacity;
    uint32_t serial;
};

/* Enters a copy of `task` under a new id. Pointers to tasks are valid until the next call of this. */
struct hone_open_task *hone_task_table_open(struct hone_task_table *task_table, const struct hone_open_task *task);

/* NULL if the task has been closed. */
struct hone_open_task *hone_task_table_find(const struct hone_task_table *task_table, uint64_t id);

/* The open task after `previous`, or the first after NULL. A task may be closed on the way. */
struct hone_open_task *hone_task_table_next(const struct hone_task_table *task_table,
                                            const struct hone_open_task *previous);

void hone_task_table_close(struct hone_task_table *task_table, struct hone_open_task *task);
void hone_task_table_free(struct hone_task_table *task_table);

/* First in, first out. Zeroed is empty. */
struct hone_queue {
    uint64_t *items;
    size_t first, count, capacity;
};

void hone_queue_push(struct hone_queue *queue, uint64_t item);
uint64_t hone_queue_peek(const struct hone_queue *queue);
uint64_t hone_queue_pop(struct hone_queue *queue);

#endif
