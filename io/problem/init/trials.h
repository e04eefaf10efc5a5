/* Compiles drafts until the compiler has nothing more to say about them. */
#ifndef HONE_IO_PROBLEM_INIT_TRIALS_H
#define HONE_IO_PROBLEM_INIT_TRIALS_H

#include "io/problem/init/draft.h"
#include "io/problem/init/init.h"

/* Adds to `findings`, which are those of `blank`, a draft that is yet to be made. Appends a line to `notes` unless the
 * last draft compiled. */
void hone_init_try(const struct hone_init_request *request, const struct hone_problem_draft *blank, const json_t *files,
                   struct hone_findings *findings, struct hone_bytes *notes);

#endif
