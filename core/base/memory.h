/* Allocation that never returns NULL: out of memory, hone aborts. The store survives that as it does any kill. */
#ifndef HONE_CORE_BASE_MEMORY_H
#define HONE_CORE_BASE_MEMORY_H

#include <stddef.h>
#include <string.h>

#include "core/base/error.h"

#define HONE_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define HONE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HONE_MAX(a, b) ((a) > (b) ? (a) : (b))
#define HONE_NONNULL __attribute__((returns_nonnull))

/* Memory from these is released with free(). hone_alloc's is zeroed. */
HONE_NONNULL void *hone_alloc(size_t count, size_t size);
HONE_NONNULL void *hone_resize(void *memory, size_t count, size_t size);
HONE_NONNULL void *hone_duplicate(const void *memory, size_t count, size_t size);
HONE_NONNULL char *hone_strdup(const char *text);
HONE_NONNULL char *hone_format(const char *format, ...) HONE_PRINTF(1);

/* Returns `array`, moved if need be so that it holds `needed` elements. New elements are zeroed. */
HONE_NONNULL void *hone_reserve(void *array, size_t *capacity, size_t needed, size_t size);

/* Appends a zeroed element to a growing array and yields its address. */
#define HONE_APPEND(array, count, capacity)                                                           \
    ((array) = hone_reserve((array), &(capacity), (size_t)(count) + 1, sizeof(__typeof__(*(array)))), \
     &(array)[(count)++])

static inline bool hone_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Replaces each byte that is not valid UTF-8 with '?', as pandas refuses a whole table for one. Returns `text`. */
char *hone_mend_text(char *text);

/* Copies as many whole UTF-8 characters as fit, with '?' for invalid bytes. The copy always ends in NUL. */
void hone_copy_text(char *to, size_t size, const char *text);

/* Many allocations with one lifetime. A zeroed arena is empty and ready. */
struct hone_arena {
    struct hone_arena_block *blocks;
};

HONE_NONNULL void *hone_arena_alloc(struct hone_arena *arena, size_t count, size_t size); /* zeroed */
HONE_NONNULL void *hone_arena_duplicate(struct hone_arena *arena, const void *memory, size_t count, size_t size);
HONE_NONNULL char *hone_arena_strdup(struct hone_arena *arena, const char *text);
HONE_NONNULL char *hone_arena_strndup(struct hone_arena *arena, const char *text, size_t length);
HONE_NONNULL char *hone_arena_format(struct hone_arena *arena, const char *format, ...) HONE_PRINTF(2);

/* Frees everything in the arena, which can then be used again. */
void hone_arena_clear(struct hone_arena *arena);

#endif
