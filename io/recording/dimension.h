/* The values that one parameter takes in a recording. Its type and their order are known only when all are read. */
#ifndef HONE_IO_RECORDING_DIMENSION_H
#define HONE_IO_RECORDING_DIMENSION_H

#include <jansson.h>

#include "core/base/keyset.h"
#include "core/space/layout.h"

/* Zeroed, with a name, is empty and ready. */
struct hone_recorded_dimension {
    const char *name;
    size_t declared_count; /* the first values keep their order, and the others are sorted */
    struct hone_value *values;
    size_t capacity;
    struct hone_keyset keys; /* of the values */
};

/* Returns the value's number, adding it if it is new. A list or null, which Kernel Tuner allows, becomes its JSON
 * text. */
hone_choice hone_recorded_dimension_add(struct hone_recorded_dimension *recorded, const json_t *json,
                                        struct hone_arena *arena);

/* The dimension, and in `*choices` the choice for each number. Both live in `arena`. */
struct hone_dimension hone_recorded_dimension_finish(struct hone_recorded_dimension *recorded, hone_choice **choices,
                                                     struct hone_arena *arena);

void hone_recorded_dimension_free(struct hone_recorded_dimension *recorded);

#endif
