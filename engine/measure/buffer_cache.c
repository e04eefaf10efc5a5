/* Which workloads and expected outputs stay on the device. */
#include <inttypes.h>

#include "engine/measure/state.h"

enum {
    /* The rest of the memory is for modules, for kernels' stacks, and for other ranks on the same device. */
    MEMORY_DIVISOR = 2,
    /* Expected outputs that stay unless an allocation fails: a playoff may need one for each entrant. */
    KEPT_KEYS = 16,
};

struct hone_stock *hone_rig_find_stock(const struct hone_rig *rig, const hone_choice *point)
{
    uint32_t workload = hone_layout_workload(&rig->problem->layout, point);
    struct hone_stock *stock = rig->stocks;
    while (stock && stock->workload != workload)
        stock = stock->next;
    return stock;
}

struct hone_expected *hone_rig_find_expected(const struct hone_stock *stock, const hone_choice *point)
{
    struct hone_expected *expected = stock->expected;
    while (expected && !hone_layout_same_output(&stock->problem->layout, expected->point, point))
        expected = expected->next;
    return expected;
}

static struct hone_expected *unlink_expected(struct hone_stock *stock, struct hone_expected *expected)
{
    for (struct hone_expected **link = &stock->expected; *link; link = &(*link)->next)
        if (*link == expected) {
            *link = expected->next;
            break;
        }
    return expected;
}

static struct hone_stock *unlink_stock(struct hone_rig *rig, struct hone_stock *stock)
{
    for (struct hone_stock **link = &rig->stocks; *link; link = &(*link)->next)
        if (*link == stock) {
            *link = stock->next;
            break;
        }
    return stock;
}

static void drop_stock(struct hone_rig *rig, struct hone_stock *stock)
{
    for (struct hone_expected *expected = stock->expected, *next; expected; expected = next) {
        next = expected->next;
        hone_expected_destroy(expected);
    }
    hone_stock_destroy(unlink_stock(rig, stock));
}

void hone_rig_drop_stocks(struct hone_rig *rig)
{
    for (struct hone_stock *stock = rig->stocks, *next; stock; stock = next) {
        next = stock->next;
        drop_stock(rig, stock);
    }
}

/* Drops the oldest stock but the first, or else the first's oldest expected output beyond `kept`. False if none. */
static bool drop_oldest(struct hone_rig *rig, uint32_t kept)
{
    struct hone_stock *stock = rig->stocks;
    while (stock->next)
        stock = stock->next;
    if (stock != rig->stocks) {
        drop_stock(rig, stock);
        return true;
    }
    struct hone_expected *oldest = NULL;
    uint32_t count = 0;
    for (struct hone_expected *expected = stock->expected; expected; expected = expected->next, count++)
        oldest = expected;
    if (count > kept)
        hone_expected_destroy(unlink_expected(stock, oldest));
    return count > kept;
}

static bool is_crowded(const struct hone_rig *rig)
{
    uint64_t bytes = 0;
    for (const struct hone_stock *stock = rig->stocks; stock; stock = stock->next)
        bytes += stock->bytes;
    return bytes > (uint64_t)rig->tools.bench.info.limits[HONE_LIMIT_MEMORY_BYTES] / MEMORY_DIVISOR;
}

static void trim(struct hone_rig *rig)
{
    while (is_crowded(rig) && drop_oldest(rig, KEPT_KEYS))
        continue;
}

/* Whether what has just failed is worth another try. */
static bool made_room(struct hone_rig *rig, struct hone_error *error)
{
    if (error->fault != HONE_FAULT_REFUSED)
        return false;
    return drop_oldest(rig, 0) ||
           hone_fail(error, HONE_FAULT_SYSTEM,
                     "%s: %s; with their starting values and the expected output the arguments need %" PRIu64
                     " MiB or more, so make them smaller or give fewer ranks this device",
                     rig->problem->path, error->message, rig->stocks->bytes >> 20);
}

struct hone_stock *hone_rig_use_stock(struct hone_rig *rig, const hone_choice *point, struct hone_error *error)
{
    struct hone_stock *stock = hone_rig_find_stock(rig, point);
    stock = stock ? unlink_stock(rig, stock)
                  : hone_stock_create(rig->problem, &rig->tools, point, rig->settings.verify, error);
    if (!stock)
        return NULL;
    stock->next = rig->stocks;
    rig->stocks = stock;
    struct hone_expected *expected = hone_rig_find_expected(stock, point);
    if (expected)
        hone_rig_keep_expected(rig, expected);
    trim(rig);
    while (!hone_stock_fill(stock, point, error))
        if (!made_room(rig, error)) {
            drop_stock(rig, stock);
            return NULL;
        }
    return stock;
}

bool hone_rig_make_sheets(struct hone_rig *rig, struct hone_expected *expected, const struct hone_extent *extents,
                          bool by_oracle, struct hone_error *error)
{
    for (uint32_t a = 0; a < rig->problem->argument_count; a++) {
        const struct hone_argument *argument = &rig->problem->arguments[a];
        if (!argument->check.enabled || hone_needs_oracle(argument) != by_oracle)
            continue;
        while (!(by_oracle ? hone_expected_capture : hone_expected_fill)(expected, a, extents, error))
            if (expected->sheets[a].series.address.buffer || !made_room(rig, error))
                return false;
    }
    return true;
}

void hone_rig_keep_expected(struct hone_rig *rig, struct hone_expected *expected)
{
    struct hone_stock *stock = expected->stock;
    struct hone_expected *old = unlink_expected(stock, hone_rig_find_expected(stock, expected->point));
    if (old != expected)
        hone_expected_destroy(old);
    expected->next = stock->expected;
    stock->expected = expected;
    trim(rig);
}

bool hone_rig_audit(struct hone_rig *rig, struct hone_stock *only, bool *intact, struct hone_error *error)
{
    *intact = true;
    for (struct hone_stock *stock = rig->stocks; stock; stock = stock->next) {
        if (only && stock != only)
            continue;
        if (!only)
            hone_stock_distrust(stock);
        if (!hone_stock_audit(stock, intact, error))
            return false;
        for (const struct hone_expected *expected = stock->expected; expected; expected = expected->next)
            if (!hone_expected_audit(expected, intact, error))
                return false;
    }
    return true;
}
