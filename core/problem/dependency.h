/* What a binary depends on outside the snapshot: the files that its compiler read from the disk, the libraries that it
 * loads, and settings of the environment. All results of one device model must have had the same. */
#ifndef HONE_CORE_PROBLEM_DEPENDENCY_H
#define HONE_CORE_PROBLEM_DEPENDENCY_H

#include "core/base/bytes.h"
#include "core/base/keyset.h"
#include "core/problem/device_info.h"

/* The setting of each binary from nvcc or hipcc. Its value is that one's name and version. */
#define HONE_OFFLINE_COMPILER "the offline compiler"

struct hone_dependency {
    const char *model; /* the driver's name of the device, so it stands for a GPU's partitions too */
    const char *name;  /* a file's path, relative to the problem's folder if it starts there; or a setting: "$CC" */
    const char *value; /* of a setting, for messages */
    uint64_t digest;
    bool is_file;
    bool is_source; /* so its comments and layout are not in the digest */
};

/* A compiler leaves out the model, and the digest of a file, whose name is then its path. */
void hone_dependency_encode(const struct hone_dependency *dependency, struct hone_bytes *bytes);
struct hone_dependency hone_dependency_decode(struct hone_reader *reader); /* it points into the reader's data */

/* Zeroed is empty. */
struct hone_dependencies {
    struct hone_dependency *items;
    size_t count, capacity;
    struct hone_keyset keys;
    struct hone_arena arena;
};

/* The one with that model and name, or NULL. */
const struct hone_dependency *hone_dependencies_find(const struct hone_dependencies *dependencies, const char *model,
                                                     const char *name);

/* Adds a copy, unless there is one with the same model and name. Returns its number. */
size_t hone_dependencies_add(struct hone_dependencies *dependencies, const struct hone_dependency *dependency);
void hone_dependencies_free(struct hone_dependencies *dependencies);

/* The name and version of the offline compiler that binaries for a device's model have come from, or NULL. */
const char *hone_offline_compiler_of(const struct hone_dependencies *dependencies,
                                     const struct hone_device_info *device);

/* The device's compiler, with the offline one and HONE_IN_PLACE_OF in front if that has taken over. */
#define HONE_IN_PLACE_OF ", in place of "
const char *hone_compilers_of(const struct hone_dependencies *dependencies, const struct hone_device_info *device,
                              struct hone_arena *arena);

/* Stands for its content and for the stem of its name, so it is the same for a file that has moved. */
uint64_t hone_dependency_identity(const struct hone_dependency *dependency);

/* Whether there is one with the same model and identity. */
bool hone_dependencies_have_same(const struct hone_dependencies *dependencies, const struct hone_dependency *wanted);

/* Whether results with `old` and results with `present` may stand together; if not, they append what has changed. The
 * second also notices a file that the compiler has found in another place. */
bool hone_dependency_agrees(const struct hone_dependency *old, const struct hone_dependency *present,
                            struct hone_bytes *change);
bool hone_dependencies_agree(const struct hone_dependencies *old, const struct hone_dependencies *present,
                             struct hone_bytes *change);

#endif
