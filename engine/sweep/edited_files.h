/* Whether stored rows survive the edits to a problem's source files.
 *
 * The snapshot holds more text than a compiler reads, and what it reads can depend on the configuration. So the
 * compiler is asked. Where the stored snapshot and the present one differ in more than comments and layout, the stored
 * one gets a HONE_TRAP (io/problem/source/edits.h), and the stored points are compiled again as far as the end of the
 * source. Points that agree in all the macros that the source tests are compiled only once. */
#ifndef HONE_ENGINE_SWEEP_EDITED_FILES_H
#define HONE_ENGINE_SWEEP_EDITED_FILES_H

#include "core/sweep/sweep.h"

/* A hone_edit_judge. It starts compiler processes only if there is a trap, and gives false also if they cannot tell. */
bool hone_rows_survive_edits(const struct hone_sweep *sweep, const struct hone_sweep *old, struct hone_bytes *change);

#endif
