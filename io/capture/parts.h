/* The steps from a record to a problem, in their order:
 *
 *   arguments.c       reads the parameters and variables by their forms, and lists the pointers that it meets
 *   vectors.c         divides the allocations among those pointers
 *   tables.c          writes arrays of structs briefly
 *   launch.c          fits the launch's expressions to the captured sizes
 *   written_fields.c  makes outputs of the numbers that changed inside structs
 *   vectors.c         names everything, and gives each vector its place among the arguments
 *   files.c           writes both files */
#ifndef HONE_IO_CAPTURE_PARTS_H
#define HONE_IO_CAPTURE_PARTS_H

#include "core/capture/record.h"
#include "io/capture/forms.h"

/* Until the arguments are placed, a struct with this key holds a list of arrays' elements in place of Fields; and a
 * View is the number of a vector. */
#define HONE_ELEMENTS_KEY "elements"

/* Likewise, a number in a struct that the launch has changed lists its [region, byte] in each struct of the array. */
#define HONE_PLACES_KEY "places"

/* A pointer or a tensor map that leads to data. */
struct hone_use {
    uint32_t region;
    uint64_t offset;
    struct hone_data_form element; /* a number, or unknown */
    json_t *view;
};

/* Bytes [start, end) of a region, as a vector or a symbol. */
struct hone_piece {
    const struct hone_region *region;
    uint64_t start, end;
    uint64_t own_start; /* what lies before is there for alignment, and any change to it is another piece's */
    struct hone_data_form element;
    bool is_changed, is_symbol, is_in_place;
    const char *name; /* NULL until it is placed */
    const char *dataset;
};

struct hone_capture {
    const struct hone_record *record;
    const char *data_name; /* of the file, as the problem names it */
    json_t *problem, *specification;
    json_t *mentioned;  /* as in hone_captured_names; NULL if no source was read */
    const char *blocks; /* their number, as an expression, if what each one does may change with the parameters */
    struct hone_use *uses;
    size_t use_count, use_capacity;
    struct hone_piece *pieces;
    size_t piece_count, piece_capacity;
    struct hone_arena arena;
    struct hone_bytes *notes;
    struct hone_error *error;
};

/* Says something in the notes, and in the object's $comment. */
void hone_capture_mark(struct hone_capture *capture, json_t *object, const char *format, ...) HONE_PRINTF(3);

/* The list of arguments, or NULL. There is a form for each parameter. */
json_t *hone_capture_arguments(struct hone_capture *capture, const struct hone_forms *forms);

void hone_capture_divide(struct hone_capture *capture);
void hone_capture_fold(json_t *arguments);
void hone_capture_gather_written(struct hone_capture *capture, json_t *arguments);

/* Sets the specification's Arguments and CapturedOutputs. */
bool hone_capture_place(struct hone_capture *capture, json_t *arguments);

/* `drafted` is init's list of arguments, or NULL. `settled` has a key for each parameter whose Default is certain. */
void hone_capture_launch(struct hone_capture *capture, const json_t *drafted, const json_t *arguments, json_t *settled);

/* The caller frees it. */
char *hone_capture_data_path(const char *problem_path);
bool hone_capture_may_write(const char *problem_path, struct hone_error *error);
bool hone_capture_write(struct hone_capture *capture, const char *problem_path);

#endif
