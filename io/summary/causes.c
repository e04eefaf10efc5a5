#include "io/summary/causes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "core/base/buckets.h"

/* Where the number that starts at `c` ends; `c` itself if none starts there. "nan" and "inf" count as whole words. */
static const char *skip_number(const char *c, bool after_letter)
{
    const char *first = c + (*c == '-');
    if (!isdigit((unsigned char)*first) && (after_letter || !strchr("nNiI", *first)))
        return c;
    char *end;
    (void)strtod(c, &end);
    return !isdigit((unsigned char)*first) && isalnum((unsigned char)*end) ? c : end;
}

/* A compiler names a file as seen from where the run was started, which a resume can change. */
static const char *without_folder(const struct hone_result *result)
{
    const char *end = result->status == HONE_STATUS_COMPILE_ERROR ? strstr(result->message, ": ") : NULL;
    const char *slash = end ? memrchr(result->message, '/', (size_t)(end - result->message)) : NULL;
    return slash ? slash + 1 : result->message;
}

static uint64_t cause_key(const struct hone_result *result)
{
    char pattern[HONE_MESSAGE_BYTES];
    size_t size = 0;
    for (const char *c = without_folder(result); *c && size < sizeof pattern;) {
        const char *end = skip_number(c, size && isalpha((unsigned char)pattern[size - 1]));
        /* Grammar follows the numbers: "1 value differs", "2 values differ". */
        bool inflects = *c == 's' && size > 1 && isalpha((unsigned char)pattern[size - 1]) && (!c[1] || c[1] == ' ');
        if (!inflects)
            pattern[size++] = (char)(end > c ? '#' : *c);
        c = end > c ? end : c + 1;
    }
    return XXH3_64bits_withSeed(pattern, size, result->status);
}

static int by_frequency(const void *left, const void *right)
{
    const struct hone_cause *a = left, *b = right;
    if (a->row_count != b->row_count)
        return a->row_count > b->row_count ? -1 : 1;
    if (a->status != b->status)
        return a->status < b->status ? -1 : 1;
    return a->rows[0] < b->rows[0] ? -1 : 1;
}

static void move_back(struct hone_cause *causes, size_t from, size_t to)
{
    struct hone_cause cause = causes[from];
    memmove(causes + to + 1, causes + to, (from - to) * sizeof *causes);
    causes[to] = cause;
}

static void order(struct hone_cause *causes, size_t count)
{
    qsort(causes, count, sizeof *causes, by_frequency);
    bool seen[HONE_STATUS_COUNT] = {false};
    for (size_t i = 0, front = 0; i < count; i++) {
        if (seen[causes[i].status])
            continue;
        seen[causes[i].status] = true;
        move_back(causes, i, front++);
    }
    for (size_t i = 1; i < count && i < HONE_EXPLAINED_CAUSES; i++) {
        size_t to = i;
        while (to && causes[to - 1].status != causes[i].status)
            to--;
        move_back(causes, i, to ? to : i);
    }
}

const struct hone_cause *hone_causes(const struct hone_sweep *sweep, struct hone_arena *arena, size_t *count)
{
    struct hone_keyset keys = {.key_bytes = sizeof(uint64_t)};
    size_t *numbers = hone_alloc(sweep->row_count, sizeof *numbers);
    for (size_t r = 0; r < sweep->row_count; r++) {
        const struct hone_row *row = &sweep->rows[r];
        numbers[r] = HONE_ABSENT;
        if (row->in_space && row->result.status != HONE_STATUS_OK)
            numbers[r] = hone_keyset_add(&keys, &(uint64_t){cause_key(&row->result)}, NULL);
    }

    *count = keys.count;
    struct hone_cause *causes = hone_arena_alloc(arena, *count, sizeof *causes);
    const struct hone_bucket *buckets = hone_buckets(numbers, sweep->row_count, *count, arena);
    for (size_t i = 0; i < *count; i++)
        causes[i] = (struct hone_cause){.status = sweep->rows[buckets[i].items[0]].result.status,
                                        .rows = buckets[i].items,
                                        .row_count = buckets[i].count};
    free(numbers);
    hone_keyset_clear(&keys);

    order(causes, *count);
    for (size_t i = 0; i < *count && i < HONE_EXPLAINED_CAUSES; i++)
        causes[i].separator = hone_separate(sweep, causes[i].rows, causes[i].row_count, arena);
    return causes;
}
