/* Writes recorded bytes that hold no pointer as scalar arguments, which give the same bits again. */
#ifndef HONE_IO_CAPTURE_VALUES_H
#define HONE_IO_CAPTURE_VALUES_H

#include "core/capture/record.h"
#include "io/capture/forms.h"

bool hone_is_zero(const unsigned char *bytes, uint64_t count);

json_t *hone_describe_bytes(const char *name, const unsigned char *data, uint64_t bytes);

/* As raw bytes if a problem has no way to write some number. */
json_t *hone_describe_numbers(const struct hone_data_form *form, const unsigned char *data);

/* Bytes of no known type, as integers if their place allows that, since they may well be sizes. */
json_t *hone_describe_gap(const char *name, const unsigned char *data, uint64_t bytes);

/* The value of the key TensorMap. */
json_t *hone_describe_map(const struct hone_record_map *map, uint64_t element_bytes);

#endif
