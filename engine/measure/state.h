/* What the parts of a rig share. */
#ifndef HONE_ENGINE_MEASURE_STATE_H
#define HONE_ENGINE_MEASURE_STATE_H

#include "engine/measure/data/expected.h"
#include "engine/measure/measurer.h"
#include "engine/measure/timing/gate.h"
#include "engine/measure/timing/sensors.h"

struct hone_rig {
    const struct hone_problem *problem;
    const struct hone_backend *backend;
    struct hone_settings settings;
    struct hone_watcher watcher;
    struct hone_tools tools;
    struct hone_gate gate;
    struct hone_monitor *monitor;
    struct hone_buffer *zeros; /* that a flush reads; NULL if it evicts lines, or with a warm cache */
    uint64_t zero_bytes;
    struct hone_stock *stocks; /* a list, the last used first */
};

/* What the rig keeps on the device: engine/measure/buffer_cache.c. */

/* NULL if the point's workload, or its expected output, is not there. */
struct hone_stock *hone_rig_find_stock(const struct hone_rig *rig, const hone_choice *point);
struct hone_expected *hone_rig_find_expected(const struct hone_stock *stock, const hone_choice *point);

/* The stock of the point's workload, made if need be. It and the point's expected output become the last used. */
struct hone_stock *hone_rig_use_stock(struct hone_rig *rig, const hone_choice *point, struct hone_error *error);

/* Makes every sheet that `extents` of a run give, or with `by_oracle` false those from ReferenceArguments. */
bool hone_rig_make_sheets(struct hone_rig *rig, struct hone_expected *expected, const struct hone_extent *extents,
                          bool by_oracle, struct hone_error *error);

/* Takes over an expected output, in place of any for the same key. */
void hone_rig_keep_expected(struct hone_rig *rig, struct hone_expected *expected);

/* After a failure: waits to find out whether a wild write reached what the rig keeps, in one stock or in all. */
bool hone_rig_audit(struct hone_rig *rig, struct hone_stock *only, bool *intact, struct hone_error *error);

void hone_rig_drop_stocks(struct hone_rig *rig);

#endif
