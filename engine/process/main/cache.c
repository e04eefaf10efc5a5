/* An entry is named by its source's key (cache_key.h), and by whether it was compiled in a batch. It holds
 *
 *     the name of its list of dependencies, which many entries share;
 *     the digest of the inputs (cache_inputs.h) that the list led to;
 *     the name of its image, if that is a batch's and so shared too;
 *     the rest of the binary.
 *
 * It serves if the list still leads to the same digest. A process works that out once for each list: a file that
 * changes later ends the sweep anyway. But it keeps no binary once an input has changed since the process began, as the
 * compiler may have seen either version. */
#include "engine/process/main/cache.h"

#include <fnmatch.h>
#include <regex.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/problem/dependency.h"
#include "engine/process/cache_folder.h"
#include "engine/process/main/cache_inputs.h"
#include "engine/process/main/cache_key.h"
#include "engine/process/main/opened_files.h"
#include "engine/process/protocol.h"

enum {
    REMEMBERED_LISTS = 32,
};

/* What a list of dependencies leads to, in one set of surroundings. */
struct known_list {
    struct hone_digest name, surroundings;
    struct hone_bytes files; /* the binary's dependencies, then those that belong to the compiler */
    size_t dependency_bytes;
    struct hone_inputs inputs;
    uint64_t checked_compile; /* the last after which it was found untouched */
    struct hone_digest image; /* of that compile, if it was a batch */
    bool is_stored;           /* with that image, as of then */
};

struct hone_cache {
    double began_s;
    bool has_tried, is_open;
    struct hone_cache_folder folder;
    regex_t diagnostic, mishap;
    struct known_list lists[REMEMBERED_LISTS];
    size_t list_count; /* of all so far; a new one takes the place of the oldest */
};

struct lookup {
    struct hone_toolchain toolchain; /* its paths include those in the options */
    struct hone_bytes names;         /* of headers that the source may ask for without reading them */
    struct hone_digest surroundings; /* of those two */
    struct hone_digest key;
};

/* A rejection is kept if it points at a line or comes from ptxas, and has no sign that the node was at fault. */
static const char diagnostic[] = "(:[0-9]+|\\([0-9]+\\)): error|^error: .*:[0-9]+:[0-9]+: |^ptxas error";
static const char mishap[] =
    "killed|signal|out.of.memory|exhausted|cannot (allocate|open|find|read|write)|internal.*error|"
    "could not open|no such file|not found|no space|quota|too large|denied|unavailable|"
    "input/output|stale file|too many open|limit exceeded";

struct hone_cache *hone_cache_create(void)
{
    struct hone_cache *cache = hone_alloc(1, sizeof *cache);
    cache->began_s = hone_unix_time_s();
    return cache;
}

static bool open_cache(struct hone_cache *cache)
{
    const int flags = REG_EXTENDED | REG_ICASE | REG_NEWLINE | REG_NOSUB;
    if (!cache->has_tried)
        cache->is_open = hone_cache_folder_open(&cache->folder, &(struct hone_error){0}) &&
                         regcomp(&cache->diagnostic, diagnostic, flags) == 0 &&
                         regcomp(&cache->mishap, mishap, flags) == 0;
    cache->has_tried = true;
    return cache->is_open;
}

