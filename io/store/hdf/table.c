#include "io/store/hdf/table.h"

#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_BYTES = 512 << 10,
    SMALL_TABLE_BYTES = 8 << 10, /* up to here the index of a chunked table is larger than what it saves */
    GZIP_LEVEL = 1,
};

/* Where a field stands in a row of the file. It has no bytes if the file lacks it. */
struct slot {
    size_t offset, bytes;
};

/* A table that is open, and room for a block of its rows. */
struct opened {
    hid_t dataset, type;
    struct slot *slots;
    size_t count, row_bytes, block_rows;
    char *block;
};

bool hone_hdf_require(struct hone_hdf *hdf, bool fine, const char *place)
{
    if (!fine && !hdf->failed)
        hdf->failed = hone_arena_strdup(&hdf->scratch, place);
    return !hdf->failed;
}

static bool is_text(const struct hone_field *field)
{
    return field->type == HONE_FIELD_TEXT || field->type == HONE_FIELD_CHARS;
}

static const char *text_of(const struct hone_field *field, const char *record)
{
    const char *member = record + field->offset;
    const char *text = field->type == HONE_FIELD_CHARS ? member : *(const char *const *)member;
    return text ? text : "";
}

static hid_t text_type(size_t bytes)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, HONE_MAX(bytes, 1));
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

/* The enumeration that h5py takes for a bool. */
static hid_t bool_type(void)
{
    hid_t type = H5Tenum_create(H5T_STD_I8LE);
    H5Tenum_insert(type, "FALSE", &(int8_t){0});
    H5Tenum_insert(type, "TRUE", &(int8_t){1});
    return type;
}

static hid_t file_type(enum hone_field_type type, size_t text_bytes)
{
    if (type == HONE_FIELD_TEXT || type == HONE_FIELD_CHARS)
        return text_type(text_bytes);
    const hid_t numbers[] = {
        [HONE_FIELD_U8] = H5T_STD_U8LE,   [HONE_FIELD_U32] = H5T_STD_U32LE,   [HONE_FIELD_U64] = H5T_STD_U64LE,
        [HONE_FIELD_I64] = H5T_STD_I64LE, [HONE_FIELD_REAL] = H5T_IEEE_F64LE,
    };
    return type == HONE_FIELD_BOOL ? bool_type() : H5Tcopy(numbers[type]);
}

static void make_block(struct opened *opened)
{
    opened->block_rows = HONE_MAX(HONE_MIN(CHUNK_BYTES / opened->row_bytes, opened->count), 1);
    opened->block = hone_alloc(opened->block_rows, opened->row_bytes);
}

/* Rows have one layout in memory and in the file, so HDF5 converts nothing. */
static bool move_block(const struct opened *opened, hsize_t first, hsize_t rows, bool writing)
{
    hid_t whole = H5Dget_space(opened->dataset), part = H5Screate_simple(1, &rows, NULL);
    bool moved = H5Sselect_hyperslab(whole, H5S_SELECT_SET, &first, NULL, &rows, NULL) >= 0 &&
                 (writing ? H5Dwrite(opened->dataset, opened->type, part, whole, H5P_DEFAULT, opened->block)
                          : H5Dread(opened->dataset, opened->type, part, whole, H5P_DEFAULT, opened->block)) >= 0;
    H5Sclose(part);
    H5Sclose(whole);
    return moved;
}

static bool close_table(struct opened *opened)
{
    free(opened->slots);
    free(opened->block);
    H5Tclose(opened->type);
    return H5Dclose(opened->dataset) >= 0;
}

static void lay_out(const struct hone_table *table, struct opened *opened)
{
    opened->type = H5Tcreate(H5T_COMPOUND, 1);
    for (size_t f = 0; f < table->field_count; f++) {
        hid_t type = file_type(table->fields[f].type, opened->slots[f].bytes);
        opened->slots[f] = (struct slot){opened->row_bytes, H5Tget_size(type)};
        opened->row_bytes += opened->slots[f].bytes;
        H5Tset_size(opened->type, opened->row_bytes);
        if (H5Tinsert(opened->type, table->fields[f].name, opened->slots[f].offset, type) < 0) {
            H5Tclose(opened->type);
            opened->type = H5I_INVALID_HID;
        }
        H5Tclose(type);
    }
    if (!table->field_count) /* HDF5 has no compound without members */
        H5Tinsert(opened->type, "none", opened->row_bytes++, H5T_STD_U8LE);
}

