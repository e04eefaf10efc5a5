/* Judges what a run of a loaded point has left: its guard bands, its inputs and its outputs. These fail as the calls in
 * loaded_point.h do. */
#ifndef HONE_ENGINE_MEASURE_CHECK_H
#define HONE_ENGINE_MEASURE_CHECK_H

#include "engine/measure/data/grade.h"
#include "engine/measure/loaded_point.h"

/* The start of the message for a run that follows one which passed on the same inputs. */
#define HONE_LATER "on a later run, "

/* Likewise where a point does not repeat its own output. */
#define HONE_UNSTEADY "it reads outside its arguments or differs from run to run: "

/* Waits for the last run and judges it. A message starts with `when`. */
bool hone_check_last_run(struct hone_loaded_point *loaded, const char *when, struct hone_error *error);

/* Runs it and judges that, which gives `checked_ms`. */
bool hone_check_run(struct hone_loaded_point *loaded, const char *when, struct hone_error *error);

/* Likewise on a set's second set, or on the set itself if it has none, and then on its blind ones. `expected` may be
 * NULL. */
bool hone_check_second_set(struct hone_loaded_point *loaded, struct hone_expected *expected, enum hone_bands bands,
                           const char *when, struct hone_error *error);

/* Likewise on one set, such as an edge, in place of the second and the blind ones. */
bool hone_check_set(struct hone_loaded_point *loaded, struct hone_expected *expected, struct hone_expected *second,
                    enum hone_bands bands, const char *when, struct hone_error *error);

/* Opens a point for which the measurer is ready, and gives it its first run. Sets `*expected` to its timed set, or to
 * NULL if nothing is verified. */
bool hone_check_admit(struct hone_loaded_point *loaded, struct hone_expected **expected, struct hone_error *error);

/* As hone_grade_outputs; but if an output fails that calibration could save, it calibrates and grades again. */
bool hone_check_outputs(struct hone_measurer *measurer, struct hone_expected *expected,
                        const struct hone_extent *extents, struct hone_grade *grades, struct hone_bytes *message,
                        struct hone_error *error);

/* Runs it from that start, as that experiment, and compares no output. `*ran` is false if that did damage or is fatal;
 * the point stays `ok`. */
bool hone_check_experiment(struct hone_loaded_point *loaded, struct hone_start start, uint32_t experiment, bool *ran,
                           struct hone_error *error);

/* The same with every WriteOnly output poisoned, and writes for each how many scalars are still poison. `*ran` is also
 * false if there is none. */
bool hone_check_unwritten(struct hone_loaded_point *loaded, const struct hone_content *inputs, enum hone_bands bands,
                          uint64_t *unwritten, bool *ran, struct hone_error *error);

#endif
