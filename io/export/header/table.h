/* The policy for each architecture and workload, gathered from the stores of one problem. */
#ifndef HONE_IO_EXPORT_HEADER_TABLE_H
#define HONE_IO_EXPORT_HEADER_TABLE_H

#include "core/base/buckets.h"
#include "core/space/translation.h"
#include "core/sweep/ranking.h"
#include "io/export/export.h"

/* One of the searches that an entry's configuration is chosen from. */
struct hone_policy_search {
    const char *path;
    const struct hone_sweep *sweep;
    const struct hone_problem *problem; /* its conditions; NULL for a recording without a problem */
    const struct hone_ranking *ranking;
    struct hone_device_info device; /* named with its size, if the entry has another GPU of its name */
    bool is_partition;              /* that other one has more compute units */
    struct hone_bucket rows;        /* those of its first case that are in the space */
    struct hone_translation to_table, from_table;
    struct hone_speedup speedup; /* of the entry's configuration */
};

struct hone_policy_entry {
    uint32_t sm;                         /* 0 unless the architecture is NVIDIA's */
    const char *arch;                    /* "" for the defaults */
    hone_choice *point;                  /* in the table's layout */
    struct hone_policy_search *searches; /* one for each device model; none for the defaults */
    size_t search_count, search_capacity;
    size_t workload; /* its number in the table's `workloads` */
};

/* An entry that must not serve as a fallback for the workload of an entry with defaults, by their numbers in the table.
 */
struct hone_policy_ban {
    size_t entry, workload_entry;
};

struct hone_policy_table {
    struct hone_export *export; /* has the sweeps, and takes the warnings */
    const char *name;
    struct hone_layout layout;         /* all but the axes of cases, with the values of all stores */
    struct hone_policy_entry *entries; /* by architecture, and the defaults last */
    size_t entry_count, entry_capacity;
    struct hone_policy_ban *bans;
    size_t ban_count, ban_capacity;
    struct hone_keyset workloads;   /* the axes of a point */
    struct hone_keyset entry_keys;  /* numbers the entries until they are sorted */
    struct hone_problem **problems; /* for each store */
    struct hone_arena arena;
};

/* Fills a zeroed table, which points into the sweeps. Free it also after a failure. With the export's `only_variants`
 * the fallbacks are left for the caller to add. */
bool hone_policy_table_build(struct hone_policy_table *table, struct hone_export *export, struct hone_error *error);
void hone_policy_table_free(struct hone_policy_table *table);

/* Sets an entry's configuration and speedups from its searches. */
bool hone_policy_choose(struct hone_policy_table *table, struct hone_policy_entry *entry, struct hone_error *error);

/* How much worse a configuration is than the winners of an entry's searches, at most: 0.01 for one percent. NaN unless
 * it is `ok` in all. */
double hone_policy_loss(const struct hone_policy_entry *entry, const hone_choice *configuration);

/* Gives an entry another configuration, with its speedups. */
void hone_policy_adopt(struct hone_policy_entry *entry, const hone_choice *configuration);

/* Whether the compile-time axes of one point let it serve the other as a fallback. */
bool hone_policy_are_kin(const struct hone_layout *layout, const hone_choice *a, const hone_choice *b);

/* Without the features that follow an architecture's name. A device that has none, as in a recording, goes by its
 * model. */
const char *hone_policy_arch(const struct hone_device_info *device, struct hone_arena *arena);

/* Adds the defaults and the bans, once the tuned entries are sorted and have their configurations. */
bool hone_policy_add_fallbacks(struct hone_policy_table *table, struct hone_error *error);

/* " for T=float32 OP=plus", or "" if the table has no axis. */
const char *hone_policy_workload(struct hone_policy_table *table, const hone_choice *point);

#endif