static void create_dataset(hid_t file, const char *name, struct opened *opened)
{
    hid_t space = H5Screate_simple(1, &(hsize_t){opened->count}, NULL);
    hid_t links = H5Pcreate(H5P_LINK_CREATE), storage = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    if (opened->count * opened->row_bytes > SMALL_TABLE_BYTES) {
        H5Pset_chunk(storage, 1, &(hsize_t){opened->block_rows});
        H5Pset_shuffle(storage);
        H5Pset_deflate(storage, GZIP_LEVEL);
    }
    opened->dataset = H5Dcreate2(file, name, opened->type, space, links, storage, H5P_DEFAULT);
    H5Pclose(storage);
    H5Pclose(links);
    H5Sclose(space);
}

/* A size that the compiler knows makes this one move. */
static void copy_number(char *to, const char *from, size_t bytes)
{
    if (bytes == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else if (bytes == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else
        *to = *from;
}

static void pack(const struct hone_table *table, const struct slot *slots, const char *record, char *row)
{
    for (size_t f = 0; f < table->field_count; f++) {
        const struct hone_field *field = &table->fields[f];
        if (is_text(field))
            strncpy(row + slots[f].offset, text_of(field, record), slots[f].bytes);
        else
            copy_number(row + slots[f].offset, record + field->offset, slots[f].bytes);
    }
}

void hone_table_stream_out(struct hone_hdf *hdf, const struct hone_table *table, size_t count,
                           void (*make)(void *context, size_t index, void *record), void *context)
{
    if (hdf->failed)
        return;
    struct opened opened = {.slots = hone_alloc(table->field_count, sizeof(struct slot)), .count = count};
    char *record = hone_alloc(1, table->record_bytes);
    bool has_text = false;
    for (size_t f = 0; f < table->field_count; f++)
        has_text |= is_text(&table->fields[f]);
    for (size_t i = 0; has_text && i < count; i++) {
        make(context, i, record);
        for (size_t f = 0; f < table->field_count; f++)
            if (is_text(&table->fields[f]))
                opened.slots[f].bytes = HONE_MAX(opened.slots[f].bytes, strlen(text_of(&table->fields[f], record)));
    }
    lay_out(table, &opened);
    make_block(&opened);
    create_dataset(hdf->file, table->name, &opened);

    bool fine = opened.dataset >= 0;
    for (size_t first = 0; fine && first < count; first += opened.block_rows) {
        size_t rows = HONE_MIN(opened.block_rows, count - first);
        for (size_t i = 0; i < rows; i++) {
            make(context, first + i, record);
            pack(table, opened.slots, record, opened.block + i * opened.row_bytes);
        }
        fine = move_block(&opened, first, rows, true);
    }
    hone_hdf_require(hdf, close_table(&opened) && fine, table->name);
    free(record);
}

static bool find_slot(const struct opened *opened, const struct hone_field *field, struct slot *slot)
{
    int member = H5Tget_member_index(opened->type, field->name);
    if (member < 0)
        return field->optional;
    hid_t found = H5Tget_member_type(opened->type, member);
    *slot = (struct slot){H5Tget_member_offset(opened->type, member), H5Tget_size(found)};
    hid_t wanted = file_type(field->type, slot->bytes);
    bool fits = H5Tequal(found, wanted) > 0 && slot->offset <= opened->row_bytes &&
                slot->bytes <= opened->row_bytes - slot->offset;
    H5Tclose(wanted);
    H5Tclose(found);
    return fits;
}

/* gzip shrinks data about a thousand times at most, so a longer table is damaged and must not size an allocation. */
static bool measure_dataset(hid_t dataset, size_t *count)
{
    enum {
        BEST_COMPRESSION = 1100
    };
    hid_t space = H5Dget_space(dataset), type = H5Dget_type(dataset);
    hsize_t length = 0, file_bytes = 0, row_bytes = H5Tget_size(type);
    hid_t file = H5Iget_file_id(dataset);
    bool fine = H5Sget_simple_extent_ndims(space) == 1 && H5Sget_simple_extent_dims(space, &length, NULL) == 1 &&
                H5Fget_filesize(file, &file_bytes) >= 0 && row_bytes &&
                HONE_MAX(length, 1) <= BEST_COMPRESSION * file_bytes / row_bytes;
    H5Fclose(file);
    H5Tclose(type);
    H5Sclose(space);
    *count = fine ? length : 0;
    return fine;
}

size_t hone_table_length(struct hone_hdf *hdf, const char *name)
{
    size_t count = 0;
    if (!hdf->failed) {
        hid_t dataset = H5Dopen2(hdf->file, name, H5P_DEFAULT);
        hone_hdf_require(hdf, measure_dataset(dataset, &count), name);
        H5Dclose(dataset);
    }
    return count;
}

static bool open_table(struct hone_hdf *hdf, const struct hone_table *table, struct opened *opened)
{
    opened->dataset = H5Dopen2(hdf->file, table->name, H5P_DEFAULT);
    opened->type = H5Dget_type(opened->dataset);
    opened->row_bytes = H5Tget_size(opened->type);
    opened->slots = hone_alloc(table->field_count, sizeof *opened->slots);
    bool fine = measure_dataset(opened->dataset, &opened->count);
    for (size_t f = 0; fine && f < table->field_count; f++)
        fine = find_slot(opened, &table->fields[f], &opened->slots[f]);
    if (fine)
        make_block(opened);
    return fine;
}

/* `texts` has room for a row and a NUL for each field. */
static void unpack(const struct hone_table *table, const struct slot *slots, const char *row, char *record, char *texts)
{
    for (size_t f = 0; f < table->field_count; f++) {
        const struct hone_field *field = &table->fields[f];
        const char *from = row + slots[f].offset;
        char *to = record + field->offset;
        if (!slots[f].bytes)
            continue;
        if (is_text(field)) {
            size_t length = strnlen(from, slots[f].bytes);
            char *text = memcpy(texts + slots[f].offset + f, from, length);
            text[length] = '\0';
            if (field->type == HONE_FIELD_CHARS)
                hone_copy_text(to, field->capacity, text);
            else
                *(const char **)to = text;
        } else if (field->type == HONE_FIELD_BOOL) {
            *(bool *)to = *from != 0;
        } else {
            copy_number(to, from, slots[f].bytes);
        }
    }
}

void hone_table_stream_in(struct hone_hdf *hdf, const struct hone_table *table, void *record,
                          bool (*take)(void *context, size_t index, const void *record), void *context)
{
    if (hdf->failed)
        return;
    struct opened opened = {0};
    bool fine = open_table(hdf, table, &opened);
    char *texts = hone_alloc(fine ? opened.row_bytes + table->field_count : 0, 1);
    for (size_t first = 0; fine && first < opened.count; first += opened.block_rows) {
        size_t rows = HONE_MIN(opened.block_rows, opened.count - first);
        fine = move_block(&opened, first, rows, false);
        for (size_t i = 0; fine && i < rows; i++) {
            unpack(table, opened.slots, opened.block + i * opened.row_bytes, record, texts);
            fine = take(context, first + i, record);
        }
    }
    hone_hdf_require(hdf, close_table(&opened) && fine, table->name);
    free(texts);
}

struct array {
    const struct hone_table *table;
    char *records;
    struct hone_arena *texts;
};

static void make_from_array(void *context, size_t index, void *record)
{
    const struct array *array = context;
    memcpy(record, array->records + index * array->table->record_bytes, array->table->record_bytes);
}

void hone_table_write(struct hone_hdf *hdf, const struct hone_table *table, const void *records, size_t count)
{
    hone_table_stream_out(hdf, table, count, make_from_array, &(struct array){table, (char *)records, NULL});
}

static bool take_into_array(void *context, size_t index, const void *record)
{
    const struct array *array = context;
    const struct hone_table *table = array->table;
    char *kept = memcpy(array->records + index * table->record_bytes, record, table->record_bytes);
    for (const struct hone_field *field = table->fields; field < table->fields + table->field_count; field++)
        if (field->type == HONE_FIELD_TEXT)
            *(const char **)(kept + field->offset) = hone_arena_strdup(array->texts, text_of(field, kept));
    return true;
}

void *hone_table_read(struct hone_hdf *hdf, const struct hone_table *table, struct hone_arena *arena, size_t *count)
{
    size_t length = hone_table_length(hdf, table->name);
    struct array array = {table, hone_arena_alloc(arena, length, table->record_bytes), arena};
    hone_table_stream_in(hdf, table, hone_arena_alloc(&hdf->scratch, 1, table->record_bytes), take_into_array, &array);
    *count = hdf->failed ? 0 : length;
    return array.records;
}
