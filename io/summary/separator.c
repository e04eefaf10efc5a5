#include "io/summary/causes.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_LISTED_VALUES = 8,
    ROWS_FOR_EACH_VALUE = 2, /* fewer are separated by chance */
};

/* How a term is written. */
struct shape {
    uint32_t value_count;
    const char *comparison; /* ">=" or "<=" if it has all the values from `bound` on; else NULL */
    hone_choice bound;
};

static struct shape shape_of(const struct hone_dimension *dimension, const bool *has)
{
    struct shape shape = {0};
    bool numeric = dimension->type < HONE_VALUE_STRING;
    double least = INFINITY, greatest = -INFINITY, least_other = INFINITY, greatest_other = -INFINITY;
    hone_choice lowest = 0, highest = 0;
    for (hone_choice c = 0; c < dimension->count; c++) {
        double value = numeric ? hone_value_real(dimension->values[c]) : 0;
        if (!has[c]) {
            least_other = fmin(least_other, value);
            greatest_other = fmax(greatest_other, value);
            continue;
        }
        shape.value_count++;
        lowest = value < least ? c : lowest;
        highest = value > greatest ? c : highest;
        least = fmin(least, value);
        greatest = fmax(greatest, value);
    }
    if (shape.value_count > 1 && least > greatest_other)
        return (struct shape){shape.value_count, ">=", lowest};
    if (shape.value_count > 1 && greatest < least_other)
        return (struct shape){shape.value_count, "<=", highest};
    return shape;
}

/* How many values it takes to write a term. */
static uint32_t length_of(struct shape shape)
{
    return shape.comparison ? 1 : shape.value_count;
}

struct candidate {
    struct hone_term term;
    uint32_t length;
    size_t admitted; /* `ok` rows that meet it and the terms chosen before */
};

static bool meets(const struct hone_term *term, const struct hone_row *row)
{
    return term->has[row->point[term->dimension]];
}

/* A term for each dimension in which the failing rows leave out a value and can be described briefly. */
static uint32_t list_candidates(const struct hone_sweep *sweep, const size_t *rows, size_t row_count,
                                struct candidate *candidates, struct hone_arena *arena)
{
    bool *has[HONE_MAX_DIMENSIONS];
    for (uint32_t d = 0; d < sweep->layout.count; d++)
        has[d] = hone_arena_alloc(arena, sweep->layout.dimensions[d].count, sizeof(bool));
    for (size_t i = 0; i < row_count; i++)
        for (uint32_t d = 0; d < sweep->layout.count; d++)
            has[d][sweep->rows[rows[i]].point[d]] = true;
    uint32_t count = 0;
    for (uint32_t d = 0; d < sweep->layout.count; d++) {
        struct shape shape = shape_of(&sweep->layout.dimensions[d], has[d]);
        if (shape.value_count < sweep->layout.dimensions[d].count && length_of(shape) <= MOST_LISTED_VALUES)
            candidates[count++] = (struct candidate){{d, has[d]}, length_of(shape), 0};
    }
    return count;
}

/* Counts what each candidate admits, and returns how many `ok` rows the separator admits so far. */
static size_t count_admitted(const struct hone_sweep *sweep, const bool *models, const struct hone_separator *separator,
                             struct candidate *candidates, uint32_t count)
{
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        candidates[i].admitted = 0;
    for (const struct hone_row *row = sweep->rows; row < sweep->rows + sweep->row_count; row++) {
        bool admitted = row->in_space && row->result.status == HONE_STATUS_OK && models[row->model];
        for (uint32_t t = 0; admitted && t < separator->term_count; t++)
            admitted = meets(&separator->terms[t], row);
        total += admitted;
        for (uint32_t i = 0; admitted && i < count; i++)
            candidates[i].admitted += meets(&candidates[i].term, row);
    }
    return total;
}

static int by_merit(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->admitted != b->admitted)
        return a->admitted < b->admitted ? -1 : 1;
    return (a->length > b->length) - (a->length < b->length);
}

static uint32_t count_varying(const struct hone_layout *layout)
{
    uint32_t count = 0;
    for (uint32_t d = 0; d < layout->count; d++)
        count += layout->dimensions[d].count > 1;
    return count;
}

struct hone_separator hone_separate(const struct hone_sweep *sweep, const size_t *rows, size_t row_count,
                                    struct hone_arena *arena)
{
    struct candidate candidates[HONE_MAX_DIMENSIONS];
    uint32_t count = list_candidates(sweep, rows, row_count, candidates, arena);
    bool *models = hone_arena_alloc(arena, sweep->model_count, sizeof *models);
    for (size_t i = 0; i < row_count; i++)
        models[sweep->rows[rows[i]].model] = true;

    /* Greedily, the term that shuts out most `ok` rows. */
    struct hone_separator separator = {0};
    size_t needed_rows = 1;
    while (count && separator.term_count < HONE_SEPARATOR_TERMS &&
           count_admitted(sweep, models, &separator, candidates, count)) {
        qsort(candidates, count, sizeof *candidates, by_merit);
        separator.terms[separator.term_count++] = candidates[0].term;
        needed_rows *= (size_t)ROWS_FOR_EACH_VALUE * candidates[0].length;
        if (candidates[0].admitted)
            continue;
        bool ambiguous = count > 1 && by_merit(&candidates[0], &candidates[1]) == 0;
        if (!ambiguous && (row_count >= needed_rows || count_varying(&sweep->layout) == 1))
            return separator;
        break;
    }
    return (struct hone_separator){0};
}

static void format_literal(struct hone_value value, struct hone_bytes *text)
{
    if (value.kind == HONE_VALUE_STRING)
        hone_bytes_printf(text, "'%s'", value.string);
    else
        hone_value_format(value, text);
}

static void format_term(const struct hone_dimension *dimension, const bool *has, struct hone_bytes *text)
{
    struct shape shape = shape_of(dimension, has);
    if (shape.comparison) {
        hone_bytes_printf(text, "%s %s ", dimension->name, shape.comparison);
        format_literal(dimension->values[shape.bound], text);
        return;
    }
    hone_bytes_printf(text, "%s %s", dimension->name, shape.value_count > 1 ? "in [" : "== ");
    for (hone_choice c = 0, written = 0; c < dimension->count; c++)
        if (has[c]) {
            hone_bytes_puts(text, written++ ? ", " : "");
            format_literal(dimension->values[c], text);
        }
    hone_bytes_puts(text, shape.value_count > 1 ? "]" : "");
}

void hone_separator_format(const struct hone_separator *separator, const struct hone_layout *layout,
                           struct hone_bytes *text)
{
    for (uint32_t t = 0; t < separator->term_count; t++) {
        hone_bytes_puts(text, t ? " and " : "");
        format_term(&layout->dimensions[separator->terms[t].dimension], separator->terms[t].has, text);
    }
}
