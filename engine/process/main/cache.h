/* The binaries that last between sweeps, in the user's cache folder. Nothing here fails: a cache that is off, damaged,
 * full or read-only finds and keeps nothing. */
#ifndef HONE_ENGINE_PROCESS_MAIN_CACHE_H
#define HONE_ENGINE_PROCESS_MAIN_CACHE_H

#include "backends/compiler.h"

struct hone_cache;

/* Call it before a compiler is loaded. It touches no file, and the cache lasts as long as the process. */
struct hone_cache *hone_cache_create(void);

/* Fills an empty binary and sets its `is_cached`, if all that the compiler read for this source is still the same. With
 * `alone`, one that was compiled in a batch does not serve. */
bool hone_cache_find(struct hone_cache *cache, const struct hone_compiler_ops *compiler,
                     const struct hone_source *source, const struct hone_target *target, bool alone,
                     struct hone_binary *binary);

/* Keeps what the compiler has just made of the source, and sets `is_kept`. It passes over a binary whose inputs cannot
 * be tracked, and a rejection that may not repeat. Call it after hone_compile_noting_files. */
void hone_cache_keep(struct hone_cache *cache, const struct hone_compiler_ops *compiler,
                     const struct hone_source *source, const struct hone_target *target, struct hone_binary *binary);

#endif
