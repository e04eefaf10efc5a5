/* Lists, strings, ranges and comprehensions. */
#include <stdlib.h>
#include <string.h>

#include "core/expr/evaluation.h"

enum {
    STEPS_PER_ITEM = 8, /* so that the limit on steps bounds memory too */
};

struct list_builder {
    struct hone_fold fold;
    struct hone_value *items;
    size_t capacity;
};

static struct hone_value list_of(const struct hone_value *items, uint64_t count)
{
    return (struct hone_value){.kind = HONE_VALUE_LIST, .items = items, .count = (uint32_t)count};
}

static bool fits(struct hone_evaluation *run, const struct hone_expr_node *node, uint64_t count)
{
    if (count > HONE_EXPR_MAX_ITEMS)
        hone_evaluation_fail(run, node, "a list or string may have at most %d items", HONE_EXPR_MAX_ITEMS);
    return !run->failed;
}

static struct hone_sequence characters_of(struct hone_evaluation *run, const struct hone_expr_node *node,
                                          const char *string)
{
    size_t length = strlen(string), count = 0;
    if (!hone_evaluation_spend(run, node, 2 * length * STEPS_PER_ITEM + 1))
        return (struct hone_sequence){0};
    struct hone_value *items = hone_arena_alloc(run->arena, length, sizeof *items);
    for (const char *end; *string; string = end) {
        for (end = string + 1; ((unsigned char)*end & 0xC0) == 0x80;)
            end++;
        items[count++] = hone_string(hone_arena_strndup(run->arena, string, (size_t)(end - string)));
    }
    return (struct hone_sequence){.items = items, .count = count};
}

static struct hone_sequence items_of(struct hone_evaluation *run, const struct hone_expr_node *node,
                                     struct hone_value value)
{
    if (value.kind == HONE_VALUE_LIST)
        return (struct hone_sequence){.items = value.items, .count = value.count};
    if (value.kind == HONE_VALUE_STRING)
        return characters_of(run, node, value.string);
    hone_evaluation_fail(run, node, "expected a list, not %s", hone_value_noun(value));
    return (struct hone_sequence){0};
}

static struct hone_sequence range_of(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    int64_t arguments[] = {0, 0, 1};
    for (uint32_t i = 0; i < node->count; i++) {
        struct hone_value value = hone_evaluate(run, node->operands[i]);
        if (value.kind > HONE_VALUE_INT)
            hone_evaluation_fail(run, node, "range takes integers, not %s; '//' divides to an integer",
                                 hone_value_noun(value));
        else
            arguments[node->count == 1 ? 1 : i] = value.integer;
    }
    struct hone_sequence range = {.start = arguments[0], .step = arguments[2]};
    __int128 span = (__int128)arguments[1] - range.start;
    if (range.step == 0)
        hone_evaluation_fail(run, node, "the step of a range cannot be 0");
    else if (span != 0 && (span > 0) == (range.step > 0))
        range.count = (uint64_t)((span + (span > 0 ? -1 : 1)) / range.step + 1);
    return range;
}

struct hone_sequence hone_sequence_of(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    return node->kind == HONE_NODE_RANGE ? range_of(run, node) : items_of(run, node, hone_evaluate(run, node));
}

struct hone_value hone_sequence_at(const struct hone_sequence *sequence, uint64_t index)
{
    if (sequence->items)
        return sequence->items[index];
    return hone_int((int64_t)((uint64_t)sequence->start + index * (uint64_t)sequence->step));
}

static void give(struct hone_evaluation *run, struct hone_fold *fold, struct hone_value item)
{
    fold->take(run, fold, item);
    fold->count++;
}

static void run_body(struct hone_evaluation *run, const struct hone_expr_node *node, struct hone_fold *fold)
{
    if (node->kind == HONE_NODE_FOR) {
        struct hone_sequence sequence = hone_sequence_of(run, node->operands[0]);
        const struct hone_expr_node *body = node->operands[1];
        for (uint64_t i = 0; i < sequence.count && !fold->done && hone_evaluation_spend(run, node, body->size); i++) {
            run->locals[node->slot] = hone_sequence_at(&sequence, i);
            run_body(run, body, fold);
        }
    } else if (node->kind != HONE_NODE_FILTER) {
        give(run, fold, hone_evaluate(run, node));
    } else if (hone_value_truth(hone_evaluate(run, node->operands[0]))) {
        run_body(run, node->operands[1], fold);
    }
}

void hone_fold_over(struct hone_evaluation *run, const struct hone_expr_node *sequence, struct hone_fold *fold)
{
    if (sequence->kind == HONE_NODE_GENERATOR || sequence->kind == HONE_NODE_FOR) {
        run_body(run, sequence->kind == HONE_NODE_FOR ? sequence : sequence->operands[0], fold);
        return;
    }
    struct hone_sequence all = hone_sequence_of(run, sequence);
    for (uint64_t i = 0; i < all.count && !fold->done && hone_evaluation_spend(run, sequence, 1); i++)
        give(run, fold, hone_sequence_at(&all, i));
}

/* Storing an item costs steps for its whole size, or lists that share their sublists could grow without limit. */
static bool pay_for_item(struct hone_evaluation *run, const struct hone_expr_node *node, struct hone_value item)
{
    return hone_evaluation_spend(run, node, STEPS_PER_ITEM) && hone_evaluation_spend_on(run, node, item);
}

