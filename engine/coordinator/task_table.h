/* The tasks that are open: waiting for a rank, or held by one. */
#ifndef HONE_ENGINE_COORDINATOR_TASK_TABLE_H
#define HONE_ENGINE_COORDINATOR_TASK_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HONE_NO_RANK UINT32_MAX

enum hone_chore_kind {
    HONE_CHORE_MEASURE,
    HONE_CHORE_VOTE,
    HONE_CHORE_PLAYOFF,
};

/* A measurement whose configuration may break devices goes last, and alone. */
enum hone_chore_turn {
    HONE_TURN_ORDINARY,
    HONE_TURN_SHUNNED,
    HONE_TURN_DUE, /* it was shunned, and nothing else is left */
};

/* The coordinator's record of a task. */
struct hone_chore {
    uint64_t id; /* 0 in a free slot. No id is used twice, so a late answer finds nothing */
    enum hone_chore_kind kind;
    enum hone_chore_turn turn;
    uint32_t search, case_index;
    uint32_t holder;  /* a rank, or HONE_NO_RANK */
    size_t trial;     /* MEASURE and PLAYOFF */
    size_t group;     /* VOTE: in its search's groups */
    uint32_t ordinal; /* VOTE and PLAYOFF: its place in the lease */
};

/* Zeroed is empty. */
struct hone_ledger {
    struct hone_chore *slots;
    uint32_t *free_slots;
    size_t slot_count, slot_capacity, free_count, free_capacity;
    uint32_t serial;
};

/* Enters a copy of `chore` under a new id. Pointers to chores are valid until the next call of this. */
struct hone_chore *hone_ledger_open(struct hone_ledger *ledger, const struct hone_chore *chore);

/* NULL if the task has been closed. */
struct hone_chore *hone_ledger_find(const struct hone_ledger *ledger, uint64_t id);

/* The open chore after `previous`, or the first after NULL. A chore may be closed on the way. */
struct hone_chore *hone_ledger_next(const struct hone_ledger *ledger, const struct hone_chore *previous);

void hone_ledger_close(struct hone_ledger *ledger, struct hone_chore *chore);
void hone_ledger_free(struct hone_ledger *ledger);

/* First in, first out. Zeroed is empty. */
struct hone_queue {
    uint64_t *items;
    size_t first, count, capacity;
};

void hone_queue_push(struct hone_queue *queue, uint64_t item);
uint64_t hone_queue_peek(const struct hone_queue *queue);
uint64_t hone_queue_pop(struct hone_queue *queue);

#endif
