#include "backends/common/wheels.h"

#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/bytes.h"
#include "core/base/memory.h"

static char *find_below(const char *prefix, const char *name)
{
    struct hone_bytes pattern = {0};
    for (; *prefix; prefix++)
        hone_bytes_printf(&pattern, "%s%c", *prefix == '/' ? "" : "\\", *prefix);
    hone_bytes_printf(&pattern, "/{,local/}lib{,64}/python3*/*-packages/nvidia/cu13/%s", name);
    glob_t found = {0};
    char *path = glob(pattern.data, GLOB_BRACE, NULL, &found) == 0 ? realpath(found.gl_pathv[0], NULL) : NULL;
    globfree(&found);
    hone_bytes_free(&pattern);
    return path;
}

/* pip leaves a wheel where it is if the Python that it installs for has it already. A virtual environment links to
 * that Python. After `pip install --user` only the PATH leads to it. */
char *hone_wheel_file(const char *private_folder, const char *name)
{
    if (!HONE_SELF_CONTAINED)
        return NULL;
    struct hone_arena arena = {0};
    char *path = find_below(hone_arena_format(&arena, "%s/../..", private_folder), name);
    char *folders = hone_arena_strdup(&arena, getenv("PATH") ? getenv("PATH") : "");
    for (const char *folder = hone_arena_format(&arena, "%s/../../bin", private_folder); folder && !path;
         folder = strsep(&folders, ":")) {
        char *python = realpath(hone_arena_format(&arena, "%s/python3", folder), NULL);
        if (python)
            path = find_below(hone_arena_format(&arena, "%s/..", dirname(python)), name);
        free(python);
    }
    hone_arena_clear(&arena);
    return path;
}