static void collect_item(struct hone_evaluation *run, struct hone_fold *fold, struct hone_value item)
{
    struct list_builder *builder = (struct list_builder *)fold;
    if (!fits(run, fold->node, fold->count + 1) || !pay_for_item(run, fold->node, item))
        return;
    builder->items = hone_reserve(builder->items, &builder->capacity, fold->count + 1, sizeof item);
    builder->items[fold->count] = item;
}

struct hone_value hone_collect(struct hone_evaluation *run, const struct hone_expr_node *sequence)
{
    struct list_builder builder = {.fold = {.take = collect_item, .node = sequence}};
    hone_fold_over(run, sequence, &builder.fold);
    uint64_t count = run->failed ? 0 : builder.fold.count;
    struct hone_value list =
        list_of(count ? hone_arena_duplicate(run->arena, builder.items, count, sizeof list) : NULL, count);
    free(builder.items);
    return list;
}

struct hone_value hone_make_list(struct hone_evaluation *run, const struct hone_expr_node *node)
{
    struct hone_value *items = node->count ? hone_arena_alloc(run->arena, node->count, sizeof *items) : NULL;
    for (uint32_t i = 0; i < node->count; i++) {
        items[i] = hone_evaluate(run, node->operands[i]);
        if (!pay_for_item(run, node, items[i]))
            return hone_int(0);
    }
    return list_of(items, node->count);
}

struct hone_value hone_sequence_item(struct hone_evaluation *run, const struct hone_expr_node *node,
                                     struct hone_value sequence, struct hone_value index)
{
    struct hone_sequence all = items_of(run, node, sequence);
    int64_t count = (int64_t)all.count;
    if (index.kind > HONE_VALUE_INT)
        return hone_evaluation_fail(run, node, "an index must be an integer, not %s", hone_value_noun(index));
    if (index.integer < -count || index.integer >= count)
        return hone_evaluation_fail(run, node, "index %lld is outside %s of length %lld", (long long)index.integer,
                                    hone_value_noun(sequence), (long long)count);
    return hone_sequence_at(&all, (uint64_t)(index.integer + (index.integer < 0 ? count : 0)));
}

struct hone_value hone_sequence_join(struct hone_evaluation *run, const struct hone_expr_node *node,
                                     struct hone_value a, int64_t times, struct hone_value b)
{
    bool is_list = a.kind == HONE_VALUE_LIST;
    size_t a_count = is_list ? a.count : strlen(a.string), b_count = is_list ? b.count : strlen(b.string);
    size_t repeats = times < 0 || a_count == 0 ? 0 : (size_t)HONE_MIN(times, HONE_EXPR_MAX_ITEMS + 1);
    size_t count = a_count * repeats + b_count, item_bytes = is_list ? sizeof a : 1;
    if (!fits(run, node, count) || !hone_evaluation_spend(run, node, is_list ? (count + 1) * STEPS_PER_ITEM : a_count))
        return hone_int(0);

    char *joined = hone_arena_alloc(run->arena, count + 1, item_bytes), *end = joined;
    for (size_t i = 0; i < repeats && hone_evaluation_spend_on(run, node, a); i++)
        end = mempcpy(end, is_list ? (const void *)a.items : a.string, a_count * item_bytes);
    if (b_count && hone_evaluation_spend_on(run, node, b))
        memcpy(end, is_list ? (const void *)b.items : b.string, b_count * item_bytes);
    return is_list ? list_of((const struct hone_value *)(const void *)joined, count) : hone_string(joined);
}

bool hone_sequence_has(struct hone_evaluation *run, const struct hone_expr_node *node, struct hone_value sequence,
                       struct hone_value item)
{
    if (!hone_evaluation_spend_on(run, node, sequence) || !hone_evaluation_spend_on(run, node, item))
        return false;
    if (sequence.kind == HONE_VALUE_STRING && item.kind == HONE_VALUE_STRING)
        return strstr(sequence.string, item.string) != NULL;
    if (sequence.kind != HONE_VALUE_LIST) {
        hone_evaluation_fail(run, node, "%s cannot be in %s", hone_value_noun(item), hone_value_noun(sequence));
        return false;
    }
    for (uint32_t i = 0; i < sequence.count; i++)
        if (hone_value_equal(sequence.items[i], item))
            return true;
    return false;
}

static void seek_item(struct hone_evaluation *run, struct hone_fold *fold, struct hone_value item)
{
    fold->done = hone_apply_comparison(run, fold->node, HONE_OP_EQUAL, item, fold->sought);
}

bool hone_sequence_yields(struct hone_evaluation *run, const struct hone_expr_node *sequence, struct hone_value item)
{
    if (sequence->kind == HONE_NODE_RANGE && item.kind <= HONE_VALUE_INT) {
        struct hone_sequence range = range_of(run, sequence);
        __int128 offset = (__int128)item.integer - range.start;
        return range.count && offset % range.step == 0 && offset / range.step >= 0 && offset / range.step < range.count;
    }
    if (sequence->kind != HONE_NODE_RANGE && sequence->kind != HONE_NODE_GENERATOR)
        return hone_sequence_has(run, sequence, hone_evaluate(run, sequence), item);
    struct hone_fold fold = {.take = seek_item, .node = sequence, .sought = item};
    hone_fold_over(run, sequence, &fold);
    return fold.done;
}
