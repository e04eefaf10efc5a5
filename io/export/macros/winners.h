/* The recipe for each architecture at the one workload that --set names. The policy table chooses the configurations.
 */
#ifndef HONE_IO_EXPORT_MACROS_WINNERS_H
#define HONE_IO_EXPORT_MACROS_WINNERS_H

#include "io/export/header/table.h"
#include "io/export/macros/recipe.h"

struct hone_winner {
    const struct hone_policy_entry *entry;
    struct hone_recipe recipe;
    bool serves_newer; /* NVIDIA architectures, which were not tuned */
};

struct hone_winners {
    struct hone_winner *items; /* NVIDIA's from the newest down, then the others. With --arch there is one */
    size_t count;
    struct hone_winner *defaults; /* for other architectures; NULL if those cannot be served */
    const char *workload;         /* " for T=float32", or "" */
    struct hone_policy_table table;
    struct hone_export export; /* the stores that have the workload */
    struct hone_arena arena;
};

/* Fills zeroed winners, and reviews their recipes. Free them also after a failure. Fails with HONE_FAULT_INPUT, listing
 * the choices, if --set, --arch or --device leave more than one or none. */
bool hone_winners_find(struct hone_winners *winners, struct hone_export *export, bool is_header,
                       struct hone_error *error);
void hone_winners_free(struct hone_winners *winners);

/* Whether all the architectures have one recipe. */
bool hone_winners_agree(const struct hone_winners *winners);

/* "sm_90, sm_80". */
const char *hone_winners_architectures(struct hone_winners *winners);

#endif
