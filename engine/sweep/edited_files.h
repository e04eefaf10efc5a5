/* Whether stored rows survive the edits to a problem's source files.
 *
 * The snapshot holds more files than a compiler reads, and which it reads can depend on the configuration. So the
 * compiler is asked. Each file that differs between the stored snapshot and the present one gets a HONE_TRAP in front,
 * and the stored points are compiled again as far as the end of the source. A compiler that reaches no trap reads the
 * same text from either snapshot. Points that agree in all the macros that the source tests are compiled only once. */
#ifndef HONE_ENGINE_SWEEP_EDITED_FILES_H
#define HONE_ENGINE_SWEEP_EDITED_FILES_H

#include "core/sweep/sweep.h"

/* A hone_edit_judge. It starts compiler processes if a file differs, and gives false also if they cannot tell. */
bool hone_rows_survive_edits(const struct hone_sweep *sweep, const struct hone_sweep *old, struct hone_bytes *change);

#endif