/* Any part of an option may name a folder to search, or a file to read: -Wl,-rpath,/a:/b or -fplugin=./a.so. */
static void add_paths_in(const char *option, struct hone_bytes *paths)
{
    static const char *const flags[] = {"-I", "-L", "-T", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"};
    for (size_t f = 0; f < HONE_COUNT_OF(flags); f++)
        option += hone_starts_with(option, flags[f]) ? strlen(flags[f]) : 0;
    if (*option != '-' && access(option, F_OK) == 0) {
        hone_bytes_append(paths, option, strlen(option) + 1);
    } else if (strpbrk(option, ",=:")) {
        char *parts = hone_strdup(option);
        for (char *rest = parts, *part; (part = strsep(&rest, ",=:"));)
            add_paths_in(part, paths);
        free(parts);
    }
}

/* End it also after a failure. */
static bool begin_lookup(struct hone_cache *cache, const struct hone_compiler_ops *compiler,
                         const struct hone_source *source, const struct hone_target *target, struct lookup *lookup)
{
    struct hone_toolchain *toolchain = &lookup->toolchain;
    *lookup = (struct lookup){0};
    if (!compiler->describe || !open_cache(cache) || !compiler->describe(source, target, toolchain))
        return false;
    for (uint32_t o = 0; o < source->option_count; o++)
        if (fnmatch("@(-D*|*" HONE_COPIES "/*)", source->options[o], FNM_EXTMATCH) != 0)
            add_paths_in(source->options[o], &toolchain->paths);
    add_paths_in("/proc/self/exe", &toolchain->paths);
    const char *text;
    if (hone_source_mentions(source, "has_include") || hone_source_mentions(source, "HAS_INCLUDE"))
        for (size_t i = 0; (text = hone_source_text(source, i)); i++)
            hone_list_header_names(text, &lookup->names);
    hone_digest_add(&lookup->surroundings, toolchain->paths.data, toolchain->paths.size);
    hone_digest_add(&lookup->surroundings, lookup->names.data, lookup->names.size);
    lookup->key = hone_cache_key(source, target, toolchain);
    return true;
}

static void end_lookup(struct lookup *lookup)
{
    hone_bytes_free(&lookup->toolchain.identity);
    hone_bytes_free(&lookup->toolchain.paths);
    hone_bytes_free(&lookup->toolchain.settings);
    hone_bytes_free(&lookup->names);
}

static struct hone_digest entry_name(const struct lookup *lookup, bool is_batched)
{
    struct hone_digest name = lookup->key;
    hone_digest_add_u64(&name, is_batched);
    return name;
}

static struct hone_digest name_of(const struct hone_bytes *content)
{
    struct hone_digest name = {0};
    hone_digest_add(&name, content->data, content->size);
    return name;
}

static struct known_list *recall_list(struct hone_cache *cache, const struct lookup *lookup, struct hone_digest name)
{
    for (struct known_list *list = cache->lists; list < cache->lists + REMEMBERED_LISTS; list++)
        if (hone_digest_equal(list->name, name) && hone_digest_equal(list->surroundings, lookup->surroundings))
            return list;
    return NULL;
}

/* A list is stored as the size of the binary's own dependencies, and then all of them. */
static struct known_list *learn_list(struct hone_cache *cache, const struct lookup *lookup,
                                     const struct hone_bytes *stored)
{
    struct known_list *list = &cache->lists[cache->list_count++ % REMEMBERED_LISTS];
    hone_bytes_free(&list->files);
    hone_bytes_free(&list->inputs.watched);
    struct hone_reader reader = {stored->data, stored->size, false};
    *list = (struct known_list){name_of(stored), lookup->surroundings, .dependency_bytes = hone_get_u64(&reader)};
    hone_bytes_append(&list->files, reader.data, reader.left);
    list->inputs = hone_inputs_read(&lookup->toolchain, &list->files, &lookup->names);
    return list;
}

static struct known_list *find_list(struct hone_cache *cache, const struct lookup *lookup, struct hone_digest name)
{
    struct hone_bytes stored = {0};
    struct known_list *list = recall_list(cache, lookup, name);
    if (!list && hone_cache_folder_read(&cache->folder, name, &stored))
        list = learn_list(cache, lookup, &stored);
    hone_bytes_free(&stored);
    return list;
}

/* A setting such as the number of threads changes no code, so the binary gets its present value. */
static void restore_dependencies(const struct known_list *list, const struct hone_bytes *settings,
                                 struct hone_binary *binary)
{
    for (struct hone_reader stored = {list->files.data, list->dependency_bytes, false}; stored.left;) {
        struct hone_dependency dependency = hone_dependency_decode(&stored);
        for (struct hone_reader now = {settings->data, settings->size, false}; !dependency.is_file && now.left;) {
            struct hone_dependency setting = hone_dependency_decode(&now);
            dependency = strcmp(setting.name, dependency.name) == 0 ? setting : dependency;
        }
        hone_dependency_encode(&dependency, &binary->dependencies);
    }
}

struct entry_head {
    struct hone_digest list, inputs, image;
};

static bool read_entry(struct hone_cache *cache, const struct lookup *lookup, bool is_batched,
                       struct hone_binary *binary)
{
    struct hone_bytes entry = {0};
    struct entry_head head;
    bool serves = hone_cache_folder_read(&cache->folder, entry_name(lookup, is_batched), &entry);
    struct hone_reader reader = {entry.data, entry.size, false};
    hone_get_raw(&reader, &head, sizeof head);
    const struct known_list *list = serves ? find_list(cache, lookup, head.list) : NULL;
    serves = list && hone_digest_equal(list->inputs.digest, head.inputs);
    if (serves) {
        hone_get_binary(&reader, binary);
        restore_dependencies(list, &lookup->toolchain.settings, binary);
        serves = !is_batched || hone_cache_folder_read(&cache->folder, head.image, &binary->image);
    }
    if (!serves)
        hone_binary_free(binary);
    hone_bytes_free(&entry);
    return serves;
}

bool hone_cache_find(struct hone_cache *cache, const struct hone_compiler_ops *compiler,
                     const struct hone_source *source, const struct hone_target *target, bool alone,
                     struct hone_binary *binary)
{
    struct lookup lookup;
    bool found = begin_lookup(cache, compiler, source, target, &lookup) &&
                 (read_entry(cache, &lookup, false, binary) || (!alone && read_entry(cache, &lookup, true, binary)));
    end_lookup(&lookup);
    if (!found)
        return false;
    struct hone_bytes log = {0};
    hone_log_restore_paths(source, hone_bytes_text(&binary->log), &log);
    hone_bytes_free(&binary->log);
    binary->log = log;
    binary->is_cached = binary->is_kept = true;
    return true;
}

static bool is_repeatable(const struct hone_cache *cache, const struct hone_source *source,
                          const struct hone_binary *binary)
{
    const char *text, *log = hone_bytes_text(&binary->log);
    for (size_t i = 0; (text = hone_source_text(source, i)); i++)
        if (!hone_text_is_tracked(text))
            return false;
    return !binary->is_untracked && (binary->compiled || (regexec(&cache->diagnostic, log, 0, NULL, 0) == 0 &&
                                                          regexec(&cache->mishap, log, 0, NULL, 0) != 0));
}

/* Reading it back marks it as used, and finds damage. */
static bool store_shared(const struct hone_cache *cache, struct hone_digest name, const struct hone_bytes *content)
{
    struct hone_bytes present = {0};
    bool stored = hone_cache_folder_read(&cache->folder, name, &present) ||
                  hone_cache_folder_write(&cache->folder, name, content);
    hone_bytes_free(&present);
    return stored;
}

/* A folder is also touched by files that do not matter, so the inputs are read again to tell. */
static void check_again(const struct lookup *lookup, struct known_list *list)
{
    if (hone_inputs_are_untouched(&list->inputs))
        return;
    struct hone_inputs before = list->inputs;
    list->inputs = hone_inputs_read(&lookup->toolchain, &list->files, &lookup->names);
    list->inputs.is_tracked &= before.is_tracked && hone_digest_equal(before.digest, list->inputs.digest);
    hone_bytes_free(&before.watched);
}

/* Stores what the binaries of one compile share, for the first of them. NULL if they cannot be kept. */
static const struct known_list *store_list(struct hone_cache *cache, const struct lookup *lookup,
                                           const struct hone_binary *binary)
{
    struct hone_bytes stored = {0};
    hone_put_blob(&stored, binary->dependencies.data, binary->dependencies.size);
    uint64_t compile = hone_opened_files_of_compilers(&stored);
    struct known_list *list = recall_list(cache, lookup, name_of(&stored));
    if (!list)
        list = learn_list(cache, lookup, &stored);
    else if (list->checked_compile != compile)
        check_again(lookup, list);
    if (list->checked_compile != compile) {
        list->image = binary->is_batched ? name_of(&binary->image) : (struct hone_digest){0};
        list->is_stored = list->inputs.is_tracked && list->inputs.changed_s < cache->began_s &&
                          store_shared(cache, list->name, &stored) &&
                          (!binary->is_batched || store_shared(cache, list->image, &binary->image));
    }
    list->checked_compile = compile;
    hone_bytes_free(&stored);
    return list->is_stored ? list : NULL;
}

static bool write_entry(const struct hone_cache *cache, const struct lookup *lookup, const struct known_list *list,
                        const struct hone_source *source, const struct hone_binary *binary)
{
    struct entry_head head = {list->name, list->inputs.digest, list->image};
    struct hone_binary rest = *binary;
    rest.dependencies = rest.log = (struct hone_bytes){0};
    if (binary->is_batched)
        rest.image = (struct hone_bytes){0};
    hone_log_remove_paths(source, hone_bytes_text(&binary->log), &rest.log);
    struct hone_bytes entry = {0};
    hone_bytes_append(&entry, &head, sizeof head);
    hone_put_binary(&entry, &rest);
    bool written = hone_cache_folder_write(&cache->folder, entry_name(lookup, binary->is_batched), &entry);
    hone_bytes_free(&entry);
    hone_bytes_free(&rest.log);
    return written;
}

void hone_cache_keep(struct hone_cache *cache, const struct hone_compiler_ops *compiler,
                     const struct hone_source *source, const struct hone_target *target, struct hone_binary *binary)
{
    struct lookup lookup;
    const struct known_list *list =
        begin_lookup(cache, compiler, source, target, &lookup) && is_repeatable(cache, source, binary)
            ? store_list(cache, &lookup, binary)
            : NULL;
    binary->is_kept = list && write_entry(cache, &lookup, list, source, binary);
    end_lookup(&lookup);
}
