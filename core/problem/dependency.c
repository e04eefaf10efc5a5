#include "core/problem/dependency.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "core/problem/device_model.h"

void hone_dependency_encode(const struct hone_dependency *dependency, struct hone_bytes *bytes)
{
    hone_put_text(bytes, dependency->model);
    hone_put_text(bytes, dependency->name);
    hone_put_text(bytes, dependency->value);
    hone_put_u64(bytes, dependency->digest);
    hone_put_u8(bytes, dependency->is_file);
    hone_put_u8(bytes, dependency->is_source);
}

struct hone_dependency hone_dependency_decode(struct hone_reader *reader)
{
    struct hone_dependency dependency;
    dependency.model = hone_get_text(reader);
    dependency.name = hone_get_text(reader);
    dependency.value = hone_get_text(reader);
    dependency.digest = hone_get_u64(reader);
    dependency.is_file = hone_get_u8(reader);
    dependency.is_source = hone_get_u8(reader);
    return dependency;
}

static uint64_t key_of(const char *model, const char *name)
{
    return XXH3_64bits_withSeed(name, strlen(name), XXH3_64bits(model, strlen(model)));
}

const struct hone_dependency *hone_dependencies_find(const struct hone_dependencies *dependencies, const char *model,
                                                     const char *name)
{
    size_t number = hone_keyset_find(&dependencies->keys, &(uint64_t){key_of(model, name)});
    return number == HONE_ABSENT ? NULL : &dependencies->items[number];
}

size_t hone_dependencies_add(struct hone_dependencies *dependencies, const struct hone_dependency *dependency)
{
    bool is_new;
    dependencies->keys.key_bytes = sizeof(uint64_t);
    size_t number =
        hone_keyset_add(&dependencies->keys, &(uint64_t){key_of(dependency->model, dependency->name)}, &is_new);
    if (is_new) {
        struct hone_dependency *copy = HONE_APPEND(dependencies->items, dependencies->count, dependencies->capacity);
        *copy = *dependency;
        copy->model = hone_arena_strdup(&dependencies->arena, dependency->model);
        copy->name = hone_arena_strdup(&dependencies->arena, dependency->name);
        copy->value = hone_arena_strdup(&dependencies->arena, dependency->value);
    }
    return number;
}

void hone_dependencies_free(struct hone_dependencies *dependencies)
{
    free(dependencies->items);
    hone_keyset_clear(&dependencies->keys);
    hone_arena_clear(&dependencies->arena);
    *dependencies = (struct hone_dependencies){0};
}

/* The same for lib/libwork.a and /opt/lib/libwork.so.2. */
static uint64_t digest_stem(const struct hone_dependency *dependency)
{
    const char *name = basename(dependency->name);
    return XXH3_64bits_withSeed(name, strcspn(name, "."), dependency->is_source);
}

const char *hone_offline_compiler_of(const struct hone_dependencies *dependencies,
                                     const struct hone_device_info *device)
{
    const struct hone_dependency *setting =
        hone_dependencies_find(dependencies, hone_driver_name(device).text, HONE_OFFLINE_COMPILER);
    return setting ? setting->value : NULL;
}

const char *hone_compilers_of(const struct hone_dependencies *dependencies, const struct hone_device_info *device,
                              struct hone_arena *arena)
{
    const char *offline = hone_offline_compiler_of(dependencies, device);
    bool took_over = offline && strcmp(offline, device->compiler) != 0;
    return hone_arena_format(arena, "%s%s%s", took_over ? offline : "", took_over ? HONE_IN_PLACE_OF : "",
                             device->compiler);
}

uint64_t hone_dependency_identity(const struct hone_dependency *dependency)
{
    return XXH3_64bits_withSeed(&dependency->digest, sizeof dependency->digest, digest_stem(dependency));
}

bool hone_dependencies_have_same(const struct hone_dependencies *dependencies, const struct hone_dependency *wanted)
{
    for (const struct hone_dependency *item = dependencies->items;
         item && item < dependencies->items + dependencies->count; item++)
        if (item->digest == wanted->digest && digest_stem(item) == digest_stem(wanted) &&
            strcmp(item->model, wanted->model) == 0)
            return true;
    return false;
}

bool hone_dependency_agrees(const struct hone_dependency *old, const struct hone_dependency *present,
                            struct hone_bytes *change)
{
    if (old->digest == present->digest)
        return true;
    if (old->is_file)
        hone_bytes_printf(change, "the file %s has changed", old->name);
    else if (strcmp(old->value, present->value) == 0)
        hone_bytes_printf(change, "what %s (%s) does has changed", old->name, old->value);
    else
        hone_bytes_printf(change, "%s has changed from `%s` to `%s`", old->name, old->value, present->value);
    return false;
}

static bool are_namesakes(const struct hone_dependency *a, const struct hone_dependency *b)
{
    return strcmp(a->model, b->model) == 0 && digest_stem(a) == digest_stem(b);
}

static bool lacks(const struct hone_dependencies *dependencies, const struct hone_dependency *file)
{
    return !hone_dependencies_find(dependencies, file->model, file->name) &&
           !hone_dependencies_have_same(dependencies, file);
}

/* Headers of one name often stand side by side. A library that is still linked may no longer be the one that is loaded.
 */
bool hone_dependencies_agree(const struct hone_dependencies *old, const struct hone_dependencies *present,
                             struct hone_bytes *change)
{
    for (size_t p = 0; p < present->count; p++) {
        const struct hone_dependency *now = &present->items[p];
        const struct hone_dependency *before = hone_dependencies_find(old, now->model, now->name);
        if (before && !hone_dependency_agrees(before, now, change))
            return false;
        for (size_t o = 0; !before && old->items && o < old->count; o++)
            if (are_namesakes(&old->items[o], now) && lacks(old, now) &&
                (!now->is_source || lacks(present, &old->items[o]))) {
                hone_bytes_printf(change, "the file %s has taken the place of %s", now->name, old->items[o].name);
                return false;
            }
    }
    return true;
}
